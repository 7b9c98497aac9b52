//! Writes segments, and the envelopes that count them.

mod admission;
mod isa;
mod pen;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use admission::admission;
pub use pen::Pen;

use super::address::Address;
use super::envelope::{Envelopes, Level, Role};
use super::fields::temporal_mask;
use super::syntax::ISA_ELEMENTS;
use super::{Syntax, charset, tag_of};
use crate::formats::text::{self, TextOutput};
use crate::formats::{FieldLayout, Layout, RecordLayout, Writer};
use crate::map::{Edi, Standard};
use crate::value::spelling::DecimalMark;
use crate::value::{Text, Time, Value};

/// A record's fields in the order of their addresses.
struct Shape {
    role: Role,
    fields: Vec<(Address, usize)>,
}

pub struct EdiWriter {
    standard: Standard,
    settings: Edi,
    layout: Arc<Layout>,
    shapes: Vec<Shape>,
    /// The port's, which each interchange's header adjusts.
    syntax: Syntax,
    pen: Pen,
    /// Each with its header's record.
    envelopes: Envelopes<usize>,
    /// How many envelopes of each level were opened.
    opened: [u64; 3],
    output: TextOutput,
    has_begun: bool,
    spelled: Vec<u8>,
}

impl EdiWriter {
    pub fn open(standard: Standard, settings: &Edi, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Self> {
        let shape = |record: &RecordLayout| {
            let fields = record.fields.iter().enumerate();
            let mut fields: Vec<_> =
                fields.filter_map(|(at, field)| Some((Address::parse(&field.path)?, at))).collect();
            fields.sort_unstable();
            Shape { role: Role::of(standard, tag_of(record)), fields }
        };
        let shapes: Vec<Shape> = layout.records.iter().map(shape).collect();
        let mut syntax = Syntax::of_settings(standard, settings).map_err(io::Error::other)?;
        let repeats = shapes.iter().flat_map(|shape| &shape.fields).any(|(address, _)| address.parts()[1] > 1);
        if standard == Standard::Edifact && settings.separators.is_empty() && !repeats {
            syntax.repetition = None;
        }
        Ok(Self {
            standard,
            settings: settings.clone(),
            layout: Arc::clone(layout),
            shapes,
            syntax,
            pen: Pen::new(standard, syntax, settings.line_end),
            envelopes: Envelopes::default(),
            opened: [0; 3],
            output: TextOutput::open(&settings.encoding, false, settings.line_end.as_str(), existing)?,
            has_begun: false,
            spelled: Vec::new(),
        })
    }

    /// The text of the record's value at `address`.
    fn text_at(&self, record: usize, values: &[Value], address: Address) -> String {
        let (layout, mut text) = (&self.layout.records[record], Vec::new());
        if let Some((_, field)) = self.shapes[record].fields.iter().find(|(own, _)| *own == address) {
            let has_short_years = tag_of(layout) == "ISA";
            spell(&layout.fields[*field], &values[*field], DecimalMark::Point, has_short_years, &mut text);
        }
        String::from_utf8_lossy(&text).into_owned()
    }

    fn write_advice(&mut self, out: &mut Vec<u8>) {
        self.has_begun = true;
        if self.standard == Standard::Edifact {
            out.extend_from_slice(&self.pen.syntax.advice()[..8]);
            self.pen.end(out);
        }
    }

    /// `stand_in` is a value that the record lacks.
    #[inline]
    fn write_segment(
        &mut self,
        record: usize,
        values: &[Value],
        mut stand_in: Option<(Address, &str)>,
        has_short_years: bool,
        out: &mut Vec<u8>,
    ) -> Result<(), String> {
        let (layout, pen, mut last) = (&self.layout.records[record], &self.pen, Address::of(0));
        out.extend_from_slice(tag_of(layout).as_bytes());
        let mut put = |address: Address, value: &[u8]| {
            if value.is_empty() {
                return Ok(());
            }
            pen.separate(std::mem::replace(&mut last, address), address, out)?;
            pen.value(value, out)
        };
        for &(address, field) in &self.shapes[record].fields {
            if let Some((own, value)) = stand_in.take_if(|(own, _)| *own <= address) {
                put(own, value.as_bytes())?;
            }
            match &values[field] {
                Value::Null => {}
                Value::Text(text) => put(address, text.as_bytes())?,
                value => {
                    self.spelled.clear();
                    spell(
                        &layout.fields[field],
                        value,
                        pen.syntax.decimal.unwrap_or_default(),
                        has_short_years,
                        &mut self.spelled,
                    );
                    put(address, &self.spelled)?;
                }
            }
        }
        stand_in.map_or(Ok(()), |(own, value)| put(own, value.as_bytes()))?;
        pen.end(out);
        Ok(())
    }

    /// Returns the reference that its trailer repeats.
    fn write_header(
        &mut self,
        level: Level,
        record: usize,
        values: &[Value],
        out: &mut Vec<u8>,
    ) -> Result<String, String> {
        let address = level.reference(self.standard);
        let (given, mut has_short_years) = (self.text_at(record, values, address), false);
        self.opened[level as usize] += 1;
        match (level, self.standard) {
            (Level::Interchange, _) if given.is_empty() => {
                let advice = "such as Counter(\"interchange\"), which no other run repeats";
                return Err(format!("element {address} needs a control number, {advice}"));
            }
            (Level::Interchange, Standard::X12) => return self.write_isa(record, values, out),
            (Level::Interchange, Standard::Edifact) => {
                has_short_years = self.text_at(record, values, Address::new(1, 1, 2)).parse().is_ok_and(|v: u8| v < 4);
                let repetition = self.syntax.repetition.filter(|_| !has_short_years);
                self.pen = Pen::new(self.standard, Syntax { repetition, ..self.syntax }, self.settings.line_end);
                self.write_advice(out);
            }
            _ => {}
        }
        let digits = if (level, self.standard) == (Level::Message, Standard::X12) { 4 } else { 1 };
        let reference =
            if given.is_empty() { format!("{:0digits$}", self.opened[level as usize]) } else { given.clone() };
        self.write_segment(record, values, given.is_empty().then_some((address, &reference)), has_short_years, out)?;
        Ok(reference)
    }

    fn write_isa(&mut self, record: usize, values: &[Value], out: &mut Vec<u8>) -> Result<String, String> {
        let mut elements: [String; ISA_ELEMENTS] =
            std::array::from_fn(|index| self.text_at(record, values, Address::of(index as u64 + 1)));
        self.pen = Pen::new(self.standard, isa::complete(&mut elements, self.syntax)?, self.settings.line_end);
        out.extend_from_slice(b"ISA");
        elements.iter().for_each(|element| out.extend([self.syntax.element].into_iter().chain(element.bytes())));
        self.pen.end(out);
        Ok(std::mem::take(&mut elements[isa::CONTROL_NUMBER]))
    }
}

/// Dates and times with no mask are spelled as the standards do.
fn spell(field: &FieldLayout, value: &Value, mark: DecimalMark, has_short_years: bool, out: &mut Vec<u8>) {
    let seconds = |time: Time| if time.second() == 0 || has_short_years { 0 } else { 2 };
    let mask = match value {
        _ if field.mask.is_some() => None,
        Value::Date(date) if date.year() >= 1000 && !has_short_years => {
            let digits = i32::from(date.year()) * 10_000 + i32::from(date.month()) * 100 + i32::from(date.day());
            return out.extend_from_slice(itoa::Buffer::new().format(digits).as_bytes());
        }
        Value::Date(_) => temporal_mask(false, if has_short_years { 6 } else { 8 }),
        Value::Time(time) => temporal_mask(true, 4 + seconds(*time)),
        Value::DateTime(moment) => temporal_mask(false, 12 + seconds(moment.local.time())),
        _ => None,
    };
    match mask {
        Some(mask) => mask.write(value, mark, out),
        None => field.write(value, mark, out),
    }
}

impl Writer for EdiWriter {
    fn write(&mut self, record: usize, values: &[Value], out: &mut Vec<u8>) -> io::Result<()> {
        let (mut start, role, layout) = (out.len(), self.shapes[record].role, &self.layout);
        // A header with no children encloses all that follows it, up to the next of its level.
        let has_ended = |level: Level, header: usize| {
            matches!(role, Role::Header(new) if new <= level)
                || !(layout.contains(header, record) || layout.records[header].children.is_empty())
        };
        let ended = self.envelopes.iter().find(|(level, open)| has_ended(*level, open.data)).map(|(level, _)| level);
        if let Some(level) = ended {
            self.pen.close_from(level, &mut self.envelopes, out)?;
        }
        if role == Role::Header(Level::Interchange) && self.standard == Standard::Edifact {
            if out.len() > start {
                self.output.encode(out, start)?;
                start = out.len();
            }
            let named = charset::named(&self.text_at(record, values, Address::of(1)), &self.settings.encoding);
            self.output.switch_to(text::encoding(named).map_err(io::Error::other)?);
        } else if !self.has_begun {
            self.write_advice(out);
        }
        let written = match role {
            Role::Header(level) => self
                .write_header(level, record, values, out)
                .map(|reference| self.envelopes.open(level, Text::new(&reference), record)),
            _ => self.write_segment(record, values, None, false, out).map(|()| self.envelopes.count_segment()),
        };
        written.map_err(|why| io::Error::other(format!("{}: {why}", self.layout.records[record].name)))?;
        self.output.encode(out, start)
    }

    fn finish(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        self.pen.close_from(Level::Interchange, &mut self.envelopes, &mut bytes)?;
        self.output.encode(&mut bytes, 0)?;
        out.write_all(&bytes)
    }
}
