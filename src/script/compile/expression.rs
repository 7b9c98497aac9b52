use super::{Compiler, same_word};
use crate::limits::MAX_SCRIPT_PROBLEMS;
use crate::script::constants::constants;
use crate::script::functions::{self, patterns};
use crate::script::program::{Arithmetic, Comparison};
use crate::script::syntax::{Expression, ExpressionKind, Operator, Step};
use crate::script::{Expr, Name, Naming, Reference, Segment, Span, Unresolved, Variable, did_you_mean, with_stack};
use crate::value::Value;

/// How many levels of an expression are evaluated between two checks of the stack.
const LEVELS_PER_CHECK: usize = 32;

pub(super) fn arithmetic(operator: Arithmetic, mut pair: [Expr; 2]) -> Expr {
    for side in &mut pair {
        if let Expr::Variable { is_operand, .. } | Expr::Element { is_operand, .. } = side {
            *is_operand = true;
        }
    }
    match &pair {
        [Expr::Constant(left), Expr::Constant(right)] if let Ok(value) = operator.apply(left, right) => {
            Expr::Constant(value)
        }
        _ => Expr::Arithmetic(operator, pair.into()),
    }
}

pub(super) fn read(variable: Variable) -> Expr {
    Expr::Variable { variable, is_operand: false }
}

/// A string literal as a name.
pub(super) fn quoted_name(expression: &Expression) -> Option<Segment> {
    let ExpressionKind::Literal(Value::Text(text)) = &expression.kind else { return None };
    Some(Segment {
        name: text.to_string(),
        is_bracketed: false,
        span: expression.span.start + 1..expression.span.end - 1,
    })
}

fn constant(steps: &[Step]) -> Option<Expr> {
    let [Step { name: Segment { name, is_bracketed: false, .. }, arguments: None }] = steps else { return None };
    constants().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| Expr::Constant(value))
}

fn typed(expr: Expr) -> Reference {
    Reference { expr, is_untyped: false }
}

