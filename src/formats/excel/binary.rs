//! The binary workbooks, xls and xlsb, which the library loads a whole sheet at a time.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{Data, Range, Reader, SheetType, Xls, XlsError, Xlsb};

use super::book::{HAS_PASSWORD, Merge, Sheets};
use super::package::{Package, damaged, too_large};
use super::row::{self, Kind, MAX_COLUMNS, MAX_ROWS};
use super::serial::{self, Shown};
use crate::formats::ReadError;
use crate::limits::MAX_LOADED_BYTES;

pub struct Binary {
    book: calamine::Sheets<BufReader<File>>,
    names: Vec<String>,
    cells: Range<Data>,
    rows_read: usize,
    bytes: u64,
}

impl Binary {
    pub fn xls(path: &Path) -> Result<Self, ReadError> {
        let file = File::open(path)?;
        let bytes = file.metadata()?.len();
        if bytes > MAX_LOADED_BYTES {
            return Err(too_large(MAX_LOADED_BYTES));
        }
        match Xls::new(BufReader::new(file)) {
            Ok(book) => Ok(Self::of(calamine::Sheets::Xls(book), bytes)),
            Err(XlsError::Password) => Err(ReadError::Whole(HAS_PASSWORD.into())),
            // An xlsx file with a password is kept in the container of an xls file.
            Err(error) => Err(damaged(format_args!("{error} (or {HAS_PASSWORD})"))),
        }
    }

    pub fn xlsb(path: &Path, mut package: Package) -> Result<Self, ReadError> {
        if package.unpacked_bytes()? > MAX_LOADED_BYTES {
            return Err(too_large(MAX_LOADED_BYTES));
        }
        package.verify()?;
        let book = Xlsb::new(BufReader::new(File::open(path)?)).map_err(damaged)?;
        Ok(Self::of(calamine::Sheets::Xlsb(book), package.bytes_read()))
    }

    fn of(book: calamine::Sheets<BufReader<File>>, bytes: u64) -> Self {
        let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        Self {
            names: sheets.map(|sheet| sheet.name.clone()).collect(),
            book,
            cells: Range::empty(),
            rows_read: 0,
            bytes,
        }
    }
}

fn spell(data: &Data, out: &mut String) -> Kind {
    let kind = match data {
        Data::Float(number) if number.is_finite() => return serial::spell(*number, Shown::Number, false, out),
        Data::DateTime(moment) => {
            // The library tells the date system only by comparison, and not whether a format has a date in it.
            let is_1904 = [calamine::ExcelDateTimeType::DateTime, calamine::ExcelDateTimeType::TimeDelta]
                .into_iter()
                .any(|kind| *moment == calamine::ExcelDateTime::new(moment.as_f64(), kind, true));
            let shown = if moment.is_duration() { Shown::Duration } else { Shown::Time };
            return serial::spell(moment.as_f64(), shown, is_1904, out);
        }
        Data::Int(_) => Kind::Number,
        Data::Bool(_) => Kind::Boolean,
        Data::Error(_) | Data::Float(_) => Kind::Error,
        _ => Kind::Text,
    };
    out.push_str(&data.to_string());
    kind
}

impl Sheets for Binary {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn begin(&mut self, sheet: usize) -> Result<(), ReadError> {
        (self.cells, self.rows_read) = (self.book.worksheet_range(&self.names[sheet]).map_err(damaged)?, 0);
        match self.cells.end() {
            Some((row, column)) if row >= MAX_ROWS || column as usize >= MAX_COLUMNS => {
                Err(damaged("a cell lies outside its sheet"))
            }
            _ => Ok(()),
        }
    }

    fn next_row(&mut self, out: &mut String) -> Result<Option<u32>, ReadError> {
        let Some((top, left)) = self.cells.start().filter(|_| self.rows_read < self.cells.height()) else {
            return Ok(None);
        };
        let mut text = String::new();
        for (column, data) in (left as usize..).zip(&self.cells[self.rows_read]) {
            text.clear();
            row::push(column, spell(data, &mut text), &text, out);
        }
        self.rows_read += 1;
        Ok(Some(top + self.rows_read as u32))
    }

    fn merges(&mut self, sheet: usize) -> Result<Vec<Merge>, ReadError> {
        let ranges = match &mut self.book {
            calamine::Sheets::Xls(book) => book.merge_cells_by_sheet_name(&self.names[sheet]).map_err(damaged)?,
            calamine::Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(&self.names[sheet]).map_err(damaged)?,
            _ => Vec::new(),
        };
        let merge = |range: calamine::Dimensions| Merge {
            rows: range.start.0.saturating_add(1)..=range.end.0.min(MAX_ROWS - 1) + 1,
            columns: range.start.1 as usize..=(range.end.1 as usize).min(MAX_COLUMNS - 1),
        };
        Ok(ranges.into_iter().map(merge).collect())
    }

    fn bytes_read(&self) -> u64 {
        self.bytes * self.rows_read as u64 / self.cells.height().max(1) as u64
    }
}
