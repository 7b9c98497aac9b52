//! Values as JSON text.

use super::scan::{self, Kind, plain_length, special_bytes};
use crate::formats::{FieldLayout, RecordLayout};
use crate::value::spelling::DecimalMark;
use crate::value::{Out, Short, Type, Value, number};

pub fn string(text: &str, out: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    out.push(b'"');
    loop {
        let (plain, special) = rest.split_at(plain_length(rest));
        out.extend_from_slice(plain);
        let Some((&byte, after)) = special.split_first() else { return out.push(b'"') };
        let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit & 15)];
        match byte {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            _ => out.extend_from_slice(&[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte)]),
        }
        rest = after;
    }
}

/// JSON text without its line breaks and the indentation after them. No string can hold either.
pub fn on_one_line(json: &str, out: &mut Vec<u8>) {
    json.split(['\n', '\r']).for_each(|line| out.extend_from_slice(line.trim_ascii_start().as_bytes()));
}

/// How a field's values are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Plain,
    Raw,
    RawOnOneLine,
    /// By a mask that always gives a JSON number.
    MaskedNumber,
    /// Whatever its type, as its mask spells it.
    String,
}

impl Spelling {
    pub fn of(field: &FieldLayout, is_one_line: bool) -> Self {
        let gives_number = |units| {
            let shown = field.shown(&Value::Decimal(number::scaled(units, 1)));
            scan::check(&shown) == Ok(Kind::Number)
        };
        match field.mask {
            _ if field.raw && is_one_line => Self::RawOnOneLine,
            _ if field.raw => Self::Raw,
            None => Self::Plain,
            Some(_) if field.kind != Some(Type::Text) && [0, 5, -12_345_678_905].into_iter().all(gives_number) => {
                Self::MaskedNumber
            }
            Some(_) => Self::String,
        }
    }

    #[inline(always)]
    pub fn write(self, (record, field): (&RecordLayout, usize), value: &Value, out: &mut impl Out) {
        match (self, value) {
            (Self::Plain, Value::Text(text)) if text.is_short_without(special_bytes) => text.write_between(b'"', out),
            (Self::Plain, _) if Short::write_value(value, out) => {}
            _ => out.with_vec(|out| self.write_uncommon(&record.fields[field], value, out)),
        }
    }

    #[inline(never)]
    fn write_uncommon(self, field: &FieldLayout, value: &Value, out: &mut Vec<u8>) {
        let is_number = value.kind().is_some_and(Type::is_number);
        match (self, value) {
            (_, Value::Null) => out.extend_from_slice(b"null"),
            (Self::Plain, Value::Text(text)) => string(text, out),
            (Self::Raw | Self::RawOnOneLine, Value::Text(json)) if json.is_empty() => out.extend_from_slice(b"null"),
            (Self::Raw, Value::Text(json)) => json.write_to(out),
            (Self::RawOnOneLine, Value::Text(json)) => on_one_line(json, out),
            (Self::MaskedNumber, _) if is_number => field.write(value, DecimalMark::Point, out),
            (Self::MaskedNumber | Self::String, _) | (_, Value::Array(_)) => string(&field.shown(value), out),
            _ if is_number || value.kind() == Some(Type::Boolean) => value.write_to(out),
            _ => {
                out.push(b'"');
                value.write_to(out);
                out.push(b'"');
            }
        }
    }
}
