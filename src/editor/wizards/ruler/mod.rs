//! A ruler over the lines of a fixed-width source, on which a click sets or removes a column break.

mod sheet;

use std::path::PathBuf;

use egui::{Context, Ui};

use self::sheet::{Gesture, Sheet};
use crate::edit::{Edit, spans, toggle_break};
use crate::editor::forms;
use crate::editor::job::Lookup;
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, icons, size};
use crate::editor::widgets::{Button, DialogFrame, TextInput, boxed, counted, dropdown, empty_state, hint, notice};
use crate::formats::Layout;
use crate::formats::fixed_width::{SampleLine, sample_lines};
use crate::map::{Field, Format, Item, Node, NodePath, Port, Record, Side};
use crate::value::Type;

const SAMPLE_LINES: usize = 2000;
/// Details takes any number.
const USUAL_IMPLIED: u32 = 6;

#[derive(Default)]
pub struct Ruler {
    /// Among the port's records, in document order.
    record: usize,
    /// Among the record's fields.
    field: usize,
    sheet: Sheet,
    /// The lines are cut again when the port changes, since its widths may end them.
    lookup: Lookup<(Port, Result<PathBuf, String>), Vec<SampleLine>>,
    /// The last answer, which stays in view while the next is on its way.
    lines: Option<Result<Vec<SampleLine>, String>>,
}

fn read((port, file): (Port, Result<PathBuf, String>)) -> Result<Vec<SampleLine>, String> {
    let (Format::FixedWidth(settings), file) = (&port.format, file?) else { return Ok(Vec::new()) };
    sample_lines(&file, settings, &Layout::of(&port), SAMPLE_LINES)
        .map_err(|error| format!("{}: {error}", file.display()))
}

impl Ruler {
    /// `source` is the port's path.
    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, source: &NodePath) -> Option<Edit> {
        let (map, port) = (work.map(), work.map().port(source)?);
        let file = work.setup().source_files(map, port).map(|files| files.into_iter().next().unwrap_or_default());
        if self.lookup.ask(ui.ctx(), (port.clone(), file), read) {
            self.lines = self.lookup.answer().map(|answer| answer.cloned().map_err(String::clone));
        }
        let record = |(path, node)| if let Node::Record(record) = node { Some((path, record)) } else { None };
        let records: Vec<(NodePath, &Record)> = map.descendants(source).into_iter().filter_map(record).collect();
        self.record = self.record.min(records.len().saturating_sub(1));
        let mut edit = ui.horizontal(|ui| self.record_tools(ui, source, port, &records)).inner;
        let Some((path, record)) = records.get(self.record) else {
            empty_state(ui, "The source has no record type", "Add one, then click between its columns.", None);
            return edit;
        };
        let lines = match &self.lines {
            Some(Ok(lines)) => lines,
            Some(Err(error)) => return (notice(ui, error, colors(ui).red), edit).1,
            None => return edit,
        };
        // The preview knows which `when` a line passes. Past its sample, the tag has to do.
        let rows = work.preview.as_ref().and_then(|preview| preview.sources.get(source.port)).map(|read| &read.rows);
        let is_other = |line: &SampleLine| {
            let read = rows.and_then(|rows| rows.get(rows.binary_search_by_key(&line.number, |row| row.line).ok()?));
            read.is_some_and(|row| row.record != self.record)
        };
        let is_own = |line: &&SampleLine| line.is_header || (line.tag.as_ref() == Some(&record.tag) && !is_other(line));
        let own: Vec<&SampleLine> = lines.iter().filter(is_own).collect();
        let spans = spans(record);
        self.field = self.field.min(spans.len().saturating_sub(1));

        let height = ui.available_height() - size::CONTROL - size::GAP;
        match boxed(ui, height, |ui| self.sheet.show(ui, &own, &spans, self.field)) {
            Some(Gesture::Toggle(column)) => {
                self.field = spans.iter().filter(|span| span.end.is_some_and(|end| end < column)).count();
                edit = toggle_break(map, path, column);
            }
            Some(Gesture::Select(field)) => self.field = field,
            None => {}
        }
        let span = spans.get(self.field);
        let changed = ui.horizontal(|ui| {
            let field = span.and_then(|span| ui.push_id((path, span.item), |ui| field_tools(ui, span.field)).inner);
            hint(ui, "A click sets or clears a break.");
            field
        });
        edit.or(span.zip(changed.inner).map(|(span, field)| Edit::SetField { path: path.child(span.item), field }))
    }

    fn record_tools(
        &mut self,
        ui: &mut Ui,
        source: &NodePath,
        port: &Port,
        records: &[(NodePath, &Record)],
    ) -> Option<Edit> {
        let mut edit = None;
        if let Some((path, record)) = records.get(self.record) {
            let names = records.iter().map(|(_, record)| &record.name).enumerate();
            dropdown(ui, "Record type", size::INPUT_SMALL, &mut self.record, names);
            hint(ui, "begins with");
            let input = TextInput::new("Its lines begin with").hint("anything").mono().width(size::COLUMN_NARROW);
            if let Some(tag) = ui.push_id(path, |ui| input.show_deferred(ui, &record.tag)).inner {
                edit = Some(Edit::SetRecord { path: path.clone(), record: Record { tag, ..(*record).clone() } });
            }
            let remove = Button::icon_only(icons::ICON_DELETE, "Delete this record type").enabled(records.len() > 1);
            if remove.clicked(ui) {
                edit = Some(Edit::Delete(vec![path.clone()]));
            }
        }
        let lines = self.lines.iter().flatten().flatten();
        let strays: Vec<&SampleLine> = lines.filter(|line| line.tag.is_none() && !line.is_header).collect();
        if Button::new("Add record type").icon(icons::ICON_ADD).clicked(ui) {
            let length = records.iter().map(|(_, record)| record.tag.chars().count()).max().unwrap_or(0);
            let tag: String = strays.first().iter().flat_map(|line| line.columns.chars().take(length)).collect();
            let name = format!("R{}", tag.replace(|letter: char| !letter.is_alphanumeric(), ""));
            let record = Record { tag, ..Record::new(name, vec![Item::Field(Field::new("column1"))]) };
            let (parent, index) = (source.clone(), port.records.len());
            edit = Some(Edit::InsertItems { parent, index, items: vec![Item::Record(record)] });
            self.record = records.len();
        }
        if let Some(first) = strays.first() {
            let text = format!("{} without a type, from line {}", counted(strays.len() as u64, "line"), first.number);
            ui.colored_label(colors(ui).amber, text);
        }
        edit
    }
}

