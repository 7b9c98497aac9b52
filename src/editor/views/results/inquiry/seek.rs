//! The commands of the Trace menu. Each looks in the steps at hand first, and else asks for another trace.

use std::sync::Arc;

use super::{Inquiry, Question, breakpoints, cursor};
use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::tracer::{Extent, Made};
use crate::editor::views::results::{Look, Results, Tab};
use crate::editor::widgets::count;
use crate::engine::{Failure, Goal, Outcome, StepKind};
use crate::map::Side;

impl Results {
    pub fn can(&self, command: Command, work: &Workspace) -> bool {
        let inquiry = &self.inquiry;
        match command {
            Command::ShowTrace | Command::Breakpoints => true,
            Command::WhyThisValue => cursor::question_for_selection(work).is_some(),
            Command::ToggleBreakpoint => inquiry.event_at_step().is_some(),
            Command::StepBack => inquiry.step_in_question().is_some_and(|(_, step)| step > 0),
            Command::NextBreakpoint if inquiry.breakpoints.all().is_empty() => false,
            _ => work.checked.obstacle().is_none(),
        }
    }

    pub fn perform(&mut self, command: Command, work: &Workspace, out: &mut Outbox) {
        let inquiry = &mut self.inquiry;
        match command {
            Command::WhyThisValue => {
                match cursor::question_for_selection(work) {
                    Some(Question::Cell(cell)) => {
                        (self.tab, self.ports[Side::Target as usize]) = (Tab::Preview, cell.target)
                    }
                    Some(Question::Record { source, .. }) => {
                        (self.tab, self.ports[Side::Source as usize]) = (Tab::Source, source)
                    }
                    _ => {}
                }
                cursor::question_for_selection(work).into_iter().for_each(|question| inquiry.ask(question));
                // A profile has no cells.
                self.looks.iter_mut().filter(|look| **look == Look::Profile).for_each(|look| *look = Look::Records);
                inquiry.list.wants_focus = true;
                return;
            }
            Command::Breakpoints => return out.open(breakpoints::dialog(&inquiry.breakpoints)),
            Command::ToggleBreakpoint => {
                return inquiry.event_at_step().into_iter().for_each(|event| inquiry.breakpoints.toggle(event));
            }
            _ => {}
        }
        let has_begun = inquiry.step_in_question().map(|at| (inquiry.extent, inquiry.step) = at).is_some();
        let (step, was_shown) = (inquiry.step, std::mem::replace(&mut self.tab, Tab::Trace) == Tab::Trace);
        let next = step + u64::from(has_begun);
        let goal = match command {
            Command::StepBack => Goal::Step(step.saturating_sub(1)),
            Command::StepForward => Goal::Step(next),
            Command::NextBreakpoint => Goal::Breakpoint { from: next },
            Command::FirstError => Goal::Error { from: 0 },
            Command::NextError => Goal::Error { from: next },
            _ => Goal::Step(step),
        };
        inquiry.list.asks_for_record = command == Command::GoToRecord;
        inquiry.list.wants_focus = !was_shown && command != Command::GoToRecord;
        inquiry.seek(goal, work, out);
    }

    /// Opens the trace where a run has failed, or the preview.
    pub fn trace_failure(&mut self, failure: &Failure, extent: Extent, work: &Workspace) {
        self.tab = Tab::Trace;
        self.inquiry.ask(Question::Step);
        self.inquiry.request(extent, Goal::Failure);
        self.inquiry.fallback = line_of(failure, work);
    }
}

/// The line of a source that a message begins with.
fn line_of(failure: &Failure, work: &Workspace) -> Option<Goal> {
    let (file, rest) = failure.message.split_once(", line ")?;
    let line = rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
    let sources = work.map().declared_sources();
    let named = sources.iter().position(|source| !source.file.is_empty() && file.ends_with(&source.file));
    Some(Goal::Line { source: named.or((sources.len() == 1).then_some(0))?, line })
}

impl Inquiry {
    /// The step that wrote the cell or read the record in question, or else the one that the Trace tab is at.
    pub(super) fn step_in_question(&self) -> Option<(Extent, u64)> {
        let own = self.answer.as_ref().filter(|_| self.question.as_ref().is_some_and(|own| *own != Question::Step));
        let own = own.and_then(|answer| Some((Extent::Sample, answer.step?)));
        own.or(self.made(self.extent).map(|_| (self.extent, self.step)))
    }

    fn event_at_step(&self) -> Option<usize> {
        let (extent, step) = self.step_in_question()?;
        let trace = &self.made(extent)?.trace;
        let mut around = std::iter::successors(trace.step(step), |step| trace.step(step.cause?));
        around.find_map(|step| if let StepKind::Event { event, .. } = step.kind { Some(event) } else { None })
    }

    pub(super) fn request(&mut self, extent: Extent, goal: Goal) {
        (self.list.is_renewing, self.fallback) = (false, None);
        self.tracer.request(extent, goal);
    }

