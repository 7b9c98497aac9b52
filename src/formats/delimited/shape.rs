//! What a sample's rows show of a file's shape: its delimiter, and whether it has several record types.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::scan::Row;
use crate::formats::header::{TableRow, commonest};
use crate::formats::infer::looks_like_value;

const MAX_RECORD_TYPES: usize = 40;

/// How well a delimiter cuts `rows` into a table: 0 if it is no delimiter at all.
pub fn delimiter_score(rows: &[Row], delimiter: char) -> usize {
    let split: Vec<&Row> = rows.iter().filter(|row| row.width() > 1 && row.broken_cell().is_none()).collect();
    let titles = rows.iter().take_while(|row| row.width() == 1).count();
    // Under a header of one name, `12,5` and `Smith, John` are one cell each.
    let is_one_value = |row: &&Row| {
        let is_number = row.raw().starts_with(|letter: char| !letter.is_alphabetic()) && looks_like_value(row.raw());
        is_number || row.cells().skip(1).all(|cell| cell.starts_with(' '))
    };
    let is_one_column = titles > 0
        && (split.len() * 3 <= (rows.len() - titles) * 2
            || (delimiter == ','
                && split.iter().all(is_one_value)
                && (titles > 1 || split.iter().all(|row| row.width() < 4))));
    let is_stray = split.len() * 2 < rows.len() - titles || (titles > 1 && split.len() == 1);
    if is_one_column || is_stray { 0 } else { split.len() + commonest(split.iter().map(|row| row.width())).1 }
}

impl TableRow for Row<'_> {
    fn line(&self) -> u64 {
        self.line
    }

    fn width(&self) -> usize {
        self.width()
    }

    fn cell_text(&self, column: usize) -> Cow<'_, str> {
        self.cell_text(column)
    }
}

/// The rows of each tag, in the order of their first rows, where the first cell plainly tells record types apart.
pub fn record_types<'a, 'b>(rows: &'b [Row<'a>]) -> Option<IndexMap<String, Vec<&'b Row<'a>>>> {
    let mut types = IndexMap::<String, Vec<&Row>>::new();
    for row in rows {
        let tag = row.cell_text(0).trim().to_owned();
        let is_code = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        if !(1..=12).contains(&tag.len()) || !tag.bytes().all(is_code) || types.len() > MAX_RECORD_TYPES {
            return None;
        }
        types.entry(tag).or_default().push(row);
    }
    let width = |rows: &Vec<&Row>| commonest(rows.iter().map(|row| row.width())).0;
    let (first_tag, first_rows) = types.first()?;
    let has_unlike_widths = types.values().any(|rows| width(rows) != width(first_rows));
    let is_capitals = |tag: &String| !tag.contains(char::is_lowercase);
    let is_number = |tag: &String| tag.bytes().all(|byte| byte.is_ascii_digit());
    let are_alike =
        types.keys().all(|tag| is_number(tag) == is_number(first_tag) && is_capitals(tag) == is_capitals(first_tag));
    // A table's header or title occurs once and holds only names.
    let starts_with_data = first_rows.len() > 1 || rows[0].cells().skip(1).any(|cell| looks_like_value(&cell));
    let tags_recur = types.len() < rows.len() || types.keys().all(|tag| tag.len() <= 3 && !is_number(tag));
    (has_unlike_widths && are_alike && starts_with_data && tags_recur).then_some(types)
}
