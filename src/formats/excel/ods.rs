//! Reads OpenDocument spreadsheets as a stream. One part holds all the sheets, and like rows and cells stand once.

use quick_xml::events::{BytesStart, Event};

use super::book::{HAS_PASSWORD, Merge, Sheets, check_row};
use super::markup::{Xml, attribute, push_text};
use super::package::{Package, damaged, too_large};
use super::row::{self, Kind, MAX_COLUMNS, MAX_ROWS};
use super::serial::{self, Shown};
use crate::formats::ReadError;
use crate::limits::MAX_UNPACKED_BYTES;

pub const CONTENT: &str = "content.xml";
const MAX_SPACES: usize = 1 << 15;

pub struct Ods {
    package: Package,
    names: Vec<String>,
    xml: Xml,
    /// The number of sheets that `xml` has begun.
    sheets_begun: usize,
    /// The number of the last row that was handed over or passed.
    row: u32,
    /// The last row's cells, and how many more rows are like it.
    repeated: (String, usize),
    /// The text that this sheet's rows have come to.
    row_bytes: u64,
    merges: Vec<Merge>,
    /// What it took to find the names of the sheets, which is no progress through the rows.
    bytes_before: u64,
}

fn count(element: &BytesStart, name: &str) -> usize {
    attribute(element, name).and_then(|count| count.parse().ok()).unwrap_or(1).clamp(1, MAX_ROWS as usize)
}

/// Appends the value that a cell's attributes hold. `None` where it is the cell's text.
fn typed_value(element: &BytesStart, out: &mut String) -> Option<Kind> {
    let value = |name| attribute(element, name);
    match value("value-type")?.as_ref() {
        "float" | "percentage" | "currency" => {
            let number = value("value")?.parse().ok().filter(|number: &f64| number.is_finite())?;
            Some(serial::spell(number, Shown::Number, false, out))
        }
        "date" => serial::iso(value("date-value")?.parse().ok()?, out).ok().map(|()| Kind::Moment),
        "time" => serial::spell_period(&value("time-value")?, out),
        "boolean" => {
            out.push_str(if matches!(value("boolean-value")?.as_ref(), "true" | "1") { "true" } else { "false" });
            Some(Kind::Boolean)
        }
        _ => None,
    }
}

