//! The way in to each format.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::cell::CellReader;
use super::delimited::{self, DelimitedReader, DelimitedRejects, DelimitedWriter};
use super::{Admission, Chooser, Layout, ReadError, Reader, RejectsWriter, Writer, text};
use crate::map::{Delimited, Format, Port, Side};

pub(super) fn has_no_file() -> io::Error {
    io::Error::other("a Memory port has no file")
}

pub fn open_reader(
    format: &Format,
    layout: &Arc<Layout>,
    path: &Path,
    chooser: Option<Chooser>,
) -> Result<Box<dyn Reader>, ReadError> {
    match format {
        Format::Delimited(settings) => Ok(Box::new(DelimitedReader::open(settings, layout, path, chooser)?)),
        Format::Memory => Err(has_no_file().into()),
    }
}

/// Under Append, `existing` is the file whose bytes go before this writer's output. It may be missing or empty.
pub fn open_writer(format: &Format, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Box<dyn Writer>> {
    match format {
        Format::Delimited(settings) => Ok(Box::new(DelimitedWriter::open(settings, layout, existing)?)),
        Format::Memory => Err(has_no_file()),
    }
}

/// `None` where every value fits.
pub fn admission(format: &Format, _layout: &Arc<Layout>) -> Option<Admission> {
    match format {
        Format::Delimited(settings) => text::admission(&settings.encoding),
        Format::Memory => None,
    }
}

pub fn rejects_writer(format: &Format, _layout: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>> {
    match format {
        Format::Delimited(settings) => Ok(Box::new(DelimitedRejects::new(settings)?)),
        Format::Memory => Err(has_no_file()),
    }
}

/// A writer's output as text, for the preview.
pub fn written_text(format: &Format, bytes: &[u8]) -> String {
    match format {
        Format::Delimited(settings) => text::decoded(&settings.encoding, bytes),
        Format::Memory => text::decoded("", bytes),
    }
}

/// The format that a file's extension stands for.
pub fn format_for(path: &Path) -> Option<Format> {
    let delimiter = match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "csv" | "txt" => None,
        "tsv" | "tab" => Some('\t'),
        "psv" => Some('|'),
        _ => return None,
    };
    Some(Format::Delimited(Delimited { delimiter, ..Delimited::default() }))
}

/// What the format cannot do with the port's settings and schema, each with its `NodePath::items`.
pub fn problems(port: &Port, side: Side) -> Vec<(Vec<usize>, String)> {
    let layout = Layout::of(port);
    let mut problems = match &port.format {
        Format::Delimited(settings) => delimited::problems(settings, &layout, side),
        Format::Memory => Vec::new(),
    };
    for record in layout.records.iter().filter(|_| side == Side::Source) {
        for field in &record.fields {
            let items = || [record.items.as_slice(), &[field.item]].concat();
            problems.extend(CellReader::problems(field).into_iter().map(|message| (items(), message)));
        }
    }
    problems
}
