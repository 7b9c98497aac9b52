//! Finds a record's fields among the names of a header row.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::scan::Row;
use crate::formats::FieldLayout;
use crate::value::quoted;

/// A column's name as it is compared.
pub fn key(name: &str) -> String {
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
    pub fn of(row: &Row) -> Self {
        let names: Vec<String> = row.cells().map(|name| name.trim().to_owned()).collect();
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

fn listed<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 60;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}
