//! A target record as a table: how it is created, and the statements that write it.

use super::catalogue::{self, TableName};
use super::column::{self, Column};
use super::connection::{Connection, Insert};
use super::template::literal;
use super::{Dialect, Error};
use crate::formats::FieldLayout;
use crate::map::Operation;
use crate::value::{ErrorCode, Type, Value, ValueError};

/// PostgreSQL cuts a longer name short in silence.
const LONGEST_NAME_BYTES: usize = 63;

/// What a map says of a table.
#[derive(Clone, Debug)]
pub struct TableDesign {
    pub path: String,
    pub fields: Vec<FieldLayout>,
    /// For each field: its declared type, or else its expression's.
    pub kinds: Vec<Option<Type>>,
    /// For each field: whether anything gives it a value.
    pub is_set: Vec<bool>,
}

impl TableDesign {
    fn chosen(&self, test: impl Fn(usize, &FieldLayout) -> bool) -> Vec<usize> {
        (0..self.fields.len()).filter(|index| test(*index, &self.fields[*index])).collect()
    }

    fn inserted(&self) -> Vec<usize> {
        self.chosen(|index, _| self.is_set[index])
    }

    fn keys(&self) -> Vec<usize> {
        self.chosen(|_, field| field.key)
    }

    /// With nothing else to change, an update sets the keys to what they are, which still finds its rows.
    fn updated(&self) -> Vec<usize> {
        let others = self.chosen(|index, field| self.is_set[index] && !field.key);
        if others.is_empty() { self.keys() } else { others }
    }

    /// A field with a mask is written as the text that it gives.
    fn masked(&self, field: usize, value: &Value) -> Option<Value> {
        let field = &self.fields[field];
        (field.mask.is_some() && !value.is_null()).then(|| field.shown(value).into())
    }

    /// What a write would send, to be read and not to be run.
    pub fn shown(&self, dialect: Dialect, operation: Operation, values: &[Value]) -> String {
        let (table, name) = (dialect.quoted(&self.path), |field: &usize| dialect.quoted(&self.fields[*field].path));
        let value = |field: &usize| literal(self.masked(*field, &values[*field]).as_ref().unwrap_or(&values[*field]));
        let pair = |field: &usize| format!("{} = {}", name(field), value(field));
        let (inserted, found) = (self.inserted(), listed(&self.keys(), pair, " AND "));
        let insert = || {
            format!(
                "INSERT INTO {table} ({}) VALUES ({})",
                listed(&inserted, name, ", "),
                listed(&inserted, value, ", ")
            )
        };
        let update = || format!("UPDATE {table} SET {} WHERE {found}", listed(&self.updated(), pair, ", "));
        match operation {
            Operation::Insert => insert() + ";",
            Operation::Update => update() + ";",
            Operation::Delete => format!("DELETE FROM {table} WHERE {found};"),
            Operation::Upsert => format!("{}; -- or, if there is no such row: {}", update(), insert()),
        }
    }

    /// The statement that creates the table, and the table's quoted name.
    pub(super) fn creation(&self, dialect: Dialect) -> Result<(String, String), Error> {
        let table = match self.path.split_once('.').filter(|_| dialect == Dialect::Postgres) {
            Some((schema, name)) => format!("{}.{}", dialect.quoted(schema), dialect.quoted(name)),
            None => dialect.quoted(&self.path),
        };
        let mut names = self.fields.iter().map(|field| field.path.as_str()).chain(self.path.split('.'));
        if let Some(long) = names.find(|name| dialect == Dialect::Postgres && name.len() > LONGEST_NAME_BYTES) {
            return Err(Error::Fatal(format!(
                "\"{long}\" is longer than {LONGEST_NAME_BYTES} bytes; give it a `path`"
            )));
        }
        let (generated, keys) = (self.chosen(|_, field| field.generated), self.keys());
        let is_number = |field: &usize| matches!(self.fields[*field].kind, None | Some(Type::Integer));
        if generated.len() > 1 || !generated.iter().all(is_number) {
            return Err(Error::Fatal("a new table can have one `generated` field, an Integer".into()));
        }
        let definition = |(field, kind): (&FieldLayout, &Option<Type>)| {
            let kind = match field.mask {
                _ if field.generated => dialect.numbering_type().into(),
                Some(_) => dialect.column_type(Some(Type::Text), None, field.width, field.key),
                None => dialect.column_type(*kind, field.scale, field.width, field.key),
            };
            // SQLite alone lets a primary key be Null.
            let is_needed = field.required || (field.key && generated.is_empty());
            format!("{} {kind}{}", dialect.quoted(&field.path), if is_needed { " NOT NULL" } else { "" })
        };
        let mut parts: Vec<String> = self.fields.iter().zip(&self.kinds).map(definition).collect();
        if !keys.is_empty() && !generated.iter().any(|field| keys.contains(field)) {
            let names = listed(&keys, |field| dialect.quoted(&self.fields[*field].path), ", ");
            parts.push(format!("{} ({names})", if generated.is_empty() { "PRIMARY KEY" } else { "UNIQUE" }));
        }
        Ok((format!("CREATE TABLE {table} ({}){}", parts.join(", "), dialect.table_options()), table))
    }
}

