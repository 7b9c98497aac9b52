//! The target's file: a name to suggest, and whether the chosen one may be written.

use std::path::{Path, PathBuf};

use egui::Ui;

use super::TargetPage;
use crate::edit::unique_name;
use crate::editor::files::paths;
use crate::editor::forms::{Found, can_write_in};
use crate::editor::theme::size;
use crate::editor::widgets::{caption, check_box};
use crate::formats::format_for;
use crate::map::{Database, Format, NodePath, Side};

/// The usual one of each format.
const EXTENSIONS: [&str; 6] = ["csv", "dat", "json", "jsonl", "xml", "xlsx"];

/// `orders_out.csv` beside `orders.csv`, with a number if that is taken. Where nothing can be written beside it, the
/// place is the working folder, or else the home folder.
fn free_file((source, used): (PathBuf, Vec<PathBuf>)) -> Result<PathBuf, String> {
    let folders = [source.parent().map(Path::to_path_buf), std::env::current_dir().ok(), std::env::home_dir()];
    let folder = folders.into_iter().flatten().find(|folder| can_write_in(folder)).unwrap_or_default();
    let file = |stem: &str| folder.join(format!("{stem}.csv"));
    let wanted = format!("{}_out", crate::edit::port_name(&source));
    Ok(file(&unique_name(&wanted, |stem| file(stem).symlink_metadata().is_ok() || used.contains(&file(stem)))))
}

fn is_among((file, used): (PathBuf, Vec<PathBuf>)) -> Result<bool, String> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    Ok(used.iter().any(|other| real(other) == real(&file)))
}

impl TargetPage {
    fn source_file(&self) -> PathBuf {
        let own = NodePath::port(Side::Source, self.choices.source);
        let ports = [vec![own.clone()], self.base.upstream(&own)].concat();
        let source = ports.iter().filter_map(|port| self.base.port(port)).find(|port| port.block().is_none());
        let file = source.map_or("map", |source| match source.format.database() {
            Some(settings) => settings.file().unwrap_or(&source.name),
            None => &source.file,
        });
        paths::absolute(&self.draft.work.folder().join(file))
    }

    /// What a typed name is relative to: the map's folder or, until it has one, the suggested file's.
    pub(super) fn folder(&self) -> PathBuf {
        let suggested = Path::new(&self.suggested).parent().filter(|_| self.draft.work.file.is_none());
        suggested.map_or_else(|| self.draft.work.folder(), Path::to_path_buf)
    }

    fn used_files(&self) -> Vec<PathBuf> {
        let (folder, ports) = (self.draft.work.folder(), self.base.all_ports());
        let files = ports.flat_map(|(_, port)| [&port.file, &port.rejects]).filter(|file| !file.is_empty());
        files.map(|file| paths::absolute(&folder.join(file))).chain(self.draft.work.file.clone()).collect()
    }

    pub(super) fn file(&mut self, ui: &mut Ui) -> Result<(), String> {
        let (ctx, folder) = (&ui.ctx().clone(), self.folder());
        if self.suggestion.ask(ctx, (self.source_file(), self.used_files()), free_file)
            && let Some(Ok(free)) = self.suggestion.answer().filter(|_| self.input.text == self.suggested)
        {
            self.suggested = free.to_string_lossy().into();
            self.input.text.clone_from(&self.suggested);
        }
        caption(ui, "Target file");
        let before = format_for(&self.input.path(&folder));
        self.input.show(ui, &folder);
        let path = self.input.path(&folder);
        // Settings that the user has changed outlast a new name for a file of the same format.
        if let Some(format) = format_for(&path).filter(|format| Some(format) != before.as_ref())
            && (format.label() != self.choices.format.label()
                || [Format::default(), format_for("a.tsv".as_ref()).unwrap_or_default()].contains(&self.choices.format))
        {
            self.choices.format = format;
        }
        self.clash.ask(ctx, (path.clone(), self.used_files()), is_among);
        let verdict = match (self.input.probe(ctx, &path), self.clash.answer()) {
            _ if self.input.text.trim().is_empty() => Err("Choose the file to write.".into()),
            (None, _) | (_, None) => Err(String::new()),
            (_, Some(Ok(true))) => Err("The map already reads or writes that file.".into()),
            (Some(Found::Folder), _) => Err("That is a folder.".into()),
            (Some(Found::ReadOnly), _) => Err("That folder cannot be written to.".into()),
            (Some(Found::NoFolder), _) => Err("That folder does not exist.".into()),
            (Some(Found::Nothing), _) => Ok(()),
            (Some(Found::File), _) => {
                let mut agrees = self.replaces.as_ref() == Some(&path);
                check_box(ui, "Replace the existing file on each run", &mut agrees);
                self.replaces = agrees.then(|| path.clone());
                if agrees {
                    Ok(())
                } else {
                    Err(format!("{} exists. Choose another name, or agree to replace it.", paths::file_name(&path)))
                }
            }
        };
        ui.add_space(size::GAP_SMALL);
        verdict
    }

    /// Gives the file the extension of a newly chosen format, unless its own stands for no format or for this one.
    pub(super) fn match_extension(&mut self) {
        let is_chosen = |format: Format| format.label() == self.choices.format.label();
        let file = Path::new(self.input.text.trim());
        if format_for(file).is_some_and(|format| !is_chosen(format)) {
            let mut renamed = EXTENSIONS.iter().map(|extension| file.with_extension(extension));
            let renamed = renamed.find(|file| format_for(file).is_some_and(is_chosen));
            renamed.into_iter().for_each(|file| self.input.text = file.to_string_lossy().into());
        }
    }

    /// A SQLite file with the name that the target's file had.
    pub(super) fn suggest_database(&mut self) {
        let mut file = self.input.path(&self.folder());
        if !matches!(format_for(&file), Some(Format::Database(_))) {
            file.set_extension("db");
        }
        self.choices.format =
            Format::Database(Database::of_file(&paths::as_port_file(&file, self.draft.work.file.as_deref())));
    }
}
