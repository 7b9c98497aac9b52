//! Keys as bytes that order and compare as their values do.

use crate::value::{Date, DateTime, Time, Value};

/// A value's first byte. Its upper half is the same for values that can be compared.
const NULL: u8 = 0x00;
const FALSE: u8 = 0x10;
const NEGATIVE: u8 = 0x20;
const ZERO: u8 = 0x21;
const POSITIVE: u8 = 0x22;
const MOMENT: u8 = 0x30;
const TIME: u8 = 0x40;
const TEXT: u8 = 0x50;

/// No key begins with another one of as many parts.
#[derive(Clone, Debug, Default)]
pub(in crate::engine) struct Key {
    pub bytes: Vec<u8>,
    /// Empty text counts as Null.
    pub has_null: bool,
}

impl Key {
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.has_null = false;
    }

    /// Adds a part, and gives its family of types: 0 for Null.
    #[inline]
    pub fn push(&mut self, value: &Value, descends: bool) -> u8 {
        let (start, out) = (self.bytes.len(), &mut self.bytes);
        match value {
            Value::Text(text) if !text.is_empty() => {
                out.push(TEXT);
                text.write_to(out);
                // UTF-8 leaves room above, and so 0 can end the text.
                out[start + 1..].iter_mut().for_each(|byte| *byte += 1);
                out.push(0);
            }
            Value::Integer(units) => write_number(*units < 0, itoa::Buffer::new().format(units.unsigned_abs()), 0, out),
            Value::Date(date) => write_moment(*date, Time::midnight(), out),
            _ => write_uncommon(value, out),
        }
        let family = out[start] >> 4;
        self.has_null |= family == 0;
        if descends {
            invert(&mut out[start..]);
        }
        family
    }
}

fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

fn write_uncommon(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Boolean(boolean) => out.push(FALSE + u8::from(*boolean)),
        Value::Decimal(decimal) => {
            let (size, mut digits) = (decimal.mantissa().unsigned_abs(), itoa::Buffer::new());
            let digits = match u64::try_from(size) {
                Ok(short) => digits.format(short),
                Err(_) => digits.format(size),
            };
            write_number(decimal.is_sign_negative(), digits, -(decimal.scale() as i32), out);
        }
        Value::Float(float) => {
            let spelled = format!("{:e}", float.abs()).replace('.', "");
            let (digits, power) = spelled.split_once('e').unwrap_or_default();
            write_number(*float < 0.0, digits, power.parse().unwrap_or(0) + 1 - digits.len() as i32, out);
        }
        Value::DateTime(DateTime { local, offset }) => {
            let utc = local.saturating_sub(jiff::SignedDuration::from_mins(offset.unwrap_or(0).into()));
            write_moment(utc.date(), utc.time(), out);
        }
        Value::Time(time) => {
            out.push(TIME);
            write_time(*time, out);
        }
        _ => out.push(NULL),
    }
}

/// `digits` times ten to the `power`: the place of its first digit, and then two digits a byte, with a mark on all but
/// the last.
#[inline]
fn write_number(is_negative: bool, digits: &str, power: i32, out: &mut Vec<u8>) {
    let Some(last) = digits.bytes().rposition(|digit| digit != b'0') else { return out.push(ZERO) };
    out.push(if is_negative { NEGATIVE } else { POSITIVE });
    let start = out.len();
    out.extend_from_slice(&((digits.len() as i32 + power + 0x8000) as u16).to_be_bytes());
    let pair = |pair: &[u8]| (pair[0] - b'0') * 10 + pair.get(1).map_or(0, |second| second - b'0');
    out.extend(digits.as_bytes()[..=last].chunks(2).map(|digits| pair(digits) * 2 + 1));
    out.last_mut().into_iter().for_each(|last| *last -= 1);
    if is_negative {
        invert(&mut out[start..]);
    }
}

fn write_moment(date: Date, time: Time, out: &mut Vec<u8>) {
    let ([high, low], has_time) = ((date.year() as u16 ^ 0x8000).to_be_bytes(), time != Time::midnight());
    out.extend_from_slice(&[MOMENT, high, low, date.month() as u8, date.day() as u8 * 2 + u8::from(has_time)]);
    if has_time {
        write_time(time, out);
    }
}

fn write_time(time: Time, out: &mut Vec<u8>) {
    out.extend_from_slice(&[time.hour() as u8, time.minute() as u8, time.second() as u8]);
    out.extend_from_slice(&time.subsec_nanosecond().to_be_bytes());
}
