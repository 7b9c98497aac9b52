//! A run's one transaction on a database. Writes wait in a queue and go in batches; a savepoint is set only where
//! something is sent that may have to be undone.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::connection::{Access, Connection, RowError, Watch, connect};
use super::{Address, Cancelled, Dialect, Error, Statement, Table, TableDesign, catalogue, ends_transaction};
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

/// A point that the run may return to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// No two marks of a run share it.
    pub serial: u64,
    /// The number of the first write after it.
    pub position: u64,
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

pub struct Transaction {
    pub address: Address,
    connection: Box<dyn Connection>,
    _watch: Watch,
    /// Each with its rank in the order of first writes.
    tables: Vec<(Arc<Table>, Option<usize>)>,
    entries: Vec<Entry>,
    values: Vec<Value>,
    text_bytes: usize,
    /// The serials of the marks that have a savepoint, outermost first.
    savepoints: Vec<u64>,
    /// Something was refused, and has not been undone.
    is_spoiled: bool,
    /// What a rollback would leave behind: a new SQLite file, and MySQL's new tables.
    new_file: Option<PathBuf>,
    new_tables: Vec<String>,
    is_committed: bool,
}

impl Transaction {
    pub fn begin(address: Address, is_cancelled: Cancelled) -> Result<Self, Error> {
        let new_file = if let Address::Sqlite(file) = &address { (!file.exists()).then(|| file.clone()) } else { None };
        let (connection, _watch) = connect(&address, Access::Write, is_cancelled)?;
        Ok(Self {
            address,
            connection,
            _watch,
            tables: Vec::new(),
            entries: Vec::new(),
            values: Vec::new(),
            text_bytes: 0,
            savepoints: Vec::new(),
            is_spoiled: false,
            new_file,
            new_tables: Vec::new(),
            is_committed: false,
        })
    }

    /// Finds or creates a table. Gives its number, and whether it is new.
    pub fn open_table(&mut self, design: &TableDesign) -> Result<(usize, bool), Error> {
        let (connection, dialect) = (self.connection.as_mut(), self.address.dialect());
        let mut open = || {
            let mut known = catalogue::tables(connection)?;
            let is_new = catalogue::find(&known, &design.path).is_none();
            if is_new {
                let (creation, name) = design.creation(dialect)?;
                connection.script(&creation)?;
                self.new_tables.extend((dialect == Dialect::MySql).then_some(name));
                known = catalogue::tables(connection)?;
            }
            let name = catalogue::find(&known, &design.path).ok_or_else(|| catalogue::missing(&known, &design.path))?;
            Ok((Table::new(connection, name, design)?, is_new))
        };
        let (table, is_new) = open().map_err(|error: Error| error.within(format_args!("table {}", design.path)))?;
        self.tables.push((table.into(), None));
        Ok((self.tables.len() - 1, is_new))
    }

    /// Deletes every row of some tables, in whichever order their foreign keys allow.
    pub fn empty(&mut self, mut tables: Vec<usize>) -> Result<(), Error> {
        let mut refusals = 0;
        while let Some(number) = tables.pop() {
            let table = &self.tables[number].0;
            self.connection.script("SAVEPOINT emptying")?;
            match self.connection.script(&format!("DELETE FROM {}", table.insert.table)) {
                Ok(()) => refusals = 0,
                Err(Error::Refused(_)) if refusals < tables.len() => {
                    self.connection.script("ROLLBACK TO SAVEPOINT emptying")?;
                    tables.insert(0, number);
                    refusals += 1;
                }
                Err(error) => return Err(error.within(format_args!("table {} cannot be emptied", table.path()))),
            }
            self.connection.script("RELEASE SAVEPOINT emptying")?;
        }
        Ok(())
    }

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

    /// Sends the queue. `marks` are those that the run may still return to, outermost first.
    ///
    /// With `wants_generated`, it gives the generated fields of the last row. With `is_tentative`, a refusal only
    /// says which write to try again by itself.
    pub fn send(
        &mut self,
        marks: &[Mark],
        wants_generated: bool,
        is_tentative: bool,
    ) -> Result<Vec<(usize, Value)>, Refusal> {
        if self.entries.is_empty() {
            return Ok(Vec::new());
        }
        let sent = self.send_between(marks, wants_generated, is_tentative);
        let sent = sent.map_err(|(index, error)| {
            let Entry { origin, work } = &self.entries[index];
            let error = match (work, error) {
                (Work::Row(table, ..), error) => error.within(format_args!("table {}", self.tables[*table].0.path())),
                (Work::Command(_), error) => error,
            };
            Refusal { origin: *origin, error }
        });
        self.is_spoiled |= sent.is_err();
        self.entries.clear();
        self.values.clear();
        self.text_bytes = 0;
        sent
    }

    fn send_between(
        &mut self,
        marks: &[Mark],
        wants_generated: bool,
        is_tentative: bool,
    ) -> Result<Vec<(usize, Value)>, RowError> {
        let kept = self.savepoints.iter().zip(marks).take_while(|(own, mark)| **own == mark.serial).count();
        let mut due: Vec<String> = Vec::new();
        due.extend((kept < self.savepoints.len()).then(|| format!("RELEASE SAVEPOINT mark{kept}")));
        self.savepoints.truncate(kept);
        let (mut done, count) = (0, self.entries.len() - usize::from(wants_generated));
        for depth in kept..=marks.len() {
            let before = |mark: &Mark| self.entries.partition_point(|entry| entry.origin.number < mark.position);
            let end = marks.get(depth).map_or(self.entries.len(), before);
            if end > done {
                if !due.is_empty() {
                    self.connection
                        .script(&std::mem::take(&mut due).join("; "))
                        .map_err(|error| (done, fatal(error)))?;
                }
                self.send_range(done..end.min(count), is_tentative)?;
                done = end;
            }
            if let Some(mark) = marks.get(depth).filter(|_| done < self.entries.len()) {
                due.push(format!("SAVEPOINT mark{depth}"));
                self.savepoints.push(mark.serial);
            }
        }
        if wants_generated { self.send_one(count, true) } else { Ok(Vec::new()) }
    }

