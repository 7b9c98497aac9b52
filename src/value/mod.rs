//! Values: exact numbers, text, dates, and the masks and spellings that turn them into text and back.

mod compare;
mod convert;
mod datetime;
mod error;
pub mod mask;
pub mod number;
mod short;
pub mod spelling;
mod stored;
mod text;

use std::fmt;
use std::io::Write as _;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use datetime::DateTime;
pub use error::{ErrorCode, ValueError};
pub use jiff::civil::{Date, Time};
pub use rust_decimal::Decimal;
pub use short::Short;
pub use text::{Joiner, MAX_TEXT_BYTES, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Text,
    Integer,
    Decimal,
    Float,
    Boolean,
    Date,
    Time,
    DateTime,
}

impl Type {
    pub const ALL: [Self; 8] =
        [Self::Text, Self::Integer, Self::Decimal, Self::Float, Self::Boolean, Self::Date, Self::Time, Self::DateTime];

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Float)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::DateTime)
    }

    /// The name with its article, for messages.
    pub fn described(self) -> &'static str {
        match self {
            Self::Text => "Text",
            Self::Integer => "an Integer",
            Self::Decimal => "a Decimal",
            Self::Float => "a Float",
            Self::Boolean => "a Boolean",
            Self::Date => "a Date",
            Self::Time => "a Time",
            Self::DateTime => "a DateTime",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A value, cheap to clone. `==` compares representations; script's comparison is [`Value::equals`].
#[derive(Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Boolean(bool),
    Integer(i64),
    Decimal(Decimal),
    /// Always finite.
    Float(f64),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    Text(Text),
    /// Lives in script only: no field holds one. An element is `None` until it is assigned.
    Array(Arc<Vec<Option<Value>>>),
}

const _: () = assert!(size_of::<Value>() <= 24);

impl Clone for Value {
    /// One plain copy for every kind. The derived one builds each kind piece by piece, which takes three times as long.
    #[inline(always)]
    fn clone(&self) -> Self {
        match self {
            Self::Text(text) if text.is_shared() => std::mem::forget(text.clone()),
            Self::Array(items) => std::mem::forget(Arc::clone(items)),
            _ => {}
        }
        // SAFETY: all else is plain data, and each shared pointer has just been counted once more for the copy.
        unsafe { std::ptr::read(self) }
    }

    #[inline(always)]
    fn clone_from(&mut self, source: &Self) {
        drop(std::mem::take(self));
        std::mem::forget(std::mem::replace(self, source.clone()));
    }
}

impl Value {
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Null or empty text, which compare as equal.
    #[inline]
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) => text.is_empty(),
            _ => false,
        }
    }

    pub fn kind(&self) -> Option<Type> {
        Some(match self {
            Self::Null | Self::Array(_) => return None,
            Self::Boolean(_) => Type::Boolean,
            Self::Integer(_) => Type::Integer,
            Self::Decimal(_) => Type::Decimal,
            Self::Float(_) => Type::Float,
            Self::Date(_) => Type::Date,
            Self::Time(_) => Type::Time,
            Self::DateTime(_) => Type::DateTime,
            Self::Text(_) => Type::Text,
        })
    }

    /// A copy that keeps no input buffer alive, for values that are stored in numbers.
    #[inline]
    pub fn detached(&self) -> Self {
        match self {
            Self::Text(text) if text.is_shared() => Self::Text(text.detached()),
            other => other.clone(),
        }
    }

    /// Appends the value as UTF-8, the way a text target writes it with no mask.
    #[inline(always)]
    pub fn write_to(&self, out: &mut Vec<u8>) {
        match self {
            Self::Text(text) => text.write_to(out),
            _ => self.write_typed(out),
        }
    }

    fn write_typed(&self, out: &mut Vec<u8>) {
        match self {
            _ if Short::of(self).is_some_and(|number| number.write_to(out)) => {}
            Self::Null => {}
            Self::Date(date) => datetime::write_date(*date, out),
            _ => self.write_uncommon(out),
        }
    }

    #[inline(never)]
    fn write_uncommon(&self, out: &mut Vec<u8>) {
        // Writing to a Vec cannot fail.
        let _ = match self {
            Self::Integer(integer) => out.write_all(itoa::Buffer::new().format(*integer).as_bytes()),
            Self::Decimal(decimal) => return number::write_decimal(*decimal, out),
            Self::Boolean(boolean) => write!(out, "{boolean}"),
            Self::Float(float) => write!(out, "{}", float + 0.0),
            Self::Time(time) => write!(out, "{time}"),
            Self::DateTime(moment) => write!(out, "{moment}"),
            Self::Array(items) => write!(out, "an array of {}", items.len()),
            _ => Ok(()),
        };
    }

    /// The value as a message shows it: text in quotes, and cut where it is long.
    pub fn quoted(&self) -> String {
        match self {
            Self::Null => "Null".into(),
            Self::Text(text) => quoted(text),
            other => other.to_string(),
        }
    }
}

/// `text` in quotes for a message, on one line and cut where it is long.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 80;
    let mut shown = String::new();
    for letter in text.chars().take(SHOWN) {
        if letter.is_control() { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    let cut = if text.chars().nth(SHOWN).is_some() { "…" } else { "" };
    format!("\"{shown}{cut}\"")
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes);
        f.pad(&String::from_utf8_lossy(&bytes))
    }
}

impl From<bool> for Value {
    fn from(boolean: bool) -> Self {
        Self::Boolean(boolean)
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        i64::try_from(count).map_or_else(|_| Self::Decimal(count.into()), Self::Integer)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::from(count as u64)
    }
}

impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        Self::Text(Text::new(text))
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::from(text.as_str())
    }
}
