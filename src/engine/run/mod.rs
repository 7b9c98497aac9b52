//! One run of a plan: the state that its parts share.

mod actions;
mod aggregates;
mod amend;
mod batches;
mod blocks;
mod commit;
mod counters;
mod course;
mod databases;
mod datasets;
mod defects;
mod dictionaries;
mod direct;
mod drain;
mod entries;
mod errors;
mod groups;
mod host;
mod keys;
mod masters;
mod memory;
mod properties;
mod read;
mod rejects;
mod relay;
mod roles;
mod scripts;
mod targets;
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
pub(super) use drain::{Drain, Nowhere};
pub(super) use entries::Entries;
pub(super) use watch::{Point, Trap, Watcher};

use super::fold::Index;
use super::input::{Instance, Opener, Source};
use super::output::Rows;
use super::plan::{EventId, Plan, Script};
use super::schema::{PortId, RecordId};
use super::trace::log::Kind;
use super::{Control, Failure, Listener, LogLine, Rejection, Setup, SourceCounts};
use crate::formats::{self, Admission};
use crate::script::{Interrupt, Machine};
use crate::value::{Text, Value, ValueError};

type Flow<T = ()> = Result<T, Interrupt>;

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
    loops: Vec<masters::Loop>,

    targets: Vec<targets::TargetRecord>,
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
    /// The event whose Reject action is on its way up, and whether its condition held.
    rejecting_event: Option<(EventId, bool)>,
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
            targets: (0..plan.records.len()).map(|record| targets::TargetRecord::new(plan, record)).collect(),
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

    /// Evaluates a script that stands outside any event.
    pub fn evaluate_alone(&mut self, script: &'a Script) -> Result<Value, String> {
        let result = script.program.run(self);
        result.map_err(|interrupt| match interrupt {
            Interrupt::Failed => self.failure.take().map(|failure| failure.message).unwrap_or_default(),
            other => watch::in_words(&other),
        })
    }
}
