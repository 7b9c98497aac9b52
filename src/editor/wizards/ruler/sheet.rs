//! Paints the fields' names, the scale and the lines, and finds what was clicked.

use egui::{
    Align, Align2, CursorIcon, EventFilter, Key, Rect, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2,
};

use crate::edit::Span;
use crate::editor::theme::{self, colors, font, size};
use crate::editor::widgets::{count, paint_text};
use crate::formats::fixed_width::SampleLine;

/// Columns to the right of the longest line, where a break can still be set.
const SPARE_COLUMNS: usize = 4;

pub enum Gesture {
    /// The break after this many columns.
    Toggle(usize),
    Select(usize),
}

#[derive(Default)]
pub struct Sheet {
    /// Where the keyboard would set a break.
    caret: usize,
}

/// Where columns lie on the screen.
struct Scale {
    left: f32,
    step: f32,
    columns: usize,
}

impl Scale {
    fn x(&self, column: usize) -> f32 {
        self.left + column.min(self.columns) as f32 * self.step
    }

    fn nearest(&self, x: f32) -> usize {
        (((x - self.left) / self.step).round() as usize).min(self.columns)
    }
}

impl Sheet {
    pub fn show(&mut self, ui: &mut Ui, lines: &[&SampleLine], spans: &[Span], selected: usize) -> Option<Gesture> {
        let digits = ui.painter().layout_no_wrap("0".repeat(100), font::mono(), colors(ui).text);
        let step = digits.size().x / 100.0;
        let longest = lines.iter().map(|line| line.columns.chars().count()).max().unwrap_or(0);
        let columns = longest.max(spans.last().map_or(0, |last| last.end.unwrap_or(last.start))) + SPARE_COLUMNS;
        let head = 2.0 * size::ROW;
        let area = ScrollArea::both().id_salt("ruler").auto_shrink(false).animated(false);
        let shown = area.show_viewport(ui, |ui, view| {
            let origin = ui.max_rect().min;
            let height = head + lines.len() as f32 * size::CODE_LINE + size::GAP;
            ui.set_min_size(vec2(size::GUTTER + size::GAP + columns as f32 * step, height));
            let scale = Scale { left: origin.x + size::GUTTER + size::GAP, step, columns };
            let view = view.translate(origin.to_vec2());
            let (names, below) = view.split_top_bottom_at_y(view.top() + size::ROW);
            let (ticks, body) = below.split_top_bottom_at_y(below.top() + size::ROW);

            let top = |row: usize| origin.y + head + row as f32 * size::CODE_LINE;
            let first = ((body.top() - top(0)) / size::CODE_LINE) as usize;
            for (row, line) in lines.iter().enumerate().skip(first).take_while(|(row, _)| top(*row) < body.bottom()) {
                paint_line(ui, &scale, body, top(row) + size::CODE_LINE / 2.0, line);
            }
            ui.painter().rect_filled(ticks, 0, colors(ui).band);
            paint_ticks(ui, &scale, ticks);
            let picked = paint_fields(ui, &scale, names, below, spans, selected);
            let response = ui.interact(below, ui.make_persistent_id("ruler"), Sense::click());
            self.point(ui, &response, &scale, spans).map(Gesture::Toggle).or(picked.map(Gesture::Select))
        });
        shown.inner
    }

