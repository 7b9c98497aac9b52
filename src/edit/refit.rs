//! Brings the columns of a fixed-width port in line with a new sample.

use super::{Refusal, unique_name};
use crate::map::{Field, Item, Record};
use crate::value::Type;

const GONE: &str = "the sample no longer has it";

pub(super) fn refit(items: &mut Vec<Item>, sample: &[Item]) -> Result<(), Refusal> {
    let (own, found) = (records_in(items), records_in(sample));
    let is_one_table = |records: &[&Record]| matches!(records, [only] if only.tag.is_empty());
    if is_one_table(&own) != is_one_table(&found) && !(own.len() == 1 && found.len() == 1) {
        return Err(Refusal("The sample's lines do not fall into the same record types as the port's.".into()));
    }
    let is_new = |record: &&&Record| own.iter().all(|known| !has_same_lines(known, record));
    let new: Vec<Record> = found.iter().filter(is_new).map(|record| (*record).clone()).collect();
    refit_each(items, &found);
    for record in new {
        let name = unique_name(&record.name, |name| items.iter().any(|item| item.name() == name));
        let fields = record.fields().cloned().map(Item::Field).collect();
        items.push(Item::Record(Record { name, items: fields, ..record }));
    }
    Ok(())
}

fn records_in(items: &[Item]) -> Vec<&Record> {
    let records = items.iter().filter_map(Item::as_record);
    records.flat_map(|record| std::iter::once(record).chain(records_in(&record.items))).collect()
}

/// A sample shows only as much of a tag as tells its lines apart.
fn has_same_lines(one: &Record, other: &Record) -> bool {
    one.tag.starts_with(&other.tag) || other.tag.starts_with(&one.tag)
}

fn refit_each(items: &mut [Item], found: &[&Record]) {
    for item in items {
        let Item::Record(record) = item else { continue };
        let same = found.iter().filter(|seen| has_same_lines(record, seen)).max_by_key(|seen| seen.tag == record.tag);
        record.repair = if same.is_some() || record.fields().next().is_none() { "" } else { GONE }.into();
        if let Some(seen) = same.filter(|_| record.fields().next().is_some()) {
            let (mut own, seen): (Vec<Field>, Vec<&Field>) =
                (record.fields().cloned().collect(), seen.fields().collect());
            own.iter_mut().for_each(|field| field.repair.clear());
            let is_named = |field: &&Field| seen.iter().any(|other| title(other) == title(field));
            let is_by_name =
                own.iter().filter(is_named).count() * 2 > own.len() && seen.iter().all(|field| !is_unnamed(field));
            let fields = if is_by_name { by_name(own, &seen) } else { by_position(own, &seen) };
            record.items.retain(|item| item.as_record().is_some());
            record.items.splice(..0, fields.into_iter().map(Item::Field));
        }
        refit_each(&mut record.items, found);
    }
}

fn title(field: &Field) -> String {
    if field.path.is_empty() { &field.name } else { &field.path }.trim().to_lowercase()
}

/// Inference numbers the fields that no header names.
fn is_unnamed(field: &Field) -> bool {
    field.name.strip_prefix("field").is_some_and(|number| number.parse::<usize>().is_ok())
}

fn named_apart(seen: &Field, own: &[Field]) -> Field {
    Field { name: unique_name(&seen.name, |name| own.iter().any(|field| field.name == name)), ..seen.clone() }
}

/// The fields in the order and with the widths that the header shows. A sample cannot show just where a blank
/// stretch is parted, so a line with the same names and length keeps its widths.
fn by_name(mut own: Vec<Field>, seen: &[&Field]) -> Vec<Field> {
    let has_same_names = own.iter().map(title).eq(seen.iter().map(|field| title(field)));
    let (old, new) = (ends(own.iter()), ends(seen.iter().copied()));
    if has_same_names && (old == new || (old.len() == own.len() && old.last() == new.last())) {
        return own;
    }
    let (all, mut fields) = (own.clone(), Vec::new());
    for seen in seen {
        fields.push(match own.iter().position(|field| title(field) == title(seen)).map(|index| own.remove(index)) {
            Some(field) => {
                let has_places = field.kind == Some(Type::Integer) && seen.kind == Some(Type::Decimal);
                Field { width: seen.width, kind: if has_places { seen.kind } else { field.kind }, ..field }
            }
            None => named_apart(seen, &all),
        });
    }
    fields.extend(own.into_iter().map(|field| Field { repair: GONE.into(), ..field }));
    fields
}

/// Where each field ends, as far as they have widths.
fn ends<'a>(fields: impl Iterator<Item = &'a Field>) -> Vec<usize> {
    fields
        .scan(0, |end: &mut usize, field| field.width.map(|width| *end = end.saturating_add(width)).map(|()| *end))
        .collect()
}

/// With no names to go by, a line of another length is taken to have changed in one place: the one that leaves the
/// most breaks where the sample shows them.
fn by_position(mut own: Vec<Field>, seen: &[&Field]) -> Vec<Field> {
    let (old, new) = (ends(own.iter()), ends(seen.iter().copied()));
    let lengths = old.last().zip(new.last()).filter(|_| old.len() == own.len() && new.len() == seen.len());
    let Some(shift) = lengths.map(|(old, new)| *new as isize - *old as isize).filter(|shift| *shift != 0) else {
        return own;
    };
    let is_break = |column: usize| new.binary_search(&column).is_ok();
    let agreement = |changed: &usize| {
        let (before, after) = old.split_at(*changed);
        let shifted = after.iter().map(|end| end.saturating_add_signed(shift));
        before.iter().copied().chain(shifted).filter(|end| is_break(*end)).count()
    };
    let can_change = |index: &usize| own[*index].width.is_some_and(|width| width as isize + shift >= 0);
    // Of several that fit as well, a field of just the missing width is the likeliest, and then the last.
    let is_missing = |index: &usize| own[*index].width.is_some_and(|width| width as isize + shift == 0);
    let changed = (0..own.len()).filter(can_change).max_by_key(|index| (agreement(index), is_missing(index)));
    let Some(changed) = changed else {
        let cut = own.iter_mut().zip(&old).filter(|(_, end)| Some(*end) > new.last());
        cut.for_each(|(field, _)| field.repair = GONE.into());
        return own;
    };
    let (start, end) = (old[changed] - own[changed].width.unwrap_or(0), old[changed]);
    let new_end = end.saturating_add_signed(shift);
    // New fields stand after the changed one or before it, where the sample has a break for them.
    let gap = [(changed + 1, end), (changed, start)]
        .into_iter()
        .find(|(_, from)| shift > 0 && (*from == 0 || is_break(*from)) && is_break(from.saturating_add_signed(shift)));
    match gap {
        Some((index, from)) => {
            let added =
                seen.iter().zip(&new).filter(|(_, end)| (from + 1..=from.saturating_add_signed(shift)).contains(end));
            for (offset, (field, _)) in added.enumerate() {
                own.insert(index + offset, named_apart(field, &own));
            }
        }
        None if new_end == start => own[changed].repair = GONE.into(),
        None => own[changed].width = Some(new_end - start),
    }
    own
}
