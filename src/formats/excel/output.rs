//! Writes xlsx in constant memory: texts stand in their cells, and each sheet is packed as it grows. Nothing in the
//! file tells when it was written, so the same rows give the same bytes.

use std::io::{self, Seek, Write};

use quick_xml::escape::escape;
use tempfile::SpooledTempFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::row::{self, MAX_ROWS};
use super::serial::{self, DIGITS};
use super::styles::{Style, Styles};
use super::xlsx::escape_at;
use crate::value::{Value, quoted};

pub const NAMESPACE: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
/// Rows are packed in pieces of this size. The first piece gives the columns their widths.
const PIECE_BYTES: usize = 256 << 10;
const WIDTHS: std::ops::RangeInclusive<usize> = 8..=60;

fn new_archive() -> ZipWriter<SpooledTempFile> {
    ZipWriter::new(SpooledTempFile::new(PIECE_BYTES))
}

fn options() -> SimpleFileOptions {
    SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated).compression_level(Some(2))
}

pub struct Sheet {
    name: String,
    part: String,
    rows: u32,
    /// The number of the row that is being written.
    number: Vec<u8>,
    /// Each column's letters, and the length of its longest text.
    columns: Vec<(String, usize)>,
    xml: Vec<u8>,
    has_header: bool,
    /// An archive of this sheet alone, since the rows of several may come in turn.
    packed: Option<ZipWriter<SpooledTempFile>>,
}

impl Sheet {
    pub fn begin_row(&mut self) -> io::Result<()> {
        if self.rows == MAX_ROWS {
            let (name, advice) = (quoted(&self.name), "split the output with `file_per`, or write CSV");
            return Err(io::Error::other(format!("the sheet {name} is full at {MAX_ROWS} rows; {advice}")));
        }
        self.rows += 1;
        self.number.clear();
        self.number.extend_from_slice(itoa::Buffer::new().format(self.rows).as_bytes());
        self.xml.extend_from_slice(b"<row r=\"");
        self.xml.extend_from_slice(&self.number);
        self.xml.extend_from_slice(b"\">");
        Ok(())
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        self.xml.extend_from_slice(b"</row>");
        if self.xml.len() > PIECE_BYTES { self.pack() } else { Ok(()) }
    }

    pub fn header<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> io::Result<()> {
        self.has_header = true;
        self.begin_row()?;
        for (column, name) in names.enumerate().filter(|(_, name)| !name.is_empty()) {
            self.text(column, name, Style::HEADER);
        }
        self.end_row()
    }

    /// Writes a cell's tag up to its type, and makes its column as wide as `length`.
    #[inline]
    fn begin_cell(&mut self, column: usize, style: Style, length: usize) {
        while self.columns.len() <= column {
            self.columns.push((row::letters(self.columns.len()), 0));
        }
        let (letters, width) = &mut self.columns[column];
        *width = length.max(*width);
        self.xml.extend_from_slice(b"<c r=\"");
        self.xml.extend_from_slice(letters.as_bytes());
        self.xml.extend_from_slice(&self.number);
        if style != Style::GENERAL {
            self.xml.extend_from_slice(b"\" s=\"");
            self.xml.extend_from_slice(itoa::Buffer::new().format(style.0).as_bytes());
        }
    }

    fn text(&mut self, column: usize, text: &str, style: Style) {
        self.begin_cell(column, style, text.len());
        self.xml.extend_from_slice(b"\" t=\"inlineStr\"><is><t");
        if text.trim_ascii().len() < text.len() || text.contains('\n') {
            self.xml.extend_from_slice(b" xml:space=\"preserve\"");
        }
        self.xml.push(b'>');
        escaped(text, &mut self.xml);
        self.xml.extend_from_slice(b"</t></is></c>");
    }

    pub fn error(&mut self, column: usize, error: &str) {
        self.begin_cell(column, Style::GENERAL, error.len());
        self.xml.extend_from_slice(b"\" t=\"e\"><v>");
        escaped(error, &mut self.xml);
        self.xml.extend_from_slice(b"</v></c>");
    }

