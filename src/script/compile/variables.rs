//! Declares variables, and finds the one that a name means.

use super::{Compiler, Local, Purpose, same_word};
use crate::script::syntax::{Lifetime, Statement, StatementKind};
use crate::script::{Segment, Variable, parser};

/// The variables that a script declares or assigns.
pub(in crate::script) fn variables_in(source: &str) -> Vec<String> {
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

impl Compiler<'_> {
    /// Declares every local before any code, so that a loop may read what it assigns further down.
    pub(super) fn declare_locals(&mut self, block: &[Statement]) {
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
    pub(super) fn temporary(&mut self) -> Variable {
        self.locals.push(Local { name: " ".into(), unread: None });
        Variable::Local(self.locals.len() - 1)
    }

    pub(super) fn local(&self, name: &str) -> Option<usize> {
        self.locals.iter().position(|local| same_word(&local.name, name))
    }

    pub(super) fn variable(&self, name: &str) -> Option<Variable> {
        let global = || self.library.globals.iter().position(|global| same_word(global, name));
        let value = self.scope.is_value(name).then_some(self.library.globals.len());
        self.local(name).map(Variable::Local).or_else(|| value.or_else(global).map(Variable::Global))
    }

    /// The variable that a name means, unless it is in brackets. One that a source field shares is a fault.
    pub(super) fn named_variable(&mut self, name: &Segment) -> Option<Variable> {
        let variable = self.variable(&name.name).filter(|_| !name.is_bracketed)?;
        let hides_fields = self.result.is_some() && matches!(variable, Variable::Local(_));
        if !hides_fields && !self.scope.is_value(&name.name) && self.scope.is_source_field(&name.name) {
            let word = &name.name;
            let advice = format!("write `[{word}]` for the field, or rename the variable");
            self.error(&name.span, format!("`{word}` is both a variable and a source field; {advice}"));
        }
        Some(variable)
    }

    pub(super) fn refuse_constant(&mut self, variable: Variable, name: &Segment) {
        let is_constant = match variable {
            Variable::Local(local) => self.constants.contains(&local),
            Variable::Global(global) => self.library.constants.contains(&global),
        };
        if is_constant {
            self.error(&name.span, format!("`{}` is a constant, and cannot be assigned", name.name));
        }
    }
}
