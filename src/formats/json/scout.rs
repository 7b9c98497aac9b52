//! Finds the fields of a record that is too large to hold, by reading ahead of its children.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::keys::{Keys, Slot};
use super::scan::{Kind, Tokens, members};
use super::stream::Stream;
use crate::formats::ReadError;

/// How much of the end of a file is searched for the fields that follow a document's data.
const TAIL_BYTES: u64 = 256 << 10;

/// A record's object with only the keys that lead to fields, as it is put together.
pub struct Digest<'a> {
    keys: &'a Keys,
    text: String,
    /// The slots that have not been found, for the object at hand.
    missing: Vec<usize>,
}

impl<'a> Digest<'a> {
    pub fn of(keys: &'a Keys, object: &Slot) -> Self {
        let has_fields = |slot: &usize| keys.slots[*slot].has_fields_inside || !keys.slots[*slot].fields.is_empty();
        Self { keys, text: "{".into(), missing: object.inner.iter().copied().filter(has_fields).collect() }
    }

    pub fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    pub fn finish(self) -> String {
        self.text + "}"
    }

    /// Begins the member with this key, if it is one that is missing.
    fn begin(&mut self, slot: Option<usize>, key: &str) -> Option<&'a Slot> {
        let slot = self.missing.remove(self.missing.binary_search(&slot?).ok()?);
        self.text.extend([if self.text.len() > 1 { "," } else { "" }, key, ":"]);
        Some(&self.keys.slots[slot])
    }

    /// Takes the members that end a UTF-8 document, which saves a pass over all that lies before them. Should the
    /// file not be sound, the walk will find that out.
    pub fn add_tail(&mut self, document: &Slot, path: &Path) -> Result<(), ReadError> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
        let tail = last_members(&bytes).and_then(|tail| std::str::from_utf8(tail).ok());
        let object = format!("{{{}", tail.unwrap_or_default());
        for (key, value) in members(&object).unwrap_or_default() {
            if self.begin(self.keys.find(document, key, &object), &object[key.range()]).is_some() {
                self.text.push_str(&object[value.range()]);
            }
        }
        Ok(())
    }

    /// `stream` is just inside the object, and goes no further than its last field unless it `must_finish`.
    pub fn scout(
        &mut self,
        stream: &mut Stream,
        object: &Slot,
        depth: usize,
        must_finish: bool,
    ) -> Result<(), ReadError> {
        let mut is_first = true;
        while (must_finish || !self.is_complete())
            && let Some(key) = stream.step(|scanner| scanner.key(is_first))?
        {
            is_first = false;
            let Some(slot) = self.begin(self.keys.find(object, key, stream.text()), &stream.text()[key.range()]) else {
                stream.skip(depth)?;
                continue;
            };
            let value = stream.step(|scanner| match scanner.peek()? {
                b'{' if slot.fields.is_empty() => scanner.token(depth),
                _ => scanner.value(depth),
            })?;
            if value.kind == Kind::Object && slot.fields.is_empty() {
                let mut inner = Self::of(self.keys, slot);
                inner.scout(stream, slot, depth + 1, must_finish || !self.is_complete())?;
                self.text.push_str(&inner.finish());
            } else {
                self.text.push_str(&stream.text()[value.range()]);
            }
        }
        Ok(())
    }
}

/// What follows the earliest comma of the outermost object, given the end of a document. Backwards too, a quote
/// bounds a string unless an odd number of backslashes stands before it.
fn last_members(end: &[u8]) -> Option<&[u8]> {
    let (mut depth, mut in_string, mut start) = (0, false, None);
    for (at, byte) in end.iter().enumerate().rev() {
        match byte {
            b'"' => in_string ^= end[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0,
            _ if in_string => {}
            b'}' | b']' => depth += 1,
            b'{' | b'[' if depth <= 1 => break,
            b'{' | b'[' => depth -= 1,
            b',' if depth == 1 => start = Some(at + 1),
            _ => {}
        }
    }
    Some(&end[start?..])
}
