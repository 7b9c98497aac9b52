//! The editor's own dealings with files. None of this runs on the window's thread.

mod recovery;
mod watch;

use std::io;
use std::path::{Path, PathBuf};

pub use recovery::{Recovered, Recovery};
pub use watch::{Change, Watcher};

use crate::engine::staging;
use crate::map::Map;
pub use crate::map::paths;
use crate::samples::Sample;

pub fn is_map(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
}

pub fn load(path: &Path) -> Result<Map, String> {
    Map::load(path).map_err(|error| format!("{}: {error}", path.display()))
}

/// The comments in `old_file`, which the map was read from, go along. Returns the map as the file now has it, which is
/// without its passwords.
pub fn save(path: &Path, map: &Map, old_file: Option<&Path>) -> Result<Map, String> {
    let old = old_file.and_then(|file| std::fs::read_to_string(file).ok());
    let text = old.map_or_else(|| map.to_ron(), |old| map.to_ron_over(&old)).map_err(|error| error.to_string())?;
    let saved = Map::from_ron(&text).map_err(|error| error.to_string())?;
    replace(path, &text).map(|()| saved).map_err(|error| error.to_string())
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    staging::replace(path, text.as_bytes()).map_err(|failure| io::Error::other(failure.message))
}

/// Writes a sample's files beneath `home`, and returns its map. A copy that the user has changed is left alone.
pub fn working_copy(home: &Path, sample: &Sample) -> io::Result<PathBuf> {
    let is_untouched = |folder: &Path| {
        let holds = |(name, bytes): &(&str, &[u8])| std::fs::read(folder.join(name)).is_ok_and(|old| old == *bytes);
        sample.files.iter().all(holds)
    };
    let folder_named = |name: &str| home.join("samples").join(name);
    let is_taken = |name: &str| folder_named(name).exists() && !is_untouched(&folder_named(name));
    let folder = folder_named(&crate::edit::unique_name(sample.name, is_taken));
    sample.write_to(&folder)?;
    Ok(folder.join("map.ron"))
}
