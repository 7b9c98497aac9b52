//! Paths, and the trees of keys that a layout's paths make.

use foldhash::HashMap;

use super::scan::{Scanner, Stop, Token};
use super::spell;
use crate::formats::{Layout, Member, RecordLayout};

/// The path of a field that is its record's whole value.
pub const OWN_VALUE: &str = ".";
/// The last step of the path of a record that is each member of an object, and the path of its field for the key.
pub const EACH_KEY: &str = "*";
const STAR_KEY: &str = "~*";
const EMPTY_KEY: &str = "~_";
const POINT_KEY: &str = "~.";

/// A key as one step of a path. `~0` and `~1` are those of JSON Pointer.
pub fn path_step(key: &str) -> String {
    match key {
        "" => EMPTY_KEY.into(),
        OWN_VALUE => POINT_KEY.into(),
        EACH_KEY => STAR_KEY.into(),
        _ => key.replace('~', "~0").replace('/', "~1"),
    }
}

fn keys_of(path: &str) -> impl Iterator<Item = String> {
    path.split('/').filter(|step| *step != OWN_VALUE).map(|step| match step {
        EMPTY_KEY => String::new(),
        POINT_KEY => OWN_VALUE.into(),
        STAR_KEY => EACH_KEY.into(),
        _ => step.replace("~1", "/").replace("~0", "~"),
    })
}

/// The path of the object whose members `record` stands for, if it does.
fn map_path(record: &RecordLayout) -> Option<&str> {
    match record.path.strip_suffix(EACH_KEY).filter(|_| record.parent.is_some())? {
        "" => Some(OWN_VALUE),
        path => path.strip_suffix('/'),
    }
}

/// The field that holds the key, where `record` stands for the members of an object.
pub fn key_field(record: &RecordLayout) -> Option<usize> {
    map_path(record).and_then(|_| record.fields.iter().position(|field| field.path == EACH_KEY))
}

/// A place that a value may have: under a key, or as a record or the document itself.
#[derive(Default)]
pub struct Slot {
    pub key: String,
    /// `"key":`
    pub spelled: Vec<u8>,
    /// Its number within its record, where 0 is the record's own value.
    pub number: usize,
    /// The fields that take its value.
    pub fields: Vec<usize>,
    /// The records that it holds, those with a `when` first.
    pub records: Vec<usize>,
    /// Its records are the members of an object, each with its key, and not the elements of an array.
    pub is_map: bool,
    /// The slots inside it, in schema order.
    pub inner: Vec<usize>,
    by_key: HashMap<String, usize>,
    pub has_fields_inside: bool,
    pub has_records_inside: bool,
}

impl Slot {
    /// What stands around its records, if they repeat.
    pub fn brackets(&self, layout: &Layout) -> Option<[u8; 2]> {
        let repeats = layout.records[*self.records.first()?].repeats;
        if self.is_map { Some(*b"{}") } else { repeats.then_some(*b"[]") }
    }

    /// Whether its records have another, which the scanner is then at, or at the key of.
    #[inline]
    pub fn has_next(&self, scanner: &mut Scanner, is_first: bool) -> Result<bool, Stop> {
        if self.is_map { scanner.has_key(is_first) } else { scanner.element(is_first) }
    }
}

/// The slots of one record.
pub struct RecordSlots {
    /// That of its own value. The others follow it.
    pub own: usize,
    pub count: usize,
    /// The slots that lead from its parent's own to the one that holds it.
    pub route: Vec<usize>,
    /// For the members of a map, the slot of their key.
    pub key: Option<usize>,
}

pub struct Keys {
    pub slots: Vec<Slot>,
    pub records: Vec<RecordSlots>,
}

impl Keys {
    /// The slot that holds the top-level records.
    pub const DOCUMENT: usize = 0;

    pub fn of(layout: &Layout) -> Self {
        let document = Slot { records: layout.top.clone(), ..Slot::default() };
        let blank = |_| RecordSlots { own: 0, count: 0, route: vec![Self::DOCUMENT], key: None };
        let mut keys = Self { slots: vec![document], records: layout.records.iter().map(blank).collect() };
        layout.records.iter().enumerate().for_each(|(number, record)| keys.add(layout, number, record));
        keys.slots.iter_mut().for_each(|slot| slot.records.sort_by_key(|record| !layout.records[*record].has_test));
        keys
    }

    fn add(&mut self, layout: &Layout, number: usize, record: &RecordLayout) {
        let own = self.slots.len();
        self.slots.push(Slot::default());
        if map_path(record).is_some() {
            self.records[number].key = Some(own + 1);
            self.slots.push(Slot { key: EACH_KEY.into(), number: 1, ..Slot::default() });
        }
        for member in &record.members {
            let path = match *member {
                Member::Field(field) => match (record.fields[field].path.as_str(), self.records[number].key) {
                    (EACH_KEY, Some(key)) => {
                        self.slots[key].fields.push(field);
                        continue;
                    }
                    (path, _) => path,
                },
                Member::Record(child) => map_path(&layout.records[child]).unwrap_or(&layout.records[child].path),
            };
            let (mut slot, mut route) = (own, Vec::new());
            for key in keys_of(path) {
                self.slots[slot].has_fields_inside |= matches!(member, Member::Field(_));
                self.slots[slot].has_records_inside |= matches!(member, Member::Record(_));
                slot = self.slot_in(slot, key, own);
                route.push(slot);
            }
            match *member {
                Member::Field(field) => self.slots[slot].fields.push(field),
                Member::Record(child) => {
                    self.slots[slot].records.push(child);
                    self.slots[slot].is_map |= map_path(&layout.records[child]).is_some();
                    self.records[child].route = route;
                }
            }
        }
        (self.records[number].own, self.records[number].count) = (own, self.slots.len() - own);
    }

    fn slot_in(&mut self, outer: usize, key: String, own: usize) -> usize {
        let next = self.slots.len();
        let slot = *self.slots[outer].by_key.entry(key.clone()).or_insert(next);
        if slot == next {
            let mut spelled = Vec::new();
            spell::string(&key, &mut spelled);
            spelled.push(b':');
            self.slots[outer].inner.push(slot);
            self.slots.push(Slot { key, spelled, number: slot - own, ..Slot::default() });
        }
        slot
    }

    pub fn own(&self, record: usize) -> &Slot {
        &self.slots[self.records[record].own]
    }

    /// The slot of a key of the object in `outer`.
    pub fn find(&self, outer: &Slot, key: Token, text: &str) -> Option<usize> {
        outer.by_key.get(key.string(text, &mut String::new())?).copied()
    }

    /// Passes the key that the scanner is at, and finds its slot. Keys mostly come in schema order, so the one at
    /// `expected` is tried first.
    #[inline(always)]
    pub fn take(&self, outer: &Slot, expected: &mut usize, scanner: &mut Scanner) -> Result<Option<usize>, Stop> {
        if let Some(&slot) = outer.inner.get(*expected)
            && scanner.text.as_bytes()[scanner.at..].starts_with(&self.slots[slot].spelled)
        {
            scanner.at += self.slots[slot].spelled.len();
            *expected += 1;
            return Ok(Some(slot));
        }
        let found = self.find(outer, scanner.take_key()?, scanner.text);
        *expected = found.map_or(*expected, |found| outer.inner.partition_point(|slot| *slot <= found));
        Ok(found)
    }
}
