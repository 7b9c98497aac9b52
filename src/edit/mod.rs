//! Edits as data, and the document that applies them and keeps undo. Nothing here knows a window.

mod annotations;
mod apply;
mod automap;
mod block_outputs;
mod blocks;
mod columns;
mod copy;
mod document;
mod draft;
mod events;
mod flatten;
mod lineage;
mod links;
mod names;
mod new_block;
mod offer_matching;
mod offers;
mod patch;
mod policies;
mod qualifiers;
mod rearrange;
mod references;
mod refit;
mod reload;
mod repair;
mod shaping;
mod start;
mod tree;
mod triggers;

pub use annotations::{Annotation, Annotations, Applied, Ask, annotate, input_fields, remove_annotation};
pub use automap::{Likeness, Matching, Proposal, map_record, propose};
pub use columns::{Span, fit_widths, spans, toggle_break};
pub use copy::{copy_items, schema_for, schema_like};
pub use document::Document;
pub use draft::Planned;
pub use events::{Direction, Duplication, Reordering, drag_events, duplicate_events, step_events};
pub use links::{by_events, by_links, is_filled, skeleton};
pub use names::unique_name;
pub use new_block::{add_block, guess_join, is_readable, sampled_values, sort_for};
pub use offers::{End, Outlines, REACH};
pub use qualifiers::{Pick, Qualifier, qualifiers};
pub use rearrange::{Rearrangement, Spot, insert_at, layout_of, rearrange, rearrangements};
pub use reload::{Change, ChangeKind, Reload};
pub use shaping::{Shaping, quoted};
pub use start::{connect, new_map, port_name};
pub use triggers::{Marker, Trigger, TriggerKind, triggers_at};

use crate::engine::Subject;
use crate::map::{
    Block, Dictionary, Event, Field, Finding, Item, NodePath, Place, Policy, Port, Record, Side, TreeEdit,
};

/// One change to a map. An `index` is a position in the list as it is before the edit.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// The name of a port, record, field or dictionary is set as `Rename` sets it.
    SetText {
        place: Place,
        text: String,
    },
    SetMap {
        name: String,
        note: String,
    },
    /// Takes what an import found out of its note.
    Settle(Finding),
    /// Replaces a port's settings. Its records stay, and another name is a `Rename`.
    SetPort {
        path: NodePath,
        port: Port,
    },
    /// Replaces a record's settings. Its items stay, and another name is a `Rename`.
    SetRecord {
        path: NodePath,
        record: Record,
    },
    /// Another name is a `Rename`.
    SetField {
        path: NodePath,
        field: Field,
    },
    /// Replaces all that a port or record holds. Events and expressions stay as they are written.
    SetItems {
        parent: NodePath,
        items: Vec<Item>,
    },
    /// Replaces a port's records with ones that keep their addresses. Every name keeps its meaning, and what is gone
    /// goes as by `Delete`.
    Reshape {
        port: NodePath,
        records: Vec<Item>,
    },
    /// Rewrites every use, and keeps every other name meaning what it meant.
    Rename {
        subject: Subject,
        name: String,
    },

    /// A name that is taken gets a number.
    InsertPort {
        side: Side,
        index: usize,
        port: Port,
    },
    /// A name that is taken gets a number.
    InsertItems {
        parent: NodePath,
        index: usize,
        items: Vec<Item>,
    },
    MovePort {
        path: NodePath,
        index: usize,
    },
    /// Moves records and fields within their side of the map. Addresses and names follow them.
    MoveItems {
        paths: Vec<NodePath>,
        parent: NodePath,
        index: usize,
    },
    /// Deletes ports, records and fields, with the events at them and the actions that work on them.
    Delete(Vec<NodePath>),

    /// A name that is taken gets a number. With `takes_over`, the events, dictionaries and blocks that read the
    /// block's first input read its first output instead.
    InsertBlock {
        index: usize,
        block: Block,
        takes_over: bool,
    },
    /// Another name of the block, a way or a new record is a `Rename`.
    SetBlock {
        index: usize,
        block: Block,
    },
    MoveBlock {
        from: usize,
        index: usize,
    },
    /// What read the block reads its first input again.
    DeleteBlock(usize),
    /// Adds an edit of the node at `path`, whose `at` is filled in, to the MapInPlace or MapCopy that holds the node.
    /// Any other port first gets a MapInPlace that takes over from it. `Rename`, `SetField`, `SetRecord`,
    /// `InsertItems`, `MoveItems` and `Delete` in a block's output become such edits by themselves.
    EditTree {
        path: NodePath,
        edit: TreeEdit,
    },

    /// Gives each target field (second) the value of a source field (first).
    MapFields {
        pairs: Vec<(NodePath, NodePath)>,
        how: Mapping,
    },
    /// Removes the value and the aggregate of each target field at or beneath these paths.
    ClearFields(Vec<NodePath>),

    InsertEvents {
        index: usize,
        events: Vec<Event>,
    },
    SetEvent {
        index: usize,
        event: Event,
    },
    /// Also adds the close triggers that its link needs.
    AddTrigger(Trigger),
    MoveEvents(Reordering),
    DeleteEvents(Vec<usize>),

    /// A name that is taken gets a number.
    InsertDictionary {
        index: usize,
        dictionary: Dictionary,
    },
    /// Another name is a `Rename`.
    SetDictionary {
        index: usize,
        dictionary: Dictionary,
    },
    MoveDictionary {
        from: usize,
        index: usize,
    },
    DeleteDictionary(usize),

    /// Adds the policy if `index` is past the last. Fields follow a new name, and a default is the only one.
    SetPolicy {
        index: usize,
        policy: Policy,
    },
    DeletePolicy(usize),

    /// Adds the parameter if it is new.
    SetParameter {
        name: String,
        value: String,
    },
    MoveParameter {
        from: usize,
        index: usize,
    },
    DeleteParameter(String),

    /// Several edits as one step: all of them or none. Each sees the map that the one before it left.
    Group {
        label: String,
        edits: Vec<Edit>,
    },
}

