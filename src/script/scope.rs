//! How a map reaches a script that is being compiled.

use super::functions::{Fold, RunFunction};
use super::{Expr, Span};
use crate::value::Type;

/// One part of a dotted name.
#[derive(Clone, Debug)]
pub struct Segment {
    pub name: String,
    pub is_bracketed: bool,
    pub span: Span,
}

/// Something that is not a variable or a function, as the script names it.
#[derive(Clone, Debug)]
pub struct Name<'a> {
    /// For an address, one segment that holds all of it.
    pub segments: &'a [Segment],
    pub naming: Naming,
    pub span: Span,
    /// A record is wanted if there is one, as in `Count(Line)`.
    pub may_be_record: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// `Line.qty`
    Dotted,
    /// `Records("Line").Fields("qty")`
    Quoted,
    /// `FieldAt("/orders/Line/qty")`
    Address,
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub expr: Expr,
    /// A source field with no type, whose order is that of text whatever it spells.
    pub is_untyped: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unresolved {
    /// Nothing has this name. The candidates are names that would do, for a suggestion.
    Unknown { candidates: Vec<String> },
    /// It is ambiguous, or cannot be used here.
    Refused(String),
}

#[derive(Clone, Debug)]
pub struct AggregateCall {
    pub fold: Fold,
    pub value: Expr,
    pub condition: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct RunCall {
    pub function: RunFunction,
    pub arguments: Vec<Expr>,
    /// The first argument, where it is a string literal.
    pub name: Option<Segment>,
    pub span: Span,
}

/// What names mean at the place where a script stands.
pub trait Scope {
    /// Whether one bare word names a source field, or several.
    fn is_source_field(&self, name: &str) -> bool;

    fn resolve(&mut self, name: &Name<'_>) -> Result<Reference, Unresolved>;

    fn aggregate(&mut self, call: AggregateCall) -> Result<Expr, String>;

    fn bind(&mut self, call: RunCall) -> Result<Expr, String>;

    /// Whether a word is the variable `Value`, which the host sets before the script and reads after it.
    fn is_value(&self, word: &str) -> bool;

    /// Whether `a.b = x` may assign here.
    fn assigns_fields(&self) -> bool;

    /// What gives `field` a value, or `None` where it is no field that anything assigns.
    fn assign(&mut self, field: &Expr, value: Expr) -> Option<Result<Expr, String>>;

    /// The type of an input or a site, where it is known.
    fn kind(&self, expr: &Expr) -> Option<Type>;

    /// The source fields, for a suggestion.
    fn field_names(&self) -> Vec<String>;
}
