//! Settings in words. They are read from the saved form of the map, so a new key needs no code here.

use serde::Serialize;
use serde_json::Value;

use super::{Cell, Span, code, words};
use crate::map::Parameter;

/// A line for each setting that is not at its default, but for those in `except`.
pub fn listed(value: &impl Serialize, except: &[&str]) -> Cell {
    lines(&saved(value), &[], except)
}

/// The name of an event, action, block or format, then its settings in the order of `catalogue`.
pub fn named(value: &impl Serialize, catalogue: &[Parameter], except: &[&str]) -> (String, Cell) {
    match &saved(value) {
        Value::Object(variant) if let Some((name, inner)) = variant.iter().next() => {
            (name.clone(), lines(inner, catalogue, except))
        }
        other => (in_one_line(other), Vec::new()),
    }
}

/// `OutputRecord, count 2`
pub fn phrase(value: &impl Serialize, catalogue: &[Parameter]) -> Vec<Span> {
    let (name, settings) = named(value, catalogue, &[]);
    let settings = settings.into_iter().flat_map(|line| [words(", ")].into_iter().chain(line));
    [words(name)].into_iter().chain(settings).collect()
}

fn saved(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

fn lines(value: &Value, catalogue: &[Parameter], except: &[&str]) -> Cell {
    let mut settings: Vec<_> = value.as_object().into_iter().flatten().collect();
    settings.retain(|(key, value)| !except.contains(&key.as_str()) && !value.is_null());
    settings.sort_by_key(|(key, _)| catalogue.iter().position(|known| known.name == *key).unwrap_or(usize::MAX));
    let line = |(key, value): (&String, &Value)| match (key.replace('_', " "), value) {
        (key, Value::Bool(true)) => vec![words(key)],
        (key, Value::Bool(false)) => vec![words(key + ": no")],
        // A tab or a space as a delimiter would not be seen.
        (key, Value::String(text)) if text.trim().is_empty() => vec![words(key + ": "), code(format!("{text:?}"))],
        (key, _) => vec![words(key + ": "), code(in_one_line(value))],
    };
    settings.into_iter().map(line).collect()
}

fn in_one_line(value: &Value) -> String {
    let member = |value: &Value| match value {
        Value::Array(_) => format!("({})", in_one_line(value)),
        Value::Object(members) if members.len() > 1 => format!("({})", in_one_line(value)),
        _ => in_one_line(value),
    };
    let parts: Vec<String> = match value {
        Value::String(text) => return text.clone(),
        Value::Array(items) => items.iter().map(member).collect(),
        Value::Object(members) => members.iter().map(|(key, value)| format!("{key}: {}", member(value))).collect(),
        _ => return value.to_string(),
    };
    parts.join(", ")
}
