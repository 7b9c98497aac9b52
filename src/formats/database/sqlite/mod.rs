//! SQLite, in a file.

mod traceless;

use std::path::Path;
use std::time::Duration;

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, OpenFlags, Statement};

use self::traceless::{RunsConnection, traceless};
use super::Dialect;
use super::column::Column;
use super::connection::{Access, Connection, Error, Insert, RowError, Take, float, hexadecimal, text};
use crate::value::Value;

/// How long another program's lock is waited for.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Sqlite {
    connection: rusqlite::Connection,
    _of_run: Option<RunsConnection>,
}

fn bind(statement: &mut Statement<'_>, values: &[Value], scratch: &mut Vec<u8>) -> rusqlite::Result<()> {
    if statement.parameter_count() != values.len() {
        return Err(rusqlite::Error::InvalidParameterCount(values.len(), statement.parameter_count()));
    }
    for (index, value) in values.iter().enumerate() {
        let bound = match value {
            Value::Null => ValueRef::Null,
            Value::Boolean(boolean) => ValueRef::Integer((*boolean).into()),
            Value::Integer(integer) => ValueRef::Integer(*integer),
            Value::Float(float) => ValueRef::Real(*float),
            Value::Text(text) => ValueRef::Text(text.as_bytes()),
            _ => {
                scratch.clear();
                Dialect::spell(value, scratch);
                ValueRef::Text(scratch)
            }
        };
        statement.raw_bind_parameter(index + 1, bound)?;
    }
    Ok(())
}

impl Sqlite {
    pub fn open(file: &Path, access: Access) -> Result<Self, Error> {
        let fatal = |cause: String| Error::Fatal(cause.split(" (os error").next().unwrap_or_default().into());
        let (flags, needed, begin) = match access {
            Access::Look | Access::Read => {
                (OpenFlags::SQLITE_OPEN_READ_ONLY, file, "BEGIN; SELECT count(*) FROM sqlite_schema")
            }
            Access::Write => (
                OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
                file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")),
                "PRAGMA foreign_keys = ON; PRAGMA cache_size = -32768; BEGIN IMMEDIATE",
            ),
        };
        // SQLite itself says only that it cannot open the file. An absolute path is never taken for a `file:` URI.
        let file =
            needed.metadata().and_then(|_| std::path::absolute(file)).map_err(|error| fatal(error.to_string()))?;
        if file.metadata().is_ok_and(|about| !about.is_file()) {
            return Err(fatal("this is not a file".into()));
        }
        let (file, first) = (access == Access::Look).then(|| traceless(&file)).flatten().unwrap_or((file, ""));
        let of_run = (access != Access::Look).then(RunsConnection::count);
        let open = || {
            let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX | OpenFlags::SQLITE_OPEN_URI;
            let connection = rusqlite::Connection::open_with_flags(file, flags)?;
            connection.execute_batch(first)?;
            connection.busy_timeout(PATIENCE)?;
            connection.set_prepared_statement_cache_capacity(128);
            // Otherwise a misspelt column in double quotes reads as text.
            connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_DQS_DML, access == Access::Write)?;
            connection.execute_batch(begin)?;
            Ok(Self { connection, _of_run: of_run })
        };
        open().map_err(|error: rusqlite::Error| match error.sqlite_error().map(|error| error.extended_code.get()) {
            Some(rusqlite::ffi::SQLITE_READONLY_ROLLBACK) => fatal(
                "a write to it was cut off, and reading does not undo that; run the writing map again, or open the file \
                 once with sqlite3"
                    .into(),
            ),
            _ => fatal(error.to_string()),
        })
    }

    fn error(&self, error: rusqlite::Error) -> Error {
        use ErrorCode::{ConstraintViolation, TooBig, TypeMismatch, Unknown};
        let is_statement_at_fault =
            matches!(error.sqlite_error_code(), None | Some(ConstraintViolation | TooBig | TypeMismatch | Unknown));
        let message = match error {
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            rusqlite::Error::MultipleStatement => "with bound values there can be only one statement".into(),
            other => other.to_string(),
        };
        // A table or a trigger may ask for a refusal to end the transaction.
        if is_statement_at_fault && !self.connection.is_autocommit() {
            Error::Refused(message)
        } else {
            Error::Fatal(message)
        }
    }

    fn each_row(&self, sql: &str, values: &[Value], take: Take<'_>) -> Result<(), Error> {
        let mut statement = self.connection.prepare_cached(sql).map_err(|error| self.error(error))?;
        bind(&mut statement, values, &mut Vec::new()).map_err(|error| self.error(error))?;
        let (width, mut rows, mut values) = (statement.column_count(), statement.raw_query(), Vec::new());
        while let Some(row) = rusqlite::Rows::next(&mut rows).map_err(|error| self.error(error))? {
            values.clear();
            for index in 0..width {
                values.push(match row.get_ref(index).map_err(|error| self.error(error))? {
                    ValueRef::Null => Value::Null,
                    ValueRef::Integer(integer) => Value::Integer(integer),
                    ValueRef::Real(number) => float(number),
                    ValueRef::Text(bytes) => text(bytes)
                        .map_err(|error| error.within(row.as_ref().column_name(index).unwrap_or_default()))?,
                    ValueRef::Blob(bytes) => hexadecimal(bytes),
                });
            }
            if take(&mut values).is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Connection for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn script(&mut self, sql: &str) -> Result<(), Error> {
        let run = || {
            let mut statements = rusqlite::Batch::new(&self.connection, sql);
            while let Some(mut statement) = statements.next()? {
                let mut rows = statement.query([])?;
                while rows.next()?.is_some() {}
            }
            Ok(())
        };
        run().map_err(|error| self.error(error))
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64, Error> {
        // This count takes in what a view's triggers change.
        let before = self.connection.total_changes();
        self.each_row(sql, values, &mut |_| std::ops::ControlFlow::Continue(()))?;
        Ok(self.connection.total_changes() - before)
    }

    fn query(&mut self, sql: &str, values: &[Value], take: Take<'_>) -> Result<(), Error> {
        self.each_row(sql, values, take)
    }

    fn describe(&mut self, sql: &str) -> Result<Vec<Column>, Error> {
        let statement = self.connection.prepare_cached(sql).map_err(|error| self.error(error))?;
        if !statement.readonly() {
            return Err(Error::Refused("a source's query cannot change data".into()));
        }
        let column =
            |own: rusqlite::Column<'_>| Column::new(Dialect::Sqlite, own.name(), own.decl_type().unwrap_or(""));
        Ok(statement.columns().map(column).collect())
    }

    fn insert_all(&mut self, insert: &Insert, rows: &[&[Value]], _: bool) -> Result<(), RowError> {
        let mut statement = self.connection.prepare_cached(&insert.single).map_err(|error| (0, self.error(error)))?;
        let mut scratch = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let inserted = bind(&mut statement, row, &mut scratch).and_then(|()| statement.raw_execute());
            inserted.map_err(|error| (index, self.error(error)))?;
        }
        Ok(())
    }

    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        let handle = self.connection.get_interrupt_handle();
        Box::new(move || handle.interrupt())
    }
}
