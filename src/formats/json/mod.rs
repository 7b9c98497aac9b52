//! JSON, as one document or a record a line.

mod field;
mod infer;
mod keys;
mod misfits;
mod reader;
mod rejects;
mod scan;
mod scout;
mod spell;
mod stream;
mod survey;
mod tree;
mod walk;
mod writer;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use keys::path_step;

use super::{
    Admission, Chooser, Codec, Inferred, Layout, Misfit, ReadError, Reader, RejectsWriter, Watch, Writer, text,
};
use crate::map::{Format, Item, Json, JsonLines, Record, Side};
use crate::value::{ErrorCode, Value, ValueError, quoted};

/// What the two formats' settings come to.
#[derive(Clone, Copy)]
struct Dialect<'a> {
    encoding: &'a str,
    is_lines: bool,
    is_indented: bool,
}

trait Settings {
    fn dialect(&self) -> Dialect<'_>;
    fn format(&self) -> Format;
}

impl Settings for Json {
    fn dialect(&self) -> Dialect<'_> {
        Dialect { encoding: &self.encoding, is_lines: false, is_indented: !self.compact }
    }

    fn format(&self) -> Format {
        Format::Json(self.clone())
    }
}

impl Settings for JsonLines {
    fn dialect(&self) -> Dialect<'_> {
        Dialect { encoding: &self.encoding, is_lines: true, is_indented: false }
    }

    fn format(&self) -> Format {
        Format::JsonLines(self.clone())
    }
}

impl<S: Settings> Codec for S {
    fn reader(
        &self,
        layout: &Arc<Layout>,
        path: &Path,
        chooser: Option<Chooser>,
    ) -> Result<Box<dyn Reader>, ReadError> {
        Ok(Box::new(reader::JsonReader::open(self.dialect(), layout, path, chooser)?))
    }

    fn writer(&self, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Box<dyn Writer>> {
        Ok(Box::new(writer::JsonWriter::open(self.dialect(), layout, existing)?))
    }

    fn admission(&self, layout: &Arc<Layout>) -> Option<Admission> {
        let encodable = text::admission(self.dialect().encoding);
        let key_fields: Vec<_> = layout.records.iter().map(keys::key_field).collect();
        let has_raw = layout.records.iter().flat_map(|record| &record.fields).any(|field| field.raw);
        if !has_raw && key_fields.iter().all(Option::is_none) {
            return encodable;
        }
        let layout = Arc::clone(layout);
        Some(Box::new(move |record, field, value| {
            if value.is_null() && key_fields[record] == Some(field) {
                return Err(ValueError::new(ErrorCode::BadValue, "the key of an object's member cannot be Null"));
            }
            if let Value::Text(json) = value
                && layout.records[record].fields[field].raw
                && !json.is_empty()
                && let Err(why) = scan::check(json)
            {
                let message = format!("the field is `raw`, and {} is not JSON: {why}", quoted(json));
                return Err(ValueError::new(ErrorCode::BadValue, message));
            }
            encodable.iter().try_for_each(|admit| admit(record, field, value))
        }))
    }

    fn rejects_writer(&self, layout: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>> {
        Ok(Box::new(rejects::JsonRejects::new(self.dialect(), layout)?))
    }

    fn written_text(&self, bytes: &[u8]) -> Option<String> {
        Some(text::decoded(self.dialect().encoding, bytes))
    }

    fn misfits(&self, layout: &Layout, side: Side) -> Vec<Misfit> {
        misfits::misfits(self.dialect(), layout, side)
    }

    fn infer(&self, path: &Path, watch: &Watch) -> Result<Inferred, ReadError> {
        let (is_lines, records) = infer::infer(path, self.dialect(), watch)?;
        let encoding = self.dialect().encoding.into();
        let format = match is_lines {
            _ if is_lines == self.dialect().is_lines => self.format(),
            true => Format::JsonLines(JsonLines { encoding }),
            false => Format::Json(Json { encoding, ..Json::default() }),
        };
        Ok(Inferred { format, records, questions: Vec::new() })
    }

    fn adapt(&self, records: &mut Vec<Item>) {
        if records.len() > 1 && !self.dialect().is_lines {
            *records =
                vec![Item::Record(Record { repeats: false, ..Record::new("Document", std::mem::take(records)) })];
        }
        escape_names(records);
    }
}

/// Gives a path to each item whose name would be read as something other than one key.
fn escape_names(items: &mut [Item]) {
    for item in items {
        let step = Some(path_step(item.name())).filter(|step| step != item.name());
        let path = match item {
            Item::Field(field) => &mut field.path,
            Item::Record(record) => {
                escape_names(&mut record.items);
                &mut record.path
            }
        };
        if path.is_empty() {
            *path = step.unwrap_or_default();
        }
    }
}
