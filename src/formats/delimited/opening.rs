//! The start of a file: its `sep=` line, its delimiter, its titles and its header.

use std::cmp::Reverse;
use std::ops::Range;

use super::record::Tags;
use super::scan::{Cursor, Row, Rows};
use super::{MAX_ROW_BYTES, cell_rules, dialect};
use crate::formats::cell::CellReader;
pub use crate::formats::header::HEADER_ROWS;
use crate::formats::header::Header;
use crate::formats::text::{TextInput, count_line_ends};
use crate::formats::{FieldLayout, Layout, ReadError};
use crate::limits::{MAX_HEADER_COLUMNS, MAX_ROW_CELLS};
use crate::map::Delimited;
use crate::value::Type;

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

/// The first part of a file, before its delimiter is known.
pub struct Opening {
    /// Where the rows begin, after any `sep=` line, and the line there.
    pub from: usize,
    pub line: u64,
    pub delimiters: Vec<char>,
}

pub struct HeaderRow {
    pub delimiter: char,
    pub header: Header,
    pub columns: Vec<usize>,
    pub range: Range<usize>,
    pub line: u64,
}

impl Opening {
    pub fn of(text: &str, settings: &Delimited) -> Self {
        let first_line = text.split(['\r', '\n']).next().unwrap_or_default();
        let declared = declared_delimiter(first_line).filter(|delimiter| *delimiter != settings.quote);
        let from = declared.map_or(0, |_| first_line.len() + line_end_at(text, first_line.len()).len());
        let delimiters = match settings.delimiter.or(declared) {
            Some(delimiter) => vec![delimiter],
            None => DELIMITERS.into_iter().filter(|delimiter| *delimiter != settings.quote).collect(),
        };
        Self { from, line: 1 + u64::from(declared.is_some()), delimiters }
    }

    pub fn cursor(&self) -> Cursor {
        Cursor::at(self.line)
    }

    pub fn scan(&self, input: &TextInput, settings: &Delimited, delimiter: char) -> Rows {
        Rows::of(dialect(settings, delimiter), input.text(), self.from, input.is_complete())
    }

    /// Scans with `delimiter`, after widening the window to `count` rows if the file has them within `bytes`.
    pub fn scan_rows(
        &self,
        input: &mut TextInput,
        settings: &Delimited,
        delimiter: char,
        (count, bytes): (usize, usize),
    ) -> Result<Rows, ReadError> {
        loop {
            let rows = self.scan(input, settings, delimiter);
            let found = rows.filled(input.text(), self.cursor()).take(count).count();
            // A first row may be long. Blank lines are not waited for.
            let is_long = || !input.text().trim_start_matches(['\r', '\n']).is_empty();
            let limit = if found == 0 && is_long() { MAX_ROW_BYTES } else { bytes };
            if found == count || rows.is_overfull || !input.has_more() || input.text().len() > limit {
                return Ok(rows);
            }
            input.advance(0, 1)?;
        }
    }

    /// The first row that holds all of `fields`, under whichever delimiter makes it appear. `None` for a blank file.
    pub fn find_header(
        &self,
        input: &mut TextInput,
        settings: &Delimited,
        fields: &[FieldLayout],
    ) -> Result<Option<HeaderRow>, ReadError> {
        let (mut nearest, mut too_wide) = (None::<((usize, _, _), HeaderRow)>, None);
        for &delimiter in &self.delimiters {
            if nearest.as_ref().is_some_and(|((found, ..), best)| *found == fields.len() && best.line == self.line) {
                break;
            }
            let rows = self.scan_rows(input, settings, delimiter, (HEADER_ROWS, 4 << 20))?;
            for row in rows.filled(input.text(), self.cursor()).take(HEADER_ROWS) {
                if nearest.as_ref().is_some_and(|((found, _, _), best)| *found == fields.len() && best.line < row.line)
                {
                    break;
                }
                if row.width() > MAX_HEADER_COLUMNS {
                    too_wide = too_wide.or(Some(row.line));
                    continue;
                }
                let header = Header::of(row.cells());
                let (found, width) = header.likeness(fields);
                let rank = (found, width, Reverse(row.line));
                if nearest.as_ref().is_none_or(|(best, _)| rank > *best) {
                    let (columns, range, line) = (Vec::new(), row.range(), row.line);
                    nearest = Some((rank, HeaderRow { delimiter, header, columns, range, line }));
                }
            }
        }
        if let Some(line) = too_wide.filter(|_| nearest.as_ref().is_none_or(|((found, ..), _)| *found < fields.len())) {
            return Err(ReadError::At { line, message: format!("the row has over {MAX_HEADER_COLUMNS} cells") });
        }
        let Some((_, mut row)) = nearest else {
            self.check_rest(input, settings)?;
            return Ok(None);
        };
        match row.header.columns_of(fields) {
            Ok(columns) => row.columns = columns,
            Err(message) => {
                if count_line_ends(input.text()) < HEADER_ROWS as u64 {
                    self.check_rest(input, settings)?;
                }
                return Err(ReadError::At { line: row.line, message: message + &hint(&row.header) });
            }
        }
        // No delimiter shows in a header of one name, and the comma in `12,5` below it is none.
        if row.header.names.len() == 1 && self.delimiters.len() > 1 && fields.iter().all(is_fractional) {
            row.delimiter = '\t';
        }
        Ok(Some(row))
    }

