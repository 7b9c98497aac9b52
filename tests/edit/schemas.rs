//! Adding what a schema offers, reloading, and repair.

use fieldloom::edit::{ChangeKind, Edit, End, Mapping, Outlines, Reload, new_map};
use fieldloom::engine::check;
use fieldloom::formats::{infer, recognize, schemas};
use fieldloom::map::{Item, Map, NodePath, Port, Side};

use super::{at, edited, orders, value};

const ORDER: &str = r#"{"title": "Order", "type": "array", "items": {"required": ["order_id", "status"], "properties": {
    "order_id": {"type": "string", "maxLength": 8}, "status": {"type": "string"}, "unit_price": {"type": "number"},
    "ordered": {"required": ["unit"], "properties": {"qty": {"type": "integer"}, "unit": {"type": "string"}}},
    "shipped": {"properties": {"qty": {"type": "integer"}}},
    "notes": {"type": "array", "items": {"type": "string"}}}}}"#;

fn with_file<T>(name: &str, text: &str, read: impl FnOnce(&std::path::Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    read(&folder.path().join(name))
}

fn outline(text: &str) -> schemas::Outline {
    with_file("order.json", text, |file| schemas::open(file, Side::Target, "").unwrap())
}

fn target() -> NodePath {
    NodePath::port(Side::Target, 0)
}

fn started() -> (Map, Outlines) {
    let outline = outline(ORDER);
    let port =
        outline.start(Port { name: "out".into(), file: "out.json".into(), ..Port::default() }, "order.json".into());
    (new_map(orders().sources.remove(0), port).unwrap(), Outlines::of(target(), outline.into()))
}

fn offer(outlines: &Outlines, path: &str) -> End {
    let (outline, steps): (_, Vec<_>) = (outlines.get(&target()).unwrap(), path.split('/').map(String::from).collect());
    End::Offer(target(), outline.value_route(outline.follow(&[0], &steps).unwrap()))
}

fn names(map: &Map, address: &str) -> Vec<String> {
    map.node(&at(map, address)).unwrap().items().iter().map(|item| item.name().into()).collect()
}

fn errors(map: &Map) -> Vec<String> {
    let problems = check(map).problems.into_iter().filter(|own| own.severity == fieldloom::engine::Severity::Error);
    problems.map(|problem| format!("{}: {}", map.describe(&problem.place), problem.message)).collect()
}

fn from_sample(map: &Map, name: &str, text: &str) -> Reload {
    let sample = with_file(name, text, |file| infer(file, &recognize(file)).unwrap());
    Reload::from_sample(map, &NodePath::port(Side::Source, 0), &sample).unwrap()
}

fn summary(reload: &Reload) -> Vec<(ChangeKind, &str)> {
    reload.changes.iter().map(|change| (change.kind, change.address.as_str())).collect()
}

#[test]
fn an_unmapped_required_field_is_a_problem_but_no_obstacle_to_the_preview() {
    let (map, _) = started();
    assert!(matches!(errors(&map).as_slice(), [only] if only.contains("status") && only.contains("required")));
    assert!(check(&map).obstacle().is_none());
}

#[test]
fn auto_map_takes_an_offer_only_where_its_name_is_unambiguous() {
    let (map, outlines) = started();
    let map = edited(&map, outlines.first_mapping(&map, &NodePath::port(Side::Source, 0), &target()).unwrap());
    assert_eq!(names(&map, "/out/Order"), ["order_id", "status", "unit_price"]);
    assert_eq!(value(&map, "/out/Order/unit_price"), "[Unit Price]");
}

#[test]
fn mapping_onto_an_offer_adds_it_with_its_neighbours_and_its_event_in_one_step() {
    let (map, outlines) = started();
    let pairs = [("order_id", "notes"), ("qty", "ordered/qty")]
        .map(|(from, to)| (End::Node(at(&map, &format!("/orders/Line/{from}"))), offer(&outlines, to)));
    let map = edited(&map, outlines.map_fields(&map, &pairs, Mapping::Replace).unwrap().0);
    assert_eq!(names(&map, "/out/Order"), ["order_id", "status", "qty", "unit", "notes"]);
    assert_eq!((value(&map, "/out/Order/qty"), value(&map, "/out/Order/notes/notes")), ("qty", "order_id"));
    assert_eq!((&*map.events[1].to, &*map.events[1].condition), ("/out/Order/notes", "Not IsNull(order_id)"));
    assert_eq!(errors(&map).len(), 2, "status and unit");
}

#[test]
fn a_changed_schema_keeps_what_fits_and_marks_the_rest() {
    let (map, _) = started();
    let changed =
        outline(&ORDER.replace("order_id", "number").replace(r#""status": {"#, r#""status": {"maxLength": 2, "#));
    let reload = Reload::from_schema(&map, &target(), &changed, "order.json".into()).unwrap();
    let expected = [
        (ChangeKind::Repair, "/out/Order/order_id"),
        (ChangeKind::Changed, "/out/Order/status"),
        (ChangeKind::Added, "/out/Order/number"),
    ];
    assert_eq!(summary(&reload), expected);
    let map = edited(&map, reload.edit);
    assert!(errors(&map)[0].contains("the schema no longer has it"));

    let (outlines, broken) = (Outlines::of(target(), changed.into()), at(&map, "/out/Order/order_id"));
    let (other, _) = outlines.replacements(&map, &broken).into_iter().find(|(_, name)| name == "number").unwrap();
    let map = edited(&map, outlines.point_at(&map, &broken, &other).unwrap());
    assert_eq!(names(&map, "/out/Order"), ["order_id", "status"]);
    let field = map.field(&at(&map, "/out/Order/order_id")).unwrap();
    assert_eq!((&*field.path, &*field.value, &*field.repair), ("number", "order_id", ""));
}

#[test]
fn an_unchanged_schema_changes_nothing() {
    let (map, _) = started();
    let reload = Reload::from_schema(&map, &target(), &outline(ORDER), "order.json".into()).unwrap();
    let mut after = map.clone();
    reload.edit.apply_to(&mut after).unwrap();
    assert_eq!((after, reload.changes), (map, Vec::new()));
}

#[test]
fn a_renamed_column_is_repaired_without_touching_its_uses() {
    let before = orders();
    let reload = from_sample(&before, "orders.csv", "ORDER_ID,colour,quantity,Unit Price\n1,red,2,1.5\n");
    assert_eq!(summary(&reload)[0], (ChangeKind::Repair, "/orders/Line/qty"));
    let map = edited(&before, reload.edit);
    assert_eq!(names(&map, "/orders/Line"), ["order_id", "colour", "quantity", "qty", "Unit Price"]);

    let again = from_sample(&map, "orders.csv", "order_id,colour,quantity,qty,Unit Price\n1,red,2,2,1.5\n");
    assert_eq!(summary(&again), [(ChangeKind::Changed, "/orders/Line/qty")]);

    let (broken, other) = (at(&map, "/orders/Line/qty"), End::Node(at(&map, "/orders/Line/quantity")));
    let map = edited(&map, Outlines::default().point_at(&map, &broken, &other).unwrap());
    assert_eq!(map.field(&at(&map, "/orders/Line/qty")).unwrap().path, "quantity");
    assert_eq!((&map.targets, &map.events, errors(&map)), (&before.targets, &before.events, errors(&before)));
}

#[test]
fn a_nested_sample_is_compared_by_place_and_a_record_can_be_pointed_elsewhere() {
    let text = r#"[{"id": 1, "lines": [{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}]}]"#;
    let found = with_file("in.json", text, |file| infer(file, &recognize(file)).unwrap());
    let source = Port {
        name: "in".into(),
        file: "in.json".into(),
        format: found.format,
        records: found.records,
        ..Port::default()
    };
    let map = new_map(source, Port { name: "out".into(), file: "out.csv".into(), ..Port::default() }).unwrap();
    assert!(from_sample(&map, "other.json", text).changes.is_empty());

    let top = map.address(&NodePath::port(Side::Source, 0).child(0));
    let map = edited(&map, from_sample(&map, "in.json", &text.replace("lines", "items").replace("qty", "n")).edit);
    let (broken, other) = (at(&map, &format!("{top}/lines")), End::Node(at(&map, &format!("{top}/items"))));
    let map = edited(&map, Outlines::default().point_at(&map, &broken, &other).unwrap());
    assert_eq!(names(&map, &format!("{top}/lines")), ["sku", "n", "qty"]);
    assert!(matches!(errors(&map).as_slice(), [only] if only.contains("qty")));
    assert!(errors(&edited(&map, Edit::Delete(vec![at(&map, &format!("{top}/lines/qty"))])))[0].contains("qty"));
}

#[test]
fn deleting_keeps_what_is_required_in_step_and_names_what_is_lacking() {
    let (map, outlines) = started();
    let map = edited(&map, outlines.add(&map, &offer(&outlines, "ordered/qty")).unwrap().0);
    let delete = |address| outlines.delete(&map, vec![at(&map, address)]).unwrap();
    assert_eq!(delete("/out/Order/unit").1.as_deref(), Some("unit"));
    let (edit, lacking) = delete("/out/Order/qty");
    let after = edited(&map, edit);
    let unit = after.field(&at(&after, "/out/Order/unit")).unwrap();
    assert_eq!((lacking, unit.required, unit.omit_null), (None, false, true));
}

#[test]
fn a_fixed_width_port_follows_its_sample() {
    let started = |text: &str| {
        let found = with_file("in.fwf", text, |file| infer(file, &recognize(file)).unwrap());
        let source = Port { name: "in".into(), format: found.format, records: found.records, ..Port::default() };
        Map { sources: vec![source], ..Map::default() }
    };
    let reloaded = |map: &Map, text: &str| {
        let map = edited(map, from_sample(map, "in.fwf", text).edit);
        let shown = |item: &Item| {
            let width = item.as_field().unwrap().width.unwrap();
            format!("{}:{width}{}", item.name(), if item.repair().is_empty() { "" } else { "!" })
        };
        map.node(&at(&map, "/in/Row")).unwrap().items().iter().map(shown).collect::<Vec<_>>().join(" ")
    };
    let named = started("ID  NAME  CITY \n17  Ann   Oslo \n18  Bob   Rome \n");
    assert_eq!(from_sample(&named, "in.fwf", "ID  NAME  CITY \n27  Cy    Bern \n").changes, []);
    assert_eq!(reloaded(&named, "ID  ZIP   NAME    \n17  8001  Ann     \n"), "ID:4 ZIP:6 NAME:8 CITY:5!");

    let bare = started("17  Ann   Oslo \n18  Bob   Rome \n");
    assert_eq!(reloaded(&bare, "17  Ann     Oslo \n18  Bob     Rome \n"), "field1:4 field2:8 field3:5");
    assert_eq!(reloaded(&bare, "17  Ann   Oslo 1\n18  Bob   Rome 2\n"), "field1:4 field2:6 field3:5 field4:1");
    assert_eq!(reloaded(&bare, "17  Oslo \n18  Rome \n"), "field1:4 field2:6! field3:5");
}
