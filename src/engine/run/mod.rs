//! One run of a plan: the state that its parts share, and its course from start to end.

mod actions;
mod aggregates;
mod amend;
mod batches;
mod blocks;
mod commit;
mod counters;
mod databases;
mod datasets;
mod dictionaries;
mod direct;
mod entries;
mod errors;
mod groups;
mod host;
mod keys;
mod memory;
mod properties;
mod read;
mod rejects;
mod relay;
mod roles;
mod scripts;
mod undo;
mod usual;
mod walk;
mod warming;
mod watch;
mod write;

use std::sync::Arc;
use std::time::Instant;

pub(super) use blocks::{Attempt, BlockFeed, KeptRight, Recipe};
pub use commit::{run, run_with};
pub(super) use entries::Entries;
pub(super) use watch::{Point, Trap, Watcher};

use super::fold::Index;
use super::input::{Instance, Opener, Source};
use super::output::{Backlog, Outlet, Rows, Sink};
use super::plan::{EventId, Plan, Script};
use super::schema::{PortId, RecordId};
use super::trace::log::Kind;
use super::{Control, Failure, Listener, LogLine, Outcome, Rejection, Report, Setup, SourceCounts, TargetCounts};
use crate::formats::{self, Admission};
use crate::script::{Interrupt, Machine};
use crate::value::{Text, Value, ValueError};

type Flow<T = ()> = Result<T, Interrupt>;

/// Takes a target's rows once nothing can undo them.
pub(super) trait Drain: Send {
    /// Rows that `may_wait` are left to whoever works off the backlogs.
    fn drain(&mut self, port: PortId, rows: &mut Rows, may_wait: bool) -> Result<(), Failure>;

    fn backlogs(&self) -> Vec<Arc<dyn Backlog>>;
}

/// One for each port. Where there is none, rows go nowhere.
impl<S: Sink> Drain for Vec<Option<Outlet<S>>> {
    fn drain(&mut self, port: PortId, rows: &mut Rows, may_wait: bool) -> Result<(), Failure> {
        let sent = self[port].as_mut().map_or(Ok(()), |outlet| outlet.send(rows, may_wait));
        rows.truncate(0);
        sent
    }

    fn backlogs(&self) -> Vec<Arc<dyn Backlog>> {
        self.iter().flatten().flat_map(|outlet| outlet.backlogs.iter().cloned()).collect()
    }
}

/// For a run whose rows nobody wants.
pub(super) struct Nowhere;

impl Drain for Nowhere {
    fn drain(&mut self, _: PortId, rows: &mut Rows, _: bool) -> Result<(), Failure> {
        rows.truncate(0);
        Ok(())
    }

    fn backlogs(&self) -> Vec<Arc<dyn Backlog>> {
        Vec::new()
    }
}

/// The values of `Transformation.TransformationState`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Starting = 1,
    Running = 2,
    Terminated = 3,
    Stopped = 4,
}

/// The values of `Transformation.LastRecordState`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Fate {
    #[default]
    Active = 1,
    Discarded = 2,
    Rejected = 3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Presence {
    #[default]
    Absent,
    Open,
    /// A top-level record whose visit is over.
    Last,
}

/// The record of one type that script sees.
#[derive(Clone, Debug, Default)]
struct Seen {
    presence: Presence,
    instance: Instance,
}

impl Seen {
    #[inline(always)]
    fn value(&self, field: u32) -> Option<&Value> {
        (self.presence != Presence::Absent).then(|| self.instance.value(field))
    }
}

#[derive(Default)]
pub(super) struct PortState {
    pub source: Source,
    counts: SourceCounts,
    errors: u64,
    /// The outermost repeating records that were visited, and those of them that errors rejected.
    trees: u64,
    spoiled_trees: u64,
    first_error: Option<Failure>,
    last_read: Option<(RecordId, Fate)>,
    is_being_walked: bool,
    rejects: Option<rejects::Rejects>,
    /// The records that its walks have rejected or discarded.
    dropped: Arc<super::blocks::Bits>,
    /// In a block's run: the records that the block does not see.
    absent: Arc<super::blocks::Bits>,
    fates: blocks::Fates,
    was_walked: bool,
    pub kept_right: Option<KeptRight>,

    rows: Rows,
    waiting: amend::Waiting,
    written: u64,
    admission: Option<Admission>,
    last_write_error: Option<ValueError>,
    memory: memory::Memory,
}

/// Evaluates a script at one record of a source, and then ends the run.
pub(super) struct Probe<'a> {
    pub script: &'a Script,
    pub port: PortId,
    pub ordinal: u64,
    pub result: Option<Result<Value, String>>,
}

