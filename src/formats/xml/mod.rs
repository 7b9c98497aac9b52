//! XML 1.0 with namespaces.
//!
//! Reading: `window` decodes, `scan` finds tokens, `walk` matches them with the `pattern`, and `build` makes batches.
//! Writing: `writer` follows the `template`. Inference: `infer` makes a schema of a `survey`.

mod absence;
mod adapt;
mod admit;
mod build;
mod entities;
mod infer;
mod path;
mod pattern;
mod pen;
mod reader;
mod rejects;
mod scan;
mod survey;
mod syntax;
mod template;
mod walk;
mod window;
mod writer;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub(super) use syntax::find_special;
pub(super) use window::declared_encoding;

use super::codec::text_problems;
use super::{
    Admission, Chooser, Codec, Inferred, Layout, Member, Misfit, ReadError, Reader, RejectsWriter, Watch, Writer, text,
};
use crate::map::{Item, Side, Xml};
use crate::value::quoted;
use crate::value::spelling::DecimalMark;
use syntax::XML_NAMESPACE;

impl Codec for Xml {
    fn reader(&self, layout: &Arc<Layout>, path: &Path, _: Option<Chooser>) -> Result<Box<dyn Reader>, ReadError> {
        Ok(Box::new(reader::XmlReader::open(self, layout, path)?))
    }

    fn writer(&self, layout: &Arc<Layout>, _: Option<&Path>) -> io::Result<Box<dyn Writer>> {
        Ok(Box::new(writer::XmlWriter::open(self, layout)?))
    }

    fn admission(&self, layout: &Arc<Layout>) -> Option<Admission> {
        Some(admit::admission(self, layout))
    }

    fn rejects_writer(&self, layout: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>> {
        Ok(Box::new(rejects::XmlRejects::new(self, layout)?))
    }

    fn written_text(&self, bytes: &[u8]) -> Option<String> {
        Some(text::decoded(&self.encoding, bytes))
    }

    fn misfits(&self, layout: &Layout, side: Side) -> Vec<Misfit> {
        let of_schema = match side {
            Side::Source => pattern::Pattern::of(self, layout).err(),
            Side::Target => template::Template::of(self, layout).err(),
        };
        setting_problems(self)
            .into_iter()
            .map(|message| (Vec::new(), message))
            .chain(of_schema.unwrap_or_default())
            .collect()
    }

    fn infer(&self, path: &Path, watch: &Watch) -> Result<Inferred, ReadError> {
        infer::infer(path, self, watch)
    }

    fn adapt(&self, records: &mut Vec<Item>) {
        adapt::adapt(records);
    }
}

/// Whether the file begins with a declaration, or with a tag and soon has the end of an element.
pub(super) fn is_xml(path: &Path) -> bool {
    window::Window::open(path, "").is_ok_and(|window| {
        let start = window.text.trim_start();
        start.starts_with("<?xml") || start.starts_with('<') && (start.contains("</") || start.contains("/>"))
    })
}

fn decimal_mark(settings: &Xml) -> Option<DecimalMark> {
    settings.decimal.and_then(DecimalMark::from_char)
}

fn setting_problems(settings: &Xml) -> Vec<String> {
    let namespace_problem = |(prefix, namespace): (&String, &String)| {
        let cause = match prefix.as_str() {
            _ if syntax::forbidden_character(namespace).is_some() => "has a namespace that XML cannot hold",
            "" => return None,
            _ if !syntax::is_name(prefix) => "is not a name that XML allows",
            _ if namespace.is_empty() => "needs its namespace",
            _ if prefix == "xmlns" || (prefix == "xml") != (namespace == XML_NAMESPACE) => {
                "is reserved, or its namespace is"
            }
            _ => return None,
        };
        Some(format!("the prefix {} {cause}", quoted(prefix)))
    };
    let of_namespaces = settings.namespaces.iter().filter_map(namespace_problem);
    of_namespaces.chain(text_problems(&settings.encoding, settings.decimal)).collect()
}

/// A pattern or a template, or else the first thing that is wrong with it or with the settings.
fn compiled<T>(settings: &Xml, outcome: Result<T, Vec<Misfit>>) -> io::Result<T> {
    let problem = setting_problems(settings).into_iter().next();
    let outcome = outcome.map_err(|misfits| misfits.into_iter().next().unwrap_or_default().1);
    problem.map_or(outcome, Err).map_err(io::Error::other)
}

/// Those of a record, or with none the top-level records.
fn members(layout: &Layout, record: Option<usize>) -> impl Iterator<Item = Member> {
    let (own, top) = record.map_or((&[][..], &layout.top[..]), |record| (&layout.records[record].members[..], &[][..]));
    own.iter().copied().chain(top.iter().copied().map(Member::Record))
}

fn field_misfit(layout: &Layout, record: usize, field: usize, message: String) -> Misfit {
    let record = &layout.records[record];
    (record.items_of(&record.fields[field]), message)
}
