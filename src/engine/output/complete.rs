//! One pass that completes late fields: it totals a scope's rows, and holds those that wait until the scope closes.

use std::sync::Arc;

use super::tape::Tape;
use super::{Next, Row, conform};
use crate::engine::fold::Index;
use crate::engine::plan::{LateStep, Plan};
use crate::engine::row_host::RowHost;
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Control, Failure};
use crate::formats::{self, Admission};
use crate::map::Place;
use crate::script::{Interrupt, Machine};
use crate::value::{Value, ValueError};

pub(super) struct Completer {
    plan: Arc<Plan>,
    port: PortId,
    pass: usize,
    control: Control,
    admission: Option<Admission>,
    machine: Machine,
    totals: Vec<Index>,
    held: Tape,
    earlier: foldhash::HashMap<RecordId, Vec<Value>>,
}

fn failure(plan: &Plan, place: &Place, error: &ValueError) -> Failure {
    Failure { message: format!("{}: {error}", plan.map.describe(place)), place: Some(place.clone()) }
}

/// The source line is gone by now, so the record is told by its first values.
#[cold]
fn naming_row(failure: Failure, plan: &Plan, record: RecordId, values: &[Value]) -> Failure {
    let known = plan.schema.layout(record).fields.iter().zip(values).filter(|(_, value)| !value.is_null()).take(4);
    let known: Vec<String> = known.map(|(field, value)| format!("{} = {}", field.name, value.quoted())).collect();
    let which = if known.is_empty() { String::new() } else { format!(" (in the record with {})", known.join(", ")) };
    Failure { message: failure.message + &which, ..failure }
}

impl Completer {
    pub fn new(plan: Arc<Plan>, port: PortId, pass: usize, control: Control) -> Self {
        Self {
            admission: formats::admission(&plan.port(port).format, &plan.schema.ports[port].layout),
            machine: Machine::new(&plan.library),
            totals: vec![Index::default(); plan.totals.len()],
            held: Tape::default(),
            earlier: Default::default(),
            plan,
            port,
            pass,
            control,
        }
    }

    pub fn push(&mut self, row: Row, values: &[Value], next: Next<'_>) -> Result<(), Failure> {
        let record = self.plan.writings[row.writing as usize].record;
        // No row can join an occurrence once its record, or one above it, has been written again.
        if self.plan.ports[self.port].passes[self.pass]
            .scope
            .is_some_and(|scope| self.plan.schema.contains(record, scope))
        {
            self.release(next)?;
        }
        let plan = &*self.plan;
        for &index in &plan.ports[self.port].passes[self.pass].totals {
            let total = &plan.totals[index];
            if total.record == record && !total.is_running {
                let key = (total.key.map_or(&Value::Null, |key| &values[key]), total.has_text_key);
                self.totals[index].feed(&total.fold, key, &values[total.value], None).map_err(|error| {
                    let hidden = total.value - plan.schema.layout(record).fields.len();
                    failure(plan, &plan.records[record].hidden[hidden].place, &error)
                })?;
            }
        }
        if self.held.is_empty() && plan.writings[row.writing as usize].late.iter().all(|step| step.pass != self.pass) {
            self.pass_on(record, row, values, next)
        } else {
            self.held.push(row, values)
        }
    }

    pub fn finish(&mut self, running: &[Index], next: Next<'_>) -> Result<(), Failure> {
        for &index in self.plan.ports[self.port].passes[self.pass]
            .totals
            .iter()
            .filter(|index| self.plan.totals[**index].is_running)
        {
            self.totals[index] = running[index].clone();
        }
        self.release(next)
    }

    fn pass_on(&mut self, record: RecordId, row: Row, values: &[Value], next: Next<'_>) -> Result<(), Failure> {
        if self.plan.records[record].is_read_late {
            values.clone_into(self.earlier.entry(record).or_default());
        }
        next(row, values)
    }

    fn release(&mut self, next: Next<'_>) -> Result<(), Failure> {
        let (plan, mut held) = (Arc::clone(&self.plan), std::mem::take(&mut self.held));
        held.drain_mut(|row, values| {
            let writing = &plan.writings[row.writing as usize];
            for step in &writing.late {
                if step.pass == self.pass {
                    values[step.index] = self.complete(writing.record, row, step, values)?;
                }
            }
            self.pass_on(writing.record, row, values, next)
        })?;
        self.held = held;
        plan.ports[self.port].passes[self.pass].totals.iter().for_each(|total| self.totals[*total] = Index::default());
        Ok(())
    }

    fn complete(&mut self, record: RecordId, row: Row, step: &LateStep, values: &[Value]) -> Result<Value, Failure> {
        let (plan, control, earlier, totals) = (&*self.plan, &self.control, &self.earlier, &self.totals);
        let mut host = RowHost { plan, control, machine: &mut self.machine, record, values, earlier, totals };
        let failure = |plan, place, error: &ValueError| naming_row(failure(plan, place, error), plan, record, values);
        let value = step.script.program.run(&mut host).map_err(|interrupt| match interrupt {
            Interrupt::Error(error) => failure(plan, &step.script.place, &error),
            _ => Failure::new("cancelled"),
        })?;
        let Some(field) = plan.schema.layout(record).fields.get(step.index) else { return Ok(value) };
        let admitted = conform(field, value).and_then(|value| {
            self.admission.iter().try_for_each(|admit| admit(row.record as usize, step.index, &value))?;
            Ok(value)
        });
        admitted.map_err(|error| failure(plan, &step.script.place, &error))
    }
}
