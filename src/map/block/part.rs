//! A block's output tree, with where each record and field comes from. The engine runs this, and edits follow it.

use std::ops::Range;

use super::BlockKey;
use crate::map::{Field, Item, Key, Map, NodePath, Record};

/// What follows from a block and its inputs.
#[derive(Clone, Debug, Default)]
pub struct Derivation {
    /// One for each of the block's ports. Their trees are empty where an input is not found.
    pub outputs: Vec<Output>,
    pub problems: Vec<(Key, String)>,
    pub warnings: Vec<(Key, String)>,
    pub mentions: Vec<Mention>,
    /// Each expression, with the input record or port in which its names are read, and whether it may be empty.
    pub scripts: Vec<(BlockKey, NodePath, bool)>,
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub parts: Vec<Part>,
}

/// A name of a record or field in a list or a path of the block.
#[derive(Clone, Debug)]
pub struct Mention {
    pub key: BlockKey,
    pub span: Range<usize>,
    pub origin: Option<NodePath>,
    pub namer: Option<BlockKey>,
}

/// A record or a field of an output.
#[derive(Clone, Debug)]
pub struct Part {
    /// A record's items are in `parts`.
    pub item: Item,
    pub parts: Vec<Self>,
    /// What it stands for in the input. A record occurs once for each of that, and with none once in its parent.
    pub origin: Option<NodePath>,
    /// The text that gives its name, unless it has its origin's.
    pub namer: Option<BlockKey>,
    pub role: Role,
    pub fill: Fill,
    /// Field: the edits that look its value up, and that then give it a type.
    pub dictionary: Option<usize>,
    pub parser: Option<usize>,
    /// Record: the tests that an instance must pass, in order.
    pub picks: Vec<Pick>,
    /// Record: the expressions that order it, each with whether it descends.
    pub order: Vec<(BlockKey, bool)>,
    /// The edits that made or changed it, in order.
    pub edits: Vec<usize>,
    /// The last edit that cloned it, or a record that holds it.
    pub cloned_by: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// The record where the block does its own work: a way's, a new parent, a pivot's parent or a join's left.
    Focus,
    /// What that work adds to it: the grouped record, a column, an entry, or what comes from the right.
    Added,
}

/// Where a field gets its value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Fill {
    #[default]
    Null,
    Input(NodePath),
    Constant(String),
    Expression(BlockKey),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    pub condition: BlockKey,
    /// Only the first match within its parent in the input is selected.
    pub is_first_only: bool,
    /// It passes those that are not selected.
    pub is_inverse: bool,
}

impl Part {
    pub(super) fn new(item: Item, namer: Option<BlockKey>) -> Self {
        Self {
            item,
            parts: Vec::new(),
            origin: None,
            namer,
            role: Role::Plain,
            fill: Fill::Null,
            dictionary: None,
            parser: None,
            picks: Vec::new(),
            order: Vec::new(),
            edits: Vec::new(),
            cloned_by: None,
        }
    }

    /// A copy of an input's item, without the keys that say how it is read from a file.
    pub(super) fn of(path: NodePath, item: &Item) -> Self {
        let mut part = match item {
            Item::Field(Field { name, kind, required, raw, note, .. }) => {
                let field =
                    Field { kind: *kind, required: *required, raw: *raw, note: note.clone(), ..Field::new(name) };
                Self { fill: Fill::Input(path.clone()), ..Self::new(Item::Field(field), None) }
            }
            Item::Record(Record { name, repeats, required, note, items, .. }) => {
                let (repeats, required) = (*repeats, *required);
                let record = Record { repeats, required, note: note.clone(), ..Record::new(name, Vec::new()) };
                Self { parts: Self::all(&path, items), ..Self::new(Item::Record(record), None) }
            }
        };
        part.origin = Some(path);
        part
    }

    fn all(parent: &NodePath, items: &[Item]) -> Vec<Self> {
        items.iter().enumerate().map(|(index, item)| Self::of(parent.child(index), item)).collect()
    }

    /// The whole tree of the port that `path` lies in, under a nameless record that stands for the port.
    pub(super) fn tree(map: &Map, path: &NodePath) -> Self {
        let parts = Self::all(&path.root(), map.port(path).map_or(&[], |port| &port.records));
        Self { parts, origin: Some(path.root()), ..Self::new(Item::Record(Record::default()), None) }
    }

    /// `items` must lead to a part.
    pub(super) fn at(&mut self, items: &[usize]) -> &mut Self {
        items.iter().fold(self, |part, index| &mut part.parts[*index])
    }

    pub fn name(&self) -> &str {
        self.item.name()
    }

    pub fn is_record(&self) -> bool {
        self.item.as_record().is_some()
    }

    /// Whether one of its `edits` is its own, and did not come with a clone.
    pub fn owns(&self, edit: usize) -> bool {
        self.cloned_by.is_none_or(|clone| edit >= clone)
    }

    pub(super) fn mark_cloned(&mut self, edit: usize) {
        self.cloned_by = Some(edit);
        self.parts.iter_mut().for_each(|part| part.mark_cloned(edit));
    }

    pub(super) fn set_name(&mut self, new: &str) {
        let (Item::Record(Record { name, .. }) | Item::Field(Field { name, .. })) = &mut self.item;
        *name = new.into();
    }

    pub(super) fn set_required(&mut self, new: bool) {
        let (Item::Record(Record { required, .. }) | Item::Field(Field { required, .. })) = &mut self.item;
        *required = new;
    }

    /// Makes a record one of which there may be any number.
    pub(super) fn loosen(&mut self) {
        self.set_required(false);
        if let Item::Record(record) = &mut self.item {
            record.repeats = true;
        }
    }

    pub(super) fn to_item(&self) -> Item {
        match &self.item {
            Item::Record(record) => {
                Item::Record(Record { items: self.parts.iter().map(Self::to_item).collect(), ..record.clone() })
            }
            field => field.clone(),
        }
    }
}

impl Output {
    /// Every part in document order, with its path in the port at `port`.
    pub fn nodes(&self, port: &NodePath) -> Vec<(NodePath, &Part)> {
        fn add<'a>(parent: &NodePath, parts: &'a [Part], found: &mut Vec<(NodePath, &'a Part)>) {
            for (index, part) in parts.iter().enumerate() {
                found.push((parent.child(index), part));
                add(&parent.child(index), &part.parts, found);
            }
        }
        let mut found = Vec::new();
        add(port, &self.parts, &mut found);
        found
    }
}
