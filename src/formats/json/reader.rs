//! Reads a file. A record is read whole where it can be; one that is too large is entered, and its children follow it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::UTF_8;

use super::Dialect;
use super::scan::{Flaw, Place, Scanner, Stop, Tokens};
use super::scout::Digest;
use super::stream::Stream;
use super::tree::{Mark, Tree};
use super::walk::{Next, Walk};
use crate::formats::cell::SETTLING_ROWS;
use crate::formats::{Batch, Chooser, Layout, Lookout, Node, ReadError, Reader, text};
use crate::value::Value;

/// A record with more text than this is entered.
const WHOLE_RECORD_BYTES: usize = 4 << 20;
/// A batch ends at the first whole tree past this many values or records.
const FULL: usize = 1 << 15;

pub struct JsonReader {
    path: PathBuf,
    encoding: String,
    stream: Stream,
    /// For each depth of record, the stream that reads ahead. None has to go back, so time stays linear.
    scouts: Vec<Option<Stream>>,
    lookout: Option<Lookout>,
    /// For each record, whether its conventions have been settled.
    has_settled: Vec<bool>,
    walk: Walk,
}

impl JsonReader {
    pub fn open(
        dialect: Dialect,
        layout: &Arc<Layout>,
        path: &Path,
        chooser: Option<Chooser>,
    ) -> Result<Self, ReadError> {
        let (stream, encoding) = (Stream::open(path, dialect.encoding)?, dialect.encoding.into());
        Ok(Self {
            path: path.into(),
            encoding,
            stream,
            scouts: Vec::new(),
            lookout: None,
            has_settled: vec![false; layout.records.len()],
            walk: Walk::new(layout, dialect.is_lines, chooser),
        })
    }

    /// Fills the batch from the window. What stops a batch that has records stops the next one at its start, which is
    /// when the window may move.
    fn fill(&mut self, batch: &mut Batch) -> Result<(), ReadError> {
        while let Some(&next) = self.walk.next.last().filter(|_| batch.values.len().max(batch.nodes.len()) < FULL) {
            let (mut scanner, mark) = (self.stream.scanner(), Mark::of(batch));
            let Err(stop) = self.walk.step(next, &self.stream, &mut scanner, batch) else {
                self.stream.place = scanner.place();
                continue;
            };
            mark.restore(batch);
            if !batch.nodes.is_empty() {
                break;
            }
            match (next, stop) {
                (Next::Undeclared, Stop::More) => {
                    self.stream.skip(self.walk.depth())?;
                    self.walk.next.pop();
                }
                (_, Stop::Unsettled(_, record)) if !self.has_settled[record as usize] => self.settle(record as usize),
                (Next::Record { slot }, stop) => match self.to_enter(slot, &stop) {
                    Some(record) => return self.enter(record, batch),
                    None => self.set_aside_or_resolve(stop, batch)?,
                },
                (_, stop) => self.stream.resolve(stop)?,
            }
        }
        self.stream.input.lend(batch);
        Ok(())
    }

    /// The record that is to be entered, since `stop` keeps it from being read whole.
    fn to_enter(&self, slot: usize, stop: &Stop) -> Option<usize> {
        let record = self.walk.divisible(slot).filter(|_| matches!(self.stream.scanner().peek(), Ok(b'{')))?;
        let is_too_large = match stop {
            Stop::More => self.stream.ahead() > WHOLE_RECORD_BYTES,
            _ => matches!(stop, Stop::TooLarge),
        };
        (is_too_large || self.walk.layout.records[record].is_envelope).then_some(record)
    }

    /// The record that the stream has just entered, without its children.
    fn digest(&mut self, record: usize) -> Result<String, ReadError> {
        let (own, level) = (self.walk.keys.own(record), self.walk.layout.records[record].depth);
        let (mut digest, depth) = (Digest::of(&self.walk.keys, own), self.walk.depth());
        let encoding = self.stream.input.byte_order_mark().or(text::encoding(&self.encoding).ok());
        if depth == 0 && !self.walk.is_lines && !self.stream.input.is_complete() && encoding == Some(UTF_8) {
            digest.add_tail(own, &self.path)?;
        }
        if !digest.is_complete() {
            self.scouts.resize_with(self.scouts.len().max(level + 1), || None);
            let scout = match &mut self.scouts[level] {
                Some(scout) => scout,
                none => none.insert(Stream::open(&self.path, &self.encoding)?),
            };
            scout.input.lookout.clone_from(&self.lookout);
            scout.catch_up(&self.stream)?;
            digest.scout(scout, own, depth + 1, false)?;
        }
        Ok(digest.finish())
    }

