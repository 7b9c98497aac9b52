//! The units that dates are taken apart, moved and compared by.

use jiff::Span;

use super::Outcome;
use crate::value::{Date, DateTime, ErrorCode, Value, ValueError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    DayOfYear,
    Weekday,
    Hour,
    Minute,
    Second,
}

const UNITS: [(&str, Unit); 10] = [
    ("yyyy", Unit::Year),
    ("q", Unit::Quarter),
    ("m", Unit::Month),
    ("ww", Unit::Week),
    ("d", Unit::Day),
    ("y", Unit::DayOfYear),
    ("w", Unit::Weekday),
    ("h", Unit::Hour),
    ("n", Unit::Minute),
    ("s", Unit::Second),
];

impl Unit {
    pub(super) fn named(name: &Value) -> Result<Self, ValueError> {
        let text = name.to_text()?;
        let found = UNITS.iter().find(|(known, _)| known.eq_ignore_ascii_case(&text)).map(|(_, unit)| *unit);
        found.ok_or_else(|| Self::unknown(name))
    }

    /// A unit to count in. Basic takes `y` and `w` as days there, which is never what was meant.
    fn counted(name: &Value) -> Result<Self, ValueError> {
        Some(Self::named(name)?)
            .filter(|unit| !matches!(unit, Self::DayOfYear | Self::Weekday))
            .ok_or_else(|| Self::unknown(name))
    }

    fn unknown(name: &Value) -> ValueError {
        ValueError::bad_argument(format!("{} is not one of the units yyyy, q, m, ww, d, h, n and s", name.quoted()))
    }

    fn seconds(self) -> Option<i64> {
        match self {
            Self::Hour => Some(3600),
            Self::Minute => Some(60),
            Self::Second => Some(1),
            _ => None,
        }
    }

    /// A time of day will do for the units of the clock, and only for them.
    fn operand(self, value: &Value) -> Result<DateTime, ValueError> {
        if self.seconds().is_some() { moment(value) } else { value.to_datetime() }
    }

    pub(super) fn of(self, value: &Value) -> Outcome {
        let at = self.operand(value)?.local;
        Ok(Value::Integer(match self {
            Self::Year => at.year().into(),
            Self::Quarter => ((at.month() + 2) / 3).into(),
            Self::Month => at.month().into(),
            Self::Week => at.date().iso_week_date().week().into(),
            Self::Day => at.day().into(),
            Self::DayOfYear => at.day_of_year().into(),
            Self::Weekday => at.weekday().to_sunday_one_offset().into(),
            Self::Hour => at.hour().into(),
            Self::Minute => at.minute().into(),
            Self::Second => at.second().into(),
        }))
    }

    /// The number of the unit in which `at` lies, counted from a fixed point.
    fn index(self, at: DateTime) -> i64 {
        let months = i64::from(at.local.year()) * 12 + i64::from(at.local.month()) - 1;
        let days = DateTime::from(at.local.date()).since_epoch().as_secs().div_euclid(86_400);
        match (self, self.seconds()) {
            (_, Some(seconds)) => at.since_epoch().as_nanos().div_euclid(i128::from(seconds) * 1_000_000_000) as i64,
            (Self::Year, _) => months.div_euclid(12),
            (Self::Quarter, _) => months.div_euclid(3),
            (Self::Month, _) => months,
            // The first of January 1970 was a Thursday.
            (Self::Week, _) => (days + 4).div_euclid(7),
            _ => days,
        }
    }
}

pub(super) fn moment(value: &Value) -> Result<DateTime, ValueError> {
    match value.to_temporal()? {
        Value::Time(time) => Ok(DateTime::new(Date::ZERO, time)),
        dated => dated.to_datetime(),
    }
}

pub(super) fn add(arguments: &[Value]) -> Outcome {
    let unit = Unit::counted(&arguments[0])?;
    if arguments[1].is_empty() {
        return Ok(Value::Null);
    }
    let (number, start) = (arguments[1].to_integer()?, arguments[2].to_temporal()?);
    let span = match (unit, unit.seconds()) {
        (_, Some(seconds)) => Span::new().try_seconds(number.saturating_mul(seconds)),
        (Unit::Year, _) => Span::new().try_years(number),
        (Unit::Quarter, _) => Span::new().try_months(number.saturating_mul(3)),
        (Unit::Month, _) => Span::new().try_months(number),
        (Unit::Week, _) => Span::new().try_weeks(number),
        _ => Span::new().try_days(number),
    };
    let from = unit.operand(&start)?;
    let local = span.and_then(|span| from.local.checked_add(span)).ok();
    let local = local.filter(|local| local.year() > 0 || matches!(start, Value::Time(_)));
    let local = local.ok_or_else(|| ValueError::new(ErrorCode::Overflow, "the date is outside the years 1 to 9999"))?;
    Ok(match start {
        Value::Time(_) => Value::Time(local.time()),
        Value::Date(_) if unit.seconds().is_none() => Value::Date(local.date()),
        _ => Value::DateTime(DateTime { local, ..from }),
    })
}

pub(super) fn difference(arguments: &[Value]) -> Outcome {
    let unit = Unit::counted(&arguments[0])?;
    if arguments[2].is_empty() {
        return Ok(Value::Null);
    }
    let (from, to) = (arguments[1].to_temporal()?, arguments[2].to_temporal()?);
    if matches!(from, Value::Time(_)) != matches!(to, Value::Time(_)) {
        return Err(ValueError::new(ErrorCode::TypeMismatch, format!("only one of {from} and {to} has a date")));
    }
    Ok((unit.index(unit.operand(&to)?) - unit.index(unit.operand(&from)?)).into())
}
