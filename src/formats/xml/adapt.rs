//! Fits a schema from another format to XML.

use foldhash::HashSet;

use super::syntax::{is_name, is_name_character, is_name_start};
use crate::map::{Item, Record};

pub fn adapt(records: &mut Vec<Item>) {
    if !matches!(&records[..], [Item::Record(root)] if !root.repeats) {
        let name = match &records[..] {
            [only] if only.name().ends_with('s') => format!("{}List", only.name()),
            [only] => format!("{}s", only.name()),
            _ => "Document".into(),
        };
        *records = vec![Item::Record(Record { repeats: false, ..Record::new(name, std::mem::take(records)) })];
    }
    give_paths(records);
}

/// Gives an element's name to each item whose own name cannot be one.
fn give_paths(items: &mut [Item]) {
    let mut taken: HashSet<String> = items.iter().map(|item| item.name().into()).collect();
    for item in items {
        let (name, path, is_field) = match item {
            Item::Field(field) => (&field.name, &mut field.path, true),
            Item::Record(record) => {
                give_paths(&mut record.items);
                (&record.name, &mut record.path, false)
            }
        };
        let is_attribute = is_field && name.strip_prefix('@').is_some_and(|name| is_name(name) && name != "xmlns");
        if path.is_empty() && !is_name(name) && !is_attribute {
            let wanted = element_name(name);
            let mut candidates =
                std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted}_{number}")));
            *path = candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default();
        }
    }
}

fn element_name(name: &str) -> String {
    let words: Vec<&str> = name.split(|letter| !is_name_character(letter)).filter(|word| !word.is_empty()).collect();
    let name = words.join("_");
    if name.starts_with(is_name_start) { name } else { format!("_{name}") }
}
