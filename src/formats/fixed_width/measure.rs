//! How many columns a text takes.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::formats::text;
use crate::map::{FixedWidth, WidthUnit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Characters,
    Bytes(&'static Encoding),
}

impl Measure {
    pub fn new(unit: WidthUnit, encoding: &'static Encoding) -> Self {
        if unit == WidthUnit::Bytes { Self::Bytes(encoding) } else { Self::Characters }
    }

    pub fn of_settings(settings: &FixedWidth) -> Self {
        Self::new(settings.unit, text::encoding(&settings.encoding).unwrap_or(UTF_8))
    }

    #[inline]
    pub fn of(self, letter: char) -> usize {
        match self {
            Self::Bytes(encoding) if encoding == UTF_8 => letter.len_utf8(),
            Self::Bytes(encoding) if encoding == UTF_16LE || encoding == UTF_16BE => 2 * letter.len_utf16(),
            Self::Bytes(encoding) if !letter.is_ascii() && !encoding.is_single_byte() => {
                encoding.encode(letter.encode_utf8(&mut [0; 4])).0.len()
            }
            _ => 1,
        }
    }

    /// Whether each byte of `text` is one column.
    #[inline]
    pub fn is_plain(self, text: &[u8]) -> bool {
        text.is_ascii() && self.of(' ') == 1
    }

    #[inline]
    pub fn width(self, text: &str) -> usize {
        match self {
            _ if self.is_plain(text.as_bytes()) => text.len(),
            Self::Characters => text.chars().count(),
            Self::Bytes(_) => text.chars().map(|letter| self.of(letter)).sum(),
        }
    }

    /// The length in `text` of its first `width` columns, and the columns that it takes: fewer where the text ends
    /// first, and more where a character lies across the last.
    pub fn take(self, text: &str, width: usize) -> (usize, usize) {
        if text.as_bytes().get(..width).is_some_and(|start| self.is_plain(start)) {
            return (width, width);
        }
        let mut taken = 0;
        if let Self::Characters = self {
            // As many bytes as characters are lacking never hold too many.
            let mut at = 0;
            while taken < width && at < text.len() {
                let end = text.len().min(at + width - taken);
                taken += text.as_bytes()[at..end].iter().filter(|byte| !(0x80..0xC0).contains(*byte)).count();
                at = text.ceil_char_boundary(end);
            }
            return (at, taken);
        }
        for (at, letter) in text.char_indices() {
            if taken >= width {
                return (at, taken);
            }
            taken += self.of(letter);
        }
        (text.len(), taken)
    }

    /// One entry for each column of `text`. A character that takes several stands in each.
    pub fn columns(self, text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(move |letter| std::iter::repeat_n(letter, self.of(letter)))
    }

    pub fn counted(self, count: usize) -> String {
        let unit = if self == Self::Characters { "character" } else { "byte" };
        format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
    }
}
