//! Writes rejected records as they stood, inside what their ancestors had beside children.

use std::io;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::keys::Keys;
use super::scan::{Kind, Scanner, members};
use super::{Dialect, spell};
use crate::formats::text::{self, TextOutput};
use crate::formats::{Batch, Layout, RejectsWriter};

/// An object or array that has been begun.
struct Open {
    slot: usize,
    /// `None` where the slot holds a single record, which has its own brackets.
    close: Option<u8>,
    is_bare: bool,
    /// The objects in it that lead to children, each with its text. They are written once it is known which do.
    waiting: Vec<(usize, String)>,
}

pub struct JsonRejects {
    layout: Arc<Layout>,
    keys: Keys,
    is_lines: bool,
    encoding: &'static Encoding,
    output: Option<TextOutput>,
    open: Vec<Open>,
}

impl JsonRejects {
    pub fn new(dialect: Dialect, layout: &Arc<Layout>) -> io::Result<Self> {
        let (keys, is_lines) = (Keys::of(layout), dialect.is_lines);
        let encoding = text::encoding(dialect.encoding).map_err(io::Error::other)?;
        Ok(Self { layout: Arc::clone(layout), keys, is_lines, encoding, output: None, open: Vec::new() })
    }

    fn copy(&self, json: &str, out: &mut Vec<u8>) {
        if self.is_lines { spell::on_one_line(json, out) } else { out.extend_from_slice(json.as_bytes()) }
    }

    /// Makes room for another member of the innermost bracket.
    fn separate(&mut self, out: &mut Vec<u8>) {
        let Some(open) = self.open.last_mut().filter(|open| open.close.is_some()) else { return };
        if !std::mem::take(&mut open.is_bare) {
            out.push(b',');
        }
        if open.close == Some(b']') && !self.is_lines {
            out.push(b'\n');
        }
    }

    fn begin_member(&mut self, slot: usize, out: &mut Vec<u8>) {
        self.separate(out);
        out.extend_from_slice(&self.keys.slots[slot].spelled);
    }

    /// The brackets of a record that is nothing but the array or map of its children.
    fn own_brackets(&self, slot: usize) -> Option<[u8; 2]> {
        Some(&self.keys.slots[slot]).filter(|slot| slot.inner.is_empty())?.brackets(&self.layout)
    }

    /// Writes the value in `slot` without its children, and leaves it open for them.
    fn begin_object(&mut self, slot: usize, json: &str, out: &mut Vec<u8>) {
        if let Some([open, close]) = self.own_brackets(slot).filter(|[open, _]| json.as_bytes().first() == Some(open)) {
            out.push(open);
            return self.open.push(Open { slot, close: Some(close), is_bare: true, waiting: Vec::new() });
        }
        let Some(members) = members(json).filter(|_| self.keys.slots[slot].has_records_inside) else {
            self.copy(json, out);
            return self.open.push(Open { slot, close: None, is_bare: true, waiting: Vec::new() });
        };
        out.push(b'{');
        self.open.push(Open { slot, close: Some(b'}'), is_bare: true, waiting: Vec::new() });
        for (key, value) in members {
            let inner = self.keys.find(&self.keys.slots[slot], key, json);
            match (inner.map(|inner| (inner, &self.keys.slots[inner])), self.open.last_mut()) {
                (Some((_, declared)), _)
                    if !declared.records.is_empty() && (!declared.is_map || value.kind == Kind::Object) => {}
                (Some((inner, declared)), Some(open)) if declared.has_records_inside => {
                    open.waiting.push((inner, json[value.range()].into()));
                }
                _ => {
                    self.separate(out);
                    self.copy(&json[key.start as usize..value.end as usize], out);
                }
            }
        }
    }

    /// Begins the next slot on the way to `record`.
    fn begin_slot(&mut self, slot: usize, record: usize, out: &mut Vec<u8>) {
        self.begin_member(slot, out);
        if self.keys.slots[slot].records.contains(&record) {
            let brackets =
                self.keys.slots[slot].brackets(&self.layout).filter(|_| !self.is_lines || slot != Keys::DOCUMENT);
            out.extend(brackets.map(|[open, _]| open));
            return self.open.push(Open {
                slot,
                close: brackets.map(|[_, close]| close),
                is_bare: true,
                waiting: Vec::new(),
            });
        }
        let waiting = self.open.last_mut().and_then(|open| {
            let is_it = |(waiting, json): &(usize, String)| *waiting == slot && json.starts_with('{');
            Some(open.waiting.remove(open.waiting.iter().position(is_it)?).1)
        });
        self.begin_object(slot, waiting.as_deref().unwrap_or("{}"), out);
    }

    fn close_from(&mut self, depth: usize, out: &mut Vec<u8>) {
        while self.open.len() > depth {
            if let Some((slot, json)) = self.open.last_mut().and_then(|open| open.waiting.pop()) {
                self.begin_member(slot, out);
                self.begin_object(slot, &json, out);
                continue;
            }
            out.extend(self.open.pop().and_then(|open| open.close));
            if self.open.len() == usize::from(self.is_lines) {
                out.push(b'\n');
            }
        }
    }
}

impl RejectsWriter for JsonRejects {
    fn keep(&mut self, batch: &Batch, node: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let (start, record) = (out.len(), batch.nodes[node].record as usize);
        let parent = self.layout.records[record].parent.map(|parent| self.keys.records[parent].own);
        let below_parent = self.open.iter().position(|open| Some(open.slot) == parent).map_or(0, |at| at + 1);
        let route = self.keys.records[record].route.clone();
        let has_place = self.open[..below_parent]
            .last()
            .is_some_and(|open| open.close.is_some() && (!route.is_empty() || self.own_brackets(open.slot).is_some()));
        // Otherwise it has been copied as part of its parent.
        if parent.is_some() && !has_place {
            return Ok(());
        }
        let shared =
            self.open[below_parent..].iter().zip(&route).take_while(|(open, slot)| open.slot == **slot).count();
        self.close_from(below_parent + shared, out);
        route[shared..].iter().for_each(|slot| self.begin_slot(*slot, record, out));
        self.separate(out);
        let mut scanner = Scanner::over(batch.raw(node));
        if self.keys.records[record].key.is_some() {
            _ = scanner.take_key().and_then(|_| scanner.peek());
        }
        let (key, value) = scanner.text.split_at(scanner.at);
        self.copy(key, out);
        self.begin_object(self.keys.records[record].own, value, out);
        let mark = batch.byte_order_mark;
        self.output
            .get_or_insert_with(|| TextOutput::new(mark.unwrap_or(self.encoding), mark.is_some()))
            .encode(out, start)
    }

    fn finish(&mut self, _: &str, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        if self.open.is_empty() && !self.is_lines {
            let repeats = self.layout.records.first().is_none_or(|top| top.repeats);
            out.extend_from_slice(if repeats { b"[]\n" } else { b"{}\n" });
        }
        self.close_from(usize::from(self.is_lines), out);
        self.output.get_or_insert_with(|| TextOutput::new(self.encoding, false)).encode(out, start)
    }
}
