//! Takes back what a failed record's visit wrote and aggregated.
//!
//! A visit that may fail sets a mark. While any mark is set, rows stay where they can be cut back, and whatever else a
//! target holds is saved before it is first changed.

use super::Run;
use super::aggregates::Growth;
use super::dictionaries::Addition;
use super::targets::TargetRecord;
use crate::engine::fold::{Before, Index};
use crate::engine::schema::{PortId, RecordId};
use crate::formats::database;
use crate::value::Value;

enum Saved {
    Record(RecordId, TargetRecord),
    TotalFed(usize, Before),
    TotalRestarted(usize, Index),
    Monitor(usize, Option<Value>),
    Dictionary(Addition),
    Scan(Growth),
}

struct Mark {
    serial: u64,
    saved: usize,
    port: PortId,
    used: u64,
    /// The number of the next write to a database.
    position: u64,
}

/// How much a target held.
struct Extent {
    rows: usize,
    written: u64,
    consumed: usize,
}

#[derive(Default)]
pub(super) struct Undo {
    marks: Vec<Mark>,
    /// For each mark, one for each target.
    extents: Vec<Extent>,
    targets: usize,
    saved: Vec<Saved>,
    serial: u64,
}

impl Undo {
    #[inline]
    pub fn depth(&self) -> usize {
        self.marks.len()
    }

    pub fn database_marks(&self) -> impl Iterator<Item = database::Mark> {
        self.marks.iter().map(|mark| database::Mark { serial: mark.serial, position: mark.position })
    }

    /// Drops the marks above `depth`.
    #[inline]
    pub fn release(&mut self, depth: usize) {
        if self.marks.len() > depth {
            self.marks.truncate(depth);
            self.extents.truncate(depth * self.targets);
            if depth == 0 {
                self.saved.clear();
            }
        }
    }

    pub fn note(&mut self, addition: Addition) {
        self.saved.extend(self.marks.last().map(|_| Saved::Dictionary(addition)));
    }

    pub fn note_growth(&mut self, growth: Growth) {
        self.saved.extend(self.marks.last().map(|_| Saved::Scan(growth)));
    }

    /// Where a running total should note what it overwrites, if that may be undone.
    pub fn before_feeding(&mut self, total: usize) -> Option<&mut Before> {
        self.marks.last()?;
        self.saved.push(Saved::TotalFed(total, Before::new()));
        if let Some(Saved::TotalFed(_, before)) = self.saved.last_mut() { Some(before) } else { None }
    }
}

impl Run<'_> {
    pub(super) fn mark(&mut self, port: PortId, record: RecordId) {
        let (undo, targets) = (&mut self.undo, &self.ports[self.plan.map.sources.len()..]);
        undo.serial += 1;
        undo.targets = targets.len();
        undo.marks.push(Mark {
            serial: undo.serial,
            saved: undo.saved.len(),
            port,
            used: self.ports[port].counts.used,
            position: self.databases.position,
        });
        undo.extents.extend(targets.iter().map(|port| Extent {
            rows: port.rows.len(),
            written: port.written,
            consumed: port.memory.consumed,
        }));
        // Were a change not noticed again, the header that it wrote would be lost with the failed record.
        let monitors = &self.plan.records[record].monitors;
        undo.saved
            .extend(monitors.iter().map(|monitor| Saved::Monitor(*monitor, self.groups.monitored[*monitor].clone())));
    }

    /// Call it before a target record is changed.
    #[inline(always)]
    pub(super) fn save(&mut self, record: RecordId) {
        if !self.undo.marks.is_empty() {
            self.save_under_mark(record);
        }
    }

    fn save_under_mark(&mut self, record: RecordId) {
        let state = &mut self.targets[record];
        if let Some(mark) = self.undo.marks.last().filter(|mark| mark.serial != state.saved_under) {
            self.undo.saved.push(Saved::Record(record, state.clone()));
            state.saved_under = mark.serial;
        }
    }

    pub(super) fn restart_total(&mut self, total: usize) {
        let old = std::mem::take(&mut self.totals[total]);
        if self.undo.depth() > 0 {
            self.undo.saved.push(Saved::TotalRestarted(total, old));
        }
    }

    /// Returns to the mark above `depth`, if the visit got as far as setting one.
    pub(super) fn roll_back(&mut self, depth: usize) {
        self.is_used = false;
        let mark = self.undo.database_marks().nth(depth);
        if let Some(mark) = mark {
            self.watch_undo(mark.serial);
            self.undo_databases(mark);
        }
        let Some(mark) = self.undo.marks.get(depth) else { return };
        self.ports[mark.port].counts.used = mark.used;
        for saved in self.undo.saved.drain(mark.saved..).rev() {
            match saved {
                Saved::Record(record, old) => {
                    let present = std::mem::replace(&mut self.targets[record], old);
                    // An occurrence that was closed stays closed.
                    if present.occurrence != self.targets[record].occurrence {
                        self.targets[record].close();
                    }
                }
                Saved::TotalFed(total, before) => self.totals[total].restore(before),
                Saved::TotalRestarted(total, old) => self.totals[total] = old,
                Saved::Dictionary(addition) => addition.take_back(&mut self.dictionaries),
                Saved::Scan(growth) => growth.take_back(&mut self.scans),
                Saved::Monitor(monitor, value) => self.groups.monitored[monitor] = value,
            }
        }
        for (record, info) in self.plan.schema.records.iter().enumerate() {
            if info.parent.is_some_and(|parent| self.targets[parent].occurrence.is_none()) {
                self.targets[record].was_written = false;
            }
        }
        let extents = &self.undo.extents[depth * self.undo.targets..];
        for (port, extent) in self.ports[self.plan.map.sources.len()..].iter_mut().zip(extents) {
            port.memory.rewind(extent.consumed, extent.rows != port.rows.len());
            port.rows.truncate(extent.rows);
            port.written = extent.written;
        }
        self.undo.release(depth);
    }
}
