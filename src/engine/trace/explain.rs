//! Why a value is what it is: the rule that made it, and the values that the rule took, each of which can be asked
//! about in turn.

use std::sync::Arc;

use indexmap::IndexSet;

use super::log::{Evaluation, Kind, Noted, Reading, Shares};
use super::replay::{Method, Wire};
use super::{Cell, Trace};
use crate::engine::input::Instance;
use crate::engine::plan::{Script, Site, Writing};
use crate::engine::schema::{RecordId, slot};
use crate::formats::Spring;
use crate::map::{Key, NodePath, Owner, Place};
use crate::script::{Expr, Slot};
use crate::value::Value;

/// How many inputs of one value, and how many values in all, are followed to find a path.
const FOLLOWED_INPUTS: usize = 12;
const FOLLOWED_FACTS: usize = 300;

pub(super) const BEFORE_TRACE: &str = "It was made at a step that this trace does not hold.";

/// Where a record of a source stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    pub file: Arc<str>,
    /// It is not known of a record that a join took from beyond the sample.
    pub line: Option<u64>,
    /// The source and the record's number among all of its records, from 0. A Memory target's record has none.
    pub row: Option<(usize, u64)>,
}

/// A value at some point of a run.
#[derive(Clone, Debug, Default)]
pub struct Fact {
    pub name: String,
    /// A record has none, and neither has what is not known or has failed.
    pub value: Option<Value>,
    pub error: Option<String>,
    /// The field or record that it is.
    pub node: Option<NodePath>,
    /// The record that it was read from, or was made for.
    pub spot: Option<Spot>,
    pub(super) basis: Basis,
    pub(super) wire: Wire,
}

#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// The script that made the value, or the aggregate. It is empty where there is none.
    pub rule: String,
    pub place: Option<Place>,
    /// The step at which it was made.
    pub step: Option<u64>,
    pub inputs: Vec<Fact>,
    /// Sentences on what else bears on it.
    pub notes: Vec<String>,
    pub(super) method: Method,
    /// The field whose type, scale or stand-in has changed the result.
    pub(super) conformed: Option<Slot>,
}

/// One of the notes' evaluations, by its index.
#[derive(Clone, Copy, Debug)]
pub(super) enum Evaluated {
    InRun(usize),
    InBlock(usize),
}

/// What there is to say of a fact.
#[derive(Clone, Debug, Default)]
pub(super) enum Basis {
    #[default]
    Given,
    Said(String),
    Evaluation(Evaluated),
    /// A value of the row that this step wrote, as it was in the end.
    Written(u64, Slot),
    /// A target's field as it was at this step, before this evaluation.
    Output(Slot, u64, usize),
    /// An aggregate field before this step.
    Fed(Slot, u64),
    /// A variable before this evaluation.
    Variable(usize, usize),
    Block(Slot, Vec<Spring>, Option<Instance>),
    Lookup(usize, Value),
    Scan(usize, Value, Option<Arc<Shares>>),
    /// A total with its key, as the script at this step reads it.
    Total(usize, Value, u64),
    Parts(Vec<Fact>),
    SourceRecord(RecordId, Instance),
    TargetRecord(u64),
}

impl Fact {
    /// Whether [`Trace::explain`] has something to say of it.
    pub fn has_causes(&self) -> bool {
        !matches!(self.basis, Basis::Given)
    }

    pub(super) fn new(name: impl Into<String>, value: Value, basis: Basis) -> Self {
        Self { name: name.into(), value: Some(value), basis, ..Self::default() }
    }
}

impl Explanation {
    pub(super) fn saying(note: impl Into<String>) -> Self {
        Self { notes: vec![note.into()], ..Self::default() }
    }
}

impl Trace {
    /// `None` where the preview has no such cell, or the trace does not hold the step that wrote it.
    pub fn cell(&self, Cell { target, row, field }: Cell) -> Option<Fact> {
        let step = self.log.step(self.step_of_row(target, row)?)?;
        let record = self.writing_of(step)?.record;
        (field < self.plan.schema.layout(record).fields.len()).then(|| self.written(step, field))
    }