    /// Fails with whatever hides the rest of the window's rows: bad bytes, an open quote or an endless row.
    pub fn check_rest(&self, input: &TextInput, settings: &Delimited) -> Result<(), ReadError> {
        input.check_bytes(0, 1)?;
        let (rows, mut cursor) = (self.scan(input, settings, self.delimiters[0]), self.cursor());
        while rows.next(input.text(), &mut cursor).is_some() {}
        check_unfinished_row(input, &rows, cursor)
    }

    /// For a file with no header: the delimiter under which the first rows fit the records best.
    pub fn find_delimiter(
        &self,
        input: &mut TextInput,
        settings: &Delimited,
        layout: &Layout,
    ) -> Result<char, ReadError> {
        if let [delimiter] = self.delimiters[..] {
            return Ok(delimiter);
        }
        let (tags, mut ranked) = (Tags::of(layout), Vec::new());
        for &delimiter in &self.delimiters {
            let rows = self.scan_rows(input, settings, delimiter, (HEADER_ROWS, 4 << 20))?;
            let rules = cell_rules(settings, delimiter);
            let sample: Vec<Row> = rows.filled(input.text(), self.cursor()).take(HEADER_ROWS).collect();
            // Rows with a known tag and enough cells; then cells of the right type; then rows with none to spare.
            let mut rank = [0; 3];
            for row in sample.iter().filter(|row| row.broken_cell().is_none()) {
                let Some(&record) = tags.records(&row.cell_text(0)).and_then(|records| records.first()) else {
                    continue;
                };
                let fields = &layout.records[record].fields;
                let reads = |(column, field)| CellReader::new(field, column, &rules).could_read(&row.cell_text(column));
                rank[0] += 1 + usize::from(row.width() >= fields.len());
                rank[1] += usize::from(fields.iter().enumerate().all(reads));
                rank[2] += usize::from((row.filled_width()..=row.width()).contains(&fields.len()));
            }
            let splitting = sample.iter().filter(|row| row.width() > 1).count();
            if splitting > 0 {
                ranked.push((rank, delimiter, splitting == sample.len()));
            }
        }
        ranked.sort_by_key(|(rank, ..)| Reverse(*rank));
        let lone_field = match &layout.records[..] {
            [record] if record.fields.len() == 1 => record.fields.first(),
            _ => None,
        };
        let doubt = match ranked[..] {
            [] => return Ok(self.delimiters[0]),
            [(first, one, _), (second, other, _), ..] if first == second && first[0] > 0 => {
                format!("both {one:?} and {other:?} could separate the cells")
            }
            // Further cells are ignored, so a wrong guess here would cut values short in silence.
            [(_, one, splits_all), ..]
                if lone_field.is_some_and(|field| !splits_all || (one == ',' && is_fractional(field))) =>
            {
                format!("{one:?} could separate cells or be part of the values")
            }
            [(_, best, _), ..] => return Ok(best),
        };
        Err(ReadError::Whole(format!("{doubt}, and there is no header to tell; set the `delimiter`")))
    }
}

fn is_fractional(field: &FieldLayout) -> bool {
    matches!(field.kind, Some(Type::Decimal | Type::Float))
}

/// The delimiter of a first line such as `sep=;`, which Excel obeys.
fn declared_delimiter(line: &str) -> Option<char> {
    let (key, rest) = line.trim_matches('"').split_at_checked(4)?;
    let delimiter = rest.chars().next().filter(|letter| !letter.is_alphanumeric() && *letter != '\0')?;
    (key.eq_ignore_ascii_case("sep=") && rest.chars().all(|letter| letter == delimiter)).then_some(delimiter)
}

pub const UTF16_HINT: &str = "the text holds NUL characters; if it is UTF-16, set `encoding` to utf-16le or utf-16be";

fn hint(header: &Header) -> String {
    match &header.names[..] {
        names if names.iter().any(|name| name.contains('\0')) => format!(" ({UTF16_HINT})"),
        [name] if name.contains(|letter: char| !letter.is_alphanumeric()) => " (is the `delimiter` right?)".into(),
        _ => String::new(),
    }
}

/// The line end that stands at `offset`, if any.
pub fn line_end_at(text: &str, offset: usize) -> &'static str {
    let rest = text.get(offset..).unwrap_or_default();
    ["\r\n", "\n", "\r"].into_iter().find(|end| rest.starts_with(end)).unwrap_or_default()
}

/// Fails if the row at `cursor`, the first that is not whole, can never become so.
pub fn check_unfinished_row(input: &TextInput, rows: &Rows, cursor: Cursor) -> Result<(), ReadError> {
    let (text, limit) = (input.text(), MAX_ROW_BYTES >> 20);
    let start = rows.offset(text, cursor);
    let is_too_long = text.len() - start > MAX_ROW_BYTES;
    let line_at = |offset: usize| cursor.line + count_line_ends(&text[start..offset]);
    let (line, message) = match rows.open_quote {
        _ if rows.is_overfull => (cursor.line, format!("the row has over {MAX_ROW_CELLS} cells")),
        Some(at) if input.is_complete() => (line_at(at), "a quote opens here and never closes".to_owned()),
        Some(at) if is_too_long => (line_at(at), format!("a quote opens here and does not close within {limit} MiB")),
        None if is_too_long => return Err(too_long(cursor.line)),
        _ => return Ok(()),
    };
    Err(ReadError::At { line, message })
}

#[cold]
pub fn too_long(line: u64) -> ReadError {
    ReadError::At { line, message: format!("the row is longer than {} MiB", MAX_ROW_BYTES >> 20) }
}
