//! Finds the rows and cells of a piece of text, 64 bytes at a time.

use std::ops::{Range, RangeInclusive};

use super::lanes::{self, BLOCK, Lanes, ROOM, Room, Scan, list_ranks};
use super::marks::{Marker, Marks};
pub use super::row::Row;
use crate::formats::text::count_line_ends;
use crate::limits::MAX_ROW_CELLS;

/// The number of blocks that are marked before their cells are listed.
const STRETCH: usize = 64;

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
    /// For each doubled quote, the index in `starts` of its cell.
    doubled: Vec<u32>,
    /// In order, the other places where a cell is more than plain text with or without quotes around it.
    oddities: Vec<u32>,
    /// The quote that is still open at the end of the text.
    pub open_quote: Option<usize>,
    /// The scan stopped in a row with too many cells.
    pub is_overfull: bool,
}

/// A place between two rows.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    first_cell: usize,
    next_break: usize,
    next_doubled: usize,
    next_oddity: usize,
    pub line: u64,
}

impl Cursor {
    /// The start of a scan, which is on `line`.
    pub fn at(line: u64) -> Self {
        Self { first_cell: 0, next_break: 0, next_doubled: 0, next_oddity: 0, line }
    }
}

/// Makes room for a stretch after the first `count` of `list`.
fn reserve(list: &mut Vec<u32>, count: usize, more: u32) {
    list.resize(list.len().max(count + more as usize + ROOM), 0);
}

/// The room, which was reserved, after the first `count` of `list`.
#[inline(always)]
fn room(list: &mut [u32], count: usize) -> &mut Room {
    &mut list[count..count + ROOM].as_chunks_mut().0[0]
}

struct Scanning<'a> {
    rows: &'a mut Rows,
    text: &'a str,
    from: usize,
    is_complete: bool,
}

impl Scan for Scanning<'_> {
    #[inline(always)]
    fn run(self, lanes: impl Lanes) {
        self.rows.scan_with(self.text, self.from, self.is_complete, lanes);
    }
}

