//! The walk: visits a port's records in document order, and fires the events of each moment.

use super::{Fate, Flow, Presence, Run};
use crate::engine::dataset::DatasetId;
use crate::engine::input::Cursor;
use crate::engine::plan::RecordPlan;
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Failure, Progress};
use crate::formats::Node;
use crate::script::Interrupt;

/// A walk in progress.
pub(super) struct Walk {
    pub port: PortId,
    pub first_record: RecordId,
    pub is_in_memory: bool,
    pub cursor: Cursor,
    /// The run's count of terminations when it began.
    terminations: u64,
    /// How many more top-level records it may visit.
    pub allowance: u64,
    reported: Progress,
    /// The dataset whose loop it is, and whether `EndDataset` has left that.
    pub dataset: Option<DatasetId>,
    pub is_left: bool,
}

impl Walk {
    /// No source has this many records, so a greater allowance need not be counted down.
    const UNLIMITED: u64 = 1 << 62;
}

impl<'a> Run<'a> {
    /// Walks a port, or at most `max` of its top-level records.
    pub(super) fn walk(&mut self, port: PortId, max: Option<u64>, preserve: bool) -> Flow {
        let (plan, opener) = (self.plan, self.opener(port));
        let info = &plan.schema.ports[port];
        if std::mem::replace(&mut self.ports[port].is_being_walked, true) {
            return Err(self
                .fail(Failure::new(format!("OutputRecordSet names `{}`, which is being walked already", info.name))));
        }
        self.refresh_blocks(Some(port));
        let cursor = match () {
            () if info.is_memory => self.take_memory(port, max, preserve),
            () if plan.ports[port].is_pulled => self.ports[port].source.reread(opener),
            () => self.ports[port].source.stream(opener),
        };
        let cursor = cursor.map_err(|failure| self.fail(failure))?;
        let mut walk = Walk { allowance: max.unwrap_or(u64::MAX), ..self.walk_over(port, cursor) };
        let outer = (self.walked.replace(port), self.visited.take());
        let result = self.walk_port(&mut walk);
        (self.walked, self.visited) = outer;
        self.ports[port].is_being_walked = false;
        self.leave_memory(port);
        result
    }

    pub(super) fn walk_over(&self, port: PortId, cursor: Cursor) -> Walk {
        let (first_record, terminations) = (self.plan.schema.ports[port].records.start, self.terminations);
        let (allowance, reported) = (u64::MAX, Progress::default());
        let is_in_memory = self.plan.schema.ports[port].is_memory;
        Walk {
            port,
            first_record,
            is_in_memory,
            cursor,
            terminations,
            allowance,
            reported,
            dataset: None,
            is_left: false,
        }
    }

    fn walk_port(&mut self, walk: &mut Walk) -> Flow {
        let (info, own) = (&self.plan.schema.ports[walk.port], &self.plan.ports[walk.port]);
        info.top().for_each(|top| self.seen[top].instance.position = 0);
        self.groups.reset(&own.closing);
        self.fire_outside_record(&own.started)?;
        self.visit_open_ended(walk, 0)?;
        self.has_read_in_part |= walk.cursor.ordinal() >= walk.cursor.limit;
        self.close_children(&own.closing)?;
        if self.has_read_all(walk) {
            self.require(info.top(), walk.port)?;
            self.require_a_good_record(walk.port)?;
        }
        self.fire_outside_record(&own.ended)?;
        self.report_progress(walk)
    }

    pub(super) fn is_over(&self, walk: &Walk) -> bool {
        self.terminations != walk.terminations || walk.is_left
    }

    /// Whether the records ended with the data, so that what has not come is missing.
    pub(super) fn has_read_all(&self, walk: &Walk) -> bool {
        !self.is_over(walk) && walk.allowance > 0 && walk.cursor.ordinal() < walk.cursor.limit
    }

    pub(super) fn report_progress(&mut self, walk: &mut Walk) -> Flow {
        if walk.cursor.is_metered {
            let now =
                Progress { records_read: walk.cursor.ordinal(), bytes_read: walk.cursor.bytes_read, bytes_total: 0 };
            let before = std::mem::replace(&mut walk.reported, now);
            let (records_read, bytes_read) =
                (now.records_read - before.records_read, now.bytes_read.saturating_sub(before.bytes_read));
            self.control.advance(Progress { records_read, bytes_read, bytes_total: 0 });
        }
        // Rows that wait keep their input's batch alive.
        self.drain_targets(1)?;
        if self.control.is_cancelled() { Err(Interrupt::Cancelled) } else { Ok(()) }
    }

