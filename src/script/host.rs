//! How a map reaches a script that runs.

use super::{Library, Machine, Slot};
use crate::value::{Value, ValueError};

/// Why an evaluation ends without a value. Only an error can be caught by `On Error`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interrupt {
    Error(ValueError),
    Reject(i64),
    Discard,
    Terminate,
    Stop(i64),
    /// These two leave a dataset's loop.
    EndDataset,
    NextMaster,
    Cancelled,
    /// The run has failed, and the host knows why.
    Failed,
}

impl From<ValueError> for Interrupt {
    fn from(error: ValueError) -> Self {
        Self::Error(error)
    }
}

/// What a running script reads from and acts on. `'a` is the life of the compiled map.
pub trait Host<'a> {
    fn machine(&self) -> &Machine;

    fn machine_mut(&mut self) -> &mut Machine;

    fn library(&self) -> &'a Library;

    /// An input that is at hand, which saves a copy.
    fn peek(&self, slot: Slot) -> Option<&Value>;

    /// An input that [`Self::peek`] does not have.
    fn input(&mut self, slot: Slot) -> Result<Value, Interrupt>;

    fn site(&mut self, site: usize, arguments: &[Value]) -> Result<Value, Interrupt>;

    /// What [`Self::site`] gives for one argument, if that is at hand and asking has no effect.
    fn peek_site(&self, _site: usize, _argument: &Value) -> Option<&Value> {
        None
    }

    fn is_cancelled(&self) -> bool;
}
