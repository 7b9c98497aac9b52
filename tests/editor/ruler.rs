//! The ruler of a fixed-width source, and the field keys that go with it.

use egui::{Key, Modifiers};
use fieldloom::editor::state::Selection;

use crate::support::Window;

const MAP: &str = r#"Map(
    version: 1,
    sources: [(name: "in", file: "in.txt", format: FixedWidth(), records: [Record(name: "Line", tag: "D", items: [
        Field(name: "code", width: 4), Field(name: "amount", type: Decimal, width: 5),
    ])])],
    targets: [(name: "out", file: "out.txt", format: FixedWidth(), records: [Record(name: "Row", items: [
        Field(name: "amount", value: "amount", width: 7),
    ])])],
    events: [(at: "/in/Line", to: "/out/Row", on: RecordStarted, then: [OutputRecord()])],
)"#;

fn open(data: &str, address: &str) -> Window {
    let mut window = Window::launch(&[("map.ron", MAP), ("in.txt", data)], Some("map.ron"));
    window.select(Selection::Node(window.path(address)));
    window
}

/// Clicks the ruler at the right edge of a field.
fn click_after(window: &mut Window, field: &str) {
    let at = egui::pos2(window.node(field).rect().right(), window.node("Ruler").rect().center().y);
    window.harness.hover_at(at);
    window.harness.drag_at(at);
    window.harness.drop_at(at);
    window.settle();
}

#[test]
fn a_click_removes_a_break_and_the_keyboard_sets_one() {
    let mut window = open("DABC01250\n", "/in");
    window.click("Column breaks…");
    click_after(&mut window, "code, columns 1 to 4");
    assert_eq!(window.field("/in/Line/code").width, Some(9));
    window.node("Ruler").focus();
    window.settle();
    [Key::ArrowLeft, Key::ArrowLeft, Key::Space].into_iter().for_each(|key| window.press(key));
    assert_eq!((window.field("/in/Line/code").width, window.field("/in/Line/column3").width), (Some(2), Some(7)));
    window.click("Done");
    (0..2).for_each(|_| window.press_with(Modifiers::COMMAND, Key::Z));
    assert_eq!(window.field("/in/Line/amount").width, Some(5));
}

#[test]
fn lines_without_a_type_get_one() {
    let mut window = open("DABC01250\nT0001\n", "/in/Line");
    window.click("Column breaks…");
    assert!(window.shows("1 line without a type, from line 2"));
    window.click_all(&["Add record type", "Done"]);
    assert_eq!(window.map().record(&window.path("/in/RT")).unwrap().tag, "T");
    assert_eq!(window.output(), "   1250\n");
}

#[test]
fn the_details_pane_sets_padding_and_implied_decimals() {
    let mut window = open("DABC01250\n", "/out/Row/amount");
    window.choose("Padding", "Zeros");
    window.fill("Implied decimals", "2");
    assert_eq!(window.output(), "0125000\n");
}

#[test]
fn the_wizard_recognises_columns_and_keeps_the_breaks_that_were_clicked() {
    let mut window =
        Window::launch(&[("staff.txt", "Id  Name   Age\n1   Ann     31\n2   Bob      7\n")], Some("staff.txt"));
    click_after(&mut window, "Id, columns 1 to 4");
    window.click_all(&["Has a header line", "Next", "Next", "Finish"]);
    assert_eq!(window.field("/staff/Row/Id").width, Some(10));
    assert!(window.work().preview.as_ref().unwrap().sources[0].rows.len() == 3);
}

#[test]
fn the_ruler_sets_implied_decimals() {
    let mut window = open("DABC01250\n", "/in");
    window.click_all(&["Column breaks…", "amount, columns 5 to 9", "Implied decimals", "2 implied decimals", "Done"]);
    assert_eq!(window.output(), "  12.50\n");
}
