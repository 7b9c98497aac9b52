use std::io;
use std::path::Path;
use std::sync::Arc;

use wide::u8x16;

use super::lanes::positions;
use super::opening::{HeaderRow, Opening};
use super::scan::Dialect;
use super::{check_settings, dialect, has_header};
use crate::formats::header::column_names;
use crate::formats::text::{TextInput, TextOutput};
use crate::formats::{FieldLayout, Layout, ReadError, RecordLayout, Records, Writer};
use crate::map::Delimited;
use crate::value::spelling::DecimalMark;
use crate::value::{Out, Pen, Short, Text, Value};

/// Writes cells with minimal quoting.
pub struct Quoter {
    delimiter: String,
    /// The bytes that call for quotes. Of a delimiter with several bytes, the last.
    special: [u8; 4],
    special_lanes: [u8x16; 4],
    quote: u8,
    cell: Vec<u8>,
}

impl Quoter {
    pub fn new(Dialect { delimiter, quote }: Dialect) -> Self {
        let delimiter = delimiter.to_string();
        let special = [delimiter.bytes().last().unwrap_or(quote), quote, b'\n', b'\r'];
        Self { delimiter, special, special_lanes: special.map(u8x16::splat), quote, cell: Vec::new() }
    }

    pub fn separate(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.delimiter.as_bytes());
    }

    #[inline(always)]
    fn find_special(&self) -> impl Fn(u8x16) -> u8x16 + Copy + use<> {
        let [a, b, c, d] = self.special_lanes;
        move |lane| (lane.simd_eq(a) | lane.simd_eq(b)) | (lane.simd_eq(c) | lane.simd_eq(d))
    }

    fn text(&self, text: &Text, out: &mut Vec<u8>) {
        if !text.holds(self.find_special()) || (self.delimiter.len() > 1 && !self.is_really_special(text.as_bytes())) {
            text.write_to(out);
        } else if text.holds(|lane| lane.simd_eq(u8x16::splat(self.quote))) {
            write_quoted(text.as_bytes(), self.quote, out);
        } else {
            text.write_between(self.quote, out);
        }
    }

    /// Puts quotes around the cell that `out` holds from `start` on, if it needs them.
    pub fn protect(&mut self, out: &mut Vec<u8>, start: usize) {
        const STEP: usize = 32;
        let end = out.len();
        // NUL is never special, and the padding lets every step be a whole one.
        out.extend_from_slice(&[0; STEP]);
        let steps = out[start..].as_chunks::<STEP>().0;
        let is_special = steps.iter().any(|step| positions(step, self.special) != 0);
        out.truncate(end);
        if is_special {
            self.enclose_if_special(out, start);
        }
    }

    /// For a cell that holds one of the special bytes.
    fn enclose_if_special(&mut self, out: &mut Vec<u8>, start: usize) {
        if self.delimiter.len() == 1 || self.is_really_special(&out[start..]) {
            self.enclose(out, start);
        }
    }

    fn is_really_special(&self, cell: &[u8]) -> bool {
        cell.iter().any(|byte| self.special[1..].contains(byte))
            || memchr::memmem::find(cell, self.delimiter.as_bytes()).is_some()
    }

    pub fn enclose(&mut self, out: &mut Vec<u8>, start: usize) {
        self.cell.clear();
        self.cell.extend_from_slice(&out[start..]);
        out.truncate(start);
        write_quoted(&self.cell, self.quote, out);
    }

    /// Appends a row of `cells`, without its line end.
    pub fn row(&mut self, cells: impl Iterator<Item = impl AsRef<str>>, out: &mut Vec<u8>) {
        let row_start = out.len();
        for (column, cell) in cells.enumerate() {
            if column > 0 {
                self.separate(out);
            }
            let start = out.len();
            out.extend_from_slice(cell.as_ref().as_bytes());
            self.protect(out, start);
        }
        self.keep_visible(out, row_start);
    }

    /// Quotes a first cell that would make its row look blank, where that would lose the row's only cell or spaces.
    fn keep_visible(&mut self, out: &mut Vec<u8>, row_start: usize) {
        if out.get(row_start).is_some_and(u8::is_ascii_alphanumeric) {
            return;
        }
        let (row, delimiter) = (&out[row_start..], self.delimiter.as_bytes());
        let is_space = |byte: &u8| matches!(byte, b' ' | b'\t' | 0x1A) && !delimiter.contains(byte);
        if !row.iter().all(|byte| is_space(byte) || delimiter.contains(byte)) {
            return;
        }
        let Some(first) = row.iter().position(is_space).or(row.is_empty().then_some(0)) else { return };
        let rest = out.split_off(row_start + first + row[first..].iter().take_while(|byte| is_space(byte)).count());
        self.enclose(out, row_start + first);
        out.extend(rest);
    }
}

