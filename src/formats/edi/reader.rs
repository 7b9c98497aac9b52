use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::address::Address;
use super::envelope::{Envelope, Envelopes, Level, Role};
use super::fields::SegmentReader;
use super::placing::{Places, nesting};
use super::segment::{Context, Segments};
use super::{Syntax, charset, tag_of};
use crate::formats::choice::{Choice, unchosen};
use crate::formats::text::{self, Pause, Position, Scanner, StreamReader, TextInput};
use crate::formats::tree::TreeBuilder;
use crate::formats::{Batch, Chooser, Fault, Layout, Node, ReadError, Reader};
use crate::map::{Edi, Standard};
use crate::value::{ErrorCode, Text, ValueError, quoted};

#[derive(Clone)]
struct Header {
    /// `None` where the schema leaves it out.
    record: Option<usize>,
    /// The preamble outside it.
    outer: Arc<str>,
}

/// All that must be put back for a tree to be scanned again.
#[derive(Clone)]
struct Progress {
    envelopes: Envelopes<Header>,
    /// The record of the last segment that was placed.
    last: Option<usize>,
    /// The number of segments before this one.
    count: u64,
    /// The UNA and the headers around this segment, as they stand in the file, but for that of a declared message.
    preamble: Arc<str>,
    /// This message is ignored.
    is_passing: bool,
    /// This interchange names another character set than the first, by which the file is decoded.
    is_foreign: bool,
}

struct SegmentScanner {
    standard: Standard,
    settings: Edi,
    encoding: &'static Encoding,
    layout: Arc<Layout>,
    segments: Segments,
    places: Places,
    readers: Vec<SegmentReader>,
    /// For each record, whether it has children, and starts a tree that a batch holds whole.
    is_root: Vec<bool>,
    chooser: Option<Chooser>,
    progress: Progress,
    before_root: (Progress, Context),
    /// The open message's node, while that can still be given a fault.
    message: Option<usize>,
}

pub fn open(
    standard: Standard,
    settings: &Edi,
    layout: &Arc<Layout>,
    path: &Path,
    chooser: Option<Chooser>,
) -> Result<Box<dyn Reader>, ReadError> {
    let (input, encoding) = charset::open(standard, settings, path)?;
    let segments = Segments::new(standard, Syntax::of_settings(standard, settings).map_err(ReadError::Whole)?);
    let (envelopes, preamble, nesting) = (Envelopes::default(), Arc::default(), nesting(standard, layout));
    let progress = Progress { envelopes, last: None, count: 0, preamble, is_passing: false, is_foreign: false };
    let is_root = |record: usize| {
        !nesting.records[record].children.is_empty()
            && nesting.lineage(record).filter(|at| !nesting.records[*at].is_envelope).eq([record])
    };
    let scanner = SegmentScanner {
        standard,
        settings: settings.clone(),
        encoding,
        layout: Arc::clone(layout),
        places: Places::new(standard, layout),
        readers: layout.records.iter().map(SegmentReader::new).collect(),
        is_root: (0..layout.records.len()).map(is_root).collect(),
        chooser,
        before_root: (progress.clone(), segments.context()),
        progress,
        segments,
        message: None,
    };
    Ok(Box::new(StreamReader::new(input, Position { offset: 0, line: 1 }, scanner, &nesting)))
}

impl Scanner for SegmentScanner {
    fn scan(
        &mut self,
        input: &TextInput,
        at: &mut Position,
        tree: &mut TreeBuilder,
        batch: &mut Batch,
    ) -> Result<Pause, ReadError> {
        self.message = None;
        batch.preambles.clear();
        self.set_preamble(Arc::clone(&self.progress.preamble), batch);
        while self.segments.next(input.text(), input.is_complete(), at)? {
            self.add(input.text(), tree, batch)?;
            if tree.is_full(batch) {
                return Ok(Pause::BatchIsFull);
            }
        }
        if !input.is_complete() {
            return Ok(Pause::NeedsText);
        }
        if self.progress.count == 0 {
            return Err(ReadError::Whole("the file has no segment; it may have been cut off".into()));
        }
        self.close_unfinished(Level::Interchange, "the file ends", tree, batch)?;
        Ok(Pause::Ended)
    }

    fn rewind(&mut self, _: &Node) {
        self.progress = self.before_root.0.clone();
        self.segments.restore(self.before_root.1);
    }
}

