//! Evaluates expressions.
//!
//! A result is made where it is wanted, and an operand is read where it lies: moving a value just after it was made
//! costs more than most operators.

use smallvec::SmallVec;

use super::functions::{self, Function};
use super::program::{Arithmetic, Prepared};
use super::{Expr, Host, Interrupt, execute};
use crate::value::{Short, Value, ValueError};

pub(super) type Arguments = SmallVec<[Value; 4]>;

type Flow = Result<(), Interrupt>;

/// The value of an expression that needs no work, without a copy.
#[inline(always)]
fn peek<'a, 'v>(host: &'v impl Host<'a>, expr: &'v Expr) -> Option<&'v Value> {
    match expr {
        Expr::Input(slot) => host.peek(*slot),
        Expr::Constant(value) => Some(value),
        Expr::Variable { variable, .. } => host.machine().variable(*variable).as_ref(),
        _ => None,
    }
}

/// The value of plain arithmetic on short numbers that are at hand. It has no effects, so `None` loses nothing.
#[inline(always)]
pub(super) fn short<'a>(host: &impl Host<'a>, expr: &Expr) -> Option<Short> {
    match expr {
        Expr::Arithmetic(operator, pair) => short_arithmetic(host, *operator, pair),
        _ => Short::of(peek(host, expr)?),
    }
}

fn short_arithmetic<'a>(host: &impl Host<'a>, operator: Arithmetic, [left, right]: &[Expr; 2]) -> Option<Short> {
    let (left, right) = (short(host, left)?, short(host, right)?);
    match operator {
        Arithmetic::Multiply => left.times(right),
        Arithmetic::Add => left.plus(right),
        Arithmetic::Subtract => left.minus(right),
        _ => None,
    }
}

#[inline(always)]
pub fn evaluate<'a>(host: &mut impl Host<'a>, expr: &Expr) -> Result<Value, Interrupt> {
    let mut value = Value::Null;
    evaluate_into(host, expr, &mut value).map(|()| value)
}

#[inline(always)]
pub(super) fn evaluate_into<'a>(host: &mut impl Host<'a>, expr: &Expr, out: &mut Value) -> Flow {
    match peek(host, expr) {
        Some(value) => {
            out.clone_from(value);
            Ok(())
        }
        None => compute(host, expr, out),
    }
}

#[inline(always)]
fn with_pair<'a, T>(
    host: &mut impl Host<'a>,
    [left, right]: &[Expr; 2],
    apply: impl FnOnce(&Value, &Value) -> Result<T, ValueError>,
) -> Result<T, Interrupt> {
    let (mut computed_left, mut computed_right) = (Value::Null, Value::Null);
    let (left, right) = match (peek(host, left), peek(host, right)) {
        (Some(left), Some(right)) => (left, right),
        _ => {
            match left {
                // Trying a long chain as short numbers again at each link would take quadratic time.
                Expr::Arithmetic(operator, pair) => arithmetic(host, *operator, pair, &mut computed_left)?,
                _ => evaluate_into(host, left, &mut computed_left)?,
            }
            evaluate_into(host, right, &mut computed_right)?;
            (&computed_left, &computed_right)
        }
    };
    Ok(apply(left, right)?)
}

#[inline(never)]
fn arithmetic<'a>(host: &mut impl Host<'a>, operator: Arithmetic, pair: &[Expr; 2], out: &mut Value) -> Flow {
    with_pair(host, pair, |left, right| operator.apply(left, right).map(|value| *out = value))
}

fn unassigned(is_operand: bool) -> Value {
    if is_operand { Value::Integer(0) } else { Value::Null }
}

#[inline(always)]
fn compute<'a>(host: &mut impl Host<'a>, expr: &Expr, out: &mut Value) -> Flow {
    match expr {
        Expr::Arithmetic(operator, pair) => match short_arithmetic(host, *operator, pair) {
            Some(number) => {
                number.store(out);
                Ok(())
            }
            None => arithmetic(host, *operator, pair, out),
        },
        Expr::Join(parts) => join(host, parts, out),
        Expr::Switch(parts) => switch(host, parts, out),
        Expr::Site(site, arguments) => call_site(host, *site, arguments, out),
        Expr::Call(function, arguments, prepared) => call(host, function, arguments, prepared, out),
        _ => compute_uncommon(host, expr, out),
    }
}

#[inline(never)]
fn compute_uncommon<'a>(host: &mut impl Host<'a>, expr: &Expr, out: &mut Value) -> Flow {
    *out = match expr {
        Expr::Constant(value) => value.clone(),
        Expr::Input(slot) => host.input(*slot)?,
        Expr::Variable { variable, is_operand } => {
            host.machine().variable(*variable).clone().unwrap_or_else(|| unassigned(*is_operand))
        }
        Expr::Compare(..) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => Value::Boolean(test(host, expr)?),
        Expr::Choose(parts) => choose(host, parts)?,
        Expr::Coalesce(parts) => coalesce(host, parts)?,
        Expr::Element { parts, is_operand } => element(host, parts, *is_operand)?,
        Expr::Invoke(function, arguments) => execute::invoke(host, *function, arguments)?,
        Expr::Deep(inner) => super::with_stack(|| evaluate(host, inner))?,
        Expr::Arithmetic(..) | Expr::Join(_) | Expr::Switch(_) | Expr::Site(..) | Expr::Call(..) => {
            return compute(host, expr, out);
        }
    };
    Ok(())
}

