//! Splits a document into tags and text, checking that it is well-formed.
//!
//! It works on the window itself, so that values are slices of it, and it can be forked to read ahead.

use std::ops::Range;

use foldhash::{HashSet, HashSetExt};

use super::entities::{Entities, forbidden, with_line_feeds};
use super::syntax::{
    Context, Name, Stop, XML_NAMESPACE, XSI_NAMESPACE, after, bad, byte_at, find_special, forbidden_character,
    has_word, is_same, skip_spaces,
};
use super::window::Window;
use crate::formats::ReadError;
use crate::limits::{MAX_ATTRIBUTES, MAX_NAMESPACES, MAX_VALUE_BYTES, MAX_XML_DEPTH};

/// Parts the documents of a rejects file whose source was several files.
pub const NEXT_DOCUMENT: &str = "<?fieldloom next-document?>";
/// Up to this many attributes are compared with each other, and more through a set.
const FEW_ATTRIBUTES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    Start,
    End,
    Text,
    /// A comment, an instruction, a declaration or spaces outside the root.
    Other,
    Ended,
}

/// Characters in the window or, where they are not as the file spells them, in the scanner's own buffer.
#[derive(Clone, Default)]
pub struct Span {
    pub range: Range<usize>,
    pub is_decoded: bool,
}

pub struct Attribute {
    pub name: Name,
    pub value: Span,
}

#[derive(Clone)]
pub struct Binding {
    pub prefix: String,
    pub namespace: String,
    /// That of the element that declares it.
    pub depth: usize,
}

/// What holds from one token to the next.
#[derive(Clone, Default)]
struct State {
    open: Vec<Name>,
    /// The name and line of the first of `open`, whose tags have left the window.
    saved: Vec<(String, u64)>,
    bindings: Vec<Binding>,
    entities: Entities,
    has_root: bool,
    /// The last tag was `<name/>`, whose end is the next token.
    is_end_due: bool,
}

pub struct Scanner {
    pub window: Window,
    /// Where the last token stands in the window.
    pub start: usize,
    at: usize,
    state: State,
    /// Of the last start tag. Declarations of namespaces are not among the attributes.
    pub name: Name,
    pub attributes: Vec<Attribute>,
    /// Of the last text.
    pub text: Span,
    decoded: String,
}

impl Scanner {
    pub fn new(window: Window) -> Self {
        let (state, name, attributes, text, decoded) = Default::default();
        Self { window, start: 0, at: 0, state, name, attributes, text, decoded }
    }

    /// A scanner that goes on from here in `window`, which is of the same file and not past this place.
    pub fn fork(&mut self, mut window: Window) -> Result<Self, ReadError> {
        self.save_open_names();
        let at = window.skip_to(self.position())?;
        Ok(Self { at, state: self.state.clone(), ..Self::new(window) })
    }

    /// The place in the whole text after the last token.
    #[inline]
    pub fn position(&self) -> u64 {
        self.window.base + self.at as u64
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.state.open.len()
    }

    /// The last token as the file spells it.
    pub fn source(&self) -> &str {
        &self.window.text[self.start..self.at]
    }

    #[inline]
    pub fn str(&self, span: &Span) -> &str {
        if span.is_decoded { &self.decoded[span.range.clone()] } else { &self.window.text[span.range.clone()] }
    }

    pub fn error(&self, message: &str) -> ReadError {
        self.window.error(self.start, message)
    }

    /// The declarations in force, outermost first.
    pub fn bindings(&self) -> &[Binding] {
        &self.state.bindings
    }

    #[inline]
    fn namespace_of(&self, prefix: &str) -> Option<&str> {
        match self.state.bindings.iter().rfind(|binding| is_same(binding.prefix.as_bytes(), prefix.as_bytes())) {
            Some(binding) => Some(&binding.namespace),
            None if prefix.is_empty() => Some(""),
            None => (prefix == "xml").then_some(XML_NAMESPACE),
        }
    }

    /// That of the last start tag; empty for none.
    #[inline]
    pub fn namespace(&self) -> &str {
        self.namespace_of(self.name.prefix(&self.window.text)).unwrap_or_default()
    }

    #[inline]
    pub fn attribute_namespace(&self, name: Name) -> &str {
        if name.local == name.start {
            ""
        } else {
            self.namespace_of(name.prefix(&self.window.text)).unwrap_or_default()
        }
    }

