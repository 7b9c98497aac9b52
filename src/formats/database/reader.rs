//! Reads a source's tables and queries into batches, in one read-only transaction.

use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use super::connection::{Access, Connection, Take, connect};
use super::{Address, Cancelled, Dialect, Error, Template, catalogue, column};
use crate::formats::cell::{CellReader, CellRules};
use crate::formats::{Batch, FieldLayout, Layout, Node};
use crate::value::spelling::DecimalMark;
use crate::value::{Type, Value};

/// A batch ends at the first whole tree past this size.
const FULL_BYTES: usize = 512 << 10;
pub(super) const BYTES_IN_MEMORY: usize = 4 << 20;

/// All that decides what a source's records are.
#[derive(Clone, Debug)]
pub struct Request {
    pub address: Address,
    pub is_preview: bool,
    pub layout: Arc<Layout>,
    /// For each record. With none, it is the table that its `path` names.
    pub queries: Vec<Option<Query>>,
    /// For a sample: no table or query is read past this many rows.
    pub most_rows: Option<u64>,
    /// For a source that is one table: a field, and the values of it that are wanted. Other rows may come too.
    pub wanted: Option<(usize, Vec<Value>)>,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub template: Template,
    /// One for each hole.
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    Constant(Value),
    /// A field of the ancestor at this depth, as the database gave it.
    Field {
        depth: usize,
        field: usize,
    },
}

/// Takes a row with its index.
type TakeNumbered<'a> = &'a mut dyn FnMut(&[Value], u64) -> Result<(), Error>;

/// How the rows of one record are read.
struct Reading {
    sql: String,
    /// What a table's query binds.
    values: Vec<Value>,
    /// For each field: its column, and what reads values that need more than a move.
    fields: Vec<(usize, CellReader)>,
    rows: u64,
}

struct Walker<'a> {
    request: &'a Request,
    readings: Vec<Reading>,
    /// The row of each open ancestor, with its record and, while that is in `batch`, its node.
    open: Vec<(usize, Vec<Value>, Option<usize>)>,
    batch: Batch,
    bytes: usize,
    /// Says whether more is wanted.
    deliver: &'a mut dyn FnMut(Batch) -> bool,
}

/// Hands over every batch. The records before an error come first.
pub(super) fn read(
    request: &Request,
    is_cancelled: Cancelled,
    deliver: &mut dyn FnMut(Batch) -> bool,
) -> Result<(), Error> {
    let access = if request.is_preview { Access::Look } else { Access::Read };
    let (mut connection, _watch) = connect(&request.address, access, is_cancelled)?;
    let readings = prepare(connection.as_mut(), request)?;
    request.most_rows.map_or(Ok(()), |most| connection.limit_rows(most))?;
    let mut walker = Walker { request, readings, open: Vec::new(), batch: Batch::default(), bytes: 0, deliver };
    let result = request.layout.top.iter().try_for_each(|top| walker.read_record(connection.as_mut(), *top));
    let whole = walker.open.iter().find(|(record, ..)| !request.layout.records[*record].is_envelope);
    walker.batch.nodes.truncate(whole.and_then(|(_, _, node)| *node).unwrap_or(usize::MAX));
    walker.batch.drop_unclaimed(usize::MAX);
    result.and(walker.hand_over())
}

