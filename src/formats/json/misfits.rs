//! What JSON cannot do with a schema.

use super::Dialect;
use super::keys::{Keys, Slot};
use crate::formats::{Layout, Misfit, text};
use crate::map::Side;
use crate::value::{Type, quoted};

pub fn misfits(dialect: Dialect, layout: &Layout, side: Side) -> Vec<Misfit> {
    let keys = Keys::of(layout);
    let mut problems: Vec<Misfit> =
        text::encoding(dialect.encoding).err().map(|why| (Vec::new(), why)).into_iter().collect();
    for (number, slot) in keys.slots.iter().enumerate() {
        let is_any_line = number == Keys::DOCUMENT && dialect.is_lines;
        problems.extend(shared_slot(layout, slot, side, is_any_line));
    }
    for (record, slots) in layout.records.iter().zip(&keys.records) {
        let of_field = |field: usize| record.items_of(&record.fields[field]);
        for (index, field) in record.fields.iter().enumerate() {
            if let Some(kind) = field.kind.filter(|kind| field.raw && *kind != Type::Text) {
                problems.push((of_field(index), format!("a `raw` field holds JSON as Text, so it cannot be {kind}")));
            }
        }
        let holder = slots.route.last().copied().or(record.parent.map(|parent| keys.records[parent].own));
        let lacks_key = side == Side::Target && slots.key.is_some_and(|key| keys.slots[key].fields.is_empty());
        let message = match slots.key {
            None if holder.is_some_and(|holder| keys.slots[holder].is_map) => {
                Some("another record takes each member of this object, with a path that ends in *")
            }
            _ => lacks_key.then_some("each member of an object needs its key: give one field the `path` \"*\""),
        };
        problems.extend(message.map(|message| (record.items.clone(), message.into())));
        if side == Side::Source {
            continue;
        }
        for slot in &keys.slots[slots.own..][..slots.count] {
            let uses = slot.fields.len() + slot.records.len().min(1) + slot.inner.len().min(1);
            if uses <= 1 {
                continue;
            }
            let items = slot.fields.last().map(|field| of_field(*field));
            let items = items.or_else(|| Some(layout.records[*slot.records.last()?].items.clone()));
            let message = match slot.number {
                0 => "the path \".\" is the record's whole value, so the record can hold nothing else".into(),
                _ => {
                    format!("the key {} would be written twice; give each item a `path` of its own", quoted(&slot.key))
                }
            };
            problems.extend(items.map(|items| (items, message)));
        }
        let mut written = Vec::new();
        children_in_order(&keys, &keys.slots[slots.own], &mut written);
        if let Some((child, _)) = written.iter().zip(&record.children).find(|(written, declared)| written != declared) {
            let message = "records whose paths begin with the same key must stand next to each other";
            problems.push((layout.records[*child].items.clone(), message.into()));
        }
    }
    problems
}

/// Records may share an array, but nothing else.
fn shared_slot(layout: &Layout, slot: &Slot, side: Side, is_any_line: bool) -> Option<Misfit> {
    let [.., other, last] = slot.records[..] else { return None };
    let (other, last) = (&layout.records[other], &layout.records[last]);
    let names = format!("{} and {}", other.name, last.name);
    let message = match side {
        Side::Source if !other.has_test => {
            format!("nothing tells {names} apart; give one a `when`, or give each a key inside one record")
        }
        _ if is_any_line || slot.records.iter().all(|record| layout.records[*record].repeats) => return None,
        Side::Source if slot.records.iter().all(|record| !layout.records[*record].repeats) => return None,
        _ => format!("{names} have the same place, which only repeating records can share; put them inside one record"),
    };
    Some((last.items.clone(), message))
}

fn children_in_order(keys: &Keys, slot: &Slot, children: &mut Vec<usize>) {
    children.extend(&slot.records);
    slot.inner.iter().for_each(|inner| children_in_order(keys, &keys.slots[*inner], children));
}
