use fieldloom::edit::{Edit, Likeness, Mapping, Matching, Proposal, map_record, propose};
use fieldloom::map::{Field, Item, Map, On, Port, Record};

use crate::{at, edited, orders, value};

pub fn record(name: &str, fields: &[&str], children: Vec<Item>) -> Item {
    let fields = fields.iter().map(|name| Item::Field(Field::new(*name)));
    Item::Record(Record::new(name, fields.chain(children).collect()))
}

pub fn port(name: &str, records: Vec<Item>) -> Port {
    Port { name: name.into(), file: format!("{name}.csv"), records, ..Port::default() }
}

fn between(source: Item, target: Item) -> Map {
    Map { sources: vec![port("in", vec![source])], targets: vec![port("out", vec![target])], ..Map::default() }
}

fn pairs(map: &Map, matching: Matching) -> Vec<String> {
    let shown = |pair: Proposal| format!("{} {}", map.address(&pair.source), map.address(&pair.target));
    propose(map, None, None, matching).into_iter().map(shown).collect()
}

#[test]
fn names_match_through_case_spacing_and_near_misses() {
    let likeness = |source, target| {
        let map = between(record("Line", &[source], vec![]), record("Order", &[target], vec![]));
        propose(&map, None, None, Matching::Name).first().map(|proposal| proposal.likeness)
    };
    for (source, target) in [("unitPrice", "UNIT_PRICE"), ("Prénom ", "prenom"), ("id", "@id"), ("%", "%")] {
        assert_eq!(likeness(source, target), Some(Likeness::SameName), "{source}");
    }
    let near = [
        ("adress", "Address"),
        ("qty", "Quantity"),
        ("name_first", "FirstName"),
        ("order_id", "id"),
        ("recieved", "received"),
    ];
    for (source, target) in near {
        assert_eq!(likeness(source, target), Some(Likeness::NearName), "{source}");
    }
    for (source, target) in
        [("address1", "address2"), ("date", "rate"), ("min_qty", "max_qty"), ("pos_x", "pos_y"), ("%", "#")]
    {
        assert_eq!(likeness(source, target), None, "{source}");
    }
}

#[test]
fn in_nested_trees_a_field_comes_from_the_like_named_record() {
    let source = record("Order", &["id", "day"], vec![record("Item", &["id"], vec![])]);
    let map = between(source, record("Item", &["id", "day"], vec![]));
    assert_eq!(pairs(&map, Matching::Name), ["/in/Order/Item/id /out/Item/id", "/in/Order/day /out/Item/day"]);
}

#[test]
fn existing_values_are_kept() {
    let mut map = between(record("R", &["a", "b", "c"], vec![]), record("R", &["b", "a"], vec![]));
    map = edited(&map, Edit::map_field(&at(&map, "/in/R/c"), &at(&map, "/out/R/b"), Mapping::Replace));
    assert_eq!(pairs(&map, Matching::Name), ["/in/R/a /out/R/a"]);
    assert_eq!(pairs(&map, Matching::Position), ["/in/R/b /out/R/a"]);
}

#[test]
fn two_thousand_fields_a_side_find_their_own() {
    let side =
        |stem: &str| (0..2000).map(|number| Item::Field(Field::new(format!("{stem} {number}")))).collect::<Vec<_>>();
    let map =
        between(record("R", &[], side("measure")), record("R", &[], side("measures").into_iter().rev().collect()));
    let proposals = propose(&map, None, None, Matching::Name);
    assert_eq!(proposals.iter().filter(|pair| pair.source.items[1] + pair.target.items[1] == 1999).count(), 2000);
    assert_eq!(value(&edited(&map, Proposal::accept(proposals)), "/out/R/measures 7"), "[measure 7]");
}

#[test]
fn a_record_dropped_on_a_record_gets_fields_and_one_event() {
    let mut map = orders();
    let drop = |map: &Map| edited(map, map_record(map, &at(map, "/orders/Line"), &at(map, "/copy/Row")));
    assert_eq!(drop(&map).events, map.events);
    let event = map.events.pop().unwrap();
    let after = drop(&map);
    assert_eq!((after.events.last(), &event.on), (Some(&event), &On::RecordStarted));
    assert_eq!(value(&after, "/copy/Row/qty"), "qty");
}

#[test]
fn append_joins_before_a_comment_and_clear_empties() {
    let map = orders();
    let append = |target| Edit::map_field(&at(&map, "/orders/Line/order_id"), &at(&map, target), Mapping::Append);
    for (target, wanted) in [
        ("/out/Order/id", "order_id & order_id"),
        ("/out/Order/Item/note", "order_id"),
        ("/out/Order/Item/amount", "qty * [Unit Price] & order_id ' qty"),
    ] {
        assert_eq!(value(&edited(&map, append(target)), target), wanted);
    }
    let after = edited(&map, Edit::ClearFields(vec![at(&map, "/out/Order/Item")]));
    assert_eq!([value(&after, "/out/Order/Item/amount"), value(&after, "/out/Order/id")], ["", "order_id"]);
}

#[test]
fn a_record_dropped_on_a_record_maps_the_records_beneath_it() {
    let source = record(
        "order",
        &["id", "city"],
        vec![record("lines", &["id", "qty"], vec![]), record("memos", &["text"], vec![])],
    );
    let children = vec![
        record("Wrapper", &[], vec![record("Line", &["Id", "Quantity"], vec![])]),
        record("Note", &["Text"], vec![]),
        record("Address", &["Id", "City"], vec![]),
        record("Unused", &["Other"], vec![]),
    ];
    let map = between(source, record("Order", &["Id"], children));
    let map = edited(&map, map_record(&map, &at(&map, "/in/order"), &at(&map, "/out/Order")));
    let links: Vec<_> = map.events.iter().map(|event| format!("{} {}", event.at, event.to)).collect();
    let wanted = [
        "/in/order /out/Order",
        "/in/order/lines /out/Order/Wrapper/Line",
        "/in/order/memos /out/Order/Note",
        "/in/order /out/Order/Address",
    ];
    assert_eq!(links, wanted);
    let checked = fieldloom::engine::check(&map);
    let source_of = |field: &str| {
        let place = fieldloom::map::Place::value_of(&at(&map, &format!("/out/Order/{field}")));
        let sources = checked.uses.iter().filter(|found| found.place == place).map(|found| match &found.subject {
            fieldloom::engine::Subject::Node(path) => map.address(path),
            _ => String::new(),
        });
        sources.max_by_key(String::len).unwrap_or_default()
    };
    let fields = ["Id", "Wrapper/Line/Id", "Wrapper/Line/Quantity", "Note/Text", "Address/City", "Address/Id"];
    let wanted =
        ["/in/order/id", "/in/order/lines/id", "/in/order/lines/qty", "/in/order/memos/text", "/in/order/city", ""];
    assert_eq!(fields.map(source_of), wanted);
}
