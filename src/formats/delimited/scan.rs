//! Finds the rows and cells of a piece of text, 64 bytes at a time.

use std::borrow::Cow;
use std::ops::Range;

use wide::u8x16;

use crate::formats::text::count_line_ends;

const BLOCK: usize = 64;
/// Cell starts are stored in groups of this size whether or not a block has that many, which saves a branch that
/// cannot be predicted.
const GROUP: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub delimiter: char,
    /// ASCII.
    pub quote: u8,
}

/// Where the cells and rows of a text begin.
pub struct Rows {
    pub dialect: Dialect,
    /// The start of each cell. A cell ends one byte before the next one starts.
    starts: Vec<u32>,
    /// For each line end outside quotes, the index in `starts` of the cell after it.
    breaks: Vec<u32>,
    /// In order, places where a cell is more than plain text with or without quotes around it.
    oddities: Vec<u32>,
    /// The quote that is still open at the end of the text.
    pub open_quote: Option<usize>,
}

/// A place between two rows.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    first_cell: usize,
    next_break: usize,
    next_oddity: usize,
    pub line: u64,
}

impl Cursor {
    /// The start of a scan, which is on `line`.
    pub fn at(line: u64) -> Self {
        Self { first_cell: 0, next_break: 0, next_oddity: 0, line }
    }
}

#[derive(Clone)]
pub struct Row<'a> {
    pub text: &'a str,
    starts: &'a [u32],
    dialect: Dialect,
    /// Each cell is its text, or its text in one pair of quotes.
    pub is_plain: bool,
    /// It is not plain only because of doubled quotes.
    is_regular: bool,
    pub line: u64,
}

pub enum Cell {
    Slice(Range<usize>),
    /// It has doubled quotes.
    Escaped(Range<usize>),
    /// Text follows its closing quote. The range is the cell as it stands.
    Broken(Range<usize>),
}

/// A bit for each byte of `block` that is one of `wanted`.
#[inline(always)]
pub fn positions<const N: usize>(block: &[u8], wanted: [u8; N]) -> u64 {
    let mut bits = 0;
    for (index, lane) in block.as_chunks::<16>().0.iter().enumerate() {
        let lane = u8x16::from_array(*lane);
        let found = wanted.iter().fold(u8x16::splat(0), |found, byte| found | lane.simd_eq(u8x16::splat(*byte)));
        bits |= u64::from(found.to_bitmask()) << (16 * index);
    }
    bits
}

/// Each bit becomes the parity of the bits up to it: of quotes, the bytes from an opening one to before its close.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ (bits << shift))
}

fn each_bit(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        bit
    })
}

/// What the last byte of a block tells the next block, each as bit 0.
struct Carry {
    inside: u64,
    separator: u64,
    closing: u64,
}

