//! Which of a sample's rows is its header.

use std::borrow::Cow;

use foldhash::HashSet;

use super::HEADER_ROWS;
use crate::formats::cell::Readings;
use crate::formats::infer::looks_like_value;
use crate::formats::text::count_line_ends;

/// The shape is judged by this many rows.
pub const SHAPE_ROWS: usize = 200;

/// A header is looked for this far below a row that could be it.
const MOST_WIDE_TITLES: usize = 8;

/// What people type where a value is missing, which is no sign of a header.
const NO_VALUE: [&str; 8] = ["", "-", "?", "n/a", "na", "none", "null", "unknown"];

/// Words that head a column far more often than they stand in one.
const USUAL_NAMES: &str = "age amount code count date day id name no number price qty quantity total value year";

/// The commonest of `sizes`, the largest among equals, and how often it occurs.
pub fn commonest(sizes: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut sizes: Vec<usize> = sizes.collect();
    sizes.sort_unstable();
    sizes.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).max_by_key(|(_, count)| *count).unwrap_or_default()
}

/// A row that is not blank.
pub trait TableRow {
    fn line(&self) -> u64;

    fn width(&self) -> usize;

    /// Empty past the row's end.
    fn cell_text(&self, column: usize) -> Cow<'_, str>;

    fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.width()).map(|column| self.cell_text(column))
    }
}

/// The cells with text. The empty corner above a column of row labels counts as one.
fn fill(row: &impl TableRow) -> usize {
    let count = row.cells().filter(|cell| !cell.trim().is_empty()).count();
    count + usize::from(count + 1 == row.width() && row.cell_text(0).is_empty())
}

/// In how many columns of numbers or dates `row` has a name, and in how many it has one more such value.
fn contrast<R: TableRow>(row: &R, below: &[R]) -> (usize, usize) {
    let is_year = |cell: &str| cell.trim().parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    let (mut names, mut values) = (0, 0);
    let says_nothing = |cell: &str| NO_VALUE.iter().any(|word| cell.trim().eq_ignore_ascii_case(word));
    for (column, cell) in row.cells().enumerate().filter(|(_, cell)| !says_nothing(cell)) {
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
pub fn header_index(rows: &[impl TableRow]) -> Option<usize> {
    let fullest = first_full_header(rows);
    let first = fullest.unwrap_or(0);
    (first + 1..rows.len().min(first + MOST_WIDE_TITLES + 1))
        .find(|index| stands_below_titles(&rows[first..*index], &rows[*index], &rows[index + 1..]))
        .or(fullest)
}

fn texts(row: &impl TableRow) -> Vec<String> {
    row.cells().map(|cell| cell.trim().to_lowercase()).filter(|cell| !NO_VALUE.contains(&cell.as_str())).collect()
}

/// Whether `row` is the header, although a row `above` fills as many cells.
fn stands_below_titles<R: TableRow>(above: &[R], row: &R, below: &[R]) -> bool {
    let (own, (names, values)) = (texts(row), contrast(row, below));
    let are_names =
        !own.iter().any(|cell| looks_like_value(cell)) && own.iter().collect::<HashSet<_>>().len() == own.len();
    if !are_names || values > 0 || below.is_empty() || above.iter().any(|title| texts(title).len() > own.len()) {
        return false;
    }
    let follows_gap = above.last().is_some_and(|last| {
        row.line() > last.line() + 1 + last.cells().map(|cell| count_line_ends(&cell)).sum::<u64>()
    });
    let is_title = |title: &R| {
        // A first record may have a word for a number, as in `Li,pending`, but hardly two different ones.
        let is_outweighed = match contrast(title, below) {
            (_, 0) => names > 1 || (names == 1 && (follows_gap || usual_names(row) > usual_names(title))),
            _ => names > 0 && (follows_gap || has_stray_date(title, &below[0])),
        };
        is_outweighed || is_worded_as_title(title, row)
    };
    is_title(&above[0]) && above[1..].iter().all(|title| texts(title).len() < own.len() || is_title(title))
}

fn usual_names(row: &impl TableRow) -> usize {
    row.cells().filter(|cell| USUAL_NAMES.split(' ').any(|name| cell.trim().eq_ignore_ascii_case(name))).count()
}

/// As in `Printed,2026-01-31` above a column of amounts.
fn has_stray_date<R: TableRow>(title: &R, record: &R) -> bool {
    let is_date = |cell: &str| Readings::of_date(cell).values.iter().any(Option::is_some);
    title.cells().enumerate().any(|(column, cell)| is_date(&cell) && !is_date(&record.cell_text(column)))
}

/// `Report:,Sales`, a merged `Sales,Sales`, or a phrase that was cut at its comma: `Sales, January`.
fn is_worded_as_title<R: TableRow>(title: &R, header: &R) -> bool {
    let is_spaced = |row: &R| row.cells().skip(1).all(|cell| cell.starts_with(' '));
    match &texts(title)[..] {
        [first, .., last] if first.ends_with(':') && !last.ends_with(':') => true,
        [first, rest @ ..] if !rest.is_empty() => {
            (rest.len() > 1 && rest.iter().all(|cell| cell == first))
                || (is_spaced(title) && !is_spaced(header) && rest.iter().chain([first]).any(|cell| cell.contains(' ')))
        }
        _ => false,
    }
}

/// The header, where each title fills fewer cells than it.
fn first_full_header(rows: &[impl TableRow]) -> Option<usize> {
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
    let stands_apart =
        widest > first && rows[widest].line() > rows[widest - 1].line() + 1 && rows[first].width() < fullest;
    // A header that only lacks a name between others must not be dropped as a title, with the first record.
    let has_gap = fullest > 3
        && top[first] + 1 == fullest
        && !rows[first].cell_text(fullest - 1).trim().is_empty()
        && !rows[first].cells().any(|cell| looks_like_value(&cell));
    match (is_header(widest), is_header(first)) {
        _ if has_gap && !stands_apart => Some(first),
        ((true, _), _) => Some(widest),
        ((_, true), _) if stands_apart => Some(widest),
        (_, (true, _) | (_, true)) => Some(first),
        _ => None,
    }
}
