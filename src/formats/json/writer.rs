//! Writes records by templates, in which every key, comma and bracket is spelled out beforehand.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::Dialect;
use super::keys::{Keys, Slot};
use super::spell::Spelling;
use crate::formats::text::TextOutput;
use crate::formats::{Bound, Layout, RecordLayout, Records, Writer};
use crate::value::{Out, Pen, Value};

const SHORT: usize = 32;

/// Fixed text. Copying a fixed size is a few instructions, where a varying size is a call.
#[derive(Default)]
struct Literal {
    bytes: Vec<u8>,
    padded: [u8; SHORT],
}

impl Literal {
    fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.padded.iter_mut().zip(&self.bytes).for_each(|(padded, byte)| *padded = *byte);
    }

    #[inline(always)]
    fn write(&self, out: &mut impl Out) {
        if self.bytes.len() > SHORT {
            return out.with_vec(|out| out.extend_from_slice(&self.bytes));
        }
        out.put(&self.padded, self.bytes.len());
    }
}

/// A record's text up to the place of a child, or to its end.
#[derive(Default)]
struct Stretch {
    fields: Vec<(Literal, usize, Spelling)>,
    tail: Literal,
    /// What comes before `fields`, where some keys may be left out.
    pieces: Vec<Piece>,
}

struct Piece {
    stretch: Stretch,
    /// It is left out where all of these fields are Null. With none, it is always written.
    needs: Vec<usize>,
}

impl Stretch {
    /// Any of its literals may come straight after an opening bracket.
    #[inline(never)]
    fn write_joined(&self, record: &RecordLayout, values: &[Value], out: &mut Vec<u8>) {
        let join = |literal: &Literal, out: &mut Vec<u8>| {
            join(&literal.bytes, &mut matches!(out.last(), Some(b'[' | b'{')), out);
        };
        for Piece { stretch, needs } in &self.pieces {
            if needs.is_empty() || needs.iter().any(|field| !values[*field].is_null()) {
                stretch.write_joined(record, values, out);
            }
        }
        for (before, field, spelling) in &self.fields {
            join(before, out);
            spelling.write((record, *field), &values[*field], out);
        }
        join(&self.tail, out);
    }

    #[inline(always)]
    fn write(&self, record: &RecordLayout, values: &[Value], out: &mut impl Out) {
        if !self.pieces.is_empty() {
            return out.with_vec(|out| self.write_joined(record, values, out));
        }
        for (before, field, spelling) in &self.fields {
            before.write(out);
            spelling.write((record, *field), &values[*field], out);
        }
        self.tail.write(out);
    }
}

#[derive(Default)]
struct Template {
    /// The number of its parent's stretch that it follows.
    place: usize,
    /// What comes before it there: a comma, and a line break or its key.
    lead: Literal,
    first: Stretch,
    /// Those after its children, each with its text for the occurrence that is open.
    later: Vec<(Stretch, Vec<u8>)>,
    /// How many of the later stretches have been written.
    written: usize,
    /// The first place that no single child has taken.
    free_from: usize,
}

impl Template {
    fn last(&mut self) -> &mut Stretch {
        self.later.last_mut().map_or(&mut self.first, |(stretch, _)| stretch)
    }
}

struct Compiler<'a> {
    layout: &'a Layout,
    keys: &'a Keys,
    is_indented: bool,
    templates: Vec<Template>,
}

