//! A delimited file's settings and records, from its first rows.

use std::path::Path;

use super::opening::{Opening, UTF16_HINT, check_unfinished_row};
use super::scan::Row;
use super::shape::{delimiter_score, record_types};
use super::{cell_rules, check_settings};
use crate::formats::ReadError;
use crate::formats::header::{Header, SHAPE_ROWS, header_index};
use crate::formats::infer::{self, Column, Draft, Inferred, Names, SAMPLE_BYTES, Watch};
use crate::formats::text::TextInput;
use crate::map::{Delimited, Fallback, Field, Format, Record};
use crate::value::spelling::DecimalMark;

/// As many as a spreadsheet has. A wider row is not a table's.
const MAX_COLUMNS: usize = 16_384;
/// Bounds the work where a few wide rows stand among many short ones.
const MAX_CELLS: usize = 1 << 20;

pub fn infer(path: &Path, given: &Delimited, watch: &Watch) -> Result<Inferred, ReadError> {
    check_settings(given)?;
    let mut input = TextInput::open(path, &given.encoding)?;
    let opening = Opening::of(input.text(), given);
    let delimiter = best_delimiter(&opening, &mut input, given)?;
    let scanned = opening.scan_rows(&mut input, given, delimiter, (usize::MAX, SAMPLE_BYTES))?;
    let (text, mut cursor) = (input.text(), opening.cursor());
    let rows: Vec<Row> = std::iter::from_fn(|| scanned.next(text, &mut cursor)).filter(|row| !row.is_blank()).collect();
    if rows.first().is_some_and(|row| row.raw().contains('\0')) {
        return Err(ReadError::Whole(UTF16_HINT.into()));
    }
    input.check_bytes(0, 1)?;
    check_unfinished_row(&input, &scanned, cursor)?;
    let widest = rows.iter().max_by_key(|row| row.width());
    let widest = widest.ok_or_else(|| ReadError::Whole("the file has no rows to learn its columns from".into()))?;
    if widest.width() > MAX_COLUMNS {
        return Err(ReadError::At { line: widest.line, message: format!("the row has over {MAX_COLUMNS} cells") });
    }

    let (drafts, header) = match several_records(&rows) {
        Some(drafts) => (drafts, false),
        None => {
            let header = header_index(&rows).filter(|_| given.header);
            let columns = match header {
                Some(index) => named_columns(&rows[index], &rows[index + 1..]),
                None => positional_columns(&rows.iter().collect::<Vec<_>>(), false),
            };
            (vec![Draft { record: Record::new("Row", Vec::new()), parent: None, columns }], header.is_some())
        }
    };
    Ok(infer::with_outliers(drafts, path, watch, |drafts| conclude(drafts, given, delimiter, header)))
}

fn conclude(drafts: &[Draft], given: &Delimited, delimiter: char, header: bool) -> Inferred {
    let mut rules = cell_rules(given, delimiter);
    infer::settle(&drafts.iter().flat_map(|draft| &draft.columns).collect::<Vec<_>>(), &mut rules);
    // A comma that a header shows is left open, so that the map also reads the file when it is saved with another.
    let is_evident = header && delimiter == ',' && given.delimiter.is_none();
    let settings = Delimited {
        delimiter: (!is_evident).then_some(delimiter),
        header,
        decimal: rules.decimal.map(DecimalMark::as_char),
        null: rules.null.clone(),
        ..given.clone()
    };
    let with_decimal =
        |mark: DecimalMark| Format::Delimited(Delimited { decimal: Some(mark.as_char()), ..settings.clone() });
    let typed = |column: &Column| infer::type_column(column, &rules, &with_decimal);
    let (records, questions) = infer::finish_drafts(drafts, &typed);
    Inferred { format: Format::Delimited(settings), records, questions }
}

fn best_delimiter(opening: &Opening, input: &mut TextInput, settings: &Delimited) -> Result<char, ReadError> {
    let mut ranked = Vec::new();
    for &delimiter in &opening.delimiters {
        let scanned = opening.scan_rows(input, settings, delimiter, (SHAPE_ROWS, SAMPLE_BYTES))?;
        let rows: Vec<Row> = scanned.filled(input.text(), opening.cursor()).take(SHAPE_ROWS).collect();
        let (score, splits_none) = (delimiter_score(&rows, delimiter), rows.iter().all(|row| row.width() == 1));
        // Among equals the comma comes last, since it is the likeliest to be part of the values. A file of one
        // column takes a delimiter that it does not hold.
        let preference = if score > 0 { [',', '|', ';', '\t'] } else { [';', '|', '\t', ','] };
        ranked.push((score, splits_none, preference.iter().position(|known| *known == delimiter), delimiter));
    }
    Ok(ranked.into_iter().max().map_or(',', |(.., delimiter)| delimiter))
}

fn several_records<'a>(rows: &[Row<'a>]) -> Option<Vec<Draft<'a>>> {
    let types = record_types(rows)?;
    let sequence: Vec<usize> = rows.iter().filter_map(|row| types.get_index_of(row.cell_text(0).trim())).collect();
    let parents = infer::nest(&sequence, types.len());
    let mut names = Names::default();
    let draft = |((tag, rows), parent): ((&String, &Vec<&Row<'a>>), Option<usize>)| {
        let name = if tag.starts_with(char::is_alphabetic) { tag.clone() } else { format!("R{tag}") };
        let mut columns = positional_columns(rows, true);
        columns[0] = Column { field: Field::new("tag"), cells: Vec::new() };
        Draft { record: Record { tag: tag.clone(), ..Record::new(names.unique(name), Vec::new()) }, parent, columns }
    };
    Some(types.iter().zip(parents).map(draft).collect())
}

/// A field for every cell of the widest row, since further cells would be ignored.
fn positional_columns<'a>(rows: &[&Row<'a>], may_be_short: bool) -> Vec<Column<'a>> {
    let width = rows.iter().map(|row| row.filled_width()).max().unwrap_or(0).max(1);
    let least = rows.iter().map(|row| row.width()).filter(|_| may_be_short).min().unwrap_or(width);
    let column = |column: usize| {
        let on_empty = if column < least { Fallback::Null } else { Fallback::Keep };
        let cells = rows.iter().take(MAX_CELLS / width).filter(|row| column < row.width());
        let field = Field { on_empty, ..Field::new(format!("field{}", column + 1)) };
        Column { field, cells: cells.map(|row| row.cell_text(column)).collect() }
    };
    (0..width).map(column).collect()
}

fn named_columns<'a>(header_row: &Row, rows: &[Row<'a>]) -> Vec<Column<'a>> {
    let header = Header::of(header_row.cells());
    let (least, most) = (header.named_width(), header.names.len());
    // The cells of a misshapen row may be in the wrong columns.
    let fits = |row: &&Row| row.width() >= least && (row.width() <= most || row.filled_width() <= least);
    let rows: Vec<&Row> = rows.iter().filter(fits).take(MAX_CELLS / most).collect();
    let (mut names, mut columns) = (Names::default(), Vec::new());
    for (column, title) in header.names.iter().enumerate() {
        let cells: Vec<_> = rows.iter().map(|row| row.cell_text(column)).collect();
        if title.is_empty() && cells.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        columns.push(Column { field: header.field(column, &mut names), cells });
    }
    columns
}
