//! Where the fields of one record type begin, from the columns of its lines.

use std::ops::Range;

use super::seams;

/// A line with one character for each column.
pub type Columns = Vec<char>;

/// How many lines hold what in one column.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub digits: usize,
    pub zeros: usize,
    pub letters: usize,
    pub capitals: usize,
    pub filled: usize,
}

pub fn tallies(lines: &[&Columns]) -> Vec<Tally> {
    let mut tallies = vec![Tally::default(); lines.iter().map(|line| line.len()).max().unwrap_or(0)];
    for (tally, letter) in lines.iter().flat_map(|line| line.iter().enumerate()) {
        let tally = &mut tallies[tally];
        tally.digits += usize::from(letter.is_ascii_digit());
        tally.zeros += usize::from(*letter == '0');
        tally.capitals += usize::from(letter.is_uppercase());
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
    let seams = seams::find(lines, &data);
    match header {
        None => breaks.extend(seams),
        Some(header) => {
            let titles = self::runs(&tallies(&[header]));
            let between = |pair: &[Range<usize>]| {
                let (gap, next) = (pair[0].end..=pair[1].start, pair[1].start);
                let is_full = |column: usize| data[column].filled == lines.len();
                // One space may lie between the words of one name.
                let by_title =
                    is_full(next) && (next > pair[0].end + 1 || seams::follows_text(&data, next, lines.len()));
                let seam = seams.iter().copied().rfind(|seam| gap.contains(seam)).or(by_title.then_some(next));
                seam.filter(|_| !breaks.iter().any(|known| gap.contains(known)))
            };
            breaks.extend(titles.windows(2).filter_map(between).collect::<Vec<_>>());
        }
    }
    breaks.sort_unstable();
    breaks.dedup();
    breaks
}
