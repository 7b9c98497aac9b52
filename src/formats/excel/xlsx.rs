//! Reads xlsx as a stream. Shared texts are read only as far as the rows need them, so the first rows come at once.

use std::fmt::Write;

use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};

use super::book::{Merge, Sheets, check_row};
use super::package::{Package, Xml, attribute, damaged};
use super::row::{self, Kind, MAX_COLUMNS, MAX_ROWS};
use super::serial::{self, Shown};
use crate::formats::ReadError;
use crate::value::quoted;

/// Shared texts are held in memory.
const MAX_SHARED_BYTES: usize = 1 << 30;

struct Relation {
    id: String,
    /// The last word of its type.
    role: String,
    part: String,
}

/// What the part `owner` refers to. The package itself has the empty name.
fn relations(package: &mut Package, owner: &str) -> Result<Vec<Relation>, ReadError> {
    let (folder, name) = owner.split_at(owner.rfind('/').map_or(0, |slash| slash + 1));
    let mut found = Vec::new();
    package.xml(&format!("{folder}_rels/{name}.rels"))?.each_element(|_, _, element| {
        let [id, kind, target] = ["Id", "Type", "Target"].map(|name| attribute(element, name).unwrap_or_default());
        let part = target.strip_prefix('/').map_or_else(|| format!("{folder}{target}"), str::to_owned);
        found.push(Relation { id: id.into(), role: kind.rsplit('/').next().unwrap_or_default().into(), part });
    })?;
    Ok(found)
}

/// How each cell style shows numbers.
fn styles(xml: Xml) -> Result<Vec<Shown>, ReadError> {
    let (mut codes, mut styles, mut section) = (HashMap::default(), Vec::new(), String::new());
    xml.each_element(|name, depth, element| {
        let id = || attribute(element, "numFmtId").and_then(|id| id.parse().ok()).unwrap_or(0);
        match (section.as_str(), name) {
            _ if depth == 1 => section = name.into(),
            ("numFmts", "numFmt") => {
                codes.insert(id(), Shown::of_code(&attribute(element, "formatCode").unwrap_or_default()));
            }
            ("cellXfs", "xf") => styles.push(codes.get(&id()).copied().unwrap_or_else(|| Shown::of_id(id()))),
            _ => {}
        }
    })?;
    Ok(styles)
}

