//! Steps in words, with the values that each took and the state that it left.

use super::Trace;
use super::explain::{Basis, Evaluated, Fact, Spot};
use super::fate::WITHHELD;
use super::log::{Kind, Noted};
use crate::engine::input::Instance;
use crate::engine::schema::{RecordId, slot};
use crate::map::{Key, NodePath, Owner, Place};
use crate::value::Value;

/// How many values a step's line has at most.
const LISTED_VALUES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    Read,
    /// With the result of its condition, if it has one that gave a result.
    Event {
        event: usize,
        holds: Option<bool>,
    },
    Action,
    /// One that is not done was skipped by `before_map`, or has failed.
    Write {
        is_done: bool,
    },
    /// A group's key, a monitor, or a dataset's script.
    Script,
    Error,
    Rejected,
    Discarded,
    /// The run ends here.
    Failed,
}

#[derive(Clone, Debug)]
pub struct Step {
    /// From 0.
    pub number: u64,
    pub kind: StepKind,
    /// How many steps it lies within, and the innermost of them.
    pub depth: usize,
    pub cause: Option<u64>,
    pub title: String,
    /// An event's condition, a script's text, a record's values, or a message.
    pub detail: String,
    pub place: Option<Place>,
    /// The record that is read or written.
    pub node: Option<NodePath>,
    /// The record under visit, as a row of its own port, and where it stands in its file.
    pub row: Option<(usize, u64)>,
    pub spot: Option<Spot>,
    /// An error has taken back what it wrote or aggregated.
    pub is_undone: bool,
    pub is_breakpoint: bool,
}

/// The run after a step.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub variables: Vec<Fact>,
    pub aggregates: Vec<Fact>,
    /// Of the sources, and then of the targets.
    pub open_records: Vec<Fact>,
}

impl Trace {
    pub fn step(&self, number: u64) -> Option<Step> {
        let (step, map, schema) = (self.log.step(number)?, &self.plan.map, &self.plan.schema);
        let listed = || {
            let values = self.fields_at(step).take(LISTED_VALUES);
            values.map(|fact| fact.value.map_or("…".into(), |value| value.quoted())).collect::<Vec<_>>().join(", ")
        };
        let scripts = || {
            let texts = self.evaluations_of(step).map(|index| self.rule_at(&self.log.evaluations[index].script));
            texts.take(LISTED_VALUES).collect::<Vec<_>>().join(", ")
        };
        let record = self.writing_of(step).map(|writing| writing.record);
        let record = record.or(step.visited.as_ref().filter(|_| matches!(step.kind, Kind::Read)).map(|own| own.0));
        let name = record.map_or("", |record| &schema.layout(record).name);
        let node = record.map(|record| schema.records[record].path.clone());
        let at_node = || node.clone().map(|node| Owner::Node(node).at(Key::Whole));
        let (kind, title, detail, place) = match &step.kind {
            Kind::Read => (StepKind::Read, format!("Read {name}"), listed(), at_node()),
            Kind::Event(event) => {
                let result =
                    self.evaluations_of(step).next().and_then(|index| self.log.evaluations[index].result.as_ref().ok());
                let kind = StepKind::Event { event: *event, holds: result.and_then(|value| value.to_boolean().ok()) };
                let title = format!("Event {}, {}", event + 1, map.events[*event].on.kind().entry().name);
                (kind, title, scripts(), Some(Owner::Event(*event).at(Key::Whole)))
            }
            &Kind::Action { event, branch, index } => {
                let title = map.events[event].actions(branch).get(index)?.kind().entry().name;
                (StepKind::Action, title.into(), scripts(), Some(Owner::Action { event, branch, index }.at(Key::Whole)))
            }
            Kind::Write { values: Some(_), .. } => {
                (StepKind::Write { is_done: true }, format!("Write {name}"), listed(), at_node())
            }
            Kind::Write { values: None, .. } => {
                (StepKind::Write { is_done: false }, format!("{name} is not written"), String::new(), at_node())
            }
            Kind::Script(place) => (StepKind::Script, self.script_name(place), scripts(), Some(place.clone())),
            Kind::Error(failure) => (StepKind::Error, "Error".into(), failure.message.clone(), failure.place.clone()),
            Kind::Failed(failure) => {
                (StepKind::Failed, "The run fails".into(), failure.message.clone(), failure.place.clone())
            }
            Kind::Rejected(own) => {
                (StepKind::Rejected, format!("Rejected, code {}", own.code), own.reason.clone(), own.place.clone())
            }
            Kind::Discarded => (StepKind::Discarded, "Discarded".into(), String::new(), None),
            Kind::Withheld => (StepKind::Discarded, "Left out".into(), WITHHELD.into(), None),
        };
        let visited = step.visited.as_ref().filter(|(record, _)| schema.port_of(*record).is_source());
        let row = visited.map(|(record, instance)| (schema.records[*record].port, instance.ordinal()));
        let Noted { depth, cause, is_undone, is_breakpoint, .. } = *step;
        let is_undone = is_undone && matches!(kind, StepKind::Action | StepKind::Write { is_done: true });
        Some(Step {
            number,
            kind,
            depth,
            cause,
            title,
            detail,
            place,
            node,
            row,
            spot: self.spot_of_step(step),
            is_undone,
            is_breakpoint,
        })
    }

    /// The first error from step `from` on, among the steps that it holds.
    pub fn next_error(&self, from: u64) -> Option<u64> {
        self.next(from, |step| matches!(step.kind, Kind::Error(_) | Kind::Failed(_)))
    }

    pub fn next_breakpoint(&self, from: u64) -> Option<u64> {
        self.next(from, |step| step.is_breakpoint)
    }

