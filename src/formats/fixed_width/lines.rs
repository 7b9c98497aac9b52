//! Cuts text into records: at line ends, or by length where the file has none.

use std::ops::Range;
use std::path::Path;

use super::{Measure, record_length};
use crate::formats::text::{self, Position, TextInput};
use crate::formats::{Layout, ReadError};
use crate::limits::MAX_ROW_BYTES;
use crate::map::FixedWidth;

#[derive(Clone)]
pub struct Line {
    pub range: Range<usize>,
    pub number: u64,
    /// The file ends with it, and not with a line end.
    pub is_unfinished: bool,
}

#[derive(Clone, Copy)]
pub struct Lines {
    pub measure: Measure,
    /// The length of every record, where they follow each other with no line ends.
    pub unbroken: Option<usize>,
}

/// Opens the file with about `bytes` in the window, to be cut at line ends.
pub fn open(path: &Path, settings: &FixedWidth, bytes: usize) -> Result<(TextInput, Lines), ReadError> {
    let mut input = TextInput::open(path, &settings.encoding)?;
    input.widen(bytes)?;
    if input.text().chars().take(2).any(|letter| letter == '\0') {
        return Err(ReadError::Whole("the text holds NUL characters; if it is UTF-16, set `encoding`".into()));
    }
    let encoding = input.byte_order_mark().map_or_else(|| text::encoding(&settings.encoding), Ok);
    Ok((input, Lines { measure: Measure::new(settings.unit, encoding.map_err(ReadError::Whole)?), unbroken: None }))
}

/// Page breaks, NUL and the old end-of-file mark count as blank.
pub fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_whitespace() || matches!(byte, 0 | 0x1A))
}

/// The first line that is not blank, as far as the window holds it, and whether it is the only one.
pub fn first_line(text: &str) -> (&str, bool) {
    let text = text.trim_start_matches(['\r', '\n']);
    let (line, rest) = text.split_once(['\r', '\n']).unwrap_or((text, ""));
    (line.trim_end_matches('\x1A'), is_blank(rest))
}

impl Lines {
    /// Notices a file whose records have no line ends between them.
    pub fn fitted(self, text: &str, layout: &Layout) -> Self {
        let mut lengths = layout.records.iter().filter(|record| !record.fields.is_empty()).map(record_length);
        let length = lengths.next().flatten().filter(|first| *first > 0 && lengths.all(|other| other == Some(*first)));
        let (line, is_only) = first_line(text);
        // Only tags can show that a long line among others is a block of records, and not one with more fields.
        let is_tagged = layout.records.iter().all(|record| !record.tag.is_empty());
        let is_block = |length: usize| {
            let second = &line[self.measure.take(line, length).0..];
            let mut tags = layout.records.iter().map(|record| &record.tag).chain(&layout.ignore);
            is_tagged && self.measure.width(line).is_multiple_of(length) && tags.any(|tag| second.starts_with(tag))
        };
        let is_long = |length: usize| self.measure.width(line.trim_end()) > length;
        Self { unbroken: length.filter(|length| is_long(*length) && (is_only || is_block(*length))), ..self }
    }

    /// The next record that is not blank and that the window holds whole.
    #[inline]
    pub fn next(&self, input: &TextInput, at: &mut Position) -> Option<Line> {
        let text = input.text();
        loop {
            let rest = &text[at.offset..];
            let most = self.unbroken.map_or(rest.len(), |length| self.measure.take(rest, length).0);
            let length = memchr::memchr2(b'\n', b'\r', &rest.as_bytes()[..most]).unwrap_or(most);
            let ending = match rest.as_bytes()[length..] {
                [b'\r', b'\n', ..] => 2,
                [] | [b'\r'] if input.has_more() => return None,
                [] if length == 0 || !input.is_complete() => return None,
                [b'\r' | b'\n', ..] => 1,
                _ => 0,
            };
            let body = if ending == 0 { rest[..length].trim_end_matches('\x1A') } else { &rest[..length] };
            let line =
                Line { range: at.offset..at.offset + body.len(), number: at.line, is_unfinished: length == rest.len() };
            *at = Position { offset: at.offset + length + ending, line: at.line + 1 };
            if !is_blank(body) {
                return Some(line);
            }
        }
    }

    pub fn starting(self, input: &TextInput, mut at: Position) -> impl Iterator<Item = Line> {
        std::iter::from_fn(move || self.next(input, &mut at))
    }
}

pub const START: Position = Position { offset: 0, line: 1 };

/// Fails if the line that the window holds in part is already too long.
pub fn check_length(input: &TextInput, at: Position) -> Result<(), ReadError> {
    if input.text().len() - at.offset <= MAX_ROW_BYTES {
        return Ok(());
    }
    Err(ReadError::At { line: at.line, message: format!("the line is longer than {} MiB", MAX_ROW_BYTES >> 20) })
}
