//! A rejects file is a copy of the source without the records that were not rejected. So it keeps the DOCTYPE, the
//! namespaces, and whatever stands around and after a rejected record.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::compiled;
use super::pattern::{Pattern, Slot};
use super::scan::{NEXT_DOCUMENT, Scanner, Token};
use super::syntax::is_blank;
use super::walk::{Content, Visitor, Walk};
use super::window::Window;
use super::writer::{XmlWriter, declaration};
use crate::formats::text::TextOutput;
use crate::formats::{Batch, Layout, RejectsWriter, Writer};
use crate::map::Xml;

/// Once this much waits to be written, undeclared elements outside the repeating records are left out.
const MAX_WAITING_BYTES: usize = 8 << 20;

pub struct XmlRejects {
    layout: Arc<Layout>,
    pattern: Pattern,
    output: TextOutput,
    copy: Option<Copy>,
    /// The numbers in their file of the last record that was kept and of its ancestors, outermost first.
    lineage: Vec<u64>,
}

/// A source file that is being copied.
struct Copy {
    path: Arc<Path>,
    walk: Walk,
    count: Count,
    /// The depth of the element that is being left out.
    omitted: Option<usize>,
}

#[derive(Default)]
struct Count {
    records: u64,
    open: Vec<usize>,
}

impl Visitor for Count {
    const WANTS_EVERY_TOKEN: bool = true;

    fn open(&mut self, record: usize, _: &mut Scanner) {
        self.records += 1;
        self.open.push(record);
    }

    fn value(&mut self, _: Slot, _: Content) -> Result<(), String> {
        Ok(())
    }

    fn close(&mut self, _: usize, _: u64) {
        self.open.pop();
    }
}

impl XmlRejects {
    pub fn new(settings: &Xml, layout: &Arc<Layout>) -> io::Result<Self> {
        let pattern = compiled(settings, Pattern::of(settings, layout))?;
        let output = TextOutput::open(&settings.encoding, false, "\n", None)?;
        Ok(Self { layout: Arc::clone(layout), pattern, output, copy: None, lineage: Vec::new() })
    }

    /// Copies up to the start tag of the record with this number, or else to the end, leaving out other records.
    fn copy_to(&mut self, wanted: Option<u64>, out: &mut Vec<u8>) -> io::Result<()> {
        let Some(Copy { walk, count, omitted, .. }) = &mut self.copy else { return Ok(()) };
        // Where the indentation before the next tag begins, and where the outermost open undeclared element does.
        let (mut indent, mut undeclared) = (out.len(), None);
        while wanted.is_none_or(|wanted| count.records <= wanted) {
            let before = count.records;
            let token = walk.step(&self.pattern, count).map_err(io::Error::other)?;
            let (source, depth) = (walk.scanner.source(), walk.scanner.depth());
            if token == Token::Ended {
                break;
            }
            if let Some(from) = *omitted {
                *omitted = (depth >= from).then_some(from);
                continue;
            }
            undeclared = undeclared.or(Some((depth, indent))).filter(|_| walk.is_in_undeclared());
            let is_in_envelope = || count.open.iter().all(|record| !self.layout.records[*record].repeats);
            let omission = if count.records > before && wanted != Some(before) && depth > 1 {
                Some((depth, indent))
            } else {
                undeclared.filter(|_| out.len() > MAX_WAITING_BYTES && is_in_envelope())
            };
            if let Some((depth, start)) = omission {
                out.truncate(start);
                (*omitted, indent, undeclared) = (Some(depth), start, None);
            } else if !(token == Token::Other && source.split_ascii_whitespace().next() == Some("<?xml")) {
                out.extend_from_slice(source.as_bytes());
                if token != Token::Text || !is_blank(source) {
                    indent = out.len();
                }
            }
        }
        Ok(())
    }

    fn begin(&mut self, path: &Arc<Path>, out: &mut Vec<u8>) -> io::Result<()> {
        self.copy_to(None, out)?;
        let lead = if self.copy.is_some() { NEXT_DOCUMENT.into() } else { declaration(&self.pattern.settings) };
        out.extend_from_slice(lead.as_bytes());
        let window = Window::open(path, &self.pattern.settings.encoding).map_err(io::Error::other)?;
        self.copy =
            Some(Copy { path: Arc::clone(path), walk: Walk::new(window), count: Count::default(), omitted: None });
        Ok(())
    }
}

impl RejectsWriter for XmlRejects {
    fn keep(&mut self, batch: &Batch, node: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let Some((path, before)) = &batch.origin else { return Ok(()) };
        let (start, number) = (out.len(), before + node as u64);
        self.lineage.truncate(self.layout.records[batch.nodes[node].record as usize].depth);
        // A source that is walked again may go back.
        if self.copy.as_ref().is_none_or(|copy| copy.path != *path || copy.count.records > number) {
            self.begin(path, out)?;
            self.lineage.clone().into_iter().try_for_each(|ancestor| self.copy_to(Some(ancestor), out))?;
        }
        self.lineage.push(number);
        self.copy_to(Some(number), out)?;
        self.output.encode(out, start)
    }

    fn finish(&mut self, _: &str, out: &mut Vec<u8>) -> io::Result<()> {
        if self.copy.is_none() {
            return XmlWriter::open(&self.pattern.settings, &self.layout)?.finish(out);
        }
        let start = out.len();
        self.copy_to(None, out)?;
        self.output.encode(out, start)
    }
}