    pub fn explain(&self, fact: &Fact) -> Explanation {
        let of_inputs = |inputs| Explanation { inputs, ..Explanation::default() };
        match &fact.basis {
            Basis::Given => Explanation::default(),
            Basis::Said(note) => Explanation::saying(note),
            Basis::Evaluation(evaluated) => self.explain_evaluation(*evaluated),
            Basis::Written(step, slot) => self.explain_written(*step, *slot, fact),
            Basis::Output(slot, step, before) => self.explain_output(*slot, *step, *before, fact),
            Basis::Fed(slot, before) => self.explain_feeds(*slot, *before, None, fact).unwrap_or_default(),
            Basis::Variable(index, before) => self.explain_variable(*index, *before),
            Basis::Block(slot, springs, instance) => self.explain_block(*slot, springs, instance.as_ref(), fact),
            Basis::Lookup(dictionary, key) => self.explain_lookup(*dictionary, key, fact),
            Basis::Scan(scan, key, shares) => self.explain_scan(*scan, key, shares.as_deref()),
            Basis::Total(total, key, step) => self.explain_total(*total, key, *step),
            Basis::Parts(parts) => of_inputs(parts.clone()),
            Basis::SourceRecord(record, instance) => of_inputs(self.fields_of(*record, instance)),
            Basis::TargetRecord(step) => of_inputs(self.facts_at(*step)),
        }
    }

    /// The fields and records that a value has come through, and the records of sources that it was read from.
    pub fn path(&self, fact: &Fact) -> (Vec<NodePath>, Vec<Spot>) {
        let (mut nodes, mut spots) = (IndexSet::<_, foldhash::fast::RandomState>::default(), Vec::new());
        let mut due = std::collections::VecDeque::from([fact.clone()]);
        for _ in 0..FOLLOWED_FACTS {
            let Some(fact) = due.pop_front() else { break };
            let mut inputs = self.explain(&fact).inputs;
            if !matches!(fact.basis, Basis::Scan(..) | Basis::Total(..)) && inputs.len() <= FOLLOWED_FACTS {
                due.extend(inputs.drain(..));
            }
            due.extend(inputs.into_iter().take(FOLLOWED_INPUTS));
            if let Some(spot) = fact.spot.filter(|spot| matches!(fact.basis, Basis::Given) && !spots.contains(spot)) {
                spots.push(spot);
            }
            nodes.extend(fact.node);
        }
        (nodes.into_iter().collect(), spots)
    }

    pub(super) fn evaluation(&self, evaluated: Evaluated) -> &Evaluation {
        match evaluated {
            Evaluated::InRun(index) => &self.log.evaluations[index],
            Evaluated::InBlock(index) => &self.block_notes[index],
        }
    }

    /// The evaluations of a step itself, without those of the steps within it.
    pub(super) fn evaluations_of(&self, step: &Noted) -> impl DoubleEndedIterator<Item = usize> {
        step.evaluations.clone().filter(|index| self.log.evaluations[*index].step == step.number)
    }

    pub(super) fn writing_of(&self, step: &Noted) -> Option<&Writing> {
        if let Kind::Write { writing, .. } = step.kind { Some(&self.plan.writings[writing]) } else { None }
    }

    /// Whether a step has written a row of `record`.
    pub(super) fn writes(&self, step: &Noted, record: RecordId) -> bool {
        matches!(step.kind, Kind::Write { writing, values: Some(_), .. } if self.plan.writings[writing].record == record)
    }

    /// The steps before `number` that still counted then, the latest first.
    pub(super) fn steps_before(&self, number: u64) -> impl Iterator<Item = &Noted> {
        let end = self.log.index_of(number).unwrap_or(self.log.steps.len());
        // What is undone together with the step was still there at its time.
        let mut is_with_it = self.log.step(number).is_some_and(|step| step.is_undone);
        self.log.steps[..end].iter().rev().filter(move |step| {
            is_with_it &= step.is_undone;
            is_with_it || !step.is_undone
        })
    }

    /// Value number `index` of the row of a step that writes.
    pub(super) fn written(&self, step: &Noted, index: usize) -> Fact {
        let (Kind::Write { values, .. }, Some(writing)) = (&step.kind, self.writing_of(step)) else {
            return Fact::default();
        };
        let own = slot(writing.record, index);
        let value = match self.row_of_step(step.number) {
            Some((target, row)) => self.rows[target][row].1.get(index),
            None if writing.late.iter().any(|late| late.index == index) => None,
            None => values.as_ref().and_then(|values| values.get(index)),
        };
        let fact = Fact { value: value.cloned(), spot: self.spot_of_step(step), ..self.field_fact(own) };
        Fact { basis: Basis::Written(step.number, own), ..fact }
    }

