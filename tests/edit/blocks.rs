use fieldloom::edit::Edit;
use fieldloom::engine::check;
use fieldloom::map::{Block, BlockKind, Field, Item, Key, Map, NodePath, Op, Owner, Side, SortKey, TreeEdit};
use fieldloom::value::Type;

use crate::{at, edited, orders, value};

const CHAIN: &str = r#"Map(
    version: 1,
    sources: [
        (name: "in", file: "in.csv", format: Delimited(), records: [
            Record(name: "Line", items: [
                Field(name: "id"),
                Field(name: "customer"),
                Field(name: "sku"),
                Field(name: "qty", type: Integer),
            ]),
        ]),
        (name: "stock", file: "stock.csv", format: Delimited(), records: [
            Record(name: "Item", items: [
                Field(name: "sku"),
                Field(name: "qty", type: Integer),
            ]),
        ]),
    ],
    blocks: [
        (name: "sorted", op: Sort(record: "/joined/Line", by: [Asc("id"), Desc("Item_qty")])),
        (name: "joined", op: LoopJoin(left: "/in/Line", right: "/stock/Item", on: [("sku", "sku")], flat: true)),
        (name: "tree", op: Normalize(record: "/sorted/Line", parent: "Order", key: ["id"], fields: ["customer"])),
        (name: "shaped", op: MapInPlace(input: "/tree", edits: [
            Rename(at: "Order/customer", name: "buyer"),
            Mandatory(at: "Order/buyer"),
            Clone(at: "Order/Line", name: "Large", if: "qty > 9"),
            Delete(at: "Order/Large/sku"),
        ])),
    ],
    targets: [
        (name: "out", file: "out.csv", format: Delimited(), records: [
            Record(name: "R", items: [
                Field(name: "who", value: "buyer & id"),
                Field(name: "left", value: "Item_qty - qty + Sum(Large.qty)"),
            ]),
        ]),
    ],
    events: [
        (at: "/shaped/Order/Line", to: "/out/R", on: RecordStarted, then: [OutputRecord()]),
    ],
)
"#;

fn chain() -> Map {
    Map::from_ron(CHAIN).unwrap()
}

fn problems(map: &Map) -> Vec<String> {
    check(map).problems.into_iter().map(|problem| problem.message).collect()
}

fn names(map: &Map, address: &str) -> Vec<String> {
    map.node(&at(map, address)).unwrap().items().iter().map(|item| item.name().into()).collect()
}

/// The file after an edit, which must leave no problem.
fn after(edit: impl Fn(&Map) -> Edit) -> String {
    let map = edited(&chain(), edit(&chain()));
    assert_eq!(problems(&map), [""; 0]);
    map.to_ron().unwrap()
}

fn renamed(address: &str, name: &str) -> String {
    after(|map| Edit::rename(&at(map, address), name))
}

#[test]
fn outputs_follow_from_inputs_and_are_not_saved() {
    let map = chain();
    assert_eq!(problems(&map), [""; 0]);
    assert_eq!(names(&map, "/shaped/Order"), ["id", "buyer", "Line", "Large"]);
    assert_eq!(names(&map, "/shaped/Order/Large"), ["qty", "Item_sku", "Item_qty"]);
    assert_eq!(map.to_ron().unwrap(), CHAIN);
}

