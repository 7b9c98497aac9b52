//! What each driver provides.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use super::column::Column;
use super::{Address, Dialect};
use crate::value::{Text, Value};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The database would not carry out one statement. The transaction can go on from a savepoint.
    #[error("{0}")]
    Refused(String),
    /// The connection or the transaction is lost, or the map does not fit the database.
    #[error("{0}")]
    Fatal(String),
}

impl Error {
    pub(super) fn lost(cause: impl std::fmt::Display) -> Self {
        Self::Fatal(format!("the connection was lost: {cause}"))
    }

    /// The classes of SQLSTATE that speak of the connection, the transaction or the server, and not of the statement.
    pub(super) fn of_state(state: &str, message: String) -> Self {
        match state.get(..2) {
            Some("08") => Self::lost(message),
            Some("25" | "3B" | "40" | "53" | "55" | "57" | "58" | "70" | "XX") => Self::Fatal(message),
            _ => Self::Refused(message),
        }
    }

    pub(super) fn within(self, context: impl std::fmt::Display) -> Self {
        match self {
            Self::Refused(message) => Self::Refused(format!("{context}: {message}")),
            Self::Fatal(message) => Self::Fatal(format!("{context}: {message}")),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Fatal(format!("a temporary file failed: {error}"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// Reading that leaves no trace, even at the price of a wrong picture while another program writes.
    Look,
    Read,
    Write,
}

/// Takes a row, whose values are Null, Integer, Float or Text.
pub(super) type Take<'a> = &'a mut dyn FnMut(&mut Vec<Value>) -> ControlFlow<()>;

/// Where rows are inserted. The names are quoted.
#[derive(Debug)]
pub(super) struct Insert {
    pub table: String,
    pub columns: Vec<String>,
    /// The statement for one row.
    pub single: String,
}

impl Insert {
    pub fn new(dialect: Dialect, table: String, columns: Vec<String>) -> Self {
        let mut insert = Self { table, columns, single: String::new() };
        insert.single = insert.statement(dialect, 1);
        insert
    }

    pub fn statement(&self, dialect: Dialect, rows: usize) -> String {
        let width = self.columns.len();
        if width == 0 && dialect != Dialect::MySql {
            return format!("INSERT INTO {} DEFAULT VALUES", self.table);
        }
        let row = |row: usize| (row * width..(row + 1) * width).map(|at| dialect.placeholder(at)).collect::<Vec<_>>();
        let rows: Vec<String> = (0..rows).map(|index| row(index).join(", ")).collect();
        format!("INSERT INTO {} ({}) VALUES ({})", self.table, self.columns.join(", "), rows.join("), ("))
    }
}

/// An error, with the index of the row that caused it.
pub(super) type RowError = (usize, Error);

pub(super) trait Connection: Send {
    fn dialect(&self) -> Dialect;

    /// Runs one statement or several, with nothing bound.
    fn script(&mut self, sql: &str) -> Result<(), Error>;

    /// Gives the number of rows that the statement found.
    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64, Error>;

    /// The first row that a statement gives. Unlike a query, it may change data.
    fn first_row(&mut self, sql: &str, values: &[Value]) -> Result<Option<Vec<Value>>, Error> {
        // Some constraints are checked only after the last row.
        Ok(self.rows(sql, values)?.into_iter().next())
    }

    fn query(&mut self, sql: &str, values: &[Value], take: Take<'_>) -> Result<(), Error>;

    /// The columns that a query gives.
    fn describe(&mut self, sql: &str) -> Result<Vec<Column>, Error>;

    /// After a refusal, any number of the rows may be in the table. If `is_tentative`, its index may be a guess.
    fn insert_all(&mut self, insert: &Insert, rows: &[&[Value]], is_tentative: bool) -> Result<(), RowError>;

    /// No query will be read past this many rows.
    fn limit_rows(&mut self, _most: u64) -> Result<(), Error> {
        Ok(())
    }

    /// Ends, from another thread, the statement that is running.
    fn interrupter(&self) -> Box<dyn Fn() + Send>;

    fn rows(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>, Error> {
        let mut rows = Vec::new();
        self.query(sql, values, &mut |row| {
            rows.push(std::mem::take(row));
            ControlFlow::Continue(())
        })?;
        Ok(rows)
    }

    fn insert_singly(&mut self, insert: &Insert, rows: &[&[Value]]) -> Result<(), RowError> {
        let mut rows = rows.iter().enumerate();
        rows.try_for_each(|(index, row)| self.execute(&insert.single, row).map(drop).map_err(|error| (index, error)))
    }
}

/// Bytes that are not text, as PostgreSQL spells them.
pub(super) fn hexadecimal(bytes: &[u8]) -> Value {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).filter_map(|d| char::from_digit(d.into(), 16));
    "\\x".chars().chain(digits).collect::<String>().into()
}

pub(super) fn text(bytes: &[u8]) -> Result<Value, Error> {
    Text::from_written(bytes).map(Value::Text).map_err(|error| Error::Fatal(error.to_string()))
}

pub(super) fn float(number: f64) -> Value {
    if number.is_finite() { Value::Float(number) } else { number.to_string().into() }
}

/// Says whether whoever waits for a database has given up.
pub type Cancelled = Arc<dyn Fn() -> bool + Send + Sync>;

pub(super) const POLLING_INTERVAL: Duration = Duration::from_millis(50);

/// While it lives, a cancellation interrupts the connection's statement.
pub(super) struct Watch {
    _alive: Sender<()>,
}

/// A connection that is inside a transaction.
pub(super) fn connect(
    address: &Address,
    access: Access,
    is_cancelled: Cancelled,
) -> Result<(Box<dyn Connection>, Watch), Error> {
    let connection: Box<dyn Connection> = match address {
        Address::Sqlite(file) => Box::new(super::sqlite::Sqlite::open(file, access)?),
        Address::Server(server) => {
            let (server, (deliver, delivery)) = (server.clone(), channel());
            let deadline = std::time::Instant::now() + server.timeout;
            // The drivers wait without end for a host that accepts a connection and then says nothing.
            std::thread::spawn(move || {
                drop(deliver.send(match server.dialect {
                    Dialect::MySql => super::mysql::MySql::open(&server, access).map(|own| Box::new(own) as _),
                    _ => super::postgres::Postgres::open(&server, access).map(|own| Box::new(own) as _),
                }));
            });
            let connected = loop {
                match delivery.recv_timeout(POLLING_INTERVAL) {
                    Ok(connected) => break connected,
                    Err(RecvTimeoutError::Timeout) if !is_cancelled() && std::time::Instant::now() < deadline => {}
                    Err(_) => break Err("the server does not answer".to_owned()),
                }
            };
            connected.map_err(|cause| Error::Fatal(format!("cannot connect: {cause}")))?
        }
    };
    let ((alive, ended), interrupt) = (channel(), connection.interrupter());
    std::thread::spawn(move || {
        while ended.recv_timeout(POLLING_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if is_cancelled() {
                return interrupt();
            }
        }
    });
    Ok((connection, Watch { _alive: alive }))
}
