//! A trace: the real run with a watcher, and what can be told from its notes.
//!
//! Once it is made, every question is answered from the notes alone, without another run.

mod aggregates;
mod blocks;
mod explain;
mod fate;
mod inputs;
pub(super) mod log;
mod make;
mod replay;
mod steps;
mod text;

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

pub use explain::{Explanation, Fact, Spot};
pub use fate::{Fate, Verdict};
pub use make::{Breakpoint, Goal, trace_whole};
pub use steps::{State, Step, StepKind};

use super::database::ShownCommand;
use super::input::Instance;
use super::output::Row;
use super::plan::Plan;
use super::run::Entries;
use super::schema::PortId;
use super::{Outcome, Setup};
use crate::formats::{Batch, FileNames};
use crate::map::Map;
use crate::value::Value;
use log::{Evaluation, Log};

pub struct Trace {
    /// The step that its goal stands for, if the run has one.
    pub found: Option<u64>,
    /// How the run ended, if the trace went that far.
    pub outcome: Option<Outcome>,
    /// More steps follow those that it holds.
    pub is_cut: bool,
    /// It ran on a preview's sample, which ended before the data did.
    pub is_partial: bool,
    plan: Arc<Plan>,
    setup: Setup,
    log: Log,
    block_notes: Vec<Evaluation>,
    files: Arc<FileNames>,
    /// The entries of each dictionary that has been read and cannot change.
    dictionaries: Vec<Option<Arc<Entries>>>,
    /// For each port that is read: its first records, where explanations may have to search them.
    held: Vec<Vec<Arc<Batch>>>,
    /// For each target: its final rows, in document order.
    rows: Vec<Vec<(Row, Vec<Value>)>>,
    /// Where the row of each step is among those.
    cells: HashMap<u64, (usize, usize)>,
    commands: Vec<ShownCommand>,
}

/// One value of a preview's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub target: usize,
    /// An index into the rows of the target's sample.
    pub row: usize,
    pub field: usize,
}

impl Trace {
    pub fn map(&self) -> &Map {
        &self.plan.map
    }

    /// The numbers of the steps that it holds.
    pub fn steps(&self) -> Range<u64> {
        let first = self.log.steps.first().map_or(0, |step| step.number);
        first..first + self.log.steps.len() as u64
    }

    /// The step that wrote a row of a preview. It may lie outside [`Self::steps`].
    pub fn step_of_row(&self, target: usize, row: usize) -> Option<u64> {
        self.rows.get(target)?.get(row)?.0.origin.step()
    }

    /// The target and the row of a preview that a step wrote.
    pub fn row_of_step(&self, step: u64) -> Option<(usize, usize)> {
        self.cells.get(&step).copied()
    }

    fn held_record(&self, port: PortId, ordinal: u64) -> Option<Instance> {
        let batches = &self.held[port];
        let batch = batches[..batches.partition_point(|batch| batch.first_ordinal <= ordinal)].last()?;
        let index = usize::try_from(ordinal - batch.first_ordinal).ok().filter(|index| *index < batch.nodes.len())?;
        let mut instance = Instance::default();
        instance.move_to(batch, index, 0);
        Some(instance)
    }

    fn held_records(&self, port: PortId) -> impl Iterator<Item = Instance> {
        (0..).map_while(move |ordinal| self.held_record(port, ordinal))
    }
}
