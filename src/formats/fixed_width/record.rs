//! Turns one line into the values of one record.

use std::ops::Range;
use std::sync::Arc;

use super::lines::{Line, Lines, is_blank};
use super::{Measure, record_length};
use crate::formats::cell::{CellReader, CellRules, Unsettled};
use crate::formats::{Batch, FieldLayout, RecordLayout};
use crate::map::Alignment;
use crate::value::{Type, Value, quoted};

struct Column {
    field: FieldLayout,
    reader: CellReader,
    /// What is trimmed beside spaces, before and after the value.
    pads: [u8; 2],
}

impl Column {
    fn new(field: &FieldLayout, index: usize, rules: &CellRules) -> Self {
        let kind = field.kind.unwrap_or(Type::Text);
        // Digits are never taken for padding: they do a number no harm, and may belong to a code.
        let pad = field.pad.filter(|pad| pad.is_ascii() && !pad.is_ascii_digit()).map_or(b' ', |pad| pad as u8);
        let is_right = field.align.map_or(kind.is_number(), |align| align == Alignment::Right);
        let pads = if is_right { [pad, b' '] } else { [b' ', pad] };
        Self { field: field.clone(), reader: CellReader::new(field, index, rules), pads }
    }

    #[inline(always)]
    fn trimmed(&self, bytes: &[u8], Range { mut start, mut end }: Range<usize>) -> Range<usize> {
        while end - start >= 8 && bytes[end - 8..end] == *b"        " {
            end -= 8;
        }
        // Some programs fill a field with NUL.
        while end > start && (matches!(bytes[end - 1], b' ' | 0) || bytes[end - 1] == self.pads[1]) {
            end -= 1;
        }
        while start < end && (bytes[start] == b' ' || bytes[start] == self.pads[0]) {
            start += 1;
        }
        start..end
    }

    /// Whether `part`, with which a line ends early, is the start of a value that reaches the field's right edge.
    fn is_cut(&self, part: &str, is_unfinished: bool) -> bool {
        let field = &self.field;
        let is_padded_number = field.kind.is_some_and(Type::is_number) && part.starts_with([' ', '0']);
        let goes_right = field.implied.is_some() || field.pad == Some('0') || (is_unfinished && is_padded_number);
        !is_blank(part) && field.align.map_or(goes_right, |align| align == Alignment::Right)
    }
}

pub struct RecordReader {
    columns: Vec<Column>,
    length: Option<usize>,
    measure: Measure,
    is_unbroken: bool,
    /// Where each field lies in the line that was cut last.
    bounds: Vec<Range<usize>>,
}

impl RecordReader {
    pub fn new(record: &RecordLayout, lines: Lines, rules: &CellRules) -> Self {
        Self {
            columns: record.fields.iter().enumerate().map(|(index, field)| Column::new(field, index, rules)).collect(),
            length: record_length(record),
            measure: lines.measure,
            is_unbroken: lines.unbroken.is_some(),
            bounds: Vec::new(),
        }
    }

    /// Finds the fields in `text`, and returns what is wrong with it as a whole.
    fn cut(&mut self, text: &str, is_unfinished: bool) -> Option<String> {
        let (measure, mut start, mut misshape) = (self.measure, 0, None);
        self.bounds.clear();
        for column in &self.columns {
            let (rest, name) = (&text[start..], &column.field.name);
            let (length, taken) = column.field.width.map_or((rest.len(), 0), |width| measure.take(rest, width));
            self.bounds.push(column.trimmed(text.as_bytes(), start..start + length));
            start += length;
            let Some(width) = column.field.width.filter(|width| taken != *width && misshape.is_none()) else {
                continue;
            };
            misshape = match () {
                () if taken > width => Some(format!("{name} ends inside a character; is the `unit` Characters?")),
                () if self.is_unbroken || column.is_cut(rest, is_unfinished) => {
                    Some(format!("the record is cut off in {name}, after {}", measure.counted(measure.width(text))))
                }
                () if length > 0 && text.contains('\t') => {
                    Some("the line is short and holds a tab, which has no width; replace tabs with spaces".into())
                }
                () => None,
            };
        }
        let length = self.length.filter(|_| !self.columns.is_empty() && !is_blank(&text[start..]));
        misshape.or_else(|| {
            let (length, extra) = (length?, quoted(text[start..].trim()));
            let found = measure.counted(measure.width(text.trim_end()));
            let advice = "a last field with no `width` takes the rest of a line";
            Some(format!("the line has {found}, and the fields take {length}: {extra} has no field; {advice}"))
        })
    }

    pub fn cells<'a>(&'a mut self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.cut(text, false);
        self.bounds.iter().map(|range| &text[range.clone()])
    }

    /// Whether the fields that have a type find values of it in `text`.
    pub fn holds_values(&mut self, text: &str) -> bool {
        self.cut(text, false);
        let cells = self.columns.iter().zip(&self.bounds).map(|(column, range)| (column, &text[range.clone()]));
        let is_typed = |column: &Column| column.field.kind.is_some_and(|kind| kind != Type::Text);
        let mut typed = cells.filter(|(column, cell)| is_typed(column) && !cell.is_empty()).peekable();
        typed.peek().is_some() && typed.all(|(column, cell)| column.reader.could_read(cell))
    }

    pub fn observe(&mut self, text: &str) {
        if self.cut(text, false).is_none() {
            let cells = self.columns.iter_mut().zip(&self.bounds);
            cells.for_each(|(column, range)| column.reader.observe(&text[range.clone()]));
        }
    }

    /// Adds the record's values and faults to `batch`. `text` is what `line` lies in.
    #[inline(always)]
    pub fn read(&mut self, line: &Line, text: &Arc<String>, batch: &mut Batch) -> Result<(), Unsettled> {
        let bytes = text.as_bytes();
        if self.length != Some(line.range.len()) || !self.measure.is_plain(&bytes[line.range.clone()]) {
            return self.read_with_care(line, text, batch);
        }
        let (mut start, mut outcome) = (line.range.start, Ok(()));
        for column in &mut self.columns {
            let end = start + column.field.width.unwrap_or(0);
            let range = column.trimmed(bytes, start..end);
            if let Err(unsettled) = column.reader.push_slice(text, range, batch) {
                outcome = outcome.and(Err(unsettled));
            }
            start = end;
        }
        outcome
    }

    #[inline(never)]
    fn read_with_care(&mut self, line: &Line, text: &Arc<String>, batch: &mut Batch) -> Result<(), Unsettled> {
        let (raw, offset) = (&text[line.range.clone()], line.range.start);
        if let Some(message) = self.cut(raw, line.is_unfinished) {
            // The fields may be out of place, so their types would only add false faults.
            let cells = self.bounds.iter().map(|range| &raw[range.clone()]);
            batch.values.extend(cells.map(|cell| if cell.is_empty() { Value::Null } else { cell.into() }));
            batch.add_fault(None, message);
            return Ok(());
        }
        let mut outcome = Ok(());
        for (column, range) in self.columns.iter_mut().zip(&self.bounds) {
            outcome = outcome.and(column.reader.push_slice(text, offset + range.start..offset + range.end, batch));
        }
        outcome
    }
}