    pub(super) fn rule_at(&self, script: &Script) -> String {
        let map = &self.plan.map;
        let text = |key| map.text(&script.place.owner.at(key)).map(str::trim).filter(|text| !text.is_empty());
        let [before, after] = crate::map::Hook::OF_FIELD.map(Key::Hook);
        let has_hooks = script
            .program
            .walk()
            .any(|expr| matches!(expr, Expr::Site(site, _) if matches!(self.plan.sites[*site], Site::FieldScripts(_))));
        let keys = if has_hooks { vec![before, Key::Value, after] } else { vec![script.place.key] };
        keys.into_iter().filter_map(text).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn explain_evaluation(&self, evaluated: Evaluated) -> Explanation {
        let Evaluation { step, script, gives, result, before, .. } = self.evaluation(evaluated);
        let is_hidden = gives.is_some_and(|slot| !self.is_field(slot));
        let mut notes = Vec::from_iter(result.as_ref().err().map(|error| format!("It gave no value: {error}.")));
        let volatile = self.expressions(script).into_iter().find_map(|expr| match expr {
            Expr::Call(function, ..) if function.is_volatile && !function.name.starts_with("Err.") => {
                Some(function.name)
            }
            _ => None,
        });
        notes.extend(volatile.map(|name| format!("{name} gives another value in each run.")));
        let inputs = self.inputs_of(evaluated);
        let is_null = |fact: &&Fact| fact.value == Some(Value::Null);
        let computes = script.program.walk().any(|expr| matches!(expr, Expr::Arithmetic(..)));
        if let Some(null) = inputs.iter().find(is_null).filter(|_| computes && *result == Ok(Value::Null)) {
            notes.push(format!("{} is Null, and arithmetic on Null gives Null.", null.name));
        }
        Explanation {
            rule: if is_hidden { String::new() } else { self.rule_at(script) },
            place: Some(script.place.clone()),
            step: matches!(evaluated, Evaluated::InRun(_)).then_some(*step),
            inputs,
            notes,
            method: Method::Script {
                script: Arc::clone(script),
                start: before.last().cloned().flatten(),
                assigned: None,
            },
            conformed: None,
        }
    }

    pub(super) fn is_field(&self, slot: Slot) -> bool {
        (slot.field as usize) < self.plan.schema.layout(slot.record as usize).fields.len()
    }

    /// What an evaluation left in a target's field, if anything.
    fn given<'e>(&self, evaluation: &'e Evaluation, slot: Slot) -> Option<Result<&'e Value, &'e String>> {
        let assigned = evaluation.readings.iter().rev().find_map(|reading| match reading {
            Reading::Site(call) if matches!(self.plan.sites[call.site], Site::Assign(own) if own == slot) => {
                call.arguments.first()
            }
            _ => None,
        });
        (evaluation.gives == Some(slot)).then_some(evaluation.result.as_ref()).or(assigned.map(Ok))
    }

    /// By the last script before evaluation number `before` that gave the field a value.
    fn explain_given(&self, slot: Slot, step: &Noted, before: usize, fact: &Fact) -> Option<Explanation> {
        let counts =
            |number| number == step.number || step.is_undone || !self.log.step(number).is_some_and(|own| own.is_undone);
        let mut earlier = self.log.evaluations[..before].iter().enumerate().rev();
        let (index, evaluation, given) =
            earlier.find_map(|(index, own)| Some((index, own, self.given(own, slot).filter(|_| counts(own.step))?)))?;
        let is_changed = given.is_ok_and(|given| fact.value.as_ref().is_some_and(|value| value != given));
        if is_changed && evaluation.step < step.number && fact.value == Some(Value::Null) {
            return None;
        }
        let mut explanation = self.explain_evaluation(Evaluated::InRun(index));
        if let (Method::Script { assigned, .. }, false) = (&mut explanation.method, evaluation.gives == Some(slot)) {
            *assigned = Some(slot);
            explanation.notes.push(format!("Assigned by {}.", self.plan.map.describe(&evaluation.script.place)));
        } else if explanation.rule.is_empty() && self.is_field(slot) {
            explanation.notes.push("The field has no expression.".into());
        }
        Some(self.conformed(explanation, slot, given.ok(), fact))
    }

