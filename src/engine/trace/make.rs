//! Runs a map with a watcher, as often as it takes to hold the steps around a goal.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Trace;
use crate::engine::output::{Outlet, Pipeline, Row, Sink};
use crate::engine::plan::Plan;
use crate::engine::preview::{KEPT_VALUES_PER_ROW, count, kept_rows};
use crate::engine::run::{Attempt, Point, Run, Trap, Watcher};
use crate::engine::schema::PortId;
use crate::engine::{Checked, Control, Failure, Outcome, Previewer, Setup};
use crate::formats::Batch;
use crate::map::{Key, Map, Owner, Place};
use crate::script::Expr;
use crate::value::Value;

/// The most steps that a trace of a sample holds, and one of the whole data.
const SAMPLE_STEPS: usize = 100_000;
const WHOLE_STEPS: usize = 20_000;
/// How far before its goal a trace begins.
const LEADING_STEPS: u64 = 5_000;
const LEADING_RECORDS: u64 = 500;
/// The most records of one port that are kept for explanations to search.
const HELD_RECORDS: u64 = 100_000;

/// Where in a run a trace should stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Step(u64),
    /// The visit of a source's record, by its number among all the source's records, from 0.
    Record {
        source: usize,
        ordinal: u64,
    },
    /// The visit of the first record that begins on this line of a source, or later.
    Line {
        source: usize,
        line: u64,
    },
    /// The first error at step `from` or later.
    Error {
        from: u64,
    },
    Breakpoint {
        from: u64,
    },
    /// The error that ends the run.
    Failure,
}

/// With an event, it holds when that fires and the condition, if there is one, is true. With none, the condition is
/// tested at each record that it reads, or, if it reads none, holds at the step that makes it true.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Breakpoint {
    pub event: Option<usize>,
    pub condition: String,
}

impl Breakpoint {
    /// What is wrong with a condition, if anything, in a map that has no errors itself.
    pub fn check(breakpoints: &[Self], checked: &Checked) -> Result<(), String> {
        if checked.obstacle().is_some() { Ok(()) } else { compile(checked, breakpoints).map(drop) }
    }

    /// The place whose names its condition has.
    fn place(&self, map: &Map) -> Place {
        let at_record = || map.events.iter().position(|event| map.find(&event.at).is_some_and(|at| !at.is_port()));
        self.event.or_else(at_record).map_or(Owner::Map.at(Key::If), |event| Owner::Event(event).at(Key::If))
    }
}

/// Keeps the first rows, as a preview does, or else the last.
struct KeptRows {
    rows: VecDeque<(Row, Vec<Value>)>,
    most: usize,
    /// How many values the rows hold.
    values: usize,
    keeps_first: bool,
}

impl Sink for KeptRows {
    type Output = Vec<(Row, Vec<Value>)>;

    fn take(&mut self, row: Row, values: &[Value]) -> Result<(), Failure> {
        let mut kept = match self.rows.len() == self.most || self.values > self.most * KEPT_VALUES_PER_ROW {
            true if self.keeps_first => return Ok(()),
            true => self.rows.pop_front().map(|(_, values)| values).unwrap_or_default(),
            false => Vec::new(),
        };
        self.values = self.values - kept.len() + values.len();
        kept.clear();
        kept.extend(values.iter().map(Value::detached));
        self.rows.push_back((row, kept));
        Ok(())
    }

    fn finish(self) -> Result<Self::Output, Failure> {
        Ok(self.rows.into())
    }
}

struct Tracer<'a> {
    plan: Arc<Plan>,
    traps: Arc<[Trap]>,
    setup: &'a Setup,
    control: &'a Control,
    /// With its size.
    sample: Option<(&'a Previewer, usize)>,
    /// A trace is of the attempt whose output is kept.
    attempt: Attempt,
}

