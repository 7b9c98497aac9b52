//! Where fields touch, with no blank column between them.

use std::ops::Range;

use super::breaks::{Columns, Tally};
use crate::value::Date;

/// Fewer lines agree by chance.
const FEWEST_LINES: usize = 3;

/// The columns at which a field begins straight after another.
pub fn find(lines: &[&Columns], tallies: &[Tally]) -> Vec<usize> {
    let (table, dates) = (Table { lines, tallies }, dates(lines, tallies.len()));
    let is_seam = |column: &usize| {
        let date = dates.get(dates.partition_point(|date| date.end < *column)).filter(|date| date.start <= *column);
        match date {
            _ if tallies[column - 1].filled == 0 || tallies[*column].filled == 0 => false,
            Some(date) => date.start == *column || (date.end == *column && !table.starts_time(*column)),
            None => table.starts_word(*column) || table.starts_padded_number(*column) || table.ends_text(*column),
        }
    };
    (1..tallies.len()).filter(is_seam).collect()
}

/// Whether all lines fill `column`, and only some have text that reaches up to it.
pub fn follows_text(tallies: &[Tally], column: usize, lines: usize) -> bool {
    let before = tallies[column - 1];
    tallies[column].filled == lines && (1..lines).contains(&before.filled) && before.letters > 0
}

struct Table<'a> {
    lines: &'a [&'a Columns],
    tallies: &'a [Tally],
}

impl Table<'_> {
    fn all_have(&self, columns: Range<usize>, count: fn(&Tally) -> usize) -> bool {
        self.tallies.get(columns).is_some_and(|tallies| tallies.iter().all(|tally| count(tally) == self.lines.len()))
    }

    fn varies(&self, column: usize) -> bool {
        self.lines.iter().any(|line| line.get(column) != self.lines[0].get(column))
    }

    /// As in `2026-01-31T09:00`.
    fn starts_time(&self, column: usize) -> bool {
        self.lines.iter().all(|line| matches!(line.get(column..column + 4), Some(['T', _, _, ':'])))
    }

    /// Letters after a number: `00017Ann`, `  5Bob`, `12.50EUR`. A short code such as `12AB` stays whole.
    fn starts_word(&self, column: usize) -> bool {
        let digits = |count: usize| column >= count && self.all_have(column - count..column, |tally| tally.digits);
        let is_ragged =
            |back: usize| column >= back && (1..self.lines.len()).contains(&self.tallies[column - back].filled);
        let has_places = column >= 3 && self.lines.iter().all(|line| matches!(line.get(column - 3), Some('.' | ',')));
        let is_name = self.tallies.get(column + 1).is_some_and(|second| second.capitals == 0);
        let is_number = digits(3)
            || (digits(2) && has_places)
            || (digits(1) && self.lines.len() >= FEWEST_LINES && (is_name || is_ragged(2) || is_ragged(3)));
        is_number && self.all_have(column..column + 2, |tally| tally.letters)
    }

    /// Zeros that lead a number, after values that differ: `00017000120`, `EUR000120`. `ORD0001` stays whole.
    fn starts_padded_number(&self, column: usize) -> bool {
        let zeros = (column..).take_while(|at| self.all_have(*at..at + 1, |tally| tally.zeros));
        let is_after_value = self.lines.len() >= FEWEST_LINES && self.varies(column - 1);
        let after = if is_after_value { column + zeros.count() } else { column };
        after >= column + 2 && self.all_have(after..after + 1, |tally| tally.digits)
    }

    /// Text that fills its field in some lines, and then a number or a capital.
    fn ends_text(&self, column: usize) -> bool {
        let (before, here, lines) = (self.tallies[column - 1], self.tallies[column], self.lines.len());
        let turns = here.digits == lines || (here.capitals == lines && before.capitals == 0);
        follows_text(self.tallies, column, lines)
            && ((lines >= FEWEST_LINES && turns) || (lines >= 8 && before.filled * 4 <= lines))
    }
}

/// The columns that hold a date in every line, from left to right.
fn dates(lines: &[&Columns], width: usize) -> Vec<Range<usize>> {
    let (mut dates, mut start) = (Vec::new(), 0);
    while start < width && lines.len() >= FEWEST_LINES {
        let holds_dates =
            |length: &usize| lines.iter().all(|line| line.get(start..start + length).is_some_and(is_date));
        let length = [10, 8].into_iter().find(holds_dates);
        dates.extend(length.map(|length| start..start + length));
        start += length.unwrap_or(1);
    }
    dates
}

/// `20260131`, `2026-01-31`, `31.01.2026` or `01/31/2026`.
fn is_date(text: &[char]) -> bool {
    let number = |at: Range<usize>| text[at].iter().try_fold(0, |sum, digit| Some(sum * 10 + digit.to_digit(10)?));
    let is_day = |year: Range<usize>, month: usize, day: usize| {
        let year = number(year).filter(|year| (1900..2100).contains(year));
        let parts = year.zip(number(month..month + 2)).zip(number(day..day + 2));
        parts.is_some_and(|((year, month), day)| Date::new(year as i16, month as i8, day as i8).is_ok())
    };
    let are_marks = |one: usize, other: usize| text[one] == text[other] && matches!(text[one], '-' | '.' | '/');
    match text.len() {
        8 => is_day(0..4, 4, 6),
        _ if are_marks(4, 7) => is_day(0..4, 5, 8),
        _ => are_marks(2, 5) && (is_day(6..10, 3, 0) || is_day(6..10, 0, 3)),
    }
}
