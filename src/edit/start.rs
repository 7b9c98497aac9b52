//! How a map begins: a target shaped like its source, first events, and fields mapped by name.

use std::path::Path;

use super::{Edit, Matching, Proposal, Refusal, propose};
use crate::map::{Action, Event, Field, Item, Map, Node, NodePath, On, Port, Record, Side};

/// A name for the port that reads or writes `file`, which script can write without brackets.
pub fn port_name(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let words: Vec<_> = stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("_");
    if name.starts_with(char::is_alphabetic) { name } else { format!("data_{name}").trim_end_matches('_').into() }
}

/// A target schema with the shape and names of a source's. It has no types, masks or widths, so every value is
/// written as it was read.
pub fn copy_schema(items: &[Item]) -> Vec<Item> {
    let copy = |item: &Item| match item {
        Item::Field(field) => Item::Field(Field { path: field.path.clone(), ..Field::new(&field.name) }),
        Item::Record(record) => Item::Record(Record {
            path: record.path.clone(),
            tag: record.tag.clone(),
            repeats: record.repeats,
            ..Record::new(&record.name, copy_schema(&record.items))
        }),
    };
    items.iter().map(copy).collect()
}

/// A map from `source` to `target`, with first events and mapped fields. A target with no records gets a copy of the
/// source's.
pub fn new_map(source: Port, mut target: Port) -> Result<Map, Refusal> {
    if target.records.is_empty() {
        target.records = copy_schema(&source.records);
    }
    let mut map = Map::default();
    for (side, port) in [(Side::Source, source), (Side::Target, target)] {
        Edit::InsertPort { side, index: 0, port }.apply_to(&mut map)?;
    }
    connect(&map, &NodePath::port(Side::Source, 0), &NodePath::port(Side::Target, 0)).apply_to(&mut map)?;
    Ok(map)
}

/// Adds the first events between two ports, and maps the target's empty fields by name.
pub fn connect(map: &Map, source: &NodePath, target: &NodePath) -> Edit {
    let events = first_events(map, source, target);
    let linked = Map { events: events.clone(), ..map.clone() };
    let matching = if is_copy(map, source, target) { Matching::Position } else { Matching::Name };
    let fields = Proposal::accept(propose(&linked, Some(source), Some(target), matching));
    Edit::group("Auto-map", vec![Edit::InsertEvents { index: map.events.len(), events }, fields])
}

/// The events that a new map from the port `source` to the port `target` starts with.
pub fn first_events(map: &Map, source: &NodePath, target: &NodePath) -> Vec<Event> {
    let records = |port: &NodePath| -> Vec<NodePath> {
        let nodes = map.descendants(port).into_iter();
        nodes.filter(|(_, node)| matches!(node, Node::Record(_))).map(|(path, _)| path).collect()
    };
    let write =
        |at: &NodePath, to: &NodePath, on| Event::new(map.address(at), map.address(to), on, vec![Action::output()]);
    match (records(source).as_slice(), records(target).as_slice()) {
        (sources, [to]) => sources.iter().map(|at| write(at, to, On::RecordStarted)).collect(),
        ([at], targets) => {
            let has_one_root = map.port(target).is_some_and(|port| port.records.len() == 1);
            let on =
                |to: &NodePath| if has_one_root && to.items.len() == 1 { On::SourceStarted } else { On::RecordStarted };
            targets.iter().take(5).map(|to| write(at, to, on(to))).collect()
        }
        (sources, targets) => {
            let pairs = if is_copy(map, source, target) { usize::MAX } else { 3 };
            sources.iter().zip(targets).take(pairs).map(|(at, to)| write(at, to, On::RecordStarted)).collect()
        }
    }
}

fn is_copy(map: &Map, source: &NodePath, target: &NodePath) -> bool {
    fn same_shape(a: &[Item], b: &[Item]) -> bool {
        let same = |(a, b): (&Item, &Item)| match (a, b) {
            (Item::Record(a), Item::Record(b)) => same_shape(&a.items, &b.items),
            (Item::Field(a), Item::Field(b)) => a.name == b.name,
            _ => false,
        };
        a.len() == b.len() && a.iter().zip(b).all(same)
    }
    map.port(source).zip(map.port(target)).is_some_and(|(source, target)| same_shape(&source.records, &target.records))
}
