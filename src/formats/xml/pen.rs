//! Spells elements, with their indentation and escapes.

use std::io::Write;

use super::decimal_mark;
use super::syntax::{Context, escape_from};
use super::template::{Instruction, Tag};
use crate::formats::{Admission, FieldLayout, text};
use crate::map::Xml;
use crate::value::Value;
use crate::value::spelling::DecimalMark;

const INDENT: usize = 2;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub tags: &'a [Tag],
    pub fields: &'a [FieldLayout],
    pub values: &'a [Value],
}

#[derive(Clone, Copy)]
struct Level {
    tag: usize,
    /// Spaces inside it would be part of a value, so it is not indented.
    is_inline: bool,
}

/// Writes elements. A start tag waits until the element has something to hold.
#[derive(Default)]
pub struct Pen {
    levels: Vec<Level>,
    /// How many of `levels` have their start tag written.
    begun: usize,
    /// The last start tag lacks its `>`, and may yet end in `/>`.
    is_tag_open: bool,
    mark: DecimalMark,
    omits_empty: bool,
    /// Refuses the characters that the encoding lacks.
    repertoire: Option<Admission>,
}

impl Pen {
    pub fn new(settings: &Xml) -> Self {
        Self {
            mark: decimal_mark(settings).unwrap_or_default(),
            omits_empty: settings.omit_empty,
            repertoire: text::admission(&settings.encoding),
            ..Self::default()
        }
    }

    /// How many elements are open.
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    #[inline(always)]
    pub fn follow(&mut self, instructions: &[Instruction], row: Row, out: &mut Vec<u8>) {
        for instruction in instructions {
            match *instruction {
                Instruction::Leaf(tag) => self.leaf(&row.tags[tag], row, out),
                Instruction::Open(tag) => self.open(tag, false, row, out),
                Instruction::Text(field) if self.has(&row.values[field]) => {
                    self.begin_all(row.tags, out);
                    if !row.values[field].is_empty() {
                        self.end_start_tag(out);
                        self.value(field, Context::Text, row, out);
                    }
                }
                Instruction::Close => self.close(row.tags, out),
                Instruction::Text(_) | Instruction::Records(_) => {}
            }
        }
    }

    #[inline(always)]
    fn has(&self, value: &Value) -> bool {
        if self.omits_empty { !value.is_empty() } else { !value.is_null() }
    }

    #[inline(always)]
    fn has_attributes(&self, tag: &Tag, row: Row) -> bool {
        tag.attributes.iter().any(|attribute| self.has(&row.values[attribute.field]))
    }

    #[inline(always)]
    fn leaf(&mut self, tag: &Tag, row: Row, out: &mut Vec<u8>) {
        let text = tag.text.filter(|field| self.has(&row.values[*field]));
        if text.is_none() && !self.has_attributes(tag, row) {
            return;
        }
        self.begin_all(row.tags, out);
        self.start_tag(tag, out);
        self.attributes(tag, row, out);
        match text.filter(|field| !row.values[*field].is_empty()) {
            Some(field) => {
                out.push(b'>');
                self.value(field, Context::Text, row, out);
                out.extend_from_slice(&tag.end);
            }
            None => out.extend_from_slice(b"/>"),
        }
    }

    #[inline]
    pub fn open(&mut self, number: usize, is_record: bool, row: Row, out: &mut Vec<u8>) {
        let tag = &row.tags[number];
        let is_preserve = |field: usize| matches!(&row.values[field], Value::Text(text) if text.as_str() == "preserve");
        let is_inline = self.is_inline(self.levels.len())
            || tag.text.is_some_and(|field| !row.values[field].is_empty())
            || tag.attributes.iter().any(|attribute| attribute.is_xml_space && is_preserve(attribute.field));
        self.levels.push(Level { tag: number, is_inline });
        if is_record || self.has_attributes(tag, row) {
            self.begin_all(row.tags, out);
            self.attributes(tag, row, out);
        }
    }

