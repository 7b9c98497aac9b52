//! Keeps a run from writing over what it reads, or writing one file twice.

use std::path::{Path, PathBuf};

use super::counters;
use crate::engine::setup::parameters_in;
use crate::engine::staging::replaced_file;
use crate::engine::{Failure, Setup};
use crate::map::{Map, Port};

/// The files that a run reads or writes, each with its role.
#[derive(Default)]
pub(super) struct Roles(foldhash::HashMap<PathBuf, String>);

impl Roles {
    /// Refuses to write one file twice, or over a source or the map. Only a rejects file that was mended and is run
    /// again may be both read and replaced.
    pub fn of(map: &Map, setup: &Setup) -> Result<Self, Failure> {
        let mut roles = Self::default();
        roles.0.extend(setup.map_file.as_deref().and_then(replaced_file).map(|file| (file, "the map".into())));
        let counters = setup.map_file.as_deref().and_then(|map_file| replaced_file(&counters::file_of(map_file)));
        roles.0.extend(counters.map(|file| (file, "the map's counters".into())));
        let mut rejects = Vec::new();
        for source in &map.sources {
            let own = setup.rejects_file(map, source).map_err(Failure::new)?;
            let is_run_again = setup.files.contains_key(&source.name) || parameters_in(&source.file).next().is_some();
            let mended = own.as_deref().filter(|_| is_run_again).and_then(replaced_file);
            let files = setup.source_files(map, source).unwrap_or_default();
            let files =
                files.iter().filter_map(|file| replaced_file(file)).filter(|file| Some(file) != mended.as_ref());
            roles.0.extend(files.map(|file| (file, format!("the source {}", source.name))));
            rejects.extend(own.map(|file| (file, format!("the rejects file of {}", source.name))));
        }
        for target in map.targets.iter().filter(|target| target.format.database().is_some()) {
            let file = setup.target_file(map, target).ok().and_then(|file| replaced_file(&file));
            roles.0.extend(file.map(|file| (file, format!("the target {}", target.name))));
        }
        let has_one_file = |target: &&Port| target.format.capabilities().has_file && target.file_per.trim().is_empty();
        for target in map.targets.iter().filter(has_one_file) {
            roles
                .write(&setup.target_file(map, target).map_err(Failure::new)?, format!("the target {}", target.name))?;
        }
        rejects.into_iter().try_for_each(|(file, role)| roles.write(&file, role))?;
        Ok(roles)
    }

    pub fn write(&mut self, file: &Path, role: String) -> Result<(), Failure> {
        match replaced_file(file).and_then(|real| self.0.insert(real, role.clone())) {
            Some(other) => Err(Failure::of_file(
                file,
                format_args!("it is both {other} and {role}; give {role} a file of its own"),
            )),
            None => Ok(()),
        }
    }
}
