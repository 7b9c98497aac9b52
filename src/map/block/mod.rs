//! Blocks: each reads ports, and is a port itself.
//!
//! A block's outputs are not saved. [`Map::derive_blocks`](super::Map::derive_blocks) puts them at the end of the
//! map's `sources`, with the format [`Format::Block`](super::Format::Block), so that they are read like any source.

mod derive;
mod edits;
mod graph;
mod keys;
mod part;

use serde::{Deserialize, Serialize};

pub use edits::{Parser, TreeEdit};
pub use keys::{BlockKey, EditKey};
pub use part::{Derivation, Fill, Mention, Output, Part, Pick, Role};

use super::is_default;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
    pub op: Op,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Op {
    Filter {
        record: String,
        #[serde(rename = "if")]
        condition: String,
    },
    Sort {
        record: String,
        by: Vec<SortKey>,
    },
    Normalize {
        record: String,
        parent: String,
        key: Vec<String>,
        /// The fields and child records that go to the parent beside the key.
        #[serde(default, skip_serializing_if = "is_default")]
        fields: Vec<String>,
        #[serde(default, skip_serializing_if = "is_default")]
        runs: bool,
    },
    SplitTree {
        records: Vec<String>,
        /// The name of a second port, with the rest of the tree.
        #[serde(default, skip_serializing_if = "is_default")]
        rest: String,
        #[serde(default, skip_serializing_if = "is_default")]
        keep: bool,
    },
    SplitWay {
        record: String,
        ways: Vec<Way>,
        #[serde(default, skip_serializing_if = "is_default")]
        all: bool,
    },
    MergeWay {
        records: Vec<String>,
    },
    Pivot {
        record: String,
        name: String,
        value: String,
        columns: Vec<String>,
    },
    Unpivot(Unpivot),
    MergeJoin(Join),
    LoopJoin(Join),
    MapInPlace {
        /// The address of a port.
        input: String,
        #[serde(default, skip_serializing_if = "is_default")]
        edits: Vec<TreeEdit>,
    },
    MapCopy {
        input: String,
        /// The paths of the fields and records that the new tree starts with.
        #[serde(default, skip_serializing_if = "is_default")]
        take: Vec<String>,
        #[serde(default, skip_serializing_if = "is_default")]
        edits: Vec<TreeEdit>,
    },
}

/// An expression to sort by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SortKey {
    Asc(String),
    Desc(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Way {
    pub name: String,
    #[serde(rename = "if", skip_serializing_if = "is_default")]
    pub condition: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Unpivot {
    pub record: String,
    /// With none, the columns of the file that the record does not declare.
    #[serde(skip_serializing_if = "is_default")]
    pub columns: Vec<String>,
    /// The names of the new child record and of its two fields.
    pub into: String,
    pub name: String,
    pub value: String,
    #[serde(skip_serializing_if = "is_default")]
    pub nulls: bool,
}

impl Default for Unpivot {
    fn default() -> Self {
        let (into, name, value) = ("Entry".into(), "name".into(), "value".into());
        Self { record: String::new(), columns: Vec::new(), into, name, value, nulls: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Join {
    pub left: String,
    pub right: String,
    /// Pairs of expressions, the left's first.
    pub on: Vec<(String, String)>,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: JoinKind,
    #[serde(skip_serializing_if = "is_default")]
    pub flat: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum JoinKind {
    #[default]
    Inner,
    Left,
    Right,
    Full,
}

impl JoinKind {
    pub const ALL: [Self; 4] = [Self::Inner, Self::Left, Self::Right, Self::Full];

    pub fn keeps_left(self) -> bool {
        matches!(self, Self::Left | Self::Full)
    }

    pub fn keeps_right(self) -> bool {
        matches!(self, Self::Right | Self::Full)
    }
}

impl Block {
    pub fn new(name: impl Into<String>, op: Op) -> Self {
        Self { name: name.into(), note: String::new(), op }
    }
}

impl Op {
    /// The edits of a MapInPlace or a MapCopy.
    pub fn edits(&self) -> Option<&Vec<TreeEdit>> {
        if let Self::MapInPlace { edits, .. } | Self::MapCopy { edits, .. } = self { Some(edits) } else { None }
    }

    pub fn edits_mut(&mut self) -> Option<&mut Vec<TreeEdit>> {
        if let Self::MapInPlace { edits, .. } | Self::MapCopy { edits, .. } = self { Some(edits) } else { None }
    }

    /// The flag that a [`ParameterKind::Flag`](super::ParameterKind::Flag) of this name stands for.
    pub fn flag_mut(&mut self, name: &str) -> Option<&mut bool> {
        match (self, name) {
            (Self::Normalize { runs: flag, .. }, "runs")
            | (Self::SplitTree { keep: flag, .. }, "keep")
            | (Self::SplitWay { all: flag, .. }, "all")
            | (Self::Unpivot(Unpivot { nulls: flag, .. }), "nulls")
            | (Self::MergeJoin(Join { flat: flag, .. }) | Self::LoopJoin(Join { flat: flag, .. }), "flat") => {
                Some(flag)
            }
            _ => None,
        }
    }
}
