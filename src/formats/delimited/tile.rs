//! Reads the ordinary rows of a table some dozens at a time, column by column, so that a column's type is looked at
//! once for all of them.

use std::ops::Range;
use std::sync::Arc;

use super::MAX_ROW_BYTES;
use super::record::RecordReader;
use super::row::{unescape, unquoted};
use super::scan::{Cursor, Dialect, Rows};
use crate::formats::cell::Ranges;
use crate::formats::{Batch, Node, ReadError};
use crate::value::Value;

/// One bit of a word for each.
const ROWS: usize = 64;

pub struct Tile {
    /// The bytes that show a row not to be blank.
    is_filling: [bool; 256],
    /// For each column: the rows in which it has doubled quotes.
    escaped: Vec<u64>,
    /// For each field: one of its cells has been in quotes.
    was_quoted: Vec<bool>,
    unescaped: String,
}

/// One cell of each row of a tile. Unless they may be `QUOTED`, one that is counts as missed.
#[derive(Clone, Copy)]
struct Column<'a, const QUOTED: bool> {
    text: &'a str,
    /// From the column's first cell in the text on.
    starts: &'a [u32],
    first_cells: &'a [u32],
    quote: u8,
}

impl<const QUOTED: bool> Ranges for Column<'_, QUOTED> {
    #[inline(always)]
    fn count(self) -> usize {
        self.first_cells.len()
    }

    #[inline(always)]
    fn usual_cell(self, row: usize) -> Option<Range<usize>> {
        let first = self.first_cells[row] as usize;
        let (next, start) = (*self.starts.get(first + 1)?, self.starts[first]);
        if QUOTED {
            return Some(unquoted(self.text, [start, next], self.quote));
        }
        (*self.text.as_bytes().get(start as usize)? != self.quote).then_some(start as usize..next as usize - 1)
    }
}

impl Tile {
    pub fn new(Dialect { delimiter, quote }: Dialect) -> Option<Self> {
        let delimiter = u8::try_from(delimiter).ok().filter(u8::is_ascii)?;
        let is_filling = std::array::from_fn(|byte| byte > 0x20 && ![delimiter, quote].contains(&(byte as u8)));
        Some(Self { is_filling, escaped: Vec::new(), was_quoted: Vec::new(), unescaped: String::new() })
    }

    /// Adds the ordinary rows at `cursor` to `batch`, and says whether there were any.
    pub fn read(
        &mut self,
        rows: &Rows,
        text: &Arc<String>,
        cursor: &mut Cursor,
        record: &mut RecordReader,
        batch: &mut Batch,
    ) -> Result<bool, ReadError> {
        let (first_node, first_value, first_fault) = (batch.nodes.len(), batch.values.len(), batch.faults.len());
        let (mut first_cells, fields, quote) = ([0; ROWS], record.fields.len(), rows.dialect.quote);
        let count = self.gather(rows, text, cursor, record, batch, &mut first_cells);
        if count == 0 {
            return Ok(false);
        }
        let first_cells = &first_cells[..count];
        self.was_quoted.resize(fields, false);
        self.escaped.clear();
        self.escaped.resize(*record.widths().start(), 0);
        for cell in rows.pass_doubled(cursor) {
            let row = first_cells.partition_point(|first| first <= cell) - 1;
            self.escaped.get_mut((cell - first_cells[row]) as usize).into_iter().for_each(|rows| *rows |= 1 << row);
        }

        Value::push_nulls(&mut batch.values, count * fields);
        let mut unsettled = None;
        for (field, (column, reader)) in record.fields.iter_mut().enumerate() {
            let (starts, values) = (rows.starts_from(*column), &mut batch.values[first_value + field..]);
            let escaped = self.escaped[*column];
            let mut due = escaped
                | if self.was_quoted[field] {
                    reader.fill_column(text, Column::<true> { text, starts, first_cells, quote }, values, fields)
                } else {
                    reader.fill_column(text, Column::<false> { text, starts, first_cells, quote }, values, fields)
                };
            while due != 0 {
                let row = due.trailing_zeros() as usize;
                due &= due - 1;
                let bounds = [0, 1].map(|next| starts[first_cells[row] as usize + next]);
                let cell = unquoted(text, bounds, quote);
                self.was_quoted[field] |= cell.start > bounds[0] as usize;
                let (node, place) = (first_node + row, &mut batch.values[first_value + row * fields + field]);
                let read = if escaped & (1 << row) == 0 {
                    reader.read_slice_into((text, cell), place, node, &mut batch.faults)
                } else {
                    self.unescaped.clear();
                    unescape(&text[cell], quote, &mut self.unescaped);
                    reader.read_into(&self.unescaped, place, node, &mut batch.faults)
                };
                if let Err(why) = read
                    && unsettled.as_ref().is_none_or(|(earlier, _)| node < *earlier)
                {
                    unsettled = Some((node, why));
                }
            }
        }
        batch.faults[first_fault..].sort_by_key(|fault| fault.node);
        let Some((node, why)) = unsettled else { return Ok(true) };
        let Node { first_value, line, .. } = batch.nodes[node];
        batch.nodes.truncate(node);
        batch.drop_unclaimed(first_value as usize);
        Err(why.at(line))
    }

    /// Adds a node for each ordinary row, and returns how many there are.
    #[inline(never)]
    fn gather(
        &self,
        rows: &Rows,
        text: &str,
        cursor: &mut Cursor,
        record: &RecordReader,
        batch: &mut Batch,
        first_cells: &mut [u32; ROWS],
    ) -> usize {
        let is_ordinary = |row: &Range<usize>| {
            let is_filling = |byte: &u8| self.is_filling[usize::from(*byte)];
            row.len() <= MAX_ROW_BYTES && text.as_bytes()[row.clone()].iter().any(is_filling)
        };
        let (mut at, widths, fields) = (*cursor, record.widths(), record.fields.len() as u32);
        let (first_node, first_value, mut count) = (batch.nodes.len() as u32, batch.values.len() as u32, 0);
        while count < ROWS
            && let Some((first_cell, raw)) = rows.next_regular(text, &mut at, &widths, is_ordinary)
        {
            first_cells[count] = first_cell as u32;
            batch.nodes.push(Node {
                record: 0,
                first_value: first_value + count as u32 * fields,
                end: first_node + count as u32 + 1,
                line: at.line - 1,
                raw: raw.start as u32..raw.end as u32,
            });
            count += 1;
        }
        *cursor = at;
        count
    }
}
