//! The frames of dialogs: a plain one, a wizard with steps, and a question.

use egui::{
    Align, Context, Frame, Id, Key, KeyboardShortcut, Label, Layout, Modal, Modifiers, Rect, Theme, Ui, Vec2, pos2,
    vec2,
};

use super::{Button, inside, paint_icon, paint_text, strip, styled};
use crate::editor::theme::{self, colors, font, icons, size};

const ACCEPT: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Enter);

/// A modal window with a title, a body and a row of buttons.
pub struct DialogFrame<'a> {
    title: &'a str,
    size: Vec2,
    steps: &'a [&'a str],
    step: usize,
}

impl<'a> DialogFrame<'a> {
    /// `size` is one of the theme's dialog sizes. It shrinks to fit the window.
    pub fn new(title: &'a str, size: Vec2) -> Self {
        Self { title, size, steps: &[], step: 0 }
    }

    fn id(&self) -> Id {
        Id::unique(("dialog", self.title))
    }

    /// Whether Ctrl+Enter was pressed in the last frame. In between, an input that waits for Enter hands in its text.
    fn is_accepted_by_keys(&self, ctx: &Context) -> bool {
        let id = self.id().with("accepted");
        let is_on_top = ctx.memory(|memory| memory.top_modal_layer()).is_some_and(|layer| layer.id == self.id());
        let was_pressed = ctx.data_mut(|data| data.remove_temp(id)).unwrap_or(false);
        if is_on_top && ctx.input_mut(|input| input.consume_shortcut(&ACCEPT)) {
            ctx.memory_mut(|memory| memory.stop_text_input());
            ctx.data_mut(|data| data.insert_temp(id, true));
            ctx.request_repaint();
        }
        was_pressed
    }

    /// Both closures get `state`, and `buttons` are laid out from the right. Returns true on Escape.
    pub fn show<S: ?Sized>(
        self,
        ctx: &Context,
        state: &mut S,
        body: impl FnOnce(&mut Ui, &mut S),
        buttons: impl FnOnce(&mut Ui, &mut S),
    ) -> bool {
        let room = self.size.min(ctx.content_rect().size() - Vec2::splat(2.0 * size::PAD_LARGE));
        let bar = size::CONTROL + 2.0 * size::PAD;
        let id = self.id();
        // Escape first leaves a text input, which has already lost the focus when this frame begins.
        let was_typing = ctx.data_mut(|data| data.remove_temp(id)).unwrap_or(false);
        let modal = Modal::new(id)
            .backdrop_color(theme::colors_of(ctx.theme() == Theme::Dark).backdrop)
            .frame(Frame::window(&ctx.global_style()).inner_margin(0));
        let shown = modal.show(ctx, |ui| {
            ui.set_width(room.x);
            let margin = vec2(size::PAD_LARGE, 0.0);
            let head = strip(ui, bar);
            self.head(ui, head.shrink2(margin));
            if room.y > 0.0 {
                let rect = strip(ui, room.y - 2.0 * bar);
                for y in [rect.top(), rect.bottom()] {
                    ui.painter().hline(rect.x_range(), y, (size::HAIRLINE, colors(ui).border));
                }
                let rect = rect.shrink2(vec2(size::PAD_LARGE, size::PAD));
                inside(ui, "body", rect, Layout::top_down(Align::Min), |ui| body(ui, state));
            } else {
                Frame::new().inner_margin(margin).show(ui, |ui| body(ui, state));
            }
            let foot = strip(ui, bar).shrink2(margin);
            inside(ui, "buttons", foot, Layout::right_to_left(Align::Center), |ui| buttons(ui, state));
        });
        let is_typing = ctx.text_edit_focused();
        ctx.data_mut(|data| data.insert_temp(id, is_typing && room.y > 0.0));
        let listens = shown.is_top_modal && !shown.any_popup_open && !was_typing;
        listens && ctx.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape))
    }

    fn head(&self, ui: &mut Ui, rect: Rect) {
        let colors = colors(ui);
        inside(ui, "head", rect, Layout::right_to_left(Align::Center), |ui| {
            for (index, name) in self.steps.iter().enumerate().rev().filter(|_| self.steps.len() > 1) {
                let ink = if index == self.step { colors.text } else { colors.muted };
                ui.label(styled(*name, font::button(), ink));
                let (_, disc) = ui.allocate_space(Vec2::splat(size::STEP));
                let (fill, ink) = match index == self.step {
                    true => (colors.accent, colors.on_accent),
                    false => (colors.raised, colors.muted),
                };
                ui.painter().circle_filled(disc.center(), size::STEP / 2.0, fill);
                if index < self.step {
                    paint_icon(ui, disc.center(), icons::ICON_CHECK, colors.green);
                } else {
                    paint_text(ui, disc, Align::Center, &(index + 1).to_string(), font::caption(), ink);
                }
                if index > 0 {
                    let (_, dash) = ui.allocate_space(Vec2::splat(size::STEP));
                    let ends = [dash.left_center(), pos2(dash.right(), dash.center().y)];
                    ui.painter().line_segment(ends, (size::HAIRLINE, colors.link));
                }
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(styled(self.title, font::heading(), colors.text)).truncate());
            });
        });
    }
}