fn write_quoted(mut cell: &[u8], quote: u8, out: &mut Vec<u8>) {
    out.push(quote);
    while let Some(at) = memchr::memchr(quote, cell) {
        out.extend_from_slice(&cell[..=at]);
        out.push(quote);
        cell = &cell[at + 1..];
    }
    out.extend_from_slice(cell);
    out.push(quote);
}

#[derive(Clone, Copy)]
struct Column {
    /// A file that is appended to may have columns that no field fills. Theirs is past the last.
    field: usize,
    /// No number, date or Boolean can come out with the delimiter or the quote.
    is_safe: bool,
    /// Whether a number, and text that needs no quotes, are written as they are.
    has_plain_numbers: bool,
    has_plain_text: bool,
    /// The delimiter or the line end, and its length.
    after: ([u8; 4], u8),
}

pub struct DelimitedWriter {
    layout: Arc<Layout>,
    /// For each record.
    columns: Vec<Vec<Column>>,
    quoter: Quoter,
    output: TextOutput,
    /// Still to be written.
    header: Option<Vec<u8>>,
    mark: DecimalMark,
    null: String,
    line_end: &'static str,
}

impl DelimitedWriter {
    pub fn open(settings: &Delimited, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Self> {
        check_settings(settings)?;
        let line_end = settings.line_end.as_str();
        let output = TextOutput::open(&settings.encoding, settings.for_spreadsheet, line_end, existing)?;
        let mut columns: Vec<Vec<_>> =
            layout.records.iter().map(|record| (0..record.fields.len()).map(Some).collect()).collect();
        let mut delimiter = settings.delimiter.unwrap_or(',');
        if has_header(settings, layout)
            && let Some(path) = existing.filter(|_| !output.is_first_text())
            && let Some(row) = existing_header(settings, &layout.records[0].fields, path)?
        {
            delimiter = if row.header.names.len() > 1 { row.delimiter } else { delimiter };
            columns[0] = vec![None; row.header.names.len()];
            row.columns.iter().enumerate().for_each(|(field, column)| columns[0][*column] = Some(field));
        }
        let mark = settings.decimal.and_then(DecimalMark::from_char).unwrap_or_default();
        let is_in_values = |sign: char| sign.is_alphanumeric() || "+-:.".contains(sign) || sign == mark.as_char();
        let quoter = Quoter::new(dialect(settings, delimiter));
        let is_safe = |field: &FieldLayout| {
            !is_in_values(delimiter)
                && !is_in_values(settings.quote)
                && field.mask.as_ref().is_none_or(|mask| !mask.may_write(&quoter.special))
        };
        let columns_of = |(record, fields): (&RecordLayout, Vec<Option<usize>>)| {
            let column = |(index, field): (usize, &Option<usize>)| {
                let safe = field.map(|field| &record.fields[field]).filter(|field| is_safe(field));
                let is_unshaped = |field: &FieldLayout| field.mask.is_none() && field.implied.is_none();
                let after = if index + 1 == fields.len() { line_end } else { &quoter.delimiter }.as_bytes();
                Column {
                    field: field.unwrap_or(usize::MAX),
                    is_safe: safe.is_some(),
                    has_plain_numbers: safe.is_some_and(is_unshaped) && mark == DecimalMark::Point,
                    has_plain_text: !settings.for_spreadsheet,
                    after: (std::array::from_fn(|at| after.get(at).copied().unwrap_or_default()), after.len() as u8),
                }
            };
            fields.iter().enumerate().map(column).collect()
        };
        let columns = layout.records.iter().zip(columns).map(columns_of).collect();
        let mut writer = Self {
            layout: Arc::clone(layout),
            columns,
            quoter,
            header: None,
            mark,
            null: settings.null.clone(),
            line_end,
            output,
        };
        if has_header(settings, layout) && writer.output.is_first_text() {
            let guard = |name: &str| if settings.for_spreadsheet && is_formula(name) { "'" } else { "" };
            let names = column_names(&layout.records[0].fields).map(|name| [guard(name), name].concat());
            let mut header = Vec::new();
            writer.quoter.row(names, &mut header);
            header.extend_from_slice(line_end.as_bytes());
            writer.header = Some(header);
        }
        Ok(writer)
    }
}

/// The header of a file that is appended to, so that new rows follow its delimiter and its order of columns.
fn existing_header(settings: &Delimited, fields: &[FieldLayout], path: &Path) -> io::Result<Option<HeaderRow>> {
    let refused = |error: ReadError| io::Error::other(format!("{error}; the target's rows cannot be appended to it"));
    let mut input = TextInput::open(path, &settings.encoding).map_err(refused)?;
    Opening::of(input.text(), settings).find_header(&mut input, settings, fields).map_err(refused)
}

fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Appends text that a spreadsheet will not take for a formula.
fn write_guarded(text: &Text, out: &mut Vec<u8>) {
    out.extend(is_formula(text).then_some(b'\''));
    text.write_to(out);
}

/// Whether a row that begins with this value cannot look blank.
#[inline(always)]
fn is_visible(value: &Value) -> bool {
    let Value::Text(text) = value else { return matches!(value, Value::Integer(_)) };
    text.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric)
}

