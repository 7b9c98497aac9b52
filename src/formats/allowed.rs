//! The values that a target field's `one_of` and `pattern` allow.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use regex::Regex;

use super::header::listed;
use super::{Admission, FieldLayout, Layout};
use crate::map::{Format, Side};
use crate::value::{ErrorCode, Type, Value, ValueError, quoted};

const MOST_KEPT_PATTERNS: usize = 1000;

/// The expression that matches all of a value. The editor checks a map at each key, so each is compiled once.
pub fn compiled(pattern: &str) -> Result<Regex, regex::Error> {
    static KEPT: LazyLock<Mutex<HashMap<String, Result<Regex, regex::Error>>>> = LazyLock::new(Mutex::default);
    if let Some(known) = KEPT.lock().get(pattern) {
        return known.clone();
    }
    // Alone first, or `a)(b` would pass.
    let (compiled, mut kept) = (Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$"))), KEPT.lock());
    if kept.len() == MOST_KEPT_PATTERNS {
        kept.clear();
    }
    kept.entry(pattern.into()).or_insert(compiled).clone()
}

fn has_rule(field: &FieldLayout) -> bool {
    !field.one_of.is_empty() || !field.pattern.is_empty()
}

pub fn problem(field: &FieldLayout, side: Side) -> Option<String> {
    if side == Side::Source || field.pattern.is_empty() {
        return (side == Side::Source && has_rule(field)).then(|| "`one_of` and `pattern` belong in a target".into());
    }
    let error = compiled(&field.pattern).err()?.to_string();
    let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
    Some(format!("the `pattern` is not a regular expression: {cause}"))
}

struct Rule {
    codes: HashSet<String>,
    /// The codes of a field of numbers, in which 1.50 is 1.5.
    numbers: Vec<Value>,
    pattern: Option<Regex>,
}

impl Rule {
    fn of(field: &FieldLayout) -> Option<Self> {
        let number =
            |code: &String| Value::from(code.as_str()).convert(field.kind.filter(|kind| kind.is_number())?).ok();
        has_rule(field).then(|| Self {
            codes: field.one_of.iter().cloned().collect(),
            numbers: field.one_of.iter().filter_map(number).collect(),
            pattern: Some(&field.pattern).filter(|pattern| !pattern.is_empty()).and_then(|own| compiled(own).ok()),
        })
    }

    fn admit(&self, field: &FieldLayout, value: &Value) -> Result<(), ValueError> {
        let text: Cow<str> = match value {
            Value::Text(text) => text.as_str().into(),
            _ => field.shown(value).into(),
        };
        let is_listed = || {
            self.codes.contains(&*text) || (value.kind().is_some_and(Type::is_number) && self.numbers.contains(value))
        };
        let cause = match &self.pattern {
            _ if !self.codes.is_empty() && !is_listed() => format!("is not one of {}", listed(field.one_of.iter())),
            Some(pattern) if !pattern.is_match(&text) => format!("does not match the pattern {}", field.pattern),
            _ => return Ok(()),
        };
        Err(ValueError::new(ErrorCode::RefusedWrite, format!("{} {cause}", quoted(&text))))
    }
}

/// Adds the fields' rules to what the format itself admits.
pub fn admission(format: &Format, layout: &Arc<Layout>, of_format: Option<Admission>) -> Option<Admission> {
    if !layout.records.iter().flat_map(|record| &record.fields).any(has_rule) {
        return of_format;
    }
    let writes_empty_text = match format {
        Format::Xml(settings) => !settings.omit_empty,
        Format::Json(_) | Format::JsonLines(_) | Format::Database(_) => true,
        _ => false,
    };
    let rules: Vec<Vec<_>> = layout.records.iter().map(|record| record.fields.iter().map(Rule::of).collect()).collect();
    let layout = Arc::clone(layout);
    Some(Box::new(move |record, field, value| {
        if let Some(rule) = &rules[record][field]
            && !(if writes_empty_text { value.is_null() } else { value.is_empty() })
        {
            rule.admit(&layout.records[record].fields[field], value)?;
        }
        of_format.iter().try_for_each(|admit| admit(record, field, value))
    }))
}
