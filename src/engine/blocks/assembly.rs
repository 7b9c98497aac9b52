//! Assembles a block's output into batches. While a record waits for a sort or a join, it is packed as bytes instead.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use super::Spool;
use crate::engine::Failure;
use crate::engine::input::Instance;
use crate::engine::output::spill_failure;
use crate::engine::schema::PortId;
use crate::engine::turn::Spares;
use crate::formats::{Batch, Fault, FileNames, Layout, Node, Spring};
use crate::script::Interrupt;
use crate::value::{Value, ValueError};

/// A batch ends between two trees once it has this many values and records, or this much text.
const BATCH_SIZE: usize = 8 << 10;
const BATCH_TEXT_BYTES: usize = 1 << 20;

/// Packed records are stored values, and these marks between them.
const OPEN: u8 = 0xF0;
const CLOSE: u8 = 0xF1;
const SPRING: u8 = 0xF2;
const RAW: u8 = 0xF3;
const FAULT: u8 = 0xF4;

pub(in crate::engine) type Delivery = Result<Option<Arc<Batch>>, Failure>;

pub(in crate::engine) struct Assembly {
    layout: Arc<Layout>,
    name: Arc<str>,
    files: Arc<FileNames>,
    receiver: SyncSender<Delivery>,
    batch: Batch,
    text: String,
    /// The open nodes, each unless it lies in a batch that has left.
    open: Vec<Option<usize>>,
    /// The number of the batch's nodes that belong to finished trees.
    finished: usize,
    spent: Spares<Arc<Batch>>,
    /// While there is one, everything is packed into it.
    pub packed: Option<Vec<u8>>,
    packed_faults: Vec<(Option<usize>, ValueError)>,
    /// Records carry their text, for rejections and `RawRecord`.
    keeps_raw: bool,
    /// What is added comes from a join's right side.
    pub is_attaching: bool,
    /// It gets each batch too, for as long as it has room.
    pub spool: Option<Spool>,
}

#[inline]
fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (first, rest) = bytes.split_first_chunk().unwrap_or((&[0; N], &[]));
    *bytes = rest;
    *first
}

/// Seven bits a byte, the lowest first, with the high bit on all but the last.
#[inline]
pub(super) fn pack_number(mut number: u64, packed: &mut Vec<u8>) {
    while number >= 0x80 {
        packed.push(number as u8 | 0x80);
        number >>= 7;
    }
    packed.push(number as u8);
}

#[inline]
pub(super) fn take_number(bytes: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    loop {
        let [byte] = take(bytes);
        number |= u64::from(byte & 0x7F) << shift;
        shift += 7;
        if byte < 0x80 {
            return number;
        }
    }
}

impl Assembly {
    pub fn new(
        layout: Arc<Layout>,
        name: &str,
        files: Arc<FileNames>,
        keeps_raw: bool,
        receiver: SyncSender<Delivery>,
    ) -> Self {
        Self {
            layout,
            name: name.into(),
            files,
            receiver,
            batch: Batch::default(),
            text: String::new(),
            open: Vec::new(),
            finished: 0,
            spent: Spares::default(),
            packed: None,
            packed_faults: Vec::new(),
            keeps_raw,
            is_attaching: false,
            spool: None,
        }
    }

    /// The number of records that have been made.
    pub fn count(&self) -> u64 {
        self.batch.first_ordinal + self.batch.nodes.len() as u64
    }

    /// Begins a record. Its values come next, and then its children.
    #[inline]
    pub fn open(&mut self, record: u32, line: u64) -> Result<(), Interrupt> {
        if let Some(packed) = &mut self.packed {
            packed.push(OPEN);
            [record.into(), line].into_iter().for_each(|number| pack_number(number, packed));
            return Ok(());
        }
        let records = &self.layout.records;
        let is_root = records[record as usize].parent.is_none_or(|parent| records[parent].is_envelope);
        let (nodes, text) = (self.batch.nodes.len(), self.text.len());
        if is_root {
            self.finished = nodes;
        }
        if (is_root && (nodes + self.batch.values.len() >= BATCH_SIZE || text >= BATCH_TEXT_BYTES))
            || nodes >= Batch::MAX_TREE_NODES
            || text >= Batch::MAX_TREE_BYTES
        {
            self.send()?;
        }
        let (batch, raw) = (&mut self.batch, self.text.len() as u32);
        self.open.push(Some(batch.nodes.len()));
        let first_value = batch.values.len() as u32;
        batch.nodes.push(Node { record, first_value, end: Node::CONTINUES, line, raw: raw..raw });
        batch.provenance.starts.push(batch.provenance.springs.len() as u32);
        Ok(())
    }

    /// Begins a record that stands where `instance` of `port` does.
    #[inline]
    pub fn open_as(&mut self, record: u32, port: PortId, instance: &Instance) -> Result<(), Interrupt> {
        self.open(record, instance.node().line)?;
        self.springs_of(port, instance);
        if self.keeps_raw {
            self.raw(instance.batch.raw(instance.index));
        }
        Ok(())
    }

    /// The open record is made from this one too.
    #[inline]
    pub fn springs_of(&mut self, port: PortId, instance: &Instance) {
        instance.each_spring(port, |spring| self.spring(spring.attached(self.is_attaching)));
    }

    #[inline]
    pub fn spring(&mut self, spring: Spring) {
        match &mut self.packed {
            Some(packed) => {
                packed.push(SPRING);
                packed.extend_from_slice(&spring.0.to_le_bytes());
            }
            None => self.batch.provenance.springs.push(spring),
        }
    }

