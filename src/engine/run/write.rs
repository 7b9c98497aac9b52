//! The write of a target record: making room for it, its fields, and its row.

use super::{Flow, Run};
use crate::engine::fold::Accumulator;
use crate::engine::output::{Row, conform, conform_in_place};
use crate::engine::plan::{FieldStep, Script, Writing, WritingId};
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Failure, Origin};
use crate::map::{On, Place};
use crate::script::{Expr, Interrupt, Program};
use crate::value::{ErrorCode, Value, ValueError};

/// Rows leave for the writer in lots of about this many values.
pub(super) const LOT_VALUES: usize = 1 << 14;
pub(super) const NO_ARRAY: &str = "a field cannot hold an array; use Join, or one element";

impl<'a> Run<'a> {
    /// An `OutputRecord` action with no count.
    #[inline(always)]
    pub(super) fn output_once(&mut self, id: WritingId, preserve: bool) -> Flow {
        let writing = &self.plan.writings[id];
        if let Some(direct) = &writing.direct
            && !preserve
            && !self.is_watched()
            && self.has_room(writing.record, direct)
            && self.write_directly(id, writing.record, direct)
        {
            return self.after_write(direct.port);
        }
        let outer = std::mem::replace(&mut self.iteration, (1, 1));
        let result = self.output(id, preserve);
        self.iteration = outer;
        result
    }

    /// One write of the `OutputRecord` action.
    #[inline(never)]
    pub(super) fn output(&mut self, writing: WritingId, preserve: bool) -> Flow {
        let port = self.plan.schema.records[self.plan.writings[writing].record].port;
        let result = self.write(writing, preserve);
        if let Err(interrupt) = &result {
            self.ports[port].last_write_error =
                if let Interrupt::Error(error) = interrupt { Some(error.clone()) } else { None };
        }
        result.and_then(|()| self.after_write(port))
    }

    #[inline(always)]
    pub(super) fn after_write(&mut self, port: PortId) -> Flow {
        let port = &mut self.ports[port];
        if port.last_write_error.is_some() {
            port.last_write_error = None;
        }
        if port.rows.value_count() >= LOT_VALUES { self.drain_targets(LOT_VALUES) } else { Ok(()) }
    }

    fn write(&mut self, id: WritingId, preserve: bool) -> Flow {
        let writing = &self.plan.writings[id];
        let (record, own) = (writing.record, &self.plan.records[writing.record]);
        if own.is_stateful {
            self.save(record);
        }
        let outer = self.writing;
        let room = if own.is_stateful { self.make_room(writing) } else { Ok(()) };
        if let Some(direct) = &writing.direct
            && room.is_ok()
            && !preserve
            && !self.is_watched()
            && self.write_directly(id, record, direct)
        {
            return Ok(());
        }
        self.writing = Some(record);
        let result = room.and_then(|()| {
            if self.is_watched() { self.watch_write(id, preserve) } else { self.fill_and_emit::<false>(id, preserve) }
        });
        self.writing = outer;
        let state = &mut self.targets[record];
        if !writing.captures.is_empty() || writing.file_name.is_some() {
            state.values.truncate(self.plan.width(record));
        }
        state.is_preserved = preserve;
        if !preserve {
            state.clear_aggregates();
            if state.occurrence.is_none() && (result.is_err() || !own.is_moved) {
                state.values.fill(Value::Null);
            }
        }
        result
    }

    #[inline(always)]
    pub(super) fn fill_and_emit<const WATCHED: bool>(&mut self, id: WritingId, preserve: bool) -> Flow {
        let writing = &self.plan.writings[id];
        match &writing.scripts {
            None => self.evaluate_fields::<WATCHED>(writing).and_then(|()| self.emit::<WATCHED>(id, preserve)),
            Some(scripts) => self.write_with_scripts::<WATCHED>(id, scripts, preserve),
        }
    }

    /// The value of the script for value number `index` of a record's row.
    #[inline(always)]
    pub(super) fn row_value<const WATCHED: bool>(
        &mut self,
        record: RecordId,
        index: usize,
        script: &'a Script,
    ) -> Flow<Value> {
        if WATCHED { self.watch_field(record, index, script) } else { self.plain_value(script) }
    }

