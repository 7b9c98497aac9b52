use super::Letter;
use crate::value::datetime::{MONTHS, WEEKDAYS, two_digits, write_year};
use crate::value::{Date, DateTime, Out, Time, Value};

/// `yy` reads as a year from this one to 99 years after it.
const FIRST_SHORT_YEAR: i16 = 1950;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Unit {
    Month,
    Day,
    Hour,
    Hour24,
    Minute,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    Literal(char),
    Year,
    ShortYear,
    Number { unit: Unit, padded: bool },
    MonthName { short: bool },
    WeekdayName { short: bool },
    Fraction { digits: u32 },
    HalfOfDay { capitals: bool },
}

const fn number(unit: Unit, padded: bool) -> Part {
    Part::Number { unit, padded }
}

/// Longest first, where one begins another.
const TOKENS: [(&str, Part); 24] = [
    ("yyyy", Part::Year),
    ("yy", Part::ShortYear),
    ("month", Part::MonthName { short: false }),
    ("mon", Part::MonthName { short: true }),
    ("mmmm", Part::MonthName { short: false }),
    ("mmm", Part::MonthName { short: true }),
    ("mm", number(Unit::Month, true)),
    ("mi", number(Unit::Minute, true)),
    ("m", number(Unit::Month, false)),
    ("dddd", Part::WeekdayName { short: false }),
    ("ddd", Part::WeekdayName { short: true }),
    ("dd", number(Unit::Day, true)),
    ("d", number(Unit::Day, false)),
    ("hh24", number(Unit::Hour24, true)),
    ("h24", number(Unit::Hour24, true)),
    ("hh", number(Unit::Hour, true)),
    ("h", number(Unit::Hour, false)),
    ("nn", number(Unit::Minute, true)),
    ("n", number(Unit::Minute, false)),
    ("ss", number(Unit::Second, true)),
    ("s", number(Unit::Second, false)),
    ("ffffff", Part::Fraction { digits: 6 }),
    ("fff", Part::Fraction { digits: 3 }),
    ("am/pm", Part::HalfOfDay { capitals: true }),
];

#[derive(Clone, Debug, PartialEq)]
pub struct DateMask {
    parts: Vec<Part>,
    twelve_hours: bool,
    stencil: Option<Stencil>,
    /// The first unquoted letter that means nothing. ISO's `T` and `Z` stand for themselves.
    pub(super) stray: Option<char>,
}

impl Part {
    fn unit(self) -> Option<Unit> {
        match self {
            Self::Number { unit, .. } => Some(unit),
            _ => None,
        }
    }

    fn is_year(self) -> bool {
        matches!(self, Self::Year | Self::ShortYear)
    }
}

/// A mask that always gives text of one length: that text, and where each pair of digits goes.
#[derive(Clone, Debug, PartialEq)]
struct Stencil {
    text: [u8; 32],
    length: usize,
    /// The offset, and the index among century, year and the units from month to second.
    pairs: Vec<(u8, u8)>,
}

impl Stencil {
    fn of(parts: &[Part]) -> Option<Self> {
        let (mut text, mut pairs) = (String::new(), Vec::new());
        for part in parts {
            let indices = match *part {
                Part::Literal(letter) => {
                    text.push(letter);
                    continue;
                }
                Part::Year => 0..=1,
                Part::ShortYear => 1..=1,
                Part::Number { unit, padded: true } => 2 + unit as u8..=2 + unit as u8,
                _ => return None,
            };
            for index in indices {
                pairs.push((u8::try_from(text.len()).ok()?, index));
                text.push_str("00");
            }
        }
        let mut stencil = Self { text: [0; 32], length: text.len(), pairs };
        stencil.text.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        Some(stencil)
    }

