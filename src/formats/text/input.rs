use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Decoder, DecoderResult, Encoding};

use super::count_line_ends;
use crate::formats::{Batch, ReadError};
use crate::limits::MAX_VALUE_BYTES;

/// Small enough that a piece of text and the values made from it stay in the processor's cache.
const PIECE_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
enum State {
    More,
    Ended,
    /// The text stops before bytes that the encoding does not allow.
    BadBytes,
}

/// A window of decoded text that moves through a file.
pub struct TextInput {
    file: File,
    decoder: Decoder,
    state: State,
    bytes_read: u64,
    byte_order_mark: Option<&'static Encoding>,
    text: Arc<String>,
    spare: String,
    pub lookout: Option<crate::formats::Lookout>,
}

impl TextInput {
    /// Opens the file with its first piece in the window. A byte order mark overrules the `encoding` setting.
    pub fn open(path: &Path, encoding: &str) -> Result<Self, ReadError> {
        let mut input = Self {
            decoder: super::encoding(encoding).map_err(ReadError::Whole)?.new_decoder(),
            file: File::open(path)?,
            state: State::More,
            bytes_read: 0,
            byte_order_mark: None,
            text: Arc::default(),
            spare: String::new(),
            lookout: None,
        };
        input.advance(0, 1)?;
        Ok(input)
    }

    #[inline]
    pub fn text(&self) -> &Arc<String> {
        &self.text
    }

    /// Whether [`Self::advance`] can add text.
    pub fn has_more(&self) -> bool {
        self.state == State::More
    }

    /// Whether the window reaches the end of the file.
    pub fn is_complete(&self) -> bool {
        self.state == State::Ended
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    pub fn byte_order_mark(&self) -> Option<&'static Encoding> {
        self.byte_order_mark
    }

    /// Widens the window, which is still at the start of the file, to `bytes` if the file has that many.
    pub fn widen(&mut self, bytes: usize) -> Result<(), ReadError> {
        while self.has_more() && self.text.len() < bytes {
            self.advance(0, 1)?;
        }
        Ok(())
    }

    /// Fails if the window stops at bad bytes. `line` is the line at `offset`.
    pub fn check_bytes(&self, offset: usize, line: u64) -> Result<(), ReadError> {
        if self.state != State::BadBytes {
            return Ok(());
        }
        let message = format!(
            "the text is not valid {}; set `encoding` (for `new`, --encoding) to the one that the file was saved in, such as windows-1252",
            self.decoder.encoding().name()
        );
        Err(ReadError::At { line: line + count_line_ends(&self.text[offset..]), message })
    }

    /// Drops the text before `offset`, which is on `line`, and adds more. It about doubles what it keeps,
    /// so a reader that starts a long record again each time still takes linear time.
    pub fn advance(&mut self, offset: usize, line: u64) -> Result<(), ReadError> {
        self.check_bytes(offset, line)?;
        if self.lookout.as_ref().is_some_and(|goes_on| !goes_on(self.bytes_read)) {
            return Err(ReadError::Whole("reading was cancelled".into()));
        }
        let mut text = std::mem::take(&mut self.spare);
        text.clear();
        let kept = self.text.len() - offset;
        // Text that nears the limit grows once more, to just past it, and not to twice as much.
        let wanted = if (MAX_VALUE_BYTES / 4..=MAX_VALUE_BYTES).contains(&kept) { MAX_VALUE_BYTES } else { 2 * kept };
        if kept > PIECE_BYTES && text.capacity() < wanted {
            text = String::with_capacity(wanted + 4 * PIECE_BYTES);
        }
        text.push_str(&self.text[offset..]);
        while self.has_more() && text.len() <= wanted {
            self.decode_piece(&mut text)?;
        }
        let old = std::mem::replace(&mut self.text, Arc::new(text));
        self.recycle(old);
        Ok(())
    }

    fn decode_piece(&mut self, text: &mut String) -> io::Result<()> {
        // Not kept, since the next piece may be read on another core.
        let mut bytes = Vec::with_capacity(PIECE_BYTES);
        let count = (&self.file).take(PIECE_BYTES as u64).read_to_end(&mut bytes)?;
        if self.bytes_read == 0 {
            self.byte_order_mark = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        }
        self.bytes_read += count as u64;
        let is_last = count < PIECE_BYTES;
        text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(count).ok_or(io::ErrorKind::OutOfMemory)?);
        self.state = match self.decoder.decode_to_string_without_replacement(&bytes, text, is_last).0 {
            DecoderResult::InputEmpty if is_last => State::Ended,
            DecoderResult::InputEmpty => State::More,
            DecoderResult::Malformed(..) | DecoderResult::OutputFull => State::BadBytes,
        };
        Ok(())
    }

    /// Empties `batch`, and takes back the memory of its text if no value holds it any more.
    pub fn reclaim(&mut self, batch: &mut Batch) {
        batch.clear();
        let old = std::mem::take(&mut batch.text);
        self.recycle(old);
    }

    /// Makes the window the text of `batch`.
    pub fn lend(&self, batch: &mut Batch) {
        batch.text = Arc::clone(&self.text);
        batch.byte_order_mark = self.byte_order_mark;
    }

    fn recycle(&mut self, text: Arc<String>) {
        if let Some(text) = Arc::into_inner(text).filter(|text| text.capacity() > self.spare.capacity()) {
            self.spare = text;
        }
    }
}