/// Appends the paragraphs of the cell that has just begun, without its comments and drawings.
fn paragraphs(xml: &mut Xml, out: &mut String) -> Result<(), ReadError> {
    let (mut depth, mut is_first) = (1_usize, true);
    while depth > 0 {
        match xml.next()? {
            Event::Start(element) => {
                match (depth, element.local_name().as_ref()) {
                    (1, "p" | "h") => out.extend((!std::mem::take(&mut is_first)).then_some('\n')),
                    (1, _) | (_, "annotation") => {
                        xml.skip()?;
                        continue;
                    }
                    (_, "s") => out.extend(std::iter::repeat_n(' ', count(&element, "c").min(MAX_SPACES))),
                    (_, "tab") => out.push('\t'),
                    (_, "line-break") => out.push('\n'),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) if depth == 1 => depth = 0,
            other => {
                if depth > 1 {
                    push_text(&other, out)?;
                }
                depth -= usize::from(matches!(other, Event::End(_)));
            }
        }
    }
    Ok(())
}

impl Ods {
    pub fn open(mut package: Package) -> Result<Self, ReadError> {
        let (mut names, mut has_password) = (Vec::new(), false);
        if let Ok(manifest) = package.xml("META-INF/manifest.xml") {
            manifest.each_element(|name, _, _| has_password |= name == "encryption-data")?;
        }
        if has_password {
            return Err(ReadError::Whole(HAS_PASSWORD.into()));
        }
        package.xml(CONTENT)?.each_element(|name, depth, element| {
            if (name, depth) == ("table", 3) {
                names.push(attribute(element, "name").unwrap_or_default().into());
            }
        })?;
        let (xml, repeated, merges) = (package.xml(CONTENT)?, Default::default(), Vec::new());
        Ok(Self {
            bytes_before: package.bytes_read(),
            package,
            names,
            xml,
            sheets_begun: 0,
            row: 0,
            repeated,
            row_bytes: 0,
            merges,
        })
    }

    /// Reads the next row element into `repeated`, and returns false at the end of the sheet.
    fn load_row(&mut self) -> Result<bool, ReadError> {
        let (mut column, mut text, (cells, repeats)) = (0, String::new(), &mut self.repeated);
        cells.clear();
        loop {
            let element = match self.xml.next()? {
                Event::Start(element) => element,
                Event::End(element) if element.local_name().as_ref() == "table-row" => return Ok(true),
                Event::End(element) if element.local_name().as_ref() == "table" => return Ok(false),
                _ => continue,
            };
            match element.local_name().as_ref() {
                "table-row" => *repeats = count(&element, "number-rows-repeated"),
                "table-header-rows" | "table-rows" | "table-row-group" => {}
                "table-cell" | "covered-table-cell" => {
                    let end = (column + count(&element, "number-columns-repeated")).min(MAX_COLUMNS);
                    let (high, wide) =
                        (count(&element, "number-rows-spanned"), count(&element, "number-columns-spanned"));
                    if high > 1 || wide > 1 {
                        let rows = self.row + 1..=(self.row + high as u32).min(MAX_ROWS);
                        self.merges.push(Merge { rows, columns: column..=(column + wide).min(MAX_COLUMNS) - 1 });
                    }
                    let mut types =
                        element.attributes().flatten().filter(|found| found.key.local_name().as_ref() == "value-type");
                    let is_error = types.any(|found| found.value.as_ref() == "error");
                    text.clear();
                    let kind = if is_error { None } else { typed_value(&element, &mut text) };
                    if kind.is_some() {
                        self.xml.skip()?
                    } else {
                        paragraphs(&mut self.xml, &mut text)?
                    }
                    let kind = kind.unwrap_or(if is_error { Kind::Error } else { Kind::Text });
                    for column in (column..end).take_while(|_| !text.is_empty()) {
                        row::push(column, kind, &text, cells);
                        check_row(self.row + 1, cells.len())?;
                    }
                    column = end;
                }
                _ => self.xml.skip()?,
            }
        }
    }
}

impl Sheets for Ods {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn begin(&mut self, sheet: usize) -> Result<(), ReadError> {
        if sheet < self.sheets_begun {
            (self.xml, self.sheets_begun) = (self.package.xml(CONTENT)?, 0);
        }
        while self.sheets_begun <= sheet {
            let is_sheet = |element: &BytesStart| {
                element.local_name().as_ref() == "table"
                    && attribute(element, "name").unwrap_or_default() == self.names[self.sheets_begun]
            };
            if matches!(self.xml.next()?, Event::Start(element) if is_sheet(&element)) {
                self.sheets_begun += 1;
            }
        }
        (self.row, self.repeated.1, self.row_bytes, self.merges) = (0, 0, 0, Vec::new());
        Ok(())
    }

    fn next_row(&mut self, out: &mut String) -> Result<Option<u32>, ReadError> {
        while self.repeated.1 == 0 {
            if !self.load_row()? {
                return Ok(None);
            }
            let (cells, repeats) = &mut self.repeated;
            self.row_bytes += cells.len() as u64 * *repeats as u64;
            if self.row_bytes > MAX_UNPACKED_BYTES {
                return Err(too_large(MAX_UNPACKED_BYTES));
            }
            if cells.is_empty() {
                self.row = (self.row + std::mem::take(repeats) as u32).min(MAX_ROWS);
            }
        }
        if self.row == MAX_ROWS {
            return Err(damaged(format_args!("a sheet has more than {MAX_ROWS} rows")));
        }
        (self.row, self.repeated.1) = (self.row + 1, self.repeated.1 - 1);
        out.push_str(&self.repeated.0);
        Ok(Some(self.row))
    }

    fn merges(&mut self, sheet: usize) -> Result<Vec<Merge>, ReadError> {
        self.begin(sheet)?;
        while self.next_row(&mut String::new())?.is_some() {}
        Ok(std::mem::take(&mut self.merges))
    }

    fn bytes_read(&self) -> u64 {
        self.package.bytes_read().saturating_sub(self.bytes_before)
    }
}
