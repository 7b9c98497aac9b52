//! PostgreSQL. Values travel as text both ways, so that every type of column can be read and written.

use std::error::Error as _;
use std::io::Write;
use std::time::Duration;

use bytes::BytesMut;
use foldhash::HashMap;
use postgres::config::SslMode;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};
use postgres::{Client, SimpleQueryMessage, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::column::Column;
use super::connection::{Access, Connection, Error, Insert, RowError, Take};
use super::{Dialect, Server, Tls};
use crate::value::Value;

/// Fewer rows than this are not worth the round trips of a COPY.
const LEAST_COPIED: usize = 4;
const COPY_PIECE_BYTES: usize = 32 << 10;
/// A fetch takes about this much, going by the rows before it.
const FETCH_BYTES: usize = 1 << 20;
const FIRST_FETCH_ROWS: usize = 64;
const KEPT_STATEMENTS: usize = 256;

pub(super) struct Postgres {
    client: Client,
    tls: MakeRustlsConnect,
    statements: HashMap<String, Statement>,
    /// For each table that has taken a row: whether COPY does to it what INSERT does.
    takes_copy: HashMap<String, bool>,
    /// A COPY has been refused with no word of the row.
    has_hidden_rows: bool,
}

#[derive(Debug)]
struct Bound<'a>(&'a Value);

impl ToSql for Bound<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        out.extend_from_slice(self.0.to_text()?.as_bytes());
        Ok(if self.0.is_null() { IsNull::Yes } else { IsNull::No })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

fn cause(error: &postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(own), _) => own.detail().map_or(own.message().into(), |detail| format!("{}. {detail}", own.message())),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
        match error.as_db_error() {
            Some(own) if own.code().code().starts_with("57P") => Self::lost(cause(&error)),
            Some(own) => Self::of_state(own.code().code(), cause(&error)),
            None if error.is_closed() || error.source().is_some() => Self::lost(cause(&error)),
            None => Self::Fatal(cause(&error)),
        }
    }
}

fn write_copied(row: &[Value], out: &mut Vec<u8>) {
    for value in row {
        match value {
            Value::Null => out.extend_from_slice(b"\\N"),
            Value::Text(text) if text.bytes().any(|byte| byte == b'\\' || byte < b' ') => {
                for byte in text.bytes() {
                    match byte {
                        b'\\' => out.extend_from_slice(b"\\\\"),
                        b'\t' => out.extend_from_slice(b"\\t"),
                        b'\n' => out.extend_from_slice(b"\\n"),
                        b'\r' => out.extend_from_slice(b"\\r"),
                        _ => out.push(byte),
                    }
                }
            }
            _ => value.write_to(out),
        }
        out.push(b'\t');
    }
    out.pop();
    out.push(b'\n');
}

/// The index of the row that a COPY refused, where the server's English message names it.
fn refused_row(error: &postgres::Error) -> Option<usize> {
    let context = error.as_db_error()?.where_()?;
    let (_, rest) = context.lines().find(|line| line.starts_with("COPY "))?.split_once(", line ")?;
    rest.split([':', ',']).next()?.parse::<usize>().ok()?.checked_sub(1)
}

impl Postgres {
    pub fn open(server: &Server, access: Access) -> Result<Self, String> {
        let mut config = Client::configure();
        config.host(&server.host).port(server.port).connect_timeout(server.timeout).application_name("fieldloom");
        config.keepalives_idle(Duration::from_secs(60)).ssl_mode(match server.tls {
            Tls::Off => SslMode::Disable,
            Tls::Preferred => SslMode::Prefer,
            _ => SslMode::Require,
        });
        type Setter = for<'a> fn(&'a mut postgres::Config, &str) -> &'a mut postgres::Config;
        let settings: [(Setter, &str); 3] = [
            (postgres::Config::user, &server.user),
            (postgres::Config::dbname, &server.database),
            (postgres::Config::options, &server.options),
        ];
        settings.iter().filter(|(_, value)| !value.is_empty()).for_each(|(set, value)| _ = set(&mut config, value));
        server.password.iter().for_each(|password| _ = config.password(password));
        let tls = MakeRustlsConnect::new(super::tls::configuration(server)?);
        let mut client = config.connect(tls.clone()).map_err(|error| cause(&error))?;
        let mode = if access != Access::Write { " ISOLATION LEVEL REPEATABLE READ READ ONLY" } else { "" };
        let begin = format!(
            "BEGIN{mode}; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; \
             SET LOCAL cursor_tuple_fraction = 1; SET LOCAL bytea_output = hex"
        );
        client.batch_execute(&begin).map_err(|error| cause(&error))?;
        Ok(Self { client, tls, statements: HashMap::default(), takes_copy: HashMap::default(), has_hidden_rows: false })
    }

    fn prepared(&mut self, sql: &str) -> Result<Statement, Error> {
        if let Some(known) = self.statements.get(sql) {
            return Ok(known.clone());
        }
        if self.statements.len() == KEPT_STATEMENTS {
            self.statements.clear();
        }
        let statement = self.client.prepare(sql)?;
        self.statements.insert(sql.into(), statement.clone());
        Ok(statement)
    }

    fn copy(&mut self, statement: &Statement, rows: &[&[Value]]) -> Result<(), Option<postgres::Error>> {
        let (mut writer, mut piece) = (self.client.copy_in(statement)?, Vec::with_capacity(2 * COPY_PIECE_BYTES));
        for (index, row) in rows.iter().enumerate() {
            write_copied(row, &mut piece);
            if piece.len() >= COPY_PIECE_BYTES || index + 1 == rows.len() {
                writer.write_all(&piece).map_err(|error| error.downcast::<postgres::Error>().ok())?;
                piece.clear();
            }
        }
        writer.finish()?;
        Ok(())
    }
}

