//! Writes and commands that wait to be sent, and the way in which they go.

use std::ops::Range;
use std::sync::Arc;

use super::connection::{Connection, RowError};
use super::{Dialect, Error, Statement, Table, ends_transaction};
use crate::map::Operation;
use crate::value::{Value, ValueError};

/// Where a write comes from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// Its number among the run's writes and commands, on every database.
    pub number: u64,
    /// For the engine to name it by.
    pub tag: [u32; 2],
    pub line: u64,
}

#[derive(Debug)]
pub struct Refusal {
    pub origin: Origin,
    pub error: Error,
}

enum Work {
    /// The table, and where the row's values begin.
    Row(usize, Operation, usize),
    Command(Box<Statement>),
}

struct Entry {
    origin: Origin,
    work: Work,
}

#[derive(Default)]
pub struct Queue {
    /// Each with its rank in the order of first writes.
    pub(super) tables: Vec<(Arc<Table>, Option<usize>)>,
    entries: Vec<Entry>,
    values: Vec<Value>,
    text_bytes: usize,
}

impl Queue {
    /// Queues a write, or gives the field whose value its column cannot hold.
    #[inline]
    pub fn push_row(
        &mut self,
        table: usize,
        operation: Operation,
        values: &[Value],
        origin: Origin,
    ) -> Result<(), (usize, ValueError)> {
        let start = self.values.len();
        self.tables[table].0.store(operation, values, &mut self.values).inspect_err(|_| self.values.truncate(start))?;
        if self.tables[table].1.is_none() {
            self.tables[table].1 = Some(self.tables.iter().filter(|(_, rank)| rank.is_some()).count());
        }
        self.text_bytes += text_bytes(&self.values[start..]);
        self.entries.push(Entry { origin, work: Work::Row(table, operation, start) });
        Ok(())
    }

    pub fn push_command(&mut self, statement: Statement, origin: Origin) {
        self.text_bytes += text_bytes(&statement.values) + 1024;
        self.entries.push(Entry { origin, work: Work::Command(statement.into()) });
    }

