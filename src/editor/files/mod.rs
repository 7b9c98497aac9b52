//! The editor's own dealings with files. None of this runs on the window's thread.

mod recovery;
mod watch;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use recovery::{Recovered, Recovery};
pub use watch::{Change, Watcher};

use crate::map::Map;
pub use crate::map::paths;
use crate::samples::Sample;

pub fn is_map(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
}

pub fn load(path: &Path) -> Result<Map, String> {
    Map::load(path).map_err(|error| format!("{}: {error}", path.display()))
}

pub fn save(path: &Path, map: &Map) -> Result<(), String> {
    let text = map.to_ron().map_err(|error| error.to_string())?;
    replace(path, &text).map_err(|error| format!("{}: {error}", path.display()))
}

/// Leaves the old content or the new, never a part. A link is followed, and permissions stay.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let old = std::fs::metadata(&path).ok().map(|old| old.permissions());
    if old.as_ref().is_some_and(std::fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut staged = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
    if let Some(old) = old {
        staged.as_file().set_permissions(old)?;
    }
    staged.write_all(text.as_bytes())?;
    staged.as_file().sync_all()?;
    staged.persist(&path).map(drop).map_err(|failure| failure.error)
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
    for (name, bytes) in sample.files {
        let file = folder.join(name);
        std::fs::create_dir_all(file.parent().unwrap_or(&folder))?;
        std::fs::write(file, bytes)?;
    }
    Ok(folder.join("map.ron"))
}
