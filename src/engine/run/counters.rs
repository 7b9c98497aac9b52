//! `Counter`: numbers that go on from run to run. They are kept in a file beside the map.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Flow, Run};
use crate::engine::Failure;
use crate::engine::staging::{self, Lock};
use crate::script::Interrupt;
use crate::value::ValueError;

const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    /// The last number that each counter gave.
    counters: BTreeMap<String, i64>,
}

#[derive(Default)]
pub(super) struct Counters {
    /// A real run locks the counters from its first use to its end, so that no two runs give the same number. With
    /// the lock goes what their file held then.
    lock: Option<(Lock, Option<Vec<u8>>)>,
    used: Option<(PathBuf, Stored)>,
}

pub(super) fn file_of(map_file: &Path) -> PathBuf {
    map_file.with_extension("counters")
}

fn load(path: &Path) -> Result<Stored, Failure> {
    let stored = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Stored { version: VERSION, counters: BTreeMap::new() },
        Err(error) => return Err(Failure::of_file(path, error)),
        Ok(text) => ron::from_str(&text).map_err(|error| Failure::of_file(path, error))?,
    };
    if stored.version == VERSION {
        Ok(stored)
    } else {
        Err(Failure::of_file(path, "a later Fieldloom wrote these counters"))
    }
}

/// The numbers that a run has given so far.
pub(super) struct Given(Option<(PathBuf, Stored)>);

impl Counters {
    pub fn given(&self) -> Given {
        Given(self.used.clone())
    }

    pub fn restore(&mut self, Given(used): Given) {
        self.lock.take_if(|_| used.is_none());
        self.used = used;
    }

    /// Writes the counters' file, if the run used any.
    pub fn save(&self) -> Result<(), Failure> {
        let Some((path, stored)) = &self.used else { return Ok(()) };
        let text =
            ron::ser::to_string_pretty(stored, Default::default()).map_err(|error| Failure::of_file(path, error))?;
        staging::replace(path, (text + "\n").as_bytes())
    }

    /// Undoes [`Self::save`]. If that fails too, numbers are only skipped.
    pub fn take_back(&self) {
        match (&self.used, &self.lock) {
            (Some((path, _)), Some((_, Some(before)))) => drop(staging::replace(path, before)),
            (Some((path, _)), Some((_, None))) => drop(staging::replaced_file(path).map(fs::remove_file)),
            _ => {}
        }
    }
}

impl Run<'_> {
    pub(super) fn next_counter(&mut self, name: &str) -> Flow<i64> {
        let (path, mut stored) = match self.counters.used.take() {
            Some(used) => used,
            None => self.open_counters()?,
        };
        let next = stored.counters.get(name).map_or(Some(1), |last| last.checked_add(1));
        stored.counters.extend(next.map(|next| (name.to_owned(), next)));
        self.counters.used = Some((path, stored));
        Ok(next.ok_or_else(ValueError::overflow)?)
    }

    fn open_counters(&mut self) -> Flow<(PathBuf, Stored)> {
        let path = match &self.setup.map_file {
            Some(map_file) => file_of(map_file),
            None if self.setup.is_run => {
                return Err(self.fail(Failure::new("save the map first: its counters are kept beside it")));
            }
            None => return Ok((PathBuf::new(), Stored { version: VERSION, counters: BTreeMap::new() })),
        };
        if self.setup.is_run {
            // The counters' own file is replaced on commit, so it cannot carry the lock.
            let lock = staging::replaced_file(&path).as_ref().unwrap_or(&path).with_extension("counters.lock");
            let lock = Lock::take(&lock, self.control).map_err(|error| self.fail(Failure::of_file(&lock, error)))?;
            self.counters.lock = Some((lock.ok_or(Interrupt::Cancelled)?, fs::read(&path).ok()));
        }
        let stored = load(&path).map_err(|failure| self.fail(failure))?;
        Ok((path, stored))
    }
}
