//! Every setting of the selected port, record or field, or of the map.

mod annotations;
mod database;

use std::str::FromStr;

use egui::{ScrollArea, Ui};

use super::schema_details;
use crate::edit::Edit;
use crate::editor::commands::Command;
use crate::editor::databases::ConnectionForm;
use crate::editor::forms::{self, format_settings};
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{colors, size};
use crate::editor::widgets::{
    Button, TextInput, check_box, dropdown, dropdown_head, form_row, notice, padded, pane_header_of_height, script_row,
    severity_color,
};
use crate::editor::wizards::ruler::RulerDialog;
use crate::editor::wizards::script::ScriptEditor;
use crate::map::{Alignment, Field, Format, Hook, Key, Mode, Node, NodePath, Owner, Port, Record, Side};

/// What the form edits: a copy without the items beneath it, kept so that a frame does not copy a wide schema.
#[derive(Clone, PartialEq)]
enum Subject {
    Map { name: String, note: String },
    Port(NodePath, Port),
    Record(NodePath, Record),
    Field(NodePath, Field),
}

#[derive(Default)]
pub struct Details {
    subject: Option<(u64, Option<NodePath>, Subject)>,
    connection: ConnectionForm,
    tabs: annotations::Tabs,
}

impl Subject {
    fn of(work: &Workspace) -> Self {
        let map = work.map();
        match work.selection.path().and_then(|path| Some((path.clone(), map.node(path)?))) {
            None => Self::Map { name: map.name.clone(), note: map.note.clone() },
            Some((path, Node::Port(port))) => Self::Port(path, Port { records: Vec::new(), ..port.clone() }),
            Some((path, Node::Record(record))) => Self::Record(path, Record { items: Vec::new(), ..record.clone() }),
            Some((path, Node::Field(field))) => Self::Field(path, field.clone()),
        }
    }

    fn into_edit(self) -> Edit {
        match self {
            Self::Map { name, note } => Edit::SetMap { name, note },
            Self::Port(path, port) => Edit::SetPort { path, port },
            Self::Record(path, record) => Edit::SetRecord { path, record },
            Self::Field(path, field) => Edit::SetField { path, field },
        }
    }
}

impl Details {
    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        if self.annotation_tabs(ui, work, out) {
            return;
        }
        let (revision, path) = (work.document.revision(), work.selection.path());
        self.subject.take_if(|(kept, of, _)| *kept != revision || of.as_ref() != path);
        let (.., subject) = self.subject.get_or_insert_with(|| (revision, path.cloned(), Subject::of(work)));
        let owner = path.cloned().map_or(Owner::Map, Owner::Node);
        pane_header_of_height(ui, size::TAB_BAR, "Details", &work.map().describe(&owner.at(Key::Whole)), |_| ());
        ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), (size::HAIRLINE, colors(ui).border));

        let mut edited = subject.clone();
        let area = ScrollArea::vertical().id_salt(path).auto_shrink(false).min_scrolled_height(0.0);
        area.show(ui, |ui| {
            ui.push_id(path, |ui| {
                padded(ui, |ui| {
                    ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
                    if let Selection::Part(..) = work.selection {
                        return schema_details::part(ui, work, out);
                    }
                    path.into_iter().for_each(|path| schema_details::opening(ui, path, work, out));
                    let mut form = Form { ui, work, out, owner: &owner, connection: &mut self.connection };
                    match &mut edited {
                        Subject::Map { name, note } => {
                            form.text("Name", "The file's name", name);
                            form.note(note);
                        }
                        Subject::Port(path, port) => form.port(port, path.side),
                        Subject::Record(path, record) => form.record(record, path.side),
                        Subject::Field(path, field) => form.field(field, path.side),
                    }
                    let here = work.checked.problems.iter().filter(|problem| problem.place.owner == owner);
                    let repair = path.and_then(|path| work.map().node(path)).map_or("", Node::repair);
                    let here = here.filter(|problem| repair.is_empty() || !problem.message.starts_with(repair));
                    here.for_each(|problem| notice(ui, &problem.message, severity_color(ui, problem.severity)));
                });
            });
        });
        if edited != *subject {
            match ui.memory(|memory| memory.focused()).filter(|_| ui.ctx().text_edit_focused()) {
                Some(input) => out.typed(edited.into_edit(), input),
                None => out.edit(edited.into_edit()),
            }
        }
    }
}

struct Form<'a> {
    ui: &'a mut Ui,
    work: &'a Workspace,
    out: &'a mut Outbox,
    owner: &'a Owner,
    connection: &'a mut ConnectionForm,
}

