use crate::value::datetime::{MONTHS, WEEKDAYS};
use crate::value::{Date, DateTime, Time, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    /// The Date, Time or DateTime that `text` spells in this order.
    pub fn read(self, text: &str) -> Option<Value> {
        read(text.trim(), self)
    }
}

/// A Date, Time or DateTime in ISO's order, with a `T` or a space before the time.
pub fn iso_temporal(text: &str) -> Option<Value> {
    let Some((day, clock)) = text.split_at_checked(10).and_then(|(day, clock)| Some((iso_date(day)?, clock))) else {
        let (time, offset) = (text.as_bytes().get(2) == Some(&b':')).then(|| read_time(text))??;
        return offset.is_none().then_some(Value::Time(time));
    };
    if clock.is_empty() {
        return Some(Value::Date(day));
    }
    let (time, offset) = read_time(clock.strip_prefix(['T', ' '])?)?;
    Some(Value::DateTime(DateTime { local: day.to_datetime(time), offset }))
}

/// `2026-01-31`: the common case, read in one pass.
#[inline(always)]
pub fn iso_date(text: impl AsRef<[u8]>) -> Option<Date> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text.as_ref() else { return None };
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let digits = u64::from_le_bytes([y1, y2, y3, y4, m1, m2, d1, d2]) ^ each(b'0');
    if (digits.wrapping_add(each(0x7F - 9)) | digits) & each(0x80) != 0 {
        return None;
    }
    let [_, century, _, year, _, month, _, day] = digits.wrapping_mul(10 << 8 | 1).to_le_bytes();
    Date::new(i16::from(century) * 100 + i16::from(year), month as i8, day as i8).ok()
}

/// What a spelling means with the day first and with the month first, as a Date, Time or DateTime. Where the order
/// does not matter, both are the same. A year needs four digits: only a mask may say which century `26` is in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DateReadings {
    pub day_first: Option<Value>,
    pub month_first: Option<Value>,
}

impl DateReadings {
    pub fn of(text: &str) -> Self {
        Self { day_first: DateOrder::DayFirst.read(text), month_first: DateOrder::MonthFirst.read(text) }
    }

    pub fn under(&self, order: DateOrder) -> Option<&Value> {
        match order {
            DateOrder::DayFirst => self.day_first.as_ref(),
            DateOrder::MonthFirst => self.month_first.as_ref(),
        }
    }
}

/// What to add to a message about text that would be a date if its year had four digits; otherwise nothing.
pub fn short_year_advice(text: &str) -> &'static str {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let is_pair = |at: &usize| !is_digit(at.wrapping_sub(1)) && is_digit(*at) && is_digit(at + 1) && !is_digit(at + 2);
    let is_year = |at: usize| DateReadings::of(&[&text[..at], "20", &text[at..]].concat()) != DateReadings::default();
    let is_short = (6..40).contains(&text.len()) && (0..text.len()).filter(is_pair).any(is_year);
    if is_short { "; a year of two digits needs a `format` mask such as dd/mm/yy" } else { "" }
}

fn read(text: &str, order: DateOrder) -> Option<Value> {
    let Some(colon) = text.find(':') else { return read_date(text, order).map(Value::Date) };
    let (day, clock) = text.split_at(text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
    let (time, offset) = read_time(clock)?;
    if day.is_empty() {
        return offset.is_none().then_some(Value::Time(time));
    }
    let date = read_date(day.strip_suffix(['T', 't', ' '])?.trim_end_matches([' ', ',']), order)?;
    Some(Value::DateTime(DateTime { local: date.to_datetime(time), offset }))
}

fn number<T: std::str::FromStr>(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<T> {
    let fits = lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    fits.then(|| text.parse().ok())?
}

/// The position of the name that `word` is, or shortens to at least three letters.
fn named(word: &str, names: &[&str]) -> Option<usize> {
    let begins = |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    names.iter().position(begins).filter(|_| word.len() >= 3)
}

fn read_date(text: &str, order: DateOrder) -> Option<Date> {
    if let &[a, b, b'.' | b'/' | b'-', c, d, b'.' | b'/' | b'-', y1, y2, y3, y4] = text.as_bytes() {
        let [m1, m2, d1, d2] = if order == DateOrder::MonthFirst { [a, b, c, d] } else { [c, d, a, b] };
        if let Some(date) = iso_date([y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2]) {
            return Some(date);
        }
    }
    if let Some(compact) = number::<u32>(text, 8..=8) {
        let year = Some((compact / 10_000) as i16).filter(|year| *year > 1300)?;
        return Date::new(year, (compact / 100 % 100) as i8, (compact % 100) as i8).ok();
    }
    let mut words = text.split(['-', '/', '.', ',', ' ']).filter(|word| !word.is_empty()).peekable();
    let weekday = words.next_if(|word| named(word, &WEEKDAYS).is_some()).and_then(|word| named(word, &WEEKDAYS));
    let ([first, second, third], None) = ([words.next()?, words.next()?, words.next()?], words.next()) else {
        return None;
    };
    let month_first =
        named(first, &MONTHS).is_some() || (order == DateOrder::MonthFirst && named(second, &MONTHS).is_none());
    let (year, month, day) = match number::<i16>(first, 4..=4) {
        Some(year) => (year, second, third),
        None if month_first => (number(third, 4..=4)?, first, second),
        None => (number(third, 4..=4)?, second, first),
    };
    let month = named(month, &MONTHS).map(|index| index as i8 + 1).or_else(|| number(month, 1..=2))?;
    let day = ["st", "nd", "rd", "th"].iter().find_map(|ending| day.strip_suffix(ending)).unwrap_or(day);
    let date = Date::new(year, month, number(day, 1..=2)?).ok()?;
    weekday.is_none_or(|weekday| weekday == date.weekday().to_monday_zero_offset() as usize).then_some(date)
}

fn read_time(text: &str) -> Option<(Time, Option<i16>)> {
    let end = text.find(|letter: char| !letter.is_ascii_digit() && !matches!(letter, ':' | '.' | ','));
    let (clock, rest) = text.split_at(end.unwrap_or(text.len()));
    let (clock, nanoseconds) = match clock.split_once(['.', ',']) {
        Some((clock, fraction)) if clock.matches(':').count() == 2 => {
            (clock, number::<i32>(fraction, 1..=9)? * 10_i32.pow(9 - fraction.len() as u32))
        }
        _ => (clock, 0),
    };
    let mut parts = clock.splitn(3, ':');
    let (mut hour, minute) = (number::<i8>(parts.next()?, 1..=2)?, number(parts.next()?, 2..=2)?);
    let second = parts.next().map_or(Some(0), |second| number(second, 2..=2))?;
    let rest = rest.trim_start().to_ascii_lowercase();
    let mut zone = rest.as_str();
    for (half, added) in [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)] {
        if let Some(after) = rest.strip_prefix(half) {
            hour = (1..=12).contains(&hour).then_some(hour % 12 + added)?;
            zone = after.trim_start();
        }
    }
    let offset = if zone.is_empty() { None } else { Some(read_offset(zone)?) };
    Some((Time::new(hour, minute, second, nanoseconds).ok()?, offset))
}

fn read_offset(zone: &str) -> Option<i16> {
    if matches!(zone, "z" | "utc" | "gmt") {
        return Some(0);
    }
    let (hours, minutes) = zone.strip_prefix(['+', '-'])?.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { number::<i16>(minutes.trim_start_matches(':'), 2..=2)? };
    let total = number::<i16>(hours, 2..=2).filter(|hours| *hours < 24 && minutes < 60)? * 60 + minutes;
    Some(if zone.starts_with('-') { -total } else { total })
}