    #[inline]
    pub fn close(&mut self, tags: &[Tag], out: &mut Vec<u8>) {
        let Some(level) = self.levels.pop().filter(|_| self.begun > self.levels.len()) else { return };
        self.begun -= 1;
        if std::mem::take(&mut self.is_tag_open) {
            return out.extend_from_slice(b"/>");
        }
        if !level.is_inline {
            self.new_line(out);
        }
        out.extend_from_slice(&tags[level.tag].end);
    }

    /// Makes `wrappers` the elements that are open inside the first `depth`.
    pub fn move_to(&mut self, tags: &[Tag], depth: usize, wrappers: &[usize], out: &mut Vec<u8>) {
        let shared = self.levels[depth..].iter().zip(wrappers).take_while(|(level, tag)| level.tag == **tag).count();
        while self.levels.len() > depth + shared {
            self.close(tags, out);
        }
        let is_inline = self.is_inline(self.levels.len());
        self.levels.extend(wrappers[shared..].iter().map(|tag| Level { tag: *tag, is_inline }));
    }

    /// Whether the innermost of the first `count` levels is.
    #[inline(always)]
    fn is_inline(&self, count: usize) -> bool {
        self.levels[..count].last().is_some_and(|level| level.is_inline)
    }

    #[inline(always)]
    fn begin_all(&mut self, tags: &[Tag], out: &mut Vec<u8>) {
        while let Some(level) = self.levels.get(self.begun) {
            self.start_tag(&tags[level.tag], out);
            (self.begun, self.is_tag_open) = (self.begun + 1, true);
        }
    }

    #[inline(always)]
    fn start_tag(&mut self, tag: &Tag, out: &mut Vec<u8>) {
        self.end_start_tag(out);
        if !self.is_inline(self.begun) {
            self.new_line(out);
        }
        out.extend_from_slice(&tag.start);
    }

    #[inline(always)]
    fn end_start_tag(&mut self, out: &mut Vec<u8>) {
        if std::mem::take(&mut self.is_tag_open) {
            out.push(b'>');
        }
    }

    #[inline(always)]
    fn new_line(&self, out: &mut Vec<u8>) {
        let end = out.len() + 1 + self.begun * INDENT;
        out.extend_from_slice(b"\n               ");
        out.resize(end, b' ');
    }

    #[inline(always)]
    fn attributes(&self, tag: &Tag, row: Row, out: &mut Vec<u8>) {
        for attribute in tag.attributes.iter().filter(|attribute| self.has(&row.values[attribute.field])) {
            out.extend_from_slice(&attribute.lead);
            self.value(attribute.field, Context::Attribute, row, out);
            out.push(b'"');
        }
    }

    #[inline(always)]
    fn value(&self, field: usize, context: Context, row: Row, out: &mut Vec<u8>) {
        let (field, value, start) = (&row.fields[field], &row.values[field], out.len());
        field.write(value, self.mark, out);
        let is_markup = field.raw && context == Context::Text;
        if (matches!(value, Value::Text(_)) || field.mask.is_some()) && !is_markup {
            escape_from(out, start, context);
            if let Some(repertoire) = self.repertoire.as_ref().filter(|_| !out[start..].is_ascii()) {
                write_references(repertoire, start, out);
            }
        }
    }
}

/// Replaces the characters from `start` on that the encoding lacks.
fn write_references(repertoire: &Admission, start: usize, out: &mut Vec<u8>) {
    if simdutf8::basic::from_utf8(&out[start..]).is_ok_and(|text| repertoire(0, 0, &text.into()).is_ok()) {
        return;
    }
    for letter in String::from_utf8_lossy(&out.split_off(start)).chars() {
        let mut bytes = [0; 4];
        let text = &*letter.encode_utf8(&mut bytes);
        // Writing to a Vec cannot fail.
        let _ = match repertoire(0, 0, &text.into()) {
            Ok(()) => out.write_all(text.as_bytes()),
            Err(_) => write!(out, "&#{};", u32::from(letter)),
        };
    }
}
