//! Compiled script: every name is a slot, and every constant mask and pattern is parsed.

use std::cmp::Ordering;

use regex::Regex;

use super::functions::Function;
use crate::value::mask::Mask;
use crate::value::{Type, Value, ValueError, number};

/// A field of a record, both numbered by the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub record: u32,
    pub field: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    Local(usize),
    Global(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideWhole,
    Remainder,
    Power,
}

impl Arithmetic {
    #[inline]
    pub(super) fn apply(self, left: &Value, right: &Value) -> Result<Value, ValueError> {
        match self {
            Self::Add => number::add(left, right),
            Self::Subtract => number::subtract(left, right),
            Self::Multiply => number::multiply(left, right),
            Self::Divide => number::divide(left, right),
            Self::DivideWhole => number::divide_whole(left, right),
            Self::Remainder => number::remainder(left, right),
            Self::Power => number::power(left, right),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    #[inline]
    pub(super) fn holds(self, left: &Value, right: &Value) -> Result<bool, ValueError> {
        Ok(match self {
            Self::Equal | Self::NotEqual => left.equals(right)? == (self == Self::Equal),
            _ => left.compare(right)?.is_some_and(|order| self.accepts(order)),
        })
    }

    #[inline(always)]
    pub(super) fn accepts(self, order: Ordering) -> bool {
        // A bit each for less, equal and greater.
        let accepted: u8 = match self {
            Self::Less => 0b001,
            Self::Equal => 0b010,
            Self::AtMost => 0b011,
            Self::Greater => 0b100,
            Self::NotEqual => 0b101,
            Self::AtLeast => 0b110,
        };
        accepted >> (order as i8 + 1) & 1 == 1
    }
}

/// A call's masks or pattern, where they are constants.
#[derive(Clone, Debug, Default)]
pub enum Prepared {
    #[default]
    Nothing,
    Masks(Vec<Mask>),
    Pattern(Box<Regex>),
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Expr {
    Constant(Value),
    /// A source field.
    Input(Slot),
    /// Whatever else the host provides, by the number that its scope gave it, with its arguments.
    Site(usize, Vec<Expr>),
    /// `is_operand`: in arithmetic, where what was never assigned counts as 0.
    Variable {
        variable: Variable,
        is_operand: bool,
    },
    /// The array, then the indices.
    Element {
        parts: Vec<Expr>,
        is_operand: bool,
    },
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Compare(Comparison, Box<[Expr; 2]>),
    Join(Vec<Expr>),
    Not(Box<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    /// Pairs of a condition and a value, then perhaps a value for when none holds.
    Switch(Vec<Expr>),
    /// A position, then the values to choose from.
    Choose(Vec<Expr>),
    Coalesce(Vec<Expr>),
    Call(&'static Function, Vec<Expr>, Box<Prepared>),
    /// A function of the map's script.
    Invoke(usize, Vec<Expr>),
    /// A level of a very deep expression at which evaluation makes sure of its stack.
    Deep(Box<Expr>),
}

impl Expr {
    pub const NULL: Self = Self::Constant(Value::Null);

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Variable { .. } => &[],
            Self::Arithmetic(_, pair) | Self::Compare(_, pair) | Self::And(pair) | Self::Or(pair) => pair.as_slice(),
            Self::Not(inner) | Self::Deep(inner) => std::slice::from_ref(inner),
            Self::Site(_, parts)
            | Self::Element { parts, .. }
            | Self::Join(parts)
            | Self::Switch(parts)
            | Self::Choose(parts)
            | Self::Coalesce(parts)
            | Self::Call(_, parts, _)
            | Self::Invoke(_, parts) => parts,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Variable { .. } => &mut [],
            Self::Arithmetic(_, pair) | Self::Compare(_, pair) | Self::And(pair) | Self::Or(pair) => {
                pair.as_mut_slice()
            }
            Self::Not(inner) | Self::Deep(inner) => std::slice::from_mut(inner),
            Self::Site(_, parts)
            | Self::Element { parts, .. }
            | Self::Join(parts)
            | Self::Switch(parts)
            | Self::Choose(parts)
            | Self::Coalesce(parts)
            | Self::Call(_, parts, _)
            | Self::Invoke(_, parts) => parts,
        }
    }

    /// This expression and all within it, from left to right.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut due = vec![self];
        std::iter::from_fn(move || due.pop().inspect(|expr| due.extend(expr.operands().iter().rev())))
    }

    /// The type of the value, where it can be told. `outside` gives that of an input or a site.
    pub fn kind(&self, outside: &impl Fn(&Self) -> Option<Type>) -> Option<Type> {
        let shared = |values: &mut dyn Iterator<Item = &Self>| {
            let kinds =
                values.filter(|value| !matches!(value, Self::Constant(Value::Null))).map(|value| value.kind(outside));
            kinds.reduce(|a, b| if a == b { a } else { wider(a?, b?) }).flatten()
        };
        match self {
            Self::Constant(value) => value.kind(),
            Self::Input(_) | Self::Site(..) => outside(self),
            Self::Variable { .. } | Self::Element { .. } | Self::Invoke(..) => None,
            Self::Arithmetic(Arithmetic::DivideWhole, _) => Some(Type::Integer),
            Self::Arithmetic(operator, pair) => {
                let [left, right] = pair.each_ref().map(|side| side.kind(outside).filter(|kind| kind.is_number()));
                let least = if *operator == Arithmetic::Divide { Type::Decimal } else { Type::Integer };
                wider(wider(left.unwrap_or(Type::Decimal), right.unwrap_or(Type::Decimal))?, least)
            }
            Self::Compare(..) | Self::Not(_) | Self::And(_) | Self::Or(_) => Some(Type::Boolean),
            Self::Join(_) => Some(Type::Text),
            Self::Switch(parts) => shared(&mut parts.chunks(2).filter_map(<[Self]>::last)),
            Self::Choose(parts) => shared(&mut parts.iter().skip(1)),
            Self::Coalesce(parts) => shared(&mut parts.iter()),
            Self::Call(function, arguments, _) => function.returns.or_else(|| {
                function.keeps_type.then(|| arguments.get(function.main.unwrap_or(0))?.kind(outside)).flatten()
            }),
            Self::Deep(inner) => super::with_stack(|| inner.kind(outside)),
        }
    }
}

fn wider(a: Type, b: Type) -> Option<Type> {
    [Type::Float, Type::Decimal, Type::Integer]
        .into_iter()
        .find(|kind| [a, b].contains(kind))
        .filter(|_| a.is_number() && b.is_number())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handler {
    Fail,
    ResumeNext,
    GoTo(usize),
}

#[derive(Clone, Debug)]
pub enum Op {
    Assign(Variable, Expr),
    /// The indices, then the value.
    AssignElement(Variable, Vec<Expr>),
    /// Makes an array with these upper bounds, or with none a variable that was never assigned.
    Dimension {
        variable: Variable,
        bounds: Option<Vec<Expr>>,
        preserve: bool,
    },
    /// A bare expression, which is the script's value unless another follows.
    Evaluate(Expr),
    Return(Option<Expr>),
    Jump(usize),
    JumpUnless(Expr, usize),
    OnError(Handler),
    Resume(Option<usize>),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub(super) op: Op,
    /// Where `Resume Next` goes on when this fails: after the whole statement that it belongs to.
    pub(super) next_statement: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub(super) instructions: Vec<Instruction>,
    pub(super) locals: usize,
    /// The local that a function's own name assigns.
    pub(super) result: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Program {
    Expression(Expr),
    Statements(Routine),
}

impl Routine {
    /// Its outermost expressions.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.instructions.iter().flat_map(|instruction| match &instruction.op {
            Op::Assign(_, value) | Op::Evaluate(value) | Op::Return(Some(value)) | Op::JumpUnless(value, _) => {
                std::slice::from_ref(value)
            }
            Op::AssignElement(_, parts) | Op::Dimension { bounds: Some(parts), .. } => parts,
            _ => &[],
        })
    }

    fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.instructions.iter_mut().flat_map(|instruction| match &mut instruction.op {
            Op::Assign(_, value) | Op::Evaluate(value) | Op::Return(Some(value)) | Op::JumpUnless(value, _) => {
                std::slice::from_mut(value)
            }
            Op::AssignElement(_, parts) | Op::Dimension { bounds: Some(parts), .. } => parts,
            _ => &mut [],
        })
    }

