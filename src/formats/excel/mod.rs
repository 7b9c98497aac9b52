//! Workbooks: xlsx, xls, xlsb and ods are read, and xlsx is written.

mod binary;
mod book;
mod infer;
mod markup;
mod ods;
mod output;
mod package;
mod reader;
mod row;
mod serial;
mod styles;
mod writer;
mod xlsx;

use std::io;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

pub(super) use reader::header_of;

use super::infer::Names;
use super::{
    Admission, Chooser, Codec, FieldLayout, Inferred, Layout, Misfit, ReadError, Reader, RejectsWriter, Watch, Writer,
};
use crate::map::{Excel, Item, Side};
use crate::value::{ErrorCode, Value, ValueError, quoted};
use row::MAX_COLUMNS;

/// Both count UTF-16 units.
const MAX_CELL_LENGTH: usize = 32_767;
const MAX_NAME_LENGTH: usize = 31;

impl Codec for Excel {
    fn reader(&self, layout: &Arc<Layout>, path: &Path, _: Option<Chooser>) -> Result<Box<dyn Reader>, ReadError> {
        Ok(Box::new(reader::ExcelReader::open(self, layout, path)?))
    }

    fn writer(&self, layout: &Arc<Layout>, _: Option<&Path>) -> io::Result<Box<dyn Writer>> {
        Ok(Box::new(writer::ExcelWriter::open(self, layout)?))
    }

    fn admission(&self, _: &Arc<Layout>) -> Option<Admission> {
        Some(Box::new(|_, _, value| match value {
            Value::Text(text) if text.len() > MAX_CELL_LENGTH && length(text) > MAX_CELL_LENGTH => {
                let message =
                    format!("{} has {} characters, and a cell holds {MAX_CELL_LENGTH}", quoted(text), length(text));
                Err(ValueError::new(ErrorCode::BadValue, message))
            }
            _ => Ok(()),
        }))
    }

    fn rejects_writer(&self, layout: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>> {
        Ok(Box::new(writer::ExcelRejects::new(self, layout)))
    }

    fn written_text(&self, _: &[u8]) -> Option<String> {
        None
    }

    fn misfits(&self, layout: &Layout, side: Side) -> Vec<Misfit> {
        let (mut problems, mut names) = (Vec::new(), HashSet::default());
        for record in layout.records.iter().filter(|record| side == Side::Source || !record.fields.is_empty()) {
            let columns = fixed_columns(self, &record.fields).unwrap_or_default();
            let checks = [
                (
                    side == Side::Source && record.parent.is_some(),
                    "a record is a sheet, so it cannot be inside another",
                ),
                (record.has_test, "a sheet holds one kind of record, so it takes no `when`"),
                (!names.insert(record.path.to_lowercase()), "another record has this sheet; give each its own `path`"),
                (record.fields.len() > MAX_COLUMNS, "a sheet has at most 16,384 columns"),
                (
                    side == Side::Target && sheet_name(&record.path, MAX_NAME_LENGTH) != record.path,
                    "a sheet's name has at most 31 characters and none of [ ] : * ? / \\; give the record such a `path`",
                ),
                (
                    side == Side::Target && columns.iter().collect::<HashSet<_>>().len() < columns.len(),
                    "two fields have the same column",
                ),
            ];
            let failed = checks.into_iter().filter(|(fails, _)| *fails);
            problems.extend(failed.map(|(_, message)| (record.items.clone(), message.to_owned())));
        }
        problems
    }

    fn infer(&self, path: &Path, watch: &Watch) -> Result<Inferred, ReadError> {
        infer::infer(path, self, watch)
    }

    fn adapt(&self, records: &mut Vec<Item>) {
        name_sheets(records, &mut Names::default());
    }
}

/// Each field's column, for a sheet with no header: where the port has none, or every path is a column such as `$C`.
fn fixed_columns(settings: &Excel, fields: &[FieldLayout]) -> Option<Vec<usize>> {
    let column = |(index, field): (usize, &FieldLayout)| match field.path.strip_prefix('$').and_then(row::split_column)
    {
        Some((column, "")) if field.path != field.name => Some(column),
        _ => (!settings.header).then_some(index),
    };
    fields.iter().enumerate().map(column).collect()
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// `wanted` as far as a sheet can be called so, in at most `most` characters.
fn sheet_name(wanted: &str, most: usize) -> String {
    let mut name = wanted.replace(|letter: char| letter.is_control() || "[]:*?/\\".contains(letter), "_");
    name.truncate(name.floor_char_boundary(4 * most));
    while length(&name) > most {
        name.pop();
    }
    name.trim_matches('\'').into()
}

fn name_sheets(items: &mut [Item], names: &mut Names) {
    for item in items {
        let Item::Record(record) = item else { continue };
        let mut name = names.unique(sheet_name(&record.name, MAX_NAME_LENGTH));
        if length(&name) > MAX_NAME_LENGTH {
            name = names.unique(sheet_name(&record.name, MAX_NAME_LENGTH - "_9999".len()));
        }
        if name != record.name {
            record.path = name;
        }
        name_sheets(&mut record.items, names);
    }
}
