//! Fills targets by pulling: each linked record loops over its source records, which are visited as a walk visits them.

use super::walk::Walk;
use super::write::LOT_VALUES;
use super::{Flow, Phase, Presence, Run, Seen};
use crate::engine::dataset::{Dataset, DatasetId};
use crate::engine::input::Instance;
use crate::engine::schema::RecordId;
use crate::formats::Node;
use crate::script::Interrupt;
use crate::value::ValueError;

/// The walk of the nearest loop around a dataset, whose cursor that one may be able to use.
type Outer<'w> = Option<&'w mut Walk>;

/// A dataset's loop in progress.
#[derive(Clone, Default)]
pub(super) struct Loop {
    /// How many of its masters are open.
    open: usize,
    /// Under a master: the source record before this one, and its ancestors.
    previous: Vec<Instance>,
}

impl<'a> Run<'a> {
    pub(super) fn fill_targets(&mut self) -> Flow {
        for own in &self.plan.ports {
            self.map_datasets(&own.datasets, None).or_else(|interrupt| self.outside_record(interrupt))?;
        }
        Ok(())
    }

    #[inline]
    fn map_datasets(&mut self, datasets: &[DatasetId], mut outer: Outer<'_>) -> Flow {
        datasets.iter().try_for_each(|id| match self.phase {
            Phase::Running => self.map_dataset(*id, outer.as_deref_mut()),
            _ => Ok(()),
        })
    }

    fn map_dataset(&mut self, id: DatasetId, mut outer: Outer<'_>) -> Flow {
        let dataset = &self.plan.datasets[id];
        let port = self.plan.schema.records[dataset.record].port;
        self.run_hook(&dataset.on_start, true)?;
        let holds = self.ports[port].waiting.depth();
        let result = match dataset.link {
            Some(link) => {
                self.loops[id].open = 0;
                self.pull(id, link, outer.as_deref_mut()).and_then(|()| self.end_last_masters(id, link, outer))
            }
            // An event has written the one that there can be.
            None if !self.plan.schema.records[dataset.record].repeats && self.targets[dataset.record].was_written => {
                self.map_datasets(&dataset.children, outer)
            }
            None => match self.map_record(dataset, outer) {
                Err(Interrupt::EndDataset) => Ok(()),
                result => result,
            },
        };
        self.ports[port].waiting.release(holds);
        result?;
        self.run_hook(&dataset.on_end, true)
    }

    /// One record with its children.
    #[inline(always)]
    fn map_record(&mut self, dataset: &'a Dataset, outer: Outer<'_>) -> Flow {
        if dataset.after_detail.is_none() && dataset.children.is_empty() {
            return self.output(dataset.writing, false);
        }
        let port = self.plan.schema.records[dataset.record].port;
        let holds = self.ports[port].waiting.depth();
        if !self.begin_record(dataset)? {
            return Ok(());
        }
        let result = self.map_datasets(&dataset.children, outer).and_then(|()| self.end_record(dataset));
        self.ports[port].waiting.release(holds);
        result
    }

    /// Writes a record, unless its `before_map` skips it. A row that will be amended is held until `end_record`.
    fn begin_record(&mut self, dataset: &'a Dataset) -> Flow<bool> {
        let info = &self.plan.schema.records[dataset.record];
        // A record with no children is never open, so it must be told to keep its values for `after_detail_map`.
        let keeps_values = dataset.after_detail.is_some() && info.children.is_empty();
        let holds = self.ports[info.port].waiting.depth();
        if !dataset.amended.is_empty() {
            self.ports[info.port].waiting.hold();
        }
        let writes = self.writes;
        let result = self.output(dataset.writing, keeps_values);
        let is_written = result.is_ok()
            && if info.children.is_empty() {
                self.writes > writes
            } else {
                self.targets[dataset.record].occurrence.is_some()
            };
        if !is_written {
            self.ports[info.port].waiting.release(holds);
            if keeps_values {
                self.clear(dataset.record);
            }
        } else if !dataset.amended.is_empty() {
            self.note_held_row(dataset);
        }
        result.and(Ok(is_written))
    }

