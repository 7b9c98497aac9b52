//! The target page: where the output goes, where its schema comes from, and what it would hold.

mod file;

use std::path::PathBuf;

use egui::{Align, ScrollArea, Ui};

use super::source::inferred;
use super::{Draft, two_columns};
use crate::edit::{Edit, Outlines, connect, schema_for, schema_like, unique_name};
use crate::editor::databases::{Surroundings, TablePicker};
use crate::editor::files::paths;
use crate::editor::forms::{PathInput, Purpose, SchemaInput, format_choice, format_settings};
use crate::editor::job::Lookup;
use crate::editor::theme::{colors, size};
use crate::editor::views::{after, listed_fields};
use crate::editor::widgets::{
    TextInput, boxed, check_box, dropdown, empty_state, form_row, hint, notice, section, segmented,
};
use crate::editor::wizards::sampling::Sampling;
use crate::formats::Inferred;
use crate::map::{Format, Item, Map, NodePath, Port, Record, Side};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Schema {
    Source,
    Sample,
    File,
    List,
    Tables,
}

/// All that the user chooses here, apart from the two paths.
#[derive(Clone, PartialEq)]
struct Choices {
    name: String,
    format: Format,
    schema: Schema,
    list: String,
    /// The source that it is mapped from.
    source: usize,
    adds_events: bool,
}

pub struct TargetPage {
    /// The map that the target joins.
    base: Map,
    choices: Choices,
    input: PathInput,
    /// The text that was last put into `input` for the user.
    suggested: String,
    suggestion: Lookup<(PathBuf, Vec<PathBuf>), PathBuf>,
    /// Whether the file is one that the map already reads or writes.
    clash: Lookup<(PathBuf, Vec<PathBuf>), bool>,
    /// The existing file that the user has agreed to replace.
    replaces: Option<PathBuf>,
    sample_input: PathInput,
    sample: Sampling<(PathBuf, Option<Format>), Inferred>,
    schema_input: SchemaInput,
    picker: TablePicker,
    drafted: Option<(Choices, PathBuf)>,
    pub draft: Draft,
}

/// The source that a new target is mapped from until the user says otherwise: the last block, or else the first source.
fn first_choice(map: &Map) -> usize {
    map.block_order().last().and_then(|block| map.block_outputs(*block).next()).map_or(0, |output| output.port)
}

impl TargetPage {
    pub fn new(base: Map, map_file: Option<PathBuf>) -> Self {
        let choices = Choices {
            name: unique_name("out", |name| base.find_port(name).is_some()),
            format: Format::default(),
            schema: if base.sources.is_empty() { Schema::List } else { Schema::Source },
            list: String::new(),
            source: first_choice(&base),
            adds_events: true,
        };
        let mut draft = Draft::default();
        draft.work.file = map_file;
        Self {
            base,
            choices,
            input: PathInput::new("Target file", Purpose::Write, String::new()),
            suggested: String::new(),
            suggestion: Lookup::default(),
            clash: Lookup::default(),
            replaces: None,
            sample_input: PathInput::new("Sample file", Purpose::Read, String::new()),
            sample: Sampling::default(),
            schema_input: SchemaInput::new(Side::Target),
            picker: TablePicker::default(),
            drafted: None,
            draft,
        }
    }

    pub fn set_base(&mut self, base: Map) {
        if base != self.base {
            (self.choices.source, self.base, self.drafted) = (first_choice(&base), base, None);
        }
    }

    fn records(&self) -> Vec<Item> {
        match self.choices.schema {
            Schema::Source => {
                self.base.sources.get(self.choices.source).map(|source| schema_for(source, &self.choices.format))
            }
            Schema::Sample => self.sample.answer().and_then(Result::ok).map(|found| schema_like(&found.records)),
            Schema::Tables => self.picker.records().ok(),
            Schema::File => None,
            Schema::List => {
                let records = vec![Item::Record(Record::new("Row", listed_fields(&self.choices.list)))];
                Some(schema_for(&Port { records, ..Port::default() }, &self.choices.format))
            }
        }
        .unwrap_or_default()
    }

