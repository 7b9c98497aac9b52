//! The event grids and their commands.

use egui::{Key, Modifiers, vec2};
use fieldloom::editor::state::Selection;
use fieldloom::map::{Event, Map};

use crate::support::{ORDERS_MAP, Window};

/// The orders map with a second target, `copy`, and these events, written as in the map file.
pub fn map_with(events: &str) -> String {
    let (head, _) = ORDERS_MAP.rsplit_once("],\n    events:").unwrap();
    let copy = r#"(name: "copy", file: "copy.csv", format: Delimited(), records: [Record(name: "Row", items: [Field(name: "n", value: "1")])])"#;
    format!("{head}, {copy}], events: [{events}])")
}

pub fn events(text: &str) -> Vec<Event> {
    Map::from_ron(&map_with(text)).unwrap().events
}

fn grid() -> Window {
    let mut window = Window::with_map(&map_with(
        r#"(at: "/orders/Line", to: "/out/Row", on: RecordStarted, if: "qty > 1", then: [OutputRecord()], note: "a"),
        (on: TransformationStarted, note: "b"),
        (at: "/orders/Line", to: "/copy/Row", on: RecordStarted, then: [OutputRecord()], note: "c"),
        (at: "/orders", on: SourceEnded, note: "d"),
        (at: "/out", on: RecordOperationEnded(), note: "e")"#,
    ));
    window.select(Selection::AllEvents(window.path("/orders")));
    window
}

fn order(window: &Window) -> String {
    window.map().events.iter().map(|event| &*event.note).collect()
}

#[test]
fn each_grid_lists_its_own_events() {
    let mut window = grid();
    let [orders, line, out, row] = ["/orders", "/orders/Line", "/out", "/copy/Row"].map(|address| window.path(address));
    for (selection, wanted) in [
        (Selection::AllEvents(orders.clone()), vec![1, 3, 4]),
        (Selection::RecordEvents(line), vec![1, 3]),
        (Selection::PortEvents(orders), vec![4]),
        (Selection::AllEvents(out.clone()), vec![1, 5]),
        (Selection::PortEvents(out), vec![5]),
        (Selection::RecordEvents(row), vec![3]),
        (Selection::MapEvents, vec![2]),
        (Selection::Map, vec![1, 2, 3, 4, 5]),
    ] {
        window.select(selection.clone());
        let listed: Vec<_> = (1..=5).filter(|number| window.shows(&format!("Event {number}: "))).collect();
        assert_eq!(listed, wanted, "{selection:?}");
    }
}

#[test]
fn buttons_and_keys_move_a_row_past_the_one_that_is_shown() {
    let mut window = grid();
    window.click("Event 3: RecordStarted");
    window.click("Move event up");
    assert_eq!(order(&window), "cabde");
    window.press_with(Modifiers::ALT, Key::ArrowDown);
    window.click("Move event down");
    assert_eq!(order(&window), "abdce");
    window.click("Move event down");
    assert_eq!(order(&window), "abdce");
    window.press(Key::ArrowUp);
    window.press_with(Modifiers::ALT, Key::ArrowUp);
    assert_eq!(order(&window), "dabce");
}

#[test]
fn dragging_moves_the_selected_rows() {
    let mut window = grid();
    let edge = |window: &Window, name: &str, by: f32| window.node(name).rect().center() + vec2(0.0, by);
    window.drag_to("Event 1: RecordStarted", edge(&window, "Event 1: RecordStarted", 10.0));
    assert_eq!(order(&window), "abcde");
    window.click_with(Modifiers::COMMAND, "Event 3: RecordStarted");
    window.drag_to("Event 1: RecordStarted", edge(&window, "Event 4: SourceEnded", 10.0));
    assert_eq!(order(&window), "bdace");
}

#[test]
fn delete_asks_and_takes_a_shift_range_as_one_step() {
    let mut window = grid();
    window.click("Event 1: RecordStarted");
    window.click_with(Modifiers::SHIFT, "Event 4: SourceEnded");
    window.click("Delete event");
    window.click("No");
    assert_eq!(order(&window), "abcde");
    window.press(Key::Delete);
    window.click("Yes");
    assert_eq!(order(&window), "be");
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(order(&window), "abcde");
}

#[test]
fn ctrl_d_and_the_context_menu_copy_an_event_where_it_stands() {
    let mut window = grid();
    window.click("Event 1: RecordStarted");
    window.press_with(Modifiers::COMMAND, Key::D);
    assert_eq!(order(&window), "aabcde");
    window.right_click("Event 4: RecordStarted");
    window.click("Copy in place");
    assert_eq!(order(&window), "aabccde");
}

#[test]
fn duplicate_event_inserts_or_overrides() {
    for (how, wanted, copy) in [("Insert Only", "abcdea", 5), ("Insert and Override", "abade", 2)] {
        let mut window = grid();
        window.click("Event 1: RecordStarted");
        window.click("Duplicate event");
        for name in ["copy / Row", how, "Finish"] {
            window.click(name);
        }
        assert_eq!(order(&window), wanted);
        assert_eq!(window.map().events[copy], Event { to: "/copy/Row".into(), ..window.map().events[0].clone() });
    }
}
