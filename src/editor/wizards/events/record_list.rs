//! The target records as a list to choose from.

use egui::{Align, Response};

use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{GridRow, counted, paint_check, paint_text};
use crate::map::{Map, NodePath};

use super::choices::node_label;

/// Draws a record's row, with its fields' names for a reminder. `ticked` gives it a check box.
pub fn record_row(row: &mut GridRow<'_>, map: &Map, path: &NodePath, selected: bool, ticked: Option<bool>) -> Response {
    let (colors, label) = (colors(row.ui), node_label(map, path));
    let response = match ticked {
        Some(ticked) => check_row(row, &label, ticked, true),
        None => row.interact(&format!("Target record {label}"), selected),
    };
    let Some((record, port)) = map.record(path).zip(map.port(path)) else { return response };
    let cell = row.cell(0);
    let indent = if ticked.is_some() { size::CHECK + size::GAP } else { 0.0 };
    let (left, right) = cell.with_min_x(cell.left() + indent).split_left_right_at_fraction(0.4);
    paint_text(row.ui, left, Align::Min, &label, font::strong(), colors.text);
    let address = map.address(path);
    let events = map.events.iter().filter(|event| event.to == address).count();
    let note = format!("{} · {}", port.format.label(), counted(events as u64, "event"));
    let note = paint_text(row.ui, right, Align::Max, &note, font::small(), colors.faint);
    let fields: Vec<_> = record.fields().take(20).map(|field| field.name.as_str()).collect();
    paint_text(
        row.ui,
        right.with_max_x(note.left() - size::PAD),
        Align::Min,
        &fields.join(", "),
        font::small(),
        colors.muted,
    );
    response
}

/// A row that is a check box.
pub fn check_row(row: &mut GridRow<'_>, name: &str, ticked: bool, enabled: bool) -> Response {
    let ui = &*row.ui;
    let response = ui.interact(row.rect, row.id, if enabled { egui::Sense::click() } else { egui::Sense::hover() });
    response.widget_info(|| egui::WidgetInfo::selected(egui::Role::CheckBox, enabled, ticked, name));
    if enabled && (response.hovered() || response.has_focus()) {
        ui.painter().rect_filled(row.highlight(), size::RADIUS_SMALL, colors(ui).band);
    }
    let mut ui = row.ui.new_child(egui::UiBuilder::new());
    if !enabled {
        ui.disable();
    }
    paint_check(&ui, row.cell(0).left_center(), ticked, response.hovered());
    response
}

pub fn toggle<T: PartialEq>(list: &mut Vec<T>, entry: T) {
    match list.iter().position(|known| *known == entry) {
        Some(index) => drop(list.remove(index)),
        None => list.push(entry),
    }
}