impl Compiler<'_> {
    pub(super) fn expression(&mut self, expression: &Expression) -> Expr {
        self.operand(expression, false).expr
    }

    pub(super) fn expressions(&mut self, expressions: &[Expression]) -> Vec<Expr> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    pub(super) fn operand(&mut self, expression: &Expression, may_be_record: bool) -> Reference {
        self.depth += 1;
        let compiled = with_stack(|| match &expression.kind {
            ExpressionKind::Path(steps) => self.path(steps, &expression.span, may_be_record),
            ExpressionKind::Invalid => typed(Expr::NULL),
            ExpressionKind::Literal(value) => typed(Expr::Constant(value.clone())),
            ExpressionKind::Index(array, indices) => {
                let array = self.expression(array);
                typed(self.element(array, indices))
            }
            ExpressionKind::Negate(inner) => {
                typed(arithmetic(Arithmetic::Subtract, [Expr::Constant(Value::Integer(0)), self.expression(inner)]))
            }
            ExpressionKind::Not(inner) => typed(Expr::Not(self.expression(inner).into())),
            ExpressionKind::Binary(operator, left, right) => typed(self.binary(*operator, left, right)),
        });
        let needs_check = self.depth.is_multiple_of(LEVELS_PER_CHECK) && !compiled.expr.operands().is_empty();
        self.depth -= 1;
        if needs_check { typed(Expr::Deep(compiled.expr.into())) } else { compiled }
    }

    fn element(&mut self, array: Expr, indices: &[Expression]) -> Expr {
        Expr::Element { parts: [array].into_iter().chain(self.expressions(indices)).collect(), is_operand: false }
    }

    fn binary(&mut self, operator: Operator, left: &Expression, right: &Expression) -> Expr {
        let sides = [self.operand(left, false), self.operand(right, false)];
        if matches!(operator, Operator::Compare(order) if !matches!(order, Comparison::Equal | Comparison::NotEqual)) {
            self.warn_of_text_order(&sides, &(left.span.start..right.span.end));
        }
        let pair = sides.map(|side| side.expr);
        let mut matching = |function, [subject, pattern]: [Expr; 2]| {
            self.prepared_call(function, vec![pattern, subject], &[right.span.clone(), left.span.clone()])
        };
        match operator {
            Operator::Search => matching(&patterns::SEARCH, pair),
            Operator::NotFound => Expr::Not(matching(&patterns::SEARCH, pair).into()),
            Operator::Like => matching(&patterns::LIKE, pair),
            Operator::Arithmetic(operator) => arithmetic(operator, pair),
            Operator::Compare(comparison) => Expr::Compare(comparison, pair.into()),
            Operator::And => Expr::And(pair.into()),
            Operator::Or => Expr::Or(pair.into()),
            Operator::Xor => Expr::Compare(Comparison::NotEqual, pair.map(|side| Expr::Not(side.into())).into()),
            Operator::Join => match pair {
                [Expr::Join(mut parts), last] => {
                    parts.push(last);
                    Expr::Join(parts)
                }
                pair => Expr::Join(pair.into()),
            },
        }
    }

    /// Ordering a field with no type is by code point, unless the other side makes it a number or a date.
    pub(super) fn warn_of_text_order(&mut self, sides: &[Reference], span: &Span) {
        let is_text =
            |side: &Reference| side.expr.kind(&|expr| self.scope.kind(expr)) == Some(crate::value::Type::Text);
        if sides.iter().any(|side| side.is_untyped) && sides.iter().all(is_text) {
            let advice = "give the field a type (Text, if that order is meant)";
            self.warn(span, format!("a field with no type is ordered as text, so \"10\" comes before \"9\"; {advice}"));
        }
    }

    fn path(&mut self, steps: &[Step], span: &Span, may_be_record: bool) -> Reference {
        let segments: Vec<Segment> = steps.iter().map(|step| step.name.clone()).collect();
        let name = Name { segments: &segments, naming: Naming::Dotted, span: span.clone(), may_be_record };
        if let [only] = steps
            && let Some(variable) = self.variable_of(only)
        {
            return typed(match &only.arguments {
                Some(indices) => self.element(read(variable), indices),
                None => read(variable),
            });
        }
        if let Some(reference) = self.long_form(steps, span) {
            return reference;
        }
        let mut candidates = Vec::new();
        if steps.iter().all(|step| step.arguments.is_none()) {
            match self.scope.resolve(&name) {
                Ok(reference) => return reference,
                Err(Unresolved::Refused(message)) => return typed(self.error(span, message)),
                Err(Unresolved::Unknown { candidates: near }) => candidates = near,
            }
        }
        typed(
            self.call(steps, span).or_else(|| constant(steps)).unwrap_or_else(|| self.unknown(steps, span, candidates)),
        )
    }

    /// The variable that a step reads or indexes. In a function, its own name with arguments is a call.
    pub(super) fn variable_of(&mut self, step: &Step) -> Option<Variable> {
        let is_recursion =
            step.arguments.is_some() && self.result.is_some() && self.local(&step.name.name) == self.result;
        let variable = self.variable(&step.name.name).filter(|_| !is_recursion)?;
        // `len = Len(text)`: with arguments, a plain variable does not hide the function of its name.
        let is_plain = matches!(variable, Variable::Local(local) if !self.arrays.contains(&local));
        if step.arguments.is_some() && is_plain && functions::find(&step.name.name).is_some() {
            return None;
        }
        if let Variable::Local(local) = variable {
            self.locals[local].unread = None;
        }
        self.named_variable(&step.name)
    }

    /// `FieldAt("/in/R/x")`, `Records("R").Fields("x")` and `Fields("x")`.
    fn long_form(&mut self, steps: &[Step], span: &Span) -> Option<Reference> {
        let steps = match steps {
            [steps @ .., last]
                if !steps.is_empty() && same_word(&last.name.name, "Value") && last.arguments.is_none() =>
            {
                steps
            }
            _ => steps,
        };
        let last = steps.last().filter(|last| last.arguments.is_some())?;
        let is_called = |step: &Step, words: &[&str]| words.iter().any(|word| same_word(&step.name.name, word));
        let naming = match () {
            () if steps.len() == 1 && is_called(last, &["FieldAt"]) => Naming::Address,
            () if is_called(last, &["Fields"])
                && steps.iter().all(|step| is_called(step, &["Sources", "Targets", "Records", "Fields"])) =>
            {
                Naming::Quoted
            }
            () => return None,
        };
        let literal = |step: &Step| match step.arguments.as_deref() {
            Some([only]) => quoted_name(only),
            _ => None,
        };
        let Some(segments) = steps.iter().map(literal).collect::<Option<Vec<Segment>>>() else {
            return Some(typed(self.error(span, format!("{} takes one name in quotes", last.name.name))));
        };
        let resolved =
            self.scope.resolve(&Name { segments: &segments, naming, span: span.clone(), may_be_record: false });
        Some(resolved.unwrap_or_else(|unresolved| match unresolved {
            Unresolved::Refused(message) => typed(self.error(span, message)),
            Unresolved::Unknown { candidates } => {
                let written = segments.iter().map(|segment| segment.name.as_str()).collect::<Vec<_>>().join(".");
                typed(self.error(span, format!("there is no field `{written}`{}", did_you_mean(&written, candidates))))
            }
        }))
    }

    fn unknown(&mut self, steps: &[Step], span: &Span, mut candidates: Vec<String>) -> Expr {
        let written = steps.iter().map(|step| crate::script::spell_name(&step.name.name)).collect::<Vec<_>>().join(".");
        let is_call = steps.iter().any(|step| step.arguments.is_some());
        for arguments in steps.iter().filter_map(|step| step.arguments.as_deref()) {
            self.expressions(arguments);
        }
        if self.diagnostics.len() > 2 * MAX_SCRIPT_PROBLEMS {
            return self.error(span, format!("`{written}` is unknown"));
        }
        if !is_call {
            candidates.extend(self.locals.iter().map(|local| &local.name).chain(&self.library.globals).cloned());
            candidates.extend(constants().map(|(name, _)| name.into()));
        }
        candidates.extend(self.library.functions.iter().map(|function| function.name.clone()));
        let fits = |function: &&functions::Function| is_call || *function.arity().start() == 0;
        candidates.extend(functions::functions().filter(fits).map(|function| function.name.to_string()));
        let (what, span) = match steps.last() {
            Some(last) if is_call => ("function", span.start..last.name.span.end),
            _ => ("field or variable", span.clone()),
        };
        self.error(&span, format!("there is no {what} `{written}`{}", did_you_mean(&written, candidates)))
    }
}