    /// A value that a typed cell would change is written as text. `masked` is the style of its field's mask, and about
    /// how wide that shows a value.
    #[inline]
    pub fn value(&mut self, column: usize, value: &Value, masked: Option<(Style, usize)>) {
        let fits = |units: u128| units.checked_ilog10().map(|log| log as usize + 1).filter(|digits| *digits <= DIGITS);
        let digits = |units: u128| fits(units).or((units == 0).then_some(1));
        let typed = match value {
            Value::Null => return,
            Value::Text(text) => {
                let is_formula = text.starts_with(['=', '+', '-', '@']);
                return self.text(column, text, if is_formula { Style::GUARDED } else { Style::GENERAL });
            }
            Value::Boolean(_) | Value::Float(_) => Some((Style::GENERAL, 11)),
            // From twelve digits on, General shows a power of ten.
            Value::Integer(integer) => digits(integer.unsigned_abs().into())
                .map(|digits| (if digits > 11 { Style::with_places(0) } else { Style::GENERAL }, digits)),
            Value::Decimal(decimal) => digits(decimal.mantissa().unsigned_abs())
                .or_else(|| digits(decimal.normalize().mantissa().unsigned_abs()))
                .map(|digits| (Style::with_places(decimal.scale()), digits.max(decimal.scale() as usize) + 2)),
            Value::Date(_) => Some((Style::DATE, 10)),
            Value::Time(_) => Some((Style::TIME, 8)),
            Value::DateTime(_) => Some((Style::DATE_TIME, 19)),
            Value::Array(_) => None,
        };
        let serial = serial::of(value);
        let is_temporal = value.kind().is_some_and(|kind| kind.is_temporal());
        let Some((style, length)) = typed.filter(|_| serial.is_some() == is_temporal) else {
            return self.text(column, &value.to_string(), Style::GENERAL);
        };
        let (style, length) = masked.map_or((style, length), |(style, least)| (style, least.max(length + length / 3)));
        self.begin_cell(column, style, length);
        self.xml.extend_from_slice(if matches!(value, Value::Boolean(_)) { b"\" t=\"b\"><v>" } else { b"\"><v>" });
        match (value, serial) {
            (Value::Boolean(boolean), _) => self.xml.push(b'0' + u8::from(*boolean)),
            (Value::Date(_), Some(day)) => Value::Integer(day as i64).write_to(&mut self.xml),
            (_, Some(serial)) => Value::Float(serial).write_to(&mut self.xml),
            (Value::Float(float), _) => _ = write!(self.xml, "{float:?}"),
            _ => value.write_to(&mut self.xml),
        }
        self.xml.extend_from_slice(b"</v></c>");
    }

