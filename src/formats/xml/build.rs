//! Makes a batch of what a walk meets. A record's values are set as they are found, before or after its children.

use std::ops::Range;
use std::sync::Arc;

use super::absence::Places;
use super::pattern::Slot;
use super::scan::Scanner;
use super::walk::{Content, Visitor};
use crate::formats::cell::{CellReader, CellRules, Unsettled};
use crate::formats::{Batch, Fault, FieldLayout, Layout, Node};
use crate::map::Fallback;
use crate::value::{ErrorCode, Type, Value, ValueError};

/// A batch ends with the first whole tree past either of these: values and nodes together, and bytes of text.
const FULL: (usize, u64) = (1 << 14, 96 << 10);
/// A tree past either is handed over in parts. Several batches are in flight at once, so none may be large.
const HUGE: (usize, u64) = (1 << 17, 4 << 20);

/// The latest occurrence of a record.
#[derive(Clone, Default)]
pub struct Occurrence {
    /// `None` once its batch has been handed over.
    node: Option<usize>,
    first_value: usize,
    /// Where it begins in the whole text.
    position: u64,
    /// Its number among all the records of the file, from 1.
    number: u64,
    /// For each field, the `number` of the occurrence in which it was last found.
    found_in: Vec<u64>,
    pub missing: usize,
    /// The fields that were taken to be absent when it was handed over.
    passed: Vec<usize>,
}

impl Occurrence {
    fn has(&self, field: usize) -> bool {
        self.found_in[field] == self.number
    }

    /// Notes a field as found, and returns whether it is for the first time.
    #[inline(always)]
    pub fn find(&mut self, field: usize) -> bool {
        let is_first = std::mem::replace(&mut self.found_in[field], self.number) != self.number;
        self.missing -= usize::from(is_first);
        is_first
    }
}

struct Cells {
    readers: Vec<CellReader>,
    /// The fields that are not simply Null when they are absent.
    demanding: Vec<usize>,
}

pub struct Builder {
    layout: Arc<Layout>,
    pub batch: Batch,
    cells: Vec<Cells>,
    latest: Vec<Occurrence>,
    /// The open records, outermost first.
    open: Vec<usize>,
    /// The number of records so far.
    pub count: u64,
    /// The part of the whole text that the batch covers so far.
    positions: Range<u64>,
    pub is_full: bool,
}

impl Builder {
    pub fn new(layout: &Arc<Layout>, rules: &CellRules) -> Self {
        let is_demanding = |field: &FieldLayout| field.required || !field.on_empty.is_null();
        let cells = |fields: &[FieldLayout]| Cells {
            readers: fields.iter().enumerate().map(|(index, field)| CellReader::new(field, index, rules)).collect(),
            demanding: (0..fields.len()).filter(|field| is_demanding(&fields[*field])).collect(),
        };
        let occurrence = |fields: usize| Occurrence { found_in: vec![0; fields], ..Occurrence::default() };
        Self {
            layout: Arc::clone(layout),
            batch: Batch::default(),
            cells: layout.records.iter().map(|record| cells(&record.fields)).collect(),
            latest: layout.records.iter().map(|record| occurrence(record.fields.len())).collect(),
            open: Vec::new(),
            count: 0,
            positions: 0..0,
            is_full: false,
        }
    }

    pub fn has_conventions(&self) -> bool {
        self.cells.iter().flat_map(|cells| &cells.readers).any(CellReader::has_convention)
    }

    pub fn observe(&mut self, slot: Slot, text: &str) {
        self.cells[slot.record].readers[slot.field].observe(text);
    }

    /// Sets a value of a record of this batch.
    #[inline(always)]
    pub fn store(&mut self, Slot { record, field }: Slot, content: Content) -> Result<(), String> {
        let (reader, batch) = (&mut self.cells[record].readers[field], &mut self.batch);
        let (occurrence, faults) = (&self.latest[record], batch.faults.len());
        let outcome = match content {
            Content::Slice(text, range) if !range.is_empty() => reader.push_slice(text, range, batch),
            Content::Null => reader.push("", batch),
            _ if content.as_str().is_empty() && keeps_empty_text(&self.layout.records[record].fields[field]) => {
                batch.values.push("".into());
                Ok(())
            }
            _ => reader.push(content.as_str(), batch),
        };
        batch.values[occurrence.first_value + field] = batch.values.pop().unwrap_or_default();
        if let Some(fault) = batch.faults.get_mut(faults) {
            fault.node = occurrence.node.unwrap_or_default() as u32;
        }
        outcome.map_err(|Unsettled(message)| message)
    }

    #[cold]
    fn refuse_second(&mut self, Slot { record, field }: Slot) -> Result<(), String> {
        let path = &self.layout.records[record].fields[field].path;
        let name = &self.layout.records[record].name;
        let message = format!("{path} occurs twice in one {name}; make what repeats a record");
        let Some(node) = self.latest[record].node else { return Err(message) };
        let (node, field, faults) = (node as u32, Some(field), &mut self.batch.faults);
        if faults
            .iter()
            .rev()
            .take(self.cells[record].readers.len())
            .all(|known| (known.node, known.field) != (node, field))
        {
            faults.push(Fault { node, field, error: ValueError::new(ErrorCode::BadValue, message) });
        }
        Ok(())
    }

