//! The Trace tab: the steps of a run in order, and the tools that move through them.

use std::time::Duration;

use egui::text::LayoutJob;
use egui::{Align, Color32, Key, Layout, ProgressBar, Role, Sense, Ui, WidgetInfo, vec2};

use super::facts::{Link, line_text};
use super::{Inquiry, Question, cursor};
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{self, colors, font, icons, size};
use crate::editor::tracer::{Extent, Made};
use crate::editor::widgets::{
    Button, Column, Grid, GridRow, TextInput, append, append_script, count, counted, inside, paint_job, strip, styled,
};
use crate::engine::{Goal, Outcome, Step, StepKind};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);
/// How many steps Page Up and Page Down move.
const PAGE: u64 = 20;
/// How many steps are kept in view below the chosen one.
const STEPS_AHEAD: usize = 2;
/// The most levels that a step is indented by.
const DEEPEST: usize = 8;
/// The most characters of a step's detail that are laid out.
const LONGEST_DETAIL: usize = 400;

#[derive(Default)]
pub(super) struct List {
    /// The trace that is being made takes the place of an older one, and moves nothing.
    pub is_renewing: bool,
    pub reveals: bool,
    pub wants_focus: bool,
    pub asks_for_record: bool,
    typed: String,
}

pub(super) fn step_color(ui: &Ui, step: &Step) -> Color32 {
    let colors = colors(ui);
    match step.kind {
        _ if step.is_undone => colors.faint,
        StepKind::Read => colors.text,
        StepKind::Event { .. } => colors.amber,
        StepKind::Action | StepKind::Write { is_done: false } => colors.muted,
        StepKind::Write { is_done: true } => colors.green,
        StepKind::Script => colors.violet,
        StepKind::Error | StepKind::Rejected | StepKind::Discarded | StepKind::Failed => colors.red,
    }
}

/// `qty > 0 was true`, a record's values, or a message.
pub(super) fn step_job(ui: &Ui, step: &Step, detail: &str) -> LayoutJob {
    let (mut job, colors) = (LayoutJob::default(), colors(ui));
    let line = detail[..detail.floor_char_boundary(LONGEST_DETAIL)].replace(char::is_control, " ");
    append(&mut job, if step.is_undone { "undone  " } else { "" }, font::small(), colors.amber);
    match step.kind {
        StepKind::Event { .. } | StepKind::Action | StepKind::Script => append_script(ui, &mut job, detail),
        StepKind::Read => append(&mut job, &line, font::mono(), colors.muted),
        StepKind::Write { .. } => {
            append(&mut job, &line, font::mono(), if step.is_undone { colors.faint } else { colors.text })
        }
        _ => append(&mut job, &line, font::body(), colors.red),
    }
    match step.kind {
        StepKind::Event { holds: Some(true), .. } => append(&mut job, " was true", font::mono(), colors.green),
        StepKind::Event { holds: Some(false), .. } => append(&mut job, " was false", font::mono(), colors.red),
        _ => {}
    }
    job
}

fn detail_of(step: &Step, work: &Workspace) -> String {
    let is_message = matches!(step.kind, StepKind::Error | StepKind::Failed);
    if is_message { work.with_short_paths(&step.detail) } else { step.detail.clone() }
}

/// A step's title, and then its detail.
pub(super) fn step_line(ui: &Ui, step: &Step, work: &Workspace) -> LayoutJob {
    let (mut job, detail) = (LayoutJob::default(), step_job(ui, step, &detail_of(step, work)));
    append(&mut job, &format!("{}  ", step.title), font::body(), step_color(ui, step));
    for section in &detail.sections {
        append(
            &mut job,
            &detail.text[section.byte_range.start.0..section.byte_range.end.0],
            section.format.font_id.clone(),
            section.format.color,
        );
    }
    job
}

/// `1500000`, `1,500,000` or `line 12`.
fn goal_of(typed: &str, source: usize) -> Option<Goal> {
    let typed = typed.to_lowercase().replace([',', '.', '_', '\'', ' '], "");
    match typed.strip_prefix("line") {
        Some(line) => Some(Goal::Line { source, line: line.parse().ok()? }),
        None => Some(Goal::Record {
            source,
            ordinal: typed.trim_start_matches("record").parse::<u64>().ok()?.checked_sub(1)?,
        }),
    }
}

/// Which part of the run a trace holds.
fn coverage(made: &Made, extent: Extent) -> String {
    let (trace, steps) = (&made.trace, made.trace.steps());
    let data = match extent {
        Extent::Sample if trace.is_partial => "The preview's sample",
        Extent::Sample => "All the data",
        Extent::Whole => "All the data; the trees stay in the sample",
    };
    let held = match (steps.start, trace.is_cut) {
        (0, false) => counted(steps.end, "step"),
        (first, false) => format!("steps {} to {}, the last", count(first + 1), count(steps.end)),
        (first, true) => format!("cut to steps {} to {}", count(first + 1), count(steps.end)),
    };
    let end = match &trace.outcome {
        Some(Outcome::Failed(_)) => " · the run fails",
        Some(Outcome::Stopped { .. }) => " · ended by Stop",
        Some(Outcome::Terminated) => " · ended by Terminate",
        _ => "",
    };
    format!("{data} · {held}{end}")
}

