//! A cell's XML. Nearly all cells are spelled in one plain way, which is taken straight from the bytes; the XML
//! parser gets the others.

use quick_xml::events::BytesStart;

use crate::formats::excel::row::{self, MAX_COLUMNS};
use crate::formats::xml::find_special;

/// What a cell's attributes say of it.
pub struct CellTag {
    pub column: usize,
    pub style: usize,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Number,
    Shared,
    Text,
    Boolean,
    Error,
    IsoMoment,
}

impl CellTag {
    /// `column` is where it stands if it names no place.
    pub fn of(element: &BytesStart, column: usize) -> Option<Self> {
        let mut tag = Self { column, style: 0, content: Content::Number };
        for attribute in element.attributes().with_checks(false) {
            let attribute = attribute.ok()?;
            tag.take(attribute.key.as_ref().as_bytes(), attribute.value.as_bytes())?;
        }
        (tag.column < MAX_COLUMNS).then_some(tag)
    }

    #[inline(always)]
    fn take(&mut self, key: &[u8], value: &[u8]) -> Option<()> {
        match (key, value) {
            (b"r", reference) => self.column = row::leading_column(reference)?.0,
            (b"s", style) => self.style = index(style).unwrap_or(0),
            (b"t", b"s") => self.content = Content::Shared,
            (b"t", b"str" | b"inlineStr") => self.content = Content::Text,
            (b"t", b"b") => self.content = Content::Boolean,
            (b"t", b"e") => self.content = Content::Error,
            (b"t", b"d") => self.content = Content::IsoMoment,
            _ => {}
        }
        Some(())
    }
}

#[inline(always)]
fn index(digits: &[u8]) -> Option<usize> {
    let add = |sum: usize, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + usize::from(digit - b'0'));
    digits.iter().take(9).try_fold(0, add)
}

/// The plainly spelled cell that `bytes` begin with, its value, and the bytes after it.
#[inline(always)]
pub fn plain_cell(bytes: &[u8], column: usize) -> Option<(CellTag, &str, &[u8])> {
    let (mut tag, mut rest) = (CellTag { column, style: 0, content: Content::Number }, bytes.strip_prefix(b"<c")?);
    while let [b' ', key, b'=', b'"', value @ ..] = rest {
        let length = value.iter().take(10).position(|byte| *byte == b'"')?;
        tag.take(&[*key], &value[..length])?;
        rest = &value[length + 1..];
    }
    let (value, rest) = match rest {
        _ if tag.column >= MAX_COLUMNS => return None,
        [b'/', b'>', rest @ ..] => return Some((tag, "", rest)),
        [b'>', b'<', b'i', b's', b'>', rest @ ..] => {
            let (text, rest) = plain_text(rest)?;
            (text, rest.strip_prefix(b"</is>")?)
        }
        [b'>', b'<', b'f', rest @ ..] => plain_value(after_formula(rest)?).filter(|(value, _)| !value.is_empty())?,
        _ => plain_value(rest.strip_prefix(b">")?)?,
    };
    Some((tag, value, rest.strip_prefix(b"</c>")?))
}

/// What follows the `f` element whose name ends before `bytes`.
fn after_formula(bytes: &[u8]) -> Option<&[u8]> {
    let rest = &bytes[memchr::memchr(b'<', bytes)?..];
    if bytes[..bytes.len() - rest.len()].ends_with(b"/>") { Some(rest) } else { rest.strip_prefix(b"</f>") }
}

#[inline(always)]
fn plain_value(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (text, rest) = plain_characters(bytes.strip_prefix(b"<v>")?)?;
    Some((text, rest.strip_prefix(b"</v>")?))
}

/// The text of the `t` element that `bytes` begin with, and the bytes after it.
#[inline(always)]
pub fn plain_text(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let inside = bytes.strip_prefix(b"<t>").or_else(|| bytes.strip_prefix(b"<t xml:space=\"preserve\">"))?;
    let (text, rest) = plain_characters(inside)?;
    Some((text, rest.strip_prefix(b"</t>")?))
}

/// The characters up to the first that may not stand for itself: a tag, a reference, a line end or an `_x000D_`.
#[inline(always)]
fn plain_characters(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let mut end = find_special(bytes, 0, b'_');
    while matches!(bytes[end..], [b'\n' | b'\t', ..] | [b'_', ..=b'w' | b'y'.., ..]) {
        end = find_special(bytes, end + 1, b'_');
    }
    Some((simdutf8::basic::from_utf8(&bytes[..end]).ok()?, &bytes[end..]))
}
