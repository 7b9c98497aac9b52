use std::io;
use std::sync::Arc;

use super::compiled;
use super::pen::{Pen, Row};
use super::template::{Instruction, Template};
use crate::formats::text::{self, TextOutput};
use crate::formats::{Layout, Writer};
use crate::map::Xml;
use crate::value::Value;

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
        Ok(Self {
            layout: Arc::clone(layout),
            template: compiled(settings, Template::of(settings, layout))?,
            pen: Pen::new(settings),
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
        let depth = self.pen.depth();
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
