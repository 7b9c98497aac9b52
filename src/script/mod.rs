//! The script language: syntax, name resolution, evaluation and functions.
//!
//! It knows no map. Names reach it through a [`Scope`] when it is compiled, and values through a [`Host`] when it runs.

mod assist;
mod compile;
mod constants;
mod evaluate;
mod execute;
pub mod ezscript;
mod functions;
mod host;
mod lexer;
mod machine;
mod parser;
mod program;
mod scope;
mod suggest;
mod syntax;

pub use assist::{Completion, CompletionKind, Completions, Highlight, call_at, complete, completion_rank, highlight};
pub use compile::{Purpose, compile, compile_library};
pub use evaluate::{evaluate, test};
pub use functions::{Category, Fold, Function, Property, RunFunction, functions};
pub use host::{Host, Interrupt};
pub use lexer::{has_word, spell_name};
pub use machine::{Machine, Variables};
pub use program::{Arithmetic, Comparison, Expr, Library, Program, Slot, Variable};
pub use scope::{AggregateCall, Name, Naming, Reference, RunCall, Scope, Segment, Unresolved};
pub use suggest::{did_you_mean, nearest};

/// Bytes of a script's text.
pub type Span = std::ops::Range<usize>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub is_warning: bool,
}

impl Diagnostic {
    fn error(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), is_warning: false }
    }
}

/// Runs `work` with enough stack for one more round of recursion.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 4 << 20, work)
}