    fn end_record(&mut self, dataset: &'a Dataset) -> Flow {
        let info = &self.plan.schema.records[dataset.record];
        let mut result = self.run_hook(&dataset.after_detail, true);
        if !dataset.amended.is_empty() {
            result = result.and_then(|()| self.amend(dataset));
            let waiting = &mut self.ports[info.port].waiting;
            waiting.release(waiting.depth().saturating_sub(1));
            result = result.and_then(|()| self.drain_targets(LOT_VALUES));
        }
        if info.children.is_empty() {
            self.clear(dataset.record);
        }
        result
    }

    /// Runs a dataset's loop over the instances of `link` beneath the nearest open ancestor, or in the whole port.
    fn pull(&mut self, id: DatasetId, link: RecordId, outer: Outer<'_>) -> Flow {
        let schema = &self.plan.schema;
        let is_open = |record: &RecordId| self.seen[*record].presence == Presence::Open;
        let scope = schema.lineage(link).skip(1).find(is_open);
        let Some(highest) = schema.lineage(link).take_while(|record| Some(*record) != scope).last() else {
            return Ok(());
        };
        // A loop around this one may have the same records open.
        let hidden = highest..schema.records[highest].end;
        let saved: Option<Vec<Seen>> =
            hidden.clone().any(|record| is_open(&record)).then(|| self.seen[hidden.clone()].into());
        if saved.is_some() {
            self.seen[hidden.clone()].iter_mut().for_each(|seen| seen.presence = Presence::Absent);
        }
        self.seen[highest].instance.position = 0;
        let port = schema.records[link].port;
        let around = (self.walked.replace(port), self.last_row);
        let result = match scope {
            Some(scope) => self.pull_beneath(id, scope, outer.filter(|walk| walk.port == port)),
            None => self.pull_port(id, highest, outer.is_none()),
        };
        (self.walked, self.last_row) = around;
        if let Some(saved) = saved {
            self.seen[hidden].clone_from_slice(&saved);
        }
        result
    }

    fn pull_port(&mut self, id: DatasetId, top: RecordId, is_outermost: bool) -> Flow {
        let port = self.plan.schema.records[top].port;
        self.refresh_blocks(Some(port));
        let (opener, source) = (self.opener(port), &mut self.ports[port].source);
        let cursor = if is_outermost { source.stream(opener) } else { source.reread(opener) };
        let cursor = cursor.map_err(|failure| self.fail(failure))?;
        let mut walk = self.walk_over(port, cursor);
        walk.dataset = Some(id);
        self.visit_open_ended(&mut walk, 0)?;
        self.has_read_in_part |= walk.cursor.ordinal() >= walk.cursor.limit;
        if is_outermost && self.has_read_all(&walk) {
            self.require(std::iter::once(top), port)?;
            self.require_a_good_record(port)?;
        }
        self.report_progress(&mut walk)
    }

    fn pull_beneath(&mut self, id: DatasetId, scope: RecordId, outer: Outer<'_>) -> Flow {
        let (instance, port) = (&self.seen[scope].instance, self.plan.schema.records[scope].port);
        let (first, end, after) = (instance.index + 1, instance.node().end, instance.ordinal() + 1);
        // The outer cursor serves where it can go back afterwards, or where it would only pass over these records.
        let serves = |walk: &&mut Walk| match end {
            Node::CONTINUES => walk.cursor.ordinal() == after && self.visited == Some(scope),
            _ => std::sync::Arc::ptr_eq(&walk.cursor.batch, &instance.batch),
        };
        if let Some(walk) = outer.filter(serves) {
            let (dataset, next) = (walk.dataset.replace(id), walk.cursor.next);
            if end != Node::CONTINUES {
                walk.cursor.next = first;
            }
            let result = self.pull_children(walk, scope, end);
            (walk.dataset, walk.is_left) = (dataset, false);
            if end != Node::CONTINUES {
                walk.cursor.next = next;
            }
            return result;
        }
        let opener = self.opener(port);
        let cursor = match end {
            Node::CONTINUES => self.ports[port].source.seek(opener, after).map_err(|failure| self.fail(failure))?,
            _ => instance.cursor_after(),
        };
        let mut walk = self.walk_over(port, cursor);
        walk.dataset = Some(id);
        self.pull_children(&mut walk, scope, end)?;
        if end == Node::CONTINUES {
            self.has_read_in_part |= walk.cursor.ordinal() >= walk.cursor.limit;
            self.ports[port].source.hand_back(walk.cursor);
        }
        Ok(())
    }

