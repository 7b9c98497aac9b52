//! Values as people type them. A spelling may have two readings; a column or the caller settles which holds.

mod dates;
mod numbers;

pub use dates::{DateOrder, DateReadings, iso_date, iso_temporal, short_year_advice};
pub use numbers::{DecimalMark, NumberReadings, has_too_many_digits, plain_number, plain_units, units_in_one_word};

use super::{ErrorCode, Value, ValueError, quoted};

/// The number that `text` spells with no column to settle it. A lone point is a decimal point.
pub fn number(text: &str) -> Result<Value, ValueError> {
    if let Some(number) = plain_number(text, DecimalMark::Point) {
        return Ok(number);
    }
    let readings = NumberReadings::of(text);
    match (readings.point, readings.comma) {
        (Some(point), Some(comma)) if point != comma && text.contains(',') => {
            let message = format!("{} could be {comma} or {point}; give its field a type and a format", quoted(text));
            Err(ValueError::new(ErrorCode::BadValue, message))
        }
        (Some(number), _) | (None, Some(number)) => Ok(number),
        (None, None) if has_too_many_digits(text) => {
            Err(ValueError::new(ErrorCode::Overflow, format!("{} has over 28 digits", quoted(text))))
        }
        (None, None) => Err(ValueError::new(ErrorCode::TypeMismatch, format!("{} is not a number", quoted(text)))),
    }
}

/// The Date, Time or DateTime that `text` spells with no column to settle it.
pub fn temporal(text: &str) -> Result<Value, ValueError> {
    if let Some(date) = iso_date(text) {
        return Ok(Value::Date(date));
    }
    let readings = DateReadings::of(text);
    match (readings.day_first, readings.month_first) {
        (Some(one), Some(other)) if one != other => {
            let message = format!("{} could be {one} or {other}; read it with a format mask", quoted(text));
            Err(ValueError::new(ErrorCode::BadValue, message))
        }
        (Some(value), _) | (None, Some(value)) => Ok(value),
        (None, None) => {
            let message = format!("{} is not a date{}", quoted(text), short_year_advice(text));
            Err(ValueError::new(ErrorCode::TypeMismatch, message))
        }
    }
}

pub fn boolean(text: &str) -> Option<bool> {
    let among = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    match () {
        () if among(["true", "yes", "t", "y", "on", "1"]) => Some(true),
        () if among(["false", "no", "f", "n", "off", "0"]) => Some(false),
        () => None,
    }
}
