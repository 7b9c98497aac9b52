//! Reads xlsx as a stream. Shared texts are read only as far as the rows need them, so the first rows come at once.

mod cell;
mod parts;
mod texts;

use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};

use super::book::{Merge, Sheets, check_row};
use super::markup::{Xml, attribute};
use super::package::{Package, damaged};
use super::row::{self, Kind, MAX_ROWS};
use super::serial::{self, Shown};
use crate::formats::ReadError;
use crate::value::quoted;
use cell::{CellTag, Content, plain_cell};
use parts::{relations, styles};
pub use texts::escape_at;
use texts::{SharedTexts, rich_text, unescape};

pub struct Xlsx {
    package: Package,
    /// Each worksheet's name and part.
    sheets: Vec<(String, String)>,
    is_1904: bool,
    styles: Vec<Shown>,
    shared: SharedTexts,
    sheet: Option<Xml>,
    row: u32,
    spelled: String,
}

impl Xlsx {
    pub fn open(mut package: Package) -> Result<Self, ReadError> {
        let main = relations(&mut package, "")?.into_iter().find(|relation| relation.role == "officeDocument");
        let main = main.ok_or_else(|| damaged("it names no main part"))?.part;
        let related = relations(&mut package, &main)?;
        let parts: HashMap<_, _> = related.iter().map(|relation| (relation.id.as_str(), relation)).collect();
        let (mut sheets, mut is_1904) = (Vec::new(), false);
        package.xml(&main)?.each_element(|name, depth, element| match name {
            "workbookPr" if depth == 1 => {
                is_1904 = matches!(attribute(element, "date1904").as_deref(), Some("1" | "true"))
            }
            "sheet" => {
                let part = attribute(element, "id").and_then(|id| parts.get(id.as_ref()).copied());
                let mut name = attribute(element, "name").unwrap_or_default().into_owned();
                unescape(&mut name);
                sheets.extend(part.filter(|part| part.role == "worksheet").map(|part| (name, part.part.clone())));
            }
            _ => {}
        })?;
        let mut part = |role: &str| {
            let found = related.iter().find(|relation| relation.role == role && package.find(&relation.part).is_some());
            found.map(|relation| package.xml(&relation.part)).transpose()
        };
        let styles = part("styles")?.map(styles).transpose()?.unwrap_or_default();
        let shared = SharedTexts::new(part("sharedStrings")?);
        Ok(Self { package, sheets, is_1904, styles, shared, sheet: None, row: 0, spelled: String::new() })
    }

    /// Reads the cell that has just begun.
    fn cell(&mut self, xml: &mut Xml, tag: &CellTag, out: &mut String) -> Result<(), ReadError> {
        let (mut value, mut formula) = (String::new(), String::new());
        loop {
            match xml.next()? {
                Event::Start(element) => match element.local_name().as_ref() {
                    "v" => xml.text(&mut value)?,
                    "is" => rich_text(xml, &mut value)?,
                    "f" => {
                        formula.push('=');
                        xml.text(&mut formula)?;
                    }
                    _ => xml.skip()?,
                },
                Event::End(_) => break,
                _ => {}
            }
        }
        match tag.content {
            _ if formula.is_empty() => {}
            Content::Text => unescape(&mut value),
            _ if value.is_empty() => row::push(tag.column, Kind::Formula, &formula, out),
            _ => {}
        }
        self.push(tag, &value, out)
    }

    /// Adds a cell to its row, given the value that the file holds for it.
    #[inline(always)]
    fn push(&mut self, tag: &CellTag, value: &str, out: &mut String) -> Result<(), ReadError> {
        let wrong = || damaged(format_args!("{}{} holds {}", row::letters(tag.column), self.row, quoted(value)));
        let (shown, spelled) = (self.styles.get(tag.style).copied().unwrap_or_default(), &mut self.spelled);
        spelled.clear();
        let (kind, text) = match tag.content {
            _ if value.is_empty() => return Ok(()),
            Content::Text => (Kind::Text, value),
            Content::Shared => (Kind::Text, self.shared.get(value.trim_ascii().parse().map_err(|_| wrong())?)?),
            Content::Boolean => (Kind::Boolean, if matches!(value.trim(), "0" | "false") { "false" } else { "true" }),
            Content::Error => (Kind::Error, value),
            Content::Number if shown == Shown::Number && serial::is_plain(value) => (Kind::Number, value),
            Content::Number => {
                let number = value.trim_ascii().parse().ok().filter(|number: &f64| number.is_finite());
                (serial::spell(number.ok_or_else(wrong)?, shown, self.is_1904, spelled), spelled.as_str())
            }
            Content::IsoMoment => {
                match value.trim_end_matches('Z').parse().map(|moment| serial::iso(moment, spelled)) {
                    Ok(_) => (Kind::Moment, spelled.as_str()),
                    Err(_) => (Kind::Moment, value),
                }
            }
        };
        row::push(tag.column, kind, text, out);
        Ok(())
    }

