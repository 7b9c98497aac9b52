//! The script editor: one text of the map, with a palette, its problems, and its value for a record of the sample.

mod live;
mod palette;

use std::ops::Range;
use std::sync::Arc;

use egui::{Align, Context, Id, Label, Layout, ScrollArea, Ui};

use self::live::{LiveValue, Query};
use self::palette::{Insertion, Palette};
use crate::edit::{Edit, skeleton};
use crate::editor::COMMAND_KEY;
use crate::editor::job::{Job, discard};
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{self, colors, font, icons, size};
use crate::editor::widgets::{
    Button, EscapeGuard, ExpressionInput, Step, Wizard, boxed, count, hint, key_title, padded, paint_text, section,
    select, selection, severity_color, side_by_side, strip, styled,
};
use crate::engine::{Checked, Preview, Problem, Setup, Severity, SourceSample, check};
use crate::map::{Map, NodePath, Owner, Place, Side};
use crate::value::Value;

const RESULT_HEIGHT: f32 = 76.0;

/// The data that live values come from.
pub struct Sample<'a> {
    setup: Setup,
    preview: Option<&'a Preview>,
    /// The current record: a source, and a row of its sample.
    source: usize,
    row: usize,
}

impl<'a> Sample<'a> {
    pub fn of(work: &'a Workspace) -> Self {
        let (source, row) = work.current_row;
        Self { setup: work.setup(), preview: work.preview.as_deref(), source, row }
    }

    fn rows_of(&self, source: usize) -> Option<&'a SourceSample> {
        self.preview?.sources.get(source).map(Arc::as_ref)
    }

    /// A source field's value in the current record or the last before it, else in the first that has the field.
    fn value_of(&self, field: &NodePath) -> Option<&'a Value> {
        let sample = self.rows_of(field.port).filter(|_| field.side == Side::Source)?;
        let (record, column) = sample.layout.locate(&field.items)?;
        let seen = sample.rows.iter().take(if field.port == self.source { self.row + 1 } else { 0 });
        seen.rev().chain(&sample.rows).find(|row| row.record == record)?.values.get(column?)
    }
}

pub struct ScriptEditor {
    place: Place,
    text: String,
    /// The map with `text` in it, once `checking` has caught up.
    checked: Arc<Checked>,
    checking: Option<Job<Checked>>,
    source: usize,
    row: usize,
    palette: Palette,
    live: LiveValue,
    /// The row that the value was last asked for, with this text.
    asked: Option<usize>,
    /// As it was when the input last had the focus, which clears it on leaving.
    selection: Range<usize>,
    is_new: bool,
    untouched: String,
    guard: EscapeGuard,
}

impl ScriptEditor {
    /// As a [`Dialog`], on the open map.
    pub fn new(place: Place, work: &Workspace) -> Self {
        Self::of_checked(work.map(), Arc::clone(&work.checked), place, &Sample::of(work))
    }

    /// In front of a dialog that works on a copy of the map.
    pub fn of_draft(map: &Map, place: Place, sample: &Sample<'_>) -> Self {
        Self::of_checked(map, Arc::new(check(map)), place, sample)
    }

    fn of_checked(map: &Map, checked: Arc<Checked>, place: Place, sample: &Sample<'_>) -> Self {
        let record = feeding_record(map, &place).filter(|path| path.side == Side::Source);
        let source = record.as_ref().map_or(sample.source, |path| path.port);
        let current = if source == sample.source { sample.row } else { 0 };
        // The expression has a value only at a record of the type that it is evaluated for.
        let fitting = sample.rows_of(source).zip(record).and_then(|(sample, path)| {
            let (record, _) = sample.layout.locate(&path.items)?;
            (current..sample.rows.len()).find(|row| sample.rows[*row].record == record)
        });
        Self {
            text: text_or_skeleton(map, &place),
            checked,
            checking: None,
            source,
            row: fitting.unwrap_or(current),
            palette: if place.owner == Owner::Map { Palette::of_functions() } else { Palette::default() },
            live: LiveValue::default(),
            asked: None,
            selection: 0..0,
            is_new: true,
            untouched: text_or_skeleton(map, &place),
            guard: EscapeGuard::default(),
            place,
        }
    }

    /// OK puts the text into `map`. Returns whether the window stays open.
    pub fn show_for_draft(&mut self, ctx: &Context, sample: &Sample<'_>, map: &mut Map) -> bool {
        let step = self.window(ctx, sample);
        if let Some(text) = map.text_mut(&self.place).filter(|_| step == Step::Finish) {
            text.clone_from(&self.text);
        }
        step == Step::Stay
    }

