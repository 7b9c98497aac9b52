//! Converts an Actian DataConnect map into a map.
//!
//! Nothing is dropped in silence: [`json`] remembers each part that was read, and all the rest becomes a
//! [`Finding`](crate::map::Finding) in the note of the nearest port, record, field or event.

mod connector;
mod events;
mod json;
mod links;
mod locations;
mod package;
mod ports;
mod schema;
mod scripts;
mod secrets;
mod settings;

use std::path::Path;

pub use package::Package;

use self::json::Part;
use self::settings::Settings;
use crate::engine::{Severity, check};
use crate::map::{FindingKind, Map, Side};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImportError {
    /// It names the file and the part at fault.
    #[error("{0}")]
    Refused(String),
    #[error("the package holds several maps: {}", .0.join(", "))]
    SeveralMaps(Vec<String>),
}

type Result<T> = std::result::Result<T, ImportError>;

/// Whether a file is named like one that [`Package::open`] takes.
pub fn is_importable(file: &Path) -> bool {
    file.extension().is_some_and(|found| ["map", "rtc", "djar"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Converts the package's map, or the one named `entry`. Its paths are written for a map that is saved as `map_file`,
/// or are absolute. Its findings stand in its notes.
pub fn import(package: &mut Package, entry: Option<&str>, map_file: Option<&Path>) -> Result<Map> {
    let (original, configuration) = package.map_and_configuration(entry)?;
    let (root, configuration) = (original.root().get("map"), configuration.root());
    if !root.is_object() {
        return Err(original.root().fault("it has no `map`, so it is not a DataConnect map"));
    }
    let mut map = Map { name: package.map_name(), ..Map::default() };
    describe(&root, &configuration, &mut map.note)?;
    let settings = Settings::read(&root, &configuration, &mut map.note)?;

    let mut converted = Vec::new();
    for (side, key) in [(Side::Source, "sources"), (Side::Target, "targets")] {
        for part in root.get(key).items()? {
            converted.push(ports::add(&mut map, side, part, &settings, package)?);
        }
        if map.ports(side).is_empty() {
            return Err(root.fault(format!("it has no {key}")));
        }
    }
    events::add_all(&mut map, &root, &converted)?;
    let links = links::read(&mut map, &converted)?;
    scripts::adapt(&mut map, &converted);
    links::finish(&mut map, &links, &converted);
    settings.note_nulls(&mut map);
    locations::settle(&mut map, &configuration, package, map_file)?;

    for port in &converted {
        if let Some(owner) = map.port_mut(&port.path) {
            port.part.note_unread(&mut owner.note);
        }
    }
    [original.root(), configuration].iter().for_each(|file| file.note_unread(&mut map.note));
    note_errors(&mut map);
    Ok(map)
}

fn describe(root: &Part<'_>, configuration: &Part<'_>, note: &mut String) -> Result<()> {
    let mut descriptions = Vec::new();
    for owner in [root, configuration] {
        let metadata = owner.get("artifact_metadata");
        descriptions.extend([owner.get("description").text()?, metadata.get("description").text()?]);
        metadata.pass_over();
    }
    descriptions.retain(|text| !text.is_empty());
    descriptions.dedup();
    *note = secrets::without_passwords(&descriptions.join("\n"));
    Ok(())
}

/// What does not compile, such as a function that script lacks, stays in the map and is a finding as well.
fn note_errors(map: &mut Map) {
    let problems = check(map).problems;
    for problem in problems.iter().filter(|problem| problem.severity == Severity::Error && !problem.is_finding()) {
        if let Some(note) = map.note_mut(&problem.place.owner) {
            FindingKind::Differs.add_to(note, &format!("this did not pass the check: {}", problem.message));
        }
    }
}

/// A name with its letter case, spaces and signs taken out, so that `Reason Code` is `reason_code`.
fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