impl Compiler<'_> {
    fn line(&self, depth: usize) -> Vec<u8> {
        if self.is_indented { [b"\n".to_vec(), b"  ".repeat(depth)].concat() } else { Vec::new() }
    }

    fn push(&mut self, record: usize, bytes: &[u8]) {
        self.templates[record].last().tail.push(bytes);
    }

    /// The fields in `slot`, if it is left out where all of them are Null.
    fn omissible(&self, record: usize, slot: &Slot) -> Option<Vec<usize>> {
        match slot.fields.first() {
            _ if !slot.records.is_empty() => None,
            Some(&field) => self.layout.records[record].fields[field].omit_null.then(|| vec![field]),
            None => {
                let inner = slot.inner.iter().map(|inner| self.omissible(record, &self.keys.slots[*inner]));
                Some(inner.collect::<Option<Vec<_>>>()?.concat()).filter(|fields| !fields.is_empty())
            }
        }
    }

    /// Adds the value in `slot`, after `lead`, to the template of `record`. The document's is the last.
    fn add(&mut self, record: usize, slot: &Slot, lead: &[u8], depth: usize) {
        let (layout, keys) = (self.layout, self.keys);
        if !slot.records.is_empty() {
            let brackets = slot.brackets(layout);
            let lead = if let Some([open, _]) = brackets {
                self.push(record, &[lead, &[open]].concat());
                [b",".to_vec(), self.line(depth + 1)].concat()
            } else {
                [b",", lead.strip_prefix(b",").unwrap_or(lead)].concat()
            };
            for &child in &slot.records {
                self.templates[child].place = self.templates[record].later.len();
                self.templates[child].lead.push(&lead);
                let key = keys.records[child].key.and_then(|key| keys.slots[key].fields.first());
                self.templates[child].first.fields.extend(key.map(|key| (Literal::default(), *key, Spelling::String)));
                let colon = key.map_or("", |_| if self.is_indented { ": " } else { ":" });
                self.add(child, keys.own(child), colon.as_bytes(), depth + usize::from(brackets.is_some()));
            }
            self.templates[record].later.push(Default::default());
            if let Some([_, close]) = brackets {
                self.push(record, &[self.line(depth), vec![close]].concat());
            }
        } else if let Some(&field) = slot.fields.first() {
            self.push(record, lead);
            let spelling = Spelling::of(&layout.records[record].fields[field], !self.is_indented);
            let stretch = self.templates[record].last();
            stretch.fields.push((std::mem::take(&mut stretch.tail), field, spelling));
        } else {
            self.push(record, &[lead, b"{"].concat());
            for (index, inner) in slot.inner.iter().map(|inner| &keys.slots[*inner]).enumerate() {
                let needs = self.omissible(record, inner);
                let comma = &b","[..usize::from(index > 0 || needs.is_some())];
                let space = &b" "[..usize::from(self.is_indented)];
                let before = needs.map(|needs| (needs, std::mem::take(self.templates[record].last())));
                self.add(record, inner, &[comma, &self.line(depth + 1), &inner.spelled, space].concat(), depth + 1);
                if let Some((needs, mut before)) = before {
                    let (mut pieces, own) = (std::mem::take(&mut before.pieces), self.templates[record].last());
                    pieces.push(Piece { stretch: before, needs: Vec::new() });
                    pieces.push(Piece { stretch: std::mem::take(own), needs });
                    own.pieces = pieces;
                }
            }
            let line = if slot.inner.is_empty() { Vec::new() } else { self.line(depth) };
            self.push(record, &[line, b"}".to_vec()].concat());
        }
    }
}

pub struct JsonWriter {
    layout: Arc<Layout>,
    /// Each record's, and then the document's.
    templates: Vec<Template>,
    /// The templates that have stretches to come, outermost first. JSON Lines has no document.
    open: Vec<usize>,
    is_lines: bool,
    /// Nothing has followed the last opening bracket, or the start of the file.
    is_bare: bool,
    /// The record that was written last, if another can follow it with nothing to close.
    repeating_leaf: Option<usize>,
    /// What must be written before the first record.
    opening: Vec<u8>,
    output: TextOutput,
}

/// Appends text that may begin with a comma, or with the line break before a closing bracket. Neither belongs
/// straight after an opening bracket.
#[inline(always)]
fn join(text: &[u8], is_bare: &mut bool, out: &mut Vec<u8>) {
    let text = match text {
        _ if !*is_bare => text,
        [b',', rest @ ..] => rest,
        _ => text.trim_ascii_start(),
    };
    // Mostly a bracket or two, for which a call would take longer.
    if text.len() <= 4 {
        text.iter().for_each(|byte| out.push(*byte))
    } else {
        out.extend_from_slice(text)
    }
    *is_bare = text.last().map_or(*is_bare, |last| matches!(last, b'[' | b'{'));
}