    pub fn assigns_global(&self) -> bool {
        self.instructions.iter().any(|instruction| {
            matches!(
                instruction.op,
                Op::Assign(Variable::Global(_), _)
                    | Op::AssignElement(Variable::Global(_), _)
                    | Op::Dimension { variable: Variable::Global(_), .. }
            )
        })
    }
}

impl Program {
    /// Its outermost expressions.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Expression(expr) => vec![expr],
            Self::Statements(routine) => routine.expressions().collect(),
        }
    }

    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Expression(expr) => vec![expr],
            Self::Statements(routine) => routine.expressions_mut().collect(),
        }
    }

    /// Every expression in it.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        self.expressions().into_iter().flat_map(Expr::walk)
    }

    pub fn assigns_global(&self) -> bool {
        matches!(self, Self::Statements(routine) if routine.assigns_global())
    }
}

#[derive(Clone, Debug)]
pub struct UserFunction {
    pub name: String,
    pub parameters: Vec<String>,
    pub body: Routine,
}

/// The map's script: the variables and functions that last for a run.
#[derive(Clone, Debug, Default)]
pub struct Library {
    pub globals: Vec<String>,
    /// The globals that `Const` declares.
    pub constants: Vec<usize>,
    pub functions: Vec<UserFunction>,
    /// Gives the variables their first values.
    pub start: Routine,
    /// In a map test: what `Now` gives. `Uuid` then counts.
    pub frozen_at: Option<crate::value::DateTime>,
}

impl Library {
    /// The body of a function, and of each one that it calls, directly or not.
    pub fn reachable(&self, function: usize) -> Vec<&Routine> {
        let (mut found, mut done) = (vec![function], 0);
        while let Some(body) = found.get(done).and_then(|next| self.functions.get(*next)).map(|next| &next.body) {
            for expr in body.expressions().flat_map(Expr::walk) {
                if let Expr::Invoke(called, _) = expr
                    && !found.contains(called)
                {
                    found.push(*called);
                }
            }
            done += 1;
        }
        found.iter().filter_map(|function| self.functions.get(*function)).map(|function| &function.body).collect()
    }

    /// Whether a function's result follows from its arguments alone, and it changes nothing.
    pub fn is_self_contained(&self, function: usize) -> bool {
        let reaches_out = |expr: &Expr| {
            matches!(expr, Expr::Input(_) | Expr::Site(..) | Expr::Variable { variable: Variable::Global(_), .. })
        };
        let bodies = self.reachable(function);
        bodies.iter().all(|body| !body.assigns_global() && !body.expressions().flat_map(Expr::walk).any(reaches_out))
    }
}