    /// Adds the target to the base map, mapped by name.
    pub fn edit(&self) -> Edit {
        let Choices { name, format, source, adds_events, .. } = self.choices.clone();
        let file = paths::as_port_file(&self.input.path(&self.folder()), self.draft.work.file.as_deref());
        let file = if format.capabilities().has_file { file } else { String::new() };
        let copied = self.base.sources.get(source).filter(|_| self.choices.schema == Schema::Source);
        let format = copied.into_iter().fold(format, |format, source| format.with_names_of(&source.format));
        let port = Port { name: name.trim().into(), file, format, records: self.records(), ..Port::default() };
        let schema = self.schema_input.outline().filter(|_| self.choices.schema == Schema::File);
        let port = match schema {
            Some((file, outline)) => outline.start(port, paths::as_written(file, self.draft.work.file.as_deref())),
            None => port,
        };
        let index = self.base.targets.len();
        let mut edits = vec![Edit::InsertPort { side: Side::Target, index, port }];
        let (source, target) = (NodePath::port(Side::Source, source), NodePath::port(Side::Target, index));
        if self.base.port(&source).is_some()
            && let Edit::Group { edits: steps, .. } = connect(&after(&self.base, edits[0].clone()), &source, &target)
        {
            edits.extend(steps.into_iter().filter(|step| adds_events || !matches!(step, Edit::InsertEvents { .. })));
        }
        if let Some((_, outline)) = schema.filter(|_| adds_events) {
            let connected = after(&self.base, Edit::group("", edits.clone()));
            edits.extend(Outlines::of(target.clone(), outline.clone()).first_mapping(&connected, &source, &target));
        }
        Edit::group("Add target", edits)
    }

