//! The input for script: highlighted, with completion, the signature of the enclosing call, and problems underlined.

use std::ops::Range;

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::text_edit::TextEditOutput;
use egui::{
    Align2, EventFilter, Id, Margin, Popup, PopupKind, Rect, RectAlign, Response, Shape, TextBuffer, TextEdit, Ui,
    pos2, vec2,
};

use super::expression_completion::{Completer, quoted_names};
use super::expression_text::{append, highlighted, severity_color, signature};
use super::{input_frame, styled};
use crate::editor::theme::{self, colors, font, size};
use crate::engine::{Checked, Problem};
use crate::map::Place;
use crate::script;

/// Edits the text at `place`. Its problems are those of `checked`, which may be a few keys behind.
pub struct ExpressionInput<'a> {
    name: &'a str,
    checked: &'a Checked,
    place: &'a Place,
    id: Option<Id>,
    hint: &'a str,
    width: Option<f32>,
    /// With none, it has one line and Enter leaves it, unless the text has several already.
    height: Option<f32>,
    explains: bool,
    is_bare: bool,
}

impl<'a> ExpressionInput<'a> {
    pub fn new(name: &'a str, checked: &'a Checked, place: &'a Place) -> Self {
        Self { name, checked, place, id: None, hint: "", width: None, height: None, explains: false, is_bare: false }
    }

    pub fn id(self, id: Id) -> Self {
        Self { id: Some(id), ..self }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    pub fn width(self, width: f32) -> Self {
        Self { width: Some(width), ..self }
    }

    /// Without its well, and as high as a tree's row. It says what is wrong in a tip.
    pub fn bare(self) -> Self {
        Self { is_bare: true, explains: true, ..self }
    }

    /// Numbered lines, at least this high.
    pub fn multiline(self, height: f32) -> Self {
        Self { height: Some(height), ..self }
    }

    /// Says what is wrong in a tip, for an input that has no room for a message beside it.
    pub fn with_problem_tip(self) -> Self {
        Self { explains: true, ..self }
    }

    /// `Response::changed` covers an accepted completion too.
    pub fn show(self, ui: &mut Ui, text: &mut String) -> Response {
        let id = self.id.unwrap_or_else(|| ui.make_persistent_id(("expression", self.name)));
        let problems: Vec<&Problem> =
            self.checked.problems.iter().filter(|problem| problem.place == *self.place).collect();
        let mut completer = Completer::begin(ui, id);
        let accepted = completer.accept(ui, text);

        let is_multiline = self.height.is_some() || text.contains('\n') && !self.is_bare;
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
            let mut job = highlighted(ui, text.as_str());
            job.wrap.max_width = if is_multiline { width } else { f32::INFINITY };
            job.break_on_newline = is_multiline;
            if self.height.is_some() {
                job.sections.iter_mut().for_each(|section| section.format.line_height = Some(size::CODE_LINE));
            }
            job.keep_trailing_whitespace = true;
            ui.painter().layout_job(job)
        };
        let edit = match is_multiline {
            true => TextEdit::multiline(text).desired_rows(1),
            false => TextEdit::singleline(text).align(Align2::LEFT_CENTER),
        };
        let keys = EventFilter {
            tab: self.height.is_some() || completer.is_open(),
            escape: completer.is_open(),
            ..edit.get_event_filter()
        };
        let mut frame = input_frame(ui, ui.memory(|memory| memory.has_focus(id)));
        if self.height.is_some() {
            frame.inner_margin = Margin { left: size::GUTTER as i8, ..Margin::same(size::GAP as i8) };
        }
        let output = edit
            .id(id)
            .event_filter(keys)
            .font(font::mono())
            .layouter(&mut layouter)
            .hint_text(styled(self.hint, font::mono(), colors(ui).faint))
            .frame(if self.is_bare { egui::Frame::NONE } else { frame })
            .min_size(vec2(0.0, self.height.unwrap_or(if self.is_bare { size::ROW } else { size::CONTROL })))
            .desired_width(self.width.unwrap_or(ui.available_width()))
            .show(ui);

        let mut response = output.response.response.clone().accessible_name(self.name);
        if self.height.is_some() {
            number_lines(ui, &output);
        }
        let typed = response.changed();
        if typed || accepted {
            response.mark_changed();
            ui.request_repaint();
        } else if self.checked.map().text(self.place) == Some(text) {
            problems.iter().for_each(|problem| underline(ui, &output, text, problem));
        }
        let cursor = output.cursor_range.filter(|_| response.has_focus()).map(|range| byte_of(text, range.primary));
        let anchor = |byte: usize| {
            let caret = output.galley.pos_from_cursor(cursor_at(text, byte)).translate(output.galley_pos.to_vec2());
            let x = response.rect.x_range().clamp(caret.left()) - size::PAD;
            Rect::from_x_y_ranges(x..=x, if is_multiline { caret.y_range() } else { response.rect.y_range() })
        };
        completer.update(text, cursor, typed, |cursor| {
            quoted_names(self.checked.map(), text, cursor)
                .unwrap_or_else(|| self.checked.complete(self.place, text, cursor))
        });
        if let Some(cursor) = cursor {
            let problem = problems.first().copied().filter(|_| self.explains && !completer.is_open());
            tip(ui, id, anchor(cursor), tip_text(ui, text, cursor, problem));
        }
        completer.end(ui, anchor);
        response
    }
}

