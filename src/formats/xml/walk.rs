//! Follows a document through a pattern, and tells a visitor of the records and values that it meets.

use std::ops::Range;
use std::sync::Arc;

use super::pattern::{Element, Pattern, Slot};
use super::scan::{Scanner, Token};
use super::syntax::{Context, is_blank, write_attribute, write_escaped, write_namespace};
use super::window::Window;
use crate::formats::ReadError;
use crate::limits::MAX_VALUE_BYTES;

#[derive(Clone)]
pub enum Content<'a> {
    /// The element is nil, or holds only other elements.
    Null,
    Slice(&'a Arc<String>, Range<usize>),
    Text(&'a str),
}

impl Content<'_> {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Null => "",
            Self::Slice(text, range) => &text[range.clone()],
            Self::Text(text) => text,
        }
    }
}

/// An error is given the place of the token that is being read.
pub trait Visitor {
    /// Every token comes by itself, blank text too.
    const WANTS_EVERY_TOKEN: bool = false;

    fn open(&mut self, record: usize, scanner: &mut Scanner);
    fn value(&mut self, slot: Slot, content: Content) -> Result<(), String>;
    /// `position` is the place in the whole text after its end tag.
    fn close(&mut self, record: usize, position: u64);
}

/// A declared element that is open.
#[derive(Clone, Copy, Default)]
struct Frame {
    element: usize,
    /// Where its text begins in what is collected.
    text_start: usize,
    collects: bool,
    /// It has text that is more than indentation.
    has_text: bool,
    has_children: bool,
    is_nil: bool,
    keeps_spaces: bool,
}

#[derive(Clone, Default)]
struct Place {
    innermost: Frame,
    outer: Vec<Frame>,
    /// How deep it is inside an element that is undeclared, or part of a raw field.
    skipped: usize,
    collected: Vec<u8>,
}

pub struct Walk {
    pub scanner: Scanner,
    place: Place,
}

impl Walk {
    pub fn new(window: Window) -> Self {
        Self { scanner: Scanner::new(window), place: Place::default() }
    }

    /// See [`Scanner::fork`].
    pub fn fork(&mut self, window: Window) -> Result<Self, ReadError> {
        Ok(Self { scanner: self.scanner.fork(window)?, place: self.place.clone() })
    }

    /// Whether nothing that the layout declares is read from the last token.
    pub fn is_in_undeclared(&self) -> bool {
        self.place.skipped > 0 && !self.place.innermost.collects
    }

    /// Takes the next token, or a whole element that holds only text.
    #[inline(always)]
    pub fn step<V: Visitor>(&mut self, pattern: &Pattern, visitor: &mut V) -> Result<Token, ReadError> {
        let collects = self.place.innermost.collects;
        let token = self.scanner.next(collects || V::WANTS_EVERY_TOKEN)?;
        let outcome = match token {
            Token::Start => self.start(pattern, visitor),
            Token::End if self.place.skipped == 0 => self.end(pattern, visitor),
            Token::End => {
                self.place.skipped -= 1;
                if collects { self.collect(token, pattern) } else { Ok(()) }
            }
            Token::Text if collects => self.collect(token, pattern),
            _ => Ok(()),
        };
        outcome.map(|()| token).map_err(|message| self.scanner.error(&message))
    }

    #[inline(always)]
    fn start<V: Visitor>(&mut self, pattern: &Pattern, visitor: &mut V) -> Result<(), String> {
        if self.place.innermost.collects {
            self.collect(Token::Start, pattern)?;
        }
        let (scanner, place) = (&mut self.scanner, &mut self.place);
        let local = &scanner.window.text.as_bytes()[scanner.name.local..scanner.name.end];
        let children = &pattern.elements[place.innermost.element].children;
        let found = if place.skipped == 0 { children.find(local, || scanner.namespace()) } else { None };
        let Some(&number) = found else {
            if scanner.depth() == 1 {
                return Err(wrong_root(scanner, pattern));
            }
            if V::WANTS_EVERY_TOKEN || place.innermost.collects || scanner.plain_content().is_none() {
                place.skipped += 1;
            }
            return Ok(());
        };
        let element = &pattern.elements[number];
        if let Some(record) = element.record {
            visitor.open(record, scanner);
        }
        if !element.attributes.is_empty() {
            visit_attributes(scanner, element, visitor)?;
        }
        let ((is_nil, keeps_spaces), collects) = (scanner.marks(), !element.texts.is_empty());
        if collects
            && !(V::WANTS_EVERY_TOKEN || is_nil || element.is_raw)
            && let Some(text) = scanner.plain_content()
        {
            return finish(element, Content::Slice(&scanner.window.text, text), scanner, visitor);
        }
        let (text_start, keeps_spaces) = (place.collected.len(), keeps_spaces.unwrap_or(place.innermost.keeps_spaces));
        let frame = Frame { element: number, text_start, collects, is_nil, keeps_spaces, ..Frame::default() };
        place.outer.push(std::mem::replace(&mut place.innermost, frame));
        Ok(())
    }

