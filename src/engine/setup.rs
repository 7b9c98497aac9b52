//! What a run needs beside its map: where files are, parameter values, and a way to watch and cancel it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::patterns;
use crate::map::{Map, Port, paths};
use crate::script::did_you_mean;

/// The file that stands for standard input or output.
pub(super) const STANDARD_STREAM: &str = "-";

/// The bytes of each `NAME` in `$(NAME)`. `$((` stands for `$(` itself.
pub(super) fn parameters_in(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    text.match_indices("$(").filter_map(|(at, opener)| {
        let start = at + opener.len();
        let length = text[start..].find([')', '$'])?;
        (text[start + length..].starts_with(')') && !text[start..].starts_with('(')).then_some(start..start + length)
    })
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setup {
    /// The map's file. Its folder is where the map's files are, and counters are kept beside it. With none, files
    /// are relative to the working folder.
    pub map_file: Option<PathBuf>,
    /// Values that take the place of the map's parameters.
    pub parameters: HashMap<String, String>,
    /// Files that take the place of the ports' own, by port name. `-` is standard input or output.
    pub files: HashMap<String, String>,
    /// The folder that takes the other targets' files and the rejects files, each under its own name.
    pub output_folder: Option<PathBuf>,
    /// With none, one for each core.
    pub threads: Option<usize>,
    /// The database servers that a source may connect to. With none, any.
    pub allowed_servers: Option<Vec<String>>,
    /// Nothing shows that a database has changed, so a preview reads it again when this has.
    pub database_age: u64,
    /// In a map test: what is read in the place of the sources. The environment is then not read either.
    pub stand_ins: Option<Arc<super::StandIns>>,
    /// A real run sets it. Anything else only looks, and leaves no trace.
    pub is_run: bool,
}

impl Setup {
    pub fn for_file(map_file: impl Into<PathBuf>) -> Self {
        Self { map_file: Some(map_file.into()), ..Self::default() }
    }

    pub fn folder(&self) -> &Path {
        self.map_file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub fn map_name(&self, map: &Map) -> String {
        let stem = self.map_file.as_deref().and_then(Path::file_stem).filter(|_| map.name.is_empty());
        stem.map_or_else(|| map.name.clone(), |stem| stem.to_string_lossy().into_owned())
    }

    pub(super) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }

    pub fn parameter(&self, map: &Map, name: &str) -> Result<String, String> {
        let given = self.parameters.get(name).or_else(|| map.parameters.get(name)).cloned();
        given.or_else(|| std::env::var(name).ok().filter(|_| self.stand_ins.is_none())).ok_or_else(|| {
            let nearest = did_you_mean(name, map.parameters.keys());
            format!("the parameter {name} has no value in --set, the map or the environment{nearest}")
        })
    }

    /// `text` with each `$(NAME)` replaced by that parameter.
    pub(super) fn expand(&self, map: &Map, text: &str) -> Result<String, String> {
        let plain = |part: &str| part.replace("$((", "$(");
        let (mut expanded, mut copied) = (String::new(), 0);
        for name in parameters_in(text) {
            expanded += &plain(&text[copied..name.start - "$(".len()]);
            copied = name.end + ")".len();
            expanded += &self.parameter(map, &text[name])?;
        }
        Ok(expanded + &plain(&text[copied..]))
    }

    /// The folder that a port's file is relative to, and the file.
    fn located(&self, map: &Map, port: &Port) -> Result<(&Path, String), String> {
        if let Some(address) = self.database(map, port) {
            return Ok((Path::new(""), address?.to_string()));
        }
        match self.files.get(&port.name) {
            Some(url) if url.contains("://") => Err(format!("{} is no database, and needs a file", port.name)),
            Some(file) => Ok((Path::new(""), file.clone())),
            None => self.beside_map(map, &port.file),
        }
    }

    fn beside_map(&self, map: &Map, text: &str) -> Result<(&Path, String), String> {
        let advise = |error: String| {
            let is_a_name = self.folder().join(text).exists();
            if is_a_name { format!("{error}; in a file's name, write $(( for $(") } else { error }
        };
        let expanded = self.expand(map, text).map_err(advise)?;
        let (folder, file) = paths::shortened(self.folder(), &expanded);
        Ok((folder, file.into()))
    }

    /// A target's file, or with `file_per` its folder.
    pub fn target_file(&self, map: &Map, port: &Port) -> Result<PathBuf, String> {
        let (folder, file) = self.located(map, port)?;
        let own = if file == STANDARD_STREAM { file.into() } else { folder.join(file) };
        Ok(if self.files.contains_key(&port.name) { own } else { self.redirected(own) })
    }

    fn redirected(&self, file: PathBuf) -> PathBuf {
        self.output_folder.as_ref().map(|folder| folder.join(file.file_name().unwrap_or_default())).unwrap_or(file)
    }

    pub fn rejects_file(&self, map: &Map, port: &Port) -> Result<Option<PathBuf>, String> {
        let file = || self.beside_map(map, &port.rejects).map(|(folder, file)| self.redirected(folder.join(file)));
        (!port.rejects.is_empty()).then(file).transpose()
    }

    /// A source's file, or those that its pattern matches, in name order. A pattern never matches a hidden file or
    /// what the map itself writes.
    pub fn source_files(&self, map: &Map, port: &Port) -> Result<Vec<PathBuf>, String> {
        if port.block().is_some() {
            return Ok(Vec::new());
        }
        if let Some(stand_in) = self.stand_in(&port.name) {
            return stand_in?.files();
        }
        let (folder, file) = self.located(map, port)?;
        let path = if file == STANDARD_STREAM { PathBuf::from(&file) } else { folder.join(&file) };
        if !patterns::is_pattern(&file) || path.exists() {
            return Ok(vec![path]);
        }
        let targets = map.targets.iter().filter_map(|target| self.target_file(map, target).ok());
        let rejects = map.sources.iter().filter_map(|source| self.rejects_file(map, source).ok().flatten());
        let written: Vec<PathBuf> = targets.chain(rejects).filter_map(|file| file.canonicalize().ok()).collect();
        let is_written = |file: &Path| {
            written
                .iter()
                .any(|own| own.file_name() == file.file_name() && file.canonicalize().is_ok_and(|file| file == *own))
        };
        let mut files = patterns::matching(folder, &file)?;
        files.retain(|file| !file.is_dir() && !is_written(file));
        if files.is_empty() { Err(format!("no file matches {}", path.display())) } else { Ok(files) }
    }
}

/// Shared between a run and whoever waits for it. A clone controls the same run.
#[derive(Clone, Debug, Default)]
pub struct Control(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    records_read: AtomicU64,
    bytes_read: AtomicU64,
    bytes_total: AtomicU64,
    /// Of the file that was read from last, in thousandths.
    share_read: AtomicU64,
    passes: AtomicU64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub records_read: u64,
    pub bytes_read: u64,
    /// It grows as sources are opened.
    pub bytes_total: u64,
}

impl Control {
    /// Ends the run soon, even inside an endless loop, with nothing committed.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Relaxed)
    }

    /// Does work that may block for ever, such as reading a pipe. A cancelled run leaves it behind, and gets `None`.
    pub(super) fn wait_for<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let (done, result) = std::sync::mpsc::channel();
        std::thread::spawn(move || drop(done.send(work())));
        loop {
            match result.recv_timeout(std::time::Duration::from_millis(20)) {
                Err(std::sync::mpsc::RecvTimeoutError::Timeout) if !self.is_cancelled() => {}
                ended => return ended.ok(),
            }
        }
    }

    pub fn progress(&self) -> Progress {
        Progress {
            records_read: self.0.records_read.load(Relaxed),
            bytes_read: self.0.bytes_read.load(Relaxed),
            bytes_total: self.0.bytes_total.load(Relaxed),
        }
    }

    /// How far the file that is being read has got, whatever it is read for: a walk, a dictionary or a look ahead.
    pub fn share_of_file_read(&self) -> Option<f32> {
        Some(self.0.share_read.load(Relaxed) as f32 / 1000.0).filter(|share| 0.0 < *share && *share < 1.0)
    }

    pub(super) fn note_reading(&self, bytes_read: u64, file_bytes: u64) {
        self.0.share_read.store(bytes_read.saturating_mul(1000) / file_bytes.max(1), Relaxed);
    }

    pub(super) fn lookout(&self, file_bytes: u64) -> crate::formats::Lookout {
        let control = self.clone();
        Arc::new(move |bytes_read| {
            control.note_reading(bytes_read, file_bytes);
            !control.is_cancelled()
        })
    }

    /// How often a trace has begun to read the data.
    pub fn passes(&self) -> u64 {
        self.0.passes.load(Relaxed)
    }

    /// For a run that reads the data again from its start.
    pub(super) fn restart_progress(&self) {
        self.0.passes.fetch_add(1, Relaxed);
        let Shared { records_read, bytes_read, bytes_total, share_read, .. } = &*self.0;
        [records_read, bytes_read, bytes_total, share_read].iter().for_each(|count| count.store(0, Relaxed));
    }

    pub(super) fn advance(&self, by: Progress) {
        self.0.records_read.fetch_add(by.records_read, Relaxed);
        self.0.bytes_read.fetch_add(by.bytes_read, Relaxed);
        self.0.bytes_total.fetch_add(by.bytes_total, Relaxed);
    }
}
