//! A sheet's numbers, and the dates that they stand for.

use std::fmt::Write;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use super::row::Kind;
use crate::value::{Time, Value};

/// The digits that a spreadsheet keeps.
pub const DIGITS: usize = 15;
const DAY_MILLISECONDS: i64 = 86_400_000;
/// Day 0 of the 1900 system, as seen from March 1900 on. The system counts a 29 February 1900, which never was.
const EPOCH_1900: DateTime = date(1899, 12, 30).at(0, 0, 0, 0);
const EPOCH_1904: DateTime = date(1904, 1, 1).at(0, 0, 0, 0);
const MISSING_DAY: i64 = 60;

/// What a cell's number format shows its number as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shown {
    #[default]
    Number,
    Date,
    Time,
    /// Hours that go on past 24.
    Duration,
    /// With zeros before it up to so many digits, as a postcode or an item number is.
    Code(u8),
}

impl Shown {
    /// For a format that files name by number alone.
    pub fn of_id(id: u32) -> Self {
        match id {
            14..=17 | 22 | 27..=31 | 34..=36 | 50..=58 => Self::Date,
            18..=21 | 32 | 33 | 45 | 47 => Self::Time,
            46 => Self::Duration,
            _ => Self::Number,
        }
    }

    pub fn of_code(code: &str) -> Self {
        let (code, mut signs) = (code.to_ascii_lowercase(), String::new());
        let mut letters = code.chars();
        while let Some(letter) = letters.next().filter(|letter| *letter != ';') {
            match letter {
                '\\' | '_' | '*' => _ = letters.next(),
                '"' => _ = letters.find(|letter| *letter == '"'),
                '[' => {
                    let inside: String = letters.by_ref().take_while(|letter| *letter != ']').collect();
                    if matches!(inside.as_str(), "h" | "hh" | "m" | "mm" | "s" | "ss") {
                        return Self::Duration;
                    }
                }
                _ => signs.push(letter),
            }
        }
        let has_digits = signs.replace(".000", "").replace(".00", "").replace(".0", "").contains(['0', '#', '?']);
        match () {
            () if (2..=DIGITS).contains(&code.len()) && code.bytes().all(|sign| sign == b'0') => {
                Self::Code(code.len() as u8)
            }
            () if has_digits => Self::Number,
            () if signs.contains(['y', 'd']) => Self::Date,
            () if signs.contains(['h', 's']) => Self::Time,
            () if signs.contains('m') => Self::Date,
            () => Self::Number,
        }
    }
}

/// Whether the number is spelled already as [`spell`] would spell it. A whole one that a cell holds exactly may be an
/// identifier, so it keeps a sixteenth digit.
#[inline]
pub fn is_plain(number: &str) -> bool {
    let digits = number.strip_prefix('-').unwrap_or(number).as_bytes();
    let (whole, rest) = digits.split_at(digits.iter().take_while(|byte| byte.is_ascii_digit()).count());
    match (whole, rest) {
        ([] | [b'0', _, ..], _) => false,
        (_, []) => number != "-0" && (whole.len() <= DIGITS || (whole.len() == DIGITS + 1 && whole[0] < b'9')),
        (_, [b'.', places @ .., b'1'..=b'9']) => digits.len() <= DIGITS + 1 && places.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

/// Appends the text of a cell that holds `number`, and says what kind of cell that is.
pub fn spell(number: f64, shown: Shown, is_1904: bool, out: &mut String) -> Kind {
    let milliseconds = (number * DAY_MILLISECONDS as f64).round() as i64;
    let day = milliseconds.div_euclid(DAY_MILLISECONDS);
    let epoch = match () {
        () if is_1904 => EPOCH_1904,
        () if day < MISSING_DAY => EPOCH_1900.saturating_add(SignedDuration::from_hours(24)),
        () => EPOCH_1900,
    };
    let moment = || epoch.checked_add(SignedDuration::from_millis(milliseconds)).ok().filter(|_| day >= 0 || is_1904);
    // Writing to a String cannot fail.
    let (kind, _) = match shown {
        Shown::Duration => (Kind::Text, duration(milliseconds, out)),
        Shown::Code(digits) if number.fract() == 0.0 && (0.0..1e15).contains(&number) => {
            (Kind::Text, write!(out, "{:01$}", number as u64, usize::from(digits)))
        }
        Shown::Date | Shown::Time if day == MISSING_DAY && !is_1904 => (Kind::Error, out.write_str("1900-02-29")),
        Shown::Date | Shown::Time if let Some(moment) = moment() => match moment.time() {
            time if day == 0 && (shown == Shown::Time || !is_1904) => (Kind::Moment, write!(out, "{time}")),
            _ => (Kind::Moment, iso(moment, out)),
        },
        // Most numbers are shortest spelled with few enough digits, which is quicker to find.
        _ if push_shortest(number, out) => (Kind::Number, Ok(())),
        _ => {
            let rounded = format!("{number:.0$e}", DIGITS - 1).parse().ok().filter(|rounded: &f64| rounded.is_finite());
            (Kind::Number, write!(out, "{}", rounded.unwrap_or(number) + 0.0))
        }
    };
    kind
}

/// Appends `number` only if it needs no rounding.
fn push_shortest(number: f64, out: &mut String) -> bool {
    let start = out.len();
    let fits = write!(out, "{number}").is_ok() && is_plain(&out[start..]);
    out.truncate(if fits { out.len() } else { start });
    fits
}

/// With a time only if it has one.
pub fn iso(moment: DateTime, out: &mut String) -> std::fmt::Result {
    if moment.time() == Time::midnight() { write!(out, "{}", moment.date()) } else { write!(out, "{moment}") }
}

/// Appends a length of time in ISO's spelling, such as `PT10H05M00S`, as a time of day where it can be one.
pub fn spell_period(period: &str, out: &mut String) -> Option<Kind> {
    let span: jiff::Span = period.parse().ok()?;
    let milliseconds = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.as_millis() as i64;
    duration(milliseconds, out).ok()?;
    Some(if (0..DAY_MILLISECONDS).contains(&milliseconds) { Kind::Moment } else { Kind::Text })
}

fn duration(milliseconds: i64, out: &mut String) -> std::fmt::Result {
    let (sign, size) = (if milliseconds < 0 { "-" } else { "" }, milliseconds.unsigned_abs());
    write!(out, "{sign}{:02}:{:02}:{:02}", size / 3_600_000, size / 60_000 % 60, size / 1000 % 60)?;
    if size % 1000 > 0 { write!(out, ".{:03}", size % 1000) } else { Ok(()) }
}

/// The number of a date or time in the 1900 system, if a cell can hold all of it. Programs disagree about the days
/// before March 1900.
pub fn of(value: &Value) -> Option<f64> {
    let moment = match *value {
        Value::Date(date) => date.to_datetime(Time::midnight()),
        Value::Time(time) => EPOCH_1900.date().to_datetime(time),
        Value::DateTime(moment) if moment.offset.is_none() => moment.local,
        _ => return None,
    };
    let milliseconds = moment.duration_since(EPOCH_1900).as_millis() as i64;
    let is_in_range = milliseconds / DAY_MILLISECONDS > MISSING_DAY || matches!(value, Value::Time(_));
    (is_in_range && moment.subsec_nanosecond() % 1_000_000 == 0).then(|| milliseconds as f64 / DAY_MILLISECONDS as f64)
}
