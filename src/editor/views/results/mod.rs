//! The tabs at the bottom: output, source data, rejects, the trace, problems, findings, the log and tests.

mod findings;
mod inquiry;
mod lists;
mod profiles;
mod syntax;
mod table;
mod tests;
mod text;

use egui::{Align, Layout, Ui, vec2};

use self::inquiry::{Inquiry, Question};
pub use self::table::RecordTable;
pub use self::text::TextView;
use crate::editor::commands::Command;
use crate::editor::databases::{ask_to_connect, failed_login, needs};
use crate::editor::forms::sort_fix;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::tracer::Extent;
use crate::editor::widgets::{
    Button, count, dropdown, empty_state, inside, notice, padded, segmented, strip, styled, tab,
};
use crate::engine::Cell;
use crate::map::{NodePath, Side};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Preview,
    Source,
    Rejects,
    Trace,
    Problems,
    Findings,
    Log,
    Tests,
}

/// How a sample is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Look {
    #[default]
    Records,
    Text,
    Profile,
}

#[derive(Default)]
pub struct Results {
    pub tab: Tab,
    /// Of the source and of the target.
    looks: [Look; 2],
    profiles: [profiles::Profiles; 2],
    tests: tests::TestsView,
    /// The source and the target that are shown.
    ports: [usize; 2],
    /// The port of the selection, which `ports` follows when it changes.
    followed: Option<NodePath>,
    tables: [RecordTable; 2],
    text: TextView,
    pub inquiry: Inquiry,
}

impl Results {
    pub fn show_preview(&mut self, look: Look) {
        (self.tab, self.looks[Side::Target as usize]) = (Tab::Preview, look);
    }

    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let selected = work.selection.path().map(NodePath::root);
        if let Some(port) = selected.as_ref().filter(|_| selected != self.followed) {
            self.ports[port.side as usize] = port.port;
        }
        self.followed = selected;
        for (port, side) in self.ports.iter_mut().zip(Side::BOTH) {
            *port = (*port).min(work.map().ports(side).len().saturating_sub(1));
        }

