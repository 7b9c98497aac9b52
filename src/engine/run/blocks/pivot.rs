//! Turns a record's children into its fields, and back.

use super::build::Builder;
use crate::engine::blocks::{Pivot, Unpivot};
use crate::engine::run::Flow;
use crate::engine::schema::RecordId;
use crate::value::{ErrorCode, ValueError, quoted};

impl<'a> Builder<'_, 'a> {
    pub(super) fn pivot(&mut self, pivot: &'a Pivot, parent: RecordId) -> Flow {
        let (wanted, port) = ([pivot.child], self.run.plan.schema.records[parent].port);
        self.columns.resize(pivot.columns.len(), None);
        let mut stream = self.stream(Some(parent), &wanted, false)?;
        while self.advance(&mut stream, &wanted)?.is_some() {
            self.run.visited = Some(pivot.child);
            let (name, value) = (self.run.value(&pivot.name)?, self.field_value(&pivot.value)?);
            let (name, instance) = (name.to_text()?, &self.run.seen[pivot.child].instance);
            self.out.springs_of(port, instance);
            let cause = match pivot.columns.get(&name).map(|column| self.columns[*column].replace(value)) {
                Some(None) => continue,
                Some(Some(_)) => "comes twice for one record of",
                None => "is not among the columns of",
            };
            let message = format!(
                "the name {} on line {} {cause} the block {}",
                quoted(&name),
                instance.node().line,
                self.name()
            );
            self.out.fault(None, ValueError::new(ErrorCode::BadValue, message));
        }
        self.columns.drain(..).for_each(|value| self.out.value(&value.unwrap_or_default()));
        Ok(())
    }

    pub(super) fn unpivot(&mut self, unpivot: &Unpivot, from: RecordId) -> Flow {
        let (schema, instance) = (&self.run.plan.schema, &self.run.seen[from].instance);
        let listed = unpivot.columns.iter().map(|(name, field)| (name, *field));
        let undeclared = instance.batch.undeclared.iter().zip(schema.layout(from).fields.len() as u32..);
        for (name, field) in listed.chain(undeclared.filter(|_| unpivot.columns.is_empty())) {
            if unpivot.keeps_nulls || !instance.value(field).is_null() {
                self.out.open_as(unpivot.entry, schema.records[from].port, instance)?;
                self.out.value(name);
                self.out.value(instance.value(field));
                self.out.close();
            }
        }
        Ok(())
    }
}
