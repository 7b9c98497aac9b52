//! Values: exact numbers, text, dates, and the masks and spellings that turn them into text and back.

mod compare;
mod convert;
mod datetime;
mod error;
pub mod mask;
pub mod number;
mod pen;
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
pub use pen::{Out, Pen};
pub use rust_decimal::Decimal;
pub use short::Short;
pub use text::{Joiner, MAX_TEXT_BYTES, Packed, Text};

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
    // `is_shared` counts on the array being first, and text last.
    /// Lives in script only: no field holds one. An element is `None` until it is assigned.
    Array(Arc<Vec<Option<Value>>>),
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
}

const _: () = assert!(size_of::<Value>() == 24 && size_of::<Text>() == 24);
const _: () = assert!({
    const KINDS: &[Value] = &[Value::Null, Value::Boolean(true)];
    KINDS[0].tag() == 4 && KINDS[1].tag() == 5
});

impl Clone for Value {
    /// One plain copy for every kind. The derived one builds each kind piece by piece, which takes three times as long.
    #[inline(always)]
    fn clone(&self) -> Self {
        if self.is_shared() {
            self.count_again();
        }
        // SAFETY: all else is plain data, and each shared pointer has just been counted once more for the copy.
        unsafe { std::ptr::read(self) }
    }

    #[inline(always)]
    fn clone_from(&mut self, source: &Self) {
        self.set(|| Self::Null);
        self.fill_with_copy(source);
    }
}

impl Value {
    /// Whether it holds a counted pointer. A `match` takes eight instructions for this, and it is asked at every copy.
    #[inline(always)]
    fn is_shared(&self) -> bool {
        let is_shared = matches!(self.tag(), 1..=3);
        debug_assert_eq!(
            is_shared,
            matches!(self, Self::Array(_)) || matches!(self, Self::Text(own) if own.is_shared())
        );
        is_shared
    }

    /// Text has the tags 0 to 2, by its `repr`, and the other kinds follow in their order.
    #[inline(always)]
    const fn tag(&self) -> u8 {
        // SAFETY: a value is no larger than its text, so its tag lies where that has its own.
        unsafe { std::ptr::from_ref(self).cast::<u8>().read() }
    }

    #[cold]
    #[inline(never)]
    fn count_again(&self) {
        match self {
            Self::Text(text) => std::mem::forget(text.clone()),
            Self::Array(items) => std::mem::forget(Arc::clone(items)),
            _ => {}
        }
    }

    /// Replaces the value by one that is built in place: one that is moved just after it was made stalls the processor.
    #[inline(always)]
    pub fn set(&mut self, make: impl FnOnce() -> Self) {
        #[inline(never)]
        fn release(value: &mut Value) {
            *value = Value::Null;
        }
        if self.is_shared() {
            release(self);
        }
        self.fill_null(make);
    }

    /// As `clone_from`, where the value is known to be Null.
    #[inline(always)]
    pub fn fill_with_copy(&mut self, source: &Self) {
        // SAFETY: as in `clone`. What is overwritten is at worst leaked.
        unsafe { std::ptr::copy_nonoverlapping(source, self, 1) };
        if source.is_shared() {
            source.count_again();
        }
    }

    /// As `Vec::truncate`, which spends twice as long on the values that need no dropping.
    #[inline]
    pub fn truncate_all(values: &mut Vec<Self>, length: usize) {
        if let Some(dropped) = values.get_mut(length..) {
            dropped.iter_mut().filter(|value| value.is_shared()).for_each(|value| value.set(|| Self::Null));
            // SAFETY: it only shrinks.
            unsafe { values.set_len(length) };
        }
    }

    /// Adds `count` Nulls, and returns them.
    #[inline(always)]
    pub fn push_nulls(values: &mut Vec<Self>, count: usize) -> &mut [Self] {
        let start = values.len();
        values.reserve(count);
        for place in &mut values.spare_capacity_mut()[..count] {
            place.write(Self::Null);
        }
        // SAFETY: they have just been written. `resize` is not inlined, and takes longer than filling them does.
        unsafe { values.set_len(start + count) };
        &mut values[start..]
    }

    /// As [`Self::set`], where the value is known to be Null.
    #[inline(always)]
    pub fn fill_null(&mut self, make: impl FnOnce() -> Self) {
        std::mem::forget(std::mem::replace(self, make()));
    }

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

    #[inline]
    fn write_typed(&self, out: &mut Vec<u8>) {
        match self {
            _ if Short::write_value(self, out) => {}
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
