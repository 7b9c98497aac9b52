//! Tests on disk. Those of `orders.ron` are the folders of `orders.tests`, each with `test.ron`, `sources` and
//! `expected`.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::MapTest;
use super::output::{Output, Target};
use crate::engine::{self, Records, Stamped, StandIn};
use crate::map::{is_default, paths, ron_options};
use crate::value::{DateTime, Value};

const VERSION: u32 = 1;
const INDEX: &str = "test.ron";
const EXPECTED: &str = "expected";
const GIT_ATTRIBUTES: &str = ".gitattributes";
const UNFIT_FOR_FILES: [char; 9] = ['/', '\\', ':', '*', '?', '"', '<', '>', '|'];

/// All that a run depends on, beside the map.
#[derive(Debug, PartialEq)]
pub struct Inputs {
    pub now: DateTime,
    pub parameters: BTreeMap<String, String>,
    /// Files are relative to the test's folder.
    pub sources: IndexMap<String, StandIn>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Index {
    version: u32,
    now: String,
    #[serde(default, skip_serializing_if = "is_default")]
    parameters: BTreeMap<String, String>,
    sources: Vec<Port>,
    targets: Vec<Port>,
    #[serde(default, skip_serializing_if = "is_default")]
    stop: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    rejected: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    rejections: Vec<(String, u64, i64)>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Port {
    name: String,
    #[serde(skip_serializing_if = "is_default")]
    files: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    fields: IndexMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "is_default")]
    records: Vec<(String, Vec<Option<String>>)>,
}

impl Port {
    fn new(name: &str, files: Vec<String>, Records { fields, rows }: Records) -> Self {
        Self { name: name.into(), files, fields, records: rows }
    }
}

pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("{}: {error}", path.display())
}

pub fn folder_of(map_file: &Path) -> PathBuf {
    map_file.with_extension("tests")
}

/// The names of a map's tests, in order.
pub fn names(map_file: &Path) -> Result<Vec<String>, String> {
    let folder = folder_of(map_file);
    let entries = match folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        entries => entries.map_err(at(&folder))?,
    };
    let folders = entries.iter().map(fs::DirEntry::path).filter(|path| path.is_dir());
    let mut names: Vec<_> = folders.map(|path| paths::file_name(&path)).filter(|name| !name.starts_with('.')).collect();
    names.sort();
    Ok(names)
}

/// The files of a map's tests, for noticing that they change.
pub fn stamped_files(map_file: &Path) -> Vec<Stamped> {
    let entries = walkdir::WalkDir::new(folder_of(map_file)).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| Stamped::of(entry.into_path())).collect()
}

/// The maps at any depth beneath `folder` that have tests, in order. Tests whose map is gone give its old name.
pub fn find_maps(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let is_shown = |entry: &walkdir::DirEntry| entry.depth() == 0 || !paths::file_name(entry.path()).starts_with('.');
    let mut maps = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| error.to_string())?;
        let tests = entry.path().ancestors().nth(2).filter(|_| entry.file_name() == INDEX);
        maps.extend(tests.filter(|own| folder_of(own) == *own).map(|own| own.with_extension("ron")));
    }
    maps.dedup();
    Ok(maps)
}

/// A name must do as a folder's on every system, and differ from those `taken` by more than letter case.
pub fn check_name(name: &str, taken: &[String]) -> Result<(), String> {
    if name.trim().is_empty() {
        Err("a test needs a name".into())
    } else if let Some(sign) = name.chars().find(|sign| UNFIT_FOR_FILES.contains(sign) || sign.is_control()) {
        Err(format!("a test's name cannot hold {sign:?}"))
    } else if name.trim_matches(['.', ' ']) != name {
        Err("a test's name cannot start or end with a dot or a space".into())
    } else if taken.iter().any(|other| other.to_lowercase() == name.to_lowercase()) {
        Err(format!("there is a test {name} already"))
    } else {
        Ok(())
    }
}

/// `name` with `%2F` and the like for what a file's name cannot hold.
pub(super) fn as_file_name(name: &str) -> String {
    let letter = |(at, sign): (usize, char)| {
        let is_unfit =
            UNFIT_FOR_FILES.contains(&sign) || sign.is_ascii_control() || sign == '%' || (at, sign) == (0, '.');
        if is_unfit { format!("%{:02X}", sign as u32) } else { sign.into() }
    };
    name.char_indices().map(letter).collect()
}

pub fn rename(map_file: &Path, name: &str, new_name: &str) -> Result<(), String> {
    let (folder, mut others) = (folder_of(map_file), names(map_file)?);
    others.retain(|other| other != name);
    check_name(new_name, &others)?;
    fs::rename(folder.join(name), folder.join(new_name)).map_err(at(&folder.join(name)))
}

pub fn delete(map_file: &Path, name: &str) -> Result<(), String> {
    let folder = folder_of(map_file);
    check_name(name, &[])?;
    fs::remove_dir_all(folder.join(name)).map_err(at(&folder.join(name)))?;
    tidy(&folder);
    Ok(())
}

