//! A compiled map. Nothing in it is looked up by name while data flows.

use super::database::{Sql, TablePlan};
use super::dataset::{Dataset, DatasetId, FieldScripts, RecordScripts};
use super::schema::{PortId, RecordId, Schema};
use crate::map::{Map, Operation, Place};
use crate::script::{Expr, Fold, Library, Program, RunFunction, Slot};

/// An index into the map's events.
pub(super) type EventId = usize;
pub(super) type WritingId = usize;

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub map: Map,
    pub schema: Schema,
    pub library: std::sync::Arc<Library>,
    pub sites: Vec<Site>,
    pub events: Vec<EventPlan>,
    pub moments: MapMoments,
    pub ports: Vec<PortPlan>,
    pub records: Vec<RecordPlan>,
    pub groups: Vec<GroupKey>,
    pub monitors: Vec<Monitor>,
    pub writings: Vec<Writing>,
    pub feedings: Vec<Feeding>,
    pub scans: Vec<ScanAggregate>,
    pub totals: Vec<Total>,
    pub datasets: Vec<Dataset>,
    pub field_scripts: Vec<FieldScripts>,
    pub dictionaries: Vec<DictionaryPlan>,
    /// The ports of blocks, each after those that it reads.
    pub block_order: Vec<PortId>,
    pub commands: Vec<Sql>,
}

#[derive(Clone, Debug)]
pub(super) struct Script {
    pub program: Program,
    pub place: Place,
}

impl Script {
    /// The field of `record` that it is, if it is no more than that.
    #[inline]
    pub fn field_of(&self, record: RecordId) -> Option<usize> {
        match self.program {
            Program::Expression(Expr::Input(slot)) if slot.record as usize == record => Some(slot.field as usize),
            _ => None,
        }
    }
}

/// What script reads or calls that is not a source field or a variable.
#[derive(Clone, Debug)]
pub(super) enum Site {
    /// A target field's present value.
    Output(Slot),
    /// A record as an argument, as in `Count(Line)`. It is never Null.
    Record {
        record: RecordId,
        is_output: bool,
    },
    /// Gives a field of the record that is being mapped the value of its argument.
    Assign(Slot),
    /// The value that a field's three scripts make.
    FieldScripts(usize),
    Scan(usize),
    /// Its argument, if it has one, is the key.
    Total(usize),
    Call {
        function: RunFunction,
        subject: Subject,
    },
}

/// What a call is about, where the script names it or the place implies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    Unnamed,
    Record(RecordId),
    Dictionary(usize),
    /// A port as something read, or as something written.
    Source(PortId),
    Target(PortId),
    AllPorts,
    /// The site that the same call in the same text got when it was first compiled.
    FirstSite(usize),
}

#[derive(Debug, Default)]
pub(super) struct EventPlan {
    /// The first event with the same `at` and `to`.
    pub link: EventId,
    pub to: Option<RecordId>,
    pub condition: Option<Script>,
    pub then: Vec<Step>,
    pub otherwise: Vec<Step>,
}

#[derive(Debug)]
pub(super) enum Step {
    Output { writing: WritingId, preserve: bool, count: Option<Script> },
    Aggregate(usize),
    Close(RecordId),
    Clear(std::ops::Range<RecordId>),
    Walk { port: PortId, preserve: bool, max: Option<Script> },
    ClearSet(PortId),
    Execute(Script),
    Command(usize),
    Raise { name: String, handlers: Vec<EventId>, parameter: Option<Script> },
    Break,
    Discard,
    Reject(Option<Script>),
    Terminate,
    Stop(Option<Script>),
}

#[derive(Debug, Default)]
pub(super) struct MapMoments {
    pub started: Vec<EventId>,
    pub ended: Vec<EventId>,
    pub stopped: Vec<EventId>,
    pub error_found: Vec<EventId>,
}

