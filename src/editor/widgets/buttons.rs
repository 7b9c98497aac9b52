//! Buttons, switches, tabs and menu entries.

use egui::{
    Align, Color32, PointerButton, Rect, Response, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, Widget, WidgetInfo,
    pos2, vec2,
};

use super::{paint_icon, paint_text, styled};
use crate::editor::theme::{Icon, colors, font, icons, size};

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Plain,
    Primary,
    /// No fill until the pointer is on it.
    Quiet,
    /// Something that it controls is switched on.
    Lit,
}

pub struct Button<'a> {
    text: &'a str,
    name: Option<&'a str>,
    icon: Option<Icon>,
    look: Look,
    enabled: bool,
    min_width: f32,
}

impl<'a> Button<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, name: None, icon: None, look: Look::Plain, enabled: true, min_width: size::CONTROL }
    }

    /// A quiet button that shows only an icon. `name` is its tooltip too.
    pub fn icon_only(icon: Icon, name: &'a str) -> Self {
        Self::new("").icon(icon).name(name).quiet()
    }

    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    /// The accessible name, where the text is not enough.
    pub fn name(self, name: &'a str) -> Self {
        Self { name: Some(name), ..self }
    }

    pub fn primary(self) -> Self {
        Self { look: Look::Primary, min_width: size::BUTTON_MIN, ..self }
    }

    pub fn quiet(self) -> Self {
        Self { look: Look::Quiet, ..self }
    }

    pub fn lit(self, is_lit: bool) -> Self {
        if is_lit { Self { look: Look::Lit, ..self } } else { self }
    }

    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    pub fn show(self, ui: &mut Ui) -> Response {
        ui.add_enabled(self.enabled, self)
    }

    pub fn clicked(self, ui: &mut Ui) -> bool {
        self.show(ui).clicked()
    }
}

impl Widget for Button<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let colors = colors(ui);
        let galley = ui.painter().layout_no_wrap(self.text.into(), font::button(), Color32::PLACEHOLDER);
        let (icon_width, padding) = match (self.icon, self.text) {
            (Some(_), "") => (size::ICON, 0.0),
            (Some(_), _) => (size::ICON + size::GAP_SMALL, ui.spacing().button_padding.x - size::UNDERLINE),
            (None, _) => (0.0, ui.spacing().button_padding.x),
        };
        let content = icon_width + galley.size().x;
        let wanted = vec2(self.min_width.max(content + 2.0 * padding), size::CONTROL);
        let (rect, response) = ui.allocate_exact_size(wanted, Sense::click());
        let name = self.name.unwrap_or(self.text);
        response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), name));

        let hovered = response.hovered();
        let (fill, ink) = match self.look {
            Look::Primary if hovered => (colors.accent.lerp_to_gamma(colors.text, 0.15), colors.on_accent),
            Look::Primary => (colors.accent, colors.on_accent),
            Look::Lit => (colors.selected, colors.accent),
            _ if hovered => (colors.raised_hover, colors.text),
            Look::Plain => (colors.raised, colors.text),
            Look::Quiet => (Color32::TRANSPARENT, colors.muted),
        };
        ui.painter().rect_filled(rect, size::RADIUS, fill);
        focus_ring(ui, &response);
        let left = rect.center().x - content / 2.0;
        if let Some(icon) = self.icon {
            paint_icon(ui, pos2(left + size::ICON / 2.0, rect.center().y), icon, ink);
        }
        ui.painter().galley(pos2(left + icon_width, rect.center().y - galley.size().y / 2.0), galley, ink);
        if self.text.is_empty() { response.on_hover_text(name) } else { response }
    }
}

pub(super) fn focus_ring(ui: &Ui, response: &Response) {
    if response.has_focus() {
        let stroke = Stroke::new(size::HAIRLINE, colors(ui).accent);
        ui.painter().rect_stroke(response.rect, size::RADIUS, stroke, StrokeKind::Outside);
    }
}

fn text_width(ui: &Ui, text: &str, font: egui::FontId) -> f32 {
    ui.painter().layout_no_wrap(text.into(), font, Color32::PLACEHOLDER).size().x.ceil()
}

