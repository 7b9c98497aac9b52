//! Comparison as script sees it, and keys that are equal where the values are.

use std::cmp::Ordering;

use super::number::Pair;
use super::{ErrorCode, Type, Value, ValueError};

impl Value {
    /// Script's `=`. Null equals Null and empty text, and differs from all else.
    #[inline]
    pub fn equals(&self, other: &Self) -> Result<bool, ValueError> {
        if let (Self::Text(a), Self::Text(b)) = (self, other) {
            return Ok(a == b);
        }
        Ok(self.compare(other)?.map_or_else(|| self.is_blank_beside(other), Ordering::is_eq))
    }

    /// With a Null in the comparison: whether both sides count as Null.
    fn is_blank_beside(&self, other: &Self) -> bool {
        self.is_empty() && other.is_empty()
    }

    /// The order of two values, or `None` where one is Null. Text is read as the other side's type.
    #[inline]
    pub fn compare(&self, other: &Self) -> Result<Option<Ordering>, ValueError> {
        Ok(match (self, other) {
            (Self::Text(a), Self::Text(b)) => Some(a.as_str().cmp(b)),
            (Self::Date(a), Self::Date(b)) => Some(a.cmp(b)),
            (Self::Integer(_) | Self::Decimal(_) | Self::Float(_), _)
            | (_, Self::Integer(_) | Self::Decimal(_) | Self::Float(_)) => match Pair::of(self, other)? {
                Pair::Null => None,
                Pair::Integers(a, b) => Some(a.cmp(&b)),
                Pair::Decimals(a, b) => Some(a.cmp(&b)),
                Pair::Floats(a, b) => a.partial_cmp(&b),
            },
            _ => return self.compare_uncommon(other),
        })
    }

    fn compare_uncommon(&self, other: &Self) -> Result<Option<Ordering>, ValueError> {
        Ok(match (self.read_like(other)?, other.read_like(self)?) {
            (Self::Null, _) | (_, Self::Null) => None,
            (Self::Boolean(a), Self::Boolean(b)) => Some(a.cmp(&b)),
            (Self::Time(a), Self::Time(b)) => Some(a.cmp(&b)),
            (a @ (Self::Date(_) | Self::DateTime(_)), b @ (Self::Date(_) | Self::DateTime(_))) => {
                Some(a.to_datetime()?.since_epoch().cmp(&b.to_datetime()?.since_epoch()))
            }
            (a, b) => {
                let message = format!("{} cannot be compared with {}", a.quoted(), b.quoted());
                return Err(ValueError::new(ErrorCode::TypeMismatch, message));
            }
        })
    }

    /// This value as it is compared with `other`: text is read as a value of `other`'s kind.
    pub fn read_like(&self, other: &Self) -> Result<Self, ValueError> {
        match (self, other.kind()) {
            (Self::Text(_), Some(kind)) if kind.is_number() => self.to_number(),
            (Self::Text(_), Some(Type::Date)) => self.convert(Type::DateTime),
            (Self::Text(_), Some(kind)) => self.convert(kind),
            _ => Ok(self.clone()),
        }
    }

    /// Appends bytes that are the same for equal values of one kind (`1.0` and `1`, Null and empty text), and that
    /// stay apart when several keys follow each other.
    pub fn write_key(&self, out: &mut Vec<u8>) {
        match self {
            Self::Decimal(decimal) => Self::Decimal(decimal.normalize()).write_to(out),
            Self::DateTime(moment) => {
                match jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::UNIX_EPOCH).checked_add(moment.since_epoch()) {
                    Ok(utc) if utc.time() == super::Time::midnight() => Self::Date(utc.date()).write_to(out),
                    Ok(utc) => Self::DateTime(super::DateTime { local: utc, offset: None }).write_to(out),
                    Err(_) => self.write_to(out),
                }
            }
            _ => self.write_to(out),
        }
        // No UTF-8 text holds this byte.
        out.push(0xFF);
    }
}
