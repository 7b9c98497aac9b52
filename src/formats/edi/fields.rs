//! Turns one segment into the values of one record.

use std::sync::{Arc, LazyLock};

use super::address::Address;
use super::segment::Segments;
use crate::formats::cell::{CellReader, CellRules, Unsettled};
use crate::formats::{Batch, FieldLayout, RecordLayout};
use crate::value::mask::Mask;
use crate::value::spelling::DecimalMark;
use crate::value::{Date, Type, Value, quoted};

/// How the standards spell dates and times, each known by its length.
static TEMPORAL_MASKS: LazyLock<Vec<(bool, Mask)>> = LazyLock::new(|| {
    let masks = ["hhnn", "hhnnss", "yymmdd", "yyyymmdd", "yymmddhhnn", "yyyymmddhhnn", "yyyymmddhhnnss"];
    masks.into_iter().filter_map(|mask| Some((mask.starts_with('h'), Mask::parse(mask).ok()?))).collect()
});

pub fn temporal_mask(is_time: bool, length: usize) -> Option<&'static Mask> {
    TEMPORAL_MASKS.iter().find(|(time, mask)| *time == is_time && mask.as_str().len() == length).map(|(_, mask)| mask)
}

#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    AsItStands,
    Number,
    Date,
    Time,
}

struct Element {
    address: Address,
    spelling: Spelling,
    /// An empty value is Null, with no rule to apply.
    is_optional: bool,
    /// It is a Date with no mask.
    takes_date: bool,
    reader: CellReader,
}

pub struct SegmentReader {
    elements: Vec<Element>,
    respelled: String,
}

impl SegmentReader {
    pub fn new(record: &RecordLayout) -> Self {
        let rules = CellRules { decimal: Some(DecimalMark::Point), ..CellRules::default() };
        let element = |(index, field): (usize, &FieldLayout)| Element {
            address: Address::parse(&field.path).unwrap_or(Address::of(0)),
            spelling: match field.kind {
                Some(kind) if kind.is_number() => Spelling::Number,
                Some(Type::Date | Type::DateTime) if field.mask.is_none() => Spelling::Date,
                Some(Type::Time) if field.mask.is_none() => Spelling::Time,
                _ => Spelling::AsItStands,
            },
            takes_date: field.kind == Some(Type::Date) && field.mask.is_none(),
            is_optional: field.on_empty.is_null() && !field.required,
            reader: CellReader::new(field, index, &rules),
        };
        Self { elements: record.fields.iter().enumerate().map(element).collect(), respelled: String::new() }
    }

    /// Adds the record's values and faults to `batch`. `text` is what the segment lies in.
    #[inline]
    pub fn read(&mut self, segments: &Segments, text: &Arc<String>, batch: &mut Batch) -> Result<(), Unsettled> {
        let (mark, mut outcome) = (segments.context().syntax.decimal, Ok(()));
        let foreign = if mark == Some(DecimalMark::Comma) { b'.' } else { b',' };
        for (index, element) in self.elements.iter_mut().enumerate() {
            let Some(cell) = segments.cell(element.address) else {
                if element.is_optional {
                    batch.values.push(Value::Null);
                } else {
                    outcome = outcome.and(element.reader.push("", batch));
                }
                continue;
            };
            if element.takes_date
                && let Some(date) = compact_date(&text.as_bytes()[cell.range.clone()])
            {
                batch.values.push(Value::Date(date));
                continue;
            }
            let is_plain = match element.spelling {
                Spelling::AsItStands => true,
                Spelling::Number => {
                    !text.as_bytes()[cell.range.clone()].iter().any(|byte| *byte == b',' || *byte == foreign)
                }
                Spelling::Date | Spelling::Time => false,
            };
            if is_plain && !cell.is_escaped {
                if let Err(unsettled) = element.reader.push_slice(text, cell.range.clone(), batch) {
                    outcome = outcome.and(Err(unsettled));
                }
                continue;
            }
            self.respelled.clear();
            segments.unescape(text, cell, &mut self.respelled);
            match respell(&mut self.respelled, element.spelling, mark) {
                Ok(()) => outcome = outcome.and(element.reader.push(&self.respelled, batch)),
                Err(message) => {
                    batch.add_fault(Some(index), message);
                    batch.values.push(self.respelled.as_str().into());
                }
            }
        }
        outcome
    }
}

/// `20260131`, as nearly all dates are spelled.
#[inline]
fn compact_date(bytes: &[u8]) -> Option<Date> {
    let digits = <[u8; 8]>::try_from(bytes).ok()?.map(|byte| byte.wrapping_sub(b'0'));
    let pair = |at: usize| (digits[at] * 10 + digits[at + 1]) as i8;
    digits.iter().all(|digit| *digit <= 9).then_some(())?;
    Date::new(i16::from(pair(0)) * 100 + i16::from(pair(2)), pair(4), pair(6)).ok()
}

/// Spells a number with a point and a date as ISO.
fn respell(text: &mut String, spelling: Spelling, mark: Option<DecimalMark>) -> Result<(), String> {
    match spelling {
        Spelling::AsItStands => {}
        // Neither standard groups thousands, so a lone mark of either kind is a decimal mark. A sender that announces
        // the other one may be grouping all the same.
        Spelling::Number => {
            let Some(at) = text.rfind(['.', ',']) else { return Ok(()) };
            let (whole, own) =
                (text[..at].trim_start_matches(['-', '+']), DecimalMark::from_char(text.as_bytes()[at].into()));
            let may_group = text.len() - at == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
            if let Some(mark) = mark.filter(|mark| may_group && own != Some(*mark)) {
                return Err(format!("{} has two readings, as the decimal mark is '{}'", quoted(text), mark.as_char()));
            }
            if whole.contains(['.', ',']) {
                return Err(format!("{} is not a number: EDI has no marks between thousands", quoted(text)));
            }
            text.replace_range(at..=at, ".");
        }
        Spelling::Date | Spelling::Time => {
            let mask = temporal_mask(spelling == Spelling::Time, text.len());
            if let Some(value) = mask.and_then(|mask| mask.read(text, DecimalMark::Point).ok()) {
                text.clear();
                _ = std::fmt::Write::write_fmt(text, format_args!("{value}"));
            }
        }
    }
    Ok(())
}
