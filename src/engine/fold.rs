//! Folds values into an aggregate. Aggregate fields and aggregate functions share this.

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::script::Fold;
use crate::value::{Short, Text, Type, Value, ValueError, number};

#[derive(Clone, Debug, Default)]
pub(super) struct Accumulator {
    count: u64,
    /// The value so far, while it is a short number.
    short: Option<Short>,
    /// What that was before the last short number.
    short_before: Option<Short>,
    value: Value,
    joined: Vec<u8>,
}

impl Accumulator {
    pub fn is_fed(&self) -> bool {
        self.count > 0
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.count, self.short) = (0, None);
        if !self.value.is_null() {
            self.value = Value::Null;
        }
    }

    /// Takes in a number, and says whether it could. If not, [`Self::feed`] can.
    #[inline(always)]
    pub fn feed_short(&mut self, fold: &Fold, number: Short) -> bool {
        let result = match (self.short, fold) {
            (_, Fold::Concat(_)) => None,
            (None, _) if self.count == 0 => Some(number),
            (Some(sum), Fold::Sum | Fold::Avg) => sum.plus(number),
            (Some(old), Fold::Min) => old.or_lesser(number),
            (Some(old), Fold::Max) => old.or_greater(number),
            (first, Fold::First) => first,
            (_, Fold::Last | Fold::Count) => Some(number),
            (None, _) => None,
        };
        if result.is_some() {
            (self.short_before, self.short, self.count) = (self.short, result, self.count + 1);
        }
        result.is_some()
    }

    /// A feed of `Count` that has no value.
    #[inline(always)]
    pub fn count_one(&mut self) {
        self.count += 1;
    }

    /// Undoes [`Self::feed_short`] or [`Self::count_one`].
    pub fn take_back(&mut self) {
        (self.short, self.count) = (self.short_before, self.count - 1);
    }

    /// Takes in a value, unless it is Null. After an error it is as it was.
    pub fn feed(&mut self, fold: &Fold, value: &Value) -> Result<(), ValueError> {
        if value.is_null() || Short::of(value).is_some_and(|number| self.feed_short(fold, number)) {
            return Ok(());
        }
        if let Some(number) = self.short.take() {
            number.store(&mut self.value);
        }
        match fold {
            Fold::Count => {}
            Fold::Sum | Fold::Avg => {
                let sum = if self.count == 0 { value.to_number()? } else { number::add(&self.value, value)? };
                if sum.is_null() {
                    return Ok(());
                }
                self.value = sum;
            }
            Fold::Min | Fold::Max if self.count > 0 => {
                let wanted = if *fold == Fold::Min { Ordering::Less } else { Ordering::Greater };
                if value.compare(&self.value)? == Some(wanted) {
                    self.value = value.detached();
                }
            }
            Fold::First if self.count > 0 => {}
            Fold::Min | Fold::Max | Fold::First | Fold::Last => self.value = value.detached(),
            Fold::Concat(separator) => self.join(separator.as_ref(), value)?,
        }
        (self.short, self.count) = (Short::of(&self.value), self.count + 1);
        Ok(())
    }

    fn join(&mut self, separator: Option<&Text>, value: &Value) -> Result<(), ValueError> {
        let (separator, text) = (separator.filter(|_| self.count > 0).map_or("", Text::as_str), value.to_text()?);
        self.joined.truncate(if self.count == 0 { 0 } else { usize::MAX });
        Text::check_length(self.joined.len() + separator.len() + text.len())?;
        self.joined.extend_from_slice(separator.as_bytes());
        text.write_to(&mut self.joined);
        Ok(())
    }

    #[inline(always)]
    pub fn result_into(&self, fold: &Fold, out: &mut Value) -> Result<(), ValueError> {
        match (fold, self.count, self.short) {
            (Fold::Count, count, _) | (Fold::Sum, count @ 0, _) => *out = Value::Integer(count as i64),
            (_, 0, _) => *out = Value::Null,
            (Fold::Concat(_), ..) => *out = Value::Text(Text::from_written(&self.joined)?),
            (_, _, Some(number)) => number.store(out),
            (_, _, None) => out.clone_from(&self.value),
        }
        if matches!(fold, Fold::Avg) && self.count > 0 {
            *out = number::divide(out, &self.count.into())?;
        }
        Ok(())
    }

    pub fn result(&self, fold: &Fold) -> Result<Value, ValueError> {
        let mut result = Value::Null;
        self.result_into(fold, &mut result).map(|()| result)
    }
}

/// An aggregate for each key, found as script's `=` would find it. One with no key uses Null.
///
/// Text equals text letter for letter, but equals a number or a date by what it spells. So a text key is filed twice,
/// unless it is known that only text will be looked up.
#[derive(Clone, Debug, Default)]
pub(super) struct Index {
    entries: HashMap<Vec<u8>, Accumulator>,
    /// A key that is not text, which tells how to read text that is looked up.
    typed_key: Value,
    unkeyed: Accumulator,
}

fn filed_as(key: &Value, is_exact: bool) -> Vec<u8> {
    let mut bytes = vec![u8::from(is_exact)];
    key.write_key(&mut bytes);
    bytes
}

/// What a key held before it was fed, to undo that.
pub(super) type Before = Vec<(Option<Vec<u8>>, Accumulator)>;

impl Index {
    /// Where there is a `before`, it is told what is overwritten.
    pub fn feed(
        &mut self,
        fold: &Fold,
        (key, only_text): (&Value, bool),
        value: &Value,
        mut before: Option<&mut Before>,
    ) -> Result<(), ValueError> {
        if key.is_empty() {
            before.iter_mut().for_each(|before| before.push((None, self.unkeyed.clone())));
            return self.unkeyed.feed(fold, value);
        }
        let is_text = matches!(key, Value::Text(_));
        if !is_text {
            self.typed_key = key.clone();
        }
        let readings =
            [Type::Decimal, Type::DateTime, Type::Time, Type::Boolean].into_iter().filter(|_| is_text && !only_text);
        let spelled =
            readings.filter_map(|kind| key.convert(kind).ok()).next().map(|spelled| filed_as(&spelled, false));
        for filed in [filed_as(key, is_text)].into_iter().chain(spelled) {
            before.iter_mut().for_each(|before| {
                before.push((Some(filed.clone()), self.entries.get(&filed).cloned().unwrap_or_default()))
            });
            self.entries.entry(filed).or_default().feed(fold, value)?;
        }
        Ok(())
    }

    pub fn restore(&mut self, before: Before) {
        for (key, accumulator) in before.into_iter().rev() {
            *key.map_or(&mut self.unkeyed, |key| self.entries.entry(key).or_default()) = accumulator;
        }
    }

    pub fn result(&self, fold: &Fold, key: &Value) -> Result<Value, ValueError> {
        if key.is_empty() {
            return self.unkeyed.result(fold);
        }
        let key = key.read_like(&self.typed_key)?;
        self.entries.get(&filed_as(&key, matches!(key, Value::Text(_)))).unwrap_or(&Accumulator::default()).result(fold)
    }
}
