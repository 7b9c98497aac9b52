//! A compact binary form of values, for what spills to disk within one run.

use std::io::{self, BufRead};

use super::{Date, DateTime, Decimal, Text, Time, Value};

use super::number::{scaled, units};

const NO_OFFSET: i16 = i16::MIN;

/// The first bytes of the common values' short forms. That of a text is the first of these plus its length. No value
/// begins with a byte of `0xF0` or more.
const SHORT_INTEGER: u8 = 10;
const SHORT_DECIMAL: u8 = 11;
const SHORT_TEXT: std::ops::Range<u8> = 0x20..0xF0;

impl Value {
    #[inline]
    pub fn store(&self, out: &mut Vec<u8>) {
        match self {
            Self::Text(text) if text.len() < SHORT_TEXT.len() => {
                out.push(SHORT_TEXT.start + text.len() as u8);
                text.write_to(out);
            }
            Self::Integer(integer) if let Ok([a, b, c, d]) = i32::try_from(*integer).map(i32::to_le_bytes) => {
                out.extend_from_slice(&[SHORT_INTEGER, a, b, c, d])
            }
            Self::Decimal(decimal) if let Some(Ok(units)) = units(*decimal).map(i32::try_from) => {
                let [a, b, c, d] = units.to_le_bytes();
                out.extend_from_slice(&[SHORT_DECIMAL, a, b, c, d, decimal.scale() as u8])
            }
            _ => self.store_long(out),
        }
    }

    fn store_long(&self, out: &mut Vec<u8>) {
        let mut tagged = |tag: u8, bytes: &[u8]| {
            out.push(tag);
            out.extend_from_slice(bytes);
        };
        match self {
            Self::Null => tagged(0, &[]),
            Self::Boolean(boolean) => tagged(1, &[u8::from(*boolean)]),
            Self::Integer(integer) => tagged(2, &integer.to_le_bytes()),
            Self::Decimal(decimal) => tagged(3, &decimal.serialize()),
            Self::Float(float) => tagged(4, &float.to_le_bytes()),
            Self::Date(date) => tagged(5, &date_bytes(*date)),
            Self::Time(time) => tagged(6, &time_bytes(*time)),
            Self::DateTime(moment) => {
                tagged(7, &date_bytes(moment.local.date()));
                out.extend_from_slice(&time_bytes(moment.local.time()));
                out.extend_from_slice(&moment.offset.unwrap_or(NO_OFFSET).to_le_bytes());
            }
            Self::Text(text) => {
                tagged(8, &(text.len() as u32).to_le_bytes());
                text.write_to(out);
            }
            Self::Array(items) => {
                tagged(9, &(items.len() as u32).to_le_bytes());
                items.iter().for_each(|item| item.as_ref().unwrap_or(&Self::Null).store(out));
            }
        }
    }

    /// As [`Self::load`], from memory and to the end of `values`.
    #[inline(always)]
    pub fn load_onto(input: &mut &[u8], values: &mut Vec<Self>) -> io::Result<()> {
        if let [tag, rest @ ..] = *input
            && let Some(len) = tag.checked_sub(SHORT_TEXT.start)
            && let Some(text) = Text::short_ascii(rest, len)
        {
            values.push(Self::Text(text));
            *input = &rest[usize::from(len)..];
        } else {
            values.push(Self::load(input)?);
        }
        Ok(())
    }

    #[inline]
    pub fn load(input: &mut impl BufRead) -> io::Result<Self> {
        Ok(match take::<1>(input)?[0] {
            0 => Self::Null,
            1 => Self::Boolean(take::<1>(input)?[0] != 0),
            2 => Self::Integer(i64::from_le_bytes(take(input)?)),
            3 => Self::Decimal(Decimal::deserialize(take(input)?)),
            4 => Self::Float(f64::from_le_bytes(take(input)?)),
            5 => Self::Date(load_date(input)?),
            6 => Self::Time(load_time(input)?),
            7 => {
                let local = load_date(input)?.to_datetime(load_time(input)?);
                let offset = Some(i16::from_le_bytes(take(input)?)).filter(|offset| *offset != NO_OFFSET);
                Self::DateTime(DateTime { local, offset })
            }
            8 => {
                let length = u32::from_le_bytes(take(input)?) as usize;
                Self::Text(load_text(input, length)?)
            }
            SHORT_INTEGER => Self::Integer(i32::from_le_bytes(take(input)?).into()),
            SHORT_DECIMAL => {
                let [units @ .., scale] = take::<5>(input)?;
                Self::Decimal(scaled(i32::from_le_bytes(units).into(), scale.into()))
            }
            tag if SHORT_TEXT.contains(&tag) => Self::Text(load_text(input, (tag - SHORT_TEXT.start).into())?),
            _ => {
                let items = (0..u32::from_le_bytes(take(input)?)).map(|_| Self::load(input).map(Some));
                Self::Array(items.collect::<io::Result<Vec<_>>>()?.into())
            }
        })
    }
}

fn take<const N: usize>(input: &mut impl BufRead) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn date_bytes(date: Date) -> [u8; 4] {
    let [low, high] = date.year().to_le_bytes();
    [low, high, date.month() as u8, date.day() as u8]
}

fn time_bytes(time: Time) -> [u8; 7] {
    let [a, b, c, d] = time.subsec_nanosecond().to_le_bytes();
    [time.hour() as u8, time.minute() as u8, time.second() as u8, a, b, c, d]
}

fn load_date(input: &mut impl BufRead) -> io::Result<Date> {
    let [low, high, month, day] = take(input)?;
    Date::new(i16::from_le_bytes([low, high]), month as i8, day as i8).map_err(io::Error::other)
}

fn load_time(input: &mut impl BufRead) -> io::Result<Time> {
    let [hour, minute, second, nanoseconds @ ..] = take::<7>(input)?;
    Time::new(hour as i8, minute as i8, second as i8, i32::from_le_bytes(nanoseconds)).map_err(io::Error::other)
}

fn load_text(input: &mut impl BufRead, length: usize) -> io::Result<Text> {
    if let Some(bytes) = input.fill_buf()?.get(..length) {
        let text = Text::from_written(bytes);
        input.consume(length);
        return text.map_err(io::Error::other);
    }
    let mut bytes = vec![0; length];
    input.read_exact(&mut bytes)?;
    Text::from_written(&bytes).map_err(io::Error::other)
}
