//! Comma-separated values and their kin.

mod infer;
mod lanes;
mod marks;
mod opening;
mod reader;
mod record;
mod rejects;
mod row;
mod scan;
mod shape;
mod tile;
mod writer;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub(super) use rejects::header_of;

use super::cell::CellRules;
use super::codec::text_problems;
use super::{
    Admission, Chooser, Codec, Inferred, Layout, Misfit, ReadError, Reader, RejectsWriter, Watch, Writer, text,
};
use crate::limits::MAX_ROW_BYTES;
use crate::map::{Delimited, Side};
use crate::value::spelling::DecimalMark;
use reader::DelimitedReader;
use rejects::DelimitedRejects;
use scan::Dialect;
use writer::DelimitedWriter;

impl Codec for Delimited {
    fn reader(
        &self,
        layout: &Arc<Layout>,
        path: &Path,
        chooser: Option<Chooser>,
    ) -> Result<Box<dyn Reader>, ReadError> {
        Ok(Box::new(DelimitedReader::open(self, layout, path, chooser)?))
    }

    fn writer(&self, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Box<dyn Writer>> {
        Ok(Box::new(DelimitedWriter::open(self, layout, existing)?))
    }

    fn admission(&self, _: &Arc<Layout>) -> Option<Admission> {
        text::admission(&self.encoding)
    }

    fn rejects_writer(&self, _: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>> {
        Ok(Box::new(DelimitedRejects::new(self)?))
    }

    fn written_text(&self, bytes: &[u8]) -> Option<String> {
        Some(text::decoded(&self.encoding, bytes))
    }

    fn misfits(&self, layout: &Layout, side: Side) -> Vec<Misfit> {
        misfits(self, layout, side)
    }

    fn infer(&self, path: &Path, watch: &Watch) -> Result<Inferred, ReadError> {
        infer::infer(path, self, watch)
    }
}

fn dialect(settings: &Delimited, delimiter: char) -> Dialect {
    Dialect { delimiter, quote: settings.quote as u8 }
}

fn has_header(settings: &Delimited, layout: &Layout) -> bool {
    settings.header && layout.records.len() == 1
}

fn cell_rules(settings: &Delimited, delimiter: char) -> CellRules {
    let decimal = settings.decimal.and_then(DecimalMark::from_char);
    CellRules { decimal, null: settings.null.clone(), points_may_group: delimiter == ';' }
}

/// What is wrong with the settings, whatever the schema.
fn setting_problems(settings: &Delimited) -> Vec<String> {
    let is_reserved = |letter: char| matches!(letter, '\n' | '\r' | '\0');
    let quote = settings.quote;
    let checks = [
        (settings.delimiter.is_some_and(is_reserved), "the `delimiter` cannot be a line end or NUL"),
        (settings.delimiter == Some(quote), "the `delimiter` and the `quote` must differ"),
        (
            !quote.is_ascii() || is_reserved(quote) || quote == ' ' || quote.is_alphanumeric(),
            "the `quote` must be an ASCII sign such as \" or '",
        ),
        (settings.delimiter.is_none() && quote == ',', "a comma as the `quote` needs another `delimiter`"),
    ];
    let failed = checks.into_iter().filter(|(fails, _)| *fails).map(|(_, message)| message.to_owned());
    failed.chain(text_problems(&settings.encoding, settings.decimal)).collect()
}

fn check_settings(settings: &Delimited) -> io::Result<()> {
    setting_problems(settings).into_iter().next().map_or(Ok(()), |problem| Err(io::Error::other(problem)))
}

fn misfits(settings: &Delimited, layout: &Layout, side: Side) -> Vec<Misfit> {
    let mut problems: Vec<_> = setting_problems(settings).into_iter().map(|message| (Vec::new(), message)).collect();
    if side == Side::Source {
        problems.extend(super::choice::rivals(layout));
    } else if !layout.records.is_empty() && layout.records.iter().all(|own| own.fields.is_empty() && own.tag.is_empty())
    {
        problems.push((Vec::new(), "the target has no field, so its file would be empty".into()));
    }
    problems
}
