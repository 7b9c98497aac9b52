//! A workbook of any kind, as the rows of one sheet at a time.

use std::fs::File;
use std::io::Read;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use super::binary::Binary;
use super::ods::{self, Ods};
use super::package::Package;
use super::row::{self, Kind};
use super::xlsx::Xlsx;
use crate::formats::ReadError;
use crate::limits::{FREE_SHEET_TEXT_BYTES, MAX_ROW_BYTES, SHEET_TEXT_RATIO};

pub const HAS_PASSWORD: &str = "the workbook has a password; save a copy without one";

/// A merged range. Rows count from 1 and columns from 0.
pub struct Merge {
    pub rows: RangeInclusive<u32>,
    pub columns: RangeInclusive<usize>,
}

pub trait Sheets: Send {
    fn names(&self) -> Vec<String>;

    /// Goes to the start of a sheet.
    fn begin(&mut self, sheet: usize) -> Result<(), ReadError>;

    /// Appends the cells of the sheet's next row, which may have none, and gives its number.
    fn next_row(&mut self, out: &mut String) -> Result<Option<u32>, ReadError>;

    /// It may lose the place among the rows.
    fn merges(&mut self, sheet: usize) -> Result<Vec<Merge>, ReadError>;

    /// Fails if anything that rows were read from turns out to be damaged.
    fn finish(&mut self) -> Result<(), ReadError> {
        Ok(())
    }

    fn bytes_read(&self) -> u64;
}

/// Consecutive rows that are not blank.
#[derive(Default)]
pub struct Rows {
    pub text: String,
    /// Each row's number, and its place in the text.
    pub rows: Vec<(u32, Range<usize>)>,
}

impl Rows {
    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        self.rows.iter().map(|(number, range)| (*number, &self.text[range.clone()]))
    }
}

pub struct Book {
    pub sheets: Box<dyn Sheets>,
    pub names: Vec<String>,
    fills_merged: bool,
    /// The sheet's ranges that have not begun, the first last.
    merges: Vec<Merge>,
    /// Those that have, with their value.
    filling: Vec<(Merge, Kind, String)>,
    /// A row that has been read and is not yet due, since ranges reach into the blank rows before it.
    waiting: Option<(u32, String)>,
    last_row: u32,
    has_ended: bool,
    /// The text that the sheet's rows have come to.
    text_bytes: u64,
    most_text_bytes: u64,
}

impl Book {
    /// The content tells the kind, since the extension often lies.
    pub fn open(path: &Path, fills_merged: bool) -> Result<Self, ReadError> {
        let mut start = Vec::new();
        File::open(path)?.take(4).read_to_end(&mut start)?;
        let sheets: Box<dyn Sheets> = match start.as_slice() {
            b"\xD0\xCF\x11\xE0" => Box::new(Binary::xls(path)?),
            [b'P', b'K', ..] => match Package::open(path)? {
                package if package.find(ods::CONTENT).is_some() => Box::new(Ods::open(package)?),
                package if package.find("xl/workbook.bin").is_some() => Box::new(Binary::xlsb(path, package)?),
                package => Box::new(Xlsx::open(package)?),
            },
            [] => return Err(ReadError::Whole("the file is empty".into())),
            _ => {
                let advice = "if it is CSV under another name, read it as Delimited; if HTML, save it as xlsx first";
                return Err(ReadError::Whole(format!("the file is not an xlsx, xls or ods workbook; {advice}")));
            }
        };
        let most_text_bytes = FREE_SHEET_TEXT_BYTES + SHEET_TEXT_RATIO * path.metadata()?.len();
        let (names, merges, filling) = (sheets.names(), Vec::new(), Vec::new());
        Ok(Self {
            sheets,
            names,
            fills_merged,
            merges,
            filling,
            waiting: None,
            last_row: 0,
            has_ended: true,
            text_bytes: 0,
            most_text_bytes,
        })
    }

    pub fn begin(&mut self, sheet: usize) -> Result<(), ReadError> {
        if self.fills_merged {
            self.merges = self.sheets.merges(sheet)?;
            self.merges.sort_by_key(|merge| std::cmp::Reverse(*merge.rows.start()));
        }
        (self.filling, self.waiting, self.last_row, self.has_ended) = (Vec::new(), None, 0, false);
        self.text_bytes = 0;
        self.sheets.begin(sheet)
    }

    /// The next rows, up to `count` of them or about `bytes` of text. None at the end of the sheet.
    pub fn rows(&mut self, count: usize, bytes: usize) -> Result<Rows, ReadError> {
        let mut rows = Rows::default();
        while rows.rows.len() < count && rows.text.len() < bytes {
            let start = rows.text.len();
            let next = if self.fills_merged { self.filled_row(&mut rows.text) } else { self.plain_row(&mut rows.text) };
            let Some(number) = next? else { break };
            self.text_bytes += (rows.text.len() - start) as u64;
            if self.text_bytes > self.most_text_bytes {
                let limit = self.most_text_bytes >> 20;
                let why =
                    format!("by row {number}, the sheet's cells hold more than their limit of {limit} MiB of text");
                return Err(ReadError::Whole(why));
            }
            if row::texts(&rows.text[start..]).any(|(_, text)| !text.trim().is_empty()) {
                rows.rows.push((number, start..rows.text.len()));
            } else {
                rows.text.truncate(start);
            }
        }
        Ok(rows)
    }

    fn plain_row(&mut self, out: &mut String) -> Result<Option<u32>, ReadError> {
        let number = if self.has_ended { None } else { self.sheets.next_row(out)? };
        self.has_ended = number.is_none();
        Ok(number)
    }

    fn filled_row(&mut self, out: &mut String) -> Result<Option<u32>, ReadError> {
        if self.waiting.is_none() {
            let mut own = String::new();
            self.waiting = self.plain_row(&mut own)?.map(|number| (number, own));
        }
        let (next, start) = (self.last_row + 1, out.len());
        self.filling.retain(|(merge, ..)| merge.rows.contains(&next));
        let (number, own) = match self.waiting.take_if(|(number, _)| *number <= next || self.filling.is_empty()) {
            Some(row) => row,
            None if self.filling.is_empty() => return Ok(None),
            None => (next, String::new()),
        };
        self.last_row = number;
        let mut cells: Vec<_> = row::texts(&own).map(|(cell, text)| (cell.column, cell.kind, text)).collect();
        while let Some(merge) = self.merges.pop_if(|merge| *merge.rows.start() <= number) {
            let first =
                cells.iter().find(|(column, ..)| column == merge.columns.start() && *merge.rows.start() == number);
            self.filling.extend(first.map(|(_, kind, text)| (merge, *kind, (*text).to_owned())));
        }
        for (merge, kind, text) in &self.filling {
            cells.retain(|(column, ..)| !merge.columns.contains(column));
            cells.extend(merge.columns.clone().map(|column| (column, *kind, text.as_str())));
        }
        cells.sort_by_key(|(column, ..)| *column);
        for (column, kind, text) in cells {
            row::push(column, kind, text, out);
            check_row(number, out.len() - start)?;
        }
        Ok(Some(number))
    }
}

#[inline]
pub fn check_row(number: u32, bytes: usize) -> Result<(), ReadError> {
    if bytes <= MAX_ROW_BYTES {
        return Ok(());
    }
    Err(ReadError::Whole(format!("row {number} holds more than {} MiB", MAX_ROW_BYTES >> 20)))
}