    /// About how much memory the queue takes.
    #[inline]
    pub fn waiting_bytes(&self) -> usize {
        self.entries.len() * size_of::<Entry>() + self.values.len() * size_of::<Value>() + self.text_bytes
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// How many entries come before the write with this number.
    pub(super) fn count_before(&self, position: u64) -> usize {
        self.entries.partition_point(|entry| entry.origin.number < position)
    }

    pub(super) fn truncate(&mut self, kept: usize) {
        let first_value = |entry: &Entry| if let Work::Row(_, _, start) = entry.work { Some(start) } else { None };
        self.values.truncate(self.entries[kept..].iter().find_map(first_value).unwrap_or(usize::MAX));
        self.entries.truncate(kept);
        if kept == 0 {
            self.text_bytes = 0;
        }
    }

    pub(super) fn refusal(&self, (index, error): RowError) -> Refusal {
        let Entry { origin, work } = &self.entries[index];
        let error = match work {
            Work::Row(table, ..) => error.within(format_args!("table {}", self.tables[*table].0.path())),
            Work::Command(_) => error,
        };
        Refusal { origin: *origin, error }
    }

    /// The table of an entry that inserts.
    fn inserts_into(&self, index: usize) -> Option<usize> {
        if let Work::Row(table, Operation::Insert, _) = self.entries[index].work { Some(table) } else { None }
    }

    pub(super) fn send_range(
        &self,
        connection: &mut dyn Connection,
        range: Range<usize>,
        is_tentative: bool,
    ) -> Result<(), RowError> {
        let mut next = range.start;
        while next < range.end {
            let inserts: Vec<usize> = (next..range.end).take_while(|at| self.inserts_into(*at).is_some()).collect();
            match inserts.len() {
                0 => drop(self.send_one(connection, next, false)?),
                _ => self.send_inserts(connection, &inserts, is_tentative)?,
            }
            next += inserts.len().max(1);
        }
        Ok(())
    }

    /// A server is slow to take rows that change table often, so it gets each table's together, in the order in which
    /// the run first wrote the tables. That puts a parent's before its children's.
    fn send_inserts(
        &self,
        connection: &mut dyn Connection,
        inserts: &[usize],
        is_tentative: bool,
    ) -> Result<(), RowError> {
        const LEAST_REGROUPED: usize = 16;
        let rank = |at: &usize| self.inserts_into(*at).and_then(|table| self.tables[table].1);
        let shares_table = |(index, (one, _)): (usize, &(Arc<Table>, _))| {
            self.tables[..index].iter().any(|(other, _)| other.insert.table == one.insert.table)
        };
        if connection.dialect() == Dialect::Sqlite
            || inserts.len() < LEAST_REGROUPED
            || inserts.is_sorted_by_key(rank)
            || self.tables.iter().enumerate().any(shares_table)
        {
            return self.insert_in_order(connection, inserts, is_tentative);
        }
        let (mut regrouped, at_first) = (inserts.to_vec(), |error| (inserts[0], fatal(error)));
        regrouped.sort_by_key(rank);
        if is_tentative {
            return self.insert_in_order(connection, &regrouped, is_tentative);
        }
        connection.script("SAVEPOINT regrouping").map_err(at_first)?;
        match self.insert_in_order(connection, &regrouped, is_tentative) {
            // The new order itself may be at fault.
            Err((_, Error::Refused(_))) => {
                connection.script("ROLLBACK TO SAVEPOINT regrouping").map_err(at_first)?;
                self.insert_in_order(connection, inserts, is_tentative)?;
            }
            result => result?,
        }
        connection.script("RELEASE SAVEPOINT regrouping").map_err(at_first)
    }

    fn insert_in_order(
        &self,
        connection: &mut dyn Connection,
        mut inserts: &[usize],
        is_tentative: bool,
    ) -> Result<(), RowError> {
        let mut rows: Vec<&[Value]> = Vec::new();
        while let Some(number) = inserts.first().and_then(|first| self.inserts_into(*first)) {
            let insert = &self.tables[number].0.insert;
            rows.clear();
            rows.extend(inserts.iter().map_while(|at| match self.entries[*at].work {
                Work::Row(table, _, start) if table == number => {
                    Some(&self.values[start..start + insert.columns.len()])
                }
                _ => None,
            }));
            connection.insert_all(insert, &rows, is_tentative).map_err(|(index, error)| (inserts[index], error))?;
            inserts = &inserts[rows.len()..];
        }
        Ok(())
    }

    pub(super) fn send_one(
        &self,
        connection: &mut dyn Connection,
        index: usize,
        wants_generated: bool,
    ) -> Result<Vec<(usize, Value)>, RowError> {
        let dialect = connection.dialect();
        let sent = match &self.entries[index].work {
            Work::Row(table, operation, start) => {
                let table = &self.tables[*table].0;
                table.write(connection, *operation, &self.values[*start..*start + table.width()], wants_generated)
            }
            Work::Command(statement) => match statement.sql(dialect) {
                sql if ends_transaction(&sql, dialect) => {
                    Err(Error::Fatal("a command cannot begin or end a transaction; the run is one".into()))
                }
                sql if sql.is_empty() => Ok(Vec::new()),
                sql if statement.values.is_empty() => connection.script(&sql).map(|()| Vec::new()),
                sql => connection.execute(&sql, &statement.values).map(|_| Vec::new()),
            },
        };
        sent.map_err(|error| (index, error))
    }
}

pub(super) fn fatal(error: Error) -> Error {
    Error::Fatal(error.to_string())
}

fn text_bytes(values: &[Value]) -> usize {
    values.iter().map(|value| if let Value::Text(text) = value { text.len() } else { 0 }).sum()
}