    /// Adds what the field's own rules did to the result.
    pub(super) fn conformed(
        &self,
        mut explanation: Explanation,
        slot: Slot,
        result: Option<&Value>,
        fact: &Fact,
    ) -> Explanation {
        let (Some(result), Some(value), true) = (result, &fact.value, self.is_field(slot)) else { return explanation };
        explanation.conformed = (result != value).then_some(slot);
        let field = self.plan.schema.field(slot);
        if result.to_string() != value.to_string() {
            let rule = if result.is_empty() { "rule for an empty value" } else { "type, scale or mask" };
            explanation.notes.push(format!("The field's {rule} made {} of {}.", value.quoted(), result.quoted()));
        }
        if !value.is_null() && field.shown(value) != value.to_string() {
            explanation.notes.push(format!("The field's mask writes it as {}.", field.shown(value)));
        }
        explanation
    }

    fn explain_written(&self, number: u64, slot: Slot, fact: &Fact) -> Explanation {
        let Some((step, writing)) = self.log.step(number).and_then(|step| Some((step, self.writing_of(step)?))) else {
            return Explanation::saying(BEFORE_TRACE);
        };
        if let Some(late) = writing.late.iter().find(|late| late.index == slot.field as usize) {
            return self.explain_late(step, writing, late, fact);
        }
        // An `after_detail_map` may assign the field at any time until the record is written again.
        let mut later = self.log.steps.iter().skip(self.log.index_of(number).unwrap_or_default() + 1);
        let next = writing.is_amended.then(|| later.find(|next| self.writes(next, writing.record)));
        let end = next.map_or(step.evaluations.end, |next| {
            next.map_or(self.log.evaluations.len(), |next| next.evaluations.start)
        });
        let is_assigned =
            self.log.evaluations[step.evaluations.start..end].iter().any(|own| self.given(own, slot).is_some());
        let fed = || self.explain_feeds(slot, number, Some(number), fact).filter(|_| !is_assigned);
        fed().or_else(|| self.explain_given(slot, step, end, fact)).unwrap_or_else(|| {
            let is_generated = self.is_field(slot) && self.plan.schema.field(slot).generated;
            let (note, method) = match is_generated {
                true => ("The database numbers it. A preview counts the rows in its place.", Method::Unknown),
                false => ("The field has no expression, so it is Null.", Method::Constant(Value::Null)),
            };
            let place = fact.node.clone().map(|node| Owner::Node(node).at(Key::Value));
            Explanation { step: Some(number), place, method, ..Explanation::saying(note) }
        })
    }

    fn explain_output(&self, slot: Slot, number: u64, before: usize, fact: &Fact) -> Explanation {
        let Some(step) = self.log.step(number) else { return Explanation::saying(BEFORE_TRACE) };
        let fed = self.explain_feeds(slot, number, Some(number), fact);
        // An open record's aggregate reads as it was written, until it is fed again.
        let written = self.steps_before(number).find(|earlier| self.writes(earlier, slot.record as usize));
        let written =
            written.map(|written| self.written(written, slot.field as usize)).filter(|own| own.value == fact.value);
        let explanation = match (fed, written) {
            (Some(fed), Some(written)) if fed.inputs.is_empty() && !self.writes(step, slot.record as usize) => {
                Some(self.explain(&written))
            }
            (Some(fed), _) => Some(fed),
            (None, written) => self.explain_given(slot, step, before, fact).or_else(|| Some(self.explain(&written?))),
        };
        explanation.unwrap_or_else(|| match &fact.value {
            Some(Value::Null) => Explanation::saying(
                "The field has no value at this point: its record is not open, or it comes later in the record.",
            ),
            _ => Explanation::saying(BEFORE_TRACE),
        })
    }

    fn explain_variable(&self, index: usize, before: usize) -> Explanation {
        match self.log.evaluations[..before].iter().rposition(|own| own.before.get(index) != own.after.get(index)) {
            Some(changed) => {
                let mut explanation = self.explain_evaluation(Evaluated::InRun(changed));
                let place = self.plan.map.describe(&self.log.evaluations[changed].script.place);
                explanation.notes.push(format!("Last changed by {place}."));
                Explanation { method: explanation.method.of_variable(index), ..explanation }
            }
            None if self.steps().start > 0 => Explanation::saying("No step that this trace holds has changed it."),
            None => Explanation {
                place: Some(Owner::Map.at(Key::Script)),
                ..Explanation::saying("It is as the map's script left it at the start.")
            },
        }
    }
}
