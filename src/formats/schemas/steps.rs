//! An item's `path` as the steps that lead to it from its record.

use crate::map::{Format, Item};

/// The step of an element's own text, and of a value in an array.
pub const OWN_VALUE: &str = ".";

/// None for `.`, and one in a format whose paths do not nest.
pub fn steps_of(format: &Format, item: &Item) -> Vec<String> {
    let path = match item {
        Item::Record(record) => &record.path,
        Item::Field(field) => &field.path,
    };
    let path = if path.is_empty() { item.name() } else { path };
    match format {
        Format::Xml(_) | Format::Json(_) | Format::JsonLines(_) => {
            path.split('/').filter(|step| *step != OWN_VALUE).map(String::from).collect()
        }
        _ => vec![path.into()],
    }
}

pub fn path_of<'a>(steps: impl IntoIterator<Item = &'a str>) -> String {
    let steps: Vec<_> = steps.into_iter().filter(|step| *step != OWN_VALUE).collect();
    if steps.is_empty() { OWN_VALUE.into() } else { steps.join("/") }
}

/// An XML step without its prefix and its `@`.
pub fn local_name<'a>(format: &Format, step: &'a str) -> &'a str {
    match format {
        Format::Xml(_) => step.rsplit([':', '@']).next().unwrap_or(step),
        _ => step,
    }
}
