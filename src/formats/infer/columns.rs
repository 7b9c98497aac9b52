//! The type of a column, from the texts of its sampled cells.

use std::borrow::Cow;

use super::{Answer, Question, dates};
use crate::formats::cell::{CellRules, Convention, MARKS, Readings};
use crate::map::{Field, Format};
use crate::value::spelling::{DecimalMark, plain_units};
use crate::value::{Type, Value, quoted};

/// What databases write for Null. `NA` and `None` are left out: they are also a country and an answer.
const NULL_WORDS: [&str; 3] = ["NULL", "\\N", "null"];

/// A field that has its name, and the texts of its sampled cells.
pub struct Column<'a> {
    pub field: Field,
    pub cells: Vec<Cow<'a, str>>,
}

impl Column<'_> {
    fn values(&self, null: &str) -> Vec<&str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty() && *cell != null).collect()
    }
}

/// Whether `cell` is a number or a date, and so is unlikely to be a name.
pub fn looks_like_value(cell: &str) -> bool {
    let has_reading = |readings: Readings| readings.values.iter().any(Option::is_some);
    has_reading(Readings::of_number(cell, Type::Decimal, true)) || has_reading(Readings::of_date(cell))
}

/// Fills in the `null` and the `decimal` of a file's rules, where they are open and its columns settle them.
pub fn settle(columns: &[&Column], rules: &mut CellRules) {
    if rules.null.is_empty() {
        rules.null = null_word(columns).unwrap_or_default().into();
    }
    if rules.decimal.is_some() {
        return;
    }
    let numbers: Vec<_> = columns.iter().filter_map(|column| Numbers::of(&column.values(&rules.null), rules)).collect();
    let shown = |mark: usize| numbers.iter().any(|numbers| numbers.convention.settled == Some(mark));
    rules.decimal = match (shown(0), shown(1)) {
        (false, true) => Some(DecimalMark::Comma),
        (true, false) if rules.points_may_group || numbers.iter().any(|numbers| numbers.ambiguous.is_some()) => {
            Some(DecimalMark::Point)
        }
        _ => None,
    };
}

/// The word that stands for Null. A file that also has empty cells may mean two things by the two, and one text
/// column that holds the word may mean the word.
fn null_word(columns: &[&Column]) -> Option<&'static str> {
    if columns.iter().any(|column| column.cells.iter().any(|cell| cell.is_empty())) {
        return None;
    }
    NULL_WORDS.into_iter().find(|word| {
        let holders: Vec<_> = columns.iter().filter(|column| column.cells.iter().any(|cell| cell == word)).collect();
        let is_typed = |values: Vec<&str>| !values.is_empty() && values.into_iter().all(looks_like_value);
        holders.len() > 1 || holders.iter().any(|column| is_typed(column.values(word)))
    })
}

/// A column whose every cell is a number that loses nothing by being one.
struct Numbers {
    convention: Convention,
    /// Under each mark, whether some cell has places.
    has_places: [bool; 2],
    /// The first cell with two readings, and the two.
    ambiguous: Option<(String, [Value; 2])>,
    currency: Option<char>,
}

impl Numbers {
    fn of(values: &[&str], rules: &CellRules) -> Option<Self> {
        let mut numbers =
            Self { convention: Convention::default(), has_places: [false; 2], ambiguous: None, currency: None };
        let mut may_be_code = false;
        for &text in values {
            if is_code(text) {
                return None;
            }
            match plain_units(text, DecimalMark::Point) {
                Some((_, 0)) => continue,
                Some((_, places)) if places != 3 && numbers.convention.settled == Some(0) && numbers.has_places[0] => {
                    continue;
                }
                _ => numbers.add(text, rules)?,
            }
            // 123 456 789, (171), 12- and 192.168.100.200 are numbers only among numbers that have places.
            may_be_code |= !text.starts_with(['-', '−']) && text.contains(['-', '('])
                || text.trim_matches(|letter: char| !letter.is_ascii_digit()).contains([' ', '\u{A0}'])
                || text.matches('.').count() > 1;
        }
        if let Some(mark) = MARKS.iter().position(|mark| Some(*mark) == rules.decimal) {
            if numbers.convention.settled.is_some_and(|settled| settled != mark) {
                return None;
            }
            numbers.convention.settled = Some(mark);
        }
        let has_places = numbers.convention.settled.is_some_and(|mark| numbers.has_places[mark]);
        (!values.is_empty() && !numbers.convention.is_contradicted() && (has_places || !may_be_code)).then_some(numbers)
    }

