//! One convention a column: which of a spelling's two readings holds.

use crate::value::spelling::{DateOrder, DateReadings, DecimalMark, NumberReadings};
use crate::value::{Type, Value};

/// The rows at the start of a file by which each column settles its convention.
pub const SETTLING_ROWS: usize = 1000;

/// A convention is an index into these and into [`Readings::values`].
pub const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
pub const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

/// What a cell means under each of two conventions.
#[derive(Default)]
pub struct Readings {
    pub values: [Option<Value>; 2],
    pub currency: Option<char>,
    /// It is read as `1.234` only because a lone point is taken for a decimal point.
    presumed: bool,
}

impl Readings {
    pub fn of_number(text: &str, kind: Type, points_may_group: bool) -> Self {
        let NumberReadings { point, comma, currency } = NumberReadings::of(text);
        let presumed = !points_may_group && point.is_some() && text.contains('.') && comma.is_some();
        let mut values = [point, comma.filter(|_| !presumed)];
        if kind == Type::Integer && values.iter().all(Option::is_some) {
            let whole = values.clone().map(|value| value.filter(|value| value.to_integer().is_ok()));
            if whole.iter().any(Option::is_some) {
                values = whole;
            }
        }
        Self { values, currency, presumed }
    }

    pub fn of_date(text: &str) -> Self {
        let DateReadings { day_first, month_first } = DateReadings::of(text);
        Self { values: [day_first, month_first], ..Self::default() }
    }

    pub fn is_ambiguous(&self) -> bool {
        matches!(&self.values, [Some(one), Some(other)] if one != other)
    }

    /// The one convention under which the cell can be read.
    pub fn evidence(&self) -> Option<usize> {
        match self.values {
            [Some(_), None] => Some(0),
            [None, Some(_)] => Some(1),
            _ => None,
        }
    }
}

/// What a column's cells have shown of its convention.
#[derive(Clone, Default)]
pub struct Convention {
    pub settled: Option<usize>,
    votes: [usize; 2],
    /// Some cell would have meant something else under the other convention.
    pub is_relied_on: bool,
}

impl Convention {
    /// Counts a cell of the sample. The commoner convention holds, so that a slip in the first row is the odd one out.
    pub fn observe(&mut self, readings: &Readings) {
        self.is_relied_on |= readings.is_ambiguous() || readings.presumed;
        if let Some(shown) = readings.evidence() {
            self.votes[shown] += 1;
            if self.votes[shown] > self.votes[1 - shown] {
                self.settled = Some(shown);
            }
        }
    }

    /// Counts a cell as it is read: it can settle a column that is still open, but changes none that is settled.
    pub fn follow(&mut self, readings: &Readings) {
        self.is_relied_on |= readings.is_ambiguous() || readings.presumed;
        self.settled = self.settled.or(readings.evidence());
        readings.evidence().into_iter().for_each(|shown| self.votes[shown] += 1);
    }

    pub fn is_contradicted(&self) -> bool {
        self.votes.iter().all(|votes| *votes > 0)
    }
}
