//! Gives a map that is saved under another name the tests of the old one.

use std::fs;
use std::path::Path;

use super::MapTest;
use super::store::{self, at};
use crate::engine::StandIn;
use crate::map::paths;

/// Copies the tests of the map `from` to the map `to`. Where that has a test of the same name, its own stays.
pub fn copy_all(from: &Path, to: &Path) -> Result<(), String> {
    let (mut names, taken) = (store::names(from)?, store::names(to)?);
    names.retain(|name| !taken.iter().any(|other| other.to_lowercase() == name.to_lowercase()));
    if names.is_empty() {
        return Ok(());
    }
    store::prepare(&store::folder_of(to))?;
    let copied = names.iter().try_for_each(|name| copy(from, to, name));
    store::tidy(&store::folder_of(to));
    copied
}

fn copy(from: &Path, to: &Path, name: &str) -> Result<(), String> {
    let (old, new) = (store::folder_of(from).join(name), store::folder_of(to).join(name));
    let staged = store::staging(&store::folder_of(to))?;
    let folder = staged.path().join(name);
    for entry in walkdir::WalkDir::new(&old).follow_links(true) {
        let entry = entry.map_err(|error| error.to_string())?;
        if let (true, Ok(within)) = (entry.file_type().is_file(), entry.path().strip_prefix(&old)) {
            copy_file(entry.path(), &folder.join(within))?;
        }
    }
    // A test that cannot be read is copied as it is, and says why when it is run.
    if let Some(test) = MapTest::load(from, name).ok().filter(|_| from.parent() != to.parent()) {
        test.take_in_shared_samples(&folder)?;
    }
    fs::create_dir_all(&folder).and_then(|()| fs::rename(&folder, &new)).map_err(at(&new))
}

fn copy_file(from: &Path, to: &Path) -> Result<(), String> {
    store::write(to, &fs::read(from).map_err(at(from))?)
}

impl MapTest {
    /// Gives this test's copy in `folder` its own copy of each sample that lies outside the test.
    fn take_in_shared_samples(mut self, folder: &Path) -> Result<(), String> {
        let (old, mut has_changed) = (paths::absolute(&self.folder), false);
        let files = self.inputs.sources.values_mut().flat_map(|source| match source {
            StandIn::Files(files) => files.as_mut_slice(),
            StandIn::Records(_) => &mut [],
        });
        for (number, file) in (1..).zip(files) {
            let sample = old.join(&file);
            if file.is_relative() && !paths::absolute(&sample).starts_with(&old) {
                // It keeps its name, which script can read.
                *file = format!("sources/shared-{number}/{}", paths::file_name(file)).into();
                copy_file(&sample, &folder.join(file))?;
                has_changed = true;
            }
        }
        if has_changed { Self { folder: folder.into(), ..self }.save() } else { Ok(()) }
    }
}
