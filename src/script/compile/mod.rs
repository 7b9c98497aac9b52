//! Resolves a syntax tree's names and lays it out to run. Every fault is a diagnostic; compiling itself never fails.

mod call;
mod expression;
mod library;
mod statement;
mod variables;

pub use library::compile_library;
pub(super) use variables::variables_in;

use super::program::{Instruction, Op, Routine};
use super::syntax::{Exit, FunctionDefinition, Statement, StatementKind};
use super::{Diagnostic, Expr, Library, Program, Scope, Segment, Span, parser};
use crate::limits::MAX_SCRIPT_PROBLEMS;

/// What a script is for, which decides how `name = x` reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Value,
    /// `name = x` always compares.
    Condition,
    /// Its value is not used.
    Effect,
}

struct Local {
    name: String,
    /// Where an assignment declared it, as long as nothing reads it.
    unread: Option<Span>,
}

struct Compiler<'a> {
    scope: &'a mut dyn Scope,
    library: &'a Library,
    diagnostics: &'a mut Vec<Diagnostic>,
    purpose: Purpose,
    /// The top level of the map's script, where functions and run-long variables are declared.
    is_library: bool,
    /// In a function: the local that its name assigns. Its locals hide source fields, so that a new column cannot
    /// break it.
    result: Option<usize>,
    locals: Vec<Local>,
    /// The locals that are declared with bounds.
    arrays: Vec<usize>,
    /// The locals that `Const` declares.
    constants: Vec<usize>,
    /// Under `Option Explicit`.
    is_explicit: bool,
    instructions: Vec<Instruction>,
    /// The loops around the statement in hand, each with the jumps that leave it.
    loops: Vec<(Exit, Vec<usize>)>,
    labels: Vec<(String, usize)>,
    /// The instructions that go to a label.
    jumps: Vec<(Segment, usize)>,
    depth: usize,
}

fn same_word(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// The first errors and the first warnings.
fn first_of(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut counts = [0; 2];
    diagnostics.retain(|diagnostic| {
        let count = &mut counts[usize::from(diagnostic.is_warning)];
        *count += 1;
        *count <= MAX_SCRIPT_PROBLEMS
    });
    diagnostics
}

fn is_explicit(block: &[Statement]) -> bool {
    block.iter().any(|statement| matches!(statement.kind, StatementKind::Explicit))
}

pub fn compile(source: &str, purpose: Purpose, library: &Library, scope: &mut dyn Scope) -> (Program, Vec<Diagnostic>) {
    let (block, mut diagnostics) = parser::parse(source);
    let mut routine = Compiler::new(scope, library, &mut diagnostics, purpose).routine(&block);
    let program = match routine.instructions.as_mut_slice() {
        [] => Program::Expression(Expr::NULL),
        [Instruction { op: Op::Evaluate(expr) | Op::Return(Some(expr)), .. }] if routine.locals == 0 => {
            Program::Expression(std::mem::replace(expr, Expr::NULL))
        }
        _ => Program::Statements(routine),
    };
    (program, first_of(diagnostics))
}

impl<'a> Compiler<'a> {
    fn new(
        scope: &'a mut dyn Scope,
        library: &'a Library,
        diagnostics: &'a mut Vec<Diagnostic>,
        purpose: Purpose,
    ) -> Self {
        Self {
            scope,
            library,
            diagnostics,
            purpose,
            is_library: false,
            result: None,
            locals: Vec::new(),
            arrays: Vec::new(),
            constants: Vec::new(),
            is_explicit: false,
            instructions: Vec::new(),
            loops: Vec::new(),
            labels: Vec::new(),
            jumps: Vec::new(),
            depth: 0,
        }
    }

    fn function(mut self, definition: &FunctionDefinition) -> Routine {
        for name in definition.parameters.iter().chain([&definition.name]) {
            if self.local(&name.name).is_some() {
                self.error(&name.span, format!("`{}` is declared twice", name.name));
            }
            self.locals.push(Local { name: name.name.clone(), unread: None });
        }
        self.result = Some(definition.parameters.len());
        self.routine(&definition.body)
    }

    fn routine(mut self, block: &[Statement]) -> Routine {
        self.is_explicit |= is_explicit(block);
        self.declare_locals(block);
        self.block(block, true);
        self.link_labels();
        let locals = std::mem::take(&mut self.locals);
        for local in &locals {
            if let Some(span) = &local.unread {
                let known = self.library.globals.iter().cloned().chain(self.scope.field_names());
                let suggestion = super::did_you_mean(&local.name, known);
                self.warn(span, format!("`{}` is assigned but never read{suggestion}", local.name));
            }
        }
        Routine { instructions: self.instructions, locals: locals.len(), result: self.result }
    }

    /// Reports a fault, and gives an expression to stand in for what it spoiled.
    fn error(&mut self, span: &Span, message: impl Into<String>) -> Expr {
        self.diagnostics.push(Diagnostic::error(span.clone(), message));
        Expr::NULL
    }

    fn warn(&mut self, span: &Span, message: String) {
        self.diagnostics.push(Diagnostic { span: span.clone(), message, is_warning: true });
    }
}
