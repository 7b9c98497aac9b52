use std::path::Path;

use fieldloom::edit::{copy_items, new_map, port_name};
use fieldloom::map::{Action, Field, Format, Item, Record};
use fieldloom::value::Type;

use crate::automap::{port, record};

fn flat(names: &str) -> Vec<Item> {
    names.split(' ').map(|name| record(name, &["x"], vec![])).collect()
}

fn first_events(source: Vec<Item>, target: Vec<Item>) -> Vec<String> {
    let events = new_map(port("in", source), port("out", target)).unwrap().events;
    assert!(events.iter().all(|event| event.then == [Action::output()]));
    events.iter().map(|event| format!("{} {:?} {}", event.at, event.on, event.to)).collect()
}

#[test]
fn first_events_follow_the_shapes() {
    assert_eq!(first_events(flat("A"), flat("X")), ["/in/A RecordStarted /out/X"]);
    assert_eq!(first_events(flat("A B"), flat("X")), ["/in/A RecordStarted /out/X", "/in/B RecordStarted /out/X"]);
    assert_eq!(
        first_events(flat("A"), vec![record("Root", &[], flat("X"))]),
        ["/in/A SourceStarted /out/Root", "/in/A RecordStarted /out/Root/X"]
    );
    let five = ["U", "V", "W", "X", "Y"].map(|name| format!("/in/A RecordStarted /out/{name}"));
    assert_eq!(first_events(flat("A"), flat("U V W X Y Z")), five);
    let unlike = vec![record("W", &["y"], flat("X Y Z"))];
    assert_eq!(first_events(flat("A B C D"), unlike)[2..], ["/in/C RecordStarted /out/W/Y"]);
    assert_eq!(first_events(flat("A B C D"), vec![])[3..], ["/in/D RecordStarted /out/D"]);
}

#[test]
fn a_copied_schema_has_nothing_that_alters_a_value() {
    let price = Field { kind: Some(Type::Decimal), format: "0.0".into(), width: Some(3), ..Field::new("Unit Price") };
    let source = port("data", vec![Item::Record(Record::new("Row", vec![Item::Field(price)]))]);
    let map = new_map(source, port("data", vec![])).unwrap();
    let copy = Field { value: "[Unit Price]".into(), ..Field::new("Unit Price") };
    assert_eq!(map.field(&map.find("/data_2/Row/Unit Price").unwrap()), Some(&copy));
}

#[test]
fn a_port_is_named_after_its_file() {
    let names = ["in/order details.v2.csv", "2026.csv", "-"].map(|file| port_name(Path::new(file)));
    assert_eq!(names, ["order_details_v2", "data_2026", "data"]);
}

#[test]
fn a_table_from_a_tree_gets_only_the_events_that_can_fill_it() {
    let lines = [record("Line", &["sku"], vec![]), record("Note", &["text"], vec![])];
    let orders = || vec![record("Order", &["number"], lines.to_vec())];
    let table = |fields| vec![record("X", fields, vec![])];
    assert_eq!(first_events(orders(), table(&["number", "sku"])), ["/in/Order/Line RecordStarted /out/X"]);
    assert_eq!(first_events(orders(), table(&["number"])), ["/in/Order RecordStarted /out/X"]);
}

#[test]
fn a_copied_field_leaves_behind_a_path_of_another_format() {
    let element = [Item::Field(Field { path: "3.1".into(), ..Field::new("item") })];
    let edifact = Format::Edifact(Default::default());
    assert_eq!(copy_items(&element, &edifact, &edifact), element);
    for other in [Format::default(), Format::Xml(Default::default()), Format::Database(Default::default())] {
        assert_eq!(copy_items(&element, &edifact, &other), [Item::Field(Field::new("item"))]);
    }
}
