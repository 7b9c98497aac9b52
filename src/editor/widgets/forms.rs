//! The parts of a dialog's page: sections, boxed lists with their tools, and rows that explain themselves.

use egui::{Align, Context, Layout, Response, StrokeKind, Ui, vec2};

use super::{Answer, Button, ExpressionInput, Question, Step, form_row, hint, inside, paint_text, strip};
use crate::editor::theme::{colors, font, icons, size};
use crate::engine::Checked;
use crate::map::Place;

/// Divides the rest of `ui`: `pane` draws the left part (`Align::Min`), which takes `share` of it, then the right.
pub fn side_by_side(ui: &mut Ui, share: f32, mut pane: impl FnMut(&mut Ui, Align)) {
    let room = ui.available_rect_before_wrap();
    let (left, right) = room.split_left_right_at_x((room.left() + room.width() * share).round());
    let gap = size::PAD_LARGE / 2.0;
    inside(ui, "left", left.with_max_x(left.right() - gap), Layout::top_down(Align::Min), |ui| pane(ui, Align::Min));
    inside(ui, "right", right.with_min_x(right.left() + gap), Layout::top_down(Align::Min), |ui| pane(ui, Align::Max));
    ui.advance_cursor_after_rect(room);
}

/// A section's title. `tools` are laid out from the right edge leftwards.
pub fn section<R>(ui: &mut Ui, title: &str, tools: impl FnOnce(&mut Ui) -> R) -> R {
    let rect = strip(ui, size::CONTROL);
    ui.add_space(size::GAP_SMALL);
    paint_text(ui, rect, Align::Min, &title.to_uppercase(), font::caption(), colors(ui).muted);
    inside(ui, title, rect, Layout::right_to_left(Align::Center), tools)
}

/// An outlined area for a list.
pub fn boxed<R>(ui: &mut Ui, height: f32, content: impl FnOnce(&mut Ui) -> R) -> R {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height.max(0.0)));
    ui.painter().rect_stroke(rect, size::RADIUS, (size::HAIRLINE, colors(ui).border), StrokeKind::Inside);
    let inner = rect.shrink2(vec2(size::HAIRLINE, size::GAP_SMALL)).with_max_y(rect.bottom());
    inside(ui, "box", inner, Layout::top_down(Align::Min), |ui| {
        ui.shrink_clip_rect(rect.shrink(size::HAIRLINE));
        content(ui)
    })
}

/// A form's row with a sentence under its control.
pub fn explained_row<R>(ui: &mut Ui, label: &str, sentence: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    form_row(ui, label, |ui| {
        let column = ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = size::UNDERLINE;
            let result = control(ui);
            if !sentence.is_empty() {
                hint(ui, sentence);
            }
            result
        });
        column.inner
    })
}

/// An expression, with the button that opens it in the script editor. Returns whether that was clicked.
pub fn script_row(ui: &mut Ui, name: &str, checked: &Checked, place: &Place, text: &mut String) -> bool {
    let row = ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = size::GAP_SMALL;
        ExpressionInput::new(name, checked, place)
            .width(ui.available_width() - size::CONTROL - size::GAP_SMALL)
            .show(ui, text);
        let name = format!("Build Expression for {}…", name.to_lowercase());
        Button::new("").icon(icons::ICON_FUNCTION).name(&name).clicked(ui)
    });
    row.inner
}

/// A button with an arrow at its right, in a row that is laid out from the right.
pub fn split_button(ui: &mut Ui, button: Button<'_>, arrow: &str) -> (Response, Response) {
    let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, size::UNDERLINE);
    let arrow = Button::new("").icon(icons::ICON_KEYBOARD_ARROW_DOWN).name(arrow).show(ui);
    ui.spacing_mut().item_spacing.x = gap;
    (button.show(ui), arrow)
}

/// What the tools of a list ask for its chosen row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListChange {
    Copy,
    Up,
    Down,
    Delete,
}

impl ListChange {
    fn fits(self, row: usize, len: usize) -> bool {
        row < len && !(self == Self::Up && row == 0) && !(self == Self::Down && row + 1 == len)
    }

    /// `row` follows the entry, or its copy.
    pub fn apply<T: Clone>(self, list: &mut Vec<T>, row: &mut usize) {
        if !self.fits(*row, list.len()) {
            return;
        }
        let entry = if self == Self::Copy { list[*row].clone() } else { list.remove(*row) };
        *row = match self {
            Self::Copy | Self::Down => *row + 1,
            Self::Up => *row - 1,
            Self::Delete => return *row = (*row).min(list.len().saturating_sub(1)),
        };
        list.insert(*row, entry);
    }
}

/// Up, down and delete, in a row that is laid out from the right.
pub fn list_order_tools(ui: &mut Ui, noun: &str, row: usize, len: usize) -> Option<ListChange> {
    tools(ui, noun, row, len, &[ListChange::Delete, ListChange::Down, ListChange::Up])
}

/// As [`list_order_tools`], and copy.
pub fn list_tools(ui: &mut Ui, noun: &str, row: usize, len: usize) -> Option<ListChange> {
    tools(ui, noun, row, len, &[ListChange::Delete, ListChange::Down, ListChange::Up, ListChange::Copy])
}

fn tools(ui: &mut Ui, noun: &str, row: usize, len: usize, changes: &[ListChange]) -> Option<ListChange> {
    let (gap, mut asked) = (std::mem::take(&mut ui.spacing_mut().item_spacing.x), None);
    for change in changes {
        let (icon, name) = match change {
            ListChange::Copy => (icons::ICON_CONTENT_COPY, format!("Copy this {noun}")),
            ListChange::Up => (icons::ICON_ARROW_UPWARD, format!("Move this {noun} up")),
            ListChange::Down => (icons::ICON_ARROW_DOWNWARD, format!("Move this {noun} down")),
            ListChange::Delete => (icons::ICON_DELETE, format!("Delete this {noun}")),
        };
        if Button::icon_only(icon, &name).enabled(change.fits(row, len)).clicked(ui) {
            asked = Some(*change);
        }
    }
    ui.spacing_mut().item_spacing.x = gap;
    ui.add_space(gap);
    asked
}

/// Asks before Escape, which is easily pressed once too often, throws away a dialog's changes.
#[derive(Default)]
pub struct EscapeGuard {
    is_asking: bool,
}

impl EscapeGuard {
    /// Returns the step to take in the place of `step`.
    pub fn pass(&mut self, ctx: &Context, step: Step, has_changes: bool) -> Step {
        let is_escape = step == Step::Cancel && !ctx.input(|input| input.pointer.any_click());
        self.is_asking |= is_escape && has_changes;
        if !self.is_asking {
            return step;
        }
        let (title, text) = ("Discard the changes?", "What you entered in this window is not in the map yet.");
        let answer = Question { title, text, choices: &["Discard"], decline: "Keep editing" }.show(ctx);
        self.is_asking = answer.is_none();
        if matches!(answer, Some(Answer::Chose(_))) { Step::Cancel } else { Step::Stay }
    }
}

/// Whether `text` holds every word of `search`, in any letter case.
pub fn matches_search(text: &str, search: &str) -> bool {
    let text = text.to_lowercase();
    search.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

/// `Fire at end` for `fire_at_end`.
pub fn key_title(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
