//! Turns a JSON value into a field's value.

use std::sync::Arc;

use super::scan::{Kind, Token};
use crate::formats::cell::{CellReader, CellRules, Unsettled};
use crate::formats::{Batch, FieldLayout};
use crate::value::{Text, Type, Value, quoted};

pub struct FieldReader {
    /// The number of its slot within its record.
    pub slot: usize,
    index: usize,
    is_raw: bool,
    /// A string is the value as it stands, even an empty one.
    takes_any_string: bool,
    is_boolean: bool,
    /// A missing key or a null is Null, and no fault.
    takes_null: bool,
    /// Strings hold values as people type them, where a number has one reading.
    strings: CellReader,
    numbers: CellReader,
}

impl FieldReader {
    pub fn new(field: &FieldLayout, index: usize, slot: usize) -> Self {
        Self {
            slot,
            index,
            is_raw: field.raw,
            takes_any_string: field.kind.is_none_or(|kind| kind == Type::Text) && field.on_empty.is_null(),
            is_boolean: field.kind == Some(Type::Boolean),
            takes_null: field.on_empty.is_null() && !field.required,
            strings: CellReader::new(field, index, &CellRules::default()),
            numbers: CellReader::for_exact(field, index),
        }
    }

    /// Adds the value of `token` to `batch`, with a fault if it is bad.
    #[inline(always)]
    pub fn push(
        &mut self,
        token: Token,
        text: &Arc<String>,
        spare: &mut String,
        batch: &mut Batch,
    ) -> Result<(), Unsettled> {
        match token.kind {
            Kind::Absent | Kind::Null if self.takes_null => batch.values.push(Value::Null),
            Kind::String if self.takes_any_string && !self.is_raw => {
                batch.values.push(Value::Text(Text::slice_of(text, token.inside())));
            }
            Kind::Number => return self.numbers.push_slice(text, token.range(), batch),
            _ => return self.push_uncommon(token, text, spare, batch),
        }
        Ok(())
    }

    #[inline(never)]
    fn push_uncommon(
        &mut self,
        token: Token,
        text: &Arc<String>,
        spare: &mut String,
        batch: &mut Batch,
    ) -> Result<(), Unsettled> {
        let json = &text[token.range()];
        let trouble = match token.kind {
            Kind::Absent | Kind::Null => return self.strings.push("", batch),
            Kind::Boolean if self.is_boolean => {
                batch.values.push(Value::Boolean(json == "true"));
                return Ok(());
            }
            _ if self.is_raw => return self.numbers.push_slice(text, token.range(), batch),
            Kind::Boolean | Kind::Number => return self.numbers.push(json, batch),
            Kind::String => return self.strings.push_slice(text, token.inside(), batch),
            Kind::Escaped => match token.string(text, spare) {
                Some(string) => return self.strings.push(string, batch),
                None => "holds half of a surrogate pair, which is no character".into(),
            },
            Kind::Object | Kind::Array => format!("is {}", token.kind.described()),
        };
        let shown = if token.kind == Kind::Escaped { &text[token.inside()] } else { json };
        batch.add_fault(Some(self.index), format!("{} {trouble}; a `raw` field can keep it", quoted(shown)));
        batch.values.push(json.into());
        Ok(())
    }

    /// Shows a value to the column's convention.
    pub fn observe(&mut self, token: Token, text: &str, spare: &mut String) {
        if matches!(token.kind, Kind::String | Kind::Escaped) {
            self.strings.observe(token.string(text, spare).unwrap_or_default());
        }
    }
}
