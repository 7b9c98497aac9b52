//! LinkedData, the scripts under a target's nodes, and parser policies.

use egui::{Key, Modifiers, vec2};
use fieldloom::editor::state::Selection;
use fieldloom::map::{Map, Record};

use crate::support::{ORDERS_MAP, Window};

fn row(window: &Window) -> &Record {
    window.map().record(&window.path("/out/Row")).unwrap()
}

fn rename(window: &mut Window, node: &str, name: &str) {
    window.click(node);
    window.press(Key::F2);
    window.type_text(name);
    window.press(Key::Enter);
}

fn linked() -> Window {
    let mut window = Window::orders();
    window.harness.set_size(vec2(1440.0, 1600.0));
    window.settle();
    window.drag("/orders/Line", "/out/Row");
    assert_eq!(*window.map(), Map::from_ron(ORDERS_MAP).unwrap());
    window.click("LinkedData");
    window
}

#[test]
fn linked_data_takes_the_place_of_the_event_and_follows_a_rename() {
    let mut window = linked();
    assert_eq!((&*row(&window).linked, window.map().events.len()), ("/orders/Line", 0));
    assert_eq!(window.output(), "id,Item,total\n1,pen,\n1,ink,\n2,pad,\n");
    rename(&mut window, "/orders/Line", "Entry");
    assert_eq!(row(&window).linked, "/orders/Entry");

    window.right_click("LinkedData of /out/Row");
    window.click("Clear");
    assert_eq!(row(&window).linked, "");
    window.press_with(Modifiers::COMMAND, Key::L);
    window.press(Key::Enter);
    assert_eq!(row(&window).linked, "/orders/Entry");

    window.drag("/orders/Entry", "/out/Row");
    window.press(Key::Enter);
    assert_eq!((&*row(&window).linked, window.map().events.len()), ("", 1));
}

#[test]
fn an_empty_script_shows_a_skeleton_and_clear_removes_a_script() {
    let mut window = linked();
    window.click("Scripts of /out/Row");
    window.press(Key::ArrowRight);
    window.click("BeforeMap of /out/Row");
    window.press(Key::Enter);
    window.click("OK");
    assert_eq!(row(&window).before_map, "");
    assert!(window.node("Selected script").value().unwrap().contains("Value = False"));

    window.fill("Selected script", "Value = qty > 1");
    assert_eq!(window.output(), "id,Item,total\n1,pen,\n2,pad,\n");
    rename(&mut window, "/orders/Line/qty", "amount");
    assert_eq!(row(&window).before_map, "Value = amount > 1");

    window.right_click("BeforeMap of /out/Row");
    window.click("Clear");
    assert_eq!(row(&window).before_map, "");
}

#[test]
fn a_fields_scripts_are_listed_under_it() {
    let mut window = linked();
    window.right_click("/out/Row/Item");
    window.click_all(&["Show scripts", "AfterMap of /out/Row/Item"]);
    assert!(window.shows("OnMap of /out/Row/Item"));
    window.fill("Selected script", "Value = UCase(Value) ");
    assert!(window.output().contains("1,PEN,"));
}

#[test]
fn a_parser_policy_is_made_chosen_and_renamed() {
    let map = ORDERS_MAP.replace(r#"Field(name: "total")"#, r#"Field(name: "total", value: "price")"#);
    let data = "order;item;qty;price\n1;pen;2;1.500\n";
    let mut window = Window::launch(&[("map.ron", &map), ("orders.csv", data)], Some("map.ron"));
    window.select(Selection::Policies);
    window.click("Add policy");
    window.choose("Decimal mark of policy 1", "Comma");
    window.select(Selection::Node(window.path("/orders/Line/price")));
    window.choose("Parser policy", "policy");
    assert_eq!(window.output(), "id,Item,total\n1,,1500\n");

    window.select(Selection::Policies);
    window.fill("Name of policy 1", "german");
    window.press(Key::Enter);
    window.choose("Decimal mark of policy 1", "Point");
    assert_eq!(window.field("/orders/Line/price").policy, "german");
    assert_eq!(window.output(), "id,Item,total\n1,,1.500\n");
    assert_eq!(Map::from_ron(&window.map().to_ron().unwrap()).unwrap(), *window.map());
}