pub(super) struct Run<'a> {
    plan: &'a Plan,
    shared_plan: &'a Arc<Plan>,
    setup: &'a Setup,
    control: &'a Control,
    listener: batches::Audience<'a>,
    drain: &'a mut dyn Drain,
    pub may_use_threads: bool,
    /// Several threads take turns at the run.
    is_relayed: bool,
    /// A preview gives up past this many writes.
    pub write_limit: u64,
    pub probe: Option<Probe<'a>>,
    /// A traced run has one. It must be the only `Run` of its walks, on one thread.
    pub watcher: Option<Box<watch::Watcher>>,

    machine: Machine,
    phase: Phase,
    pub ports: Vec<PortState>,
    seen: Vec<Seen>,
    /// The record under visit, and the port being walked.
    visited: Option<RecordId>,
    walked: Option<PortId>,
    /// The source record that was seen last, for the origin of what is written.
    last_row: Option<(u32, u64)>,
    /// Something was written or aggregated for the record under visit.
    is_used: bool,
    /// How often `Terminate` has run. A walk ends when this changes.
    terminations: u64,
    /// The events that are running, the innermost last.
    running: Vec<EventId>,
    pub fired: Vec<u64>,
    /// Something was read only as far as a preview's sample goes.
    pub has_read_in_part: bool,
    groups: groups::Groups,
    loops: Vec<datasets::Loop>,

    targets: Vec<write::TargetRecord>,
    /// The target record that is being written, and how many have been.
    writing: Option<RecordId>,
    writes: u64,
    pub totals: Vec<Index>,
    undo: undo::Undo,
    scans: Vec<Option<aggregates::Kept>>,
    scans_running: usize,
    singles: Vec<Option<read::Single>>,
    pub dictionaries: Vec<dictionaries::DictionaryState>,
    /// While a dictionary catches up with a Memory target: the rows that it has already.
    skipped_memory_rows: Option<usize>,
    /// By the site that counts.
    serials: foldhash::HashMap<usize, i64>,
    counters: counters::Counters,
    attempt: blocks::Attempt,
    ledger: Arc<blocks::Ledger>,
    pub databases: databases::Databases,

    /// The script whose error or rejection is on its way up.
    culprit: Option<&'a Script>,
    /// The event whose Reject action is on its way up.
    rejecting_event: Option<EventId>,
    trouble: Option<errors::Trouble>,
    failure: Option<Failure>,
    errors: u64,
    reject_code: i64,
    stop_code: i64,
    event_parameter: Text,
    /// The number of the running write, and how many there will be.
    iteration: (i64, i64),
    rejections: Vec<Rejection>,
    log: Vec<LogLine>,
    started: Instant,
}

impl<'a> Run<'a> {
    pub fn new(
        plan: &'a Arc<Plan>,
        setup: &'a Setup,
        control: &'a Control,
        listener: &'a mut dyn Listener,
        drain: &'a mut dyn Drain,
    ) -> Self {
        let port_state = |(port, info): (PortId, &super::schema::PortInfo)| PortState {
            admission: (!info.is_source()).then(|| formats::admission(&plan.port(port).format, &info.layout)).flatten(),
            ..PortState::default()
        };
        Self {
            plan,
            shared_plan: plan,
            setup,
            control,
            listener: batches::Audience::new(listener),
            drain,
            may_use_threads: setup.thread_count() > 1,
            is_relayed: false,
            write_limit: u64::MAX,
            probe: None,
            watcher: None,
            machine: Machine::new(&plan.library),
            phase: Phase::Starting,
            ports: plan.schema.ports.iter().enumerate().map(port_state).collect(),
            seen: vec![Seen::default(); plan.records.len()],
            visited: None,
            walked: None,
            last_row: None,
            is_used: false,
            terminations: 0,
            running: Vec::new(),
            fired: vec![0; plan.events.len()],
            has_read_in_part: false,
            groups: groups::Groups::new(plan),
            loops: vec![Default::default(); plan.datasets.len()],
            targets: (0..plan.records.len()).map(|record| write::TargetRecord::new(plan, record)).collect(),
            writing: None,
            writes: 0,
            totals: vec![Index::default(); plan.totals.len()],
            undo: undo::Undo::default(),
            scans: plan.scans.iter().map(|_| None).collect(),
            scans_running: 0,
            singles: vec![None; plan.records.len()],
            dictionaries: plan.dictionaries.iter().map(|_| Default::default()).collect(),
            skipped_memory_rows: None,
            serials: Default::default(),
            counters: counters::Counters::default(),
            attempt: blocks::Attempt::default(),
            ledger: Arc::default(),
            databases: databases::Databases::default(),
            culprit: None,
            rejecting_event: None,
            trouble: None,
            failure: None,
            errors: 0,
            reject_code: 1,
            stop_code: 1,
            event_parameter: Text::default(),
            iteration: (0, 0),
            rejections: Vec::new(),
            log: Vec::new(),
            started: Instant::now(),
        }
    }

