//! A database source for the length of a run. Rows that are needed more than once are asked for only once, so that
//! every reading sees the same ones.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};

use parking_lot::Mutex;
use tempfile::SpooledTempFile;

use super::connection::POLLING_INTERVAL;
use super::reader::{self, BYTES_IN_MEMORY, load_row};
use super::{Cancelled, Error, Request};
use crate::formats::{Batch, Fault, Node, ReadError, Reader};

pub struct Source {
    request: Arc<Request>,
    is_cancelled: Cancelled,
    spool: Option<Arc<Mutex<Spool>>>,
}

impl Source {
    pub fn new(request: Request, is_read_again: bool, is_cancelled: Cancelled) -> Self {
        let mut source = Self { request: request.into(), is_cancelled, spool: None };
        source.spool = is_read_again.then(|| {
            let file = tempfile::spooled_tempfile(BYTES_IN_MEMORY);
            Arc::new(Mutex::new(Spool { stream: source.stream(), file, kept: Vec::new() }))
        });
        source
    }

    pub fn reader(&self) -> Box<dyn Reader> {
        match &self.spool {
            Some(spool) => Box::new(Rereader { spool: Arc::clone(spool), batches_read: 0 }),
            None => Box::new(self.stream()),
        }
    }

    /// Reads every row of a source that is read again, which ends its transaction. Its readers meet any error.
    pub fn read_ahead(&self) {
        let (mut reader, mut batch) = (self.reader(), Batch::default());
        while reader.read(&mut batch).is_ok_and(|has_more| has_more) {}
    }

    fn stream(&self) -> Stream {
        let ((deliver, batches), is_dropped) = (sync_channel(2), Arc::new(AtomicBool::new(false)));
        let (request, flag) = (Arc::clone(&self.request), Arc::clone(&is_dropped));
        std::thread::spawn(move || {
            let is_dropped = Arc::new(move || flag.load(Relaxed));
            let result = reader::read(&request, is_dropped, &mut |batch| deliver.send(Ok(Some(batch))).is_ok());
            drop(deliver.send(result.map(|()| None)));
        });
        Stream { batches, end: None, is_dropped, is_cancelled: Arc::clone(&self.is_cancelled) }
    }
}

/// Batches from a thread that holds the connection.
struct Stream {
    batches: Receiver<Result<Option<Batch>, Error>>,
    end: Option<Result<(), Error>>,
    is_dropped: Arc<AtomicBool>,
    is_cancelled: Cancelled,
}

impl Reader for Stream {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, ReadError> {
        loop {
            if let Some(end) = self.end.clone() {
                return end.map(|()| false).map_err(|error| ReadError::Whole(error.to_string()));
            }
            self.end = match self.batches.recv_timeout(POLLING_INTERVAL) {
                _ if (self.is_cancelled)() => Some(Err(Error::Fatal("cancelled".into()))),
                Ok(Ok(Some(next))) => {
                    *batch = next;
                    return Ok(true);
                }
                Ok(end) => Some(end.map(drop)),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => Some(Err(Error::Fatal("the reader ended unexpectedly".into()))),
            };
        }
    }

    fn bytes_read(&self) -> u64 {
        0
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.is_dropped.store(true, Relaxed);
    }
}

struct Spool {
    stream: Stream,
    file: SpooledTempFile,
    kept: Vec<Kept>,
}

/// A batch whose nodes and values are in the spool's file.
struct Kept {
    start: u64,
    bytes: usize,
    nodes: usize,
    values: usize,
    faults: Vec<Fault>,
}

impl Spool {
    fn keep(&mut self, batch: &Batch) -> io::Result<()> {
        let mut bytes = Vec::new();
        for node in &batch.nodes {
            let head = [node.record, node.first_value, node.end, node.line as u32, (node.line >> 32) as u32];
            bytes.extend_from_slice(head.map(u32::to_le_bytes).as_flattened());
        }
        batch.values.iter().for_each(|value| value.store(&mut bytes));
        let start = self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(&bytes)?;
        let (nodes, values, faults) = (batch.nodes.len(), batch.values.len(), batch.faults.clone());
        self.kept.push(Kept { start, bytes: bytes.len(), nodes, values, faults });
        Ok(())
    }

    fn load(&mut self, index: usize, batch: &mut Batch) -> io::Result<()> {
        let (kept, mut bytes) = (&self.kept[index], vec![0; self.kept[index].bytes]);
        self.file.seek(SeekFrom::Start(kept.start))?;
        self.file.read_exact(&mut bytes)?;
        batch.clear();
        let mut input = bytes.as_slice();
        for _ in 0..kept.nodes {
            let mut head = [[0; 4]; 5];
            input.read_exact(head.as_flattened_mut())?;
            let [record, first_value, end, low, high] = head.map(u32::from_le_bytes);
            batch.nodes.push(Node {
                record,
                first_value,
                end,
                line: u64::from(high) << 32 | u64::from(low),
                raw: 0..0,
            });
        }
        (batch.values, batch.faults) = (load_row(&mut input, kept.values)?, kept.faults.clone());
        Ok(())
    }
}

struct Rereader {
    spool: Arc<Mutex<Spool>>,
    batches_read: usize,
}

impl Reader for Rereader {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, ReadError> {
        let mut spool = self.spool.lock();
        if self.batches_read < spool.kept.len() {
            spool.load(self.batches_read, batch)?;
        } else if !spool.stream.read(batch)? {
            return Ok(false);
        } else if let Err(error) = spool.keep(batch) {
            // No later reader may go on as if this batch had never been.
            spool.stream.end = Some(Err(error.into()));
            return spool.stream.read(batch);
        }
        self.batches_read += 1;
        Ok(true)
    }

    fn bytes_read(&self) -> u64 {
        0
    }
}
