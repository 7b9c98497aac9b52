//! Every port and record of a map under one numbering: sources first, records in document order.

use std::sync::Arc;

use foldhash::HashMap;

use crate::formats::{FieldLayout, Layout, RecordLayout};
use crate::map::{Map, NodePath, Side};
use crate::script::Slot;

pub(super) type PortId = usize;
pub(super) type RecordId = usize;

#[derive(Debug, Default)]
pub(super) struct Schema {
    pub ports: Vec<PortInfo>,
    pub records: Vec<RecordInfo>,
    fields_by_name: HashMap<String, Vec<Slot>>,
}

#[derive(Debug)]
pub(super) struct PortInfo {
    pub name: String,
    pub path: NodePath,
    pub layout: Arc<Layout>,
    /// Its records. A record's number in the layout is its distance from the start.
    pub records: std::ops::Range<RecordId>,
    pub is_memory: bool,
    pub is_block: bool,
    /// The ports that a block's records come through.
    pub upstream: Vec<PortId>,
}

#[derive(Debug)]
pub(super) struct RecordInfo {
    pub port: PortId,
    pub parent: Option<RecordId>,
    pub children: Vec<RecordId>,
    /// The id after its last descendant's.
    pub end: RecordId,
    pub depth: usize,
    pub repeats: bool,
    pub address: String,
    pub path: NodePath,
}

impl PortInfo {
    pub fn is_source(&self) -> bool {
        self.path.side == Side::Source
    }

    pub fn top(&self) -> impl Iterator<Item = RecordId> + '_ {
        self.layout.top.iter().map(|top| self.records.start + top)
    }
}

pub(super) fn slot(record: RecordId, field: usize) -> Slot {
    Slot { record: record as u32, field: field as u32 }
}

impl Schema {
    pub fn of(map: &Map) -> Self {
        let mut schema = Self::default();
        for (path, port) in map.all_ports() {
            let (layout, first) = (Arc::new(Layout::of(port)), schema.records.len());
            for (number, record) in layout.records.iter().enumerate() {
                let path = NodePath { items: record.items.clone(), ..path };
                schema.records.push(RecordInfo {
                    port: schema.ports.len(),
                    parent: record.parent.map(|parent| first + parent),
                    children: record.children.iter().map(|child| first + child).collect(),
                    end: first + record.end,
                    depth: record.depth,
                    repeats: record.repeats,
                    address: map.address(&path),
                    path,
                });
                for (index, field) in record.fields.iter().enumerate() {
                    schema.fields_by_name.entry(field.name.clone()).or_default().push(slot(first + number, index));
                }
            }
            let (records, is_memory) = (first..schema.records.len(), port.format.is_memory());
            let number = |port: NodePath| port.port + if port.side == Side::Target { map.sources.len() } else { 0 };
            let (is_block, upstream) = (port.block().is_some(), map.upstream(&path).into_iter().map(number).collect());
            schema.ports.push(PortInfo {
                name: port.name.clone(),
                path,
                layout,
                records,
                is_memory,
                is_block,
                upstream,
            });
        }
        schema
    }

    #[inline]
    pub fn port_of(&self, record: RecordId) -> &PortInfo {
        &self.ports[self.records[record].port]
    }

    #[inline]
    pub fn layout(&self, record: RecordId) -> &RecordLayout {
        let port = self.port_of(record);
        &port.layout.records[record - port.records.start]
    }

    pub fn field(&self, slot: Slot) -> &FieldLayout {
        &self.layout(slot.record as usize).fields[slot.field as usize]
    }

    pub fn field_path(&self, slot: Slot) -> NodePath {
        self.records[slot.record as usize].path.child(self.field(slot).item)
    }

    pub fn fields_named(&self, name: &str) -> &[Slot] {
        self.fields_by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn port_named(&self, name: &str) -> Option<PortId> {
        self.ports.iter().position(|port| port.name == name)
    }

    pub fn port_at(&self, path: &NodePath) -> Option<PortId> {
        self.ports.iter().position(|port| port.path.side == path.side && port.path.port == path.port)
    }

    /// The record at a path, or the record and the field.
    pub fn locate(&self, path: &NodePath) -> Option<(RecordId, Option<usize>)> {
        let port = &self.ports[self.port_at(path)?];
        port.layout.locate(&path.items).map(|(record, field)| (port.records.start + record, field))
    }

    /// Whether `inner` is `outer` or one of its descendants.
    #[inline]
    pub fn contains(&self, outer: RecordId, inner: RecordId) -> bool {
        (outer..self.records[outer].end).contains(&inner)
    }

    /// `record`, its parent, and so on up.
    pub fn lineage(&self, record: RecordId) -> impl Iterator<Item = RecordId> + '_ {
        std::iter::successors(Some(record), |record| self.records[*record].parent)
    }

    /// The highest record that repeats among `record` and its ancestors.
    pub fn outermost_repeating(&self, record: RecordId) -> Option<RecordId> {
        self.lineage(record).filter(|record| self.records[*record].repeats).last()
    }
}
