use rust_decimal::RoundingStrategy;

use super::{Body, Category, Function, Lazy, Outcome, numbers};
use crate::value::mask::Mask;
use crate::value::spelling::{self, DateReadings, DecimalMark};
use crate::value::{Text, Type, Value};

const fn conversion(name: &'static str, kind: Type, call: fn(&[Value]) -> Outcome) -> Function {
    Function::new(Category::Conversion, name, "value", Body::Pure(call)).gives(kind)
}

const fn lazy(name: &'static str, parameters: &'static str, lazy: Lazy) -> Function {
    Function::new(Category::Conversion, name, parameters, Body::Lazy(lazy))
}

pub(super) static ALL: &[Function] = &[
    conversion("CStr", Type::Text, |a| a[0].convert(Type::Text))
        .does("The value as text.", &[(r#"CStr(10) < "9""#, "true")]),
    conversion("CInt", Type::Integer, integer).does(
        "The nearest Integer; halves go away from zero.",
        &[("CInt(2.5)", "3"), (r#"CInt("007")"#, "7"), (r#"CInt("seven")"#, "error")],
    ),
    conversion("CLng", Type::Integer, integer).does("The same as CInt.", &[("CLng(-2.5)", "-3")]),
    conversion("CDec", Type::Decimal, |a| a[0].convert(Type::Decimal)).does(
        "An exact Decimal. Text must have only one reading.",
        &[(r#"CDec("1,234.50")"#, "1234.50"), (r#"CDec("1,234")"#, "error")],
    ),
    conversion("CDbl", Type::Float, |a| a[0].convert(Type::Float))
        .does("A binary floating-point number.", &[("CDbl(0.1) + 0.2", "0.30000000000000004")]),
    conversion("CBool", Type::Boolean, |a| a[0].convert(Type::Boolean)).does(
        "True or False, from a number or a word such as yes.",
        &[(r#"CBool("Yes")"#, "true"), ("CBool(0)", "false")],
    ),
    Function::new(
        Category::Conversion,
        "CDate",
        "value",
        Body::Pure(|a| if a[0].is_empty() { Ok(Value::Null) } else { a[0].to_temporal() }),
    )
    .does(
        "The date or time that text spells. It must have only one reading.",
        &[(r#"CDate("31 Jan 2026")"#, "2026-01-31")],
    ),
    conversion("Val", Type::Decimal, leading_number).does(
        "The number that text begins with, or 0.",
        &[(r#"Val(" 12.5 kg")"#, "12.5"), (r#"Val("kg")"#, "0"), (r#"Val("1,234.50")"#, "1234.50")],
    ),
    Function::new(
        Category::Conversion,
        "Format",
        "value, mask",
        Body::Masked { masks: &[1], call: |a, masks| format(a[0].clone(), &masks[0]) },
    )
    .gives(Type::Text)
    .does(
        "A number or date as text, by a mask.",
        &[
            (r##"Format(1234567.891, "#,##0.00")"##, "1,234,567.89"),
            (r#"Format(0.256, "0.0%")"#, "25.6%"),
            (r#"Format(#2026-03-09 15:04#, "ddd d mmm yyyy, h:nn AM/PM")"#, "Mon 9 Mar 2026, 3:04 PM"),
        ],
    ),
    conversion("IsNull", Type::Boolean, |a| Ok(a[0].is_null().into())).takes_null().does(
        "Whether the value is Null. An empty cell is.",
        &[("IsNull(Null + 1)", "true"), (r#"IsNull("")"#, "false")],
    ),
    conversion("IsNumeric", Type::Boolean, |a| Ok(a[0].to_number().is_ok_and(|number| !number.is_null()).into()))
        .takes_null()
        .does(
            "Whether the value counts as a number in arithmetic.",
            &[(r#"IsNumeric("1e3")"#, "true"), (r#"IsNumeric("")"#, "false")],
        ),
    conversion("IsDate", Type::Boolean, is_date).takes_null().does(
        "Whether the value is a date or time, or spells one in some order.",
        &[(r#"IsDate("03/04/2026")"#, "true"), (r#"IsDate("2026-02-30")"#, "false")],
    ),
    lazy("IIf", "condition, if_true, if_false", Lazy::Switch)
        .does("One of two values. The other is not evaluated.", &[(r#"IIf(True, "safe", 1 / 0)"#, "safe")]),
    lazy("Choose", "n, value, ...", Lazy::Choose).does(
        "The nth value, or Null.",
        &[(r#"Choose(2, "a", "b")"#, "b"), (r#"IsNull(Choose(3, "a", "b"))"#, "true")],
    ),
    lazy("Switch", "condition, value, ...", Lazy::Switch).does(
        "The value after the first true condition; else a last, unpaired value; else Null.",
        &[(r#"Switch(1 > 2, "a", 2 > 1, "b")"#, "b"), (r#"Switch(False, "a", "else")"#, "else")],
    ),
    lazy("Coalesce", "value, ...", Lazy::Coalesce)
        .does("The first value that is not Null.", &[(r#"Coalesce(Null, "x", 1 / 0)"#, "x")]),
    Function::new(Category::Conversion, "Null", "", Body::Syntax)
        .does("No value.", &[(r#""a" & Null() & Null & "b""#, "ab")]),
];

fn integer(arguments: &[Value]) -> Outcome {
    let number = match &arguments[0] {
        Value::Boolean(truth) => Value::Integer(i64::from(*truth)),
        other => other.to_number()?,
    };
    if number.is_null() {
        Ok(number)
    } else {
        numbers::whole(&number, RoundingStrategy::MidpointAwayFromZero)?.convert(Type::Integer)
    }
}

/// Reads past thousands separators, where Basic would stop and give 1 for `1,234.50`.
fn leading_number(arguments: &[Value]) -> Outcome {
    if let Ok(number) = arguments[0].to_number() {
        return Ok(if number.is_null() { Value::Integer(0) } else { number });
    }
    let text = arguments[0].to_text()?;
    let text = text.trim_start();
    let sign = usize::from(text.starts_with(['+', '-']));
    let length = text[sign..].find(|letter: char| !letter.is_ascii_digit() && !matches!(letter, '.' | ','));
    let start = text[..length.map_or(text.len(), |length| sign + length)].trim_end_matches(['.', ',']);
    if start.len() > sign { spelling::number(start) } else { Ok(Value::Integer(0)) }
}

pub(super) fn format(value: Value, mask: &Mask) -> Outcome {
    let (value, mut written) = (mask.admit(value)?, Vec::new());
    mask.write(&value, DecimalMark::Point, &mut written);
    if value.is_null() { Ok(value) } else { Text::from_written(&written).map(Value::Text) }
}

fn is_date(arguments: &[Value]) -> Outcome {
    Ok(Value::Boolean(match &arguments[0] {
        Value::Text(text) => DateReadings::of(text) != DateReadings::default(),
        other => other.kind().is_some_and(Type::is_temporal),
    }))
}
