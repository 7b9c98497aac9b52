//! Evaluates a rule again from nothing but the inputs that its explanation lists.

use std::sync::Arc;

use super::Trace;
use super::explain::{Explanation, Fact};
use crate::engine::fold::Accumulator;
use crate::engine::output::conform;
use crate::engine::plan::{Plan, Script, Site};
use crate::script::{Fold, Host, Interrupt, Library, Machine, Program, Slot};
use crate::value::Value;

/// A replay gives up after this many turns of a loop or calls.
const MOST_TURNS: u32 = 10_000_000;

/// What a fact answers when its script is run again.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Wire {
    #[default]
    None,
    Input(Slot),
    Output(Slot),
    Variable {
        index: usize,
        is_set: bool,
    },
    Site(usize, Vec<Value>),
}

/// How an explanation's inputs make its value.
#[derive(Clone, Debug, Default)]
pub(super) enum Method {
    #[default]
    Unknown,
    Constant(Value),
    /// It is its last input.
    Copy,
    /// `start` is that of the variable `Value`. With a field `assigned`, the value is what that gets.
    Script {
        script: Arc<Script>,
        start: Option<Value>,
        assigned: Option<Slot>,
    },
    /// What a script leaves in a variable.
    Variable {
        script: Arc<Script>,
        start: Option<Value>,
        index: usize,
    },
    Fold(Fold),
}

impl Method {
    pub fn of_variable(&self, index: usize) -> Self {
        let Self::Script { script, start, .. } = self.clone() else { return Self::Unknown };
        Self::Variable { script, start, index }
    }
}

struct Replay<'a> {
    plan: &'a Plan,
    machine: Machine,
    /// Each with whether it has been read.
    facts: Vec<(&'a Fact, bool)>,
    assignments: Vec<(Slot, Value)>,
    turns: std::cell::Cell<u32>,
}

impl<'a> Replay<'a> {
    fn new(plan: &'a Plan, facts: &'a [Fact], start: &Option<Value>) -> Self {
        let mut globals = vec![None; plan.library.globals.len()];
        for fact in facts {
            if let Wire::Variable { index, is_set: true } = fact.wire {
                globals[index].clone_from(&fact.value);
            }
        }
        globals.push(start.clone());
        let mut machine = Machine::new(&plan.library);
        machine.set_globals(&globals);
        let facts = facts.iter().map(|fact| (fact, false)).collect();
        Self { plan, machine, facts, assignments: Vec::new(), turns: Default::default() }
    }

    /// What gave several values gives them in turn, and then the last one again.
    fn answer(&mut self, asks: impl Fn(&Wire) -> bool) -> Result<Value, Interrupt> {
        let unread = self.facts.iter().position(|(fact, is_read)| !is_read && asks(&fact.wire));
        let index =
            unread.or_else(|| self.facts.iter().rposition(|(fact, _)| asks(&fact.wire))).ok_or(Interrupt::Failed)?;
        self.facts[index].1 = true;
        self.facts[index].0.value.clone().ok_or(Interrupt::Failed)
    }
}

impl<'a> Host<'a> for Replay<'a> {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn machine_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }

    fn library(&self) -> &'a Library {
        &self.plan.library
    }

    fn peek(&self, _slot: Slot) -> Option<&Value> {
        None
    }

    fn input(&mut self, slot: Slot) -> Result<Value, Interrupt> {
        self.answer(|wire| *wire == Wire::Input(slot))
    }

    fn site(&mut self, site: usize, arguments: &[Value]) -> Result<Value, Interrupt> {
        match self.plan.sites[site] {
            Site::Output(slot) => self.answer(|wire| *wire == Wire::Output(slot)),
            Site::Record { .. } => Ok(Value::Boolean(true)),
            Site::Assign(slot) => {
                self.assignments.extend(arguments.first().map(|value| (slot, value.clone())));
                Ok(Value::Null)
            }
            Site::FieldScripts(index) => {
                self.plan.field_scripts[index].run(self, |host, script| script.program.run(host))
            }
            Site::Call { function, .. } if function.acts() => Ok(Value::Null),
            _ => self
                .answer(|wire| matches!(wire, Wire::Site(own, known) if *own == site && known.starts_with(arguments))),
        }
    }

    fn is_cancelled(&self) -> bool {
        self.turns.replace(self.turns.get().saturating_add(1)) >= MOST_TURNS
    }
}

impl Trace {
    /// The value that an explanation's rule makes of the values of its inputs. `None` where it has no rule that can
    /// be run, or that fails.
    pub fn evaluate_again(&self, explanation: &Explanation) -> Option<Value> {
        let inputs = explanation.inputs.as_slice();
        let value = match &explanation.method {
            Method::Unknown => return None,
            Method::Constant(value) => value.clone(),
            Method::Copy => inputs.last()?.value.clone()?,
            Method::Script { script, start, assigned } => {
                let mut replay = Replay::new(&self.plan, inputs, start);
                let value = script.program.run(&mut replay).ok()?;
                match assigned {
                    Some(slot) => replay.assignments.into_iter().rfind(|(own, _)| own == slot)?.1,
                    None => value,
                }
            }
            Method::Variable { script, start, index } => {
                let mut replay = Replay::new(&self.plan, inputs, start);
                drop(script.program.run(&mut replay));
                replay.machine.globals()[*index].clone().unwrap_or_default()
            }
            Method::Fold(fold) => {
                let mut accumulator = Accumulator::default();
                inputs.iter().try_for_each(|input| accumulator.feed(fold, input.value.as_ref()?).ok())?;
                accumulator.result(fold).ok()?
            }
        };
        match explanation.conformed {
            Some(slot) => conform(self.plan.schema.field(slot), value).ok(),
            None => Some(value),
        }
    }

    pub(super) fn evaluate(&self, program: &Program, inputs: &[Fact]) -> Option<Value> {
        program.run(&mut Replay::new(&self.plan, inputs, &None)).ok()
    }
}