    /// The type of the next record, if there is one and it lies at least `depth` deep.
    #[inline]
    fn upcoming(&mut self, walk: &mut Walk, depth: usize) -> Flow<Option<RecordId>> {
        if walk.cursor.next >= walk.cursor.batch.nodes.len() {
            self.report_progress(walk)?;
        }
        if !walk.cursor.has_next().map_err(|failure| self.fail(failure))? {
            return Ok(None);
        }
        let record = walk.first_record + walk.cursor.batch.nodes[walk.cursor.next].record as usize;
        Ok((self.plan.schema.records[record].depth >= depth).then_some(record))
    }

    /// Visits the records at `depth` whose end is not known: the top-level ones, or those of an envelope.
    pub(super) fn visit_open_ended(&mut self, walk: &mut Walk, depth: usize) -> Flow {
        loop {
            let batch_end = walk.cursor.batch.first_ordinal + walk.cursor.batch.nodes.len() as u64;
            let was_empty = walk.cursor.batch.nodes.is_empty();
            if !self.visit_until(walk, depth, batch_end + 1)? {
                return Ok(());
            }
            // The records go on past a batch, so there is enough to share.
            if let Some(feed) =
                walk.cursor.shared_feed().filter(|_| self.may_use_threads && !self.is_relayed && !was_empty)
            {
                return self.relay(walk, depth, &feed);
            }
        }
    }

    /// Visits records at `depth` that begin before the ordinal `end`, and says whether more may follow.
    pub(super) fn visit_until(&mut self, walk: &mut Walk, depth: usize, end: u64) -> Flow<bool> {
        while walk.cursor.ordinal() < end {
            let may_go_on = !self.is_over(walk) && (depth > 0 || walk.allowance > 0);
            let Some(record) = (if may_go_on { self.upcoming(walk, depth)? } else { None }) else { return Ok(false) };
            if self.databases.batching.is_guarded {
                self.visit_batch(walk, record, depth)?;
            } else if walk.dataset.is_none() && (depth > 0 || walk.allowance > Walk::UNLIMITED) {
                let Cursor { batch, limit, .. } = &walk.cursor;
                let until = (end.min(*limit) - batch.first_ordinal).min(batch.nodes.len() as u64);
                self.visit(walk, record, until as usize)?;
            } else {
                self.visit_next(walk, record, depth)?;
            }
        }
        self.drain_targets(1).and(Ok(true))
    }

    #[inline(always)]
    pub(super) fn visit_next(&mut self, walk: &mut Walk, record: RecordId, depth: usize) -> Flow {
        match walk.dataset {
            None => self.visit(walk, record, 0)?,
            Some(dataset) => self.offer(walk, record, dataset)?,
        }
        walk.allowance -= u64::from(depth == 0);
        Ok(())
    }

    /// Visits the record that comes next, and those of its type that follow it and begin before the index `until`.
    #[inline(never)]
    fn visit(&mut self, walk: &mut Walk, record: RecordId, until: usize) -> Flow {
        let (own, local) = (&self.plan.records[record], (record - walk.first_record) as u32);
        loop {
            let end = walk.cursor.batch.nodes[walk.cursor.next].end;
            self.visit_by(
                walk,
                (record, own),
                #[inline(always)]
                |run, walk, end| run.fire_visit(walk, (record, own), end),
            )?;
            if let Some(event) = own.usual.filter(|_| !self.is_over(walk)) {
                self.visit_usual(walk, (record, own), event, until)?;
            }
            let Cursor { batch, next, .. } = &walk.cursor;
            if end == Node::CONTINUES || *next >= until || batch.nodes[*next].record != local || self.is_over(walk) {
                return Ok(());
            }
        }
    }

