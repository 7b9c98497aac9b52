//! Which bytes of a target's text a cell has. The writer is asked: the text is written again with some cells changed,
//! and compared. So every format is covered, and none has to keep positions while it writes.

use std::ops::Range;

use super::{Cell, Trace};
use crate::engine::database::statements;
use crate::engine::output::{FileSink, Row, Sink};
use crate::engine::preview::{files_of, text_of};
use crate::engine::{TargetRow, TargetSample};
use crate::formats::FieldLayout;
use crate::value::Value;

/// A search settles for the best so far after writing the text this often.
const MOST_WRITINGS: usize = 160;
/// The most bytes that a format makes of one, as in `&quot;`.
const LONGEST_ESCAPE: usize = 6;

/// Text that fills a field, and that neither begins nor ends as its value does.
fn stand_in(field: &FieldLayout, value: &Value) -> Value {
    let shown = field.shown(value);
    let letter = ["Q", "X", "Z"].into_iter().find(|letter| !shown.starts_with(letter) && !shown.ends_with(letter));
    letter.unwrap_or_default().repeat(field.width.unwrap_or(1)).as_str().into()
}

/// The bytes of `text` that `changed` lacks.
fn difference(text: &[u8], changed: &[u8]) -> Option<Range<usize>> {
    let start = text.iter().zip(changed).take_while(|(a, b)| a == b).count();
    let same_end = text[start..].iter().rev().zip(changed[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    (text != changed).then_some(start..text.len() - same_end)
}

struct Search<'a> {
    trace: &'a Trace,
    target: usize,
    text: &'a str,
    at: usize,
    line: Range<usize>,
    writings: usize,
    /// The nearest cell so far, with its distance and its bytes.
    best: Option<(usize, Cell, Range<usize>)>,
}

impl Search<'_> {
    /// `None` where nothing of the bytes is on the line. Of cells that touch the point, an empty one comes last.
    fn distance(&self, span: &Range<usize>) -> Option<usize> {
        let gap = span.start.saturating_sub(self.at).max((self.at + 1).saturating_sub(span.end.max(span.start + 1)));
        (span.start <= self.line.end && span.end >= self.line.start).then_some(2 * gap + usize::from(span.is_empty()))
    }

    fn narrow(&mut self, cells: &[Cell]) {
        if self.writings == MOST_WRITINGS
            || cells.is_empty()
            || self.best.as_ref().is_some_and(|best| best.0 == 0 && best.2.len() <= self.line.len())
        {
            return;
        }
        self.writings += 1;
        let span = match self.trace.written_text(self.target, cells) {
            Some(changed) if let [only] = cells => self.trace.own_bytes(*only, self.text, &changed),
            Some(changed) => difference(self.text.as_bytes(), changed.as_bytes()),
            // A writer may refuse a change, as of an envelope's separators. The other cells are still to be tried.
            None => Some(0..self.text.len()).filter(|_| cells.len() > 1),
        };
        let Some((distance, span)) = span.and_then(|span| Some((self.distance(&span)?, span))) else { return };
        match cells {
            _ if self.best.as_ref().is_some_and(|best| best.0 < distance) => {}
            [only] if self.best.as_ref().is_none_or(|best| (distance, span.len()) < (best.0, best.2.len())) => {
                self.best = Some((distance, *only, span))
            }
            [_] => {}
            _ => {
                let (first, second) = cells.split_at(cells.len() / 2);
                let halves =
                    if self.at.saturating_sub(span.start) < span.len() / 2 { [first, second] } else { [second, first] };
                halves.into_iter().for_each(|half| self.narrow(half));
            }
        }
    }
}

impl Trace {
    /// The bytes of its target's text that a cell has. Those of an empty one may be none, where it would stand.
    pub fn span_of(&self, cell: Cell) -> Option<Range<usize>> {
        self.own_bytes(cell, &self.written_text(cell.target, &[])?, &self.written_text(cell.target, &[cell])?)
    }

    /// A change may also reach a trailer that repeats the value or counts segments. That is left out.
    fn own_bytes(&self, cell: Cell, text: &str, changed: &str) -> Option<Range<usize>> {
        let (span, (row, values)) =
            (difference(text.as_bytes(), changed.as_bytes())?, &self.rows[cell.target][cell.row]);
        let field = &self.plan.schema.layout(self.plan.writings[row.writing as usize].record).fields[cell.field];
        let shown = field.shown(&values[cell.field]).len();
        let is_own = span.len() <= LONGEST_ESCAPE * (shown + 1) + field.width.unwrap_or(0);
        Some(
            text.floor_char_boundary(span.start)..text.ceil_char_boundary(if is_own {
                span.end
            } else {
                span.start + shown
            }),
        )
    }

    /// The cell at byte `at` of a target's text, or else the nearest one within the bytes `line`.
    pub fn cell_at(&self, target: usize, at: usize, line: Range<usize>) -> Option<Cell> {
        let (text, mut files, mut file) = (self.written_text(target, &[])?, indexmap::IndexSet::new(), 0);
        let mut cells = Vec::new();
        for (index, (row, values)) in self.rows[target].iter().enumerate() {
            let writing = &self.plan.writings[row.writing as usize];
            if writing.file_name.is_some() {
                file = files.insert_full(values.last().map(Value::to_string)).0;
            }
            let fields = 0..self.plan.schema.layout(writing.record).fields.len();
            cells.extend(fields.map(|field| (file, Cell { target, row: index, field })));
        }
        // Cells that are neighbours in the text should be so here.
        cells.sort_by_key(|(file, _)| *file);
        let mut search = Search { trace: self, target, text: &text, at, line, writings: 0, best: None };
        search.narrow(&cells.into_iter().map(|(_, cell)| cell).collect::<Vec<_>>());
        search.best.map(|(_, cell, _)| cell)
    }

    /// A target's text, as a preview shows it, with other values in the cells `changed`.
    pub fn written_text(&self, target: usize, changed: &[Cell]) -> Option<String> {
        let (rows, port) = (self.rows.get(target)?, self.plan.map.sources.len() + target);
        let (layout, format) = (&self.plan.schema.ports[port].layout, &self.plan.port(port).format);
        let mut others: Vec<Option<Vec<Value>>> = vec![None; rows.len()];
        for cell in changed {
            let (row, values) = rows.get(cell.row)?;
            let field = layout.records[row.record as usize].fields.get(cell.field)?;
            others[cell.row].get_or_insert_with(|| values.clone())[cell.field] = stand_in(field, &values[cell.field]);
        }
        let mut rows = rows.iter().zip(&others).map(|((row, values), other)| (*row, other.as_ref().unwrap_or(values)));
        if format.database().is_some() {
            let rows = rows.map(|(row, values): (Row, _)| TargetRow::of(&self.plan, row, values)).collect();
            let sample = TargetSample { layout: layout.clone(), rows, ..TargetSample::default() };
            return Some(statements(&self.plan, &self.setup, port, &sample, &self.commands));
        }
        let mut file = FileSink::open(&self.plan, port, None).ok().filter(|_| format.capabilities().has_file)?;
        rows.try_for_each(|(row, values)| file.take(row, values)).ok()?;
        Some(text_of(&files_of(file).ok()?, format))
    }
}