/// What the user asked of a wizard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Stay,
    Back,
    Next,
    Finish,
    Cancel,
}

/// A dialog with pages. With one page it has only Cancel and the finishing button.
pub struct Wizard<'a> {
    frame: DialogFrame<'a>,
    finish: &'a str,
}

impl<'a> Wizard<'a> {
    pub fn new(title: &'a str, size: Vec2, steps: &'a [&'a str], step: usize) -> Self {
        Self { frame: DialogFrame { title, size, steps, step }, finish: "Finish" }
    }

    /// A dialog of one page, closed by `button` or Cancel.
    pub fn single(title: &'a str, size: Vec2, button: &'a str) -> Self {
        Self { frame: DialogFrame::new(title, size), finish: button }
    }

    /// `page` returns what keeps the user from going on, which is shown beside the buttons.
    pub fn show(self, ctx: &Context, page: impl FnOnce(&mut Ui) -> Result<(), String>) -> Step {
        let (step, is_last) = (self.frame.step, self.frame.step + 1 >= self.frame.steps.len());
        let (mut state, is_accepted) = ((Ok(()), Step::Stay), self.frame.is_accepted_by_keys(ctx));
        let escaped = self.frame.show(
            ctx,
            &mut state,
            |ui, (ready, _)| *ready = ui.push_id(step, page).inner,
            |ui, (ready, asked)| {
                let (text, onward) = if is_last { (self.finish, Step::Finish) } else { ("Next", Step::Next) };
                let button = Button::new(text).primary().enabled(ready.is_ok()).show(ui);
                if button.on_hover_text(ctx.format_shortcut(&ACCEPT)).clicked() || is_accepted && ready.is_ok() {
                    *asked = onward;
                }
                if step > 0 && Button::new("Back").clicked(ui) {
                    *asked = Step::Back;
                }
                if Button::new("Cancel").quiet().clicked(ui) {
                    *asked = Step::Cancel;
                }
                if let Err(obstacle) = ready {
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.add(Label::new(styled(&*obstacle, font::small(), colors(ui).amber)).truncate());
                    });
                }
            },
        );
        if escaped { Step::Cancel } else { state.1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The index of a choice.
    Chose(usize),
    Declined,
}

/// A question with one button for each choice, the first of which Enter presses, and one to decline.
pub struct Question<'a> {
    pub title: &'a str,
    pub text: &'a str,
    pub choices: &'a [&'a str],
    /// With none, only Escape declines.
    pub decline: &'a str,
}

impl<'a> Question<'a> {
    pub fn yes_no(title: &'a str, text: &'a str) -> Self {
        Self { title, text, choices: &["Yes"], decline: "No" }
    }

    pub fn show(self, ctx: &Context) -> Option<Answer> {
        let mut answer = None;
        let escaped = DialogFrame::new(self.title, size::DIALOG_SMALL).show(
            ctx,
            &mut answer,
            |ui, _| {
                ui.add(Label::new(styled(self.text, font::body(), colors(ui).muted)).wrap().selectable(true));
            },
            |ui, answer| {
                let decline = (!self.decline.is_empty()).then_some((self.decline, Answer::Declined));
                let buttons = self.choices.iter().enumerate().map(|(index, text)| (*text, Answer::Chose(index)));
                for (index, (text, meaning)) in buttons.chain(decline).enumerate() {
                    let response = if index == 0 { Button::new(text).primary() } else { Button::new(text) }.show(ui);
                    if index == 0 && ui.memory(|memory| memory.focused().is_none()) {
                        response.request_focus();
                    }
                    if response.clicked() {
                        *answer = Some(meaning);
                    }
                }
            },
        );
        answer.or(escaped.then_some(Answer::Declined))
    }
}
