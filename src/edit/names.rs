//! Giving names: which are allowed, and what a rename changes beside the name.

use super::references::References;
use super::{Refusal, block_outputs};
use crate::engine::Subject;
use crate::map::{Item, Map, NodePath, Side};

/// `wanted`, or else the first of `wanted_2`, `wanted_3` and so on that is free.
pub fn unique_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let wanted = if wanted.trim().is_empty() { "unnamed" } else { wanted };
    let numbered = (2..).map(|number| format!("{wanted}_{number}"));
    std::iter::once(wanted.into()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// A source's item goes on reading what it read. A target's is written under its new name, unless it has a path.
pub(super) fn set_item_name(item: &mut Item, side: Side, new: &str) {
    let (name, path) = match item {
        Item::Record(record) => (&mut record.name, &mut record.path),
        Item::Field(field) => (&mut field.name, &mut field.path),
    };
    if name == new {
        return;
    }
    if path == new {
        path.clear();
    } else if side == Side::Source && path.is_empty() {
        path.clone_from(name);
    }
    *name = new.into();
}

pub(super) fn check_parameter_name(name: &str) -> Result<(), Refusal> {
    let fits = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'));
    fits.then_some(()).ok_or_else(|| Refusal("A parameter's name is made of letters, digits and _ - .".into()))
}

pub(super) fn rename(map: &mut Map, subject: &Subject, name: &str) -> Result<(), Refusal> {
    let old = match subject {
        Subject::Node(path) => map.node(path).map(|node| node.name()),
        Subject::Dictionary(index) => map.dictionaries.get(*index).map(|dictionary| dictionary.name.as_str()),
        Subject::Parameter(old) => map.parameters.get_key_value(old).map(|(old, _)| old.as_str()),
    };
    let old = old.ok_or_else(|| Refusal::missing("name"))?;
    if old == name || old == name.trim() {
        return Ok(());
    }
    let name = name.trim();
    check_name(map, subject, name)?;
    let subject = &match subject {
        Subject::Node(path) => Subject::Node(block_outputs::nameable(map, path)?),
        other => other.clone(),
    };
    let references = References::of(map);
    match subject {
        Subject::Node(path) if let Some(block) = map.block_at(path) => block_outputs::set_name(map, block, path, name)?,
        Subject::Node(path) if path.is_port() => {
            map.port_mut(path).into_iter().for_each(|port| port.name = name.into())
        }
        Subject::Node(path) => map.item_mut(path).into_iter().for_each(|item| set_item_name(item, path.side, name)),
        Subject::Dictionary(index) => map.dictionaries[*index].name = name.into(),
        Subject::Parameter(old) => {
            let renamed = |(key, value): (String, String)| (if key == *old { name.into() } else { key }, value);
            map.parameters = std::mem::take(&mut map.parameters).into_iter().map(renamed).collect();
        }
    }
    references.follow_rename(map, subject, name)
}

fn check_name(map: &Map, subject: &Subject, name: &str) -> Result<(), Refusal> {
    if name.is_empty() {
        return Err(Refusal("A name cannot be empty.".into()));
    }
    if name.contains(char::is_control) {
        return Err(Refusal("A name cannot hold a line break or a tab.".into()));
    }
    let holder = match subject {
        Subject::Node(path) => node_named(map, path, name),
        Subject::Dictionary(_) => map.dictionaries.iter().any(|old| old.name == name).then(|| "A dictionary".into()),
        Subject::Parameter(_) => {
            check_parameter_name(name)?;
            map.parameters.contains_key(name).then(|| "A parameter".into())
        }
    };
    holder.map_or(Ok(()), |holder| Err(Refusal(format!("{holder} is already named {name}."))))
}

/// What has `name` among the things that the node at `path` must differ from.
fn node_named(map: &Map, path: &NodePath, name: &str) -> Option<String> {
    let Some(parent) = path.parent() else { return map.find_port(name).map(|port| format!("A {}", port.side.noun())) };
    let parent = map.node(&parent)?;
    let sibling = parent.items().iter().find(|item| item.name() == name)?;
    Some(format!("A {} of {}", if sibling.as_field().is_some() { "field" } else { "record" }, parent.name()))
}
