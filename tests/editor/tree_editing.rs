//! Reshaping and annotating a tree by mouse, with the data that results.

use egui::{Event, Key, Modifiers, PointerButton, vec2};
use fieldloom::editor::state::Selection;
use fieldloom::map::{Map, TreeEdit};

use crate::support::Window;

const ORDERS: &str = r#"[
    {"id": 1, "country": "de", "day": "31.01.2026", "lines": [
        {"sku": "pen", "qty": 2}, {"sku": "FRT", "qty": 1}, {"sku": "ink", "qty": 2}]},
    {"id": 2, "country": "fr", "day": "soon", "lines": []}
]"#;

const SOURCES: &str = r#"sources: [
    (name: "orders", file: "orders.json", format: Json(), rejects: "bad.json", records: [Record(name: "Order", items: [
        Field(name: "id", type: Integer), Field(name: "country"), Field(name: "day"),
        Record(name: "Line", path: "lines", items: [Field(name: "sku"), Field(name: "qty", type: Integer)]),
    ])]),
    (name: "lands", file: "lands.csv", format: Delimited(), records: [Record(name: "Land", items: [
        Field(name: "country"), Field(name: "title"),
    ])]),
],"#;

const TARGET: &str = r#"targets: [(name: "out", file: "out.csv", format: Delimited(), records: [Record(name: "Row", items: [
    Field(name: "key", value: "id"), Field(name: "land", value: "country"),
])])],"#;

const XSD: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="Person"><xs:complexType>
<xs:sequence><xs:element name="born" type="xs:date"/></xs:sequence></xs:complexType></xs:element></xs:schema>"#;