    fn window(&mut self, ctx: &Context, sample: &Sample<'_>) -> Step {
        self.refresh(ctx, &sample.setup);
        let step = Wizard::single("Script Editor", size::DIALOG_LARGE, "OK").show(ctx, |ui| {
            let sample = Sample { source: self.source, row: self.row, setup: sample.setup.clone(), ..*sample };
            side_by_side(ui, 0.64, |ui, side| match side {
                Align::Min => self.editor(ui, &sample),
                _ => self
                    .palette
                    .show(ui, &self.checked, &self.place, &sample)
                    .into_iter()
                    .for_each(|new| self.insert(ui, &new)),
            });
            Ok(())
        });
        self.guard.pass(ctx, step, self.text != self.untouched)
    }

    fn input() -> Id {
        Id::unique("script editor")
    }

    fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.checked.problems.iter().filter(|problem| problem.place == self.place)
    }

    fn has_value(&self) -> bool {
        self.place.owner != Owner::Map
            && !matches!(self.place.key, crate::map::Key::Hook(_))
            && !self.text.trim().is_empty()
    }

    fn refresh(&mut self, ctx: &Context, setup: &Setup) {
        match Job::take(&mut self.checking) {
            Some(Ok(checked)) => {
                discard(std::mem::replace(&mut self.checked, Arc::new(checked)));
                self.asked = None;
            }
            // The same text would fail again, so it waits for the next frame that something else asks for.
            Some(Err(_)) => return,
            None => {}
        }
        if self.checking.is_none() && self.checked.map().text(&self.place).is_some_and(|text| text != self.text) {
            let (last, place, draft) = (Arc::clone(&self.checked), self.place.clone(), self.text.clone());
            self.checking = Some(Job::spawn(ctx, move || {
                let mut map = last.map().clone();
                map.text_mut(&place).into_iter().for_each(|text| text.clone_from(&draft));
                Ok(check(&map))
            }));
        }
        if self.asked.replace(self.row) == Some(self.row) {
            return;
        }
        if self.has_value() && self.problems().all(|problem| problem.severity != Severity::Error) {
            let (checked, setup, place) = (Arc::clone(&self.checked), setup.clone(), self.place.clone());
            self.live.ask(ctx, Query { checked, setup, place, source: self.source, row: self.row });
        } else {
            self.live.cancel();
        }
    }

    fn insert(&mut self, ui: &Ui, new: &Insertion) {
        let end = self.text.len();
        let range =
            Some(self.selection.clone()).filter(|range| self.text.get(range.clone()).is_some()).unwrap_or(end..end);
        let kept = if new.around.is_some() { &self.text[range.clone()] } else { "" };
        let joins_a_word = self.text[..range.start].ends_with(|letter: char| letter.is_alphanumeric() || letter == ']');
        let head = format!("{}{}{kept}", if joins_a_word { " " } else { "" }, new.before);
        let cursor = range.start + head.len();
        self.text.replace_range(range, &(head + new.around.unwrap_or_default()));
        select(ui, Self::input(), &self.text, cursor..cursor);
        ui.request_repaint();
    }

    fn editor(&mut self, ui: &mut Ui, sample: &Sample<'_>) {
        let (colors, head) = (colors(ui), strip(ui, size::CONTROL));
        let keys = paint_text(
            ui,
            head,
            Align::Max,
            &format!("Ctrl+Space completes · {COMMAND_KEY}+Enter is OK"),
            font::small(),
            colors.faint,
        );
        let title = title_of(self.checked.map(), &self.place);
        paint_text(ui, head.with_max_x(keys.left() - size::PAD), Align::Min, &title, font::body(), colors.muted);
        ui.add_space(size::GAP);
        if self.is_new {
            select(ui, Self::input(), &self.text, self.text.len()..self.text.len());
        }
        let height = ui.available_height() - RESULT_HEIGHT - size::CONTROL - size::GAP - size::GAP_SMALL;
        ScrollArea::vertical().id_salt("script").max_height(height).auto_shrink(false).show(ui, |ui| {
            let input = ExpressionInput::new("Script", &self.checked, &self.place).id(Self::input());
            if input.hint("Type, or pick from the right").multiline(height).show(ui, &mut self.text).has_focus() {
                // A window's first frames only measure it, and drop the focus.
                self.is_new &= !ui.is_visible() || ui.memory(|memory| memory.top_modal_layer()) != Some(ui.layer_id());
                self.selection = selection(ui, Self::input(), &self.text);
            }
        });
        let has_errors = self.problems().any(|problem| problem.severity == Severity::Error);
        let shows_value = self.place.owner != Owner::Map;
        section(ui, if has_errors || !shows_value { "Problems" } else { "Value" }, |ui| {
            if shows_value {
                self.stepper(ui, sample);
            }
        });
        boxed(ui, ui.available_height(), |ui| {
            ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
                padded(ui, |ui| {
                    ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
                    if !has_errors {
                        self.value(ui);
                    }
                    self.problem_list(ui);
                });
            });
        });
    }

    fn stepper(&mut self, ui: &mut Ui, sample: &Sample<'_>) {
        let rows = sample.rows_of(self.source).map_or(0, |sample| sample.rows.len());
        ui.spacing_mut().item_spacing.x = 0.0;
        if Button::icon_only(icons::ICON_CHEVRON_RIGHT, "Try the next record").enabled(self.row + 1 < rows).clicked(ui)
        {
            self.row += 1;
        }
        if Button::icon_only(icons::ICON_CHEVRON_LEFT, "Try the previous record").enabled(self.row > 0).clicked(ui) {
            self.row -= 1;
        }
        ui.add_space(size::GAP);
        if rows > 0 {
            let position = format!("record {} of {}", count(self.row as u64 + 1), count(rows as u64));
            ui.label(styled(position, font::small(), colors(ui).muted));
        }
    }

    fn value(&mut self, ui: &mut Ui) {
        if !self.has_value() {
            hint(ui, if self.place.owner == Owner::Map { "No errors." } else { "The value shows here as you type." });
            return;
        }
        let (colors, (answer, is_stale)) = (colors(ui), self.live.latest());
        let (text, note, font, color) = match answer {
            None => (String::new(), "", font::small(), colors.muted),
            Some(Ok(Value::Null)) => ("Null".into(), "", font::mono(), colors.muted),
            Some(Ok(value)) => {
                (value.to_string(), value.kind().map_or("", |kind| kind.described()), font::mono(), colors.accent)
            }
            Some(Err(message)) => (message.clone(), "", font::small(), colors.red),
        };
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            ui.label(styled(if is_stale { "working…" } else { note }, font::small(), colors.faint));
            let text: String = text.chars().take(2000).collect();
            let label = Label::new(styled(text, font, if is_stale { theme::faded(color) } else { color }));
            ui.with_layout(Layout::top_down(Align::Min), |ui| ui.add(label.wrap().selectable(true)));
        });
    }

    /// A click on a problem selects its text.
    fn problem_list(&self, ui: &mut Ui) {
        for problem in self.problems() {
            let before =
                problem.span.as_ref().and_then(|span| self.text.get(..span.start)).filter(|_| self.text.contains('\n'));
            let line = before.map(|before| format!("Line {}: ", before.matches('\n').count() + 1)).unwrap_or_default();
            let text = styled(line + &problem.message, font::small(), severity_color(ui, problem.severity));
            if ui.add(Label::new(text).wrap().sense(egui::Sense::click())).clicked()
                && let Some(span) = &problem.span
            {
                select(ui, Self::input(), &self.text, span.clone());
            }
        }
    }
}

