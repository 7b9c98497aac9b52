//! Cuts text into segments, and each segment into the values at its addresses.

use std::borrow::Cow;
use std::ops::Range;

use super::Syntax;
use super::address::Address;
use super::envelope::{Level, Role};
use super::syntax::ISA_ELEMENTS;
use crate::formats::ReadError;
use crate::formats::text::{Position, count_line_ends};
use crate::limits::MAX_SEGMENT_BYTES;
use crate::map::Standard;
use crate::value::quoted;

pub fn is_tag(text: &str) -> bool {
    (2..=3).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

/// A tag as one number.
#[inline]
pub fn code_of(tag: &str) -> u32 {
    tag.bytes().fold(0, |code, byte| code << 8 | u32::from(byte))
}

/// A value that is not empty.
#[derive(Clone)]
pub struct Cell {
    pub address: Address,
    pub range: Range<usize>,
    /// It holds a release character or a line break.
    pub is_escaped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Data,
    Element,
    Repetition,
    Component,
    Release,
    Terminator,
    /// A line end that is not the terminator.
    Wrap,
}

/// The syntax in force, and what decides that of the next interchange.
#[derive(Clone, Copy, PartialEq)]
pub struct Context {
    pub syntax: Syntax,
    is_after_advice: bool,
}

/// Holds the segment that was read last.
pub struct Segments {
    standard: Standard,
    /// For an interchange that announces none.
    fallback: Syntax,
    context: Context,
    classes: [Class; 256],
    /// With its terminator, unless that is a line end.
    pub range: Range<usize>,
    pub line: u64,
    pub role: Role,
    /// Its tag, as [`code_of`] gives it.
    pub code: u32,
    tag: Range<usize>,
    has_escapes: bool,
    pub cells: Vec<Cell>,
}

impl Segments {
    pub fn new(standard: Standard, fallback: Syntax) -> Self {
        let context = Context { syntax: fallback, is_after_advice: false };
        let (classes, cells) = (classes(&fallback), Vec::new());
        Self {
            standard,
            fallback,
            context,
            classes,
            range: 0..0,
            line: 0,
            role: Role::Data,
            code: 0,
            tag: 0..0,
            has_escapes: false,
            cells,
        }
    }

    pub fn context(&self) -> Context {
        self.context
    }

    pub fn restore(&mut self, context: Context) {
        self.use_syntax(context.syntax);
        self.context = context;
    }

    fn use_syntax(&mut self, syntax: Syntax) {
        if syntax != self.context.syntax {
            (self.context.syntax, self.classes) = (syntax, classes(&syntax));
        }
    }

    /// Reads the segment at `at` and moves past it. False where `text` holds no further whole segment; `is_all` says
    /// that no more text follows.
    #[inline]
    pub fn next(&mut self, text: &str, is_all: bool, at: &mut Position) -> Result<bool, ReadError> {
        let bytes = text.as_bytes();
        let start = loop {
            match bytes[at.offset..] {
                [first, ..] if first.is_ascii_alphanumeric() => break at.offset,
                [] => return Ok(false),
                [b'\r'] if !is_all => return Ok(false),
                [b'\r', b'\n', ..] | [b' ' | b'\t' | 0 | 0x0C | 0x1A, ..] => at.offset += 1,
                [b'\n' | b'\r', ..] => *at = Position { offset: at.offset + 1, line: at.line + 1 },
                // Files that were joined keep their byte order marks.
                [0xEF, 0xBB, 0xBF, ..] => at.offset += 3,
                _ => break at.offset,
            }
        };
        self.line = at.line;
        let is_whole = match (self.standard, &bytes[start..]) {
            (Standard::Edifact, [b'U', b'N', b'A' | b'B', ..]) | (Standard::X12, [b'I', b'S', b'A', ..]) => {
                self.read_opening(text, start, is_all, at)?
            }
            _ => self.read(text, start, is_all, at)?,
        };
        if is_whole {
            at.offset = self.range.end;
        }
        Ok(is_whole)
    }

    #[cold]
    fn read_opening(&mut self, text: &str, start: usize, is_all: bool, at: &mut Position) -> Result<bool, ReadError> {
        let (rest, before) = (&text[start..], self.context);
        if rest.starts_with("UNB") {
            let element = rest.as_bytes().get(3).copied();
            if !before.is_after_advice && element == Some(self.fallback.element) {
                self.use_syntax(self.fallback);
            } else if !before.is_after_advice && element == Some(0x1D) {
                let syntax =
                    Syntax { element: 0x1D, component: 0x1F, terminator: 0x1C, release: None, ..self.fallback };
                self.use_syntax(syntax);
            }
            let is_whole = self.read(text, start, is_all, at)?;
            // Before version 4, the sign for repetitions is reserved and is plain data.
            if is_whole && self.text(text, Address::new(1, 1, 2)).parse().is_ok_and(|version: u8| version < 4) {
                self.use_syntax(Syntax { repetition: None, ..self.context.syntax });
                self.read(text, start, is_all, &mut { *at })?;
            }
            self.context.is_after_advice &= !is_whole;
            return Ok(is_whole);
        }
        let Some((syntax, length)) = Syntax::announced(rest) else {
            let why = "does not give different separators, or is cut off";
            let is_sure = is_all || rest.len() > 1024;
            return if is_sure { Err(self.error(format!("{} {why}", quoted(rest)))) } else { Ok(false) };
        };
        let is_advice = self.standard == Standard::Edifact;
        if is_advice {
            (self.tag, self.role, self.code) = (start..start + 3, Role::Advice, code_of("UNA"));
            self.range = start..start + length - usize::from(syntax.terminator == b'\n');
            self.cells.clear();
        } else {
            // Its last elements are the separators themselves, and all are padded.
            self.use_syntax(Syntax { component: syntax.element, repetition: None, ..syntax });
            self.read(&text[..start + length], start, true, at)?;
            self.cells.iter_mut().for_each(|cell| {
                cell.range.end = cell.range.start + text[cell.range.clone()].trim_end_matches(' ').len()
            });
            self.cells.retain(|cell| !cell.range.is_empty() && cell.address <= Address::of(ISA_ELEMENTS as u64));
        }
        self.use_syntax(syntax);
        self.context.is_after_advice = is_advice;
        Ok(true)
    }

    #[inline]
    fn read(&mut self, text: &str, start: usize, is_all: bool, at: &mut Position) -> Result<bool, ReadError> {
        let bytes = &text.as_bytes()[..text.len().min(start + MAX_SEGMENT_BYTES)];
        let (mut index, mut from, mut address) = (start, start, Address::of(0));
        let (mut is_escaped, mut has_escapes) = (false, false);
        self.cells.clear();
        self.tag = start..start;
        let end = loop {
            while bytes.get(index).is_some_and(|byte| self.classes[usize::from(*byte)] == Class::Data) {
                index += 1;
            }
            let class = bytes.get(index).map(|byte| self.classes[usize::from(*byte)]);
            if let Some(Class::Release | Class::Wrap) = class {
                let wrap =
                    bytes[index + 1..].iter().take_while(|byte| self.classes[usize::from(**byte)] == Class::Wrap);
                index = bytes.len().min(index + 1 + if class == Some(Class::Release) { wrap.count() + 1 } else { 0 });
                (is_escaped, has_escapes) = (true, true);
                continue;
            }
            if address == Address::of(0) {
                self.tag.end = index;
            } else if index > from && address >= Address::of(1) {
                self.cells.push(Cell { address, range: from..index, is_escaped });
            }
            address = match class {
                Some(Class::Element) => address.next_element(),
                Some(Class::Repetition) => address.next_repetition(),
                Some(Class::Component) => address.next_component(),
                Some(_) => break Some(index + usize::from(self.context.syntax.terminator != b'\n')),
                None => break None,
            };
            index += 1;
            (from, is_escaped) = (index, false);
        };
        if end.is_none() && bytes.len() < text.len() {
            let why = format!("has no terminator within {} MiB", MAX_SEGMENT_BYTES >> 20);
            return Err(self.error(format!("the segment {} {why}", quoted(&text[start..]))));
        } else if end.is_none() && !is_all {
            return Ok(false);
        }
        (self.range, self.has_escapes) = (start..end.unwrap_or(text.len()), has_escapes);
        let tag = self.tag(text);
        (self.role, self.code) = (Role::of(self.standard, &tag), code_of(&tag));
        if !is_tag(&tag) {
            return Err(
                self.error(format!("{} does not begin with a segment's tag", quoted(&text[self.range.clone()])))
            );
        }
        // The last trailer is checked against its header, so it can do without its terminator.
        if end.is_none() && self.context.syntax.terminator != b'\n' && self.role != Role::Trailer(Level::Interchange) {
            return Err(self.error(format!("the file is cut off in the segment {}", quoted(text[start..].trim_end()))));
        }
        if has_escapes {
            at.line += count_line_ends(&text[self.range.clone()]);
        }
        Ok(true)
    }

    fn error(&self, message: String) -> ReadError {
        ReadError::At { line: self.line, message }
    }

    #[inline(always)]
    pub fn tag<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let tag = &text[self.tag.clone()];
        if self.has_escapes && !is_tag(tag) { tag.replace(['\r', '\n'], "").into() } else { tag.into() }
    }

    #[inline]
    pub fn cell(&self, address: Address) -> Option<&Cell> {
        const FEW: usize = 12;
        let found = match self.cells.len() {
            ..=FEW => self.cells.iter().find(|cell| cell.address >= address),
            _ => self.cells.get(self.cells.partition_point(|cell| cell.address < address)),
        };
        found.filter(|cell| cell.address == address)
    }

    /// Appends the cell's value, without release characters and line breaks.
    pub fn unescape(&self, text: &str, cell: &Cell, out: &mut String) {
        let (mut from, mut is_released) = (cell.range.start, false);
        for (at, byte) in (from..).zip(&text.as_bytes()[cell.range.clone()]) {
            let class = self.classes[usize::from(*byte)];
            let releases = class == Class::Release && !is_released;
            if releases || class == Class::Wrap {
                out.push_str(&text[from..at]);
                from = at + 1;
            }
            is_released = releases || (is_released && class == Class::Wrap);
        }
        out.push_str(&text[from..cell.range.end]);
    }

    /// The value at `address`, which may be empty.
    pub fn text<'a>(&self, text: &'a str, address: Address) -> Cow<'a, str> {
        match self.cell(address) {
            Some(cell) if cell.is_escaped => {
                let mut value = String::new();
                self.unescape(text, cell, &mut value);
                value.into()
            }
            cell => cell.map_or("", |cell| &text[cell.range.clone()]).into(),
        }
    }
}

fn classes(syntax: &Syntax) -> [Class; 256] {
    let mut classes = [Class::Data; 256];
    let line_end = if syntax.terminator == b'\n' { Class::Terminator } else { Class::Wrap };
    let signs = [
        (Some(b'\r'), line_end),
        (Some(b'\n'), line_end),
        (Some(syntax.component), Class::Component),
        (Some(syntax.element), Class::Element),
        (syntax.repetition, Class::Repetition),
        (syntax.release, Class::Release),
        (Some(syntax.terminator), Class::Terminator),
    ];
    for (sign, class) in signs {
        sign.into_iter().for_each(|sign| classes[usize::from(sign)] = class);
    }
    classes
}
