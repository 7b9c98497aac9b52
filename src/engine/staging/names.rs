//! Which file a name stands for, and which names a file may have.

use std::fs;
use std::path::{Path, PathBuf};

use crate::engine::setup::STANDARD_STREAM;

const MOST_LINKS: usize = 40;
const MOST_NAME_BYTES: usize = 255;

/// Whether writing to `a` would replace the file `b`.
pub fn same_file(a: &Path, b: &Path) -> bool {
    replaced_file(a).is_some_and(|a| Some(a) == replaced_file(b))
}

/// Whether a path names a device, a pipe, or one of the process's own streams, even one that leads to a file.
pub(super) fn is_stream(path: &Path) -> bool {
    let is_own = [STANDARD_STREAM, "/dev/stdout", "/dev/stderr"].iter().any(|own| path == Path::new(own))
        || ["/dev/fd", "/proc/self/fd"].iter().any(|own| path.starts_with(own));
    is_own || fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// The one name of the file that writing to `path` would replace or make, behind any symbolic links. A stream has
/// none, and nor has a file whose folder is missing.
pub(in crate::engine) fn replaced_file(path: &Path) -> Option<PathBuf> {
    let absolute = std::path::absolute(path).ok().filter(|_| !is_stream(path))?;
    absolute.canonicalize().ok().or_else(|| {
        let behind = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let missing = std::iter::successors(Some(absolute), behind).take(MOST_LINKS).last()?;
        Some(missing.parent()?.canonicalize().ok()?.join(missing.file_name()?))
    })
}

/// Whether a name from the data stands for an ordinary file of its own inside a folder.
pub(in crate::engine) fn is_plain_name(name: &str) -> bool {
    !name.contains(|c: char| c == '/' || c == '\\' || c.is_control())
        && !name.trim_matches(['.', ' ']).is_empty()
        && name.len() <= MOST_NAME_BYTES
        && (!cfg!(windows) || suits_windows(name))
}

/// Windows takes some names for devices, whatever their extension, and drops a last dot or space.
fn suits_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_numbered = |number: &str| number.chars().count() == 1 && "0123456789¹²³".contains(number);
    let is_device = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || stem.strip_prefix("COM").or(stem.strip_prefix("LPT")).is_some_and(is_numbered);
    !is_device && !name.contains(['<', '>', ':', '"', '|', '?', '*']) && !name.ends_with(['.', ' '])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_reserves_some_names() {
        for name in ["nul", "CON.csv", "Aux .tar.gz", "com1.txt", "LPT².csv", "a:b.csv", "a.csv.", "a.csv ", "a?"] {
            assert!(!suits_windows(name), "{name}");
        }
        for name in ["console.csv", "com.csv", "com10.csv", "a.nul", "Müller & Co.csv"] {
            assert!(suits_windows(name), "{name}");
        }
    }
}
