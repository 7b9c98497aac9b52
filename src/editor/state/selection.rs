//! What the user has chosen, and in which pane.

use crate::edit::Marker;
use crate::map::{Key, Map, NodePath, Side};

/// A node of the trees. The grid below them and the Details pane follow it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Selection {
    #[default]
    Map,
    MapEvents,
    Parameters,
    Policies,
    Dictionaries,
    Script,
    /// A port, record or field.
    Node(NodePath),
    /// Of a port.
    AllEvents(NodePath),
    /// A port's Source Events or Target Events.
    PortEvents(NodePath),
    /// Of a port.
    AllRecords(NodePath),
    /// Of a record.
    RecordEvents(NodePath),
    /// Steps down from a record: a start that its items' paths share, or an item that its schema offers.
    Part(NodePath, Vec<String>),
    /// The end of a record.
    Marker(NodePath, Marker),
    /// The list of a target record's or field's scripts.
    Scripts(NodePath),
    /// One of those, or a record's LinkedData.
    NodeScript(NodePath, Key),
}

impl Selection {
    /// The port, record or field that it is or belongs to.
    pub fn path(&self) -> Option<&NodePath> {
        match self {
            Self::Map | Self::MapEvents | Self::Parameters | Self::Policies | Self::Dictionaries | Self::Script => None,
            Self::Node(path)
            | Self::AllEvents(path)
            | Self::PortEvents(path)
            | Self::AllRecords(path)
            | Self::RecordEvents(path)
            | Self::Marker(path, _)
            | Self::Scripts(path)
            | Self::NodeScript(path, _)
            | Self::Part(path, _) => Some(path),
        }
    }

    pub fn node(&self) -> Option<&NodePath> {
        match self {
            Self::Node(path) => Some(path),
            _ => None,
        }
    }

    /// The widest grid that lists an event. One whose `at` leads nowhere is listed with the map's.
    pub fn holding_event(map: &Map, event: usize) -> Self {
        let at = map.events.get(event).and_then(|event| map.find(&event.at));
        at.map_or(Self::MapEvents, |at| Self::AllEvents(at.root()))
    }

    /// The tree that shows it.
    pub fn side(&self) -> Side {
        self.path().map_or(Side::Source, |path| path.side)
    }
}

/// The pane that was clicked last, which gets the keys and the commands that work on a selection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Trees,
    Grid,
}
