//! A record for each sheet that has rows. Cells have types, so all are read and none is guessed at.

use std::path::Path;

use super::book::{Book, Rows};
use super::reader::OPENING_BYTES;
use super::row::{self, Kind, Spread};
use crate::formats::ReadError;
use crate::formats::cell::CellRules;
use crate::formats::header::{Header, SHAPE_ROWS, header_index};
use crate::formats::infer::{self, Inferred, Names, Watch, usable_name};
use crate::map::{Excel, Fallback, Field, Format, Item, Record};
use crate::value::spelling::{self, iso_temporal};
use crate::value::{Type, Value};

/// A column with more cells of text than this is Text.
const MOST_STRAY_TEXTS: usize = 1000;

/// What a column's cells have been.
#[derive(Clone, Default)]
struct Column {
    /// That of the cells which are not text.
    kind: Option<Type>,
    texts: Vec<String>,
    has_error: bool,
    is_used: bool,
}

impl Column {
    fn add(&mut self, kind: Kind, text: &str) {
        self.is_used = true;
        self.has_error |= kind == Kind::Error;
        let own = match kind {
            _ if self.kind == Some(Type::Text) => return,
            Kind::Error | Kind::Formula => return,
            Kind::Text if text.trim().is_empty() => return,
            Kind::Text if text.len() < 64 && self.texts.len() < MOST_STRAY_TEXTS => {
                return self.texts.push(text.into());
            }
            Kind::Text => Type::Text,
            Kind::Boolean => Type::Boolean,
            Kind::Number => spelling::number(text).ok().as_ref().and_then(Value::kind).unwrap_or(Type::Float),
            Kind::Moment => iso_temporal(text).as_ref().and_then(Value::kind).unwrap_or(Type::Text),
        };
        self.kind = Some(common(self.kind.unwrap_or(own), own));
    }

    /// A number or date that somebody typed as text counts among those that are not, as it would in a delimited file.
    fn typed(&self, field: Field) -> Field {
        let field = Field { on_error: if self.has_error { Fallback::Keep } else { Fallback::Error }, ..field };
        let cells = self.texts.iter().map(Into::into).collect();
        let (strays, no_format) = (infer::Column { field: field.clone(), cells }, |_| Format::default());
        let (typed, _) = infer::type_column(&strays, &CellRules::default(), &no_format);
        let of_texts = if self.texts.is_empty() { self.kind } else { typed.kind };
        match self.kind.zip(of_texts).map(|(one, other)| common(one, other)) {
            None | Some(Type::Text) => field,
            kind => Field { kind, ..typed },
        }
    }
}

fn common(one: Type, other: Type) -> Type {
    match (one, other) {
        _ if one == other => one,
        (Type::Integer | Type::Decimal, Type::Integer | Type::Decimal) => Type::Decimal,
        _ if one.is_number() && other.is_number() => Type::Float,
        (Type::Date | Type::DateTime, Type::Date | Type::DateTime) => Type::DateTime,
        _ => Type::Text,
    }
}

pub fn infer(path: &Path, given: &Excel, watch: &Watch) -> Result<Inferred, ReadError> {
    let mut book = Book::open(path, given.fill_merged)?;
    let (mut records, mut names) = (Vec::new(), Names::default());
    for sheet in 0..book.names.len() {
        book.begin(sheet)?;
        let (items, title) = (fields(&mut book, given, watch)?, &book.names[sheet]);
        if !items.is_empty() {
            let name = names.unique(usable_name(title.trim()));
            let path = if name == *title { String::new() } else { title.clone() };
            records.push(Item::Record(Record { path, ..Record::new(name, items) }));
        }
    }
    if records.is_empty() {
        return Err(ReadError::Whole("the workbook has no rows to learn its columns from".into()));
    }
    Ok(Inferred { format: Format::Excel(given.clone()), records, questions: Vec::new() })
}

/// Which of a sheet's first rows is its header.
fn header_among(rows: &Rows, given: &Excel) -> Option<usize> {
    let spread: Vec<Spread> = rows.iter().map(|(number, row)| Spread::of(number, row, 0)).collect();
    // A merged title fills its whole width.
    let is_title = |row: &&Spread| {
        let mut texts = row.cells.iter().filter(|cell| !cell.is_empty());
        given.fill_merged
            && texts.clone().count() > 1
            && texts.next().is_some_and(|first| texts.all(|text| text == first))
    };
    let titles = spread.iter().take_while(is_title).count();
    let index = titles + header_index(&spread[titles..]).filter(|_| given.header)?;
    // A lone cell with nothing below it is a note.
    let is_note = |row: &str| index + 1 == spread.len() && row::texts(row).count() == 1;
    let is_data = |row: &str| is_note(row) || row::texts(row).all(|(cell, _)| cell.kind != Kind::Text);
    rows.iter().nth(index).filter(|(_, row)| !is_data(row)).map(|_| index)
}

fn fields(book: &mut Book, given: &Excel, watch: &Watch) -> Result<Vec<Item>, ReadError> {
    let mut rows = book.rows(SHAPE_ROWS, OPENING_BYTES)?;
    let header = header_among(&rows, given).and_then(|index| rows.rows.drain(..=index).next_back());
    let header = header.map(|(_, range)| rows.text[range].to_owned());
    let (mut columns, start) = (Vec::<Column>::new(), book.sheets.bytes_read());
    loop {
        for (cell, text) in rows.iter().flat_map(|(_, row)| row::texts(row)) {
            columns.resize(columns.len().max(cell.column + 1), Column::default());
            columns[cell.column].add(cell.kind, text);
        }
        rows = book.rows(usize::MAX, 1 << 17)?;
        if rows.rows.is_empty() || !watch.goes_on(start, book.sheets.bytes_read()) {
            break;
        }
    }
    let header = header.map(|row| Header::of(Spread::of(0, &row, columns.len()).cells.into_iter()));
    columns.resize(header.as_ref().map_or(columns.len(), |header| header.names.len()), Column::default());
    let mut names = Names::default();
    let field = |(index, column): (usize, &Column)| {
        let unnamed = || Field::new(format!("field{}", index + 1));
        let field = match &header {
            Some(header) if column.is_used || !header.names[index].is_empty() => header.field(index, &mut names),
            None if !given.header => unnamed(),
            None if column.is_used => Field { path: format!("${}", row::letters(index)), ..unnamed() },
            _ => return None,
        };
        Some(Item::Field(column.typed(field)))
    };
    Ok(columns.iter().enumerate().filter_map(field).collect())
}
