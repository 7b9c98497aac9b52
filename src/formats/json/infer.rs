//! Records and fields from a file. All of it is read, since a key that the schema lacks would be dropped in silence.

use std::path::Path;

use super::Dialect;
use super::keys::{EACH_KEY, OWN_VALUE, path_step};
use super::scan::Tokens;
use super::stream::Stream;
use super::survey::{Content, Place, Survey};
use super::walk::has_document;
use crate::formats::infer::Names;
use crate::formats::{ReadError, Watch};
use crate::map::{Field, Item, Record};
use crate::value::Type;

/// Arrays with more elements than this are records even if each must be raw, since one field may not hold them.
const LONG_ARRAY: u64 = 10_000;

/// The records, and whether the file has one a line, whatever it was called.
pub fn infer(path: &Path, dialect: Dialect, watch: &Watch) -> Result<(bool, Vec<Item>), ReadError> {
    let (mut stream, mut survey) = (Stream::open(path, dialect.encoding)?, Survey::new(watch));
    let (mut top, mut documents) = (Place::default(), 0_u64);
    while survey.goes_on(0, &stream)
        && stream.step(|scanner| {
            let starts_object = !scanner.is_at_end()? && scanner.peek()? == b'{';
            has_document(scanner, dialect.is_lines || starts_object, documents == 0)
        })?
    {
        survey.value(&mut stream, &mut top, 0)?;
        documents += 1;
    }
    top.find_maps();
    let is_lines = documents > 1 || (dialect.is_lines && !matches!(top.content, Content::Array(_)));
    let (place, repeats) = match &top.content {
        Content::Array(element) if !is_lines => (&**element, true),
        _ => (&top, is_lines),
    };
    if place.count == 0 {
        return Err(ReadError::Whole("the file has no records to learn its keys from".into()));
    }
    let name = if repeats { "Row" } else { "Document" };
    Ok((is_lines, vec![Item::Record(Record { repeats, ..Record::new(name, items_of(place, "value", Vec::new())) })]))
}

/// The keys of an object that has some.
fn described_keys(place: &Place) -> Option<impl Iterator<Item = (&String, &Place)>> {
    let Content::Object(keys) = &place.content else { return None };
    (!keys.is_empty()).then(|| keys.iter())
}

/// A record for the members of the map at `path`.
fn members_of(member: &Place, name: &str, path: String) -> Item {
    let key = Item::Field(Field { path: EACH_KEY.into(), ..Field::new("key") });
    let items = match member.content {
        Content::Object(_) | Content::Map(_) if member.has_null => vec![key, own_value(member, "value")],
        _ => items_of(member, "value", vec![key]),
    };
    Item::Record(Record { path, ..Record::new(name, items) })
}

fn own_value(place: &Place, name: &str) -> Item {
    Item::Field(Field { name: name.into(), path: OWN_VALUE.into(), ..field_of(place) })
}

/// `items`, and those of a record whose values stood at `place`. `own_name` names the field of one that is no object.
fn items_of(place: &Place, own_name: &str, mut items: Vec<Item>) -> Vec<Item> {
    match &place.content {
        Content::Map(member) => items.push(members_of(member, "Member", EACH_KEY.into())),
        _ if described_keys(place).is_none() => items.push(own_value(place, own_name)),
        _ => add_items(place, "", "", &mut items),
    }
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
            Item::Record(Record {
                path: path.clone(),
                repeats,
                ..Record::new(&name, items_of(inner, &own_name, Vec::new()))
            })
        };
        match &place.content {
            Content::Array(element) if is_described_element(element) || element.count > place.count * LONG_ARRAY => {
                items.push(record(true, element))
            }
            Content::Map(member) => items.push(members_of(member, &name, format!("{path}/{EACH_KEY}"))),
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
    matches!(element.content, Content::Scalar(_))
        || (!element.has_null && (described_keys(element).is_some() || matches!(element.content, Content::Map(_))))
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