    /// The table of an entry that inserts.
    fn inserts_into(&self, index: usize) -> Option<usize> {
        if let Work::Row(table, Operation::Insert, _) = self.entries[index].work { Some(table) } else { None }
    }

    fn send_range(&mut self, range: Range<usize>, is_tentative: bool) -> Result<(), RowError> {
        let mut next = range.start;
        while next < range.end {
            let inserts: Vec<usize> = (next..range.end).take_while(|at| self.inserts_into(*at).is_some()).collect();
            match inserts.len() {
                0 => drop(self.send_one(next, false)?),
                _ => self.send_inserts(&inserts, is_tentative)?,
            }
            next += inserts.len().max(1);
        }
        Ok(())
    }

    /// A server is slow to take rows that change table often, so it gets each table's together, in the order in which
    /// the run first wrote the tables. That puts a parent's before its children's.
    fn send_inserts(&mut self, inserts: &[usize], is_tentative: bool) -> Result<(), RowError> {
        const LEAST_REGROUPED: usize = 16;
        let rank = |at: &usize| self.inserts_into(*at).and_then(|table| self.tables[table].1);
        let shares_table = |(index, (one, _)): (usize, &(Arc<Table>, _))| {
            self.tables[..index].iter().any(|(other, _)| other.insert.table == one.insert.table)
        };
        if self.address.dialect() == Dialect::Sqlite
            || inserts.len() < LEAST_REGROUPED
            || inserts.is_sorted_by_key(rank)
            || self.tables.iter().enumerate().any(shares_table)
        {
            return self.insert_in_order(inserts);
        }
        let (mut regrouped, at_first) = (inserts.to_vec(), |error| (inserts[0], fatal(error)));
        regrouped.sort_by_key(rank);
        self.connection.script("SAVEPOINT regrouping").map_err(at_first)?;
        match self.insert_in_order(&regrouped) {
            // The new order itself may be at fault.
            Err((_, Error::Refused(_))) if !is_tentative => {
                self.connection.script("ROLLBACK TO SAVEPOINT regrouping").map_err(at_first)?;
                self.insert_in_order(inserts)?;
            }
            result => result?,
        }
        self.connection.script("RELEASE SAVEPOINT regrouping").map_err(at_first)
    }

    fn insert_in_order(&mut self, mut inserts: &[usize]) -> Result<(), RowError> {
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
            self.connection.insert_all(insert, &rows).map_err(|(index, error)| (inserts[index], error))?;
            inserts = &inserts[rows.len()..];
        }
        Ok(())
    }

    fn send_one(&mut self, index: usize, wants_generated: bool) -> Result<Vec<(usize, Value)>, RowError> {
        let (connection, dialect) = (self.connection.as_mut(), self.address.dialect());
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

    /// Takes back all that came after a mark, and says whether any of it had been sent.
    pub fn return_to(&mut self, mark: Mark) -> Result<bool, Error> {
        let kept = self.entries.partition_point(|entry| entry.origin.number < mark.position);
        let first_value = |entry: &Entry| if let Work::Row(_, _, start) = entry.work { Some(start) } else { None };
        self.values.truncate(self.entries[kept..].iter().find_map(first_value).unwrap_or(usize::MAX));
        self.entries.truncate(kept);
        let Some(depth) = self.savepoints.iter().position(|serial| *serial == mark.serial) else { return Ok(false) };
        self.savepoints.truncate(depth);
        self.connection.script(&format!("ROLLBACK TO SAVEPOINT mark{depth}; RELEASE SAVEPOINT mark{depth}"))?;
        self.is_spoiled = false;
        Ok(true)
    }

    pub fn commit(&mut self) -> Result<(), Error> {
        // PostgreSQL would answer with a rollback, and no error.
        if self.is_spoiled || !self.entries.is_empty() {
            return Err(Error::Fatal("the transaction is incomplete".into()));
        }
        self.connection.script("COMMIT")?;
        self.is_committed = true;
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if self.is_committed {
            return;
        }
        // A database that cannot be told undoes the transaction when the connection ends.
        drop(self.connection.script("ROLLBACK"));
        for table in &self.new_tables {
            // Somebody else may have filled it meanwhile.
            if self.connection.first_row(&format!("SELECT 1 FROM {table} LIMIT 1"), &[]) == Ok(None) {
                drop(self.connection.script(&format!("DROP TABLE {table}")));
            }
        }
        let is_empty = |file: &&PathBuf| file.metadata().is_ok_and(|metadata| metadata.len() == 0);
        self.new_file.iter().filter(is_empty).for_each(|file| drop(std::fs::remove_file(file)));
    }
}

fn fatal(error: Error) -> Error {
    Error::Fatal(error.to_string())
}

fn text_bytes(values: &[Value]) -> usize {
    values.iter().map(|value| if let Value::Text(text) = value { text.len() } else { 0 }).sum()
}
