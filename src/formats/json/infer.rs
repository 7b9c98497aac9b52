//! Records and fields from a file. All of it is read, since a key that the schema lacks would be dropped in silence.

use std::path::Path;

use super::Dialect;
use super::keys::{OWN_VALUE, path_step};
use super::reader::has_document;
use super::scan::Tokens;
use super::stream::Stream;
use super::survey::{Content, Place, Survey};
use crate::formats::ReadError;
use crate::formats::infer::Names;
use crate::map::{Field, Item, Record};
use crate::value::Type;

/// An object with fewer keys than this is never taken for a map.
const FEWEST_MAP_KEYS: u64 = 32;
/// Arrays with more elements than this are records even if each must be raw, since one field may not hold them.
const LONG_ARRAY: u64 = 10_000;

/// The records, and whether the file has one a line, whatever it was called.
pub fn infer(path: &Path, dialect: Dialect) -> Result<(bool, Vec<Item>), ReadError> {
    let (mut stream, mut survey) = (Stream::open(path, dialect.encoding)?, Survey::default());
    let (mut top, mut documents) = (Place::default(), 0_u64);
    while stream.step(|scanner| {
        let starts_object = !scanner.is_at_end()? && scanner.peek()? == b'{';
        has_document(scanner, dialect.is_lines || starts_object, documents == 0)
    })? {
        survey.value(&mut stream, &mut top, 0)?;
        documents += 1;
    }
    let is_lines = documents > 1 || (dialect.is_lines && !matches!(top.content, Content::Array(_)));
    let (place, repeats) = match &top.content {
        Content::Array(element) if !is_lines => (&**element, true),
        _ => (&top, is_lines),
    };
    if place.count == 0 {
        return Err(ReadError::Whole("the file has no records to learn its keys from".into()));
    }
    let name = if repeats { "Row" } else { "Document" };
    Ok((is_lines, vec![Item::Record(Record { repeats, ..Record::new(name, items_of(place, "value")) })]))
}

/// The keys of an object that fields can describe: it has some, and they are names and not data.
fn described_keys(place: &Place) -> Option<impl Iterator<Item = (&String, &Place)>> {
    let Content::Object(keys) = &place.content else { return None };
    let (count, uses) = (keys.len() as u64, keys.values().map(|inner| inner.count.max(1)).sum::<u64>());
    let numbered = keys.keys().filter(|key| key.contains(|letter: char| letter.is_ascii_digit())).count() as u64;
    let are_ids = numbered * 10 > count * 9;
    let is_sparse = uses * 4 < count * place.count;
    let holds_records = keys.values().all(|inner| matches!(inner.content, Content::Object(_)));
    let is_map =
        count >= FEWEST_MAP_KEYS && ((is_sparse && (are_ids || uses < count * 2)) || (are_ids && holds_records));
    (count > 0 && !is_map).then(|| keys.iter())
}

/// The items of a record whose values stood at `place`. `own_name` names the field of one that is no object.
fn items_of(place: &Place, own_name: &str) -> Vec<Item> {
    let mut items = Vec::new();
    if described_keys(place).is_none() {
        return vec![Item::Field(Field { name: own_name.into(), path: OWN_VALUE.into(), ..field_of(place) })];
    }
    add_items(place, "", "", &mut items);
    // A key that is a name as it stands keeps it.
    let (mut names, mut labels) = (Names::default(), items.iter_mut().map(label).collect::<Vec<_>>());
    labels.sort_by_key(|(name, path)| name != path);
    for (name, path) in labels {
        *name = names.unique(std::mem::take(name));
        if name == path {
            path.clear();
        }
    }
    items
}

fn label(item: &mut Item) -> (&mut String, &mut String) {
    match item {
        Item::Field(field) => (&mut field.name, &mut field.path),
        Item::Record(record) => (&mut record.name, &mut record.path),
    }
}

fn add_items(object: &Place, name_prefix: &str, path_prefix: &str, items: &mut Vec<Item>) {
    for (key, place) in described_keys(object).into_iter().flatten() {
        let (name, path) = (script_name(&format!("{name_prefix}{key}")), format!("{path_prefix}{}", path_step(key)));
        let record = |repeats, inner| {
            let own_name = format!("{}_value", script_name(key));
            Item::Record(Record { path: path.clone(), repeats, ..Record::new(&name, items_of(inner, &own_name)) })
        };
        match &place.content {
            Content::Array(element) if is_described_element(element) || element.count > place.count * LONG_ARRAY => {
                items.push(record(true, element))
            }
            Content::Object(_) if described_keys(place).is_some() && place.count == object.count => {
                add_items(place, &format!("{name}_"), &format!("{path}/"), items);
            }
            // As fields, an object that is sometimes missing would come back as one full of nulls.
            Content::Object(_) if described_keys(place).is_some() => items.push(record(false, place)),
            _ => items.push(Item::Field(Field { name, path, ..field_of(place) })),
        }
    }
}

fn is_described_element(element: &Place) -> bool {
    matches!(element.content, Content::Scalar(_)) || (described_keys(element).is_some() && !element.has_null)
}

fn field_of(place: &Place) -> Field {
    match place.content {
        Content::Nothing | Content::Scalar(Type::Text) => Field::default(),
        Content::Scalar(kind) => Field { kind: Some(kind), ..Field::default() },
        _ => Field { raw: true, ..Field::default() },
    }
}

/// The words of a key, joined so that script needs no brackets around them.
fn script_name(key: &str) -> String {
    let words = key.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_") {
        name if name.trim_matches('_').is_empty() => "field".into(),
        name if name.starts_with(char::is_numeric) => format!("_{name}"),
        name => name,
    }
}
