//! Dividing room between panes, and the handles that move the division.

use egui::{CursorIcon, Rangef, Rect, Role, Sense, Ui, WidgetInfo};

use crate::editor::theme::{colors, size};

/// The point at `share` of `span`, with `least` left on both sides where there is that much.
fn position(span: Rangef, share: f32, least: f32) -> f32 {
    span.shrink(least.min(span.span() / 2.0 - size::HAIRLINE)).clamp(span.min + span.span() * share).round()
}

pub fn rows(room: Rect, share: f32) -> (Rect, Rect) {
    room.split_top_bottom_at_y(position(room.y_range(), share, size::PANE_MIN.y))
}

pub fn columns(room: Rect, share: f32) -> (Rect, Rect) {
    room.split_left_right_at_x(position(room.x_range(), share, size::PANE_MIN.x))
}

pub fn row_handle(ui: &Ui, name: &str, room: Rect, y: f32, share: &mut f32) {
    let line = Rect::from_x_y_ranges(room.x_range(), y..=y);
    if let Some(pointer) = handle(ui, name, line, CursorIcon::ResizeVertical) {
        *share = ((pointer.y - room.top()) / room.height()).clamp(0.0, 1.0);
    }
}

pub fn column_handle(ui: &Ui, name: &str, room: Rect, x: f32, share: &mut f32) {
    let line = Rect::from_x_y_ranges(x..=x, room.y_range());
    if let Some(pointer) = handle(ui, name, line, CursorIcon::ResizeHorizontal) {
        *share = ((pointer.x - room.left()) / room.width()).clamp(0.0, 1.0);
    }
}

/// Returns where the pointer is while it drags the line.
fn handle(ui: &Ui, name: &str, line: Rect, cursor: CursorIcon) -> Option<egui::Pos2> {
    let response = ui.interact(line.expand(size::UNDERLINE), ui.make_persistent_id(name), Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, name));
    let color = if response.hovered() || response.dragged() { colors(ui).accent } else { colors(ui).border };
    ui.painter().line_segment([line.min, line.max], (size::HAIRLINE, color));
    let response = response.on_hover_and_drag_cursor(cursor);
    response.interact_pointer_pos().filter(|_| response.dragged())
}
