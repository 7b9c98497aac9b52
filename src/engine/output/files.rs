//! Turns a target's rows into its file, or with `file_per` its files.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::queue::{Queue, Stage};
use super::{Backlog, Row, Rows, Sink};
use crate::engine::Failure;
use crate::engine::plan::Plan;
use crate::engine::schema::PortId;
use crate::engine::staging::{Staged, replaced_file};
use crate::formats::{self, Writer};
use crate::map::Mode;
use crate::value::Value;

/// A file's bytes go to disk in pieces of this size.
const PIECE_BYTES: usize = 256 << 10;
/// With many files: the most that waits in memory for all of them.
const WAITING_BYTES: usize = 16 << 20;

/// One file of a target.
pub(in crate::engine) struct Document {
    writer: Box<dyn Writer>,
    /// What has not gone to disk. In a preview, that is everything.
    pub bytes: Vec<u8>,
    pub staged: Option<Staged>,
    shared_rows_taken: usize,
}

pub(in crate::engine) struct FileSink {
    plan: Arc<Plan>,
    port: PortId,
    /// The file, or with `file_per` the folder. A preview has none.
    path: Option<PathBuf>,
    is_split: bool,
    documents: IndexMap<String, Document>,
    current: usize,
    waiting_bytes: usize,
    /// With `file_per`: the rows outside any repeating record, which every file gets.
    shared: Rows,
    /// Without `file_per`: the one file, which another thread may write to while this one makes its next piece.
    spool: Option<Queue<Staged>>,
}

impl Stage for Staged {
    type Lot = Vec<u8>;

    const MOST_WAITING: usize = 2;

    fn is_empty(bytes: &Vec<u8>) -> bool {
        bytes.is_empty()
    }

    fn take(&mut self, bytes: &mut Vec<u8>) -> Result<(), Failure> {
        self.append(|file| reserve_ahead(file).and_then(|()| file.write_all(bytes)))?;
        bytes.clear();
        bytes.shrink_to(2 * PIECE_BYTES);
        Ok(())
    }
}

/// Writing into reserved blocks takes ext4 a third less time. Where they are refused, the write finds its own.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn reserve_ahead(file: &File) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsRawFd;
        const STEP: u64 = 4 << 20;
        let length = file.metadata()?.len();
        if let Ok(start @ 1..) = length.try_into()
            && length.is_multiple_of(STEP)
        {
            // SAFETY: the file is open, and no memory is passed.
            unsafe { libc::fallocate(file.as_raw_fd(), libc::FALLOC_FL_KEEP_SIZE, start, STEP as libc::off_t) };
        }
    }
    Ok(())
}

/// Gives back what [`reserve_ahead`] took and was not needed.
fn release_reserve(file: &File) -> io::Result<()> {
    if cfg!(target_os = "linux") { file.set_len(file.metadata()?.len()) } else { Ok(()) }
}

impl FileSink {
    pub fn open(plan: &Arc<Plan>, port: PortId, path: Option<PathBuf>) -> Result<Self, Failure> {
        let is_split = !plan.port(port).file_per.trim().is_empty();
        let (documents, shared) = (IndexMap::new(), Rows::default());
        let mut sink = Self {
            plan: Arc::clone(plan),
            port,
            path,
            is_split,
            documents,
            current: 0,
            waiting_bytes: 0,
            shared,
            spool: None,
        };
        if !is_split && plan.port(port).format.capabilities().has_file {
            sink.select("")?;
            sink.spool = sink.documents[0].staged.take().map(Queue::new);
        }
        Ok(sink)
    }

    fn failure(&self, error: io::Error) -> Failure {
        Failure::of_file(self.path.as_deref().unwrap_or(Path::new(&self.plan.port(self.port).name)), error)
    }

    fn select(&mut self, name: &str) -> Result<(), Failure> {
        if let Some(index) = self.documents.get_index_of(name) {
            self.current = index;
            return Ok(());
        }
        let (port, layout) = (self.plan.port(self.port), &self.plan.schema.ports[self.port].layout);
        let path = self.path.as_ref().map(|path| if self.is_split { path.join(name) } else { path.clone() });
        if let (Some(folder), Some(file), true) = (&self.path, &path, self.is_split) {
            refuse_way_out(folder, file)?;
        }
        let appends = port.mode == Some(Mode::Append);
        let staged = path.as_deref().map(|path| Staged::create(path, appends)).transpose()?;
        let existing = path.as_deref().filter(|_| appends && staged.as_ref().is_some_and(|own| own.folder().is_some()));
        let writer = formats::open_writer(&port.format, layout, existing).map_err(|error| self.failure(error))?;
        self.current = self
            .documents
            .insert_full(name.into(), Document { writer, bytes: Vec::new(), staged, shared_rows_taken: 0 })
            .0;
        Ok(())
    }

