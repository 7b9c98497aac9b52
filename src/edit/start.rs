//! How a map begins: first events, and fields mapped by name.

use std::path::Path;

use super::{Edit, Matching, Proposal, Refusal, flatten, propose, schema_for};
use crate::map::{Action, Event, Item, Map, Node, NodePath, On, Port, Side};

/// A name for the port that reads or writes `file`, which script can write without brackets.
pub fn port_name(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let words: Vec<_> = stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("_");
    if name.starts_with(char::is_alphabetic) { name } else { format!("data_{name}").trim_end_matches('_').into() }
}

/// A map from `source` to `target`, with first events and mapped fields. A target with no records gets a copy of the
/// source's.
pub fn new_map(source: Port, target: Port) -> Result<Map, Refusal> {
    let (source, mut target) = (source.with_file_in_url(), target.with_file_in_url());
    if target.records.is_empty() {
        target.records = schema_for(&source, &target.format);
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
    let items = |path: &NodePath| map.node(path).map_or(&[][..], Node::items);
    // A format that needs one root has wrapped the copy in it.
    let wrapper = (items(target).len() == 1).then(|| target.child(0));
    let copy = [Some(target.clone()), wrapper].into_iter().flatten().find(|to| same_shape(items(source), items(to)));
    let (events, values) = if copy.is_none() && same_shape(&flatten::table(items(source)), items(target)) {
        flatten::fill(map, source, &target.child(0))
    } else {
        let mut events = first_events(map, source, target, copy.as_ref());
        let linked = Map { events: events.clone(), ..map.clone() };
        let matching = if copy.is_some() { Matching::Position } else { Matching::Name };
        let proposals = propose(&linked, Some(source), Some(target), matching);
        if events.windows(2).all(|pair| pair[0].to == pair[1].to) {
            keep_workable(map, &mut events, &proposals);
        }
        (events, vec![Proposal::accept(proposals)])
    };
    Edit::group("Auto-map", [vec![Edit::InsertEvents { index: map.events.len(), events }], values].concat())
}

/// Of the events that write one record for each record of a nested source, drops those that would fail, because a
/// mapped field has several values there, and those that would only repeat their parent's row.
fn keep_workable(map: &Map, events: &mut Vec<Event>, proposals: &[Proposal]) {
    let records: Vec<NodePath> = proposals.iter().filter_map(|proposal| proposal.source.parent()).collect();
    let is_several_at = |at: &NodePath, record: &NodePath| {
        let mut below_shared = record.upwards().take_while(|above| !above.contains(at));
        record.items.first() == at.items.first()
            && below_shared.any(|above| map.record(&above).is_some_and(|own| own.repeats))
    };
    let rank = |event: &Event| {
        let at = map.find(&event.at)?;
        let is_needed = at.items.len() == 1 || records.contains(&at) && map.record(&at)?.repeats;
        is_needed.then(|| records.iter().filter(|record| is_several_at(&at, record)).count())
    };
    if let Some(best) = events.iter().filter_map(rank).min().filter(|_| !records.is_empty()) {
        events.retain(|event| rank(event) == Some(best));
    }
}

/// The events that a new map starts with. Beneath `copy`, the target has the shape of the source.
fn first_events(map: &Map, source: &NodePath, target: &NodePath, copy: Option<&NodePath>) -> Vec<Event> {
    let records = |above: &NodePath| -> Vec<NodePath> {
        let nodes = map.descendants(above).into_iter();
        nodes.filter(|(path, node)| matches!(node, Node::Record(_)) && path != above).map(|(path, _)| path).collect()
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
            let targets = copy.map_or_else(|| targets.iter().take(3).cloned().collect(), records);
            sources.iter().zip(&targets).map(|(at, to)| write(at, to, On::RecordStarted)).collect()
        }
    }
}

fn same_shape(a: &[Item], b: &[Item]) -> bool {
    let same = |(a, b): (&Item, &Item)| match (a, b) {
        (Item::Record(a), Item::Record(b)) => same_shape(&a.items, &b.items),
        (Item::Field(a), Item::Field(b)) => a.name == b.name,
        _ => false,
    };
    a.len() == b.len() && a.iter().zip(b).all(same)
}
