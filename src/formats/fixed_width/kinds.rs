//! What a sample's lines show of a file's shape: its header, its record types, and its record length.

use indexmap::IndexMap;

use super::breaks::{Columns, runs, tallies};
use super::header::is_rule;
use crate::formats::header::HEADER_ROWS;

const MAX_RECORD_TYPES: usize = 20;
const MAX_TAG: usize = 4;
/// The header is judged by this many lines below it.
const JUDGED_LINES: usize = 200;

/// Which line names the columns, if any does.
pub fn header_index(texts: &[&str], lines: &[Columns]) -> Option<usize> {
    let is_names = |text: &str| {
        let mut words = text.split_whitespace();
        text.split_whitespace().count() > 1
            && text.contains(char::is_alphabetic)
            && words.all(|word| !word.starts_with(|letter: char| letter.is_ascii_digit()) && !word.contains("00"))
    };
    let is_ruled = |index: usize| texts.get(index + 1).is_some_and(|next| is_rule(next));
    // How many columns it names, and how many of them hold only numbers or dates.
    let named = |index: usize| {
        let below = lines[index + 1 + usize::from(is_ruled(index))..].iter().take(JUDGED_LINES);
        let below: Vec<&Columns> = below.collect();
        let (data, all) = (tallies(&below), tallies(&[&below[..], &[&lines[index]]].concat()));
        let (mut count, mut typed) = (0, 0);
        // Where the fields touch, only the names show the columns.
        let (words, shared) = (runs(&tallies(&[&lines[index]])), runs(&all));
        let is_spread = texts[index].trim().contains("  ") && words.last().is_some_and(|last| last.end * 2 > all.len());
        for run in if is_spread && words.len() >= 2 * shared.len() { words } else { shared } {
            let title = || lines[index].iter().take(run.end).skip(run.start);
            let cells = || data.iter().take(run.end).skip(run.start);
            let has_title = title().any(|letter| *letter != ' ');
            let lines_with_digits =
                below.iter().filter(|line| line.iter().take(run.end).skip(run.start).any(char::is_ascii_digit));
            let is_typed = cells().any(|tally| tally.digits > 0)
                && (cells().all(|tally| tally.letters == 0) || lines_with_digits.count() == below.len());
            count += usize::from(has_title);
            typed += usize::from(has_title && is_typed && !title().any(char::is_ascii_digit));
        }
        (count, typed, runs(&data).len())
    };
    (0..texts.len().min(HEADER_ROWS))
        .filter(|index| is_names(texts[*index]))
        .filter_map(|index| {
            let (count, typed, columns) = named(index);
            // Titles are few, and shorter than the table.
            let are_titles = || {
                let shortest = texts[index..].iter().take(5).map(|text| text.trim_end().len()).min().unwrap_or(0);
                let is_title =
                    |text: &&str| is_rule(text) || !text.trim().contains("  ") || text.trim().len() < shortest;
                index <= 10 && texts[..index].iter().all(is_title)
            };
            let is_header = count > 1 && (is_ruled(index) || (typed > 0 && count * 2 > columns));
            (is_header && are_titles()).then_some((is_ruled(index), typed, count, std::cmp::Reverse(index)))
        })
        .max()
        .map(|(.., index)| index.0)
}

pub type Types<'a> = IndexMap<String, Vec<&'a Columns>>;

fn grouped(lines: &[Columns], length: usize) -> Option<Types<'_>> {
    let mut types = Types::new();
    for line in lines {
        let tag = line.get(..length).filter(|tag| tag.iter().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit()))?;
        types.entry(tag.iter().collect()).or_default().push(line);
        if types.len() > MAX_RECORD_TYPES {
            return None;
        }
    }
    Some(types)
}

/// Whether two groups of lines have different fields, and not just different values.
fn are_unlike(one: &[&Columns], other: &[&Columns], tag: usize) -> bool {
    let columns = tallies(one).into_iter().zip(tallies(other)).skip(tag);
    let clash = |digits: usize, of: &[&Columns], other_digits: usize| digits == of.len() && other_digits == 0;
    let clashes = columns.filter(|(a, b)| {
        (clash(a.digits, one, b.digits) && b.letters > 0) || (clash(b.digits, other, a.digits) && a.letters > 0)
    });
    let length = |lines: &[&Columns]| lines.iter().all(|line| line.len() == lines[0].len()).then_some(lines[0].len());
    let filled = |lines: &[&Columns]| runs(&tallies(lines)).last().map_or(0, |run| run.end);
    let (reach, other_reach) = (filled(one), filled(other));
    clashes.count() >= 3
        || (one.len() + other.len() > 2 && length(one).zip(length(other)).is_some_and(|(a, b)| a.abs_diff(b) > 3))
        || reach.min(other_reach) * 2 < reach.max(other_reach)
}

/// The lines of each tag, in the order of their first lines, where their starts plainly tell record types apart.
pub fn record_types(lines: &[Columns]) -> Option<Types<'_>> {
    // Lines that share their blank columns are one table, however they begin.
    let all = tallies(&lines.iter().collect::<Vec<_>>());
    let shared = runs(&all).into_iter().filter(|run| all[run.clone()].iter().any(|tally| tally.filled == lines.len()));
    if shared.filter(|run| run.start > MAX_TAG + 1).count() > 1 {
        return None;
    }
    let mut best: Option<Types> = None;
    for length in 1..=MAX_TAG {
        let Some(types) = grouped(lines, length) else { break };
        let groups: Vec<&[&Columns]> = types.values().map(|lines| &lines[..lines.len().min(JUDGED_LINES)]).collect();
        let pairs = (0..groups.len()).flat_map(|one| (0..one).map(move |other| (one, other)));
        let alike = pairs.clone().filter(|(one, other)| !are_unlike(groups[*one], groups[*other], length)).count();
        let is_better = match &best {
            None => types.len() > 1 && (types.len() < lines.len() || lines.len() <= 4) && alike * 3 <= pairs.count(),
            Some(best) if best.len() == types.len() => {
                types.keys().all(|tag| tag.bytes().all(|byte| byte.is_ascii_uppercase()))
            }
            Some(_) => types.len() < lines.len() && alike == 0,
        };
        if is_better {
            best = Some(types);
        }
    }
    best
}

/// The length at which a text with no line ends repeats its pattern of digits, letters and blanks.
pub fn record_length(text: &[char], is_whole: bool) -> Option<usize> {
    const LOOKED_AT: usize = 20_000;
    let class = |letter: &char| (letter.is_ascii_digit(), *letter == ' ');
    let classes: Vec<_> = text.iter().take(LOOKED_AT).map(class).collect();
    let likeness = |length: usize| {
        let same = classes.iter().zip(&classes[length..]).filter(|(a, b)| a == b).count();
        (same * 100 / (classes.len() - length), length)
    };
    let lengths = (4..=(classes.len() / 3).min(1024)).filter(|length| !is_whole || text.len().is_multiple_of(*length));
    let scores: Vec<_> = lengths.map(likeness).collect();
    let best = scores.iter().map(|(score, _)| *score).max().filter(|best| *best >= 80)?;
    // Multiples of the length score about as well.
    scores.into_iter().find(|(score, _)| score + 8 >= best).map(|(_, length)| length)
}
