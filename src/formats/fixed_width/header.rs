//! Finds the line that names the columns, below any titles.

use super::cell_rules;
use super::lines::{Line, Lines, START};
use super::record::RecordReader;
use crate::formats::header::HEADER_ROWS;
use crate::formats::text::{Position, TextInput};
use crate::formats::{Layout, ReadError};
use crate::map::FixedWidth;
use crate::value::quoted;

pub struct Header {
    pub text: String,
    /// Where the records begin.
    pub after: Position,
}

/// A line such as `---- ------` under a header.
pub fn is_rule(text: &str) -> bool {
    text.contains("--") && text.bytes().all(|byte| matches!(byte, b'-' | b' ' | b'+' | b'|'))
        || text.contains("==") && text.bytes().all(|byte| matches!(byte, b'=' | b' '))
}

/// The first line that has most fields' names in their columns; with none, the first line.
pub fn find(
    input: &TextInput,
    lines: Lines,
    settings: &FixedWidth,
    layout: &Layout,
) -> Result<Option<Header>, ReadError> {
    let Some(record) = layout.records.first().filter(|_| settings.header) else { return Ok(None) };
    let mut reader = RecordReader::new(record, lines, &cell_rules(settings));
    let text_of = |line: &Line| &input.text()[line.range.clone()];
    let key = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let top: Vec<Line> = lines.starting(input, START).take(HEADER_ROWS).collect();
    let named = top.iter().position(|line| {
        let cells = reader.cells(text_of(line)).zip(&record.fields);
        cells.filter(|(cell, field)| key(cell) == key(&field.path)).count() * 2 > record.fields.len()
    });
    let ruled = || top.windows(2).take(5).position(|pair| !is_rule(text_of(&pair[0])) && is_rule(text_of(&pair[1])));
    let found = named.or_else(ruled);
    let Some(line) = top.get(found.unwrap_or(0)) else { return Ok(None) };
    if found.is_none() && reader.holds_values(text_of(line)) {
        let message = format!("`header` is true, but {} is a record and not names", quoted(text_of(line)));
        return Err(ReadError::At { line: line.number, message });
    }
    let last = top.get(found.unwrap_or(0) + 1).filter(|next| is_rule(text_of(next))).unwrap_or(line);
    let mut after = Position { offset: last.range.start, line: last.number };
    lines.next(input, &mut after);
    Ok(Some(Header { text: text_of(line).into(), after }))
}
