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
