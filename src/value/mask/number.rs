use rust_decimal::RoundingStrategy;

use super::Letter;
use crate::value::spelling::{DecimalMark, NumberReadings};
use crate::value::{Decimal, Value};

/// A number mask, with an optional second section after `;` for negative numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct NumberMask {
    positive: Section,
    negative: Option<Section>,
    /// It is written with a decimal comma, as `#.##0,00` is, and so keeps that mark whatever the port's is.
    has_comma: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Section {
    prefix: String,
    suffix: String,
    /// Literals among the whole digits, as in `000-0000`, each with the number of digits to its right.
    inner: Vec<(usize, char)>,
    least_whole: usize,
    least_places: usize,
    most_places: usize,
    grouped: bool,
    percent: bool,
    /// The first sign among the places that is no digit, as the `E` of `0.0E+00`.
    stray: Option<char>,
}

impl Section {
    fn parse(letters: &[Letter]) -> Self {
        let mut start = letters.iter().position(Letter::is_digit).unwrap_or(letters.len());
        let end = letters.iter().rposition(Letter::is_digit).map_or(letters.len(), |last| last + 1);
        if start > 0 && start < end && letters[start - 1].is('.') {
            start -= 1;
        }
        let text = |letters: &[Letter]| letters.iter().map(|letter| letter.letter).collect();
        let body = &letters[start..end];
        let (whole, fraction) = body.split_at(body.iter().position(|letter| letter.is('.')).unwrap_or(body.len()));
        let digits = |letters: &[Letter]| letters.iter().filter(|letter| letter.is_digit()).count();
        let literals = whole.iter().enumerate().filter(|(_, letter)| !letter.is_digit() && !letter.is(','));
        Self {
            prefix: text(&letters[..start]),
            suffix: text(&letters[end..]),
            inner: literals.map(|(at, letter)| (digits(&whole[at..]), letter.letter)).collect(),
            least_whole: whole.iter().position(|letter| letter.is('0')).map_or(0, |first| digits(&whole[first..])),
            least_places: fraction
                .iter()
                .rposition(|letter| letter.is('0'))
                .map_or(0, |last| digits(&fraction[..=last])),
            most_places: digits(fraction),
            grouped: whole.iter().any(|letter| letter.is(',')),
            percent: letters.iter().any(|letter| letter.is('%')),
            stray: fraction.iter().skip(1).find(|letter| !letter.is_digit()).map(|letter| letter.letter),
        }
    }

    /// The whole digits and the places of the number's size, rounded and padded.
    fn digits(&self, number: Decimal) -> (String, String) {
        let shift = if self.percent { 2 } else { 0 };
        let places = (self.most_places + shift) as u32;
        let plain = number.abs().round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero).to_string();
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        let fraction = format!("{fraction:0<shift$}");
        let (shifted, fraction) = fraction.split_at(shift);
        let (least_whole, least_places) = (self.least_whole, self.least_places);
        let whole = format!("{:0>least_whole$}", format!("{whole}{shifted}").trim_start_matches('0'));
        let fraction = format!("{:0<least_places$}", fraction.trim_end_matches('0'));
        if whole.is_empty() && fraction.is_empty() { ("0".into(), fraction) } else { (whole, fraction) }
    }

    fn write(&self, (whole, fraction): &(String, String), mark: DecimalMark, out: &mut Vec<u8>) {
        out.extend_from_slice(self.prefix.as_bytes());
        for (index, digit) in whole.bytes().enumerate() {
            let to_the_right = whole.len() - index;
            if self.grouped && index > 0 && to_the_right.is_multiple_of(3) {
                out.push(mark.other().as_char() as u8);
            }
            for (_, letter) in self.inner.iter().filter(|(at, _)| *at == to_the_right && index > 0) {
                out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
            }
            out.push(digit);
        }
        if !fraction.is_empty() {
            out.push(mark.as_char() as u8);
            out.extend_from_slice(fraction.as_bytes());
        }
        out.extend_from_slice(self.suffix.as_bytes());
    }

    fn read(&self, text: &str, mark: DecimalMark) -> Option<Value> {
        let body = text.strip_prefix(self.prefix.trim())?.strip_suffix(self.suffix.trim())?;
        let body = body.replace(|letter| self.inner.iter().any(|(_, inner)| *inner == letter), "");
        if !self.grouped && body.contains(mark.other().as_char()) {
            return None;
        }
        let number = NumberReadings::of(&body).under(mark)?.clone();
        if !self.percent {
            return Some(number);
        }
        let mut share = number.to_decimal().ok()?;
        share.set_scale(share.scale() + 2).ok()?;
        Some(Value::Decimal(share))
    }
}

