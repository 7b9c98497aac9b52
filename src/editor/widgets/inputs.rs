//! Text inputs, drop-down lists and check boxes, and the rows of a form.

use egui::{
    Align, Frame, Id, Layout, Margin, Popup, Rect, Response, Role, ScrollArea, Sense, StrokeKind, TextEdit, Ui,
    WidgetInfo, pos2, vec2,
};

use super::buttons::focus_ring;
use super::{menu_item, paint_icon, paint_text, styled};
use crate::editor::theme::{colors, font, icons, size};

/// The well around text that is typed.
pub fn input_frame(ui: &Ui, focused: bool) -> Frame {
    let colors = colors(ui);
    Frame::new()
        .fill(colors.sunken)
        .stroke((size::HAIRLINE, if focused { colors.accent } else { colors.border }))
        .corner_radius(size::RADIUS)
        .inner_margin(Margin::symmetric(size::GAP as i8, size::GAP_SMALL as i8))
}

/// As wide as the room left, unless told. Its name must be unique within its `Ui`.
pub struct TextInput<'a> {
    name: &'a str,
    hint: &'a str,
    width: Option<f32>,
    mono: bool,
    is_masked: bool,
    lines: usize,
}

impl<'a> TextInput<'a> {
    pub fn new(name: &'a str) -> Self {
        Self { name, hint: "", width: None, mono: false, is_masked: false, lines: 1 }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    pub fn width(self, width: f32) -> Self {
        Self { width: Some(width), ..self }
    }

    pub fn mono(self) -> Self {
        Self { mono: true, ..self }
    }

    pub fn masked(self) -> Self {
        Self { is_masked: true, ..self }
    }

    pub fn lines(self, lines: usize) -> Self {
        Self { lines, ..self }
    }

    pub fn id(&self, ui: &Ui) -> Id {
        ui.make_persistent_id(("input", self.name))
    }

    pub fn show(self, ui: &mut Ui, text: &mut String) -> Response {
        let id = self.id(ui);
        let font = if self.mono { font::mono() } else { font::body() };
        let edit = match self.lines {
            1 => TextEdit::singleline(text).align(egui::Align2::LEFT_CENTER),
            lines => TextEdit::multiline(text).desired_rows(lines),
        };
        let edit = edit
            .id(id)
            .password(self.is_masked)
            .hint_text(styled(self.hint, font.clone(), colors(ui).faint))
            .font(font)
            .frame(input_frame(ui, ui.memory(|memory| memory.has_focus(id))))
            .min_size(vec2(0.0, size::CONTROL))
            .desired_width(self.width.unwrap_or(ui.available_width()));
        ui.add(edit).accessible_name(self.name)
    }

    /// For a value that must not change with each key: returns the new text on Enter or when the focus leaves.
    pub fn show_deferred(self, ui: &mut Ui, current: &str) -> Option<String> {
        let id = self.id(ui);
        let draft = ui.data_mut(|data| data.remove_temp::<String>(id));
        let mut text = draft.unwrap_or_else(|| current.into());
        if self.show(ui, &mut text).has_focus() {
            if text != current {
                ui.data_mut(|data| data.insert_temp(id, text));
            }
            return None;
        }
        let cancelled = ui.input(|input| input.key_pressed(egui::Key::Escape));
        (!cancelled && text != current).then_some(text)
    }
}

/// A list to choose one value from, as wide as the room left up to `width`. Returns whether `value` changed.
pub fn dropdown<T: PartialEq, S: AsRef<str>>(
    ui: &mut Ui,
    name: &str,
    width: f32,
    value: &mut T,
    choices: impl IntoIterator<Item = (T, S)>,
) -> bool {
    let choices: Vec<(T, S)> = choices.into_iter().collect();
    let shown = choices.iter().find(|(choice, _)| choice == value).map_or("", |(_, text)| text.as_ref());
    let response = dropdown_head(ui, name, width, shown);

    let mut changed = false;
    Popup::menu(&response).show(|ui| {
        ui.set_min_width(response.rect.width() - ui.spacing().menu_margin.sum().x);
        ScrollArea::vertical().max_height(size::LIST_HEIGHT).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (choice, text) in choices {
                if menu_item(ui, text.as_ref(), "", choice == *value).clicked() {
                    changed = choice != *value;
                    *value = choice;
                }
            }
        });
    });
    changed
}

