//! Makes records of a workbook's rows, one sheet after another in the order of the schema.

use std::path::Path;
use std::sync::Arc;

use super::book::{Book, Rows};
use super::fixed_columns;
use super::row::{self, Cell, Kind, MAX_COLUMNS, Spread};
use crate::formats::cell::{CellReader, CellRules, SETTLING_ROWS, Unsettled};
use crate::formats::header::{HEADER_ROWS, Header, listed, numbered};
use crate::formats::tree::TreeBuilder;
use crate::formats::{Batch, FieldLayout, Layout, ReadError, Reader, RecordLayout};
use crate::map::{Excel, Fallback};
use crate::value::{Value, ValueError, quoted};

const BATCH_BYTES: usize = 128 << 10;
const BATCH_VALUES: usize = 1 << 16;
/// The first rows settle the header and the conventions only as far as they lie within this much text.
pub const OPENING_BYTES: usize = 16 << 20;

pub struct ExcelReader {
    book: Book,
    settings: Excel,
    layout: Arc<Layout>,
    /// The sheet of each top-level record that has not been begun, the first last.
    due: Vec<(usize, usize)>,
    open: Option<OpenSheet>,
    tree: TreeBuilder,
}

struct OpenSheet {
    record: usize,
    name: String,
    /// The header row, or nothing.
    preamble: Arc<str>,
    columns: Vec<Column>,
    /// Rows that have been read and are not yet records.
    rows: Rows,
    /// The cells of one row, up to the last column that is wanted.
    cells: Vec<Option<Cell>>,
}

struct Column {
    column: usize,
    /// Texts hold values as people type them, where other cells have one reading.
    texts: CellReader,
    exact: CellReader,
}

/// The sheet that `record` names or, for a lone record that has no path, the only one with rows.
fn sheet_of(book: &mut Book, record: &RecordLayout, is_alone: bool) -> Result<usize, ReadError> {
    let key = |name: &str| name.trim().to_lowercase();
    let exact = book.names.iter().position(|name| *name == record.path);
    if let Some(sheet) = exact.or_else(|| book.names.iter().position(|name| key(name) == key(&record.path))) {
        return Ok(sheet);
    }
    if is_alone && record.path == record.name && !book.names.is_empty() {
        let mut filled = Vec::new();
        for sheet in (0..book.names.len()).rev() {
            if sheet > 0 || !filled.is_empty() {
                book.begin(sheet)?;
                filled.extend(book.rows(1, usize::MAX)?.rows.first().map(|_| sheet));
            }
        }
        if filled.len() <= 1 {
            return Ok(filled.pop().unwrap_or(0));
        }
    }
    let (wanted, names) = (quoted(&record.path), listed(book.names.iter()));
    Err(ReadError::Whole(format!(
        "no sheet is called {wanted}; the workbook has {names}; name one in the record's `path`"
    )))
}

/// A row as a header. It goes on with columns that have no name, as far as a path such as `#2` needs.
pub fn header_of(row: &str, fields: &[FieldLayout]) -> Header {
    let unnamed = fields.iter().filter_map(|field| numbered(&field.path)).filter(|(name, _)| name.is_empty());
    let unnamed = unnamed.map(|(_, number)| number.min(MAX_COLUMNS)).max().unwrap_or(0);
    Header::of(Spread::of(0, row, 0).cells.into_iter().chain(std::iter::repeat_n("", unnamed)))
}

impl OpenSheet {
    fn begin(
        book: &mut Book,
        sheet: usize,
        record: usize,
        layout: &Layout,
        settings: &Excel,
    ) -> Result<Self, ReadError> {
        book.begin(sheet)?;
        let (fields, name) = (&layout.records[record].fields, book.names[sheet].clone());
        let (mut rows, mut preamble) = (book.rows(HEADER_ROWS + SETTLING_ROWS, OPENING_BYTES)?, Arc::default());
        let mut columns = fixed_columns(settings, fields).unwrap_or_default();
        // One of several sheets may well have nothing in it.
        if rows.rows.is_empty() && columns.is_empty() && settings.header && layout.top.len() == 1 {
            return Err(ReadError::Whole(format!("the sheet {} is empty: it has no header row", quoted(&name))));
        }
        let headers = rows.iter().take(HEADER_ROWS).map(|(number, row)| (header_of(row, fields), number, row));
        let likest = || headers.enumerate().min_by_key(|(_, (header, ..))| std::cmp::Reverse(header.likeness(fields)));
        if let Some((index, (header, number, row))) = (columns.is_empty() && settings.header).then(likest).flatten() {
            let failed = |why| ReadError::Whole(format!("sheet {}, row {number}: {why}", quoted(&name)));
            (columns, preamble) = (header.columns_of(fields).map_err(failed)?, row.into());
            rows.rows.drain(..=index);
        }
        let cells = vec![None; columns.iter().max().map_or(0, |last| last + 1)];
        let column = |((index, field), column)| Column {
            column,
            texts: CellReader::new(field, index, &CellRules::default()),
            exact: CellReader::for_exact(field, index),
        };
        let columns = fields.iter().enumerate().zip(columns).map(column).collect();
        let mut open = Self { record, name, preamble, columns, rows: Rows::default(), cells };
        for (_, range) in rows.rows.iter().take(SETTLING_ROWS) {
            open.load(&rows.text, range.clone());
            for Column { column, texts, .. } in &mut open.columns {
                let text = open.cells[*column].as_ref().filter(|cell| cell.kind == Kind::Text);
                text.into_iter().for_each(|cell| texts.observe(&rows.text[cell.range.clone()]));
            }
        }
        Ok(Self { rows, ..open })
    }

