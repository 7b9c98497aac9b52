//! Where the fields of one record type begin, from the columns of its lines.

use std::ops::Range;

/// A line with one character for each column.
pub type Columns = Vec<char>;

/// How many lines hold what in one column.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub digits: usize,
    pub letters: usize,
    pub filled: usize,
}

pub fn tallies(lines: &[&Columns]) -> Vec<Tally> {
    let mut tallies = vec![Tally::default(); lines.iter().map(|line| line.len()).max().unwrap_or(0)];
    for (tally, letter) in lines.iter().flat_map(|line| line.iter().enumerate()) {
        let tally = &mut tallies[tally];
        tally.digits += usize::from(letter.is_ascii_digit());
        tally.letters += usize::from(letter.is_alphabetic());
        tally.filled += usize::from(*letter != ' ');
    }
    tallies
}

/// The stretches of columns that some line fills.
pub fn runs(tallies: &[Tally]) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in tallies.chunk_by(|a, b| (a.filled == 0) == (b.filled == 0)) {
        runs.extend((run[0].filled > 0).then_some(start..start + run.len()));
        start += run.len();
    }
    runs
}

/// The first column of each field but the first.
pub fn find(lines: &[&Columns], header: Option<&Columns>) -> Vec<usize> {
    let all = tallies(&lines.iter().copied().chain(header).collect::<Vec<_>>());
    let mut data = tallies(lines);
    data.resize(all.len(), Tally::default());
    let has_title = |run: &Range<usize>| run.clone().any(|column| all[column].filled > data[column].filled);
    let has_data = |run: &Range<usize>| data[run.clone()].iter().any(|tally| tally.filled > 0);
    let runs = runs(&all);
    let mut breaks = Vec::new();
    for (before, run) in runs.iter().zip(runs.iter().skip(1)) {
        let is_near = run.start - before.end == 1;
        let is_same_field = match header {
            Some(_) => !has_title(run) || (is_near && !has_data(run)),
            // The space between two words is in one column of all lines only by chance.
            None => {
                let is_word = data[before.end - 1].letters > 0 && data[run.start].letters > 0;
                is_near && is_word && (lines.len() < 5 || data[run.start].filled * 2 <= lines.len())
            }
        };
        // Later numbers may be longer, and grow to the left.
        let is_number = has_data(run) && data[run.clone()].iter().all(|tally| tally.letters == 0);
        let grows_left = is_number && data[run.start].filled < data[run.end - 1].filled;
        if !is_same_field {
            breaks.push(if grows_left { (before.end + run.start).div_ceil(2) } else { run.start });
        }
    }
    let starts_title = |column: usize| {
        header
            .is_none_or(|header| header.get(column - 1) == Some(&' ') && header.get(column).is_some_and(|c| *c != ' '))
    };
    let is_seam = |column: &usize| starts_title(*column) && is_seam(&data, *column, lines.len(), header.is_some());
    breaks.extend((1..data.len()).filter(is_seam));
    breaks.sort_unstable();
    breaks.dedup();
    breaks
}

/// Whether a field begins at `column` although no blank column comes before it.
fn is_seam(tallies: &[Tally], column: usize, lines: usize, has_title: bool) -> bool {
    let (before, here) = (tallies[column - 1], tallies[column]);
    let all_have = |columns: Range<usize>, count: fn(&Tally) -> usize| {
        tallies.get(columns).is_some_and(|tallies| tallies.iter().all(|tally| count(tally) == lines))
    };
    let word_after_number = column >= 3
        && all_have(column - 3..column, |tally| tally.digits)
        && all_have(column..column + 2, |tally| tally.letters);
    let after_ragged_text = here.filled == lines
        && (1..lines).contains(&before.filled)
        && before.letters > 0
        && (has_title || (lines >= 3 && here.digits == lines) || (lines >= 8 && before.filled * 4 <= lines));
    word_after_number || after_ragged_text
}