impl DelimitedWriter {
    #[inline(always)]
    fn write_rows<'v>(
        &mut self,
        record: usize,
        rows: impl Iterator<Item = &'v [Value]>,
        out: &mut Vec<u8>,
        enough: usize,
    ) -> io::Result<()> {
        let first_byte = out.len();
        if let Some(header) = self.header.take() {
            out.extend(header);
        }
        let Self { layout, columns, quoter, null, mark, line_end, .. } = self;
        let (layout, columns, find_special) = (&layout.records[record], &columns[record][..], quoter.find_special());
        let first_field =
            columns.first().filter(|first| first.has_plain_numbers).map_or(usize::MAX, |first| first.field);
        let (is_null_empty, mut pen) = (null.is_empty() && layout.tag.is_empty(), Pen::new(out));
        for values in rows {
            let row_start = pen.length();
            for column in columns {
                match values.get(column.field) {
                    Some(Value::Text(text)) if column.has_plain_text && text.is_short_without(find_special) => {
                        text.write_to(&mut pen);
                    }
                    Some(value) if column.has_plain_numbers && Short::write_value(value, &mut pen) => {}
                    Some(Value::Null) if is_null_empty => {}
                    Some(value) => pen.with_vec(|out| column.write(value, layout, (null, *mark), quoter, out)),
                    None => {}
                }
                pen.put(&column.after.0, usize::from(column.after.1));
            }
            if !matches!(values.get(first_field), Some(first) if is_visible(first)) {
                pen.with_vec(|out| end_with_care(layout, line_end, quoter, out, row_start));
            }
            if pen.length() >= enough {
                break;
            }
        }
        drop(pen);
        self.output.encode(out, first_byte)
    }
}

impl Column {
    #[inline(never)]
    fn write(
        &self,
        value: &Value,
        record: &RecordLayout,
        (null, mark): (&str, DecimalMark),
        quoter: &mut Quoter,
        out: &mut Vec<u8>,
    ) {
        let start = out.len();
        match value {
            Value::Text(text) if self.has_plain_text => return quoter.text(text, out),
            Value::Text(text) => write_guarded(text, out),
            Value::Null if self.field == 0 && !record.tag.is_empty() => out.extend(record.tag.bytes()),
            Value::Null if null.is_empty() => return,
            Value::Null => out.extend(null.bytes()),
            _ => record.fields[self.field].write(value, mark, out),
        }
        if !self.is_safe || matches!(value, Value::Null | Value::Text(_)) {
            quoter.protect(out, start);
        }
    }
}

/// Ends a row that may look blank, or that has no cells.
#[inline(never)]
fn end_with_care(record: &RecordLayout, line_end: &str, quoter: &mut Quoter, out: &mut Vec<u8>, row_start: usize) {
    out.truncate(out.len().saturating_sub(line_end.len()).max(row_start));
    match (&record.fields[..], &record.tag[..]) {
        // Such a record only groups its children.
        ([], "") => return out.truncate(row_start),
        ([], tag) => quoter.row(std::iter::once(tag), out),
        _ => quoter.keep_visible(out, row_start),
    }
    out.extend_from_slice(line_end.as_bytes());
}

impl Writer for DelimitedWriter {
    fn write(&mut self, record: usize, values: &[Value], out: &mut Vec<u8>) -> io::Result<()> {
        self.write_rows(record, std::iter::once(values), out, usize::MAX)
    }

    fn write_all(&mut self, records: &mut Records, out: &mut Vec<u8>, enough: usize) -> io::Result<()> {
        let mut rest = *records;
        while let Some(record) = rest.upcoming().filter(|_| out.len() < enough) {
            self.write_rows(record, std::iter::from_fn(|| rest.next_of(record)), out, enough)?;
        }
        *records = rest;
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut bytes = self.header.take().unwrap_or_default();
        self.output.encode(&mut bytes, 0)?;
        out.write_all(&bytes)
    }
}