    #[inline]
    fn pull_children(&mut self, walk: &mut Walk, parent: RecordId, end: u32) -> Flow {
        if end == Node::CONTINUES {
            return self.visit_open_ended(walk, self.plan.schema.records[parent].depth + 1);
        }
        while let Some(id) = walk.dataset.filter(|_| walk.cursor.next < end as usize && !self.is_over(walk)) {
            self.offer(walk, walk.first_record + walk.cursor.batch.nodes[walk.cursor.next].record as usize, id)?;
        }
        Ok(())
    }

    /// Visits the record that comes next if it is the dataset's link or lies above it, and else passes over it.
    #[inline(never)]
    pub(super) fn offer(&mut self, walk: &mut Walk, record: RecordId, id: DatasetId) -> Flow {
        let (dataset, depth) = (&self.plan.datasets[id], self.plan.schema.records[record].depth);
        let (is_traced, ordinal) = (self.plan.records[record].is_traced, walk.cursor.ordinal());
        let leads_there = dataset.link.is_some_and(|link| self.plan.schema.contains(record, link));
        if !leads_there || is_traced && self.ports[walk.port].dropped.contains(ordinal) {
            let end = walk.cursor.batch.nodes[walk.cursor.next].end;
            walk.cursor.next += 1;
            self.seen[record].instance.position += u64::from(leads_there);
            return self.skip_children(walk, depth, end);
        }
        if is_traced {
            // A record is read once, however many loops come to it. The visit adds one.
            let read = &mut self.ports[walk.port].counts.read;
            *read = (*read).max(ordinal + 1) - 1;
        }
        let own = &self.plan.records[record];
        self.visit_by(walk, (record, own), |run, walk, end| {
            let marks = run.undo.depth();
            run.examine(walk, (record, own), end)?;
            run.note_row(walk);
            if own.catches_errors {
                run.mark(walk.port, record);
            }
            if dataset.link != Some(record) {
                run.plan.schema.records[record]
                    .children
                    .iter()
                    .for_each(|child| run.seen[*child].instance.position = 0);
                run.pull_children(walk, record, end)?;
                return run.skip_children(walk, depth, end);
            }
            if run.probe.is_some() {
                run.run_probe(walk.port, record)?;
            }
            let result = match dataset.levels.len() {
                1 => run.map_record(dataset, Some(walk)),
                _ => run.map_under_masters(id, walk, record, marks),
            };
            match result {
                Err(Interrupt::EndDataset) => walk.is_left = true,
                result => result?,
            }
            run.skip_children(walk, depth, end)
        })
    }

    /// The datasets among a master's children that come before the one that leads it, and those after.
    fn siblings(&self, id: DatasetId, level: usize) -> (&'a Dataset, &'a Dataset, [&'a [DatasetId]; 2]) {
        let datasets = &self.plan.datasets;
        let [master, leader] = [level, level + 1].map(|level| datasets[id].levels[level]);
        let mut parts = datasets[master].children.split(|child| *child == leader);
        (&datasets[master], &datasets[leader], [(); 2].map(|()| parts.next().unwrap_or_default()))
    }

    /// Maps the open source record at the lowest level, after ending and beginning the masters that it calls for.
    fn map_under_masters(&mut self, id: DatasetId, walk: &mut Walk, record: RecordId, marks: usize) -> Flow {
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
    fn end_last_masters(&mut self, id: DatasetId, link: RecordId, outer: Outer<'_>) -> Flow {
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