    /// Gives the current file the shared rows that it has not had.
    fn catch_up(&mut self) -> Result<(), Failure> {
        let document = &mut self.documents[self.current];
        let mut due = self.shared.from(std::mem::replace(&mut document.shared_rows_taken, self.shared.len()));
        let written =
            due.try_for_each(|(row, values)| document.writer.write(row.record as usize, values, &mut document.bytes));
        written.map_err(|error| self.failure(error))
    }

    /// Finds the file of a row, and says whether it has one of its own.
    fn route(&mut self, row: Row, values: &[Value]) -> Result<bool, Failure> {
        let writing = &self.plan.writings[row.writing as usize];
        if self.plan.schema.outermost_repeating(writing.record).is_none() {
            return self.shared.take(row, values).and(Ok(false));
        }
        if let (Some(_), Some(Value::Text(name))) = (&writing.file_name, values.last()) {
            self.select(name)?;
            self.catch_up()?;
        }
        Ok(true)
    }

    fn flush_all(&mut self) -> Result<(), Failure> {
        self.waiting_bytes = 0;
        if let Some(spool) = &mut self.spool {
            // Pieces of one round size take the system a quarter less time.
            let bytes = &mut self.documents[0].bytes;
            let rest = bytes.split_off(bytes.len() - bytes.len() % PIECE_BYTES);
            spool.send(bytes, true)?;
            bytes.extend_from_slice(&rest);
            self.waiting_bytes = rest.len();
        }
        for document in self.documents.values_mut().filter(|document| !document.bytes.is_empty()) {
            if let Some(staged) = &mut document.staged {
                staged.flush(&mut document.bytes)?;
                document.bytes = Vec::new();
            }
        }
        Ok(())
    }
}

/// The data chooses the names, so a link or a pipe that lies in the folder must not take a file out of it.
fn refuse_way_out(folder: &Path, file: &Path) -> Result<(), Failure> {
    let is_special = file.symlink_metadata().is_ok_and(|about| !about.is_file() && !about.is_dir());
    let stays_inside = || Some(replaced_file(file)?.starts_with(Path::new(".").join(folder).canonicalize().ok()?));
    if is_special && stays_inside() != Some(true) {
        return Err(Failure::of_file(file, "it leads out of the target's folder"));
    }
    Ok(())
}

impl Sink for FileSink {
    /// Each file by its `file_per` name.
    type Output = IndexMap<String, Document>;

    #[inline]
    fn take(&mut self, row: Row, values: &[Value]) -> Result<(), Failure> {
        if self.is_split && !self.route(row, values)? {
            return Ok(());
        }
        let document = &mut self.documents[self.current];
        let before = document.bytes.len();
        if let Err(error) = document.writer.write(row.record as usize, values, &mut document.bytes) {
            return Err(self.failure(error));
        }
        self.waiting_bytes += document.bytes.len() - before;
        if self.waiting_bytes >= if self.is_split { WAITING_BYTES } else { PIECE_BYTES } {
            self.flush_all()
        } else {
            Ok(())
        }
    }

    fn take_all(&mut self, rows: &Rows) -> Result<(), Failure> {
        if self.spool.is_none() {
            return rows.from(0).try_for_each(|(row, values)| self.take(row, values));
        }
        let mut bounds = Vec::new();
        let mut records = rows.records(&mut bounds);
        while records.upcoming().is_some() {
            let Document { writer, bytes, .. } = &mut self.documents[self.current];
            let written = writer.write_all(&mut records, bytes, PIECE_BYTES);
            self.waiting_bytes = bytes.len();
            written.map_err(|error| self.failure(error))?;
            if self.waiting_bytes >= PIECE_BYTES {
                self.flush_all()?;
            }
        }
        Ok(())
    }

    fn backlog(&self) -> Option<Arc<dyn Backlog>> {
        self.spool.as_ref().map(Queue::backlog)
    }

    fn finish(mut self) -> Result<Self::Output, Failure> {
        let was_spooled = self.spool.is_some();
        if let Some(spool) = self.spool.take() {
            self.documents[0].staged = Some(spool.finish()?);
        }
        for index in 0..self.documents.len() {
            self.current = index;
            self.catch_up()?;
            let Document { writer, bytes, staged, .. } = &mut self.documents[index];
            match staged {
                Some(staged) => staged.append(|file| {
                    file.write_all(&std::mem::take(bytes))?;
                    writer.finish(file)?;
                    if was_spooled { release_reserve(file) } else { Ok(()) }
                })?,
                None => writer.finish(bytes).map_err(|error| self.failure(error))?,
            }
        }
        Ok(self.documents)
    }
}