/// A drop-down list as it looks when closed.
pub fn dropdown_head(ui: &mut Ui, name: &str, width: f32, shown: &str) -> Response {
    let colors = colors(ui);
    let (_, rect) = ui.allocate_space(vec2(width.min(ui.available_width()), size::CONTROL));
    let response = ui.interact(rect, ui.make_persistent_id(("dropdown", name)), Sense::click());
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(shown.into()),
        ..WidgetInfo::labeled(Role::ComboBox, ui.is_enabled(), name)
    });
    // A choice by keyboard gives the focus back, so that Tab goes on from here.
    let is_open = Popup::is_id_open(ui.ctx(), Popup::default_response_id(&response));
    let by_keys = ui.data(|data| data.get_temp::<()>(response.id)).is_some();
    if response.clicked() && response.has_focus() {
        ui.data_mut(|data| data.insert_temp(response.id, ()));
    } else if by_keys && !is_open {
        ui.data_mut(|data| data.remove::<()>(response.id));
        response.request_focus();
    }
    let border = if response.hovered() { colors.link } else { colors.border };
    ui.painter().rect(rect, size::RADIUS, colors.sunken, (size::HAIRLINE, border), StrokeKind::Inside);
    focus_ring(ui, &response);
    let text_rect = rect.with_min_x(rect.left() + size::GAP).with_max_x(rect.right() - size::CONTROL);
    paint_text(ui, text_rect, Align::Min, shown, font::body(), colors.text);
    let arrow = pos2(rect.right() - size::CONTROL / 2.0, rect.center().y);
    paint_icon(ui, arrow, icons::ICON_KEYBOARD_ARROW_DOWN, colors.muted);
    response
}

pub fn check_box(ui: &mut Ui, text: &str, value: &mut bool) -> Response {
    let colors = colors(ui);
    let galley = ui.painter().layout_no_wrap(text.into(), font::body(), colors.text);
    let indent = size::CHECK + size::GAP;
    let (rect, mut response) = ui.allocate_exact_size(vec2(indent + galley.size().x, size::ROW), Sense::click());
    if response.clicked() {
        *value = !*value;
        response.mark_changed();
    }
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, ui.is_enabled(), *value, text));
    paint_check(ui, rect.left_center(), *value, response.hovered());
    focus_ring(ui, &response);
    ui.painter().galley(pos2(rect.left() + indent, rect.center().y - galley.size().y / 2.0), galley, colors.text);
    response
}

pub fn paint_check(ui: &Ui, left_center: egui::Pos2, ticked: bool, hovered: bool) {
    let (colors, center) = (colors(ui), left_center + vec2(size::CHECK / 2.0, 0.0));
    let square = Rect::from_center_size(center, egui::Vec2::splat(size::CHECK));
    if ticked {
        ui.painter().rect_filled(square, size::RADIUS_SMALL, colors.accent);
        paint_icon(ui, center, icons::ICON_CHECK, colors.on_accent);
    } else {
        let border = if hovered { colors.muted } else { colors.link };
        ui.painter().rect(square, size::RADIUS_SMALL, colors.sunken, (size::HAIRLINE, border), StrokeKind::Inside);
    }
}

/// A label in a column of its own, and controls to its right.
pub fn form_row<R>(ui: &mut Ui, label: &str, controls: impl FnOnce(&mut Ui) -> R) -> R {
    let row = vec2(ui.available_width(), size::CONTROL);
    ui.allocate_ui_with_layout(row, Layout::left_to_right(Align::Min), |ui| {
        let (_, rect) = ui.allocate_space(vec2(size::LABEL, size::CONTROL));
        paint_text(ui, rect, Align::Min, label, font::body(), colors(ui).muted);
        controls(ui)
    })
    .inner
}