/// The field as it is after a change.
fn field_tools(ui: &mut Ui, field: &Field) -> Option<Field> {
    let (mut changed, mut kind) = (field.clone(), field.kind);
    if let Some(name) = TextInput::new("Field name").width(size::INPUT_SMALL).show_deferred(ui, &field.name) {
        changed.name = name;
    }
    if dropdown(ui, "Field type", size::INPUT_SMALL, &mut kind, forms::type_choices(Side::Source, field.kind)) {
        forms::retype(&mut changed, kind);
    }
    if changed.kind.is_some_and(Type::is_temporal) {
        let input = TextInput::new("Field mask").hint("yyyymmdd").mono().width(size::INPUT_SMALL);
        input.show_deferred(ui, &field.format).into_iter().for_each(|mask| changed.format = mask);
    } else {
        let usual = (1..=USUAL_IMPLIED).chain(field.implied.filter(|own| !(1..=USUAL_IMPLIED).contains(own)));
        let places = usual.map(|places| (Some(places), counted(places.into(), "implied decimal")));
        let choices = std::iter::once((None, "No implied decimals".into())).chain(places);
        let width = size::INPUT_SMALL + size::GUTTER;
        if dropdown(ui, "Implied decimals", width, &mut changed.implied, choices) && changed.implied.is_some() {
            (changed.kind, changed.format) = (Some(Type::Decimal), String::new());
        }
    }
    (changed != *field).then_some(changed)
}

/// The ruler for a source of the open map. Each change is an edit of its own.
pub struct RulerDialog {
    source: NodePath,
    ruler: Ruler,
}

impl RulerDialog {
    /// Opens at the record that is at `path`, or that holds it.
    pub fn new(path: &NodePath, work: &Workspace) -> Self {
        let nodes = work.map().descendants(&path.root());
        let records = nodes.iter().filter(|(_, node)| matches!(node, Node::Record(_))).enumerate();
        let record = records.filter(|(_, (record, _))| record.contains(path)).last().map_or(0, |(number, _)| number);
        Self { source: path.root(), ruler: Ruler { record, ..Ruler::default() } }
    }
}

impl Dialog for RulerDialog {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        let mut is_done = false;
        let escaped = DialogFrame::new("Column breaks", size::DIALOG_LARGE).show(
            ctx,
            &mut is_done,
            |ui, _| self.ruler.show(ui, work, &self.source).into_iter().for_each(|edit| out.edit(edit)),
            |ui, is_done| *is_done = Button::new("Done").primary().clicked(ui),
        );
        !(escaped || is_done)
    }
}
