//! Edits, undo and the ways a map begins, without a window.

mod automap;
mod blocks;
mod document;
mod events;
mod import;
mod random;
mod rename;
mod schemas;
mod start;
mod tree;

use fieldloom::edit::{Document, Edit};
use fieldloom::map::{Map, NodePath};

const ORDERS: &str = r#"Map(
    version: 1,
    parameters: {"REGION": "EU", "YEAR": "2026"},
    script: "Private seen = 0",
    sources: [
        (name: "orders", file: "$(REGION)/orders.csv", format: Delimited(), records: [
            Record(name: "Line", items: [
                Field(name: "order_id"),
                Field(name: "qty", type: Integer),
                Field(name: "Unit Price", type: Decimal),
            ]),
        ]),
        (name: "customers", file: "customers.csv", format: Delimited(), records: [
            Record(name: "Row", items: [Field(name: "id"), Field(name: "segment")]),
        ]),
    ],
    dictionaries: [(name: "segments", record: "/customers/Row", key: "id", value: "segment")],
    targets: [
        (name: "out", file: "out.csv", format: Delimited(), records: [
            Record(name: "Order", items: [
                Field(name: "id", value: "order_id"),
                Field(name: "segment", value: "Lookup(\"segments\", order_id) & MacroValue(\"REGION\")"),
                Record(name: "Item", items: [
                    Field(name: "amount", value: "qty * [Unit Price] ' qty"),
                    Field(name: "count", value: "FieldAt(\"/orders/Line/qty\")"),
                    Field(name: "note"),
                ]),
            ]),
        ]),
        (name: "copy", file: "copy.csv", format: Delimited(), records: [
            Record(name: "Row", items: [Field(name: "qty")]),
        ]),
    ],
    events: [
        (at: "/orders/Line", to: "/out/Order", on: GroupStarted(fields: ["order_id"]), then: [OutputRecord()]),
        (at: "/orders/Line", to: "/out/Order/Item", on: RecordStarted, if: "orders.Line.qty > 0",
            then: [OutputRecord(record: "/out/Order/Item")], else: [Reject(code: "7")]),
        (at: "/out", on: RecordOperationEnded(record: "/out/Order/Item"),
            then: [ExecuteExpression(expression: "seen = seen + out.Item.amount")]),
        (at: "/orders/Line", to: "/copy/Row", on: RecordStarted, then: [OutputRecord()]),
    ],
)"#;

fn orders() -> Map {
    Map::from_ron(ORDERS).unwrap()
}

fn at(map: &Map, address: &str) -> NodePath {
    map.find(address).unwrap_or_else(|| panic!("no {address}"))
}

fn value<'a>(map: &'a Map, address: &str) -> &'a str {
    &map.field(&at(map, address)).unwrap().value
}

/// The map after an edit, which must be one step that undo takes back.
fn edited(map: &Map, edit: Edit) -> Map {
    let mut document = Document::saved(map.clone());
    document.apply(edit).unwrap();
    let after = document.map().clone();
    assert!(document.undo());
    assert_eq!(document.map(), map);
    after
}

/// Why an edit is refused. It must leave no trace.
fn refused(map: &Map, edit: Edit) -> String {
    let mut document = Document::saved(map.clone());
    let refusal = document.apply(edit).unwrap_err();
    assert_eq!((document.map(), document.is_modified()), (map, false));
    refusal.to_string()
}