    fn raw(&mut self, raw: &str) {
        if let Some(packed) = &mut self.packed {
            packed.push(RAW);
            packed.extend_from_slice(&(raw.len() as u32).to_le_bytes());
            packed.extend_from_slice(raw.as_bytes());
        } else if let Some(node) = self.batch.nodes.last_mut().filter(|node| node.raw.is_empty()) {
            self.text.push_str(raw);
            node.raw.end = self.text.len() as u32;
        }
    }

    #[inline]
    pub fn values(&mut self, values: &[Value]) {
        match &mut self.packed {
            Some(packed) => values.iter().for_each(|value| value.store(packed)),
            None => self.batch.values.extend_from_slice(values),
        }
    }

    #[inline]
    pub fn value(&mut self, value: &Value) {
        self.values(std::slice::from_ref(value));
    }

    pub fn nulls(&mut self, count: usize) {
        (0..count).for_each(|_| self.value(&Value::Null));
    }

    /// Makes the open record a bad one, which the walk of the block answers as it does a bad value in a source.
    #[cold]
    pub fn fault(&mut self, field: Option<usize>, error: ValueError) {
        match &mut self.packed {
            Some(packed) => {
                packed.push(FAULT);
                packed.extend_from_slice(&(self.packed_faults.len() as u64).to_le_bytes());
                self.packed_faults.push((field, error));
            }
            None => self.batch.faults.push(Fault { node: self.batch.nodes.len() as u32 - 1, field, error }),
        }
    }

    #[inline]
    pub fn close(&mut self) {
        if let Some(packed) = &mut self.packed {
            packed.push(CLOSE);
        } else if let Some(Some(node)) = self.open.pop() {
            self.batch.nodes[node].end = self.batch.nodes.len() as u32;
            if self.open.is_empty() {
                self.finished = self.batch.nodes.len();
            }
        }
    }

    /// Adds whole packed records.
    #[inline]
    pub fn unpack(&mut self, mut bytes: &[u8]) -> Result<(), Interrupt> {
        if let Some(packed) = &mut self.packed {
            packed.extend_from_slice(bytes);
            return Ok(());
        }
        while let [mark, ..] = bytes {
            if *mark == OPEN {
                let (record, line) = Self::head(&mut bytes);
                self.open(record, line)?;
                self.unpack_own(&mut bytes)?;
            } else {
                bytes = &bytes[1..];
                self.close();
            }
        }
        Ok(())
    }

    /// Takes the type and the line that a packed record begins with.
    #[inline]
    pub fn head(bytes: &mut &[u8]) -> (u32, u64) {
        take::<1>(bytes);
        (take_number(bytes) as u32, take_number(bytes))
    }

    /// Adds to the open record the springs that follow a packed one's head.
    #[inline]
    pub fn unpack_springs(&mut self, bytes: &mut &[u8]) {
        while let [SPRING, rest @ ..] = *bytes {
            *bytes = rest;
            self.spring(Spring(u64::from_le_bytes(take(bytes))));
        }
    }

    /// Adds to the open record what follows a packed one's head, up to its children.
    #[inline]
    pub fn unpack_own(&mut self, bytes: &mut &[u8]) -> Result<(), Interrupt> {
        while let [mark, rest @ ..] = *bytes {
            if *mark < OPEN {
                Value::load_onto(bytes, &mut self.batch.values)
                    .map_err(|error| ValueError::bad_argument(error.to_string()))?;
                continue;
            }
            if matches!(*mark, OPEN | CLOSE) {
                break;
            }
            *bytes = rest;
            match *mark {
                SPRING => self.spring(Spring(u64::from_le_bytes(take(bytes)))),
                RAW => {
                    let length = u32::from_le_bytes(take(bytes)) as usize;
                    self.raw(bytes.split_off(..length).and_then(|raw| str::from_utf8(raw).ok()).unwrap_or_default());
                }
                _ => {
                    let fault = self.packed_faults.get(u64::from_le_bytes(take(bytes)) as usize).cloned();
                    fault.into_iter().for_each(|(field, error)| self.fault(field, error));
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn send(&mut self) -> Result<(), Interrupt> {
        let mut next = self.spent.free_batch();
        next.clear();
        next.first_ordinal = self.count();
        let mut batch = std::mem::replace(&mut self.batch, next);
        (batch.file, batch.provenance.files) = (Arc::clone(&self.name), Some(Arc::clone(&self.files)));
        batch.text = std::mem::take(&mut self.text).into();
        self.open.fill(None);
        self.finished = 0;
        self.spool.take_if(|spool| spool.add(&batch).is_err());
        let batch = self.spent.share(batch);
        self.receiver.send(Ok(Some(batch))).map_err(|_| Interrupt::Cancelled)
    }

    /// Sends what an earlier reading of the block made, until its reader has had enough.
    pub fn replay(&mut self, spool: &Spool) -> Result<(), Failure> {
        for number in 0..spool.len() {
            self.text = spool.load(number, &mut self.batch).map_err(spill_failure)?;
            if self.send().is_err() {
                break;
            }
        }
        Ok(())
    }

    /// Sends the last records, and then how the block ended. Of a tree that a failure cut short, nothing is sent.
    /// Returns its spool, if that holds the whole block.
    pub fn finish(mut self, end: Result<(), Failure>) -> Option<Spool> {
        let is_whole = end.is_ok();
        if end.is_err() {
            self.batch.nodes.truncate(self.finished);
            self.batch.faults.retain(|fault| (fault.node as usize) < self.finished);
        }
        if self.batch.nodes.is_empty() || self.send().is_ok() {
            drop(self.receiver.send(end.map(|()| None)));
        }
        self.spool.filter(|_| is_whole)
    }
}
