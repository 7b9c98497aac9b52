//! Reads a value that lies whole in the window into a batch, as a record with its descendants.

use std::sync::Arc;

use super::field::FieldReader;
use super::keys::{Keys, RecordSlots, Slot};
use super::scan::{Flaw, Kind, Place, Scanner, Stop, Token, Tokens};
use super::stream::Stream;
use crate::formats::cell::{SETTLING_ROWS, Unsettled};
use crate::formats::{Batch, Chooser, Fault, Layout, Node, RecordLayout};
use crate::limits::MAX_HELD_ITEMS;
use crate::value::{ErrorCode, Value, ValueError, quoted};

/// A tree with more values than this is not held whole.
const MAX_TREE_VALUES: usize = 1 << 18;

/// How full a batch was.
#[derive(Clone, Copy)]
pub struct Mark {
    nodes: usize,
    values: usize,
    faults: usize,
}

impl Mark {
    #[inline]
    pub fn of(batch: &Batch) -> Self {
        Self { nodes: batch.nodes.len(), values: batch.values.len(), faults: batch.faults.len() }
    }

    pub fn restore(self, batch: &mut Batch) {
        batch.nodes.truncate(self.nodes);
        batch.values.truncate(self.values);
        batch.faults.truncate(self.faults);
    }
}

/// What lasts from one tree to the next.
pub struct Records {
    pub fields: Vec<Vec<FieldReader>>,
    pub chooser: Option<Chooser>,
    /// While conventions are being settled: how many of each record have been seen. No values are made then.
    pub observed: Option<Vec<usize>>,
    /// What stands in each slot of the records that are being read.
    tokens: Vec<Token>,
    spare: String,
}

impl Records {
    pub fn new(layout: &Layout, keys: &Keys, chooser: Option<Chooser>) -> Self {
        let readers = |(record, slots): (&RecordLayout, &RecordSlots)| {
            let slots = keys.slots[slots.own..][..slots.count].iter();
            let mut places: Vec<_> =
                slots.flat_map(|slot| slot.fields.iter().map(|field| (*field, slot.number))).collect();
            places.sort_unstable();
            places.into_iter().map(|(field, slot)| FieldReader::new(&record.fields[field], field, slot)).collect()
        };
        let fields = layout.records.iter().zip(&keys.records).map(readers).collect();
        Self { fields, chooser, observed: None, tokens: vec![Token::default(); keys.slots.len()], spare: String::new() }
    }
}

pub struct Tree<'a> {
    pub layout: &'a Layout,
    pub keys: &'a Keys,
    pub records: &'a mut Records,
    pub text: &'a Arc<String>,
    /// What `text` is the window of, if it is one.
    pub stream: Option<&'a Stream>,
    pub batch: &'a mut Batch,
    /// Where the tree began, if it can also be read in parts.
    pub divisible_from: Option<Mark>,
}

