//! MySQL and MariaDB.

use std::ops::ControlFlow;

use mysql::consts::{CapabilityFlags, ColumnType};
use mysql::prelude::Queryable;
use mysql::{Conn, DriverError, Opts, OptsBuilder, Params, SslOpts};

use super::column::Column;
use super::connection::{Access, Connection, Error, Insert, RowError, Take, float, hexadecimal, text};
use super::{Dialect, Server, Tls};
use crate::value::number::MAX_SCALE;
use crate::value::{Date, DateTime, Time, Value};

/// One statement inserts at most this many rows, values and bytes. Servers limit the last two.
const MOST_ROWS: usize = 512;
const MOST_VALUES: usize = 32_000;
const MOST_BYTES: usize = 1 << 20;
const BINARY_CHARACTER_SET: u16 = 63;

pub(super) struct MySql {
    connection: Conn,
    options: Opts,
}

fn cause(error: mysql::Error) -> String {
    match error {
        mysql::Error::MySqlError(own) => own.message,
        mysql::Error::IoError(own) => own.to_string(),
        mysql::Error::CodecError(own) => own.to_string(),
        mysql::Error::DriverError(DriverError::CouldNotConnect(Some((_, cause, _)))) => cause,
        mysql::Error::DriverError(own) => own.to_string(),
        other => other.to_string(),
    }
}

impl From<mysql::Error> for Error {
    fn from(error: mysql::Error) -> Self {
        /// A full disk or table, no memory, a lock that is not given up, a read-only server, and a lost savepoint.
        const OF_THE_SERVER: [u16; 8] = [1021, 1030, 1037, 1114, 1205, 1290, 1305, 1836];
        const KILLED: u16 = 1927;
        match &error {
            mysql::Error::MySqlError(own) if own.code == KILLED => Self::lost(cause(error)),
            mysql::Error::MySqlError(own) if OF_THE_SERVER.contains(&own.code) => Self::Fatal(cause(error)),
            mysql::Error::MySqlError(own) => Self::of_state(&own.state, own.message.clone()),
            mysql::Error::IoError(_) | mysql::Error::CodecError(_) => Self::lost(cause(error)),
            _ => Self::Fatal(cause(error)),
        }
    }
}

fn bound<'a>(values: impl IntoIterator<Item = &'a Value>) -> Params {
    let one = |value: &Value| match value {
        Value::Null => mysql::Value::NULL,
        Value::Boolean(boolean) => mysql::Value::Int((*boolean).into()),
        Value::Integer(integer) => mysql::Value::Int(*integer),
        Value::Float(number) => mysql::Value::Double(*number),
        _ => {
            let mut bytes = Vec::new();
            Dialect::spell(value, &mut bytes);
            mysql::Value::Bytes(bytes)
        }
    };
    values.into_iter().map(one).collect::<Vec<_>>().into()
}

fn cell(value: &mysql::Value, column: &mysql::Column) -> Result<Value, Error> {
    use ColumnType::*;
    Ok(match (value, column.column_type()) {
        (mysql::Value::NULL, _) => Value::Null,
        (mysql::Value::Int(integer), _) => Value::Integer(*integer),
        (mysql::Value::UInt(count), _) => {
            i64::try_from(*count).map_or_else(|_| count.to_string().into(), Value::Integer)
        }
        // By its digits, so that 0.1 does not gain those of a wider float.
        (mysql::Value::Float(number), _) => float(number.to_string().parse().unwrap_or(f64::NAN)),
        (mysql::Value::Double(number), _) => float(*number),
        (&mysql::Value::Date(year, month, day, hour, minute, second, micros), kind) => {
            let time = Time::new(hour as i8, minute as i8, second as i8, micros as i32 * 1000).unwrap_or_default();
            match Date::new(year as i16, month as i8, day as i8) {
                Ok(date) if kind == MYSQL_TYPE_DATE => date.to_string().into(),
                Ok(date) => DateTime::new(date, time).to_string().replace('T', " ").into(),
                Err(_) => format!("{year:04}-{month:02}-{day:02}").into(),
            }
        }
        (&mysql::Value::Time(is_negative, days, hours, minute, second, micros), _) => {
            let (sign, hours) = (if is_negative { "-" } else { "" }, days * 24 + u32::from(hours));
            let fraction = format!(".{micros:06}");
            format!("{sign}{hours:02}:{minute:02}:{second:02}{}", fraction.trim_end_matches(['0', '.'])).into()
        }
        // A column with the most places stands for numbers with any, and the zeros that fill it up say nothing.
        (mysql::Value::Bytes(digits), MYSQL_TYPE_NEWDECIMAL) if u32::from(column.decimals()) >= MAX_SCALE => {
            String::from_utf8_lossy(digits).trim_end_matches('0').trim_end_matches('.').into()
        }
        (mysql::Value::Bytes(bits), MYSQL_TYPE_BIT) => {
            bits.iter().fold(0_u64, |number, byte| number << 8 | u64::from(*byte)).to_string().into()
        }
        (mysql::Value::Bytes(bytes), MYSQL_TYPE_NEWDECIMAL | MYSQL_TYPE_JSON) => text(bytes)?,
        (mysql::Value::Bytes(bytes), _) if column.character_set() == BINARY_CHARACTER_SET => hexadecimal(bytes),
        (mysql::Value::Bytes(bytes), _) => text(bytes)?,
    })
}

