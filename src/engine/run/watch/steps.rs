//! What the run tells its watcher: each visit, event, action and write, and what becomes of a record.

use std::sync::Arc;

use super::{Point, Trap, weight};
use crate::engine::Origin;
use crate::engine::input::Instance;
use crate::engine::plan::{EventId, WritingId};
use crate::engine::run::{Flow, Presence, Run};
use crate::engine::schema::{PortId, RecordId, slot};
use crate::engine::trace::log::{Kind, MemoryView, Noted, Snapshot};
use crate::map::Branch;
use crate::script::Interrupt;
use crate::value::Value;

/// What goals and breakpoints ask of a step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Read(RecordId),
    Event(EventId),
    Error,
    Failure,
    Other,
}

impl Run<'_> {
    #[inline(always)]
    pub(in crate::engine::run) fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    #[cold]
    pub(in crate::engine::run) fn watch_visit(&mut self, record: RecordId) -> Flow {
        self.step(Occasion::Read(record), || Kind::Read).map(drop)
    }

    #[cold]
    pub(in crate::engine::run) fn watch_event(&mut self, event: EventId) -> Flow<bool> {
        let number = self.step(Occasion::Event(event), || Kind::Event(event))?;
        let mut has_broken = false;
        self.during(number, |run| run.run_event::<true>(event, &mut has_broken)).map(|()| has_broken)
    }

    /// An action of the running event begins, and so the one before it has ended.
    #[cold]
    pub(in crate::engine::run) fn watch_action(&mut self, event: EventId, holds: bool, index: usize) -> Flow {
        if index > 0 {
            self.end_step();
        }
        let branch = if holds { Branch::Then } else { Branch::Else };
        let number = self.step(Occasion::Other, || Kind::Action { event, branch, index })?;
        self.watcher.iter_mut().for_each(|watcher| watcher.open.push(number));
        Ok(())
    }

    #[cold]
    pub(in crate::engine::run) fn watch_write(&mut self, writing: WritingId, preserve: bool) -> Flow {
        self.within(
            || Kind::Write { writing, preserve, values: None },
            |run| run.fill_and_emit::<true>(writing, preserve),
        )
    }

    /// The row of the write in hand is complete. Its origin names the step.
    #[cold]
    pub(in crate::engine::run) fn watch_row(&mut self, record: RecordId) -> Origin {
        let Some((number, watcher)) = self.watcher.as_mut().and_then(|own| Some((*own.open.last()?, own))) else {
            return Origin::default();
        };
        if let Some(Noted { kind: Kind::Write { values, .. }, .. }) = watcher.log.step_mut(number) {
            let row = values.insert(self.targets[record].values.clone());
            watcher.bytes += row.iter().map(weight).sum::<usize>();
        }
        Origin::of_step(number)
    }

    /// An error, or the end of a record or of the run.
    #[cold]
    pub(in crate::engine::run) fn watch_fate(&mut self, kind: impl FnOnce(&Self) -> Kind) {
        if self.watcher.as_ref().is_some_and(|watcher| watcher.has_steps()) {
            let kind = kind(self);
            let occasion = match kind {
                Kind::Error(_) => Occasion::Error,
                Kind::Failed(_) => Occasion::Failure,
                _ => Occasion::Other,
            };
            // If the run is to end here, the next step says so again.
            drop(self.step(occasion, || kind));
        }
    }

    /// All since the undo mark `mark` is taken back.
    #[cold]
    pub(in crate::engine::run) fn watch_undo(&mut self, mark: u64) {
        let steps = self.watcher.iter_mut().flat_map(|watcher| watcher.log.steps.iter_mut().rev());
        steps.take_while(|step| step.mark >= mark).for_each(|step| step.is_undone = true);
    }

    #[cold]
    pub(in crate::engine::run) fn watch_memory(&mut self, port: PortId, first_ordinal: u64, steps: Vec<u64>) {
        if let Some(watcher) = self.watcher.as_mut().filter(|watcher| watcher.has_begun && !watcher.is_cut) {
            watcher.bytes += size_of_val(steps.as_slice());
            watcher.log.memory_views.push(MemoryView { port, first_ordinal, steps });
        }
    }

    pub(super) fn visited_record(&self) -> Option<(RecordId, Instance)> {
        self.visited.map(|record| (record, self.seen[record].instance.clone()))
    }

    pub(super) fn within<T>(
        &mut self,
        kind: impl FnOnce() -> Kind,
        work: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let number = self.step(Occasion::Other, kind)?;
        self.during(number, work)
    }

    fn during<T>(&mut self, number: u64, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.watcher.iter_mut().for_each(|watcher| watcher.open.push(number));
        let result = work(self);
        while self.watcher.as_ref().is_some_and(|watcher| watcher.open.last() >= Some(&number)) {
            self.end_step();
        }
        result
    }

    /// A step that had no others within it shows the state that it leaves.
    fn end_step(&mut self) {
        let Some((number, watcher)) = self.watcher.as_mut().and_then(|own| Some((own.open.pop()?, own))) else {
            return;
        };
        if number + 1 != watcher.count {
            return;
        }
        if watcher.log.index_of(number).is_some() {
            let state = self.snapshot();
            self.watcher
                .iter_mut()
                .flat_map(|own| own.log.steps.last_mut())
                .for_each(|step| step.state = state.clone());
        }
        self.spring_traps(number, Occasion::Other);
    }

    /// Counts a step, and notes it if it lies in the stretch. Past the stretch, the run ends.
    fn step(&mut self, occasion: Occasion, kind: impl FnOnce() -> Kind) -> Flow<u64> {
        let (plan, seen) = (self.plan, &self.seen);
        let Some(watcher) = self.watcher.as_deref_mut() else { return Ok(0) };
        let number = watcher.count;
        if !watcher.runs_on {
            // Only a sample's commands for a database are shown. All the data may have any number.
            self.databases.shown.clear();
        }
        let is_at = |point: Point| match (point, occasion) {
            (Point::Step(step), _) | (Point::Error(step), Occasion::Error | Occasion::Failure) => number >= step,
            (Point::Failure, Occasion::Failure) => true,
            (Point::Record(port, ordinal), Occasion::Read(record)) => {
                plan.schema.records[record].port == port && seen[record].instance.ordinal() >= ordinal
            }
            (Point::Line(port, line), Occasion::Read(record)) => {
                let (own, instance) = (plan.schema.records[record].port, &seen[record].instance);
                // A block may bring a source's records in any order.
                let is_made_from_it =
                    || instance.batch.provenance.of(instance.index).first().is_some_and(|first| first.port() == port);
                (own == port && instance.node().line >= line) || (instance.node().line == line && is_made_from_it())
            }
            _ => false,
        };
        watcher.has_begun |= is_at(watcher.from);
        watcher.is_cut |= watcher.has_begun && (watcher.log.steps.len() >= watcher.most_steps || watcher.is_heavy());
        let is_over = watcher.is_cut || (watcher.from == Point::Never && watcher.found.is_some());
        if is_over && !watcher.runs_on {
            return Err(Interrupt::Cancelled);
        }
        watcher.count += 1;
        watcher.found = watcher.found.or(is_at(watcher.sought).then_some(number));
        if watcher.has_begun && !watcher.is_cut {
            self.note_step(number, kind());
        }
        if occasion != Occasion::Other {
            self.spring_traps(number, occasion);
        }
        Ok(number)
    }

    fn note_step(&mut self, number: u64, kind: Kind) {
        let (state, visited) = (self.snapshot(), self.visited_record());
        let mark = self.undo.database_marks().last().map_or(0, |mark| mark.serial);
        let Some(watcher) = self.watcher.as_deref_mut() else { return };
        watcher.weigh(size_of::<Noted>(), visited.as_ref().map(|(record, instance)| (*record, instance)));
        let (cause, depth, first) = (watcher.open.last().copied(), watcher.open.len(), watcher.log.evaluations.len());
        let (is_undone, is_breakpoint, evaluations) = (false, false, first..first);
        let noted = Noted { number, kind, cause, depth, visited, mark, is_undone, is_breakpoint, state, evaluations };
        watcher.log.steps.push(noted);
    }

    fn snapshot(&mut self) -> Snapshot {
        let (plan, run) = (self.plan, &*self);
        let records = || 0..plan.records.len();
        let slots =
            records().flat_map(|record| plan.records[record].aggregates.iter().map(move |own| slot(record, own.0)));
        let aggregates: Vec<(_, Value)> =
            slots.map(|slot| (slot, run.output_value(slot).unwrap_or_default())).collect();
        let targets: Vec<RecordId> = records().filter(|record| run.targets[*record].occurrence.is_some()).collect();
        let seen = &self.seen;
        let open = || seen.iter().enumerate().filter(|(_, seen)| seen.presence == Presence::Open);
        let Some(watcher) = self.watcher.as_deref_mut() else { return Snapshot::default() };
        watcher.variables(self.machine.globals());
        let state = &mut watcher.state;
        if *state.aggregates != *aggregates {
            watcher.bytes += aggregates.iter().map(|(_, value)| weight(value)).sum::<usize>();
            state.aggregates = aggregates.into();
        }
        if *state.targets != *targets {
            state.targets = targets.into();
        }
        let known = state.sources.iter().map(|(record, instance)| (*record, instance.ordinal()));
        if !known.eq(open().map(|(record, seen)| (record, seen.instance.ordinal()))) {
            state.sources = open().map(|(record, seen)| (record, seen.instance.clone())).collect();
            watcher.bytes += size_of_val(&*state.sources);
        }
        state.clone()
    }

    /// Marks the step if a breakpoint holds at it.
    fn spring_traps(&mut self, number: u64, occasion: Occasion) {
        let Some(watcher) = self.watcher.as_ref().filter(|watcher| !watcher.traps.is_empty()) else { return };
        for (index, trap) in Arc::clone(&watcher.traps).iter().enumerate() {
            let is_due = occasion
                == match (trap.event, trap.record) {
                    (Some(event), _) => Occasion::Event(event),
                    (None, Some(record)) => Occasion::Read(record),
                    (None, None) => Occasion::Other,
                };
            let holds = is_due && self.trap_holds(trap);
            let Some(watcher) = self.watcher.as_mut().filter(|_| is_due) else { continue };
            // A condition on variables alone stops where it comes to hold, and not at every step after.
            watcher.held.resize(watcher.traps.len(), false);
            let has_held = std::mem::replace(&mut watcher.held[index], holds) && occasion == Occasion::Other;
            if holds && !has_held {
                watcher.log.step_mut(number).into_iter().for_each(|step| step.is_breakpoint = true);
                let is_sought = matches!(watcher.sought, Point::Breakpoint(first) if number >= first);
                watcher.found = watcher.found.or(is_sought.then_some(number));
            }
        }
    }

    /// A condition that cannot be evaluated does not hold. The run is left as it was.
    fn trap_holds(&mut self, trap: &Trap) -> bool {
        let Some(condition) = &trap.condition else { return true };
        let variables = self.machine.variables();
        let (counters, culprit, failure) = (self.counters.given(), self.culprit, self.failure.take());
        // Without the watcher, a failure in here is no step.
        let watcher = self.watcher.take();
        let holds = condition.program.test(self).unwrap_or(false);
        (self.watcher, self.culprit, self.failure) = (watcher, culprit, failure);
        self.counters.restore(counters);
        self.machine.restore(variables);
        holds
    }
}
