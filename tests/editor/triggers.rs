//! End markers, the triggers that are made from them, and picking a repeated segment by its qualifier.

use egui::{Key, Modifiers, vec2};
use fieldloom::map::{Action, On};

use crate::support::Window;

const ORDERS: &str = "UNB+UNOC:3+A+B+260105:0900+1'UNH+1+ORDERS:D:96A:UN'BGM+220+PO-7'\
    DTM+137:20260105:102'DTM+2:20260119:102'NAD+BY+4000001'COM+555-0100:TE'COM+buyer@example.com:EM'NAD+SU+4000002'\
    LIN+1++PEN'QTY+21:5'LIN+2++INK'QTY+21:3'UNT+13+1'UNZ+1+1'";

fn orders(targets: &str, events: &str) -> Window {
    let map = format!(
        r#"Map(
        version: 1,
        sources: [(name: "in", file: "in.edi", format: Edifact(), records: [Record(name: "UNH", items: [
            Record(name: "BGM", repeats: false, items: [Field(name: "number", path: "2")]),
            Record(name: "DTM", items: [Field(name: "kind", path: "1.1"), Field(name: "day", path: "1.2")]),
            Record(name: "NAD", items: [
                Field(name: "role", path: "1"),
                Record(name: "COM", items: [Field(name: "address", path: "1.1"), Field(name: "by", path: "1.2")]),
            ]),
            Record(name: "LIN", items: [
                Field(name: "line", path: "1"), Field(name: "item", path: "3"),
                Record(name: "QTY", repeats: false, items: [Field(name: "qty", path: "1.2")]),
            ]),
        ])])],
        targets: [(name: "out", file: "out.jsonl", format: JsonLines(), records: [{targets}])],
        events: [{events}],
    )"#
    );
    let mut window = Window::launch(&[("map.ron", &map), ("in.edi", ORDERS)], Some("map.ron"));
    window.harness.set_size(vec2(1440.0, 2000.0));
    window.settle();
    window
}

const POSITION: &str = r#"Record(name: "Position", items: [Field(name: "item", value: "item"), Field(name: "n")])"#;
const HEADER: &str = r#"Record(name: "Header", items: [Field(name: "x")])"#;
const WRITES_HEADER: &str = r#"(at: "/in/UNH", to: "/out/Header", on: SubTreeEnded, then: [OutputRecord()])"#;

fn events(window: &Window) -> Vec<(&str, &str, On, Vec<Action>)> {
    window.map().events.iter().map(|event| (&*event.at, &*event.to, event.on.clone(), event.then.clone())).collect()
}

#[test]
fn a_marker_dropped_on_an_end_writes_the_record_and_clear_takes_that_back() {
    let mut window = orders(POSITION, "");
    assert!(window.shows("S-END of /in/UNH/LIN/QTY") && !window.shows("SG-END of /in/UNH/LIN/QTY"));
    window.drag("/in/UNH/LIN/QTY/qty", "/out/Position/n");
    window.drag("SG-END of /in/UNH/LIN", "END of /out/Position");
    assert_eq!(events(&window), [("/in/UNH/LIN", "/out/Position", On::SubTreeEnded, vec![Action::output()])]);
    assert_eq!(window.output(), "{\"item\":\"PEN\",\"n\":\"5\"}\n{\"item\":\"INK\",\"n\":\"3\"}\n");

    window.drag("SG-END of /in/UNH/LIN", "END of /out/Position");
    assert_eq!(window.map().events.len(), 1);
    window.press(Key::Backspace);
    assert!(window.map().events.is_empty());
}

#[test]
fn a_trigger_takes_the_place_of_the_event_that_wrote_the_same_records() {
    let mut window = Window::orders();
    let before = window.output().to_owned();
    window.drag("END of /out/Row", "ROW-END of /orders/Line");
    assert_eq!(events(&window), [("/orders/Line", "/out/Row", On::RecordEnded, vec![Action::output()])]);
    assert_eq!(window.output(), before);
}