    fn attribute(&self, namespace: &str, local: &str) -> Option<&str> {
        let is_it = |name: Name| name.local(&self.window.text) == local && self.attribute_namespace(name) == namespace;
        self.attributes.iter().find(|attribute| is_it(attribute.name)).map(|attribute| self.str(&attribute.value))
    }

    /// What the last start tag's `xsi:nil` and `xml:space` say: whether it is Null, and whether it keeps spaces.
    #[inline]
    pub fn marks(&self) -> (bool, Option<bool>) {
        if self.attributes.iter().all(|attribute| attribute.name.local == attribute.name.start) {
            return (false, None);
        }
        let is_nil = matches!(self.attribute(XSI_NAMESPACE, "nil").map(str::trim), Some("true" | "1"));
        (is_nil, self.attribute(XML_NAMESPACE, "space").map(|space| space == "preserve"))
    }

    /// Without `wants_spaces`, blank text between tags may be passed over.
    #[inline(always)]
    pub fn next(&mut self, wants_spaces: bool) -> Result<Token, ReadError> {
        loop {
            match self.token(wants_spaces) {
                Ok(token) => return Ok(token),
                Err(stop) => {
                    if !self.recover(stop)? {
                        return Ok(Token::Ended);
                    }
                }
            }
        }
    }

    /// After a start tag: where only plain text and the end tag follow, takes both and returns the text.
    #[inline(always)]
    pub fn plain_content(&mut self) -> Option<Range<usize>> {
        let bytes = self.window.text.as_bytes();
        let (end, name) = (find_special(bytes, self.at, b'<'), &bytes[self.name.start..self.name.end]);
        let [b'<', b'/', closed @ .., b'>'] = bytes.get(end..end + name.len() + 3)? else { return None };
        if self.state.is_end_due || !is_same(closed, name) {
            return None;
        }
        let text = self.at..end;
        self.at = end + name.len() + 3;
        self.close();
        Some(text)
    }

    /// Gets more text for the token at `start`. Returns false at the document's end.
    #[cold]
    fn recover(&mut self, stop: Stop) -> Result<bool, ReadError> {
        let length = self.window.text.len();
        if let Stop::Bad(flaw) = stop {
            return Err(self.window.error(flaw.0, &flaw.1));
        }
        if length - self.start > MAX_VALUE_BYTES {
            return Err(
                self.error(&format!("this text, tag or comment goes on for over {} MiB", MAX_VALUE_BYTES >> 20))
            );
        }
        self.save_open_names();
        if !self.window.is_complete() {
            let position = self.window.base + self.start as u64;
            self.window.advance(self.start)?;
            self.at = (position - self.window.base) as usize;
            return Ok(true);
        }
        let is_in_markup = self.window.text[self.start..].starts_with('<');
        match self.state.saved.last() {
            _ if is_in_markup => Err(self.error("the file is cut off, or this tag, comment or section never ends")),
            Some((name, line)) => {
                Err(self.window.error(length, &format!("the file is cut off: <{name}> of line {line} is not closed")))
            }
            None if self.state.has_root => Ok(false),
            None => Err(self.window.error(length, "the file holds no element")),
        }
    }

    fn save_open_names(&mut self) {
        let (window, state) = (&mut self.window, &mut self.state);
        for name in &state.open[state.saved.len()..] {
            let line = window.count_to(name.start);
            state.saved.push((name.whole(&window.text).into(), line));
        }
    }

    #[inline(always)]
    fn token(&mut self, wants_spaces: bool) -> Result<Token, Stop> {
        self.start = self.at;
        if std::mem::take(&mut self.state.is_end_due) {
            self.close();
            return Ok(Token::End);
        }
        let bytes = self.window.text.as_bytes();
        let at = if wants_spaces { self.at } else { skip_spaces(bytes, self.at) };
        if byte_at(bytes, at)? != b'<' {
            return self.characters();
        }
        self.start = at;
        match byte_at(bytes, at + 1)? {
            b'/' => self.end_tag(),
            b'!' | b'?' => self.other_markup(),
            _ => self.start_tag(),
        }
    }

    fn characters(&mut self) -> Result<Token, Stop> {
        let bytes = self.window.text.as_bytes();
        if self.state.open.is_empty() {
            self.at = skip_spaces(bytes, self.start);
            return match (byte_at(bytes, self.at)?, self.state.has_root) {
                (b'<', _) => Ok(Token::Other),
                (_, true) => bad(self.at, "there is text after the end of the root element"),
                (_, false) => bad(self.at, "this is not XML: there is text before the first tag"),
            };
        }
        self.decoded.clear();
        (self.text, self.at) = self.span(self.start, b'<', Context::Text)?;
        Ok(Token::Text)
    }