impl Inquiry {
    pub fn show_steps(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let bar = strip(ui, size::CONTROL + size::GAP).shrink2(vec2(size::GAP, 0.0));
        let end = inside(ui, "trace tools", bar, Layout::left_to_right(Align::Center), |ui| self.tools(ui, work, out));
        inside(ui, "trace status", bar.with_min_x(end), Layout::right_to_left(Align::Center), |ui| {
            self.status(ui, work, out)
        });
        let Some(made) = self.made(self.extent).filter(|made| !made.trace.steps().is_empty()).cloned() else {
            return self.lack(ui, work);
        };
        let (steps, room) = (made.trace.steps(), ui.available_rect_before_wrap());
        let keys = [Key::ArrowUp, Key::ArrowDown, Key::PageUp, Key::PageDown, Key::Home, Key::End, Key::Enter];
        let moved = match cursor::keys(ui, "Steps", room, std::mem::take(&mut self.list.wants_focus), &keys) {
            Some(Key::ArrowUp) => Some(self.step.saturating_sub(1)),
            Some(Key::ArrowDown) => Some(self.step + 1),
            Some(Key::PageUp) => Some(self.step.saturating_sub(PAGE)),
            Some(Key::PageDown) => Some(self.step + PAGE),
            Some(Key::Home) => Some(steps.start),
            Some(Key::End) => Some(steps.end - 1),
            Some(_) => {
                let place = made.trace.step(self.step).and_then(|step| step.place);
                place.into_iter().for_each(|place| self.follow_link(Link::Place(place), work, out));
                None
            }
            None => None,
        };
        moved.into_iter().for_each(|step| self.seek(Goal::Step(step), work, out));
        let width = |letters: usize| (letters as f32 * size::CHARACTER).ceil() + size::PAD;
        let last_line =
            [steps.end - 1, self.step].into_iter().filter_map(|step| made.trace.step(step)?.spot?.line).max();
        let columns = [
            Column::fixed("", size::STEP),
            Column::fixed("", width(count(steps.end).len())).right(),
            Column::fixed("", width("line ".len() + count(last_line.unwrap_or(0)).len().max(4))),
            Column::fixed("", size::COLUMN_WIDE + size::COLUMN_NARROW),
            Column::growing("", size::COLUMN, 1.0),
        ];
        let reveal = std::mem::take(&mut self.list.reveals).then(|| self.step.saturating_sub(steps.start) as usize);
        let grid = Grid::new("steps", &columns, (steps.end - steps.start) as usize)
            .row_height(size::STEP)
            .reveal(reveal)
            .looking_ahead(STEPS_AHEAD);
        grid.show(ui, |row| {
            let step = made.trace.step(steps.start + row.index as u64);
            step.into_iter().for_each(|step| self.row(row, &step, made.is_current(work) || self.is_busy(), work, out));
        });
    }

