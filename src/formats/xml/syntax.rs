//! The characters and names of XML 1.0, and how text is escaped.

use wide::u8x16;

pub const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
pub const XSI_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// Why a piece of markup could not be taken.
pub enum Stop {
    /// The window ends inside it.
    More,
    /// With the offset and the cause.
    Bad(Box<(usize, String)>),
}

#[cold]
pub fn bad<T>(offset: usize, message: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Bad(Box::new((offset, message.into()))))
}

#[inline(always)]
pub fn byte_at(bytes: &[u8], at: usize) -> Result<u8, Stop> {
    bytes.get(at).copied().ok_or(Stop::More)
}

/// The offset after the next `end`.
pub fn after(bytes: &[u8], from: usize, end: &str) -> Result<usize, Stop> {
    memchr::memmem::find(&bytes[from..], end.as_bytes()).map(|found| from + found + end.len()).ok_or(Stop::More)
}

/// Whether `word` stands at `at`.
pub fn has_word(bytes: &[u8], at: usize, word: &str) -> Result<bool, Stop> {
    let rest = &bytes[at..];
    if rest.len() < word.len() && word.as_bytes().starts_with(rest) {
        return Err(Stop::More);
    }
    Ok(rest.starts_with(word.as_bytes()))
}

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r')
}

pub fn is_blank(text: &str) -> bool {
    text.bytes().all(is_space)
}

#[inline(always)]
pub fn skip_spaces(bytes: &[u8], mut at: usize) -> usize {
    while bytes.get(at).is_some_and(|byte| is_space(*byte)) {
        at += 1;
    }
    at
}

/// The bytes of a name without a prefix. Any character beyond ASCII passes in a file that is read.
static NAME_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([true; 256], 0u8);
    while byte < 0x80 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        byte += 1;
    }
    table
};

/// A name in the window. Its prefix, if any, ends one byte before `local`.
#[derive(Clone, Copy, Default)]
pub struct Name {
    pub start: usize,
    pub local: usize,
    pub end: usize,
}

impl Name {
    #[inline(always)]
    pub fn at(bytes: &[u8], start: usize) -> Result<Self, Stop> {
        let end = Self::part_end(bytes, start)?;
        if bytes[end] != b':' {
            return Ok(Self { start, local: start, end });
        }
        Ok(Self { start, local: end + 1, end: Self::part_end(bytes, end + 1)? })
    }

    #[inline(always)]
    fn part_end(bytes: &[u8], start: usize) -> Result<usize, Stop> {
        let length = bytes[start..].iter().position(|byte| !NAME_BYTES[*byte as usize]).ok_or(Stop::More)?;
        if length == 0 || bytes[start] <= b'9' {
            return bad(start, "a name is expected here; in text, < is written as &lt;");
        }
        Ok(start + length)
    }

    #[inline]
    pub fn whole(self, text: &str) -> &str {
        &text[self.start..self.end]
    }

    #[inline]
    pub fn prefix(self, text: &str) -> &str {
        &text[self.start..self.local.saturating_sub(1).max(self.start)]
    }

    #[inline]
    pub fn local(self, text: &str) -> &str {
        &text[self.local..self.end]
    }
}

/// The first byte from `at` on that is `<`, `&`, `extra` or a control character, or else the end.
#[inline(always)]
pub fn find_special(bytes: &[u8], mut at: usize, extra: u8) -> usize {
    while let Some(chunk) = bytes[at..].first_chunk::<16>() {
        let chunk = u8x16::from_array(*chunk);
        let is = |byte: u8| chunk.simd_eq(u8x16::splat(byte));
        let found = (is(b'<') | is(b'&') | is(extra) | chunk.simd_eq(chunk.min(u8x16::splat(0x1F)))).to_bitmask();
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += 16;
    }
    at + bytes[at..].iter().take_while(|byte| !matches!(byte, b'<' | b'&' | ..0x20) && **byte != extra).count()
}

pub fn is_character(letter: char) -> bool {
    matches!(letter, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)
}

/// The first character that XML cannot hold, even as a reference.
#[inline]
pub fn forbidden_character(text: &str) -> Option<char> {
    let is_suspect = text.bytes().fold(false, |found, byte| found | (byte < 0x20) | (byte == 0xEF));
    is_suspect.then(|| text.chars().find(|letter| !is_character(*letter)))?
}

pub fn is_name_start(letter: char) -> bool {
    matches!(letter, 'A'..='Z' | '_' | 'a'..='z' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
        | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}'
        | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFFD}'
        | '\u{10000}'..='\u{EFFFF}')
}

pub fn is_name_character(letter: char) -> bool {
    is_name_start(letter)
        || matches!(letter, '-' | '.' | '0'..='9' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
}

/// Whether `name` can be a prefix or a local name.
pub fn is_name(name: &str) -> bool {
    name.starts_with(is_name_start) && name.chars().all(is_name_character)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Text,
    Attribute,
}

/// Escapes what `out` holds from `start` on, so that a parser gives back the very same characters.
#[inline(always)]
pub fn escape_from(out: &mut Vec<u8>, start: usize, context: Context) {
    let end = out.len();
    // The padding lets the search take whole steps, and ends it.
    out.extend_from_slice(&[0; 16]);
    let first = find_special(out, start, if context == Context::Text { b'>' } else { b'"' });
    out.truncate(end);
    if first < end {
        escape_rest(out, first, context);
    }
}

fn escape_rest(out: &mut Vec<u8>, start: usize, context: Context) {
    let end = out.len();
    for at in start..end {
        match (out[at], context) {
            (b'<', _) => out.extend_from_slice(b"&lt;"),
            (b'&', _) => out.extend_from_slice(b"&amp;"),
            (b'\r', _) => out.extend_from_slice(b"&#13;"),
            (b'>', Context::Text) => out.extend_from_slice(b"&gt;"),
            (b'"', Context::Attribute) => out.extend_from_slice(b"&quot;"),
            (b'\n', Context::Attribute) => out.extend_from_slice(b"&#10;"),
            (b'\t', Context::Attribute) => out.extend_from_slice(b"&#9;"),
            (byte, _) => out.push(byte),
        }
    }
    out.drain(start..end);
}

pub fn write_escaped(text: &str, context: Context, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend_from_slice(text.as_bytes());
    escape_from(out, start, context);
}

/// ` name="value"`
pub fn write_attribute(name: &str, value: &str, out: &mut Vec<u8>) {
    out.extend([" ", name, "=\""].into_iter().flat_map(str::bytes));
    write_escaped(value, Context::Attribute, out);
    out.push(b'"');
}

pub fn write_namespace(prefix: &str, namespace: &str, out: &mut Vec<u8>) {
    write_attribute(&["xmlns", if prefix.is_empty() { "" } else { ":" }, prefix].concat(), namespace, out);
}

/// Names are short, so that a call to compare memory would take longer than the comparison.
#[inline(always)]
pub fn is_same(one: &[u8], other: &[u8]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(one, other)| one == other)
}

/// Comparing memory at the dangling pointer of an empty `String` stalls some processors for hundreds of cycles.
#[inline(always)]
pub fn is_same_namespace(one: &str, other: &str) -> bool {
    one.len() == other.len() && (one.is_empty() || one == other)
}
