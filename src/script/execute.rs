//! Runs statements and the map's own functions.

use super::evaluate::{evaluate, evaluate_into, short, test, with_values};
use super::functions::arrays;
use super::program::{Handler, Op, Routine};
use super::{Expr, Host, Interrupt, Library, Program, Variable};
use crate::limits::MAX_CALLS;
use crate::value::{ErrorCode, Short, Text, Value, ValueError};

/// Text longer than this is added to in place, not joined anew.
const LONG_TEXT: usize = 256;

impl Program {
    #[inline(always)]
    pub fn run<'a>(&self, host: &mut impl Host<'a>) -> Result<Value, Interrupt> {
        match self {
            Self::Expression(expr) => evaluate(host, expr),
            Self::Statements(routine) => routine.run(host, host.machine().stack.len()),
        }
    }

    #[inline(always)]
    pub fn run_into<'a>(&self, host: &mut impl Host<'a>, out: &mut Value) -> Result<(), Interrupt> {
        match self {
            Self::Expression(expr) => evaluate_into(host, expr, out),
            Self::Statements(_) => self.run(host).map(|value| *out = value),
        }
    }

    /// The script's value, where it is a short number that takes no more than plain arithmetic.
    #[inline(always)]
    pub fn short<'a>(&self, host: &impl Host<'a>) -> Option<Short> {
        if let Self::Expression(expr) = self { short(host, expr) } else { None }
    }

    /// Runs the script as a condition.
    #[inline]
    pub fn test<'a>(&self, host: &mut impl Host<'a>) -> Result<bool, Interrupt> {
        match self {
            Self::Expression(expr) => test(host, expr),
            Self::Statements(_) => Ok(self.run(host)?.to_boolean()?),
        }
    }
}

impl Library {
    /// Gives the variables their first values.
    pub fn start<'a>(&self, host: &mut impl Host<'a>) -> Result<(), Interrupt> {
        self.start.run(host, host.machine().stack.len()).map(drop)
    }
}

#[inline(never)]
pub(super) fn invoke<'a>(host: &mut impl Host<'a>, function: usize, arguments: &[Expr]) -> Result<Value, Interrupt> {
    let function = &host.library().functions[function];
    if host.is_cancelled() {
        return Err(Interrupt::Cancelled);
    }
    if host.machine().calls == MAX_CALLS {
        let message = format!("calls of {} nest more than {MAX_CALLS} deep", function.name);
        return Err(ValueError::new(ErrorCode::TooDeep, message).into());
    }
    with_values(host, arguments, |host, values| {
        let machine = host.machine_mut();
        values.iter().try_for_each(|value| machine.admit(value))?;
        let base = machine.stack.len();
        machine.stack.extend(values.iter().cloned().map(Some));
        machine.calls += 1;
        let result = super::with_stack(|| function.body.run(host, base));
        host.machine_mut().calls -= 1;
        result
    })
}

/// How far a routine has got.
struct Progress {
    next: usize,
    last_value: Value,
    handler: Handler,
    /// While a handler runs: the statement after the one that failed. An error in a handler is not caught.
    resume_at: Option<usize>,
}

impl Routine {
    /// Runs with its locals at `base`, where a function's arguments already lie.
    #[inline(never)]
    fn run<'a>(&self, host: &mut impl Host<'a>, base: usize) -> Result<Value, Interrupt> {
        let machine = host.machine_mut();
        machine.stack.resize(base + self.locals, None);
        let outer_base = std::mem::replace(&mut machine.base, base);
        let result = self.execute(host);
        let machine = host.machine_mut();
        machine.base = outer_base;
        machine.stack.truncate(base);
        if machine.calls == 0 {
            machine.caught = None;
        }
        result
    }

    fn execute<'a>(&self, host: &mut impl Host<'a>) -> Result<Value, Interrupt> {
        let mut progress = Progress { next: 0, last_value: Value::Null, handler: Handler::Fail, resume_at: None };
        while let Some(instruction) = self.instructions.get(progress.next) {
            progress.next += 1;
            match step(host, &instruction.op, &mut progress) {
                Ok(()) => {}
                Err(Interrupt::Error(error)) if progress.handler != Handler::Fail && progress.resume_at.is_none() => {
                    let machine = host.machine_mut();
                    (machine.caught, machine.last_error) = (Some(error.clone()), Some(error));
                    progress.next = instruction.next_statement;
                    if let Handler::GoTo(label) = progress.handler {
                        progress.resume_at = Some(instruction.next_statement);
                        jump(host, &mut progress, label)?;
                    }
                }
                Err(interrupt) => return Err(interrupt),
            }
        }
        let named = self.result.filter(|_| progress.next != RETURNED);
        let named = named.and_then(|local| host.machine_mut().variable_mut(Variable::Local(local)).take());
        Ok(named.unwrap_or(progress.last_value))
    }
}

