//! Where a reading stands among a document's brackets and keys, and the step that follows. It reads no file.

use std::sync::Arc;

use super::keys::Keys;
use super::scan::{Kind, Scanner, Stop, Tokens};
use super::stream::Stream;
use super::tree::{Mark, Records, Tree, not_an_object, twice};
use crate::formats::{Batch, Chooser, Layout};

/// What comes next in the file. Each `slot` is a number among the [`Keys`].
#[derive(Clone, Copy)]
pub enum Next {
    Document {
        is_first: bool,
    },
    Element {
        slot: usize,
        is_first: bool,
    },
    Key {
        slot: usize,
        is_first: bool,
    },
    /// The value under a declared key.
    Value {
        slot: usize,
    },
    Record {
        slot: usize,
    },
    Undeclared,
}

pub struct Walk {
    pub layout: Arc<Layout>,
    pub keys: Keys,
    pub records: Records,
    pub is_lines: bool,
    /// The innermost is last. Those between it and the document are open brackets.
    pub next: Vec<Next>,
    /// For each slot of an object that has been entered, whether its key has occurred.
    has_occurred: Vec<bool>,
}

impl Walk {
    pub fn new(layout: &Arc<Layout>, is_lines: bool, chooser: Option<Chooser>) -> Self {
        let keys = Keys::of(layout);
        Self {
            layout: Arc::clone(layout),
            records: Records::new(layout, &keys, chooser),
            is_lines,
            next: vec![Next::Document { is_first: true }],
            has_occurred: vec![false; keys.slots.len()],
            keys,
        }
    }

    pub fn depth(&self) -> usize {
        self.next.len() - 2
    }

    fn replace(&mut self, next: &[Next]) {
        self.next.pop();
        self.next.extend_from_slice(next);
    }

    pub fn enter_object(&mut self, slot: usize) {
        self.keys.slots[slot].inner.iter().for_each(|inner| self.has_occurred[*inner] = false);
        let (is_first, is_map) = (true, self.keys.slots[slot].is_map);
        self.replace(&[if is_map { Next::Element { slot, is_first } } else { Next::Key { slot, is_first } }]);
    }

    /// The one record in `slot`, if its children can be handed over after it.
    pub fn divisible(&self, slot: usize) -> Option<usize> {
        let [record] = self.keys.slots[slot].records[..] else { return None };
        let own = self.keys.own(record);
        let has_one_reading = own.records.is_empty() || (own.is_map && own.inner.is_empty());
        (own.fields.is_empty() && has_one_reading && !self.keys.slots[slot].is_map).then_some(record)
    }

    /// Does what comes next. On failure it leaves the walk as it was.
    #[inline]
    pub fn step(&mut self, next: Next, stream: &Stream, scanner: &mut Scanner, batch: &mut Batch) -> Result<(), Stop> {
        match next {
            Next::Document { is_first } => return self.document(is_first, scanner),
            Next::Element { slot, is_first } => match self.keys.slots[slot].has_next(scanner, is_first)? {
                true => self.replace(&[Next::Element { slot, is_first: false }, Next::Record { slot }]),
                false => self.replace(&[]),
            },
            Next::Key { slot, is_first } => return self.key(slot, is_first, scanner),
            Next::Value { slot } => return self.value(slot, scanner),
            Next::Record { slot } => {
                let (depth, divisible_from) = (self.depth(), self.divisible(slot).map(|_| Mark::of(batch)));
                let Self { layout, keys, records, .. } = self;
                let (text, stream) = (stream.text(), Some(stream));
                let mut tree = Tree { layout, keys, records, text, stream, batch, divisible_from };
                tree.element(&keys.slots[slot].records, scanner, depth)?;
                self.next.pop();
            }
            Next::Undeclared => {
                scanner.skip(self.depth())?;
                self.next.pop();
            }
        }
        Ok(())
    }

    fn document(&mut self, is_first: bool, scanner: &mut Scanner) -> Result<(), Stop> {
        let (slot, after) = (Keys::DOCUMENT, Next::Document { is_first: false });
        let top = self.layout.top.first().map(|top| &self.layout.records[*top]);
        if !has_document(scanner, self.is_lines, is_first)? {
            self.next.pop();
            return Ok(());
        }
        let start = scanner.clone();
        match top {
            Some(top) if self.is_lines && !top.repeats && !is_first => {
                return Err(start.flaw(format!("this is a second {} record, which does not repeat", top.name)));
            }
            Some(top) if !self.is_lines && top.repeats => match scanner.token(0)?.kind {
                Kind::Array => self.replace(&[after, Next::Element { slot, is_first: true }]),
                kind => {
                    let (found, name) = (kind.described(), &top.name);
                    let advice = "make it `repeats: false`, or use JsonLines for a record a line";
                    return Err(start.flaw(format!("the document is {found}, and {name} needs an array; {advice}")));
                }
            },
            _ => self.replace(&[after, Next::Record { slot }]),
        }
        Ok(())
    }

    fn key(&mut self, outer: usize, is_first: bool, scanner: &mut Scanner) -> Result<(), Stop> {
        if !scanner.has_key(is_first)? {
            self.next.pop();
            return Ok(());
        }
        let start = scanner.clone();
        let value = match self.keys.take(&self.keys.slots[outer], &mut 0, scanner)? {
            Some(slot) if std::mem::replace(&mut self.has_occurred[slot], true) => {
                return Err(start.flaw(twice(&self.keys.slots[slot])));
            }
            Some(slot) => Next::Value { slot },
            None => Next::Undeclared,
        };
        self.replace(&[Next::Key { slot: outer, is_first: false }, value]);
        Ok(())
    }

    fn value(&mut self, slot: usize, scanner: &mut Scanner) -> Result<(), Stop> {
        let (first, declared) = (scanner.peek()?, &self.keys.slots[slot]);
        match declared.records.first() {
            _ if first == b'n' => self.replace(&[Next::Undeclared]),
            Some(_) if declared.brackets(&self.layout).is_some_and(|[open, _]| open == first) => {
                scanner.token(self.depth())?;
                self.replace(&[Next::Element { slot, is_first: true }]);
            }
            Some(_) if !declared.is_map => self.replace(&[Next::Record { slot }]),
            _ if declared.is_map || declared.has_records_inside => {
                match (scanner.clone(), scanner.token(self.depth())?.kind) {
                    (_, Kind::Object) => self.enter_object(slot),
                    (start, kind) => return Err(start.flaw(not_an_object(declared, kind))),
                }
            }
            _ => self.replace(&[Next::Undeclared]),
        }
        Ok(())
    }
}

/// Whether another value stands at the top of the file, which the scanner is then at.
pub fn has_document(scanner: &mut Scanner, is_lines: bool, is_first: bool) -> Result<bool, Stop> {
    // Files that were joined keep their byte order marks.
    while is_lines && !scanner.is_at_end()? && scanner.text[scanner.at..].starts_with('\u{FEFF}') {
        scanner.at += '\u{FEFF}'.len_utf8();
    }
    match scanner.is_at_end()? {
        true if is_first && !is_lines => Err(scanner.flaw("the file is empty; a JSON file with no records holds []")),
        false if !is_first && !is_lines => {
            Err(scanner.flaw("text follows the end of the document; a file with a record a line is JsonLines"))
        }
        is_at_end => Ok(!is_at_end),
    }
}
