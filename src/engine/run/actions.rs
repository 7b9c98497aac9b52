//! Fires events and carries out their actions.

use smallvec::SmallVec;

use super::{Flow, Run};
use crate::engine::Failure;
use crate::engine::plan::{EventId, Script, Site, Step};
use crate::map::{Key, Owner};
use crate::script::{Expr, Interrupt, Program};
use crate::value::{Value, ValueError};

/// How deeply events may fire one another.
const MAX_NESTING: usize = 64;

/// The links that a `Break` has ended at this moment.
pub(super) type Broken = SmallVec<[EventId; 2]>;

impl<'a> Run<'a> {
    #[inline(always)]
    pub(super) fn value(&mut self, script: &'a Script) -> Flow<Value> {
        if self.is_watched() { self.watch_script(script, None) } else { self.plain_value(script) }
    }

    /// Where it is known that no one watches.
    #[inline(always)]
    pub(super) fn plain_value(&mut self, script: &'a Script) -> Flow<Value> {
        script.program.run(self).map_err(|interrupt| self.blame(script, interrupt))
    }

    /// Notes the innermost script that an error or a rejection came from.
    #[cold]
    pub(super) fn blame(&mut self, script: &'a Script, interrupt: impl Into<Interrupt>) -> Interrupt {
        let is_wrapper = matches!(&script.program, Program::Expression(Expr::Site(site, _))
            if matches!(self.plan.sites[*site], Site::FieldScripts(_)));
        self.culprit = self.culprit.filter(|_| is_wrapper).or(Some(script));
        interrupt.into()
    }

    /// The whole number that an action's parameter gives, or `default` where it has none. Null is `null`.
    fn number(&mut self, script: &'a Option<Script>, default: i64, null: i64) -> Flow<i64> {
        let Some(script) = script else { return Ok(default) };
        let value = self.value(script)?;
        if value.is_empty() { Ok(null) } else { value.to_integer().map_err(|error| self.blame(script, error)) }
    }

    /// As [`Self::number`], for how many records.
    fn amount(&mut self, script: &'a Option<Script>, default: i64) -> Flow<i64> {
        match (self.number(script, default, 0)?, script) {
            (amount @ ..0, Some(script)) => {
                Err(self.blame(script, ValueError::bad_argument(format!("{amount} is below 0"))))
            }
            (amount, _) => Ok(amount),
        }
    }

    /// Fires the events of one moment.
    #[inline(always)]
    pub(super) fn fire(&mut self, events: &[EventId]) -> Flow {
        if events.is_empty() { Ok(()) } else { self.fire_several(events) }
    }

    /// As [`Self::fire`], for the moment that comes most often: a lone event takes no call.
    #[inline(always)]
    pub(super) fn fire_inline(&mut self, events: &[EventId]) -> Flow {
        if let [only] = events { self.fire_event(*only, &mut false) } else { self.fire(events) }
    }

    #[inline(never)]
    fn fire_several(&mut self, events: &[EventId]) -> Flow {
        let mut broken = Broken::new();
        events.iter().try_for_each(|event| self.fire_unless_broken(*event, &mut broken))
    }

    /// Fires the events of a moment at which there is no record to abandon.
    pub(super) fn fire_outside_record(&mut self, events: &[EventId]) -> Flow {
        let mut broken = Broken::new();
        events.iter().try_for_each(|event| {
            self.fire_unless_broken(*event, &mut broken).or_else(|interrupt| self.outside_record(interrupt))
        })
    }

    #[inline(never)]
    pub(super) fn fire_unless_broken(&mut self, event: EventId, broken: &mut Broken) -> Flow {
        let link = self.plan.events[event].link;
        let mut has_broken = false;
        if !broken.contains(&link) {
            self.fire_event(event, &mut has_broken)?;
        }
        if has_broken {
            broken.push(link);
        }
        Ok(())
    }

