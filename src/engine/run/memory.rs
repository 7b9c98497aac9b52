//! Memory targets, whose written rows are read again as source records.

use std::sync::Arc;

use super::{Flow, Presence, Run};
use crate::engine::Failure;
use crate::engine::input::{Cursor, Held};
use crate::engine::output::{Pipeline, Row, Rows};
use crate::engine::schema::PortId;
use crate::formats::{Batch, Layout, Node};
use crate::value::Value;

/// Rows that leave a Memory target are only passed over at first, so that an undo can bring them back.
#[derive(Default)]
pub(super) struct Memory {
    /// The number of rows at the start that have left.
    pub consumed: usize,
    /// It changes with the content.
    pub version: u64,
    /// It changes when rows leave or move, and not when they are added or taken back.
    pub removals: u64,
    /// Each reading gives its records new ordinals, so that nothing kept from an earlier one is mistaken for them.
    next_ordinal: u64,
}

impl Memory {
    pub fn rewind(&mut self, consumed: usize, has_lost_rows: bool) {
        self.version += u64::from(has_lost_rows);
        if consumed != self.consumed {
            self.consume_to(consumed);
        }
    }

    fn consume_to(&mut self, consumed: usize) {
        self.consumed = consumed;
        self.version += 1;
        self.removals += 1;
    }
}

/// Rows in document order as a batch, up to `max` top-level records. In a trace, also the step that wrote each.
fn batch_of<'v>(layout: &Layout, rows: impl Iterator<Item = (Row, &'v [Value])>, max: u64) -> (Batch, Vec<u64>) {
    let mut steps = Vec::new();
    let (mut batch, mut open, mut trees) = (Batch::default(), Vec::<usize>::new(), 0);
    for (row, values) in rows {
        let record = &layout.records[row.record as usize];
        trees += u64::from(record.depth == 0);
        if trees > max {
            break;
        }
        steps.extend(row.origin.step());
        open.truncate(record.depth);
        open.push(batch.nodes.len());
        let (first_value, line) = (batch.values.len() as u32, batch.nodes.len() as u64 + 1);
        batch.nodes.push(Node { record: row.record, first_value, end: 0, line, raw: 0..0 });
        batch.values.extend_from_slice(&values[..record.fields.len()]);
        open.iter().for_each(|node| batch.nodes[*node].end = line as u32);
    }
    (batch, steps)
}

impl Run<'_> {
    /// The rows from number `first` on, completed and in order, unless they are so as they stand.
    fn settled_rows(&self, port: PortId, first: usize) -> Result<Option<Rows>, Failure> {
        let mut pipeline = Pipeline::new(self.shared_plan, port, self.control, Rows::default());
        if pipeline.is_direct() {
            return Ok(None);
        }
        pipeline.push(&self.ports[port].rows, first)?;
        pipeline.finish(&self.totals).map(Some)
    }

    fn cursor_over(&mut self, port: PortId, mut batch: Batch, steps: Vec<u64>) -> Cursor {
        if self.is_watched() {
            self.watch_memory(port, self.ports[port].memory.next_ordinal, steps);
        }
        let memory = &mut self.ports[port].memory;
        (batch.file, batch.first_ordinal) = (self.plan.schema.ports[port].name.as_str().into(), memory.next_ordinal);
        memory.next_ordinal += batch.nodes.len() as u64;
        let batches = if batch.nodes.is_empty() { Vec::new() } else { vec![Arc::new(batch)] };
        Cursor::over(&Arc::new(Held { batches, ..Held::default() }))
    }

    /// What a Memory target holds, or during its walk what is walked.
    pub(super) fn view_memory(&mut self, port: PortId) -> Result<Cursor, Failure> {
        if let Some(walked) = &self.ports[port].source.held {
            return Ok(Cursor::over(walked));
        }
        let state = &self.ports[port];
        let first = self.skipped_memory_rows.unwrap_or(state.memory.consumed);
        let settled = self.settled_rows(port, first)?;
        let rows = settled.as_ref().map_or_else(|| state.rows.from(first), |rows| rows.from(0));
        let (batch, steps) = batch_of(&self.plan.schema.ports[port].layout, rows, u64::MAX);
        Ok(self.cursor_over(port, batch, steps))
    }

    /// The records for a walk, which leave the target unless they are preserved.
    pub(super) fn take_memory(&mut self, port: PortId, max: Option<u64>, preserve: bool) -> Result<Cursor, Failure> {
        let (layout, first) = (&self.plan.schema.ports[port].layout, self.ports[port].memory.consumed);
        let settled = self.settled_rows(port, first)?;
        let state = &mut self.ports[port];
        let rows = settled.as_ref().map_or_else(|| state.rows.from(first), |rows| rows.from(0));
        let (batch, steps) = batch_of(layout, rows, max.unwrap_or(u64::MAX));
        state.memory.version += 1;
        if !preserve {
            state.memory.consume_to(if settled.is_some() { state.rows.len() } else { first + batch.nodes.len() });
            for (row, values) in settled.iter().flat_map(|rows| rows.from(batch.nodes.len())) {
                state.rows.push(row, values.iter().cloned());
            }
            self.forget_memory_if_empty(port);
        }
        let mut cursor = self.cursor_over(port, batch, steps);
        let batches = cursor.has_next()?.then(|| Arc::clone(&cursor.batch)).into_iter().collect();
        self.ports[port].source.held = Some(Arc::new(Held { batches, ..Held::default() }));
        Ok(cursor)
    }

    pub(super) fn leave_memory(&mut self, port: PortId) {
        let info = &self.plan.schema.ports[port];
        if info.is_memory {
            self.ports[port].source.held = None;
            self.ports[port].memory.version += 1;
            info.top().for_each(|top| self.seen[top].presence = Presence::Absent);
        }
    }

    /// The `ClearRecordSet` action.
    pub(super) fn clear_memory(&mut self, port: PortId) -> Flow {
        let state = &mut self.ports[port];
        state.memory.consume_to(state.rows.len());
        self.forget_memory_if_empty(port);
        Ok(())
    }

    fn forget_memory_if_empty(&mut self, port: PortId) {
        if self.ports[port].memory.consumed < self.ports[port].rows.len() {
            return;
        }
        self.close_port(port);
        let schema = &self.plan.schema;
        for (index, _) in
            self.plan.totals.iter().enumerate().filter(|(_, total)| schema.records[total.record].port == port)
        {
            self.restart_total(index);
        }
        self.compact_memory(port);
    }

    /// Gives up the rows that have left, unless an undo may want them. A preview shows them.
    pub(super) fn compact_memory(&mut self, port: PortId) {
        let state = &mut self.ports[port];
        if self.undo.depth() == 0 && state.memory.consumed == state.rows.len() {
            state.memory.rewind(0, false);
            // It fails only in a preview, whose end reports that.
            drop(self.drain.drain(port, &mut state.rows, false));
        }
    }
}