impl Previewer {
    /// A trace of the run that [`Self::preview`] makes. It writes nothing.
    pub fn trace(
        &mut self,
        checked: &Checked,
        setup: &Setup,
        records: usize,
        (goal, breakpoints): (Goal, &[Breakpoint]),
        control: &Control,
    ) -> Result<Trace, String> {
        let (plan, traps) = compile(checked, breakpoints)?;
        self.sample_sources(&plan, setup, records, control);
        let attempt = Attempt::last(&plan, setup, control, |run| self.prepare(run, &plan, setup, records));
        Tracer { plan, traps, setup, control, sample: Some((self, records)), attempt }.reach(goal)
    }
}

/// A trace of a run on all the data. It writes nothing.
pub fn trace_whole(
    checked: &Checked,
    setup: &Setup,
    (goal, breakpoints): (Goal, &[Breakpoint]),
    control: &Control,
) -> Result<Trace, String> {
    let (plan, traps) = compile(checked, breakpoints)?;
    let attempt = Attempt::last(&plan, setup, control, |run| run.may_use_threads = false);
    Tracer { plan, traps, setup, control, sample: None, attempt }.reach(goal)
}

fn compile(checked: &Checked, breakpoints: &[Breakpoint]) -> Result<(Arc<Plan>, Arc<[Trap]>), String> {
    let half_built = checked.without_gaps();
    let checked = half_built.as_ref().unwrap_or(checked);
    if checked.has_errors() {
        return Err("The map has errors.".into());
    }
    if breakpoints.is_empty() {
        return Ok((Arc::clone(&checked.plan), Arc::default()));
    }
    let conditional = || breakpoints.iter().filter(|own| !own.condition.trim().is_empty());
    let texts = conditional().map(|own| (own.place(checked.map()), own.condition.as_str()));
    let (checked, scripts) = checked.with_conditions(texts);
    if let Some(problem) = checked.obstacle() {
        return Err(format!("A breakpoint's condition is wrong: {}", problem.message));
    }
    let (schema, mut scripts) = (&checked.plan.schema, scripts.into_iter());
    let trap = |own: &Breakpoint| {
        let condition = if own.condition.trim().is_empty() { None } else { scripts.next() };
        let read = condition.iter().flat_map(|script| script.program.walk());
        let records =
            read.filter_map(|expr| if let Expr::Input(slot) = expr { Some(slot.record as usize) } else { None });
        let record = records.max_by_key(|record| schema.records[*record].depth);
        (own.event.is_some() || condition.is_some()).then_some(Trap { event: own.event, condition, record })
    };
    let traps = breakpoints.iter().filter_map(trap).collect();
    Ok((checked.plan, traps))
}