impl Rows {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, starts: vec![0], breaks: Vec::new(), oddities: Vec::new(), open_quote: None }
    }

    pub fn of(dialect: Dialect, text: &str, from: usize, is_complete: bool) -> Self {
        let mut rows = Self::new(dialect);
        rows.scan(text, from, is_complete);
        rows
    }

    /// Finds the whole rows of `text[from..]`. Only if the text `is_complete` may the last one lack its line end.
    pub fn scan(&mut self, text: &str, from: usize, is_complete: bool) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt") {
            // SAFETY: the processor has these features.
            return unsafe { self.scan_with_avx2(text, from, is_complete) };
        }
        self.scan_with(text, from, is_complete, |block, byte| positions(block, [byte]));
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn scan_with_avx2(&mut self, text: &str, from: usize, is_complete: bool) {
        use std::arch::x86_64::{__m256i, _mm256_cmpeq_epi8, _mm256_movemask_epi8, _mm256_set1_epi8};
        self.scan_with(text, from, is_complete, |block, byte| {
            let [low, high]: [__m256i; 2] = wide::bytemuck::cast(*block);
            let bits =
                |half| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(half, _mm256_set1_epi8(byte as i8))) as u32);
            bits(low) | bits(high) << 32
        });
    }

    /// `find` gives a bit for each place of a byte in a block.
    #[inline(always)]
    fn scan_with(&mut self, text: &str, from: usize, is_complete: bool, find: impl Fn(&[u8; BLOCK], u8) -> u64) {
        // The LF of a CR LF may be still to come.
        let bytes = if is_complete { text } else { text.strip_suffix('\r').unwrap_or(text) }.as_bytes();
        let mut encoded = [0; 4];
        let delimiter = self.dialect.delimiter.encode_utf8(&mut encoded).as_bytes();
        let last_byte = delimiter[delimiter.len() - 1];
        let (blocks, rest) = bytes[from.min(bytes.len())..].as_chunks::<BLOCK>();
        let mut last = [0; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        // A line end after the text ends its last row; at worst it adds an empty one.
        last[rest.len()] = if is_complete { b'\n' } else { 0 };

        self.starts[0] = from as u32;
        self.oddities.clear();
        let (mut cells, mut breaks) = (1, 0);
        let mut carry = Carry { inside: 0, separator: 1, closing: 0 };
        let mut last_opening = (0, 0);
        for index in 0..=blocks.len() {
            let (block, base) = (blocks.get(index).unwrap_or(&last), from + index * BLOCK);
            let line_ends = find(block, b'\n') | find(block, b'\r');
            let mut delimiters = find(block, last_byte);
            if delimiter.len() > 1 {
                let whole = each_bit(delimiters).filter(|bit| bytes[..=base + bit].ends_with(delimiter));
                delimiters = whole.fold(0, |bits, bit| bits | 1 << bit);
            }
            let separators = delimiters | line_ends;
            let mut quotes = find(block, self.dialect.quote);
            let at_cell_start = separators << 1 | carry.separator;
            let mut inside = running_parity(quotes) ^ carry.inside.wrapping_neg();
            let mut after_spaces = 0;
            let after_closing = loop {
                let after_closing = (quotes & !inside) << 1 | carry.closing;
                let doubtful = quotes & inside & !(at_cell_start | after_closing | after_spaces);
                if doubtful == 0 {
                    break after_closing;
                }
                // A quote opens a cell only at its start, or after nothing but spaces. Any other is plain text.
                let bit = doubtful & doubtful.wrapping_neg();
                if begins_cell(&bytes[from..base + bit.trailing_zeros() as usize], delimiter) {
                    after_spaces |= bit;
                } else {
                    quotes ^= bit;
                    inside ^= bit.wrapping_neg();
                }
            };
            let odd = (after_closing & !separators) | (line_ends & inside) | after_spaces;
            if odd != 0 {
                self.oddities.extend(each_bit(odd).map(|bit| (base + bit) as u32));
            }
            let opening = quotes & inside & !after_closing;
            last_opening = if opening == 0 { last_opening } else { (base, opening) };
            carry = Carry { inside: inside >> 63, separator: separators >> 63, closing: (quotes & !inside) >> 63 };
            self.store(base, separators & !inside, line_ends & !inside, &mut cells, &mut breaks);
        }
        self.breaks.truncate(breaks);
        self.open_quote = (carry.inside == 1).then(|| last_opening.0 + last_opening.1.max(1).ilog2() as usize);
    }

    #[inline(always)]
    fn store(&mut self, base: usize, separators: u64, mut line_ends: u64, cells: &mut usize, breaks: &mut usize) {
        if self.starts.len() < *cells + BLOCK + GROUP || self.breaks.len() < *breaks + BLOCK {
            self.starts.resize(self.starts.len().max(*cells + 16 * BLOCK), 0);
            self.breaks.resize(self.breaks.len().max(*breaks + 16 * BLOCK), 0);
        }
        let mut rest = separators;
        for group in self.starts[*cells..].as_chunks_mut::<GROUP>().0 {
            for start in group {
                *start = base as u32 + 1 + rest.trailing_zeros();
                rest &= rest.wrapping_sub(1);
            }
            if rest == 0 {
                break;
            }
        }
        loop {
            let before = line_ends.wrapping_sub(1) & !line_ends;
            self.breaks[*breaks] = *cells as u32 + (separators & before).count_ones();
            *breaks += usize::from(line_ends != 0);
            line_ends &= line_ends.wrapping_sub(1);
            if line_ends == 0 {
                break;
            }
        }
        *cells += separators.count_ones() as usize;
    }

    /// Where `cursor` stands in the text.
    pub fn offset(&self, text: &str, cursor: Cursor) -> usize {
        text.len().min(self.starts[cursor.first_cell] as usize)
    }

    /// The cursor before the row that starts at `offset`, on `line`.
    pub fn cursor_at(&self, offset: usize, line: u64) -> Cursor {
        let next_break = self.breaks.partition_point(|cell| self.starts[*cell as usize] as usize <= offset);
        let first_cell = next_break.checked_sub(1).map_or(0, |before| self.breaks[before] as usize);
        Cursor {
            first_cell,
            next_break,
            next_oddity: self.oddities.partition_point(|at| (*at as usize) < offset),
            line,
        }
    }

    /// The next row that has any text.
    #[inline(always)]
    pub fn next<'a>(&'a self, text: &'a str, cursor: &mut Cursor) -> Option<Row<'a>> {
        loop {
            let next_cell = *self.breaks.get(cursor.next_break)? as usize;
            let starts = &self.starts[cursor.first_cell..=next_cell];
            let is_plain = self.dialect.delimiter.is_ascii();
            let mut row =
                Row { text, starts, dialect: self.dialect, is_plain, is_regular: is_plain, line: cursor.line };
            let Range { start, end } = row.range();
            cursor.first_cell = next_cell;
            cursor.next_break += 1;
            if start == end {
                let ends_a_pair = start > 0 && text.as_bytes().get(start - 1..=start) == Some(b"\r\n");
                cursor.line += u64::from(!ends_a_pair);
                continue;
            }
            cursor.line += 1;
            let is_in_row = |at: &u32| *at as usize <= end;
            if self.oddities.get(cursor.next_oddity).is_some_and(is_in_row) {
                for at in self.oddities[cursor.next_oddity..].iter().take_while(|at| is_in_row(at)) {
                    let pair = text.as_bytes().get((*at as usize).wrapping_sub(1)..=*at as usize);
                    row.is_regular &= pair == Some(&[self.dialect.quote; 2]);
                    cursor.next_oddity += 1;
                }
                if !row.is_regular {
                    cursor.line += count_line_ends(&text[start..end]);
                }
                row.is_plain = false;
            }
            return Some(row);
        }
    }

    /// The rows from `cursor` on that are not blank.
    pub fn filled<'a>(&'a self, text: &'a str, mut cursor: Cursor) -> impl Iterator<Item = Row<'a>> {
        std::iter::from_fn(move || self.next(text, &mut cursor)).filter(|row| !row.is_blank())
    }
}

