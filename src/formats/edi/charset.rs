//! What a file's first bytes say: its standard, and the character set that its UNB names.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::formats::ReadError;
use crate::formats::text::{self, TextInput};
use crate::map::{Edi, Standard};

/// UNOA and UNOB are parts of ASCII, which senders overstep in whatever encoding they use.
pub const CHARSETS: [(&str, &str); 11] = [
    ("UNOC", "iso-8859-1"),
    ("UNOD", "iso-8859-2"),
    ("UNOE", "iso-8859-5"),
    ("UNOF", "iso-8859-7"),
    ("UNOG", "iso-8859-3"),
    ("UNOH", "iso-8859-4"),
    ("UNOI", "iso-8859-6"),
    ("UNOJ", "iso-8859-8"),
    ("UNOK", "iso-8859-9"),
    ("UNOW", "utf-8"),
    ("UNOY", "utf-8"),
];

const HEAD_BYTES: u64 = 64 << 10;

/// The encoding of an interchange with this syntax identifier. A `setting` of UTF-8 holds whatever the UNB says:
/// many senders mislabel it, and where they do not, the bytes are refused and not misread.
pub fn named<'a>(identifier: &str, setting: &'a str) -> &'a str {
    let named = CHARSETS.iter().find(|(known, _)| *known == identifier).map(|(_, encoding)| *encoding);
    named.filter(|_| Encoding::for_label(setting.as_bytes()) != Some(UTF_8)).unwrap_or(setting)
}

/// The encoding of the file that starts with `bytes`.
pub fn of_file<'a>(bytes: &[u8], setting: &'a str) -> &'a str {
    let start = &bytes[..bytes.len().min(256)];
    let identifier = memchr::memmem::find(start, b"UNB").and_then(|at| str::from_utf8(start.get(at + 4..at + 8)?).ok());
    named(identifier.unwrap_or_default(), setting)
}

fn head(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn standard_of_text(text: &str) -> Option<Standard> {
    let (tag, rest) = text.trim_start().split_at_checked(3)?;
    let sign = rest.chars().next().filter(|sign| !sign.is_alphanumeric() && *sign != ' ')?;
    match tag {
        "UNA" if super::Syntax::announced(text.trim_start()).is_some() => Some(Standard::Edifact),
        "UNB" | "UNH" if matches!(sign, '+' | '\x1D') => Some(Standard::Edifact),
        "ISA" if sign == '*' || super::Syntax::announced(text.trim_start()).is_some() => Some(Standard::X12),
        _ => None,
    }
}

/// The standard of a file that begins with an envelope.
pub fn standard_of(path: &Path) -> Option<Standard> {
    standard_of_text(&UTF_8.decode(&head(path).ok()?).0)
}

/// Opens the file in the encoding that it names.
pub fn open(standard: Standard, settings: &Edi, path: &Path) -> Result<(TextInput, &'static Encoding), ReadError> {
    let head = head(path)?;
    let label = of_file(&head, &settings.encoding);
    let input = TextInput::open(path, label)?;
    let encoding = input.byte_order_mark().map_or_else(|| text::encoding(label), Ok).map_err(ReadError::Whole)?;
    let is_utf8 = str::from_utf8(&head).map_or_else(|error| error.error_len().is_none(), |_| true);
    let refusal = match standard_of_text(input.text()) {
        Some(other) if other != standard => {
            format!("this is an {} file; choose that format", other.format(Edi::default()).label())
        }
        _ if label != settings.encoding && encoding.is_single_byte() && !head.is_ascii() && is_utf8 => {
            format!("the UNB names the character set {label}, but the text is UTF-8; set `encoding` to utf-8")
        }
        _ => return Ok((input, encoding)),
    };
    Err(ReadError::Whole(refusal))
}
