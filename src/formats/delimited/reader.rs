use std::path::Path;
use std::sync::Arc;

use super::opening::{Opening, check_unfinished_row, line_end_at, too_long};
use super::record::{RecordReader, Tags};
use super::scan::{Cursor, Row, Rows};
use super::tile::Tile;
use super::{MAX_ROW_BYTES, cell_rules, check_settings, has_header, opening};
use crate::formats::cell::SETTLING_ROWS;
use crate::formats::choice::{Choice, unchosen};
use crate::formats::text::TextInput;
use crate::formats::tree::TreeBuilder;
use crate::formats::{Batch, Chooser, Layout, ReadError, Reader};
use crate::map::Delimited;

/// The first rows settle the columns' conventions only as far as they lie within this much text.
const SETTLING_BYTES: usize = 16 << 20;

enum State {
    /// The window has rows that have not been read.
    Rows,
    NeedsText,
    /// The records before the error have been handed over.
    Failed(ReadError),
    Ended,
}

pub struct DelimitedReader {
    input: TextInput,
    rows: Rows,
    cursor: Cursor,
    state: State,
    preamble: Arc<str>,
    records: Records,
}

/// Makes records of rows.
struct Records {
    layout: Arc<Layout>,
    readers: Vec<RecordReader>,
    /// `None` where every row is of the one record.
    tags: Option<Tags>,
    chooser: Option<Chooser>,
    tree: TreeBuilder,
    /// Where the file is one table.
    tile: Option<Tile>,
}

impl DelimitedReader {
    pub fn open(
        settings: &Delimited,
        layout: &Arc<Layout>,
        path: &Path,
        chooser: Option<Chooser>,
    ) -> Result<Self, ReadError> {
        check_settings(settings)?;
        let mut input = TextInput::open(path, &settings.encoding)?;
        let opening = Opening::of(input.text(), settings);
        let (header, delimiter) = if has_header(settings, layout) {
            let header = opening.find_header(&mut input, settings, &layout.records[0].fields)?;
            let header = header.ok_or_else(|| ReadError::Whole("the file is empty: it has no header row".into()))?;
            let delimiter = header.delimiter;
            (Some(header), delimiter)
        } else {
            (None, opening.find_delimiter(&mut input, settings, layout)?)
        };
        let wanted = (opening::HEADER_ROWS + SETTLING_ROWS, SETTLING_BYTES);
        let rows = opening.scan_rows(&mut input, settings, delimiter, wanted)?;

        let text = input.text();
        let (mut cursor, mut preamble) = (opening.cursor(), text[..opening.from].to_owned());
        let mut header_row = None;
        if let Some(header) = &header {
            cursor = rows.cursor_at(header.range.start, header.line);
            header_row = rows.next(text, &mut cursor);
            preamble.extend([&text[header.range.clone()], line_end_at(text, header.range.end)]);
        }
        let rules = cell_rules(settings, delimiter);
        let is_uniform =
            layout.ignore.is_empty() && matches!(&layout.records[..], [only] if only.tag.is_empty() && !only.has_test);
        let mut records = Records {
            layout: Arc::clone(layout),
            readers: layout.records.iter().map(|record| RecordReader::new(record, header.as_ref(), &rules)).collect(),
            tags: (!is_uniform).then(|| Tags::of(layout)),
            chooser,
            tree: TreeBuilder::new(layout),
            tile: (is_uniform && layout.records[0].repeats).then(|| Tile::new(rows.dialect)).flatten(),
        };
        header_row.iter().for_each(|row| records.readers[0].follow_spacing(row, text, delimiter));
        rows.filled(text, cursor).take(SETTLING_ROWS).for_each(|row| records.observe(&row));
        Ok(Self { input, rows, cursor, state: State::Rows, preamble: preamble.into(), records })
    }