impl Tree<'_> {
    /// Reads the next value as the first of `candidates` whose `when` is true of it.
    #[inline]
    pub fn element(&mut self, candidates: &[usize], scanner: &mut Scanner, depth: usize) -> Result<(), Stop> {
        scanner.peek()?;
        match *candidates {
            [only] if !self.layout.records[only].has_test => self.record(only, scanner, depth),
            _ => self.choose(candidates, scanner, depth),
        }
    }

    fn choose(&mut self, candidates: &[usize], scanner: &mut Scanner, depth: usize) -> Result<(), Stop> {
        let (mark, start, mut failure) = (Mark::of(self.batch), scanner.place(), None);
        for &record in candidates {
            mark.restore(self.batch);
            (scanner.at, scanner.line) = (start.at, start.line);
            self.record(record, scanner, depth)?;
            let layout = &self.layout.records[record];
            let Some(chooser) = self.records.chooser.as_mut().filter(|_| layout.has_test) else { return Ok(()) };
            match chooser(record, self.batch.values_of(mark.nodes, layout.fields.len())) {
                Ok(true) => return Ok(()),
                outcome => failure = failure.or(outcome.err()),
            }
        }
        if candidates.is_empty() {
            return scanner.skip(depth);
        }
        let shown = quoted(&self.text[start.at..scanner.at]);
        let message =
            failure.map_or_else(|| format!("no record's `when` is true of {shown}"), |error| error.to_string());
        self.add_fault(mark.nodes, start.at, &message);
        Ok(())
    }

    fn record(&mut self, record: usize, scanner: &mut Scanner, depth: usize) -> Result<(), Stop> {
        if self.divisible_from.is_some_and(|from| {
            self.batch.nodes.len() - from.nodes > Batch::MAX_TREE_NODES
                || self.batch.values.len() - from.values > MAX_TREE_VALUES
        }) {
            return Err(Stop::TooLarge);
        }
        let (keys, node) = (self.keys, self.batch.nodes.len());
        if node + self.batch.values.len() > MAX_HELD_ITEMS {
            return Err(scanner.flaw(format!("one record holds over {MAX_HELD_ITEMS} records and values")));
        }
        let (slots, own) = (&keys.records[record], keys.own(record));
        self.batch.nodes.push(Node { record: record as u32, first_value: 0, end: 0, line: scanner.line, raw: 0..0 });
        self.records.tokens[slots.own..][..slots.count].fill(Token::default());
        let start = scanner.at as u32;
        if let Some(key) = slots.key {
            self.records.tokens[key] = scanner.take_key()?;
        }
        let token = self.slot(own, node, scanner, depth)?;
        self.records.tokens[slots.own] = token;

        let (first_value, end) = (self.batch.values.len() as u32, self.batch.nodes.len() as u32);
        let done = &mut self.batch.nodes[node];
        (done.first_value, done.end, done.raw) = (first_value, end, start..token.end);
        self.push_values(record, node)
    }

    /// Reads the value in a slot of the record at `node`.
    #[inline(always)]
    fn slot(&mut self, slot: &Slot, node: usize, scanner: &mut Scanner, depth: usize) -> Result<Token, Stop> {
        if !slot.records.is_empty() {
            let start = scanner.place();
            self.children(slot, node, scanner, depth)?;
            if slot.fields.is_empty() && slot.inner.is_empty() {
                return Ok(Token { kind: Kind::Array, start: start.at as u32, end: scanner.at as u32 });
            }
            (scanner.at, scanner.line) = (start.at, start.line);
        }
        let token = scanner.token(depth)?;
        if token.kind == Kind::Object && !slot.inner.is_empty() {
            self.object(slot, node, scanner, depth + 1)?;
        } else {
            scanner.skip_rest(token.kind, depth)?;
            if slot.fields.is_empty() && !slot.inner.is_empty() && token.kind != Kind::Null {
                self.add_fault(node, token.start as usize, &not_an_object(slot, token.kind));
            }
        }
        Ok(Token { end: scanner.at as u32, ..token })
    }

    fn object(&mut self, outer: &Slot, node: usize, scanner: &mut Scanner, depth: usize) -> Result<(), Stop> {
        let (keys, mut is_first, mut expected) = (self.keys, true, 0);
        while scanner.has_key(std::mem::take(&mut is_first))? {
            let key_at = scanner.at;
            let Some(number) = keys.take(outer, &mut expected, scanner)? else {
                scanner.skip(depth)?;
                continue;
            };
            let token = self.slot(&keys.slots[number], node, scanner, depth)?;
            if std::mem::replace(&mut self.records.tokens[number], token).kind != Kind::Absent {
                self.add_fault(node, key_at, &twice(&keys.slots[number]));
            }
        }
        Ok(())
    }

    /// A lone value where an array is declared counts as its one element.
    fn children(&mut self, slot: &Slot, node: usize, scanner: &mut Scanner, depth: usize) -> Result<(), Stop> {
        match scanner.peek()? {
            b'n' => scanner.skip(depth),
            first if slot.brackets(self.layout).is_some_and(|[open, _]| open == first) => {
                scanner.token(depth)?;
                let mut is_first = true;
                while slot.has_next(scanner, std::mem::take(&mut is_first))? {
                    self.element(&slot.records, scanner, depth + 1)?;
                }
                Ok(())
            }
            _ if slot.is_map => {
                let value = scanner.value(depth)?;
                self.add_fault(node, value.start as usize, &not_an_object(slot, value.kind));
                Ok(())
            }
            _ => self.element(&slot.records, scanner, depth),
        }
    }

    #[inline(always)]
    fn push_values(&mut self, record: usize, node: usize) -> Result<(), Stop> {
        let Records { fields, tokens, spare, observed, .. } = &mut *self.records;
        let (tokens, faults) = (&tokens[self.keys.records[record].own..], self.batch.faults.len());
        if let Some(observed) = observed {
            observed[record] += 1;
            for field in &mut fields[record] {
                if observed[record] <= SETTLING_ROWS {
                    field.observe(tokens[field.slot], self.text, spare);
                }
                self.batch.values.push(Value::Null);
            }
            return Ok(());
        }
        for field in &mut fields[record] {
            if let Err(Unsettled(message)) = field.push(tokens[field.slot], self.text, spare, self.batch) {
                let at = tokens[field.slot].start as usize;
                let place = self.stream.map_or(Place::default(), |stream| stream.place_of(at));
                return Err(Stop::Unsettled(Box::new(Flaw { place, message }), record as u32));
            }
        }
        if self.batch.faults.len() > faults {
            self.place_faults(record, node, faults);
        }
        Ok(())
    }

    /// Gives the faults of a record's fields, from number `first` on, their node and their place.
    #[cold]
    fn place_faults(&mut self, record: usize, node: usize, first: usize) {
        for index in first..self.batch.faults.len() {
            let Fault { field, error, .. } = &self.batch.faults[index];
            let own = self.keys.records[record].own;
            let slot = field.map_or(0, |field| self.records.fields[record][field].slot);
            let tokens = &self.records.tokens[own..];
            let token = if tokens[slot].kind == Kind::Absent { tokens[0] } else { tokens[slot] };
            let error = ValueError::new(error.code(), self.placed(node, token.start as usize, error.message()));
            self.batch.faults[index] = Fault { node: node as u32, field: *field, error };
        }
    }

    #[cold]
    fn add_fault(&mut self, node: usize, at: usize, message: &str) {
        let error = ValueError::new(ErrorCode::BadValue, self.placed(node, at, message));
        self.batch.faults.push(Fault { node: node as u32, field: None, error });
    }

    /// The engine names the line where the record starts, which may be the file's only one.
    fn placed(&self, node: usize, at: usize, message: &str) -> String {
        let Some(stream) = self.stream else { return message.into() };
        match (stream.place_of(at).line, stream.column(at)) {
            (line, column) if line == self.batch.nodes[node].line => format!("{message} (column {column})"),
            (line, column) => format!("{message} (line {line}, column {column})"),
        }
    }
}

pub fn not_an_object(slot: &Slot, found: Kind) -> String {
    let subject = if slot.number == 0 { "the record".into() } else { quoted(&slot.key) };
    format!("{subject} is {}, and the map expects an object", found.described())
}

pub fn twice(slot: &Slot) -> String {
    format!("the key {} occurs twice in one object", quoted(&slot.key))
}
