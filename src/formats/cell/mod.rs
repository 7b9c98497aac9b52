//! Turns the text of a column's cells into values, as people type them. Every format that holds text shares it.

mod convention;
mod shortcut;

pub use convention::SETTLING_ROWS;
pub use convention::{Convention, MARKS, ORDERS, Readings};

use super::{Batch, Fault, FieldLayout};
use crate::map::Fallback;
use crate::value::mask::{Mask, MaskKind};
use crate::value::number;
use crate::value::spelling::{self, DecimalMark, iso_date, plain_number};
use crate::value::{ErrorCode, Type, Value, ValueError, quoted};
pub use shortcut::Ranges;
use shortcut::Shortcut;

/// What a port's settings say about all of its cells.
#[derive(Clone, Debug, Default)]
pub struct CellRules {
    pub decimal: Option<DecimalMark>,
    /// Text that stands for Null, beside an empty cell.
    pub null: String,
    /// `1.234` has two readings, as it has in a semicolon-separated file.
    pub points_may_group: bool,
}

/// The column cannot be read without a guess. Rejecting such rows one by one would pass good data off as bad, so a
/// reader ends with this message.
#[derive(Debug)]
pub struct Unsettled(pub String);

enum Refusal {
    Bad(ValueError),
    Unsettled(String),
}

impl From<ValueError> for Refusal {
    fn from(error: ValueError) -> Self {
        Self::Bad(error)
    }
}

/// Reads one field. Show it the first [`SETTLING_ROWS`] cells with [`Self::observe`], then read them all.
pub struct CellReader {
    shortcut: Shortcut,
    index: usize,
    field: FieldLayout,
    kind: Type,
    rules: CellRules,
    convention: Convention,
    currency: Option<char>,
}

impl CellReader {
    /// `index` is the field's place in its record.
    pub fn new(field: &FieldLayout, index: usize, rules: &CellRules) -> Self {
        let kind = field.kind.unwrap_or(Type::Text);
        let rules = CellRules { decimal: field.decimal.or(rules.decimal), ..rules.clone() };
        let shortcut = Shortcut::of(field, kind);
        let mut convention = Convention::default();
        if kind.is_number() {
            convention.settled = MARKS.iter().position(|mark| Some(*mark) == rules.decimal);
        }
        Self { shortcut, index, field: field.clone(), kind, rules, convention, currency: None }
    }

    /// For values that the format itself has typed, and spells with a point or as ISO. A date's mask still reads a
    /// number such as 20260131.
    pub fn for_exact(field: &FieldLayout, index: usize) -> Self {
        let mask = field.mask.clone().filter(|_| field.kind.is_some_and(Type::is_temporal));
        let rules = CellRules { decimal: Some(DecimalMark::Point), ..CellRules::default() };
        Self::new(&FieldLayout { mask, decimal: None, ..field.clone() }, index, &rules)
    }

    /// Whether [`Self::observe`] has anything to learn.
    pub fn has_convention(&self) -> bool {
        self.field.mask.is_none()
            && self.field.implied.is_none()
            && (self.kind.is_temporal() || (self.kind.is_number() && self.rules.decimal.is_none()))
    }

    pub fn observe(&mut self, text: &str) {
        let shows_nothing = || text.bytes().all(|byte| byte.is_ascii_digit()) || iso_date(text).is_some();
        if self.has_convention() && !self.is_empty(text) && !shows_nothing() {
            let readings = self.readings(text);
            self.convention.observe(&readings);
        }
    }

    /// Adds the value of `text` to the record that is being read. A bad cell adds its text, and a fault.
    #[inline]
    pub fn push(&mut self, text: &str, batch: &mut Batch) -> Result<(), Unsettled> {
        self.read_into(text, batch.values.push_mut(Value::Null), batch.nodes.len(), &mut batch.faults)
    }

    /// As [`Self::push`], for a place among the values of `node`.
    #[inline(never)]
    pub fn read_into(
        &mut self,
        text: &str,
        place: &mut Value,
        node: usize,
        faults: &mut Vec<Fault>,
    ) -> Result<(), Unsettled> {
        match self.read(text) {
            Ok(value) => *place = value,
            Err(Refusal::Bad(error)) => {
                faults.push(Fault { node: node as u32, field: Some(self.index), error });
                *place = if text.is_empty() { Value::Null } else { text.into() };
            }
            Err(Refusal::Unsettled(why)) => return Err(Unsettled(format!("field {}: {why}", self.field.name))),
        }
        Ok(())
    }

