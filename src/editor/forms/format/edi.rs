use egui::Ui;

use super::encoding;
use crate::editor::widgets::{TextInput, check_box, dropdown, explained_row, form_row};
use crate::map::{Edi, SegmentBreak, Side, Standard};

pub fn settings(ui: &mut Ui, standard: Standard, settings: &mut Edi, side: Side) {
    let (usual, order, charset) = match standard {
        Standard::Edifact => (":+.? '", "As in a UNA", "As the UNB names, else UTF-8"),
        Standard::X12 => ("*>^~", "Element, component, repetition, segment", "UTF-8"),
    };
    let sentence =
        if side == Side::Source { format!("{order}. The file's own come first.") } else { format!("{order}.") };
    let input = TextInput::new("Separators").hint(usual).mono();
    if let Some(text) = explained_row(ui, "Separators", &sentence, |ui| input.show_deferred(ui, &settings.separators)) {
        settings.separators = text;
    }
    encoding(ui, &mut settings.encoding, charset);
    if side == Side::Source {
        form_row(ui, "", |ui| check_box(ui, "Check the trailers", &mut settings.check_counts))
            .on_hover_text("A wrong count or reference is an error, and so is a missing trailer.");
        return;
    }
    let breaks =
        [(SegmentBreak::Lf, "LF (Unix)"), (SegmentBreak::CrLf, "CR LF (Windows)"), (SegmentBreak::NoBreak, "None")];
    form_row(ui, "Line end", |ui| dropdown(ui, "Line end", f32::INFINITY, &mut settings.line_end, breaks));
}