/// Evaluates an expression as a condition.
pub fn test<'a>(host: &mut impl Host<'a>, expr: &Expr) -> Result<bool, Interrupt> {
    match expr {
        Expr::Compare(comparison, pair) => {
            match short(host, &pair[0]).and_then(|left| left.compare(short(host, &pair[1])?)) {
                Some(order) => Ok(comparison.accepts(order)),
                None => with_pair(host, pair, |left, right| comparison.holds(left, right)),
            }
        }
        Expr::Not(inner) => Ok(!test(host, inner)?),
        Expr::And(pair) => Ok(test(host, &pair[0])? && test(host, &pair[1])?),
        Expr::Or(pair) => Ok(test(host, &pair[0])? || test(host, &pair[1])?),
        _ => truth(host, expr),
    }
}

#[inline(never)]
fn truth<'a>(host: &mut impl Host<'a>, expr: &Expr) -> Result<bool, Interrupt> {
    Ok(evaluate(host, expr)?.to_boolean()?)
}

/// Evaluates `exprs` and hands their values to `apply`.
#[inline(always)]
pub(super) fn with_values<'a, H: Host<'a>, T>(
    host: &mut H,
    exprs: &[Expr],
    apply: impl FnOnce(&mut H, &[Value]) -> Result<T, Interrupt>,
) -> Result<T, Interrupt> {
    let (mut one, mut several);
    let values = if exprs.len() == 1 {
        one = [Value::Null];
        &mut one[..]
    } else {
        several = Arguments::new();
        several.resize_with(exprs.len(), Value::default);
        &mut several[..]
    };
    for (expr, value) in exprs.iter().zip(&mut *values) {
        evaluate_into(host, expr, value)?;
    }
    apply(host, values)
}

#[inline(never)]
fn call_site<'a>(host: &mut impl Host<'a>, site: usize, arguments: &[Expr], out: &mut Value) -> Flow {
    if let [only] = arguments
        && let Some(value) = peek(host, only).and_then(|argument| host.peek_site(site, argument))
    {
        out.clone_from(value);
        return Ok(());
    }
    with_values(host, arguments, |host, values| host.site(site, values).map(|value| *out = value))
}

#[inline(never)]
fn call<'a>(
    host: &mut impl Host<'a>,
    function: &Function,
    arguments: &[Expr],
    prepared: &Prepared,
    out: &mut Value,
) -> Flow {
    with_values(host, arguments, |host, values| {
        *out = function.call(values, prepared, host.machine_mut())?;
        Ok(())
    })
}

#[inline(never)]
fn element<'a>(host: &mut impl Host<'a>, parts: &[Expr], is_operand: bool) -> Result<Value, Interrupt> {
    with_values(host, parts, |_, values| {
        Ok(functions::arrays::element(&values[0], &values[1..])?.cloned().unwrap_or_else(|| unassigned(is_operand)))
    })
}

#[inline(never)]
fn join<'a>(host: &mut impl Host<'a>, parts: &[Expr], out: &mut Value) -> Flow {
    let start = host.machine().joined.length();
    let appended = parts.iter().try_for_each(|part| {
        evaluate_into(host, part, out)?;
        Ok(host.machine_mut().joined.push(start, out)?)
    });
    *out = Value::Text(host.machine_mut().joined.take_from(start));
    appended
}

#[inline(never)]
fn switch<'a>(host: &mut impl Host<'a>, parts: &[Expr], out: &mut Value) -> Flow {
    let (branches, otherwise) = parts.as_chunks();
    for [condition, value] in branches {
        if test(host, condition)? {
            return evaluate_into(host, value, out);
        }
    }
    evaluate_into(host, otherwise.first().unwrap_or(&Expr::NULL), out)
}

#[inline(never)]
fn choose<'a>(host: &mut impl Host<'a>, parts: &[Expr]) -> Result<Value, Interrupt> {
    let position = evaluate(host, &parts[0])?;
    let position = if position.is_empty() { 0 } else { position.to_integer()? };
    let chosen = usize::try_from(position).ok().filter(|position| *position > 0).and_then(|at| parts.get(at));
    chosen.map_or(Ok(Value::Null), |value| evaluate(host, value))
}

#[inline(never)]
fn coalesce<'a>(host: &mut impl Host<'a>, parts: &[Expr]) -> Result<Value, Interrupt> {
    for part in parts {
        let value = evaluate(host, part)?;
        if !value.is_null() {
            return Ok(value);
        }
    }
    Ok(Value::Null)
}
