//! A dictionary's keys and values. Most of a lookup is the wait for memory, so an entry is kept small: a short key lies
//! in the table itself, and the few values that many keys tend to share stand once.

use foldhash::HashMap;

use crate::value::{Packed, Text, Value};

/// Past this many values, no more are looked at for sharing.
const MOST_SHARED: usize = 1 << 10;

#[derive(Clone, Default)]
pub(in crate::engine) struct Entries {
    /// Each with its index in `values`.
    short: HashMap<Packed, u32>,
    long: HashMap<Text, u32>,
    values: Vec<Value>,
    shared: HashMap<Text, u32>,
}

impl Entries {
    pub fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    #[inline(always)]
    pub fn get(&self, key: &Text) -> Option<&Value> {
        let index = match key.packed() {
            Some(packed) => self.short.get(&packed),
            None => self.long.get(key),
        };
        self.values.get(*index? as usize)
    }

    #[inline(always)]
    pub fn has_short(&self, key: &Packed) -> bool {
        self.short.contains_key(key)
    }

    /// Adds an entry, unless the key has one; then it returns that value.
    pub fn add(&mut self, key: &Text, value: &Value) -> Option<&Value> {
        let (values, shared, mut is_new) = (&mut self.values, &mut self.shared, false);
        let keep = || {
            is_new = true;
            let text = if let Value::Text(text) = value { Some(text) } else { None };
            text.and_then(|text| shared.get(text).copied()).unwrap_or_else(|| {
                let index = values.len() as u32;
                shared.extend(text.filter(|_| values.len() < MOST_SHARED).map(|text| (text.detached(), index)));
                values.push(value.detached());
                index
            })
        };
        let index = match key.packed() {
            Some(packed) => *self.short.entry(packed).or_insert_with(keep),
            None => *self.long.entry(key.detached()).or_insert_with(keep),
        };
        self.values.get(index as usize).filter(|_| !is_new)
    }

    pub fn remove(&mut self, key: &Text) {
        match key.packed() {
            Some(packed) => self.short.remove(&packed),
            None => self.long.remove(key),
        };
    }
}