    /// Closes what this write replaces, and opens the parent that it needs.
    fn make_room(&mut self, writing: &Writing) -> Flow {
        let (schema, record) = (&self.plan.schema, writing.record);
        if !schema.records[record].repeats && self.targets[record].was_written {
            let Some(repeating) = schema.lineage(record).find(|above| schema.records[*above].repeats) else {
                let message =
                    format!("{} does not repeat, and has been written already", schema.records[record].address);
                self.culprit = None;
                return Err(ValueError::new(ErrorCode::RefusedWrite, message).into());
            };
            self.close(repeating)?;
        }
        self.close(record)?;
        match writing.parent {
            Some(parent) if self.targets[self.plan.writings[parent].record].occurrence.is_none() => {
                self.write(parent, false)
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn evaluate_fields<const WATCHED: bool>(&mut self, writing: &'a Writing) -> Flow {
        let (record, own) = (writing.record, &self.plan.records[writing.record]);
        let fields = &self.plan.schema.layout(record).fields;
        for (index, (field, fold, _)) in own.aggregates.iter().enumerate() {
            let state = &mut self.targets[record];
            let result = state.aggregates[index].0.result_into(fold, &mut state.values[*field]);
            let result = result.and_then(|()| conform_in_place(&fields[*field], &mut state.values[*field]));
            result.map_err(|error| self.refuse(record, *field, &error))?;
        }
        for step in &writing.fields {
            self.evaluate_field::<WATCHED>(record, step)?;
            if step.has_rules {
                let result = conform_in_place(&fields[step.field], &mut self.targets[record].values[step.field]);
                result.map_err(|error| self.blame(&step.script, error))?;
            }
        }
        for capture in &writing.captures {
            let value = self.row_value::<WATCHED>(record, self.targets[record].values.len(), capture)?;
            self.targets[record].values.push(value);
        }
        if let Some(script) = &writing.file_name {
            let name = self.file_name(script)?;
            self.targets[record].values.push(name);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn evaluate_field<const WATCHED: bool>(&mut self, record: RecordId, step: &'a FieldStep) -> Flow {
        let program = &step.script.program;
        if !WATCHED
            && let Program::Expression(Expr::Input(slot)) = program
            && let Some(value) = self.seen[slot.record as usize].value(slot.field)
        {
            self.targets[record].values[step.field].clone_from(value);
        } else if !WATCHED && let Some(number) = program.short(self) {
            number.store(&mut self.targets[record].values[step.field]);
        } else {
            let mut value = Value::Null;
            if WATCHED {
                value = self.watch_field(record, step.field, &step.script)?;
            } else {
                program.run_into(self, &mut value).map_err(|interrupt| self.blame(&step.script, interrupt))?;
            }
            if let Value::Array(_) = value {
                let error = ValueError::bad_argument(NO_ARRAY);
                return Err(self.blame(&step.script, error));
            }
            std::mem::swap(&mut self.targets[record].values[step.field], &mut value);
        }
        Ok(())
    }

    /// An error in a field's value that no script is to blame for.
    pub(super) fn refuse(&mut self, record: RecordId, field: usize, error: &ValueError) -> Interrupt {
        let schema = &self.plan.schema;
        self.culprit = None;
        ValueError::new(
            error.code(),
            format!("field {}/{}: {error}", schema.records[record].address, schema.layout(record).fields[field].name),
        )
        .into()
    }

    fn file_name(&mut self, script: &'a Script) -> Flow<Value> {
        let value = self.value(script)?;
        let name = value.to_text().map_err(|error| self.blame(script, error))?;
        if !crate::engine::staging::is_plain_name(&name) {
            let message = format!("{} cannot be the name of a file inside the target's folder", value.quoted());
            return Err(self.blame(script, ValueError::new(ErrorCode::RefusedWrite, message)));
        }
        Ok(Value::Text(name.into_owned()))
    }

    /// Refuses a value that the target's format cannot hold.
    #[inline(always)]
    pub(super) fn admit(&mut self, record: RecordId) -> Flow {
        let schema = &self.plan.schema;
        let Some(admit) = &self.ports[schema.records[record].port].admission else { return Ok(()) };
        let local = record - schema.port_of(record).records.start;
        let values = self.targets[record].values.iter().take(schema.layout(record).fields.len());
        let refused = values.enumerate().find_map(|(field, value)| Some((field, admit(local, field, value).err()?)));
        refused.map_or(Ok(()), |(field, error)| Err(self.refuse(record, field, &error)))
    }

    #[inline(always)]
    pub(super) fn emit<const WATCHED: bool>(&mut self, id: WritingId, preserve: bool) -> Flow {
        let (plan, record) = (self.plan, self.plan.writings[id].record);
        let (info, own) = (&plan.schema.records[record], &plan.records[record]);
        let port_info = &plan.schema.ports[info.port];
        let local = record - port_info.records.start;
        self.admit(record)?;
        if !own.before_write.is_empty() {
            self.fire_around_write(&own.before_write, id)?;
        }
        if !own.feeds.is_empty() || !own.restarts.is_empty() {
            own.restarts.iter().for_each(|total| self.restart_total(*total));
            if !plan.writings[id].is_amended {
                self.feed_totals(record)?;
            }
        }
        let origin = Origin { event: self.running.last().map(|event| *event as u32), row: self.last_row };
        let origin = if WATCHED { self.watch_row(record) } else { origin };
        if own.table.is_some() {
            self.send_row(id, origin, preserve)?;
        }
        let (row, state, port) = (
            Row { record: local as u32, writing: id as u32, origin },
            &mut self.targets[record],
            &mut self.ports[info.port],
        );
        if own.table.is_some() {
            // Its row is on its way to the database.
        } else if own.is_moved && !preserve {
            port.rows.take_from(row, &mut state.values);
        } else {
            port.rows.push(row, state.values.iter().map(Value::detached));
            port.memory.version += 1;
        }
        port.written += 1;
        state.note_write(own.has_children.then_some(self.writes));
        self.is_used = true;
        self.writes += 1;
        if self.writes > self.write_limit {
            return Err(self.fail(Failure::new(format!("a preview ends after {} written records", self.write_limit))));
        }
        if own.after_write.is_empty() { Ok(()) } else { self.fire_around_write(&own.after_write, id) }
    }

    /// The events may write this record themselves, which must not disturb the write in hand.
    fn fire_around_write(&mut self, events: &[usize], writing: WritingId) -> Flow {
        let Writing { record, operation, .. } = self.plan.writings[writing];
        let answers = |event: &usize| match &self.plan.map.events[*event].on {
            On::RecordOperationStarted(filter) | On::RecordOperationEnded(filter) if filter.record.is_empty() => {
                filter.operation.is_none_or(|wanted| wanted == operation)
            }
            _ => true,
        };
        let events = &events.iter().copied().filter(answers).collect::<smallvec::SmallVec<[usize; 4]>>();
        let (values, address) = (self.targets[record].values.clone(), &self.plan.schema.records[record].address);
        self.targets[record].values.truncate(self.plan.width(record));
        let result = self.fire_nested(events, || format!("the target event of {address}"));
        self.targets[record].values = values;
        result
    }

    pub(super) fn feed_totals(&mut self, record: RecordId) -> Flow {
        let (plan, own) = (self.plan, &self.plan.records[record]);
        for &index in &own.feeds {
            let (total, values) = (&plan.totals[index], &self.targets[record].values);
            let key = (total.key.map_or(&Value::Null, |key| &values[key]), total.has_text_key);
            let fed = self.totals[index].feed(&total.fold, key, &values[total.value], self.undo.before_feeding(index));
            fed.map_err(|error| self.blame(&own.hidden[total.value - plan.schema.layout(record).fields.len()], error))?;
        }
        Ok(())
    }

    /// An aggregate over what has been written so far.
    pub(super) fn total_so_far(&self, index: usize, key: &Value) -> Result<Value, ValueError> {
        let total = &self.plan.totals[index];
        if total.scope.is_some_and(|scope| self.targets[scope].occurrence.is_none()) {
            return Accumulator::default().result(&total.fold);
        }
        self.totals[index].result(&total.fold, key)
    }

    /// For a probe of a target field: gives the fields above it their values.
    pub(super) fn evaluate_fields_before(&mut self, place: &Place) {
        let has_place = |writing: &&Writing| writing.fields.iter().any(|step| step.script.place == *place);
        let Some(writing) = self.plan.writings.iter().find(has_place) else { return };
        for step in writing.fields.iter().take_while(|step| step.script.place != *place) {
            let value = self.value(&step.script).unwrap_or_default();
            let field = &self.plan.schema.layout(writing.record).fields[step.field];
            self.targets[writing.record].values[step.field] = conform(field, value).unwrap_or_default();
        }
    }
}
