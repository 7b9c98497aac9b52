//! Each format's settings.

mod edi;
mod excel;
mod fixed_width;
mod json;
mod xml;

use egui::Ui;

use crate::editor::theme::size;
use crate::editor::widgets::{TextInput, check_box, dropdown, form_row};
use crate::map::{Delimited, Format, LineEnd, Side, Standard};

pub fn format_settings(ui: &mut Ui, format: &mut Format, side: Side) {
    match format {
        Format::Delimited(settings) => delimited(ui, settings, side),
        Format::Edifact(settings) => edi::settings(ui, Standard::Edifact, &mut settings.0, side),
        Format::X12(settings) => edi::settings(ui, Standard::X12, &mut settings.0, side),
        Format::FixedWidth(settings) => fixed_width::settings(ui, settings, side),
        Format::Json(settings) => json::settings(ui, settings, side),
        Format::JsonLines(settings) => encoding(ui, &mut settings.encoding, "UTF-8"),
        Format::Xml(settings) => xml::settings(ui, settings, side),
        Format::Excel(settings) => excel::settings(ui, settings, side),
        _ => {}
    }
}

/// One of the usual characters, or another that is typed beside the list.
pub fn character(ui: &mut Ui, name: &str, value: &mut Option<char>, usual: &[(Option<char>, &str)]) {
    form_row(ui, name, |ui| {
        let other = value.filter(|_| usual.iter().all(|(known, _)| known != value));
        let width = ui.available_width() - other.map_or(0.0, |_| size::COLUMN_TINY + size::GAP);
        dropdown(ui, name, width, value, usual.iter().copied().chain([(other.or(Some('~')), "Another")]));
        let Some(other) = other else { return };
        let mut text = other.to_string();
        if TextInput::new(&format!("{name} character")).mono().show(ui, &mut text).changed() {
            *value = text.replacen(other, "", 1).chars().last().or(*value);
        }
    });
}

/// What a setting that is left open is called.
fn unset(written: &'static str, side: Side) -> &'static str {
    if side == Side::Source { "Found in the file" } else { written }
}

fn decimal_mark(ui: &mut Ui, decimal: &mut Option<char>, side: Side) {
    let marks = [(None, unset("Default (point)", side)), (Some('.'), "Point"), (Some(','), "Comma")];
    form_row(ui, "Decimal mark", |ui| dropdown(ui, "Decimal mark", f32::INFINITY, decimal, marks));
}

fn encoding(ui: &mut Ui, encoding: &mut String, default: &str) {
    if let Some(text) =
        form_row(ui, "Encoding", |ui| TextInput::new("Encoding").hint(default).show_deferred(ui, encoding))
    {
        *encoding = text.trim().into();
    }
}

fn line_end(ui: &mut Ui, line_end: &mut LineEnd) {
    let ends = [(LineEnd::Lf, "LF (Unix)"), (LineEnd::CrLf, "CR LF (Windows)")];
    form_row(ui, "Line end", |ui| dropdown(ui, "Line end", f32::INFINITY, line_end, ends));
}

fn delimited(ui: &mut Ui, settings: &mut Delimited, side: Side) {
    let delimiters = [
        (None, unset("Default (comma)", side)),
        (Some(','), "Comma"),
        (Some(';'), "Semicolon"),
        (Some('\t'), "Tab"),
        (Some('|'), "Bar"),
    ];
    character(ui, "Delimiter", &mut settings.delimiter, &delimiters);
    let mut quote = Some(settings.quote);
    character(ui, "Quote", &mut quote, &[(Some('"'), "Double"), (Some('\''), "Single")]);
    settings.quote = quote.unwrap_or(settings.quote);
    decimal_mark(ui, &mut settings.decimal, side);
    encoding(ui, &mut settings.encoding, "UTF-8");
    form_row(ui, "Null is spelled", |ui| {
        TextInput::new("Null is spelled").hint("An empty cell").show(ui, &mut settings.null)
    });
    if side == Side::Target {
        line_end(ui, &mut settings.line_end);
    }
    form_row(ui, "", |ui| check_box(ui, "Has a header row", &mut settings.header));
    if side == Side::Target {
        form_row(ui, "", |ui| check_box(ui, "For a spreadsheet", &mut settings.for_spreadsheet))
            .on_hover_text("Writes a byte order mark, and guards text that would run as a formula.");
    }
}

/// Returns whether another format was chosen. Only a target can be kept in memory.
pub fn format_choice(ui: &mut Ui, format: &mut Format, side: Side) -> bool {
    let own = |other: Format| if other.label() == format.label() { format.clone() } else { other };
    let all = [
        (Format::default(), "Delimited (CSV)"),
        (Format::FixedWidth(Default::default()), "Fixed width"),
        (Format::Json(Default::default()), "JSON"),
        (Format::JsonLines(Default::default()), "JSON Lines"),
        (Format::Xml(Default::default()), "XML"),
        (Format::Excel(Default::default()), "Excel"),
        (Format::Edifact(Default::default()), "EDIFACT"),
        (Format::X12(Default::default()), "X12"),
        (Format::Database(Default::default()), "Database"),
        (Format::Memory, "Memory, for another pass"),
    ];
    let offered = all
        .map(|(other, text)| (own(other), text))
        .into_iter()
        .filter(|(other, _)| side == Side::Target || !other.is_memory());
    let offered: Vec<_> = offered.collect();
    form_row(ui, "Format", |ui| dropdown(ui, "Format", f32::INFINITY, format, offered))
}
