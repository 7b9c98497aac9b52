//! Resolves a syntax tree's names and lays it out to run. Every fault is a diagnostic; compiling itself never fails.

mod call;
mod expression;
mod statement;

use super::program::{Instruction, Op, Routine, UserFunction};
use super::syntax::{Exit, FunctionDefinition, Lifetime, Statement, StatementKind};
use super::{Diagnostic, Expr, Library, Program, Scope, Segment, Span, Variable, parser};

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
    (program, diagnostics)
}

/// Compiles the map's script.
pub fn compile_library(source: &str, scope: &mut dyn Scope) -> (Library, Vec<Diagnostic>) {
    let (block, mut diagnostics) = parser::parse(source);
    let (mut library, definitions) = declarations(&block, &mut diagnostics);
    let bodies: Vec<Routine> = (definitions.iter())
        .map(|definition| {
            let compiler = Compiler::new(scope, &library, &mut diagnostics, Purpose::Value);
            Compiler { is_explicit: is_explicit(&block), ..compiler }.function(definition)
        })
        .collect();
    let compiler = Compiler { is_library: true, ..Compiler::new(scope, &library, &mut diagnostics, Purpose::Effect) };
    library.start = compiler.routine(&block);
    library.functions.iter_mut().zip(bodies).for_each(|(function, body)| function.body = body);
    (library, diagnostics)
}

/// The library's names, so that any part of it can use any other.
fn declarations<'a>(
    block: &'a [Statement],
    diagnostics: &mut Vec<Diagnostic>,
) -> (Library, Vec<&'a FunctionDefinition>) {
    let (mut library, mut definitions, mut taken) = (Library::default(), Vec::new(), Vec::<&str>::new());
    let mut is_new = |name: &'a Segment| {
        let is_new = !taken.iter().any(|other| same_word(other, &name.name));
        if !is_new {
            diagnostics.push(Diagnostic::error(name.span.clone(), format!("`{}` is declared twice", name.name)));
        }
        taken.push(&name.name);
        is_new
    };
    Statement::each(block, &mut |statement| match &statement.kind {
        StatementKind::Declare { lifetime: lifetime @ (Lifetime::Run | Lifetime::Constant), variables } => {
            let first = library.globals.len();
            let names = variables.iter().map(|variable| &variable.name);
            library.globals.extend(names.filter(|name| is_new(name)).map(|name| name.name.clone()));
            if *lifetime == Lifetime::Constant {
                library.constants.extend(first..library.globals.len());
            }
        }
        StatementKind::Function(definition) if is_new(&definition.name) => {
            let parameters = definition.parameters.iter().map(|parameter| parameter.name.clone()).collect();
            let (name, body) = (definition.name.name.clone(), Routine::default());
            library.functions.push(UserFunction { name, parameters, body });
            definitions.push(definition);
        }
        _ => {}
    });
    (library, definitions)
}

/// The variables that a script declares or assigns, for completion.
pub(super) fn variables_in(source: &str) -> Vec<String> {
    fn collect(block: &[Statement], names: &mut Vec<String>) {
        Statement::each(block, &mut |statement| match &statement.kind {
            StatementKind::Declare { variables, .. } => names.extend(variables.iter().map(|one| one.name.name.clone())),
            StatementKind::AssignOrCompare { target, .. } if target.arguments.is_none() => {
                names.push(target.name.name.clone());
            }
            StatementKind::For { counter: name, .. } | StatementKind::ForEach { item: name, .. } => {
                names.push(name.name.clone());
            }
            StatementKind::Function(function) => {
                names.extend(function.parameters.iter().map(|parameter| parameter.name.clone()));
                collect(&function.body, names);
            }
            _ => {}
        });
    }
    let mut names = Vec::new();
    collect(&parser::parse(source).0, &mut names);
    names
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

    /// Declares every local before any code, so that a loop may read what it assigns further down.
    fn declare_locals(&mut self, block: &[Statement]) {
        Statement::each(block, &mut |statement| {
            if let StatementKind::Declare { lifetime, variables } = &statement.kind
                && (*lifetime == Lifetime::Evaluation || *lifetime == Lifetime::Constant && !self.is_library)
            {
                for variable in variables {
                    if self.local(&variable.name.name).is_none() {
                        self.constants.extend((*lifetime == Lifetime::Constant).then_some(self.locals.len()));
                        self.arrays.extend(variable.bounds.as_ref().map(|_| self.locals.len()));
                        self.locals.push(Local { name: variable.name.name.clone(), unread: None });
                    }
                }
            }
        });
        Statement::each(block, &mut |statement| match &statement.kind {
            StatementKind::AssignOrCompare { target, .. }
                if target.arguments.is_none()
                    && self.purpose != Purpose::Condition
                    && !self.scope.is_source_field(&target.name.name) =>
            {
                self.declare_if_new(&target.name, true);
            }
            StatementKind::For { counter: name, .. } | StatementKind::ForEach { item: name, .. } => {
                self.declare_if_new(name, false);
            }
            StatementKind::ReDim { arrays, .. } => {
                arrays.iter().for_each(|array| self.declare_if_new(&array.name, false))
            }
            _ => {}
        });
    }

    fn declare_if_new(&mut self, name: &Segment, should_be_read: bool) {
        if self.variable(&name.name).is_none() {
            if self.is_explicit {
                self.error(&name.span, format!("`{}` is not declared, which Option Explicit demands", name.name));
            }
            self.locals.push(Local { name: name.name.clone(), unread: should_be_read.then(|| name.span.clone()) });
        }
    }

    /// A local that script cannot name.
    fn temporary(&mut self) -> Variable {
        self.locals.push(Local { name: " ".into(), unread: None });
        Variable::Local(self.locals.len() - 1)
    }

    fn local(&self, name: &str) -> Option<usize> {
        self.locals.iter().position(|local| same_word(&local.name, name))
    }

    fn variable(&self, name: &str) -> Option<Variable> {
        let global = || self.library.globals.iter().position(|global| same_word(global, name));
        let value = self.scope.is_value(name).then_some(self.library.globals.len());
        self.local(name).map(Variable::Local).or_else(|| value.or_else(global).map(Variable::Global))
    }

    /// The variable that a name means, unless it is in brackets. One that a source field shares is a fault.
    fn named_variable(&mut self, name: &Segment) -> Option<Variable> {
        let variable = self.variable(&name.name).filter(|_| !name.is_bracketed)?;
        let hides_fields = self.result.is_some() && matches!(variable, Variable::Local(_));
        if !hides_fields && !self.scope.is_value(&name.name) && self.scope.is_source_field(&name.name) {
            let word = &name.name;
            let advice = format!("write `[{word}]` for the field, or rename the variable");
            self.error(&name.span, format!("`{word}` is both a variable and a source field; {advice}"));
        }
        Some(variable)
    }

    fn refuse_constant(&mut self, variable: Variable, name: &Segment) {
        let is_constant = match variable {
            Variable::Local(local) => self.constants.contains(&local),
            Variable::Global(global) => self.library.constants.contains(&global),
        };
        if is_constant {
            self.error(&name.span, format!("`{}` is a constant, and cannot be assigned", name.name));
        }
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
