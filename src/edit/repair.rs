//! Mends an item that no longer fits its reloaded port, by pointing it at another.

use super::draft::Draft;
use super::offers::{End, Outlines};
use super::reload::{Merger, fit_schema};
use super::{Edit, Refusal};
use crate::engine::{Subject, check};
use crate::map::{Field, Item, Map, Node, NodePath, Record, Side};

impl Outlines {
    /// What the item at `broken` could be pointed at, each with its name: the unused items of its kind in its port,
    /// and what the schema offers. A record stays under its parent.
    pub fn replacements(&self, map: &Map, broken: &NodePath) -> Vec<(End, String)> {
        let (is_field, uses) = (map.field(broken).is_some(), check(map).uses);
        let is_used = |path: &NodePath| {
            uses.iter().any(|used| matches!(&used.subject, Subject::Node(own) if path.contains(own)))
                || map
                    .descendants(path)
                    .iter()
                    .any(|(_, node)| matches!(node, Node::Field(own) if !own.value.is_empty()))
        };
        let Some(parent) = broken.parent() else { return Vec::new() };
        let mut nodes = map.descendants(&broken.root());
        nodes.retain(|(path, node)| match node {
            Node::Field(field) => is_field && field.repair.is_empty() && !is_used(path),
            Node::Record(record) => {
                !is_field && record.repair.is_empty() && path.parent() == broken.parent() && !is_used(path)
            }
            Node::Port(_) => false,
        });
        nodes.sort_by_key(|(path, _)| path.parent() != broken.parent());
        let own = nodes.into_iter().map(|(path, node)| (End::Node(path), node.name().to_owned()));
        own.chain(self.offers(map, &End::Node(parent), is_field)).collect()
    }

    /// Lets the item at `broken` take the place of `other`. It keeps its name, its value and its uses.
    pub fn point_at(&self, map: &Map, broken: &NodePath, other: &End) -> Result<Edit, Refusal> {
        let mut draft = Draft::of(map);
        let paths = self.take(&mut draft, &[&End::Node(broken.clone()), other])?;
        let missing = || Refusal::missing("record or field");
        let (parent, index) = paths[1].parent().zip(paths[1].items.last().copied()).ok_or_else(missing)?;
        let parent_address = draft.map.address(&parent);
        let [old, new] = [0, 1].map(|which| draft.map.item_mut(&paths[which]).cloned());
        let (old, new) = old.zip(new).ok_or_else(missing)?;

        // It moves in ahead of the other, which then goes.
        let other_address = draft.map.address(&paths[1]);
        draft.apply(Edit::MoveItems { paths: vec![paths[0].clone()], parent, index })?;
        let other = draft.map.find(&other_address).ok_or_else(missing)?;
        let parent = draft.map.find(&parent_address).ok_or_else(missing)?;
        let moved = parent.child(other.items.last().and_then(|index| index.checked_sub(1)).ok_or_else(missing)?);
        draft.apply(Edit::Delete(vec![other]))?;
        let name: String = draft.map.node(&moved).ok_or_else(missing)?.name().into();
        let place =
            |path: String, of: String| Some(if path.is_empty() { of } else { path }).filter(|path| *path != name);
        match (old, new) {
            (Item::Field(old), Item::Field(new)) => {
                let is_typed = moved.side == Side::Source || !old.format.is_empty() || old.scale.is_some();
                let kind = if is_typed { old.kind } else { new.kind };
                let (path, repair) = (place(new.path, new.name).unwrap_or_default(), String::new());
                let field = Field {
                    name,
                    path,
                    kind,
                    omit_null: new.omit_null,
                    width: new.width,
                    one_of: new.one_of,
                    pattern: new.pattern,
                    required: new.required,
                    repair,
                    ..old
                };
                draft.apply(Edit::SetField { path: moved, field })?;
            }
            (Item::Record(old), Item::Record(new)) => {
                let (path, repair) = (place(new.path, new.name).unwrap_or_default(), String::new());
                let record = Record { name, path, tag: new.tag, repeats: new.repeats, repair, ..old };
                draft.apply(Edit::SetRecord { path: moved.clone(), record })?;
                let mut port = draft.map.port(&moved).ok_or_else(missing)?.clone();
                let mut changed = draft.map.clone();
                let items = changed.items_mut(&moved).ok_or_else(missing)?;
                match self.get(&moved).zip(self.route(&draft.map, &End::Node(moved.clone()))) {
                    Some((outline, route)) => fit_schema(outline, items, &route),
                    None => Merger { format: &port.format, side: moved.side }.merge(items, &new.items),
                }
                port.records = std::mem::take(changed.items_mut(&moved.root()).ok_or_else(missing)?);
                self.get(&moved).into_iter().for_each(|outline| outline.grow(&mut port, []));
                draft.reshape(&moved.root(), port)?;
            }
            _ => return Err(Refusal("A field can be pointed only at a field, and a record at a record.".into())),
        }
        Ok(draft.finish("Repair"))
    }
}