    #[inline(always)]
    fn write(&self, at: jiff::civil::DateTime, out: &mut Vec<u8>) {
        let (century, year) = ((at.year() as u16 / 100) as i8, (at.year() as u16 % 100) as i8);
        let numbers = [century, year, at.month(), at.day(), at.hour(), at.hour(), at.minute(), at.second()];
        out.append_with(|room: &mut [u8; 33]| {
            room[..32].copy_from_slice(&self.text);
            for &(offset, index) in &self.pairs {
                let digits = two_digits(numbers[usize::from(index % 8)]);
                room[usize::from(offset % 32)..][..2].copy_from_slice(&digits);
            }
            self.length
        });
    }
}

impl DateMask {
    pub(super) fn parse(mut letters: &[Letter]) -> Option<Self> {
        let (mut parts, mut stray) = (Vec::new(), None);
        while let Some(first) = letters.first() {
            let begins = |token: &str| {
                token.len() <= letters.len() && token.chars().zip(letters).all(|(wanted, letter)| letter.is(wanted))
            };
            let (length, part) = match TOKENS.iter().find(|(token, _)| begins(token)) {
                Some((token, Part::HalfOfDay { .. })) => {
                    (token.len(), Part::HalfOfDay { capitals: first.letter.is_uppercase() })
                }
                Some((token, part)) => (token.len(), *part),
                None => {
                    let is_stray =
                        !first.literal && first.letter.is_ascii_alphabetic() && !first.is('T') && !first.is('Z');
                    stray = stray.or(is_stray.then_some(first.letter));
                    (1, Part::Literal(first.letter))
                }
            };
            parts.push(part);
            letters = &letters[length..];
        }
        let fields: Vec<usize> = (0..parts.len()).filter(|at| !matches!(parts[*at], Part::Literal(_))).collect();
        for (position, &at) in fields.iter().enumerate() {
            let unit_at = |position: usize| fields.get(position).and_then(|at| parts[*at].unit());
            let after_hour = matches!(unit_at(position.wrapping_sub(1)), Some(Unit::Hour | Unit::Hour24));
            if let Part::Number { unit: Unit::Month, padded } = parts[at]
                && (after_hour || unit_at(position + 1) == Some(Unit::Second))
            {
                parts[at] = number(Unit::Minute, padded);
            }
        }
        let twelve_hours = parts.iter().any(|part| matches!(part, Part::HalfOfDay { .. }));
        let stencil = Stencil::of(&parts).filter(|_| !twelve_hours);
        (!fields.is_empty()).then_some(Self { parts, twelve_hours, stencil, stray })
    }

    pub fn has_date(&self) -> bool {
        self.parts.iter().any(|part| {
            part.is_year()
                || matches!(part, Part::MonthName { .. } | Part::WeekdayName { .. })
                || matches!(part.unit(), Some(Unit::Month | Unit::Day))
        })
    }

