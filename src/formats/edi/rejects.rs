//! Rejected segments as they stood, inside their own headers and new trailers.

use std::io;
use std::sync::Arc;

use super::envelope::{Envelopes, Level, Role};
use super::segment::Segments;
use super::writer::Pen;
use super::{Syntax, charset};
use crate::formats::text::{self, Position, TextOutput};
use crate::formats::{Batch, Layout, Node, RejectsWriter};
use crate::map::{Edi, SegmentBreak, Standard};
use crate::value::Text;

pub struct EdiRejects {
    standard: Standard,
    encoding: String,
    fallback: Syntax,
    /// Reads what is kept, in the syntax of the open interchange.
    segments: Segments,
    pen: Pen,
    /// Each with the text of its header.
    envelopes: Envelopes<String>,
    preamble: Option<Arc<str>>,
    output: Option<TextOutput>,
    /// The open message is itself at fault, maybe by its trailer, so it keeps that one.
    keeps_trailer: bool,
    /// No record of the open message is in a later batch.
    is_whole: bool,
    layout: Arc<Layout>,
}

const START: Position = Position { offset: 0, line: 1 };

impl EdiRejects {
    pub fn new(standard: Standard, settings: &Edi, layout: &Arc<Layout>) -> io::Result<Self> {
        let fallback = Syntax::of_settings(standard, settings).map_err(io::Error::other)?;
        Ok(Self {
            standard,
            encoding: settings.encoding.clone(),
            fallback,
            segments: Segments::new(standard, fallback),
            pen: Pen::new(standard, fallback, SegmentBreak::Lf),
            envelopes: Envelopes::default(),
            preamble: None,
            output: None,
            keeps_trailer: false,
            is_whole: false,
            layout: Arc::clone(layout),
        })
    }

    fn copy(&self, text: &str, out: &mut Vec<u8>) {
        out.extend(text[self.segments.range.clone()].bytes().chain([b'\n']));
    }

    fn open(&mut self, level: Level, text: &str, out: &mut Vec<u8>) {
        let reference = Text::new(self.segments.text(text, level.reference(self.standard)).trim());
        self.envelopes.open(level, reference, text[self.segments.range.clone()].into());
        self.copy(text, out);
    }

    /// Closes the envelopes that `preamble` lacks, and opens those that it adds.
    fn enter(&mut self, preamble: &str, out: &mut Vec<u8>) -> io::Result<()> {
        self.segments = Segments::new(self.standard, self.fallback);
        let (mut at, mut advice, mut is_same, mut inner) = (START, "", true, Some(Level::Interchange));
        while self.segments.next(preamble, true, &mut at).map_err(io::Error::other)? {
            let raw = &preamble[self.segments.range.clone()];
            let Role::Header(level) = self.segments.role else {
                advice = raw;
                continue;
            };
            is_same &= level < Level::Message && self.envelopes.get(level).is_some_and(|open| open.data == raw);
            if !is_same {
                self.pen.close_from(inner.unwrap_or(level), &mut self.envelopes, out)?;
                self.pen = Pen::new(self.standard, self.segments.context().syntax, SegmentBreak::Lf);
                out.extend(std::mem::take(&mut advice).bytes().filter(|_| inner == Some(Level::Interchange)));
                self.open(level, preamble, out);
            }
            inner = Level::ALL.get(level as usize + 1).copied();
        }
        inner.map_or(Ok(()), |inner| self.pen.close_from(inner, &mut self.envelopes, out))?;
        // Messages with no interchange around them still need their separators.
        if inner == Some(Level::Interchange) {
            self.pen = Pen::new(self.standard, self.segments.context().syntax, SegmentBreak::Lf);
            out.extend_from_slice(advice.as_bytes());
        }
        Ok(())
    }
}

impl RejectsWriter for EdiRejects {
    fn keep(&mut self, batch: &Batch, node: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let (start, preamble) = (out.len(), batch.preamble_of(node));
        if self.preamble.as_ref().is_none_or(|last| !Arc::ptr_eq(last, preamble)) {
            self.enter(preamble, out)?;
            self.preamble = Some(Arc::clone(preamble));
        }
        // The segments up to the next record's were passed over, and belong with this one.
        let end = batch.nodes.get(node + 1).map_or(batch.text.len(), |next| next.raw.start as usize);
        let (text, first) = (&batch.text[..end], batch.nodes[node].raw.start as usize);
        let mut at = Position { offset: first, ..START };
        let context = self.segments.context();
        while self.segments.next(text, node + 1 < batch.nodes.len() || at.offset == first, &mut at).unwrap_or(false) {
            let is_own = self.segments.range.start == first;
            match self.segments.role {
                Role::Header(Level::Message) if is_own => {
                    self.pen.close_from(Level::Message, &mut self.envelopes, out)?;
                    self.open(Level::Message, text, out);
                    let Node { record, end, .. } = batch.nodes[node];
                    self.is_whole = end != Node::CONTINUES && !self.layout.records[record as usize].children.is_empty();
                    self.keeps_trailer =
                        self.is_whole && batch.faults_in(node..node + 1).iter().any(|fault| fault.field.is_none());
                }
                Role::Data if is_own || node + 1 < batch.nodes.len() || self.is_whole => {
                    self.envelopes.count_segment();
                    self.copy(text, out);
                }
                Role::Trailer(Level::Message) if self.keeps_trailer => {
                    self.envelopes.close(Level::Message);
                    self.copy(text, out);
                    break;
                }
                _ => break,
            }
        }
        self.segments.restore(context);
        let output = self.output.get_or_insert_with(|| {
            let named = text::encoding(charset::of_file(preamble.as_bytes(), &self.encoding));
            let mark = batch.byte_order_mark;
            TextOutput::new(mark.or(named.ok()).unwrap_or(encoding_rs::UTF_8), mark.is_some())
        });
        output.encode(out, start)
    }

    fn finish(&mut self, _: &str, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        self.pen.close_from(Level::Interchange, &mut self.envelopes, out)?;
        self.output.as_mut().map_or(Ok(()), |output| output.encode(out, start))
    }
}
