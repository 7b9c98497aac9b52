use std::io;
use std::path::Path;
use std::sync::Arc;

use super::opening::{HeaderRow, Opening};
use super::scan::{Dialect, positions};
use super::{check_settings, dialect, has_header};
use crate::formats::header::column_names;
use crate::formats::text::{TextInput, TextOutput};
use crate::formats::{FieldLayout, Layout, ReadError, Writer};
use crate::map::Delimited;
use crate::value::spelling::DecimalMark;
use crate::value::{Text, Value};

/// Writes cells with minimal quoting.
pub struct Quoter {
    delimiter: String,
    /// The bytes that call for quotes. Of a delimiter with several bytes, the last.
    special: [u8; 4],
    quote: u8,
    cell: Vec<u8>,
}

impl Quoter {
    pub fn new(Dialect { delimiter, quote }: Dialect) -> Self {
        let delimiter = delimiter.to_string();
        let special = [delimiter.bytes().last().unwrap_or(quote), quote, b'\n', b'\r'];
        Self { delimiter, special, quote, cell: Vec::new() }
    }

    #[inline(always)]
    pub fn separate(&self, out: &mut Vec<u8>) {
        match self.delimiter.as_bytes() {
            [byte] => out.push(*byte),
            bytes => out.extend_from_slice(bytes),
        }
    }

    /// Appends a cell of text, with an apostrophe before it if it `is_guarded`.
    #[inline(always)]
    fn text(&mut self, text: &Text, is_guarded: bool, out: &mut Vec<u8>) {
        let start = out.len();
        if is_guarded {
            out.push(b'\'');
            text.write_to(out);
            self.protect(out, start);
        } else if !text.holds_any(self.special) {
            text.write_to(out);
        } else if self.delimiter.len() == 1 && !text.holds_any([self.quote]) {
            out.push(self.quote);
            text.write_to(out);
            out.push(self.quote);
        } else {
            text.write_to(out);
            self.enclose_if_special(out, start);
        }
    }

    /// Puts quotes around the cell that `out` holds from `start` on, if it needs them.
    #[inline(always)]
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
        out.push(self.quote);
        for piece in self.cell.split_inclusive(|byte| *byte == self.quote) {
            out.extend_from_slice(piece);
            out.extend(piece.last().filter(|last| **last == self.quote));
        }
        out.push(self.quote);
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
    #[inline(always)]
    fn keep_visible(&mut self, out: &mut Vec<u8>, row_start: usize) {
        if out.get(row_start).is_none_or(|first| !first.is_ascii_alphanumeric()) {
            self.quote_blank_row(out, row_start);
        }
    }

    fn quote_blank_row(&mut self, out: &mut Vec<u8>, row_start: usize) {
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

pub struct DelimitedWriter {
    layout: Arc<Layout>,
    /// For each record, the field in each column. A file that is appended to may have columns that no field fills.
    columns: Vec<Vec<Option<usize>>>,
    quoter: Quoter,
    output: TextOutput,
    /// Still to be written.
    header: Option<Vec<u8>>,
    mark: DecimalMark,
    null: String,
    is_crlf: bool,
    guards_formulas: bool,
    /// For each record's fields: no number, date or Boolean can come out with the delimiter or the quote.
    is_safe: Vec<Vec<bool>>,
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
        let is_safe = layout.records.iter().map(|record| record.fields.iter().map(is_safe).collect()).collect();
        let mut writer = Self {
            layout: Arc::clone(layout),
            columns,
            quoter,
            header: None,
            mark,
            null: settings.null.clone(),
            is_crlf: line_end.len() == 2,
            guards_formulas: settings.for_spreadsheet,
            is_safe,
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

impl Writer for DelimitedWriter {
    fn write(&mut self, record: usize, values: &[Value], out: &mut Vec<u8>) -> io::Result<()> {
        let first_byte = out.len();
        if self.header.is_some() {
            out.extend(self.header.take().unwrap_or_default());
        }
        let (layout, row_start) = (&self.layout.records[record], out.len());
        for (column, field) in self.columns[record].iter().enumerate() {
            if column > 0 {
                self.quoter.separate(out);
            }
            let Some(field) = *field else { continue };
            let (start, value) = (out.len(), &values[field]);
            match value {
                Value::Text(text) => {
                    self.quoter.text(text, self.guards_formulas && is_formula(text), out);
                    continue;
                }
                Value::Null if field == 0 && !layout.tag.is_empty() => out.extend_from_slice(layout.tag.as_bytes()),
                Value::Null if self.null.is_empty() => continue,
                Value::Null => out.extend_from_slice(self.null.as_bytes()),
                _ => {
                    let (index, field) = (field, &layout.fields[field]);
                    field.write(value, self.mark, out);
                    if self.is_safe[record][index] {
                        continue;
                    }
                }
            }
            self.quoter.protect(out, start);
        }
        // A record with no fields only groups its children, unless it has a tag to show.
        if layout.fields.is_empty() && !layout.tag.is_empty() {
            self.quoter.row(std::iter::once(&layout.tag), out);
        }
        if !layout.fields.is_empty() || !layout.tag.is_empty() {
            self.quoter.keep_visible(out, row_start);
            if self.is_crlf {
                out.push(b'\r');
            }
            out.push(b'\n');
        }
        self.output.encode(out, first_byte)
    }

    fn finish(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut bytes = self.header.take().unwrap_or_default();
        self.output.encode(&mut bytes, 0)?;
        out.write_all(&bytes)
    }
}
