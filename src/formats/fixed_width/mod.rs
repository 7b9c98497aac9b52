//! Records whose fields stand at fixed columns.

mod breaks;
mod header;
mod infer;
mod kinds;
mod lines;
mod measure;
mod nacha;
mod reader;
mod record;
mod rejects;
mod ruler;
mod seams;
mod tags;
mod writer;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use infer::is_fixed_width;
pub use measure::Measure;
pub use ruler::{SampleLine, sample_lines};

use super::cell::CellRules;
use super::codec::text_problems;
use super::{
    Admission, Chooser, Codec, FieldLayout, Inferred, Layout, Misfit, ReadError, Reader, RecordLayout, RejectsWriter,
    Watch, Writer, choice, text,
};
use crate::map::{Alignment, FixedWidth, Item, Side};
use crate::value::spelling::DecimalMark;

/// Bounds the padding that a slip of the keyboard can ask for.
const MAX_WIDTH: usize = 1 << 20;
/// The width of a field that was copied from a format without widths.
const FIRST_WIDTH: usize = 40;

impl Codec for FixedWidth {
    fn reader(
        &self,
        layout: &Arc<Layout>,
        path: &Path,
        chooser: Option<Chooser>,
    ) -> Result<Box<dyn Reader>, ReadError> {
        reader::open(self, layout, path, chooser)
    }

    fn writer(&self, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Box<dyn Writer>> {
        Ok(Box::new(writer::FixedWriter::open(self, layout, existing)?))
    }

    fn admission(&self, layout: &Arc<Layout>) -> Option<Admission> {
        Some(writer::admission(self, layout))
    }

    fn rejects_writer(&self, _: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>> {
        Ok(Box::new(rejects::FixedRejects::new(self)?))
    }

    fn written_text(&self, bytes: &[u8]) -> Option<String> {
        Some(text::decoded(&self.encoding, bytes))
    }

    fn misfits(&self, layout: &Layout, side: Side) -> Vec<Misfit> {
        let mut misfits: Vec<Misfit> =
            text_problems(&self.encoding, self.decimal).map(|message| (Vec::new(), message)).collect();
        if side == Side::Source {
            misfits.extend(choice::rivals(layout));
        } else if self.header && layout.records.len() > 1 {
            misfits.push((Vec::new(), "a `header` can name the fields of only one record type".into()));
        }
        let measure = Measure::of_settings(self);
        for record in &layout.records {
            if !record.fields.is_empty() && record_length(record).is_some_and(|all| all < measure.width(&record.tag)) {
                misfits.push((record.items.clone(), "the `tag` is part of the fields, and is longer than they".into()));
            }
            for (index, field) in record.fields.iter().enumerate() {
                let title = (self.header && side == Side::Target).then(|| measure.width(&field.path));
                let message = field_misfit(field, index + 1 == record.fields.len(), title);
                misfits.extend(message.map(|message| (record.items_of(field), message)));
            }
        }
        misfits
    }

    fn infer(&self, path: &Path, watch: &Watch) -> Result<Inferred, ReadError> {
        infer::infer(path, self, watch)
    }

    fn adapt(&self, records: &mut Vec<Item>) {
        for item in records {
            match item {
                Item::Record(record) => self.adapt(&mut record.items),
                Item::Field(field) => _ = field.width.get_or_insert(FIRST_WIDTH.max(field.name.len() + 1)),
            }
        }
    }
}

/// `title` is the width of its name, where a header is written.
fn field_misfit(field: &FieldLayout, is_last: bool, title: Option<usize>) -> Option<String> {
    Some(match (field.width, field.pad) {
        (None, _) if !is_last => "the field needs a `width`; only the last may go to the end of the line".into(),
        (Some(width), _) if !(1..=MAX_WIDTH).contains(&width) => format!("the `width` must be from 1 to {MAX_WIDTH}"),
        (Some(width), _) if title.is_some_and(|title| title > width) => {
            format!("the name is wider than {width}, so the header cannot hold it; give the field a shorter `path`")
        }
        (_, Some(pad)) if pad != ' ' && !pad.is_ascii_graphic() => "the `pad` must be a visible ASCII character".into(),
        (_, Some('0')) if field.align == Some(Alignment::Left) => {
            "zeros after a value would change it, so the `pad` '0' cannot go with `align: Left`".into()
        }
        _ => return None,
    })
}

/// `None` where the last field goes to the end of the line.
fn record_length(record: &RecordLayout) -> Option<usize> {
    record.fields.iter().try_fold(0, |sum: usize, field| sum.checked_add(field.width?))
}

fn cell_rules(settings: &FixedWidth) -> CellRules {
    CellRules { decimal: settings.decimal.and_then(DecimalMark::from_char), ..CellRules::default() }
}
