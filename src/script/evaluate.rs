//! Evaluates expressions.
//!
//! A result is made where it is wanted, and an operand is read where it lies: moving a value just after it was made
//! costs more than most operators.

use smallvec::SmallVec;

use super::functions::{self, Body, Function};
use super::program::{Arithmetic, Comparison, Prepared};
use super::{Expr, Host, Interrupt, execute};
use crate::value::{Joiner, Short, Value, ValueError};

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

#[inline(never)]
fn short_nested<'a>(host: &impl Host<'a>, expr: &Expr) -> Option<Short> {
    short(host, expr)
}

#[inline(always)]
fn short_operand<'a>(host: &impl Host<'a>, expr: &Expr) -> Option<Short> {
    match peek(host, expr) {
        Some(value) => Short::of(value),
        None => short_nested(host, expr),
    }
}

#[inline(always)]
fn short_arithmetic<'a>(host: &impl Host<'a>, operator: Arithmetic, [left, right]: &[Expr; 2]) -> Option<Short> {
    let (left, right) = (short_operand(host, left)?, short_operand(host, right)?);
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
        Expr::Arithmetic(operator, pair) => calculate(host, *operator, pair, out),
        Expr::Join(parts) => join(host, parts, out),
        Expr::Switch(parts) => switch(host, parts, out),
        Expr::Site(site, arguments) => call_site(host, *site, arguments, out),
        Expr::Call(function, arguments, prepared) => call(host, function, arguments, prepared, out),
        _ => compute_uncommon(host, expr, out),
    }
}

#[inline(never)]
fn calculate<'a>(host: &mut impl Host<'a>, operator: Arithmetic, pair: &[Expr; 2], out: &mut Value) -> Flow {
    let Some(number) = short_arithmetic(host, operator, pair) else { return arithmetic(host, operator, pair, out) };
    number.store(out);
    Ok(())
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
#[inline(always)]
pub fn test<'a>(host: &mut impl Host<'a>, expr: &Expr) -> Result<bool, Interrupt> {
    if let Expr::Compare(comparison, pair) = expr
        && let Some(holds) = compare_plainly(host, *comparison, pair)
    {
        return Ok(holds);
    }
    test_in_full(host, expr)
}

/// Compares text with text, or short numbers, that are at hand.
#[inline(never)]
fn compare_plainly<'a>(host: &impl Host<'a>, comparison: Comparison, [left, right]: &[Expr; 2]) -> Option<bool> {
    match (peek(host, right), comparison) {
        (Some(Value::Text(right)), Comparison::Equal | Comparison::NotEqual) => {
            let Value::Text(left) = peek(host, left)? else { return None };
            Some((*left == *right) == (comparison == Comparison::Equal))
        }
        _ => Some(comparison.accepts(short(host, left)?.compare(short_operand(host, right)?)?)),
    }
}

#[inline(never)]
fn test_in_full<'a>(host: &mut impl Host<'a>, expr: &Expr) -> Result<bool, Interrupt> {
    match expr {
        Expr::Compare(comparison, pair) => with_pair(host, pair, |left, right| comparison.holds(left, right)),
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
        && let Some(argument) = peek(host, only)
        && let Some(value) = host.peek_site(site, argument)
    {
        out.clone_from(value);
        return Ok(());
    }
    ask_site(host, site, arguments, out)
}

#[inline(never)]
fn ask_site<'a>(host: &mut impl Host<'a>, site: usize, arguments: &[Expr], out: &mut Value) -> Flow {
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
    // It leaves the machine, so that what the host has at hand can be added without a copy.
    let mut joined = std::mem::take(&mut host.machine_mut().joined);
    let start = joined.length();
    let appended = append_parts(host, parts, (&mut joined, start), out);
    joined.take_into(start, out);
    std::mem::swap(&mut host.machine_mut().joined, &mut joined);
    appended
}

#[inline(always)]
fn append_parts<'a>(
    host: &mut impl Host<'a>,
    parts: &[Expr],
    (joined, start): (&mut Joiner, usize),
    scratch: &mut Value,
) -> Flow {
    for part in parts {
        let (part, is_upper) = match part {
            Expr::Call(Function { body: Body::Recase { is_upper }, .. }, text, _) => (&text[0], Some(*is_upper)),
            _ => (part, None),
        };
        let value = match peek(host, part) {
            Some(value) => value,
            None => {
                std::mem::swap(&mut host.machine_mut().joined, joined);
                let computed = compute(host, part, scratch);
                std::mem::swap(&mut host.machine_mut().joined, joined);
                computed.map(|()| &*scratch)?
            }
        };
        match is_upper {
            Some(is_upper) => joined.push_recased(start, value, is_upper)?,
            None => joined.push(start, value)?,
        }
    }
    Ok(())
}

#[inline(never)]
fn switch<'a>(host: &mut impl Host<'a>, parts: &[Expr], out: &mut Value) -> Flow {
    // Data decides such a choice, so a branch would often be guessed wrongly.
    if let [condition, Expr::Constant(yes), Expr::Constant(no)] = parts {
        out.clone_from(std::hint::select_unpredictable(test(host, condition)?, yes, no));
        return Ok(());
    }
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
