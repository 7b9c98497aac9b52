//! What each edit does to a map.

use std::mem::take;

use super::names::{check_parameter_name, rename};
use super::{Edit, Mapping, Refusal, block_outputs, blocks, policies, tree, unique_name};
use crate::engine::{Subject, check};
use crate::map::{Dictionary, Field, Item, Key, Map, NodePath, Owner, Place, Port, Record, Side};
use crate::script::{Highlight, highlight};

impl Edit {
    /// After a refusal the map may be half changed, so [`Document`](super::Document) gives it a copy.
    pub fn apply_to(self, map: &mut Map) -> Result<(), Refusal> {
        block_outputs::intercept(self, map)?.map_or(Ok(()), |edit| edit.change(map))?;
        map.derive_blocks();
        Ok(())
    }

    fn change(self, map: &mut Map) -> Result<(), Refusal> {
        match self {
            Self::SetText { place, text } => set_text(map, place, text)?,
            Self::SetMap { name, note } => (map.name, map.note) = (name, note),
            Self::Settle(finding) => map.settle(&finding),
            Self::SetPort { path, port } => {
                let old = map.port_mut(&path).filter(|_| path.is_port()).ok_or_else(|| Refusal::missing("port"))?;
                *old = Port { name: take(&mut old.name), records: take(&mut old.records), ..port };
                rename(map, &Subject::Node(path), &port.name)?;
            }
            Self::SetRecord { path, record } => {
                let Some(Item::Record(old)) = map.item_mut(&path) else { return Err(Refusal::missing("record")) };
                *old = Record { name: take(&mut old.name), items: take(&mut old.items), ..record };
                rename(map, &Subject::Node(path), &record.name)?;
            }
            Self::SetField { path, field } => {
                let old = field_mut(map, &path)?;
                *old = Field { name: take(&mut old.name), ..field };
                rename(map, &Subject::Node(path), &field.name)?;
            }
            Self::SetItems { parent, items } => {
                let held = tree::holder(map, &parent, &items)?;
                *held = items;
            }
            Self::Reshape { port, records } => tree::reshape(map, &port, records)?,
            Self::Rename { subject, name } => rename(map, &subject, &name)?,

            Self::InsertPort { side, index, port } => tree::insert_port(map, side, index, port)?,
            Self::InsertItems { parent, index, items } => tree::insert_items(map, &parent, index, items)?,
            Self::MovePort { path, .. } if !path.is_port() => return Err(Refusal::missing("port")),
            Self::MovePort { path, index } => move_entry(map.ports_mut(path.side), path.port, index)?,
            Self::MoveItems { paths, parent, index } => tree::move_items(map, paths, &parent, index)?,
            Self::Delete(paths) => tree::delete(map, paths)?,

            Self::InsertBlock { index, block, takes_over } => blocks::insert_block(map, index, block, takes_over)?,
            Self::SetBlock { index, block } => blocks::set_block(map, index, block)?,
            Self::MoveBlock { from, index } => move_entry(&mut map.blocks, from, index)?,
            Self::DeleteBlock(index) => blocks::delete_block(map, index)?,
            Self::EditTree { path, edit } => block_outputs::edit_tree(map, &path, edit)?,

            Self::MapFields { pairs, how } => map_fields(map, &pairs, how)?,
            Self::ClearFields(paths) => paths.iter().try_for_each(|path| clear_fields(map, path))?,

            Self::InsertEvents { index, events } => insert(&mut map.events, index, events)?,
            Self::SetEvent { index, event } => {
                *map.events.get_mut(index).ok_or_else(|| Refusal::missing("event"))? = event;
            }
            Self::AddTrigger(trigger) => trigger.add_to(map)?,
            Self::MoveEvents(reordering) => reordering.apply_to(&mut map.events)?,
            Self::DeleteEvents(mut indices) => {
                indices.sort_unstable();
                indices.dedup();
                indices.into_iter().rev().try_for_each(|index| remove(&mut map.events, index).map(drop))?;
            }

            Self::InsertDictionary { index, dictionary } => {
                let name = unique_name(&dictionary.name, |name| map.dictionaries.iter().any(|old| old.name == name));
                insert(&mut map.dictionaries, index, [Dictionary { name, ..dictionary }])?;
            }
            Self::SetDictionary { index, dictionary } => {
                let old = map.dictionaries.get_mut(index).ok_or_else(|| Refusal::missing("dictionary"))?;
                *old = Dictionary { name: take(&mut old.name), ..dictionary };
                rename(map, &Subject::Dictionary(index), &dictionary.name)?;
            }
            Self::MoveDictionary { from, index } => move_entry(&mut map.dictionaries, from, index)?,
            Self::DeleteDictionary(index) => drop(remove(&mut map.dictionaries, index)?),

            Self::SetPolicy { index, policy } => policies::set(map, index, policy)?,
            Self::DeletePolicy(index) => policies::delete(map, index)?,

            Self::SetParameter { name, value } => {
                if !map.parameters.contains_key(&name) {
                    check_parameter_name(&name)?;
                }
                map.parameters.insert(name, value);
            }
            Self::MoveParameter { from, index } => {
                let mut parameters = take(&mut map.parameters).into_iter().collect();
                move_entry(&mut parameters, from, index)?;
                map.parameters.extend(parameters);
            }
            Self::DeleteParameter(name) => {
                map.parameters.shift_remove(&name).ok_or_else(|| Refusal::missing("parameter"))?;
            }

            Self::Group { edits, .. } => edits.into_iter().try_for_each(|edit| edit.apply_to(map))?,
        }
        Ok(())
    }
}

