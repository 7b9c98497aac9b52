//! A join's right side in memory: packed records in their order, with an index by key.

use smallvec::SmallVec;

use super::Key;

struct Row {
    /// Where its key ends and its record begins, and where that ends. Its key begins where the row before ends,
    /// and is empty if it has a Null.
    middle: usize,
    end: usize,
    /// The next row with the same key, or 0.
    next: usize,
}

#[derive(Default)]
pub(in crate::engine) struct Table {
    bytes: Vec<u8>,
    rows: Vec<Row>,
    /// The first and the last row of each key.
    index: foldhash::HashMap<SmallVec<[u8; 16]>, (usize, usize)>,
    /// For each part of the key, the family of its first value.
    pub families: Vec<u8>,
}

impl Table {
    pub fn push(&mut self, key: &Key, packed: &[u8]) {
        let number = self.rows.len();
        self.bytes.extend_from_slice(if key.has_null { &[] } else { &key.bytes });
        let middle = self.bytes.len();
        self.bytes.extend_from_slice(packed);
        self.rows.push(Row { middle, end: self.bytes.len(), next: 0 });
        match self.index.get_mut(key.bytes.as_slice()) {
            _ if key.has_null => {}
            Some((_, last)) => self.rows[std::mem::replace(last, number)].next = number,
            None => _ = self.index.insert(SmallVec::from_slice(&key.bytes), (number, number)),
        }
    }

    /// The records with this key, in their order.
    #[inline]
    pub fn matches(&self, key: &Key) -> impl Iterator<Item = &[u8]> + use<'_> {
        let first = self.index.get(key.bytes.as_slice()).map(|(first, _)| &self.rows[*first]);
        let rows = std::iter::successors(first, |row| (row.next > 0).then(|| &self.rows[row.next]));
        rows.map(|row| &self.bytes[row.middle..row.end])
    }

    /// The record of a row, whose key is put in `key`.
    pub fn row(&self, number: usize, key: &mut Key) -> Option<&[u8]> {
        let (row, start) = (self.rows.get(number)?, number.checked_sub(1).map_or(0, |before| self.rows[before].end));
        key.clear();
        key.bytes.extend_from_slice(&self.bytes[start..row.middle]);
        key.has_null = key.bytes.is_empty();
        Some(&self.bytes[row.middle..row.end])
    }
}