    /// Makes a batch of the record alone, with the fields that a scout finds.
    fn enter(&mut self, record: usize, batch: &mut Batch) -> Result<(), ReadError> {
        let depth = self.walk.depth();
        self.stream.step(|scanner| scanner.token(depth))?;
        let (text, place) = (Arc::new(self.digest(record)?), self.stream.place);
        let Walk { layout, keys, records, .. } = &mut self.walk;
        let mut tree = Tree { layout, keys, records, text: &text, stream: None, batch, divisible_from: None };
        if let Err(Stop::Malformed(flaw) | Stop::Unsettled(flaw, _)) =
            tree.element(&[record], &mut Scanner::over(&text), 0)
        {
            return Err(self.stream.error(Flaw { place, ..*flaw }));
        }
        batch.nodes.truncate(1);
        batch.faults.retain(|fault| fault.node == 0);
        let end = if layout.records[record].children.is_empty() { 1 } else { Node::CONTINUES };
        batch.nodes.iter_mut().for_each(|node| (node.end, node.line) = (end, place.line));
        self.stream.input.lend(batch);
        batch.text = text;
        self.walk.enter_object(self.walk.keys.records[record].own);
        Ok(())
    }

    /// A malformed line of JSON Lines is one bad record, provided that the next line plainly starts another.
    fn set_aside_or_resolve(&mut self, stop: Stop, batch: &mut Batch) -> Result<(), ReadError> {
        let (flaw, record) = match (stop, self.walk.layout.top.first()) {
            (Stop::Malformed(flaw), Some(record)) if self.walk.is_lines && self.walk.depth() == 0 => (flaw, *record),
            (stop, _) => return self.stream.resolve(stop),
        };
        let Place { at, line } = self.stream.place;
        let rest = &self.stream.text()[at..];
        let length = rest.find(['\n', '\r']).unwrap_or(rest.len());
        match rest[length..].trim_start_matches(['\n', '\r']).bytes().next() {
            None if !self.stream.input.is_complete() => return self.stream.resolve(Stop::More),
            None | Some(b'{') => {}
            Some(_) => return Err(self.stream.error(*flaw)),
        }
        let message = match flaw.place.line == line {
            true => format!("{} (column {})", flaw.message, self.stream.column(flaw.place.at)),
            false => "the line ends before its brackets have closed".into(),
        };
        batch.add_fault(None, message);
        batch.values.resize(self.walk.layout.records[record].fields.len(), Value::Null);
        batch.nodes.push(Node {
            record: record as u32,
            first_value: 0,
            end: 1,
            line,
            raw: at as u32..(at + length) as u32,
        });
        self.stream.place.at += length;
        self.walk.next.pop();
        Ok(())
    }

    /// Lets the first occurrences of `record` settle the conventions. Few files need it, so it waits until one does.
    fn settle(&mut self, record: usize) {
        self.has_settled[record] = true;
        let dialect = Dialect { encoding: &self.encoding, is_lines: self.walk.is_lines, is_indented: false };
        let Ok(mut probe) = Self::open(dialect, &self.walk.layout, &self.path, None) else {
            return;
        };
        probe.walk.records.observed = Some(vec![0; self.walk.layout.records.len()]);
        let mut batch = Batch::default();
        while probe.walk.records.observed.as_ref().is_some_and(|counts| counts[record] < SETTLING_ROWS)
            && probe.read(&mut batch).unwrap_or(false)
        {}
        self.walk.records.fields[record] = probe.walk.records.fields.swap_remove(record);
    }
}

impl Reader for JsonReader {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, ReadError> {
        self.stream.input.reclaim(batch);
        self.fill(batch)?;
        batch.faults.sort_by_key(|fault| fault.node);
        Ok(!batch.nodes.is_empty())
    }

    fn bytes_read(&self) -> u64 {
        self.stream.input.bytes_read()
    }

    fn watch_reading_ahead(&mut self, lookout: Lookout) {
        // What the map leaves out may be as long as what lies before a late field.
        self.stream.input.lookout = Some(Arc::clone(&lookout));
        self.lookout = Some(lookout);
    }
}