    /// Whether `text` is empty or has a reading of the field's type, under any convention.
    pub fn could_read(&self, text: &str) -> bool {
        let mut fresh = Self::new(&self.field, self.index, &self.rules);
        self.is_empty(text) || !matches!(fresh.convert(text), Err(Refusal::Bad(_)))
    }

    /// The value that a `Value("..")` of `on_empty` or `on_error` stands for: its text, by the mask or plainly spelled.
    fn constant(field: &FieldLayout, text: &str) -> Result<Value, ValueError> {
        let kind = field.kind.unwrap_or(Type::Text);
        let masked = field.mask.as_ref().filter(|_| kind != Type::Text).map(|mask| mask.read(text, DecimalMark::Point));
        fitted(field, masked.and_then(Result::ok).unwrap_or_else(|| text.into()))
    }

    /// What stands in the way of reading a source's field as it is declared.
    pub fn problems(field: &FieldLayout) -> Vec<String> {
        let (kind, mut problems) = (field.kind.unwrap_or(Type::Text), Vec::new());
        match field.mask.as_ref().map(|mask| &mask.kind) {
            Some(MaskKind::Number(_)) if !kind.is_number() => {
                problems.push(format!("a number's `format` needs the `type` Integer, Decimal or Float, not {kind}"));
            }
            Some(MaskKind::Date(_)) if !kind.is_temporal() => {
                problems.push(format!("a date's `format` needs the `type` Date, Time or DateTime, not {kind}"));
            }
            Some(MaskKind::Date(mask)) if kind != Type::Time && !mask.has_whole_date() => {
                problems.push(format!("the `format` has no year, so it cannot read {}", kind.described()));
            }
            _ => {}
        }
        if field.scale.is_some() && kind != Type::Decimal {
            problems.push(format!("a source's `scale` needs the `type` Decimal, not {kind}"));
        }
        for (key, fallback) in [("on_empty", &field.on_empty), ("on_error", &field.on_error)] {
            if let Fallback::Value(text) = fallback {
                problems.extend(Self::constant(field, text).err().map(|error| format!("`{key}`: {error}")));
            }
        }
        problems
    }

    fn is_empty(&self, text: &str) -> bool {
        let text = if self.kind == Type::Text { text } else { text.trim() };
        text.is_empty() || text == self.rules.null
    }

    fn read(&mut self, text: &str) -> Result<Value, Refusal> {
        let value = if self.is_empty(text) {
            match &self.field.on_empty {
                Fallback::Error => return Err(bad("the value is empty, and `on_empty` is Error".into())),
                Fallback::Keep if self.kind == Type::Text => text.into(),
                Fallback::Null | Fallback::Keep => Value::Null,
                Fallback::Value(constant) => Self::constant(&self.field, constant)?,
            }
        } else {
            match (self.convert(text), &self.field.on_error) {
                (Err(Refusal::Bad(_)), Fallback::Null) => Value::Null,
                (Err(Refusal::Bad(_)), Fallback::Keep) => text.into(),
                (Err(Refusal::Bad(_)), Fallback::Value(constant)) => Self::constant(&self.field, constant)?,
                (outcome, _) => outcome?,
            }
        };
        if self.field.required && value.is_null() {
            return Err(bad("the field is required, and has no value".into()));
        }
        Ok(value)
    }

    fn convert(&mut self, text: &str) -> Result<Value, Refusal> {
        let value = match (self.kind, &self.field.mask) {
            (Type::Text, _) => return Ok(text.into()),
            (Type::Boolean, _) => text.into(),
            (_, Some(mask)) => by_mask(mask, text, self.rules.decimal.unwrap_or_default())?,
            (_, None) if let Some(places) = self.field.implied => {
                super::implied::read(text, places, self.rules.decimal.unwrap_or_default())?
            }
            (_, None) => match self.by_settled_convention(text.trim()) {
                Some(value) => value,
                None => self.by_readings(text)?,
            },
        };
        Ok(fitted(&self.field, value)?)
    }

    /// Saves working out both readings where the second could tell nothing new.
    fn by_settled_convention(&self, text: &str) -> Option<Value> {
        let settled = self.convention.settled;
        if self.kind.is_temporal() {
            let order = || ORDERS[settled.filter(|_| self.convention.is_relied_on)?].read(text);
            return spelling::iso_temporal(text).or_else(order);
        }
        let plain = plain_number(text, MARKS[settled.unwrap_or(0)]);
        plain.filter(|number| matches!(number, Value::Integer(_)) || settled.is_some()).or_else(|| {
            // A Float may lie far outside what an exact number holds.
            let is_float = self.kind == Type::Float && settled != Some(1) && text.contains(['e', 'E']);
            is_float.then(|| number::float(text.parse().ok()?).ok())?
        })
    }

