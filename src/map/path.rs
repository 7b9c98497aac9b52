//! Paths to the ports, records and fields of a map, by position and by address.

use super::{Field, Item, Map, Port, Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Source,
    Target,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Source, Self::Target];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Target => "target",
        }
    }
}

/// A port, record or field by position, which also tells like-named ones apart. Paths sort in document order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodePath {
    pub side: Side,
    pub port: usize,
    /// Indices into the port's `records`, then into each record's `items`. Empty for the port itself.
    pub items: Vec<usize>,
}

impl NodePath {
    pub fn port(side: Side, port: usize) -> Self {
        Self { side, port, items: Vec::new() }
    }

    pub fn child(&self, index: usize) -> Self {
        Self { items: [self.items.as_slice(), &[index]].concat(), ..*self }
    }

    pub fn parent(&self) -> Option<Self> {
        self.items.split_last().map(|(_, items)| Self { items: items.to_vec(), ..*self })
    }

    /// This node, its parent, and so on up to its port.
    pub fn upwards(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    /// The path of this node's port.
    pub fn root(&self) -> Self {
        Self::port(self.side, self.port)
    }

    pub fn is_port(&self) -> bool {
        self.items.is_empty()
    }

    /// Whether `other` is this node or lies beneath it.
    pub fn contains(&self, other: &Self) -> bool {
        self.side == other.side && self.port == other.port && other.items.starts_with(&self.items)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Port(&'a Port),
    Record(&'a Record),
    Field(&'a Field),
}

impl<'a> Node<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Port(port) => &port.name,
            Self::Record(record) => &record.name,
            Self::Field(field) => &field.name,
        }
    }

    pub fn repair(self) -> &'a str {
        match self {
            Self::Port(_) => "",
            Self::Record(record) => &record.repair,
            Self::Field(field) => &field.repair,
        }
    }

    pub fn items(self) -> &'a [Item] {
        match self {
            Self::Port(port) => &port.records,
            Self::Record(record) => &record.items,
            Self::Field(_) => &[],
        }
    }
}

impl<'a> From<&'a Item> for Node<'a> {
    fn from(item: &'a Item) -> Self {
        match item {
            Item::Record(record) => Self::Record(record),
            Item::Field(field) => Self::Field(field),
        }
    }
}

impl Map {
    pub fn ports(&self, side: Side) -> &[Port] {
        match side {
            Side::Source => &self.sources,
            Side::Target => &self.targets,
        }
    }

    pub fn ports_mut(&mut self, side: Side) -> &mut Vec<Port> {
        match side {
            Side::Source => &mut self.sources,
            Side::Target => &mut self.targets,
        }
    }

    /// Every port, sources first.
    pub fn all_ports(&self) -> impl Iterator<Item = (NodePath, &Port)> {
        Side::BOTH.into_iter().flat_map(|side| {
            self.ports(side).iter().enumerate().map(move |(index, port)| (NodePath::port(side, index), port))
        })
    }

    /// The port that `path` lies in.
    pub fn port(&self, path: &NodePath) -> Option<&Port> {
        self.ports(path.side).get(path.port)
    }

    pub fn port_mut(&mut self, path: &NodePath) -> Option<&mut Port> {
        self.ports_mut(path.side).get_mut(path.port)
    }

    pub fn node(&self, path: &NodePath) -> Option<Node<'_>> {
        let port = Node::Port(self.port(path)?);
        path.items.iter().try_fold(port, |node, index| node.items().get(*index).map(Node::from))
    }

    pub fn record(&self, path: &NodePath) -> Option<&Record> {
        match self.node(path)? {
            Node::Record(record) => Some(record),
            _ => None,
        }
    }

    pub fn field(&self, path: &NodePath) -> Option<&Field> {
        match self.node(path)? {
            Node::Field(field) => Some(field),
            _ => None,
        }
    }

    /// The items of the port or record at `path`.
    pub fn items_mut(&mut self, path: &NodePath) -> Option<&mut Vec<Item>> {
        let top = &mut self.port_mut(path)?.records;
        path.items.iter().try_fold(top, |items, index| match items.get_mut(*index)? {
            Item::Record(record) => Some(&mut record.items),
            Item::Field(_) => None,
        })
    }

    pub fn item_mut(&mut self, path: &NodePath) -> Option<&mut Item> {
        self.items_mut(&path.parent()?)?.get_mut(*path.items.last()?)
    }

    /// The node at `path` and all beneath it, in document order.
    pub fn descendants(&self, path: &NodePath) -> Vec<(NodePath, Node<'_>)> {
        let mut found = Vec::new();
        let mut due: Vec<_> = self.node(path).map(|node| (path.clone(), node)).into_iter().collect();
        while let Some((path, node)) = due.pop() {
            due.extend(node.items().iter().enumerate().rev().map(|(index, item)| (path.child(index), item.into())));
            found.push((path, node));
        }
        found
    }

    /// Every record of one side, in document order.
    pub fn records(&self, side: Side) -> Vec<NodePath> {
        fn add(parent: &NodePath, items: &[Item], found: &mut Vec<NodePath>) {
            for (index, record) in items.iter().enumerate().filter_map(|(index, item)| Some((index, item.as_record()?)))
            {
                found.push(parent.child(index));
                add(&parent.child(index), &record.items, found);
            }
        }
        let mut found = Vec::new();
        for (index, port) in self.ports(side).iter().enumerate() {
            add(&NodePath::port(side, index), &port.records, &mut found);
        }
        found
    }

    /// `/port/Record/field`; empty where `path` leads nowhere.
    pub fn address(&self, path: &NodePath) -> String {
        let Some(node) = self.node(path) else { return String::new() };
        format!("{}/{}", path.parent().map(|parent| self.address(&parent)).unwrap_or_default(), node.name())
    }

    /// The node at an address. A name may itself hold a slash, as a column `in/out` does.
    pub fn find(&self, address: &str) -> Option<NodePath> {
        fn descend(path: NodePath, node: Node<'_>, address: &str) -> Option<NodePath> {
            let rest = address.strip_prefix('/')?.strip_prefix(node.name())?;
            if rest.is_empty() {
                return Some(path);
            }
            let named = node
                .items()
                .iter()
                .enumerate()
                .filter(|(_, item)| rest.get(1..).is_some_and(|rest| rest.starts_with(item.name())));
            named.into_iter().find_map(|(index, item)| descend(path.child(index), item.into(), rest))
        }
        self.all_ports().find_map(|(path, port)| descend(path, Node::Port(port), address))
    }

    pub fn find_port(&self, name: &str) -> Option<NodePath> {
        self.all_ports().find(|(_, port)| port.name == name).map(|(path, _)| path)
    }
}