/// What is selected in the input `id`, in bytes; the end of the text if it has never had the focus.
pub fn selection(ui: &Ui, id: Id, text: &str) -> Range<usize> {
    let range = TextEdit::load_state(ui.ctx(), id).and_then(|state| state.cursor.char_range());
    range.map_or(text.len()..text.len(), |range| {
        let [start, end] = range.sorted_cursors();
        byte_of(text, start)..byte_of(text, end)
    })
}

/// Selects these bytes in the input `id`, and gives it the focus.
pub fn select(ui: &Ui, id: Id, text: &str, bytes: Range<usize>) {
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(cursor_at(text, bytes.start), cursor_at(text, bytes.end))));
    state.store(ui.ctx(), id);
    ui.memory_mut(|memory| memory.request_focus(id));
}

fn byte_of(text: &str, cursor: CCursor) -> usize {
    text.char_indices().nth(cursor.index.0).map_or(text.len(), |(byte, _)| byte)
}

fn cursor_at(text: &str, byte: usize) -> CCursor {
    CCursor::new(text.char_indices().take_while(|(at, _)| *at < byte).count())
}

fn number_lines(ui: &Ui, output: &TextEditOutput) {
    let (mut line, mut starts_line) = (0, true);
    for row in &output.galley.rows {
        let corner = output.galley_pos + vec2(-size::GAP - size::UNDERLINE, row.min_y());
        line += usize::from(starts_line);
        if starts_line && ui.clip_rect().expand(size::CODE_LINE).contains(corner) {
            ui.painter().text(corner, Align2::RIGHT_TOP, line, font::mono(), theme::faded(colors(ui).muted));
        }
        starts_line = row.ends_with_newline;
    }
}

/// A wavy line under the problem's span, or under its first row where it has several.
fn underline(ui: &Ui, output: &TextEditOutput, text: &str, problem: &Problem) {
    let span = problem.span.clone().unwrap_or(0..text.len());
    let [start, end] = [span.start, span.end].map(|byte| output.galley.pos_from_cursor(cursor_at(text, byte)));
    let right = if end.top() > start.top() { output.galley.rect.right() } else { end.left() };
    let steps = ((right - start.left()).max(size::GAP) / size::UNDERLINE) as usize;
    let point = |step: usize| {
        let y = start.bottom() + if step.is_multiple_of(2) { size::HAIRLINE } else { -size::HAIRLINE };
        pos2(start.left() + step as f32 * size::UNDERLINE, y) + output.galley_pos.to_vec2()
    };
    let line = Shape::line((0..=steps).map(point).collect(), (size::HAIRLINE, severity_color(ui, problem.severity)));
    ui.painter().with_clip_rect(output.response.response.rect).add(line);
}

fn tip_text(ui: &Ui, text: &str, cursor: usize, problem: Option<&Problem>) -> LayoutJob {
    let mut job = LayoutJob::default();
    if let Some((function, argument)) = script::call_at(text, cursor) {
        job = signature(ui, function, Some(argument));
        append(&mut job, &format!("\n{}", function.summary), font::small(), colors(ui).muted);
    } else if let Some(problem) = problem {
        append(&mut job, &problem.message, font::small(), severity_color(ui, problem.severity));
    }
    job
}

fn tip(ui: &Ui, id: Id, anchor: Rect, job: LayoutJob) {
    Popup::new(id.with("tip"), ui.ctx().clone(), anchor, ui.layer_id())
        .kind(PopupKind::Tooltip)
        .open(!job.is_empty())
        .interactable(false)
        .align(RectAlign::TOP_START)
        .gap(size::GAP_SMALL)
        .show(|ui| {
            ui.set_max_width(ui.spacing().tooltip_width);
            ui.label(job);
        });
}