    fn readings(&self, text: &str) -> Readings {
        if self.kind.is_temporal() {
            return Readings::of_date(text);
        }
        let points_may_group = self.rules.points_may_group || self.rules.decimal.is_some();
        Readings::of_number(text, self.kind, points_may_group)
    }

    fn by_readings(&mut self, text: &str) -> Result<Value, Refusal> {
        let mut readings = self.readings(text);
        self.convention.follow(&readings);
        if let (Some(sign), Some(first)) = (readings.currency, self.currency)
            && sign != first
        {
            return Err(bad(format!("{} is in {sign}, and earlier values of the column are in {first}", quoted(text))));
        }
        self.currency = self.currency.or(readings.currency);
        if let (None, [Some(one), Some(other)]) = (self.convention.settled, &readings.values)
            && one != other
        {
            let why = format!("{} could be {one} or {other}, and the first rows do not settle it", quoted(text));
            return Err(Refusal::Unsettled(format!("{why}; {}", self.advice(text))));
        }
        if let [Some(one), Some(other)] = &readings.values
            && one != other
            && self.convention.is_contradicted()
            && (self.rules.decimal.is_none() || !self.kind.is_number())
        {
            let why = format!("{} could be {one} or {other}, and the column has values of both kinds", quoted(text));
            return Err(Refusal::Unsettled(format!("{why}; {}", self.advice(text))));
        }
        let settled = self.convention.settled.unwrap_or(0);
        match (readings.values[settled].take(), &readings.values[1 - settled]) {
            (Some(value), _) => Ok(value),
            (None, Some(_)) => Err(self.contradiction(text, settled)),
            (None, None) if self.kind == Type::Float && settled == 0 => Ok(text.into()),
            (None, None) if self.kind.is_number() && spelling::has_too_many_digits(text) => {
                Err(ValueError::new(ErrorCode::Overflow, format!("{} has over 28 digits", quoted(text))).into())
            }
            (None, None) => Err(ValueError::mismatch(&text.into(), self.kind).into()),
        }
    }

    fn contradiction(&self, text: &str, settled: usize) -> Refusal {
        let shown = quoted(text);
        if let Some(mark) = self.rules.decimal.filter(|_| self.kind.is_number()) {
            return bad(format!("{shown} is not a number where `decimal` is '{}'", mark.as_char()));
        }
        let habits = if self.kind.is_number() {
            ["a decimal point", "a decimal comma"]
        } else {
            ["the day first", "the month first"]
        };
        let (own, usual, advice) = (habits[1 - settled], habits[settled], self.advice(text));
        let message = format!("{shown} has {own}, and other values of the column have {usual}; {advice}");
        // Values that were read by the convention are now in doubt, and rejecting this row would not mend them.
        if self.convention.is_relied_on { Refusal::Unsettled(message) } else { bad(message) }
    }

    fn advice(&self, text: &str) -> String {
        if self.kind.is_number() {
            return "set the source's `decimal` to '.' or ','".into();
        }
        let mark = text.chars().find(|letter| matches!(letter, '.' | '-' | '/')).unwrap_or('/');
        let time = if text.contains(':') { " hh:nn:ss" } else { "" };
        format!("give the field a `format` such as dd{mark}mm{mark}yyyy{time} or mm{mark}dd{mark}yyyy{time}")
    }
}

fn bad(message: String) -> Refusal {
    Refusal::Bad(ValueError::new(ErrorCode::BadValue, message))
}

/// By the mask, or else as ISO.
fn by_mask(mask: &Mask, text: &str, mark: DecimalMark) -> Result<Value, ValueError> {
    mask.read(text, mark).or_else(|error| {
        let plain = match &mask.kind {
            MaskKind::Date(_) => spelling::iso_temporal(text.trim()),
            MaskKind::Number(mask) => plain_number(text.trim(), mask.mark(mark)),
        };
        plain.ok_or(error)
    })
}

/// `value` with the field's type and scale.
fn fitted(field: &FieldLayout, value: Value) -> Result<Value, ValueError> {
    match (value.convert(field.kind.unwrap_or(Type::Text))?, field.scale) {
        (Value::Decimal(decimal), Some(places)) => number::round(decimal, places).map(Value::Decimal),
        (value, _) => Ok(value),
    }
}
