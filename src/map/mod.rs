//! The map as a document: ports with their schemas, events, and the file that holds them.
//!
//! A map with problems is still a map: nothing here checks or resolves a name. Optional text is an empty `String`.

mod block;
mod block_catalogue;
mod catalogue;
mod comments;
mod dataset;
mod event;
mod file;
mod finding;
mod format;
mod outline;
mod path;
pub mod paths;
mod place;
mod policy;
mod schema;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use block::*;
pub use block_catalogue::{BlockKind, BlockParameter, TreeEditKind};
pub use catalogue::{ActionKind, Entry, EventKind, Level, Parameter, ParameterKind};
pub use dataset::Hook;
pub use event::{Action, Branch, CommandKind, Event, Group, On, Operation, OperationFilter, OutputRecord};
pub(crate) use file::ron_options;
pub use file::{FileError, VERSION};
pub use finding::{Finding, FindingKind};
pub use format::*;
pub use path::{Node, NodePath, Side};
pub use place::{Key, Owner, Place};
pub use policy::Policy;
pub use schema::{AggregateKind, Alignment, Fallback, Field, Item, Mode, Port, Record, SchemaFile};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Map {
    pub version: u32,
    /// Empty means the file's stem.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub script: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub policies: Vec<Policy>,
    /// Those that the file lists, and then the outputs of the blocks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sources: Vec<Port>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub blocks: Vec<Block>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub dictionaries: Vec<Dictionary>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub targets: Vec<Port>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub events: Vec<Event>,
}

impl Default for Map {
    fn default() -> Self {
        Self {
            version: VERSION,
            name: String::new(),
            note: String::new(),
            parameters: IndexMap::new(),
            script: String::new(),
            policies: Vec::new(),
            sources: Vec::new(),
            blocks: Vec::new(),
            dictionaries: Vec::new(),
            targets: Vec::new(),
            events: Vec::new(),
        }
    }
}

/// What `Lookup` reads: the records at `record`, or the listed `pairs`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dictionary {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub record: String,
    #[serde(skip_serializing_if = "is_default")]
    pub key: String,
    #[serde(skip_serializing_if = "is_default")]
    pub value: String,
    #[serde(skip_serializing_if = "is_default")]
    pub pairs: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Fallback::is_error")]
    pub missing: Fallback,
    #[serde(skip_serializing_if = "Fallback::is_null")]
    pub empty: Fallback,
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
}

impl Default for Dictionary {
    fn default() -> Self {
        Self {
            name: String::new(),
            record: String::new(),
            key: String::new(),
            value: String::new(),
            pairs: Vec::new(),
            missing: Fallback::Error,
            empty: Fallback::Null,
            note: String::new(),
        }
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is_true(flag: &bool) -> bool {
    *flag
}
