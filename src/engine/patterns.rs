//! Finds what a pattern such as `in/*.csv` matches. The walk of `glob` would panic on a name that is not UTF-8, or pass
//! over it in silence.

use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};

pub(super) fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// In name order. A wildcard matches nothing hidden, and `**` any number of folders.
pub(super) fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, String> {
    let mut found = vec![folder.to_owned()];
    for part in Path::new(pattern).components() {
        let text = part.as_os_str().to_string_lossy();
        if !matches!(part, Component::Normal(_)) || !is_pattern(&text) {
            found.iter_mut().for_each(|path| path.push(part));
        } else if text == "**" {
            let mut done = 0;
            while let Some(folder) = found.get(done) {
                found.extend(entries(folder, "*")?.into_iter().filter(|entry| entry.is_dir()));
                done += 1;
            }
        } else {
            found = found.iter().map(|folder| entries(folder, &text)).collect::<Result<Vec<_>, _>>()?.concat();
        }
    }
    found.retain(|path| path.symlink_metadata().is_ok());
    found.sort();
    found.dedup();
    Ok(found)
}

fn entries(folder: &Path, name: &str) -> Result<Vec<PathBuf>, String> {
    let pattern = Pattern::new(name).map_err(|error| format!("{name}: {}", error.msg))?;
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let listed = Path::new(".").join(folder);
    if !listed.is_dir() {
        return Ok(Vec::new());
    }
    let names = listed.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = names.map_err(|error| format!("{}: {}", folder.display(), error.kind()))?;
    names.retain(|name| pattern.matches_with(&name.to_string_lossy(), options));
    Ok(names.iter().map(|name| folder.join(name)).collect())
}