fn open(blocks: &str, port: &str) -> Window {
    let events =
        format!(r#"events: [(at: "/{port}/Order", to: "/out/Row", on: RecordStarted, then: [OutputRecord()])]"#);
    let dictionaries = r#"dictionaries: [(name: "codes", pairs: [("de", "Germany")], missing: Keep)],"#;
    let policies = r#"policies: [(name: "german", date: "dd.mm.yyyy", on_error: Null)],"#;
    let map = format!("Map(version: 1, {SOURCES} blocks: [{blocks}], {dictionaries} {policies} {TARGET} {events})");
    let lands = "country,title\nde,Germany\nde,Deutschland\nfr,France\n";
    let files = [("map.ron", map.as_str()), ("orders.json", ORDERS), ("lands.csv", lands), ("person.xsd", XSD)];
    let mut window = Window::launch(&files, Some("map.ron"));
    window.harness.set_size(vec2(1600.0, 1500.0));
    window.click("Simple");
    window
}

/// Two sources and no block.
fn plain() -> Window {
    open("", "orders")
}

/// The events are at a MapInPlace named `b`.
fn with_block() -> Window {
    open(r#"(name: "b", op: MapInPlace(input: "/orders"))"#, "b")
}

impl Window {
    fn menu(&mut self, row: &str, entries: &[&str]) {
        self.right_click(row);
        for entry in entries {
            self.harness.run_steps(8);
            // A submenu's name ends with its arrow.
            let arrowed = format!("{entry} ⏵");
            self.click(if self.shows(&arrowed) { &arrowed } else { entry });
        }
    }

    fn double_click(&mut self, name: &str) {
        let pos = self.node(name).rect().center();
        self.harness.hover_at(pos);
        self.pause();
        let button =
            |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        [true, false, true, false].into_iter().for_each(|pressed| self.harness.event(button(pressed)));
        self.settle();
    }

    fn enter(&mut self, text: &str) {
        self.press_with(Modifiers::COMMAND, Key::A);
        self.type_text(text);
        self.press(Key::Enter);
    }

    fn pick_rows(&mut self, first: &str, second: &str) {
        self.select(Selection::Node(self.path(first)));
        self.click_with(Modifiers::COMMAND, second);
    }

    fn items(&self, address: &str) -> Vec<&str> {
        self.map().node(&self.path(address)).unwrap().items().iter().map(|item| item.name()).collect()
    }

    fn edits(&self) -> &[TreeEdit] {
        self.map().blocks[0].op.edits().unwrap()
    }

    /// What the preview has for a field of a source or a block.
    fn data(&self, address: &str) -> Vec<String> {
        assert!(!self.work().checked.has_errors(), "{:#?}", self.work().checked.problems);
        let path = self.path(address);
        let sample = &self.work().preview.as_ref().unwrap().sources[path.port];
        let (record, field) = sample.layout.locate(&path.items).unwrap();
        sample
            .rows
            .iter()
            .filter(|row| row.record == record)
            .map(|row| row.values[field.unwrap()].to_string())
            .collect()
    }
}

#[test]
fn fields_and_records_are_added_and_deleted() {
    let mut window = with_block();
    window.menu("/b/Order/id", &["Add field"]);
    window.enter("extra");
    window.menu("/b/Order", &["Add child record"]);
    window.enter("Head");
    assert_eq!(window.items("/b/Order"), ["id", "extra", "country", "day", "Line", "Head"]);
    window.menu("/b/Order/day", &["Delete"]);
    window.menu("/b/Order/extra", &["Delete"]);
    window.menu("/b/Order/Head", &["Delete", "Yes"]);
    assert_eq!(window.edits(), [TreeEdit::Delete { at: "Order/day".into() }]);
    assert_eq!(window.items("/orders/Order"), ["id", "country", "day", "Line"]);
}

#[test]
fn a_mandatory_child_that_is_missing_rejects_its_root() {
    let mut window = with_block();
    assert!(!window.shows("Mandatory of"));
    window.menu("/b/Order/Line", &["Mandatory"]);
    assert_eq!(window.output(), "key,land\n1,de\n");
    assert!(window.shows("Mandatory of /b/Order/Line"));
}

#[test]
fn a_mandatory_record_is_made_optional_in_its_column() {
    let mut window =
        open(r#"(name: "b", op: MapInPlace(input: "/orders", edits: [Mandatory(at: "Order/Line")]))"#, "b");
    window.click("Mandatory of /b/Order/Line");
    assert_eq!(window.output(), "key,land\n1,de\n2,fr\n");
}

#[test]
fn a_constant_in_a_source_inserts_one_block_and_is_edited_in_its_column() {
    let mut window = plain();
    let before = window.map().clone();
    window.menu("/orders/Order/country", &["Constant value"]);
    window.enter("EU");
    assert_eq!(window.output(), "key,land\n1,EU\n2,EU\n");
    window.double_click("Value source of /orders_edited/Order/country");
    window.enter("a \"b\"");
    assert_eq!(window.data("/orders_edited/Order/country"), ["a \"b\""; 2]);
    window.menu("/orders/Order/day", &["Constant value"]);
    window.press(Key::Enter);
    assert_eq!((window.map().blocks.len(), window.edits().len()), (1, 2));
    (0..3).for_each(|_| window.press_with(Modifiers::COMMAND, Key::Z));
    assert_eq!(*window.map(), before);
    window.menu("/orders/Order/country", &["Constant value"]);
    window.press(Key::Escape);
    assert_eq!(*window.map(), before, "a constant that is given up leaves the field as it was");
}

#[test]
fn an_expression_starts_from_the_value_and_can_be_removed() {
    let mut window = with_block();
    window.menu("/b/Order/country", &["Expression"]);
    assert_eq!(window.value("/b/Order/country"), "country");
    window.enter("UCase(country) & 1");
    assert_eq!(window.output(), "key,land\n1,DE1\n2,FR1\n");
    window.click("Remove the value source");
    assert!(window.edits().is_empty() && !window.shows("Value source of"));
}

#[test]
fn a_field_copies_another_by_menu_or_by_a_drop() {
    let mut window = with_block();
    window.menu("/b/Order/country", &["Copy of a field"]);
    window.choose("Copy of", "orders / Order / day");
    assert_eq!(window.output(), "key,land\n1,31.01.2026\n2,soon\n");
    window.drag("/orders/Order/id", "/b/Order/country");
    window.click("Copy its value to this field");
    assert_eq!((window.output(), window.edits().len()), ("key,land\n1,1\n2,2\n", 1));
    window.drag("/b/Order/Line/qty", "/b/Order/country");
    window.click("Put its Sum in this field");
    assert_eq!(window.data("/b/Order/country")[0], "5");
}

#[test]
fn a_type_is_changed_with_a_parser() {
    let mut window = with_block();
    window.menu("/b/Order/day", &["Data type", "Date"]);
    window.menu("/b/Order/day", &["Parser…"]);
    window.fill("Mask", "dd.mm.yyyy");
    window.choose("If it is bad", "Null");
    assert_eq!(window.data("/b/Order/day"), ["2026-01-31", ""]);
    assert!(window.edits().len() == 1 && window.shows("Parser of /b/Order/day"));
}

#[test]
fn a_parser_takes_its_settings_from_a_policy() {
    let mut window = with_block();
    window.menu("/b/Order/day", &["Parser…"]);
    window.choose("New type", "Date");
    window.choose("Parser policy", "german");
    assert_eq!(window.data("/b/Order/day"), ["2026-01-31", ""]);
}

#[test]
fn a_field_is_looked_up_in_a_dictionary() {
    let mut window = plain();
    window.menu("/orders/Order/country", &["Look up in dictionary", "codes"]);
    assert_eq!(window.output(), "key,land\n1,Germany\n2,fr\n");
    window.click_all(&["Dictionary", "Remove the dictionary"]);
    assert_eq!(window.output(), "key,land\n1,de\n2,fr\n");
    window.menu("/out/Row/land", &["Look up in dictionary", "codes"]);
    assert_eq!(window.output(), "key,land\n1,Germany\n2,fr\n");
}

#[test]
fn a_field_of_a_source_is_moved_under_a_child_by_a_block() {
    let mut window = plain();
    window.drag("/orders/Order/day", "/orders/Order/Line");
    window.click("Move here");
    assert_eq!(window.data("/orders_edited/Order/Line/day"), ["31.01.2026"; 3]);
    assert_eq!(window.items("/orders_edited/Order"), ["id", "country", "Line"]);
}

#[test]
fn a_rename_after_a_clone_updates_that_clone() {
    let mut window = with_block();
    window.drag("/b/Order/id", "/b/Order/Line");
    window.click("Clone here");
    window.menu("/b/Order/Line/id", &["Rename"]);
    window.enter("order");
    assert!(matches!(window.edits(), [TreeEdit::Clone { name, .. }] if name == "order"), "{:?}", window.edits());
    window.click_all(&["Clone", "Order"]);
    assert_eq!([window.data("/b/Order/Line/order").len(), window.data("/b/Order/order").len()], [3, 2]);
}

#[test]
fn a_clone_selects_moves_and_takes_the_first_of_some_records() {
    let mut window = with_block();
    window.menu("/b/Order/Line", &["Clone"]);
    window.enter("Pair");
    window.fill("Select if", "qty = 2");
    assert_eq!(window.data("/b/Order/Pair/sku"), ["pen", "ink"]);
    window.click_all(&["Move the selected records", "Only the first that fits"]);
    assert_eq!(window.data("/b/Order/Pair/sku"), ["pen"]);
    assert_eq!(window.data("/b/Order/Line/sku"), ["FRT", "ink"]);
    window.click("Remove the clone");
    assert!(window.edits().is_empty());
}

#[test]
fn records_are_sorted_within_their_parent() {
    let mut window = with_block();
    window.menu("/b/Order/Line/qty", &["Sort by this field"]);
    assert_eq!(window.data("/b/Order/Line/sku"), ["FRT", "pen", "ink"]);
    window.click_all(&["Key 1 ascends", "Add a key", "sku"]);
    assert_eq!(window.data("/b/Order/Line/sku"), ["ink", "pen", "FRT"]);
}

#[test]
fn adjacent_records_are_grouped_by_a_key() {
    let mut window = plain();
    window.menu("/lands/Land/country", &["Reshape", "Group by this key"]);
    assert_eq!(window.data("/grouped/Group/country"), ["de", "fr"]);
    assert_eq!(window.data("/grouped/Group/Land/title").len(), 3);
}

#[test]
fn a_child_record_is_split_off() {
    let mut window = plain();
    window.menu("/orders/Order/Line", &["Reshape", "Split off from its parent"]);
    assert_eq!(window.data("/split_off/Line/id"), ["1"; 3]);
    assert_eq!(window.items("/rest/Order"), ["id", "country", "day"]);
}

#[test]
fn records_go_different_ways_by_a_value() {
    let mut window = plain();
    window.menu("/lands/Land/country", &["Reshape", "Split by its values"]);
    assert_eq!(window.data("/de/Land/title"), ["Germany", "Deutschland"]);
    assert_eq!(window.data("/fr/Land/title"), ["France"]);
}

#[test]
fn ways_are_merged_by_dropping_a_record_on_a_record() {
    let ways = r#"ways: [(name: "one", if: "id = 1"), (name: "two")]"#;
    let mut window = open(&format!(r#"(name: "b", op: SplitWay(record: "/orders/Order", {ways}))"#), "two");
    window.drag("/one/Order", "/two/Order");
    window.click("Merge with this record");
    assert_eq!(window.output(), "key,land\n2,fr\n1,de\n");
}

#[test]
fn names_and_values_are_pivoted_into_fields() {
    let mut window = plain();
    window.pick_rows("/orders/Order/Line/sku", "/orders/Order/Line/qty");
    window.menu("/orders/Order/Line/sku", &["Reshape", "Turn names and values into fields"]);
    assert_eq!(window.items("/pivoted/Order"), ["id", "country", "day", "pen", "FRT", "ink"]);
    assert_eq!(window.data("/pivoted/Order/FRT"), ["1", ""]);
}

#[test]
fn some_fields_are_copied_to_a_smaller_tree() {
    let mut window = plain();
    window.pick_rows("/orders/Order/id", "/orders/Order/day");
    window.menu("/orders/Order/id", &["Reshape", "Copy to a smaller tree"]);
    assert_eq!(window.items("/smaller/Order"), ["id", "day"]);
    window.drag("/orders/Order/Line", "/smaller/Order");
    assert_eq!(window.data("/smaller/Order/Line/sku"), ["pen", "FRT", "ink"]);
}

#[test]
fn another_source_is_joined_by_dropping_key_on_key() {
    for way in ["Join on these fields", "Join on these fields, both sorted"] {
        let mut window = plain();
        window.drag("/lands/Land/country", "/orders/Order/country");
        window.click(way);
        assert_eq!(window.data("/joined/Order/Land/title"), ["Germany", "Deutschland", "France"]);
        assert_eq!(window.map().events[0].at, "/joined/Order");
    }
}

#[test]
fn a_cancelled_drop_changes_nothing_and_ctrl_copies() {
    let mut window = plain();
    let before: Map = window.map().clone();
    window.drag("/orders/Order/day", "/orders/Order/Line");
    window.click("Cancel");
    assert!(*window.map() == before && !window.shows("Clone here"));
    window.harness.event(Event::ModifiersChanged(Modifiers::COMMAND));
    window.drag("/out/Row/key", "/out/Row");
    assert_eq!(window.output(), "key,land,key_2\n1,de,1\n2,fr,2\n");
}

#[test]
fn rows_are_dragged_from_a_second_view_with_its_own_folds() {
    let mut window = with_block();
    window.click("Second view, schemas and text");
    window.click("Fold all source records");
    assert!(window.shows("/b/Order/Line/qty in the second view"));
    window.drag("/b/Order/Line/qty in the second view", "/b/Order/Line/sku in the second view");
    window.click("Cancel");
    window.click("Unfold all source records");
    window.drag("/b/Order/day in the second view", "/b/Order/Line");
    window.click("Move here");
    assert_eq!(window.items("/b/Order/Line"), ["sku", "qty", "day"]);
}

#[test]
fn schemas_and_text_are_dropped_on_a_tree() {
    let mut window = with_block();
    window.click_all(&["Second view, schemas and text", "Schemas", "Schema in this map: lands"]);
    window.drag("Schema in this map: lands/Land", "/b/Order");
    assert_eq!(window.items("/b/Order/Land"), ["country", "title"]);
    window.click_all(&["Schema in person.xsd: person", "Schema in person.xsd: person/Person"]);
    window.drag("Schema in person.xsd: person/Person/born", "/out/Row");
    window.click("Names");
    window.fill("Field names", "net; gross");
    window.drag("The listed fields", "/out/Row");
    assert_eq!(window.items("/out/Row"), ["key", "land", "born", "net", "gross"]);
}

#[test]
fn the_blocks_view_has_the_same_tree_and_tabs() {
    let mut window = with_block();
    window.select(Selection::Node(window.path("/b")));
    window.choose("View", "Blocks View");
    window.menu("/b/Order/Line", &["Sort"]);
    window.click("Key 1 ascends");
    assert_eq!(window.data("/b/Order/Line/sku"), ["pen", "ink", "FRT"]);
    window.click("Second view, schemas and text");
    window.drag("/orders/Order/id in the second view", "/b/Order/Line");
    assert_eq!(window.data("/b/Order/Line/id"), ["1"; 3]);
}

#[test]
fn columns_are_switched_on_and_off() {
    let mut window = with_block();
    window.choose("Columns of the sources", "Sort");
    window.double_click("Sort of /b/Order/Line");
    assert_eq!(window.data("/b/Order/Line/sku"), ["FRT", "ink", "pen"]);
    // The record's tab is named Sort too.
    window.click("/b");
    window.choose("Columns of the sources", "Sort");
    assert!(!window.shows("Sort of /b"));
    window.choose("Columns of the sources", "Those in use");
    assert!(window.shows("Sort of /b"));
}
