//! A sheet's row as text, which a batch can hold and a rejects file can be written from.

use std::borrow::Cow;
use std::ops::Range;

use crate::formats::header::TableRow;

pub const MAX_ROWS: u32 = 1 << 20;
pub const MAX_COLUMNS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// In plain notation.
    Number,
    Boolean,
    /// A date, a time or both, in ISO's spelling.
    Moment,
    /// Such as `#N/A`.
    Error,
    /// A formula that was saved without its result.
    Formula,
}

const KINDS: [Kind; 6] = [Kind::Text, Kind::Number, Kind::Boolean, Kind::Moment, Kind::Error, Kind::Formula];
/// A cell begins with its kind, its column and its length, seven bits to a character.
const HEAD_BYTES: usize = 7;

#[derive(Clone, Debug)]
pub struct Cell {
    pub column: usize,
    pub kind: Kind,
    pub range: Range<usize>,
}

/// Appends a cell to a row, unless it is empty.
#[inline]
pub fn push(column: usize, kind: Kind, text: &str, row: &mut String) {
    if !text.is_empty() {
        let length = text.len();
        let head = [kind as usize, column >> 7, column, length >> 21, length >> 14, length >> 7, length];
        row.push_str(str::from_utf8(&head.map(|bits| bits as u8 & 0x7F)).unwrap_or_default());
        row.push_str(text);
    }
}

/// The cells of the row at `range` in `text`.
#[inline]
pub fn cells(text: &str, mut range: Range<usize>) -> impl Iterator<Item = Cell> {
    std::iter::from_fn(move || {
        let head = text.as_bytes().get(range.clone())?.first_chunk::<HEAD_BYTES>()?;
        let number = |digits: &[u8]| digits.iter().fold(0, |number, digit| number << 7 | usize::from(*digit));
        let start = range.start + HEAD_BYTES;
        range.start = start + number(&head[3..]);
        Some(Cell { column: number(&head[1..3]), kind: *KINDS.get(usize::from(head[0]))?, range: start..range.start })
    })
}

/// Each cell of `row` with its text.
pub fn texts(row: &str) -> impl Iterator<Item = (Cell, &str)> {
    cells(row, 0..row.len()).map(|cell| (cell.clone(), &row[cell.range]))
}

/// A row with every column up to its last, for the rules of headers.
pub struct Spread<'a> {
    pub number: u32,
    pub cells: Vec<&'a str>,
}

impl<'a> Spread<'a> {
    pub fn of(number: u32, row: &'a str, least_width: usize) -> Self {
        let mut cells = vec![""; least_width];
        for (cell, text) in texts(row) {
            cells.resize(cells.len().max(cell.column + 1), "");
            cells[cell.column] = text;
        }
        Self { number, cells }
    }
}

impl TableRow for Spread<'_> {
    fn line(&self) -> u64 {
        self.number.into()
    }

    fn width(&self) -> usize {
        self.cells.len()
    }

    fn cell_text(&self, column: usize) -> Cow<'_, str> {
        self.cells.get(column).copied().unwrap_or_default().into()
    }
}

/// `A` for column 0.
pub fn letters(column: usize) -> String {
    let before = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

/// The column that a reference such as `AB12` begins with, and the rest of it.
pub fn split_column(reference: &str) -> Option<(usize, &str)> {
    leading_column(reference.as_bytes()).map(|(column, letters)| (column, &reference[letters..]))
}

/// The same column, and the number of its letters.
#[inline]
pub fn leading_column(reference: &[u8]) -> Option<(usize, usize)> {
    let letters = reference.iter().take(4).take_while(|letter| letter.is_ascii_uppercase());
    let (number, count) =
        letters.fold((0, 0), |(number, count), letter| (number * 26 + usize::from(letter - b'A') + 1, count + 1));
    (1..=MAX_COLUMNS).contains(&number).then(|| (number - 1, count))
}