#[test]
fn a_new_field_shows_downstream_and_names_keep_their_meaning() {
    let items = vec![Item::Field(Field::new("note"))];
    let map = edited(&chain(), Edit::InsertItems { parent: at(&chain(), "/in/Line"), index: 0, items });
    assert_eq!(names(&map, "/shaped/Order/Line")[..2], ["note", "sku"]);
    assert_eq!(value(&map, "/out/R/left"), "Item_qty - qty + Sum(Large.qty)");
    // The right side's `qty` no longer clashes, and so loses its prefix.
    let file = renamed("/in/Line/qty", "units");
    assert!(file.contains(r#""qty - units + Sum(Large.units)""#) && file.contains(r#"Desc("qty")"#), "{file}");
}

#[test]
fn a_rename_goes_through_every_block() {
    assert_eq!(renamed("/tree/Order", "Deal"), CHAIN.replace("Order", "Deal"));
    assert_eq!(
        renamed("/stock/Item", "Held"),
        CHAIN.replace("Item", "Held").replace(r#""Held", "#, r#""Held", path: "Item", "#)
    );
    assert_eq!(renamed("/joined", "both"), CHAIN.replace("joined", "both"));
    assert_eq!(renamed("/shaped/Order/buyer", "client"), CHAIN.replace("buyer", "client"));
    assert_eq!(renamed("/shaped/Order/Large", "Big"), CHAIN.replace("Large", "Big"));
    let file = renamed("/in/Line/id", "order no");
    assert!(file.contains(r#"Asc("[order no]")"#) && file.contains(r#"key: ["order no"]"#), "{file}");
    assert!(file.contains("buyer & [order no]"), "{file}");
    assert!(renamed("/in/Line/customer", "who").contains(r#"Rename(at: "Order/who", name: "buyer")"#));
}

#[test]
fn an_edit_of_an_output_becomes_an_edit_of_a_map_in_place() {
    let file = renamed("/shaped/Order/id", "number");
    assert!(file.contains(r#"Rename(at: "Order/id", name: "number")"#) && file.contains("buyer & number"), "{file}");
    let file = renamed("/sorted/Line/id", "number");
    assert!(file.contains(r#"(name: "sorted_edited", op: MapInPlace(input: "/sorted""#), "{file}");
    assert!(file.contains(r#"Normalize(record: "/sorted_edited/Line", parent: "Order", key: ["number"]"#), "{file}");

    let mut map = chain();
    let field = Field { value: "1".into(), kind: Some(Type::Decimal), ..Field::new("rate") };
    map = edited(
        &map,
        Edit::InsertItems { parent: at(&map, "/shaped/Order"), index: 1, items: vec![Item::Field(field)] },
    );
    for text in ["2", "3"] {
        let place = Owner::Node(at(&map, "/shaped/Order/rate")).at(Key::Value);
        map = edited(&map, Edit::SetText { place, text: text.into() });
    }
    let (paths, parent) = (vec![at(&map, "/shaped/Order/Line")], at(&map, "/shaped"));
    map = edited(&map, Edit::MoveItems { paths, parent, index: 1 });
    map = edited(&map, Edit::Delete(vec![at(&map, "/shaped/Line/sku"), at(&map, "/shaped/Line/Item_sku")]));
    assert_eq!(names(&map, "/shaped/Order"), ["id", "rate", "buyer", "Large"]);
    assert_eq!(names(&map, "/shaped/Line"), ["qty", "Item_qty"]);
    assert_eq!(map.events[0].at, "/shaped/Line");
    let edits = map.blocks[3].op.edits().unwrap();
    assert_eq!(edits[5], TreeEdit::Expression { at: "Order/rate".into(), value: "3".into() });
    assert_eq!((edits.len(), problems(&map)), (10, Vec::new()));
}

#[test]
fn a_block_takes_over_from_its_input_and_gives_back() {
    let op = Op::Sort { record: "/orders/Line".into(), by: vec![SortKey::Asc("order_id".into())] };
    let map = edited(&orders(), Edit::InsertBlock { index: 0, block: Block::new("orders", op), takes_over: true });
    assert_eq!(map.events[1].at, "/orders_2/Line");
    assert_eq!(map.events[1].condition, "qty > 0");
    assert_eq!(problems(&map), problems(&orders()));
    assert_eq!(edited(&map, Edit::DeleteBlock(0)).events[0], orders().events[0]);
    assert!(after(|map| Edit::Delete(vec![at(map, "/sorted")])).contains(r#"Normalize(record: "/joined/Line""#));
}

#[test]
fn a_cycle_is_a_problem_that_names_it() {
    let map = Map::from_ron(&CHAIN.replace(r#"left: "/in/Line""#, r#"left: "/tree/Order""#)).unwrap();
    assert_eq!(problems(&map)[0], "the blocks form a cycle: sorted reads itself, through joined, tree");
}

#[test]
fn a_new_block_of_any_kind_is_a_problem_until_it_is_filled_in() {
    for kind in BlockKind::ALL {
        let map =
            edited(&orders(), Edit::InsertBlock { index: 0, block: Block::new("", kind.create()), takes_over: true });
        assert!(problems(&map).contains(&"an input is needed".into()), "{kind:?}");
        assert_eq!(Map::from_ron(&map.to_ron().unwrap()).unwrap(), map);
        assert!(map.node(&NodePath::port(Side::Source, 2)).is_none_or(|port| port.items().is_empty()));
    }
}
