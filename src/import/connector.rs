//! A data set's connector and its properties, as a format.

use percent_encoding::percent_decode_str;

use super::json::{Options, Part};
use super::{Result, plain};
use crate::formats::text::encoding;
use crate::map::FindingKind::{self, Differs, LeftOut, ToDo};
use crate::map::{Delimited, Fallback, Field, FixedWidth, Format, Item, LineEnd, Mode, Port, Record, Side, WidthUnit};
use crate::value::Type;

/// Properties that have no equivalent: their name, the values with which they do nothing, and what to say otherwise.
const UNSUPPORTED: [(&str, &[&str], FindingKind, &str); 12] = [
    ("altfldsep", &["none"], ToDo, "a file has only one field separator here"),
    ("soffset", &["0"], ToDo, "a start offset was not converted; titles above a header are passed over without one"),
    ("fieldcount", &["0"], Differs, "a record ends with its line here, and not after a count of fields"),
    ("autostyle", &["false"], Differs, "types come from the schema here, and not from automatic styling"),
    (
        "numericformatnormalization",
        &["false"],
        Differs,
        "separators and signs in numbers are read only in a field with a number type",
    ),
    ("srcxlit", &["none"], ToDo, "transliteration was not converted; use Substitute"),
    ("trgxlit", &["none"], ToDo, "transliteration was not converted; use Substitute"),
    ("maxdatalen", &["0"], ToDo, "values are not cut to a greatest length; use Left"),
    ("tabex", &["0"], ToDo, "tabs are not expanded to spaces"),
    ("datatypes", &["standard"], LeftOut, "only the standard set of data types is known"),
    ("ragged", &["false"], Differs, "lines are written at their full length, and not ragged"),
    ("fillfields", &["true"], Differs, "fields are always filled to their width"),
];

/// Which ends of a text lose their blanks.
#[derive(Clone, Copy)]
pub struct Trimming {
    left: bool,
    right: bool,
}

impl Trimming {
    pub fn function(self) -> Option<&'static str> {
        match (self.left, self.right) {
            (true, true) => Some("Trim"),
            (true, false) => Some("LTrim"),
            (false, true) => Some("RTrim"),
            (false, false) => None,
        }
    }
}

struct Connection<'a, 'b> {
    port: &'b mut Port,
    side: Side,
    properties: Options<'a>,
}