    /// The visit of a source's record, if the trace holds it.
    pub fn visit_of(&self, source: usize, ordinal: u64) -> Option<u64> {
        let is_it = |(record, own): &(RecordId, Instance)| {
            self.plan.schema.records[*record].port == source && own.ordinal() == ordinal
        };
        self.next(0, |step| matches!(step.kind, Kind::Read) && step.visited.as_ref().is_some_and(is_it))
    }

    fn next(&self, from: u64, is_it: impl Fn(&Noted) -> bool) -> Option<u64> {
        self.log.steps.iter().find(|step| step.number >= from && is_it(step)).map(|step| step.number)
    }

    fn script_name(&self, place: &Place) -> String {
        match (&place.owner, place.key) {
            (Owner::Event(_) | Owner::Block(_), Key::If) => "Condition".into(),
            (Owner::Event(event), _) => format!("Key of event {}", event + 1),
            (Owner::Node(path), key) => {
                format!("{}, {}", self.plan.map.node(path).map_or("", |node| node.name()), key.name())
            }
            (Owner::Block(_), _) => self.plan.map.describe(place),
            (_, key) => key.name().into(),
        }
    }

    /// The result of an evaluation, named for the field that it is for, or else for its place.
    pub(super) fn result(&self, evaluated: Evaluated) -> Fact {
        let evaluation = self.evaluation(evaluated);
        let named = match evaluation.gives {
            Some(slot) => self.field_fact(slot),
            None => Fact { name: self.script_name(&evaluation.script.place), ..Fact::default() },
        };
        let (value, error) = (evaluation.result.clone().ok(), evaluation.result.clone().err());
        Fact { value, error, basis: Basis::Evaluation(evaluated), ..named }
    }

    /// The fields that a step has written, or else those of the record under visit.
    fn fields_at(&self, step: &Noted) -> impl Iterator<Item = Fact> {
        let read = step.visited.as_ref().filter(|_| self.writing_of(step).is_none());
        let record = self.writing_of(step).map(|writing| writing.record).or(read.map(|(record, _)| *record));
        (0..record.map_or(0, |record| self.plan.schema.layout(record).fields.len())).map(move |field| match read {
            Some((record, instance)) => self.input(slot(*record, field), Some(instance)),
            None => self.written(step, field),
        })
    }

    /// The values of a step: the fields that it read or wrote, or the results of its scripts. An error has those of
    /// the script at fault, or else of the record.
    pub fn facts_at(&self, number: u64) -> Vec<Fact> {
        let Some(step) = self.log.step(number) else { return Vec::new() };
        let results = || self.evaluations_of(step).map(|index| (index, self.log.evaluations[index].gives));
        let fields = || self.fields_at(step).collect();
        let culprit = |place: &Option<Place>| {
            let visit = self.log.steps.iter().rfind(|own| own.number < number && matches!(own.kind, Kind::Read));
            let since = visit.map_or(0, |visit| visit.evaluations.start)..step.evaluations.start;
            let is_there = |own: &Place| {
                place
                    .as_ref()
                    .is_some_and(|place| own == place || (place.key == Key::Whole && *own == place.owner.at(Key::If)))
            };
            let index = since.rev().find(|index| is_there(&self.log.evaluations[*index].script.place));
            index.map_or_else(fields, |index| vec![self.result(Evaluated::InRun(index))])
        };
        match &step.kind {
            Kind::Write { values: Some(_), .. } => {
                let hooks = results().filter(|(_, gives)| gives.is_none());
                self.fields_at(step).chain(hooks.map(|(index, _)| self.result(Evaluated::InRun(index)))).collect()
            }
            Kind::Read | Kind::Discarded | Kind::Withheld => fields(),
            Kind::Error(failure) | Kind::Failed(failure) => culprit(&failure.place),
            Kind::Rejected(rejection) => culprit(&rejection.place),
            _ => {
                let own = results().filter(|(_, gives)| gives.is_none_or(|slot| self.is_field(slot)));
                own.map(|(index, _)| self.result(Evaluated::InRun(index))).collect()
            }
        }
    }

    pub fn state(&self, number: u64) -> State {
        let Some(step) = self.log.step(number) else { return State::default() };
        let (schema, state) = (&self.plan.schema, &step.state);
        let end = self.log.step(number + 1).map_or(self.log.evaluations.len(), |next| next.evaluations.start);
        let variables = state.variables.iter().take(self.plan.library.globals.len()).enumerate();
        let aggregate = |(slot, value): &(crate::script::Slot, Value)| {
            let Fact { name, node, .. } = self.field_fact(*slot);
            let name = format!("{}.{name}", schema.layout(slot.record as usize).name);
            Fact { node, ..Fact::new(name, value.clone(), Basis::Fed(*slot, number + 1)) }
        };
        let record = |record: RecordId, spot, basis| {
            let (name, node) = (schema.layout(record).name.clone(), Some(schema.records[record].path.clone()));
            Fact { name, node, spot, basis, ..Fact::default() }
        };
        let sources = state.sources.iter().map(|(own, instance)| {
            record(*own, Some(self.spot(*own, instance)), Basis::SourceRecord(*own, instance.clone()))
        });
        let targets = state.targets.iter().map(|own| {
            let written = std::iter::once(step).chain(self.steps_before(number)).find(|step| self.writes(step, *own));
            record(*own, None, written.map_or(Basis::Given, |step| Basis::TargetRecord(step.number)))
        });
        State {
            variables: variables.map(|(index, value)| self.variable(index, value, Some(end))).collect(),
            aggregates: state.aggregates.iter().map(aggregate).collect(),
            open_records: sources.chain(targets).collect(),
        }
    }
}
