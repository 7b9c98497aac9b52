//! Makes a value meet a target field's rules.

use std::cell::RefCell;

use crate::formats::{FieldLayout, implied};
use crate::map::Fallback;
use crate::value::spelling::DecimalMark;
use crate::value::{ErrorCode, Type, Value, ValueError, number, quoted};

thread_local! {
    /// Where a value is spelled to be measured.
    static SHOWN: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

fn refused(message: impl Into<String>) -> ValueError {
    ValueError::new(ErrorCode::RefusedWrite, message)
}

/// The value with the field's type and scale, ready for its mask.
#[inline]
fn converted(field: &FieldLayout, mut value: Value) -> Result<Value, ValueError> {
    if let Some(scale) = field.scale {
        value = match value.convert(Type::Decimal)? {
            Value::Decimal(decimal) => Value::Decimal(number::round(decimal, scale)?),
            null => null,
        };
    }
    if let Some(places) = field.implied {
        return implied::admit(value.convert(field.kind.unwrap_or(Type::Decimal))?, places);
    }
    match (field.kind, &field.mask) {
        (None | Some(Type::Text), Some(mask)) => mask.admit(value),
        (Some(kind), Some(mask)) => mask.admit(value.convert(kind)?),
        (Some(kind), None) if value.kind() != Some(kind) => value.convert(kind),
        _ => Ok(value),
    }
}

fn stand_in(field: &FieldLayout, fallback: &Fallback, value: Value, error: ValueError) -> Result<Value, ValueError> {
    match fallback {
        Fallback::Error => Err(error),
        Fallback::Null => Ok(Value::Null),
        Fallback::Keep => Ok(value),
        Fallback::Value(text) => converted(field, text.as_str().into()).or_else(|_| Ok(text.as_str().into())),
    }
}

#[inline(always)]
pub(in crate::engine) fn conform_in_place(field: &FieldLayout, value: &mut Value) -> Result<(), ValueError> {
    let is_fit = field.scale.is_none()
        && field.width.is_none()
        && field.implied.is_none()
        && !value.is_empty()
        && (field.kind.is_none() || field.kind == value.kind())
        && field.mask.as_ref().is_none_or(|mask| mask.takes_as_it_is(value));
    if !is_fit {
        *value = conform(field, std::mem::take(value))?;
    }
    Ok(())
}

pub(in crate::engine) fn conform(field: &FieldLayout, value: Value) -> Result<Value, ValueError> {
    let mut value = match &field.on_error {
        Fallback::Error => converted(field, value)?,
        fallback => converted(field, value.clone()).or_else(|error| stand_in(field, fallback, value, error))?,
    };
    if !field.on_empty.is_null() && value.is_empty() {
        value = stand_in(field, &field.on_empty, value, refused("the value is empty"))?;
    }
    if field.required && value.is_null() {
        return Err(refused("the field is required, and its value is Null"));
    }
    if let Some(width) = field.width {
        let length = match &value {
            Value::Text(text) if text.len() <= width => text.len(),
            Value::Text(text) => text.chars().count(),
            _ => SHOWN.with_borrow_mut(|shown| {
                shown.clear();
                field.write(&value, DecimalMark::Point, shown);
                if shown.len() <= width { shown.len() } else { String::from_utf8_lossy(shown).chars().count() }
            }),
        };
        if length > width {
            return Err(refused(format!(
                "{} has {length} characters, and the field's width is {width}",
                quoted(&field.shown(&value))
            )));
        }
    }
    Ok(value)
}
