//! A file's first lines, as the editor's ruler shows them.

use std::path::Path;

use super::header;
use super::lines::{Line, START, open};
use super::tags::Tags;
use crate::formats::{Layout, ReadError};
use crate::map::FixedWidth;

#[derive(Clone, Debug, PartialEq)]
pub struct SampleLine {
    pub number: u64,
    /// One character for each column.
    pub columns: String,
    pub is_header: bool,
    /// The longest tag that it begins with, among those declared and ignored.
    pub tag: Option<String>,
}

/// The first `count` records of a file, whether or not they fit `layout`.
pub fn sample_lines(
    path: &Path,
    settings: &FixedWidth,
    layout: &Layout,
    count: usize,
) -> Result<Vec<SampleLine>, ReadError> {
    const SHOWN_COLUMNS: usize = 4000;
    let (input, lines) = open(path, settings, 0)?;
    let lines = lines.fitted(input.text(), layout);
    let header = header::find(&input, lines, settings, layout).ok().flatten();
    let tags = Tags::of(layout);
    let sample = |line: Line| {
        let mut columns = String::new();
        for letter in input.text()[line.range.clone()].chars().take(SHOWN_COLUMNS) {
            columns.push(if letter.is_control() { '·' } else { letter });
            columns.extend(std::iter::repeat_n('·', lines.measure.of(letter) - 1));
        }
        let is_header = header.as_ref().is_some_and(|header| line.range.start < header.after.offset);
        let tag = tags.find(&input.text()[line.range]).map(|(tag, _)| tag.clone());
        SampleLine { number: line.number, columns, is_header, tag }
    };
    let sampled: Vec<_> = lines.starting(&input, START).take(count).map(sample).collect();
    if sampled.is_empty() {
        input.check_bytes(0, 1)?;
    }
    Ok(sampled)
}
