//! Exact arithmetic. Null spreads, text that spells a number counts as it, and overflow is an error.

use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{MathematicalOps, RoundingStrategy};

use super::{Decimal, ErrorCode, Value, ValueError};

pub const MAX_SCALE: u32 = Decimal::MAX_SCALE;
const QUOTIENT_DIGITS: u32 = 28;

type Outcome = Result<Value, ValueError>;

/// Two operands, brought to the wider of their types.
pub(super) enum Pair {
    Null,
    Integers(i64, i64),
    Decimals(Decimal, Decimal),
    Floats(f64, f64),
}

impl Pair {
    #[inline(always)]
    pub(super) fn of(left: &Value, right: &Value) -> Result<Self, ValueError> {
        Ok(match (left, right) {
            (Value::Integer(a), Value::Integer(b)) => Self::Integers(*a, *b),
            (Value::Decimal(a), Value::Decimal(b)) => Self::Decimals(*a, *b),
            (Value::Integer(a), Value::Decimal(b)) => Self::Decimals(scaled(*a, 0), *b),
            (Value::Decimal(a), Value::Integer(b)) => Self::Decimals(*a, scaled(*b, 0)),
            (Value::Null, Value::Null | Value::Integer(_) | Value::Decimal(_))
            | (Value::Integer(_) | Value::Decimal(_), Value::Null) => Self::Null,
            _ => return Self::converted(left, right),
        })
    }

    #[inline(never)]
    fn converted(left: &Value, right: &Value) -> Result<Self, ValueError> {
        match (left.to_number()?, right.to_number()?) {
            (Value::Null, _) | (_, Value::Null) => Ok(Self::Null),
            (a @ Value::Float(_), b) | (a, b @ Value::Float(_)) => Ok(Self::Floats(a.to_float()?, b.to_float()?)),
            (a, b) => Self::of(&a, &b),
        }
    }
}

/// `units` times ten to the power of minus `scale`, which must be at most [`MAX_SCALE`].
#[inline]
pub fn scaled(units: i64, scale: u32) -> Decimal {
    let size = units.unsigned_abs();
    Decimal::from_parts(size as u32, (size >> 32) as u32, 0, units < 0, scale)
}

/// The digits of a decimal, where they fit 64 bits, as nearly all do.
#[inline(always)]
pub(super) fn units(decimal: Decimal) -> Option<i64> {
    let parts = decimal.unpack();
    let size = i64::try_from(u64::from(parts.mid) << 32 | u64::from(parts.lo)).ok().filter(|_| parts.hi == 0)?;
    Some(if parts.negative { -size } else { size })
}

pub fn float(result: f64) -> Outcome {
    match result {
        _ if result.is_finite() => Ok(Value::Float(result)),
        _ if result.is_nan() => Err(ValueError::bad_argument("the result is not a real number")),
        _ => Err(ValueError::overflow()),
    }
}

#[inline]
fn integer(result: Option<i64>) -> Outcome {
    result.map(Value::Integer).ok_or_else(ValueError::overflow)
}

/// The library drops the scale of a zero and may keep its sign; ours keeps the scale and has no sign.
fn at_least_scale(result: Option<Decimal>, scale: u32) -> Outcome {
    let mut result = result.ok_or_else(ValueError::overflow)?;
    if result.scale() < scale {
        result.rescale(scale.min(MAX_SCALE));
    }
    if result.is_zero() {
        result.set_sign_positive(true);
    }
    Ok(Value::Decimal(result))
}

fn add_decimals(a: Decimal, b: Decimal) -> Outcome {
    at_least_scale(a.checked_add(b), a.scale().max(b.scale()))
}

#[inline]
pub fn add(left: &Value, right: &Value) -> Outcome {
    match Pair::of(left, right)? {
        Pair::Null => Ok(Value::Null),
        Pair::Integers(a, b) => integer(a.checked_add(b)),
        Pair::Decimals(a, b) => add_decimals(a, b),
        Pair::Floats(a, b) => float(a + b),
    }
}

#[inline]
pub fn subtract(left: &Value, right: &Value) -> Outcome {
    match Pair::of(left, right)? {
        Pair::Null => Ok(Value::Null),
        Pair::Integers(a, b) => integer(a.checked_sub(b)),
        Pair::Decimals(a, b) => add_decimals(a, -b),
        Pair::Floats(a, b) => float(a - b),
    }
}

#[inline]
pub fn multiply(left: &Value, right: &Value) -> Outcome {
    match Pair::of(left, right)? {
        Pair::Null => Ok(Value::Null),
        Pair::Integers(a, b) => integer(a.checked_mul(b)),
        Pair::Decimals(a, b) => at_least_scale(a.checked_mul(b), a.scale() + b.scale()),
        Pair::Floats(a, b) => float(a * b),
    }
}

