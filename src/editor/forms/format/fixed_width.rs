use egui::Ui;

use super::{decimal_mark, encoding, line_end};
use crate::editor::widgets::{check_box, dropdown, form_row};
use crate::map::{FixedWidth, Side, WidthUnit};

pub fn settings(ui: &mut Ui, settings: &mut FixedWidth, side: Side) {
    form_row(ui, "Widths count", |ui| {
        let units = [(WidthUnit::Characters, "Characters"), (WidthUnit::Bytes, "Bytes")];
        dropdown(ui, "Widths count", f32::INFINITY, &mut settings.unit, units);
    });
    decimal_mark(ui, &mut settings.decimal, side);
    encoding(ui, &mut settings.encoding, "UTF-8");
    if side == Side::Target {
        line_end(ui, &mut settings.line_end);
    }
    form_row(ui, "", |ui| check_box(ui, "Has a header line", &mut settings.header));
}
