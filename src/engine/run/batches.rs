//! Sends writes in batches where a handler may take a refusal.
//!
//! Several records are visited as if the database took all that they write. If it then refuses something, the run
//! returns to the state at the batch's start, and visits the record at fault by itself, sending each write at once.
//! What cannot be taken back, such as a line of the log, is held until the batch has been accepted.

use super::databases::QUEUE_BYTES;
use super::groups::GroupsState;
use super::targets::TargetRecord;
use super::walk::Walk;
use super::{Fate, Flow, Phase, PortState, Run, Seen, counters, rejects};
use crate::engine::schema::RecordId;
use crate::engine::{Failure, Listener, LogLine, Rejection, SourceCounts};
use crate::formats::Node;
use crate::script::Variables;
use crate::value::{Text, ValueError};

const FIRST_SIZE: usize = 64;

#[derive(Default)]
pub(super) struct Batching {
    /// The run writes to a database, and some record handles errors.
    pub is_guarded: bool,
    /// Script reads generated fields, so nothing is gained by a batch.
    needs_results: bool,
    /// The records of a batch are under visit.
    pub is_open: bool,
    /// The number of the open batch's write that was refused.
    pub refused: Option<u64>,
    /// How many records a batch takes. It shrinks where refusals are frequent.
    size: usize,
    /// How many records have been accepted since the last one that was refused.
    accepted: usize,
    /// How many records come before the one that was refused.
    before_refused: Option<usize>,
}

impl Batching {
    pub fn new(is_guarded: bool, needs_results: bool) -> Self {
        Self { is_guarded, needs_results, size: FIRST_SIZE, ..Self::default() }
    }
}

enum Notice {
    Rejected(Box<Rejection>),
    Logged(LogLine),
}

/// The run's listener, who hears nothing of an open batch.
pub(super) struct Audience<'a> {
    listener: &'a mut dyn Listener,
    held: Option<Vec<Notice>>,
}

impl<'a> Audience<'a> {
    pub fn new(listener: &'a mut dyn Listener) -> Self {
        Self { listener, held: None }
    }

    pub fn wants_rejections(&self) -> bool {
        self.listener.wants_rejections()
    }

    pub fn rejected(&mut self, rejection: &Rejection) {
        match &mut self.held {
            Some(held) => held.push(Notice::Rejected(rejection.clone().into())),
            None => self.listener.rejected(rejection),
        }
    }

    pub fn logged(&mut self, line: &LogLine) {
        match &mut self.held {
            Some(held) => held.push(Notice::Logged(line.clone())),
            None => self.listener.logged(line),
        }
    }

    fn release(&mut self) {
        for notice in self.held.take().unwrap_or_default() {
            match notice {
                Notice::Rejected(rejection) => self.listener.rejected(&rejection),
                Notice::Logged(line) => self.listener.logged(&line),
            }
        }
    }
}

/// Declares the members of `$owner` that a snapshot copies, with the means to take and to restore it. Every other
/// member must be listed under `but not`, so that a new one does not compile until it has been thought about.
macro_rules! snapshot {
    ($name:ident of $owner:ident { $($member:ident: $kind:ty),+ $(,)? } but not { $($other:ident),+ $(,)? }) => {
        struct $name { $($member: $kind),+ }

        impl $name {
            fn of($owner { $($member,)+ $($other: _),+ }: &$owner) -> Self {
                Self { $($member: Clone::clone($member)),+ }
            }

            fn restore(self, owner: &mut $owner) {
                $(owner.$member = self.$member;)+
            }
        }
    };
}

snapshot!(RunSnapshot of Run {
    phase: Phase,
    seen: Vec<Seen>,
    last_row: Option<(u32, u64)>,
    is_used: bool,
    terminations: u64,
    fired: Vec<u64>,
    targets: Vec<TargetRecord>,
    writes: u64,
    serials: foldhash::HashMap<usize, i64>,
    errors: u64,
    reject_code: i64,
    event_parameter: Text,
} but not {
    // `Snapshot` and `restore` see to these in ways of their own.
    ports, machine, groups, counters, rejections, attempt, log, listener, failure, trouble, culprit, rejecting_event,
    // The undo mark brings these back.
    undo, totals, dictionaries, databases,
    // No visit changes these.
    plan, shared_plan, setup, control, drain, may_use_threads, is_relayed, write_limit, probe, started, stop_code,
    // A visit leaves these as it found them, or sets them before it reads them.
    visited, walked, running, loops, writing, scans_running, skipped_memory_rows, iteration,
    // These hold what follows from the sources alone.
    has_read_in_part, scans, singles, ledger, watcher,
});

snapshot!(PortSnapshot of PortState {
    counts: SourceCounts,
    errors: u64,
    trees: u64,
    spoiled_trees: u64,
    first_error: Option<Failure>,
    last_read: Option<(RecordId, Fate)>,
    last_write_error: Option<ValueError>,
    dropped: std::sync::Arc<crate::engine::blocks::Bits>,
    fates: super::blocks::Fates,
} but not {
    // `Snapshot` holds it back.
    rejects,
    // The undo mark brings these back, or holds them still.
    rows, waiting, written, memory,
    // No visit changes these, or it leaves them as it found them.
    admission, absent, kept_right, is_being_walked,
    // These hold what follows from the sources alone.
    source, was_walked,
});

