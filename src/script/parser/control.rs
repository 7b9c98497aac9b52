//! The statements that choose, repeat and leave.

use super::Parser;
use super::expression::operator;
use super::statement::{CLOSERS, ends_statement};
use crate::script::lexer::Kind;
use crate::script::program::Comparison;
use crate::script::syntax::{Block, CaseTest, Exit, Expression, ExpressionKind, Operator, StatementKind};
use crate::script::{Segment, Span};

impl Parser<'_> {
    fn condition_and_then(&mut self) -> Expression {
        let condition = self.expression();
        self.expect("Then");
        condition
    }

    pub(super) fn if_statement(&mut self, opener: &Span) -> StatementKind {
        let condition = self.condition_and_then();
        if !self.is_lost && !matches!(self.current().kind, Kind::LineEnd | Kind::End) && !self.current().is(":") {
            let branches = vec![(condition, self.rest_of_line())];
            let otherwise = if self.take("Else") { self.rest_of_line() } else { Vec::new() };
            self.position += if self.current().is("End") && self.ahead(1).is("If") { 2 } else { 0 };
            return StatementKind::If { branches, otherwise };
        }
        let mut branches = vec![(condition, self.body())];
        while self.take("ElseIf") {
            branches.push((self.condition_and_then(), if self.is_lost { self.body() } else { self.block() }));
        }
        let otherwise = if self.take("Else") { self.block() } else { Vec::new() };
        if !self.take("EndIf") {
            self.close(opener, &["End", "If"]);
        }
        StatementKind::If { branches, otherwise }
    }

    fn rest_of_line(&mut self) -> Block {
        let mut block: Block = self.statement().into_iter().collect();
        while self.current().is(":") && !ends_statement(self.ahead(1)) && !self.ahead(1).is_any(&CLOSERS) {
            self.advance();
            block.extend(self.statement());
        }
        self.position += usize::from(self.current().is(":") && self.ahead(1).is("Else"));
        block
    }

    pub(super) fn select(&mut self, opener: &Span) -> StatementKind {
        let subject = self.expression();
        if let Some(early) = self.body().first() {
            self.fail(early.span.clone(), "expected `Case`");
        }
        let (mut cases, mut otherwise) = (Vec::new(), Vec::new());
        while self.take("Case") {
            if self.take("Else") {
                otherwise = self.block();
                break;
            }
            cases.push((self.comma_separated(Self::case_test), self.body()));
        }
        self.close(opener, &["End", "Select"]);
        StatementKind::Select { subject, cases, otherwise }
    }

    fn case_test(&mut self) -> CaseTest {
        self.take("Is");
        if let Some((_, Operator::Compare(comparison))) = operator(self.current()) {
            self.advance();
            return CaseTest::Is(comparison, self.expression());
        }
        let first = self.expression();
        if self.take("To") {
            CaseTest::Between(first, self.expression())
        } else {
            CaseTest::Is(Comparison::Equal, first)
        }
    }

    pub(super) fn for_loop(&mut self, opener: &Span) -> StatementKind {
        let is_each = self.take("Each");
        let counter = self.word("a variable's name");
        self.skip_type();
        if is_each {
            self.expect("In");
            let array = self.expression();
            return StatementKind::ForEach { array, body: self.body_to_next(opener, &counter), item: counter };
        }
        self.expect("=");
        let from = self.expression();
        self.expect("To");
        let to = self.expression();
        let step = self.take("Step").then(|| self.expression());
        StatementKind::For { from, to, step, body: self.body_to_next(opener, &counter), counter }
    }

    fn body_to_next(&mut self, opener: &Span, counter: &Segment) -> Block {
        let body = self.body();
        let is_closed = self.current().is("Next");
        self.close(opener, &["Next"]);
        if is_closed && !ends_statement(self.current()) && !self.take(&counter.name) {
            self.expected(&format!("`{}`", counter.name));
        }
        body
    }

    pub(super) fn while_loop(&mut self, opener: &Span) -> StatementKind {
        let (before, body) = (Some(self.expression()), self.body());
        self.close(
            opener,
            if self.current().is("End") && self.ahead(1).is("While") { &["End", "While"] } else { &["Wend"] },
        );
        StatementKind::Loop { kind: Exit::While, before, after: None, body }
    }

    pub(super) fn do_loop(&mut self, opener: &Span) -> StatementKind {
        let (before, body) = (self.loop_condition(), self.body());
        self.close(opener, &["Loop"]);
        StatementKind::Loop { kind: Exit::Do, before, after: self.loop_condition(), body }
    }

    fn loop_condition(&mut self) -> Option<Expression> {
        if self.take("Until") {
            let condition = self.expression();
            return Some(self.node(condition.span.start, ExpressionKind::Not(condition.into())));
        }
        self.take("While").then(|| self.expression())
    }

    pub(super) fn exit(&mut self) -> StatementKind {
        let kinds = [
            ("For", Exit::For),
            ("Do", Exit::Do),
            ("While", Exit::While),
            ("Function", Exit::Function),
            ("Sub", Exit::Function),
        ];
        let found = kinds.into_iter().find(|(word, _)| self.take(word));
        if found.is_none() {
            self.expected("`For`, `Do`, `While` or `Function`");
        }
        StatementKind::Exit(found.map_or(Exit::Function, |(_, kind)| kind))
    }

    pub(super) fn on_error(&mut self) -> StatementKind {
        if self.take("Resume") {
            self.expect("Next");
            return StatementKind::OnErrorResumeNext;
        }
        self.expect("GoTo");
        if self.current().text == "0" {
            self.advance();
            return StatementKind::OnErrorGoTo(None);
        }
        StatementKind::OnErrorGoTo(Some(self.word("a label")))
    }
}
