//! Reads the spelling that nearly all of a column's cells have, with no further thought.

use std::ops::Range;
use std::sync::Arc;

use super::{CellReader, MARKS, Unsettled};
use crate::formats::{Batch, Fault, FieldLayout};
use crate::value::number::{self, scaled};
use crate::value::spelling::{DecimalMark, iso_date, plain_units, units_in_one_word};
use crate::value::{Text, Type, Value};

#[derive(Clone, Copy)]
pub(super) enum Shortcut {
    Text,
    Integer,
    Decimal,
    Implied(u32),
    Date,
    None,
}

impl Shortcut {
    pub fn of(field: &FieldLayout, kind: Type) -> Self {
        match kind {
            Type::Text => Self::Text,
            _ if field.mask.is_some() || field.scale.is_some() => Self::None,
            Type::Decimal if let Some(places @ ..=number::MAX_SCALE) = field.implied => Self::Implied(places),
            _ if field.implied.is_some() => Self::None,
            Type::Integer => Self::Integer,
            Type::Decimal => Self::Decimal,
            Type::Date => Self::Date,
            _ => Self::None,
        }
    }
}

/// Where some cells of a column lie in the input.
pub trait Ranges: Copy {
    fn count(self) -> usize;

    /// `None` for a cell that takes more work to find.
    fn usual_cell(self, index: usize) -> Option<Range<usize>>;
}

/// What the shortcuts need to know of a column and its input, in a form that stays in registers.
#[derive(Clone, Copy)]
struct Cells<'a> {
    buffer: &'a Arc<String>,
    text: &'a str,
    null: &'a str,
    /// Once the column has settled it.
    mark: Option<DecimalMark>,
    is_empty_null: bool,
}

impl Cells<'_> {
    /// Fills a place that holds Null, where that takes no call.
    #[inline(always)]
    fn read_quickly(self, shortcut: Shortcut, range: Range<usize>, place: &mut Value) -> Option<()> {
        let length = range.end.wrapping_sub(range.start);
        if length == 0 || length == self.null.len() {
            return (length == 0 && self.is_empty_null).then_some(());
        }
        match shortcut {
            Shortcut::Text => return place.fill_with_short(self.text, range),
            Shortcut::Date => {
                let date = iso_date(self.text.as_bytes().get(range)?)?;
                place.fill_null(|| Value::Date(date));
            }
            Shortcut::None => return None,
            _ => self.put_number(shortcut, units_in_one_word(self.text, range, self.mark(shortcut))?, place),
        }
        Some(())
    }

    /// As [`Self::read_quickly`], for what is long, has a sign, or is as long as the text for Null.
    fn read_plainly(self, shortcut: Shortcut, range: Range<usize>, place: &mut Value) -> Option<()> {
        let text = &self.text[range.clone()];
        match shortcut {
            _ if text.is_empty() || text == self.null => return self.is_empty_null.then_some(()),
            Shortcut::Text => place.fill_null(|| Value::Text(Text::slice_of(self.buffer, range))),
            Shortcut::Date | Shortcut::None => return None,
            _ => {
                let mark = self.mark(shortcut);
                let units = plain_units(text, mark.unwrap_or_default())?;
                self.put_number(shortcut, Some(units).filter(|(_, places)| mark.is_some() || *places == 0)?, place);
            }
        }
        Some(())
    }

    #[inline(always)]
    fn mark(self, shortcut: Shortcut) -> Option<DecimalMark> {
        if let Shortcut::Decimal = shortcut { self.mark } else { None }
    }

    #[inline(always)]
    fn put_number(self, shortcut: Shortcut, (units, places): (i64, u32), place: &mut Value) {
        match shortcut {
            Shortcut::Integer => place.fill_null(|| Value::Integer(units)),
            Shortcut::Implied(places) => place.fill_null(|| Value::Decimal(scaled(units, places))),
            _ => place.fill_null(|| Value::Decimal(scaled(units, places))),
        }
    }

    #[inline(always)]
    fn read_all(self, shortcut: Shortcut, ranges: impl Ranges, values: &mut [Value], stride: usize) -> u64 {
        let (mut missed, mut at) = (0, 0);
        for index in 0..ranges.count() {
            let is_read = match ranges.usual_cell(index) {
                Some(range) => self.read_quickly(shortcut, range, &mut values[at]).is_some(),
                None => false,
            };
            if !is_read {
                std::hint::cold_path();
                missed |= 1 << index;
            }
            at += stride;
        }
        missed
    }
}

impl CellReader {
    #[inline(always)]
    fn cells<'a>(&'a self, buffer: &'a Arc<String>) -> Cells<'a> {
        let is_empty_null = self.field.on_empty.is_null() && !self.field.required;
        let mark = self.convention.settled.map(|settled| MARKS[settled & 1]);
        Cells { buffer, text: buffer, null: &self.rules.null, mark, is_empty_null }
    }

    /// Adds the value of `buffer[range]` to the record that is being read, without copying long text.
    #[inline(always)]
    pub fn push_slice(
        &mut self,
        buffer: &Arc<String>,
        range: Range<usize>,
        batch: &mut Batch,
    ) -> Result<(), Unsettled> {
        let place = &mut Value::push_nulls(&mut batch.values, 1)[0];
        match self.cells(buffer).read_quickly(self.shortcut, range.clone(), place) {
            Some(()) => Ok(()),
            None => self.read_slice_into((buffer, range), place, batch.nodes.len(), &mut batch.faults),
        }
    }

    /// As [`Self::read_into`], for a slice and a place that holds Null.
    #[inline(never)]
    pub fn read_slice_into(
        &mut self,
        (buffer, range): (&Arc<String>, Range<usize>),
        place: &mut Value,
        node: usize,
        faults: &mut Vec<Fault>,
    ) -> Result<(), Unsettled> {
        match self.cells(buffer).read_plainly(self.shortcut, range.clone(), place) {
            Some(()) => Ok(()),
            None => self.read_into(&buffer[range], place, node, faults),
        }
    }

    /// Reads up to 64 cells of `buffer` into each `stride`th of `values`, which are Null. Returns a bit for each that
    /// is left to [`Self::read_slice_into`]. What it reads means the same whatever those turn out to be.
    #[inline(never)]
    pub fn fill_column(&self, buffer: &Arc<String>, ranges: impl Ranges, values: &mut [Value], stride: usize) -> u64 {
        let cells = self.cells(buffer);
        // Each arm is a loop of its own.
        match self.shortcut {
            Shortcut::Text => cells.read_all(Shortcut::Text, ranges, values, stride),
            Shortcut::Integer => cells.read_all(Shortcut::Integer, ranges, values, stride),
            Shortcut::Decimal => cells.read_all(Shortcut::Decimal, ranges, values, stride),
            Shortcut::Date => cells.read_all(Shortcut::Date, ranges, values, stride),
            other => cells.read_all(other, ranges, values, stride),
        }
    }
}
