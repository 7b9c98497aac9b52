//! The parts of a pane: its header, its margins, and what it says when empty.

use egui::{Align, Color32, Frame, Label, Layout, Margin, Rect, Ui, UiBuilder, vec2};

use super::{Button, paint_text, styled};
use crate::editor::theme::{self, colors, font, size};

/// Lays `content` out in `rect`, clipped to it, and takes no room from `ui`.
pub fn inside<R>(ui: &mut Ui, name: &str, rect: Rect, layout: Layout, content: impl FnOnce(&mut Ui) -> R) -> R {
    let mut child = ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect).layout(layout));
    child.shrink_clip_rect(rect.expand(size::UNDERLINE));
    content(&mut child)
}

/// Takes a strip of the pane's whole width, with no gap after it.
pub fn strip(ui: &mut Ui, height: f32) -> Rect {
    let rect = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), height));
    let gap = std::mem::take(&mut ui.spacing_mut().item_spacing.y);
    ui.advance_cursor_after_rect(rect);
    ui.spacing_mut().item_spacing.y = gap;
    rect
}

pub fn padded<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    Frame::new().inner_margin(Margin::symmetric(size::PAD as i8, size::GAP as i8)).show(ui, content).inner
}

/// A section's title.
pub fn caption(ui: &mut Ui, text: &str) {
    ui.label(styled(text.to_uppercase(), font::caption(), colors(ui).muted));
}

/// A pane's title and a note on it. `tools` are laid out from the right edge leftwards.
pub fn pane_header<R>(ui: &mut Ui, title: &str, note: &str, tools: impl FnOnce(&mut Ui) -> R) -> R {
    pane_header_of_height(ui, size::PANE_HEADER, title, note, tools)
}

pub fn pane_header_of_height<R>(
    ui: &mut Ui,
    height: f32,
    title: &str,
    note: &str,
    tools: impl FnOnce(&mut Ui) -> R,
) -> R {
    let rect = strip(ui, height).shrink2(vec2(size::PAD, 0.0));
    let (result, tools_left) =
        inside(ui, "header", rect, Layout::right_to_left(Align::Center), |ui| (tools(ui), ui.cursor().right()));
    let (colors, rect) = (colors(ui), rect.with_max_x(tools_left));
    let title = paint_text(ui, rect, Align::Min, &title.to_uppercase(), font::caption(), colors.muted);
    paint_text(ui, rect.with_min_x(title.right() + size::PAD), Align::Min, note, font::small(), colors.faint);
    result
}

/// Fills the rest of a pane with what to do next. Returns whether the button, if there is one, was clicked.
pub fn empty_state(ui: &mut Ui, title: &str, advice: &str, button: Option<&str>) -> bool {
    let (colors, room) = (colors(ui), ui.available_rect_before_wrap());
    ui.advance_cursor_after_rect(room);
    let height = size::ROW * if button.is_some() { 3.5 } else { 2.0 };
    let width = size::DIALOG_SMALL.x.min(room.width() - 2.0 * size::PAD).max(0.0);
    let rect = Rect::from_center_size(room.center(), vec2(width, height.min(room.height()))).with_max_y(room.bottom());
    inside(ui, "empty", rect, Layout::top_down(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
        ui.label(styled(title, font::strong(), colors.muted));
        ui.add(Label::new(styled(advice, font::small(), colors.faint)).wrap());
        ui.add_space(size::GAP_SMALL);
        button.is_some_and(|text| Button::new(text).clicked(ui))
    })
}

/// A message on a wash of its colour, as wide as the room left.
pub fn notice(ui: &mut Ui, text: &str, color: Color32) {
    Frame::new().fill(theme::tint(color)).corner_radius(size::RADIUS).inner_margin(size::GAP).show(ui, |ui| {
        ui.take_available_width();
        ui.add(Label::new(styled(text, font::small(), color)).wrap().selectable(true));
    });
}