#[derive(Debug, Default)]
pub(super) struct PortPlan {
    /// A run walks it in its turn.
    pub is_walked: bool,
    /// An `OutputRecordSet` names it.
    pub is_pulled: bool,
    /// A dataset goes through it.
    pub is_linked: bool,
    /// Target: its top-level datasets, if it has a linked record.
    pub datasets: Vec<DatasetId>,
    /// It is a block's, blocks are made from it, or datasets come to it again, so what becomes of each record is noted at its source.
    pub is_traced: bool,
    /// It is read with the columns that it does not declare.
    pub is_widened: bool,
    /// `None` also for a block with a problem.
    pub block: Option<super::blocks::BlockPlan>,
    pub started: Vec<EventId>,
    pub ended: Vec<EventId>,
    /// What is due after the last top-level record.
    pub closing: Closing,
    /// Target: the passes that complete its late fields, in order.
    pub passes: Vec<Pass>,
    /// Target: the top-level records that are written even when nothing asks for them.
    pub always: Vec<WritingId>,
}

/// What is due after the last of a parent's children.
#[derive(Debug, Default)]
pub(super) struct Closing {
    /// The children's group keys and monitors.
    pub groups: Vec<usize>,
    pub monitors: Vec<usize>,
    /// Their `GroupEnded` events, each with its key.
    pub group_ended: Vec<(EventId, usize)>,
}

#[derive(Debug, Default)]
pub(super) struct RecordPlan {
    pub when: Option<Script>,
    pub query: Option<Sql>,
    pub groups: Vec<usize>,
    pub group_started: Vec<(EventId, usize)>,
    pub group_ended: Vec<(EventId, usize)>,
    pub monitors: Vec<usize>,
    pub subtree_started: Vec<EventId>,
    pub started: Vec<EventId>,
    pub ended: Vec<EventId>,
    pub subtree_ended: Vec<EventId>,
    pub closing: Closing,
    /// Each with the reason code that it answers.
    pub rejected: Vec<(EventId, Option<i64>)>,
    pub error_found: Vec<EventId>,
    /// The record that an error in this one rejects. With none, the run fails.
    pub victim: Option<RecordId>,
    /// It is some record's victim, so its visit must be ready to be undone.
    pub catches_errors: bool,
    /// It is an outermost repeating record with a `required` record beneath it.
    pub checks_required: bool,
    /// Neither it nor its parent is inside a repeating record: its visit ends a tree.
    pub is_root: bool,
    pub is_outermost_repeating: bool,
    /// Its one event, where most of its visits are likely to do no more than a direct write or a feed of numbers.
    pub usual: Option<EventId>,
    pub is_top: bool,
    pub has_children: bool,
    /// As its port is.
    pub is_traced: bool,

    /// Database target.
    pub table: Option<TablePlan>,
    /// Target: the events around each write.
    pub before_write: Vec<EventId>,
    pub after_write: Vec<EventId>,
    /// Target: the aggregate fields, each with its fold and whether it is distinct.
    pub aggregates: Vec<(usize, Fold, bool)>,
    /// Target: what totals take from each written record. These values follow its fields, as if they were fields.
    pub hidden: Vec<Script>,
    /// Target: the running totals that a write feeds, and those that it starts again.
    pub feeds: Vec<usize>,
    pub restarts: Vec<usize>,
    /// Target: something of it outlasts a write.
    pub is_stateful: bool,
    /// Target: nothing reads its values after a write, so its row can take them.
    pub is_moved: bool,
    /// Target: another record's late field reads one of its late fields.
    pub is_read_late: bool,
}

#[derive(Debug)]
pub(super) struct GroupKey {
    pub record: RecordId,
    pub parts: Vec<Script>,
    /// The same, where each part is a field of the record.
    pub fields: Option<Vec<usize>>,
    /// A key that comes back is an error.
    pub must_not_return: bool,
}

#[derive(Debug)]
pub(super) struct Monitor {
    pub event: EventId,
    pub record: RecordId,
    pub value: Script,
    pub suppress_first: bool,
    pub fire_at_end: bool,
}

/// How a target record is written from one place. What a bare name means depends on the event, so there may be several.
#[derive(Debug)]
pub(super) struct Writing {
    pub record: RecordId,
    pub operation: Operation,
    /// The fields that are evaluated at the write, aggregates aside, then the hidden ones.
    pub fields: Vec<FieldStep>,
    /// The operands of late fields, which are read at the write and follow the hidden values.
    pub captures: Vec<Script>,
    pub late: Vec<LateStep>,
    pub scripts: Option<Box<RecordScripts>>,
    /// `after_detail_map` will assign fields of the row, so running totals take it only then.
    pub is_amended: bool,
    /// For auto occurrence.
    pub parent: Option<WritingId>,
    /// With `file_per`: the file's name, which is the row's last value.
    pub file_name: Option<Script>,
    pub direct: Option<Direct>,
}