/// Whether the last mark among the digits is a comma that cannot be grouping thousands.
fn has_decimal_comma(letters: &[Letter]) -> bool {
    let (Some(first), Some(last)) =
        (letters.iter().position(Letter::is_digit), letters.iter().rposition(Letter::is_digit))
    else {
        return false;
    };
    let body = &letters[first..=last];
    let Some(mark) = body.iter().rposition(|letter| letter.is(',') || letter.is('.')) else { return false };
    let is_grouping = body.len() - mark == 4 && !body.iter().any(|letter| letter.is('.'));
    body[mark].is(',') && !is_grouping && body[..mark].last().is_some_and(|letter| letter.is('0'))
}

impl NumberMask {
    pub(super) fn parse(letters: &[Letter]) -> Self {
        let has_comma = letters.split(|letter| letter.is(';')).next().is_some_and(has_decimal_comma);
        let is_digit = |at: usize| letters.get(at).is_some_and(Letter::is_digit);
        let with_point = |(at, letter): (usize, &Letter)| match letter.letter {
            '.' if has_comma && is_digit(at + 1) => Letter { letter: ',', ..*letter },
            ',' if has_comma && is_digit(at + 1) => Letter { letter: '.', ..*letter },
            _ => *letter,
        };
        let letters: Vec<Letter> = letters.iter().enumerate().map(with_point).collect();
        let mut sections = letters.split(|letter| letter.is(';')).map(Section::parse);
        let (positive, negative) = (sections.next().unwrap_or_default(), sections.next());
        Self { positive, negative: negative.filter(|section| *section != Section::default()), has_comma }
    }

    pub(super) fn stray(&self) -> Option<char> {
        self.positive.stray.or(self.negative.as_ref().and_then(|section| section.stray))
    }

    /// The decimal mark in force where the port's is `mark`.
    pub fn mark(&self, mark: DecimalMark) -> DecimalMark {
        if self.has_comma { DecimalMark::Comma } else { mark }
    }

    pub(super) fn write(&self, number: Decimal, mark: DecimalMark, out: &mut Vec<u8>) {
        let mark = self.mark(mark);
        let own_section = self.negative.as_ref().filter(|_| number.is_sign_negative());
        let digits = own_section.unwrap_or(&self.positive).digits(number);
        let is_zero = digits.0.bytes().chain(digits.1.bytes()).all(|digit| digit == b'0');
        if number.is_sign_negative() && !is_zero && own_section.is_none() {
            out.push(b'-');
        }
        own_section.filter(|_| !is_zero).unwrap_or(&self.positive).write(&digits, mark, out);
    }

    pub(super) fn read(&self, text: &str, mark: DecimalMark) -> Option<Value> {
        let mark = self.mark(mark);
        let negative = self.negative.as_ref().filter(|section| **section != self.positive);
        let size = (negative.and_then(|section| section.read(text, mark)))
            .or_else(|| self.positive.read(text.strip_prefix('-')?, mark));
        match size {
            Some(size) => crate::value::number::negate(&size).ok(),
            None => self.positive.read(text, mark),
        }
    }
}
