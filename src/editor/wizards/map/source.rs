//! The source page: the file as it is read, its settings, its inferred types, and what the sample cannot settle.

use std::path::{Path, PathBuf};

use egui::{Align, Frame, ScrollArea, Ui, vec2};

use super::database::DatabasePage;
use super::file_text::FileText;
use super::{Draft, fields_of, two_columns};
use crate::edit::{Edit, port_name};
use crate::editor::files::paths;
use crate::editor::forms::{self, FolderList, PathInput, Purpose, SchemaInput, format_choice, format_settings};
use crate::editor::theme::{self, colors, font, size};
use crate::editor::views::after;
use crate::editor::widgets::{
    Button, Column, Grid, boxed, counted, dropdown, empty_state, hint, notice, paint_text, section, segmented,
    type_badge,
};
use crate::editor::wizards::ruler::Ruler;
use crate::editor::wizards::sampling::{Progress, Sampling};
use crate::formats::{Inferred, Question, format_for, recognize};
use crate::map::{Database, Format, Item, Map, NodePath, Port, SchemaFile, Side};
use crate::value::Type;

/// Settings at their default are found from the file, and from its name.
pub fn inferred((path, settings): (PathBuf, Option<Format>), progress: &Progress) -> Result<Inferred, String> {
    let format = settings.unwrap_or_else(|| recognize(&path));
    progress.infer(&path, &format)
}

pub struct SourcePage {
    input: PathInput,
    files: FolderList,
    folder: PathBuf,
    /// The path that `settings` were chosen for.
    path: PathBuf,
    settings: Option<Format>,
    inference: Sampling<(PathBuf, Option<Format>), Inferred>,
    questions: Vec<Question>,
    fields: Vec<(NodePath, String)>,
    as_text: bool,
    text: FileText,
    ruler: Ruler,
    schema_input: SchemaInput,
    is_database: bool,
    pub database: DatabasePage,
    /// A map of just this source.
    draft: Draft,
}

impl SourcePage {
    pub fn new(file: Option<&Path>, folder: PathBuf) -> Self {
        let input = PathInput::new(
            "Source file",
            Purpose::Read,
            file.map(|file| file.to_string_lossy().into()).unwrap_or_default(),
        );
        Self {
            input: if file.is_none() { input.focused() } else { input },
            files: FolderList::default(),
            is_database: false,
            database: DatabasePage::new(folder.clone()),
            folder,
            path: PathBuf::new(),
            settings: None,
            inference: Sampling::default(),
            questions: Vec::new(),
            fields: Vec::new(),
            as_text: false,
            text: FileText::default(),
            ruler: Ruler::default(),
            schema_input: SchemaInput::new(Side::Source),
            draft: Draft::default(),
        }
    }

