//! A target's schema made from a source's, or from a sample of the output.

use super::flatten;
use crate::formats::{self, infer::usable_name};
use crate::map::{Field, Format, Item, Port, Record};

/// A target schema with the shape and names of a source's. It has no types, masks or widths, so every value is
/// written as it was read.
fn copy_schema(items: &[Item]) -> Vec<Item> {
    copy(items, true, &|field| Field { path: field.path.clone(), raw: field.raw, ..Field::new(&field.name) })
}

/// A source's items, as they are added to a target. Paths of one format, such as `3.1`, would be names in another.
pub fn copy_items(items: &[Item], from: &Format, to: &Format) -> Vec<Item> {
    const HOLDER: &str = "Holder";
    if from.is_laid_out_like(to) && !to.has_padding() {
        return copy_schema(items);
    }
    let named = if from.is_laid_out_like(to) { schema_like(items) } else { copy_names(items) };
    let mut records = vec![Item::Record(Record::new(HOLDER, named))];
    adapt(to, &mut records);
    // The format may have wrapped it.
    while let Some(Item::Record(record)) = records.pop() {
        if record.name == HOLDER {
            return record.items;
        }
        records = record.items;
    }
    copy_names(items)
}

fn copy_names(items: &[Item]) -> Vec<Item> {
    copy(items, false, &|field| Field::new(&field.name))
}

/// A target schema that writes files like the sample that `items` were inferred from.
pub fn schema_like(items: &[Item]) -> Vec<Item> {
    copy(items, true, &|field| {
        let is_spelled = !field.format.is_empty() || field.implied.is_some() || field.width.is_some();
        let Field { on_empty, on_error, required, .. } = Field::default();
        Field { kind: field.kind.filter(|_| is_spelled), on_empty, on_error, required, ..field.clone() }
    })
}

/// A schema in which a target of `format` holds all of `source`.
pub fn schema_for(source: &Port, format: &Format) -> Vec<Item> {
    if format.is_memory() {
        return copy_schema(&source.records);
    }
    if source.format.is_laid_out_like(format) {
        let mut records =
            if format.has_padding() { schema_like(&source.records) } else { copy_schema(&source.records) };
        // A line of JSON Lines is one record of one type.
        if matches!(format, Format::JsonLines(_)) {
            adapt(format, &mut records);
        }
        return records;
    }
    let can = format.capabilities();
    let is_nested = source.records.iter().filter_map(Item::as_record).any(|record| record.children().next().is_some());
    let mut records = if can.trees || !is_nested && (can.tables || source.records.len() == 1) {
        let is_titled = |format: &Format| matches!(format, Format::Delimited(_) | Format::Excel(_));
        // A name stands for a column's title where script could not hold that.
        let title = |field: &Field| match Some(&field.path)
            .filter(|path| is_titled(&source.format) && !path.is_empty() && usable_name(path) == field.name)
        {
            Some(title) if is_titled(format) => title.clone(),
            Some(title) if format.is_laid_out_like(&Format::Json(Default::default())) => {
                formats::json::path_step(title)
            }
            _ => String::new(),
        };
        copy(&source.records, false, &|field| Field { path: title(field), ..Field::new(&field.name) })
    } else {
        flatten::table(&source.records)
    };
    // A file's one record has a name such as Row, which would be a poor one for a table.
    if let ([Item::Record(table)], Some(_)) = (records.as_mut_slice(), format.database())
        && !source.name.is_empty()
    {
        table.name.clone_from(&source.name);
    }
    adapt(format, &mut records);
    records
}

fn adapt(format: &Format, records: &mut Vec<Item>) {
    if let Ok(codec) = formats::codec(format) {
        codec.adapt(records);
    }
}

fn copy(items: &[Item], keeps_places: bool, copy_field: &dyn Fn(&Field) -> Field) -> Vec<Item> {
    let place = |text: &String| if keeps_places { text.clone() } else { String::new() };
    let copy_item = |item: &Item| match item {
        Item::Field(field) => Item::Field(copy_field(field)),
        Item::Record(record) => Item::Record(Record {
            path: place(&record.path),
            tag: place(&record.tag),
            repeats: record.repeats,
            ..Record::new(&record.name, copy(&record.items, keeps_places, copy_field))
        }),
    };
    items.iter().map(copy_item).collect()
}