    fn add(&mut self, text: &str, rules: &CellRules) -> Option<()> {
        let readings = Readings::of_number(text, Type::Decimal, rules.points_may_group || rules.decimal.is_some());
        self.convention.observe(&readings);
        let is_long_id = |value: &Value| matches!(value, Value::Decimal(decimal) if decimal.scale() == 0);
        let is_other_currency = readings.currency.zip(self.currency).is_some_and(|(one, other)| one != other);
        if readings.values.iter().flatten().all(is_long_id) || is_other_currency {
            return None;
        }
        self.currency = self.currency.or(readings.currency);
        for (has_places, value) in self.has_places.iter_mut().zip(&readings.values) {
            *has_places |= matches!(value, Some(Value::Decimal(_)));
        }
        if let (true, None, [Some(point), Some(comma)]) = (readings.is_ambiguous(), &self.ambiguous, readings.values) {
            self.ambiguous = Some((text.into(), [point, comma]));
        }
        Some(())
    }

    fn field(&self, mark: usize, field: &Field) -> Field {
        let is_decimal = self.has_places[mark] || self.currency.is_some();
        Field { kind: Some(if is_decimal { Type::Decimal } else { Type::Integer }), ..field.clone() }
    }
}

/// Whether `text` holds something that a number would drop: `00501`, `+4420`, `1e3`, `-0` or `1.`.
fn is_code(text: &str) -> bool {
    let digits = text.trim_start_matches(|letter: char| !letter.is_ascii_digit() && !matches!(letter, '.' | ','));
    let is_negative_zero = text.starts_with('-') && !text.contains(|letter| matches!(letter, '1'..='9'));
    matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..] | [.., b'.' | b','])
        || text.contains(['+', 'e', 'E'])
        || is_negative_zero
}

/// The column's field with its type, and what is to be asked about it; the question's `field` is left empty.
/// `with_decimal` gives the port's format with that decimal mark.
pub fn type_column(
    column: &Column,
    rules: &CellRules,
    with_decimal: &dyn Fn(DecimalMark) -> Format,
) -> (Field, Option<Question>) {
    let (values, field) = (column.values(&rules.null), &column.field);
    let is_boolean = |text: &&str| text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false");
    if !values.is_empty() && values.iter().all(is_boolean) {
        return (Field { kind: Some(Type::Boolean), ..field.clone() }, None);
    }
    let Some(numbers) = Numbers::of(&values, rules) else { return dates::type_column(&values, field) };
    let ask = |text: String, answers: Vec<Answer>| (field.clone(), Some(Question { field: Vec::new(), text, answers }));
    let settled = numbers.convention.settled;
    match (&numbers.ambiguous, numbers.currency) {
        (Some((text, readings)), _) if settled.is_none() => {
            let answer = |mark: usize| Answer {
                label: format!("{} (decimal {})", readings[mark], ["point", "comma"][mark]),
                field: numbers.field(mark, field),
                format: Some(with_decimal(MARKS[mark])),
            };
            ask(format!("Which number is {} in {}?", quoted(text), field.name), vec![answer(0), answer(1)])
        }
        (_, Some(sign)) => {
            let field = numbers.field(settled.unwrap_or(0), field);
            let text = format!("Is {} a number? It would lose its {sign} sign.", field.name);
            ask(text, vec![Answer { label: format!("A number, without {sign}"), field, format: None }])
        }
        _ => (numbers.field(settled.unwrap_or(0), field), None),
    }
}