        let bar = strip(ui, size::TAB_BAR);
        ui.painter().hline(bar.x_range(), bar.bottom(), (size::HAIRLINE, colors(ui).border));
        let bar = bar.shrink2(vec2(size::PAD, 0.0));
        let end = inside(ui, "tabs", bar, Layout::left_to_right(Align::Center), |ui| self.tabs(ui, work, out));
        inside(ui, "tools", bar.with_min_x(end), Layout::right_to_left(Align::Center), |ui| self.tools(ui, work, out));
        let needs = needs(work, &[Side::Source]);
        if let Some(need) = needs.first().filter(|_| matches!(self.tab, Tab::Preview | Tab::Source)) {
            if empty_state(ui, "Not connected yet", &format!("This map reads from {}.", need.server), Some("Connect…"))
            {
                out.open(ask_to_connect(needs, None));
            }
            return;
        }
        if let Some((need, error)) = failed_login(work).filter(|_| self.tab == Tab::Preview) {
            if empty_state(ui, "The source could not be read", error, Some("Connect…")) {
                out.open(ask_to_connect(vec![need], None));
            }
            return;
        }
        match self.tab {
            Tab::Preview => self.preview(ui, work, out),
            Tab::Source => self.records(ui, Side::Source, work, out),
            Tab::Rejects => lists::rejects(ui, work, out),
            Tab::Trace => self.inquiry.show_steps(ui, work, out),
            Tab::Problems => lists::problems(ui, work, out),
            Tab::Findings => findings::show(ui, work, out),
            Tab::Log => lists::log(ui, work),
            Tab::Tests => self.tests.show(ui, work, out),
        }
    }

    /// Returns where the last tab ends.
    fn tabs(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) -> f32 {
        let (colors, report) = (colors(ui), work.output().map(|output| &output.report));
        let worst = if work.checked.has_errors() { colors.red } else { colors.amber };
        let tabs = [
            (Tab::Preview, "Preview", None),
            (Tab::Source, "Source data", None),
            (Tab::Rejects, "Rejects", Some((report.map_or(0, |report| report.rejected()), colors.red))),
            (Tab::Trace, "Trace", None),
            (Tab::Problems, "Problems", Some((work.checked.problems.len() as u64, worst))),
            (Tab::Findings, "Findings", Some((work.checked.findings.len() as u64, colors.muted))),
            (
                Tab::Log,
                "Log",
                report.map(|report| (report.log.len() as u64, colors.muted)).filter(|(lines, _)| *lines > 0),
            ),
        ];
        let has_findings = self.tab == Tab::Findings || !work.checked.findings.is_empty();
        for (choice, name, number) in tabs.into_iter().filter(|(tab, ..)| *tab != Tab::Findings || has_findings) {
            let note = number.map(|(number, color)| (count(number), if number == 0 { colors.faint } else { color }));
            if tab(ui, name, note.as_ref().map(|(text, color)| (text.as_str(), *color)), choice == self.tab).clicked() {
                self.tab = choice;
                if choice == Tab::Trace {
                    out.command(Command::ShowTrace);
                }
            }
        }
        let note = tests::tab_note(ui, work);
        if tab(ui, "Tests", note.as_ref().map(|(text, color)| (text.as_str(), *color)), self.tab == Tab::Tests)
            .clicked()
        {
            self.tab = Tab::Tests;
        }
        ui.cursor().left()
    }

    fn tools(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let side = match self.tab {
            Tab::Preview => Side::Target,
            Tab::Source => Side::Source,
            Tab::Tests => return self.tests.tools(ui, work, out),
            _ => return,
        };
        let sample =
            work.output().and_then(|output| output.targets.get(self.ports[1])).filter(|_| side == Side::Target);
        let (look, profiles) = (&mut self.looks[side as usize], &mut self.profiles[side as usize]);
        if side == Side::Target {
            segmented(ui, look, &[(Look::Text, "Text"), (Look::Records, "Records")]);
        }
        if profiles.switch(ui, *look == Look::Profile) {
            *look = if *look == Look::Profile { Look::Records } else { Look::Profile };
        }
        profiles.follow(ui.ctx(), work, &NodePath::port(side, self.ports[side as usize]), *look == Look::Profile);
        let ports = work.map().ports(side);
        if ports.len() > 1 {
            let names = ports.iter().map(|port| &port.name).enumerate();
            dropdown(
                ui,
                &format!("The {} shown", side.noun()),
                size::INPUT_SMALL + size::PAD_LARGE,
                &mut self.ports[side as usize],
                names,
            );
        }
        let Some(sample) = sample else { return };
        if *look == Look::Text && Button::icon_only(icons::ICON_CONTENT_COPY, "Copy the text").clicked(ui) {
            ui.ctx().copy_text(sample.text.clone());
        }
        if work.is_outdated() {
            ui.label(styled("Stale", font::button(), colors(ui).amber))
                .on_hover_text("This is the result of an earlier state of the map.");
        } else if sample.is_cut {
            ui.label(styled("Start only", font::small(), colors(ui).muted))
                .on_hover_text("More was written than a preview keeps.");
        }
    }

    fn preview(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let port = self.ports[Side::Target as usize];
        let sample = work.output().and_then(|output| output.targets.get(port));
        let failure = work.failure();
        if let Some(failure) = failure {
            padded(ui, |ui| {
                let text = format!("A run would fail here. {}", work.with_short_paths(&failure.message));
                let shown = ui.scope(|ui| notice(ui, &text, colors(ui).red)).response;
                let link = ui.interact(shown.rect, ui.make_persistent_id("failure"), egui::Sense::CLICK);
                let link = link.on_hover_cursor(egui::CursorIcon::PointingHand);
                if let Some(place) = failure.place.clone().filter(|_| link.accessible_name("Go to the cause").clicked())
                {
                    out.go_to(place);
                }
                ui.horizontal(|ui| {
                    if Button::new("Open the trace there").clicked(ui) {
                        self.trace_failure(failure, Extent::Sample, work);
                    }
                    sort_fix(ui, failure, work, out);
                });
            });
        }
        let is_database = work.map().targets.get(port).is_some_and(|port| port.format.database().is_some());
        let (title, advice, command) = match sample {
            _ if work.map().targets.is_empty() => {
                ("Nothing to preview", "The output shows here once the map has a target.", None)
            }
            None if work.checked.has_errors() => ("No preview yet", "The map has errors.", Some(Command::ShowProblems)),
            None if work.preview_error.is_some() => ("No preview", "The status bar says why.", None),
            None => ("Reading the sources…", "The output shows here in a moment.", None),
            Some(sample)
                if (self.looks[1] == Look::Text || is_database && sample.rows.is_empty())
                    && !sample.text.is_empty() =>
            {
                return self.text(ui, port, work, out);
            }
            Some(sample) if !sample.rows.is_empty() => return self.records(ui, Side::Target, work, out),
            Some(_) if failure.is_some() => return,
            Some(_) => (
                "Nothing is written",
                "Add an event with OutputRecord, or drag a source record onto a target record.",
                None,
            ),
        };
        if empty_state(ui, title, advice, command.map(|_| "Show problems")) {
            command.into_iter().for_each(|command| out.command(command));
        }
    }

    fn text(&mut self, ui: &mut Ui, target: usize, work: &Workspace, out: &mut Outbox) {
        let room = ui.available_rect_before_wrap();
        self.text.mark(self.inquiry.span(ui.ctx(), target));
        self.text.show_target(ui, work, target);
        if let Some((at, line)) = self.text.clicked.take() {
            self.inquiry.ask(Question::Text { target, at, line });
        }
        self.inquiry.take_keys(ui, room, &NodePath::port(Side::Target, target), work, out);
    }

    fn records(&mut self, ui: &mut Ui, side: Side, work: &Workspace, out: &mut Outbox) {
        let port = NodePath::port(side, self.ports[side as usize]);
        if work.map().port(&port).is_none() {
            empty_state(ui, "No source yet", "Its records show here once the map has a source.", None);
            return;
        }
        if self.looks[side as usize] == Look::Profile {
            return self.profiles[side as usize].show(ui, work, out);
        }
        self.tables[side as usize].nulls = self.profiles[side as usize].nulls();
        let (room, table) = (ui.available_rect_before_wrap(), &mut self.tables[side as usize]);
        let asked = self.inquiry.cell().filter(|cell| side == Side::Target && cell.target == port.port);
        table.asked = asked.map(|cell| (cell.row, cell.field));
        let click = table.show(ui, work, &port);
        self.inquiry.take_keys(ui, room, &port, work, out);
        let Some(click) = click else { return };
        let (row, field) = click.cell;
        match side {
            Side::Source => self.inquiry.ask(Question::Record { source: port.port, row }),
            Side::Target => self.inquiry.ask(Question::Cell(Cell { target: port.port, row, field })),
        }
        click.source_row.into_iter().for_each(|(source, row)| out.show_row(source, row));
        click.field.into_iter().for_each(|field| out.select(Selection::Node(field)));
    }
}
