//! The scripts around a record's and a field's mapping, and what they assign.

use super::{Flow, Run};
use crate::engine::dataset::{FieldScripts, RecordScripts};
use crate::engine::output::conform_in_place;
use crate::engine::plan::{Script, Writing, WritingId};
use crate::engine::schema::RecordId;
use crate::script::Slot;
use crate::value::{Value, ValueError};

impl<'a> Run<'a> {
    /// Runs one of a record's scripts, in which `Value` starts as `start`.
    #[inline]
    pub(super) fn run_hook(&mut self, script: &'a Option<Script>, start: bool) -> Flow {
        let Some(script) = script else { return Ok(()) };
        *self.machine.value_mut() = Value::Boolean(start);
        self.value(script).map(drop)
    }

    /// A write of a record that has scripts, or lies beneath one that may be skipped.
    #[inline(never)]
    pub(super) fn write_with_scripts<const WATCHED: bool>(
        &mut self,
        id: WritingId,
        scripts: &'a RecordScripts,
        preserve: bool,
    ) -> Flow {
        let writing = &self.plan.writings[id];
        if writing.parent.is_some_and(|parent| self.targets[self.plan.writings[parent].record].occurrence.is_none()) {
            return Ok(());
        }
        if let Some(before) = &scripts.before {
            self.run_hook(&scripts.before, true)?;
            if !self.machine.value_mut().to_boolean().map_err(|error| self.blame(before, error))? {
                self.run_hook(&scripts.after, false)?;
                scripts.assigned.iter().for_each(|field| self.targets[writing.record].values[*field] = Value::Null);
                return Ok(());
            }
        }
        self.evaluate_fields::<WATCHED>(writing)?;
        self.run_hook(&scripts.after, true)?;
        self.settle_assigned(writing, &scripts.assigned)?;
        self.emit::<WATCHED>(id, preserve)
    }

    /// Holds the fields that script may have assigned to their rules, and takes anew what totals read of them.
    pub(super) fn settle_assigned(&mut self, writing: &'a Writing, assigned: &[usize]) -> Flow {
        if assigned.is_empty() {
            return Ok(());
        }
        let (record, fields) = (writing.record, &self.plan.schema.layout(writing.record).fields);
        for &field in assigned {
            let result = conform_in_place(&fields[field], &mut self.targets[record].values[field]);
            result.map_err(|error| self.refuse(record, field, &error))?;
        }
        let mut hidden = writing.fields.iter().filter(|step| step.field >= fields.len());
        hidden.try_for_each(|step| self.evaluate_field::<false>(record, step))
    }

    /// `out.Order.total = value`
    #[inline(never)]
    pub(super) fn assign(&mut self, slot: Slot, value: &Value) -> Flow<Value> {
        if let Value::Array(_) = value {
            return Err(ValueError::bad_argument(super::write::NO_ARRAY).into());
        }
        self.save(slot.record as RecordId);
        self.targets[slot.record as RecordId].values[slot.field as usize].clone_from(value);
        Ok(Value::Null)
    }

    #[inline(never)]
    pub(super) fn run_field_scripts(&mut self, scripts: &'a FieldScripts) -> Flow<Value> {
        scripts.run(self, Self::value).inspect(|_| self.culprit = None)
    }
}