#[test]
fn a_marker_dropped_on_no_target_asks_for_the_table() {
    let mut window = orders(&format!("{HEADER}, {POSITION}"), "");
    window.drag_to("SG-END of /in/UNH/LIN", window.node("END of /out/Position").rect().center() + vec2(0.0, 100.0));
    window.type_text("pos");
    window.press(Key::Enter);
    let [(_, "", On::SubTreeEnded, then)] = &events(&window)[..] else { panic!("{:?}", events(&window)) };
    assert!(matches!(&then[..], [Action::OutputRecord(output)] if output.record == "/out/Position"));
    assert_eq!(window.output().lines().count(), 2);
}

const GROUP: &str = r#"Record(name: "Group", items: [
    Record(name: "Item", repeats: false, items: [Field(name: "item", value: "item")]),
    Record(name: "Amount", repeats: false, items: [Field(name: "qty")]),
])"#;

#[test]
fn a_link_into_a_group_that_its_children_open_gets_a_close_trigger() {
    let mut window = orders(GROUP, "");
    window.drag("/in/UNH/LIN/QTY", "/out/Group/Amount");
    window.click("Event");
    assert_eq!(events(&window)[1], ("/in/UNH/LIN", "/out/Group", On::SubTreeEnded, vec![Action::CloseRecord]));

    // A write at the same moment goes before the close.
    window.drag("SG-END of /in/UNH/LIN", "/out/Group/Item");
    assert_eq!(window.map().events.len(), 3);
    assert_eq!(window.output().lines().next(), Some(r#"{"Item":{"item":"PEN"},"Amount":{"qty":"5"}}"#));
    assert_eq!(window.output().lines().count(), 2);
}

#[test]
fn a_groups_write_trigger_becomes_its_close_trigger_once_its_children_open_it() {
    let mut window = orders(GROUP, "");
    window.drag("SG-END of /in/UNH/LIN", "END of /out/Group");
    window.drag("S-END of /in/UNH/LIN", "/out/Group/Item");
    assert_eq!(events(&window)[0].3, [Action::CloseRecord]);
    assert_eq!(window.output().lines().count(), 2);

    window.click("END of /out/Group");
    window.press(Key::Delete);
    window.drag("SG-END of /in/UNH/LIN", "END of /out/Group");
    assert_eq!(events(&window)[1].3, [Action::CloseRecord]);
}

#[test]
fn triggers_are_made_by_keyboard_and_from_the_context_menu() {
    let mut window = orders(&format!("{POSITION}, {GROUP}"), "");
    window.click("/out/Position/n");
    window.press_with(Modifiers::COMMAND, Key::T);
    window.type_text("sg-end lin");
    window.press(Key::Enter);
    window.right_click("S-END of /in/UNH/BGM");
    window.click("Add close trigger…");
    window.press(Key::Enter);
    let write = ("/in/UNH/LIN", "/out/Position", On::SubTreeEnded, vec![Action::output()]);
    assert_eq!(events(&window), [write, ("/in/UNH/BGM", "/out/Group", On::RecordEnded, vec![Action::CloseRecord])]);
}

#[test]
fn a_field_of_a_repeated_segment_is_picked_by_its_qualifier() {
    // The sample shows that it has kinds, even before anything writes the header.
    for trigger in ["", WRITES_HEADER] {
        let mut window = orders(HEADER, trigger);
        window.drag("/in/UNH/DTM/day", "/out/Header/x");
        assert!(window.shows(r#"kind = "137""#) && window.value("/out/Header/x").is_empty());
        window.click(r#"kind = "2""#);
        assert_eq!(window.value("/out/Header/x"), r#"First(DTM.day, DTM.kind = "2")"#);
        window.drag("SG-END of /in/UNH", "END of /out/Header");
        assert_eq!(window.output(), "{\"x\":\"20260119\"}\n");
    }
}

#[test]
fn a_segment_in_a_repeated_group_is_picked_by_both_qualifiers() {
    let mut window = orders(HEADER, WRITES_HEADER);
    window.drag("/in/UNH/BGM/number", "/out/Header/x");
    window.drag("/in/UNH/NAD/COM/address", "/out/Header/x");
    window.click("Append");
    window.click(r#"role = "BY" And by = "EM""#);
    assert_eq!(window.output(), "{\"x\":\"PO-7buyer@example.com\"}\n");
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.value("/out/Header/x"), "number");
}
