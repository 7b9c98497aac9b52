//! Spells segments in one syntax.

use std::io;

use crate::formats::edi::Syntax;
use crate::formats::edi::address::Address;
use crate::formats::edi::envelope::{Envelopes, Level};
use crate::map::{SegmentBreak, Standard};
use crate::value::quoted;

pub struct Pen {
    standard: Standard,
    pub syntax: Syntax,
    is_sign: [bool; 256],
    line_end: &'static str,
}

pub fn separator_in_data(text: &str, sign: u8) -> String {
    format!(
        "{} holds the separator {:?}, which cannot be escaped here; see `separators`",
        quoted(text),
        char::from(sign)
    )
}

impl Pen {
    pub fn new(standard: Standard, syntax: Syntax, line_end: SegmentBreak) -> Self {
        let mut is_sign = [false; 256];
        syntax.signs().for_each(|sign| is_sign[usize::from(sign)] = true);
        Self { standard, syntax, is_sign, line_end: line_end.as_str() }
    }

    /// Moves on from the value at `last` to the one at `next`.
    #[inline]
    pub fn separate(&self, last: Address, next: Address, out: &mut Vec<u8>) -> Result<(), String> {
        let ([mut element, mut repetition, mut component], wanted) = (last.parts(), next.parts());
        let mut add = |sign: u8, count: u64| (0..count).for_each(|_| out.push(sign));
        if wanted[0] > element {
            add(self.syntax.element, wanted[0] - element);
            (element, repetition, component) = (wanted[0], 1, 1);
        }
        if wanted[1] > repetition {
            let why = || format!("element {element} repeats, which this version of the standard does not allow");
            add(self.syntax.repetition.ok_or_else(why)?, wanted[1] - repetition);
            component = 1;
        }
        add(self.syntax.component, wanted[2] - component);
        Ok(())
    }

    /// Appends a value with its separators released.
    #[inline]
    pub fn value(&self, value: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
        let Some(first) = value.iter().find(|byte| self.is_sign[usize::from(**byte)]) else {
            out.extend_from_slice(value);
            return Ok(());
        };
        let release = self.syntax.release.ok_or_else(|| separator_in_data(&String::from_utf8_lossy(value), *first))?;
        for byte in value {
            out.extend(self.is_sign[usize::from(*byte)].then_some(release).into_iter().chain([*byte]));
        }
        Ok(())
    }

    #[inline]
    pub fn end(&self, out: &mut Vec<u8>) {
        if self.syntax.terminator != b'\n' || self.line_end.is_empty() {
            out.push(self.syntax.terminator);
        }
        out.extend_from_slice(self.line_end.as_bytes());
    }

    /// Writes the trailers of the envelopes at `level` and within it.
    pub fn close_from<T>(&self, level: Level, envelopes: &mut Envelopes<T>, out: &mut Vec<u8>) -> io::Result<()> {
        while let Some((level, closed)) =
            envelopes.innermost_from(level).and_then(|open| Some((open, envelopes.close(open)?)))
        {
            out.extend_from_slice(level.tags(self.standard).1.as_bytes());
            for value in [itoa::Buffer::new().format(closed.count), &closed.reference] {
                out.push(self.syntax.element);
                self.value(value.as_bytes(), out).map_err(io::Error::other)?;
            }
            self.end(out);
        }
        Ok(())
    }
}