impl Form<'_> {
    fn text(&mut self, label: &str, hint: &str, text: &mut String) {
        if form_row(self.ui, label, |ui| TextInput::new(label).hint(hint).show(ui, text)).lost_focus() {
            self.out.end_typing();
        }
    }

    /// For names and files, whose half-typed states mean nothing.
    fn settled_text(&mut self, label: &str, hint: &str, text: &mut String) {
        if let Some(new) = form_row(self.ui, label, |ui| TextInput::new(label).hint(hint).show_deferred(ui, text)) {
            *text = new;
        }
    }

    fn note(&mut self, note: &mut String) {
        form_row(self.ui, "Note", |ui| TextInput::new("Note").lines(2).show(ui, note));
    }

    fn number<T: FromStr + ToString>(&mut self, label: &str, hint: &str, number: &mut Option<T>) {
        let mut text = number.as_ref().map(T::to_string).unwrap_or_default();
        self.text(label, hint, &mut text);
        match text.trim() {
            "" => *number = None,
            digits => *number = digits.parse().ok().or(number.take()),
        }
    }

    fn flag(&mut self, label: &str, flag: &mut bool) {
        form_row(self.ui, "", |ui| check_box(ui, label, flag));
    }

    fn choice<T: PartialEq, S: AsRef<str>>(
        &mut self,
        label: &str,
        value: &mut T,
        choices: impl IntoIterator<Item = (T, S)>,
    ) -> bool {
        form_row(self.ui, label, |ui| dropdown(ui, label, f32::INFINITY, value, choices))
    }

    fn script(&mut self, label: &str, key: Key, text: &mut String) {
        let (place, work) = (self.owner.at(key), self.work);
        if form_row(self.ui, label, |ui| script_row(ui, label, &work.checked, &place, text)) {
            self.out.open(ScriptEditor::new(place, work));
        }
    }

    /// The format of the port that the subject is or lies in.
    fn format(&self) -> Option<&Format> {
        Some(&self.work.map().port(self.work.selection.path()?)?.format)
    }

    fn ruler(&mut self) {
        let path = self.work.selection.path().filter(|path| path.side == Side::Source);
        if let Some(path) = path.filter(|_| self.format().is_some_and(Format::has_padding))
            && form_row(self.ui, "", |ui| Button::new("Column breaks…").clicked(ui))
        {
            self.out.open(RulerDialog::new(path, self.work));
        }
    }

    /// A key that the format lacks is still shown while it is set, so that it can be cleared.
    fn padding(&mut self, field: &mut Field) {
        if self.format().is_some_and(Format::has_padding) || field.pad.is_some() || field.align.is_some() {
            forms::character(self.ui, "Padding", &mut field.pad, &[(None, "Spaces"), (Some('0'), "Zeros")]);
            let sides = [
                (None, "Numbers right, else left"),
                (Some(Alignment::Left), "Left"),
                (Some(Alignment::Right), "Right"),
            ];
            self.choice("Alignment", &mut field.align, sides);
        }
        if self.format().is_some_and(Format::has_implied_decimals) || field.implied.is_some() {
            self.number("Implied decimals", "None: the point is written", &mut field.implied);
        }
    }

    fn port(&mut self, port: &mut Port, side: Side) {
        self.settled_text("Name", "", &mut port.name);
        let can = port.format.capabilities();
        if can.has_file {
            let hint = if side == Side::Source { "A path or a pattern" } else { "A path" };
            self.settled_text("File", hint, &mut port.file);
        }
        if forms::format_choice(self.ui, &mut port.format, side) && !port.format.capabilities().has_file {
            // What was said of a file, such as that it is replaced, must not hold for tables.
            let Port { name, note, format, .. } = std::mem::take(port);
            *port = Port { name, note, format, ..Port::default() };
        }
        self.database(port, side);
        format_settings(self.ui, &mut port.format, side);
        self.ruler();
        if side == Side::Source {
            self.settled_text("Rejects file", "None", &mut port.rejects);
            self.number("Most errors", "No limit", &mut port.max_errors);
            let listed = port.ignore.join(", ");
            let mut tags = listed.clone();
            self.settled_text("Ignored tags", "Separated by commas", &mut tags);
            if tags != listed {
                port.ignore = tags.split(',').map(str::trim).filter(|tag| !tag.is_empty()).map(String::from).collect();
            }
        } else if can.has_file {
            let replace = port.mode.filter(|mode| *mode == Mode::Replace);
            let append = can.append.then_some((Some(Mode::Append), "Append to it"));
            self.choice("If the file exists", &mut port.mode, std::iter::once((replace, "Replace it")).chain(append));
            self.script("File per record", Key::FilePer, &mut port.file_per);
        }
        self.schema(port);
        self.note(&mut port.note);
    }

    fn schema(&mut self, port: &mut Port) {
        if port.format.has_schema_files() || port.schema.is_some() {
            let mut schema = port.schema.take().unwrap_or_default();
            self.settled_text("Schema file", "None", &mut schema.file);
            if !schema.file.is_empty() {
                self.settled_text("Schema root", "The first", &mut schema.root);
                port.schema = Some(schema);
            }
        }
        if port.format.capabilities().has_file {
            schema_details::reload_button(self.ui, self.out);
        }
    }

    fn record(&mut self, record: &mut Record, side: Side) {
        self.settled_text("Name", "", &mut record.name);
        if self.is_in_database() || !record.query.is_empty() {
            self.table(record, side);
        }
        self.flag("Repeats", &mut record.repeats);
        self.flag("Mandatory", &mut record.required);
        if self.is_in_database() && record.tag.is_empty() && record.when.is_empty() {
            return self.note(&mut record.note);
        }
        if !self.format().is_some_and(|format| format.capabilities().tables) || !record.tag.is_empty() {
            let hint = match self.format() {
                Some(Format::FixedWidth(_)) => "What its lines begin with",
                Some(Format::Edifact(_) | Format::X12(_)) => "The segment's; else its name",
                _ => "The first cell of its rows",
            };
            self.text("Tag", hint, &mut record.tag);
        }
        self.ruler();
        if side == Side::Source {
            self.script("When", Key::When, &mut record.when);
        } else {
            self.dataset(record);
        }
        let is_sheet = matches!(self.format(), Some(Format::Excel(_)));
        self.text(if is_sheet { "Sheet" } else { "Name in the file" }, "Its name", &mut record.path);
        self.note(&mut record.note);
    }

    fn dataset(&mut self, record: &mut Record) {
        let shown = if record.linked.is_empty() { "None" } else { &record.linked };
        if form_row(self.ui, "LinkedData", |ui| dropdown_head(ui, "Choose LinkedData", f32::INFINITY, shown)).clicked()
        {
            self.out.command(Command::PickLink);
        }
        if form_row(self.ui, "", |ui| Button::new("Scripts…").clicked(ui)) {
            self.out.command(Command::ShowScripts);
        }
    }

    fn allowed_values(&mut self, field: &mut Field) {
        let mut codes = field.one_of.join(", ");
        self.settled_text("Allowed values", "Any; or such as EUR, USD", &mut codes);
        if codes != field.one_of.join(", ") {
            field.one_of = codes.split(',').map(str::trim).filter(|code| !code.is_empty()).map(String::from).collect();
        }
        self.settled_text("Pattern", "Any; or such as [A-Z]{3}", &mut field.pattern);
    }

    fn field(&mut self, field: &mut Field, side: Side) {
        self.settled_text("Name", "", &mut field.name);
        let mut kind = field.kind;
        if self.choice("Type", &mut kind, forms::type_choices(side, field.kind)) {
            forms::retype(field, kind);
        }
        if side == Side::Target {
            self.script("Value", Key::Value, &mut field.value);
            if self.choice("Aggregate", &mut field.aggregate, forms::aggregate_choices()) {
                field.distinct &= field.aggregate.is_some();
            }
            if field.aggregate.is_some() {
                self.flag("Each value once (distinct)", &mut field.distinct);
            }
        }
        self.column(field, side);
        if side == Side::Source {
            forms::policy_choice(self.ui, self.work.map(), field.kind, &mut field.policy);
        }
        self.text("Mask", "yyyy-mm-dd or #,##0.00", &mut field.format);
        if !field.kind.is_some_and(|kind| kind.is_temporal()) || field.scale.is_some() {
            self.number("Decimal places", "As the value has", &mut field.scale);
        }
        self.number("Width", "No limit", &mut field.width);
        self.padding(field);
        if side == Side::Target {
            self.allowed_values(field);
        }
        if matches!(self.format(), Some(Format::Xml(_))) {
            form_row(self.ui, "", |ui| check_box(ui, "Raw XML", &mut field.raw))
                .on_hover_text("The field holds all that is inside its element, tags too.");
        } else if matches!(self.format(), Some(Format::Json(_) | Format::JsonLines(_))) || field.raw {
            form_row(self.ui, "", |ui| check_box(ui, "Raw JSON", &mut field.raw))
                .on_hover_text("The field's text is JSON itself, such as a whole subtree, read and written unchanged.");
            if side == Side::Target {
                self.flag("Leave out where Null", &mut field.omit_null);
            }
        }
        self.flag("Mandatory", &mut field.required);
        forms::fallback(self.ui, "If empty", &mut field.on_empty);
        forms::fallback(self.ui, "If it is bad", &mut field.on_error);
        match self.format().and_then(Format::as_edi) {
            Some(_) => self.text("Element", "Such as 3, 2.1 or 1[2].1", &mut field.path),
            None => self.text(
                if self.is_in_database() { "Column" } else { "Name in the file" },
                "Its name",
                &mut field.path,
            ),
        }
        if side == Side::Target {
            self.script("BeforeMap", Key::Hook(Hook::BeforeMap), &mut field.before_map);
            self.script("AfterMap", Key::Hook(Hook::AfterMap), &mut field.after_map);
        }
        self.note(&mut field.note);
    }
}