    /// What stands before the rows.
    fn opening(&self) -> String {
        let width = |(number, (_, length)): (usize, &(String, usize))| {
            let width = length.clamp(WIDTHS.start(), WIDTHS.end()) + 2;
            format!(r#"<col min="{number}" max="{number}" width="{width}" customWidth="1"/>"#)
        };
        let widths: String = (1..).zip(&self.columns).map(width).collect();
        let widths = if widths.is_empty() { widths } else { format!("<cols>{widths}</cols>") };
        let pane = r#"<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>"#;
        let view = format!(r#"<sheetView workbookViewId="0">{}</sheetView>"#, if self.has_header { pane } else { "" });
        format!(r#"{DECLARATION}<worksheet xmlns="{NAMESPACE}"><sheetViews>{view}</sheetViews>{widths}<sheetData>"#)
    }

    fn pack(&mut self) -> io::Result<()> {
        let mut packed = match self.packed.take() {
            Some(packed) => packed,
            None => {
                let mut packed = new_archive();
                packed.start_file(&self.part, options())?;
                packed.write_all(self.opening().as_bytes())?;
                packed
            }
        };
        packed.write_all(&self.xml)?;
        self.xml.clear();
        self.packed = Some(packed);
        Ok(())
    }
}

/// Characters that XML lacks or would change are written as `_x000D_`, and text that looks like that is escaped.
#[inline]
fn escaped(text: &str, out: &mut Vec<u8>) {
    if !text.bytes().fold(false, |found, byte| found | matches!(byte, ..0x20 | b'&' | b'<' | b'>' | b'_' | 0xEF)) {
        return out.extend_from_slice(text.as_bytes());
    }
    for (at, letter) in text.char_indices() {
        // An escape that follows could complete one that the text only begins.
        let looks_escaped = || text.get(at..at + 6).is_some_and(|start| escape_at(&format!("{start}_")).is_some());
        match letter {
            '&' => out.extend_from_slice(b"&amp;"),
            '<' => out.extend_from_slice(b"&lt;"),
            '>' => out.extend_from_slice(b"&gt;"),
            '\t' | '\n' => out.push(letter as u8),
            ..' ' | '\u{FFFE}' | '\u{FFFF}' => _ = write!(out, "_x{:04X}_", u32::from(letter)),
            '_' if looks_escaped() => out.extend_from_slice(b"_x005F_"),
            _ => out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}

#[derive(Default)]
pub struct Workbook {
    pub sheets: Vec<Sheet>,
    pub styles: Styles,
}

impl Workbook {
    pub fn add_sheet(&mut self, name: &str) -> usize {
        let (name, part) = (name.into(), format!("xl/worksheets/sheet{}.xml", self.sheets.len() + 1));
        let (number, columns, xml) = Default::default();
        self.sheets.push(Sheet { name, part, rows: 0, number, columns, xml, has_header: false, packed: None });
        self.sheets.len() - 1
    }

    /// Each part that is not a sheet, with its name.
    fn parts(&self) -> [(&str, String); 5] {
        let each = |entry: &dyn Fn(usize, &Sheet) -> String| -> String {
            (1..).zip(&self.sheets).map(|(number, sheet)| entry(number, sheet)).collect()
        };
        let typed = |part: &str, kind: &str| {
            let family = "application/vnd.openxmlformats-officedocument.spreadsheetml";
            format!(r#"<Override PartName="/{part}" ContentType="{family}.{kind}+xml"/>"#)
        };
        let related = |number: usize, role: &str, part: &str| {
            format!(r#"<Relationship Id="rId{number}" Type="{RELATIONS}/{role}" Target="{part}"/>"#)
        };
        let relations =
            |all: String| format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{all}</Relationships>"#);
        let types = format!(
            r#"<Types xmlns="{PACKAGE}/content-types"><Default Extension="xml" ContentType="application/xml"/>
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{}{}{}</Types>"#,
            typed("xl/workbook.xml", "sheet.main"),
            typed("xl/styles.xml", "styles"),
            each(&|_, sheet| typed(&sheet.part, "worksheet")),
        );
        let workbook = format!(
            r#"<workbook xmlns="{NAMESPACE}" xmlns:r="{RELATIONS}"><bookViews><workbookView/></bookViews>
<sheets>{}</sheets></workbook>"#,
            each(&|id, sheet| format!(r#"<sheet name="{}" sheetId="{id}" r:id="rId{id}"/>"#, escape(&sheet.name))),
        );
        let sheets = each(&|number, sheet| related(number, "worksheet", sheet.part.trim_start_matches("xl/")));
        [
            ("[Content_Types].xml", types),
            ("_rels/.rels", relations(related(1, "officeDocument", "xl/workbook.xml"))),
            ("xl/workbook.xml", workbook),
            ("xl/_rels/workbook.xml.rels", relations(sheets + &related(self.sheets.len() + 1, "styles", "styles.xml"))),
            ("xl/styles.xml", self.styles.to_xml()),
        ]
    }

    pub fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.sheets.is_empty() {
            self.add_sheet("Sheet1");
        }
        let mut archive = new_archive();
        for (name, xml) in self.parts() {
            archive.start_file(name, options())?;
            archive.write_all([DECLARATION, &xml].concat().as_bytes())?;
        }
        for mut sheet in std::mem::take(&mut self.sheets) {
            sheet.xml.extend_from_slice(b"</sheetData></worksheet>");
            sheet.pack()?;
            if let Some(packed) = sheet.packed {
                archive.raw_copy_file(ZipArchive::new(packed.finish()?)?.by_index_raw(0)?)?;
            }
        }
        let mut file = archive.finish()?;
        file.rewind()?;
        io::copy(&mut file, out).map(drop)
    }
}
