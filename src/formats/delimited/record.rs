//! Turns one row into the values of one record, and tells by its tag which record that may be.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;

use super::opening::HeaderRow;
use super::row::{Cell, Row, unescape};
use crate::formats::cell::{CellReader, CellRules, Unsettled};
use crate::formats::{Batch, Layout, RecordLayout};
use crate::map::Fallback;
use crate::value::quoted;

/// The records that each tag may mean, the deepest first, so that the nearest open parent wins.
pub struct Tags {
    /// A tag that is ignored means no record.
    tagged: HashMap<String, Vec<usize>>,
    untagged: Vec<usize>,
}

impl Tags {
    pub fn of(layout: &Layout) -> Self {
        let mut order: Vec<usize> = (0..layout.records.len()).collect();
        order.sort_by_key(|number| (!layout.records[*number].has_test, Reverse(layout.records[*number].depth)));
        let mut tagged: HashMap<_, _> = layout.ignore.iter().map(|tag| (tag.trim().to_owned(), Vec::new())).collect();
        let mut untagged = Vec::new();
        for number in order {
            match layout.records[number].tag.trim() {
                "" => untagged.push(number),
                tag => tagged.entry(tag.to_owned()).or_default().push(number),
            }
        }
        Self { tagged, untagged }
    }

    /// `None` for a tag that is neither declared nor ignored.
    pub fn records(&self, cell: &str) -> Option<&[usize]> {
        let tag = cell.trim();
        let in_other_case = || {
            let mut matches = self.tagged.iter().filter(|(known, _)| known.eq_ignore_ascii_case(tag));
            matches.next().filter(|_| matches.next().is_none()).map(|(_, records)| records)
        };
        let untagged = Some(&self.untagged).filter(|records| !records.is_empty());
        self.tagged.get(tag).or(untagged).or_else(in_other_case).map(Vec::as_slice)
    }

    pub fn unknown(&self, cell: &str) -> String {
        let mut known: Vec<String> = self.tagged.keys().map(|tag| quoted(tag)).collect();
        known.sort();
        format!("the tag {} is neither declared nor in `ignore`; those are {}", quoted(cell), known.join(", "))
    }
}

pub struct RecordReader {
    /// Each field's column and reader.
    pub(super) fields: Vec<(usize, CellReader)>,
    /// The fewest cells that a row may have.
    least: usize,
    /// The header's cells, if there is one.
    most: Option<usize>,
    /// With this many cells or more, every field has one.
    enough: usize,
    /// The delimiter, in a file that has a space after each.
    spaced: Option<char>,
    unescaped: String,
}

/// Whether an unquoted cell starts at `start` with a space.
fn has_space(text: &str, start: usize, delimiter: char) -> bool {
    delimiter != ' ' && text[..start].ends_with(delimiter) && text[start..].starts_with(' ')
}

impl RecordReader {
    pub fn new(record: &RecordLayout, header: Option<&HeaderRow>, rules: &CellRules) -> Self {
        let column = |index: usize| header.map_or(index, |header| header.columns[index]);
        let fields = record.fields.iter().enumerate();
        let fields: Vec<_> =
            fields.map(|(index, field)| (column(index), CellReader::new(field, index, rules))).collect();
        let needed = fields.iter().map(|(column, _)| column + 1).max().unwrap_or(0);
        let may_be_left_off = |fallback: &Fallback| matches!(fallback, Fallback::Keep | Fallback::Value(_));
        let least = match header {
            Some(row) => row.header.named_width().max(needed),
            None => {
                record.fields.iter().rposition(|field| !may_be_left_off(&field.on_empty)).map_or(0, |last| last + 1)
            }
        };
        let most = header.map(|row| row.header.names.len());
        Self { fields, least, most, enough: least.max(needed), spaced: None, unescaped: String::new() }
    }

