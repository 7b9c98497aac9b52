use egui::Ui;

use super::encoding;
use crate::editor::widgets::{check_box, form_row};
use crate::map::{Json, Side};

pub fn settings(ui: &mut Ui, settings: &mut Json, side: Side) {
    encoding(ui, &mut settings.encoding, "UTF-8");
    if side == Side::Target {
        form_row(ui, "", |ui| check_box(ui, "Compact", &mut settings.compact))
            .on_hover_text("Writes no line breaks or indentation.");
    }
}
