//! One tree as a flat list of rows, after folding and filtering.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};

use super::facts::Facts;
use super::levels::Levels;
use super::markers;
use crate::edit::Outlines;
use crate::editor::state::Selection;
use crate::editor::views::ViewMode;
use crate::formats::schemas::{Route, steps_of};
use crate::map::{Field, Key, Map, NodePath, Side};

pub const MAP_PARTS: [(Selection, &str); 5] = [
    (Selection::MapEvents, "Map Events"),
    (Selection::Parameters, "Parameters"),
    (Selection::Dictionaries, "Dictionaries"),
    (Selection::Policies, "Parser Policies"),
    (Selection::Script, "Script"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Showing {
    #[default]
    All,
    InMap,
    Mapped,
    Unmapped,
    Faulty,
}

impl Showing {
    pub const ALL: [(Self, &str); 5] = [
        (Self::All, "All fields"),
        (Self::InMap, "Fields in the map"),
        (Self::Mapped, "Mapped fields"),
        (Self::Unmapped, "Unmapped fields"),
        (Self::Faulty, "Faulty fields"),
    ];
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub text: String,
    pub showing: Showing,
    /// The only port to show.
    pub port: Option<usize>,
}

impl Filter {
    pub fn is_active(&self) -> bool {
        !self.text.trim().is_empty() || !matches!(self.showing, Showing::All | Showing::InMap)
    }
}

pub struct Row {
    pub node: Selection,
    pub depth: usize,
    /// `None` for a row that holds no others.
    pub is_open: Option<bool>,
    pub part: Option<Part>,
}

impl Row {
    pub fn leaf(node: Selection, depth: usize) -> Self {
        Self { node, depth, is_open: None, part: None }
    }
}

/// What is known of a `Selection::Part`.
pub struct Part {
    pub title: String,
    /// Where its schema has it.
    pub route: Option<Route>,
    /// The map has nothing at or beneath it.
    pub is_offered: bool,
}

#[derive(Default)]
pub struct Outline {
    pub rows: Vec<Row>,
    /// The rows of ports, records and fields by their paths' hashes, which spares a copy of each path.
    nodes: HashMap<u64, usize>,
    others: HashMap<Selection, usize>,
    /// About how far the longest field name reaches.
    pub name_width: f32,
    pub has_folded_record: bool,
    /// The row of the folded part that hides an item.
    pub hidden: HashMap<NodePath, usize>,
    /// The depth of a top-level record.
    pub top_depth: usize,
}

/// A node's accessible name. It outlasts moves, so folds are kept by it too.
pub fn name_of(map: &Map, node: &Selection) -> String {
    let port = |path| map.port(path).map_or("", |port| port.name.as_str());
    match node {
        Selection::Node(path) => map.address(path),
        Selection::Map => "The map".into(),
        Selection::Part(path, steps) => format!("{} in {}", steps.join("/"), map.address(path)),
        Selection::Marker(path, marker) => format!("{} of {}", marker.title(map, path), map.address(path)),
        Selection::Scripts(path) => format!("Scripts of {}", map.address(path)),
        Selection::NodeScript(path, key) => format!("{} of {}", super::script_title(*key), map.address(path)),
        Selection::RecordEvents(path) => format!("Events of {}", map.address(path)),
        _ => node.path().map_or(title_of(node).into(), |path| format!("{} of {}", title_of(node), port(path))),
    }
}

/// The text of a row that is no port, record or field.
pub fn title_of(node: &Selection) -> &'static str {
    match node {
        Selection::AllEvents(_) => "All Events",
        Selection::PortEvents(path) if path.side == Side::Source => "Source Events",
        Selection::PortEvents(_) => "Target Events",
        Selection::AllRecords(_) => "All Records",
        Selection::RecordEvents(_) => "Events",
        _ => MAP_PARTS.iter().find(|(part, _)| part == node).map_or("Map", |(_, title)| title),
    }
}

/// The row that holds `node`, in the Advanced View.
pub fn parent_of(node: &Selection) -> Option<Selection> {
    match node {
        Selection::Map => None,
        Selection::NodeScript(path, key) if *key != Key::Linked => Some(Selection::Scripts(path.clone())),
        Selection::Part(path, steps) if steps.len() > 1 => {
            Some(Selection::Part(path.clone(), steps[..steps.len() - 1].into()))
        }
        Selection::Node(path) => path
            .parent()
            .map(|parent| if parent.is_port() { Selection::AllRecords(parent) } else { Selection::Node(parent) }),
        _ => Some(node.path().cloned().map_or(Selection::Map, Selection::Node)),
    }
}

/// Every row that may hold `node`, with the parts of paths that lie between an item and its record.
pub fn holders(map: &Map, node: &Selection) -> Vec<Selection> {
    let mut found: Vec<_> = std::iter::successors(parent_of(node), parent_of).collect();
    for path in std::iter::successors(node.path().cloned(), NodePath::parent) {
        let Some((parent, port)) = path.parent().zip(map.port(&path)) else { break };
        let item = map.node(&parent).zip(path.items.last()).and_then(|(parent, index)| parent.items().get(*index));
        let steps = item.map(|item| steps_of(&port.format, item)).unwrap_or_default();
        found.extend((1..=steps.len()).map(|length| Selection::Part(parent.clone(), steps[..length].into())));
    }
    found
}

pub struct Builder<'a> {
    pub map: &'a Map,
    pub facts: &'a Facts,
    pub mode: ViewMode,
    pub filter: &'a Filter,
    pub folded: &'a HashSet<String>,
    pub unfolded: &'a HashSet<String>,
    pub outlines: &'a Outlines,
}

