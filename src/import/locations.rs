//! The ports' files, and the macros that they and the scripts name.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::json::Part;
use super::package::split_path;
use super::{Package, Result, secrets};
use crate::engine::{Subject, check};
use crate::map::FindingKind::{Differs, LeftOut, Needed, ToDo};
use crate::map::{Map, Port, Side, paths};

/// How often a macro's value may in turn name a macro, and how long it may grow.
const MAX_EXPANSIONS: usize = 32;
const MAX_VALUE_BYTES: usize = 64 << 10;

/// `None` stands for a secret.
type Macros = IndexMap<String, Option<String>>;

pub fn settle(map: &mut Map, configuration: &Part<'_>, package: &mut Package, map_file: Option<&Path>) -> Result<()> {
    let macros = macros(configuration, package)?;
    let written = |file: &Path| paths::as_port_file(&paths::absolute(file), map_file);
    for side in Side::BOTH {
        map.ports_mut(side).iter_mut().for_each(|port| locate(port, side, package.folder(), &written));
    }
    let uses = check(map).uses;
    let named =
        uses.iter().filter_map(|used| if let Subject::Parameter(name) = &used.subject { Some(name) } else { None });
    let named: IndexSet<&String> = named.collect();
    for name in &named {
        let prefix = format!("$({name})/");
        let lies_beside =
            |port: &Port| port.file.strip_prefix(&prefix).is_some_and(|file| package.folder().join(file).is_file());
        let holds_source = map.sources.iter().any(lies_beside);
        // A guess must not have a run replace a file.
        let endangered =
            map.targets.iter().find(|port| lies_beside(port)).map(|port| port.file[prefix.len()..].to_owned());
        let (kind, text) = match (expanded(&macros, name), endangered) {
            (Some(value), _) => {
                map.parameters.insert(name.to_string(), value);
                continue;
            }
            _ if macros.contains_key(*name) => (
                Needed,
                format!(
                    "the macro {name} is or needs a secret or unknown macro, and was not copied; give it with --set or in the environment"
                ),
            ),
            _ if !holds_source => (
                Needed,
                format!("the macro {name} has no value; give it one as a parameter, with --set or in the environment"),
            ),
            (None, Some(target)) => (
                Needed,
                format!(
                    "the macro {name} has no value: it was not set to the folder of the original, because a run would replace {target} there; give it that folder or another as a parameter, with --set or in the environment"
                ),
            ),
            (None, None) => {
                map.parameters.insert(name.to_string(), paths::as_written(package.folder(), map_file));
                (
                    Differs,
                    format!(
                        "the macro {name} had no value, and is now the folder of the original, which holds the source"
                    ),
                )
            }
        };
        kind.add_to(&mut map.note, &text);
    }
    for definition in configuration.get("macroDefinitions").children() {
        if named.contains(&definition.peek("name").to_owned()) {
            definition.note_unread(&mut map.note);
        } else {
            definition.report(LeftOut, &mut map.note, "a macro that no file or script names was not copied");
        }
    }
    Ok(())
}

/// Those of the configuration come before those of a `macrodef.json` beside the map.
fn macros(configuration: &Part<'_>, package: &mut Package) -> Result<Macros> {
    let shared = package.read_named("macrodef.json")?.unwrap_or_default();
    let chosen = configuration.get("macroSetNames").children().iter().map(Part::text).collect::<Result<Vec<_>>>()?;
    let mut sets = shared.root().get("macroSet").items()?;
    let rank = |set: &Part<'_>| chosen.iter().position(|name| name == set.peek("name"));
    sets.retain(|set| set.peek("name") == "GLOBAL" || rank(set).is_some());
    sets.sort_by_key(rank);
    if !sets.is_empty() {
        configuration.get("macroSetNames").pass_over();
    }
    let mut macros = Macros::new();
    for list in sets.iter().map(|set| set.get("macros").get("macro")).chain([configuration.get("macroDefinitions")]) {
        for definition in list.items()? {
            let (name, value) = (definition.get("name").text()?, definition.get("value").text()?);
            let is_secret = definition.get_any(&["encryptValue", "encrypted", "secure"]).flag()?
                || secrets::is_secret_name(&name)
                || secrets::without_passwords(&value) != value;
            ["id", "description"].iter().for_each(|key| definition.get(key).pass_over());
            macros.insert(name, (!is_secret).then_some(value));
        }
    }
    Ok(macros)
}

/// A parameter's value names no other parameter.
fn expanded(macros: &Macros, name: &str) -> Option<String> {
    let mut value = macros.get(name)?.clone()?;
    for _ in 0..MAX_EXPANSIONS {
        let Some((before, (inner, after))) =
            value.split_once("$(").and_then(|(before, rest)| Some((before, rest.split_once(')')?)))
        else {
            return Some(value);
        };
        value = Some(format!("{before}{}{after}", macros.get(inner)?.as_ref()?))
            .filter(|value| value.len() <= MAX_VALUE_BYTES)?;
    }
    None
}

fn locate(port: &mut Port, side: Side, folder: &Path, written: &impl Fn(&Path) -> String) {
    let file = secrets::without_passwords(&port.file).replace('\\', "/");
    let file = file.strip_prefix("file://").unwrap_or(&file);
    let has_drive = |file: &str| file.get(1..3) == Some(":/");
    let file = file.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(file);
    let beside = folder.join(split_path(file).1);
    let is_foreign = (has_drive(file) || file.starts_with("//")) && !cfg!(windows);
    port.file = file.into();
    if file.contains("://") {
        ToDo.add_to(&mut port.note, "only files are read and written here, and not addresses; choose a file");
    } else if file.is_empty() || file.starts_with("$(") {
    } else if !is_foreign && Path::new(file).is_relative() {
        port.file = written(&folder.join(file));
    } else if side == Side::Source && !Path::new(file).exists() && beside.is_file() {
        Differs.add_to(
            &mut port.note,
            &format!("{file} is not on this machine, so the file of that name beside the original is read"),
        );
        port.file = written(&beside);
    } else if is_foreign {
        Differs.add_to(&mut port.note, &format!("{file} is a Windows path; choose a file on this machine"));
    }
}
