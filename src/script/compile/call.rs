use std::ops::RangeInclusive;

use super::expression::quoted_name;
use super::{Compiler, same_word};
use crate::script::functions::{self, Body, Fold, Function, Lazy, RunFunction};
use crate::script::program::Prepared;
use crate::script::syntax::{Expression, Step};
use crate::script::{AggregateCall, Expr, RunCall, Span};
use crate::value::Value;
use crate::value::mask::Mask;

fn arguments_in_words(arity: &RangeInclusive<usize>) -> String {
    let counted = |count: usize| if count == 1 { "1 argument".into() } else { format!("{count} arguments") };
    match (*arity.start(), *arity.end()) {
        (0, 0) => "no arguments".into(),
        (least, usize::MAX) => format!("at least {}", counted(least)),
        (least, most) if least == most => counted(most),
        (least, most) => format!("{least} to {most} arguments"),
    }
}

impl Compiler<'_> {
    /// The call that `steps` spell, if a function has that name. The map's own functions come first.
    pub(super) fn call(&mut self, steps: &[Step], span: &Span) -> Option<Expr> {
        let (last, owners) = steps.split_last()?;
        if last.name.is_bracketed || owners.iter().any(|owner| owner.arguments.is_some()) {
            return None;
        }
        let name = steps.iter().map(|step| step.name.name.as_str()).collect::<Vec<_>>().join(".");
        let arguments = last.arguments.as_deref().unwrap_or_default();
        if let Some(index) = self.library.functions.iter().position(|function| same_word(&function.name, &name)) {
            let (function, compiled) = (&self.library.functions[index], self.expressions(arguments));
            let signature = format!("{}({})", function.name, function.parameters.join(", "));
            let wanted = function.parameters.len();
            let fits = self.has_arity(&signature, &(wanted..=wanted), arguments, span);
            return Some(if fits { Expr::Invoke(index, compiled) } else { Expr::NULL });
        }
        let function = functions::find(&name)?;
        if !self.has_arity(&function.signature(), &function.arity(), arguments, span) {
            self.expressions(arguments);
            return Some(Expr::NULL);
        }
        Some(self.built_in(function, arguments, span))
    }

    fn has_arity(
        &mut self,
        signature: &str,
        arity: &RangeInclusive<usize>,
        arguments: &[Expression],
        span: &Span,
    ) -> bool {
        let fits = arity.contains(&arguments.len());
        if !fits {
            self.error(span, format!("{signature} takes {}, not {}", arguments_in_words(arity), arguments.len()));
        }
        fits
    }

    fn built_in(&mut self, function: &'static Function, arguments: &[Expression], span: &Span) -> Expr {
        let bound = match &function.body {
            Body::Lazy(Lazy::Switch) => Ok(Expr::Switch(self.expressions(arguments))),
            Body::Lazy(Lazy::Choose) => Ok(Expr::Choose(self.expressions(arguments))),
            Body::Lazy(Lazy::Coalesce) => Ok(Expr::Coalesce(self.expressions(arguments))),
            Body::Syntax => Err(format!("{} cannot be called this way", function.name)),
            Body::Aggregate(fold) => self.aggregate(fold.clone(), arguments, span),
            Body::Run(function) => self.run_function(*function, arguments, span),
            _ => {
                let operands: Vec<_> = arguments.iter().map(|argument| self.operand(argument, false)).collect();
                if function.orders {
                    self.warn_of_text_order(&operands, span);
                }
                let spans: Vec<Span> = arguments.iter().map(|argument| argument.span.clone()).collect();
                let compiled: Vec<Expr> = operands.into_iter().map(|operand| operand.expr).collect();
                if let (Body::Matched { .. }, [pattern, _, Expr::Constant(_)]) = (&function.body, compiled.as_slice())
                    && !matches!(pattern, Expr::Constant(_))
                {
                    let advice = "for plain text, use Substitute(text, find, with)";
                    self.warn(span, format!("{} takes the pattern first and the text last; {advice}", function.name));
                }
                Ok(self.prepared_call(function, compiled, &spans))
            }
        };
        bound.unwrap_or_else(|message| self.error(span, message))
    }

    /// A call whose masks or pattern, if they are constants, are parsed now.
    pub(super) fn prepared_call(&mut self, function: &'static Function, arguments: Vec<Expr>, spans: &[Span]) -> Expr {
        let constant = |index: usize| match arguments.get(index) {
            Some(Expr::Constant(Value::Text(text))) => Some(text),
            _ => None,
        };
        let prepared = match &function.body {
            Body::Masked { masks, .. } => {
                let parsed = masks.iter().map(|at| Some(Mask::parse(constant(*at)?).map_err(|error| (*at, error))));
                parsed.collect::<Option<Result<_, _>>>().map(|masks| masks.map(Prepared::Masks))
            }
            Body::Matched { wrapper, .. } => constant(0).map(|pattern| {
                functions::patterns::compile(wrapper, pattern)
                    .map(|regex| Prepared::Pattern(regex.into()))
                    .map_err(|error| (0, error))
            }),
            _ => None,
        };
        match prepared.transpose() {
            Ok(prepared) => Expr::Call(function, arguments, prepared.unwrap_or_default().into()),
            Err((index, error)) => self.error(&spans[index], error.message()),
        }
    }

    fn aggregate(&mut self, mut fold: Fold, arguments: &[Expression], span: &Span) -> Result<Expr, String> {
        let value = self.operand(&arguments[0], fold == Fold::Count);
        if matches!(fold, Fold::Min | Fold::Max) {
            self.warn_of_text_order(std::slice::from_ref(&value), span);
        }
        let mut rest = self.expressions(&arguments[1..]).into_iter();
        if let Fold::Concat(separator) = &mut fold {
            let constant = rest.next().as_ref().and_then(functions::constant_text);
            *separator = Some(constant.ok_or("the separator of Concat must be constant text")?);
        }
        if matches!(value.expr, Expr::Constant(Value::Null)) && self.diagnostics.iter().any(|fault| !fault.is_warning) {
            return Ok(Expr::NULL);
        }
        self.scope.aggregate(AggregateCall { fold, value: value.expr, condition: rest.next() })
    }

    fn run_function(&mut self, function: RunFunction, arguments: &[Expression], span: &Span) -> Result<Expr, String> {
        let takes_record = matches!(function, RunFunction::Position | RunFunction::RawRecord);
        let faults = self.diagnostics.len();
        let compiled = arguments.iter().map(|argument| self.operand(argument, takes_record).expr).collect();
        if takes_record && self.diagnostics.len() > faults {
            return Ok(Expr::NULL);
        }
        let name = arguments.first().and_then(quoted_name);
        self.scope.bind(RunCall { function, arguments: compiled, name, span: span.clone() })
    }
}