impl Builder<'_> {
    pub fn build(&self, side: Side) -> Outline {
        let top_depth = 1 + usize::from(self.shows_events());
        let mut outline = Outline { top_depth, ..Outline::default() };
        for (index, port) in self.map.ports(side).iter().enumerate() {
            let path = NodePath::port(side, index);
            if self.filter.port.is_some_and(|only| only != index)
                || !self.branch(&mut outline, Selection::Node(path.clone()), 0)
            {
                continue;
            }
            if self.shows_events() {
                outline.leaf(Selection::AllEvents(path.clone()), 1);
                outline.leaf(Selection::PortEvents(path.clone()), 1);
                if !self.branch(&mut outline, Selection::AllRecords(path.clone()), 1) {
                    continue;
                }
            }
            Levels::new(self, &path, port).record(&mut outline, &path, &port.records, None, top_depth);
        }
        if self.shows_events() {
            markers::add_rows(&mut outline, self.map, self.facts);
        }
        if side == Side::Source && self.shows_events() && self.branch(&mut outline, Selection::Map, 0) {
            MAP_PARTS.into_iter().for_each(|(part, _)| outline.leaf(part, 1));
        }
        outline.nodes.reserve(outline.rows.len());
        for (index, row) in outline.rows.iter().enumerate() {
            let hash = row.node.node().map(|path| outline.nodes.hasher().hash_one(path));
            match hash.map(|hash| outline.nodes.entry(hash)) {
                Some(Entry::Vacant(entry)) => _ = entry.insert(index),
                _ => _ = outline.others.insert(row.node.clone(), index),
            }
        }
        outline
    }

    pub fn shows_events(&self) -> bool {
        self.mode == ViewMode::Advanced && !self.filter.is_active()
    }

    /// Returns whether the row is unfolded.
    pub fn branch(&self, outline: &mut Outline, node: Selection, depth: usize) -> bool {
        let is_open = self.filter.is_active() || !self.folded.contains(&name_of(self.map, &node));
        outline.rows.push(Row { node, depth, is_open: Some(is_open), part: None });
        is_open
    }

    pub fn passes(&self, path: &NodePath, field: &Field) -> bool {
        let is_mapped =
            || !field.value.trim().is_empty() || field.aggregate.is_some() || self.facts.linked.contains(path);
        match self.filter.showing {
            Showing::All | Showing::InMap => true,
            Showing::Mapped => is_mapped(),
            Showing::Unmapped => !is_mapped(),
            Showing::Faulty => self.facts.problems.contains_key(&Selection::Node(path.clone())),
        }
    }
}

impl Outline {
    pub fn leaf(&mut self, node: Selection, depth: usize) {
        self.rows.push(Row::leaf(node, depth));
    }

    pub fn describe_last(&mut self, part: Part) {
        if let Some(row) = self.rows.last_mut() {
            row.part = Some(part);
        }
    }

    pub fn row_of(&self, node: &Selection) -> Option<usize> {
        node.node().map_or_else(|| self.others.get(node).copied(), |path| self.row_of_node(path))
    }

    fn row_of_node(&self, path: &NodePath) -> Option<usize> {
        let row = *self.nodes.get(&self.nodes.hasher().hash_one(path))?;
        let is_own = self.rows[row].node.node() == Some(path);
        if is_own { Some(row) } else { self.others.get(&Selection::Node(path.clone())).copied() }
    }

    /// The row where a link to `path` ends: its own, or the folded one that hides it.
    pub fn anchor_of(&self, path: &NodePath) -> Option<usize> {
        self.row_of_node(path).or_else(|| {
            let row_for = |node: Selection| self.row_of(&node).or_else(|| self.hidden.get(node.node()?).copied());
            let shown = std::iter::successors(Some(Selection::Node(path.clone())), parent_of).find_map(row_for);
            shown.filter(|row| self.rows[*row].is_open == Some(false))
        })
    }
}
