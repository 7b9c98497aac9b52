use std::ops::Range;

use crate::value::number::{MAX_SCALE, scaled};
use crate::value::{Decimal, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DecimalMark {
    #[default]
    Point,
    Comma,
}

impl DecimalMark {
    pub fn from_char(mark: char) -> Option<Self> {
        [Self::Point, Self::Comma].into_iter().find(|known| known.as_char() == mark)
    }

    pub fn as_char(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    /// The mark that groups thousands where this one is the decimal mark.
    pub fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// `-12` or `12.50` with up to 18 digits: the common case, read in one pass.
#[inline]
pub fn plain_number(text: &str, mark: DecimalMark) -> Option<Value> {
    let (units, places) = plain_units(text, mark)?;
    Some(if places == 0 { Value::Integer(units) } else { Value::Decimal(scaled(units, places)) })
}

/// The digits of a [`plain_number`], and how many of them are places.
pub fn plain_units(text: &str, mark: DecimalMark) -> Option<(i64, u32)> {
    let (negative, digits) = match text.as_bytes() {
        [b'-', digits @ ..] => (true, digits),
        digits => (false, digits),
    };
    if digits.is_empty() || digits.len() > 18 {
        return None;
    }
    let (mut units, mut places) = (0, 0);
    for (index, &byte) in digits.iter().enumerate() {
        if byte.is_ascii_digit() {
            units = units * 10 + i64::from(byte - b'0');
        } else if byte == mark.as_char() as u8 && places == 0 && index + 1 < digits.len() {
            places = digits.len() - index - 1;
        } else {
            return None;
        }
    }
    Some((if negative { -units } else { units }, places as u32))
}

/// As [`plain_units`] for `buffer[range]`, if that is up to eight bytes with no sign; with no `mark`, only for a whole
/// number. They are read as one word, with no branch on their number.
#[inline(always)]
pub fn units_in_one_word(buffer: &str, range: Range<usize>, mark: Option<DecimalMark>) -> Option<(i64, u32)> {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let word = u64::from_le_bytes(*buffer.as_bytes().get(range.start..range.start + 8)?.first_chunk()?);
    let spare = Some(8_usize.wrapping_sub(range.end.wrapping_sub(range.start))).filter(|spare| *spare < 8)?;
    let mut digits = (word ^ each(b'0')) << (8 * spare);
    let (others, mut places) = ((digits.wrapping_add(each(0x7F - 9)) | digits) & each(0x80), 0);
    if others != 0 {
        let (mark, shift) = (mark?.as_char() as u8 ^ b'0', others.trailing_zeros() - 7);
        places = 7 - shift / 8;
        (others & (others - 1) == 0 && places > 0 && (digits >> shift) as u8 == mark).then_some(())?;
        digits = (digits & (!0xFF << shift)) | ((digits & !(!0 << shift)) << 8);
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, places))
}

/// Whether `text`, which has no reading, looks like a number that is only too long to be held exactly.
pub fn has_too_many_digits(text: &str) -> bool {
    text.bytes().filter(u8::is_ascii_digit).count() > MAX_SCALE as usize && text.trim().parse::<f64>().is_ok()
}

/// What a spelling means under each decimal mark, as an Integer or a Decimal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NumberReadings {
    pub point: Option<Value>,
    pub comma: Option<Value>,
    pub currency: Option<char>,
}

impl NumberReadings {
    pub fn of(text: &str) -> Self {
        let Some((negative, currency, body)) = strip_decoration(text) else { return Self::default() };
        let read = |mark| read_body(body, negative, mark);
        Self { point: read(DecimalMark::Point), comma: read(DecimalMark::Comma), currency }
    }

    pub fn under(&self, mark: DecimalMark) -> Option<&Value> {
        match mark {
            DecimalMark::Point => self.point.as_ref(),
            DecimalMark::Comma => self.comma.as_ref(),
        }
    }
}

fn is_currency(letter: char) -> bool {
    matches!(letter, '$' | '£' | '¤' | '¥' | '\u{20A0}'..='\u{20C0}')
}

/// Takes off spaces, one sign (before, after or as parentheses) and one currency sign, in any order.
fn strip_decoration(text: &str) -> Option<(bool, Option<char>, &str)> {
    let (mut rest, mut negative, mut currency) = (text, None, None);
    loop {
        rest = rest.trim();
        let signed = (rest.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')))
            .or_else(|| rest.strip_prefix(['-', '−']))
            .or_else(|| rest.strip_suffix('-'))
            .map(|inner| (true, inner))
            .or_else(|| Some((false, rest.strip_prefix('+')?)));
        if let Some((minus, inner)) = signed {
            if negative.replace(minus).is_some() {
                return None;
            }
            rest = inner;
        } else if let Some(inner) = rest.strip_prefix(is_currency).or_else(|| rest.strip_suffix(is_currency)) {
            if currency.replace(rest.chars().find(|letter| is_currency(*letter))?).is_some() {
                return None;
            }
            rest = inner;
        } else {
            return Some((negative.unwrap_or(false), currency, rest));
        }
    }
}

fn read_body(body: &str, negative: bool, mark: DecimalMark) -> Option<Value> {
    let (digits, exponent) = match body.split_once(['e', 'E']) {
        Some((digits, exponent)) => (digits, Some(exponent.parse::<i16>().ok().filter(|power| power.abs() < 400)?)),
        None => (body, None),
    };
    let (whole, fraction) = digits.split_once(mark.as_char()).unwrap_or((digits, ""));
    let plain = ungrouped(whole, mark)?;
    // Nobody groups thousands and also writes an exponent.
    if !all_digits(fraction) || plain.len() + fraction.len() == 0 || (exponent.is_some() && plain != whole) {
        return None;
    }
    let mut digits = plain + fraction;
    let mut places = fraction.len() as i64 - i64::from(exponent.unwrap_or(0));
    if places < 0 {
        digits.push_str(&"0".repeat(places.unsigned_abs() as usize));
        places = 0;
    }
    let (sign, places) = (if negative { "-" } else { "" }, places as usize);
    if places == 0
        && let Ok(integer) = format!("{sign}{digits}").parse()
    {
        return Some(Value::Integer(integer));
    }
    let digits = format!("{}{digits}", "0".repeat((places + 1).saturating_sub(digits.len())));
    let (whole, fraction) = digits.split_at(digits.len() - places);
    // Zeros at either end may go to make room. Any other digit that does not fit would be a silent rounding.
    let whole = whole.trim_start_matches('0');
    let exact =
        |fraction: &str| Decimal::from_str_exact(format!("{sign}0{whole}.{fraction}").trim_end_matches('.')).ok();
    let mut decimal = exact(fraction).or_else(|| exact(fraction.trim_end_matches('0')))?;
    if decimal.is_zero() {
        decimal.set_sign_positive(true);
    }
    Some(Value::Decimal(decimal))
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The digits of a whole part that is plain, or grouped in threes, or the Indian way (`12,34,567`).
fn ungrouped(whole: &str, mark: DecimalMark) -> Option<String> {
    let Some(separator) = whole.chars().find(|letter| !letter.is_ascii_digit()) else { return Some(whole.into()) };
    if separator != mark.other().as_char() && !matches!(separator, ' ' | '\u{A0}' | '\u{202F}' | '\'' | '’') {
        return None;
    }
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let sized = |size: usize| (1..=size).contains(&first.len()) && middle.iter().all(|group| group.len() == size);
    let fits = last.len() == 3 && (sized(3) || (separator == ',' && sized(2))) && !first.starts_with('0');
    Some(groups.concat()).filter(|digits| fits && all_digits(digits))
}
