//! EDIFACT and X12: segments of elements, in envelopes that count them.

mod address;
mod charset;
mod envelope;
mod fields;
mod infer;
mod placing;
mod reader;
mod rejects;
mod segment;
mod syntax;
pub(super) mod vocabulary;
mod writer;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use charset::standard_of;
pub(super) use placing::counterparts;
pub use syntax::Syntax;

use self::address::Address;
use self::envelope::Role;
use self::segment::is_tag;
use super::{
    Admission, Chooser, Codec, Inferred, Layout, Misfit, ReadError, Reader, RecordLayout, RejectsWriter, Watch, Writer,
    text,
};
use crate::map::{Dialect, Item, Side, Standard};

impl<const IS_X12: bool> Codec for Dialect<IS_X12> {
    fn reader(
        &self,
        layout: &Arc<Layout>,
        path: &Path,
        chooser: Option<Chooser>,
    ) -> Result<Box<dyn Reader>, ReadError> {
        reader::open(Self::STANDARD, &self.0, layout, path, chooser)
    }

    fn writer(&self, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Box<dyn Writer>> {
        Ok(Box::new(writer::EdiWriter::open(Self::STANDARD, &self.0, layout, existing)?))
    }

    fn admission(&self, layout: &Arc<Layout>) -> Option<Admission> {
        writer::admission(Self::STANDARD, &self.0, layout)
    }

    fn rejects_writer(&self, layout: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>> {
        Ok(Box::new(rejects::EdiRejects::new(Self::STANDARD, &self.0, layout)?))
    }

    fn written_text(&self, bytes: &[u8]) -> Option<String> {
        Some(text::decoded(charset::of_file(bytes, &self.0.encoding), bytes))
    }

    fn misfits(&self, layout: &Layout, side: Side) -> Vec<Misfit> {
        let settings = &self.0;
        let of_settings =
            [Syntax::of_settings(Self::STANDARD, settings).err(), text::encoding(&settings.encoding).err()];
        let of_records = layout.records.iter().flat_map(|record| record_misfits(Self::STANDARD, layout, record, side));
        of_settings.into_iter().flatten().map(|message| (Vec::new(), message)).chain(of_records).collect()
    }

    fn infer(&self, path: &Path, watch: &Watch) -> Result<Inferred, ReadError> {
        infer::infer(Self::STANDARD, &self.0, path, watch)
    }

    fn adapt(&self, records: &mut Vec<Item>) {
        number_segments(records, &mut 0);
    }
}

fn tag_of(record: &RecordLayout) -> &str {
    if record.tag.is_empty() { &record.name } else { &record.tag }
}

fn record_misfits(standard: Standard, layout: &Layout, record: &RecordLayout, side: Side) -> Vec<Misfit> {
    let (tag, role) = (tag_of(record), Role::of(standard, tag_of(record)));
    let parent = record.parent.map(|parent| tag_of(&layout.records[parent]));
    let own = match (role, parent.map(|parent| Role::of(standard, parent))) {
        _ if !is_tag(tag) => {
            Some(format!("`{tag}` is not a segment's tag of two or three capitals or digits; set `tag`"))
        }
        (Role::Trailer(_) | Role::Advice, _) => {
            Some(format!("{tag} is never declared: reading checks it, and writing makes it"))
        }
        (Role::Header(level), Some(above)) if !matches!(above, Role::Header(outer) if outer < level) => {
            Some(format!("{tag} cannot lie inside {}", parent.unwrap_or_default()))
        }
        _ => None,
    };
    let mut misfits: Vec<Misfit> = own.map(|message| (record.items.clone(), message)).into_iter().collect();
    let mut taken = foldhash::HashMap::default();
    for field in &record.fields {
        let message = match Address::parse(&field.path).map(|address| taken.insert(address, &field.name)) {
            None => format!(
                "the `path` of a segment's field is a place such as \"3\", \"2.1\" or \"1[2].1\", not `{}`",
                field.path
            ),
            Some(Some(other)) if side == Side::Target => format!("{other} is also written at {}", field.path),
            Some(_) => continue,
        };
        misfits.push((record.items_of(field), message));
    }
    misfits
}

/// Makes each record a segment of the users' own range, with its fields as its elements.
fn number_segments(items: &mut [Item], count: &mut usize) {
    let mut element = 0;
    for item in items {
        match item {
            Item::Field(field) => {
                element += 1;
                field.path = element.to_string();
            }
            Item::Record(record) => {
                *count += 1;
                record.tag = format!("Z{:02}", *count % 100);
                number_segments(&mut record.items, count);
            }
        }
    }
}
