//! Records as a reader hands them over: trees, flattened into buffers that are used again.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;

use crate::value::{ErrorCode, Value, ValueError};

/// Consecutive records of one file, in document order.
///
/// A batch holds whole trees, with two exceptions, whose descendants go on in later batches: envelopes, and a tree
/// with more than [`Batch::MAX_TREE_NODES`] records or [`Batch::MAX_TREE_BYTES`] of text. A record's own values
/// are always complete.
#[derive(Debug, Default)]
pub struct Batch {
    pub nodes: Vec<Node>,
    /// Each record's fields, in the order of its layout.
    pub values: Vec<Value>,
    /// In the order of their nodes.
    pub faults: Vec<Fault>,
    /// The input that the records were read from. Long text values are slices of it.
    pub text: Arc<String>,
    /// What must stand before any of these records for them to be read again, such as a header row.
    pub preamble: Arc<str>,
    /// EDI: each preamble of the batch, with the first node that it stands before.
    pub preambles: Vec<(u32, Arc<str>)>,
    /// The encoding that the file's byte order mark names, if it has one.
    pub byte_order_mark: Option<&'static Encoding>,
    /// The delimiter that a delimited file turned out to have.
    pub delimiter: Option<char>,
    /// XML: the file that was opened, and the number of its records before this batch. Rejects are copied from it.
    pub origin: Option<(Arc<Path>, u64)>,
    /// The file, as messages name it. The engine sets it.
    pub file: Arc<str>,
    /// The number of records of the port before this batch. The engine sets it.
    pub first_ordinal: u64,
    pub provenance: super::Provenance,
    /// The titles of the values that follow each record's fields, where a source is read widened. The engine sets it.
    pub undeclared: Arc<[Value]>,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// Its number in the layout. The nearest earlier node of its parent's type is its parent.
    pub record: u32,
    pub first_value: u32,
    /// The index after its last descendant, or [`Node::CONTINUES`].
    pub end: u32,
    /// The line or row where it starts, from 1.
    pub line: u64,
    /// Where it stands in [`Batch::text`].
    pub raw: Range<u32>,
}

impl Node {
    /// The `end` of a node whose descendants may go on in later batches.
    pub const CONTINUES: u32 = u32::MAX;
}

/// A record that was found but is bad. Its bad fields hold their raw text.
#[derive(Clone, Debug)]
pub struct Fault {
    pub node: u32,
    /// `None` where the record as a whole is wrong, as with a row that lacks cells.
    pub field: Option<usize>,
    /// Gives the value and the cause. The engine adds the file, the line and the field.
    pub error: ValueError,
}

impl Batch {
    pub const MAX_TREE_NODES: usize = 1 << 16;
    pub const MAX_TREE_BYTES: usize = 64 << 20;

    /// Empties the batch and keeps its memory.
    pub fn clear(&mut self) {
        self.nodes.clear();
        Value::truncate_all(&mut self.values, 0);
        self.faults.clear();
        self.provenance.starts.clear();
        self.provenance.springs.clear();
    }

    /// The file that a record stands in, or that a block's record was made from.
    pub fn file_of(&self, node: usize) -> Arc<str> {
        let of_block = self.provenance.files.as_ref().and_then(|files| files.of(*self.provenance.of(node).first()?));
        of_block.unwrap_or_else(|| Arc::clone(&self.file))
    }

    /// Adds a fault to the record that is being read, which will be the next node.
    #[cold]
    pub(super) fn add_fault(&mut self, field: Option<usize>, message: impl Into<String>) {
        let error = ValueError::new(ErrorCode::BadValue, message);
        self.faults.push(Fault { node: self.nodes.len() as u32, field, error });
    }

    /// Drops the values from `first_value` on, and the faults that belong to no node.
    pub(super) fn drop_unclaimed(&mut self, first_value: usize) {
        self.values.truncate(first_value);
        self.faults.truncate(self.faults.partition_point(|fault| (fault.node as usize) < self.nodes.len()));
    }

    #[inline]
    pub fn value(&self, node: usize, field: usize) -> &Value {
        &self.values[self.nodes[node].first_value as usize + field]
    }

    /// The first `count` values of a node.
    pub fn values_of(&self, node: usize, count: usize) -> &[Value] {
        &self.values[self.nodes[node].first_value as usize..][..count]
    }

    /// The record as it stood in the source.
    pub fn raw(&self, node: usize) -> &str {
        let raw = &self.nodes[node].raw;
        self.text.get(raw.start as usize..raw.end as usize).unwrap_or_default()
    }

    pub fn preamble_of(&self, node: usize) -> &Arc<str> {
        let before = &self.preambles[..self.preambles.partition_point(|(first, _)| *first as usize <= node)];
        before.last().map_or(&self.preamble, |(_, preamble)| preamble)
    }

    /// The faults of the nodes in `nodes`.
    #[inline]
    pub fn faults_in(&self, nodes: Range<usize>) -> &[Fault] {
        let before = |node: usize| self.faults.partition_point(|fault| (fault.node as usize) < node);
        &self.faults[before(nodes.start)..before(nodes.end)]
    }
}
