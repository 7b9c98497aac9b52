//! A trace: the real run with a watcher, and what can be told from its notes.

pub(super) mod log;
