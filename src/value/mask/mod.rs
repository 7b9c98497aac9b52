//! The one mask language of fields and functions: `dd/mm/yyyy`, `hh:nn am/pm`, `#,##0.00`.

mod date;
mod number;

pub use date::DateMask;
pub use number::NumberMask;

use super::spelling::DecimalMark;
use super::{ErrorCode, Value, ValueError, quoted};
use crate::limits::MAX_MASK_BYTES;

#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    text: String,
    pub kind: MaskKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MaskKind {
    Date(DateMask),
    Number(NumberMask),
}

/// A character of a mask, and whether quotes or a backslash made it a literal.
#[derive(Clone, Copy)]
struct Letter {
    letter: char,
    literal: bool,
}

impl Letter {
    fn is(self, wanted: char) -> bool {
        !self.literal && self.letter.eq_ignore_ascii_case(&wanted)
    }

    fn is_digit(&self) -> bool {
        self.is('0') || self.is('#')
    }
}

fn letters(text: &str) -> Vec<Letter> {
    let (mut letters, mut in_quotes, mut chars) = (Vec::new(), false, text.chars());
    while let Some(letter) = chars.next() {
        match letter {
            '"' => in_quotes = !in_quotes,
            '\\' if !in_quotes => letters.extend(chars.next().map(|letter| Letter { letter, literal: true })),
            _ => letters.push(Letter { letter, literal: in_quotes }),
        }
    }
    letters
}

impl Mask {
    pub fn parse(text: &str) -> Result<Self, ValueError> {
        if text.len() > MAX_MASK_BYTES {
            return Err(ValueError::bad_argument(format!("a mask has at most {MAX_MASK_BYTES} bytes")));
        }
        let letters = letters(text);
        let has_digits = letters.iter().any(Letter::is_digit);
        let kind = match DateMask::parse(&letters) {
            Some(date) if !has_digits || date.has_whole_date() => MaskKind::Date(date),
            _ if has_digits => MaskKind::Number(NumberMask::parse(&letters)),
            _ => {
                let message = format!("{} is not a mask such as dd/mm/yyyy, hh:nn or #,##0.00", quoted(text));
                return Err(ValueError::bad_argument(message));
            }
        };
        let refusal = match &kind {
            MaskKind::Date(date) => date.stray.map(|stray| (stray, "means nothing; put plain words in double quotes")),
            MaskKind::Number(number) => number.stray().map(|stray| (stray, "cannot stand among the decimal places")),
        };
        match refusal {
            Some((stray, why)) => {
                Err(ValueError::bad_argument(format!("in the mask {}, `{stray}` {why}", quoted(text))))
            }
            None => Ok(Self { text: text.into(), kind }),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// `value` as a number or date that [`Self::write`] can show. Null and blank text give Null.
    #[inline]
    pub fn admit(&self, value: Value) -> Result<Value, ValueError> {
        let admitted = match (&self.kind, &value) {
            _ if self.takes_as_it_is(&value) => return Ok(value),
            (_, Value::Text(text)) if text.trim().is_empty() => return Ok(Value::Null),
            (MaskKind::Number(_), Value::Float(_)) => Value::Decimal(value.to_decimal()?),
            (MaskKind::Number(_), _) => value.to_number()?,
            (MaskKind::Date(_), _) => value.to_temporal()?,
        };
        match (&self.kind, &admitted) {
            (MaskKind::Date(mask), Value::Time(_)) if mask.has_date() => {
                let message = format!("{admitted} has no date for the mask {}", quoted(&self.text));
                Err(ValueError::new(ErrorCode::TypeMismatch, message))
            }
            _ => Ok(admitted),
        }
    }

    #[inline]
    pub fn takes_as_it_is(&self, value: &Value) -> bool {
        match self.kind {
            MaskKind::Date(_) => matches!(value, Value::Null | Value::Date(_) | Value::DateTime(_)),
            MaskKind::Number(_) => matches!(value, Value::Null | Value::Integer(_) | Value::Decimal(_)),
        }
    }

    /// Whether something that it writes, other than letters, digits and a minus, may be one of `bytes`.
    pub fn may_write(&self, bytes: &[u8]) -> bool {
        matches!(self.kind, MaskKind::Number(_)) || self.text.bytes().any(|byte| bytes.contains(&byte))
    }

    /// Appends a value that [`Self::admit`] returned. The mask's `.` is written as `mark`, and its `,` as the other.
    #[inline]
    pub fn write(&self, value: &Value, mark: DecimalMark, out: &mut Vec<u8>) {
        match (&self.kind, value) {
            (MaskKind::Date(mask), Value::Date(date)) => mask.write((*date).into(), out),
            (MaskKind::Date(mask), Value::DateTime(moment)) => mask.write(*moment, out),
            (MaskKind::Date(mask), Value::Time(time)) => {
                mask.write(super::DateTime::new(super::Date::ZERO, *time), out)
            }
            (MaskKind::Number(mask), Value::Integer(integer)) => mask.write((*integer).into(), mark, out),
            (MaskKind::Number(mask), Value::Decimal(decimal)) => mask.write(*decimal, mark, out),
            _ => value.write_to(out),
        }
    }

    /// Reads `text` strictly by this mask.
    pub fn read(&self, text: &str, mark: DecimalMark) -> Result<Value, ValueError> {
        let (value, what) = match &self.kind {
            MaskKind::Date(mask) => (mask.read(text.trim()), "date"),
            MaskKind::Number(mask) => (mask.read(text.trim(), mark), "number"),
        };
        value.ok_or_else(|| {
            let message = format!("{} is not a {what} in the format {}", quoted(text), quoted(&self.text));
            ValueError::new(ErrorCode::TypeMismatch, message)
        })
    }
}