/// The `next` of a routine that has returned a value.
const RETURNED: usize = usize::MAX;

#[inline(always)]
fn jump<'a>(host: &impl Host<'a>, progress: &mut Progress, to: usize) -> Result<(), Interrupt> {
    progress.next = to;
    if host.is_cancelled() { Err(Interrupt::Cancelled) } else { Ok(()) }
}

/// `s = s & rest`, where `s` holds `text`.
#[inline(never)]
fn append<'a>(host: &mut impl Host<'a>, variable: Variable, mut text: Text, rest: &[Expr]) -> Result<(), Interrupt> {
    let mut more = String::new();
    for part in rest {
        more += &evaluate(host, part)?.to_text()?;
        Text::check_length(text.len() + more.len())?;
    }
    host.machine_mut().grow(more.len())?;
    let held = host.machine_mut().variable_mut(variable);
    // The variable lets go first, so that the text has one owner.
    *held = None;
    text.append(&more);
    *held = Some(Value::Text(text));
    Ok(())
}

#[inline(always)]
fn step<'a>(host: &mut impl Host<'a>, op: &Op, progress: &mut Progress) -> Result<(), Interrupt> {
    match op {
        Op::Assign(variable, Expr::Join(parts))
            if let [Expr::Variable { variable: first, .. }, rest @ ..] = parts.as_slice()
                && first == variable
                && let Some(Value::Text(text)) = host.machine().variable(*variable)
                && text.len() > LONG_TEXT =>
        {
            let text = text.clone();
            append(host, *variable, text, rest)?
        }
        Op::Assign(variable, value) => match short(host, value) {
            Some(number) => number.store(host.machine_mut().variable_mut(*variable).get_or_insert_default()),
            None => {
                let value = evaluate(host, value)?;
                host.machine_mut().admit(&value)?;
                *host.machine_mut().variable_mut(*variable) = Some(value);
            }
        },
        Op::AssignElement(variable, parts) => with_values(host, parts, |host, values| {
            let (indices, value) = values.split_at(values.len() - 1);
            let machine = host.machine_mut();
            machine.admit(&value[0])?;
            let copied = arrays::assign(machine.variable_mut(*variable), indices, &value[0])?;
            Ok(machine.grow(copied)?)
        })?,
        Op::Dimension { variable, bounds: None, .. } => *host.machine_mut().variable_mut(*variable) = None,
        Op::Dimension { variable, bounds: Some(bounds), preserve } => with_values(host, bounds, |host, bounds| {
            let machine = host.machine_mut();
            let added = arrays::dimension(machine.variable_mut(*variable), bounds, *preserve)?;
            Ok(machine.grow(added).inspect_err(|_| *machine.variable_mut(*variable) = None)?)
        })?,
        Op::Evaluate(value) => progress.last_value = evaluate(host, value)?,
        Op::Return(Some(value)) => (progress.last_value, progress.next) = (evaluate(host, value)?, RETURNED),
        Op::Return(None) => progress.next = RETURNED - 1,
        Op::Jump(to) => jump(host, progress, *to)?,
        Op::JumpUnless(condition, to) => {
            if !test(host, condition)? {
                progress.next = *to;
            }
        }
        Op::OnError(handler) => {
            (progress.handler, progress.resume_at) = (*handler, None);
            host.machine_mut().caught = None;
        }
        Op::Resume(label) => {
            let after = progress.resume_at.take().ok_or_else(|| ValueError::bad_argument("Resume with no error"));
            host.machine_mut().caught = None;
            jump(host, progress, label.unwrap_or(after?))?;
        }
    }
    Ok(())
}