    /// The characters from `start` up to `ender`, and where that is.
    #[inline(always)]
    fn span(&mut self, start: usize, ender: u8, context: Context) -> Result<(Span, usize), Stop> {
        let bytes = self.window.text.as_bytes();
        let end = find_special(bytes, start, ender);
        if byte_at(bytes, end)? == ender {
            return Ok((Span { range: start..end, is_decoded: false }, end));
        }
        self.decoded_span(start, ender, context)
    }

    fn decoded_span(&mut self, start: usize, ender: u8, context: Context) -> Result<(Span, usize), Stop> {
        let (text, from) = (&self.window.text[start..], self.decoded.len());
        let length = memchr::memchr(ender, text.as_bytes()).ok_or(Stop::More)?;
        let position = self.window.base + (start + length) as u64;
        let outcome = self.state.entities.decode(&text[..length], context, position, &mut self.decoded);
        outcome.or_else(|(at, message)| bad(start + at, message))?;
        Ok((Span { range: from..self.decoded.len(), is_decoded: true }, start + length))
    }

    #[inline(always)]
    fn start_tag(&mut self) -> Result<Token, Stop> {
        let name = Name::at(self.window.text.as_bytes(), self.start + 1)?;
        self.attributes.clear();
        let has_attributes = self.window.text.as_bytes()[name.end] != b'>';
        self.at = if has_attributes { self.rest_of_tag(name.end)? } else { name.end + 1 };
        if !(1..MAX_XML_DEPTH).contains(&self.depth()) {
            self.check_depth()?;
        }
        self.name = name;
        self.state.open.push(name);
        if name.local > name.start || (has_attributes && self.has_names_to_check()) {
            self.check_names()?;
        }
        Ok(Token::Start)
    }

    #[cold]
    fn check_depth(&mut self) -> Result<(), Stop> {
        if self.depth() > 0 {
            return bad(self.start, format!("elements are nested over {MAX_XML_DEPTH} deep"));
        }
        if std::mem::replace(&mut self.state.has_root, true) {
            return bad(self.start, "this is a second root element, and XML has one around all others");
        }
        Ok(())
    }

    /// Takes the attributes, and returns the end of the tag.
    fn rest_of_tag(&mut self, mut end: usize) -> Result<usize, Stop> {
        self.decoded.clear();
        loop {
            let bytes = self.window.text.as_bytes();
            let at = skip_spaces(bytes, end);
            match byte_at(bytes, at)? {
                b'>' => return Ok(at + 1),
                b'/' if byte_at(bytes, at + 1)? == b'>' => {
                    self.state.is_end_due = true;
                    return Ok(at + 2);
                }
                b'/' | b'<' => return bad(at, "the tag lacks its >"),
                _ if self.attributes.len() == MAX_ATTRIBUTES => {
                    return bad(self.start, format!("the tag has over {MAX_ATTRIBUTES} attributes"));
                }
                _ if at == end => return bad(at, "a space, > or /> is expected here"),
                _ => {}
            }
            let name = Name::at(bytes, at)?;
            let equals = skip_spaces(bytes, name.end);
            let quote = skip_spaces(bytes, equals + 1);
            let (b'=', mark @ (b'"' | b'\'')) = (byte_at(bytes, equals)?, byte_at(bytes, quote)?) else {
                return bad(
                    equals,
                    format!("the attribute {} needs = and a value in quotes", name.whole(&self.window.text)),
                );
            };
            let (value, last) = self.span(quote + 1, mark, Context::Attribute)?;
            self.attributes.push(Attribute { name, value });
            end = last + 1;
        }
    }

    #[inline]
    fn has_names_to_check(&self) -> bool {
        match self.attributes[..] {
            [] => false,
            [Attribute { name, .. }] => name.local > name.start || name.whole(&self.window.text) == "xmlns",
            _ => true,
        }
    }