    /// Notes whether the event ran a `Break`. Returning that would take the result out of the registers.
    #[inline(always)]
    fn fire_event(&mut self, event: EventId, has_broken: &mut bool) -> Flow {
        self.fired[event] += 1;
        self.running.push(event);
        let result = if self.is_watched() {
            self.watch_event(event).map(|broke| *has_broken = broke)
        } else {
            self.run_event::<false>(event, has_broken)
        };
        self.running.pop();
        result
    }

    #[inline(always)]
    pub(super) fn run_event<const WATCHED: bool>(&mut self, event: EventId, has_broken: &mut bool) -> Flow {
        let own = &self.plan.events[event];
        let holds = match &own.condition {
            Some(condition) if WATCHED => self.watch_test(condition)?,
            Some(condition) => condition.program.test(self).map_err(|interrupt| self.blame(condition, interrupt))?,
            None => true,
        };
        for (index, step) in if holds { &own.then } else { &own.otherwise }.iter().enumerate() {
            if WATCHED {
                self.watch_action(event, holds, index)?;
            }
            match step {
                Step::Output { writing, preserve, count: None } => self.output_once(*writing, *preserve)?,
                Step::Aggregate(feeding) => self.aggregate::<WATCHED>(*feeding)?,
                Step::Break => {
                    *has_broken = true;
                    break;
                }
                _ => self.act(event, holds, step)?,
            }
        }
        Ok(())
    }

    /// The actions that are not on the hot path.
    #[inline(never)]
    fn act(&mut self, event: EventId, holds: bool, step: &'a Step) -> Flow {
        match step {
            Step::Output { writing, preserve, count } => {
                let (outer, count) = (self.iteration, self.amount(count, 1)?);
                let result = (1..=count).try_for_each(|number| {
                    self.iteration = (number, count);
                    if self.control.is_cancelled() {
                        Err(Interrupt::Cancelled)
                    } else {
                        self.output(*writing, *preserve)
                    }
                });
                self.iteration = outer;
                result
            }
            Step::Close(record) => self.close(*record),
            Step::Clear(records) => {
                records.clone().for_each(|record| self.clear(record));
                Ok(())
            }
            Step::Walk { port, preserve, max } => {
                let (max, terminations) = (self.amount(max, i64::MAX)?, self.terminations);
                self.walk(*port, Some(max.unsigned_abs()), *preserve)?;
                if self.terminations == terminations { Ok(()) } else { Err(Interrupt::Terminate) }
            }
            Step::ClearSet(port) => self.clear_memory(*port),
            Step::Execute(script) => self.value(script).map(drop),
            Step::Command(command) => self.command(*command),
            Step::Raise { name, handlers, parameter } => {
                let value = parameter.as_ref().map(|parameter| self.value(parameter)).transpose()?;
                self.event_parameter = value.unwrap_or_default().to_text()?.into_owned();
                self.fire_nested(handlers, || format!("the event `{name}`"))
            }
            Step::Discard => Err(Interrupt::Discard),
            Step::Reject(code) => {
                let code = self.number(code, 1, 1)?;
                (self.culprit, self.rejecting_event) = (None, Some((event, holds)));
                Err(Interrupt::Reject(code))
            }
            Step::Terminate => Err(Interrupt::Terminate),
            Step::Stop(code) => Err(Interrupt::Stop(self.number(code, 1, 1)?)),
            Step::Aggregate(_) | Step::Break => Ok(()),
        }
    }

    /// Fires events from inside an action.
    pub(super) fn fire_nested(&mut self, events: &[EventId], what: impl FnOnce() -> String) -> Flow {
        if let Some(first) = events.first().filter(|_| self.running.len() > MAX_NESTING) {
            let message = format!("{} fires itself more than {MAX_NESTING} levels deep", what());
            return Err(self.fail(Failure { message, place: Some(Owner::Event(*first).at(Key::Whole)) }));
        }
        if self.control.is_cancelled() {
            return Err(Interrupt::Cancelled);
        }
        stacker::maybe_grow(512 << 10, 4 << 20, || self.fire(events))
    }
}
