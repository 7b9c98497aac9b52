//! A join's right side in memory: packed records in their order, with an index by key.

use std::ops::Range;

use smallvec::SmallVec;

use super::Key;

/// How many matches are fetched into the processor's cache together, and the size of what it fetches.
const FETCHED_TOGETHER: usize = 16;
const CACHE_LINE: usize = 64;

#[derive(Default)]
pub(in crate::engine) struct Table {
    bytes: Vec<u8>,
    /// Where each record ends, with its key's number. A key that has a Null has none.
    rows: Vec<(usize, Option<u32>)>,
    /// Each key with its matches' place in `matches`. Until the table is finished, only the length is right.
    keys: indexmap::IndexMap<SmallVec<[u8; 16]>, Range<usize>, foldhash::fast::RandomState>,
    matches: Vec<Range<usize>>,
    /// For each part of the key, the family of its first value.
    pub families: Vec<u8>,
}

impl Table {
    pub fn push(&mut self, key: &Key, packed: &[u8]) {
        self.bytes.extend_from_slice(packed);
        let number = (!key.has_null).then(|| {
            let known = self.keys.get_index_of(key.bytes.as_slice());
            let number = known.unwrap_or_else(|| self.keys.insert_full(SmallVec::from_slice(&key.bytes), 0..0).0);
            self.keys[number].end += 1;
            number as u32
        });
        self.rows.push((self.bytes.len(), number));
    }

    /// Puts the matches of each key side by side.
    pub fn finish(&mut self) {
        let mut count = 0;
        for place in self.keys.values_mut() {
            (*place, count) = (count..count, count + place.end);
        }
        self.matches = vec![0..0; count];
        let mut start = 0;
        for &(end, number) in &self.rows {
            if let Some(place) = number.map(|number| &mut self.keys[number as usize]) {
                self.matches[place.end] = start..end;
                place.end += 1;
            }
            start = end;
        }
    }

    /// The records with this key, in their order.
    #[inline]
    pub fn matches(&self, key: &Key) -> impl Iterator<Item = &[u8]> + use<'_> {
        let matches = &self.matches[self.keys.get(key.bytes.as_slice()).cloned().unwrap_or_default()];
        matches.chunks(FETCHED_TOGETHER).flat_map(|some| {
            // They lie far apart, and waiting for several takes no longer than waiting for one.
            let lines = some.iter().flat_map(|record| record.clone().step_by(CACHE_LINE).chain([record.end - 1]));
            std::hint::black_box(lines.fold(0, |all, line| all | self.bytes[line]));
            some.iter().map(|record| &self.bytes[record.clone()])
        })
    }

    /// The record of a row, whose key is put in `key`.
    pub fn row(&self, row: usize, key: &mut Key) -> Option<&[u8]> {
        let (&(end, number), start) = (self.rows.get(row)?, row.checked_sub(1).map_or(0, |before| self.rows[before].0));
        key.clear();
        match number.and_then(|number| self.keys.get_index(number as usize)) {
            Some((bytes, _)) => key.bytes.extend_from_slice(bytes),
            None => key.has_null = true,
        }
        Some(&self.bytes[start..end])
    }
}