fn set_text(map: &mut Map, place: Place, text: String) -> Result<(), Refusal> {
    match (&place.owner, place.key) {
        (Owner::Node(path), Key::Name) => rename(map, &Subject::Node(path.clone()), &text),
        (Owner::Dictionary(index), Key::Name) => rename(map, &Subject::Dictionary(*index), &text),
        _ => map.text_mut(&place).map(|old| *old = text).ok_or_else(|| Refusal::missing("place")),
    }
}

fn field_mut<'a>(map: &'a mut Map, path: &NodePath) -> Result<&'a mut Field, Refusal> {
    match map.item_mut(path) {
        Some(Item::Field(field)) => Ok(field),
        _ => Err(Refusal::missing("field")),
    }
}

fn map_fields(map: &mut Map, pairs: &[(NodePath, NodePath)], how: Mapping) -> Result<(), Refusal> {
    if pairs.iter().any(|(source, target)| map.field(source).is_none() || target.side != Side::Target) {
        return Err(Refusal("Only a field can be mapped, and only onto a target's field.".into()));
    }
    let checked = check(map);
    for (source, target) in pairs {
        let name = checked.name_for(&Place::value_of(target), source);
        let value = &mut field_mut(map, target)?.value;
        *value = if how == Mapping::Append { appended(value, &name) } else { name };
    }
    Ok(())
}

/// A closing comment stays last, or it would swallow the name.
pub(super) fn appended(value: &str, name: &str) -> String {
    let last_token = highlight(value).into_iter().rfind(|(_, kind)| *kind != Highlight::Comment);
    match last_token.and_then(|(span, _)| value.split_at_checked(span.end)) {
        Some((code, comment)) => format!("{code} & {name}{}", comment.trim_end()),
        None => format!("{name} {}", value.trim()).trim_end().into(),
    }
}

fn clear_fields(map: &mut Map, path: &NodePath) -> Result<(), Refusal> {
    if map.node(path).is_none() || path.side != Side::Target {
        return Err(Refusal::missing("target field"));
    }
    let paths: Vec<_> = map.descendants(path).into_iter().map(|(path, _)| path).collect();
    for path in paths {
        if let Ok(field) = field_mut(map, &path) {
            (field.value, field.aggregate, field.distinct) = (String::new(), None, false);
        }
    }
    Ok(())
}

pub(super) fn insert<T>(list: &mut Vec<T>, index: usize, new: impl IntoIterator<Item = T>) -> Result<(), Refusal> {
    if index > list.len() {
        return Err(Refusal::missing("position"));
    }
    list.splice(index..index, new);
    Ok(())
}

pub(super) fn remove<T>(list: &mut Vec<T>, index: usize) -> Result<T, Refusal> {
    (index < list.len()).then(|| list.remove(index)).ok_or_else(|| Refusal::missing("entry"))
}

fn move_entry<T>(list: &mut Vec<T>, from: usize, index: usize) -> Result<(), Refusal> {
    let entry = remove(list, from)?;
    insert(list, index - usize::from(from < index), [entry])
}
