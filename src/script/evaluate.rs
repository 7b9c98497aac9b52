//! Evaluates expressions.

use smallvec::SmallVec;

use super::functions::{self, Function};
use super::program::Prepared;
use super::{Expr, Host, Interrupt, execute};
use crate::value::{Text, Type, Value, ValueError};

pub(super) type Arguments = SmallVec<[Value; 4]>;

/// The value of an expression that needs no work, without a copy.
#[inline(always)]
fn peek<'a, 'v>(host: &'v impl Host<'a>, expr: &'v Expr) -> Option<&'v Value> {
    match expr {
        Expr::Constant(value) => Some(value),
        Expr::Input(slot) => host.peek(*slot),
        Expr::Variable { variable, .. } => host.machine().variable(*variable).as_ref(),
        _ => None,
    }
}

#[inline(always)]
pub fn evaluate<'a>(host: &mut impl Host<'a>, expr: &Expr) -> Result<Value, Interrupt> {
    match peek(host, expr) {
        Some(value) => Ok(value.clone()),
        None => compute(host, expr),
    }
}

#[inline(always)]
fn with_pair<'a, T>(
    host: &mut impl Host<'a>,
    [left, right]: &[Expr; 2],
    apply: impl FnOnce(&Value, &Value) -> Result<T, ValueError>,
) -> Result<T, Interrupt> {
    let (computed_left, computed_right);
    let (left, right) = match (peek(host, left), peek(host, right)) {
        (Some(left), Some(right)) => (left, right),
        _ => {
            computed_left = evaluate(host, left)?;
            match peek(host, right) {
                Some(right) => (&computed_left, right),
                None => {
                    computed_right = compute(host, right)?;
                    (&computed_left, &computed_right)
                }
            }
        }
    };
    Ok(apply(left, right)?)
}

fn unassigned(is_operand: bool) -> Value {
    if is_operand { Value::Integer(0) } else { Value::Null }
}

fn compute<'a>(host: &mut impl Host<'a>, expr: &Expr) -> Result<Value, Interrupt> {
    match expr {
        Expr::Constant(value) => Ok(value.clone()),
        Expr::Input(slot) => host.input(*slot),
        Expr::Variable { variable, is_operand } => {
            Ok(host.machine().variable(*variable).clone().unwrap_or_else(|| unassigned(*is_operand)))
        }
        Expr::Arithmetic(operator, pair) => with_pair(host, pair, |left, right| operator.apply(left, right)),
        Expr::Compare(..) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => test(host, expr).map(Value::Boolean),
        Expr::Join(parts) => join(host, parts),
        Expr::Switch(parts) => switch(host, parts),
        Expr::Choose(parts) => choose(host, parts),
        Expr::Coalesce(parts) => coalesce(host, parts),
        Expr::Site(site, arguments) => call_site(host, *site, arguments),
        Expr::Element { parts, is_operand } => element(host, parts, *is_operand),
        Expr::Call(function, arguments, prepared) => call(host, function, arguments, prepared),
        Expr::Invoke(function, arguments) => execute::invoke(host, *function, arguments),
        Expr::Deep(inner) => deep(host, inner),
    }
}

/// Evaluates an expression as a condition.
pub fn test<'a>(host: &mut impl Host<'a>, expr: &Expr) -> Result<bool, Interrupt> {
    match expr {
        Expr::Compare(comparison, pair) => with_pair(host, pair, |left, right| comparison.holds(left, right)),
        Expr::Not(inner) => Ok(!test(host, inner)?),
        Expr::And(pair) => Ok(test(host, &pair[0])? && test(host, &pair[1])?),
        Expr::Or(pair) => Ok(test(host, &pair[0])? || test(host, &pair[1])?),
        _ => Ok(compute(host, expr)?.to_boolean()?),
    }
}

#[inline(never)]
fn deep<'a>(host: &mut impl Host<'a>, inner: &Expr) -> Result<Value, Interrupt> {
    super::with_stack(|| compute(host, inner))
}

/// Evaluates `exprs` and hands their values to `apply`.
#[inline(always)]
pub(super) fn with_values<'a, H: Host<'a>, T>(
    host: &mut H,
    exprs: &[Expr],
    apply: impl FnOnce(&mut H, &[Value]) -> Result<T, Interrupt>,
) -> Result<T, Interrupt> {
    let mut values = Arguments::new();
    for expr in exprs {
        values.push(evaluate(host, expr)?);
    }
    apply(host, &values)
}

#[inline(never)]
fn call_site<'a>(host: &mut impl Host<'a>, site: usize, arguments: &[Expr]) -> Result<Value, Interrupt> {
    with_values(host, arguments, |host, values| host.site(site, values))
}

#[inline(never)]
fn call<'a>(
    host: &mut impl Host<'a>,
    function: &Function,
    arguments: &[Expr],
    prepared: &Prepared,
) -> Result<Value, Interrupt> {
    with_values(host, arguments, |host, values| Ok(function.call(values, prepared, host.machine_mut())?))
}

#[inline(never)]
fn element<'a>(host: &mut impl Host<'a>, parts: &[Expr], is_operand: bool) -> Result<Value, Interrupt> {
    with_values(host, parts, |_, values| {
        Ok(functions::arrays::element(&values[0], &values[1..])?.cloned().unwrap_or_else(|| unassigned(is_operand)))
    })
}

#[inline(never)]
fn join<'a>(host: &mut impl Host<'a>, parts: &[Expr]) -> Result<Value, Interrupt> {
    let start = host.machine().joined.len();
    let appended = parts.iter().try_for_each(|part| {
        let value = evaluate(host, part)?;
        if let Value::Array(_) = value {
            return Err(ValueError::mismatch(&value, Type::Text).into());
        }
        let joined = &mut host.machine_mut().joined;
        value.write_to(joined);
        Ok::<_, Interrupt>(Text::check_length(joined.len() - start)?)
    });
    let joined = &mut host.machine_mut().joined;
    let text = appended.and_then(|()| Ok(Text::from_written(&joined[start..])?));
    joined.truncate(start);
    text.map(Value::Text)
}

#[inline(never)]
fn switch<'a>(host: &mut impl Host<'a>, parts: &[Expr]) -> Result<Value, Interrupt> {
    for branch in parts.chunks(2) {
        match branch {
            [condition, value] if test(host, condition)? => return evaluate(host, value),
            [otherwise] => return evaluate(host, otherwise),
            _ => {}
        }
    }
    Ok(Value::Null)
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