fn listed(fields: &[usize], each: impl Fn(&usize) -> String, separator: &str) -> String {
    fields.iter().map(each).collect::<Vec<_>>().join(separator)
}

/// A statement, and the fields that it binds.
#[derive(Debug)]
struct Prepared {
    sql: String,
    fields: Vec<usize>,
}

/// A design that has been matched with a table.
#[derive(Debug)]
pub struct Table {
    design: TableDesign,
    /// For each field that the statements name.
    columns: Vec<Option<Column>>,
    /// The fields of a queued row: those that are inserted, then the other keys.
    stored: Vec<usize>,
    pub(super) insert: Insert,
    update: Prepared,
    delete: Prepared,
    generated: Vec<usize>,
    /// Gives the generated fields of a row that is found by its keys.
    lookup: Prepared,
    /// Inserts a row and gives its generated fields, or on MySQL gives those of the row just inserted.
    numbering: Option<Prepared>,
}

impl Table {
    pub(super) fn new(connection: &mut dyn Connection, name: &TableName, design: &TableDesign) -> Result<Self, Error> {
        if !name.has_transactions {
            return Err(Error::Fatal("its storage engine cannot undo a failed run; change it to InnoDB".into()));
        }
        let (dialect, known) = (connection.dialect(), catalogue::columns(connection, name)?);
        let column = |(field, is_set): (&FieldLayout, &bool)| {
            let find = || column::find(&known, &field.path).map(|at| known[at].clone()).map_err(Error::Fatal);
            (*is_set || field.key || field.generated).then(find).transpose()
        };
        let columns: Vec<Option<Column>> =
            design.fields.iter().zip(&design.is_set).map(column).collect::<Result<_, _>>()?;
        let quoted = |field: &usize| dialect.quoted(columns[*field].as_ref().map_or("", |column| &column.name));
        let pairs = |fields: &[usize], first: usize, separator: &str| {
            let pair = |(index, field)| format!("{} = {}", quoted(field), dialect.placeholder(first + index));
            fields.iter().enumerate().map(pair).collect::<Vec<_>>().join(separator)
        };
        let (table, inserted, keys, updated) =
            (name.quoted(dialect), design.inserted(), design.keys(), design.updated());
        let generated = design.chosen(|_, field| field.generated);
        let cast = if dialect == Dialect::Postgres { "::text" } else { "" };
        let results = listed(&generated, |field| quoted(field) + cast, ", ");
        let insert = Insert::new(dialect, table.clone(), inserted.iter().map(quoted).collect());
        let numbering = match known.iter().find(|column| column.is_generated && column.key_place > 0) {
            _ if dialect != Dialect::MySql => {
                Some(Prepared { sql: format!("{} RETURNING {results}", insert.single), fields: inserted.clone() })
            }
            numbered => numbered.map(|own| {
                let name = dialect.quoted(&own.name);
                let fields: Vec<usize> = inserted.iter().copied().filter(|field| quoted(field) == name).collect();
                let given = if fields.is_empty() { "NULL" } else { "NULLIF(?, 0)" };
                Prepared {
                    sql: format!("SELECT {results} FROM {table} WHERE {name} = COALESCE({given}, LAST_INSERT_ID())"),
                    fields,
                }
            }),
        };
        let by_keys = |start: String| Prepared {
            sql: format!("{start} WHERE {}", pairs(&keys, 0, " AND ")),
            fields: keys.clone(),
        };
        let (changes, found) = (pairs(&updated, 0, ", "), pairs(&keys, updated.len(), " AND "));
        Ok(Self {
            stored: inserted.iter().chain(keys.iter().filter(|key| !inserted.contains(key))).copied().collect(),
            update: Prepared {
                sql: format!("UPDATE {table} SET {changes} WHERE {found}"),
                fields: [updated, keys.clone()].concat(),
            },
            delete: by_keys(format!("DELETE FROM {table}")),
            lookup: by_keys(format!("SELECT {results} FROM {table}")),
            design: design.clone(),
            columns,
            insert,
            generated,
            numbering,
        })
    }

