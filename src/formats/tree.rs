//! Nests a file's flat sequence of records into the trees of a [`Batch`].

use std::ops::Range;
use std::sync::Arc;

use super::{Batch, Layout, Node, ReadError};

/// A batch ends at the first whole tree past this many values, however little text they took.
const FULL_VALUES: usize = 1 << 16;

struct Open {
    record: usize,
    /// `None` once its batch has been handed over.
    node: Option<usize>,
}

/// For each batch, a reader adds records with [`Self::push`] and then calls [`Self::cut`] or [`Self::finish`].
pub struct TreeBuilder {
    layout: Arc<Layout>,
    /// The records that can still take children, outermost first.
    open: Vec<Open>,
    /// For each record that does not repeat, whether it has occurred under its open parent.
    occurred: Vec<bool>,
}

impl TreeBuilder {
    pub fn new(layout: &Arc<Layout>) -> Self {
        Self { layout: Arc::clone(layout), open: Vec::new(), occurred: vec![false; layout.records.len()] }
    }

    /// Whether `record` is at the top or its parent is open. Of several that fit, the deepest is the nearest.
    #[inline]
    pub fn has_place(&self, record: usize) -> bool {
        let record = &self.layout.records[record];
        record.parent.is_none_or(|parent| self.open.get(record.depth - 1).is_some_and(|open| open.record == parent))
    }

    /// The error for a record that has no place.
    pub fn orphan(&self, record: usize, line: u64) -> ReadError {
        let record = &self.layout.records[record];
        let parent = record.parent.map_or("", |parent| &self.layout.records[parent].name);
        ReadError::At { line, message: format!("this {} record has no {parent} record to belong to", record.name) }
    }

    /// Adds a record whose values, and their faults, are the last in `batch`.
    #[inline]
    pub fn push(&mut self, batch: &mut Batch, record: usize, line: u64, raw: Range<usize>) -> Result<(), ReadError> {
        let layout = &self.layout.records[record];
        let first_value = (batch.values.len() - layout.fields.len()) as u32;
        let mut end = batch.nodes.len() as u32 + 1;
        if !(layout.repeats && self.layout.records.len() == 1) && self.nest(batch, record, line)? {
            end = Node::CONTINUES;
        }
        batch.nodes.push(Node { record: record as u32, first_value, end, line, raw: raw.start as u32..raw.end as u32 });
        Ok(())
    }

    /// Returns whether the record stays open.
    fn nest(&mut self, batch: &mut Batch, record: usize, line: u64) -> Result<bool, ReadError> {
        if !self.has_place(record) {
            return Err(self.orphan(record, line));
        }
        self.close_from(self.layout.records[record].depth, batch);
        let layout = &self.layout.records[record];
        if !layout.repeats && std::mem::replace(&mut self.occurred[record], true) {
            batch.add_fault(None, format!("this is a second {} record, which does not repeat", layout.name));
        }
        if layout.children.is_empty() {
            return Ok(false);
        }
        self.occurred[record + 1..layout.end].fill(false);
        self.open.push(Open { record, node: Some(batch.nodes.len()) });
        Ok(true)
    }

    /// Ends the open records at `depth` and beneath it.
    pub fn close_from(&mut self, depth: usize, batch: &mut Batch) {
        for node in self.open.drain(depth.min(self.open.len())..).filter_map(|open| open.node) {
            batch.nodes[node].end = batch.nodes.len() as u32;
        }
    }

    /// The depth and the node of the tree that began in this batch and may get more records.
    fn unfinished(&self) -> Option<(usize, usize)> {
        let depth = self.open.iter().position(|open| !self.layout.records[open.record].is_envelope)?;
        Some((depth, self.open[depth].node?))
    }

    /// Whether the batch should end here.
    #[inline]
    pub fn is_full(&self, batch: &Batch) -> bool {
        batch.nodes.len() > Batch::MAX_TREE_NODES
            || (batch.values.len() > FULL_VALUES && self.unfinished().is_none_or(|(_, node)| node > 0))
    }

    /// Ends a batch before the end of the file. A tree that may not be whole is taken out again, unless it is too
    /// large to hold, and its root is returned: the reader must go on from there.
    pub fn cut(&mut self, batch: &mut Batch) -> Option<Node> {
        let bytes =
            batch.nodes.first().zip(batch.nodes.last()).map_or(0, |(a, z)| z.raw.end.saturating_sub(a.raw.start));
        let is_huge = batch.nodes.len() > Batch::MAX_TREE_NODES || bytes as usize > Batch::MAX_TREE_BYTES;
        let root = self.unfinished().filter(|(_, node)| *node > 0 || !is_huge).map(|(depth, node)| {
            let root = batch.nodes[node].clone();
            self.open.truncate(depth);
            batch.nodes.truncate(node);
            root
        });
        batch.drop_unclaimed(root.as_ref().map_or(batch.values.len(), |root| root.first_value as usize));
        self.open.iter_mut().for_each(|open| open.node = None);
        root
    }

    /// Ends the file's last batch.
    pub fn finish(&mut self, batch: &mut Batch) {
        self.close_from(0, batch);
    }
}
