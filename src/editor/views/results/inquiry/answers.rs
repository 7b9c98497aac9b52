//! The pane that answers the question: Why this value, what became of a record, or the state at a step.

use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{Align, Id, Label, Layout, Rect, ScrollArea, Ui, UiBuilder, pos2};

use super::facts::{Branch, Causes, Link, Tree, link, spot_text, value_color};
use super::steps::{step_color, step_job, step_line};
use super::{Inquiry, Question};
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::tracer::{Extent, Made};
use crate::editor::widgets::{
    Button, append, caption, count, empty_state, hint, notice, padded, pane_header_of_height, styled,
};
use crate::engine::{Cell, Fact, Fate, Spot, Step, StepKind, Trace, Verdict};
use crate::map::{NodePath, Side};

/// How many of a record's steps are listed, and how many places a value was read from.
const LISTED_STEPS: usize = 60;
const LISTED_FILES: usize = 4;

pub(super) struct Answer {
    made: Arc<Made>,
    pub path: Vec<NodePath>,
    pub step: Option<u64>,
    body: Body,
}

enum Body {
    Why(Box<Why>),
    Fate(Fate, Vec<Branch>),
    Step(Box<Step>, [(&'static str, Vec<Branch>); 4]),
}

struct Why {
    fact: Fact,
    causes: Causes,
    spots: Vec<Spot>,
    /// The write, then the action and the event that it is part of, and so on outwards.
    chain: Vec<Step>,
    /// The event's condition.
    condition: Vec<Branch>,
}

/// The records that a step joins: the one that it is about, and that of the visit that it lies in.
fn records_of(trace: &Trace, step: &Step) -> impl Iterator<Item = NodePath> + use<> {
    let visit = step.row.and_then(|(source, row)| trace.step(trace.visit_of(source, row)?)?.node);
    step.node.clone().into_iter().chain(visit)
}

impl Answer {
    fn why(made: &Arc<Made>, cell: Cell) -> Option<Self> {
        let trace = &made.trace;
        let (fact, step) = (trace.cell(cell)?, trace.step_of_row(cell.target, cell.row)?);
        let chain: Vec<Step> = std::iter::successors(trace.step(step), |step| trace.step(step.cause?)).collect();
        let event = chain.iter().find(|step| matches!(step.kind, StepKind::Event { .. }));
        let condition = event.into_iter().flat_map(|event| trace.facts_at(event.number));
        let condition = Branch::all(condition.flat_map(|own| trace.explain(&own).inputs).collect());
        let (mut path, mut spots) = trace.path(&fact);
        path.extend(records_of(trace, chain.first()?));
        spots.extend(fact.spot.clone().filter(|_| spots.is_empty()));
        let why = Why { causes: Causes::of(trace, &fact), fact, spots, chain, condition };
        Some(Self { made: Arc::clone(made), path, step: Some(step), body: Body::Why(why.into()) })
    }

    fn fate(made: &Arc<Made>, source: usize, row: usize) -> Option<Self> {
        let mut fate = made.trace.fate(source, row as u64)?;
        let steps = fate.visit.iter().chain(fate.steps.iter().take(LISTED_STEPS));
        let path = steps.filter_map(|step| made.trace.step(*step).filter(|step| !step.is_undone)?.node).collect();
        let in_blocks = Branch::all(std::mem::take(&mut fate.in_blocks));
        Some(Self {
            made: Arc::clone(made),
            path,
            step: fate.visit.or(fate.steps.first().copied()),
            body: Body::Fate(fate, in_blocks),
        })
    }

    fn step(made: &Arc<Made>, number: u64) -> Option<Self> {
        let trace = &made.trace;
        let (step, state, facts) = (trace.step(number)?, trace.state(number), trace.facts_at(number));
        let inputs = facts.iter().take(LISTED_STEPS).filter(|_| step.kind != StepKind::Read).flat_map(|fact| {
            trace.explain(fact).inputs.into_iter().filter_map(|input| input.node).chain(fact.node.clone())
        });
        let path = inputs.chain(records_of(trace, &step)).collect();
        let sections = [
            ("", facts),
            ("Variables", state.variables),
            ("Aggregates", state.aggregates),
            ("Open records", state.open_records),
        ];
        let body = Body::Step(step.into(), sections.map(|(title, facts)| (title, Branch::all(facts))));
        Some(Self { made: Arc::clone(made), path, step: Some(number), body })
    }
}

/// A label, and beside it what may take several lines.
fn row(ui: &mut Ui, label: &str, content: impl FnOnce(&mut Ui)) {
    let (corner, right) = (ui.cursor().min, ui.max_rect().right());
    ui.painter().text(
        pos2(corner.x, corner.y + size::CODE_LINE / 2.0),
        egui::Align2::LEFT_CENTER,
        label,
        font::small(),
        colors(ui).muted,
    );
    let room =
        Rect::from_min_max(pos2(corner.x + size::BUTTON_MIN + size::GAP_SMALL, corner.y), pos2(right, f32::INFINITY));
    ui.scope_builder(UiBuilder::new().id_salt(label).max_rect(room).layout(Layout::top_down(Align::Min)), |ui| {
        ui.set_min_height(size::CODE_LINE);
        content(ui);
    });
}

fn plain(ui: &Ui, text: &str) -> LayoutJob {
    LayoutJob::simple_singleline(text.into(), font::mono(), colors(ui).text)
}

/// One line for each file: `orders.csv, lines 3 to 9`.
fn read_from(ui: &mut Ui, spots: &[Spot], tree: &mut Tree<'_>) {
    let firsts =
        spots.iter().enumerate().filter(|(index, spot)| spots[..*index].iter().all(|other| other.file != spot.file));
    for (_, first) in firsts.take(LISTED_FILES) {
        let others = spots.iter().filter(|other| other.file == first.file).count() - 1;
        let text = spot_text(first) + if others > 0 { " and others" } else { "" };
        if link(ui, plain(ui, &text)).clicked() {
            tree.clicked = first.row.map(|(source, row)| Link::Record(source, row));
        }
    }
}

impl Why {
    fn show(&mut self, ui: &mut Ui, tree: &mut Tree<'_>) {
        let Causes { explanation, inputs } = &mut self.causes;
        row(ui, "Value", |ui| match &self.fact.value {
            Some(value) => _ = ui.add(Label::new(styled(value.quoted(), font::mono(), value_color(ui, value))).wrap()),
            None => _ = hint(ui, "Not known yet"),
        });
        if !explanation.rule.is_empty() {
            row(ui, "Expression", |ui| tree.rule(ui, explanation));
        }
        if !inputs.is_empty() {
            row(ui, "Inputs", |ui| {
                if !tree.inline(ui, inputs) {
                    tree.list(ui, Id::unique(("inputs", &self.fact.name)), inputs, false);
                }
            });
        }
        if !explanation.notes.is_empty() {
            row(ui, "Note", |ui| Tree::notes(ui, explanation));
        }
        if !self.spots.is_empty() {
            row(ui, "Read from", |ui| read_from(ui, &self.spots, tree));
        }
        let event = self.chain.iter().position(|step| matches!(step.kind, StepKind::Event { .. }));
        row(ui, "Written by", |ui| {
            let (text, place) = match event.map(|event| (&self.chain[event], &self.chain[event.saturating_sub(1)])) {
                Some((event, action)) => {
                    (format!("{}, {}", event.title.replacen('E', "e", 1), action.title), action.place.clone())
                }
                None => (self.author_without_event(tree.trace), self.chain[0].place.clone()),
            };
            if link(ui, plain(ui, &text)).clicked() {
                tree.clicked = place.map(Link::Place);
            }
        });
        if let Some(event) = event.map(|event| &self.chain[event]).filter(|event| !event.detail.is_empty()) {
            row(ui, "Condition", |ui| {
                if link(ui, step_job(ui, event, &event.detail)).clicked() {
                    tree.clicked = event.place.clone().map(Link::Place);
                }
                if !self.condition.is_empty() && !tree.inline(ui, &self.condition) {
                    tree.list(ui, Id::unique("condition"), &mut self.condition, false);
                }
            });
        }
    }

    fn author_without_event(&self, trace: &Trace) -> String {
        let lineage = std::iter::successors(self.chain[0].node.clone(), NodePath::parent);
        let mut records = lineage.filter_map(|path| trace.map().record(&path));
        match records.find(|record| !record.linked.is_empty()) {
            Some(record) => format!("the dataset {}, linked to {}", record.name, record.linked),
            None if self.chain[0].spot.is_some() => "its dataset".into(),
            None => "the run itself, once".into(),
        }
    }
}

fn show_fate(ui: &mut Ui, fate: &Fate, in_blocks: &mut [Branch], tree: &mut Tree<'_>, work: &Workspace) {
    let colors = colors(ui);
    let color = match fate.verdict {
        Verdict::Written | Verdict::Aggregated => colors.green,
        Verdict::Rejected => colors.red,
        Verdict::Discarded | Verdict::Unused => colors.amber,
    };
    let mut job = LayoutJob::default();
    append(&mut job, &format!("{:?}. ", fate.verdict), font::strong(), color);
    append(&mut job, &work.with_short_paths(&fate.reason), font::body(), colors.text);
    ui.add(Label::new(job).wrap());
    tree.list(ui, Id::unique("blocks"), in_blocks, true);
    for step in fate.steps.iter().take(LISTED_STEPS).filter_map(|step| tree.trace.step(*step)) {
        let label = Label::new(step_line(ui, &step, work)).truncate().selectable(false).sense(egui::Sense::click());
        if ui.add(label).on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
            tree.clicked = Some(Link::Step(step.number));
        }
    }
    if let Some(rest @ 1..) = fate.steps.len().checked_sub(LISTED_STEPS) {
        hint(ui, &format!("{} more steps read it.", count(rest as u64)));
    }
}

fn show_step(ui: &mut Ui, step: &Step, sections: &mut [(&str, Vec<Branch>)], tree: &mut Tree<'_>, work: &Workspace) {
    if matches!(step.kind, StepKind::Error | StepKind::Failed | StepKind::Rejected) {
        notice(ui, &work.with_short_paths(&step.detail), step_color(ui, step));
    }
    if step.is_undone {
        hint(ui, "A later error in this record takes this back.");
    }
    if sections.iter().all(|(_, branches)| branches.is_empty()) {
        hint(ui, "No record is open at this step, and the map has no variables or aggregates.");
    }
    for (title, branches) in sections.iter_mut().filter(|(_, branches)| !branches.is_empty()) {
        let starts_open = title.is_empty() && branches.len() == 1;
        if !title.is_empty() {
            ui.add_space(size::GAP_SMALL);
            caption(ui, title);
        }
        tree.list(ui, Id::unique(("step", *title)), branches, starts_open);
    }
}

impl Inquiry {
    fn find_answer(&self) -> Option<Answer> {
        match self.question.as_ref()? {
            Question::Cell(cell) => Answer::why(self.made(Extent::Sample)?, *cell),
            Question::Record { source, row } => Answer::fate(self.made(Extent::Sample)?, *source, *row),
            Question::Step => Answer::step(self.made(self.extent)?, self.step),
            Question::Text { .. } => None,
        }
    }

    /// In place of the Details pane, while there is a question.
    pub fn show(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        if self.answer.is_none() {
            self.answer = self.find_answer();
            self.answer.iter().for_each(|_| ui.ctx().request_repaint());
        }
        self.header(ui, work, out);
        let Some(Answer { made, body, .. }) = &mut self.answer else { return self.lack(ui, work) };
        let mut tree = Tree { trace: &made.trace, folds: &mut self.folds, clicked: None };
        ScrollArea::vertical().id_salt("answer").auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            padded(ui, |ui| {
                ui.take_available_width();
                (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) =
                    (size::UNDERLINE, size::CODE_LINE);
                match body {
                    Body::Why(why) => why.show(ui, &mut tree),
                    Body::Fate(fate, in_blocks) => show_fate(ui, fate, in_blocks, &mut tree, work),
                    Body::Step(step, sections) => show_step(ui, step, sections, &mut tree, work),
                }
            });
        });
        let clicked = tree.clicked;
        clicked.into_iter().for_each(|link| self.follow_link(link, work, out));
    }

