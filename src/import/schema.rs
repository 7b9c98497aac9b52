//! A schema's record types, as a tree of records and fields.

use foldhash::HashMap;

use super::json::Part;
use super::{Result, plain, secrets};
use crate::limits::{MAX_IMPORT_ITEMS, MAX_RECORD_DEPTH};
use crate::map::{Alignment, Field, FindingKind, Item, Record};
use crate::value::Type;

const LISTS: [&str; 4] = ["groups", "sequence", "choice", "all"];
/// They tell where the schema was made.
const OF_NO_BEARING: [&str; 5] = ["ui", "connector", "designed_for", "artifact_metadata", "origin"];

struct Tree<'a> {
    types: HashMap<&'a str, Part<'a>>,
    items: usize,
}

/// Each field has its length as its `width`, and its padding.
pub fn records(schema: &Part<'_>, note: &mut String) -> Result<Vec<Item>> {
    OF_NO_BEARING.iter().for_each(|key| schema.get(key).pass_over());
    let types = schema.get("type_defs").children().into_iter().map(|part| (part.peek("name"), part)).collect();
    let (mut tree, mut records) = (Tree { types, items: 0 }, Vec::new());
    for root in schema.get("root_defs").items()? {
        tree.group(&root, 0, &mut records)?;
    }
    if records.is_empty() || records.iter().any(|item| item.as_field().is_some()) {
        return Err(schema.fault("its root_defs should list one or more record types, and no fields"));
    }
    if schema.has("rule_defs") {
        let text = "the schema's rules were not converted; tell record types apart by `tag` or `when`";
        schema.get("rule_defs").report(FindingKind::ToDo, note, text);
    }
    schema.note_unread(note);
    Ok(records)
}

impl Tree<'_> {
    fn group(&mut self, group: &Part<'_>, depth: usize, items: &mut Vec<Item>) -> Result<()> {
        if depth > MAX_RECORD_DEPTH {
            return Err(
                group.fault(format!("the record types hold themselves, or nest more than {MAX_RECORD_DEPTH} deep"))
            );
        }
        ["name", "min_occurs"].iter().for_each(|key| group.get(key).pass_over());
        let first = items.len();
        for key in LISTS {
            for member in group.get(key).items()? {
                self.items += 1;
                if self.items > MAX_IMPORT_ITEMS {
                    return Err(member.fault(format!("the schema has more than {MAX_IMPORT_ITEMS} records and fields")));
                }
                if member.has("rec_type_ref") {
                    items.push(Item::Record(self.record(&member, depth + 1)?));
                } else if key == "groups" || LISTS.iter().any(|list| member.has(list)) {
                    self.group(&member, depth + 1, items)?;
                } else {
                    items.push(Item::Field(field(&member)?));
                }
            }
        }
        let occurs = group.get("max_occurs");
        if repeats(&occurs)?
            && let Some(Item::Field(field)) = items.get_mut(first)
        {
            occurs.report(
                FindingKind::ToDo,
                &mut field.note,
                "the group that starts here repeats; add fields for each occurrence",
            );
        }
        Ok(())
    }

    fn record(&mut self, member: &Part<'_>, depth: usize) -> Result<Record> {
        let reference = member.get("rec_type_ref").text()?;
        let Some(definition) = self.types.get(reference.as_str()).cloned().map(Part::entered) else {
            return Err(member.fault(format!("the schema has no record type `{reference}`")));
        };
        let name = member.get_any(&["name", "rec_type_ref"]).text()?;
        let description = if member.has("description") { member } else { &definition }.get("description").text()?;
        let mut record = Record { note: secrets::without_passwords(&description), ..Record::new(name, Vec::new()) };
        ["min_occurs", "max_occurs", "type"].iter().for_each(|key| member.get(key).pass_over());
        OF_NO_BEARING.iter().for_each(|key| definition.get(key).pass_over());
        self.group(&definition, depth, &mut record.items)?;
        [member, &definition].iter().for_each(|part| part.note_unread(&mut record.note));
        Ok(record)
    }
}

fn repeats(max_occurs: &Part<'_>) -> Result<bool> {
    Ok(!matches!(max_occurs.text()?.as_str(), "" | "1"))
}

fn type_named(name: &str) -> Option<Type> {
    Some(match plain(name).as_str() {
        "string" | "text" | "char" | "character" | "varchar" => Type::Text,
        "integer" | "int" | "long" | "short" | "byte" => Type::Integer,
        "decimal" | "number" | "numeric" => Type::Decimal,
        "float" | "double" => Type::Float,
        "boolean" => Type::Boolean,
        "date" => Type::Date,
        "time" => Type::Time,
        "datetime" | "timestamp" => Type::DateTime,
        _ => return None,
    })
}

fn field(part: &Part<'_>) -> Result<Field> {
    let mut field = Field::new(part.get("name").required_text()?);
    field.note = secrets::without_passwords(&part.get("description").text()?);
    let external = part.get("external");
    // The external type says how the value is stored. As text, it leaves the type to the field.
    for declared in [part.get("type"), external.get("type")] {
        let name = declared.text()?;
        match type_named(&name) {
            Some(kind) if field.kind.is_none_or(|known| known == Type::Text) => field.kind = Some(kind),
            None if !name.is_empty() => {
                declared.report(FindingKind::ToDo, &mut field.note, &format!("there is no type `{name}` here"));
            }
            _ => {}
        }
    }
    field.kind.get_or_insert(Type::Text);
    field.width = part.get("length").number()?.filter(|width| *width > 0);
    let own = |keys: &[&str]| if keys.iter().any(|key| part.has(key)) { part } else { &external }.get_any(keys);
    if field.kind == Some(Type::Decimal) {
        field.scale = own(&["scale", "decimal_places", "decimals", "fraction_digits"]).number()?;
    }
    if field.kind != Some(Type::Text) {
        field.format = own(&["format", "mask", "picture"]).text()?;
    }
    let (pad, align) = (external.get("pad_char"), external.get("align"));
    match pad.text()?.chars().collect::<Vec<_>>()[..] {
        [] | [' '] => {}
        [letter] => field.pad = Some(letter),
        _ => pad.report(FindingKind::LeftOut, &mut field.note, "a field is padded with one character only"),
    }
    let goes_left = field.kind == Some(Type::Text) && field.pad.is_none();
    match plain(&align.text()?).as_str() {
        "" => {}
        "left" => field.align = (!goes_left).then_some(Alignment::Left),
        "right" => field.align = Some(Alignment::Right),
        _ => align.report(FindingKind::LeftOut, &mut field.note, "a field is aligned left or right only"),
    }
    part.get("min_occurs").pass_over();
    let occurs = part.get("max_occurs");
    if repeats(&occurs)? {
        occurs.report(FindingKind::ToDo, &mut field.note, "a field cannot repeat; add a field for each occurrence");
    }
    part.note_unread(&mut field.note);
    Ok(field)
}

pub fn is_same_layout(one: &[Item], other: &[Item]) -> bool {
    let is_same = |pair: (&Item, &Item)| match pair {
        (Item::Record(one), Item::Record(other)) => is_same_layout(&one.items, &other.items),
        (Item::Field(one), Item::Field(other)) => {
            (&one.name, one.kind, one.width) == (&other.name, other.kind, other.width)
        }
        _ => false,
    };
    one.len() == other.len() && one.iter().zip(other).all(is_same)
}
