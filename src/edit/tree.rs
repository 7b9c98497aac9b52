//! Inserting, moving and deleting ports, records and fields.

use std::collections::HashSet;

use super::apply::{insert, remove};
use super::names::set_item_name;
use super::references::References;
use super::{Refusal, unique_name};
use crate::map::{Action, Branch, Item, Key, Map, NodePath, Port, Side};

/// The items of `parent`, if it can hold `items`.
pub(super) fn holder<'a>(map: &'a mut Map, parent: &NodePath, items: &[Item]) -> Result<&'a mut Vec<Item>, Refusal> {
    if parent.is_port() && items.iter().any(|item| item.as_field().is_some()) {
        return Err(Refusal("A field belongs in a record.".into()));
    }
    map.items_mut(parent).ok_or_else(|| Refusal::missing("record"))
}

pub(super) fn insert_port(map: &mut Map, side: Side, index: usize, mut port: Port) -> Result<(), Refusal> {
    let references = References::of(map);
    port.name = unique_name(&port.name, |name| map.find_port(name).is_some());
    // The outputs of blocks stay last.
    let is_among_blocks = side == Side::Source && index <= map.sources.len();
    let index = if is_among_blocks { index.min(map.declared_sources().len()) } else { index };
    insert(map.ports_mut(side), index, [port])?;
    let shifted = |path: &NodePath| usize::from(path.side == side && path.port >= index);
    references.follow(map, |path| NodePath { port: path.port + shifted(path), ..path.clone() });
    Ok(())
}

pub(super) fn insert_items(map: &mut Map, parent: &NodePath, index: usize, items: Vec<Item>) -> Result<(), Refusal> {
    let (references, count) = (References::of(map), items.len());
    put(map, parent, index, items)?;
    references.follow(map, |path| after_insert(path.clone(), parent, index, count));
    Ok(())
}

pub(super) fn reshape(map: &mut Map, port: &NodePath, records: Vec<Item>) -> Result<(), Refusal> {
    let mut reshaped = map.clone();
    holder(&mut reshaped, port, &records)?.clone_from(&records);
    let paths = map.descendants(port).into_iter().map(|(path, _)| path);
    let gone = paths.filter(|path| reshaped.find(&map.address(path)).is_none()).collect();
    delete(map, gone)?;
    let (references, before) = (References::of(map), map.clone());
    *holder(map, port, &records)? = records.clone();
    references.follow(map, |path| reshaped.find(&before.address(path)).unwrap_or_else(|| path.clone()));
    Ok(())
}

fn put(map: &mut Map, parent: &NodePath, index: usize, mut items: Vec<Item>) -> Result<(), Refusal> {
    let siblings = holder(map, parent, &items)?;
    let mut taken: HashSet<String> = siblings.iter().map(|item| item.name().into()).collect();
    for item in &mut items {
        let name = unique_name(item.name(), |name| taken.contains(name));
        set_item_name(item, parent.side, &name);
        taken.insert(name);
    }
    insert(siblings, index, items)
}

pub(super) fn move_items(map: &mut Map, paths: Vec<NodePath>, parent: &NodePath, index: usize) -> Result<(), Refusal> {
    let paths = outermost(map, paths)?;
    if paths.iter().any(|path| path.is_port() || path.side != parent.side) {
        return Err(Refusal("Records and fields move within the sources, or within the targets.".into()));
    }
    if paths.iter().any(|path| path.contains(parent)) {
        return Err(Refusal("A record cannot move into itself.".into()));
    }
    let references = References::of(map);
    let mut items = paths.iter().rev().map(|path| take_item(map, path)).collect::<Result<Vec<_>, _>>()?;
    items.reverse();
    let passed = paths.iter().filter(|path| path.parent().as_ref() == Some(parent) && **path < parent.child(index));
    let index = index - passed.count();
    let parent = after_removal(parent, &paths);
    put(map, &parent, index, items)?;
    references.follow(map, |path| match paths.iter().position(|moved| moved.contains(path)) {
        Some(number) => {
            let below = &path.items[paths[number].items.len()..];
            below.iter().fold(parent.child(index + number), |path, index| path.child(*index))
        }
        None => after_insert(after_removal(path, &paths), &parent, index, paths.len()),
    });
    Ok(())
}

pub(super) fn delete(map: &mut Map, paths: Vec<NodePath>) -> Result<(), Refusal> {
    let paths = outermost(map, paths)?;
    drop_events(map, &paths);
    paths.iter().rev().try_for_each(|path| match path.is_port() {
        true => remove(map.ports_mut(path.side), path.port).map(drop),
        false => take_item(map, path).map(drop),
    })
}

/// Removes the events at `deleted` and the actions that work on it. An event that has other actions keeps those.
pub(super) fn drop_events(map: &mut Map, deleted: &[NodePath]) {
    let mut events = std::mem::take(&mut map.events);
    let is_gone = |path: Option<NodePath>| path.is_some_and(|path| deleted.iter().any(|gone| gone.contains(&path)));
    let address_gone = |address: Option<&String>| is_gone(address.and_then(|address| map.find(address)));
    let port_gone = |name: Option<&String>| is_gone(name.and_then(|name| map.find_port(name)));
    events.retain_mut(|event| {
        if address_gone(Some(&event.at)) || address_gone(event.on.text(Key::Record)) {
            return false;
        }
        let to_gone = address_gone(Some(&event.to));
        let mut touched = to_gone;
        for branch in Branch::BOTH {
            event.actions_mut(branch).retain(|action| {
                let record = action.text(Key::Record);
                let needs_to =
                    matches!(action, Action::Aggregate | Action::CloseRecord) || record.is_some_and(String::is_empty);
                let port = action.text(Key::Source).or(action.text(Key::Target));
                let goes = to_gone && needs_to || address_gone(record) || port_gone(port);
                touched |= goes;
                !goes
            });
        }
        if to_gone {
            event.to.clear();
        }
        !(touched && event.then.is_empty() && event.otherwise.is_empty())
    });
    map.events = events;
}

/// `paths` in document order, without those that lie beneath another.
pub(super) fn outermost(map: &Map, mut paths: Vec<NodePath>) -> Result<Vec<NodePath>, Refusal> {
    if paths.iter().any(|path| map.node(path).is_none()) {
        return Err(Refusal::missing("record or field"));
    }
    paths.sort();
    paths.dedup_by(|later, earlier| earlier.contains(later));
    Ok(paths)
}

fn take_item(map: &mut Map, path: &NodePath) -> Result<Item, Refusal> {
    let siblings = path.parent().and_then(|parent| map.items_mut(&parent));
    let (siblings, index) = siblings.zip(path.items.last()).ok_or_else(|| Refusal::missing("record or field"))?;
    remove(siblings, *index)
}

fn after_insert(mut path: NodePath, parent: &NodePath, index: usize, count: usize) -> NodePath {
    if parent.contains(&path)
        && let Some(step) = path.items.get_mut(parent.items.len()).filter(|step| **step >= index)
    {
        *step += count;
    }
    path
}

/// Where `path` lies once the items at `removed`, none of which holds it, are gone.
fn after_removal(path: &NodePath, removed: &[NodePath]) -> NodePath {
    let mut shifted = path.clone();
    for gone in removed.iter().filter(|gone| gone.root() == path.root()) {
        if let Some((index, above)) = gone.items.split_last()
            && path.items.starts_with(above)
            && path.items.get(above.len()).is_some_and(|step| step > index)
        {
            shifted.items[above.len()] -= 1;
        }
    }
    shifted
}
