//! The commands of the menus that belong to no one pane.

use egui::{Event, Key, Modifiers, PointerButton, Theme};
use fieldloom::editor::state::Selection;

use crate::support::{ORDERS_CSV, ORDERS_MAP, Window};

fn field_names(window: &Window) -> Vec<&str> {
    window.map().record(&window.path("/out/Row")).unwrap().items.iter().map(|item| item.name()).collect()
}

#[test]
fn open_takes_a_typed_path() {
    let mut window = Window::launch(&[("map.ron", ORDERS_MAP), ("orders.csv", ORDERS_CSV)], None);
    window.press_with(Modifiers::COMMAND, Key::O);
    window.fill("File to open", window.file("map.ron").to_str().unwrap());
    window.press(Key::Enter);
    assert_eq!(window.output(), "id,Item,total\n1,,\n1,,\n2,,\n");
}

#[test]
fn the_view_and_help_menus_do_what_they_say() {
    let mut window = Window::orders();
    for (command, theme) in [("Light theme", Theme::Light), ("Dark theme", Theme::Dark)] {
        window.choose("View", command);
        assert_eq!(window.harness.ctx.theme(), theme);
    }
    window.choose("View", "Preview as text");
    assert!(window.shows("id,Item,total"));
    window.press_with(Modifiers::COMMAND, Key::Num1);
    assert!(!window.shows("Event 1"));
    window.press_with(Modifiers::COMMAND, Key::Num3);
    assert!(window.shows("Event 1"));
    window.press(Key::F1);
    assert!(window.shows("Undo: Ctrl+Z"));
    window.click_all(&["Close", "Help", "About Fieldloom"]);
    assert!(window.shows(env!("CARGO_PKG_VERSION")));
}

#[test]
fn fields_are_pasted_and_duplicated_and_records_added() {
    let mut window = Window::orders();
    window.select(Selection::Node(window.path("/out/Row/id")));
    window.harness.event(Event::Paste("city\tid".into()));
    window.settle();
    window.press_with(Modifiers::COMMAND, Key::D);
    assert_eq!(field_names(&window), ["id", "id_3", "city", "id_2", "Item", "total"]);
    window.press_with(Modifiers::COMMAND, Key::Z);
    window.choose("Map", "Add record");
    window.press(Key::Enter);
    assert!(window.map().record(&window.path("/out/Row/Row")).is_some());
}

#[test]
fn a_list_opens_above_its_dialog_after_each_tap() {
    let mut window = Window::orders();
    window.click_all(&["Event 1: RecordStarted", "Edit event"]);
    for action in ["Discard", "Reject"] {
        let pos = window.node("Action").rect().center();
        let button =
            |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        window.harness.input_mut().events.extend([Event::PointerMoved(pos), button(true), button(false)]);
        window.settle();
        window.click(action);
        assert!(window.shows(&format!("Action 1: {action}")));
    }
}

#[test]
fn an_endless_preview_says_so_and_can_be_stopped() {
    let script = r#"version: 1, script: "Function Spin()\nDo While True\nLoop\nEnd Function","#;
    let mut window = Window::with_map(&ORDERS_MAP.replace("version: 1,", script));
    let before = window.output().to_owned();
    window.click("/out/Row/total");
    window.harness.event(Event::Text("Spin()".into()));
    window.wait_until(|window| window.shows("Working out the preview") && window.shows("Stale"));
    window.harness.run_steps(2);
    window.node("Stop the preview").click();
    window.settle();
    assert!(window.shows("The preview was stopped") && window.shows("Stale"));
    assert_eq!(window.output(), before);
}

#[test]
fn files_are_picked_from_the_folder_that_is_typed() {
    let mut window = Window::launch(&[("map.ron", ORDERS_MAP), ("orders.csv", ORDERS_CSV)], None);
    window.click("Open");
    window.fill("File to open", window.file("missing.ron").to_str().unwrap());
    assert!(window.shows("There is no file"));
    window.fill("File to open", window.file("ORD").to_str().unwrap());
    assert!(!window.shows("File map.ron"));
    window.click("File orders.csv");
    assert!(window.shows("Map Wizard"));
    std::fs::create_dir(window.file("inbox")).unwrap();
    window.fill("Source file", window.file("inbox").to_str().unwrap());
    window.click_all(&["Folder ..", "File orders.csv", "Next", "Next", "Finish"]);
    assert_eq!(window.output(), ORDERS_CSV);
}

#[test]
fn every_menu_fits_a_small_screen() {
    let mut window = Window::orders();
    window.harness.set_size(egui::vec2(1280.0, 720.0));
    for menu in fieldloom::editor::commands::Menu::ALL {
        let last = menu.groups().flatten().last().unwrap().text();
        let title = menu.title();
        egui_kittest::kittest::Queryable::get_all_by_label(&window.harness, &title).next().unwrap().click();
        window.settle();
        assert!(window.node(last).rect().bottom() < 700.0, "{last}");
        window.press(Key::Escape);
    }
}
