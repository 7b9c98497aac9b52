//! Reads a source's files one after another.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Held, Opener};
use crate::engine::plan::Plan;
use crate::engine::row_host::RowHost;
use crate::engine::schema::PortId;
use crate::engine::setup::STANDARD_STREAM;
use crate::engine::staging::Scratch;
use crate::engine::stand_in::OneBatch;
use crate::engine::turn::Spares;
use crate::engine::{Control, Failure};
use crate::formats::{self, Batch, Chooser, Reader};
use crate::script::{Interrupt, Machine};
use crate::value::{Value, ValueError};

pub(in crate::engine) struct SourceFile {
    pub path: PathBuf,
    /// A copy of what can be read only once, such as a pipe. Readers and aggregates may go back.
    copy: Option<Scratch>,
    database: Option<formats::database::Source>,
    /// In a map test: a database's records.
    stand_in: Option<Arc<Batch>>,
    bytes: u64,
}

impl SourceFile {
    pub fn of_database(name: PathBuf, source: formats::database::Source) -> Self {
        Self { path: name, copy: None, database: Some(source), stand_in: None, bytes: 0 }
    }

    pub fn of_batch(name: &str, batch: Batch) -> Self {
        Self { path: name.into(), copy: None, database: None, stand_in: Some(batch.into()), bytes: 0 }
    }

    pub fn read_ahead(&self) {
        self.database.iter().for_each(formats::database::Source::read_ahead);
    }

    pub fn open(path: PathBuf, opener: Opener<'_>) -> Result<Self, Failure> {
        let is_standard = path == Path::new(STANDARD_STREAM);
        let name = if is_standard { "standard input".into() } else { path.clone() };
        if !is_standard {
            let about = path.metadata().map_err(|error| Failure::of_file(&path, error))?;
            if about.is_file() {
                return Ok(Self { path, copy: None, database: None, stand_in: None, bytes: about.len() });
            }
            // A device may have no end, and what is read from a pipe is lost to its real reader.
            let is_asked_for = opener.setup.files.contains_key(&opener.plan.port(opener.port).name);
            if !about.is_dir() && !opener.setup.is_run && !is_asked_for {
                return Err(Failure::of_file(&path, "a preview does not read a device or a pipe that the map names"));
            }
        }
        let copy = Scratch::temporary().map_err(|error| Failure::of_file(&std::env::temp_dir(), error))?;
        let kept = copy.path().to_owned();
        let copied = opener.control.wait_for(move || {
            let mut kept = File::options().write(true).open(kept)?;
            if is_standard {
                io::copy(&mut io::stdin().lock(), &mut kept)
            } else {
                io::copy(&mut File::open(path)?, &mut kept)
            }
        });
        let bytes = copied.ok_or_else(|| Failure::new("cancelled"))?.map_err(|error| {
            Failure::of_file(if error.kind() == io::ErrorKind::StorageFull { copy.path() } else { &name }, error)
        })?;
        Ok(Self { path: name, copy: Some(copy), database: None, stand_in: None, bytes })
    }
}

/// A batch, with how much of the source's files has been read.
pub(super) type Delivery = Result<Option<(Arc<Batch>, u64)>, Failure>;

pub(in crate::engine) struct FileFeed {
    plan: Arc<Plan>,
    port: PortId,
    control: Control,
    files: Arc<[SourceFile]>,
    finished_files: usize,
    finished_bytes: u64,
    reader: Option<(Box<dyn Reader>, Arc<str>)>,
    ordinal: u64,
    /// Batches that were handed over. One is used again once nothing else holds it.
    spent: Spares<Arc<Batch>>,
    /// That of the first file, even if it has no record.
    pub preamble: Option<Arc<str>>,
    undeclared: Arc<[Value]>,
}

