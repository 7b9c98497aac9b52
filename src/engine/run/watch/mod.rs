//! The watcher of a traced run. It numbers every step, and notes those of one stretch.
//!
//! A plain run pays one branch for each visit, event and write. The functions with a `WATCHED` parameter call in here
//! when it is set, and then take no short cuts, so that every script runs through the recorder.

mod recorder;
mod steps;

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

pub(super) use recorder::in_words;

use super::Run;
use crate::engine::input::Instance;
use crate::engine::plan::{EventId, Script};
use crate::engine::schema::{PortId, RecordId};
use crate::engine::trace::log::{Evaluation, Globals, Log, Reading, Shares, Snapshot};
use crate::formats::FileNames;
use crate::value::Value;
use recorder::Attention;

/// The notes of one stretch end at about this size, and so do those of its blocks.
const MOST_BYTES: usize = 96 << 20;

/// A point of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::engine) enum Point {
    #[default]
    Never,
    Step(u64),
    /// The first visit of a record of this port with at least this ordinal.
    Record(PortId, u64),
    /// Or of one that stands for a record of this port, and begins on this line or later.
    Line(PortId, u64),
    /// The first error or breakpoint from this step on.
    Error(u64),
    Breakpoint(u64),
    Failure,
}

pub(in crate::engine) struct Trap {
    pub event: Option<EventId>,
    pub condition: Option<Script>,
    /// With no event: the record at whose visit it is tested. With none, it is tested after every step.
    pub record: Option<RecordId>,
}

/// The evaluations in the runs of a traced run's blocks, and their size.
pub(in crate::engine) type BlockNotes = Arc<Mutex<(Vec<Evaluation>, usize)>>;

#[derive(Default)]
pub(in crate::engine) struct Watcher {
    /// Where the notes begin, and the most steps that they hold.
    from: Point,
    most_steps: usize,
    /// The run goes on past the stretch, for the sake of late fields.
    runs_on: bool,
    /// What is looked for, and the step at which it was found.
    sought: Point,
    pub found: Option<u64>,
    traps: Arc<[Trap]>,
    pub log: Log,
    /// How many steps there have been.
    pub count: u64,
    /// A step came that the notes had no room for.
    pub is_cut: bool,
    /// In a block's run, which has no steps.
    block_notes: Option<BlockNotes>,
    has_begun: bool,
    bytes: usize,
    /// The steps in progress, the innermost last.
    open: Vec<u64>,
    attention: Attention,
    state: Snapshot,
    /// By their address in the plan.
    scripts: HashMap<usize, Arc<Script>>,
    shares: HashMap<usize, Arc<Shares>>,
    /// For each record type, the address of the batch that was weighed last.
    batches: HashMap<RecordId, usize>,
    /// For each trap that is tested after every step: whether it held the last time.
    held: Vec<bool>,
}

/// About the memory that a value keeps alive.
fn weight(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::Text(text) => text.len(),
            Value::Array(array) => size_of_val(array.as_slice()),
            _ => 0,
        }
}

impl Run<'_> {
    /// A run on a sample goes on to its end, and its blocks take notes too.
    pub(in crate::engine) fn watch(&mut self, watcher: Watcher, is_sample: bool) {
        self.may_use_threads = false;
        self.watcher = Some(Watcher { runs_on: is_sample, ..watcher }.into());
        if is_sample {
            self.ledger.notes.get_or_init(BlockNotes::default);
        }
    }

    /// The watcher, the notes of the blocks, and the names of the files that those have read.
    pub(in crate::engine) fn end_watch(&mut self) -> (Watcher, Vec<Evaluation>, Arc<FileNames>) {
        let notes =
            self.ledger.notes.get().map(|notes| std::mem::replace(&mut *notes.lock(), (Vec::new(), MOST_BYTES + 1)).0);
        (*self.watcher.take().unwrap_or_default(), notes.unwrap_or_default(), Arc::clone(&self.ledger.files))
    }
}

impl Watcher {
    pub fn new(from: Point, most_steps: usize, sought: Point, traps: Arc<[Trap]>) -> Self {
        Self { from, most_steps, sought, traps, ..Self::default() }
    }

    pub fn of_block(notes: BlockNotes) -> Self {
        Self { block_notes: Some(notes), ..Self::default() }
    }

    fn has_steps(&self) -> bool {
        self.block_notes.is_none()
    }

    fn is_heavy(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    fn takes_evaluations(&self) -> bool {
        match &self.block_notes {
            Some(notes) => notes.lock().1 <= MOST_BYTES,
            None => self.open.last().is_some_and(|step| self.log.index_of(*step).is_some()),
        }
    }

    /// Counts memory that the notes take, and the batch that a record keeps alive.
    fn weigh(&mut self, bytes: usize, record: Option<(RecordId, &Instance)>) {
        self.bytes += bytes;
        if let Some((record, Instance { batch, .. })) = record
            && let address = Arc::as_ptr(batch).addr()
            && !self.batches.values().any(|known| *known == address)
        {
            self.batches.insert(record, address);
            self.bytes += batch.text.len() + size_of_val(batch.values.as_slice()) + size_of_val(batch.nodes.as_slice());
        }
    }

    /// The variables, shared with the last notes if they are the same.
    fn variables(&mut self, now: &[Option<Value>]) -> Globals {
        if *self.state.variables != *now {
            self.bytes += size_of_val(now);
            let changed = now.iter().enumerate().filter(|(index, now)| self.state.variables.get(*index) != Some(now));
            self.bytes += changed.filter_map(|(_, value)| value.as_ref()).map(weight).sum::<usize>();
            self.state.variables = now.into();
        }
        Arc::clone(&self.state.variables)
    }

    fn shared(&mut self, script: &Script) -> Arc<Script> {
        Arc::clone(self.scripts.entry(std::ptr::from_ref(script).addr()).or_insert_with(|| script.clone().into()))
    }

    fn keep(&mut self, evaluation: Evaluation) {
        let bytes_before = self.bytes;
        for reading in &evaluation.readings {
            match reading {
                Reading::Input(slot, instance) => {
                    self.weigh(size_of::<Reading>(), instance.as_ref().map(|own| (slot.record as usize, own)))
                }
                Reading::Site(site) => {
                    self.bytes += site.arguments.iter().chain([&site.result]).map(weight).sum::<usize>()
                }
            }
        }
        self.bytes += size_of::<Evaluation>() + evaluation.result.as_ref().map_or(0, weight);
        if let Some(notes) = &self.block_notes {
            let mut notes = notes.lock();
            notes.0.push(evaluation);
            notes.1 += self.bytes - bytes_before;
            return;
        }
        let end = self.log.evaluations.len() + 1;
        self.log.step_mut(evaluation.step).into_iter().for_each(|step| step.evaluations.end = end);
        self.log.evaluations.push(evaluation);
    }
}