impl JsonWriter {
    pub fn open(dialect: Dialect, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Self> {
        let (keys, document) = (Keys::of(layout), layout.records.len());
        let templates = (0..=document).map(|_| Template::default()).collect();
        let mut compiler = Compiler { layout, keys: &keys, is_indented: dialect.is_indented, templates };
        if dialect.is_lines {
            for &top in &layout.top {
                compiler.add(top, keys.own(top), b"", 0);
                compiler.push(top, b"\n");
            }
        } else {
            compiler.add(document, &keys.slots[Keys::DOCUMENT], b"", 0);
        }
        let mut templates = compiler.templates;
        templates[document].later.iter_mut().for_each(|(stretch, text)| stretch.tail.write(text));
        Ok(Self {
            layout: Arc::clone(layout),
            opening: templates[document].first.tail.bytes.clone(),
            templates,
            open: vec![document],
            is_lines: dialect.is_lines,
            is_bare: true,
            repeating_leaf: None,
            output: TextOutput::open(dialect.encoding, false, "\n", existing)?,
        })
    }

    /// Writes the stretches of an open template up to number `place`.
    #[inline]
    fn advance(&mut self, open: usize, place: usize, out: &mut Vec<u8>) {
        let template = &mut self.templates[open];
        while let Some((_, text)) = template.later.get(template.written).filter(|_| template.written < place) {
            join(text, &mut self.is_bare, out);
            template.written += 1;
        }
    }

    #[inline]
    fn close_from(&mut self, depth: usize, out: &mut Vec<u8>) {
        if !self.opening.is_empty() {
            out.append(&mut self.opening);
        }
        while self.open.len() > depth
            && let Some(open) = self.open.pop()
        {
            self.advance(open, usize::MAX, out);
        }
    }

    /// Writes what stands between the last record and one of this type.
    #[inline(never)]
    fn make_room(&mut self, record: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let depth = self.layout.records[record].depth;
        self.close_from(depth + 1, out);
        let (parent, place) = (self.layout.records[record].parent, self.templates[record].place);
        let parent = parent.unwrap_or(self.layout.records.len());
        if self.open.get(depth) != Some(&parent)
            || self.templates[parent].written.max(self.templates[parent].free_from) > place
        {
            let name = &self.layout.records[record].name;
            return Err(io::Error::other(format!("there is no place for this {name} record in the document")));
        }
        self.advance(parent, place, out);
        // A second one would repeat its key, or follow the end of the document.
        if !self.layout.records[record].repeats && (depth > 0 || !self.is_lines) {
            self.templates[parent].free_from = place + 1;
        }
        let is_leaf = self.templates[record].later.is_empty();
        self.repeating_leaf = (is_leaf && self.layout.records[record].repeats).then_some(record);
        Ok(())
    }
}

impl Writer for JsonWriter {
    fn write(&mut self, record: usize, values: &[Value], out: &mut Vec<u8>) -> io::Result<()> {
        let bounds = &[Bound { record: record as u32, width: values.len() as u32 }];
        self.write_all(&mut Records { bounds, values }, out, usize::MAX)
    }

    fn write_all(&mut self, records: &mut Records, out: &mut Vec<u8>, enough: usize) -> io::Result<()> {
        let (start, mut rest) = (out.len(), *records);
        while out.len() < enough
            && let Some((record, mut values)) = rest.next()
        {
            if self.repeating_leaf != Some(record) {
                self.make_room(record, out)?;
            }
            let (layout, template) = (&self.layout.records[record], &mut self.templates[record]);
            if self.is_bare {
                join(&template.lead.bytes, &mut self.is_bare, out);
            } else {
                template.lead.write(out);
            }
            let (mut pen, may_repeat) = (Pen::new(out), self.repeating_leaf.is_some());
            loop {
                template.first.write(layout, values, &mut pen);
                let Some(next) = (may_repeat && pen.length() < enough).then(|| rest.next_of(record)).flatten() else {
                    break;
                };
                template.lead.write(&mut pen);
                values = next;
            }
            drop(pen);
            self.is_bare = !template.later.is_empty() && out.last().is_none_or(|last| matches!(last, b'[' | b'{'));
            if !template.later.is_empty() {
                for (stretch, text) in &mut template.later {
                    text.clear();
                    stretch.write(layout, values, text);
                }
                (template.written, template.free_from) = (0, 0);
                self.open.push(record);
            }
        }
        *records = rest;
        self.output.encode(out, start)
    }

    fn finish(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        let is_unwritten = self.is_bare && self.open.len() == 1;
        self.close_from(0, &mut bytes);
        if !self.is_lines {
            bytes.extend_from_slice(if is_unwritten && bytes.is_empty() { b"{}\n" } else { b"\n" });
        }
        self.output.encode(&mut bytes, 0)?;
        out.write_all(&bytes)
    }
}