/// All that visits change and an undo mark does not bring back.
struct Snapshot {
    run: RunSnapshot,
    ports: Vec<(PortSnapshot, Option<rejects::Held>)>,
    variables: Variables,
    groups: GroupsState,
    counters: counters::Given,
    rejections: usize,
    culprits: usize,
    log: usize,
    next: usize,
    allowance: u64,
}

impl Run<'_> {
    /// Visits the records that come next at `depth`, as many as go in one batch.
    #[inline(never)]
    pub(super) fn visit_batch(&mut self, walk: &mut Walk, record: RecordId, depth: usize) -> Flow {
        self.open_remaining_tables(None)?;
        let batching = &mut self.databases.batching;
        // A snapshot holds neither a dataset's masters nor the records that it has dropped.
        let keeps_more = |id: usize| self.plan.datasets[id].levels.len() > 1 || self.plan.ports[walk.port].is_traced;
        let is_unbatched = batching.is_open || batching.needs_results || walk.dataset.is_some_and(keeps_more);
        let is_refused = !is_unbatched && batching.before_refused.take_if(|count| *count == 0).is_some();
        if is_refused {
            batching.accepted = 0;
        }
        let size = batching.before_refused.unwrap_or(batching.size);
        if is_unbatched || is_refused || self.next_in_batch(walk, depth).is_none() {
            return self.visit_next(walk, record, depth);
        }
        self.send_queues()?;
        let (snapshot, marks) = (self.take_snapshot(walk), self.undo.depth());
        self.mark(walk.port, record);
        self.databases.batching.is_open = true;
        // For each record, the number of its first write.
        let (mut starts, mut result) = (Vec::new(), Ok(()));
        while result.is_ok()
            && starts.len() < size
            && let Some(record) = self.next_in_batch(walk, depth)
            && (starts.is_empty()
                || self.databases.transactions.iter().all(|own| own.queue.waiting_bytes() < QUEUE_BYTES))
        {
            starts.push(self.databases.position);
            result = self.visit_next(walk, record, depth);
        }
        // Whatever ended the batch may not happen once a refusal has been handled.
        if self.databases.batching.refused.is_none() {
            let sent = self.send_queues();
            result = result.and(sent);
        }
        let batching = &mut self.databases.batching;
        batching.is_open = false;
        if let Some(refused) = batching.refused.take() {
            let before = starts.partition_point(|start| *start <= refused).saturating_sub(1);
            // The next refusal is likely to be about as far away as this one was.
            (batching.before_refused, batching.size) = (Some(before), (batching.accepted + before) * 5 / 4 + 1);
            self.roll_back(marks);
            self.restore(snapshot, walk);
            return Ok(());
        }
        batching.accepted += starts.len();
        match &mut batching.before_refused {
            Some(count) => *count -= starts.len(),
            None => batching.size = batching.size.max(2 * starts.len()),
        }
        self.undo.release(marks);
        self.listener.release();
        let kept =
            self.ports.iter_mut().filter_map(|port| port.rejects.as_mut()).try_for_each(rejects::Rejects::release);
        kept.map_err(|failure| self.fail(failure)).and(result)
    }

    /// The record that comes next, if it lies at `depth` and all of it is at hand, so that the walk can go back to it.
    fn next_in_batch(&self, walk: &Walk, depth: usize) -> Option<RecordId> {
        let node = walk.cursor.batch.nodes.get(walk.cursor.next).filter(|node| node.end != Node::CONTINUES)?;
        let record = walk.first_record + node.record as usize;
        let goes_on = !self.is_over(walk) && (depth > 0 || walk.allowance > 0);
        (goes_on && self.plan.schema.records[record].depth == depth).then_some(record)
    }

    fn take_snapshot(&mut self, walk: &Walk) -> Snapshot {
        self.listener.held = Some(Vec::new());
        let port = |port: &mut PortState| (PortSnapshot::of(port), port.rejects.as_mut().map(rejects::Rejects::hold));
        Snapshot {
            run: RunSnapshot::of(self),
            ports: self.ports.iter_mut().map(port).collect(),
            variables: self.machine.variables(),
            groups: self.groups.state(),
            counters: self.counters.given(),
            rejections: self.rejections.len(),
            culprits: self.attempt.found.len(),
            log: self.log.len(),
            next: walk.cursor.next,
            allowance: walk.allowance,
        }
    }

    fn restore(&mut self, snapshot: Snapshot, walk: &mut Walk) {
        snapshot.run.restore(self);
        for (port, (own, held)) in self.ports.iter_mut().zip(snapshot.ports) {
            own.restore(port);
            port.rejects.iter_mut().zip(held).for_each(|(rejects, held)| rejects.forget(held));
        }
        self.machine.restore(snapshot.variables);
        self.groups.restore(snapshot.groups);
        self.counters.restore(snapshot.counters);
        self.rejections.truncate(snapshot.rejections);
        self.attempt.found.truncate(snapshot.culprits);
        self.log.truncate(snapshot.log);
        self.listener.held = None;
        (self.failure, self.trouble, self.culprit, self.rejecting_event) = (None, None, None, None);
        (walk.cursor.next, walk.allowance, walk.is_left) = (snapshot.next, snapshot.allowance, false);
    }
}
