//! The target page: where the output goes, where its schema comes from, and what it would hold.

use std::path::{Path, PathBuf};

use egui::{Align, ScrollArea, Ui};

use super::source::inferred;
use super::{Draft, two_columns};
use crate::edit::{Edit, Outlines, connect, schema_for, schema_like, unique_name};
use crate::editor::databases::{Surroundings, TablePicker};
use crate::editor::files::paths;
use crate::editor::forms::{Found, PathInput, Purpose, SchemaInput, can_write_in, format_choice, format_settings};
use crate::editor::job::Lookup;
use crate::editor::theme::{colors, size};
use crate::editor::views::{after, listed_fields};
use crate::editor::widgets::{
    TextInput, boxed, caption, check_box, dropdown, empty_state, form_row, hint, notice, section, segmented,
};
use crate::editor::wizards::sampling::Sampling;
use crate::formats::{Inferred, format_for};
use crate::map::{Database, Format, Item, Map, NodePath, Port, Record, Side};

/// The usual one of each format.
const EXTENSIONS: [&str; 6] = ["csv", "dat", "json", "jsonl", "xml", "xlsx"];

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

/// `orders_out.csv` beside `orders.csv`, with a number if that is taken. Where nothing can be written beside it, the
/// place is the working folder, or else the home folder.
fn free_file((source, used): (PathBuf, Vec<PathBuf>)) -> Result<PathBuf, String> {
    let folders = [source.parent().map(Path::to_path_buf), std::env::current_dir().ok(), std::env::home_dir()];
    let folder = folders.into_iter().flatten().find(|folder| can_write_in(folder)).unwrap_or_default();
    let file = |stem: &str| folder.join(format!("{stem}.csv"));
    let wanted = format!("{}_out", crate::edit::port_name(&source));
    Ok(file(&unique_name(&wanted, |stem| file(stem).symlink_metadata().is_ok() || used.contains(&file(stem)))))
}

/// The source that a new target is mapped from until the user says otherwise: the last block, or else the first source.
fn first_choice(map: &Map) -> usize {
    map.block_order().last().and_then(|block| map.block_outputs(*block).next()).map_or(0, |output| output.port)
}

fn is_among((file, used): (PathBuf, Vec<PathBuf>)) -> Result<bool, String> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    Ok(used.iter().any(|other| real(other) == real(&file)))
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
    fn folder(&self) -> PathBuf {
        let suggested = Path::new(&self.suggested).parent().filter(|_| self.draft.work.file.is_none());
        suggested.map_or_else(|| self.draft.work.folder(), Path::to_path_buf)
    }

    fn used_files(&self) -> Vec<PathBuf> {
        let (folder, ports) = (self.draft.work.folder(), self.base.all_ports());
        let files = ports.flat_map(|(_, port)| [&port.file, &port.rejects]).filter(|file| !file.is_empty());
        files.map(|file| paths::absolute(&folder.join(file))).chain(self.draft.work.file.clone()).collect()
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

    fn file(&mut self, ui: &mut Ui) -> Result<(), String> {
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
    fn match_extension(&mut self) {
        let is_chosen = |format: Format| format.label() == self.choices.format.label();
        let file = Path::new(self.input.text.trim());
        if format_for(file).is_some_and(|format| !is_chosen(format)) {
            let mut renamed = EXTENSIONS.iter().map(|extension| file.with_extension(extension));
            let renamed = renamed.find(|file| format_for(file).is_some_and(is_chosen));
            renamed.into_iter().for_each(|file| self.input.text = file.to_string_lossy().into());
        }
    }

    /// A SQLite file with the name that the target's file had.
    fn suggest_database(&mut self) {
        let mut file = self.input.path(&self.folder());
        if !matches!(format_for(&file), Some(Format::Database(_))) {
            file.set_extension("db");
        }
        self.choices.format =
            Format::Database(Database::of_file(&paths::as_port_file(&file, self.draft.work.file.as_deref())));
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
                input.lines(5).show(ui, &mut self.choices.list);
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
