use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs::{EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::formats::Admission;
use crate::value::{ErrorCode, Value, ValueError, quoted};

/// Encodes the UTF-8 that a writer makes.
pub struct TextOutput {
    encoding: &'static Encoding,
    /// What must come before the first text: a byte order mark, or the end of an unfinished line.
    lead: &'static str,
    is_first_text: bool,
    /// These two are kept for their memory.
    text: String,
    units: Vec<u16>,
}

impl TextOutput {
    /// For a new file. UTF-16 always gets a byte order mark, and UTF-8 gets one if `marked`.
    pub fn new(encoding: &'static Encoding, marked: bool) -> Self {
        let marked = is_utf16(encoding) || (marked && encoding == UTF_8);
        Self {
            encoding,
            lead: if marked { "\u{FEFF}" } else { "" },
            is_first_text: true,
            text: String::new(),
            units: Vec::new(),
        }
    }

    /// For a port's `encoding` setting, after the bytes of `existing`, whose byte order mark overrules the setting.
    pub fn open(setting: &str, marked: bool, line_end: &'static str, existing: Option<&Path>) -> io::Result<Self> {
        let mut output = Self::new(super::encoding(setting).map_err(io::Error::other)?, marked);
        let mut file = match existing.map(File::open) {
            None => return Ok(output),
            Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => return Ok(output),
            Some(file) => file?,
        };
        let (length, mut start, mut end) = (file.metadata()?.len(), Vec::new(), Vec::new());
        if length == 0 {
            return Ok(output);
        }
        (&file).take(3).read_to_end(&mut start)?;
        let (encoding, mark_bytes) = Encoding::for_bom(&start).unwrap_or((output.encoding, 0));
        file.seek(SeekFrom::Start(length.saturating_sub(if is_utf16(encoding) { 2 } else { 1 })))?;
        file.read_to_end(&mut end)?;
        let is_finished = encoding.decode_without_bom_handling(&end).0.ends_with(['\n', '\r']);
        output.encoding = encoding;
        output.is_first_text = length == mark_bytes as u64;
        output.lead = if output.is_first_text || is_finished { "" } else { line_end };
        Ok(output)
    }

    /// For a file whose parts each name their own encoding.
    pub fn switch_to(&mut self, encoding: &'static Encoding) {
        if !is_utf16(self.encoding) {
            self.encoding = encoding;
        }
    }

    /// Whether the file held no text before this output.
    pub fn is_first_text(&self) -> bool {
        self.is_first_text
    }

    /// Encodes in place the UTF-8 that `out` holds from `start` on.
    #[inline]
    pub fn encode(&mut self, out: &mut Vec<u8>, start: usize) -> io::Result<()> {
        if self.encoding == UTF_8 && self.lead.is_empty() { Ok(()) } else { self.convert(out, start) }
    }

    fn convert(&mut self, out: &mut Vec<u8>, start: usize) -> io::Result<()> {
        if self.lead.is_empty() && self.encoding.is_ascii_compatible() && out[start..].is_ascii() {
            return Ok(());
        }
        let spelled = simdutf8::basic::from_utf8(&out[start..]).map_err(io::Error::other)?;
        self.text.clear();
        self.text.extend([std::mem::take(&mut self.lead), spelled]);
        out.truncate(start);
        // The library decodes UTF-16 but does not encode it as bytes.
        if is_utf16(self.encoding) {
            self.units.resize(self.text.len(), 0);
            let count = encoding_rs::mem::convert_str_to_utf16(&self.text, &mut self.units);
            let swap = if self.encoding == UTF_16BE { 8 } else { 0 };
            out.resize(start + 2 * count, 0);
            for (bytes, unit) in out[start..].as_chunks_mut().0.iter_mut().zip(&self.units) {
                *bytes = unit.rotate_left(swap).to_le_bytes();
            }
            return Ok(());
        }
        if !encode(self.encoding, &self.text, |bytes| out.extend_from_slice(bytes)) {
            let message = format!("{} cannot be written in the encoding {}", quoted(&self.text), self.encoding.name());
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        Ok(())
    }
}

/// Hands over the bytes of `text` in pieces, and says whether the encoding has all of its characters.
#[inline]
fn encode(encoding: &'static Encoding, mut text: &str, mut take: impl FnMut(&[u8])) -> bool {
    let (mut encoder, mut piece) = (encoding.new_encoder(), [0; 256]);
    loop {
        let (outcome, read, written) = encoder.encode_from_utf8_without_replacement(text, &mut piece, true);
        take(&piece[..written]);
        if outcome != EncoderResult::OutputFull {
            return outcome == EncoderResult::InputEmpty;
        }
        text = &text[read..];
    }
}

fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// Refuses text with a character that the `encoding` setting lacks.
pub fn admission(setting: &str) -> Option<Admission> {
    let encoding = super::encoding(setting).ok().filter(|encoding| encoding.output_encoding() != UTF_8)?;
    // The library takes these names to mean windows-1252, as browsers do. Whoever gets the file means less.
    let highest = match setting.trim().to_ascii_lowercase().as_str() {
        "ascii" | "us-ascii" => '\x7F',
        "latin1" | "l1" | "iso-8859-1" | "iso8859-1" | "iso_8859-1" => '\u{FF}',
        _ => char::MAX,
    };
    let setting = setting.to_owned();
    let fits = move |text: &str| {
        (highest == char::MAX || text.chars().all(|letter| letter <= highest)) && encode(encoding, text, |_| ())
    };
    Some(Box::new(move |_, _, value| match value {
        Value::Text(text) if !text.is_ascii() && !fits(text) => {
            let letter = text.chars().find(|letter| !fits(letter.encode_utf8(&mut [0; 4]))).unwrap_or_default();
            let message = format!("{} holds {letter:?}, which the `encoding` {setting} lacks", quoted(text));
            Err(ValueError::new(ErrorCode::BadValue, message))
        }
        _ => Ok(()),
    }))
}

/// The text of bytes that were written with the `encoding` setting.
pub fn decoded(setting: &str, bytes: &[u8]) -> String {
    super::encoding(setting).unwrap_or(UTF_8).decode(bytes).0.into_owned()
}
