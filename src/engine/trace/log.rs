//! What a watched run notes. Only facts are kept: causes are found afterwards, by looking back through them.

use std::ops::Range;
use std::sync::Arc;

use crate::engine::input::Instance;
use crate::engine::plan::{EventId, Script, WritingId};
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Failure, Rejection};
use crate::map::{Branch, Place};
use crate::script::Slot;
use crate::value::Value;

pub(in crate::engine) type Globals = Arc<[Option<Value>]>;

#[derive(Debug, Default)]
pub(in crate::engine) struct Log {
    /// Consecutive steps of the run.
    pub steps: Vec<Noted>,
    /// In the order in which they ended.
    pub evaluations: Vec<Evaluation>,
    pub memory_views: Vec<MemoryView>,
}

#[derive(Debug)]
pub(in crate::engine) struct Noted {
    /// Its number in the whole run, from 0.
    pub number: u64,
    pub kind: Kind,
    /// The event, action or write that it is part of.
    pub cause: Option<u64>,
    pub depth: usize,
    pub visited: Option<(RecordId, Instance)>,
    /// The undo mark that it stands under.
    pub mark: u64,
    pub is_undone: bool,
    pub is_breakpoint: bool,
    pub state: Snapshot,
    /// Indices into the log's evaluations, among which its own are.
    pub evaluations: Range<usize>,
}

#[derive(Debug)]
pub(in crate::engine) enum Kind {
    Read,
    Event(EventId),
    Action {
        event: EventId,
        branch: Branch,
        index: usize,
    },
    /// It has no values if it was skipped or has failed.
    Write {
        writing: WritingId,
        preserve: bool,
        values: Option<Vec<Value>>,
    },
    /// A script outside any action: a group's key, a monitor or a dataset's.
    Script(Place),
    Error(Failure),
    Rejected(Box<Rejection>),
    Discarded,
    /// Left out, since a record that is made from the same one is rejected.
    Withheld,
    Failed(Failure),
}

/// The run after a step. Steps share the parts that have not changed.
#[derive(Clone, Debug, Default)]
pub(in crate::engine) struct Snapshot {
    pub variables: Globals,
    pub aggregates: Arc<[(Slot, Value)]>,
    pub sources: Arc<[(RecordId, Instance)]>,
    pub targets: Arc<[RecordId]>,
}

/// One run of one script.
#[derive(Debug)]
pub(in crate::engine) struct Evaluation {
    /// The number of its step. In a block's run there are none.
    pub step: u64,
    pub script: Arc<Script>,
    /// The value of a written row that it is for, or the aggregate that it feeds.
    pub gives: Option<Slot>,
    pub visited: Option<(RecordId, Instance)>,
    pub readings: Vec<Reading>,
    pub before: Globals,
    pub after: Globals,
    pub result: Result<Value, String>,
}

#[derive(Clone, Debug)]
pub(in crate::engine) enum Reading {
    /// With no instance, the record is absent and the field is Null.
    Input(Slot, Option<Instance>),
    Site(Box<SiteReading>),
}

#[derive(Clone, Debug)]
pub(in crate::engine) struct SiteReading {
    pub site: usize,
    pub arguments: Vec<Value>,
    pub result: Value,
    /// Of an aggregate over what is read.
    pub shares: Option<Arc<Shares>>,
}

/// What went into an aggregate over what is read, under all its keys.
#[derive(Clone, Debug, Default)]
pub(in crate::engine) struct Shares {
    pub listed: Vec<Share>,
    pub is_cut: bool,
}

#[derive(Clone, Debug)]
pub(in crate::engine) struct Share {
    pub key: Value,
    pub value: Value,
    pub instance: Instance,
    pub readings: Vec<Reading>,
}

/// One reading of a Memory target: the step that wrote each of its records.
#[derive(Debug)]
pub(in crate::engine) struct MemoryView {
    pub port: PortId,
    pub first_ordinal: u64,
    pub steps: Vec<u64>,
}

impl Log {
    pub fn index_of(&self, number: u64) -> Option<usize> {
        let index = usize::try_from(number.checked_sub(self.steps.first()?.number)?).ok()?;
        (index < self.steps.len()).then_some(index)
    }

    pub fn step(&self, number: u64) -> Option<&Noted> {
        Some(&self.steps[self.index_of(number)?])
    }

    pub fn step_mut(&mut self, number: u64) -> Option<&mut Noted> {
        self.index_of(number).map(|index| &mut self.steps[index])
    }
}
