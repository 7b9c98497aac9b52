//! Reloads a port from a changed sample or schema, once the user has seen what that changes.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, Ui};

use super::sampling::{Progress, Sampling};
use crate::edit::{ChangeKind, Reload};
use crate::editor::files::paths;
use crate::editor::forms::{PathInput, Purpose, root_choice};
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::views::after;
use crate::editor::widgets::{Column, Grid, Step, Wizard, boxed, caption, empty_state, hint, notice, paint_icon};
use crate::formats::schemas;
use crate::map::{Key, Map, NodePath, Owner, Side};

#[derive(Clone, PartialEq)]
struct Request {
    map: Arc<Map>,
    map_file: Option<PathBuf>,
    port: NodePath,
    file: PathBuf,
    root: String,
}

pub struct ReloadDialog {
    port: NodePath,
    input: PathInput,
    root: String,
    /// With the roots that a schema offers.
    result: Sampling<Request, (Reload, Vec<String>)>,
}

fn compare(
    Request { map, map_file, port: path, file, root }: Request,
    progress: &Progress,
) -> Result<(Reload, Vec<String>), String> {
    let port = map.port(&path).ok_or("The map has no such port.")?;
    let written = paths::as_written(&file, map_file.as_deref());
    if schemas::is_schema(&file) || port.schema.as_ref().is_some_and(|schema| schema.file == written) {
        // A new version of a schema may have renamed the root.
        let outline = schemas::open(&file, path.side, &root).or_else(|_| schemas::open(&file, path.side, ""));
        let outline = outline.map_err(|error| error.to_string())?;
        Ok((Reload::from_schema(&map, &path, &outline, written).map_err(|refusal| refusal.0)?, outline.roots))
    } else {
        let sample = progress.infer(&file, &port.format)?;
        Ok((Reload::from_sample(&map, &path, &sample).map_err(|refusal| refusal.0)?, Vec::new()))
    }
}

impl ReloadDialog {
    pub fn new(port: NodePath, work: &Workspace) -> Self {
        let own = work.map().port(&port);
        let schema = own.and_then(|own| own.schema.clone());
        let sample = own.filter(|_| port.side == Side::Source).map(|own| own.file.clone());
        let (file, root) = schema.map_or((sample.unwrap_or_default(), String::new()), |own| (own.file, own.root));
        let input = PathInput::new("Sample or schema file", Purpose::Read, file).focused();
        Self { port, input, root, result: Sampling::default() }
    }

    fn page(&mut self, ui: &mut Ui, work: &Workspace) -> Result<(), String> {
        caption(ui, "A sample of the data, an XSD, a JSON Schema or an EDI definition");
        self.input.show(ui, &work.folder());
        if self.input.text.trim().is_empty() {
            empty_state(ui, "Choose the file", "You will see what changes before anything does.", None);
            return Err(String::new());
        }
        let request = Request {
            map: work.document.snapshot(),
            map_file: work.file.clone(),
            port: self.port.clone(),
            file: self.input.path(&work.folder()),
            root: self.root.clone(),
        };
        self.result.ask(ui.ctx(), request, compare);
        match self.result.answer() {
            Some(Ok((reload, roots))) => {
                root_choice(ui, roots, &mut self.root);
                hint(ui, "What still fits stays mapped. Nothing is deleted: the rest is marked for you to repair.");
                boxed(ui, ui.available_height(), |ui| list(ui, reload));
                return Ok(());
            }
            Some(Err(error)) => notice(ui, error, colors(ui).red),
            None => self.result.show_progress(ui),
        }
        Err(String::new())
    }
}

fn list(ui: &mut Ui, reload: &Reload) {
    if reload.changes.is_empty() {
        empty_state(ui, "Nothing changes", "All that the map has still fits.", None);
        return;
    }
    let columns = [
        Column::fixed("", size::COLUMN_TINY),
        Column::growing("Item", size::COLUMN, 1.0),
        Column::growing("Change", size::COLUMN, 1.0),
    ];
    Grid::new("changes", &columns, reload.changes.len()).compact().show(ui, |row| {
        let (change, colors) = (&reload.changes[row.index], colors(row.ui));
        let name = format!("{}: {}", change.address, change.text);
        row.interact(&name, false).on_hover_text_at_pointer(name);
        let (icon, color) = match change.kind {
            ChangeKind::Repair => (icons::ICON_BUILD, colors.red),
            ChangeKind::Changed => (icons::ICON_EDIT, colors.amber),
            ChangeKind::Added => (icons::ICON_ADD, colors.green),
        };
        paint_icon(row.ui, row.cell(0).center(), icon, color);
        row.text(1, &change.address, font::body(), colors.text);
        row.text(2, &change.text, font::body(), colors.muted);
    });
}

impl Dialog for ReloadDialog {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        let title = format!("Reload {}", work.map().port(&self.port).map_or("", |port| &port.name));
        let step = Wizard::single(&title, size::DIALOG, "Accept").show(ctx, |ui| self.page(ui, work));
        if let (Step::Finish, Some(Ok((reload, _)))) = (step, self.result.answer()) {
            out.edit(reload.edit.clone());
            out.read_schemas_again();
            let broken = reload.changes.first().filter(|change| change.kind == ChangeKind::Repair);
            let reloaded = after(work.map(), reload.edit.clone());
            if let Some(path) = broken.and_then(|change| reloaded.find(&change.address)) {
                out.go_to(Owner::Node(path).at(Key::Whole));
            }
        }
        step == Step::Stay
    }
}