    /// Shows the break under the pointer or the caret, and returns it if it was chosen.
    fn point(&mut self, ui: &Ui, response: &Response, scale: &Scale, spans: &[Span]) -> Option<usize> {
        let pointed = response.hover_pos().map(|pointer| scale.nearest(pointer.x));
        if response.has_focus() {
            let arrows = EventFilter { horizontal_arrows: true, ..EventFilter::default() };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
            let [left, right] = [Key::ArrowLeft, Key::ArrowRight].map(|key| ui.input(|input| input.num_presses(key)));
            self.caret = (self.caret + right).saturating_sub(left).min(scale.columns);
            if left + right > 0 {
                ui.scroll_to_rect(
                    Rect::from_x_y_ranges(scale.x(self.caret)..=scale.x(self.caret), response.rect.y_range())
                        .shrink2(vec2(-size::PAD_LARGE, size::ROW)),
                    None,
                );
            }
        }
        let by_pointer = response.interact_pointer_pos().filter(|_| response.clicked());
        self.caret = by_pointer.map_or(self.caret, |pointer| scale.nearest(pointer.x));
        response.widget_info(|| WidgetInfo {
            current_text_value: Some(format!("After column {}", self.caret)),
            ..WidgetInfo::labeled(Role::Slider, true, "Ruler")
        });
        if pointed.is_some() {
            ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
        }
        let caret = response.has_focus().then_some(self.caret);
        for column in pointed.into_iter().chain(caret).filter(|column| *column > 0) {
            let (colors, x) = (colors(ui), scale.x(column));
            let color = if spans.iter().any(|span| span.end == Some(column)) { colors.red } else { colors.green };
            ui.painter().vline(x, response.rect.y_range(), (size::LINK_LIT, color));
            let tab = Align2::CENTER_TOP.anchor_size(pos2(x, response.rect.top()), size::BADGE);
            ui.painter().rect_filled(tab, size::RADIUS_SMALL, color);
            paint_text(ui, tab, Align::Center, &column.to_string(), font::badge(), colors.on_accent);
        }
        response.clicked().then_some(self.caret)
    }
}

fn paint_line(ui: &Ui, scale: &Scale, body: Rect, y: f32, line: &SampleLine) {
    let (colors, painter) = (colors(ui), ui.painter().with_clip_rect(body));
    let color = if line.is_header { colors.muted } else { colors.text };
    painter.text(pos2(scale.left - size::GAP, y), Align2::RIGHT_CENTER, count(line.number), font::mono(), colors.link);
    // Each character is placed by itself, since one from another font has another width.
    let visible = scale.nearest(body.left()).saturating_sub(1)..scale.nearest(body.right()) + 1;
    for (column, letter) in line.columns.chars().enumerate().take(visible.end).skip(visible.start) {
        if letter != ' ' {
            painter.text(pos2(scale.x(column), y), Align2::LEFT_CENTER, letter, font::mono(), color);
        }
    }
}

fn paint_ticks(ui: &Ui, scale: &Scale, rect: Rect) {
    let colors = colors(ui);
    for column in scale.nearest(rect.left())..=scale.nearest(rect.right()) {
        let (x, length) = (scale.x(column), if column % 5 == 0 { size::GAP } else { size::GAP_SMALL });
        ui.painter().vline(x, rect.bottom() - length..=rect.bottom(), (size::HAIRLINE, colors.link));
        if column % 10 == 0 && column > 0 {
            let at = pos2(x, rect.top() + size::UNDERLINE);
            ui.painter().text(at, Align2::CENTER_TOP, column, font::small(), colors.muted);
        }
    }
}

/// Returns the field whose name was clicked.
fn paint_fields(ui: &Ui, scale: &Scale, names: Rect, below: Rect, spans: &[Span], selected: usize) -> Option<usize> {
    let (colors, mut picked) = (colors(ui), None);
    for (index, span) in spans.iter().enumerate() {
        let right = span.end.map_or(below.right().max(scale.x(scale.columns)), |end| scale.x(end));
        let columns = scale.x(span.start)..=right;
        let tab = Rect::from_x_y_ranges(columns.clone(), names.y_range());
        let extent = span.end.map_or("the end".into(), |end| end.to_string());
        let name = format!("{}, columns {} to {extent}", span.field.name, span.start + 1);
        let response = ui.interact(tab, ui.make_persistent_id(("field", index)), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));
        if index == selected {
            ui.painter().rect_filled(Rect::from_x_y_ranges(columns, below.y_range()), 0, theme::tint(colors.accent));
        }
        let fill = match () {
            () if index == selected => colors.selected,
            () if response.hovered() || response.has_focus() => colors.raised_hover,
            () => colors.raised,
        };
        ui.painter().rect_filled(tab.shrink2(vec2(size::HAIRLINE, size::UNDERLINE)), size::RADIUS_SMALL, fill);
        let label = tab.intersect(names).shrink2(vec2(size::GAP_SMALL, 0.0));
        paint_text(ui, label, Align::Min, &span.field.name, font::small(), colors.text);
        if span.end.is_some() {
            ui.painter().vline(right, below.y_range(), (size::HAIRLINE, colors.accent));
        }
        picked = picked.or(response.on_hover_text(name).clicked().then_some(index));
    }
    picked
}