/// Whether only spaces lie between the start of a cell and the end of `before`.
#[cold]
fn begins_cell(before: &[u8], delimiter: &[u8]) -> bool {
    let before = &before[..before.iter().rposition(|byte| *byte != b' ').map_or(0, |last| last + 1)];
    matches!(before, [] | [.., b'\n' | b'\r']) || before.ends_with(delimiter)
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
        let (start, end) = (self.starts[column] as usize, self.starts[column + 1] as usize - 1);
        let quotes = usize::from(self.text.as_bytes().get(start) == Some(&self.dialect.quote));
        start + quotes..end - quotes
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

    /// Appends the text of a [`Cell::Escaped`].
    pub fn unescape(&self, range: Range<usize>, out: &mut String) {
        let mut rest = &self.text[range];
        while let Some(at) = rest.bytes().position(|byte| byte == self.dialect.quote) {
            out.push_str(&rest[..=at]);
            rest = &rest[at + 2..];
        }
        out.push_str(rest);
    }

    #[inline]
    pub fn cell_text(&self, column: usize) -> Cow<'a, str> {
        match self.cell(column) {
            Cell::Slice(range) | Cell::Broken(range) => Cow::Borrowed(&self.text[range]),
            Cell::Escaped(range) => {
                let mut text = String::new();
                self.unescape(range, &mut text);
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
