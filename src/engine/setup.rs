//! What a run needs beside its map: where files are, parameter values, and a way to watch and cancel it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setup {
    /// The map's file. Its folder is where the map's files are, and counters are kept beside it. With none, files
    /// are relative to the working folder.
    pub map_file: Option<PathBuf>,
    /// Values that take the place of the map's parameters.
    pub parameters: HashMap<String, String>,
    /// Files that take the place of the ports' own, by port name. `-` is standard input or output.
    pub files: HashMap<String, String>,
    /// With none, one for each core.
    pub threads: Option<usize>,
}

impl Setup {
    pub fn for_file(map_file: impl Into<PathBuf>) -> Self {
        Self { map_file: Some(map_file.into()), ..Self::default() }
    }

    pub fn folder(&self) -> &Path {
        self.map_file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }
}

/// Shared between a run and whoever waits for it.
#[derive(Debug, Default)]
pub struct Control {
    cancelled: AtomicBool,
    records_read: AtomicU64,
    bytes_read: AtomicU64,
    bytes_total: AtomicU64,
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
        self.cancelled.store(true, Relaxed);
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub fn progress(&self) -> Progress {
        Progress {
            records_read: self.records_read.load(Relaxed),
            bytes_read: self.bytes_read.load(Relaxed),
            bytes_total: self.bytes_total.load(Relaxed),
        }
    }

    pub(super) fn advance(&self, by: Progress) {
        self.records_read.fetch_add(by.records_read, Relaxed);
        self.bytes_read.fetch_add(by.bytes_read, Relaxed);
        self.bytes_total.fetch_add(by.bytes_total, Relaxed);
    }
}
