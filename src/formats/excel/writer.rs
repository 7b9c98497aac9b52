//! A sheet for each record that has fields, for a target or for rejects.

use std::io;
use std::sync::Arc;

use super::output::Workbook;
use super::reader::header_of;
use super::row::{self, Kind};
use super::styles::{Style, format_code};
use super::{MAX_NAME_LENGTH, fixed_columns, sheet_name};
use crate::formats::header::{Header, column_names};
use crate::formats::{Batch, Layout, RejectsWriter, Writer};
use crate::map::Excel;
use crate::value::spelling::{self, iso_temporal};
use crate::value::{Type, Value};

/// Where and how one field is written.
struct Column {
    field: usize,
    column: usize,
    masked: Option<(Style, usize)>,
    /// The field is Text, so its mask spells the value.
    is_spelled: bool,
}

pub struct ExcelWriter {
    layout: Arc<Layout>,
    book: Workbook,
    /// Each record's sheet, and its columns from left to right.
    sheets: Vec<Option<(usize, Vec<Column>)>>,
}

impl ExcelWriter {
    pub fn open(settings: &Excel, layout: &Arc<Layout>) -> io::Result<Self> {
        let (mut book, mut sheets) = (Workbook::default(), Vec::new());
        for record in &layout.records {
            if record.fields.is_empty() {
                sheets.push(None);
                continue;
            }
            let (sheet, fixed) = (book.add_sheet(&record.path), fixed_columns(settings, &record.fields));
            if fixed.is_none() {
                book.sheets[sheet].header(column_names(&record.fields))?;
            }
            let mut columns = Vec::new();
            for (index, field) in record.fields.iter().enumerate() {
                let masked = field.mask.as_ref().map(|mask| {
                    let code = format_code(mask);
                    // Names of months and days are longer than their signs.
                    let width = mask.as_str().len() + 5 * (code.matches("mmmm").count() + code.matches("dddd").count());
                    (book.styles.with_code(code), width)
                });
                let column = fixed.as_ref().map_or(index, |fixed| fixed[index]);
                let is_spelled = masked.is_some() && field.kind == Some(Type::Text);
                columns.push(Column { field: index, column, masked, is_spelled });
            }
            columns.sort_by_key(|column| column.column);
            sheets.push(Some((sheet, columns)));
        }
        Ok(Self { layout: Arc::clone(layout), book, sheets })
    }
}

impl Writer for ExcelWriter {
    fn write(&mut self, record: usize, values: &[Value], _: &mut Vec<u8>) -> io::Result<()> {
        let Some((sheet, columns)) = &self.sheets[record] else { return Ok(()) };
        let sheet = &mut self.book.sheets[*sheet];
        sheet.begin_row()?;
        for &Column { field, column, masked, is_spelled } in columns {
            match &values[field] {
                Value::Null => {}
                value if is_spelled => {
                    sheet.value(column, &self.layout.records[record].fields[field].shown(value).into(), None)
                }
                value => sheet.value(column, value, masked),
            }
        }
        sheet.end_row()
    }

    fn finish(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        self.book.finish(out)
    }
}

/// The rejects file has every sheet of the schema, so that it can be read again.
pub struct ExcelRejects {
    settings: Excel,
    layout: Arc<Layout>,
    book: Workbook,
    /// For each sheet that has a row, the header row of the file that the first came from.
    headers: Vec<Option<(Arc<str>, Header)>>,
}

impl ExcelRejects {
    pub fn new(settings: &Excel, layout: &Arc<Layout>) -> Self {
        let mut book = Workbook::default();
        layout.records.iter().for_each(|record| _ = book.add_sheet(&sheet_name(&record.path, MAX_NAME_LENGTH)));
        let headers = layout.records.iter().map(|_| None).collect();
        Self { settings: settings.clone(), layout: Arc::clone(layout), book, headers }
    }
}

impl RejectsWriter for ExcelRejects {
    fn keep(&mut self, batch: &Batch, node: usize, _: &mut Vec<u8>) -> io::Result<()> {
        let record = batch.nodes[node].record as usize;
        let (sheet, fields) = (&mut self.book.sheets[record], &self.layout.records[record].fields);
        let (preamble, header) = match &mut self.headers[record] {
            Some(known) => known,
            none => {
                let header = header_of(&batch.preamble, fields);
                if !batch.preamble.is_empty() {
                    sheet.header(header.names.iter().map(String::as_str))?;
                }
                none.insert((Arc::clone(&batch.preamble), header))
            }
        };
        let mut cells: Vec<_> =
            row::texts(batch.raw(node)).map(|(cell, text)| (cell.column, cell.kind, text)).collect();
        // Another file of the same source may have its columns in another order.
        if *preamble != batch.preamble {
            let places = header_of(&batch.preamble, fields).matching(header);
            cells.retain_mut(|(column, ..)| {
                places.get(*column).copied().flatten().map(|place| *column = place).is_some()
            });
        }
        cells.sort_by_key(|(column, ..)| *column);
        sheet.begin_row()?;
        for (column, kind, text) in cells {
            let value = match kind {
                Kind::Error | Kind::Formula => {
                    sheet.error(column, if text.starts_with('#') { text } else { "#VALUE!" });
                    continue;
                }
                Kind::Text => None,
                Kind::Number => spelling::number(text).ok().or_else(|| text.parse().ok().map(Value::Float)),
                Kind::Boolean => Some(Value::Boolean(text == "true")),
                Kind::Moment => iso_temporal(text),
            };
            sheet.value(column, &value.unwrap_or_else(|| text.into()), None);
        }
        sheet.end_row()
    }

    fn finish(&mut self, _: &str, out: &mut Vec<u8>) -> io::Result<()> {
        for ((record, sheet), header) in self.layout.records.iter().zip(&mut self.book.sheets).zip(&self.headers) {
            if header.is_none() && fixed_columns(&self.settings, &record.fields).is_none() {
                sheet.header(column_names(&record.fields))?;
            }
        }
        self.book.finish(out)
    }
}
