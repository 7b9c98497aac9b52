use std::cmp::Ordering;

use rust_decimal::RoundingStrategy;

use super::{Body, Category, Function, Outcome};
use crate::value::{Decimal, Type, Value, ValueError, number};

const fn numeric(name: &'static str, parameters: &'static str, call: fn(&[Value]) -> Outcome) -> Function {
    Function::new(Category::Numbers, name, parameters, Body::Pure(call))
}

const fn scientific(name: &'static str, call: fn(&[Value]) -> Outcome) -> Function {
    numeric(name, "number", call).gives(Type::Float)
}

pub(super) static ALL: &[Function] = &[
    numeric("Abs", "number", |a| if sign(&a[0])? < 0 { number::negate(&a[0]) } else { a[0].to_number() })
        .keeps_type()
        .does("The number without its sign.", &[("Abs(-1.50)", "1.50")]),
    numeric("Sgn", "number", |a| Ok(sign(&a[0])?.into()))
        .gives(Type::Integer)
        .does("-1, 0 or 1.", &[("Sgn(-0.1)", "-1")]),
    numeric("Int", "number", |a| whole(&a[0], RoundingStrategy::ToNegativeInfinity))
        .gives(Type::Integer)
        .does("Rounded down to a whole number.", &[("Int(-1.5)", "-2")]),
    numeric("Fix", "number", |a| whole(&a[0], RoundingStrategy::ToZero))
        .gives(Type::Integer)
        .does("Cut toward zero to a whole number.", &[("Fix(-1.5)", "-1")]),
    numeric("Ceiling", "number", |a| whole(&a[0], RoundingStrategy::ToPositiveInfinity))
        .gives(Type::Integer)
        .does("Rounded up to a whole number.", &[("Ceiling(1.01)", "2"), ("Ceiling(-0.5)", "0")]),
    numeric("Round", "number, [places]", |a| round(a, RoundingStrategy::MidpointAwayFromZero))
        .gives(Type::Decimal)
        .does(
            "With exactly that many places, by default none. Halves go away from zero.",
            &[("Round(1.005, 2)", "1.01"), ("Round(-2.5)", "-3"), ("Round(2, 2)", "2.00"), ("Round(1250, -2)", "1300")],
        ),
    numeric("RoundEven", "number, [places]", |a| round(a, RoundingStrategy::MidpointNearestEven))
        .gives(Type::Decimal)
        .does(
            "As Round, but halves go to the even digit.",
            &[("RoundEven(2.5)", "2"), ("RoundEven(0.135, 2)", "0.14")],
        ),
    scientific("Sqr", |a| number::float(a[0].to_float()?.sqrt()))
        .does("The square root.", &[("Sqr(2.25)", "1.5"), ("Sqr(-1)", "error")]),
    scientific("Exp", |a| number::float(a[0].to_float()?.exp()))
        .does("e to a power.", &[("Round(Exp(1), 4)", "2.7183")]),
    scientific("Log", logarithm)
        .does("The natural logarithm.", &[("Round(Log(10), 4)", "2.3026"), ("Log(0)", "error")]),
    scientific("Sin", |a| number::float(a[0].to_float()?.sin()))
        .does("The sine of an angle in radians.", &[("Round(Sin(1), 4)", "0.8415")]),
    scientific("Cos", |a| number::float(a[0].to_float()?.cos()))
        .does("The cosine of an angle in radians.", &[("Cos(0)", "1")]),
    scientific("Tan", |a| number::float(a[0].to_float()?.tan()))
        .does("The tangent of an angle in radians.", &[("Round(Tan(1), 4)", "1.5574")]),
    scientific("Atn", |a| number::float(a[0].to_float()?.atan()))
        .does("The arctangent, in radians.", &[("Round(4 * Atn(1), 4)", "3.1416")]),
    numeric("Least", "value, ...", |a| extreme(a, Ordering::Less))
        .takes_null()
        .orders()
        .keeps_type()
        .does("The smallest of the values that are not Null.", &[("Least(3, Null, 2)", "2")]),
    numeric("Greatest", "value, ...", |a| extreme(a, Ordering::Greater)).takes_null().orders().keeps_type().does(
        "The largest of the values that are not Null.",
        &[("Greatest(1, 3, 2)", "3"), ("Greatest(#2026-01-31#, #2026-03-01#)", "2026-03-01")],
    ),
    numeric("Hex", "number", |a| Ok(format!("{:X}", a[0].to_integer()?).into()))
        .gives(Type::Text)
        .does("A whole number in hexadecimal; a negative one as its 64 bits.", &[("Hex(255)", "FF")]),
];

fn sign(value: &Value) -> Result<i64, ValueError> {
    Ok(value.to_number()?.compare(&Value::Integer(0))?.map_or(0, |order| order as i64))
}

/// An Integer, or a Decimal without places where 64 bits are too few.
pub(super) fn whole(value: &Value, strategy: RoundingStrategy) -> Outcome {
    if let Value::Integer(_) = value {
        return Ok(value.clone());
    }
    let rounded = Value::Decimal(number::round_with(value.to_decimal()?, 0, strategy)?);
    Ok(rounded.convert(Type::Integer).unwrap_or(rounded))
}

fn round(arguments: &[Value], strategy: RoundingStrategy) -> Outcome {
    let (decimal, places) = (arguments[0].to_decimal()?, arguments.get(1).map_or(Ok(0), Value::to_integer)?);
    let size = u32::try_from(places.unsigned_abs()).ok().filter(|size| *size <= number::MAX_SCALE);
    let size = size.ok_or_else(|| ValueError::bad_argument(format!("{places} places are more than 28")))?;
    if places >= 0 {
        return number::round_with(decimal, size, strategy).map(Value::Decimal);
    }
    let unit = Decimal::from_i128_with_scale(10_i128.pow(size), 0);
    let units = number::round_with(decimal.checked_div(unit).ok_or_else(ValueError::overflow)?, 0, strategy)?;
    number::multiply(&Value::Decimal(units), &Value::Decimal(unit))
}

fn logarithm(arguments: &[Value]) -> Outcome {
    match arguments[0].to_float()? {
        positive if positive > 0.0 => number::float(positive.ln()),
        _ => Err(ValueError::bad_argument(format!("{} has no logarithm", arguments[0]))),
    }
}

fn extreme(arguments: &[Value], wanted: Ordering) -> Outcome {
    let mut best = &Value::Null;
    for value in arguments.iter().filter(|value| !value.is_empty()) {
        if value.compare(best)?.is_none_or(|order| order == wanted) {
            best = value;
        }
    }
    Ok(best.clone())
}
