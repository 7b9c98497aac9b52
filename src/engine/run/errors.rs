//! What becomes of a record that is abandoned: by an error, by `Reject`, `Discard` or `Terminate`.

use super::{Fate, Flow, Phase, Presence, Run};
use crate::engine::plan::{EventId, Script};
use crate::engine::schema::{PortId, RecordId};
use crate::engine::trace::log::Kind;
use crate::engine::{Failure, Rejection, Report};
use crate::map::{Key, Owner, Place};
use crate::script::{Expr, Host, Interrupt, spell_name};
use crate::value::ValueError;

/// An error on its way to the record that it rejects.
pub(super) struct Trouble {
    /// The record that failed.
    pub record: RecordId,
    pub error: ValueError,
    pub failure: Failure,
}

impl Run<'_> {
    /// The values that a script read, for a message: `qty = 0, price = 1.50`.
    fn inputs(&self, script: &Script) -> String {
        let mut shown: Vec<String> = Vec::new();
        for expr in script.program.walk() {
            if let Expr::Input(slot) = expr
                && let Some(value) = self.peek(*slot)
            {
                let input = format!("{} = {}", spell_name(&self.plan.schema.field(*slot).name), value.quoted());
                shown.extend((shown.len() < 4 && !shown.contains(&input)).then_some(input));
            }
        }
        if shown.is_empty() { String::new() } else { format!(" ({})", shown.join(", ")) }
    }

    /// An error with all that is known of its place.
    fn described(&mut self, error: &ValueError) -> Failure {
        let record =
            self.visited.map(|record| format!("{}: ", self.seen[record].instance.places())).unwrap_or_default();
        match self.culprit.take() {
            Some(script) => {
                let message =
                    format!("{record}{}: {error}{}", self.plan.map.describe(&script.place), self.inputs(script));
                Failure { message, place: Some(script.place.clone()) }
            }
            None => Failure::new(format!("{record}{error}")),
        }
    }

    /// Makes an error, a `Reject` or a `Discard` fail the run, where no record can take it.
    #[cold]
    pub(super) fn fatal(&mut self, interrupt: Interrupt) -> Interrupt {
        let error = match interrupt {
            Interrupt::Error(error) => error,
            Interrupt::Reject(_) | Interrupt::Discard => {
                ValueError::bad_argument("there is no record under visit to reject or discard")
            }
            Interrupt::EndDataset | Interrupt::NextMaster => {
                ValueError::bad_argument("there is no dataset's loop to leave")
            }
            other => return other,
        };
        let failure = self.trouble.take().map_or_else(|| self.described(&error), |trouble| trouble.failure);
        self.fail(failure)
    }

    /// Deals with an interrupt at a moment when there is no record to abandon.
    pub(super) fn outside_record(&mut self, interrupt: Interrupt) -> Flow {
        if interrupt != Interrupt::Terminate {
            return Err(self.fatal(interrupt));
        }
        self.terminations += 1;
        if self.phase != Phase::Stopped {
            self.phase = Phase::Terminated;
        }
        Ok(())
    }

    /// A source whose every record fails is more likely read wrongly than bad.
    pub(super) fn require_a_good_record(&mut self, port: PortId) -> Flow {
        let state = &mut self.ports[port];
        match state.first_error.take().filter(|_| state.trees > 0 && state.trees == state.spoiled_trees) {
            Some(first) if self.speaks_for_sources(port) => {
                let message = format!(
                    "errors rejected every record of the source {}. The first: {first}",
                    self.plan.schema.ports[port].name
                );
                Err(self.fail(Failure { message, ..first }))
            }
            _ => Ok(()),
        }
    }

    /// Ends the visit of `record`. An error that an ancestor handles is passed on. `marks` is the depth of undo marks
    /// from before the visit.
    #[cold]
    pub(super) fn abandon(&mut self, record: RecordId, interrupt: Interrupt, marks: usize) -> Flow {
        let port = self.plan.schema.records[record].port;
        match interrupt {
            Interrupt::Error(error) => self.handle_error(record, error, marks),
            Interrupt::Reject(code) => self.reject(record, code, None),
            Interrupt::Discard => {
                let is_withheld = std::mem::take(&mut self.attempt.is_withholding);
                self.watch_fate(|_| if is_withheld { Kind::Withheld } else { Kind::Discarded });
                self.ports[port].counts.discarded += 1;
                self.ports[port].last_read = Some((record, Fate::Discarded));
                self.note_dropped(record, Fate::Discarded)
            }
            other => {
                self.ports[port].counts.used += u64::from(self.is_used);
                if self.plan.records[record].is_traced && self.is_used {
                    self.note_used(record);
                }
                self.outside_record(other)
            }
        }
    }

    fn handle_error(&mut self, record: RecordId, error: ValueError, marks: usize) -> Flow {
        let plan = self.plan;
        let trouble = self.trouble.take().unwrap_or_else(|| Trouble { record, failure: self.described(&error), error });
        let (port, victim) = (plan.schema.records[record].port, plan.records[trouble.record].victim);
        if victim.is_some_and(|victim| victim != record) {
            let error = trouble.error.clone();
            self.trouble = Some(trouble);
            return Err(error.into());
        }
        self.errors += 1;
        self.watch_fate(|_| Kind::Error(trouble.failure.clone()));
        let source = self.spring_port(record);
        self.ports[source].errors += 1;
        if victim.is_none() {
            return Err(self.fail(trouble.failure));
        }
        if let Some(most) = plan.port(source).max_errors.filter(|most| self.ports[source].errors > *most) {
            let message = format!(
                "{}; the source {} has more errors than its max_errors of {most}",
                trouble.failure,
                plan.port(source).name
            );
            return Err(self.fail(Failure { message, ..trouble.failure }));
        }
        self.roll_back(marks);
        self.machine.last_error = Some(trouble.error);
        self.ports[port].spoiled_trees += u64::from(plan.records[record].is_outermost_repeating);
        self.ports[port].first_error.get_or_insert_with(|| trouble.failure.clone());
        let own = &plan.records[record].error_found;
        let result = match self.fire(if own.is_empty() { &plan.moments.error_found } else { own }) {
            Ok(()) => self.reject(record, 1, Some(trouble.failure)),
            Err(Interrupt::Reject(code)) => self.reject(record, code, Some(trouble.failure)),
            Err(interrupt @ Interrupt::Error(_)) => Err(self.fatal(interrupt)),
            Err(other) => {
                self.ports[port].spoiled_trees -= u64::from(plan.records[record].is_outermost_repeating);
                self.abandon(record, other, marks)
            }
        };
        self.seen[record + 1..plan.schema.records[record].end]
            .iter_mut()
            .for_each(|below| below.presence = Presence::Absent);
        result
    }

    fn reject(&mut self, record: RecordId, code: i64, error: Option<Failure>) -> Flow {
        let (plan, port) = (self.plan, self.plan.schema.records[record].port);
        self.reject_code = code;
        self.ports[port].counts.rejected += 1;
        self.ports[port].last_read = Some((record, Fate::Rejected));
        self.note_dropped(record, Fate::Rejected)?;
        if !plan.ports[port].is_traced {
            self.ports[port].note_reject(self.seen[record].instance.ordinal());
        }
        let by_action =
            self.rejecting_event.take().map(|(event, held)| (Owner::Event(event).at(Key::Whole), Some(held)));
        let cause = self.culprit.take().map(|script| (script.place.clone(), None)).or(by_action);
        self.watch_fate(|run| Kind::Rejected(run.rejection(record, code, error.clone(), cause.clone()).into()));
        let is_multiplied = self.plan.is_multiplied(port);
        if self.rejections.len() < Report::KEPT || self.listener.wants_rejections() || is_multiplied {
            let rejection = self.rejection(record, code, error, cause);
            if is_multiplied {
                self.note_culprit(record, rejection.clone())?;
            }
            self.report_rejection(rejection);
        }
        let answering =
            plan.records[record].rejected.iter().filter(|(_, reason)| reason.is_none_or(|reason| reason == code));
        match self.fire(&answering.map(|(event, _)| *event).collect::<Vec<EventId>>()) {
            // The record is rejected already.
            Ok(()) | Err(Interrupt::Reject(_) | Interrupt::Discard) => Ok(()),
            Err(interrupt) => self.outside_record(interrupt),
        }
    }

    pub(super) fn report_rejection(&mut self, rejection: Rejection) {
        self.listener.rejected(&rejection);
        self.rejections.extend((self.rejections.len() < Report::KEPT).then_some(rejection));
    }

    /// `cause` is the script that rejected, or the event and whether its condition held.
    fn rejection(
        &self,
        record: RecordId,
        code: i64,
        error: Option<Failure>,
        cause: Option<(Place, Option<bool>)>,
    ) -> Rejection {
        const SHOWN_BYTES: usize = 500;
        let (instance, map) = (&self.seen[record].instance, &self.plan.map);
        let (reason, place) = match (error, cause) {
            (Some(Failure { message, place }), _) => {
                let rest = message.strip_prefix(&instance.place()).and_then(|rest| rest.strip_prefix([':', ',']));
                (rest.unwrap_or(&message).trim_start().to_owned(), place)
            }
            (None, Some((place, held))) => {
                let condition = map.text(&place.owner.at(Key::If)).filter(|text| !text.is_empty());
                let condition =
                    condition.zip(held).map(|(text, held)| format!(", because {text} was {held}")).unwrap_or_default();
                (format!("rejected by {}{condition}", map.describe(&place)), Some(place))
            }
            (None, None) => ("rejected".into(), None),
        };
        let raw = instance.batch.raw(instance.index).trim();
        Rejection {
            record: self.plan.schema.records[record].address.clone(),
            file: instance.batch.file_of(instance.index).to_string(),
            line: instance.node().line,
            code,
            reason,
            text: raw[..raw.floor_char_boundary(SHOWN_BYTES)].into(),
            place,
        }
    }
}
