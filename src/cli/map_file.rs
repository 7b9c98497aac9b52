//! What the commands that take a map share: loading it, showing its problems, and the options that set it up.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Exit, counted, tell};
use crate::engine::{self, Checked, Problem, Setup, Severity};
use crate::map::{FileError, Map, Side};
use crate::script::{did_you_mean, nearest};

#[derive(clap::Args)]
pub(super) struct MapOptions {
    /// The map's file
    pub map: PathBuf,
    /// Read a source from another file or database URL; `-` is standard input
    #[arg(long = "source", value_name = "NAME=FILE", value_parser = assignment)]
    sources: Vec<(String, String)>,
    /// Give a parameter a value
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    parameters: Vec<(String, String)>,
}

pub(super) fn assignment(text: &str) -> Result<(String, String), String> {
    // An error here would repeat the URL, with any password in it.
    if text.split('=').next().is_some_and(|name| name.contains("://")) {
        return Ok(("(a URL with no NAME= before it)".into(), String::new()));
    }
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or_else(|| "it needs a name and an =".into())
}

impl MapOptions {
    /// Loads a map that can run, and sets it up. `targets` are other files for its targets.
    pub fn open(&self, targets: &[(String, String)]) -> Result<(Checked, Setup), Exit> {
        let checked = load(&self.map)?;
        let (map, mut setup) = (checked.map(), Setup::for_file(&self.map));
        for (side, files) in [(Side::Source, self.sources.as_slice()), (Side::Target, targets)] {
            let names = || {
                map.ports(side)
                    .iter()
                    .filter(|port| !port.format.is_memory() && port.block().is_none())
                    .map(|port| &port.name)
            };
            if let Some((name, _)) = files.iter().find(|(name, _)| names().all(|known| known != name)) {
                let known = names().cloned().collect::<Vec<_>>().join(", ");
                return Err(Exit::wrong(format!(
                    "the map has no {0} `{name}` with a file or a URL; its {0}s are: {known}",
                    side.noun()
                )));
            }
            if files.iter().filter(|(_, file)| file == "-").count() > 1 {
                return Err(Exit::wrong(format!("only one {} can be `-`", side.noun())));
            }
            setup.files.extend(files.iter().cloned());
        }
        let used = checked
            .uses
            .iter()
            .filter_map(|used| if let engine::Subject::Parameter(name) = &used.subject { Some(name) } else { None });
        let known: Vec<&String> = map.parameters.keys().chain(used).collect();
        for (name, _) in self.parameters.iter().filter(|(name, _)| !known.contains(&name)) {
            // After a slip of the pen, the run would take the map's own value in silence.
            let unset = map.parameters.keys().filter(|own| self.parameters.iter().all(|(set, _)| set != *own));
            if let Some(meant) = nearest(name, unset) {
                return Err(Exit::wrong(format!("the map names no parameter `{name}`; did you mean `{meant}`?")));
            }
            tell(format_args!("warning: the map names no parameter `{name}`{}", did_you_mean(name, &known)));
        }
        setup.parameters.extend(self.parameters.iter().cloned());
        Ok((checked, setup))
    }
}

pub(super) fn unreadable(path: &Path, error: &FileError) -> Exit {
    let separator = if let FileError::Syntax { .. } = error { "," } else { ":" };
    Exit::wrong(format!("{}{separator} {error}", path.display()))
}

/// Loads and checks a map, and shows its problems. Errors among them end the command.
pub(super) fn load(path: &Path) -> Result<Checked, Exit> {
    let map = Map::load(path).map_err(|error| unreadable(path, &error))?;
    let checked = engine::check(&map);
    show_problems(path, &checked);
    match checked.problems.iter().filter(|problem| problem.severity == Severity::Error).count() {
        0 => Ok(checked),
        errors => Err(Exit::wrong(format!("{} has {}", path.display(), counted(errors as u64, "problem")))),
    }
}

pub(super) fn refuse_existing(path: &Path) -> Result<(), Exit> {
    match path.symlink_metadata() {
        Ok(_) => Err(Exit::wrong(format!("{} exists; choose another --map", path.display()))),
        Err(_) => Ok(()),
    }
}

/// Writes a new map, and never over another file.
pub(super) fn create(path: &Path, map: &Map) -> Result<(), Exit> {
    let text = map.to_ron().map_err(Exit::failed)?;
    let failed = |error: std::io::Error| Exit::failed(format!("{}: {error}", path.display()));
    let mut file = File::create_new(path).map_err(failed)?;
    file.write_all(text.as_bytes()).inspect_err(|_| drop(std::fs::remove_file(path))).map_err(failed)
}

pub(super) fn show_problems(path: &Path, checked: &Checked) {
    let map = checked.map();
    for problem in &checked.problems {
        show(problem, &format!("{}: {}", path.display(), map.describe(&problem.place)), map.text(&problem.place));
    }
}

/// Shows a problem at its place, with its part of `text` underlined.
pub(super) fn show(problem: &Problem, place: &str, text: Option<&str>) {
    let level = if problem.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let group = Group::with_title(level.primary_title(&problem.message));
    let group = match text.zip(problem.span.clone()).filter(|(text, span)| text.get(span.clone()).is_some()) {
        Some((text, span)) => {
            group.element(Snippet::source(text).path(place).annotation(AnnotationKind::Primary.span(span)))
        }
        None => group.element(annotate_snippets::Origin::path(place)),
    };
    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    tell(if has_colour { Renderer::styled() } else { Renderer::plain() }.render(&[group]) + "\n");
}