impl SegmentScanner {
    #[inline]
    fn add(&mut self, text: &Arc<String>, tree: &mut TreeBuilder, batch: &mut Batch) -> Result<(), ReadError> {
        if self.progress.is_foreign && !text[self.segments.range.clone()].is_ascii() {
            let why = "this interchange names another character set than the file's first; split the file";
            return Err(self.error(why.into()));
        }
        match self.segments.role {
            Role::Data => {
                if !self.progress.is_passing && self.place(text, tree, batch)?.is_none() {
                    self.pass_over(text, batch)?;
                }
                self.progress.envelopes.count_segment();
            }
            Role::Header(level) => self.open_envelope(level, text, tree, batch)?,
            Role::Trailer(level) => self.close_envelope(level, text, tree, batch)?,
            Role::Advice => {
                self.close_unfinished(Level::Interchange, "a UNA comes", tree, batch)?;
                self.set_preamble(self.spelled("", text), batch);
                return Ok(());
            }
        }
        self.progress.count += 1;
        Ok(())
    }

    /// Adds the segment as the first record that fits it.
    #[inline(always)]
    fn place(
        &mut self,
        text: &Arc<String>,
        tree: &mut TreeBuilder,
        batch: &mut Batch,
    ) -> Result<Option<usize>, ReadError> {
        let (segments, faults) = (&self.segments, batch.faults.len());
        let records = self.places.after(self.progress.last, segments.code);
        let choice = Choice { layout: &self.layout, tree, chooser: self.chooser.as_mut(), line: segments.line };
        let read = |record: usize, batch: &mut Batch| self.readers[record].read(segments, text, batch);
        let Some(record) = choice.among(records, batch, read)? else { return Ok(None) };
        if self.is_root[record] {
            self.before_root = (self.progress.clone(), segments.context());
        }
        tree.push(batch, record, segments.line, segments.range.clone())?;
        // A file may have all its segments on one line.
        for Fault { error, .. } in &mut batch.faults[faults..] {
            *error = ValueError::new(error.code(), format!("{error} (segment {})", self.progress.count + 1));
        }
        self.progress.last = Some(record);
        Ok(Some(record))
    }

    fn is_ignored(&self, tag: &str) -> bool {
        self.layout.ignore.iter().any(|ignored| ignored == tag)
    }

    fn pass_over(&mut self, text: &str, batch: &mut Batch) -> Result<(), ReadError> {
        let tag = self.segments.tag(text);
        if self.is_ignored(&tag) {
            return Ok(());
        }
        let last = self.progress.last.map(|last| &self.layout.records[last]);
        let after = last.map(|last| format!(" after {}", last.name)).unwrap_or_default();
        let advice = match last {
            Some(last) if tag_of(last) == tag && !last.repeats => ", which does not repeat",
            _ => "; declare it there, or add its tag to `ignore`",
        };
        let raw = quoted(&text[self.segments.range.clone()]);
        self.refuse_message(format!("{raw} has no place{after}{advice}"), batch)
    }

    /// Makes the open message a bad record where that is possible, and else ends the reading.
    fn refuse_message(&self, why: String, batch: &mut Batch) -> Result<(), ReadError> {
        let Some(node) = self.message else { return Err(self.error(why)) };
        // The first cause is the telling one: what follows a stray segment is often out of place because of it.
        if batch.faults_in(node..node + 1).iter().all(|fault| fault.field.is_some()) {
            let place = format!("segment {} on line {}", self.progress.count + 1, self.segments.line);
            let error = ValueError::new(ErrorCode::BadValue, format!("{place}: {why}"));
            let at = batch.faults.partition_point(|fault| fault.node as usize <= node);
            batch.faults.insert(at, Fault { node: node as u32, field: None, error });
        }
        Ok(())
    }

    fn error(&self, why: String) -> ReadError {
        ReadError::At { line: self.segments.line, message: format!("segment {}: {why}", self.progress.count + 1) }
    }

    /// `before`, and this segment with its terminator.
    fn spelled(&self, before: &str, text: &str) -> Arc<str> {
        let line_end = if self.segments.context().syntax.terminator == b'\n' { "\n" } else { "" };
        [before, &text[self.segments.range.clone()], line_end].concat().into()
    }

    fn set_preamble(&mut self, preamble: Arc<str>, batch: &mut Batch) {
        batch.preambles.push((batch.nodes.len() as u32, Arc::clone(&preamble)));
        self.progress.preamble = preamble;
    }

