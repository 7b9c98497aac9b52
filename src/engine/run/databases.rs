//! Writes and commands on their way to the databases.
//!
//! They wait in their transaction's queue, unless a refusal could be handled or their result is read. Then they are
//! sent at once, or tentatively: see [`super::batches`].

use std::sync::Arc;

use smallvec::SmallVec;

use super::batches::Batching;
use super::{Flow, Run};
use crate::engine::database::{Filling, ShownCommand, is_same_database};
use crate::engine::output::{Pipeline, Row, Rows};
use crate::engine::plan::WritingId;
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Failure, Origin as RowOrigin};
use crate::formats::database::{Error, Mark, Origin, Refusal, Transaction};
use crate::map::{Key, Mode, Owner};
use crate::script::Interrupt;
use crate::value::{ErrorCode, Value, ValueError};

/// A queue is sent when it has grown to this size.
pub(super) const QUEUE_BYTES: usize = 6 << 20;
const NO_FILE: u32 = u32::MAX;

#[derive(Default)]
pub(in crate::engine) struct Databases {
    /// A preview has none.
    pub(super) transactions: Vec<Transaction>,
    /// For each port, its transaction.
    of_port: Vec<Option<usize>>,
    /// For each record, its table's number in that transaction, once it is open.
    tables: Vec<Option<usize>>,
    /// The records whose tables are opened when they are first needed.
    unopened: Vec<RecordId>,
    /// For each port with late fields, what completes them.
    completing: Vec<Option<Pipeline<Rows>>>,
    /// The number of the next write or command.
    pub(super) position: u64,
    /// The source files that origins name.
    files: Vec<Arc<str>>,
    pub(super) created: Vec<(PortId, String)>,
    /// An undo has failed, which the next send reports.
    broken: Option<Failure>,
    pub(super) batching: Batching,
    /// A full queue is sent while the run fills the next.
    sends_ahead: bool,
    /// Each with its number.
    pub shown: Vec<(u64, ShownCommand)>,
}

