//! A tree as one table: a column for every field, and a row for every record that has no repeating record beneath it.

use std::collections::{HashMap, HashSet};

use super::{Edit, unique_name};
use crate::engine::check;
use crate::map::{Action, Event, Field, Item, Map, Node, NodePath, On, Place, Record};

/// The table's one record. A name that several fields share gets its record's before it.
pub(super) fn table(records: &[Item]) -> Vec<Item> {
    fn gather<'a>(record: &'a Record, found: &mut Vec<(&'a str, &'a str)>) {
        for item in &record.items {
            match item {
                Item::Field(field) => found.push((&record.name, &field.name)),
                Item::Record(child) => gather(child, found),
            }
        }
    }
    let (mut fields, mut counts, mut taken) = (Vec::new(), HashMap::<&str, usize>::new(), HashSet::new());
    records.iter().filter_map(Item::as_record).for_each(|record| gather(record, &mut fields));
    fields.iter().for_each(|(_, name)| *counts.entry(name).or_default() += 1);
    let column = |(record, name): &(&str, &str)| {
        let wanted = if counts[name] > 1 { format!("{record}_{name}") } else { name.to_string() };
        // Whoever reads the table back ignores letter case.
        let name = unique_name(&wanted, |name| taken.contains(&name.to_lowercase()));
        taken.insert(name.to_lowercase());
        Item::Field(Field::new(name))
    };
    vec![Item::Record(Record::new("Row", fields.iter().map(column).collect()))]
}

/// An EDI definition declares hundreds of segments of which a map reads nothing.
fn holds_values(record: &Record) -> bool {
    record.fields().next().is_some() || record.children().any(holds_values)
}

/// The events and the values that fill `row`, a record made by [`table`], from the port `source`.
pub(super) fn fill(map: &Map, source: &NodePath, row: &NodePath) -> (Vec<Event>, Vec<Edit>) {
    let nodes = map.descendants(source);
    // A record that does not repeat shares its parent's rows.
    let has_rows = |(path, node): &&(NodePath, Node)| match node {
        Node::Record(record) => (record.repeats && holds_values(record)) || path.items.len() == 1,
        _ => false,
    };
    let makers: Vec<&NodePath> = nodes.iter().filter(has_rows).map(|(path, _)| path).collect();
    let maker_of = |path: &NodePath| makers.iter().copied().rfind(|maker| *maker != path && maker.contains(path));
    let fields: Vec<&NodePath> =
        nodes.iter().filter(|(_, node)| matches!(node, Node::Field(_))).map(|(path, _)| path).collect();

    let write =
        |at: &&NodePath| Event::new(map.address(at), map.address(row), On::RecordStarted, vec![Action::output()]);
    let mut events: Vec<Event> = makers.iter().map(write).collect();
    let checked = check(&Map { events: events.clone(), ..map.clone() });
    let name_of = |path: &NodePath| checked.name_for(&Place::value_of(&row.child(0)), path);

    let is_document = |path: &NodePath| {
        map.record(path).is_some_and(|record| !record.repeats) && makers.iter().all(|maker| path.contains(maker))
    };
    for (maker, event) in makers.iter().zip(&mut events) {
        let beneath = makers.iter().filter(|other| maker_of(other) == Some(maker));
        event.condition =
            beneath.map(|other| format!("Count({}) = 0", name_of(other))).collect::<Vec<_>>().join(" And ");
        // Counting the children of a whole document would read it twice.
        if is_document(maker) && !event.condition.is_empty() {
            (event.on, event.condition) = (On::SubTreeEnded, "Transformation.TotalRecordsWritten = 0".into());
        }
    }
    let mut own_fields = makers.iter().map(|maker| fields.iter().any(|field| maker_of(field) == Some(maker)));
    events.retain(|event| own_fields.next() == Some(true) || event.condition.is_empty());

    let value = |(column, field): (usize, &&NodePath)| {
        let mut text = name_of(field);
        let is_beside = |own: &&NodePath| makers.iter().any(|other| !own.contains(other) && !other.contains(own));
        if let Some(own) = maker_of(field).filter(is_beside) {
            let address = map.address(own).replace('"', "\"\"");
            text = if makers.iter().any(|other| maker_of(other) == Some(own)) {
                format!("IIf(InStr(Transformation.LastRecordAddress & \"/\", \"{address}/\") = 1, {text}, Null)")
            } else {
                format!("IIf(Transformation.LastRecordAddress = \"{address}\", {text}, Null)")
            };
        }
        Edit::SetText { place: Place::value_of(&row.child(column)), text }
    };
    (events, fields.iter().enumerate().map(value).collect())
}