impl FileFeed {
    pub fn new(plan: Arc<Plan>, port: PortId, files: Arc<[SourceFile]>, control: Control) -> Self {
        let (reader, spent, preamble) = (None, Spares::default(), None);
        Self {
            plan,
            port,
            control,
            files,
            finished_files: 0,
            finished_bytes: 0,
            reader,
            ordinal: 0,
            spent,
            preamble,
            undeclared: Arc::default(),
        }
    }

    pub fn bytes_total(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    pub fn bytes_read(&self) -> u64 {
        self.finished_bytes + self.reader.as_ref().map_or(0, |(reader, _)| reader.bytes_read())
    }

    fn chooser(&self) -> Option<Chooser> {
        let (plan, control) = (Arc::clone(&self.plan), self.control.clone());
        let records = plan.schema.ports[self.port].records.clone();
        plan.records[records.clone()].iter().any(|record| record.when.is_some()).then_some(())?;
        let mut machine = Machine::new(&plan.library);
        Some(Box::new(move |record, values| {
            let (plan, record, earlier) = (plan.as_ref(), records.start + record, &Default::default());
            let Some(when) = &plan.records[record].when else { return Ok(true) };
            let mut host =
                RowHost { plan, control: &control, machine: &mut machine, record, values, earlier, totals: &[] };
            when.program.test(&mut host).map_err(|interrupt| match interrupt {
                Interrupt::Error(error) => error,
                _ => ValueError::bad_argument("cancelled"),
            })
        }))
    }

    pub fn next(&mut self) -> Delivery {
        let (files, mut batch) = (Arc::clone(&self.files), self.spent.free_batch());
        while let Some(file) = files.get(self.finished_files) {
            let failed = |error| Failure::of_file(&file.path, error);
            let (mut reader, name) = match self.reader.take() {
                Some(open) => open,
                None if file.stand_in.is_some() => {
                    (Box::new(OneBatch(file.stand_in.clone())) as _, file.path.to_string_lossy().into())
                }
                None if let Some(database) = &file.database => (database.reader(), file.path.to_string_lossy().into()),
                None => {
                    let (port, path) =
                        (self.plan.port(self.port), file.copy.as_ref().map_or(file.path.as_path(), Scratch::path));
                    let mut layout = Arc::clone(&self.plan.schema.ports[self.port].layout);
                    if self.plan.ports[self.port].is_widened {
                        (layout, self.undeclared) = formats::widened(port, path).map_err(failed)?;
                    }
                    let reader = formats::open_reader(&port.format, &layout, path, self.chooser());
                    let mut reader = reader.map_err(failed)?;
                    reader.watch_reading_ahead(self.control.lookout(file.bytes));
                    (reader, file.path.to_string_lossy().into())
                }
            };
            let has_more = reader.read(&mut batch).map_err(failed)?;
            self.control.note_reading(reader.bytes_read(), file.bytes);
            self.preamble.get_or_insert_with(|| Arc::clone(&batch.preamble));
            if !has_more {
                self.finished_files += 1;
                self.finished_bytes += file.bytes;
                continue;
            }
            (batch.file, batch.first_ordinal) = (Arc::clone(&name), self.ordinal);
            batch.undeclared = Arc::clone(&self.undeclared);
            self.ordinal += batch.nodes.len() as u64;
            self.reader = Some((reader, name));
            if !batch.nodes.is_empty() {
                let batch = self.spent.share(batch);
                return Ok(Some((batch, self.bytes_read())));
            }
        }
        Ok(None)
    }

    /// Reads batches for as long as `wants_more`, and says whether that was all there is.
    pub fn hold(&mut self, wants_more: impl Fn(&[Arc<Batch>]) -> bool) -> (Held, bool) {
        let mut held = Held::default();
        while wants_more(&held.batches) && !self.control.is_cancelled() {
            match self.next() {
                Ok(Some((batch, _))) => held.batches.push(batch),
                end => return (Held { failure: end.err(), ..held }, true),
            }
        }
        (held, false)
    }
}
