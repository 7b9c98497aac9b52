//! The parents that a dataset's loop begins and ends as it goes, where a flat source fills nested records.

use super::datasets::Outer;
use super::walk::Walk;
use super::{Flow, Presence, Run};
use crate::engine::dataset::{Dataset, DatasetId};
use crate::engine::input::Instance;
use crate::engine::schema::RecordId;
use crate::script::Interrupt;
use crate::value::ValueError;

/// A dataset's loop in progress.
#[derive(Clone, Default)]
pub(super) struct Loop {
    /// How many of its masters are open.
    pub open: usize,
    /// Under a master: the source record before this one, and its ancestors.
    previous: Vec<Instance>,
}

impl<'a> Run<'a> {
    /// The datasets among a master's children that come before the one that leads it, and those after.
    fn siblings(&self, id: DatasetId, level: usize) -> (&'a Dataset, &'a Dataset, [&'a [DatasetId]; 2]) {
        let datasets = &self.plan.datasets;
        let [master, leader] = [level, level + 1].map(|level| datasets[id].levels[level]);
        let mut parts = datasets[master].children.split(|child| *child == leader);
        (&datasets[master], &datasets[leader], [(); 2].map(|()| parts.next().unwrap_or_default()))
    }

    /// Maps the open source record at the lowest level, after ending and beginning the masters that it calls for.
    pub(super) fn map_under_masters(&mut self, id: DatasetId, walk: &mut Walk, record: RecordId, marks: usize) -> Flow {
        let (plan, mut is_first) = (self.plan, false);
        let levels = &plan.datasets[id].levels;
        // An error has undone what an ancestor of the source record wrote.
        while let Some(level) = self.loops[id].open.checked_sub(1)
            && let master = &plan.datasets[levels[level]]
            && self.targets[master.record].occurrence.is_none()
        {
            let waiting = &mut self.ports[plan.schema.records[master.record].port].waiting;
            waiting.release(waiting.depth().saturating_sub(usize::from(!master.amended.is_empty())));
            self.loops[id].open = level;
        }
        let result = loop {
            let level = self.loops[id].open;
            let result = match levels.len() - level {
                1 => self.map_record(&plan.datasets[levels[level]], Some(walk)).map(|()| false),
                _ => self.outside_undo(walk, record, marks, |run, walk| run.begin_master(id, level, walk)),
            };
            match result {
                Ok(true) => is_first = true,
                Err(Interrupt::NextMaster) if is_first || level == 0 => {
                    let message = "ProcessMasterRecord was called on a parent's first child, which would never end";
                    break Err(self.fatal(ValueError::bad_argument(message).into()));
                }
                Err(Interrupt::NextMaster) => {
                    self.swap_with_previous(id, record);
                    let ended =
                        self.outside_undo(walk, record, marks, |run, walk| run.end_masters(id, level - 1, Some(walk)));
                    self.swap_with_previous(id, record);
                    ended?;
                }
                result => break result.map(drop),
            }
        };
        let previous = &mut self.loops[id].previous;
        previous.resize_with(plan.schema.records[record].depth + 1, Instance::default);
        for (kept, above) in previous.iter_mut().zip(plan.schema.lineage(record)) {
            let now = &self.seen[above].instance;
            kept.move_to(&now.batch, now.index, now.position);
        }
        result
    }

    /// A master ends while its last source record is the one seen.
    fn swap_with_previous(&mut self, id: DatasetId, record: RecordId) {
        for (kept, above) in self.loops[id].previous.iter_mut().zip(self.plan.schema.lineage(record)) {
            std::mem::swap(kept, &mut self.seen[above].instance);
        }
    }

    /// Like a group event, a master belongs to no one source record: it stays if that fails, and its errors fail the run.
    fn outside_undo<T>(
        &mut self,
        walk: &mut Walk,
        record: RecordId,
        marks: usize,
        work: impl FnOnce(&mut Self, &mut Walk) -> Flow<T>,
    ) -> Flow<T> {
        self.undo.release(marks);
        let result = match work(self, walk) {
            Err(error @ Interrupt::Error(_)) => Err(self.fatal(error)),
            result => result,
        };
        if self.plan.records[record].catches_errors {
            self.mark(walk.port, record);
        }
        result
    }

    /// Says whether the master was written.
    fn begin_master(&mut self, id: DatasetId, level: usize, walk: &mut Walk) -> Flow<bool> {
        let (master, leader, [before, _]) = self.siblings(id, level);
        if !self.begin_record(master)? {
            return Ok(false);
        }
        self.loops[id].open = level + 1;
        self.map_datasets(before, Some(walk))?;
        self.run_hook(&leader.on_start, true).and(Ok(true))
    }

    /// Ends the open masters beneath the first `kept`.
    fn end_masters(&mut self, id: DatasetId, kept: usize, mut outer: Outer<'_>) -> Flow {
        (kept..self.loops[id].open).rev().try_for_each(|level| {
            let (master, leader, [_, after]) = self.siblings(id, level);
            self.loops[id].open = level;
            if self.targets[master.record].occurrence.is_none() {
                return Ok(());
            }
            self.run_hook(&leader.on_end, true)?;
            self.map_datasets(after, outer.as_deref_mut())?;
            self.end_record(master)
        })
    }

    /// After the loop, its last source record is opened again for them.
    #[inline]
    pub(super) fn end_last_masters(&mut self, id: DatasetId, link: RecordId, outer: Outer<'_>) -> Flow {
        if self.loops[id].open == 0 {
            return Ok(());
        }
        let closed: Vec<_> = self.plan.schema.lineage(link).map(|above| (above, self.seen[above].presence)).collect();
        self.swap_with_previous(id, link);
        closed.iter().for_each(|(above, _)| self.seen[*above].presence = Presence::Open);
        let result = self.end_masters(id, 0, outer);
        self.swap_with_previous(id, link);
        closed.into_iter().for_each(|(above, presence)| self.seen[above].presence = presence);
        result
    }
}
