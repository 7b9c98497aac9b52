use super::expression::{arithmetic, read};
use super::{Compiler, Purpose, same_word};
use crate::script::functions::arrays;
use crate::script::program::{Arithmetic, Comparison, Handler, Instruction, Op};
use crate::script::syntax::{
    Block, CaseTest, Declaration, Exit, Expression, ExpressionKind, Lifetime, Operator, Statement, StatementKind, Step,
};
use crate::script::{Expr, Segment, Span, Variable, with_stack};
use crate::value::Value;

/// The `next_statement` of an instruction whose statement is still being compiled.
const OPEN: usize = usize::MAX;

fn compare(comparison: Comparison, left: Expr, right: Expr) -> Expr {
    Expr::Compare(comparison, [left, right].into())
}

fn integer(value: i64) -> Expr {
    Expr::Constant(Value::Integer(value))
}

/// Whether the expression has the form `x = y`, perhaps joined with more conditions.
fn begins_with_equals(expression: &Expression) -> bool {
    let mut first = expression;
    while let ExpressionKind::Binary(Operator::And | Operator::Or | Operator::Xor, left, _) = &first.kind {
        first = left;
    }
    matches!(first.kind, ExpressionKind::Binary(Operator::Compare(Comparison::Equal), ..))
}

impl Compiler<'_> {
    fn emit(&mut self, op: Op) -> usize {
        self.instructions.push(Instruction { op, next_statement: OPEN });
        self.instructions.len() - 1
    }

    /// Makes a jump that was emitted earlier go to `to`.
    fn aim(&mut self, jump: usize, to: usize) {
        match &mut self.instructions[jump].op {
            Op::Jump(target)
            | Op::JumpUnless(_, target)
            | Op::OnError(Handler::GoTo(target))
            | Op::Resume(Some(target)) => {
                *target = to;
            }
            _ => {}
        }
    }

    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        jumps.into_iter().for_each(|jump| self.aim(jump, self.instructions.len()));
    }

    pub(super) fn link_labels(&mut self) {
        for (name, jump) in std::mem::take(&mut self.jumps) {
            match self.labels.iter().find(|(label, _)| same_word(label, &name.name)) {
                Some((_, position)) => self.aim(jump, *position),
                None if name.name.is_empty() => {}
                None => _ = self.error(&name.span, format!("there is no label `{}:`", name.name)),
            }
        }
    }

    /// `gives_value`: whether the block's last statement may be the script's last.
    pub(super) fn block(&mut self, block: &[Statement], gives_value: bool) {
        for (index, statement) in block.iter().enumerate() {
            let start = self.instructions.len();
            let leaves = |next: &Statement| matches!(next.kind, StatementKind::Exit(_) | StatementKind::Return(None));
            let gives_value = block.get(index + 1).map_or(gives_value, leaves) && self.purpose != Purpose::Effect;
            with_stack(|| self.statement(statement, gives_value));
            let end = self.instructions.len();
            let open = self.instructions[start..].iter_mut().filter(|instruction| instruction.next_statement == OPEN);
            open.for_each(|instruction| instruction.next_statement = end);
        }
    }

    fn statement(&mut self, statement: &Statement, gives_value: bool) {
        let span = &statement.span;
        match &statement.kind {
            StatementKind::Expression(expression) => self.bare(expression, gives_value),
            StatementKind::AssignOrCompare { target, value, comparison } => match self.assigned_variable(target) {
                Some(variable) => self.assign(variable, target, value),
                None => self.bare(comparison, gives_value),
            },
            StatementKind::AssignField { field, value, comparison } => {
                let parts = self.scope.assigns_fields().then(|| (self.expression(field), self.expression(value)));
                match parts.and_then(|(field, value)| self.scope.assign(&field, value)) {
                    Some(Ok(assignment)) => _ = self.emit(Op::Evaluate(assignment)),
                    Some(Err(message)) => _ = self.error(&field.span, message),
                    None => self.bare(comparison, gives_value),
                }
            }
            StatementKind::Declare { lifetime: Lifetime::Run, .. } | StatementKind::Function(_) if !self.is_library => {
                self.error(span, "functions and Private, Public or Global variables belong in the map's script");
            }
            StatementKind::Function(_) | StatementKind::Explicit => {}
            StatementKind::Declare { variables, .. } => variables.iter().for_each(|one| self.declare(one, false)),
            StatementKind::ReDim { preserve, arrays } => arrays.iter().for_each(|one| self.declare(one, *preserve)),
            StatementKind::If { branches, otherwise } => {
                let branches = branches.iter().map(|(condition, body)| (self.expression(condition), body)).collect();
                self.branch(branches, otherwise, gives_value);
            }
            StatementKind::Select { subject, cases, otherwise } => {
                let subject = self.keep(subject);
                let cases = cases.iter().map(|(tests, body)| (self.case(&subject, tests), body)).collect();
                self.branch(cases, otherwise, gives_value);
            }
            StatementKind::For { counter, from, to, step, body } => {
                self.count(counter, [from, to], step.as_ref(), body)
            }
            StatementKind::ForEach { item, array, body } => self.for_each(item, array, body),
            StatementKind::Loop { kind, before, after, body } => {
                let before = before.as_ref().map(|condition| self.expression(condition));
                self.repeat(*kind, before, |compiler| {
                    compiler.block(body, gives_value);
                    after.as_ref().map(|condition| compiler.expression(condition))
                });
            }
            StatementKind::Exit(Exit::Function) | StatementKind::Return(None) => _ = self.emit(Op::Return(None)),
            StatementKind::Exit(kind) => self.exit(*kind, span),
            StatementKind::Return(Some(value)) => {
                let value = self.expression(value);
                self.emit(Op::Return(Some(value)));
            }
            StatementKind::Label(name) => self.labels.push((name.name.clone(), self.instructions.len())),
            StatementKind::GoTo(label) => self.emit_to(label, Op::Jump(0)),
            StatementKind::OnErrorGoTo(Some(label)) => self.emit_to(label, Op::OnError(Handler::GoTo(0))),
            StatementKind::Resume(Some(label)) => self.emit_to(label, Op::Resume(Some(0))),
            StatementKind::OnErrorGoTo(None) => _ = self.emit(Op::OnError(Handler::Fail)),
            StatementKind::OnErrorResumeNext => _ = self.emit(Op::OnError(Handler::ResumeNext)),
            StatementKind::Resume(None) => _ = self.emit(Op::Resume(None)),
        }
    }

    fn emit_to(&mut self, label: &Segment, op: Op) {
        let jump = self.emit(op);
        self.jumps.push((label.clone(), jump));
    }

    fn bare(&mut self, expression: &Expression, gives_value: bool) {
        if !gives_value && begins_with_equals(expression) {
            self.warn(&expression.span, "this compares and changes nothing; only a variable can be assigned".into());
        }
        let value = self.expression(expression);
        self.emit(Op::Evaluate(value));
    }

    fn assigned_variable(&mut self, target: &Step) -> Option<Variable> {
        match (self.purpose, &target.arguments) {
            (Purpose::Condition, _) => None,
            (_, Some(_)) => self.variable_of(target),
            (_, None) => self.named_variable(&target.name),
        }
    }

    fn assign(&mut self, variable: Variable, target: &Step, value: &Expression) {
        self.refuse_constant(variable, &target.name);
        let op = match &target.arguments {
            Some(indices) => {
                let mut parts = self.expressions(indices);
                parts.push(self.expression(value));
                Op::AssignElement(variable, parts)
            }
            None => Op::Assign(variable, self.expression(value)),
        };
        self.emit(op);
    }

    fn declare(&mut self, declaration: &Declaration, preserve: bool) {
        let Some(variable) = self.variable(&declaration.name.name) else { return };
        let op = match &declaration.value {
            Some(value) => Op::Assign(variable, self.expression(value)),
            None => {
                let bounds = declaration.bounds.as_ref().map(|bounds| self.expressions(bounds));
                Op::Dimension { variable, bounds, preserve }
            }
        };
        self.emit(op);
    }

    /// Evaluates an expression once, and gives what reads its value again.
    fn keep(&mut self, expression: &Expression) -> Expr {
        match self.expression(expression) {
            constant @ Expr::Constant(_) => constant,
            value => {
                let kept = self.temporary();
                self.emit(Op::Assign(kept, value));
                read(kept)
            }
        }
    }

    fn branch(&mut self, branches: Vec<(Expr, &Block)>, otherwise: &Block, gives_value: bool) {
        let mut exits = Vec::new();
        for (condition, body) in branches {
            let skip = self.emit(Op::JumpUnless(condition, 0));
            self.block(body, gives_value);
            exits.push(self.emit(Op::Jump(0)));
            self.land([skip]);
        }
        self.block(otherwise, gives_value);
        self.land(exits);
    }

    fn case(&mut self, subject: &Expr, tests: &[CaseTest]) -> Expr {
        let mut is = |comparison, other| compare(comparison, subject.clone(), self.expression(other));
        let tests = tests.iter().map(|test| match test {
            CaseTest::Is(comparison, other) => is(*comparison, other),
            CaseTest::Between(low, high) => {
                Expr::And([is(Comparison::AtLeast, low), is(Comparison::AtMost, high)].into())
            }
        });
        Expr::Switch(tests.flat_map(|test| [test, Expr::Constant(true.into())]).collect())
    }

    /// A loop that runs while `before` holds. `body` emits its statements, and gives a condition to test after them.
    fn repeat(&mut self, kind: Exit, before: Option<Expr>, body: impl FnOnce(&mut Self) -> Option<Expr>) {
        let top = self.instructions.len();
        let mut exits: Vec<usize> =
            before.map(|condition| self.emit(Op::JumpUnless(condition, 0))).into_iter().collect();
        self.loops.push((kind, Vec::new()));
        exits.extend(body(self).map(|condition| self.emit(Op::JumpUnless(condition, 0))));
        self.emit(Op::Jump(top));
        exits.extend(self.loops.pop().into_iter().flat_map(|(_, exits)| exits));
        self.land(exits);
    }

    fn loop_variable(&mut self, name: &Segment) -> Variable {
        let variable = self.named_variable(name).unwrap_or_else(|| self.temporary());
        self.refuse_constant(variable, name);
        variable
    }

    fn advance(&mut self, counter: Variable, step: Expr) -> Option<Expr> {
        self.emit(Op::Assign(counter, arithmetic(Arithmetic::Add, [read(counter), step])));
        None
    }

    fn count(&mut self, counter: &Segment, [from, to]: [&Expression; 2], step: Option<&Expression>, body: &Block) {
        let counter = self.loop_variable(counter);
        // Adding zero makes a number of text, which would otherwise be compared with the limit as text.
        let from = arithmetic(Arithmetic::Add, [self.expression(from), integer(0)]);
        let (to, step) = (self.keep(to), step.map_or(integer(1), |step| self.keep(step)));
        self.emit(Op::Assign(counter, from));
        let [upward, downward] =
            [Comparison::AtMost, Comparison::AtLeast].map(|way| compare(way, read(counter), to.clone()));
        let goes_on = match &step {
            Expr::Constant(Value::Integer(0..)) => upward,
            Expr::Constant(Value::Integer(_)) => downward,
            _ => Expr::Switch(vec![compare(Comparison::Less, step.clone(), integer(0)), downward, upward]),
        };
        self.repeat(Exit::For, Some(goes_on), |compiler| {
            compiler.block(body, false);
            compiler.advance(counter, step)
        });
    }

    fn for_each(&mut self, item: &Segment, array: &Expression, body: &Block) {
        let item = self.loop_variable(item);
        let (array, index) = (self.keep(array), self.temporary());
        self.emit(Op::Assign(index, integer(0)));
        let last = Expr::Call(&arrays::UPPER_BOUND, vec![array.clone()], Box::default());
        self.repeat(Exit::For, Some(compare(Comparison::AtMost, read(index), last)), |compiler| {
            compiler.emit(Op::Assign(item, Expr::Element { parts: vec![array, read(index)], is_operand: false }));
            compiler.block(body, false);
            compiler.advance(index, integer(1))
        });
    }

    fn exit(&mut self, kind: Exit, span: &Span) {
        let jump = self.emit(Op::Jump(0));
        match self.loops.iter_mut().rfind(|(around, _)| *around == kind) {
            Some((_, exits)) => exits.push(jump),
            None => {
                self.land([jump]);
                self.error(span, format!("this is not inside a {kind:?} loop"));
            }
        }
    }
}
