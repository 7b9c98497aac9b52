use std::fmt;

use jiff::civil::{self, Date, Time};
use jiff::{SignedDuration, Timestamp};

/// A date and a time of day, with the offset from UTC if the data gave one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DateTime {
    pub local: civil::DateTime,
    /// Minutes east of UTC.
    pub offset: Option<i16>,
}

impl DateTime {
    pub fn new(date: Date, time: Time) -> Self {
        Self { local: date.to_datetime(time), offset: None }
    }

    /// This machine's, to the second.
    pub fn now() -> Self {
        let now = jiff::tz::TimeZone::system().to_datetime(Timestamp::now());
        Self::new(now.date(), Time::new(now.hour(), now.minute(), now.second(), 0).unwrap_or(now.time()))
    }

    /// The time since 1970, for ordering and differences. With no offset it counts as UTC.
    pub fn since_epoch(self) -> SignedDuration {
        let epoch = jiff::tz::Offset::UTC.to_datetime(Timestamp::UNIX_EPOCH);
        self.local.duration_since(epoch) - SignedDuration::from_mins(self.offset.unwrap_or(0).into())
    }
}

impl From<Date> for DateTime {
    fn from(date: Date) -> Self {
        Self::new(date, Time::midnight())
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.local)?;
        match self.offset {
            None => Ok(()),
            Some(0) => f.write_str("Z"),
            Some(minutes) => {
                let sign = if minutes < 0 { '-' } else { '+' };
                write!(f, "{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60)
            }
        }
    }
}

#[inline]
pub(super) fn two_digits(number: impl Into<i16>) -> [u8; 2] {
    const PAIRS: [[u8; 2]; 256] = {
        let (mut pairs, mut number) = ([[0; 2]; 256], 0);
        while number < pairs.len() {
            pairs[number] = [b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
            number += 1;
        }
        pairs
    };
    let number = usize::from(number.into().unsigned_abs());
    PAIRS[if number < PAIRS.len() { number } else { number % 100 }]
}

#[inline]
pub(super) fn write_year(year: i16, out: &mut Vec<u8>) {
    if year < 0 {
        out.push(b'-');
    }
    let ([a, b], [c, d]) = (two_digits(year / 100), two_digits(year));
    out.extend_from_slice(&[a, b, c, d]);
}

#[inline]
pub(super) fn write_date(date: Date, out: &mut Vec<u8>) {
    write_year(date.year(), out);
    let ([a, b], [c, d]) = (two_digits(date.month()), two_digits(date.day()));
    out.extend_from_slice(&[b'-', a, b, b'-', c, d]);
}

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub(super) const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
