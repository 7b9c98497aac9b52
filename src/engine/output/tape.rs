//! Rows that must wait. They are kept in a compact form, and go to disk when there are many.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};

use super::{Next, Row};
use crate::engine::{Failure, Origin};
use crate::value::Value;

const BYTES_IN_MEMORY: usize = 1 << 20;
const NONE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(in crate::engine) struct Tape {
    buffer: Vec<u8>,
    file: Option<File>,
}

pub(in crate::engine) fn spill_failure(error: io::Error) -> Failure {
    Failure::of_file(&std::env::temp_dir(), format_args!("a temporary file failed: {error}"))
}

impl Tape {
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty() && self.file.is_none()
    }

    pub fn push(&mut self, row: Row, values: &[Value]) -> Result<(), Failure> {
        let (source, ordinal) = row.origin.row.unwrap_or((NONE, 0));
        let head = [
            row.record,
            row.writing,
            row.origin.event.unwrap_or(NONE),
            source,
            ordinal as u32,
            (ordinal >> 32) as u32,
            values.len() as u32,
        ];
        self.buffer.extend_from_slice(head.map(u32::to_le_bytes).as_flattened());
        values.iter().for_each(|value| value.store(&mut self.buffer));
        if self.buffer.len() > BYTES_IN_MEMORY { self.spill().map_err(spill_failure) } else { Ok(()) }
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }

    /// Hands over the rows in order, and is then empty.
    pub fn drain_mut(&mut self, mut take: impl FnMut(Row, &mut [Value]) -> Result<(), Failure>) -> Result<(), Failure> {
        if let Some(mut file) = self.file.take() {
            file.rewind().map_err(spill_failure)?;
            replay(&mut BufReader::with_capacity(1 << 16, file), &mut take)?;
        }
        replay(&mut self.buffer.as_slice(), &mut take)?;
        self.buffer.clear();
        Ok(())
    }

    pub fn drain(&mut self, next: Next<'_>) -> Result<(), Failure> {
        self.drain_mut(|row, values| next(row, values))
    }
}

fn replay(
    input: &mut impl BufRead,
    take: &mut impl FnMut(Row, &mut [Value]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut values = Vec::new();
    while !input.fill_buf().map_err(spill_failure)?.is_empty() {
        let row = load(input, &mut values).map_err(spill_failure)?;
        take(row, &mut values)?;
    }
    Ok(())
}

fn load(input: &mut impl BufRead, values: &mut Vec<Value>) -> io::Result<Row> {
    let mut head = [[0; 4]; 7];
    input.read_exact(head.as_flattened_mut())?;
    let [record, writing, event, source, low, high, count] = head.map(u32::from_le_bytes);
    values.clear();
    for _ in 0..count {
        values.push(Value::load(input)?);
    }
    let row = (source != NONE).then_some((source, u64::from(high) << 32 | u64::from(low)));
    Ok(Row { record, writing, origin: Origin { event: (event != NONE).then_some(event), row } })
}