    /// The source, as the map at `map_file` would hold it.
    pub fn port(&self, map_file: Option<&Path>) -> Port {
        if self.is_database {
            return self.database.port(map_file);
        }
        let port = self.draft.work.map().sources.first().cloned().unwrap_or_default();
        let schema = port.schema.map(|own| SchemaFile { file: paths::as_written(own.file.as_ref(), map_file), ..own });
        Port { file: paths::as_port_file(&self.path, map_file), schema, ..port }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Result<(), String> {
        self.draft.deliver(ui.ctx());
        let kinds = [(false, "A file"), (true, "A database")];
        let row = ui.horizontal_top(|ui| {
            segmented(ui, &mut self.is_database, &kinds);
            !self.is_database && ui.vertical(|ui| self.input.show(ui, &self.folder)).inner
        });
        if self.is_database {
            return self.database.show(ui);
        }
        if let Some(path) = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned())) {
            self.input.text = path.to_string_lossy().into();
        }
        if self.files.has_choices(ui.ctx(), &self.input.text, &self.folder) {
            self.files.show(ui, &mut self.input, row.inner);
            return Err("Choose the file to read, or drop it on the window.".into());
        }
        if self.input.text.trim().is_empty() {
            empty_state(ui, "Choose the file to read", "Type its path, browse for it, or drop it on the window.", None);
            return Err(String::new());
        }
        self.read(ui);
        let state = self.inference.answer().map(|answer| answer.map(drop).map_err(String::clone));
        two_columns(ui, |ui, column| match (column, &state) {
            (Align::Min, _) => self.settings(ui, state == Some(Ok(()))),
            (_, Some(Ok(()))) => self.data(ui),
            (_, Some(Err(error))) => {
                notice(ui, error, colors(ui).red);
                let format = self.format(false);
                boxed(ui, ui.available_height(), |ui| self.text.show(ui, &self.path, &format));
            }
            (_, None) => self.inference.show_progress(ui),
        });
        if state == Some(Ok(())) { self.schema_misfit().map_or(Ok(()), Err) } else { Err(String::new()) }
    }

    fn read(&mut self, ui: &Ui) {
        let path = self.input.path(&self.folder);
        if path != self.path {
            (self.path, self.settings) = (path, None);
            if let Some(Format::Database(_)) = format_for(&self.path) {
                (self.is_database, self.database.settings) = (true, Database::of_file(&self.path.to_string_lossy()));
                return ui.ctx().request_repaint();
            }
        }
        if self.inference.ask(ui.ctx(), (self.path.clone(), self.settings.clone()), inferred) {
            self.start(ui);
        }
    }

    /// With a schema, the source has those of its items that the file holds.
    fn start(&mut self, ui: &Ui) {
        let Some(Ok(found)) = self.inference.answer() else { return };
        let mut port = Port {
            name: port_name(&self.path),
            file: self.path.to_string_lossy().into(),
            format: found.format.clone(),
            records: found.records.clone(),
            ..Port::default()
        };
        self.questions = found.questions.clone();
        if let Some((file, outline)) =
            self.schema_input.outline().filter(|_| found.format.has_schema_files() && self.schema_misfit().is_none())
        {
            let sample = port.clone();
            port = outline.start(port, file.to_string_lossy().into());
            let held = outline.held_by(&sample, &port);
            outline.grow(&mut port, held);
            self.questions.clear();
        }
        self.set_map(ui, Map { sources: vec![port], ..Map::default() });
    }

    /// Why the schema that was asked for cannot be used.
    fn schema_misfit(&self) -> Option<String> {
        let found = self.inference.answer()?.ok().filter(|found| found.format.has_schema_files())?;
        match self.schema_input.outline() {
            None => (!self.schema_input.is_empty()).then(|| "Choose a schema file, or none.".into()),
            Some((_, own)) if !found.format.is_laid_out_like(&own.format) => {
                Some(format!("The schema describes {}.", own.format.label()))
            }
            Some((_, own)) => (found.format.as_edi().is_none() && own.routes(&found.records).is_empty())
                .then(|| format!("The file does not start with {}.", own.root)),
        }
    }

    fn set_map(&mut self, ui: &Ui, map: Map) {
        self.fields = fields_of(&map, Side::Source);
        self.draft.set(ui.ctx(), map);
    }

    fn apply(&mut self, ui: &Ui, edit: Edit) {
        let (old, new) = (self.draft.work.map(), after(self.draft.work.map(), edit));
        self.questions.retain(|question| {
            let path = NodePath { side: Side::Source, port: 0, items: question.field.clone() };
            old.field(&path) == new.field(&path)
        });
        self.set_map(ui, new);
    }

    /// The settings that the file was read with, or else those that it is being tried with.
    fn format(&self, is_read: bool) -> Format {
        let found = self.draft.work.map().sources.first().filter(|_| is_read).map(|port| &port.format);
        found.or(self.settings.as_ref()).cloned().or_else(|| format_for(&self.path)).unwrap_or_default()
    }

    fn settings(&mut self, ui: &mut Ui, is_read: bool) {
        section(ui, "Settings", |_| ());
        let shown = self.format(is_read);
        let mut format = shown.clone();
        ScrollArea::vertical().max_height(ui.available_height() * size::UPPER_SHARE).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
            format_choice(ui, &mut format, Side::Source);
            format_settings(ui, &mut format, Side::Source);
        });
        // Inferring again would undo the breaks that were clicked, and find the header that was just denied.
        let keeps_breaks = matches!((&format, &shown), (Format::FixedWidth(new), Format::FixedWidth(old))
            if is_read && new.encoding == old.encoding && new.unit == old.unit && (old.header || !new.header));
        if format != shown && format.database().is_some() {
            self.is_database = true;
        } else if format != shown && keeps_breaks {
            let port = Port { format, ..self.draft.work.map().sources[0].clone() };
            self.apply(ui, Edit::SetPort { path: NodePath::port(Side::Source, 0), port });
        } else if format != shown {
            self.settings = Some(format);
        }
        if is_read && self.format(true).has_schema_files() {
            section(ui, "Schema file", |_| ());
            let folder = self.path.parent().unwrap_or(&self.folder);
            let advice = match shown.as_edi() {
                Some(_) => "Optional: a BizTalk EDI XSD or a StAEDI schema.",
                None => "Optional: an XSD or a JSON Schema.",
            };
            if self.schema_input.show(ui, folder, advice) {
                self.start(ui);
            }
        }
        if is_read {
            section(ui, "Fields", |ui| hint(ui, &counted(self.fields.len() as u64, "field")));
            boxed(ui, ui.available_height(), |ui| self.types(ui));
        }
    }

    fn types(&mut self, ui: &mut Ui) {
        let columns = [Column::growing("", size::COLUMN, 1.0), Column::fixed("", size::INPUT_SMALL)];
        let (map, mut retyped) = (self.draft.work.map(), None);
        Grid::new("types", &columns, self.fields.len()).roomy().show(ui, |row| {
            let (path, label) = &self.fields[row.index];
            let Some(field) = map.field(path) else { return };
            let badge = type_badge(row.ui, row.cell(0).left_center(), field.kind.or(Some(Type::Text)));
            let name = row.cell(0).with_min_x(badge.right() + size::GAP);
            paint_text(row.ui, name, Align::Min, label, font::body(), colors(row.ui).text);
            let (name, mut kind) = (format!("Type of {label}"), field.kind);
            if row.controls(1, |ui| {
                dropdown(ui, &name, f32::INFINITY, &mut kind, forms::type_choices(Side::Source, field.kind))
            }) {
                let mut field = field.clone();
                forms::retype(&mut field, kind);
                retyped = Some((path.items.clone(), field));
            }
        });
        if let Some((items, field)) = retyped {
            self.set_field(ui, items, field, None);
        }
    }

    fn set_field(&mut self, ui: &Ui, items: Vec<usize>, field: crate::map::Field, format: Option<Format>) {
        self.questions.retain(|question| question.field != items);
        let mut map = self.draft.work.map().clone();
        map.item_mut(&NodePath { side: Side::Source, port: 0, items })
            .into_iter()
            .for_each(|item| *item = Item::Field(field.clone()));
        if let Some((port, format)) = map.sources.first_mut().zip(format) {
            port.format = format;
        }
        self.draft.set(ui.ctx(), map);
    }

    fn data(&mut self, ui: &mut Ui) {
        if !self.questions.is_empty() {
            section(ui, "Questions", |ui| hint(ui, "A field stays Text until you answer."));
            ScrollArea::vertical().max_height(ui.available_height() / 3.0).show(ui, |ui| self.ask(ui));
        }
        if let Format::FixedWidth(_) = self.format(true) {
            let (room, source) = (
                vec2(ui.available_width(), ui.available_height() * size::UPPER_SHARE),
                NodePath::port(Side::Source, 0),
            );
            if let Some(edit) = ui.allocate_ui(room, |ui| self.ruler.show(ui, &self.draft.work, &source)).inner {
                self.apply(ui, edit);
            }
        }
        let views = [(true, "Text"), (false, "Records")];
        section(ui, "The file as it is read", |ui| segmented(ui, &mut self.as_text, &views));
        if self.as_text {
            let format = self.format(true);
            return boxed(ui, ui.available_height(), |ui| self.text.show(ui, &self.path, &format));
        }
        let Draft { table, work, .. } = &mut self.draft;
        boxed(ui, ui.available_height(), |ui| table.show(ui, work, &NodePath::port(Side::Source, 0)));
    }

    fn ask(&mut self, ui: &mut Ui) {
        let mut answered = None;
        for question in &self.questions {
            let card = Frame::new().fill(theme::tint(colors(ui).amber)).corner_radius(size::RADIUS);
            card.inner_margin(vec2(size::GAP + size::GAP_SMALL, size::GAP)).show(ui, |ui| {
                ui.take_available_width();
                ui.label(&question.text);
                ui.horizontal_wrapped(|ui| {
                    for answer in &question.answers {
                        if Button::new(&answer.label).clicked(ui) {
                            answered = Some((question.field.clone(), answer.field.clone(), answer.format.clone()));
                        }
                    }
                });
            });
        }
        if let Some((items, field, format)) = answered {
            self.set_field(ui, items, field, format);
        }
    }
}
