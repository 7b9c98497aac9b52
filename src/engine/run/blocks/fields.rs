//! Makes the fields that a block computes, looks up or converts.

use super::build::Builder;
use crate::engine::blocks::{FieldRule, Fill};
use crate::engine::output::conform;
use crate::engine::plan::Script;
use crate::engine::run::Flow;
use crate::formats::FieldLayout;
use crate::script::{Host, Interrupt};
use crate::value::{ErrorCode, Type, Value, ValueError};

impl<'a> Builder<'_, 'a> {
    /// A value that a dictionary or a parser refuses stays as it is, and makes its record a bad one.
    pub(super) fn field(&mut self, index: usize, rule: &'a FieldRule) -> Flow {
        let mut value = match &rule.fill {
            Fill::Input(slot) => self.run.input(*slot)?,
            Fill::Constant(value) => value.clone(),
            Fill::Script(script) => self.field_value(script)?,
        };
        let mut change = || {
            if let Some(dictionary) = rule.dictionary {
                value = self.run.lookup(dictionary, &value)?;
            }
            if let Some(parser) = rule.parser {
                value = self.parse(parser, &value)?;
            }
            if rule.is_required && value.is_null() {
                return Err(ValueError::new(ErrorCode::BadValue, "the field is required, and its value is Null").into());
            }
            Ok(())
        };
        match change() {
            Err(Interrupt::Error(error)) => self.out.fault(Some(index), error),
            other => other?,
        }
        self.out.value(&value);
        Ok(())
    }

    pub(super) fn field_value(&mut self, script: &'a Script) -> Flow<Value> {
        match self.run.value(script)? {
            Value::Array(_) => Err(self.run.blame(script, ValueError::bad_argument("a field cannot hold an array"))),
            value => Ok(value),
        }
    }

    fn parse(&mut self, parser: usize, value: &Value) -> Flow<Value> {
        let field = &self.plan.parsers[parser];
        let is_temporal = |kind: Option<Type>| kind.is_some_and(Type::is_temporal);
        // A date's mask reads a number such as 20260131 too.
        let is_read = matches!(value, Value::Text(_) | Value::Null)
            || (field.mask.is_some() && is_temporal(field.kind) && !is_temporal(value.kind()));
        match field.kind {
            Some(Type::Text) if field.mask.is_some() || field.scale.is_some() => {
                let value = conform(field, value.clone())?;
                Ok(if value.is_null() { value } else { field.shown(&value).into() })
            }
            _ if is_read => {
                self.cell.clear();
                let text = value.to_text()?;
                self.readers[parser].observe(&text);
                if let Err(unsettled) = self.readers[parser].push(&text, &mut self.cell) {
                    let place =
                        self.run.visited.map(|record| self.run.seen[record].instance.place()).unwrap_or_default();
                    return Err(self.fail(format!("{place}: block {}, {}", self.name(), unsettled.0)));
                }
                self.cell
                    .faults
                    .pop()
                    .map_or_else(|| Ok(self.cell.values.pop().unwrap_or_default()), |fault| Err(fault.error.into()))
            }
            _ if field.mask.is_none() => Ok(conform(field, value.clone())?),
            _ => Ok(conform(&FieldLayout { mask: None, ..field.clone() }, value.clone())?),
        }
    }
}