impl Dialog for ScriptEditor {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        let step = self.window(ctx, &Sample::of(work));
        if step == Step::Finish {
            out.end_typing();
            out.edit(Edit::SetText {
                place: self.place.clone(),
                text: stored_text(self.checked.map(), &self.place, &self.text),
            });
            out.end_typing();
        }
        step == Step::Stay
    }
}

fn skeleton_at(map: &Map, place: &Place) -> Option<String> {
    let (Owner::Node(path), crate::map::Key::Hook(hook)) = (&place.owner, place.key) else { return None };
    Some(skeleton(map, path, hook))
}

pub fn text_or_skeleton(map: &Map, place: &Place) -> String {
    let text = map.text(place).unwrap_or_default();
    skeleton_at(map, place).filter(|_| text.is_empty()).unwrap_or_else(|| text.into())
}

/// A skeleton that nothing was added to is no script.
pub fn stored_text(map: &Map, place: &Place, text: &str) -> String {
    if skeleton_at(map, place).is_some_and(|skeleton| skeleton == text) { String::new() } else { text.into() }
}

/// `Condition of event 2 (RecordStarted at /orders/Line)`.
fn title_of(map: &Map, place: &Place) -> String {
    let what = if place.key == crate::map::Key::If { "condition" } else { place.key.name() };
    format!("{} of {}", key_title(what), map.describe(&place.owner.at(crate::map::Key::Whole)))
}

/// The source record, or the source, that the text at `place` is evaluated for.
fn feeding_record(map: &Map, place: &Place) -> Option<NodePath> {
    match &place.owner {
        Owner::Map => None,
        Owner::Node(path) if path.side == Side::Source => Some(path.clone()),
        Owner::Node(path) => {
            let mut records =
                std::iter::successors(Some(path.clone()), NodePath::parent).filter(|own| map.record(own).is_some());
            let record = map.address(&records.clone().next()?);
            let by_event = map.events.iter().filter(|event| event.to == record).find_map(|event| map.find(&event.at));
            by_event.or_else(|| records.find_map(|own| map.find(&map.record(&own)?.linked)))
        }
        Owner::Block(block) => {
            let mut scripts = map.derivation(*block).scripts.into_iter();
            scripts.find(|(key, ..)| place.key == (*key).into()).map(|(_, within, _)| within)
        }
        Owner::Dictionary(index) => map.find(&map.dictionaries.get(*index)?.record),
        Owner::Event(event) | Owner::Action { event, .. } => map.find(&map.events.get(*event)?.at),
    }
}
