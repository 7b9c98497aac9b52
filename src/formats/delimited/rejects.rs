use std::io;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::opening::{Opening, line_end_at};
use super::scan::{Cursor, Dialect, Rows};
use super::writer::Quoter;
use super::{check_settings, dialect};
use crate::formats::header::Header;
use crate::formats::text::{self, TextOutput};
use crate::formats::{Batch, RejectsWriter};
use crate::map::Delimited;

/// How the rows of one source file are laid out.
struct Shape {
    preamble: Arc<str>,
    dialect: Dialect,
    header: Option<Header>,
}

impl Shape {
    fn of(batch: &Batch, settings: &Delimited) -> Self {
        let (preamble, dialect) = (Arc::clone(&batch.preamble), dialect(settings, batch.delimiter.unwrap_or(',')));
        let rows = Rows::of(dialect, &preamble, Opening::of(&preamble, settings).from, true);
        let header = rows.next(&preamble, &mut Cursor::at(1)).map(|row| Header::of(row.cells()));
        Self { preamble, dialect, header }
    }

    fn describes(&self, batch: &Batch) -> bool {
        self.preamble == batch.preamble && self.dialect.delimiter == batch.delimiter.unwrap_or(',')
    }
}

/// The header of the file that a batch was read from.
pub fn header_of(batch: &Batch, settings: &Delimited) -> Option<Header> {
    Shape::of(batch, settings).header
}

/// The rejects file, which takes its shape from the source file of its first row.
struct Started {
    shape: Shape,
    line_end: &'static str,
    output: TextOutput,
    /// The latest source file that has another shape, and its column for each of ours.
    other: Option<(Shape, Vec<Option<usize>>)>,
}

pub struct DelimitedRejects {
    settings: Delimited,
    encoding: &'static Encoding,
    started: Option<Started>,
}

impl DelimitedRejects {
    pub fn new(settings: &Delimited) -> io::Result<Self> {
        check_settings(settings)?;
        let encoding = text::encoding(&settings.encoding).map_err(io::Error::other)?;
        Ok(Self { settings: settings.clone(), encoding, started: None })
    }
}

impl Started {
    /// Writes a row of a file with another delimiter or order of columns, so that it reads back the same from this one.
    fn reshape(&mut self, batch: &Batch, raw: &str, settings: &Delimited, out: &mut Vec<u8>) {
        self.other.take_if(|(shape, _)| !shape.describes(batch));
        let (shape, columns) = self.other.get_or_insert_with(|| {
            let shape = Shape::of(batch, settings);
            let columns =
                self.shape.header.as_ref().zip(shape.header.as_ref()).map(|(ours, theirs)| ours.matching(theirs));
            (shape, columns.unwrap_or_default())
        });
        let (rows, mut quoter) = (Rows::of(shape.dialect, raw, 0, true), Quoter::new(self.shape.dialect));
        let row = rows.next(raw, &mut Cursor::at(1)).filter(|row| row.broken_cell().is_none());
        match (row, &shape.header) {
            (Some(row), None) => quoter.row(row.cells(), out),
            (Some(row), Some(header))
                if row.width() >= header.named_width() && row.filled_width() <= header.names.len() =>
            {
                quoter.row(columns.iter().map(|column| column.map(|at| row.cell_text(at)).unwrap_or_default()), out);
            }
            // Nobody knows which columns its cells belong to, so it stays whole, and wrong, in one cell.
            _ => quoter.row(std::iter::once(raw), out),
        }
    }
}

impl RejectsWriter for DelimitedRejects {
    fn keep(&mut self, batch: &Batch, node: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let (start, raw) = (out.len(), batch.raw(node));
        let started = self.started.get_or_insert_with(|| {
            out.extend_from_slice(batch.preamble.as_bytes());
            let of_preamble = line_end_at(&batch.preamble, batch.preamble.trim_end_matches(['\r', '\n']).len());
            let ends = [of_preamble, line_end_at(&batch.text, batch.nodes[node].raw.end as usize)];
            Started {
                shape: Shape::of(batch, &self.settings),
                line_end: ends.into_iter().find(|end| !end.is_empty()).unwrap_or("\n"),
                output: TextOutput::new(
                    batch.byte_order_mark.unwrap_or(self.encoding),
                    batch.byte_order_mark.is_some(),
                ),
                other: None,
            }
        });
        if started.shape.describes(batch) {
            out.extend_from_slice(raw.as_bytes());
        } else {
            started.reshape(batch, raw, &self.settings, out);
        }
        out.extend_from_slice(started.line_end.as_bytes());
        started.output.encode(out, start)
    }

    fn finish(&mut self, preamble: &str, out: &mut Vec<u8>) -> io::Result<()> {
        if self.started.is_some() {
            return Ok(());
        }
        let start = out.len();
        out.extend_from_slice(preamble.as_bytes());
        if !preamble.is_empty() && !preamble.ends_with(['\r', '\n']) {
            out.push(b'\n');
        }
        TextOutput::new(self.encoding, false).encode(out, start)
    }
}