impl MySql {
    pub fn open(server: &Server, access: Access) -> Result<Self, String> {
        let is_socket = server.host.starts_with('/');
        let plain = OptsBuilder::new()
            .ip_or_hostname((!is_socket).then_some(&server.host))
            .socket(is_socket.then_some(&server.host))
            .prefer_socket(false)
            .tcp_port(server.port)
            .user(Some(&server.user))
            .pass(server.password.as_ref())
            .db_name(Some(&server.database))
            .tcp_connect_timeout(Some(server.timeout))
            .tcp_keepalive_time_ms(Some(60_000))
            .stmt_cache_size(128)
            // An update that finds its row and changes nothing has still found it.
            .additional_capabilities(CapabilityFlags::CLIENT_FOUND_ROWS);
        let tls = SslOpts::default()
            .with_root_cert_path(server.authority.clone())
            .with_danger_accept_invalid_certs(server.tls < Tls::Trusted)
            .with_danger_skip_domain_validation(server.tls < Tls::Verified);
        let connect = |options: Opts| Conn::new(options.clone()).map(|connection| Self { connection, options });
        let connected = match connect(plain.clone().ssl_opts((server.tls > Tls::Off).then_some(tls)).into()) {
            Err(mysql::Error::DriverError(DriverError::TlsNotSupported)) if server.tls == Tls::Preferred => {
                connect(plain.into())
            }
            Err(mysql::Error::DriverError(DriverError::TlsNotSupported)) => {
                return Err("the server does not offer TLS".into());
            }
            connected => connected,
        };
        let mut own = connected.map_err(cause)?;
        let begin = match access {
            Access::Look | Access::Read => {
                "SET net_write_timeout = 3600; SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; \
                 START TRANSACTION WITH CONSISTENT SNAPSHOT"
            }
            // A server that is not strict cuts a value short in silence. With no autocommit, a new transaction follows
            // each schema change.
            Access::Write => "SET autocommit = 0, sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')",
        };
        own.script(begin).map_err(|error| error.to_string())?;
        Ok(own)
    }
}

impl Connection for MySql {
    fn dialect(&self) -> Dialect {
        Dialect::MySql
    }

    fn script(&mut self, sql: &str) -> Result<(), Error> {
        // Dropping the results would hide an error in any statement but the first.
        let mut results = self.connection.query_iter(sql)?;
        while let Some(mut rows) = results.iter() {
            rows.try_for_each(|row| row.map(drop))?;
        }
        Ok(())
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64, Error> {
        self.query(sql, values, &mut |_| ControlFlow::Continue(()))?;
        Ok(self.connection.affected_rows())
    }

    fn query(&mut self, sql: &str, values: &[Value], take: Take<'_>) -> Result<(), Error> {
        let (mut results, mut cells) = (self.connection.exec_iter(sql, bound(values))?, Vec::new());
        while let Some(rows) = results.iter() {
            for row in rows {
                let row = row?;
                cells.clear();
                for (index, column) in row.columns_ref().iter().enumerate() {
                    cells.push(cell(&row[index], column)?);
                }
                if take(&mut cells).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn describe(&mut self, sql: &str) -> Result<Vec<Column>, Error> {
        use ColumnType::*;
        let column = |own: &mysql::Column| {
            let kind = match own.column_type() {
                MYSQL_TYPE_TINY if own.column_length() == 1 => "tinyint(1)",
                MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG | MYSQL_TYPE_LONGLONG => "int",
                MYSQL_TYPE_NEWDECIMAL => "decimal",
                MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE => "double",
                MYSQL_TYPE_DATE => "date",
                MYSQL_TYPE_TIME => "time",
                MYSQL_TYPE_DATETIME | MYSQL_TYPE_TIMESTAMP => "datetime",
                _ => "text",
            };
            Column::new(Dialect::MySql, &own.name_str(), kind)
        };
        Ok(self.connection.prep(sql)?.columns().iter().map(column).collect())
    }

    fn insert_all(&mut self, insert: &Insert, rows: &[&[Value]], _: bool) -> Result<(), RowError> {
        let size = |value: &Value| if let Value::Text(text) = value { text.len() + 9 } else { 32 };
        let (most, mut done, mut statement) = (MOST_VALUES / insert.columns.len().max(1), 0, (0, String::new()));
        while done < rows.len() {
            let mut bytes = 0;
            let fitting = rows[done..].iter().take(most.min(MOST_ROWS)).take_while(|row| {
                bytes += row.iter().map(size).sum::<usize>();
                bytes < MOST_BYTES
            });
            // Powers of two keep the number of prepared statements small.
            let count = 1 << fitting.count().max(1).ilog2();
            if statement.0 != count {
                statement = (count, insert.statement(Dialect::MySql, count));
            }
            let some = &rows[done..done + count];
            match self.connection.exec_drop(&statement.1, bound(some.iter().copied().flatten())).map_err(Error::from) {
                // A refused statement leaves nothing behind, so its halves can be tried.
                Err(Error::Refused(_)) if count > 1 => {
                    for (half, start) in some.chunks(count / 2).zip([done, done + count / 2]) {
                        self.insert_all(insert, half, false).map_err(|(index, error)| (start + index, error))?;
                    }
                }
                result => result.map_err(|error| (done, error))?,
            }
            done += count;
        }
        Ok(())
    }

    /// The driver reads a result to its end, wanted or not.
    fn limit_rows(&mut self, most: u64) -> Result<(), Error> {
        self.script(&format!("SET sql_select_limit = {most}"))
    }

    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        let (options, kill) = (self.options.clone(), format!("KILL QUERY {}", self.connection.connection_id()));
        Box::new(move || drop(Conn::new(options.clone()).and_then(|mut other| other.query_drop(&kill))))
    }
}
