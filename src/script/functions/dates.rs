use jiff::tz::{Offset, TimeZone};

use super::date_units::{Unit, add, difference, moment};
use super::{Body, Category, Function, Outcome};
use crate::script::Machine;
use crate::value::mask::Mask;
use crate::value::spelling::DecimalMark;
use crate::value::{Date, DateTime, Time, Type, Value, ValueError, quoted};

const fn dated(name: &'static str, parameters: &'static str, call: fn(&[Value]) -> Outcome) -> Function {
    Function::new(Category::Dates, name, parameters, Body::Pure(call))
}

const fn clock(name: &'static str, call: fn(&mut Machine, &[Value]) -> Outcome) -> Function {
    Function::new(Category::Dates, name, "", Body::Stateful(call)).volatile()
}

const fn part(name: &'static str, call: fn(&[Value]) -> Outcome) -> Function {
    dated(name, "date", call).gives(Type::Integer)
}

pub(super) static ALL: &[Function] = &[
    clock("Now", |machine, _| Ok(Value::DateTime(now(machine))))
        .gives(Type::DateTime)
        .does("This machine's date and time, to the second.", &[("Now() > #2020-01-01#", "true")]),
    clock("Date", |machine, _| Ok(Value::Date(now(machine).local.date())))
        .gives(Type::Date)
        .does("This machine's date.", &[("Len(Date())", "10")]),
    clock("Time", |machine, _| Ok(Value::Time(now(machine).local.time())))
        .gives(Type::Time)
        .does("This machine's time of day.", &[("Len(Time())", "8")]),
    part("Year", |a| Unit::Year.of(&a[0])).does("The year.", &[("Year(#2026-01-31#)", "2026")]),
    part("Month", |a| Unit::Month.of(&a[0])).does("The month, from 1.", &[(r#"Month("31 Mar 2026")"#, "3")]),
    part("Day", |a| Unit::Day.of(&a[0])).does("The day of the month.", &[("Day(#2026-01-31#)", "31")]),
    part("Hour", |a| Unit::Hour.of(&a[0])).does("The hour, from 0 to 23.", &[("Hour(#2026-01-31 14:05:09#)", "14")]),
    part("Minute", |a| Unit::Minute.of(&a[0])).does("The minute.", &[("Minute(#14:05:09#)", "5")]),
    part("Second", |a| Unit::Second.of(&a[0])).does("The second.", &[("Second(#14:05:09#)", "9")]),
    dated("Weekday", "date, [first_day]", weekday).gives(Type::Integer).does(
        "The day of the week, from 1 for Sunday, or for Monday where `first_day` is 2.",
        &[("Weekday(#2026-02-01#)", "1"), ("Weekday(#2026-02-01#, 2)", "7")],
    ),
    dated("DateSerial", "year, month, day", date_serial).gives(Type::Date).does(
        "A date from its parts. One that does not exist is an error.",
        &[("DateSerial(1753, 1, 1)", "1753-01-01"), ("DateSerial(2026, 2, 30)", "error")],
    ),
    dated("TimeSerial", "hour, minute, second", time_serial)
        .gives(Type::Time)
        .does("A time from its parts.", &[("TimeSerial(14, 5, 0)", "14:05:00"), ("TimeSerial(24, 0, 0)", "error")]),
    dated("DateAdd", "unit, number, date", add).main(2).keeps_type().does(
        "The date moved by a number of units: `yyyy q m ww d h n s`. It stops at a month's last day.",
        &[
            (r#"DateAdd("m", 1, #2024-01-31#)"#, "2024-02-29"),
            (r#"DateAdd("h", -1, #2026-01-01#)"#, "2025-12-31T23:00:00"),
        ],
    ),
    dated("DateDiff", "unit, from, to", difference).main(1).gives(Type::Integer).does(
        "How many borders between units lie between two dates, as in Basic. Weeks begin on Sunday.",
        &[
            (r#"DateDiff("d", #2026-01-01#, #2026-03-01#)"#, "59"),
            (r#"DateDiff("yyyy", #2025-12-31#, #2026-01-01#)"#, "1"),
            (r#"DateDiff("n", #10:00#, #11:30#)"#, "90"),
        ],
    ),
    dated("DatePart", "unit, date", |a| Unit::named(&a[0])?.of(&a[1])).main(1).gives(Type::Integer).does(
        "One part of a date. `ww` is the ISO week, `y` the day of the year and `w` the Weekday.",
        &[
            (r#"DatePart("q", #2026-08-09#)"#, "3"),
            (r#"DatePart("ww", #2027-01-01#)"#, "53"),
            (r#"DatePart("y", #2026-02-01#)"#, "32"),
        ],
    ),
    dated("DateValue", "date", |a| Ok(Value::Date(a[0].to_datetime()?.local.date()))).gives(Type::Date).does(
        "The date without its time of day. Text must have only one reading.",
        &[(r#"DateValue("31.01.2026 14:05")"#, "2026-01-31"), (r#"DateValue("03/04/2026")"#, "error")],
    ),
    dated("TimeValue", "date", |a| Ok(Value::Time(moment(&a[0])?.local.time())))
        .gives(Type::Time)
        .does("The time of day.", &[(r#"TimeValue("2026-01-31 2:05 PM")"#, "14:05:00")]),
    Function::new(
        Category::Dates,
        "DateValMask",
        "text, mask",
        Body::Masked { masks: &[1], call: |a, masks| read(&a[0], &masks[0]) },
    )
    .does(
        "Text read strictly by a mask.",
        &[
            (r#"DateValMask("31/12/2026 23:05", "dd/mm/yyyy hh:mm")"#, "2026-12-31T23:05:00"),
            (r#"DateValMask("2023-02-30", "yyyy-mm-dd")"#, "error"),
        ],
    ),
    Function::new(
        Category::Dates,
        "DateConvert",
        "from_mask, to_mask, text",
        Body::Masked { masks: &[0, 1], call: convert },
    )
    .main(2)
    .gives(Type::Text)
    .does(
        "Text read by one mask and written by another.",
        &[(r#"DateConvert("mm/dd/yyyy", "yyyymmdd", "02/28/1971")"#, "19710228")],
    ),
    dated("ConvertTimeZone", "date, from_zone, to_zone", convert_zone).gives(Type::DateTime).does(
        "The same instant in another IANA zone, with its offset. `from_zone` applies where the date has no offset.",
        &[
            (r#"ConvertTimeZone(#2026-07-01 12:00#, "UTC", "Europe/Berlin")"#, "2026-07-01T14:00:00+02:00"),
            (r#"ConvertTimeZone(#2026-03-29 02:30#, "Europe/Berlin", "UTC")"#, "error"),
        ],
    ),
];

fn now(machine: &Machine) -> DateTime {
    machine.frozen_at.unwrap_or_else(DateTime::now)
}

fn weekday(arguments: &[Value]) -> Outcome {
    let first = arguments.get(1).map_or(Ok(1), Value::to_integer)?.rem_euclid(7);
    Ok(((Unit::Weekday.of(&arguments[0])?.to_integer()? - first).rem_euclid(7) + 1).into())
}

/// Builds a value from three whole numbers. Null spreads from any of them.
fn from_parts(arguments: &[Value], what: &str, build: fn(i64, i8, i8) -> Option<Value>) -> Outcome {
    if arguments.iter().any(Value::is_empty) {
        return Ok(Value::Null);
    }
    let (a, b, c) = (arguments[0].to_integer()?, arguments[1].to_integer()?, arguments[2].to_integer()?);
    let built = i8::try_from(b).ok().zip(i8::try_from(c).ok()).and_then(|(b, c)| build(a, b, c));
    built.ok_or_else(|| ValueError::bad_argument(format!("{a}, {b}, {c} is not a {what}")))
}

fn date_serial(arguments: &[Value]) -> Outcome {
    from_parts(arguments, "date", |year, month, day| {
        Date::new(year.try_into().ok().filter(|year| *year > 0)?, month, day).ok().map(Value::Date)
    })
}

fn time_serial(arguments: &[Value]) -> Outcome {
    from_parts(arguments, "time", |hour, minute, second| {
        Time::new(hour.try_into().ok()?, minute, second, 0).ok().map(Value::Time)
    })
}

fn read(text: &Value, mask: &Mask) -> Outcome {
    match text {
        Value::Date(_) | Value::Time(_) | Value::DateTime(_) => Ok(text.clone()),
        _ => mask.read(&text.to_text()?, DecimalMark::Point),
    }
}

fn convert(arguments: &[Value], masks: &[Mask]) -> Outcome {
    super::conversion::format(read(&arguments[2], &masks[0])?, &masks[1])
}

fn convert_zone(arguments: &[Value]) -> Outcome {
    // The bundled zones, so that the result is the same on every machine.
    let zone = |name: &Value| {
        let name = name.to_text()?;
        let found = jiff::tz::TimeZoneDatabase::bundled().get(&name);
        found.map_err(|_| {
            ValueError::bad_argument(format!("{} is not a time zone such as Europe/Berlin", quoted(&name)))
        })
    };
    let (from, to) = (arguments[0].to_datetime()?, zone(&arguments[2])?);
    let from_zone = match from.offset.and_then(|minutes| Offset::from_seconds(i32::from(minutes) * 60).ok()) {
        Some(offset) => TimeZone::fixed(offset),
        None => zone(&arguments[1])?,
    };
    let instant = from_zone.to_ambiguous_timestamp(from.local).unambiguous().map_err(|_| {
        ValueError::bad_argument(format!("{from} is skipped or comes twice in {}, as the clocks change", arguments[1]))
    })?;
    let offset = to.to_offset(instant);
    Ok(Value::DateTime(DateTime { local: offset.to_datetime(instant), offset: Some((offset.seconds() / 60) as i16) }))
}
