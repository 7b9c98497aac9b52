//! A block's whole output in a temporary file, so that its later readers need not have it made again.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use parking_lot::Mutex;

use super::assembly::{pack_number, take_number};
use crate::formats::{Batch, Fault, Node, Spring};
use crate::value::Value;

/// Faults stay in memory, so a block with more is made again instead.
const MOST_FAULTS: usize = 10_000;

pub(in crate::engine) struct Spool {
    file: Mutex<File>,
    batches: Vec<Stored>,
    faults: usize,
    buffer: Vec<u8>,
}

struct Stored {
    start: u64,
    bytes: usize,
    faults: Vec<Fault>,
}

impl Spool {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?.into(), batches: Vec::new(), faults: 0, buffer: Vec::new() })
    }

    /// After an error it is of no use.
    pub(super) fn add(&mut self, batch: &Batch) -> io::Result<()> {
        self.faults += batch.faults.len();
        if self.faults > MOST_FAULTS {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let (out, made) = (&mut self.buffer, &batch.provenance);
        out.clear();
        let counts = [batch.nodes.len(), made.springs.len(), batch.text.len()];
        counts.into_iter().for_each(|count| pack_number(count as u64, out));
        for (Node { record, first_value, end, line, raw }, springs) in batch.nodes.iter().zip(&made.starts) {
            let numbers = [*record, *first_value, *end, raw.start, raw.end, *springs];
            numbers.into_iter().for_each(|number| pack_number(number.into(), out));
            pack_number(*line, out);
        }
        made.springs.iter().for_each(|spring| pack_number(spring.0, out));
        out.extend_from_slice(batch.text.as_bytes());
        batch.values.iter().for_each(|value| value.store(out));
        let start = self.batches.last().map_or(0, |last| last.start + last.bytes as u64);
        self.batches.push(Stored { start, bytes: out.len(), faults: batch.faults.clone() });
        self.file.get_mut().write_all(out)
    }

    pub(super) fn len(&self) -> usize {
        self.batches.len()
    }

    /// Fills an empty batch, and returns its text.
    pub(super) fn load(&self, number: usize, batch: &mut Batch) -> io::Result<String> {
        let (stored, mut file) = (&self.batches[number], self.file.lock());
        let mut bytes = vec![0; stored.bytes];
        file.seek(SeekFrom::Start(stored.start))?;
        file.read_exact(&mut bytes)?;
        drop(file);
        let input = &mut bytes.as_slice();
        let [nodes, springs, text] = [(); 3].map(|()| take_number(input) as usize);
        for _ in 0..nodes {
            let [record, first_value, end, raw, raw_end, springs] = [(); 6].map(|()| take_number(input) as u32);
            batch.nodes.push(Node { record, first_value, end, line: take_number(input), raw: raw..raw_end });
            batch.provenance.starts.push(springs);
        }
        batch.provenance.springs.extend((0..springs).map(|_| Spring(take_number(input))));
        let text = input.split_off(..text).ok_or(io::ErrorKind::UnexpectedEof)?;
        while !input.is_empty() {
            Value::load_onto(input, &mut batch.values)?;
        }
        batch.faults.clone_from(&stored.faults);
        String::from_utf8(text.into()).map_err(io::Error::other)
    }
}
