//! Records and names, on their way from a sample's columns to a schema.

use foldhash::{HashMap, HashSet};

use super::{Column, Question};
use crate::map::{Field, Item, Record};

/// A record whose fields have no types yet.
pub struct Draft<'a> {
    pub record: Record,
    pub parent: Option<usize>,
    pub columns: Vec<Column<'a>>,
}

/// The records as a tree, with each field as `typed` gives it, and the questions about them.
pub fn finish_drafts(
    drafts: &[Draft],
    typed: &dyn Fn(&Column) -> (Field, Option<Question>),
) -> (Vec<Item>, Vec<Question>) {
    let (mut records, mut questions) = (Vec::new(), Vec::new());
    add_children(drafts, None, &[], typed, &mut records, &mut questions);
    (records, questions)
}

/// Adds the records under `parent`, which stands at `place`, to its `items`.
fn add_children(
    drafts: &[Draft],
    parent: Option<usize>,
    place: &[usize],
    typed: &dyn Fn(&Column) -> (Field, Option<Question>),
    items: &mut Vec<Item>,
    questions: &mut Vec<Question>,
) {
    for (number, draft) in drafts.iter().enumerate().filter(|(_, draft)| draft.parent == parent) {
        let (mut record, place) = (draft.record.clone(), [place, &[items.len()]].concat());
        for (index, (field, question)) in draft.columns.iter().map(typed).enumerate() {
            record.items.push(Item::Field(field));
            questions.extend(question.map(|question| Question { field: [&place[..], &[index]].concat(), ..question }));
        }
        add_children(drafts, Some(number), &place, typed, &mut record.items, questions);
        items.push(Item::Record(record));
    }
}

/// A title without what addresses and script cannot hold in a name.
pub fn usable_name(title: &str) -> String {
    let words: Vec<&str> = title.split(char::is_control).filter(|word| !word.is_empty()).collect();
    Some(words.join(" ").replace('/', "_").replace('[', "(").replace(']', ")"))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| "field".into())
}

#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    last_suffix: HashMap<String, usize>,
}

impl Names {
    /// `wanted`, or `wanted_2` and so on.
    pub fn unique(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while !self.taken.insert(name.to_lowercase()) {
            let suffix = self.last_suffix.entry(wanted.to_lowercase()).or_insert(1);
            *suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        name
    }
}