/// What becomes of the value that a target field already has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapping {
    Replace,
    /// Joins the new value to it with `&`.
    Append,
}

/// Why an edit was not made, as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

impl Refusal {
    fn missing(what: &str) -> Self {
        Self(format!("The map has no such {what}."))
    }
}

impl Edit {
    pub fn group(label: impl Into<String>, edits: Vec<Self>) -> Self {
        Self::Group { label: label.into(), edits }
    }

    pub fn rename(path: &NodePath, name: impl Into<String>) -> Self {
        Self::Rename { subject: Subject::Node(path.clone()), name: name.into() }
    }

    pub fn map_field(source: &NodePath, target: &NodePath, how: Mapping) -> Self {
        Self::MapFields { pairs: vec![(source.clone(), target.clone())], how }
    }

    /// What Undo and Redo call it.
    pub fn label(&self) -> String {
        let events = |verb: &str, count: usize| format!("{verb} event{}", if count == 1 { "" } else { "s" });
        match self {
            Self::Group { label, .. } => label.clone(),
            Self::SetText { place, .. } => format!("Edit {}", place.key.name()),
            Self::SetMap { .. } => "Edit map settings".into(),
            Self::Settle(_) => "Settle finding".into(),
            Self::SetPort { path, .. } => format!("Edit {}", path.side.noun()),
            Self::SetRecord { .. } => "Edit record".into(),
            Self::SetField { .. } => "Edit field".into(),
            Self::SetItems { .. } | Self::Reshape { .. } => "Replace schema".into(),
            Self::Rename { name, .. } => format!("Rename to {}", name.trim()),
            Self::InsertPort { side, .. } => format!("Add {}", side.noun()),
            Self::InsertItems { items, .. } => match items.as_slice() {
                [Item::Field(_)] => "Add field".into(),
                [Item::Record(_)] => "Add record".into(),
                _ => format!("Add {} items", items.len()),
            },
            Self::MovePort { path, .. } => format!("Move {}", path.side.noun()),
            Self::MoveItems { .. } => "Move".into(),
            Self::Delete(_) => "Delete".into(),
            Self::InsertBlock { block, .. } => format!("Add {}", block.op.kind().entry().name),
            Self::SetBlock { .. } => "Edit block".into(),
            Self::MoveBlock { .. } => "Move block".into(),
            Self::DeleteBlock(_) => "Delete block".into(),
            Self::EditTree { edit, .. } => edit.kind().entry().name.into(),
            Self::MapFields { pairs, .. } if pairs.len() == 1 => "Map field".into(),
            Self::MapFields { pairs, .. } => format!("Map {} fields", pairs.len()),
            Self::ClearFields(_) => "Clear".into(),
            Self::InsertEvents { events: added, .. } => events("Add", added.len()),
            Self::SetEvent { .. } => events("Edit", 1),
            Self::AddTrigger(trigger) => trigger.label().into(),
            Self::MoveEvents(_) => "Reorder events".into(),
            Self::DeleteEvents(indices) => events("Delete", indices.len()),
            Self::InsertDictionary { .. } => "Add dictionary".into(),
            Self::SetDictionary { .. } => "Edit dictionary".into(),
            Self::MoveDictionary { .. } => "Move dictionary".into(),
            Self::DeleteDictionary(_) => "Delete dictionary".into(),
            Self::SetPolicy { policy, .. } => format!("Set parser policy {}", policy.name),
            Self::DeletePolicy(_) => "Delete parser policy".into(),
            Self::SetParameter { name, .. } => format!("Set parameter {name}"),
            Self::MoveParameter { .. } => "Move parameter".into(),
            Self::DeleteParameter(name) => format!("Delete parameter {name}"),
        }
    }
}