    #[inline]
    fn load(&mut self, text: &str, range: std::ops::Range<usize>) {
        self.cells.fill(None);
        for cell in row::cells(text, range) {
            if let Some(place) = self.cells.get_mut(cell.column) {
                *place = Some(cell);
            }
        }
    }

    /// Adds the values of the row that has been loaded.
    fn read(
        &mut self,
        number: u32,
        fields: &[FieldLayout],
        text: &Arc<String>,
        batch: &mut Batch,
    ) -> Result<(), ReadError> {
        for (index, Column { column, texts, exact }) in self.columns.iter_mut().enumerate() {
            let (faults, place) = (batch.faults.len(), || format!("{}!{}{number}", self.name, row::letters(*column)));
            let outcome = match self.cells[*column].clone() {
                None => texts.push("", batch),
                Some(Cell { kind: Kind::Text, range, .. }) => texts.push_slice(text, range, batch),
                Some(Cell { kind: kind @ (Kind::Error | Kind::Formula), range, .. }) => {
                    push_bad(kind, &text[range], &fields[index], index, exact, batch)
                }
                Some(Cell { range, .. }) => exact.push_slice(text, range, batch),
            };
            outcome.map_err(|Unsettled(why)| ReadError::Whole(format!("cell {}: {why}", place())))?;
            for fault in &mut batch.faults[faults..] {
                fault.error = ValueError::new(fault.error.code(), format!("{} (cell {})", fault.error, place()));
            }
        }
        Ok(())
    }
}

#[cold]
fn push_bad(
    kind: Kind,
    text: &str,
    field: &FieldLayout,
    index: usize,
    reader: &mut CellReader,
    batch: &mut Batch,
) -> Result<(), Unsettled> {
    match &field.on_error {
        Fallback::Value(constant) => return reader.push(constant, batch),
        Fallback::Null if !field.required => batch.values.push(Value::Null),
        Fallback::Keep => batch.values.push(text.into()),
        _ => {
            let message = match kind {
                Kind::Formula => {
                    format!("the formula {} has no saved result; open the workbook and save it", quoted(text))
                }
                _ if text.starts_with(|letter: char| letter.is_ascii_digit()) => format!("there is no day {text}"),
                _ => format!("the cell holds the error {text}"),
            };
            batch.add_fault(Some(index), message);
            batch.values.push(text.into());
        }
    }
    Ok(())
}

impl ExcelReader {
    pub fn open(settings: &Excel, layout: &Arc<Layout>, path: &Path) -> Result<Self, ReadError> {
        let mut book = Book::open(path, settings.fill_merged)?;
        let sheet =
            |&record: &usize| Ok((record, sheet_of(&mut book, &layout.records[record], layout.top.len() == 1)?));
        let mut due = layout.top.iter().map(sheet).collect::<Result<Vec<_>, ReadError>>()?;
        due.reverse();
        let (settings, tree) = (settings.clone(), TreeBuilder::new(layout));
        Ok(Self { book, settings, layout: Arc::clone(layout), due, open: None, tree })
    }
}

impl Reader for ExcelReader {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, ReadError> {
        batch.clear();
        while batch.nodes.is_empty() {
            let Some(open) = &mut self.open else {
                let Some((record, sheet)) = self.due.pop() else { return self.book.sheets.finish().map(|()| false) };
                self.open = Some(OpenSheet::begin(&mut self.book, sheet, record, &self.layout, &self.settings)?);
                continue;
            };
            let fields = &self.layout.records[open.record].fields;
            let Rows { text, rows } = match std::mem::take(&mut open.rows) {
                rows if rows.rows.is_empty() => {
                    self.book.rows(BATCH_VALUES.div_ceil(fields.len().max(1)), BATCH_BYTES)?
                }
                rows => rows,
            };
            let text = Arc::new(text);
            for (number, range) in rows {
                open.load(&text, range.clone());
                open.read(number, fields, &text, batch)?;
                self.tree.push(batch, open.record, number.into(), range)?;
            }
            self.tree.finish(batch);
            (batch.text, batch.preamble) = (text, Arc::clone(&open.preamble));
            self.open.take_if(|_| batch.nodes.is_empty());
        }
        Ok(true)
    }

    fn bytes_read(&self) -> u64 {
        self.book.sheets.bytes_read()
    }
}