/// Makes the folder of a map's tests. They compare bytes, so Git is told to leave their line ends alone.
pub(super) fn prepare(folder: &Path) -> Result<(), String> {
    if folder.exists() { Ok(()) } else { write(&folder.join(GIT_ATTRIBUTES), b"* -text\n") }
}

/// Undoes [`prepare`], if nothing else is in the folder.
pub(super) fn tidy(folder: &Path) {
    if folder.read_dir().is_ok_and(|mut all| all.all(|own| own.is_ok_and(|own| own.file_name() == GIT_ATTRIBUTES))) {
        drop(fs::remove_dir_all(folder));
    }
}

pub(super) fn write(file: &Path, bytes: &[u8]) -> Result<(), String> {
    file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, bytes)).map_err(at(file))
}

/// A hidden folder within `folder`, which goes again unless it is renamed.
pub(super) fn staging(folder: &Path) -> Result<tempfile::TempDir, String> {
    tempfile::Builder::new().prefix(".new").tempdir_in(folder).map_err(at(folder))
}

impl MapTest {
    pub fn load(map_file: &Path, name: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let folder = folder_of(map_file).join(name);
        let file = folder.join(INDEX);
        let (text, wrong) =
            (fs::read_to_string(&file).map_err(at(&file))?, |cause| format!("{}: {cause}", file.display()));
        let text = text.trim_start_matches('\u{FEFF}');
        let index = ron_options().from_str::<Index>(text);
        let version = index
            .as_ref()
            .map(|own| own.version)
            .or_else(|_| ron_options().from_str(text).map(|own: Versioned| own.version));
        if let Some(version) = version.ok().filter(|version| *version != VERSION) {
            return Err(wrong(format!("the test has version {version}, and this Fieldloom reads version {VERSION}")));
        }
        let index = index.map_err(|error| wrong(format!("line {}: {}", error.span.start.line, error.code)))?;
        let source = |Port { name, files, fields, records }| {
            if !fields.is_empty() {
                return Ok((name, StandIn::Records(Records { fields, rows: records }.into())));
            }
            for file in files.iter().map(|file| folder.join(file)) {
                file.metadata().map_err(at(&file))?;
            }
            Ok((name, StandIn::Files(files.into_iter().map(PathBuf::from).collect())))
        };
        let read = |name: String| {
            if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(wrong(format!("{name} does not lie within `{EXPECTED}`")));
            }
            let file = folder.join(EXPECTED).join(&name);
            Ok((name, fs::read(&file).map_err(at(&file))?))
        };
        let target = |Port { name, files, fields, records }| {
            let files = files.into_iter().map(read).collect::<Result<_, String>>()?;
            Ok(Target { name, records: Records { fields, rows: records }, files })
        };
        let now = Value::from(index.now).to_datetime().map_err(|error| wrong(format!("now: {error}")))?;
        let sources = index.sources.into_iter().map(source).collect::<Result<_, String>>()?;
        let targets = index.targets.into_iter().map(target).collect::<Result<_, String>>()?;
        let Index { stop, rejected, rejections, parameters, .. } = index;
        let expected = Output { stop, targets, rejected, rejections, reasons: Vec::new() };
        Ok(Self { inputs: Inputs { now, parameters, sources }, expected, folder })
    }

    /// Writes all but the sources' files.
    pub(super) fn save(&self) -> Result<(), String> {
        let (Self { folder, inputs, expected }, staged) = (self, staging(&self.folder)?);
        let source = |(name, source): (&String, &StandIn)| match source {
            StandIn::Files(files) => {
                Port::new(name, files.iter().map(|file| file.to_string_lossy().into()).collect(), Records::default())
            }
            StandIn::Records(records) => Port::new(name, Vec::new(), Records::clone(records)),
        };
        let target = |own: &Target| {
            Port::new(&own.name, own.files.iter().map(|(name, _)| name.clone()).collect(), own.records.clone())
        };
        let index = Index {
            version: VERSION,
            now: inputs.now.to_string(),
            parameters: inputs.parameters.clone(),
            sources: inputs.sources.iter().map(source).collect(),
            targets: expected.targets.iter().map(target).collect(),
            stop: expected.stop,
            rejected: expected.rejected,
            rejections: expected.rejections.clone(),
        };
        // At this depth, each record has one line.
        let style = ron::ser::PrettyConfig::new().depth_limit(4).new_line("\n");
        let text = ron_options().to_string_pretty(&index, style).map_err(|error| error.to_string())? + "\n";
        let (old, new, place) = (staged.path().join("old"), staged.path().join("new"), folder.join(EXPECTED));
        fs::create_dir(&new).map_err(at(&new))?;
        expected
            .targets
            .iter()
            .flat_map(|own| &own.files)
            .try_for_each(|(name, bytes)| write(&new.join(name), bytes))?;
        engine::staging::replace(&folder.join(INDEX), text.as_bytes()).map_err(|failure| failure.message)?;
        if place.exists() {
            fs::rename(&place, old).map_err(at(&place))?;
        }
        fs::rename(new, &place).map_err(at(&place))
    }
}