/// A switch between a few choices. Returns whether `value` changed.
pub fn segmented<T: Copy + PartialEq>(ui: &mut Ui, value: &mut T, choices: &[(T, &str)]) -> bool {
    let colors = colors(ui);
    let widths: Vec<f32> =
        choices.iter().map(|(_, text)| text_width(ui, text, font::button()) + size::PAD_LARGE).collect();
    let (track, whole) = ui.allocate_exact_size(vec2(widths.iter().sum(), size::CONTROL), Sense::hover());
    ui.painter().rect_filled(track, size::RADIUS, colors.sunken);
    let (before, mut left) = (*value, track.left());
    for ((choice, text), width) in choices.iter().zip(widths) {
        let rect = Rect::from_x_y_ranges(left..=left + width, track.y_range());
        left += width;
        let response = ui.interact(rect, whole.id.with(text), Sense::click());
        let chosen = *choice == before;
        response.widget_info(|| WidgetInfo::selected(Role::RadioButton, ui.is_enabled(), chosen, text));
        if chosen {
            ui.painter().rect(rect, size::RADIUS, colors.thumb, (size::HAIRLINE, colors.border), StrokeKind::Inside);
        }
        focus_ring(ui, &response);
        let ink = if chosen || response.hovered() { colors.text } else { colors.muted };
        paint_text(ui, rect, Align::Center, text, font::button(), ink);
        if response.clicked() {
            *value = *choice;
        }
    }
    *value != before
}

/// One tab of a row, as high as the row. `note` is a count after its name.
pub fn tab(ui: &mut Ui, text: &str, note: Option<(&str, Color32)>, chosen: bool) -> Response {
    let colors = colors(ui);
    let note_width = note.map_or(0.0, |(note, _)| text_width(ui, note, font::button()) + size::GAP_SMALL);
    let width = text_width(ui, text, font::strong()) + note_width + size::PAD;
    let height = ui.available_height().clamp(size::CONTROL, size::PANE_HEADER);
    let (rect, response) = ui.allocate_exact_size(vec2(width, height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, ui.is_enabled(), chosen, text));
    let inner = rect.with_max_x(rect.right() - size::GAP);
    let ink = if chosen || response.hovered() { colors.text } else { colors.muted };
    let name = paint_text(ui, inner, Align::Min, text, if chosen { font::strong() } else { font::body() }, ink);
    let end = note.map_or(name, |(note, color)| {
        paint_text(ui, rect.with_min_x(name.right() + size::GAP_SMALL), Align::Min, note, font::button(), color)
    });
    if chosen {
        let line = rect.with_min_y(rect.bottom() - size::UNDERLINE).with_max_x(end.right());
        ui.painter().rect_filled(line, 0, colors.accent);
    }
    focus_ring(ui, &response);
    response
}

/// An entry of a menu. `note` stands at its right, as a shortcut does.
pub fn menu_item(ui: &mut Ui, text: &str, note: &str, ticked: bool) -> Response {
    let colors = colors(ui);
    let right = match ticked {
        true => styled(icons::ICON_CHECK, font::icon(), colors.accent),
        false => styled(note, font::small(), colors.faint),
    };
    let button = egui::Button::new(text).right_text(right).wrap_mode(egui::TextWrapMode::Extend);
    let response = ui.add(button.frame_when_inactive(false).stroke(Stroke::NONE).gap(size::PAD));
    response.widget_info(|| WidgetInfo::labeled(Role::MenuItem, ui.is_enabled(), text));
    // Only a click of the mouse closes a menu by itself.
    if response.clicked() && !response.clicked_by(PointerButton::Primary) {
        ui.close();
    }
    response
}

/// A menu's entries, which scroll if the window is too low for them.
pub fn tall_menu(ui: &mut Ui, entries: impl FnOnce(&mut Ui)) {
    let most = ui.ctx().content_rect().height() - size::TOP_BAR - size::PAD;
    ui.spacing_mut().scroll.floating_allocated_width = size::GAP;
    ScrollArea::vertical().max_height(most).min_scrolled_height(most).show(ui, entries);
}
