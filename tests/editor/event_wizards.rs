//! The wizards that add and edit events.

use egui::{Key, Modifiers};
use fieldloom::editor::state::Selection;

use crate::event_grid::{events, map_with};
use crate::support::Window;

fn all_events(events: &str) -> Window {
    let mut window = Window::with_map(&map_with(events));
    window.select(Selection::AllEvents(window.path("/orders")));
    window
}

pub fn click_through(window: &mut Window, names: &[&str]) {
    names.iter().for_each(|name| window.click(name));
}

#[test]
fn add_record_events_builds_a_control_break_as_one_step() {
    let mut window = all_events("");
    click_through(&mut window, &["Add event", "Target record copy / Row", "Next", "Action", "Aggregate"]);
    window.fill("Condition", "qty > 1");
    window.click("Finish");
    assert!(window.map().events.is_empty() && window.shows("needs a false action"));
    click_through(&mut window, &["False Actions", "Reject"]);
    window.fill("Action code", "7");
    click_through(
        &mut window,
        &["Add to events", "GroupEnded", "Create Field List…", "Add item", "Add qty", "Delete this field"],
    );
    click_through(&mut window, &["Add order", "Move this field up", "OK", "Finish"]);
    let wanted = r#"(at: "/orders/Line", to: "/copy/Row", on: RecordStarted, if: "qty > 1", then: [Aggregate], else: [Reject(code: "7")]),
        (at: "/orders/Line", to: "/copy/Row", on: GroupEnded(fields: ["order", "item"]), then: [OutputRecord()])"#;
    assert_eq!(window.map().events, events(wanted));
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert!(window.map().events.is_empty());
}

#[test]
fn events_and_actions_are_copied_changed_moved_and_deleted() {
    let mut window = all_events("");
    click_through(&mut window, &["Add event", "Next", "Copy this event", "Event", "RecordEnded", "Move this event up"]);
    click_through(&mut window, &["Kinds of action", "Break", "Move this action up", "Add action", "Copy this action"]);
    click_through(
        &mut window,
        &["Keep the values and aggregates after writing.", "Action 2: OutputRecord", "Delete this action"],
    );
    click_through(&mut window, &["Add to events", "ErrorFound", "Delete this event", "Finish"]);
    let wanted = r#"(at: "/orders/Line", to: "/out/Row", on: RecordEnded, then: [Break, OutputRecord(), OutputRecord(preserve: true)]),
        (at: "/orders/Line", to: "/out/Row", on: RecordStarted, then: [OutputRecord()])"#;
    assert_eq!(window.map().events, events(wanted));
}

#[test]
fn going_back_changes_the_target_and_keeps_the_rest() {
    let mut window = all_events("");
    click_through(&mut window, &["Add event", "Next"]);
    window.fill("Condition", "qty > 1");
    click_through(&mut window, &["False Actions", "Do nothing", "Back", "No target record", "Next", "Finish"]);
    assert_eq!(
        window.map().events,
        events(r#"(at: "/orders/Line", on: RecordStarted, if: "qty > 1", then: [Stop()])"#)
    );
}

#[test]
fn source_target_and_map_events_are_added_from_their_grids() {
    let mut window = all_events("");
    click_through(&mut window, &["Kinds of event", "Add Source Event…", "Target record", "out / Row", "Finish"]);
    window.select(Selection::PortEvents(window.path("/copy")));
    click_through(&mut window, &["Add event", "Event record", "copy / Row", "Finish"]);
    window.select(Selection::MapEvents);
    click_through(&mut window, &["Add event", "Event", "UserDefinedEventDetected"]);
    window.fill("Event name", "late");
    window.click("Finish");
    let wanted = r#"(at: "/orders", to: "/out/Row", on: SourceStarted, then: [OutputRecord()]),
        (at: "/copy", on: RecordOperationStarted(record: "/copy/Row"), then: [Stop()]),
        (on: UserDefinedEventDetected(name: "late"), then: [Stop()])"#;
    assert_eq!(window.map().events, events(wanted));
}

#[test]
fn only_what_the_schema_and_the_event_allow_is_offered() {
    let mut window = all_events("");
    click_through(&mut window, &["Add event", "Next", "Event"]);
    assert!(window.shows("OnDataChange") && !window.shows("SubTreeStarted") && !window.shows("TransformationEnded"));
    click_through(&mut window, &["GroupEnded", "Action"]);
    assert!(window.shows("Aggregate"));
    for absent in ["Discard", "CloseRecord", "ExecuteCommand", "ClearRecordSet"] {
        assert!(!window.shows(absent), "{absent}");
    }
}

#[test]
fn add_events_takes_several_and_greys_those_present() {
    let present = r#"(at: "/orders/Line", on: RecordStarted)"#;
    let mut window = all_events(present);
    click_through(&mut window, &["Kinds of event", "Add Event(s)…", "RecordStarted", "RecordRejected"]);
    window.fill("Search events", "change");
    assert!(!window.shows("GroupEnded"));
    click_through(&mut window, &["OnDataChange", "Next"]);
    window.fill("Event expression", "order");
    click_through(&mut window, &["Do not fire for the first record.", "Next", "Draft 2: RecordRejected"]);
    window.fill("Event reason", "7");
    window.click("Finish");
    let added = r#"(at: "/orders/Line", on: OnDataChange(expression: "order", suppress_first: true), then: [Stop()]),
        (at: "/orders/Line", on: RecordRejected(reason: 7), then: [Stop()])"#;
    assert_eq!(window.map().events, events(&format!("{present}, {added}")));

    click_through(&mut window, &["Kinds of event", "Add Event(s)…", "Source Events", "SourceEnded", "Next", "Finish"]);
    assert_eq!(window.map().events[3..], events(r#"(at: "/orders", on: SourceEnded, then: [Stop()])"#));
}

#[test]
fn edit_event_mends_an_event_and_shows_its_problems_meanwhile() {
    let mut window = all_events(r#"(at: "/orders/Gone", on: GroupStarted(fields: ["order"]), if: "qty > 1")"#);
    click_through(&mut window, &["Event 1: GroupStarted", "Edit event", "Source record", "Line"]);
    window.fill("Condition", "qtty > 2");
    assert!(window.shows("qtty") && window.shows("did you mean"));
    click_through(&mut window, &["Build Expression…"]);
    window.fill("Script", "qty > 2");
    window.click("OK");
    window.fill("Event expression", "order \\ 2");
    window.fill("Note", "pairs");
    window.click("Finish");
    let wanted = r#"(at: "/orders/Line", on: GroupStarted(expression: "order \\ 2"), if: "qty > 2", note: "pairs")"#;
    assert_eq!(window.map().events, events(wanted));
}

#[test]
fn escape_asks_before_it_throws_changes_away() {
    let mut window = all_events("");
    click_through(&mut window, &["Add event", "Next", "Copy this event"]);
    window.press(Key::Escape);
    window.click("Keep editing");
    assert!(window.shows("Draft 2"));
    window.press(Key::Escape);
    window.click("Discard");
    assert!(!window.shows("Draft 2") && window.map().events.is_empty());
}