/// A writing whose scripts have no effects, of a record whose values nothing reads, so they can be made in its row. It
/// repeats what a write needs of the plan, since following links from one table to the next takes longer than the write.
#[derive(Debug)]
pub(super) struct Direct {
    pub port: PortId,
    /// The record's number in the port's layout.
    pub local: u32,
    pub width: usize,
    pub parent: Option<RecordId>,
    pub repeats: bool,
    pub has_children: bool,
    pub has_aggregates: bool,
    /// The record under visit, and its fields that are copied, each with its place in the row.
    pub source: RecordId,
    pub copies: Vec<(usize, usize)>,
    pub computed: Vec<(Program, usize)>,
    /// The fields with rules to meet.
    pub ruled: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct FieldStep {
    pub field: usize,
    pub script: Script,
    /// The field has a type, a mask or some other rule that its value must meet.
    pub has_rules: bool,
}

/// A value of a written row that waits for a total. Its program reads only the row, and the rows before it.
#[derive(Debug)]
pub(super) struct LateStep {
    pub pass: usize,
    pub index: usize,
    pub script: Script,
}

/// Holds rows until the occurrence of `scope` that they lie in closes, or with none until the target does.
#[derive(Debug)]
pub(super) struct Pass {
    pub scope: Option<RecordId>,
    pub totals: Vec<usize>,
}

/// What one `Aggregate` action feeds: a value for each aggregate field, or none to count.
#[derive(Debug)]
pub(super) struct Feeding {
    pub record: RecordId,
    pub values: Vec<Option<Script>>,
}

/// An aggregate over what is read.
#[derive(Debug)]
pub(super) struct ScanAggregate {
    pub record: RecordId,
    /// In a group event: the key whose group it ranges over.
    pub group: Option<usize>,
    pub fold: Fold,
    pub value: Expr,
    /// Without the equality that `key` stands for.
    pub condition: Option<Expr>,
    pub key: Option<Equality>,
    /// What it reads outside the records that it ranges over. A result holds while these are unchanged.
    pub outside: Vec<Expr>,
    /// It may give another result each time, so none is kept.
    pub is_volatile: bool,
}

#[derive(Debug)]
pub(super) struct Equality {
    /// Depends on the record in hand.
    pub inner: Expr,
    /// Evaluated where the aggregate stands.
    pub outer: Expr,
    /// `outer` is known to be text, so text keys need no other reading.
    pub is_text: bool,
}

/// An aggregate over what is written.
#[derive(Debug)]
pub(super) struct Total {
    pub record: RecordId,
    /// With none, the whole target.
    pub scope: Option<RecordId>,
    pub fold: Fold,
    /// Where a written row has the value, and the key if there is one.
    pub value: usize,
    pub key: Option<usize>,
    pub has_text_key: bool,
    /// It is kept up as records are written, to be read at any time. Otherwise a pass makes it.
    pub is_running: bool,
}

#[derive(Debug)]
pub(super) struct DictionaryPlan {
    /// The record, key and value, unless the pairs are listed.
    pub source: Option<(RecordId, Script, Script)>,
}

impl Plan {
    /// The number of fields and hidden values that begin each written row of a record.
    #[inline]
    pub fn width(&self, record: RecordId) -> usize {
        self.schema.layout(record).fields.len() + self.records[record].hidden.len()
    }

    /// An `after_detail_map` for which a target's rows wait.
    pub fn amendment_of(&self, port: PortId) -> Option<&Script> {
        let amends = |own: &&Dataset| self.schema.records[own.record].port == port && !own.amended.is_empty();
        self.datasets.iter().find(amends)?.after_detail.as_ref()
    }

    pub fn port(&self, port: PortId) -> &crate::map::Port {
        let path = &self.schema.ports[port].path;
        &self.map.ports(path.side)[path.port]
    }
}
