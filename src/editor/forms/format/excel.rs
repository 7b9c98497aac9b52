use egui::Ui;

use crate::editor::widgets::{check_box, form_row};
use crate::map::{Excel, Side};

pub fn settings(ui: &mut Ui, settings: &mut Excel, side: Side) {
    form_row(ui, "", |ui| check_box(ui, "Has a header row", &mut settings.header));
    if side == Side::Source {
        form_row(ui, "", |ui| check_box(ui, "Fill merged cells", &mut settings.fill_merged))
            .on_hover_text("Reads a merged range's value in each of its cells, and not only the first.");
    }
}