    pub(super) fn follow_link(&mut self, link: Link, work: &Workspace, out: &mut Outbox) {
        match link {
            Link::Place(place) => {
                // The answer stays while the user looks at what it names.
                self.selection = None;
                out.go_to(place);
            }
            Link::Record(source, row) => {
                let sample = work.preview.as_ref().and_then(|preview| preview.sources.get(source));
                if sample.is_some_and(|sample| row < sample.rows.len() as u64) {
                    self.selection = None;
                    out.show_row(source, row as usize);
                    out.select(crate::editor::state::Selection::Node(NodePath::port(Side::Source, source)));
                    out.command(Command::ShowSourceData);
                } else {
                    out.tell("That record lies beyond the preview's sample.");
                }
            }
            Link::Step(step) => {
                self.stand_at(Extent::Sample, step, work, out);
                out.command(Command::ShowTrace);
            }
        }
    }

    fn header(&mut self, ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
        let (title, note) = match (&self.question, self.answer.as_ref().map(|answer| &answer.body)) {
            (_, Some(Body::Why(why))) => ("Why this value".into(), why.fact.name.clone()),
            (_, Some(Body::Fate(fate, _))) => ("This record".into(), spot_text(&fate.spot)),
            (_, Some(Body::Step(step, _))) => (format!("Step {}", count(step.number + 1)), step.title.clone()),
            (Some(Question::Record { .. }), _) => ("This record".into(), String::new()),
            (Some(Question::Step), _) => ("Step".into(), String::new()),
            _ => ("Why this value".to_owned(), String::new()),
        };
        let is_stale = self.answer.as_ref().is_some_and(|answer| !answer.made.is_current(work))
            && !self.is_busy()
            && work.is_stale;
        let has_step =
            self.question != Some(Question::Step) && self.answer.as_ref().is_some_and(|answer| answer.step.is_some());
        pane_header_of_height(ui, size::TAB_BAR, &title, &note, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            if Button::icon_only(icons::ICON_CLOSE, "Back to the details").clicked(ui) {
                self.question = None;
            }
            let buttons = [
                (icons::ICON_CHEVRON_RIGHT, Command::StepForward, Command::StepForward.text()),
                (icons::ICON_CHEVRON_LEFT, Command::StepBack, Command::StepBack.text()),
                (icons::ICON_TIMELINE, Command::ShowTrace, "Show in the trace"),
            ];
            for (icon, command, name) in buttons.into_iter().filter(|_| has_step) {
                if Button::icon_only(icon, name).clicked(ui) {
                    out.command(command);
                }
            }
            if is_stale {
                ui.label(styled("Stale ", font::button(), colors(ui).amber));
            }
        });
        ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), (size::HAIRLINE, colors(ui).border));
    }

    /// Why there is nothing to show.
    pub(super) fn lack(&self, ui: &mut Ui, work: &Workspace) {
        let is_traced = self.made(Extent::Sample).is_some_and(|made| made.is_current(work));
        let (title, advice) = match (&self.failure, &self.question) {
            _ if self.is_busy() => ("Tracing…", "The answer shows here in a moment."),
            _ if work.checked.obstacle().is_some() => {
                ("No trace yet", "The map has errors. Mend them, and it shows here.")
            }
            (Some((_, error)), _) => ("No trace", error.as_str()),
            _ if work.is_stale => ("No trace", "A trace needs a preview. The status bar says why there is none."),
            (_, Some(Question::Cell(_))) if is_traced => ("That cell is gone", "Click a cell of the output."),
            (_, Some(Question::Record { .. })) if is_traced => ("That record is gone", "Click a record of the source."),
            (_, Some(Question::Step) | None) if is_traced => {
                ("Nothing happens in a run", "Add an event, or link a target record to a source record.")
            }
            _ => ("Tracing…", "The answer shows here in a moment."),
        };
        empty_state(ui, title, advice, None);
    }
}
