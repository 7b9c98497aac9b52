//! A run's one transaction on a database. Writes wait in a queue and go in batches; a savepoint is set only where
//! something is sent that may have to be undone.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;

use super::connection::{Access, Connection, RowError, Watch, connect};
use super::queue::fatal;
use super::{Address, Cancelled, Dialect, Error, Queue, Refusal, Table, TableDesign, catalogue};
use crate::value::Value;

/// A point that the run may return to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// No two marks of a run share it.
    pub serial: u64,
    /// The number of the first write after it.
    pub position: u64,
}

pub struct Transaction {
    pub address: Address,
    connection: Arc<Mutex<Box<dyn Connection>>>,
    _watch: Watch,
    pub queue: Queue,
    sending: Option<JoinHandle<Result<Queue, Refusal>>>,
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
            connection: Arc::new(Mutex::new(connection)),
            _watch,
            queue: Queue::default(),
            sending: None,
            savepoints: Vec::new(),
            is_spoiled: false,
            new_file,
            new_tables: Vec::new(),
            is_committed: false,
        })
    }

    /// Finds or creates a table. Gives its number, and whether it is new.
    pub fn open_table(&mut self, design: &TableDesign) -> Result<(usize, bool), Error> {
        let mut connection = self.connection.lock();
        let (connection, dialect) = (connection.as_mut(), self.address.dialect());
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
        self.queue.tables.push((table.into(), None));
        Ok((self.queue.tables.len() - 1, is_new))
    }

    /// Deletes every row of some tables, in whichever order their foreign keys allow.
    pub fn empty(&mut self, mut tables: Vec<usize>) -> Result<(), Error> {
        let (mut connection, mut refusals) = (self.connection.lock(), 0);
        while let Some(number) = tables.pop() {
            let table = &self.queue.tables[number].0;
            connection.script("SAVEPOINT emptying")?;
            match connection.script(&format!("DELETE FROM {}", table.insert.table)) {
                Ok(()) => refusals = 0,
                Err(Error::Refused(_)) if refusals < tables.len() => {
                    connection.script("ROLLBACK TO SAVEPOINT emptying")?;
                    tables.insert(0, number);
                    refusals += 1;
                }
                Err(error) => return Err(error.within(format_args!("table {} cannot be emptied", table.path()))),
            }
            connection.script("RELEASE SAVEPOINT emptying")?;
        }
        Ok(())
    }

    /// Sends the queue on another thread, where nothing in it can be undone. The next send reports a refusal.
    pub fn send_ahead(&mut self) -> Result<(), Refusal> {
        if !self.savepoints.is_empty() {
            return self.send(&[], false, false).map(drop);
        }
        let mut spare = self.catch_up()?;
        spare.tables.clone_from(&self.queue.tables);
        let (mut queue, connection) = (std::mem::replace(&mut self.queue, spare), Arc::clone(&self.connection));
        self.sending = Some(std::thread::spawn(move || {
            queue
                .send_range(connection.lock().as_mut(), 0..queue.len(), false)
                .map_err(|error| queue.refusal(error))?;
            queue.truncate(0);
            Ok(queue)
        }));
        Ok(())
    }

    /// Waits for what was sent ahead, and gives an empty queue.
    fn catch_up(&mut self) -> Result<Queue, Refusal> {
        let Some(thread) = self.sending.take() else { return Ok(Queue::default()) };
        let sent = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.is_spoiled |= sent.is_err();
        sent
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
        self.catch_up()?;
        if self.queue.len() == 0 {
            return Ok(Vec::new());
        }
        let sent = self.send_between(marks, wants_generated, is_tentative).map_err(|error| self.queue.refusal(error));
        self.is_spoiled |= sent.is_err();
        self.queue.truncate(0);
        sent
    }

    fn send_between(
        &mut self,
        marks: &[Mark],
        wants_generated: bool,
        is_tentative: bool,
    ) -> Result<Vec<(usize, Value)>, RowError> {
        let (mut connection, queue) = (self.connection.lock(), &self.queue);
        let kept = self.savepoints.iter().zip(marks).take_while(|(own, mark)| **own == mark.serial).count();
        let mut due: Vec<String> = Vec::new();
        due.extend((kept < self.savepoints.len()).then(|| format!("RELEASE SAVEPOINT mark{kept}")));
        self.savepoints.truncate(kept);
        let (mut done, count) = (0, queue.len() - usize::from(wants_generated));
        for depth in kept..=marks.len() {
            let end = marks.get(depth).map_or(queue.len(), |mark| queue.count_before(mark.position));
            if end > done {
                if !due.is_empty() {
                    connection.script(&std::mem::take(&mut due).join("; ")).map_err(|error| (done, fatal(error)))?;
                }
                queue.send_range(connection.as_mut(), done..end.min(count), is_tentative)?;
                done = end;
            }
            if let Some(mark) = marks.get(depth).filter(|_| done < queue.len()) {
                due.push(format!("SAVEPOINT mark{depth}"));
                self.savepoints.push(mark.serial);
            }
        }
        if wants_generated { queue.send_one(connection.as_mut(), count, true) } else { Ok(Vec::new()) }
    }

    /// Takes back all that came after a mark.
    pub fn return_to(&mut self, mark: Mark) -> Result<(), Error> {
        self.queue.truncate(self.queue.count_before(mark.position));
        let Some(depth) = self.savepoints.iter().position(|serial| *serial == mark.serial) else { return Ok(()) };
        self.savepoints.truncate(depth);
        self.connection.lock().script(&format!("ROLLBACK TO SAVEPOINT mark{depth}; RELEASE SAVEPOINT mark{depth}"))?;
        self.is_spoiled = false;
        Ok(())
    }

    pub fn commit(&mut self) -> Result<(), Error> {
        // PostgreSQL would answer with a rollback, and no error.
        if self.is_spoiled || self.queue.len() > 0 || self.sending.is_some() {
            return Err(Error::Fatal("the transaction is incomplete".into()));
        }
        self.connection.lock().script("COMMIT")?;
        self.is_committed = true;
        // A failed run removes the empty file that it made, and SQLite does not notice that of an empty one.
        match &self.address {
            Address::Sqlite(file) if !file.exists() => {
                Err(Error::Fatal("the file was removed during the run, so nothing is kept; run again".into()))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if self.is_committed {
            return;
        }
        drop(self.sending.take().map(JoinHandle::join));
        let mut connection = self.connection.lock();
        // A database that cannot be told undoes the transaction when the connection ends.
        drop(connection.script("ROLLBACK"));
        for table in &self.new_tables {
            // Somebody else may have filled it meanwhile.
            if connection.first_row(&format!("SELECT 1 FROM {table} LIMIT 1"), &[]) == Ok(None) {
                drop(connection.script(&format!("DROP TABLE {table}")));
            }
        }
        let is_empty = |file: &&PathBuf| file.metadata().is_ok_and(|metadata| metadata.len() == 0);
        self.new_file.iter().filter(is_empty).for_each(|file| drop(std::fs::remove_file(file)));
    }
}