impl Run<'_> {
    fn database_failure(&self, port: PortId, cause: impl std::fmt::Display) -> Failure {
        let info = &self.plan.schema.ports[port];
        let address = self.setup.database(&self.plan.map, self.plan.port(port)).and_then(Result::ok);
        let address = address.map(|address| format!(" ({address})")).unwrap_or_default();
        Failure {
            message: format!("target {}{address}: {cause}", info.name),
            place: Some(Owner::Node(info.path.clone()).at(Key::Url)),
        }
    }

    /// Begins a transaction on each target database, and makes its tables ready.
    pub(super) fn open_databases(&mut self) -> Result<(), Failure> {
        let plan = self.plan;
        for port in 0..plan.map.sources.len() {
            let opener = self.opener(port);
            if opener.is_locked_by_run() {
                self.ports[port].source.files(opener)?.iter().for_each(|file| file.read_ahead());
            }
        }
        (self.databases.of_port, self.databases.tables) =
            (vec![None; plan.ports.len()], vec![None; plan.records.len()]);
        self.databases.completing.resize_with(plan.ports.len(), || None);
        for port in plan.map.sources.len()..plan.ports.len() {
            let Some(address) = self.setup.database(&plan.map, plan.port(port)) else { continue };
            let address = address.map_err(|cause| self.database_failure(port, cause))?;
            let known = self.databases.transactions.iter().position(|other| is_same_database(&other.address, &address));
            self.databases.of_port[port] = Some(known.unwrap_or(self.databases.transactions.len()));
            if known.is_none() {
                let control = self.control.clone();
                let begun = Transaction::begin(address, Arc::new(move || control.is_cancelled()));
                self.databases.transactions.push(begun.map_err(|error| self.database_failure(port, error))?);
            }
            let has_late_fields = !plan.ports[port].passes.is_empty() || plan.amendment_of(port).is_some();
            self.databases.completing[port] =
                has_late_fields.then(|| Pipeline::new(self.shared_plan, port, self.control, Rows::default()));
        }
        let tables = || plan.records.iter().enumerate().filter_map(|(record, own)| Some((record, own.table.as_ref()?)));
        let chosen =
            |later: bool| tables().filter(|(_, table)| table.is_reshaped == later).map(|(record, _)| record).collect();
        let is_guarded =
            !self.databases.transactions.is_empty() && plan.records.iter().any(|record| record.catches_errors);
        self.databases.batching = Batching::new(is_guarded, tables().any(|(_, table)| table.reads_generated));
        // The database is the slowest part by far, so it gets the spare core.
        if !self.databases.transactions.is_empty() && !is_guarded {
            self.databases.sends_ahead = std::mem::take(&mut self.may_use_threads);
        }
        self.databases.unopened = chosen(true);
        self.open_tables(chosen(false))
    }

    fn open_tables(&mut self, records: Vec<RecordId>) -> Result<(), Failure> {
        let (plan, mut emptied) = (self.plan, vec![(0, Vec::new()); self.databases.transactions.len()]);
        for record in records {
            let port = plan.schema.records[record].port;
            let (Some(own), Some(table)) = (self.databases.of_port[port], &plan.records[record].table) else {
                continue;
            };
            let opened = self.databases.transactions[own].open_table(&table.design);
            let (number, is_new) = opened.map_err(|error| self.database_failure(port, error))?;
            self.databases.tables[record] = Some(number);
            if is_new {
                self.databases.created.push((port, table.design.path.clone()));
            } else if plan.port(port).mode == Some(Mode::Replace) {
                emptied[own].0 = port;
                emptied[own].1.push(number);
            }
        }
        emptied.into_iter().enumerate().try_for_each(|(own, (port, tables))| {
            self.databases.transactions[own].empty(tables).map_err(|error| self.database_failure(port, error))
        })
    }

    /// Opens the tables that commands had to see to first. No undo may take that back.
    pub(super) fn open_remaining_tables(&mut self, only: Option<RecordId>) -> Flow {
        let due: Vec<RecordId> =
            self.databases.unopened.extract_if(.., |record| only.is_none_or(|only| only == *record)).collect();
        if due.is_empty() {
            return Ok(());
        }
        self.send_queues()?;
        self.open_tables(due).map_err(|failure| self.fail(failure))
    }

    /// `subject` is a record, or the number of records plus that of a command.
    #[inline]
    fn next_origin(&mut self, subject: usize) -> Origin {
        let Databases { position, files, .. } = &mut self.databases;
        *position += 1;
        let (mut file, mut line) = (NO_FILE, 0);
        if let Some(instance) = self.visited.map(|record| &self.seen[record].instance) {
            let name = &instance.batch.file;
            let known = files.iter().rposition(|own| Arc::ptr_eq(own, name) || own == name);
            files.extend(known.is_none().then(|| Arc::clone(name)));
            (file, line) = (known.unwrap_or(files.len() - 1) as u32, instance.node().line);
        }
        Origin { number: *position - 1, tag: [file, subject as u32], line }
    }

    /// Takes the place of adding a row to a target's others.
    #[inline(never)]
    pub(super) fn send_row(&mut self, id: WritingId, origin: RowOrigin, preserve: bool) -> Flow {
        let (plan, writing) = (self.plan, &self.plan.writings[id]);
        let (record, port) = (writing.record, plan.schema.records[writing.record].port);
        let Some(table) = &plan.records[record].table else { return Ok(()) };
        let (fields, is_live) = (&table.design.fields, !self.databases.transactions.is_empty());
        if is_live && self.databases.completing[port].is_none() {
            if self.databases.tables[record].is_none() {
                self.open_remaining_tables(Some(record))?;
            }
            let origin = self.next_origin(record);
            let (Some(own), Some(number)) = (self.databases.of_port[port], self.databases.tables[record]) else {
                return Ok(());
            };
            let pushed = self.databases.transactions[own].queue.push_row(
                number,
                writing.operation,
                &self.targets[record].values,
                origin,
            );
            pushed.map_err(|(field, error)| self.refuse(record, field, &error))?;
            for (field, value) in self.send_if_due(own, origin, table.reads_generated)? {
                self.targets[record].values[field] = value;
            }
        } else {
            let Origin { tag: [file, _], line, .. } = self.next_origin(record);
            // A preview has no database to number its rows, and counts them itself.
            let values = fields.iter().zip(&table.design.is_set).zip(&mut self.targets[record].values);
            for (_, value) in values.filter(|((field, is_set), _)| field.generated && !**is_set) {
                *value = (self.ports[port].written + 1).into();
            }
            let row =
                Row { record: (record - plan.schema.ports[port].records.start) as u32, writing: id as u32, origin };
            let place = [u64::from(file), line].map(Value::from);
            self.ports[port].rows.push(row, self.targets[record].values.iter().map(Value::detached).chain(place));
        }
        // What the database made stays readable until the next write, for rows of other tables to refer to.
        if plan.records[record].is_moved && !preserve {
            let values = self.targets[record].values.iter_mut().enumerate();
            values
                .filter(|(at, _)| fields.get(*at).is_none_or(|field| !field.generated))
                .for_each(|(_, value)| *value = Value::Null);
        }
        Ok(())
    }

    /// The `ExecuteCommand` action.
    pub(super) fn command(&mut self, index: usize) -> Flow {
        let result = self.send_command(index);
        self.ports[self.plan.commands[index].port].last_write_error =
            if let Err(Interrupt::Error(error)) = &result { Some(error.clone()) } else { None };
        result
    }

    fn send_command(&mut self, index: usize) -> Flow {
        let (plan, command) = (self.plan, &self.plan.commands[index]);
        let values = command.fillings.iter().map(|filling| match filling {
            Filling::Script(script) => self.value(script),
            Filling::Parameter(name) => {
                Ok(self.setup.parameter(&plan.map, name).map_err(|cause| self.fail(Failure::new(cause)))?.into())
            }
            Filling::Field { .. } => Ok(Value::Null),
        });
        let statement = command.template.fill(&values.collect::<Flow<Vec<Value>>>()?)?;
        let (origin, port) = (self.next_origin(plan.records.len() + index), command.port);
        self.is_used = true;
        let Some(&Some(own)) = self.databases.of_port.get(port) else {
            let is_kept = (self.databases.shown.len() as u64) < self.write_limit;
            let shown = ShownCommand { port, written: self.ports[port].written, statement };
            self.databases.shown.extend(is_kept.then_some((origin.number, shown)));
            return Ok(());
        };
        self.databases.transactions[own].queue.push_command(statement, origin);
        self.send_if_due(own, origin, false).map(drop)
    }

    /// Follows each write or command. Gives the generated fields, where they are wanted.
    #[inline]
    fn send_if_due(&mut self, own: usize, last: Origin, wants_generated: bool) -> Flow<Vec<(usize, Value)>> {
        let is_tentative = self.databases.batching.is_open;
        // A batch ends by itself at the next record, which spares it a savepoint inside this one.
        let most = if is_tentative { 2 * QUEUE_BYTES } else { QUEUE_BYTES };
        let is_urgent = wants_generated || (self.undo.depth() > 0 && !is_tentative);
        if !is_urgent && self.databases.transactions[own].queue.waiting_bytes() <= most {
            return Ok(Vec::new());
        }
        if is_urgent || is_tentative || !self.databases.sends_ahead {
            return self.send_queue(own, Some(last.number), wants_generated);
        }
        let sent = self.databases.transactions[own].send_ahead();
        sent.map(|()| Vec::new()).map_err(|refusal| self.refused(refusal, None))
    }

    fn send_queue(&mut self, own: usize, in_hand: Option<u64>, wants_generated: bool) -> Flow<Vec<(usize, Value)>> {
        if let Some(failure) = self.databases.broken.clone() {
            return Err(self.fail(failure));
        }
        let (marks, is_tentative) =
            (self.undo.database_marks().collect::<SmallVec<[Mark; 4]>>(), self.databases.batching.is_open);
        let sent = self.databases.transactions[own].send(&marks, wants_generated, is_tentative);
        sent.map_err(|refusal| self.refused(refusal, in_hand))
    }

    /// A refusal of the write with the number `in_hand` is an error of the record under visit.
    fn refused(&mut self, Refusal { origin, error }: Refusal, in_hand: Option<u64>) -> Interrupt {
        match error {
            Error::Refused(_) if self.databases.batching.is_open => {
                self.databases.batching.refused = Some(origin.number);
                Interrupt::Failed
            }
            Error::Refused(cause) if in_hand == Some(origin.number) && self.undo.depth() > 0 => {
                self.culprit = None;
                ValueError::new(
                    ErrorCode::RefusedWrite,
                    self.refusal(Origin { tag: [NO_FILE, origin.tag[1]], ..origin }, &cause).message,
                )
                .into()
            }
            Error::Refused(cause) => {
                self.errors += 1;
                self.fail(self.refusal(origin, &cause))
            }
            Error::Fatal(cause) => {
                let subject = origin.tag[1] as usize;
                let command = subject.checked_sub(self.plan.records.len()).map(|index| self.plan.commands[index].port);
                let port = command.unwrap_or_else(|| self.plan.schema.records[subject].port);
                self.fail(self.database_failure(port, format_args!("{cause}. Nothing was committed")))
            }
        }
    }

    fn refusal(&self, Origin { tag: [file, subject], line, .. }: Origin, cause: &str) -> Failure {
        let (plan, subject) = (self.plan, subject as usize);
        let source =
            self.databases.files.get(file as usize).map(|file| format!("{file}, line {line}: ")).unwrap_or_default();
        let (what, place) = match subject.checked_sub(plan.records.len()) {
            Some(index) => (plan.map.describe(&plan.commands[index].place) + ":", plan.commands[index].place.clone()),
            None => (
                format!("target {},", plan.schema.port_of(subject).name),
                Owner::Node(plan.schema.records[subject].path.clone()).at(Key::Whole),
            ),
        };
        Failure { message: format!("{source}{what} {cause}"), place: Some(place) }
    }

    pub(super) fn send_queues(&mut self) -> Flow {
        (0..self.databases.transactions.len()).try_for_each(|own| self.send_queue(own, None, false).map(drop))
    }

    /// Takes back the writes and commands that came after a mark.
    pub(super) fn undo_databases(&mut self, mark: Mark) {
        let shown = &mut self.databases.shown;
        shown.truncate(shown.partition_point(|(number, _)| *number < mark.position));
        for transaction in &mut self.databases.transactions {
            if let Err(error) = transaction.return_to(mark) {
                self.databases.broken.get_or_insert(Failure::new(format!("{}: {error}", transaction.address)));
            }
        }
    }

    /// Sends on the rows of a target with late fields, if it is a database. Nothing can undo them any more.
    pub(super) fn complete_rows(&mut self, port: PortId) -> Flow {
        let Some(Some(pipeline)) = self.databases.completing.get_mut(port) else { return Ok(()) };
        let pushed = pipeline.push(&self.ports[port].rows, 0);
        let complete = std::mem::take(pipeline.sink_mut());
        self.ports[port].rows.truncate(0);
        pushed.map_err(|failure| self.fail(failure))?;
        self.send_complete(port, &complete)
    }

    fn send_complete(&mut self, port: PortId, rows: &Rows) -> Flow {
        self.open_remaining_tables(None)?;
        for (row, values) in rows.from(0) {
            let writing = &self.plan.writings[row.writing as usize];
            let (Some(own), Some(table), [.., Value::Integer(file), Value::Integer(line)]) =
                (self.databases.of_port[port], self.databases.tables[writing.record], values)
            else {
                continue;
            };
            let origin =
                Origin { tag: [*file as u32, writing.record as u32], line: *line as u64, ..self.next_origin(0) };
            if let Err((field, error)) =
                self.databases.transactions[own].queue.push_row(table, writing.operation, values, origin)
            {
                let cause = format!("field {}: {error}", self.plan.schema.layout(writing.record).fields[field].name);
                return Err(self.fail(self.refusal(origin, &cause)));
            }
            self.send_if_due(own, origin, false)?;
        }
        Ok(())
    }

    /// Sends all that is left, so that only the commit remains.
    pub(super) fn finish_databases(&mut self) -> Result<(), Failure> {
        let mut finish = || {
            self.open_remaining_tables(None)?;
            for port in 0..self.databases.completing.len() {
                if let Some(pipeline) = self.databases.completing[port].take() {
                    let rows = pipeline.finish(&self.totals).map_err(|failure| self.fail(failure))?;
                    self.send_complete(port, &rows)?;
                }
            }
            self.send_queues()
        };
        finish().map_err(|_| self.failure.take().unwrap_or_else(|| Failure::new("cancelled")))
    }
}
