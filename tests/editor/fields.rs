//! Mapping fields and changing schemas in the trees.

use egui::{Key, Modifiers, vec2};
use fieldloom::editor::state::Selection;
use fieldloom::map::{AggregateKind, Fallback, Format, Map, Mode};
use fieldloom::value::Type;

use crate::support::{ORDERS_MAP, Window};

fn names(window: &Window, record: &str) -> Vec<String> {
    window.map().node(&window.path(record)).unwrap().items().iter().map(|item| item.name().into()).collect()
}

#[test]
fn a_drop_on_a_field_with_a_value_asks_first() {
    let mut window = Window::orders();
    window.drag("/orders/Line/item", "/out/Row/Item");
    assert_eq!(window.output(), "id,Item,total\n1,pen,\n1,ink,\n2,pad,\n");
    for (answer, wanted) in [("Cancel", "item"), ("Append", "item & qty"), ("Replace", "qty")] {
        window.drag("/orders/Line/qty", "/out/Row/Item");
        window.click(answer);
        assert_eq!(window.value("/out/Row/Item"), wanted);
    }
    window.right_click("/out/Row/Item");
    window.click("Clear");
    assert_eq!(window.value("/out/Row/Item"), "");
}

#[test]
fn a_drop_on_a_record_or_on_empty_space_adds_mapped_fields() {
    let mut window = Window::orders();
    window.drag("/orders/Line/price", "/out/Row");
    window.click("/orders/Line/item");
    window.click_with(Modifiers::SHIFT, "/orders/Line/qty");
    window.drag_to("/orders/Line/qty", window.node("/out/Row/price").rect().center() + vec2(0.0, 30.0));
    assert!(window.output().starts_with("id,Item,total,price,item,qty\n1,,,1.50,pen,2\n"), "{}", window.output());
}

#[test]
fn a_record_dropped_on_a_record_maps_like_names_and_writes_it() {
    let (without_events, _) = ORDERS_MAP.split_once("    events:").unwrap();
    let mut window = Window::with_map(&format!("{without_events})"));
    window.drag("/orders/Line", "/out/Row");
    window.click("Event");
    assert_eq!(window.output(), "id,Item,total\n1,pen,\n1,ink,\n2,pad,\n");
}

#[test]
fn the_preview_follows_typing_and_keeps_its_last_good_result() {
    let mut window = Window::orders();
    window.click("/out/Row/total");
    window.type_text("qty");
    assert_eq!(window.output(), "id,Item,total\n1,,2\n1,,1\n2,,3\n");
    window.type_text(" * ");
    assert!(window.shows("Preview is stale") && window.output().ends_with("2,,3\n"));
    window.type_text("price ");
    assert!(window.shows("Preview is current") && window.output().ends_with("2,,6.75\n"));
    window.press(Key::Enter);

    window.click("/out/Row/total");
    window.type_text("+ 1");
    window.press(Key::Escape);
    assert_eq!(window.value("/out/Row/total"), "qty * price ");
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(*window.map(), Map::from_ron(ORDERS_MAP).unwrap());
}

#[test]
fn fields_are_mapped_by_keyboard_alone() {
    let mut window = Window::orders();
    window.press_with(Modifiers::ALT, Key::ArrowRight);
    window.press(Key::End);
    window.press(Key::ArrowUp);
    window.press(Key::ArrowUp);
    window.press_with(Modifiers::COMMAND, Key::M);
    window.type_text("ite");
    window.press(Key::Enter);
    assert_eq!(window.value("/out/Row/Item"), "item");
}

#[test]
fn auto_map_is_a_proposal_that_keeps_values() {
    let mut window = Window::orders();
    window.click("Auto-map");
    assert!(window.shows("Map 1 field"));
    window.click("By position");
    window.click("/orders/Line/item to /out/Row/Item");
    window.click("Map 1 field");
    assert_eq!(["id", "Item", "total"].map(|name| window.value(&format!("/out/Row/{name}"))), ["order", "", "qty"]);
}

#[test]
fn fields_are_added_renamed_retyped_moved_and_deleted() {
    let mut window = Window::orders();
    window.select(Selection::Node(window.path("/out/Row/id")));
    window.press(Key::Insert);
    window.type_text("region");
    window.press(Key::Enter);
    window.press_with(Modifiers::ALT, Key::ArrowDown);
    assert_eq!(names(&window, "/out/Row"), ["id", "Item", "region", "total"]);
    window.drag_to("/out/Row/total", window.node("/out/Row/id").rect().center() - vec2(0.0, 6.0));
    window.select(Selection::Node(window.path("/out/Row/Item")));
    window.press(Key::Delete);
    assert_eq!(names(&window, "/out/Row"), ["total", "id", "region"]);

    window.click("/orders/Line/order");
    window.press(Key::F2);
    window.type_text("order no");
    window.press(Key::Enter);
    assert_eq!(window.value("/out/Row/id"), "[order no]");
    window.choose("Type of /orders/Line/order no", "Decimal");
    assert_eq!(window.field("/orders/Line/order no").kind, Some(Type::Decimal));
    assert_eq!(window.output(), "total,id,region\n,1,\n,1,\n,2,\n");
}

