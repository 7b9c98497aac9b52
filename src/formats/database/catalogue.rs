//! What a database says of its tables, and the records that describe them.

use std::fmt;
use std::ops::ControlFlow;

use super::column::{Column, named};
use super::connection::{Access, Connection, Watch, connect};
use super::{Address, Cancelled, Dialect, Error, Statement};
use crate::map::{Field, Item, Record, Side};
use crate::value::{Type, Value};

/// How many rows show the types of a SQLite query's computed columns.
const SAMPLED_ROWS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableName {
    pub(super) schema: String,
    /// Its name alone finds it.
    pub(super) is_visible: bool,
    pub name: String,
    pub(super) has_transactions: bool,
}

impl TableName {
    pub(super) fn quoted(&self, dialect: Dialect) -> String {
        let name = dialect.quoted(&self.name);
        if self.is_visible { name } else { format!("{}.{name}", dialect.quoted(&self.schema)) }
    }

    fn bound(&self) -> [Value; 2] {
        [&self.schema, &self.name].map(|name| name.as_str().into())
    }
}

/// As a record's `path` names it.
impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_visible { f.write_str(&self.name) } else { write!(f, "{}.{}", self.schema, self.name) }
    }
}

fn is_true(value: &Value) -> bool {
    value.to_boolean().unwrap_or_default()
}

pub(super) fn tables(connection: &mut dyn Connection) -> Result<Vec<TableName>, Error> {
    let table = |row: Vec<Value>| TableName {
        schema: row[0].to_string(),
        is_visible: is_true(&row[1]),
        name: row[2].to_string(),
        has_transactions: is_true(&row[3]),
    };
    Ok(connection.rows(connection.dialect().tables_query(), &[])?.into_iter().map(table).collect())
}

/// The table that a record's `path` names.
pub(super) fn find<'a>(tables: &'a [TableName], path: &str) -> Option<&'a TableName> {
    let with_schema = || named(tables, path, |table| format!("{}.{}", table.schema, table.name));
    named(tables, path, TableName::to_string).or_else(with_schema).map(|index| &tables[index])
}

pub(super) fn missing(tables: &[TableName], path: &str) -> Error {
    const SHOWN: usize = 40;
    let names: Vec<String> = tables.iter().take(SHOWN).map(TableName::to_string).collect();
    let more = if tables.len() > SHOWN { " and more" } else { "" };
    let known = if names.is_empty() { "it has none".into() } else { format!("it has {}{more}", names.join(", ")) };
    Error::Fatal(format!("the database has no table \"{path}\"; {known}"))
}

pub(super) fn columns(connection: &mut dyn Connection, table: &TableName) -> Result<Vec<Column>, Error> {
    let dialect = connection.dialect();
    let column = |row: Vec<Value>| {
        let mut column = Column::new(dialect, &row[0].to_string(), &row[1].to_string());
        (column.key_place, column.is_generated) = (row[2].to_integer().unwrap_or_default(), is_true(&row[3]));
        column
    };
    Ok(connection.rows(dialect.columns_query(), &table.bound())?.into_iter().map(column).collect())
}

/// The table that it refers to, and each of its columns with that table's.
pub type ForeignKey = (String, Vec<(String, String)>);

/// A read-only look at a database.
pub struct Catalogue {
    connection: Box<dyn Connection>,
    _watch: Watch,
}

impl Catalogue {
    pub fn open(address: &Address, is_cancelled: Cancelled) -> Result<Self, Error> {
        connect(address, Access::Look, is_cancelled).map(|(connection, _watch)| Self { connection, _watch })
    }

    pub fn tables(&mut self) -> Result<Vec<TableName>, Error> {
        tables(self.connection.as_mut())
    }

    /// The table that a record's `path` names.
    pub fn table(&mut self, path: &str) -> Result<TableName, Error> {
        let known = self.tables()?;
        find(&known, path).cloned().ok_or_else(|| missing(&known, path))
    }

    pub fn record_of(&mut self, table: &TableName, side: Side) -> Result<Record, Error> {
        let mut columns = columns(self.connection.as_mut(), table)?;
        if side == Side::Source {
            let all = format!("SELECT * FROM {}", table.quoted(self.connection.dialect()));
            self.settle_types(&mut columns, &all, &[])?;
        }
        let path = if table.is_visible { String::new() } else { table.to_string() };
        Ok(Record { path, ..Record::new(&table.name, fields(&columns, side)) })
    }

    /// The fields of what a query gives.
    pub fn fields_of(&mut self, query: &Statement) -> Result<Vec<Item>, Error> {
        let sql = query.sql(self.connection.dialect());
        let mut columns = self.connection.describe(&sql)?;
        if columns.is_empty() {
            return Err(Error::Refused("the query gives no columns".into()));
        }
        columns
            .iter()
            .try_for_each(|own| super::column::find(&columns, &own.name).map(drop))
            .map_err(Error::Refused)?;
        self.settle_types(&mut columns, &sql, &query.values)?;
        Ok(fields(&columns, Side::Source))
    }

    pub fn references(&mut self, table: &TableName) -> Result<Vec<ForeignKey>, Error> {
        let rows = self.connection.rows(self.connection.dialect().references_query(), &table.bound())?;
        let pair = |row: &Vec<Value>| (row[2].to_string(), row[3].to_string());
        let keys = rows.chunk_by(|a, b| a[0] == b[0]);
        Ok(keys.map(|key| (key[0][1].to_string(), key.iter().map(pair).collect())).collect())
    }

    /// A SQLite column holds anything, so its values have the last word on its type.
    fn settle_types(&mut self, columns: &mut [Column], sql: &str, values: &[Value]) -> Result<(), Error> {
        if self.connection.dialect() != Dialect::Sqlite {
            return Ok(());
        }
        let mut count = 0;
        self.connection.query(sql, values, &mut |row| {
            for (column, value) in columns.iter_mut().zip(row.iter()).filter(|(_, value)| !value.is_empty()) {
                column.kind = match (column.kind, value) {
                    (None, _) => value.kind(),
                    (Some(Type::Integer), Value::Float(_)) => Some(Type::Float),
                    (Some(Type::Boolean), Value::Integer(..0 | 2..)) => Some(Type::Integer),
                    (Some(kind), _) => Some(if value.convert(kind).is_ok() { kind } else { Type::Text }),
                };
            }
            count += 1;
            if count < SAMPLED_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    }
}

fn fields(columns: &[Column], side: Side) -> Vec<Item> {
    let field = |column: &Column| Field {
        kind: column.kind.filter(|kind| *kind != Type::Text),
        key: column.key_place > 0,
        generated: column.is_generated && side == Side::Target,
        ..Field::new(&column.name)
    };
    columns.iter().map(field).map(Item::Field).collect()
}