fn prepare(connection: &mut dyn Connection, request: &Request) -> Result<Vec<Reading>, Error> {
    let (dialect, rules) =
        (connection.dialect(), CellRules { decimal: Some(DecimalMark::Point), ..CellRules::default() });
    let tables = if request.queries.iter().any(Option::is_none) { catalogue::tables(connection)? } else { Vec::new() };
    let mut readings = Vec::new();
    for (record, query) in request.layout.records.iter().zip(&request.queries) {
        let within = |error: Error| error.within(format_args!("record {}", record.name));
        let find = |columns: &[column::Column], field: &FieldLayout| {
            column::find(columns, &field.path).map_err(|cause| within(Error::Fatal(cause)))
        };
        let mut values = Vec::new();
        let sql = match query {
            Some(query) => query.statement(&[])?.sql(dialect),
            None => {
                let table = catalogue::find(&tables, &record.path);
                let table = table.ok_or_else(|| catalogue::missing(&tables, &record.path))?;
                let mut columns = catalogue::columns(connection, table)?;
                let name = |field| Ok(dialect.quoted(&columns[find(&columns, field)?].name));
                let mut names = record.fields.iter().map(name).collect::<Result<Vec<_>, Error>>()?;
                names.sort();
                names.dedup();
                let mut table = table.quoted(dialect);
                if let Some((field, wanted)) = &request.wanted {
                    let column = &columns[find(&columns, &record.fields[*field])?];
                    // Across types, a database may not find what the map would.
                    if wanted.iter().all(|value| value.kind() == column.kind) {
                        table += &format!(" WHERE {}", among(dialect, column, wanted.len()));
                        values.clone_from(wanted);
                    }
                }
                columns.retain(|column| column.key_place > 0);
                columns.sort_by_key(|column| column.key_place);
                let keys: Vec<String> = columns.iter().map(|column| dialect.quoted(&column.name)).collect();
                // With no key to order by, naming columns could get the rows from an index, in its order.
                match (table, keys.is_empty() || names.is_empty()) {
                    (table, true) => format!("SELECT * FROM {table}"),
                    (table, false) => format!("SELECT {} FROM {table} ORDER BY {}", names.join(", "), keys.join(", ")),
                }
            }
        };
        let columns = connection.describe(&sql).map_err(within)?;
        if columns.is_empty() {
            return Err(within(Error::Fatal("the query gives no columns".into())));
        }
        let field = |(index, field)| Ok((find(&columns, field)?, CellReader::new(field, index, &rules)));
        readings.push(Reading {
            sql,
            values,
            fields: record.fields.iter().enumerate().map(field).collect::<Result<_, Error>>()?,
            rows: 0,
        });
    }
    Ok(readings)
}

/// The condition that a column has one of `count` bound values.
fn among(dialect: Dialect, column: &column::Column, count: usize) -> String {
    // PostgreSQL would refuse a number that is too large for the column.
    let cast = if dialect == Dialect::Postgres && column.kind == Some(Type::Integer) { "::bigint" } else { "" };
    let values: Vec<String> = (0..count).map(|index| dialect.placeholder(index) + cast).collect();
    format!("{} IN ({})", dialect.quoted(&column.name), if count == 0 { "NULL".into() } else { values.join(", ") })
}

impl Query {
    /// `ancestors` has the fields of each, from the top. What it lacks is Null.
    fn statement(&self, ancestors: &[Vec<Value>]) -> Result<super::Statement, Error> {
        let value = |binding: &Binding| match binding {
            Binding::Constant(value) => value.clone(),
            Binding::Field { depth, field } => ancestors.get(*depth).map_or(Value::Null, |row| row[*field].clone()),
        };
        let values: Vec<Value> = self.bindings.iter().map(value).collect();
        self.template.fill(&values).map_err(|error| Error::Fatal(error.to_string()))
    }
}

