//! A fixed-width file's settings and records, from its first lines.

use std::path::Path;

use super::breaks::{self, Columns, runs, tallies};
use super::header::is_rule;
use super::lines::{self, Lines, START, first_line};
use super::{Measure, cell_rules, kinds, nacha};
use crate::formats::ReadError;
use crate::formats::infer::{self, Column, Draft, Inferred, Names, SAMPLE_BYTES, Watch, usable_name};
use crate::formats::text::TextInput;
use crate::map::{Field, FixedWidth, Format, Record, WidthUnit};
use crate::value::spelling::DecimalMark;

/// A longer line is not a record that anyone lays out by hand.
const MAX_COLUMNS: usize = 1 << 16;

struct Sample<'a> {
    texts: Vec<&'a str>,
    columns: Vec<Columns>,
    measure: Measure,
}

impl<'a> Sample<'a> {
    fn of(input: &'a TextInput, mut lines: Lines) -> Result<Self, ReadError> {
        input.check_bytes(0, 1)?;
        let (first, is_only) = first_line(input.text());
        if nacha::is_nacha(first) {
            lines.unbroken = Some(nacha::LENGTH);
        } else if is_only {
            lines.unbroken =
                kinds::record_length(&lines.measure.columns(first).collect::<Columns>(), !input.has_more());
        }
        let texts: Vec<&str> = lines.starting(input, START).map(|line| &input.text()[line.range]).collect();
        if texts.is_empty() || texts.iter().any(|text| text.len() > MAX_COLUMNS) {
            let why = format!("the file has no lines of up to {MAX_COLUMNS} characters to learn its columns from");
            return Err(ReadError::Whole(why));
        }
        let columns = texts.iter().map(|text| lines.measure.columns(text).collect()).collect();
        Ok(Self { texts, columns, measure: lines.measure })
    }

    fn is_nacha(&self) -> bool {
        nacha::is_nacha(self.texts[0])
    }

    /// The header's line and the lines of the records.
    fn table(&self) -> (Option<usize>, Vec<usize>) {
        let header = kinds::header_index(&self.texts, &self.columns);
        let is_record = |index: &usize| {
            let text = self.texts[*index];
            header.is_none_or(|header| *index > header && text != self.texts[header] && !is_rule(text))
        };
        (header, (0..self.texts.len()).filter(is_record).collect())
    }

    fn columns_of(&self, lines: &[usize]) -> Vec<&Columns> {
        lines.iter().map(|index| &self.columns[*index]).collect()
    }

    /// A field from each of `breaks` to the next, named by `header` if there is one.
    fn fields(&self, lines: &[usize], breaks: &[usize], header: Option<usize>) -> Vec<Column<'a>> {
        let mut lengths = lines.iter().map(|index| self.columns[*index].len());
        let last = breaks.last().copied().unwrap_or(0);
        // Where lines end with their text, a later one may be longer than any of these.
        let length = lengths.next().filter(|first| *first > last && lengths.all(|other| other == *first));
        let starts = || std::iter::once(0).chain(breaks.iter().copied());
        let ends = breaks.iter().copied().map(Some).chain([length]);
        let mut rests: Vec<&str> = header.iter().chain(lines).map(|index| self.texts[*index]).collect();
        let mut names = Names::default();
        let column = |(number, (start, end)): (usize, (usize, Option<usize>))| {
            let width = end.map(|end| end - start);
            let mut cells = rests.iter_mut().map(|rest| {
                let cell;
                (cell, *rest) = rest.split_at(width.map_or(rest.len(), |width| self.measure.take(rest, width).0));
                cell.trim_matches(' ')
            });
            let title = header.and_then(|_| cells.next()).unwrap_or_default();
            let name = names.unique(if title.is_empty() { format!("field{}", number + 1) } else { usable_name(title) });
            let path = if name == title { String::new() } else { title.into() };
            Column { field: Field { path, width, ..Field::new(name) }, cells: cells.map(Into::into).collect() }
        };
        starts().zip(ends).enumerate().map(column).collect()
    }

    fn one_record(&self, header: Option<usize>, lines: &[usize]) -> Draft<'a> {
        let rule = header.map(|header| header + 1).filter(|below| self.texts.get(*below).is_some_and(|t| is_rule(t)));
        let ruled = rule.map(|rule| runs(&tallies(&[&self.columns[rule]]))).filter(|runs| runs.len() > 1);
        let breaks = match ruled {
            Some(runs) => runs[1..].iter().map(|run| run.start).collect(),
            None => breaks::find(&self.columns_of(lines), header.map(|header| &self.columns[header])),
        };
        Draft { record: Record::new("Row", Vec::new()), parent: None, columns: self.fields(lines, &breaks, header) }
    }

    fn several_records(&self) -> Option<Vec<Draft<'a>>> {
        let types = kinds::record_types(&self.columns)?;
        let type_of = |text: &&str| types.keys().position(|tag| text.starts_with(tag));
        let sequence: Vec<usize> = self.texts.iter().map(type_of).collect::<Option<_>>()?;
        let parents = infer::nest(&sequence, types.len());
        let draft = |(number, (tag, columns)): (usize, (&String, &Vec<&Columns>))| {
            let lines: Vec<usize> = (0..sequence.len()).filter(|index| sequence[*index] == number).collect();
            let mut breaks = breaks::find(columns, None);
            let is_gap =
                |column: usize| columns.iter().all(|line| line.get(column).is_none_or(|letter| *letter == ' '));
            breaks.retain(|column| *column > tag.len());
            if !is_gap(tag.len()) {
                breaks.insert(0, tag.len());
            }
            let mut columns = self.fields(&lines, &breaks, None);
            columns[0] = Column { field: Field { name: "tag".into(), ..columns[0].field.clone() }, cells: Vec::new() };
            let name = if tag.starts_with(char::is_alphabetic) { tag.clone() } else { format!("R{tag}") };
            Draft {
                record: Record { tag: tag.clone(), ..Record::new(name, Vec::new()) },
                parent: parents[number],
                columns,
            }
        };
        Some(types.iter().enumerate().map(draft).collect())
    }

    /// Whether the lines have one length in bytes, and not in characters.
    fn is_laid_out_in_bytes(&self) -> bool {
        self.texts.iter().all(|text| text.len() == self.texts[0].len())
            && self.columns.iter().any(|line| line.len() != self.columns[0].len())
    }
}

