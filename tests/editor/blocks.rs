//! The Blocks view, the Map Wizard's join, and the quick fix for a key that comes back.

use egui::{Key, Modifiers};
use fieldloom::editor::state::Selection;
use fieldloom::map::{BlockKind, Op, TreeEditKind};

use crate::support::{ORDERS_CSV, ORDERS_MAP, Window};

const ITEMS_CSV: &str = "item,colour\npen,blue\nnib,gold\nink,black\n";
const ITEMS: &str = r#"sources: [(name: "items", file: "items.csv", format: Delimited(), records: [
    Record(name: "Item", items: [Field(name: "item"), Field(name: "colour")])]), "#;

/// The orders, with the list of items as a second source.
fn flow() -> Window {
    let map = ORDERS_MAP.replace("sources: [", ITEMS).replace(r#"Field(name: "Item"), Field(name: "total"),"#, "");
    let files = [("map.ron", map.as_str()), ("orders.csv", ORDERS_CSV), ("items.csv", ITEMS_CSV)];
    let mut window = Window::launch(&files, Some("map.ron"));
    window.click_all(&["Blocks", "Source orders"]);
    window
}

/// A port's sample, with spaces between the records.
fn data(window: &Window, port: &str) -> String {
    let rows = &window.work().preview.as_ref().unwrap().sources[window.path(port).port].rows;
    let row = |values: &[fieldloom::value::Value]| values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
    rows.iter().map(|own| row(&own.values)).collect::<Vec<_>>().join(" ")
}

fn enter(window: &mut Window, name: &str, text: &str) {
    window.fill(name, text);
    window.press(Key::Enter);
}

fn undo(window: &mut Window) {
    window.press_with(Modifiers::COMMAND, Key::Z);
}

#[test]
fn a_filter_goes_between_a_source_and_its_events_and_comes_out_again() {
    let mut window = flow();
    let before = window.map().clone();
    window.choose("Add block", "Filter");
    enter(&mut window, "Condition", "qty > 1");
    assert!(["orders: 3 records", "filtered: 2 records", "out: 2 records"].iter().all(|count| window.shows(count)));
    assert!(window.shows("/filtered/Line/qty") && !window.shows("/orders/Line/qty") && window.shows("source line 2"));
    let [source, block, target] =
        ["Source orders", "Block filtered", "Target out"].map(|card| window.node(card).rect());
    assert!(source.right() < block.left() && block.right() < target.left());

    window.click("Block filtered");
    window.press(Key::F2);
    window.type_text("large");
    window.press(Key::Enter);
    assert_eq!(window.map().events[0].at, "/large/Line");
    window.press(Key::ArrowRight);
    assert_eq!(window.work().selection, Selection::Node(window.path("/out")));
    window.press(Key::ArrowLeft);
    window.press(Key::Delete);
    assert_eq!(*window.map(), before);
}

#[test]
fn every_kind_starts_as_a_block_that_runs_and_is_one_undo_step() {
    let mut window = flow();
    let before = window.map().clone();
    for kind in BlockKind::ALL {
        window.click("Source orders");
        window.choose("Add block", kind.entry().name);
        assert_eq!(window.map().blocks.last().unwrap().op.kind(), *kind);
        assert_eq!(window.work().checked.obstacle(), None, "{kind:?}");
        undo(&mut window);
        assert_eq!(*window.map(), before, "{kind:?}");
    }
}

#[test]
fn sort_keys_are_picked_turned_and_reordered() {
    let mut window = flow();
    window.press_with(Modifiers::COMMAND, Key::B);
    window.click_all(&["Sort", "Add a sort key", "Pick a field for sort key 2", "qty", "Descending"]);
    assert_eq!(data(&window, "/sorted"), "1,pen,2,1.50 1,ink,1,4.00 2,pad,3,2.25");
    window.click("Move this sort key 2 up");
    assert_eq!(window.output(), "id\n2\n1\n1\n");
}

#[test]
fn a_branch_leaves_the_events_alone_and_blocks_change_places() {
    let mut window = flow();
    window.choose("Add branch", "SplitWay");
    enter(&mut window, "Condition of way 1", "order = 2");
    enter(&mut window, "Way 2", "first");
    assert!(window.shows("chosen: 1 record") && window.shows("first: 2 records"));
    window.click_all(&["Source orders", "Add branch", "Sort", "Move this block up"]);
    assert_eq!(window.map().blocks.iter().map(|block| &*block.name).collect::<Vec<_>>(), ["sorted", "split"]);
    assert_eq!(window.work().selection, Selection::Node(window.path("/sorted")));
    assert_eq!(window.map().events[0].at, "/orders/Line");
}

#[test]
fn a_problem_shows_at_its_block_and_leads_there() {
    let mut window = flow();
    window.choose("Add block", "Filter");
    enter(&mut window, "Condition", "qyt > 1");
    let message = window.work().checked.obstacle().unwrap().message.clone();
    assert!(window.shows(&format!("If: {message}")));
    window.click_all(&["Advanced", "Problems", &format!("block filtered, if: {message}")]);
    assert!(window.shows("Block filtered"));
}

#[test]
fn a_table_is_pivoted_and_the_output_is_mapped_from() {
    let mut window = flow();
    window.click_all(&["Add branch", "Pivot", "Block grouped", "Key", "item"]);
    window.press(Key::Escape);
    window.click_all(&["Block pivoted", "Pick a field for column's name", "item", "Take the names in the sample"]);
    assert_eq!(data(&window, "/pivoted"), "1,1.50,4.00, 2,,,2.25");

    window.click_all(&["Simple", "Add a target"]);
    window.choose("Mapped from", "pivoted");
    window.click("Add");
    assert_eq!(window.work().output().unwrap().targets[1].text, "order,pen,ink,pad\n1,1.50,4.00,\n2,,,2.25\n");
}

#[test]
fn a_joined_field_is_dragged_from_the_source_tree() {
    let mut window = flow();
    window.choose("Add block", "LoopJoin");
    window.choose("Kind of join", "Left: every left record");
    window.click("Simple");
    window.drag("/joined/Line/colour", "/out/Row");
    assert_eq!(window.output(), "id,colour\n1,blue\n1,black\n2,\n");
    assert_eq!(window.work().current_row.0, window.path("/joined").port, "the stepper moves through the join");
    window.click("/joined");
    assert!(window.shows("Left key 1"), "the block's settings are its details");
}

#[test]
fn edits_are_listed_changed_reordered_and_deleted() {
    let mut window = flow();
    window.click_all(&["Add block", "MapInPlace", "Add an edit", "Expression", "Field", "Line/qty"]);
    enter(&mut window, "Value", "qty * 10");
    window.click_all(&["Add an edit", "Delete", "Field or record", "Line/price"]);
    assert_eq!(data(&window, "/edited"), "1,pen,20 1,ink,10 2,pad,30");
    window.click("Move this edit up");
    window.click_all(&["2. Expression", "Delete this edit", "Field or record", "Line/item"]);
    assert_eq!(data(&window, "/edited"), "1,2,1.50 1,1,4.00 2,3,2.25");
    for kind in TreeEditKind::ALL {
        window.choose("Add an edit", kind.entry().name);
        assert!(window.shows(kind.entry().summary) && window.shows("Edit 2: "), "{kind:?} says what it lacks");
        window.click("Delete this edit");
    }
}

fn join_page() -> Window {
    let mut window = Window::launch(&[("orders.csv", ORDERS_CSV), ("items.csv", ITEMS_CSV)], Some("orders.csv"));
    window.click_all(&["Join with a second source", "Next"]);
    window.fill("Source file", window.file("items.csv").to_str().unwrap());
    window.click("Next");
    window
}

#[test]
fn the_wizard_joins_two_sources() {
    let mut window = join_page();
    window.click_all(&["Next", "Back", "Next", "Next", "Finish", "Run"]);
    assert!(matches!(&window.map().blocks[0].op, Op::LoopJoin(join) if join.on == [("item".into(), "item".into())]));
    assert!(window.map().events.len() == 1 && window.map().events[0].at.starts_with("/joined/"));
    let written = window.read("orders_out.csv");
    assert_eq!(written.lines().skip(1).collect::<Vec<_>>(), ["1,pen,2,1.50,pen,blue", "1,ink,1,4.00,ink,black"]);
}

#[test]
fn the_wizard_sorts_both_sides_for_a_full_join() {
    let mut window = join_page();
    window.choose("Kind of join", "Full: every record of both");
    window.click_all(&["Sort both sides", "Next", "Next", "Finish"]);
    let rows: Vec<_> = window.output().lines().skip(1).collect();
    assert_eq!(rows, ["1,ink,1,4.00,ink,black", ",,,,nib,gold", "2,pad,3,2.25,,", "1,pen,2,1.50,pen,blue"]);
}

const UNSORTED: &str = "order,item,qty,price\n1,pen,2,1\n2,pad,3,1\n1,ink,1,1\n1,pen,5,1\n";

fn grouped() -> Window {
    let inner = r#"GroupStarted(fields: ["order", "item"]), then: [OutputRecord()]),
        (at: "/orders/Line", on: GroupStarted(fields: ["order"]), then: [ExecuteExpression(expression: "n = 1")]"#;
    let map = ORDERS_MAP
        .replace("RecordStarted, then: [OutputRecord()]", inner)
        .replace("version: 1,", r#"version: 1, script: "Dim n","#);
    Window::launch(&[("map.ron", &map), ("orders.csv", UNSORTED)], Some("map.ron"))
}

#[test]
fn a_key_that_comes_back_is_mended_from_the_preview_in_one_step() {
    let mut window = grouped();
    let before = window.map().clone();
    window.click("Insert a Sort block");
    assert!(window.map().events.iter().all(|event| event.at == "/orders_sorted/Line"));
    assert_eq!((window.work().failure(), window.output()), (None, "id,Item,total\n1,,\n1,,\n2,,\n"));
    undo(&mut window);
    assert_eq!(*window.map(), before);
}

#[test]
fn a_key_that_comes_back_is_mended_after_a_run() {
    let mut window = grouped();
    window.click("Run");
    assert!(window.shows("Run failed"));
    window.click_all(&["Insert a Sort block", "Run"]);
    assert_eq!(window.read("out.csv"), "id,Item,total\n1,,\n1,,\n2,,\n");
}

#[test]
fn a_normalize_block_gets_a_sort_before_it() {
    let mut window = Window::launch(&[("map.ron", ORDERS_MAP), ("orders.csv", UNSORTED)], Some("map.ron"));
    window.click_all(&["Blocks", "Add branch", "Normalize", "Insert a Sort block"]);
    assert_eq!(data(&window, "/grouped"), "1 pen,2,1 ink,1,1 pen,5,1 2 pad,3,1");
}

#[test]
fn a_block_and_its_edits_are_set_by_keyboard() {
    let mut window = flow();
    let mut activate = |names: &[&str]| {
        for name in names {
            window.node(name).focus();
            window.settle();
            window.press(Key::Enter);
        }
        assert!(!egui::Popup::is_any_open(&window.harness.ctx), "{names:?}");
    };
    activate(&["Add block", "MapInPlace"]);
    activate(&["Add an edit", "Delete", "Add an edit", "Delete"]);
    activate(&["Field or record", "Line/price"]);
    activate(&["Previous edit", "Field or record", "Line/item"]);
    activate(&["Input", "items"]);
    activate(&["Input", "orders"]);
    assert_eq!(data(&window, "/edited"), "1,2 1,1 2,3");
}