    #[inline(always)]
    fn end(&mut self, pattern: &Pattern, visitor: &mut impl Visitor) -> Result<(), String> {
        let place = &mut self.place;
        let frame = std::mem::replace(&mut place.innermost, place.outer.pop().unwrap_or_default());
        let content = if frame.collects && (frame.has_text || !(frame.is_nil || frame.has_children)) {
            Content::Text(simdutf8::basic::from_utf8(&place.collected[frame.text_start..]).unwrap_or_default())
        } else {
            Content::Null
        };
        let outcome = finish(&pattern.elements[frame.element], content, &self.scanner, visitor);
        place.collected.truncate(frame.text_start);
        outcome
    }

    /// Adds a token to the text of the innermost declared element.
    fn collect(&mut self, token: Token, pattern: &Pattern) -> Result<(), String> {
        let (scanner, Place { innermost: frame, skipped, collected, .. }) = (&self.scanner, &mut self.place);
        let is_raw = pattern.elements[frame.element].is_raw;
        frame.has_text |= is_raw;
        match token {
            Token::Start if is_raw => write_start_tag(scanner, *skipped == 0, pattern, collected),
            Token::End if is_raw => collected.extend_from_slice(scanner.source().as_bytes()),
            Token::Text if is_raw => write_escaped(scanner.str(&scanner.text), Context::Text, collected),
            Token::Start => {
                frame.has_children = true;
                if !frame.has_text {
                    collected.truncate(frame.text_start);
                }
            }
            Token::Text if *skipped == 0 => {
                let text = scanner.str(&scanner.text);
                frame.has_text |= frame.keeps_spaces || !is_blank(text);
                collected.extend_from_slice(text.as_bytes());
            }
            _ => {}
        }
        if collected.len() > MAX_VALUE_BYTES {
            return Err(format!("a value goes on for over {} MiB", MAX_VALUE_BYTES >> 20));
        }
        Ok(())
    }
}

#[inline(always)]
fn finish(element: &Element, content: Content, scanner: &Scanner, visitor: &mut impl Visitor) -> Result<(), String> {
    for slot in &element.texts {
        visitor.value(*slot, content.clone())?;
    }
    if let Some(record) = element.record {
        visitor.close(record, scanner.position());
    }
    Ok(())
}

#[inline]
fn visit_attributes(scanner: &Scanner, element: &Element, visitor: &mut impl Visitor) -> Result<(), String> {
    let text = &scanner.window.text;
    for attribute in &scanner.attributes {
        let (name, value) = (attribute.name, &attribute.value);
        let slots =
            element.attributes.find(&text.as_bytes()[name.local..name.end], || scanner.attribute_namespace(name));
        for slot in slots.into_iter().flatten() {
            let content = if value.is_decoded {
                Content::Text(scanner.str(value))
            } else {
                Content::Slice(text, value.range.clone())
            };
            visitor.value(*slot, content)?;
        }
    }
    Ok(())
}

/// Writes a tag of a raw field so that it means the same wherever the port's own namespaces are declared.
fn write_start_tag(scanner: &Scanner, is_outermost: bool, pattern: &Pattern, out: &mut Vec<u8>) {
    let (text, bindings) = (scanner.window.text.as_str(), scanner.bindings());
    out.push(b'<');
    out.extend_from_slice(scanner.name.whole(text).as_bytes());
    for (index, binding) in bindings.iter().enumerate() {
        let is_inherited = || {
            pattern.settings.namespaces.get(&binding.prefix).map_or("", String::as_str) != binding.namespace
                && bindings[index + 1..].iter().all(|inner| inner.prefix != binding.prefix)
        };
        if binding.depth == scanner.depth() || (is_outermost && is_inherited()) {
            write_namespace(&binding.prefix, &binding.namespace, out);
        }
    }
    if is_outermost && pattern.settings.namespaces.contains_key("") && bindings.iter().all(|one| !one.prefix.is_empty())
    {
        write_namespace("", "", out);
    }
    for attribute in &scanner.attributes {
        write_attribute(attribute.name.whole(text), scanner.str(&attribute.value), out);
    }
    out.extend_from_slice(if scanner.source().ends_with("/>") { b"/>" } else { b">" });
}

#[cold]
fn wrong_root(scanner: &Scanner, pattern: &Pattern) -> String {
    let (found, described) = (scanner.name.local(&scanner.window.text), |namespace: &str| match namespace {
        "" => "no namespace".to_owned(),
        _ => format!("the namespace {namespace}"),
    });
    match pattern.elements[0].children.first() {
        Some((local, Some(namespace))) if local == found => {
            let (is, wanted) = (described(scanner.namespace()), described(namespace));
            format!("the root element {found} is in {is}, and the port's `namespaces` put it in {wanted}")
        }
        expected => {
            format!("the root element is {found}, and the map expects {}", expected.map_or("none", |root| root.0))
        }
    }
}