    /// Gives the fields that `occurrence` lacks what an empty value becomes.
    pub fn settle_absent(&mut self, record: usize, occurrence: Option<&Occurrence>) {
        for index in 0..self.cells[record].demanding.len() {
            let (field, occurrence) = (self.cells[record].demanding[index], occurrence.unwrap_or(&self.latest[record]));
            if !occurrence.has(field) {
                self.store_absent(record, field);
            }
        }
    }

    fn store_absent(&mut self, record: usize, field: usize) {
        // Only the text of a number or a date can be unsettled.
        let _ = self.store(Slot { record, field }, Content::Null);
    }

    /// A field of a record that has been handed over was read ahead, unless it was taken to be absent.
    #[cold]
    fn check_late(&self, Slot { record, field }: Slot) -> Result<(), String> {
        if !self.latest[record].passed.contains(&field) {
            return Ok(());
        }
        let (name, path) = (&self.layout.records[record].name, &self.layout.records[record].fields[field].path);
        Err(format!("the element around {path} occurs a second time in {name}; list the field after {name}'s records"))
    }

    /// The open records of this batch, outermost first.
    fn open_here(&self) -> impl Iterator<Item = (usize, &Occurrence)> {
        let open = self.open.iter().map(|record| (*record, &self.latest[*record]));
        open.filter(|(_, occurrence)| occurrence.node.is_some())
    }

    /// The open records of this batch whose fields may still come, outermost first. The others are completed.
    pub fn incomplete(&mut self, places: &Places) -> Vec<(usize, Occurrence)> {
        let mut open: Vec<_> = self.open_here().map(|(record, occurrence)| (record, occurrence.clone())).collect();
        for (record, occurrence) in &mut open {
            let passed = places.passed(*record, |field| occurrence.has(field));
            for &field in &passed {
                occurrence.find(field);
                self.store_absent(*record, field);
            }
            self.latest[*record].passed = passed;
        }
        open.retain(|(_, occurrence)| occurrence.missing > 0);
        open
    }

    /// Takes out what an error left unfinished.
    pub fn drop_unfinished(&mut self) {
        let is_unfinished =
            |(record, open): &(usize, &Occurrence)| open.missing > 0 || !self.layout.records[*record].is_envelope;
        let Some((node, first_value)) =
            self.open_here().find(is_unfinished).map(|(_, open)| (open.node, open.first_value))
        else {
            return;
        };
        self.batch.nodes.truncate(node.unwrap_or_default());
        self.batch.faults.sort_by_key(|fault| fault.node);
        self.batch.drop_unclaimed(first_value);
    }

    pub fn end_batch(&mut self) {
        self.batch.faults.sort_by_key(|fault| (fault.node, fault.field));
        self.open.iter().for_each(|record| self.latest[*record].node = None);
        (self.positions.start, self.is_full) = (self.positions.end, false);
    }

    /// Whether what the batch holds from a node, a value and a position on is past `limits`.
    #[inline(always)]
    fn is_past(&self, limits: (usize, u64), node: usize, value: usize, position: u64) -> bool {
        self.batch.nodes.len() - node + self.batch.values.len() - value > limits.0
            || self.positions.end - position > limits.1
    }

    fn may_end_here(&self) -> bool {
        let tree = self.open_here().find(|(record, _)| !self.layout.records[*record].is_envelope);
        tree.is_none_or(|(_, root)| self.is_past(HUGE, root.node.unwrap_or_default(), root.first_value, root.position))
    }
}

fn keeps_empty_text(field: &FieldLayout) -> bool {
    field.kind.is_none_or(|kind| kind == Type::Text) && field.on_empty == Fallback::Null
}

impl Visitor for Builder {
    #[inline]
    fn open(&mut self, record: usize, scanner: &mut Scanner) {
        let (declared, batch) = (&self.layout.records[record], &mut self.batch);
        if !declared.repeats
            && declared.parent.is_some_and(|parent| self.latest[record].number > self.latest[parent].number)
        {
            batch.add_fault(None, format!("this is a second {} record, which does not repeat", declared.name));
        }
        self.count += 1;
        self.positions.end = scanner.position();
        let (latest, first_value) = (&mut self.latest[record], batch.values.len());
        (latest.node, latest.first_value, latest.position) = (Some(batch.nodes.len()), first_value, self.positions.end);
        (latest.number, latest.missing) = (self.count, declared.fields.len());
        let raw = (scanner.window.base + scanner.start as u64) as u32..self.positions.end as u32;
        let line = scanner.window.count_to(scanner.start);
        batch.nodes.push(Node {
            record: record as u32,
            first_value: first_value as u32,
            end: Node::CONTINUES,
            line,
            raw,
        });
        batch.values.resize_with(first_value + declared.fields.len(), || Value::Null);
        self.open.push(record);
    }

    #[inline(always)]
    fn value(&mut self, slot: Slot, content: Content) -> Result<(), String> {
        let occurrence = &mut self.latest[slot.record];
        match (occurrence.find(slot.field), occurrence.node) {
            (true, Some(_)) => self.store(slot, content),
            (true, None) => self.check_late(slot),
            (false, _) => self.refuse_second(slot),
        }
    }

    #[inline]
    fn close(&mut self, record: usize, position: u64) {
        self.open.pop();
        self.positions.end = position;
        if let Some(node) = self.latest[record].node {
            self.batch.nodes[node].end = self.batch.nodes.len() as u32;
            self.batch.nodes[node].raw.end = position as u32;
            if self.latest[record].missing > 0 {
                self.settle_absent(record, None);
            }
        }
        self.is_full = self.is_past(FULL, 0, 0, self.positions.start) && self.may_end_here();
    }
}