    pub fn opener(&self, port: PortId) -> Opener<'a> {
        Opener { plan: self.shared_plan, setup: self.setup, control: self.control, port }
    }

    /// Ends the run as failed.
    #[cold]
    fn fail(&mut self, failure: Failure) -> Interrupt {
        self.watch_fate(|_| Kind::Failed(failure.clone()));
        self.failure.get_or_insert(failure);
        Interrupt::Failed
    }

    /// Runs everything up to the commit.
    pub fn execute(&mut self) -> Outcome {
        let moments = &self.plan.moments;
        let mut result = self.transform();
        if let Err(Interrupt::Stop(code)) = result {
            (self.phase, self.stop_code) = (Phase::Stopped, code);
            result = self.fire_outside_record(&moments.stopped);
            if let Err(Interrupt::Stop(code)) = result {
                (self.stop_code, result) = (code, Ok(()));
            }
        }
        result = result.and_then(|()| self.fire_outside_record(&moments.ended));
        if let Err(Interrupt::Stop(code)) = result {
            result = if self.phase == Phase::Stopped { Ok(()) } else { self.stop_late(code) };
        }
        if self.phase != Phase::Stopped || self.stop_code == 0 {
            result = result.and_then(|()| self.close_targets()).or_else(|interrupt| self.outside_record(interrupt));
        }
        match (result, self.phase) {
            _ if self.control.is_cancelled() => Outcome::Cancelled,
            (Err(Interrupt::Stop(code)), _) => Outcome::Stopped { code },
            (Err(_), _) => self.failure.take().map_or(Outcome::Cancelled, Outcome::Failed),
            (Ok(()), Phase::Stopped) => Outcome::Stopped { code: self.stop_code },
            (Ok(()), Phase::Terminated) => Outcome::Terminated,
            (Ok(()), _) => Outcome::Completed,
        }
    }

    /// A `Stop` in `TransformationEnded`, which does not fire twice.
    fn stop_late(&mut self, code: i64) -> Flow {
        (self.phase, self.stop_code) = (Phase::Stopped, code);
        self.fire_outside_record(&self.plan.moments.stopped)
    }

    fn transform(&mut self) -> Flow {
        let plan = self.plan;
        self.refresh_blocks(None);
        plan.library.start(self).or_else(|interrupt| self.outside_record(interrupt))?;
        self.refresh_blocks(None);
        self.fire_outside_record(&plan.moments.started)?;
        if self.phase == Phase::Starting {
            self.phase = Phase::Running;
        }
        self.refresh_blocks(None);
        for (port, own) in plan.ports.iter().enumerate() {
            let is_probed = self.probe.as_ref().is_some_and(|probe| probe.port == port);
            if (own.is_walked || (is_probed && !own.is_pulled && !own.is_linked)) && self.phase == Phase::Running {
                self.walk(port, None, false)?;
                self.refresh_blocks(None);
            }
        }
        self.fill_targets()
    }

    /// Evaluates a script that stands outside any event.
    pub fn evaluate_alone(&mut self, script: &'a Script) -> Result<Value, String> {
        let result = script.program.run(self);
        result.map_err(|interrupt| match interrupt {
            Interrupt::Failed => self.failure.take().map(|failure| failure.message).unwrap_or_default(),
            other => watch::in_words(&other),
        })
    }

    pub fn report(&mut self, outcome: Outcome) -> Report {
        let blocks = self.block_counts();
        let (plan, ports) = (self.plan, || self.plan.schema.ports.iter().enumerate().zip(&self.ports));
        // A block that is made from a Memory target is counted as one.
        let in_memory = |port: PortId| plan.springs_of(port).iter().any(|own| plan.schema.ports[*own].is_memory);
        let is_counted = |port: PortId, info: &super::schema::PortInfo| {
            if info.is_block { in_memory(port) } else { info.is_source() || plan.ports[port].is_pulled }
        };
        let sources = ports().filter(|((port, info), _)| is_counted(*port, info)).map(|((port, info), _)| {
            let counts = self.counts_of(port);
            let unused = counts.read - counts.used - counts.rejected - counts.discarded;
            SourceCounts { name: info.name.clone(), unused, in_memory: in_memory(port), ..counts }
        });
        let targets = ports().filter(|((_, info), _)| !info.is_source()).map(|((port, info), state)| {
            let file = self.setup.target_file(&plan.map, plan.port(port)).ok().filter(|_| !info.is_memory);
            let file = file.map(|file| file.display().to_string()).unwrap_or_default();
            let created = self.databases.created.iter().filter(|(own, _)| *own == port);
            let created = created.map(|(_, table)| table.clone()).collect();
            TargetCounts { name: info.name.clone(), written: state.written, file, created, in_memory: info.is_memory }
        });
        Report {
            map: self.setup.map_name(&plan.map),
            outcome,
            committed: false,
            is_committed_in_part: false,
            sources: sources.collect(),
            blocks,
            targets: targets.collect(),
            errors: self.errors,
            rejections: std::mem::take(&mut self.rejections),
            log: std::mem::take(&mut self.log),
            elapsed: self.started.elapsed(),
        }
    }
}