    /// Takes the tag's declarations of namespaces, and refuses unknown prefixes and an attribute that stands twice.
    fn check_names(&mut self) -> Result<(), Stop> {
        let (text, attributes) = (self.window.text.as_str(), &self.attributes);
        let mut seen = (attributes.len() > FEW_ATTRIBUTES).then(|| HashSet::with_capacity(attributes.len()));
        let is_declaration = |name: Name| name.whole(text) == "xmlns" || name.prefix(text) == "xmlns";
        let known = self.state.bindings.len();
        for (index, Attribute { name, value }) in attributes.iter().enumerate() {
            let is_second = match &mut seen {
                Some(seen) => !seen.insert(name.whole(text)),
                None => attributes[..index].iter().any(|earlier| earlier.name.whole(text) == name.whole(text)),
            };
            if is_second {
                return bad(name.start, format!("the attribute {} stands twice in one tag", name.whole(text)));
            }
            if is_declaration(*name) {
                let prefix = if name.local > name.start { name.local(text) } else { "" };
                let binding = Binding { prefix: prefix.into(), namespace: self.str(value).into(), depth: self.depth() };
                self.state.bindings.push(binding);
            }
        }
        if self.state.bindings.len() > MAX_NAMESPACES {
            return bad(self.start, format!("over {MAX_NAMESPACES} namespaces are declared at once"));
        }
        if self.state.bindings.len() > known {
            self.attributes.retain(|attribute| !is_declaration(attribute.name));
        }
        let mut names = self.attributes.iter().map(|attribute| attribute.name).chain([self.name]);
        match names
            .find(|name| name.local > name.start && self.namespace_of(name.prefix(text)).is_none_or(str::is_empty))
        {
            Some(name) => bad(name.start, format!("the prefix {0} is not declared with xmlns:{0}", name.prefix(text))),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn end_tag(&mut self) -> Result<Token, Stop> {
        let (bytes, from) = (self.window.text.as_bytes(), self.start + 2);
        if let Some(open) = self.state.open.last().filter(|_| self.state.saved.len() < self.depth())
            && let Some([closed @ .., b'>']) = bytes.get(from..=from + open.end - open.start)
            && is_same(closed, &bytes[open.start..open.end])
        {
            self.at = from + closed.len() + 1;
        } else {
            self.at = self.unusual_end_tag()?;
        }
        self.close();
        Ok(Token::End)
    }

    #[cold]
    fn unusual_end_tag(&self) -> Result<usize, Stop> {
        let text = self.window.text.as_str();
        let name = Name::at(text.as_bytes(), self.start + 2)?;
        let (closed, end) = (name.whole(text), skip_spaces(text.as_bytes(), name.end));
        let Some(open) = self.state.open.last() else { return bad(self.start, format!("</{closed}> closes nothing")) };
        let saved = self.state.saved.get(self.depth() - 1);
        let expected = saved.map_or_else(|| open.whole(text), |(name, _)| name);
        if closed != expected {
            let line = saved.map_or_else(|| self.window.line_at(open.start), |(_, line)| *line);
            return bad(self.start, format!("</{closed}> stands where <{expected}> of line {line} must be closed"));
        }
        if byte_at(text.as_bytes(), end)? == b'>' { Ok(end + 1) } else { bad(end, "the tag lacks its >") }
    }

    #[inline(always)]
    fn close(&mut self) {
        let state = &mut self.state;
        state.open.pop();
        if state.saved.len() > state.open.len() {
            state.saved.pop();
        }
        while state.bindings.last().is_some_and(|binding| binding.depth > state.open.len()) {
            state.bindings.pop();
        }
    }

    fn other_markup(&mut self) -> Result<Token, Stop> {
        let (text, start) = (self.window.text.as_str(), self.start);
        let bytes = text.as_bytes();
        if has_word(bytes, start, "<![CDATA[")? && self.depth() > 0 {
            self.at = after(bytes, start + 9, "]]>")?;
            self.text = Span { range: start + 9..self.at - 3, is_decoded: false };
            let section = &text[self.text.range.clone()];
            if let Some(letter) = forbidden_character(section) {
                return bad(start + 9 + section.find(letter).unwrap_or(0), forbidden(letter.into()));
            }
            if section.contains('\r') {
                self.decoded = with_line_feeds(section);
                self.text = Span { range: 0..self.decoded.len(), is_decoded: true };
            }
            return Ok(Token::Text);
        }
        self.at = if has_word(bytes, start, "<!--")? {
            after(bytes, start + 4, "-->")?
        } else if has_word(bytes, start, "<?")? {
            after(bytes, start + 2, "?>")?
        } else if has_word(bytes, start, "<!DOCTYPE")? && !self.state.has_root {
            self.state.entities.declare(text, start + 9)?
        } else {
            return bad(start, "<! begins a comment, CDATA inside an element, or a DOCTYPE before the root");
        };
        if self.depth() == 0 && self.source() == NEXT_DOCUMENT {
            self.state.has_root = false;
        }
        Ok(Token::Other)
    }
}
