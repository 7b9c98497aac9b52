//! What a sample's rows show of a file's shape: its delimiter, its header, and whether it has several record types.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::opening::HEADER_ROWS;
use super::scan::Row;
use crate::formats::infer::looks_like_value;

/// The shape is judged by this many rows.
pub const SHAPE_ROWS: usize = 200;
const MAX_RECORD_TYPES: usize = 40;

/// The commonest of `sizes`, the largest among equals, and how often it occurs.
fn commonest(sizes: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut sizes: Vec<usize> = sizes.collect();
    sizes.sort_unstable();
    sizes.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).max_by_key(|(_, count)| *count).unwrap_or_default()
}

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

/// The cells with text. The empty corner above a column of row labels counts as one.
fn fill(row: &Row) -> usize {
    let count = row.cells().filter(|cell| !cell.trim().is_empty()).count();
    count + usize::from(count + 1 == row.width() && row.cell_text(0).is_empty())
}

/// In how many columns of numbers or dates `row` has a name, and in how many it has one more such value.
fn contrast(row: &Row, below: &[Row]) -> (usize, usize) {
    let is_year = |cell: &str| cell.trim().parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    let (mut names, mut values) = (0, 0);
    for (column, cell) in row.cells().enumerate().filter(|(_, cell)| !cell.trim().is_empty()) {
        let cells = below.iter().take(20).map(|row| row.cell_text(column));
        let cells: Vec<Cow<str>> = cells.filter(|cell| !cell.trim().is_empty()).collect();
        let is_typed = cells.iter().filter(|cell| looks_like_value(cell)).count() * 2 > cells.len();
        let is_heading_year = is_year(&cell) && !cells.iter().any(|cell| is_year(cell)) && column > 0;
        match looks_like_value(&cell) && !is_heading_year {
            true if is_typed || below.is_empty() => values += 1,
            false if is_typed => names += 1,
            _ => {}
        }
    }
    (names, values)
}

/// Which row is the header, if any is.
pub fn header_index(rows: &[Row]) -> Option<usize> {
    let fills: Vec<usize> = rows.iter().take(SHAPE_ROWS).map(fill).collect();
    let top = &fills[..fills.len().min(HEADER_ROWS)];
    let fullest = *top.iter().max()?;
    let usual = commonest(fills.iter().copied().filter(|fill| *fill > 1)).0;
    let first = top.iter().position(|fill| fill * 2 > usual && *fill >= fullest.min(2)).unwrap_or(0);
    let is_header = |index: usize| {
        let (names, values) = contrast(&rows[index], &rows[index + 1..]);
        (names > values, values == 0)
    };
    // A title may fill most of the width, as `Printed,2026-01-31` does, but less of it than the header below.
    let widest = top.iter().position(|fill| *fill == fullest).unwrap_or(first);
    let stands_apart = widest > first && rows[widest].line > rows[widest - 1].line + 1 && rows[first].width() < fullest;
    match (is_header(widest), is_header(first)) {
        ((true, _), _) => Some(widest),
        ((_, true), _) if stands_apart => Some(widest),
        (_, (true, _) | (_, true)) => Some(first),
        _ => None,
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
