use std::io::{self, Write as _};
use std::sync::Arc;

use super::syntax::{Context, escape_from};
use super::template::{Instruction, Tag, Template};
use super::{compiled, decimal_mark};
use crate::formats::text::{self, TextOutput};
use crate::formats::{Admission, FieldLayout, Layout, Writer};
use crate::map::Xml;
use crate::value::Value;
use crate::value::spelling::DecimalMark;

const INDENT: usize = 2;

pub fn declaration(settings: &Xml) -> String {
    let name = match text::encoding(&settings.encoding).map_or("UTF-8", |encoding| encoding.name()) {
        "UTF-16LE" | "UTF-16BE" => "UTF-16",
        // The library has this one name for ASCII and Latin-1 too.
        "windows-1252" => match settings.encoding.trim().to_ascii_lowercase() {
            label if label.contains("ascii") => "US-ASCII",
            label if label.contains("1252") => "windows-1252",
            _ => "ISO-8859-1",
        },
        name => name,
    };
    format!("<?xml version=\"1.0\" encoding=\"{name}\"?>")
}

/// A record that can still take children.
#[derive(Default)]
struct Open {
    record: usize,
    /// Its next instruction.
    next: usize,
    /// How many elements are open inside it, counting its own.
    depth: usize,
    /// The child that was written last.
    child: Option<usize>,
    values: Vec<Value>,
}

pub struct XmlWriter {
    layout: Arc<Layout>,
    template: Template,
    pen: Pen,
    /// The document, and the open records in it. Those past `open_count` are kept for their memory.
    open: Vec<Open>,
    open_count: usize,
    has_root: bool,
    /// Still to be written.
    declaration: String,
    output: TextOutput,
}

impl XmlWriter {
    pub fn open(settings: &Xml, layout: &Arc<Layout>) -> io::Result<Self> {
        let pen = Pen {
            mark: decimal_mark(settings).unwrap_or_default(),
            omits_empty: settings.omit_empty,
            repertoire: text::admission(&settings.encoding),
            ..Pen::default()
        };
        Ok(Self {
            layout: Arc::clone(layout),
            template: compiled(settings, Template::of(settings, layout))?,
            pen,
            open: vec![Open { record: layout.records.len(), ..Open::default() }],
            open_count: 1,
            has_root: false,
            declaration: declaration(settings),
            output: TextOutput::open(&settings.encoding, false, "\n", None)?,
        })
    }

    /// Carries out the innermost open record's instructions up to the place of `child`, or else all of them.
    fn go_on(&mut self, child: Option<usize>, out: &mut Vec<u8>) {
        let (open, Template { tags, records }) = (&mut self.open[self.open_count - 1], &self.template);
        let instructions = &records[open.record].instructions;
        let end = child.map_or(instructions.len(), |child| records[child].place);
        let last = std::mem::replace(&mut open.child, child);
        // Under `keep_order` a child may come back to a place that has been passed.
        if let (Some(last), Some(Instruction::Records(furthest))) = (last, instructions.get(open.next)) {
            let wanted = child.filter(|_| end <= open.next).unwrap_or(*furthest);
            if wanted != last {
                self.pen.move_to(tags, open.depth, &records[wanted].wrappers, out);
            }
        }
        if open.next < end {
            let fields = self.layout.records.get(open.record).map_or(&[][..], |record| &record.fields);
            self.pen.follow(&instructions[open.next..end], Row { tags, fields, values: &open.values }, out);
            open.next = end;
        }
    }

    fn close_from(&mut self, count: usize, out: &mut Vec<u8>) {
        while self.open_count > count {
            self.go_on(None, out);
            self.pen.close(&self.template.tags, out);
            self.open_count -= 1;
        }
    }

    fn check_place(&mut self, record: usize) -> io::Result<()> {
        let (own, had_root) = (&self.layout.records[record], std::mem::replace(&mut self.has_root, true));
        let message = match own.parent {
            None if had_root && self.template.records[record].wrappers.is_empty() => format!(
                "a second {0} would be a second root element; give it a `path` such as {0}s/{0}, or set `file_per`",
                own.name
            ),
            Some(parent) if self.open[..self.open_count].get(own.depth).is_none_or(|open| open.record != parent) => {
                let parent = &self.layout.records[parent].name;
                format!("with `keep_order`, {} cannot be written after a record that follows its {parent}", own.name)
            }
            _ => return Ok(()),
        };
        Err(io::Error::other(message))
    }
}

impl Writer for XmlWriter {
    fn write(&mut self, record: usize, values: &[Value], out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        if !self.has_root {
            out.extend(std::mem::take(&mut self.declaration).bytes());
        }
        self.check_place(record)?;
        self.close_from(self.layout.records[record].depth + 1, out);
        if self.open[self.open_count - 1].child != Some(record) {
            self.go_on(Some(record), out);
        }
        let (own, template) = (&self.layout.records[record], &self.template.records[record]);
        let row = Row { tags: &self.template.tags, fields: &own.fields, values };
        self.pen.open(template.tag, true, row, out);
        let next =
            own.children.first().map_or(template.instructions.len(), |child| self.template.records[*child].place);
        let depth = self.pen.levels.len();
        self.pen.follow(&template.instructions[..next], row, out);
        if own.children.is_empty() {
            self.pen.close(row.tags, out);
        } else {
            self.open.resize_with(self.open.len().max(self.open_count + 1), Open::default);
            let open = &mut self.open[self.open_count];
            (open.record, open.next, open.depth, open.child) = (record, next, depth, None);
            open.values.clear();
            if template.instructions.len() > next + 1 {
                open.values.extend_from_slice(&values[..own.fields.len()]);
            }
            self.open_count += 1;
        }
        self.output.encode(out, start)
    }

    fn finish(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut bytes = std::mem::take(&mut self.declaration).into_bytes();
        self.close_from(1, &mut bytes);
        self.go_on(None, &mut bytes);
        if let Some(first) = self.layout.top.first().filter(|_| !self.has_root) {
            bytes.extend([b"\n", &self.template.tags[self.template.root(*first)].start[..], b"/>"].concat());
        }
        bytes.push(b'\n');
        self.output.encode(&mut bytes, 0)?;
        out.write_all(&bytes)
    }
}

#[derive(Clone, Copy)]
struct Row<'a> {
    tags: &'a [Tag],
    fields: &'a [FieldLayout],
    values: &'a [Value],
}

#[derive(Clone, Copy)]
struct Level {
    tag: usize,
    /// Spaces inside it would be part of a value, so it is not indented.
    is_inline: bool,
}

/// Writes elements. A start tag waits until the element has something to hold.
#[derive(Default)]
struct Pen {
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
    #[inline(always)]
    fn follow(&mut self, instructions: &[Instruction], row: Row, out: &mut Vec<u8>) {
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
    fn open(&mut self, number: usize, is_record: bool, row: Row, out: &mut Vec<u8>) {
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
    fn close(&mut self, tags: &[Tag], out: &mut Vec<u8>) {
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
    fn move_to(&mut self, tags: &[Tag], depth: usize, wrappers: &[usize], out: &mut Vec<u8>) {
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
#[cold]
fn write_references(repertoire: &Admission, start: usize, out: &mut Vec<u8>) {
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
