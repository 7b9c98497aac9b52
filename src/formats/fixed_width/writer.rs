use std::io;
use std::path::Path;
use std::sync::Arc;

use super::{Measure, cell_rules};
use crate::formats::text::{self, TextOutput};
use crate::formats::{Admission, FieldLayout, Layout, RecordLayout, Writer};
use crate::map::{Alignment, FixedWidth, WidthUnit};
use crate::value::spelling::DecimalMark;
use crate::value::{ErrorCode, Type, Value, ValueError, quoted};

pub struct FixedWriter {
    layout: Arc<Layout>,
    output: TextOutput,
    measure: Measure,
    mark: DecimalMark,
    line_end: &'static str,
    /// Still to be written.
    header: Option<Vec<u8>>,
}

impl FixedWriter {
    pub fn open(settings: &FixedWidth, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Self> {
        let line_end = settings.line_end.as_str();
        let mut writer = Self {
            layout: Arc::clone(layout),
            output: TextOutput::open(&settings.encoding, false, line_end, existing)?,
            measure: Measure::of_settings(settings),
            mark: cell_rules(settings).decimal.unwrap_or_default(),
            line_end,
            header: None,
        };
        if let Some(record) = layout.records.first().filter(|_| settings.header && writer.output.is_first_text()) {
            let mut header = Vec::new();
            for field in &record.fields {
                let start = header.len();
                header.extend_from_slice(field.path.as_bytes());
                let is_right = goes_right(field, field.kind.is_some_and(Type::is_number) || field.implied.is_some());
                writer.pad(field, b' ', is_right, &mut header, start)?;
            }
            header.extend_from_slice(line_end.as_bytes());
            writer.header = Some(header);
        }
        Ok(writer)
    }

    /// Fills up the field that `out` holds from `start` on.
    #[inline(always)]
    fn pad(&self, field: &FieldLayout, pad: u8, is_right: bool, out: &mut Vec<u8>, start: usize) -> io::Result<()> {
        let Some(width) = field.width else { return Ok(()) };
        let end = out.len();
        let (taken, step) = match &out[start..] {
            plain if self.measure.is_plain(plain) => (plain.len(), 1),
            other => (self.measure.width(&String::from_utf8_lossy(other)), self.measure.of(' ')),
        };
        let Some(room) = width.checked_sub(taken) else {
            let why = too_wide(&String::from_utf8_lossy(&out[start..]), self.measure, width);
            return Err(io::Error::other(format!("field {}: {why}", field.name)));
        };
        let room = if step == 1 { room } else { room / step };
        out.resize(end + room, pad);
        if is_right && room > 0 && end > start {
            let from = start + usize::from(pad == b'0' && matches!(out[start], b'-' | b'+'));
            out.copy_within(from..end, from + room);
            out[from..from + room].fill(pad);
        }
        Ok(())
    }
}

fn goes_right(field: &FieldLayout, is_number: bool) -> bool {
    field.align.map_or(is_number || field.pad == Some('0'), |align| align == Alignment::Right)
}

fn too_wide(text: &str, measure: Measure, width: usize) -> String {
    format!("{} takes {}, and the field's width is {width}", quoted(text), measure.counted(measure.width(text)))
}

/// Puts the record's tag at the start of `line`, where its fields left that blank.
fn stamp(record: &RecordLayout, line: &mut [u8]) {
    let tag = record.tag.as_bytes();
    if let Some(start) = line.get_mut(..tag.len()).filter(|start| start.iter().all(|byte| *byte == b' ')) {
        start.copy_from_slice(tag);
    }
}

impl Writer for FixedWriter {
    fn write(&mut self, record: usize, values: &[Value], out: &mut Vec<u8>) -> io::Result<()> {
        let first_byte = out.len();
        if self.header.is_some() {
            out.extend(self.header.take().unwrap_or_default());
        }
        let (record, line_start) = (&self.layout.records[record], out.len());
        for (field, value) in record.fields.iter().zip(values) {
            let (start, pad) = (out.len(), field.pad.map_or(b' ', |pad| pad as u8));
            field.write(value, self.mark, out);
            // Digits would make a value of Null.
            let pad = if value.is_null() && pad.is_ascii_digit() { b' ' } else { pad };
            let is_number = matches!(value, Value::Integer(_) | Value::Decimal(_) | Value::Float(_));
            self.pad(field, pad, goes_right(field, is_number), out, start)?;
        }
        if !record.tag.is_empty() {
            out.resize(out.len().max(line_start + record.tag.len()), b' ');
            stamp(record, &mut out[line_start..]);
        }
        // A record with no fields only groups its children, unless it has a tag to show.
        if !record.fields.is_empty() || !record.tag.is_empty() {
            out.extend_from_slice(self.line_end.as_bytes());
        }
        self.output.encode(out, first_byte)
    }

    fn finish(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut bytes = self.header.take().unwrap_or_default();
        self.output.encode(&mut bytes, 0)?;
        out.write_all(&bytes)
    }
}

/// The engine has already held each value's characters against its field's width.
pub fn admission(settings: &FixedWidth, layout: &Arc<Layout>) -> Admission {
    let (encodable, layout) = (text::admission(&settings.encoding), Arc::clone(layout));
    let (measure, counts_bytes) = (Measure::of_settings(settings), settings.unit == WidthUnit::Bytes);
    Box::new(move |record, index, value| {
        let Value::Text(text) = value else { return Ok(()) };
        let refuse = |message: String| Err(ValueError::new(ErrorCode::RefusedWrite, message));
        if text.bytes().fold(false, |found, byte| found | (byte == b'\n') | (byte == b'\r')) {
            return refuse(format!("{} holds a line end, which would split the record", quoted(text)));
        }
        encodable.iter().try_for_each(|admit| admit(record, index, value))?;
        match layout.records[record].fields[index].width {
            Some(width) if counts_bytes && measure.width(text) > width => refuse(too_wide(text, measure, width)),
            _ => Ok(()),
        }
    })
}
