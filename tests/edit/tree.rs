use fieldloom::edit::Edit;
use fieldloom::map::{Field, Item, Key, Map, Side};

use crate::{at, edited, orders, refused};

fn names(map: &Map, parent: &str) -> Vec<String> {
    map.node(&at(map, parent)).unwrap().items().iter().map(|item| item.name().into()).collect()
}

#[test]
fn an_inserted_name_that_is_taken_gets_a_number() {
    let map = orders();
    let items = vec![Item::Field(Field::new("qty")); 2];
    let after = edited(&map, Edit::InsertItems { parent: at(&map, "/orders/Line"), index: 1, items: items.clone() });
    assert_eq!(names(&after, "/orders/Line"), ["order_id", "qty_2", "qty_3", "qty", "Unit Price"]);
    assert_eq!(after.field(&at(&after, "/orders/Line/qty_2")).unwrap().path, "qty");
    assert_eq!(
        refused(&map, Edit::InsertItems { parent: at(&map, "/out"), index: 0, items }),
        "A field belongs in a record."
    );

    let after = edited(&map, Edit::InsertPort { side: Side::Target, index: 0, port: map.targets[0].clone() });
    assert_eq!((&*after.targets[0].name, &after.events), ("out_2", &map.events));
}

#[test]
fn a_moved_record_keeps_its_events() {
    let map = orders();
    let moved = |from: &str, to: &str| Edit::MoveItems { paths: vec![at(&map, from)], parent: at(&map, to), index: 0 };
    let after = edited(&map, moved("/out/Order/Item", "/out"));
    assert_eq!(names(&after, "/out"), ["Item", "Order"]);
    assert_eq!([&after.events[0].to, &after.events[1].to], ["/out/Order", "/out/Item"]);
    assert_eq!(after.events[1].then[0].text(Key::Record).unwrap(), "/out/Item");
    assert_eq!(after.events[2].on.text(Key::Record).unwrap(), "/out/Item");
    assert_eq!(refused(&map, moved("/out/Order", "/out/Order/Item")), "A record cannot move into itself.");
}

#[test]
fn several_items_move_to_a_position_counted_before_the_move() {
    let map = orders();
    let paths = vec![at(&map, "/out/Order/Item/amount"), at(&map, "/out/Order/id")];
    let after = edited(&map, Edit::MoveItems { paths, parent: at(&map, "/out/Order/Item"), index: 2 });
    assert_eq!(names(&after, "/out/Order/Item"), ["count", "id", "amount", "note"]);
}

#[test]
fn deleting_takes_the_events_and_actions_that_need_it() {
    let map = orders();
    assert_eq!(edited(&map, Edit::Delete(vec![at(&map, "/orders")])).events, map.events[2..3]);

    let after = edited(&map, Edit::Delete(vec![at(&map, "/out/Order/Item"), at(&map, "/out/Order")]));
    let [rejects, copies] = after.events.as_slice() else { panic!("{:?}", after.events) };
    assert_eq!((&*rejects.to, rejects.then.len(), &rejects.otherwise), ("", 0, &map.events[1].otherwise));
    assert_eq!(copies, &map.events[3]);
}