impl Walker<'_> {
    /// Reads a record's rows under the open ancestors, each with its descendants.
    fn read_record(&mut self, connection: &mut dyn Connection, record: usize) -> Result<(), Error> {
        let (request, sql) = (self.request, self.readings[record].sql.clone());
        let layout = &request.layout.records[record];
        let ancestors: Vec<Vec<Value>> = self.open.iter().map(|(_, row, _)| row.clone()).collect();
        let statement = request.queries[record].as_ref().map(|query| query.statement(&ancestors)).transpose()?;
        let values = statement.map_or_else(|| self.readings[record].values.clone(), |statement| statement.values);
        let mut each_row = |take: TakeNumbered<'_>| {
            let (mut count, mut result) = (0, Ok(()));
            let take: Take<'_> = &mut |row| {
                result = take(row, count);
                count += 1;
                let is_over = result.is_err() || Some(count) == request.most_rows;
                if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let ended = connection.query(&sql, &values, take);
            result.and(ended.map_err(|error| error.within(format_args!("record {}", layout.name)))).map(|()| count)
        };
        if layout.children.is_empty() {
            return each_row(&mut |row, index| self.add(record, row, index).map(drop)).map(drop);
        }
        // A connection runs one query at a time, so these rows wait while their children are read.
        let mut waiting = BufWriter::new(tempfile::spooled_tempfile(BYTES_IN_MEMORY));
        let (mut bytes, mut width) = (Vec::new(), 0);
        let count = each_row(&mut |row, _| {
            bytes.clear();
            width = row.len();
            row.iter().for_each(|value| value.store(&mut bytes));
            Ok(waiting.write_all(&bytes)?)
        })?;
        let mut waiting = waiting.into_inner().map_err(std::io::IntoInnerError::into_error)?;
        waiting.rewind()?;
        let mut waiting = BufReader::new(waiting);
        for index in 0..count {
            let row = load_row(&mut waiting, width)?;
            let fields = self.readings[record].fields.iter().map(|(column, _)| row[*column].clone()).collect();
            let node = self.add(record, &row, index)?;
            self.open.push((record, fields, Some(node)));
            layout.children.iter().try_for_each(|child| self.read_record(connection, *child))?;
            let node = self.open.pop().and_then(|(_, _, node)| node);
            node.into_iter().for_each(|node| self.batch.nodes[node].end = self.batch.nodes.len() as u32);
        }
        Ok(())
    }

    /// Adds the row with this index under its parent, and gives its node.
    fn add(&mut self, record: usize, row: &[Value], index: u64) -> Result<usize, Error> {
        let records = &self.request.layout.records;
        let layout = &records[record];
        let is_between_trees = || layout.parent.is_none_or(|parent| records[parent].is_envelope);
        let is_huge = self.batch.nodes.len() > 2 * Batch::MAX_TREE_NODES || self.bytes > Batch::MAX_TREE_BYTES;
        let is_sample_full = self.request.most_rows.is_some_and(|most| self.batch.nodes.len() as u64 >= most);
        if ((self.bytes > FULL_BYTES || is_sample_full) && is_between_trees()) || is_huge {
            self.hand_over()?;
        }
        let (batch, reading) = (&mut self.batch, &mut self.readings[record]);
        let first_value = batch.values.len() as u32;
        reading.rows += 1;
        self.bytes += size_of::<Node>() + layout.fields.len() * size_of::<Value>();
        for (field, (column, reader)) in layout.fields.iter().zip(&mut reading.fields) {
            let value = &row[*column];
            let is_plain = match value {
                Value::Null => !field.required && field.on_empty.is_null(),
                // A database tells empty text from Null.
                Value::Text(text) => {
                    self.bytes += text.len();
                    matches!(field.kind, None | Some(Type::Text)) && (!text.is_empty() || field.on_empty.is_null())
                }
                _ => field.kind == value.kind(),
            };
            if is_plain {
                batch.values.push(value.clone());
            } else {
                let read = reader.push(&value.to_text().unwrap_or_default(), batch);
                read.map_err(|cause| Error::Fatal(format!("{}, row {}: {}", layout.name, reading.rows, cause.0)))?;
            }
        }
        if index > 0 && !layout.repeats {
            batch.add_fault(None, format!("this is a second {} record, which does not repeat", layout.name));
        }
        let node = batch.nodes.len();
        let end = if layout.children.is_empty() { node as u32 + 1 } else { Node::CONTINUES };
        batch.nodes.push(Node { record: record as u32, first_value, end, line: reading.rows, raw: 0..0 });
        Ok(node)
    }

    fn hand_over(&mut self) -> Result<(), Error> {
        self.open.iter_mut().for_each(|(_, _, node)| *node = None);
        self.bytes = 0;
        let (nodes, values) = (Vec::with_capacity(self.batch.nodes.len()), Vec::with_capacity(self.batch.values.len()));
        let batch = std::mem::replace(&mut self.batch, Batch { nodes, values, ..Batch::default() });
        if (self.deliver)(batch) { Ok(()) } else { Err(Error::Fatal("cancelled".into())) }
    }
}

pub(super) fn load_row(input: &mut impl BufRead, width: usize) -> std::io::Result<Vec<Value>> {
    (0..width).map(|_| Value::load(input)).collect()
}
