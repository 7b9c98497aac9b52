//! The script editor, and the completion that every expression input has.

use egui::{Key, Modifiers};
use fieldloom::editor::state::Selection;

use crate::event_wizards::click_through;
use crate::support::Window;

/// On the condition of the map's one event.
fn script_editor() -> Window {
    let mut window = Window::orders();
    window.select(Selection::AllEvents(window.path("/orders")));
    click_through(&mut window, &["Event 1: RecordStarted", "Edit event", "Build Expression…"]);
    window
}

fn condition(mut window: Window) -> String {
    window.press_with(Modifiers::COMMAND, Key::Enter);
    click_through(&mut window, &["False Actions", "Do nothing", "Finish"]);
    window.map().events[0].condition.clone()
}

fn wait_for(window: &mut Window, text: &str) {
    window.wait_until(|window| window.shows(text));
}

#[test]
fn fields_functions_and_properties_are_completed() {
    let mut window = script_editor();
    window.type_text("uca");
    window.press(Key::Enter);
    assert!(window.shows("UCase(text)"));
    window.type_text("ite");
    window.press(Key::Tab);
    window.type_text(") <> Transformation.");
    window.type_text("rejected");
    window.click("Complete TotalRecordsRejected");
    assert_eq!(condition(window), "UCase(item) <> Transformation.TotalRecordsRejected");
}

#[test]
fn enter_after_a_whole_name_starts_a_line() {
    let mut window = script_editor();
    window.type_text("qty");
    window.press(Key::Enter);
    assert_eq!(condition(window), "qty\n");
}

#[test]
fn the_palette_inserts_fields_and_wraps_the_selection_in_a_function() {
    let mut window = script_editor();
    window.click("Insert item");
    window.press_with(Modifiers::COMMAND, Key::A);
    window.fill("Search fields and functions", "strrev");
    click_through(&mut window, &["Function StrReverse", "Insert"]);
    assert_eq!(condition(window), "StrReverse(item)");
}

#[test]
fn the_value_follows_the_text_and_the_record_even_after_an_endless_loop() {
    let mut window = script_editor();
    window.fill("Script", "Do : Loop ");
    assert!(window.shows("working…"));
    window.fill("Script", "item & \"=\" & qty * price ");
    wait_for(&mut window, "pen=3.00");
    window.fill("Script", "qty / 0");
    wait_for(&mut window, "zero");
}
