//! Which events a grid shows, and where its new ones stand.

use crate::editor::state::{Ends, Selection, Workspace};
use crate::editor::wizards::events::choices::{node_label, walked_records};
use crate::map::{Event, Level, Map, Node, NodePath, Side};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Everything,
    MapEvents,
    /// All Events of a port.
    All(NodePath),
    /// Source Events or Target Events.
    Port(NodePath),
    Record(NodePath),
}

/// Whether [`Scope::at`] finds one, which each frame asks.
pub fn has_place_for(map: &Map, level: Level) -> bool {
    let mut walked = map.sources.iter().chain(map.targets.iter().filter(|port| port.format.is_memory()));
    match level {
        Level::Map => true,
        Level::Record | Level::Source => walked.any(|port| port.records.iter().any(|item| item.as_record().is_some())),
        Level::Target => !map.targets.is_empty(),
    }
}

impl Scope {
    pub fn of(selection: &Selection, map: &Map) -> Self {
        match (selection, selection.path().and_then(|path| Some((path, map.node(path)?)))) {
            (Selection::MapEvents, _) => Self::MapEvents,
            (_, None) => Self::Everything,
            (Selection::PortEvents(_), Some((path, _))) => Self::Port(path.root()),
            (_, Some((path, Node::Record(_)))) => Self::Record(path.clone()),
            (_, Some((path, _))) => Self::All(path.root()),
        }
    }

    fn path(&self) -> Option<&NodePath> {
        match self {
            Self::Everything | Self::MapEvents => None,
            Self::All(path) | Self::Port(path) | Self::Record(path) => Some(path),
        }
    }

    pub fn title(&self) -> &'static str {
        match self {
            Self::Everything | Self::All(_) => "All Events",
            Self::MapEvents => "Map Events",
            Self::Port(path) if path.side == Side::Source => "Source Events",
            Self::Port(_) => "Target Events",
            Self::Record(_) => "Events",
        }
    }

    /// Whose events these are.
    pub fn owner(&self, map: &Map) -> String {
        self.path().map_or("the map".into(), |path| node_label(map, path))
    }

    /// The indices of its events.
    pub fn events(&self, work: &Workspace) -> Vec<usize> {
        let holds = |event: &Event, Ends { at, to }: &Ends| match self {
            Self::Everything => true,
            Self::MapEvents => event.at.is_empty(),
            // An event whose record is gone must be seen somewhere, to be mended.
            Self::All(port) if port.side == Side::Source && !event.at.is_empty() && at.is_none() => true,
            Self::All(port) => at.iter().chain(to).any(|end| port.contains(end)),
            Self::Port(port) => at.as_ref() == Some(port),
            Self::Record(record) => at.iter().chain(to).any(|end| end == record),
        };
        let events = work.map().events.iter().zip(&work.event_ends).enumerate();
        events.filter(|(_, (event, ends))| holds(event, ends)).map(|(index, _)| index).collect()
    }

    /// What its add button adds.
    pub fn usual_level(&self, map: &Map) -> Level {
        match self {
            Self::MapEvents => Level::Map,
            Self::Port(path) if path.side == Side::Source => Level::Source,
            Self::Port(_) => Level::Target,
            _ if !has_place_for(map, Level::Record) => Level::Map,
            _ => Level::Record,
        }
    }

    /// Where a new event of this level stands: here if it can, else at the first place that fits.
    pub fn at(&self, map: &Map, level: Level) -> Option<NodePath> {
        let places: Vec<NodePath> = match level {
            Level::Map => return None,
            Level::Record => walked_records(map),
            Level::Source => walked_records(map).iter().map(NodePath::root).collect(),
            Level::Target => (0..map.targets.len()).map(|port| NodePath::port(Side::Target, port)).collect(),
        };
        let is_here = |place: &&NodePath| {
            self.path().is_some_and(|path| path.contains(place) || place.is_port() && place.contains(path))
        };
        places.iter().find(is_here).or(places.first()).cloned()
    }

    /// The target record that a new record event starts with, on the target side.
    pub fn to(&self, map: &Map) -> Option<NodePath> {
        let path = self.path().filter(|path| path.side == Side::Target)?;
        let record = if path.is_port() { path.child(0) } else { path.clone() };
        map.record(&record).map(|_| record)
    }
}
