//! Columns of dates and times, and the masks that spell them.

use super::{Answer, Question};
use crate::formats::cell::{Convention, ORDERS, Readings};
use crate::map::Field;
use crate::value::mask::Mask;
use crate::value::spelling::{DateOrder, DecimalMark, iso_date, iso_temporal};
use crate::value::{Type, Value, quoted};

/// Masks are drawn from, and compared on, this many cells. The one chosen must then read them all.
const MODEL_CELLS: usize = 100;

pub fn type_column(values: &[&str], field: &Field) -> (Field, Option<Question>) {
    let Some(first) = values.first() else { return (field.clone(), None) };
    let ask = |text: &str, fields: Vec<Field>| {
        let answer = |field: Field| {
            let date = Mask::parse(&field.format).and_then(|mask| mask.read(text, DecimalMark::Point)).ok()?;
            Some(Answer { label: format!("{date} ({})", field.format), field, format: None })
        };
        let answers: Vec<_> = fields.into_iter().filter_map(answer).collect();
        let text = format!("Which date is {} in {}?", quoted(text), field.name);
        (field.clone(), (!answers.is_empty()).then_some(Question { field: Vec::new(), text, answers }))
    };
    if values.iter().all(|text| iso_date(text).is_some()) {
        return (Field { kind: Some(Type::Date), ..field.clone() }, None);
    }
    let (mut convention, mut ambiguous, mut all) = (Convention::default(), None, Vec::new());
    for &text in values {
        let readings = Readings::of_date(text);
        if !readings.values.iter().flatten().any(|value| is_plausible(text, value)) {
            return ask(first, with_short_years(values, field));
        }
        convention.observe(&readings);
        ambiguous = ambiguous.or(readings.is_ambiguous().then_some(text));
        all.push(readings);
    }
    let typed = |order: usize| {
        let dates: Vec<&Value> = all.iter().map(|readings| readings.values[order].as_ref()).collect::<Option<_>>()?;
        let kind = dates[0].kind().filter(|kind| dates.iter().all(|date| date.kind() == Some(*kind)))?;
        let format = best_mask(values, &dates, ORDERS[order]).unwrap_or_default();
        Some(Field { kind: Some(kind), format, ..field.clone() })
    };
    match (convention.settled, ambiguous) {
        (None, Some(text)) => ask(text, (0..ORDERS.len()).filter_map(typed).collect()),
        (order, _) => (typed(order.unwrap_or(0)).unwrap_or_else(|| field.clone()), None),
    }
}

/// `1-2-3456` is a code, `20260131` may be one, and `12:30` may be a score or minutes and seconds.
fn is_plausible(text: &str, value: &Value) -> bool {
    let year = match value {
        Value::Date(date) => date.year(),
        Value::DateTime(moment) => moment.local.year(),
        _ => return text.matches(':').count() == 2 || text.contains(['m', 'M']),
    };
    matches!(year, 1 | 1700..=2200 | 9999) && !text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The mask that reads every cell as its date, and writes most of them as they stand. None is needed for ISO.
fn best_mask(texts: &[&str], dates: &[&Value], order: DateOrder) -> Option<String> {
    let cells = || texts.iter().zip(dates);
    if cells().take(MODEL_CELLS).all(|(text, date)| date.to_string() == *text) {
        return None;
    }
    let mut masks: Vec<String> = texts.iter().take(MODEL_CELLS).filter_map(|text| mask_of(text, order)).collect();
    masks.sort();
    masks.dedup();
    let likeness = |mask: &Mask| {
        let is_same = |(text, date): &(&&str, &&Value)| {
            let mut written = Vec::new();
            mask.write(date, DecimalMark::Point, &mut written);
            written == text.as_bytes()
        };
        (cells().take(MODEL_CELLS).filter(is_same).count(), mask.as_str().matches("dd").count())
    };
    let mask = masks.iter().filter_map(|mask| Mask::parse(mask).ok()).max_by_key(likeness)?;
    let read = |text: &str| mask.read(text, DecimalMark::Point).ok().or_else(|| iso_temporal(text));
    cells().all(|(text, date)| read(text).as_ref() == Some(date)).then(|| mask.as_str().into())
}

/// The mask that `text` seems to follow. It is only a candidate, which must prove itself on the cells.
fn mask_of(text: &str, order: DateOrder) -> Option<String> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let runs = text.as_bytes().chunk_by(|a, b| class(a) == class(b)).map(|run| std::str::from_utf8(run).ok());
    let runs: Vec<&str> = runs.collect::<Option<_>>()?;
    let is_month = |run: &str| order.read(&format!("1 {run} 2000")).is_some() && run.starts_with(char::is_alphabetic);
    let clock = runs.iter().position(|run| *run == ":").map_or(runs.len(), |colon| colon.saturating_sub(1));
    let mut units = match () {
        () if runs.iter().any(|run| is_month(run)) => "d",
        () if runs[0].len() == 4 || order == DateOrder::MonthFirst => "md",
        () => "dm",
    }
    .chars();
    let (mut clock_units, mut mask) = ("hnsf".chars(), String::new());
    for (index, run) in runs.iter().enumerate() {
        mask += &match *run {
            _ if run.starts_with(|letter: char| letter.is_ascii_digit()) => match run.len() {
                length if index >= clock => clock_units.next()?.to_string().repeat(length),
                4 => "yyyy".into(),
                length => units.next()?.to_string().repeat(length),
            },
            "AM" | "PM" => "AM/PM".into(),
            "am" | "pm" => "am/pm".into(),
            "T" => "T".into(),
            _ if is_month(run) => "m".repeat(run.len().min(4)),
            _ if run.starts_with(char::is_alphabetic) => (index == 0).then(|| "d".repeat(run.len().min(4)))?,
            _ => (*run).into(),
        };
    }
    Some(mask)
}

/// The field under each mask with a two-digit year that reads every cell. Only the user can vouch for the century.
fn with_short_years(values: &[&str], field: &Field) -> Vec<Field> {
    let Some(mark) = values[0].chars().find(|letter| matches!(letter, '/' | '.' | '-' | ' ')) else {
        return Vec::new();
    };
    let reads_all = |format: &String| {
        Mask::parse(format).is_ok_and(|mask| values.iter().all(|text| mask.read(text, DecimalMark::Point).is_ok()))
    };
    let formats = ["dd/mm/yy", "mm/dd/yy", "yy/mm/dd", "dd/mmm/yy"].map(|mask| mask.replace('/', &mark.to_string()));
    formats
        .into_iter()
        .filter(reads_all)
        .map(|format| Field { kind: Some(Type::Date), format, ..field.clone() })
        .collect()
}
