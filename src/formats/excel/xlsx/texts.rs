//! The texts of an xlsx file, which stand in their cells or in one shared list.

use quick_xml::events::Event;

use super::cell::plain_text;
use crate::formats::ReadError;
use crate::formats::excel::markup::Xml;
use crate::formats::excel::package::damaged;
use crate::limits::MAX_SHARED_BYTES;

/// Appends the text of the `si` or `is` element that has just begun, without its phonetic hints.
pub fn rich_text(xml: &mut Xml, out: &mut String) -> Result<(), ReadError> {
    let mut depth = 1_usize;
    while depth > 0 {
        match xml.next()? {
            Event::Start(element) => match element.local_name().as_ref() {
                "t" => xml.text(out)?,
                "r" => depth += 1,
                _ => xml.skip()?,
            },
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    unescape(out);
    Ok(())
}

/// The character that an escape such as `_x000D_` at the start of `text` stands for.
pub fn escape_at(text: &str) -> Option<char> {
    let digits = text.strip_prefix("_x")?.get(..5)?.strip_suffix('_')?;
    char::from_u32(u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?)
}

#[inline]
pub fn unescape(text: &mut String) {
    if !text.contains("_x") {
        return;
    }
    let escaped = std::mem::take(text);
    let mut rest = escaped.as_str();
    while let Some(at) = rest.find('_') {
        let (letter, length) = escape_at(&rest[at..]).map_or(('_', 1), |letter| (letter, "_x0000_".len()));
        text.push_str(&rest[..at]);
        text.push(letter);
        rest = &rest[at + length..];
    }
    text.push_str(rest);
}

#[derive(Default)]
pub struct SharedTexts {
    xml: Option<Xml>,
    all: String,
    ends: Vec<u32>,
    spare: String,
}

impl SharedTexts {
    pub fn new(xml: Option<Xml>) -> Self {
        Self { xml, ..Self::default() }
    }

    pub fn finish(&mut self) -> Result<(), ReadError> {
        self.xml.take().map_or(Ok(()), |mut xml| xml.finish())
    }

    #[inline]
    pub fn get(&mut self, index: usize) -> Result<&str, ReadError> {
        while self.ends.len() <= index {
            let xml = self.xml.as_mut().ok_or_else(|| damaged("its shared texts are missing"))?;
            if matches!(xml.next()?, Event::Start(element) if element.local_name().as_ref() == "si") {
                self.spare.clear();
                rich_text(xml, &mut self.spare)?;
                self.all.push_str(&self.spare);
                self.ends.push(self.all.len() as u32);
                while let Some((text, rest)) = xml.ahead().strip_prefix(b"<si>").and_then(plain_text)
                    && let Some(rest) = rest.strip_prefix(b"</si>")
                {
                    self.all.push_str(text);
                    self.ends.push(self.all.len() as u32);
                    xml.pass(xml.ahead().len() - rest.len());
                }
            }
            if self.all.len() + size_of_val(self.ends.as_slice()) > MAX_SHARED_BYTES {
                return Err(ReadError::Whole(format!("the workbook has over {} MiB of texts", MAX_SHARED_BYTES >> 20)));
            }
        }
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        Ok(&self.all[start as usize..self.ends[index] as usize])
    }
}