impl Tracer<'_> {
    /// Runs are alike, so one that only counts can find the step, and the next can begin its notes a little before it.
    fn reach(&self, goal: Goal) -> Result<Trace, String> {
        let (from, sought) = match goal {
            Goal::Step(step) => (Point::Step(step.saturating_sub(LEADING_STEPS)), Point::Step(step)),
            Goal::Record { source, ordinal } if ordinal <= LEADING_RECORDS => {
                (Point::Step(0), Point::Record(source, ordinal))
            }
            Goal::Record { source, ordinal } => {
                (Point::Record(source, ordinal - LEADING_RECORDS), Point::Record(source, ordinal))
            }
            Goal::Error { from } => (Point::Never, Point::Error(from)),
            Goal::Breakpoint { from } => (Point::Never, Point::Breakpoint(from)),
            Goal::Line { source, line } => (Point::Never, Point::Line(source, line)),
            Goal::Failure => (Point::Never, Point::Failure),
        };
        // A sample's trace should be whole, if it can.
        let (mut trace, mut count) = self.run(if self.sample.is_some() { Point::Step(0) } else { from }, sought)?;
        if trace.found.is_none() && trace.outcome.is_none() {
            (trace, count) = self.run(Point::Never, sought)?;
        }
        let (found, wanted) = (trace.found, trace.found.unwrap_or(count.saturating_sub(1)));
        for lead in [LEADING_STEPS, 0] {
            let is_enough = found.is_none() && self.sample.is_some();
            if !trace.steps().contains(&wanted) && count > 0 && !is_enough {
                trace = self.run(Point::Step(wanted.saturating_sub(lead)), Point::Never)?.0;
            }
        }
        Ok(Trace { found, ..trace })
    }

    /// Gives the number of steps too.
    fn run(&self, from: Point, sought: Point) -> Result<(Trace, u64), String> {
        let Self { plan, setup, control, sample, .. } = self;
        let targets = plan.map.sources.len()..plan.ports.len();
        let most = sample.map_or(if from == Point::Never { 1 } else { WHOLE_STEPS }, |(_, records)| kept_rows(records));
        let open = |port: PortId| {
            let sink = KeptRows { rows: VecDeque::new(), values: 0, most, keeps_first: sample.is_some() };
            targets.contains(&port).then(|| Outlet::new(Pipeline::new(plan, port, control, sink)))
        };
        let (mut outlets, mut listener) = ((0..plan.ports.len()).map(open).collect::<Vec<_>>(), ());
        let mut run = Run::new(plan, setup, control, &mut listener, &mut outlets);
        let most_steps = if sample.is_some() { SAMPLE_STEPS } else { WHOLE_STEPS };
        let watcher = Watcher::new(from, most_steps, sought, Arc::clone(&self.traps));
        run.begin(self.attempt.again());
        run.watch(watcher, sample.is_some());
        if let Some((previewer, records)) = sample {
            previewer.prepare(&mut run, plan, setup, *records);
        }
        control.restart_progress();
        let mut outcome = run.execute();
        // No other attempt follows, but the last may be one too many.
        run.next_attempt(&mut outcome);
        if control.is_cancelled() {
            return Err("The trace was cancelled.".into());
        }
        let (watcher, block_notes, files) = run.end_watch();
        run.salvage();
        let is_searched = sample.is_some() && (!plan.block_order.is_empty() || !plan.dictionaries.is_empty());
        let held = (0..plan.ports.len()).map(|port| match &run.ports[port].source.held {
            Some(held) if port < targets.start => held.batches.clone(),
            _ if is_searched && port < targets.start => first_batches(&mut run, port),
            _ => Vec::new(),
        });
        let held = held.collect();
        run.share_dictionaries();
        let dictionaries = run.dictionaries.iter().map(|state| state.settled().cloned()).collect();
        let commands = run.databases.shown.drain(..).map(|(_, command)| command).collect();
        let mut outcome = Some(run.report(outcome).outcome).filter(|outcome| *outcome != Outcome::Cancelled);
        let (totals, is_partial) = (std::mem::take(&mut run.totals), run.has_read_in_part);
        drop(run);
        let mut finish = |outlet: Outlet<KeptRows>| match &outcome {
            // The totals that late fields wait for are not complete, so those rows stay where they are.
            None => outlet.abandon(),
            Some(_) => outlet
                .finish(&totals)
                .map_err(|failure| {
                    if !matches!(outcome, Some(Outcome::Failed(_))) {
                        outcome = Some(Outcome::Failed(failure));
                    }
                })
                .ok(),
        };
        let rows: Vec<_> = outlets.into_iter().flatten().map(|outlet| finish(outlet).unwrap_or_default()).collect();
        let cells = rows.iter().enumerate().flat_map(|(target, rows)| {
            rows.iter().enumerate().filter_map(move |(index, (row, _))| Some((row.origin.step()?, (target, index))))
        });
        let (plan, setup, cells) = (Arc::clone(plan), (*setup).clone(), cells.collect());
        let Watcher { found, is_cut, log, count, .. } = watcher;
        Ok((
            Trace {
                found,
                outcome,
                is_cut,
                is_partial,
                plan,
                setup,
                log,
                block_notes,
                files,
                dictionaries,
                held,
                rows,
                cells,
                commands,
            },
            count,
        ))
    }
}

fn first_batches(run: &mut Run<'_>, port: PortId) -> Vec<Arc<Batch>> {
    let (opener, mut batches) = (run.opener(port), Vec::new());
    let Ok(mut cursor) = run.ports[port].source.stream(opener) else { return batches };
    while count(&batches) < HELD_RECORDS && cursor.has_next() == Ok(true) {
        batches.push(Arc::clone(&cursor.batch));
        cursor.next = cursor.batch.nodes.len();
    }
    batches
}
