//! The two traits through which a map reaches script, and the state that script keeps between evaluations.

use regex::Regex;

use super::functions::{Fold, RunFunction};
use super::{Expr, Library, Slot, Span};
use crate::value::{Joiner, Text, Type, Value, ValueError};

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

/// The variables and working memory of one run.
#[derive(Debug, Default)]
pub struct Machine {
    pub(super) globals: Vec<Option<Value>>,
    pub(super) stack: Vec<Option<Value>>,
    /// Where the running routine's locals begin in `stack`.
    pub(super) base: usize,
    pub(super) calls: usize,
    pub(super) joined: Joiner,
    /// The patterns last compiled from values.
    pub(super) patterns: Vec<(&'static str, Text, Regex)>,
    /// What `Err` shows. It lasts for one evaluation.
    pub(super) caught: Option<ValueError>,
    /// The last error, caught or not.
    pub last_error: Option<ValueError>,
}

/// What a machine keeps from one evaluation to the next.
pub struct Variables(Vec<Option<Value>>, Option<ValueError>);

impl Machine {
    pub fn new(library: &Library) -> Self {
        Self { globals: vec![None; library.globals.len() + 1], ..Self::default() }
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
    pub(super) fn variable(&self, variable: super::Variable) -> &Option<Value> {
        match variable {
            super::Variable::Local(index) => &self.stack[self.base + index],
            super::Variable::Global(index) => &self.globals[index],
        }
    }

    #[inline]
    pub(super) fn variable_mut(&mut self, variable: super::Variable) -> &mut Option<Value> {
        match variable {
            super::Variable::Local(index) => &mut self.stack[self.base + index],
            super::Variable::Global(index) => &mut self.globals[index],
        }
    }
}
