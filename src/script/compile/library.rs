//! The map's script, whose functions and variables every other script may use.

use super::{Compiler, Purpose, first_of, is_explicit, same_word};
use crate::script::program::{Routine, UserFunction};
use crate::script::syntax::{FunctionDefinition, Lifetime, Statement, StatementKind};
use crate::script::{Diagnostic, Library, Scope, Segment, parser};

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
    (library, first_of(diagnostics))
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
