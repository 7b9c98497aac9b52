//! A scanner's place in a file, whose text comes a window at a time.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use super::scan::{Flaw, Place, Scanner, Stop, Tokens};
use crate::formats::ReadError;
use crate::formats::text::{TextInput, count_line_ends};
use crate::limits::MAX_VALUE_BYTES;

pub struct Stream {
    pub input: TextInput,
    pub place: Place,
    /// The bytes of text before the window.
    dropped: u64,
    /// The characters of the window's first line that lie before it.
    dropped_columns: u64,
    /// The last answers in this window. Counting on from them keeps a long line of bad values quick.
    last_column: Cell<(usize, u64)>,
    last_place: Cell<Option<Place>>,
}

impl Stream {
    pub fn open(path: &Path, encoding: &str) -> Result<Self, ReadError> {
        let input = TextInput::open(path, encoding)?;
        let (last_column, last_place) = (Cell::new((0, 1)), Cell::new(None));
        Ok(Self { input, place: Place { at: 0, line: 1 }, dropped: 0, dropped_columns: 0, last_column, last_place })
    }

    #[inline(always)]
    pub fn text(&self) -> &Arc<String> {
        self.input.text()
    }

    #[inline(always)]
    pub fn scanner(&self) -> Scanner<'_> {
        Scanner { text: self.text(), at: self.place.at, line: self.place.line, is_complete: self.input.is_complete() }
    }

    /// How much of the window lies ahead.
    pub fn ahead(&self) -> usize {
        self.text().len() - self.place.at
    }

    /// The column, from 1, of an offset in the window.
    pub fn column(&self, at: usize) -> u64 {
        let (text, (last, known)) = (self.text(), self.last_column.get());
        let line_end = |text: &str| memchr::memrchr2(b'\n', b'\r', text.as_bytes());
        let between = &text[last.min(at)..last.max(at)];
        let column = match line_end(between) {
            None if at < last => known - between.chars().count() as u64,
            None => known + between.chars().count() as u64,
            Some(_) => match line_end(&text[..at]) {
                Some(line_end) => text[line_end..at].chars().count() as u64,
                None => self.dropped_columns + text[..at].chars().count() as u64 + 1,
            },
        };
        self.last_column.set((at, column));
        column
    }

    /// The place of an offset in the window.
    pub fn place_of(&self, at: usize) -> Place {
        let last = self.last_place.get().unwrap_or(self.place);
        let lines = count_line_ends(&self.text()[last.at.min(at)..last.at.max(at)]);
        let place = Place { at, line: if at < last.at { last.line.saturating_sub(lines) } else { last.line + lines } };
        self.last_place.set(Some(place));
        place
    }

    #[cold]
    pub fn error(&self, Flaw { place, message }: Flaw) -> ReadError {
        ReadError::Whole(format!("line {}, column {}: {message}", place.line, self.column(place.at)))
    }

    /// Brings more text if that is what `stop` asks for, and otherwise fails with it.
    #[cold]
    pub fn resolve(&mut self, stop: Stop) -> Result<(), ReadError> {
        let (place, message) = match stop {
            Stop::Malformed(flaw) | Stop::Unsettled(flaw, _) => return Err(self.error(*flaw)),
            _ if self.input.is_complete() => {
                (self.place_of(self.text().len()), "the file ends inside a value, so it has been cut off".into())
            }
            _ if self.ahead() > MAX_VALUE_BYTES => {
                (self.place, format!("the value is longer than {} MiB", MAX_VALUE_BYTES >> 20))
            }
            _ => return self.advance(),
        };
        Err(self.error(Flaw { place, message }))
    }

    fn advance(&mut self) -> Result<(), ReadError> {
        let columns = self.column(self.place.at) - 1;
        self.input.advance(self.place.at, self.place.line)?;
        (self.dropped, self.dropped_columns) = (self.dropped + std::mem::take(&mut self.place.at) as u64, columns);
        (self.last_column, self.last_place) = (Cell::new((0, columns + 1)), Cell::new(None));
        Ok(())
    }

    /// Moves on to where `other`, a stream over the same file, is.
    pub fn catch_up(&mut self, other: &Self) -> Result<(), ReadError> {
        let wanted = other.dropped + other.place.at as u64;
        while self.dropped + (self.text().len() as u64) < wanted && self.input.has_more() {
            self.place.at = self.text().len();
            self.advance()?;
        }
        let at = wanted.checked_sub(self.dropped).map(|at| at as usize).filter(|at| self.text().is_char_boundary(*at));
        let at = at.ok_or_else(|| ReadError::Whole("the file changed while it was being read".into()))?;
        self.place = Place { at, line: other.place.line };
        Ok(())
    }
}

impl Tokens for Stream {
    type Error = ReadError;

    #[inline(always)]
    fn step<T>(&mut self, mut step: impl FnMut(&mut Scanner) -> Result<T, Stop>) -> Result<T, ReadError> {
        loop {
            let mut scanner = self.scanner();
            match step(&mut scanner) {
                Ok(outcome) => {
                    self.place = scanner.place();
                    return Ok(outcome);
                }
                Err(stop) => self.resolve(stop)?,
            }
        }
    }
}
