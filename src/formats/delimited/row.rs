//! One row of a scanned text, and its cells.

use std::borrow::Cow;
use std::ops::Range;

use super::scan::Dialect;

#[derive(Clone)]
pub struct Row<'a> {
    pub text: &'a str,
    pub(super) starts: &'a [u32],
    pub(super) dialect: Dialect,
    /// Each cell is its text, or its text in one pair of quotes.
    pub is_plain: bool,
    /// It is plain, or would be without its doubled quotes.
    pub(super) is_regular: bool,
    pub line: u64,
}

pub enum Cell {
    Slice(Range<usize>),
    /// It has doubled quotes.
    Escaped(Range<usize>),
    /// Text follows its closing quote. The range is the cell as it stands.
    Broken(Range<usize>),
}

/// The text of a cell of a regular row, given its start and that of the next.
#[inline(always)]
pub fn unquoted(text: &str, [start, next]: [u32; 2], quote: u8) -> Range<usize> {
    let quotes = usize::from(text.as_bytes().get(start as usize) == Some(&quote));
    start as usize + quotes..next as usize - 1 - quotes
}

/// Appends the text of a [`Cell::Escaped`].
pub fn unescape(mut cell: &str, quote: u8, out: &mut String) {
    while let Some(at) = memchr::memchr(quote, cell.as_bytes()) {
        out.push_str(&cell[..=at]);
        cell = &cell[at + 2..];
    }
    out.push_str(cell);
}

impl<'a> Row<'a> {
    /// The number of cells, which is never 0.
    #[inline]
    pub fn width(&self) -> usize {
        self.starts.len() - 1
    }

    /// Without its line end.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.starts[0] as usize..self.starts[self.width()] as usize - 1
    }

    pub fn raw(&self) -> &'a str {
        &self.text[self.range()]
    }

    /// A cell of a row that [`Self::is_plain`].
    #[inline(always)]
    pub fn plain_cell(&self, column: usize) -> Range<usize> {
        unquoted(self.text, [self.starts[column], self.starts[column + 1]], self.dialect.quote)
    }

    /// A cell past the row's end is empty.
    #[inline]
    pub fn cell(&self, column: usize) -> Cell {
        if column >= self.width() {
            return Cell::Slice(0..0);
        }
        if self.is_regular {
            let range = self.plain_cell(column);
            let is_escaped = !self.is_plain
                && range.start > self.starts[column] as usize
                && self.text.as_bytes()[range.clone()].contains(&self.dialect.quote);
            return if is_escaped { Cell::Escaped(range) } else { Cell::Slice(range) };
        }
        self.irregular_cell(column)
    }

    fn irregular_cell(&self, column: usize) -> Cell {
        let gap = if column + 1 == self.width() { 1 } else { self.dialect.delimiter.len_utf8() };
        let (mut start, mut end) = (self.starts[column] as usize, self.starts[column + 1] as usize - gap);
        let (whole, bytes, quote) = (start..end, self.text.as_bytes(), self.dialect.quote);
        start += bytes[start..end].iter().take_while(|byte| **byte == b' ').count();
        if start == end || bytes[start] != quote {
            return Cell::Slice(whole);
        }
        end -= bytes[start..end].iter().rev().take_while(|byte| **byte == b' ').count();
        let (mut at, mut is_escaped) = (start + 1, false);
        while let Some(found) = memchr::memchr(quote, &bytes[at..end]) {
            at += found + 1;
            match bytes[at..end].first() {
                None if is_escaped => return Cell::Escaped(start + 1..end - 1),
                None => return Cell::Slice(start + 1..end - 1),
                Some(next) if *next == quote => (at, is_escaped) = (at + 1, true),
                Some(_) => break,
            }
        }
        Cell::Broken(whole)
    }

    #[inline]
    pub fn cell_text(&self, column: usize) -> Cow<'a, str> {
        match self.cell(column) {
            Cell::Slice(range) | Cell::Broken(range) => Cow::Borrowed(&self.text[range]),
            Cell::Escaped(range) => {
                let mut text = String::new();
                unescape(&self.text[range], self.dialect.quote, &mut text);
                Cow::Owned(text)
            }
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cow<'a, str>> {
        (0..self.width()).map(|column| self.cell_text(column))
    }

    /// The number of cells up to the last that holds more than spaces.
    pub fn filled_width(&self) -> usize {
        (0..self.width()).rposition(|column| !self.cell_text(column).trim().is_empty()).map_or(0, |last| last + 1)
    }

    /// The first cell with text after its closing quote.
    pub fn broken_cell(&self) -> Option<usize> {
        (0..if self.is_regular { 0 } else { self.width() }).find(|column| matches!(self.cell(*column), Cell::Broken(_)))
    }

    /// Whether it holds only delimiters, spaces, empty quotes, or the Ctrl-Z with which DOS ended a file.
    #[inline]
    pub fn is_blank(&self) -> bool {
        let first = self.text.as_bytes()[self.starts[0] as usize];
        let is_filled = first.is_ascii_alphanumeric() && char::from(first) != self.dialect.delimiter;
        !is_filled && self.has_blank_cells()
    }

    fn has_blank_cells(&self) -> bool {
        (0..self.width()).all(|column| match self.cell(column) {
            Cell::Slice(range) if range.start > self.starts[column] as usize => range.is_empty(),
            Cell::Slice(range) => self.text[range].bytes().all(|byte| matches!(byte, b' ' | b'\t' | 0x1A)),
            _ => false,
        })
    }

    /// Whether it is `""`, which in a table of one column is a row with a Null.
    pub fn is_lone_null(&self) -> bool {
        self.raw().as_bytes() == [self.dialect.quote; 2]
    }
}
