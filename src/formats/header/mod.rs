//! Finds a record's fields among the names of a header row.

mod guess;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

pub use guess::{SHAPE_ROWS, TableRow, commonest, header_index};

use super::FieldLayout;
use super::infer::{Names, usable_name};
use crate::map::Field;
use crate::value::quoted;

/// The header is among this many rows, blank ones aside.
pub const HEADER_ROWS: usize = 50;

/// A column's name as it is compared.
fn key(name: &str) -> String {
    name.trim().to_lowercase().nfc().collect()
}

/// `Total#2` as `Total` and 2.
pub fn numbered(path: &str) -> Option<(&str, usize)> {
    let (name, number) = path.rsplit_once('#')?;
    Some((name, number.parse().ok().filter(|number| *number > 0)?))
}

pub struct Header {
    pub names: Vec<String>,
    columns: HashMap<String, Vec<usize>>,
}

impl Header {
    pub fn of(cells: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let names: Vec<String> = cells.map(|name| name.as_ref().trim().to_owned()).collect();
        let mut columns = HashMap::<_, Vec<_>>::default();
        for (column, name) in names.iter().enumerate() {
            columns.entry(key(name)).or_default().push(column);
        }
        Self { names, columns }
    }

    /// The columns that are called `name`.
    pub fn like_named(&self, name: &str) -> &[usize] {
        self.columns.get(&key(name)).map_or(&[], Vec::as_slice)
    }

    /// The columns that a field's path may mean.
    pub fn find(&self, path: &str) -> &[usize] {
        match (self.like_named(path), numbered(path)) {
            ([], Some((name, number))) => self.like_named(name).get(number - 1..number).unwrap_or_default(),
            (columns, _) => columns,
        }
    }

    /// The number of columns up to the last that has a name.
    pub fn named_width(&self) -> usize {
        self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
    }

    /// How many of `fields` it has, and then how wide it is. Where no row is the header, a message shows the likest.
    pub fn likeness(&self, fields: &[FieldLayout]) -> (usize, usize) {
        let found = fields.iter().filter(|field| !self.find(&field.path).is_empty()).count();
        (found, if found == fields.len() { 0 } else { self.named_width().min(fields.len().max(2)) })
    }

    /// For each of its columns, the like-named one of `other`.
    pub fn matching(&self, other: &Self) -> Vec<Option<usize>> {
        let matching = |(column, name): (usize, &String)| {
            let occurrence = self.like_named(name).binary_search(&column).ok()?;
            other.like_named(name).get(occurrence).copied()
        };
        self.names.iter().enumerate().map(matching).collect()
    }

    /// A field that reads `column`, with a name that is not yet among `names`.
    pub fn field(&self, column: usize, names: &mut Names) -> Field {
        let title = &self.names[column];
        let path = match self.like_named(title) {
            [_] if !title.is_empty() => title.clone(),
            like_named => format!("{title}#{}", like_named.partition_point(|earlier| *earlier <= column)),
        };
        let name = names.unique(if title.is_empty() { format!("field{}", column + 1) } else { usable_name(title) });
        Field { path: if path == name { String::new() } else { path }, ..Field::new(name) }
    }

    /// The column of each field, or why they cannot be found.
    pub fn columns_of(&self, fields: &[FieldLayout]) -> Result<Vec<usize>, String> {
        let missing: Vec<_> =
            fields.iter().map(|field| &field.path).filter(|path| self.find(path).is_empty()).collect();
        if !missing.is_empty() {
            let found = listed(self.names[..self.named_width()].iter());
            let noun = if missing.len() == 1 { "column" } else { "columns" };
            return Err(format!("the header lacks the {noun} {}; it has {found}", listed(missing.into_iter())));
        }
        let column = |path: &String| match self.find(path) {
            [column] => Ok(*column),
            columns => Err(format!(
                "{} columns are called {}; choose one with the `path` \"{path}#1\" or \"{path}#2\"",
                columns.len(),
                quoted(path)
            )),
        };
        fields.iter().map(|field| column(&field.path)).collect()
    }
}

/// Each field's path, where `Total#2` is `Total` if it is indeed the second of that name.
pub fn column_names(fields: &[FieldLayout]) -> impl Iterator<Item = &str> {
    let mut counts = HashMap::<String, usize>::default();
    fields.iter().map(move |field| {
        let is_next = |(name, number): &(&str, usize)| counts.get(&key(name)).unwrap_or(&0) + 1 == *number;
        let name = numbered(&field.path).filter(is_next).filter(|_| field.path != field.name);
        let name = name.map_or(field.path.as_str(), |(name, _)| name);
        *counts.entry(key(name)).or_default() += 1;
        name
    })
}

pub fn listed<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 60;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}
