//! The way in to each format.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::cell::CellReader;
use super::{Admission, Chooser, Codec, FieldLayout, Layout, Misfit, ReadError, Reader, RejectsWriter, Writer};
use crate::map::{Delimited, Format, Port, Side};

pub fn codec(format: &Format) -> io::Result<&dyn Codec> {
    match format {
        Format::Delimited(settings) => Ok(settings),
        Format::FixedWidth(settings) => Ok(settings),
        Format::Json(settings) => Ok(settings),
        Format::JsonLines(settings) => Ok(settings),
        Format::Xml(settings) => Ok(settings),
        Format::Excel(settings) => Ok(settings),
        Format::Edifact(settings) => Ok(settings),
        Format::X12(settings) => Ok(settings),
        Format::Database(settings) => Ok(settings),
        Format::Memory | Format::Block(_) => Err(io::Error::other(format!("a {} port has no file", format.label()))),
    }
}

pub fn open_reader(
    format: &Format,
    layout: &Arc<Layout>,
    path: &Path,
    chooser: Option<Chooser>,
) -> Result<Box<dyn Reader>, ReadError> {
    codec(format)?.reader(layout, path, chooser)
}

pub fn open_writer(format: &Format, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Box<dyn Writer>> {
    codec(format)?.writer(layout, existing)
}

pub fn admission(format: &Format, layout: &Arc<Layout>) -> Option<Admission> {
    super::allowed::admission(format, layout, codec(format).ok().and_then(|codec| codec.admission(layout)))
}

pub fn rejects_writer(format: &Format, layout: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>> {
    codec(format)?.rejects_writer(layout)
}

pub fn written_text(format: &Format, bytes: &[u8]) -> String {
    codec(format).ok().and_then(|codec| codec.written_text(bytes)).unwrap_or_default()
}

/// The format that a file's extension stands for.
pub fn format_for(path: &Path) -> Option<Format> {
    let delimited = |delimiter| Format::Delimited(Delimited { delimiter, ..Delimited::default() });
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "csv" | "txt" => delimited(None),
        "tsv" | "tab" => delimited(Some('\t')),
        "psv" => delimited(Some('|')),
        "fwf" | "prn" | "dat" | "ach" => Format::FixedWidth(Default::default()),
        "json" | "geojson" => Format::Json(Default::default()),
        "jsonl" | "ndjson" => Format::JsonLines(Default::default()),
        "xml" => Format::Xml(Default::default()),
        "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Format::Excel(Default::default()),
        "edi" | "edifact" => Format::Edifact(Default::default()),
        "x12" => Format::X12(Default::default()),
        "db" | "db3" | "sqlite" | "sqlite3" => Format::Database(Default::default()),
        _ => return None,
    })
}

/// The format of a file that is to be read: by its extension, or by its content where that says more.
pub fn recognize(path: &Path) -> Format {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match format_for(path) {
        _ if let Some(standard) = super::edi::standard_of(path) => standard.format(Default::default()),
        Some(format) if extension != "txt" && extension != "dat" => format,
        _ if super::xml::is_xml(path) => Format::Xml(Default::default()),
        _ if super::fixed_width::is_fixed_width(path) => Format::FixedWidth(Default::default()),
        _ => Format::default(),
    }
}

/// What the format cannot do with the port's settings and schema.
pub fn problems(port: &Port, layout: &Layout, side: Side) -> Vec<Misfit> {
    let mut problems = codec(&port.format).map(|codec| codec.misfits(layout, side)).unwrap_or_default();
    for record in &layout.records {
        for field in &record.fields {
            let of_reading = if side == Side::Source { CellReader::problems(field) } else { Vec::new() };
            let of_keys = foreign_key(&port.format, field)
                .or_else(|| super::implied::problem(field, side))
                .or_else(|| super::allowed::problem(field, side));
            problems.extend(of_reading.into_iter().chain(of_keys).map(|message| (record.items_of(field), message)));
        }
    }
    problems
}

fn foreign_key(format: &Format, field: &FieldLayout) -> Option<String> {
    let (pads, implies) = (format.has_padding(), format.has_implied_decimals());
    let keys = [
        ("pad", field.pad.is_some() && !pads),
        ("align", field.align.is_some() && !pads),
        ("implied", field.implied.is_some() && !implies),
    ];
    let (key, _) = keys.into_iter().find(|(_, is_foreign)| *is_foreign)?;
    Some(format!("`{key}` has no meaning in the format {}", format.label()))
}
