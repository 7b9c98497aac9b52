//! SQLite, PostgreSQL and MySQL/MariaDB. A driver only sends statements and hands back rows; all else is shared.

mod address;
mod catalogue;
mod column;
mod connection;
mod dialect;
mod mysql;
mod postgres;
mod queue;
mod reader;
mod source;
mod sqlite;
mod table;
mod template;
mod tls;
mod transaction;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use address::{Address, Server, Tls};
pub use catalogue::{Catalogue, TableName};
pub use connection::{Cancelled, Error};
pub use dialect::Dialect;
pub use queue::{Origin, Queue, Refusal};
pub use reader::{Binding, Query, Request};
pub use source::Source;
pub use table::{Table, TableDesign};
pub use template::{Hole, HoleKind, Statement, Syntax, Template, changes_schema, ends_transaction, mentions};
pub use transaction::{Mark, Transaction};

use super::{Admission, Batch, Chooser, Codec, Inferred, Layout, Misfit, ReadError, Reader, RejectsWriter, Writer};
use crate::map::{Database, Delimited, Format, Item, Record, Side};

impl Codec for Database {
    fn reader(&self, _: &Arc<Layout>, _: &Path, _: Option<Chooser>) -> Result<Box<dyn Reader>, ReadError> {
        Err(ReadError::Whole("a database is read through its connection".into()))
    }

    fn writer(&self, _: &Arc<Layout>, _: Option<&Path>) -> io::Result<Box<dyn Writer>> {
        Err(io::Error::other("a database is written through its transaction"))
    }

    fn admission(&self, _: &Arc<Layout>) -> Option<Admission> {
        None
    }

    fn rejects_writer(&self, layout: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>> {
        Ok(Box::new(Rejects { rows: Delimited::default().writer(layout, None)?, layout: Arc::clone(layout) }))
    }

    fn written_text(&self, _: &[u8]) -> Option<String> {
        None
    }

    fn misfits(&self, layout: &Layout, side: Side) -> Vec<Misfit> {
        let mut misfits = Vec::new();
        for record in &layout.records {
            if record.has_test || !record.tag.is_empty() {
                misfits.push((record.items.clone(), "a table has no `tag` or `when`; pick rows with a `query`".into()));
            }
            for (index, field) in record.fields.iter().enumerate().filter(|_| side == Side::Target) {
                if record.fields[..index].iter().any(|other| other.path == field.path) {
                    let items = [record.items.as_slice(), &[field.item]].concat();
                    misfits.push((items, format!("another field writes the column `{}`", field.path)));
                }
            }
        }
        misfits
    }

    /// Every table of a SQLite file.
    fn infer(&self, path: &Path, _: &super::Watch) -> Result<Inferred, ReadError> {
        let read = || -> Result<Vec<Item>, Error> {
            let mut catalogue = Catalogue::open(&Address::Sqlite(path.into()), Arc::new(|| false))?;
            let tables = catalogue.tables()?;
            tables.iter().map(|table| catalogue.record_of(table, Side::Source).map(Item::Record)).collect()
        };
        let records: Vec<Item> = read().map_err(|error: Error| ReadError::Whole(error.to_string()))?;
        if records.is_empty() {
            return Err(ReadError::Whole("the database has no tables".into()));
        }
        let format = Format::Database(Self::of_file(&path.to_string_lossy()));
        Ok(Inferred { format, records, questions: Vec::new() })
    }
}

/// Rejected rows have no file to stand in, so they are kept as CSV.
struct Rejects {
    rows: Box<dyn Writer>,
    layout: Arc<Layout>,
}

impl RejectsWriter for Rejects {
    fn keep(&mut self, batch: &Batch, node: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let record = batch.nodes[node].record as usize;
        self.rows.write(record, batch.values_of(node, self.layout.records[record].fields.len()), out)
    }

    fn finish(&mut self, _: &str, out: &mut Vec<u8>) -> io::Result<()> {
        self.rows.finish(out)
    }
}

/// The query that reads a table's rows under `parent`, where these columns equal those fields of the parent.
pub fn child_query(dialect: Dialect, table: &TableName, child: &Record, pairs: &[(String, String)]) -> String {
    let tests = pairs.iter().map(|(column, field)| format!("{} = :{field}", dialect.quoted(column)));
    let column =
        |field: &crate::map::Field| dialect.quoted(if field.path.is_empty() { &field.name } else { &field.path });
    let keys: Vec<String> = child.fields().filter(|field| field.key).map(column).collect();
    let order = if keys.is_empty() { String::new() } else { format!(" ORDER BY {}", keys.join(", ")) };
    format!("SELECT * FROM {} WHERE {}{order}", table.quoted(dialect), tests.collect::<Vec<_>>().join(" AND "))
}