    pub fn show(&mut self, ui: &mut Ui) -> Result<(), String> {
        self.draft.deliver(ui.ctx());
        let was_database = self.choices.format.database().is_some();
        let file = if self.choices.format.capabilities().has_file { self.file(ui) } else { Ok(()) };
        let label = self.choices.format.label();
        two_columns(ui, |ui, column| match column {
            Align::Min => _ = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.settings(ui)),
            _ => self.output(ui),
        });
        if self.choices.format.label() != label {
            self.match_extension();
        }
        match self.choices.format.database() {
            Some(_) if !was_database => self.suggest_database(),
            None if self.choices.schema == Schema::Tables => self.choices.schema = Schema::List,
            _ => {}
        }
        let key = Some((self.choices.clone(), self.input.path(&self.folder())));
        if self.drafted != key {
            self.drafted = key;
            self.draft.set(ui.ctx(), after(&self.base, self.edit()));
            ui.ctx().request_repaint();
        }
        let name = self.choices.name.trim();
        match self.choices.schema {
            _ if name.is_empty() => Err("Give the target a name.".into()),
            _ if self.base.find_port(name).is_some() => Err(format!("The name {name} is taken.")),
            _ if let Some(Err(flaw)) = self
                .draft
                .work
                .map()
                .targets
                .last()
                .and_then(|port| self.draft.work.setup().database(self.draft.work.map(), port)) =>
            {
                Err(format!("Connection: {flaw}."))
            }
            Schema::Tables => self.picker.records().map(drop),
            Schema::Sample if !matches!(self.sample.answer(), Some(Ok(_))) => {
                Err("Choose a sample of the output.".into())
            }
            Schema::File => match self.schema_input.outline() {
                Some((_, outline)) if self.choices.format.is_laid_out_like(&outline.format) => file,
                Some((_, outline)) => Err(format!("The schema describes {}.", outline.format.label())),
                None => Err("Choose a schema file.".into()),
            },
            _ => file,
        }
    }

    /// Shows a part of the picker, if the target is a database.
    fn database(&mut self, ui: &mut Ui, is_connection: bool) {
        let (folder, work) = (self.folder(), &mut self.draft.work);
        let Format::Database(settings) = &mut self.choices.format else { return };
        let around =
            Surroundings { map: &self.base, map_file: work.file.as_deref(), folder: &folder, side: Side::Target };
        if is_connection {
            section(ui, "Connection", |_| ());
            self.picker.connection(ui, settings, &mut work.logins, around);
            ui.add_space(size::GAP);
        } else if self.picker.choose(ui, &work.logins, around) {
            self.drafted = None;
        }
    }

    fn settings(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
        self.database(ui, true);
        section(ui, "Fields", |_| ());
        let schemas = [
            (Schema::Source, "As the source"),
            (Schema::Sample, "From a sample"),
            if self.choices.format.database().is_some() {
                (Schema::Tables, "Its tables")
            } else {
                (Schema::File, "Schema file")
            },
            (Schema::List, "Typed list"),
        ];
        let before = self.choices.schema;
        for row in schemas[usize::from(self.base.sources.is_empty())..].chunks(2) {
            if segmented(ui, &mut self.choices.schema, row) && self.choices.schema == Schema::File {
                self.schema_input.focus();
            }
        }
        ui.add_space(size::GAP_SMALL);
        match self.choices.schema {
            Schema::Source => _ = hint(ui, "The same records and fields. You can add, rename and delete them later."),
            Schema::Sample => self.sample_file(ui),
            Schema::Tables => self.database(ui, false),
            Schema::File => self.schema_file(ui),
            Schema::List => {
                let input = TextInput::new("Field names").hint("One name a line, or a pasted header row").mono();
                let input = input.lines(5).show(ui, &mut self.choices.list);
                if before != Schema::List {
                    input.request_focus();
                }
            }
        }
        ui.add_space(size::GAP);
        section(ui, "Settings", |_| ());
        let choices = &mut self.choices;
        form_row(ui, "Name", |ui| TextInput::new("Target name").show(ui, &mut choices.name));
        if self.base.sources.len() > 1 {
            let names = self.base.sources.iter().map(|source| &source.name).enumerate();
            form_row(ui, "Mapped from", |ui| dropdown(ui, "Mapped from", f32::INFINITY, &mut choices.source, names));
        }
        format_choice(ui, &mut choices.format, Side::Target);
        if let Some(source) = self.base.sources.get(choices.source).filter(|_| choices.schema == Schema::Source) {
            // The form shows the namespaces that the copy takes, but they are the user's own only once changed.
            let taken = choices.format.clone().with_names_of(&source.format);
            let mut shown = taken.clone();
            format_settings(ui, &mut shown, Side::Target);
            if shown != taken {
                choices.format = shown;
            }
        } else {
            format_settings(ui, &mut choices.format, Side::Target);
        }
        if !self.base.targets.is_empty() {
            form_row(ui, "", |ui| check_box(ui, "Add an event that writes it", &mut choices.adds_events));
        }
    }

    fn schema_file(&mut self, ui: &mut Ui) {
        let advice = "An XSD, a JSON Schema or an EDI definition. The target starts with what it requires, and the editor offers the rest.";
        if self.schema_input.show(ui, &self.folder(), advice) {
            self.drafted = None;
            let formats = self.schema_input.outline().map(|(_, outline)| &outline.format);
            if let Some(format) = formats.filter(|format| !self.choices.format.is_laid_out_like(format)) {
                self.choices.format = format.clone();
            }
        }
    }

    fn sample_file(&mut self, ui: &mut Ui) {
        let folder = self.folder();
        self.sample_input.show(ui, &folder);
        if self.sample_input.text.trim().is_empty() {
            hint(ui, "A file laid out as the output should be. It gives the names and the settings.");
            return;
        }
        let is_new = self.sample.ask(ui.ctx(), (self.sample_input.path(&folder), None), inferred);
        match self.sample.answer() {
            Some(Ok(found)) if is_new => (self.choices.format, self.drafted) = (found.format.clone(), None),
            Some(Err(error)) => notice(ui, error, colors(ui).red),
            Some(Ok(_)) => {}
            None => self.sample.show_progress(ui),
        }
    }

    fn output(&mut self, ui: &mut Ui) {
        let (index, has_file) = (self.base.targets.len(), self.choices.format.capabilities().has_file);
        section(ui, "What it would hold", |_| ());
        let Draft { work, table, text, .. } = &mut self.draft;
        let error = work
            .checked
            .obstacle()
            .filter(|_| work.map().targets.get(index).is_some_and(|own| !own.records.is_empty()));
        let sample = work.output().and_then(|output| output.targets.get(index)).filter(|_| error.is_none());
        boxed(ui, ui.available_height(), |ui| match sample {
            Some(sample) if has_file && !sample.text.trim().is_empty() => text.show_target(ui, work, index),
            Some(sample) if !sample.rows.is_empty() => _ = table.show(ui, work, &NodePath::port(Side::Target, index)),
            _ => {
                let advice = error.map_or("The output shows here once it has fields.", |problem| &problem.message);
                empty_state(ui, "Nothing to show yet", advice, None);
            }
        });
    }
}