    /// Opens the record that comes next, and deals with whatever abandons it. `work` gets the index after its tree.
    #[inline(always)]
    pub(super) fn visit_by(
        &mut self,
        walk: &mut Walk,
        (record, own): (RecordId, &'a RecordPlan),
        work: impl FnOnce(&mut Self, &mut Walk, u32) -> Flow,
    ) -> Flow {
        let index = walk.cursor.next;
        let end = walk.cursor.batch.nodes[index].end;
        walk.cursor.next += 1;
        let seen = &mut self.seen[record];
        seen.instance.move_to(&walk.cursor.batch, index, seen.instance.position + 1);
        seen.presence = Presence::Open;
        let port = &mut self.ports[walk.port];
        port.counts.read += 1;
        port.trees += u64::from(own.is_outermost_repeating);
        port.last_read = Some((record, Fate::Active));
        let (outer, outer_is_used) = (self.visited.replace(record), std::mem::take(&mut self.is_used));

        if self.is_watched() {
            self.watch_visit(record)?;
        }
        let marks = self.undo.depth();
        let result = match work(self, walk, end) {
            Ok(()) => {
                self.ports[walk.port].counts.used += u64::from(self.is_used);
                if own.is_traced && self.is_used {
                    self.note_used(record);
                }
                Ok(())
            }
            Err(interrupt) => {
                let depth = self.plan.schema.records[record].depth;
                self.abandon(record, interrupt, marks).and_then(|()| self.skip_children(walk, depth, end))
            }
        };
        self.undo.release(marks);
        let kept =
            if own.is_root && self.ports[walk.port].has_rejects_due() { self.keep_rejects(record) } else { Ok(()) };
        // A record whose error an ancestor will handle stays readable for that handler.
        if self.trouble.is_none() {
            self.seen[record].presence = if own.is_top { Presence::Last } else { Presence::Absent };
        }
        self.visited = outer;
        self.is_used |= outer_is_used;
        kept.and(result)
    }

    #[inline(always)]
    fn fire_visit(&mut self, walk: &mut Walk, (record, own): (RecordId, &'a RecordPlan), end: u32) -> Flow {
        self.examine(walk, (record, own), end)?;
        let has_changed = !own.groups.is_empty() && self.end_groups(record, own)?;
        self.note_row(walk);
        if has_changed {
            self.is_used = false;
            if self.is_over(walk) {
                return Err(Interrupt::Terminate);
            }
            self.start_groups(record, own)?;
        }
        if own.catches_errors {
            self.mark(walk.port, record);
        }
        if !own.monitors.is_empty() {
            self.watch_changes(record)?;
        }
        if self.probe.is_some() {
            self.run_probe(walk.port, record)?;
        }
        if !own.has_children {
            self.fire_inline(&own.started)?;
            return self.fire(&own.ended);
        }
        self.visit_tree(walk, record, end)
    }

    /// Raises the error of a record that is bad.
    #[inline(always)]
    pub(super) fn examine(&mut self, walk: &Walk, (record, own): (RecordId, &RecordPlan), end: u32) -> Flow {
        if self.attempt.withholds() {
            self.withhold(record)?;
        }
        if own.checks_required || end == Node::CONTINUES || !walk.cursor.batch.faults.is_empty() {
            self.note_row(walk);
            self.raise_defect(record)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn note_row(&mut self, walk: &Walk) {
        if !walk.is_in_memory {
            self.last_row = Some((walk.port as u32, walk.cursor.ordinal() - 1));
        }
    }

    #[inline(never)]
    fn visit_tree(&mut self, walk: &mut Walk, record: RecordId, end: u32) -> Flow {
        let (info, own) = (&self.plan.schema.records[record], &self.plan.records[record]);
        info.children.iter().for_each(|child| self.seen[*child].instance.position = 0);
        self.groups.reset(&own.closing);
        for moment in [&own.subtree_started, &own.started, &own.ended] {
            self.fire(moment)?;
        }
        if end == Node::CONTINUES {
            self.visit_open_ended(walk, info.depth + 1)?;
        }
        while end != Node::CONTINUES && walk.cursor.next < end as usize && !self.is_over(walk) {
            let child = walk.first_record + walk.cursor.batch.nodes[walk.cursor.next].record as usize;
            self.visit(walk, child, end as usize)?;
        }
        self.close_children(&own.closing)?;
        if self.plan.schema.layout(record).is_envelope && self.has_read_all(walk) {
            self.require(info.children.iter().copied(), walk.port)?;
        }
        self.fire(&own.subtree_ended)
    }

    /// Moves past what is left of an abandoned record.
    pub(super) fn skip_children(&mut self, walk: &mut Walk, depth: usize, end: u32) -> Flow {
        if end != Node::CONTINUES {
            walk.cursor.next = end as usize;
            return Ok(());
        }
        while !self.is_over(walk) && self.upcoming(walk, depth + 1)?.is_some() {
            walk.cursor.next += 1;
        }
        Ok(())
    }

    #[cold]
    pub(super) fn run_probe(&mut self, port: PortId, record: RecordId) -> Flow {
        let ordinal = self.seen[record].instance.ordinal();
        let Some(mut probe) = self.probe.take_if(|probe| probe.port == port && probe.ordinal == ordinal) else {
            return Ok(());
        };
        self.evaluate_fields_before(&probe.script.place);
        probe.result = Some(self.evaluate_alone(probe.script));
        self.probe = Some(probe);
        Err(Interrupt::Cancelled)
    }
}