#[test]
fn deleting_a_port_asks_and_can_be_undone() {
    let mut window = Window::orders();
    window.click("/out");
    window.press(Key::Delete);
    assert!(window.shows("3 fields and 1 event go with it"));
    window.click("Yes");
    assert!(window.map().targets.is_empty() && window.shows("No target yet"));
    window.choose("Edit", "Undo: Delete");
    assert_eq!(*window.map(), Map::from_ron(ORDERS_MAP).unwrap());
}

#[test]
fn the_sigma_menu_sets_the_aggregate() {
    let mut window = Window::orders();
    window.choose("Aggregate of /out/Row/id", "Count");
    window.choose("Aggregate of /out/Row/id", "Distinct");
    let field = window.field("/out/Row/id");
    assert_eq!((field.aggregate, field.distinct), (Some(AggregateKind::Count), true));
}

#[test]
fn filters_show_matching_mapped_unmapped_or_faulty_fields() {
    let mut window = Window::with_map(&ORDERS_MAP.replace("\"total\"", "\"total\", value: \"qtty\""));
    let shown = |window: &Window| ["id", "Item", "total"].map(|name| window.shows(&format!("Type of /out/Row/{name}")));
    window.fill("Filter targets", "ITE");
    assert_eq!(shown(&window), [false, true, false]);
    window.fill("Filter targets", "");
    for (choice, wanted) in [
        ("Mapped fields", [true, false, true]),
        ("Unmapped fields", [false, true, false]),
        ("Faulty fields", [false, false, true]),
    ] {
        window.choose("Which target fields to show", choice);
        assert_eq!(shown(&window), wanted, "{choice}");
    }
}

#[test]
fn a_problem_leads_to_its_expression() {
    let mut window = Window::with_map(&ORDERS_MAP.replace("\"total\"", "\"total\", value: \"qt\""));
    window.click("Run");
    let problem = &window.work().checked.problems[0];
    window.click(&format!("{}: {}", window.map().describe(&problem.place), problem.message));
    window.type_text("y");
    assert!(window.output().ends_with("2,,3\n") && !window.file("out.csv").exists());
}

#[test]
fn details_set_the_keys_of_fields_and_ports() {
    let mut window = Window::orders();
    window.select(Selection::Node(window.path("/out/Row/id")));
    window.fill("Decimal places", "2");
    window.choose("If empty", "An error");
    assert_eq!(window.field("/out/Row/id").on_empty, Fallback::Error);
    window.click("/out");
    window.choose("Delimiter", "Semicolon");
    window.choose("If the file exists", "Append to it");
    assert!(window.output().starts_with("id;Item;total\n1.00;;\n"), "{}", window.output());
    window.fill("File", "totals.csv");
    window.press_with(Modifiers::COMMAND, Key::S);
    let saved = &Map::from_ron(&window.read("map.ron")).unwrap().targets[0];
    assert_eq!((&*saved.file, saved.mode), ("totals.csv", Some(Mode::Append)));
    window.choose("Format", "Memory, for another pass");
    assert_eq!(window.map().targets[0].format, Format::Memory);
    assert!(!window.work().checked.has_errors());
}

#[test]
fn the_stepper_and_the_tables_move_the_current_record() {
    let mut window = Window::orders();
    window.click("Next record");
    assert!(window.shows("Record 2 of 3"));
    window.click("target line 3");
    assert!(window.shows("Record 3 of 3"));
    window.click("Source data");
    window.click("source line 1");
    assert!(window.shows("Record 1 of 3"));
}

#[test]
fn a_sample_smaller_than_the_source_is_said_to_be_partial() {
    let data = format!("order,item,qty,price\n{}", "1,pen,2,1.50\n".repeat(150));
    let mut window = Window::launch(&[("map.ron", ORDERS_MAP), ("orders.csv", &data)], Some("map.ron"));
    assert!(!window.shows("partial"));
    window.choose("Sample size", "First 100 records");
    assert!(window.shows("partial"));
    assert_eq!(window.output().lines().count(), 101);
}

#[test]
fn the_palette_opens_the_simple_view_which_switches_to_events() {
    let mut window = Window::orders();
    window.press_with(Modifiers::COMMAND, Key::K);
    window.type_text("simp");
    window.press(Key::Enter);
    assert!(!window.shows("All Records") && !window.shows("Event 1"));
    window.drag("/orders/Line/item", "/out/Row/Item");
    assert_eq!(window.value("/out/Row/Item"), "item");
    window.click("Events");
    assert!(window.shows("Event 1") && !window.shows("Type of /out/Row/Item"));
}