impl Rows {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            starts: vec![0],
            breaks: Vec::new(),
            doubled: Vec::new(),
            oddities: Vec::new(),
            open_quote: None,
            is_overfull: false,
        }
    }

    pub fn of(dialect: Dialect, text: &str, from: usize, is_complete: bool) -> Self {
        let mut rows = Self::new(dialect);
        rows.scan(text, from, is_complete);
        rows
    }

    /// Finds the whole rows of `text[from..]`. Only if the text `is_complete` may the last one lack its line end.
    pub fn scan(&mut self, text: &str, from: usize, is_complete: bool) {
        lanes::run(Scanning { rows: self, text, from, is_complete }, usize::MAX);
    }

    #[inline(always)]
    fn scan_with(&mut self, text: &str, from: usize, is_complete: bool, lanes: impl Lanes) {
        // The LF of a CR LF may be still to come.
        let bytes = if is_complete { text } else { text.strip_suffix('\r').unwrap_or(text) }.as_bytes();
        let (blocks, rest) = bytes[from.min(bytes.len())..].as_chunks::<BLOCK>();
        let mut last = [0; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        // A line end after the text ends its last row; at worst it adds an empty one.
        last[rest.len()] = if is_complete { b'\n' } else { 0 };

        self.starts[0] = from as u32;
        self.oddities.clear();
        let (mut cells, mut breaks, mut doubled, mut base) = (1, 0, 0, from);
        let (mut marker, mut marks) = (Marker::new(self.dialect, bytes, from), [Marks::default(); STRETCH]);
        // Two short loops keep their state in registers, where one long one would not.
        for stretch in blocks.chunks(STRETCH).chain([&[last][..]]) {
            let marks = &mut marks[..stretch.len()];
            let count = marker.mark(stretch, base, marks, &mut self.oddities, lanes);
            reserve(&mut self.starts, cells, count);
            reserve(&mut self.breaks, breaks, count);
            reserve(&mut self.doubled, doubled, (stretch.len() * BLOCK / 2) as u32);
            let (all_starts, all_breaks, all_doubled) =
                (&mut self.starts[..], &mut self.breaks[..], &mut self.doubled[..]);
            for &Marks { separators, line_ends, pairs } in &*marks {
                lanes.list(separators, base as u32 + 1, room(all_starts, cells));
                lanes.list_members(line_ends, separators, cells as u32, room(all_breaks, breaks));
                if pairs != 0 {
                    list_ranks::<1>(pairs, separators, cells as u32 - 1, room(all_doubled, doubled));
                    doubled += pairs.count_ones() as usize;
                }
                cells += separators.count_ones() as usize;
                breaks += line_ends.count_ones() as usize;
                base += BLOCK;
            }
            let row_start = breaks.checked_sub(1).map_or(0, |last| self.breaks[last] as usize);
            self.is_overfull = cells - 1 - row_start > MAX_ROW_CELLS;
            if self.is_overfull {
                break;
            }
        }
        self.breaks.truncate(breaks);
        self.doubled.truncate(doubled);
        let last_cell = self.starts[cells - 1] as usize;
        let opening = || Some(last_cell + memchr::memchr(self.dialect.quote, bytes.get(last_cell..)?)?);
        self.open_quote = marker.is_inside_quotes().then(opening).flatten();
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
            next_doubled: self.doubled.partition_point(|cell| (*cell as usize) < first_cell),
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
                cursor.line += u64::from(!ends_a_pair(text, start));
                continue;
            }
            cursor.line += 1;
            row.is_plain &= self.pass_doubled(cursor).is_empty();
            let oddities = self.oddities[cursor.next_oddity..].iter().take_while(|at| **at as usize <= end).count();
            if oddities > 0 {
                cursor.next_oddity += oddities;
                cursor.line += count_line_ends(&text[start..end]);
                (row.is_plain, row.is_regular) = (false, false);
            }
            return Some(row);
        }
    }

    /// Moves on past the doubled quotes of the rows before `cursor`, and returns their cells.
    #[inline(always)]
    pub fn pass_doubled(&self, cursor: &mut Cursor) -> &[u32] {
        let rest = &self.doubled[cursor.next_doubled..];
        let count = rest.iter().take_while(|cell| (**cell as usize) < cursor.first_cell).count();
        cursor.next_doubled += count;
        &rest[..count]
    }

    /// The next row as its first cell and its text, if it is regular and has one of `widths`. Call
    /// [`Self::pass_doubled`] afterwards.
    #[inline(always)]
    pub fn next_regular(
        &self,
        text: &str,
        cursor: &mut Cursor,
        widths: &RangeInclusive<usize>,
        is_wanted: impl Fn(&Range<usize>) -> bool,
    ) -> Option<(usize, Range<usize>)> {
        loop {
            let (first_cell, next_cell) = (cursor.first_cell, *self.breaks.get(cursor.next_break)? as usize);
            let range = self.starts[first_cell] as usize..self.starts[next_cell] as usize - 1;
            let is_row = !range.is_empty();
            let is_taken = if is_row {
                (*widths.start()..=*widths.end()).contains(&(next_cell - first_cell))
                    && self.oddities.get(cursor.next_oddity).is_none_or(|at| *at as usize > range.end)
                    && is_wanted(&range)
            } else {
                ends_a_pair(text, range.start)
            };
            is_taken.then_some(())?;
            (cursor.first_cell, cursor.next_break) = (next_cell, cursor.next_break + 1);
            if is_row {
                cursor.line += 1;
                return Some((first_cell, range));
            }
        }
    }

    /// The starts of the cells from number `first` on.
    #[inline(always)]
    pub fn starts_from(&self, first: usize) -> &[u32] {
        &self.starts[first..]
    }

    /// The rows from `cursor` on that are not blank.
    pub fn filled<'a>(&'a self, text: &'a str, mut cursor: Cursor) -> impl Iterator<Item = Row<'a>> {
        std::iter::from_fn(move || self.next(text, &mut cursor)).filter(|row| !row.is_blank())
    }
}

/// Whether the byte at `offset` is the LF of a CR LF.
#[inline(always)]
fn ends_a_pair(text: &str, offset: usize) -> bool {
    text.as_bytes().get(offset.wrapping_sub(1)..offset + 1) == Some(b"\r\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(200) })]

        /// A run uses only the widest, so nothing else tries the others.
        #[test]
        fn every_set_of_instructions_finds_the_same_cells(text in "(a{0,9}|,{1,20}|\"|\"\"|\r\n|\n{1,3}| |é){0,90}") {
            let [portable, avx2, avx512] = [128, 256, 512].map(|width| {
                let mut rows = Rows::new(Dialect { delimiter: ',', quote: b'"' });
                lanes::run(Scanning { rows: &mut rows, text: &text, from: 0, is_complete: true }, width);
                let cells = |row: Row| (row.line, row.cells().map(String::from).collect::<Vec<_>>());
                rows.filled(&text, Cursor::at(1)).map(cells).collect::<Vec<_>>()
            });
            prop_assert_eq!(&avx2, &portable);
            prop_assert_eq!(&avx512, &portable);
        }
    }
}