    fn row(&mut self, row: &GridRow<'_>, step: &Step, is_current: bool, work: &Workspace, out: &mut Outbox) {
        let (colors, mut detail) = (colors(row.ui), step_job(row.ui, step, &detail_of(step, work)));
        let response = row.interact(
            format!("Step {}: {} {}", step.number + 1, step.title, detail.text).trim_end(),
            step.number == self.step,
        );
        if response.clicked() {
            self.stand_at(self.extent, step.number, work, out);
            self.list.reveals = false;
        }
        if let Some(place) = step.place.clone().filter(|_| response.double_clicked()) {
            self.follow_link(Link::Place(place), work, out);
        }
        let dot = row.cell(0).center();
        if let StepKind::Event { event, .. } = step.kind {
            let (name, is_set) = (format!("Breakpoint at step {}", step.number + 1), self.breakpoints.has_event(event));
            let gutter =
                row.ui.interact(row.rect.with_max_x(dot.x + size::GAP), row.id.with("breakpoint"), Sense::CLICK);
            gutter.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, is_set, &name));
            if is_set || response.contains_pointer() {
                row.ui.painter().circle_stroke(
                    dot,
                    size::DOT,
                    (size::HAIRLINE, if is_set { colors.red } else { colors.faint }),
                );
            }
            if gutter.on_hover_text("Stop at this event").clicked() {
                self.breakpoints.toggle(event);
            }
        }
        if step.is_breakpoint {
            row.ui.painter().circle_filled(dot, size::DOT, colors.red);
        }
        let ink = |color| if is_current { color } else { theme::faded(color) };
        row.text(1, &count(step.number + 1), font::mono(), colors.link);
        if let Some(spot) = &step.spot {
            row.text(
                2,
                &line_text(spot),
                font::small(),
                if step.kind == StepKind::Read { colors.muted } else { colors.link },
            );
        }
        let depth = (step.depth + usize::from(step.kind != StepKind::Read && step.spot.is_some())).min(DEEPEST);
        let title = LayoutJob::simple_singleline(step.title.clone(), font::body(), ink(step_color(row.ui, step)));
        paint_job(row.ui, row.cell(3).with_min_x(row.cell(3).left() + depth as f32 * size::INDENT), Align::Min, title);
        detail.sections.iter_mut().for_each(|section| section.format.color = ink(section.format.color));
        row.job(4, detail);
    }

    /// Returns where they end.
    fn tools(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) -> f32 {
        ui.spacing_mut().item_spacing.x = size::UNDERLINE;
        let (can_run, breakpoints) = (work.checked.obstacle().is_none(), self.breakpoints.all().len());
        let buttons = [
            (icons::ICON_CHEVRON_LEFT, Command::StepBack, self.step > 0),
            (icons::ICON_CHEVRON_RIGHT, Command::StepForward, can_run),
            (icons::ICON_SKIP_NEXT, Command::NextBreakpoint, can_run && breakpoints > 0),
        ];
        for (icon, command, is_enabled) in buttons {
            if Button::icon_only(icon, command.text()).enabled(is_enabled).clicked(ui) {
                self.ask(Question::Step);
                out.command(command);
            }
        }
        let text = if breakpoints == 0 { "Breakpoints".into() } else { counted(breakpoints as u64, "breakpoint") };
        if Button::new(&text).name("Set breakpoints").quiet().clicked(ui) {
            out.command(Command::Breakpoints);
        }
        let at_error = self
            .made(self.extent)
            .and_then(|made| made.trace.step(self.step))
            .is_some_and(|step| step.kind == StepKind::Error);
        let (text, command) =
            if at_error { ("Next error", Command::NextError) } else { ("First error", Command::FirstError) };
        if Button::new(text).quiet().enabled(can_run).clicked(ui) {
            self.ask(Question::Step);
            out.command(command);
        }
        ui.add_space(size::GAP_SMALL);
        let input = TextInput::new("Go to record")
            .hint("Go to record")
            .width(size::COLUMN - size::PAD)
            .show(ui, &mut self.list.typed);
        if std::mem::take(&mut self.list.asks_for_record) {
            self.list.typed.clear();
            input.request_focus();
        }
        let source = self
            .made(self.extent)
            .and_then(|made| made.trace.step(self.step)?.row)
            .map_or(work.current_row.0, |(source, _)| source);
        if input.lost_focus() && ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, Key::Enter)) {
            match goal_of(&self.list.typed, source) {
                Some(goal) => self.seek(goal, work, out),
                None => out.tell("Type the number of a record, such as 1,500,000, or of a line, as in line 12."),
            }
            self.list.wants_focus = true;
        }
        let name = work.map().sources.get(source).map_or("", |source| &source.name);
        input.on_hover_text(format!("The number of a record of {name}, or a line, as in line 12"));
        ui.cursor().left() + size::GAP
    }

    fn status(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let colors = colors(ui);
        let note = |ui: &mut Ui, text: &str, color| {
            _ = ui.add(egui::Label::new(styled(text, font::small(), color)).truncate())
        };
        if let Some(control) =
            self.tracer.control().filter(|_| self.tracer.asked().is_some_and(|(extent, _)| extent == Extent::Whole))
        {
            let (progress, share) = (control.progress(), control.share_of_file_read());
            let pass = if control.passes() > 1 { "Reading again for its steps: " } else { "" };
            if Button::new("Cancel").name("Cancel the trace").clicked(ui) {
                self.tracer.cancel();
            }
            let done = share.unwrap_or(progress.bytes_read as f32 / progress.bytes_total.max(1) as f32);
            ui.add(ProgressBar::new(done).desired_width(size::COLUMN).desired_height(size::GAP).fill(colors.accent))
                .accessible_name("Progress of the trace");
            note(ui, &format!("{pass}{} read", counted(progress.records_read, "record")), colors.muted);
            return ui.ctx().request_repaint_after(PROGRESS_PERIOD);
        }
        let Some(made) = self.made(self.extent).cloned() else { return };
        if self.extent == Extent::Whole {
            if Button::new("Back to the sample").quiet().clicked(ui) {
                self.traces[Extent::Whole as usize] = None;
                self.stand_at(Extent::Sample, 0, work, out);
            }
            if !made.is_current(work) {
                let row = made.trace.step(self.step).and_then(|step| step.row);
                if Button::new("Trace again").enabled(work.checked.obstacle().is_none()).clicked(ui) {
                    self.request(
                        Extent::Whole,
                        row.map_or(Goal::Step(self.step), |(source, ordinal)| Goal::Record { source, ordinal }),
                    );
                }
                return note(ui, "Stale: the map has changed", colors.amber);
            }
        }
        match &made.complaint {
            _ if work.is_stale => note(ui, "Stale", colors.amber),
            Some(complaint) => note(ui, complaint, colors.red),
            None => note(ui, &coverage(&made, self.extent), colors.faint),
        }
    }
}