    pub(super) fn seek(&mut self, goal: Goal, work: &Workspace, out: &mut Outbox) {
        self.ask(Question::Step);
        let sample = |source: usize| work.preview.as_ref()?.sources.get(source);
        let extent = match goal {
            Goal::Record { source, ordinal }
                if sample(source).is_some_and(|own| own.is_complete || ordinal < own.rows.len() as u64) =>
            {
                Extent::Sample
            }
            Goal::Line { source, line }
                if sample(source).is_some_and(|own| own.is_complete || own.rows.iter().any(|row| row.line >= line)) =>
            {
                Extent::Sample
            }
            Goal::Record { .. } | Goal::Line { .. } => Extent::Whole,
            Goal::Error { from: 0 } => Extent::Sample,
            _ => self.extent,
        };
        let Some(made) = self.made(extent).cloned() else { return self.request(extent, goal) };
        let (trace, is_current) = (&made.trace, made.is_current(work));
        let holds = |from: u64| is_current && trace.steps().start <= from;
        let found = match goal {
            Goal::Step(step) if step >= trace.steps().end && !trace.is_cut => Some(trace.steps().end.saturating_sub(1)),
            Goal::Step(step) => Some(step).filter(|step| trace.steps().contains(step)),
            Goal::Record { source, ordinal } if is_current => trace.visit_of(source, ordinal),
            Goal::Error { from } if holds(from) => trace.next_error(from),
            Goal::Breakpoint { from } if holds(from) && made.breakpoints == *self.breakpoints.all() => {
                trace.next_breakpoint(from)
            }
            _ => None,
        };
        match found {
            Some(step) => self.stand_at(extent, step, work, out),
            None => self.request(extent, goal),
        }
    }

    pub(super) fn stand_at(&mut self, extent: Extent, step: u64, work: &Workspace, out: &mut Outbox) {
        (self.extent, self.step, self.list.reveals) = (extent, step, true);
        self.ask(Question::Step);
        let row = self.made(extent).and_then(|made| made.trace.step(step)?.row);
        let is_sampled = |(source, row): &(usize, u64)| {
            let sample = work.preview.as_ref().and_then(|preview| preview.sources.get(*source));
            sample.is_some_and(|sample| {
                *row < sample.rows.len() as u64 && (extent == Extent::Sample || sample.note.is_none())
            })
        };
        row.filter(is_sampled).into_iter().for_each(|(source, row)| out.show_row(source, row as usize));
    }

    /// A trace is ready. What the sample lacks may yet lie in the rest of the data.
    pub(super) fn arrive(&mut self, extent: Extent, goal: Goal, made: Made, work: &Workspace, out: &mut Outbox) {
        let (found, steps, is_partial) = (made.trace.found, made.trace.steps(), made.trace.is_partial);
        let late_failure =
            if let Some(Outcome::Failed(failure)) = &made.trace.outcome { Some(failure.message.clone()) } else { None };
        let is_search = matches!(goal, Goal::Error { .. } | Goal::Breakpoint { .. });
        if extent == Extent::Sample || found.is_some() || !is_search {
            self.traces[extent as usize] = Some(Arc::new(made));
            (self.answer, self.span, self.failure) = (None, None, None);
        }
        let last = steps.end.saturating_sub(1);
        if std::mem::take(&mut self.list.is_renewing) {
            if self.extent == Extent::Sample {
                self.step = self.step.clamp(steps.start, last.max(steps.start));
            }
            return;
        }
        let lack = match (found, goal) {
            (Some(step), _) => return self.stand_at(extent, step, work, out),
            (None, Goal::Step(_)) => return self.stand_at(extent, last, work, out),
            _ if extent == Extent::Sample && is_partial && is_search => return self.request(Extent::Whole, goal),
            (_, Goal::Error { .. } | Goal::Failure) if let Some(message) = late_failure => {
                format!("The run fails outside any step: {}", work.with_short_paths(&message))
            }
            (_, Goal::Failure) if let Some(line) = self.fallback.take() => {
                out.tell("A trace writes nothing, and so does not fail. This is the record that the run named.");
                return self.request(extent, line);
            }
            (_, Goal::Failure) => {
                "A trace writes nothing, and it does not fail: the cause lies in a file or a database.".into()
            }
            (_, Goal::Error { from: 0 }) => "The run has no errors.".into(),
            (_, Goal::Error { .. }) => "No more errors follow.".into(),
            (_, Goal::Breakpoint { .. }) => "No breakpoint holds from here to the end of the run.".into(),
            (_, Goal::Record { ordinal, .. }) => {
                format!("The run does not get to record {}. This is its end.", count(ordinal + 1))
            }
            (_, Goal::Line { line, .. }) => format!("The run does not get to line {}. This is its end.", count(line)),
        };
        out.tell(lack);
        if !is_search {
            self.stand_at(extent, last, work, out);
        }
    }
}
