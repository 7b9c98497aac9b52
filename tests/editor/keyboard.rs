//! The window by keyboard alone.

use egui::{Key, Modifiers, Popup, vec2};
use egui_kittest::kittest::NodeT;
use fieldloom::editor::commands::Command;
use fieldloom::editor::state::Selection;
use fieldloom::value::Type;

use crate::support::{ORDERS_CSV, Window};

fn focused(window: &Window) -> String {
    let mut nodes = window.harness.root().children_recursive().filter(|node| node.is_focused());
    nodes.next().and_then(|node| node.accesskit_node().label()).unwrap_or_default()
}

fn press_until(window: &mut Window, key: Key, name: &str) {
    for _ in 0..40 {
        if focused(window) == name {
            return;
        }
        window.harness.key_press(key);
        window.harness.run_steps(2);
    }
    panic!("{key:?} never gets to {name}");
}

fn at(address: &str) -> Window {
    let mut window = Window::orders();
    window.harness.set_size(vec2(1280.0, 720.0));
    window.select(Selection::Node(window.path(address)));
    window
}

#[test]
fn a_map_is_made_from_a_file_that_is_picked_from_its_folder() {
    let mut window = Window::launch(&[("orders.csv", ORDERS_CSV), ("order_notes.txt", "")], None);
    window.press_with(Modifiers::COMMAND, Key::N);
    window.type_text(window.file("order").to_str().unwrap());
    press_until(&mut window, Key::ArrowDown, "File orders.csv");
    window.press(Key::Enter);
    (0..3).for_each(|_| window.press_with(Modifiers::COMMAND, Key::Enter));
    assert_eq!(window.output(), ORDERS_CSV);
}

#[test]
fn details_takes_the_focus_gets_it_back_from_a_list_and_scrolls_to_it() {
    let mut window = at("/out/Row/id");
    window.press_with(Modifiers::COMMAND, Key::P);
    press_until(&mut window, Key::Tab, "Type");
    window.press(Key::Enter);
    press_until(&mut window, Key::ArrowDown, "Float");
    window.press(Key::Enter);
    assert_eq!((window.field("/out/Row/id").kind, &*focused(&window)), (Some(Type::Float), "Type"));
    assert!(window.node("Note").rect().top() > 720.0);
    press_until(&mut window, Key::Tab, "Note");
    window.settle();
    assert!(window.node("Note").rect().bottom() < 720.0);
}

#[test]
fn several_fields_are_selected_and_changed_in_the_context_menu() {
    let mut window = at("/out/Row/id");
    window.press_with(Modifiers::SHIFT, Key::ArrowDown);
    window.press_with(Modifiers::SHIFT, Key::F10);
    press_until(&mut window, Key::ArrowUp, "Mandatory");
    window.press(Key::Enter);
    assert_eq!(
        ["id", "Item", "total"].map(|name| window.field(&format!("/out/Row/{name}")).required),
        [true, true, false]
    );
    assert!(!Popup::is_any_open(&window.harness.ctx));
}

#[test]
fn an_event_is_duplicated_from_the_grid_to_a_ticked_record() {
    let mut window = at("/orders/Line");
    window.press_with(Modifiers::COMMAND, Key::J);
    window.press(Key::ArrowDown);
    window.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::D);
    press_until(&mut window, Key::Tab, "Row");
    window.press(Key::Space);
    window.press_with(Modifiers::COMMAND, Key::Enter);
    assert_eq!(window.map().events.len(), 2);
}

#[test]
fn no_two_commands_share_a_shortcut() {
    let mut owners = std::collections::HashMap::new();
    for (command, shortcut) in Command::all().filter_map(|(_, command)| Some((command, command.shortcut()?))) {
        assert_eq!(owners.insert(shortcut, command), None, "{command:?}");
    }
}
