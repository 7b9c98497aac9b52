//! The part of a plan that fills targets by pulling, and the scripts around a record's or a field's mapping.

use super::plan::{Script, WritingId};
use super::schema::RecordId;
use crate::script::{Host, Interrupt};
use crate::value::Value;

/// An index into the plan's datasets.
pub(super) type DatasetId = usize;

/// A record of a target that has a `linked` one.
#[derive(Debug)]
pub(super) struct Dataset {
    pub record: RecordId,
    pub writing: WritingId,
    pub on_start: Option<Script>,
    pub after_detail: Option<Script>,
    pub on_end: Option<Script>,
    /// The fields that `after_detail` assigns, when the row is written already.
    pub amended: Vec<usize>,
    pub children: Vec<DatasetId>,
    /// With none, it is mapped once.
    pub link: Option<RecordId>,
    /// It alone, or for a master it and the descendants down to the linked one, whose loop is theirs too. Each of
    /// those starts its parent anew with `ProcessMasterRecord`.
    pub levels: Vec<DatasetId>,
}

/// What runs around a record's fields, whoever writes it.
#[derive(Debug, Default)]
pub(super) struct RecordScripts {
    pub before: Option<Script>,
    pub after: Option<Script>,
    /// The fields that `after` assigns. They must meet their rules only after it.
    pub assigned: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct FieldScripts {
    pub before: Option<Script>,
    pub value: Option<Script>,
    pub after: Option<Script>,
}

impl FieldScripts {
    pub fn all(&self) -> impl Iterator<Item = &Script> {
        [&self.before, &self.value, &self.after].into_iter().flatten()
    }

    /// What they leave in the variable `Value`.
    #[inline]
    pub fn run<'a, H: Host<'a>>(
        &'a self,
        host: &mut H,
        mut run: impl FnMut(&mut H, &'a Script) -> Result<Value, Interrupt>,
    ) -> Result<Value, Interrupt> {
        *host.machine_mut().value_mut() = Value::Null;
        if let Some(before) = &self.before {
            run(host, before)?;
        }
        if let Some(script) = &self.value {
            *host.machine_mut().value_mut() = run(host, script)?;
        }
        if let Some(after) = &self.after {
            run(host, after)?;
        }
        Ok(std::mem::take(host.machine_mut().value_mut()))
    }
}
