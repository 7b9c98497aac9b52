//! What each column of a sample holds.

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::formats::Layout;
use crate::value::Value;

#[derive(Clone, Debug)]
pub struct Profile {
    /// Their numbers in the layout.
    pub record: usize,
    pub field: usize,
    pub records: usize,
    /// Empty text counts as Null, as it does in script.
    pub nulls: usize,
    pub distinct: usize,
    /// The least and the greatest.
    pub range: Option<[Value; 2]>,
    pub histogram: Histogram,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Histogram {
    /// Of numbers, dates and times: the count in each of equal steps from the least to the greatest.
    Spread(Vec<usize>),
    /// The most frequent values, with their counts.
    Frequent(Vec<(Value, usize)>),
}

impl Histogram {
    pub const MOST_BARS: usize = 12;
}

/// A profile for each field of the records that occur. `rows` are each one's number in the layout, and its values.
pub fn profiles<'a>(layout: &Layout, rows: impl Iterator<Item = (usize, &'a [Value])>) -> Vec<Profile> {
    let mut by_record = vec![Vec::new(); layout.records.len()];
    rows.for_each(|(record, values)| by_record[record].push(values));
    let occurring = by_record.iter().enumerate().filter(|(_, rows)| !rows.is_empty());
    let of_record = |(record, rows): (usize, &Vec<&[Value]>)| {
        Vec::from_iter((0..layout.records[record].fields.len()).map(|field| profile(record, field, rows)))
    };
    occurring.flat_map(of_record).collect()
}

/// Where a value lies on its type's axis.
fn position(value: &Value) -> Option<f64> {
    match value {
        Value::Integer(_) | Value::Decimal(_) | Value::Float(_) => value.to_float().ok(),
        Value::Date(_) | Value::DateTime(_) => Some(value.to_datetime().ok()?.since_epoch().as_secs_f64()),
        Value::Time(time) => Some(time.duration_since(crate::value::Time::midnight()).as_secs_f64()),
        _ => None,
    }
}

fn profile(record: usize, field: usize, rows: &[&[Value]]) -> Profile {
    let mut values: Vec<&Value> = rows.iter().filter_map(|row| row.get(field)).filter(|own| !own.is_empty()).collect();
    let (nulls, mut counts) = (rows.len() - values.len(), HashMap::<Vec<u8>, (usize, usize)>::default());
    for (index, value) in values.iter().enumerate() {
        let mut key = Vec::new();
        value.write_key(&mut key);
        counts.entry(key).or_insert((index, 0)).1 += 1;
    }
    let (distinct, positions) = (counts.len(), values.iter().filter_map(|value| position(value)).collect::<Vec<_>>());
    let histogram = if positions.is_empty() {
        let mut counts: Vec<_> = counts.into_values().collect();
        counts.sort_unstable_by_key(|&(first, count)| (std::cmp::Reverse(count), first));
        Histogram::Frequent(
            counts
                .into_iter()
                .take(Histogram::MOST_BARS)
                .map(|(first, count)| (values[first].clone(), count))
                .collect(),
        )
    } else {
        // A cell that did not convert holds its text, which has no place among the numbers.
        values.retain(|value| !matches!(value, Value::Text(_)));
        Histogram::Spread(spread(&positions))
    };
    let order = |a: &&Value, b: &&Value| a.compare(b).ok().flatten().unwrap_or(Ordering::Equal);
    let ends = values.iter().copied().min_by(order).zip(values.iter().copied().max_by(order));
    let range = ends.map(|(least, greatest)| [least.clone(), greatest.clone()]);
    Profile { record, field, records: rows.len(), nulls, distinct, range, histogram }
}

fn spread(positions: &[f64]) -> Vec<usize> {
    let [least, greatest] = [f64::min, f64::max].map(|pick| positions.iter().copied().reduce(pick).unwrap_or_default());
    // A few whole numbers get a bar each, with no gaps that they could not fill.
    let is_whole = positions.iter().all(|position| position.fract() == 0.0);
    let bars = if is_whole {
        ((greatest - least) as usize).saturating_add(1).min(Histogram::MOST_BARS)
    } else {
        Histogram::MOST_BARS
    };
    let mut counts = vec![0; if least == greatest { 1 } else { bars }];
    let last = counts.len() - 1;
    for position in positions {
        counts[(((position - least) / (greatest - least) * bars as f64) as usize).min(last)] += 1;
    }
    counts
}