    fn open_envelope(
        &mut self,
        level: Level,
        text: &Arc<String>,
        tree: &mut TreeBuilder,
        batch: &mut Batch,
    ) -> Result<(), ReadError> {
        let tag = level.tags(self.standard).0;
        self.close_unfinished(level, format_args!("another {tag} comes"), tree, batch)?;
        let (outer, first_node) = (Arc::clone(&self.progress.preamble), batch.nodes.len());
        let is_declared = !self.places.after(None, self.segments.code).is_empty();
        if level < Level::Message || !is_declared {
            self.set_preamble(self.spelled(&outer, text), batch);
        }
        let record = self.place(text, tree, batch)?;
        if record.is_none() && is_declared && !(level == Level::Message && self.is_ignored(tag)) {
            return Err(unchosen(self.segments.line, &text[self.segments.range.clone()]));
        }
        if level == Level::Message {
            self.progress.is_passing = record.is_none() && is_declared;
            self.message = record.filter(|record| self.is_root[*record]).map(|_| first_node);
        } else if (level, self.standard) == (Level::Interchange, Standard::Edifact) {
            let named = charset::named(&self.segments.text(text, Address::of(1)), "");
            let is_first = self.progress.count == 0 || named.is_empty() || !self.settings.encoding.is_empty();
            self.progress.is_foreign = !is_first && text::encoding(named).is_ok_and(|own| own != self.encoding);
        }
        let reference = Text::new(self.segments.text(text, level.reference(self.standard)).trim());
        self.progress.envelopes.open(level, reference, Header { record, outer });
        Ok(())
    }

    /// Fails if an envelope at `level` or within it is open at `event`, unless the port goes without checks. A
    /// message that lacks its trailer may lack more, and always fails.
    fn close_unfinished(
        &mut self,
        level: Level,
        event: impl std::fmt::Display,
        tree: &mut TreeBuilder,
        batch: &mut Batch,
    ) -> Result<(), ReadError> {
        while let Some(open) = self.progress.envelopes.innermost_from(level) {
            if self.settings.check_counts || open == Level::Message {
                let reference = self.progress.envelopes.get(open).map(|open| quoted(&open.reference));
                let (noun, trailer) = (open.noun(), open.tags(self.standard).1);
                let what = format!("{noun} {}", reference.unwrap_or_default());
                return Err(self.error(format!("{event} before the {trailer} of {what}, which may be cut off")));
            }
            self.leave(open, tree, batch);
        }
        Ok(())
    }

    fn close_envelope(
        &mut self,
        level: Level,
        text: &str,
        tree: &mut TreeBuilder,
        batch: &mut Batch,
    ) -> Result<(), ReadError> {
        let (header, trailer) = level.tags(self.standard);
        if let Some(inner) = Level::ALL.get(level as usize + 1) {
            self.close_unfinished(*inner, format_args!("{trailer} comes"), tree, batch)?;
        }
        let envelope =
            self.progress.envelopes.get(level).ok_or_else(|| self.error(format!("{trailer} has no {header}")))?;
        if let Some(why) = self.discrepancy(level, envelope, text).filter(|_| self.settings.check_counts) {
            self.refuse_message(format!("{why}; `check_counts: false` reads it all the same"), batch)?;
        }
        self.leave(level, tree, batch);
        Ok(())
    }

    fn discrepancy(&self, level: Level, envelope: &Envelope<Header>, text: &str) -> Option<String> {
        let (header, trailer) = level.tags(self.standard);
        let [count, reference] = [1, 2].map(|element| self.segments.text(text, Address::of(element)));
        if count.trim().parse() != Ok(envelope.count) {
            let (noun, found) = (level.noun(), envelope.count);
            let parts = ["messages or groups", "messages", "segments"][level as usize];
            return Some(format!("{trailer} counts {} {parts}, and the {noun} has {found}", quoted(&count)));
        }
        (reference.trim().trim_start_matches('0') != envelope.reference.trim_start_matches('0')).then(|| {
            let (own, wanted) = (quoted(&reference), quoted(&envelope.reference));
            format!("{trailer} has the reference {own}, and its {header} has {wanted}")
        })
    }

    /// Goes back to the start of the record around the envelope.
    fn leave(&mut self, level: Level, tree: &mut TreeBuilder, batch: &mut Batch) {
        let Some(closed) = self.progress.envelopes.close(level) else { return };
        let records = self.progress.envelopes.iter().filter_map(|(_, open)| open.data.record);
        self.progress.last = records.rev().find(|record| !self.layout.records[*record].children.is_empty());
        tree.close_from(self.progress.last.map_or(0, |around| self.layout.records[around].depth + 1), batch);
        (self.message, self.progress.is_passing) = (None, false);
        let outer = if level == Level::Interchange { Arc::default() } else { closed.data.outer };
        if !Arc::ptr_eq(&outer, &self.progress.preamble) {
            self.set_preamble(outer, batch);
        }
    }
}
