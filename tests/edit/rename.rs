use fieldloom::edit::{Edit, new_map};
use fieldloom::engine::{Subject, check};
use fieldloom::map::{Key, Map, Place, Side};

use crate::automap::{port, record};
use crate::{at, edited, orders, refused, value};

fn renamed(map: &Map, address: &str, name: &str) -> Map {
    let after = edited(map, Edit::rename(&at(map, address), name));
    assert!(!check(&after).has_errors(), "{:?}", check(&after).problems);
    after
}

fn with_note(text: &str) -> Map {
    let map = orders();
    edited(&map, Edit::SetText { place: Place::value_of(&at(&map, "/out/Order/Item/note")), text: text.into() })
}

#[test]
fn a_source_field_is_renamed_everywhere_and_reads_the_same_column() {
    let after = renamed(&orders(), "/orders/Line/qty", "How \"many\"");
    assert_eq!(value(&after, "/out/Order/Item/amount"), "[How \"many\"] * [Unit Price] ' qty");
    assert_eq!(value(&after, "/out/Order/Item/count"), "FieldAt(\"/orders/Line/How \"\"many\"\"\")");
    assert_eq!(after.events[1].condition, "orders.Line.[How \"many\"] > 0");
    assert_eq!(after.field(&at(&after, "/orders/Line/How \"many\"")).unwrap().path, "qty");
    assert_eq!(renamed(&after, "/orders/Line/How \"many\"", "qty"), orders());

    let after = renamed(&orders(), "/orders/Line/order_id", "order no");
    assert_eq!(after.events[0].on.text(Key::GroupField(0)).unwrap(), "order no");
}

#[test]
fn ports_and_records_are_renamed_in_addresses_and_script() {
    let after = renamed(&renamed(&orders(), "/out", "report"), "/report/Order/Item", "Detail");
    assert_eq!([&after.events[1].to, after.events[1].then[0].text(Key::Record).unwrap()], ["/report/Order/Detail"; 2]);
    assert_eq!(after.events[2].at, "/report");
    assert_eq!(after.events[2].then[0].text(Key::Expression).unwrap(), "seen = seen + report.Detail.amount");
    assert_eq!(renamed(&orders(), "/customers", "people").dictionaries[0].record, "/people/Row");
}

#[test]
fn dictionaries_and_parameters_are_renamed_where_they_are_used() {
    let map = edited(&orders(), Edit::Rename { subject: Subject::Dictionary(0), name: "kinds".into() });
    let map = edited(&map, Edit::Rename { subject: Subject::Parameter("REGION".into()), name: "AREA".into() });
    assert_eq!(value(&map, "/out/Order/segment"), "Lookup(\"kinds\", order_id) & MacroValue(\"AREA\")");
    assert_eq!(map.sources[0].file, "$(AREA)/orders.csv");
    assert!(map.parameters.keys().eq(["AREA", "YEAR"]));
}

#[test]
fn a_name_that_would_be_captured_is_qualified() {
    let note = "/out/Order/Item/note";
    assert_eq!(
        value(&renamed(&with_note("qty & segment"), "/orders/Line/qty", "segment"), note),
        "segment & Row.segment"
    );
    assert_eq!(value(&renamed(&with_note("qty & segment"), "/customers/Row/segment", "qty"), note), "qty & Row.qty");
    assert_eq!(value(&renamed(&with_note("Now"), "/orders/Line/qty", "Now"), note), "Now()");
}

#[test]
fn a_new_source_leaves_names_meaning_what_they_meant() {
    let map = with_note("segment");
    let after = edited(&map, Edit::InsertPort { side: Side::Source, index: 0, port: map.sources[1].clone() });
    assert_eq!(value(&after, "/out/Order/Item/note"), "customers.Row.segment");
}

#[test]
fn names_follow_a_moved_field() {
    let map = orders();
    let after = edited(
        &map,
        Edit::MoveItems { paths: vec![at(&map, "/out/Order/Item/amount")], parent: at(&map, "/out/Order"), index: 0 },
    );
    assert_eq!(after.events[2].then[0].text(Key::Expression).unwrap(), "seen = seen + out.Order.amount");
}

#[test]
fn a_name_that_cannot_be_is_refused_with_its_reason() {
    let map = orders();
    let refusal = |address, name| refused(&map, Edit::rename(&at(&map, address), name));
    assert_eq!(refusal("/orders/Line/qty", "  "), "A name cannot be empty.");
    assert_eq!(refusal("/orders/Line/qty", "order_id"), "A field of Line is already named order_id.");
    assert_eq!(refusal("/out", "orders"), "A source is already named orders.");
    assert!(refusal("/orders/Line/qty", "seen").starts_with("The name seen would break"));
}

#[test]
fn a_name_that_stands_for_two_fields_is_not_split_in_silence() {
    let source = port("in", vec![record("A", &["id"], vec![]), record("B", &["id"], vec![])]);
    let mut map = new_map(source, port("out", vec![record("Row", &["id"], vec![])])).unwrap();
    *map.text_mut(&Place::value_of(&at(&map, "/out/Row/id"))).unwrap() = "id".into();
    assert!(refused(&map, Edit::rename(&at(&map, "/in/A/id"), "key")).contains("field /out/Row/id"));
}
