//! The syntax tree. Every part keeps its span.

use super::program::{Arithmetic, Comparison};
use super::{Segment, Span};
use crate::value::Value;

#[derive(Clone, Debug)]
pub(super) struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
    /// The longest way down from here, which the parser limits.
    pub height: usize,
}

#[derive(Clone, Debug)]
pub(super) enum ExpressionKind {
    /// What did not parse. It has been reported.
    Invalid,
    Literal(Value),
    /// `a.b(1).c`: names, each with its arguments if it has parentheses.
    Path(Vec<Step>),
    /// `Split(text)(0)`
    Index(Box<Expression>, Vec<Expression>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    Binary(Operator, Box<Expression>, Box<Expression>),
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub name: Segment,
    pub arguments: Option<Vec<Expression>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Arithmetic(Arithmetic),
    Compare(Comparison),
    Join,
    Search,
    NotFound,
    Like,
    And,
    Or,
    Xor,
}

pub(super) type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(super) enum StatementKind {
    Expression(Expression),
    /// `name = value` reads both ways, and only the name's meaning tells which holds.
    AssignOrCompare {
        target: Step,
        value: Expression,
        comparison: Expression,
    },
    /// `out.Order.total = value`, which compares in all but a dataset's scripts.
    AssignField {
        field: Expression,
        value: Expression,
        comparison: Expression,
    },
    Declare {
        lifetime: Lifetime,
        variables: Vec<Declaration>,
    },
    ReDim {
        preserve: bool,
        arrays: Vec<Declaration>,
    },
    If {
        branches: Vec<(Expression, Block)>,
        otherwise: Block,
    },
    Select {
        subject: Expression,
        cases: Vec<(Vec<CaseTest>, Block)>,
        otherwise: Block,
    },
    For {
        counter: Segment,
        from: Expression,
        to: Expression,
        step: Option<Expression>,
        body: Block,
    },
    ForEach {
        item: Segment,
        array: Expression,
        body: Block,
    },
    /// `While` and `Do`. The loop goes on while its conditions are true.
    Loop {
        kind: Exit,
        before: Option<Expression>,
        after: Option<Expression>,
        body: Block,
    },
    Exit(Exit),
    Return(Option<Expression>),
    Function(FunctionDefinition),
    /// `Option Explicit`: assigning does not declare.
    Explicit,
    Label(Segment),
    GoTo(Segment),
    OnErrorGoTo(Option<Segment>),
    OnErrorResumeNext,
    /// To a label, or with none to the statement after the one that failed.
    Resume(Option<Segment>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lifetime {
    Evaluation,
    Run,
    /// In the map's script it lasts for the run, and elsewhere for the evaluation.
    Constant,
}

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub name: Segment,
    pub bounds: Option<Vec<Expression>>,
    pub value: Option<Expression>,
}

#[derive(Clone, Debug)]
pub(super) enum CaseTest {
    Is(Comparison, Expression),
    Between(Expression, Expression),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    For,
    Do,
    While,
    Function,
}

#[derive(Clone, Debug)]
pub(super) struct FunctionDefinition {
    pub name: Segment,
    pub parameters: Vec<Segment>,
    pub body: Block,
}

impl Expression {
    /// The name and the arguments, where this is `name(…)`.
    pub fn as_call(&self) -> Option<(&str, &[Self])> {
        let ExpressionKind::Path(steps) = &self.kind else { return None };
        let [Step { name, arguments: Some(arguments) }] = steps.as_slice() else { return None };
        Some((&name.name, arguments))
    }
}

impl ExpressionKind {
    pub fn operands(&self) -> Vec<&Expression> {
        match self {
            Self::Invalid | Self::Literal(_) => Vec::new(),
            Self::Path(steps) => steps.iter().flat_map(|step| &step.arguments).flatten().collect(),
            Self::Index(array, indices) => std::iter::once(&**array).chain(indices).collect(),
            Self::Negate(inner) | Self::Not(inner) => vec![inner],
            Self::Binary(_, left, right) => vec![left, right],
        }
    }
}

impl StatementKind {
    /// Its own, and not those of the statements inside it. Of what may be an assignment, the assigned value.
    pub fn expressions(&self) -> Vec<&Expression> {
        match self {
            Self::Expression(value) | Self::AssignOrCompare { value, .. } | Self::ForEach { array: value, .. } => {
                vec![value]
            }
            Self::AssignField { comparison, .. } => vec![comparison],
            Self::Declare { variables, .. } | Self::ReDim { arrays: variables, .. } => {
                variables.iter().flat_map(|variable| variable.bounds.iter().flatten().chain(&variable.value)).collect()
            }
            Self::If { branches, .. } => branches.iter().map(|(condition, _)| condition).collect(),
            Self::Select { subject, cases, .. } => {
                let tests = cases.iter().flat_map(|(tests, _)| tests).flat_map(|test| match test {
                    CaseTest::Is(_, value) => vec![value],
                    CaseTest::Between(low, high) => vec![low, high],
                });
                std::iter::once(subject).chain(tests).collect()
            }
            Self::For { from, to, step, .. } => [from, to].into_iter().chain(step).collect(),
            Self::Loop { before, after, .. } => before.iter().chain(after).collect(),
            Self::Return(value) => value.iter().collect(),
            Self::Exit(_)
            | Self::Function(_)
            | Self::Explicit
            | Self::Label(_)
            | Self::GoTo(_)
            | Self::OnErrorGoTo(_)
            | Self::OnErrorResumeNext
            | Self::Resume(_) => Vec::new(),
        }
    }
}

impl Statement {
    /// Calls `visit` on each statement of `block` and of the blocks inside it, functions' bodies aside.
    pub fn each<'a>(block: &'a [Self], visit: &mut impl FnMut(&'a Self)) {
        for statement in block {
            visit(statement);
            match &statement.kind {
                StatementKind::If { branches, otherwise } => {
                    branches.iter().map(|(_, body)| body).chain([otherwise]).for_each(|body| Self::each(body, visit));
                }
                StatementKind::Select { cases, otherwise, .. } => {
                    cases.iter().map(|(_, body)| body).chain([otherwise]).for_each(|body| Self::each(body, visit));
                }
                StatementKind::For { body, .. }
                | StatementKind::ForEach { body, .. }
                | StatementKind::Loop { body, .. } => {
                    Self::each(body, visit);
                }
                _ => {}
            }
        }
    }
}
