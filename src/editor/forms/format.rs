//! Each format's settings.

use egui::Ui;

use crate::editor::theme::size;
use crate::editor::widgets::{TextInput, check_box, dropdown, form_row};
use crate::map::{Delimited, Format, LineEnd, Side};

pub fn format_settings(ui: &mut Ui, format: &mut Format, side: Side) {
    match format {
        Format::Delimited(settings) => delimited(ui, settings, side),
        _ => {}
    }
}

/// One of the usual characters, or another that is typed beside the list.
fn character(ui: &mut Ui, name: &str, value: &mut Option<char>, usual: &[(Option<char>, &str)]) {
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

fn delimited(ui: &mut Ui, settings: &mut Delimited, side: Side) {
    let unset = |written: &'static str| if side == Side::Source { "Found in the file" } else { written };
    let delimiters = [
        (None, unset("Default (comma)")),
        (Some(','), "Comma"),
        (Some(';'), "Semicolon"),
        (Some('\t'), "Tab"),
        (Some('|'), "Bar"),
    ];
    character(ui, "Delimiter", &mut settings.delimiter, &delimiters);
    let mut quote = Some(settings.quote);
    character(ui, "Quote", &mut quote, &[(Some('"'), "Double"), (Some('\''), "Single")]);
    settings.quote = quote.unwrap_or(settings.quote);
    form_row(ui, "Decimal mark", |ui| {
        let marks = [(None, unset("Default (point)")), (Some('.'), "Point"), (Some(','), "Comma")];
        dropdown(ui, "Decimal mark", f32::INFINITY, &mut settings.decimal, marks);
    });
    form_row(ui, "Encoding", |ui| {
        if let Some(text) = TextInput::new("Encoding").hint("UTF-8").show_deferred(ui, &settings.encoding) {
            settings.encoding = text.trim().into();
        }
    });
    form_row(ui, "Null is spelled", |ui| {
        TextInput::new("Null is spelled").hint("An empty cell").show(ui, &mut settings.null)
    });
    if side == Side::Target {
        form_row(ui, "Line end", |ui| {
            let ends = [(LineEnd::Lf, "LF (Unix)"), (LineEnd::CrLf, "CR LF (Windows)")];
            dropdown(ui, "Line end", f32::INFINITY, &mut settings.line_end, ends);
        });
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
        (Format::Memory, "Memory, for another pass"),
    ];
    let offered = all
        .map(|(other, text)| (own(other), text))
        .into_iter()
        .filter(|(other, _)| side == Side::Target || !other.is_memory());
    let offered: Vec<_> = offered.collect();
    form_row(ui, "Format", |ui| dropdown(ui, "Format", f32::INFINITY, format, offered))
}
