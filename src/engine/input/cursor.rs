use std::sync::Arc;

use super::{Feed, Held, SharedFeed};
use crate::engine::Failure;
use crate::formats::{Batch, Node, Spring};
use crate::value::Value;

/// One record of a port. It keeps its batch alive.
#[derive(Clone, Debug, Default)]
pub(in crate::engine) struct Instance {
    pub batch: Arc<Batch>,
    pub index: usize,
    first_value: usize,
    /// Its number among the records of its type under its parent, from 1.
    pub position: u64,
}

impl Instance {
    /// Becomes another record, at no cost where the batch is the same.
    #[inline(always)]
    pub fn move_to(&mut self, batch: &Arc<Batch>, index: usize, position: u64) {
        if !Arc::ptr_eq(&self.batch, batch) {
            self.batch = Arc::clone(batch);
        }
        (self.index, self.first_value, self.position) = (index, batch.nodes[index].first_value as usize, position);
    }

    #[inline]
    pub fn value(&self, field: u32) -> &Value {
        &self.batch.values[self.first_value + field as usize]
    }

    /// Its fields, and whatever follows them.
    #[inline(always)]
    pub fn values(&self) -> &[Value] {
        &self.batch.values[self.first_value..]
    }

    #[inline]
    pub fn node(&self) -> &Node {
        &self.batch.nodes[self.index]
    }

    /// Its number among all the records of its port, from 0.
    #[inline]
    pub fn ordinal(&self) -> u64 {
        self.batch.first_ordinal + self.index as u64
    }

    /// A cursor over the rest of its batch.
    pub fn cursor_after(&self) -> Cursor {
        Cursor { batch: Arc::clone(&self.batch), next: self.index + 1, ..Cursor::over(&Arc::default()) }
    }

    /// `orders.csv, line 3`
    pub fn place(&self) -> String {
        format!("{}, line {}", self.batch.file_of(self.index), self.node().line)
    }

    /// `orders.csv, line 3, joined with prices.csv, line 8`
    pub fn places(&self) -> String {
        let joined = self.batch.provenance.joined(self.index);
        joined.fold(self.place(), |places, (file, line)| format!("{places}, joined with {file}, line {line}"))
    }

    /// Hands `take` the records of sources that this one of `port` stands for: itself, unless it is a block's.
    #[inline]
    pub fn each_spring(&self, port: usize, mut take: impl FnMut(Spring)) {
        match &self.batch.provenance {
            made if made.files.is_some() => made.of(self.index).iter().copied().for_each(take),
            _ => take(Spring::new(port, self.ordinal())),
        }
    }
}

/// A position in a port's records.
pub(in crate::engine) struct Cursor {
    feed: Feed,
    pub batch: Arc<Batch>,
    /// The index in `batch` of the record that comes next.
    pub next: usize,
    /// The ordinal at which a sample ends.
    pub limit: u64,
    /// Its reading counts as the run's progress.
    pub is_metered: bool,
    /// How much of the source's files has been read.
    pub bytes_read: u64,
}

impl Cursor {
    pub fn new(feed: Feed, is_metered: bool) -> Self {
        Self { feed, batch: Arc::default(), next: 0, limit: u64::MAX, is_metered, bytes_read: 0 }
    }

    pub fn over(held: &Arc<Held>) -> Self {
        Self { limit: held.limit.unwrap_or(u64::MAX), ..Self::new(Feed::Held(Arc::clone(held), 0), false) }
    }

    pub fn shared_feed(&self) -> Option<Arc<SharedFeed>> {
        if let Feed::Shared(feed) = &self.feed { Some(Arc::clone(feed)) } else { None }
    }

    /// Whether a record comes next. It may read the next batch.
    #[inline]
    pub fn has_next(&mut self) -> Result<bool, Failure> {
        Ok(self.ordinal() < self.limit && (self.next < self.batch.nodes.len() || self.load()?))
    }

    #[inline]
    pub fn ordinal(&self) -> u64 {
        self.batch.first_ordinal + self.next as u64
    }

    #[cold]
    fn load(&mut self) -> Result<bool, Failure> {
        let Some((batch, bytes_read)) = self.feed.next()? else { return Ok(false) };
        (self.batch, self.next, self.bytes_read) = (batch, 0, bytes_read);
        Ok(true)
    }

    /// Moves to a record of this batch or a later one, or else to the end.
    pub fn seek(&mut self, ordinal: u64) -> Result<(), Failure> {
        while self.batch.first_ordinal + self.batch.nodes.len() as u64 <= ordinal && self.load()? {}
        self.next = self.batch.nodes.len().min(ordinal.saturating_sub(self.batch.first_ordinal) as usize);
        Ok(())
    }
}
