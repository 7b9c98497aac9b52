//! One tree as a flat list of rows, after folding and filtering.

use foldhash::{HashMap, HashSet};

use super::facts::Facts;
use crate::editor::state::Selection;
use crate::editor::theme::size;
use crate::editor::views::ViewMode;
use crate::map::{Field, Item, Map, NodePath, Side};

pub const MAP_PARTS: [(Selection, &str); 4] = [
    (Selection::MapEvents, "Map Events"),
    (Selection::Parameters, "Parameters"),
    (Selection::Dictionaries, "Dictionaries"),
    (Selection::Script, "Script"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Showing {
    #[default]
    All,
    Mapped,
    Unmapped,
    Faulty,
}

impl Showing {
    pub const ALL: [(Self, &str); 4] = [
        (Self::All, "All fields"),
        (Self::Mapped, "Mapped fields"),
        (Self::Unmapped, "Unmapped fields"),
        (Self::Faulty, "Faulty fields"),
    ];
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub text: String,
    pub showing: Showing,
}

impl Filter {
    pub fn is_active(&self) -> bool {
        !self.text.trim().is_empty() || self.showing != Showing::All
    }
}

pub struct Row {
    pub node: Selection,
    pub depth: usize,
    /// `None` for a row that holds no others.
    pub is_open: Option<bool>,
}

#[derive(Default)]
pub struct Outline {
    pub rows: Vec<Row>,
    index: HashMap<Selection, usize>,
    /// About how far the longest field name reaches.
    pub name_width: f32,
    pub has_folded_record: bool,
}

/// A node's accessible name. It outlasts moves, so folds are kept by it too.
pub fn name_of(map: &Map, node: &Selection) -> String {
    let port = |path| map.port(path).map_or("", |port| port.name.as_str());
    match node {
        Selection::Node(path) => map.address(path),
        Selection::Map => "The map".into(),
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
        Selection::Node(path) => path
            .parent()
            .map(|parent| if parent.is_port() { Selection::AllRecords(parent) } else { Selection::Node(parent) }),
        _ => Some(node.path().cloned().map_or(Selection::Map, Selection::Node)),
    }
}

pub struct Builder<'a> {
    pub map: &'a Map,
    pub facts: &'a Facts,
    pub mode: ViewMode,
    pub filter: &'a Filter,
    pub folded: &'a HashSet<String>,
}

impl Builder<'_> {
    pub fn build(&self, side: Side) -> Outline {
        let mut outline = Outline::default();
        for (index, port) in self.map.ports(side).iter().enumerate() {
            let path = NodePath::port(side, index);
            if !self.branch(&mut outline, Selection::Node(path.clone()), 0) {
                continue;
            }
            if self.shows_events() {
                outline.leaf(Selection::AllEvents(path.clone()), 1);
                outline.leaf(Selection::PortEvents(path.clone()), 1);
                if !self.branch(&mut outline, Selection::AllRecords(path.clone()), 1) {
                    continue;
                }
            }
            self.items(&mut outline, &path, &port.records, 1 + usize::from(self.shows_events()));
        }
        if side == Side::Source && self.shows_events() && self.branch(&mut outline, Selection::Map, 0) {
            MAP_PARTS.into_iter().for_each(|(part, _)| outline.leaf(part, 1));
        }
        outline.index = outline.rows.iter().enumerate().map(|(index, row)| (row.node.clone(), index)).collect();
        outline
    }

    fn shows_events(&self) -> bool {
        self.mode == ViewMode::Advanced && !self.filter.is_active()
    }

    /// Returns whether the row is unfolded.
    fn branch(&self, outline: &mut Outline, node: Selection, depth: usize) -> bool {
        let is_open = self.filter.is_active() || !self.folded.contains(&name_of(self.map, &node));
        outline.rows.push(Row { node, depth, is_open: Some(is_open) });
        is_open
    }

    fn items(&self, outline: &mut Outline, parent: &NodePath, items: &[Item], depth: usize) {
        let wanted = self.filter.text.trim().to_lowercase();
        for (index, item) in items.iter().enumerate() {
            let path = parent.child(index);
            match item {
                Item::Field(field) if self.passes(&path, field, &wanted) => {
                    let width = depth as f32 * size::INDENT + field.name.chars().count() as f32 * size::CHARACTER;
                    outline.name_width = outline.name_width.max(width);
                    outline.leaf(Selection::Node(path), depth);
                }
                Item::Field(_) => {}
                Item::Record(record) => {
                    let start = outline.rows.len();
                    if self.branch(outline, Selection::Node(path.clone()), depth) {
                        // Most records of a deep tree have no events, and a row for each would crowd out the fields.
                        let events = Selection::RecordEvents(path.clone());
                        if self.shows_events() && (parent.is_port() || self.facts.event_counts.contains_key(&events)) {
                            outline.leaf(events, depth + 1);
                        }
                        self.items(outline, &path, &record.items, depth + 1);
                    } else {
                        outline.has_folded_record = true;
                    }
                    let is_named = !wanted.is_empty() && record.name.to_lowercase().contains(&wanted);
                    if self.filter.is_active() && outline.rows.len() == start + 1 && !is_named {
                        outline.rows.pop();
                    }
                }
            }
        }
    }

    fn passes(&self, path: &NodePath, field: &Field, wanted: &str) -> bool {
        let is_mapped =
            || !field.value.trim().is_empty() || field.aggregate.is_some() || self.facts.linked.contains(path);
        let is_shown = match self.filter.showing {
            Showing::All => true,
            Showing::Mapped => is_mapped(),
            Showing::Unmapped => !is_mapped(),
            Showing::Faulty => self.facts.problems.contains_key(&Selection::Node(path.clone())),
        };
        is_shown && (wanted.is_empty() || field.name.to_lowercase().contains(wanted))
    }
}

impl Outline {
    fn leaf(&mut self, node: Selection, depth: usize) {
        self.rows.push(Row { node, depth, is_open: None });
    }

    pub fn row_of(&self, node: &Selection) -> Option<usize> {
        self.index.get(node).copied()
    }

    /// The row where a link to `path` ends: its own, or the folded one that hides it.
    pub fn anchor_of(&self, path: &NodePath) -> Option<usize> {
        let node = Selection::Node(path.clone());
        self.row_of(&node).or_else(|| {
            let shown = std::iter::successors(Some(node), parent_of).find_map(|node| self.row_of(&node));
            shown.filter(|row| self.rows[*row].is_open == Some(false))
        })
    }
}
