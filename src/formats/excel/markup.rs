//! One part of a workbook, as a stream of XML.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Take};

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::package::{Part, damaged};
use crate::formats::ReadError;
use crate::limits::{MAX_CELL_BYTES, MAX_XML_DEPTH};

/// An empty element gives a start and an end, and entities are never looked up.
pub struct Xml {
    reader: quick_xml::Reader<Take<BufReader<Part>>>,
    buffer: Vec<u8>,
    name: String,
    depth: usize,
}

impl Xml {
    pub fn new(part: Part, name: &str) -> Self {
        let mut reader = quick_xml::Reader::from_reader(BufReader::with_capacity(1 << 16, part).take(0));
        reader.config_mut().expand_empty_elements = true;
        Self { reader, buffer: Vec::new(), name: name.into(), depth: 0 }
    }

    /// The part must have more.
    #[inline]
    pub fn next(&mut self) -> Result<Event<'_>, ReadError> {
        self.buffer.clear();
        self.reader.get_mut().set_limit(MAX_CELL_BYTES as u64);
        match self.reader.read_event_into(&mut self.buffer) {
            Ok(Event::Eof) => {
                let limit = MAX_CELL_BYTES >> 20;
                Err(damaged(format_args!("{} ends too soon, or has a text or tag of over {limit} MiB", self.name)))
            }
            Ok(Event::Start(_)) if self.depth == MAX_XML_DEPTH => {
                Err(damaged(format_args!("{} has elements nested over {MAX_XML_DEPTH} deep", self.name)))
            }
            Ok(event) => {
                match event {
                    Event::Start(_) => self.depth += 1,
                    Event::End(_) => self.depth = self.depth.saturating_sub(1),
                    _ => {}
                }
                Ok(event)
            }
            Err(error) => Err(damaged(format_args!("{}: {error}", self.name))),
        }
    }

    /// Straight after a tag: some of the bytes that follow it.
    #[inline]
    pub fn ahead(&self) -> &[u8] {
        self.reader.get_ref().get_ref().buffer()
    }

    /// Passes whole elements that were taken from [`Self::ahead`].
    #[inline]
    pub fn pass(&mut self, bytes: usize) {
        self.reader.get_mut().get_mut().consume(bytes);
    }

    /// Shows `visit` each element that begins inside the root, with its local name and its depth from 1.
    pub fn each_element(mut self, mut visit: impl FnMut(&str, usize, &BytesStart)) -> Result<(), ReadError> {
        let mut depth = 0;
        loop {
            match self.next()? {
                Event::Start(element) => {
                    visit(element.local_name().as_ref(), depth, &element);
                    depth += 1;
                }
                Event::End(_) if depth <= 1 => return self.finish(),
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
    }

    /// Passes the rest of the element that has just begun.
    pub fn skip(&mut self) -> Result<(), ReadError> {
        let mut depth = 1_usize;
        while depth > 0 {
            match self.next()? {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    /// Appends the text of the element that has just begun.
    #[inline]
    pub fn text(&mut self, out: &mut String) -> Result<(), ReadError> {
        loop {
            match self.next()? {
                Event::End(_) => return Ok(()),
                Event::Start(_) => self.skip()?,
                other => push_text(&other, out)?,
            }
        }
    }

    /// Reads to the end, where the checksum shows whether what was read was right.
    pub fn finish(&mut self) -> Result<(), ReadError> {
        let rest = io::copy(self.reader.get_mut().get_mut(), &mut io::sink());
        rest.map(drop).map_err(|error| damaged(format_args!("{}: {error}", self.name)))
    }
}

/// Appends the text of an event to that of one cell.
#[inline]
pub fn push_text(event: &Event, out: &mut String) -> Result<(), ReadError> {
    match event {
        Event::Text(text) => out.push_str(&text.xml10_content()),
        Event::CData(text) => out.push_str(&text.xml10_content()),
        Event::GeneralRef(name) => {
            out.push_str(&quick_xml::escape::unescape(&format!("&{};", name.xml10_content())).map_err(damaged)?);
        }
        _ => {}
    }
    if out.len() > MAX_CELL_BYTES {
        return Err(ReadError::Whole(format!("a cell's text is longer than {} MiB", MAX_CELL_BYTES >> 20)));
    }
    Ok(())
}

/// The value of the attribute with this local name.
pub fn attribute<'a>(element: &'a BytesStart, name: &str) -> Option<Cow<'a, str>> {
    let found = element.attributes().with_checks(false).flatten().find(|found| found.key.local_name().as_ref() == name);
    found?.normalized_value(XmlVersion::Implicit1_0).ok()
}
