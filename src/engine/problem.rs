//! What checking finds: problems, and the uses of names.

use std::ops::Range;

use crate::map::{NodePath, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The map cannot run.
    Error,
    /// The map runs, but may surprise.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub severity: Severity,
    pub place: Place,
    /// Bytes of the text at `place`.
    pub span: Option<Range<usize>>,
    pub message: String,
}

/// One name of one thing, somewhere in the map's text. `orders.Line.qty` is three uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub place: Place,
    /// The bytes of the text at `place` that hold this name, with any brackets and without any quotes.
    pub span: Range<usize>,
    /// The bytes of the whole dotted name, call or address that it is part of.
    pub whole: Range<usize>,
    pub spelling: Spelling,
    pub subject: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// A name in script: bare or in brackets.
    Name,
    /// Inside a string in script, where a quote is doubled.
    Quoted,
    /// As it is: in an address, a list of fields, an action's port or `$(NAME)`.
    Plain,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Node(NodePath),
    Dictionary(usize),
    Parameter(String),
}