    /// Reads the plainly spelled cells that come next in the row that began at `start` of `out`.
    fn plain_cells(
        &mut self,
        xml: &mut Xml,
        column: &mut usize,
        start: usize,
        out: &mut String,
    ) -> Result<(), ReadError> {
        let mut ahead = xml.ahead();
        while let Some((tag, value, rest)) = plain_cell(ahead, *column) {
            self.push(&tag, value, out)?;
            check_row(self.row, out.len() - start)?;
            (*column, ahead) = (tag.column + 1, rest);
        }
        xml.pass(xml.ahead().len() - ahead.len());
        Ok(())
    }

    fn row(&mut self, xml: &mut Xml, out: &mut String) -> Result<Option<u32>, ReadError> {
        let (mut column, start) = (0, out.len());
        loop {
            match xml.next()? {
                Event::Start(element) => match element.local_name().as_ref() {
                    "c" => {
                        let tag = CellTag::of(&element, column);
                        let tag =
                            tag.ok_or_else(|| damaged(format_args!("a cell of row {} has no place", self.row)))?;
                        self.cell(xml, &tag, out)?;
                        check_row(self.row, out.len() - start)?;
                        column = tag.column + 1;
                        self.plain_cells(xml, &mut column, start, out)?;
                    }
                    "row" => {
                        let number = attribute(&element, "r").map_or(Some(self.row + 1), |number| number.parse().ok());
                        let number = number.filter(|number| *number <= MAX_ROWS);
                        self.row = number.ok_or_else(|| damaged(format_args!("no row can follow row {}", self.row)))?;
                        self.plain_cells(xml, &mut column, start, out)?;
                    }
                    "worksheet" | "sheetData" => {}
                    _ => xml.skip()?,
                },
                Event::End(element) if element.local_name().as_ref() == "row" => return Ok(Some(self.row)),
                Event::End(_) => return xml.finish().map(|()| None),
                _ => {}
            }
        }
    }
}

impl Sheets for Xlsx {
    fn names(&self) -> Vec<String> {
        self.sheets.iter().map(|(name, _)| name.clone()).collect()
    }

    fn begin(&mut self, sheet: usize) -> Result<(), ReadError> {
        (self.sheet, self.row) = (Some(self.package.xml(&self.sheets[sheet].1)?), 0);
        Ok(())
    }

    fn next_row(&mut self, out: &mut String) -> Result<Option<u32>, ReadError> {
        let Some(mut xml) = self.sheet.take() else { return Ok(None) };
        let number = self.row(&mut xml, out);
        self.sheet = Some(xml);
        number
    }

    /// They stand after the rows, so this reads the whole sheet.
    fn merges(&mut self, sheet: usize) -> Result<Vec<Merge>, ReadError> {
        let corner = |reference: &str| {
            let (column, row) = row::split_column(reference)?;
            Some((row.parse::<u32>().ok()?.min(MAX_ROWS), column))
        };
        let range = |element: &BytesStart| {
            let reference = attribute(element, "ref")?;
            let (first, last) = reference.split_once(':')?;
            let (first, last) = corner(first).zip(corner(last))?;
            Some(Merge { rows: first.0..=last.0, columns: first.1..=last.1 })
        };
        let mut merges = Vec::new();
        self.package.xml(&self.sheets[sheet].1)?.each_element(|name, _, element| {
            if name == "mergeCell" {
                merges.extend(range(element));
            }
        })?;
        Ok(merges)
    }

    fn finish(&mut self) -> Result<(), ReadError> {
        self.shared.finish()
    }

    fn bytes_read(&self) -> u64 {
        self.package.bytes_read()
    }
}
