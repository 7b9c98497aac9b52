//! Fills targets by pulling: each linked record loops over its source records, which are visited as a walk visits them.

use super::walk::Walk;
use super::write::LOT_VALUES;
use super::{Flow, Phase, Presence, Run, Seen};
use crate::engine::dataset::{Dataset, DatasetId};
use crate::engine::schema::RecordId;
use crate::formats::Node;
use crate::script::Interrupt;

/// The walk of the nearest loop around a dataset, whose cursor that one may be able to use.
pub(super) type Outer<'w> = Option<&'w mut Walk>;

impl<'a> Run<'a> {
    pub(super) fn fill_targets(&mut self) -> Flow {
        for own in &self.plan.ports {
            self.map_datasets(&own.datasets, None).or_else(|interrupt| self.outside_record(interrupt))?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn map_datasets(&mut self, datasets: &[DatasetId], mut outer: Outer<'_>) -> Flow {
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
    pub(super) fn map_record(&mut self, dataset: &'a Dataset, outer: Outer<'_>) -> Flow {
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
    pub(super) fn begin_record(&mut self, dataset: &'a Dataset) -> Flow<bool> {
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

    pub(super) fn end_record(&mut self, dataset: &'a Dataset) -> Flow {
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
}