    /// Adds the window's rows to `batch`, and says what is to be done next.
    fn fill(&mut self, batch: &mut Batch) -> Result<State, ReadError> {
        let (text, mut cursor) = (self.input.text(), self.cursor);
        let mut state = State::NeedsText;
        loop {
            let Records { tile, readers, .. } = &mut self.records;
            let tiled = tile.as_mut().map(|tile| tile.read(&self.rows, text, &mut cursor, &mut readers[0], batch));
            if !tiled.unwrap_or(Ok(false))? {
                let Some(row) = self.rows.next(text, &mut cursor) else { break };
                if !row.is_blank() || self.records.takes_blank(&row) {
                    self.records.add(&row, text, batch)?;
                }
            }
            if self.records.tree.is_full(batch) {
                state = State::Rows;
                break;
            }
        }
        self.cursor = cursor;
        if let State::NeedsText = state {
            check_unfinished_row(&self.input, &self.rows, cursor)?;
            if self.input.is_complete() {
                return Ok(State::Ended);
            }
        }
        Ok(state)
    }

    fn advance(&mut self) -> Result<(), ReadError> {
        self.input.advance(self.rows.offset(self.input.text(), self.cursor), self.cursor.line)?;
        self.rows.scan(self.input.text(), 0, self.input.is_complete());
        self.cursor = Cursor::at(self.cursor.line);
        Ok(())
    }
}

impl Reader for DelimitedReader {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, ReadError> {
        self.input.reclaim(batch);
        batch.preamble = Arc::clone(&self.preamble);
        batch.delimiter = Some(self.rows.dialect.delimiter);
        while batch.nodes.is_empty() {
            match std::mem::replace(&mut self.state, State::Ended) {
                State::Ended => return Ok(false),
                State::Failed(error) => return Err(error),
                State::NeedsText => self.advance()?,
                State::Rows => {}
            }
            self.state = self.fill(batch).unwrap_or_else(State::Failed);
            if let State::Ended = self.state {
                self.records.tree.finish(batch);
            } else if let Some(root) = self.records.tree.cut(batch) {
                self.cursor = self.rows.cursor_at(root.raw.start as usize, root.line);
            }
        }
        self.input.lend(batch);
        Ok(true)
    }

    fn bytes_read(&self) -> u64 {
        self.input.bytes_read()
    }
}

impl Records {
    fn observe(&mut self, row: &Row) {
        let records = self.tags.as_ref().map_or(Some(&[0][..]), |tags| tags.records(&row.cell_text(0)));
        records.into_iter().flatten().for_each(|record| self.readers[*record].observe(row));
    }

    fn takes_blank(&self, row: &Row) -> bool {
        self.tags.is_none() && self.readers[0].has_one_column() && row.is_lone_null()
    }

    #[inline(always)]
    fn add(&mut self, row: &Row, text: &Arc<String>, batch: &mut Batch) -> Result<(), ReadError> {
        let (first_value, range) = (batch.values.len(), row.range());
        let record = match self.tags {
            _ if range.len() > MAX_ROW_BYTES => Err(too_long(row.line)),
            None => self.readers[0].read(row, text, batch).map(|()| Some(0)).map_err(|why| why.at(row.line)),
            Some(_) => self.read_tagged(row, text, batch),
        };
        match record {
            Ok(Some(record)) => self.tree.push(batch, record, row.line, range),
            Ok(None) => Ok(()),
            Err(error) => {
                batch.drop_unclaimed(first_value);
                Err(error)
            }
        }
    }

    /// Reads the row as the first record that has its tag, has a place and passes its `when`. `None` to ignore it.
    #[inline(never)]
    fn read_tagged(&mut self, row: &Row, text: &Arc<String>, batch: &mut Batch) -> Result<Option<usize>, ReadError> {
        let (tag, line) = (row.cell_text(0), row.line);
        let Some(tags) = &self.tags else { return Ok(None) };
        let records = tags.records(&tag).ok_or_else(|| ReadError::At { line, message: tags.unknown(&tag) })?;
        let choice = Choice { layout: &self.layout, tree: &self.tree, chooser: self.chooser.as_mut(), line };
        match choice.among(records, batch, |record, batch| self.readers[record].read(row, text, batch))? {
            None if !records.is_empty() => Err(unchosen(line, row.raw())),
            chosen => Ok(chosen),
        }
    }
}
