//! What the user asks of a run: why a cell has its value, what became of a record, or what happens at a step. The
//! answers come from a trace, and show in place of the Details pane.

mod answers;
mod breakpoints;
mod cursor;
mod facts;
mod seek;
mod steps;

use std::ops::Range;
use std::sync::Arc;

use egui::Context;

use self::answers::Answer;
use self::breakpoints::Breakpoints;
use crate::editor::job::Job;
use crate::editor::preview::PreviewWorker;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::tracer::{Extent, Made, Tracer};
use crate::engine::{Cell, Goal};
use crate::map::NodePath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Question {
    Cell(Cell),
    /// A byte of a target's text, and the bytes of its line.
    Text {
        target: usize,
        at: usize,
        line: Range<usize>,
    },
    /// A row of a source's sample.
    Record {
        source: usize,
        row: usize,
    },
    /// The step at which the Trace tab stands.
    Step,
}

#[derive(Default)]
pub struct Inquiry {
    question: Option<Question>,
    /// The selection that the question goes with. Another one brings the Details pane back.
    selection: Option<Selection>,
    answer: Option<Answer>,
    folds: facts::Folds,
    /// A trace has been made again for this question, which lay outside the first.
    has_sought: bool,

    tracer: Tracer,
    /// Of the sample, and of all the data.
    traces: [Option<Arc<Made>>; 2],
    /// Why there is no trace of the sample, with the preview that this holds for.
    failure: Option<(u64, String)>,
    breakpoints: Breakpoints,
    /// Where to go if the run's failure does not come again in a trace.
    fallback: Option<Goal>,

    /// What the Trace tab shows.
    extent: Extent,
    step: u64,
    list: steps::List,

    /// Finds the cell at a byte of the text, or the bytes of a cell.
    locating: Option<Job<Option<Cell>>>,
    measuring: Option<Job<Option<Range<usize>>>>,
    span: Option<(Cell, Option<Range<usize>>)>,
}

impl Inquiry {
    pub fn ask(&mut self, question: Question) {
        (self.question, self.selection, self.answer) = (Some(question), None, None);
        (self.has_sought, self.locating) = (false, None);
    }

    /// Asks about a cell, and makes its field and its source record the current ones.
    pub fn ask_why(&mut self, cell: Cell, work: &Workspace, out: &mut Outbox) {
        self.ask(Question::Cell(cell));
        cursor::follow(cell, work, out);
    }

    pub fn has_question(&self) -> bool {
        self.question.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.tracer.asked().is_some() || self.locating.is_some() || self.measuring.is_some()
    }

    pub fn cell(&self) -> Option<Cell> {
        if let Some(Question::Cell(cell)) = self.question { Some(cell) } else { None }
    }

    /// The fields and records that the answer has come through.
    pub fn path(&self) -> &[NodePath] {
        self.answer.as_ref().filter(|_| self.has_question()).map_or(&[], |answer| &answer.path)
    }

    fn made(&self, extent: Extent) -> Option<&Arc<Made>> {
        self.traces[extent as usize].as_ref()
    }

    /// The bytes that the cell in question has in the text of `target`, once they are known.
    pub fn span(&mut self, ctx: &Context, target: usize) -> Option<Range<usize>> {
        let (cell, made) = self.cell().filter(|cell| cell.target == target).zip(self.made(Extent::Sample).cloned())?;
        if self.span.as_ref().is_none_or(|(known, _)| *known != cell) {
            self.span = Some((cell, None));
            self.measuring = Some(Job::spawn(ctx, move || Ok(made.trace.span_of(cell))));
        }
        self.span.as_ref()?.1.clone()
    }

    /// Once a frame, before it is drawn.
    pub fn tend(
        &mut self,
        ctx: &Context,
        shows_steps: bool,
        previews: &PreviewWorker,
        work: &Workspace,
        out: &mut Outbox,
    ) {
        if *self.selection.get_or_insert_with(|| work.selection.clone()) != work.selection {
            self.question = None;
        }
        self.breakpoints.follow(work);
        let extent =
            if self.question.as_ref().is_none_or(|own| *own == Question::Step) { self.extent } else { Extent::Sample };
        let is_wanted = (self.has_question() || shows_steps) && extent == Extent::Sample;
        let is_current = self
            .made(Extent::Sample)
            .is_some_and(|made| made.is_current(work) && made.breakpoints == *self.breakpoints.all());
        let has_failed = self.failure.as_ref().is_some_and(|(serial, _)| *serial == work.preview_serial);
        if is_wanted && !is_current && !has_failed && !work.is_stale && self.tracer.asked().is_none() {
            self.list.is_renewing = true;
            self.tracer.request(Extent::Sample, Goal::Step(if self.extent == Extent::Sample { self.step } else { 0 }));
        }
        let done = self.tracer.tend(ctx, previews, work, &self.breakpoints.all());
        match done {
            Some((extent, goal, Ok(made))) => self.arrive(extent, goal, made, work, out),
            Some((Extent::Sample, _, Err(error))) => self.failure = Some((work.preview_serial, error)),
            Some((Extent::Whole, _, Err(error))) => out.tell(error),
            None => {}
        }
        if let Some((span, (_, known))) = Job::take(&mut self.measuring).zip(self.span.as_mut()) {
            *known = span.ok().flatten();
        }
        if let Some(made) = self.made(Extent::Sample).filter(|made| made.is_current(work)).cloned() {
            self.locate(ctx, made, work, out);
        }
    }

    /// Turns a byte of the text into its cell, and gets the steps of a question that the trace does not hold.
    fn locate(&mut self, ctx: &Context, made: Arc<Made>, work: &Workspace, out: &mut Outbox) {
        let (trace, steps) = (&made.trace, made.trace.steps());
        let goal = match self.question.clone() {
            Some(Question::Text { target, at, line }) => {
                match Job::take(&mut self.locating) {
                    Some(Ok(Some(cell))) => self.ask_why(cell, work, out),
                    Some(_) => {
                        self.question = None;
                        out.tell("No field of the map is on that line: the format writes it by itself.");
                    }
                    None if self.locating.is_some() => {}
                    None => self.locating = Some(Job::spawn(ctx, move || Ok(made.trace.cell_at(target, at, line)))),
                }
                return;
            }
            Some(Question::Cell(cell)) => {
                trace.step_of_row(cell.target, cell.row).filter(|step| !steps.contains(step)).map(Goal::Step)
            }
            Some(Question::Record { source, row }) if !self.has_sought && (trace.is_cut || steps.start > 0) => {
                self.has_sought = trace.visit_of(source, row as u64).is_some();
                Some(Goal::Record { source, ordinal: row as u64 })
            }
            _ => None,
        };
        if let Some(goal) = goal.filter(|_| !std::mem::replace(&mut self.has_sought, true)) {
            self.list.is_renewing = true;
            self.tracer.request(Extent::Sample, goal);
        }
    }
}
