//! The files that sources stand for, and the means to tell that they have changed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use indexmap::IndexMap;

use super::Setup;
use crate::map::{Database, Map, Port};

/// Looking at more files than this would hold up every preview.
const MANY_FILES: usize = 100;

/// A file, with its size and the time of its last change if it exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamped {
    pub file: PathBuf,
    stamp: Option<(u64, Option<SystemTime>)>,
}

impl Stamped {
    pub fn of(file: PathBuf) -> Self {
        Self { stamp: file.metadata().ok().map(|about| (about.len(), about.modified().ok())), file }
    }
}

pub type Listing = Result<Arc<[Stamped]>, String>;

impl Setup {
    pub fn stamped_files(&self, map: &Map, source: &Port) -> Listing {
        Ok(self.source_files(map, source)?.into_iter().map(Stamped::of).collect())
    }
}

/// All that decides which files the sources stand for, beside what is on disk.
#[derive(Default, PartialEq)]
pub struct Origins {
    setup: Setup,
    parameters: IndexMap<String, String>,
    /// Each source's name, file and database.
    sources: Vec<(String, String, Option<Database>)>,
}

impl Origins {
    pub fn of(map: &Map, setup: &Setup) -> Self {
        let sources =
            map.sources.iter().map(|own| (own.name.clone(), own.file.clone(), own.format.database().cloned()));
        Self { setup: setup.clone(), parameters: map.parameters.clone(), sources: sources.collect() }
    }
}

/// Keeps what the patterns with many files matched.
#[derive(Default)]
pub(super) struct Listings {
    origins: Origins,
    /// By source.
    long: foldhash::HashMap<usize, Arc<[Stamped]>>,
}

impl Listings {
    pub fn of(&mut self, setup: &Setup, map: &Map, source: usize) -> Listing {
        let origins = Origins::of(map, setup);
        if origins != self.origins {
            *self = Self { origins, ..Self::default() };
        }
        if let Some(files) = self.long.get(&source) {
            return Ok(Arc::clone(files));
        }
        let files = setup.stamped_files(map, &map.sources[source])?;
        self.long.extend((files.len() > MANY_FILES).then(|| (source, Arc::clone(&files))));
        Ok(files)
    }
}
