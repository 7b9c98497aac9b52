use std::path::Path;
use std::sync::Arc;

use super::cell_rules;
use super::header::{self, is_rule};
use super::lines::{self, Line, Lines, START};
use super::record::RecordReader;
use super::tags::Tags;
use crate::formats::cell::SETTLING_ROWS;
use crate::formats::choice::{Choice, unchosen};
use crate::formats::header::HEADER_ROWS;
use crate::formats::text::{Pause, Position, Scanner, StreamReader, TextInput};
use crate::formats::tree::TreeBuilder;
use crate::formats::{Batch, Chooser, Layout, ReadError, Reader};
use crate::map::FixedWidth;

/// The first lines settle the columns' conventions only as far as they lie within this much text.
const SETTLING_BYTES: usize = 16 << 20;

struct LineScanner {
    layout: Arc<Layout>,
    lines: Lines,
    readers: Vec<RecordReader>,
    tags: Tags,
    chooser: Option<Chooser>,
    /// The header line, which a printed report has on every page.
    header: Option<Arc<str>>,
    is_after_header: bool,
}

pub fn open(
    settings: &FixedWidth,
    layout: &Arc<Layout>,
    path: &Path,
    chooser: Option<Chooser>,
) -> Result<Box<dyn Reader>, ReadError> {
    let (mut input, lines) = lines::open(path, settings, 0)?;
    let lines = lines.fitted(input.text(), layout);
    let wanted = HEADER_ROWS + SETTLING_ROWS;
    while input.has_more() && input.text().len() < SETTLING_BYTES && lines.starting(&input, START).nth(wanted).is_none()
    {
        input.advance(0, 1)?;
    }
    let header = header::find(&input, lines, settings, layout)?;
    let (at, rules) = (header.as_ref().map_or(START, |header| header.after), cell_rules(settings));
    let mut scanner = LineScanner {
        layout: Arc::clone(layout),
        lines,
        readers: layout.records.iter().map(|record| RecordReader::new(record, lines, &rules)).collect(),
        tags: Tags::of(layout),
        chooser,
        header: header.map(|header| header.text.into()),
        is_after_header: false,
    };
    for line in lines.starting(&input, at).take(SETTLING_ROWS) {
        let text = &input.text()[line.range];
        scanner.tags.records(text).into_iter().flatten().for_each(|record| scanner.readers[*record].observe(text));
    }
    Ok(Box::new(StreamReader::new(input, at, scanner, layout)))
}

impl LineScanner {
    fn is_page_header(&mut self, raw: &str) -> bool {
        let Some(header) = &self.header else { return false };
        self.is_after_header = raw.trim_start_matches('\x0C') == &**header || (self.is_after_header && is_rule(raw));
        self.is_after_header
    }

    #[inline(always)]
    fn add(
        &mut self,
        line: Line,
        text: &Arc<String>,
        tree: &mut TreeBuilder,
        batch: &mut Batch,
    ) -> Result<(), ReadError> {
        let (raw, number) = (&text[line.range.clone()], line.number);
        if self.is_page_header(raw) {
            return Ok(());
        }
        let records = match self.tags.records(raw) {
            Some([]) => return Ok(()),
            Some(records) => records,
            None => return Err(ReadError::At { line: number, message: self.tags.unknown(raw) }),
        };
        let choice = Choice { layout: &self.layout, tree, chooser: self.chooser.as_mut(), line: number };
        let record = choice.among(records, batch, |record, batch| self.readers[record].read(&line, text, batch))?;
        tree.push(batch, record.ok_or_else(|| unchosen(number, raw))?, number, line.range)
    }
}

impl Scanner for LineScanner {
    fn scan(
        &mut self,
        input: &TextInput,
        at: &mut Position,
        tree: &mut TreeBuilder,
        batch: &mut Batch,
    ) -> Result<Pause, ReadError> {
        batch.preamble = self.header.clone().unwrap_or_default();
        while let Some(line) = self.lines.next(input, at) {
            self.add(line, input.text(), tree, batch)?;
            if tree.is_full(batch) {
                return Ok(Pause::BatchIsFull);
            }
        }
        lines::check_length(input, *at)?;
        Ok(if input.is_complete() { Pause::Ended } else { Pause::NeedsText })
    }
}