fn with_divisor(left: &Value, right: &Value) -> Result<Pair, ValueError> {
    match Pair::of(left, right)? {
        Pair::Integers(_, 0) | Pair::Floats(_, 0.0) => {}
        Pair::Decimals(_, divisor) if divisor.is_zero() => {}
        pair => return Ok(pair),
    }
    Err(ValueError::new(ErrorCode::DivisionByZero, "division by zero"))
}

fn quotient(a: Decimal, b: Decimal) -> Outcome {
    let exact = a.checked_div(b).ok_or_else(ValueError::overflow)?;
    let digits = exact.mantissa().unsigned_abs().checked_ilog10().map_or(1, |log| log + 1);
    let places = exact.scale().saturating_sub(digits.saturating_sub(QUOTIENT_DIGITS));
    Ok(Value::Decimal(exact.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero).normalize()))
}

pub fn divide(left: &Value, right: &Value) -> Outcome {
    match with_divisor(left, right)? {
        Pair::Null => Ok(Value::Null),
        Pair::Integers(a, b) => quotient(a.into(), b.into()),
        Pair::Decimals(a, b) => quotient(a, b),
        Pair::Floats(a, b) => float(a / b),
    }
}

/// `\`: the quotient, cut toward zero.
pub fn divide_whole(left: &Value, right: &Value) -> Outcome {
    match with_divisor(left, right)? {
        Pair::Null => Ok(Value::Null),
        Pair::Integers(a, b) => integer(a.checked_div(b)),
        // The remainder goes first, so that a quotient just under a whole number is not rounded up to it.
        Pair::Decimals(a, b) => {
            integer(a.checked_rem(b).and_then(|rest| a.checked_sub(rest)?.checked_div(b)?.to_i64()))
        }
        Pair::Floats(a, b) => integer((a / b).trunc().to_i64()),
    }
}

/// `Mod`: the remainder, with the sign of `left`.
pub fn remainder(left: &Value, right: &Value) -> Outcome {
    match with_divisor(left, right)? {
        Pair::Null => Ok(Value::Null),
        Pair::Integers(a, b) => Ok(Value::Integer(a.wrapping_rem(b))),
        Pair::Decimals(a, b) => at_least_scale(a.checked_rem(b), a.scale().max(b.scale())),
        Pair::Floats(a, b) => float(a % b),
    }
}

/// `^`: exact for a whole exponent, else a float.
pub fn power(base: &Value, exponent: &Value) -> Outcome {
    let (base, exponent) = match Pair::of(base, exponent)? {
        Pair::Null => return Ok(Value::Null),
        Pair::Integers(a, b) if b >= 0 => return integer(u32::try_from(b).ok().and_then(|b| a.checked_pow(b))),
        Pair::Integers(a, b) => (a.into(), b.into()),
        Pair::Decimals(a, b) => (a, b),
        Pair::Floats(a, b) => return float(a.powf(b)),
    };
    if !exponent.is_integer() {
        return float(base.as_f64().powf(exponent.as_f64()));
    }
    let times = exponent.abs().to_u32().ok_or_else(ValueError::overflow)?;
    let raised = at_least_scale(base.checked_powu(times.into()), base.scale().saturating_mul(times))?;
    if exponent.is_sign_negative() { divide(&Value::Integer(1), &raised) } else { Ok(raised) }
}

pub fn negate(value: &Value) -> Outcome {
    subtract(&Value::Integer(0), value)
}

/// A Decimal with exactly `places` places, halves rounded away from zero.
pub fn round(decimal: Decimal, places: u32) -> Result<Decimal, ValueError> {
    round_with(decimal, places, RoundingStrategy::MidpointAwayFromZero)
}

pub fn round_with(decimal: Decimal, places: u32, strategy: RoundingStrategy) -> Result<Decimal, ValueError> {
    let mut rounded = decimal.round_dp_with_strategy(places, strategy);
    rounded.rescale(places.min(MAX_SCALE));
    if rounded.scale() != places {
        return Err(ValueError::new(ErrorCode::Overflow, format!("{decimal} with {places} places has over 28 digits")));
    }
    if rounded.is_zero() {
        rounded.set_sign_positive(true);
    }
    Ok(rounded)
}

#[inline]
pub(super) fn write_decimal(decimal: Decimal, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = match units(decimal) {
        Some(units) => buffer.format(units.unsigned_abs()),
        None => buffer.format(decimal.mantissa().unsigned_abs()),
    };
    let (digits, places) = (digits.as_bytes(), decimal.scale() as usize);
    if decimal.is_sign_negative() && !decimal.is_zero() {
        out.push(b'-');
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if places > 0 {
        out.push(b'.');
        out.extend(std::iter::repeat_n(b'0', places - fraction.len()));
        out.extend_from_slice(fraction);
    }
}
