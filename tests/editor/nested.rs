//! Trees of nested records: mapping them, finding one's way in them, and their preview.

use egui::{Key, Modifiers};
use fieldloom::editor::state::Selection;

use crate::support::Window;

const ORDERS_JSON: &str =
    r#"[{"id": 1, "lines": [{"sku": "pen"}, {"sku": "ink"}]}, {"id": 2, "lines": [{"sku": "pad"}]}]"#;

fn orders(more_fields: usize) -> Window {
    let more: String = (0..more_fields).map(|number| format!(r#"Field(name: "f{number}"),"#)).collect();
    let map = format!(
        r#"Map(
        version: 1,
        sources: [(name: "in", file: "in.json", format: Json(), records: [Record(name: "order", items: [
            Field(name: "id", type: Integer), Record(name: "lines", items: [Field(name: "sku")]),
        ])])],
        targets: [(name: "out", file: "out.jsonl", format: JsonLines(), records: [Record(name: "Order", items: [
            Field(name: "ID"), Record(name: "Line", items: [Field(name: "SKU"), {more}]),
        ])])],
    )"#
    );
    Window::launch(&[("map.ron", &map), ("in.json", ORDERS_JSON)], Some("map.ron"))
}

#[test]
fn one_drag_maps_a_whole_tree_and_the_preview_nests_it() {
    let mut window = orders(0);
    window.drag("/in/order", "/out/Order");
    window.click("Event");
    let first = r#"{"ID":1,"Line":[{"SKU":"pen"},{"SKU":"ink"}]}"#;
    assert_eq!(window.output().lines().next(), Some(first));
    // Each order shares a line with its first item.
    assert!(window.shows("target line 3") && !window.shows("target line 4"));
    window.click("Text");
    assert!(window.shows(first));
}

#[test]
fn a_deep_tree_folds_and_keeps_the_top_rows_ancestors_in_view() {
    let mut window = orders(100);
    assert!(!window.shows("Go to /out/Order/Line"));
    window.select(Selection::Node(window.path("/out/Order/Line/f99")));
    window.click("Go to /out/Order/Line");
    assert_eq!(window.work().selection, Selection::Node(window.path("/out/Order/Line")));
    assert!(window.shows("/out/Order/Line/SKU"));

    window.click("Fold all target records");
    assert!(window.shows("/in/order/lines") && !window.shows("/out/Order/Line"));
    window.press(Key::ArrowRight);
    assert!(window.shows("/out/Order/Line") && !window.shows("/out/Order/Line/SKU"));
    window.press_with(Modifiers::COMMAND, Key::CloseBracket);
    assert!(window.shows("/out/Order/Line/SKU"));
}