    pub fn has_time(&self) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part.unit(), Some(Unit::Hour | Unit::Hour24 | Unit::Minute | Unit::Second)))
    }

    /// Whether the mask has a year, and so can read a date. A missing month or day reads as the first.
    pub fn has_whole_date(&self) -> bool {
        self.parts.iter().any(|part| part.is_year())
    }

    #[inline(always)]
    pub(super) fn write(&self, moment: DateTime, out: &mut Vec<u8>) {
        match &self.stencil {
            Some(stencil) if moment.local.year() >= 0 => stencil.write(moment.local, out),
            _ => self.write_parts(moment.local, out),
        }
    }

    #[inline(never)]
    fn write_parts(&self, at: jiff::civil::DateTime, out: &mut Vec<u8>) {
        let name = |name: &'static str, short: bool| if short { &name.as_bytes()[..3] } else { name.as_bytes() };
        for part in &self.parts {
            match *part {
                Part::Literal(letter) if letter.is_ascii() => out.push(letter as u8),
                Part::Literal(letter) => out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
                Part::Year => write_year(at.year(), out),
                Part::ShortYear => out.extend_from_slice(&two_digits(at.year())),
                Part::Number { unit, padded } => {
                    let digits = two_digits(match unit {
                        Unit::Month => at.month(),
                        Unit::Day => at.day(),
                        Unit::Hour if self.twelve_hours => (at.hour() + 11) % 12 + 1,
                        Unit::Hour | Unit::Hour24 => at.hour(),
                        Unit::Minute => at.minute(),
                        Unit::Second => at.second(),
                    });
                    if padded || digits[0] != b'0' { out.extend_from_slice(&digits) } else { out.push(digits[1]) }
                }
                Part::MonthName { short } => out.extend_from_slice(name(MONTHS[at.month() as usize - 1], short)),
                Part::WeekdayName { short } => {
                    out.extend_from_slice(name(WEEKDAYS[at.weekday().to_monday_zero_offset() as usize], short));
                }
                Part::Fraction { digits } => {
                    out.extend_from_slice(&format!("{:09}", at.subsec_nanosecond()).as_bytes()[..digits as usize]);
                }
                Part::HalfOfDay { capitals } => {
                    out.extend_from_slice(
                        [[b"am", b"AM"], [b"pm", b"PM"]][usize::from(at.hour() > 11)][usize::from(capitals)],
                    );
                }
            }
        }
    }

    pub(super) fn read(&self, text: &str) -> Option<Value> {
        let mut rest = Rest(text);
        let (mut year, mut month, mut day, mut weekday) = (None, 1, 1, None);
        let (mut hour, mut minute, mut second, mut nanoseconds, mut half) = (0, 0, 0, 0, None);
        for (index, part) in self.parts.iter().enumerate() {
            match *part {
                Part::Literal(letter) => rest.word(letter.encode_utf8(&mut [0; 4]))?,
                Part::Year => year = Some(rest.digits(4, 4)? as i16),
                Part::ShortYear => {
                    year = Some(FIRST_SHORT_YEAR + (rest.digits(2, 2)? as i16 - FIRST_SHORT_YEAR).rem_euclid(100));
                }
                Part::Number { unit, padded } => {
                    // People drop leading zeros, which is safe only where separators stand on both sides.
                    let is_field = |at: usize| self.parts.get(at).is_some_and(|part| !matches!(part, Part::Literal(_)));
                    let packed = padded && (is_field(index.wrapping_sub(1)) || is_field(index + 1));
                    let slot = match unit {
                        Unit::Month => &mut month,
                        Unit::Day => &mut day,
                        Unit::Hour | Unit::Hour24 => &mut hour,
                        Unit::Minute => &mut minute,
                        Unit::Second => &mut second,
                    };
                    *slot = rest.digits(if packed { 2 } else { 1 }, 2)? as i8;
                }
                Part::MonthName { .. } => month = rest.name(&MONTHS)? + 1,
                Part::WeekdayName { .. } => weekday = Some(rest.name(&WEEKDAYS)?),
                Part::Fraction { digits } => {
                    nanoseconds = rest.digits(digits as usize, digits as usize)? * 10_i32.pow(9 - digits);
                }
                Part::HalfOfDay { .. } => {
                    half = Some(rest.word("am").map(|()| 0).or_else(|| rest.word("pm").map(|()| 12))?)
                }
            }
        }
        if let Some(added) = half {
            hour = (1..=12).contains(&hour).then_some(hour % 12 + added)?;
        }
        let time = Time::new(hour, minute, second, nanoseconds).ok().filter(|_| rest.0.is_empty())?;
        if !self.has_date() {
            return Some(Value::Time(time));
        }
        let date = Date::new(year?, month, day).ok()?;
        if weekday.is_some_and(|weekday| weekday != date.weekday().to_monday_zero_offset()) {
            return None;
        }
        Some(if self.has_time() { Value::DateTime(DateTime::new(date, time)) } else { Value::Date(date) })
    }
}

/// The text that is still to be read.
struct Rest<'a>(&'a str);

impl Rest<'_> {
    fn word(&mut self, word: &str) -> Option<()> {
        let (_, rest) = self.0.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word))?;
        self.0 = rest;
        Some(())
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i32> {
        let count = self.0.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        (count >= least).then(|| digits.bytes().fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0')))
    }

    fn name(&mut self, names: &[&str]) -> Option<i8> {
        names.iter().position(|name| self.word(name).or_else(|| self.word(&name[..3])).is_some()).map(|at| at as i8)
    }
}
