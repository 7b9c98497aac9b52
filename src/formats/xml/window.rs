//! A document's decoded text, a piece at a time, and the lines and columns in it.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use crate::formats::text::{TextInput, count_line_ends};
use crate::formats::{Batch, Lookout, ReadError};
use crate::value::quoted;

const DECLARATION_BYTES: u64 = 1024;
const MAX_PINNED_BYTES: u64 = 2 << 20;

pub struct Window {
    /// `None` where `text` is all there is.
    input: Option<TextInput>,
    pub text: Arc<String>,
    /// How much text came before the window.
    pub base: u64,
    /// The place in the whole text from which the window keeps all, as long as that is not too much.
    pinned: Option<u64>,
    /// The offset up to which lines are counted, and the line there.
    counted: (usize, u64),
    /// How many characters of its first line came before the window.
    column: usize,
}

impl Window {
    /// A byte order mark overrules the `encoding` setting, which overrules the file's declaration.
    pub fn open(path: &Path, setting: &str) -> Result<Self, ReadError> {
        let input = TextInput::open(path, if setting.is_empty() { declared_encoding(path)? } else { setting })?;
        Ok(Self { text: Arc::clone(input.text()), input: Some(input), ..Self::of(String::new()) })
    }

    pub fn of(text: String) -> Self {
        Self { input: None, text: text.into(), base: 0, pinned: None, counted: (0, 1), column: 0 }
    }

    pub fn is_complete(&self) -> bool {
        self.input.as_ref().is_none_or(TextInput::is_complete)
    }

    pub fn watch(&mut self, lookout: Option<Lookout>) {
        if let Some(input) = &mut self.input {
            input.lookout = lookout;
        }
    }

    pub fn bytes_read(&self) -> u64 {
        self.input.as_ref().map_or(0, TextInput::bytes_read)
    }

    /// Cheap for offsets that come in order.
    #[inline]
    pub fn count_to(&mut self, offset: usize) -> u64 {
        self.counted = (offset, self.line_at(offset));
        self.counted.1
    }

    #[inline]
    pub fn line_at(&self, offset: usize) -> u64 {
        match self.counted {
            (counted, line) if counted <= offset => line + count_line_ends(&self.text[counted..offset]),
            (counted, line) => line - count_line_ends(&self.text[offset..counted]),
        }
    }

    fn characters_before(&self, offset: usize) -> usize {
        match memchr::memrchr2(b'\n', b'\r', &self.text.as_bytes()[..offset]) {
            Some(line_end) => self.text[line_end + 1..offset].chars().count(),
            None => self.column + self.text[..offset].chars().count(),
        }
    }

    #[cold]
    pub fn error(&self, offset: usize, message: &str) -> ReadError {
        let offset = self.text.floor_char_boundary(offset);
        let column = self.characters_before(offset) + 1;
        ReadError::Whole(format!("line {}, column {column}: {message}", self.line_at(offset)))
    }

    /// Empties `batch`, whose records begin at `position`.
    pub fn begin_batch(&mut self, batch: &mut Batch, position: u64) {
        self.input.iter_mut().for_each(|input| input.reclaim(batch));
        self.pinned = Some(position);
    }

    /// Makes the window the text of `batch`, whose nodes have their places in the whole text. One that has left the
    /// window gets a range that lies outside it.
    pub fn lend(&self, batch: &mut Batch) {
        batch.text = Arc::clone(&self.text);
        let offset = |position: u32| position.wrapping_sub(self.base as u32);
        batch.nodes.iter_mut().for_each(|node| node.raw = offset(node.raw.start)..offset(node.raw.end));
    }

    /// Adds text, and drops what is not needed before `offset`.
    pub fn advance(&mut self, offset: usize) -> Result<(), ReadError> {
        let position = self.base + offset as u64;
        self.pinned.take_if(|pinned| position - *pinned > MAX_PINNED_BYTES);
        let offset = self.pinned.map_or(offset, |pinned| (pinned - self.base) as usize);
        let (line, column) = (self.line_at(offset), self.characters_before(offset));
        let Some(input) = &mut self.input else { return Ok(()) };
        input.check_bytes(offset, line)?;
        // The input uses the memory again only if nothing else holds it.
        self.text = Arc::default();
        input.advance(offset, line)?;
        self.text = Arc::clone(input.text());
        (self.base, self.counted, self.column) = (self.base + offset as u64, (0, line), column);
        Ok(())
    }

    /// Moves forward to a position in the whole text, and returns its offset in the window.
    pub fn skip_to(&mut self, position: u64) -> Result<usize, ReadError> {
        while self.base + (self.text.len() as u64) < position && !self.is_complete() {
            self.advance(self.text.strip_suffix('\r').unwrap_or(&self.text).len())?;
        }
        let offset = position.checked_sub(self.base).map(|offset| offset as usize);
        let offset = offset.filter(|offset| self.text.is_char_boundary(*offset));
        offset.ok_or_else(|| ReadError::Whole("the file changed while it was being read".into()))
    }
}

pub fn declared_encoding(path: &Path) -> Result<&'static str, ReadError> {
    let mut start = Vec::new();
    File::open(path)?.take(DECLARATION_BYTES).read_to_end(&mut start)?;
    match start[..] {
        [b'<', 0, ..] => return Ok("utf-16le"),
        [0, b'<', ..] => return Ok("utf-16be"),
        _ => {}
    }
    let start = String::from_utf8_lossy(&start);
    let declaration = start.trim_start().strip_prefix("<?xml").filter(|rest| rest.starts_with(char::is_whitespace));
    let label =
        declaration.and_then(|rest| rest.split_once("?>")?.0.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    let Some(label) = label else { return Ok(UTF_8.name()) };
    let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| ReadError::At {
        line: 1,
        message: format!("the declared encoding {} is unknown; set `encoding` to the file's own", quoted(label)),
    })?;
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    Ok(encoding.output_encoding().name())
}
