//! Text, icons and badges, painted into a given rectangle.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align, Align2, Color32, FontId, Label, Pos2, Rect, Response, RichText, Ui};

use crate::editor::theme::{self, Icon, colors, font, size};
use crate::value::Type;

/// No cell is wide enough for more, and laying out a huge value would stall the frame.
const LONGEST_LINE: usize = 400;

pub fn styled(text: impl Into<String>, font: FontId, color: Color32) -> RichText {
    RichText::new(text).font(font).color(color)
}

/// A quiet sentence that wraps.
pub fn hint(ui: &mut Ui, text: &str) -> Response {
    ui.add(Label::new(styled(text, font::small(), colors(ui).muted)).wrap())
}

/// Paints one line, centred vertically and cut with an ellipsis. Returns where it went.
pub fn paint_job(ui: &Ui, rect: Rect, align: Align, mut job: LayoutJob) -> Rect {
    job.wrap = TextWrapping::truncate_at_width(rect.width().max(0.0));
    job.break_on_newline = false;
    let galley = ui.painter().layout_job(job);
    let placed = Align2([align, Align::Center]).align_size_within_rect(galley.size(), rect);
    if rect.width() > size::GAP {
        ui.painter().galley(placed.min, galley, colors(ui).text);
    }
    placed
}

pub fn paint_text(ui: &Ui, rect: Rect, align: Align, text: &str, font: FontId, color: Color32) -> Rect {
    let line = text.chars().take(LONGEST_LINE).map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    paint_job(ui, rect, align, LayoutJob::simple_singleline(line, font, color))
}

pub fn paint_icon(ui: &Ui, center: Pos2, icon: Icon, color: Color32) {
    ui.painter().text(center, Align2::CENTER_CENTER, icon.codepoint, font::icon(), color);
}

/// Paints a badge that starts at `left_center`, and returns where it went.
pub fn badge(ui: &Ui, left_center: Pos2, text: &str, color: Color32) -> Rect {
    let galley = ui.painter().layout_no_wrap(text.into(), font::badge(), color);
    let width = size::BADGE.x.max(galley.size().x + size::GAP_SMALL);
    let rect = Align2::LEFT_CENTER.anchor_size(left_center, egui::vec2(width, size::BADGE.y));
    ui.painter().rect_filled(rect, size::RADIUS_SMALL, theme::tint(color));
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, color);
    rect
}

pub fn type_badge(ui: &Ui, left_center: Pos2, kind: Option<Type>) -> Rect {
    let colors = colors(ui);
    let (text, color) = match kind {
        Some(Type::Text) => ("abc", colors.string),
        Some(Type::Integer) => ("123", colors.accent),
        Some(Type::Decimal) => ("1.0", colors.accent),
        Some(Type::Float) => ("1e3", colors.accent),
        Some(Type::Boolean) => ("y/n", colors.violet),
        Some(Type::Date) => ("day", colors.amber),
        Some(Type::Time) => ("time", colors.amber),
        Some(Type::DateTime) => ("d+t", colors.amber),
        None => ("any", colors.muted),
    };
    badge(ui, left_center, text, color)
}