    /// Where the header is typed as `id, name, city`, the space belongs to the delimiter in every row.
    pub fn follow_spacing(&mut self, header: &Row, text: &str, delimiter: char) {
        let is_spaced = |column| matches!(header.cell(column), Cell::Slice(at) if has_space(text, at.start, delimiter));
        if header.width() > 1 && (1..header.width()).all(is_spaced) {
            // No row is plain enough for the short way.
            (self.spaced, self.enough) = (Some(delimiter), usize::MAX);
        }
    }

    /// The numbers of cells with which a row needs no care.
    #[inline]
    pub fn widths(&self) -> RangeInclusive<usize> {
        self.enough..=self.most.unwrap_or(usize::MAX)
    }

    pub fn has_one_column(&self) -> bool {
        self.enough == 1
    }

    pub fn observe(&mut self, row: &Row) {
        if self.misshape(row).is_none() {
            for (column, reader) in self.fields.iter_mut().filter(|(_, reader)| reader.has_convention()) {
                reader.observe(&row.cell_text(*column));
            }
        }
    }

    /// Adds the record's values and faults to `batch`. `text` is what `row` lies in.
    #[inline(always)]
    pub fn read(&mut self, row: &Row, text: &Arc<String>, batch: &mut Batch) -> Result<(), Unsettled> {
        if !row.is_plain || !self.widths().contains(&row.width()) {
            return self.read_with_care(row, text, batch);
        }
        let mut outcome = Ok(());
        for (column, reader) in &mut self.fields {
            if let Err(unsettled) = reader.push_slice(text, row.plain_cell(*column), batch) {
                outcome = outcome.and(Err(unsettled));
            }
        }
        outcome
    }

    #[inline(never)]
    fn read_with_care(&mut self, row: &Row, text: &Arc<String>, batch: &mut Batch) -> Result<(), Unsettled> {
        if let Some(message) = self.misshape(row) {
            // The cells may be in the wrong columns, so their types would only add false faults.
            let cells = self.fields.iter().map(|(column, _)| row.cell_text(*column));
            batch.values.extend(cells.map(|cell| if cell.is_empty() { Default::default() } else { (*cell).into() }));
            batch.add_fault(None, message);
            return Ok(());
        }
        let mut outcome = Ok(());
        for (column, reader) in &mut self.fields {
            outcome = outcome.and(match row.cell(*column) {
                Cell::Slice(range) if self.spaced.is_some_and(|delimiter| has_space(text, range.start, delimiter)) => {
                    reader.push_slice(text, range.start + 1..range.end, batch)
                }
                Cell::Slice(range) | Cell::Broken(range) => reader.push_slice(text, range, batch),
                Cell::Escaped(range) => {
                    self.unescaped.clear();
                    unescape(&text[range], row.dialect.quote, &mut self.unescaped);
                    reader.push(&self.unescaped, batch)
                }
            });
        }
        outcome
    }

    /// What is wrong with the row as a whole.
    fn misshape(&self, row: &Row) -> Option<String> {
        let cells = |count: usize| if count == 1 { "1 cell".to_owned() } else { format!("{count} cells") };
        if let Some(column) = row.broken_cell() {
            let cell = quoted(&row.cell_text(column));
            let advice = "a quote inside quotes is written twice";
            return Some(format!("cell {} has text after its closing quote: {cell}; {advice}", column + 1));
        }
        if row.width() < self.least {
            let whose = if self.most.is_some() { "the header has" } else { "the record needs" };
            return Some(format!("the row has {}, and {whose} {}", cells(row.width()), self.least));
        }
        let filled = self.most.filter(|most| row.width() > *most).map(|_| row.filled_width())?;
        (filled > self.least).then(|| {
            let (extra, advice) = (quoted(&row.cell_text(filled - 1)), "a cell that holds the delimiter needs quotes");
            format!("the row has {}, and the header has {}: {extra} has no column; {advice}", cells(filled), self.least)
        })
    }
}
