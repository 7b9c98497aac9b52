//! The state that script keeps between evaluations.

use std::sync::Arc;

use foldhash::HashSet;
use regex::Regex;

use super::{Library, Variable};
use crate::limits::MAX_VARIABLE_BYTES;
use crate::value::{ErrorCode, Joiner, Text, Value, ValueError};

/// The variables are measured after this much has been put in them, so that measuring costs little beside that.
const BYTES_BETWEEN_MEASURES: usize = MAX_VARIABLE_BYTES / 8;
/// Shorter text is counted for each variable that shares it.
const LONG_TEXT: usize = 4096;

/// The variables and working memory of one run.
#[derive(Debug, Default)]
pub struct Machine {
    pub(super) globals: Vec<Option<Value>>,
    pub(super) stack: Vec<Option<Value>>,
    /// Where the running routine's locals begin in `stack`.
    pub(super) base: usize,
    pub(super) calls: usize,
    /// How much has been put in variables since they were measured.
    unmeasured: usize,
    pub(super) joined: Joiner,
    /// The patterns last compiled from values.
    pub(super) patterns: Vec<(&'static str, Text, Regex)>,
    /// What `Err` shows. It lasts for one evaluation.
    pub(super) caught: Option<ValueError>,
    /// The last error, caught or not.
    pub last_error: Option<ValueError>,
    pub(super) frozen_at: Option<crate::value::DateTime>,
    /// How many UUIDs a frozen run has been given.
    pub(super) uuids: u128,
}

/// What a machine keeps from one evaluation to the next.
pub struct Variables(Vec<Option<Value>>, Option<ValueError>);

impl Machine {
    pub fn new(library: &Library) -> Self {
        Self {
            globals: vec![None; library.globals.len() + 1],
            joined: Joiner::roomy(),
            frozen_at: library.frozen_at,
            ..Self::default()
        }
    }

    /// The variable `Value`, which follows the map's own.
    #[inline]
    pub fn value_mut(&mut self) -> &mut Value {
        let last = self.globals.len() - 1;
        self.globals[last].get_or_insert_default()
    }

    /// The map's variables.
    pub fn globals(&self) -> &[Option<Value>] {
        &self.globals
    }

    pub fn set_globals(&mut self, values: &[Option<Value>]) {
        self.globals.iter_mut().zip(values).for_each(|(own, value)| own.clone_from(value));
    }

    pub fn variables(&self) -> Variables {
        Variables(self.globals.clone(), self.last_error.clone())
    }

    pub fn restore(&mut self, Variables(globals, last_error): Variables) {
        (self.globals, self.last_error) = (globals, last_error);
    }

    #[inline]
    pub(super) fn variable(&self, variable: Variable) -> &Option<Value> {
        match variable {
            Variable::Local(index) => &self.stack[self.base + index],
            Variable::Global(index) => &self.globals[index],
        }
    }

    #[inline]
    pub(super) fn variable_mut(&mut self, variable: Variable) -> &mut Option<Value> {
        match variable {
            Variable::Local(index) => &mut self.stack[self.base + index],
            Variable::Global(index) => &mut self.globals[index],
        }
    }

    /// Counts a value that goes into a variable.
    #[inline]
    pub(super) fn admit(&mut self, value: &Value) -> Result<(), ValueError> {
        match value {
            Value::Text(text) => self.grow(text.len()),
            Value::Array(elements) if Arc::strong_count(elements) == 1 => {
                self.grow(bytes_of(elements, &mut HashSet::default()))
            }
            _ => Ok(()),
        }
    }

    /// Counts `bytes` more, and refuses them where the variables would hold too much.
    #[inline]
    pub(super) fn grow(&mut self, bytes: usize) -> Result<(), ValueError> {
        self.unmeasured += bytes;
        if self.unmeasured < BYTES_BETWEEN_MEASURES { Ok(()) } else { self.measure(bytes) }
    }

    #[cold]
    fn measure(&mut self, more: usize) -> Result<(), ValueError> {
        let mut seen = HashSet::default();
        if bytes_of(&self.globals, &mut seen) + bytes_of(&self.stack, &mut seen) + more > MAX_VARIABLE_BYTES {
            let message = format!("the script's variables would hold more than {} GiB", MAX_VARIABLE_BYTES >> 30);
            return Err(ValueError::new(ErrorCode::Overflow, message));
        }
        self.unmeasured = 0;
        Ok(())
    }
}

/// `seen` has the addresses of what has been counted, which variables may share.
fn bytes_of(values: &[Option<Value>], seen: &mut HashSet<usize>) -> usize {
    let beyond = |value: &Value| match value {
        Value::Text(text) if text.len() < LONG_TEXT || seen.insert(text.as_ptr().addr()) => text.len(),
        Value::Array(elements) if seen.insert(Arc::as_ptr(elements).addr()) => bytes_of(elements, seen),
        _ => 0,
    };
    size_of_val(values) + values.iter().flatten().map(beyond).sum::<usize>()
}
