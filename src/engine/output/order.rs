//! Puts rows in document order: children under their parent in schema order, top-level records as written.
//!
//! A record's first kind of child can follow it at once. Each later kind waits in a lane until the parent closes.

use std::sync::Arc;

use super::tape::Tape;
use super::{Next, Row};
use crate::engine::Failure;
use crate::formats::Layout;
use crate::value::Value;

pub(super) struct Orderer {
    layout: Arc<Layout>,
    /// For each record: the record in whose lane its rows go.
    lane_of: Vec<usize>,
    lanes: Vec<Tape>,
    /// The open top-level occurrences, as written. The first one's rows need not wait.
    open: Vec<Occurrence>,
}

struct Occurrence {
    record: usize,
    rows: Tape,
    /// What was written after it and is complete.
    followers: Tape,
}

impl Orderer {
    /// Rows are written in document order anyway where no record has two kinds of children.
    pub fn where_needed(layout: &Arc<Layout>) -> Option<Self> {
        let has_open_siblings = layout.top.len() > 1 && layout.top.len() < layout.records.len();
        (has_open_siblings || layout.records.iter().any(|record| record.children.len() > 1)).then(|| {
            let is_later_child =
                |record: &usize| layout.records[*record].parent.is_none_or(|parent| parent + 1 != *record);
            let lane_of =
                (0..layout.records.len()).map(|record| layout.lineage(record).find(is_later_child).unwrap_or(record));
            let lanes = layout.records.iter().map(|_| Tape::default()).collect();
            Self { layout: Arc::clone(layout), lane_of: lane_of.collect(), lanes, open: Vec::new() }
        })
    }

    pub fn push(&mut self, row: Row, values: &[Value], next: Next<'_>) -> Result<(), Failure> {
        let record = row.record as usize;
        self.close(record, next)?;
        let own = &self.layout.records[record];
        match self.open.last_mut() {
            Some(last) if own.parent.is_none() && own.children.is_empty() => return last.followers.push(row, values),
            _ if own.parent.is_none() && !own.children.is_empty() => {
                self.open.push(Occurrence { record, rows: Tape::default(), followers: Tape::default() });
            }
            _ => {}
        }
        self.put(self.lane_of[record], row, values, next)
    }

    fn put(&mut self, lane: usize, row: Row, values: &[Value], next: Next<'_>) -> Result<(), Failure> {
        if self.layout.records[lane].parent.is_some() {
            return self.lanes[lane].push(row, values);
        }
        match self.open.iter_mut().skip(1).find(|open| open.record == lane) {
            Some(open) => open.rows.push(row, values),
            None => next(row, values),
        }
    }

    /// Closes the occurrence of `record` that is open, if one is.
    fn close(&mut self, record: usize, next: Next<'_>) -> Result<(), Failure> {
        for index in 0..self.layout.records[record].children.len() {
            let child = self.layout.records[record].children[index];
            self.close(child, next)?;
            if !self.lanes[child].is_empty() {
                let mut lane = std::mem::take(&mut self.lanes[child]);
                lane.drain(&mut |row, values| self.put(self.lane_of[record], row, values, next))?;
                self.lanes[child] = lane;
            }
        }
        let Some(position) = self.open.iter().position(|open| open.record == record) else { return Ok(()) };
        let mut closed = self.open.remove(position);
        match position.checked_sub(1).map(|before| &mut self.open[before].followers) {
            Some(before) => [closed.rows, closed.followers]
                .iter_mut()
                .try_for_each(|tape| tape.drain(&mut |row, values| before.push(row, values))),
            None => {
                closed.followers.drain(next)?;
                self.open.first_mut().map_or(Ok(()), |first| first.rows.drain(next))
            }
        }
    }

    pub fn finish(mut self, next: Next<'_>) -> Result<(), Failure> {
        while let Some(first) = self.open.first() {
            self.close(first.record, next)?;
        }
        Ok(())
    }
}
