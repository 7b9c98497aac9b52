//! Paths as people type them, and as a map holds them: relative to its folder.

use std::path::{Component, Path, PathBuf};

use super::{Map, Side};

/// An absolute path with no `.` or `..` in it.
pub fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into()).components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}

/// `folder` and `file` with no `.` or `o/..` between them, unless `o` is a link, whose parent lies elsewhere.
pub fn shortened<'a, 'b>(mut folder: &'a Path, mut file: &'b str) -> (&'a Path, &'b str) {
    let after = |step: &str, file: &'b str| {
        let rest = file.strip_prefix(step)?.strip_prefix(std::path::is_separator)?;
        (!rest.is_empty() && rest != "-" && !rest.starts_with(std::path::is_separator)).then_some(rest)
    };
    file = after(".", file).unwrap_or(file);
    while let Some(rest) = after("..", file)
        && let (Some(parent), Some(_)) = (folder.parent(), folder.file_name())
        && folder.symlink_metadata().is_ok_and(|about| about.is_dir())
    {
        (folder, file) = (parent, rest);
    }
    (folder, file)
}

/// The file that a map in `folder` means.
pub fn joined(folder: &Path, file: &str) -> PathBuf {
    let (folder, file) = shortened(folder, file);
    folder.join(file)
}

/// A typed or pasted path, which may be quoted, start with `~`, or be relative to `folder`.
pub fn typed(text: &str, folder: &Path) -> PathBuf {
    let path = Path::new(text.trim().trim_matches('"'));
    let at_home = path.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    absolute(&at_home.unwrap_or_else(|| folder.join(path)))
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// How the map at `map_file` names the absolute path `file`: relative if it lies within or beside the map's folder.
pub fn as_written(file: &Path, map_file: Option<&Path>) -> String {
    let folders = map_file.into_iter().flat_map(|map_file| map_file.ancestors().skip(1));
    let near = folders.zip(["", ".."]).filter(|(folder, _)| folder.parent().is_some());
    let relative = near.into_iter().find_map(|(folder, up)| Some(Path::new(up).join(file.strip_prefix(folder).ok()?)));
    match relative {
        Some(path) if path.as_os_str().is_empty() => ".".into(),
        // A map that is written on Windows finds its files elsewhere too.
        Some(path) => path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        None => file.to_string_lossy().into_owned(),
    }
}

/// A path in which `$(` begins no parameter.
fn escaped(path: &Path) -> PathBuf {
    path.to_string_lossy().replace("$(", "$((").into()
}

/// As [`as_written`], for a key that takes parameters. A `$(` in the part of `file` that exists is none.
pub fn as_port_file(file: &Path, map_file: Option<&Path>) -> String {
    let existing = file.ancestors().find(|part| !part.to_string_lossy().contains("$(") || part.exists());
    let rest = existing.and_then(|existing| file.strip_prefix(existing).ok()).unwrap_or(file);
    let whole: PathBuf = existing.map(escaped).unwrap_or_default().components().chain(rest.components()).collect();
    as_written(&whole, map_file.map(escaped).as_deref())
}

/// Rewrites the paths of a map that moves from the folder `from` to the file `to`, so that they name the same files.
pub fn relocate(map: &mut Map, from: &Path, to: &Path) {
    let parameters = map.parameters.clone();
    // A parameter at the start may hold a whole folder, unless the map itself says that it does not.
    let is_anchored = |text: &str| match text.strip_prefix("$(").and_then(|rest| rest.split_once(')')) {
        Some((name, _)) if name.starts_with('(') => false,
        Some((name, _)) => parameters.get(name).is_none_or(|value| Path::new(value).is_absolute()),
        None => text.is_empty() || text == "-",
    };
    let moved = |text: &str, from: &Path, to: &Path| as_written(&absolute(&from.join(text)), Some(to));
    let (escaped_from, escaped_to) = (escaped(from), escaped(to));
    for side in Side::BOTH {
        for port in map.ports_mut(side) {
            if let super::Format::Database(settings) = &mut port.format
                && let Some(file) = settings.file().filter(|file| !is_anchored(file))
            {
                *settings = super::Database::of_file(&moved(file, &escaped_from, &escaped_to));
            }
            for text in [&mut port.file, &mut port.rejects].into_iter().filter(|text| !is_anchored(text)) {
                *text = moved(text, &escaped_from, &escaped_to);
            }
            if let Some(schema) = port.schema.as_mut().filter(|schema| !schema.file.is_empty()) {
                schema.file = moved(&schema.file, from, to);
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::map::Port;

    #[test]
    fn a_dot_between_folder_and_file_is_left_out() {
        assert_eq!(joined(Path::new("client"), "./x.txt").to_str(), Some("client/x.txt"));
        assert_eq!(joined(Path::new(""), "./-").to_str(), Some("./-"));
    }

    #[test]
    fn a_moved_map_names_the_same_files() {
        let cases = [
            ("in.csv", "/home/a/old/sub/map.ron", "../in.csv"),
            ("in/*.csv", "/home/a/map.ron", "old/in/*.csv"),
            ("../in.csv", "/other/place/map.ron", "/home/a/in.csv"),
            ("/data/x/in.csv", "/data/x/map.ron", "in.csv"),
            ("$(INBOX)/in.csv", "/home/a/map.ron", "$(INBOX)/in.csv"),
            ("$(REGION).csv", "/home/a/map.ron", "old/$(REGION).csv"),
            ("-", "/home/a/map.ron", "-"),
        ];
        for (file, to, expected) in cases {
            let mut map = Map { sources: vec![Port { file: file.into(), ..Port::default() }], ..Map::default() };
            map.parameters.insert("REGION".into(), "EU".into());
            relocate(&mut map, Path::new("/home/a/old"), Path::new(to));
            assert_eq!(map.sources[0].file, expected);
        }
    }
}