impl Connection for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn script(&mut self, sql: &str) -> Result<(), Error> {
        Ok(self.client.batch_execute(sql)?)
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64, Error> {
        let statement = self.prepared(sql)?;
        let mut rows = self.client.query_raw(&statement, values.iter().map(Bound))?;
        while rows.next()?.is_some() {}
        Ok(rows.rows_affected().unwrap_or_default())
    }

    /// The statement must cast what it gives to text.
    fn first_row(&mut self, sql: &str, values: &[Value]) -> Result<Option<Vec<Value>>, Error> {
        let statement = self.prepared(sql)?;
        let rows: Vec<postgres::Row> = self.client.query_raw(&statement, values.iter().map(Bound))?.collect()?;
        let Some(row) = rows.first() else { return Ok(None) };
        let cell = |index| Ok(row.try_get::<_, Option<&str>>(index)?.map_or(Value::Null, Value::from));
        (0..row.len()).map(cell).collect::<Result<_, _>>().map(Some)
    }

    fn query(&mut self, sql: &str, values: &[Value], take: Take<'_>) -> Result<(), Error> {
        let is_boolean: Vec<bool> =
            self.prepared(sql)?.columns().iter().map(|own| *own.type_() == Type::BOOL).collect();
        // Only a cursor gives rows as text while its query has bound values.
        self.execute(&format!("DECLARE fieldloom NO SCROLL CURSOR FOR {sql}"), values)?;
        let (mut wanted, mut cells) = (FIRST_FETCH_ROWS, Vec::new());
        'fetching: loop {
            let (mut count, mut bytes) = (0, 1);
            for message in self.client.simple_query(&format!("FETCH {wanted} FROM fieldloom"))? {
                let SimpleQueryMessage::Row(row) = message else { continue };
                cells.clear();
                for (index, is_boolean) in is_boolean.iter().enumerate() {
                    let cell = row.try_get(index)?;
                    bytes += cell.map_or(0, str::len) + size_of::<Value>();
                    cells.push(match cell {
                        None => Value::Null,
                        Some(text) if *is_boolean => if text == "t" { "true" } else { "false" }.into(),
                        Some(text) => text.into(),
                    });
                }
                count += 1;
                if take(&mut cells).is_break() {
                    break 'fetching;
                }
            }
            if count < wanted {
                break;
            }
            wanted = (FETCH_BYTES * count / bytes).clamp(1, 4 * wanted);
        }
        self.script("CLOSE fieldloom")
    }

    fn describe(&mut self, sql: &str) -> Result<Vec<Column>, Error> {
        let column = |own: &postgres::Column| Column::new(Dialect::Postgres, own.name(), own.type_().name());
        Ok(self.prepared(sql)?.columns().iter().map(column).collect())
    }

    fn insert_all(&mut self, insert: &Insert, rows: &[&[Value]], is_tentative: bool) -> Result<(), RowError> {
        if rows.len() < LEAST_COPIED || insert.columns.is_empty() || self.takes_copy.get(&insert.table) == Some(&false)
        {
            return self.insert_singly(insert, rows);
        }
        let at_first = |error| (0, error);
        // The driver loses step with the server if a COPY is refused before it begins, so one row goes ahead.
        if !self.takes_copy.contains_key(&insert.table) {
            self.insert_singly(insert, &rows[..1])?;
            let plain = "SELECT 'yes' FROM pg_class WHERE oid = $1::regclass AND relkind IN ('r', 'p') \
                         AND NOT relhasrules AND NOT relrowsecurity";
            let is_plain = self.first_row(plain, &[insert.table.as_str().into()]).map_err(at_first)?.is_some();
            self.takes_copy.insert(insert.table.clone(), is_plain);
            return self.insert_all(insert, &rows[1..], is_tentative).map_err(|(index, error)| (index + 1, error));
        }
        let copy = format!("COPY {} ({}) FROM STDIN", insert.table, insert.columns.join(", "));
        let statement = self.prepared(&copy).map_err(at_first)?;
        let may_search = !is_tentative || self.has_hidden_rows;
        if may_search {
            self.script("SAVEPOINT copying").map_err(at_first)?;
        }
        let error = match self.copy(&statement, rows) {
            Ok(()) if !may_search => return Ok(()),
            Ok(()) => return self.script("RELEASE copying").map_err(at_first),
            Err(error) => error.ok_or_else(|| at_first(Error::lost("the rows could not be sent")))?,
        };
        match (refused_row(&error).filter(|index| *index < rows.len()), Error::from(error)) {
            (Some(index), error) => return Err((index, error)),
            (None, error @ Error::Fatal(_)) => return Err(at_first(error)),
            (None, error) if !std::mem::replace(&mut self.has_hidden_rows, true) && !may_search => {
                return Err(at_first(error));
            }
            (None, _) => {}
        }
        // A foreign key is checked after the last row, so the row at fault is found by halves.
        self.script("ROLLBACK TO copying; RELEASE copying").map_err(at_first)?;
        let (first, second) = rows.split_at(rows.len() / 2);
        self.insert_all(insert, first, false)?;
        self.insert_all(insert, second, false).map_err(|(index, error)| (first.len() + index, error))
    }

    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        let (token, tls) = (self.client.cancel_token(), self.tls.clone());
        Box::new(move || drop(token.cancel_query(tls.clone())))
    }
}