pub fn infer(path: &Path, given: &FixedWidth, watch: &Watch) -> Result<Inferred, ReadError> {
    let (input, lines) = lines::open(path, given, SAMPLE_BYTES)?;
    let sample = Sample::of(&input, lines)?;
    if given.unit == WidthUnit::Characters && given.encoding.is_empty() && sample.is_laid_out_in_bytes() {
        return infer(path, &FixedWidth { unit: WidthUnit::Bytes, ..given.clone() }, watch);
    }
    if sample.is_nacha() {
        let records = nacha::records(&sample.texts);
        return Ok(Inferred { format: Format::FixedWidth(given.clone()), records, questions: Vec::new() });
    }
    let (header, lines) = match sample.table() {
        (None, lines) if given.header => (Some(0), lines[1..].to_vec()),
        found => found,
    };
    let drafts = header.is_none().then(|| sample.several_records()).flatten();
    let drafts = drafts.unwrap_or_else(|| vec![sample.one_record(header, &lines)]);
    Ok(infer::with_outliers(drafts, path, watch, |drafts| conclude(drafts, given, header.is_some())))
}

fn conclude(drafts: &[Draft], given: &FixedWidth, header: bool) -> Inferred {
    let mut rules = cell_rules(given);
    infer::settle(&drafts.iter().flat_map(|draft| &draft.columns).collect::<Vec<_>>(), &mut rules);
    rules.null.clear();
    let format = |mark: Option<DecimalMark>| {
        let decimal = mark.map(DecimalMark::as_char);
        Format::FixedWidth(FixedWidth { header, decimal, ..given.clone() })
    };
    let (records, questions) =
        infer::finish_drafts(drafts, &|column| infer::type_column(column, &rules, &|mark| format(Some(mark))));
    Inferred { format: format(rules.decimal), records, questions }
}

/// Whether a text file that could also be a delimited one has its fields in columns.
pub fn is_fixed_width(path: &Path) -> bool {
    // Only the columns matter here, and any encoding of one byte a character shows them.
    let open = |encoding: &str| {
        let settings = FixedWidth { encoding: encoding.into(), ..FixedWidth::default() };
        lines::open(path, &settings, 0).ok().filter(|(input, _)| input.check_bytes(0, 1).is_ok())
    };
    let Some((input, lines)) = open("").or_else(|| open("windows-1252")) else { return false };
    let Ok(sample) = Sample::of(&input, lines) else { return false };
    let (header, lines) = sample.table();
    let holds = |index: &usize, delimiter: char| sample.texts[*index].contains(delimiter);
    // Commas are also in names and amounts, where they are not in the header, or come with padding.
    let is_padded = |index: &usize| sample.texts[*index].trim().contains("  ");
    let is_delimited = [',', ';', '\t', '|'].into_iter().any(|delimiter| {
        let is_common = lines.iter().filter(|index| holds(index, delimiter)).count() * 10 > lines.len() * 8;
        let is_in_values = match header {
            Some(header) => !holds(&header, delimiter),
            None => {
                let is_in_value = |index: &usize| {
                    let (first, rest) = sample.texts[*index].split_once(delimiter).unwrap_or_default();
                    let is_name = rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
                    first.trim().contains("  ") || (is_name && !rest.contains(delimiter))
                };
                lines.iter().all(is_padded) && lines.iter().filter(|index| is_in_value(index)).count() * 2 > lines.len()
            }
        };
        is_common && !(delimiter == ',' && is_in_values)
    });
    let has_columns = || {
        let has_one_length =
            lines.len() > 2 && sample.columns_of(&lines).windows(2).all(|two| two[0].len() == two[1].len());
        (header.iter().chain(&lines).any(is_padded) || (has_one_length && sample.texts[0].len() > 24))
            && (sample.several_records().is_some() || sample.one_record(header, &lines).columns.len() > 1)
    };
    sample.is_nacha() || (!is_delimited && has_columns())
}
