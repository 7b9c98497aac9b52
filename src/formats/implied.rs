//! Numbers whose last digits are decimals, with no point to show it.

use super::FieldLayout;
use crate::map::Side;
use crate::value::number::{self, MAX_SCALE};
use crate::value::spelling::{DecimalMark, NumberReadings};
use crate::value::{ErrorCode, Type, Value, ValueError};

/// A value that shows its decimal point has one reading, so it is taken as it stands.
pub fn read(text: &str, places: u32, mark: DecimalMark) -> Result<Value, ValueError> {
    let readings = NumberReadings::of(text);
    let number = readings.under(mark).filter(|_| !text.contains(['e', 'E', mark.other().as_char()]));
    let mut decimal = number.ok_or_else(|| ValueError::mismatch(&text.into(), Type::Decimal))?.to_decimal()?;
    if !text.contains(mark.as_char()) {
        decimal.set_scale(places).map_err(|_| ValueError::overflow())?;
    }
    Ok(Value::Decimal(decimal))
}

/// `value` as a Decimal with exactly `places` places. No digit is dropped.
pub fn admit(value: Value, places: u32) -> Result<Value, ValueError> {
    match value.convert(Type::Decimal)? {
        Value::Decimal(decimal) if decimal.scale() == places => Ok(Value::Decimal(decimal)),
        Value::Decimal(decimal) if decimal.normalize().scale() > places => {
            let message = format!("{decimal} has more places than the {places} `implied`; set a `scale` to round it");
            Err(ValueError::new(ErrorCode::RefusedWrite, message))
        }
        Value::Decimal(decimal) => number::round(decimal, places).map(Value::Decimal),
        null => Ok(null),
    }
}

/// Appends a value that [`admit`] returned.
#[inline]
pub fn write(value: &Value, out: &mut Vec<u8>) {
    let Value::Decimal(decimal) = value else { return value.write_to(out) };
    let mut buffer = itoa::Buffer::new();
    let digits = match i64::try_from(decimal.mantissa()) {
        Ok(units) => buffer.format(units),
        Err(_) => buffer.format(decimal.mantissa()),
    };
    out.extend_from_slice(digits.as_bytes());
}

pub fn problem(field: &FieldLayout, side: Side) -> Option<String> {
    let places = field.implied?;
    let kind = field.kind.unwrap_or(if side == Side::Source { Type::Text } else { Type::Decimal });
    Some(match () {
        () if places > MAX_SCALE => format!("`implied` is at most {MAX_SCALE}"),
        () if !kind.is_number() || (kind == Type::Integer && side == Side::Source && places > 0) => {
            format!("`implied` needs the `type` Decimal, not {kind}")
        }
        () if field.mask.is_some() => "`implied` and a `format` cannot both spell the number".into(),
        () => return None,
    })
}