/// Gives a port its format, file and mode, and leaves its fields with the keys that the format has a use for.
pub fn connect(port: &mut Port, side: Side, dataset: &Part<'_>, truncates: bool) -> Result<Trimming> {
    let (session, info) = (dataset.get("session_info"), dataset.get("connect_info"));
    session.get("type").pass_over();
    let both = |key| Ok(info.get(key).options()?.and(session.get(key).options()?));
    let (parts, properties): (Options<'_>, _) = (both("parts")?, both("properties")?);
    let connector = session.get("connector");
    let name = connector.required_text()?;
    let mut connection = Connection { port, side, properties };
    connection.port.format = match plain(&name).as_str() {
        "asciidelimited" | "unicodedelimited" | "delimitedtext" => connection.delimited(truncates)?,
        "asciifixed" | "unicodefixed" | "fixedtext" => connection.fixed_width(name.starts_with("ASCII"))?,
        _ => {
            return Err(connector
                .fault(format!("the connector {name} cannot be imported; only delimited and fixed-width text can")));
        }
    };
    connection.record_types()?;
    connection.unsupported()?;
    let Connection { port, properties, .. } = connection;

    port.file = file_name(&parts.take(&["file", "filename", "uri"]).text()?);
    let mode = parts.take(&["outputmode"]);
    match plain(&mode.text()?).as_str() {
        "" | "replace" | "deleteappend" | "clearappend" => {}
        "append" => port.mode = (side == Side::Target).then_some(Mode::Append),
        other => {
            mode.report(ToDo, &mut port.note, &format!("a file is replaced or appended to, and has no mode `{other}`"))
        }
    }
    Ok(Trimming { left: properties.take(&["lstrip"]).flag()?, right: properties.take(&["tstrip"]).flag()? })
}

/// Some versions write a whole path with percent signs, its slashes included.
fn file_name(text: &str) -> String {
    let is_encoded = !text.contains(['/', '\\', ' ']) && ["%2F", "%5C", "%24"].iter().any(|code| text.contains(code));
    if is_encoded { percent_decode_str(text).decode_utf8_lossy().into() } else { text.into() }
}

/// The characters that a property spells: by name, as `%09` or `\x09`, or as themselves.
fn characters(text: &str) -> String {
    let named = match text.to_ascii_lowercase().as_str() {
        "none" => "",
        "cr-lf" | "crlf" => "\r\n",
        "lf-cr" => "\n\r",
        "lf" | "\\n" => "\n",
        "cr" | "\\r" => "\r",
        "tab" | "\\t" => "\t",
        "space" => " ",
        "comma" => ",",
        _ => return percent_decode_str(&text.replace("\\x", "%").replace("\\X", "%")).decode_utf8_lossy().into(),
    };
    named.into()
}

fn one_character(text: &str) -> Option<char> {
    text.parse().ok()
}

fn each_record(items: &mut [Item], visit: &mut impl FnMut(&mut Record)) {
    for item in items {
        if let Item::Record(record) = item {
            visit(record);
            each_record(&mut record.items, visit);
        }
    }
}

impl Connection<'_, '_> {
    fn each_field(&mut self, mut visit: impl FnMut(&mut Field)) {
        each_record(&mut self.port.records, &mut |record| {
            for item in &mut record.items {
                if let Item::Field(field) = item {
                    visit(field);
                }
            }
        });
    }

    fn differs(&mut self, text: &str) {
        Differs.add_to(&mut self.port.note, text);
    }

    /// `None` where the property is not given.
    fn spelled(&self, name: &str) -> Result<Option<String>> {
        self.properties.find(&[name]).map(|value| Ok(characters(&value.text()?))).transpose()
    }

    fn cannot(&mut self, name: &str, text: &str) {
        self.properties.take(&[name]).report(ToDo, &mut self.port.note, text);
    }

    fn delimited(&mut self, truncates: bool) -> Result<Format> {
        let header = self.properties.take(&["header"]).flag()?;
        let null = self.spelled("nullind")?.unwrap_or_default();
        let mut format =
            Delimited { header, null, encoding: self.encoding()?, line_end: self.line_end()?, ..Delimited::default() };
        format.delimiter = one_character(&self.spelled("fldsep")?.unwrap_or(",".into()));
        if format.delimiter.is_none() {
            self.cannot("fldsep", "the field separator must be one character here");
        }
        let [start, end] = [self.spelled("fldsdelim")?, self.spelled("fldedelim")?];
        let start = start.unwrap_or("\"".into());
        match one_character(&start) {
            _ if end.is_some_and(|end| end != start) => {
                self.cannot("fldedelim", "a field starts and ends with the same quote here")
            }
            Some(quote) => format.quote = quote,
            None if start.is_empty() => self.differs(
                "fields had no quotes; here a value that holds the separator or starts with a quote is quoted",
            ),
            None => self.cannot("fldsdelim", "a quote must be one character here"),
        }
        let quoting = plain(&self.properties.take(&["delimit"]).text()?);
        self.properties.take(&["stylesamplesize"]).pass_over();
        let keeps_empty = !self.properties.take(&["emptyfieldsnull"]).flag()?;
        let is_source = self.side == Side::Source;
        self.each_field(|field| {
            (field.pad, field.align) = (None, None);
            field.width = field.width.filter(|_| !is_source && !truncates);
            if is_source && keeps_empty && field.kind == Some(Type::Text) {
                field.on_empty = Fallback::Keep;
            }
        });
        if is_source && header {
            self.differs("columns are found by their names in the header, and not by their position");
        }
        if !is_source && !start.is_empty() && quoting != "partial" {
            self.differs("values are quoted only where they must be");
        }
        if !is_source && truncates {
            self.differs("a value that is longer than its field is written whole, and not cut");
        }
        Ok(Format::Delimited(format))
    }

    fn fixed_width(&mut self, counts_bytes: bool) -> Result<Format> {
        let (encoding_name, line_end) = (self.encoding()?, self.line_end()?);
        let is_wide = encoding(&encoding_name).is_ok_and(|encoding| !encoding.is_single_byte());
        let unit = if counts_bytes && is_wide { WidthUnit::Bytes } else { WidthUnit::Characters };
        if self.spelled("fldsep")?.is_some_and(|separator| !separator.is_empty()) {
            self.cannot("fldsep", "nothing stands between fixed-width fields here; add a field for each separator");
        }
        if self.side == Side::Source {
            self.differs("values are read without their padding, and a blank field is Null");
        }
        let header = self.properties.take(&["header"]).flag()?;
        Ok(Format::FixedWidth(FixedWidth { encoding: encoding_name, unit, header, line_end, decimal: None }))
    }

    fn encoding(&mut self) -> Result<String> {
        let property = self.properties.take(&["codepage", "encoding"]);
        let written = property.text()?;
        let name = plain(&written);
        let label = match name.trim_start_matches("enc").trim_start_matches("cp") {
            "" | "0" | "ansi" => "windows-1252".into(),
            "utf8" | "65001" => return Ok(String::new()),
            "utf16" | "ucs2" => "utf-16le".into(),
            "shiftjis" | "932" => "shift_jis".into(),
            page if page.starts_with("125") => format!("windows-{}", &page[..page.floor_char_boundary(4)]),
            _ => written.clone(),
        };
        Ok(encoding(&label).map(|encoding| encoding.name().to_lowercase()).unwrap_or_else(|_| {
            property.report(
                ToDo,
                &mut self.port.note,
                &format!("the code page `{written}` is unknown here; choose an encoding"),
            );
            String::new()
        }))
    }

    fn line_end(&mut self) -> Result<LineEnd> {
        let is_source = self.side == Side::Source;
        match self.spelled("recsep")?.as_deref() {
            Some("\r\n") | None if !is_source => return Ok(LineEnd::CrLf),
            Some("\r\n" | "\n") | None => {}
            Some("\r" | "") if is_source => {}
            Some(name) if ["systemdefault", "linesep"].contains(&plain(name).as_str()) => {
                if !is_source {
                    self.differs("lines end with LF, whatever the system");
                }
            }
            Some(_) => self.cannot("recsep", "records end with LF or CR LF here"),
        }
        Ok(LineEnd::Lf)
    }

    fn record_types(&mut self) -> Result<()> {
        if self.properties.take(&["field1isrectypeid"]).flag()? {
            each_record(&mut self.port.records, &mut |record| record.tag.clone_from(&record.name));
            self.differs("each record type's name was taken for the tag in its first field");
        }
        Ok(())
    }

    fn unsupported(&mut self) -> Result<()> {
        for (name, idle_values, kind, text) in UNSUPPORTED {
            let is_trouble = name != "ragged" || self.side == Side::Target;
            let property = self.properties.take(&[name]);
            let value = property.text()?.to_lowercase();
            if is_trouble && !value.is_empty() && !idle_values.contains(&value.as_str()) {
                property.report(kind, &mut self.port.note, text);
            }
        }
        Ok(())
    }
}
