use super::Sink;
use crate::engine::{Failure, Origin};
use crate::formats::{Bound, Records};
use crate::value::Value;

/// A written record. Its values are its fields, then what [`Writing`](crate::engine::plan::Writing) adds.
#[derive(Clone, Copy, Debug)]
pub(in crate::engine) struct Row {
    /// Its number in the target's layout.
    pub record: u32,
    pub writing: u32,
    pub origin: Origin,
}

#[derive(Debug, Default)]
pub(in crate::engine) struct Rows {
    /// Each with the index after its last value.
    rows: Vec<(Row, usize)>,
    values: Vec<Value>,
}

/// Asks for some cache lines that lie a little after the end of `items`. Another core has often read them last, and a
/// store that waits for them holds up the next text that script joins.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn claim_ahead<T>(items: &[T], lines: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..lines {
        let ahead = items.as_ptr_range().end.wrapping_byte_add(64 * (32 + line));
        // SAFETY: a prefetch changes nothing, and cannot fault at any address.
        unsafe { std::arch::asm!("prefetchw [{}]", in(reg) ahead, options(nostack, preserves_flags, readonly)) };
    }
}

impl Rows {
    #[inline]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn push(&mut self, row: Row, values: impl Iterator<Item = Value>) {
        self.values.extend(values);
        self.rows.push((row, self.values.len()));
    }

    /// Adds a row of Nulls, to be filled in.
    #[inline(always)]
    pub fn push_nulls(&mut self, row: Row, count: usize) -> &mut [Value] {
        claim_ahead(&self.rows, 1);
        claim_ahead(&self.values, 3);
        // Piece by piece, since the origin was stored that way a moment ago, and a wider load would wait for it.
        let (own, _) = self.rows.push_mut((Row { origin: Origin::default(), ..row }, self.values.len() + count));
        own.origin.event = row.origin.event;
        if let Some((port, ordinal)) = row.origin.row {
            own.origin.row = Some((port, ordinal));
        }
        Value::push_nulls(&mut self.values, count)
    }

    /// Adds a row of `values`, and leaves Nulls in their place.
    #[inline]
    pub fn take_from(&mut self, row: Row, values: &mut Vec<Value>) {
        let count = values.len();
        self.values.append(values);
        values.extend((0..count).map(|_| Value::Null));
        self.rows.push((row, self.values.len()));
    }

    fn start_of(&self, row: usize) -> usize {
        row.checked_sub(1).map_or(0, |before| self.rows[before].1)
    }

    pub fn truncate(&mut self, rows: usize) {
        self.rows.truncate(rows);
        let kept = self.start_of(self.rows.len());
        Value::truncate_all(&mut self.values, kept);
    }

    /// The number of the last row that a writing made.
    pub fn last_of(&self, writing: u32) -> Option<usize> {
        self.rows.iter().rposition(|(row, _)| row.writing == writing)
    }

    /// Empty where there is no such row.
    pub fn values_mut(&mut self, row: usize) -> &mut [Value] {
        let span = self.rows.get(row).map_or(0..0, |(_, end)| self.start_of(row)..*end);
        &mut self.values[span]
    }

    /// All of them as a writer takes them. `bounds` is room for that.
    pub fn records<'a>(&'a self, bounds: &'a mut Vec<Bound>) -> Records<'a> {
        let mut start = 0;
        bounds.clear();
        bounds.extend(self.rows.iter().map(|(row, end)| {
            let width = (end - std::mem::replace(&mut start, *end)) as u32;
            Bound { record: row.record, width }
        }));
        Records { bounds, values: &self.values }
    }

    /// The rows from number `first` on.
    pub fn from(&self, first: usize) -> impl Iterator<Item = (Row, &[Value])> {
        let mut start = self.start_of(first);
        self.rows[first..].iter().map(move |(row, end)| (*row, &self.values[std::mem::replace(&mut start, *end)..*end]))
    }
}

impl Sink for Rows {
    type Output = Self;

    fn take(&mut self, row: Row, values: &[Value]) -> Result<(), Failure> {
        self.push(row, values.iter().map(Value::detached));
        Ok(())
    }

    fn finish(self) -> Result<Self, Failure> {
        Ok(self)
    }
}
