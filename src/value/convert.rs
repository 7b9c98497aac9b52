//! Conversions between types. None of them cuts or rounds in silence.

use std::borrow::Cow;

use rust_decimal::prelude::ToPrimitive;

use super::{Date, DateTime, Decimal, ErrorCode, Text, Time, Type, Value, ValueError, number, spelling};

impl Value {
    /// The value as a field of type `kind` holds it. Null stays Null, and so does blank text unless `kind` is Text.
    pub fn convert(&self, kind: Type) -> Result<Self, ValueError> {
        match self {
            Self::Null => return Ok(Self::Null),
            _ if self.kind() == Some(kind) => return Ok(self.clone()),
            Self::Text(text) if text.trim().is_empty() => return Ok(Self::Null),
            _ => {}
        }
        Ok(match kind {
            Type::Text => Self::Text(self.to_text()?.into_owned()),
            Type::Integer => Self::Integer(self.to_integer()?),
            Type::Decimal => Self::Decimal(self.to_decimal()?),
            Type::Float => number::float(self.to_float()?)?,
            Type::Boolean => Self::Boolean(self.to_boolean()?),
            Type::Date => Self::Date(self.to_date()?),
            Type::Time => Self::Time(self.to_time()?),
            Type::DateTime => Self::DateTime(self.to_datetime()?),
        })
    }

    /// The value as text; Null is empty.
    #[inline]
    pub fn to_text(&self) -> Result<Cow<'_, Text>, ValueError> {
        match self {
            Self::Text(text) => Ok(Cow::Borrowed(text)),
            Self::Array(_) => Err(ValueError::mismatch(self, Type::Text)),
            _ => {
                let mut bytes = Vec::new();
                self.write_to(&mut bytes);
                Text::from_written(&bytes).map(Cow::Owned)
            }
        }
    }

    /// An Integer, Decimal or Float, or Null for Null and blank text.
    pub fn to_number(&self) -> Result<Self, ValueError> {
        match self {
            Self::Null | Self::Integer(_) | Self::Decimal(_) | Self::Float(_) => Ok(self.clone()),
            Self::Text(text) if text.trim().is_empty() => Ok(Self::Null),
            Self::Text(text) => spelling::number(text),
            _ => Err(ValueError::new(ErrorCode::TypeMismatch, format!("{} is not a number", self.quoted()))),
        }
    }

    /// A whole number; `2.5` is an error.
    #[inline]
    pub fn to_integer(&self) -> Result<i64, ValueError> {
        if let Self::Integer(integer) = self {
            return Ok(*integer);
        }
        let decimal = self.to_decimal().map_err(|error| self.restated(error, Type::Integer))?;
        if !decimal.is_integer() {
            return Err(ValueError::new(ErrorCode::TypeMismatch, format!("{} is not a whole number", self.quoted())));
        }
        let too_large = || ValueError::new(ErrorCode::Overflow, format!("{decimal} is too large for an Integer"));
        decimal.to_i64().ok_or_else(too_large)
    }

    fn restated(&self, error: ValueError, kind: Type) -> ValueError {
        if error.code() == ErrorCode::TypeMismatch { ValueError::mismatch(self, kind) } else { error }
    }

    pub fn to_decimal(&self) -> Result<Decimal, ValueError> {
        match self.to_number()? {
            Self::Integer(integer) => Ok(integer.into()),
            Self::Decimal(decimal) => Ok(decimal),
            // By its shortest digits, so that 0.1 is 0.1 and not the binary fraction beside it.
            Self::Float(float) => float.to_string().parse().map_err(|_| ValueError::overflow()),
            _ => Err(ValueError::mismatch(self, Type::Decimal)),
        }
    }

    pub fn to_float(&self) -> Result<f64, ValueError> {
        match self {
            Self::Float(float) => Ok(*float),
            Self::Integer(integer) => Ok(*integer as f64),
            // Through its digits, which gives the nearest float; dividing by a power of ten does not.
            Self::Decimal(_) => self.to_string().parse().map_err(|_| ValueError::overflow()),
            Self::Text(text) => match text.trim().parse::<f64>() {
                Ok(float) if float.is_finite() => Ok(float),
                _ => spelling::number(text)?.to_float(),
            },
            _ => Err(ValueError::mismatch(self, Type::Float)),
        }
    }

    /// The value as a condition: Null and empty text are False, and a number is True unless it is zero.
    #[inline]
    pub fn to_boolean(&self) -> Result<bool, ValueError> {
        match self {
            Self::Boolean(boolean) => Ok(*boolean),
            Self::Integer(_) | Self::Decimal(_) | Self::Float(_) => Ok(!self.equals(&Self::Integer(0))?),
            _ if self.is_empty() => Ok(false),
            Self::Text(text) => spelling::boolean(text).ok_or_else(|| ValueError::mismatch(self, Type::Boolean)),
            _ => Err(ValueError::mismatch(self, Type::Boolean)),
        }
    }

    /// A Date, Time or DateTime, whichever the value is or spells.
    pub fn to_temporal(&self) -> Result<Self, ValueError> {
        match self {
            Self::Date(_) | Self::Time(_) | Self::DateTime(_) => Ok(self.clone()),
            Self::Text(text) => spelling::temporal(text),
            _ => Err(ValueError::mismatch(self, Type::Date)),
        }
    }

    /// A date; a DateTime converts only at midnight.
    pub fn to_date(&self) -> Result<Date, ValueError> {
        match self.to_temporal()? {
            Self::Date(date) => Ok(date),
            Self::DateTime(moment) if moment.local.time() == Time::midnight() => Ok(moment.local.date()),
            Self::DateTime(_) => {
                let message = format!("{} has a time of day, which a Date would lose", self.quoted());
                Err(ValueError::new(ErrorCode::TypeMismatch, message))
            }
            _ => Err(ValueError::mismatch(self, Type::Date)),
        }
    }

    pub fn to_time(&self) -> Result<Time, ValueError> {
        match self.to_temporal().map_err(|error| self.restated(error, Type::Time))? {
            Self::Time(time) => Ok(time),
            _ => Err(ValueError::mismatch(self, Type::Time)),
        }
    }

    pub fn to_datetime(&self) -> Result<DateTime, ValueError> {
        match self.to_temporal().map_err(|error| self.restated(error, Type::DateTime))? {
            Self::Date(date) => Ok(date.into()),
            Self::DateTime(moment) => Ok(moment),
            _ => Err(ValueError::mismatch(self, Type::DateTime)),
        }
    }
}