/// Appends the text of the `si` or `is` element that has just begun, without its phonetic hints.
fn rich_text(xml: &mut Xml, out: &mut String) -> Result<(), ReadError> {
    let mut depth = 1_usize;
    while depth > 0 {
        match xml.next()? {
            Event::Start(element) => match element.local_name().as_ref() {
                "t" => xml.text(out)?,
                "r" => depth += 1,
                _ => xml.skip()?,
            },
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    unescape(out);
    Ok(())
}

/// The character that an escape such as `_x000D_` at the start of `text` stands for.
pub fn escape_at(text: &str) -> Option<char> {
    let digits = text.strip_prefix("_x")?.get(..5)?.strip_suffix('_')?;
    char::from_u32(u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?)
}

#[inline]
fn unescape(text: &mut String) {
    if !text.contains("_x") {
        return;
    }
    let escaped = std::mem::take(text);
    let mut rest = escaped.as_str();
    while let Some(at) = rest.find('_') {
        let (letter, length) = escape_at(&rest[at..]).map_or(('_', 1), |letter| (letter, "_x0000_".len()));
        text.push_str(&rest[..at]);
        text.push(letter);
        rest = &rest[at + length..];
    }
    text.push_str(rest);
}

#[derive(Default)]
struct SharedTexts {
    xml: Option<Xml>,
    all: String,
    ends: Vec<u32>,
    spare: String,
}

impl SharedTexts {
    fn get(&mut self, index: usize) -> Result<&str, ReadError> {
        while self.ends.len() <= index {
            let xml = self.xml.as_mut().ok_or_else(|| damaged("its shared texts are missing"))?;
            if matches!(xml.next()?, Event::Start(element) if element.local_name().as_ref() == "si") {
                self.spare.clear();
                rich_text(xml, &mut self.spare)?;
                self.all.push_str(&self.spare);
                self.ends.push(self.all.len() as u32);
            }
            if self.all.len() + size_of_val(self.ends.as_slice()) > MAX_SHARED_BYTES {
                return Err(ReadError::Whole(format!("the workbook has over {} MiB of texts", MAX_SHARED_BYTES >> 20)));
            }
        }
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        Ok(&self.all[start as usize..self.ends[index] as usize])
    }
}

/// What a cell's attributes say of it.
struct CellTag {
    column: usize,
    style: usize,
    content: Content,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Number,
    Shared,
    Text,
    Boolean,
    Error,
    IsoMoment,
}

impl CellTag {
    #[inline]
    fn of(element: &BytesStart, column: usize) -> Option<Self> {
        let mut tag = Self { column, style: 0, content: Content::Number };
        for attribute in element.attributes().with_checks(false) {
            let attribute = attribute.ok()?;
            match (attribute.key.as_ref(), attribute.value.as_ref()) {
                ("r", reference) => tag.column = row::split_column(reference)?.0,
                ("s", style) => tag.style = style.parse().unwrap_or(0),
                ("t", "s") => tag.content = Content::Shared,
                ("t", "str" | "inlineStr") => tag.content = Content::Text,
                ("t", "b") => tag.content = Content::Boolean,
                ("t", "e") => tag.content = Content::Error,
                ("t", "d") => tag.content = Content::IsoMoment,
                _ => {}
            }
        }
        (tag.column < MAX_COLUMNS).then_some(tag)
    }
}

pub struct Xlsx {
    package: Package,
    /// Each worksheet's name and part.
    sheets: Vec<(String, String)>,
    is_1904: bool,
    styles: Vec<Shown>,
    shared: SharedTexts,
    sheet: Option<Xml>,
    row: u32,
    value: String,
    formula: String,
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
        let shared = SharedTexts { xml: part("sharedStrings")?, ..SharedTexts::default() };
        let (value, formula) = Default::default();
        Ok(Self { package, sheets, is_1904, styles, shared, sheet: None, row: 0, value, formula })
    }

    /// Reads the cell that has just begun.
    #[inline]
    fn cell(&mut self, xml: &mut Xml, tag: &CellTag, out: &mut String) -> Result<(), ReadError> {
        let Self { value, formula, .. } = self;
        value.clear();
        formula.clear();
        loop {
            match xml.next()? {
                Event::Start(element) => match element.local_name().as_ref() {
                    "v" => xml.text(value)?,
                    "is" => rich_text(xml, value)?,
                    "f" => {
                        formula.push('=');
                        xml.text(formula)?;
                    }
                    _ => xml.skip()?,
                },
                Event::End(_) => break,
                _ => {}
            }
        }
        let wrong =
            |value: &str| damaged(format_args!("{}{} holds {}", row::letters(tag.column), self.row, quoted(value)));
        let shown = self.styles.get(tag.style).copied().unwrap_or_default();
        let (kind, text) = match tag.content {
            Content::Text => {
                if !formula.is_empty() {
                    unescape(value);
                }
                (Kind::Text, value.as_str())
            }
            _ if value.is_empty() => (Kind::Formula, formula.as_str()),
            Content::Shared => (Kind::Text, self.shared.get(value.trim().parse().map_err(|_| wrong(value))?)?),
            Content::Boolean => (Kind::Boolean, if matches!(value.trim(), "0" | "false") { "false" } else { "true" }),
            Content::Error => (Kind::Error, value.as_str()),
            Content::Number if shown == Shown::Number && serial::is_plain(value) => (Kind::Number, value.as_str()),
            Content::Number => {
                let number = value.trim().parse().ok().filter(|number: &f64| number.is_finite());
                let number = number.ok_or_else(|| wrong(value))?;
                value.clear();
                (serial::spell(number, shown, self.is_1904, value), value.as_str())
            }
            Content::IsoMoment => {
                formula.clear();
                match value.trim_end_matches('Z').parse() {
                    Ok(moment) => _ = serial::iso(moment, formula),
                    Err(_) => _ = formula.write_str(value),
                }
                (Kind::Moment, formula.as_str())
            }
        };
        row::push(tag.column, kind, text, out);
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
                    }
                    "row" => {
                        let number = attribute(&element, "r").map_or(Some(self.row + 1), |number| number.parse().ok());
                        let number = number.filter(|number| *number <= MAX_ROWS);
                        self.row = number.ok_or_else(|| damaged(format_args!("no row can follow row {}", self.row)))?;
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
        self.shared.xml.take().map_or(Ok(()), |mut xml| xml.finish())
    }

    fn bytes_read(&self) -> u64 {
        self.package.bytes_read()
    }
}
