//! Target records as actions see them: their values and aggregates, and which of them are open.

use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;

use super::{Flow, Run};
use crate::engine::Failure;
use crate::engine::fold::Accumulator;
use crate::engine::plan::{Feeding, Plan, RecordPlan};
use crate::engine::schema::{PortId, RecordId};
use crate::map::{Key, Owner};
use crate::script::{Fold, Slot};
use crate::value::{Type, Value, ValueError};

/// The values that a distinct aggregate has taken. A copy shares the set and remembers its length, so that saving
/// it for an undo costs nothing.
#[derive(Clone, Default)]
pub(super) struct Taken {
    keys: Arc<Mutex<IndexSet<Vec<u8>, foldhash::fast::RandomState>>>,
    length: usize,
}

impl Taken {
    fn is_new(&mut self, value: &Value) -> bool {
        let (mut keys, mut key) = (self.keys.lock(), Vec::new());
        value.write_key(&mut key);
        keys.truncate(self.length);
        let is_new = keys.insert(key);
        self.length = keys.len();
        is_new
    }
}

#[derive(Clone, Default)]
pub(super) struct TargetRecord {
    /// Its fields and hidden values, and during a write what else its row takes.
    pub values: Vec<Value>,
    pub aggregates: Vec<(Accumulator, Option<Taken>)>,
    /// The number of the open occurrence, if one is open.
    pub occurrence: Option<u64>,
    /// It has been written under the present occurrence of its parent.
    pub was_written: bool,
    pub is_preserved: bool,
    /// The undo mark under which it was last saved.
    pub saved_under: u64,
}

impl TargetRecord {
    pub fn new(plan: &Plan, record: RecordId) -> Self {
        if plan.schema.port_of(record).is_source() {
            return Self::default();
        }
        let aggregates = plan.records[record]
            .aggregates
            .iter()
            .map(|(_, _, distinct)| (Accumulator::default(), distinct.then(Taken::default)));
        Self { values: vec![Value::Null; plan.width(record)], aggregates: aggregates.collect(), ..Self::default() }
    }

    /// No more children can go under it.
    pub fn close(&mut self) {
        if self.occurrence.take().is_some() && !self.is_preserved {
            self.values.iter_mut().for_each(|value| value.set(|| Value::Null));
        }
    }

    /// `occurrence`: the number of the one that the write opens.
    #[inline(always)]
    pub fn note_write(&mut self, occurrence: Option<u64>) {
        (self.was_written, self.occurrence, self.is_preserved) = (true, occurrence, false);
    }

    /// Gives the aggregate fields among `values` their results.
    #[inline]
    pub fn results_into(&self, plan: &RecordPlan, values: &mut [Value]) -> Result<(), ValueError> {
        let mut aggregates = self.aggregates.iter().zip(&plan.aggregates);
        aggregates
            .try_for_each(|((accumulator, _), (field, fold, _))| accumulator.result_into(fold, &mut values[*field]))
    }

    #[inline]
    pub fn clear_aggregates(&mut self) {
        for (accumulator, taken) in &mut self.aggregates {
            accumulator.clear();
            taken.iter_mut().for_each(|taken| *taken = Taken::default());
        }
    }
}

impl<'a> Run<'a> {
    /// A target field's present value.
    pub(super) fn output_value(&self, slot: Slot) -> Result<Value, ValueError> {
        let (record, field) = (slot.record as usize, slot.field as usize);
        let (state, mut aggregates) = (&self.targets[record], self.plan.records[record].aggregates.iter().enumerate());
        match aggregates
            .find(|(_, (own, ..))| *own == field)
            .map(|(index, (_, fold, _))| (&state.aggregates[index].0, fold))
        {
            // While the record is written or open, the field holds the result as it was written.
            Some((accumulator, fold))
                if self.writing != Some(record) && (accumulator.is_fed() || state.occurrence.is_none()) =>
            {
                accumulator.result(fold)
            }
            _ => Ok(state.values[field].clone()),
        }
    }

    /// The `Aggregate` action.
    #[inline(always)]
    pub(super) fn aggregate<const WATCHED: bool>(&mut self, feeding: usize) -> Flow {
        let feeding = &self.plan.feedings[feeding];
        self.save(feeding.record);
        self.is_used = true;
        if !WATCHED && self.feed_directly(feeding) { Ok(()) } else { self.feed_values::<WATCHED>(feeding) }
    }

    #[inline(never)]
    fn feed_values<const WATCHED: bool>(&mut self, feeding: &'a Feeding) -> Flow {
        let aggregates = feeding.values.iter().zip(&self.plan.records[feeding.record].aggregates);
        for (index, (script, (field, fold, _))) in aggregates.enumerate() {
            let Some(script) = script else {
                self.targets[feeding.record].aggregates[index].0.count_one();
                continue;
            };
            let mut value = self.row_value::<WATCHED>(feeding.record, *field, script)?;
            if matches!((&value, fold), (Value::Text(_), Fold::Min | Fold::Max)) {
                value =
                    self.ordered_as_field(feeding.record, *field, value).map_err(|error| self.blame(script, error))?;
            }
            let (accumulator, taken) = &mut self.targets[feeding.record].aggregates[index];
            if taken.as_mut().is_none_or(|taken| taken.is_new(&value)) {
                accumulator.feed(fold, &value).map_err(|error| self.blame(script, error))?;
            }
        }
        Ok(())
    }

    /// Text that a number or date field will hold is ordered as a number or date.
    fn ordered_as_field(&self, record: RecordId, field: usize, value: Value) -> Result<Value, ValueError> {
        let field = &self.plan.schema.layout(record).fields[field];
        match (field.kind.or(field.scale.map(|_| Type::Decimal)), &field.mask) {
            (_, Some(mask)) => mask.admit(value),
            (Some(kind), None) => value.convert(kind),
            (None, None) => Ok(value),
        }
    }

    /// The `ClearRecord` action.
    pub(super) fn clear(&mut self, record: RecordId) {
        self.save(record);
        self.targets[record].values.fill(Value::Null);
        self.targets[record].clear_aggregates();
    }

    /// Closes the open occurrence of a record, and those beneath it.
    pub(super) fn close(&mut self, record: RecordId) -> Flow {
        if self.targets[record].occurrence.is_none() {
            return Ok(());
        }
        let schema = &self.plan.schema;
        for &child in &schema.records[record].children {
            self.close(child)?;
            if schema.layout(child).required && !self.targets[child].was_written {
                let [parent, child_address] = [record, child].map(|record| &schema.records[record].address);
                let message = format!("a {parent} was closed with no {child_address}, which is required");
                return Err(self.fail(Failure {
                    message,
                    place: Some(Owner::Node(schema.records[child].path.clone()).at(Key::Whole)),
                }));
            }
            self.save(child);
            self.targets[child].was_written = false;
        }
        self.save(record);
        self.targets[record].close();
        Ok(())
    }

    pub(super) fn close_port(&mut self, port: PortId) {
        for record in self.plan.schema.ports[port].records.clone() {
            self.save(record);
            self.targets[record].close();
            self.targets[record].was_written = false;
        }
    }
}
