//! One output of a block, compiled.

use crate::engine::plan::Script;
use crate::engine::schema::{PortId, RecordId};
use crate::formats::FieldLayout;
use crate::map::JoinKind;
use crate::script::Slot;
use crate::value::{Text, Type, Value};

#[derive(Debug, Default)]
pub(in crate::engine) struct BlockPlan {
    /// Its number among the map's blocks.
    pub block: usize,
    pub passes: Vec<Pass>,
    /// The fields that are converted.
    pub parsers: Vec<FieldLayout>,
    /// The ports that it reads, as inputs or in its expressions.
    pub reads: Vec<PortId>,
    /// The inputs whose records it stands for: all but a join's right side.
    pub inputs: Vec<PortId>,
    pub reads_variables: bool,
    /// It may make a record that is bad, or that lacks a required child.
    pub can_fault: bool,
    /// It has a join's right side.
    pub has_right: bool,
    pub sorts: bool,
    /// Of a LoopJoin whose right side is a database's table: a left field, and the right one that must equal it.
    pub bound_key: Option<[Slot; 2]>,
}

/// Makes children of one output record, or top-level records.
#[derive(Debug)]
pub(in crate::engine) enum Pass {
    /// From the input records that are open.
    Once(Shape),
    /// From each wanted record beneath `scope`, or in the whole port, in document order.
    Each { scope: Option<RecordId>, wanted: Vec<RecordId>, shapes: Vec<Shape> },
}

/// How an output record is made.
#[derive(Debug, Default)]
pub(in crate::engine) struct Shape {
    /// Its number in the output's layout.
    pub record: u32,
    /// The input record that it stands for and takes its place from.
    pub from: Option<RecordId>,
    pub tests: Vec<Test>,
    /// Only the last shape of a pass has an order.
    pub order: Vec<KeyPart>,
    /// The number of fields that begin it just as they begin `from`. The rest are in `fields`.
    pub copied: usize,
    pub fields: Vec<FieldRule>,
    pub children: Vec<Pass>,
    pub work: Work,
}

#[derive(Debug)]
pub(in crate::engine) enum Test {
    /// With no condition, every record fits.
    Pick {
        condition: Option<Script>,
        is_first_only: bool,
        is_inverse: bool,
    },
    Way {
        conditions: Vec<Option<Script>>,
        own: usize,
        takes_all: bool,
    },
}

#[derive(Debug)]
pub(in crate::engine) struct KeyPart {
    pub script: Script,
    pub descends: bool,
    /// The type that text is read as, because the other side of a join has it.
    pub read_as: Option<Type>,
}

#[derive(Debug)]
pub(in crate::engine) enum Fill {
    Input(Slot),
    Constant(Value),
    Script(Script),
}

#[derive(Debug)]
pub(in crate::engine) struct FieldRule {
    pub fill: Fill,
    pub dictionary: Option<usize>,
    /// An index into the block's parsers.
    pub parser: Option<usize>,
    pub is_required: bool,
}

/// What a record needs beside its fields and children.
#[derive(Debug, Default)]
pub(in crate::engine) enum Work {
    #[default]
    Nothing,
    Group(Box<Group>),
    Pivot(Box<Pivot>),
    Unpivot(Unpivot),
    Join(Box<Join>),
}

#[derive(Debug)]
pub(in crate::engine) struct Group {
    pub key: Vec<u32>,
    pub must_not_return: bool,
    pub member: Shape,
}

#[derive(Debug)]
pub(in crate::engine) struct Pivot {
    pub child: RecordId,
    pub name: Script,
    pub value: Script,
    pub columns: foldhash::HashMap<Text, usize>,
}

#[derive(Debug)]
pub(in crate::engine) struct Unpivot {
    pub entry: u32,
    /// Each with its name. With none, the undeclared ones.
    pub columns: Vec<(Value, u32)>,
    pub keeps_nulls: bool,
}

#[derive(Debug)]
pub(in crate::engine) struct Join {
    pub is_merge: bool,
    pub kind: JoinKind,
    pub is_flat: bool,
    /// The left's, then the right's.
    pub keys: [Vec<KeyPart>; 2],
    /// The keys' types are not known before the data is read.
    pub checks_types: bool,
    pub right: Shape,
}

impl Shape {
    pub fn width(&self) -> usize {
        self.copied + self.fields.len()
    }
}
