//! LinkedData in place of events.

use super::draft::Draft;
use super::triggers::{Marker, is_bare, lineage, written_by};
use super::{Edit, Refusal};
use crate::map::{Action, Hook, Key, Map, Node, NodePath, On, Owner};

/// Whether datasets fill the target that `path` lies in.
pub fn is_filled(map: &Map, path: &NodePath) -> bool {
    map.descendants(&path.root()).iter().any(|(_, node)| matches!(node, Node::Record(own) if !own.linked.is_empty()))
}

pub(super) fn link_of(map: &Map, record: &NodePath) -> Option<NodePath> {
    map.find(&map.record(record)?.linked)
}

fn set_link(record: &NodePath, address: String) -> Edit {
    Edit::SetText { place: Owner::Node(record.clone()).at(Key::Linked), text: address }
}

/// Turns the events from number `first` on into links, where they only write or close a record that `is_wanted`.
pub(super) fn link_events(
    draft: &mut Draft,
    first: usize,
    is_wanted: impl Fn(&NodePath) -> bool,
) -> Result<(), Refusal> {
    let (map, mut links, mut replaced) = (&draft.map, Vec::new(), Vec::new());
    for (index, event) in map.events.iter().enumerate().skip(first) {
        let to = written_by(map, event).next().or_else(|| map.find(&event.to)).filter(&is_wanted);
        let is_for_each = matches!(event.on, On::RecordStarted | On::SubTreeStarted) || Marker::of(&event.on).is_some();
        let is_plain = event.condition.is_empty() && event.then.len() == 1;
        match (to, event.then.first()) {
            (Some(_), Some(Action::CloseRecord)) if is_plain => replaced.push(index),
            (Some(to), Some(action))
                if is_plain && is_bare(action) && (is_for_each || event.on == On::SourceStarted) =>
            {
                replaced.push(index);
                links.extend(map.find(&event.at).filter(|at| is_for_each && !at.is_port()).map(|at| (to, at)));
            }
            _ => {}
        }
    }
    draft.apply(Edit::DeleteEvents(replaced))?;
    links.sort_by_key(|(to, _)| to.items.len());
    for (to, at) in links {
        // A record that is written for the same source record as its parent is mapped once under it.
        let above = lineage(&to).skip(1).find_map(|above| link_of(&draft.map, &above));
        if above.is_none_or(|above| !at.contains(&above)) {
            draft.apply(set_link(&to, draft.map.address(&at)))?;
        }
    }
    Ok(())
}

/// `mapping` maps a record onto the one at `target`, with events. This does the same with LinkedData, which also takes
/// the place of the plain events that wrote any record of the same tree.
pub fn by_links(map: &Map, mapping: Edit, source: &str, target: &str) -> Result<Edit, Refusal> {
    let mut draft = Draft::of(map);
    draft.apply(mapping)?;
    let target = draft.map.find(target).ok_or_else(|| Refusal::missing("record"))?;
    let top = lineage(&target).last().unwrap_or(target.clone());
    link_events(&mut draft, 0, |to| top.contains(to))?;
    draft.apply(set_link(&target, source.into()))?;
    Ok(draft.finish("Link record"))
}

/// `mapping`, with no LinkedData left on the records that its new events write.
pub fn by_events(map: &Map, mapping: Edit) -> Result<Edit, Refusal> {
    let (mut draft, label) = (Draft::of(map), mapping.label());
    draft.apply(mapping)?;
    let written = draft.map.events.iter().skip(map.events.len()).flat_map(|event| written_by(&draft.map, event));
    let linked: Vec<_> = written.filter(|to| link_of(&draft.map, to).is_some()).collect();
    linked.iter().try_for_each(|to| draft.apply(set_link(to, String::new())))?;
    Ok(draft.finish(label))
}

/// What an empty script starts as: a comment that says when it runs and what it can do.
pub fn skeleton(map: &Map, path: &NodePath, hook: Hook) -> String {
    let name = |path: &NodePath| crate::script::spell_name(map.node(path).map_or("", Node::name));
    let record = name(path);
    let assignment = format!("{}.{record}.field = ... sets one of its fields.", name(&path.root()));
    let lines = match (hook, map.field(path).is_some()) {
        (Hook::BeforeMap, true) => {
            [format!("Before the expression of {record}."), "Value is Null. Value = ... gives it a start.".into()]
        }
        (_, true) => {
            [format!("After the expression of {record}."), "Value is its result. Value = ... changes it.".into()]
        }
        (Hook::OnStartMap, _) => [
            format!("Once before the {record} records of a parent, even if there are none."),
            "Set variables here.".into(),
        ],
        (Hook::BeforeMap, _) => [
            format!("Before the fields of each {record}. Value = False skips it."),
            "EndDataset() leaves the loop. ProcessMasterRecord() starts a new parent.".into(),
        ],
        (Hook::AfterMap, _) => {
            [format!("After the fields of each {record}. Value is False if it was skipped."), assignment]
        }
        (Hook::AfterDetailMap, _) => [format!("After the child records of each {record}."), assignment],
        (Hook::OnEndMap, _) => [
            format!("Once after the {record} records of a parent, even if there are none."),
            "Read variables here.".into(),
        ],
    };
    lines.map(|line| format!("' {line}\n")).concat()
}