    pub(super) fn path(&self) -> &str {
        &self.design.path
    }

    /// Appends the values that a write sends, or gives the field whose value its column cannot hold.
    #[inline]
    pub(super) fn store(
        &self,
        operation: Operation,
        values: &[Value],
        out: &mut Vec<Value>,
    ) -> Result<(), (usize, ValueError)> {
        for &field in &self.stored {
            let fitted = match (&self.columns[field], self.design.masked(field, &values[field])) {
                _ if operation == Operation::Delete && !self.design.fields[field].key => Ok(Value::Null),
                (Some(column), masked) => column.fit(masked.as_ref().unwrap_or(&values[field])),
                (None, _) => Ok(Value::Null),
            };
            out.push(fitted.map_err(|error| (field, ValueError::new(ErrorCode::RefusedWrite, error.message())))?);
        }
        Ok(())
    }

    pub(super) fn width(&self) -> usize {
        self.stored.len()
    }

    fn picked(&self, fields: &[usize], row: &[Value]) -> Vec<Value> {
        let value = |field| self.stored.iter().position(|own| own == field).map_or(Value::Null, |at| row[at].clone());
        fields.iter().map(value).collect()
    }

    /// Writes a stored row. On request it gives the generated fields, each with its value.
    pub(super) fn write(
        &self,
        connection: &mut dyn Connection,
        operation: Operation,
        row: &[Value],
        wants_generated: bool,
    ) -> Result<Vec<(usize, Value)>, Error> {
        let statement = if operation == Operation::Delete { &self.delete } else { &self.update };
        let is_found = operation != Operation::Insert
            && connection.execute(&statement.sql, &self.picked(&statement.fields, row))? > 0;
        if !is_found && matches!(operation, Operation::Update | Operation::Delete) {
            let keys = self.delete.fields.iter().zip(self.picked(&self.delete.fields, row));
            let keys: Vec<_> =
                keys.map(|(key, value)| format!("{} = {}", self.design.fields[*key].path, value.quoted())).collect();
            return Err(Error::Refused(format!("{operation:?} found no row with {}", keys.join(" and "))));
        }
        let inserted = &row[..self.insert.columns.len()];
        let returns = wants_generated && connection.dialect() != Dialect::MySql;
        if !is_found && !returns {
            connection.execute(&self.insert.single, inserted)?;
        }
        let results = match &self.numbering {
            _ if !wants_generated || operation == Operation::Delete => return Ok(Vec::new()),
            Some(own) if !is_found => connection.first_row(&own.sql, &self.picked(&own.fields, row))?,
            _ if self.lookup.fields.is_empty() => None,
            _ => connection.first_row(&self.lookup.sql, &self.picked(&self.lookup.fields, row))?,
        };
        let unknown = "the `generated` fields cannot be read back; mark the fields that find the row with `key`";
        let typed = |(field, value): (&usize, Value)| {
            let kind = self.design.fields[*field].kind.or(self.columns[*field].as_ref().and_then(|column| column.kind));
            let value = kind.map_or(Ok(value.clone()), |kind| value.convert(kind));
            Ok((*field, value.map_err(|error| Error::Refused(error.to_string()))?))
        };
        self.generated.iter().zip(results.ok_or(Error::Fatal(unknown.into()))?).map(typed).collect()
    }
}
