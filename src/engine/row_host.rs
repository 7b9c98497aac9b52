//! A host for script that reads rows alone, away from the run: a record's `when`, and late fields.

use std::sync::Arc;

use super::fold::Index;
use super::plan::{Plan, Site};
use super::schema::RecordId;
use super::setup::Control;
use crate::script::{Host, Interrupt, Library, Machine, Slot};
use crate::value::Value;

pub(super) struct RowHost<'a> {
    pub plan: &'a Plan,
    pub control: &'a Control,
    pub machine: &'a mut Machine,
    pub record: RecordId,
    pub values: &'a [Value],
    /// The last row of each other record that is read.
    pub earlier: &'a foldhash::HashMap<RecordId, Vec<Value>>,
    /// By the plan's number.
    pub totals: &'a [Index],
}

impl<'a> Host<'a> for RowHost<'a> {
    fn machine(&self) -> &Machine {
        self.machine
    }

    fn machine_mut(&mut self) -> &mut Machine {
        self.machine
    }

    fn library(&self) -> &'a Library {
        Arc::as_ref(&self.plan.library)
    }

    fn peek(&self, slot: Slot) -> Option<&Value> {
        let record = slot.record as usize;
        if record == self.record { self.values } else { self.earlier.get(&record)? }.get(slot.field as usize)
    }

    fn input(&mut self, slot: Slot) -> Result<Value, Interrupt> {
        Ok(self.peek(slot).cloned().unwrap_or_default())
    }

    fn site(&mut self, site: usize, arguments: &[Value]) -> Result<Value, Interrupt> {
        // `check` lets no other site through.
        let (Site::Total(total), key) = (&self.plan.sites[site], arguments.first().unwrap_or(&Value::Null)) else {
            return Ok(Value::Null);
        };
        Ok(self
            .totals
            .get(*total)
            .map_or(Ok(Value::Null), |index| index.result(&self.plan.totals[*total].fold, key))?)
    }

    fn is_cancelled(&self) -> bool {
        self.control.is_cancelled()
    }
}
