use super::Parser;
use super::expression::operator;
use crate::script::lexer::{Kind, Token};
use crate::script::program::Comparison;
use crate::script::syntax::{
    Block, CaseTest, Declaration, Exit, Expression, ExpressionKind, FunctionDefinition, Lifetime, Operator, Statement,
    StatementKind, Step,
};
use crate::script::{Segment, Span};

const CLOSERS: [&str; 8] = ["End", "EndIf", "Else", "ElseIf", "Case", "Next", "Wend", "Loop"];

fn ends_statement(token: &Token<'_>) -> bool {
    matches!(token.kind, Kind::LineEnd | Kind::End) || token.is_any(&[":", "Else"])
}

impl Parser<'_> {
    pub(super) fn script(&mut self) -> Block {
        let mut script = self.block();
        while self.current().kind != Kind::End {
            let stray = self.current().clone();
            self.fail(stray.span, format!("this `{}` closes nothing", stray.text));
            self.finish_statement();
            script.extend(self.block());
        }
        script
    }

    /// Whether a word that closes a block stands here. A field may have such a name: `end - start`, `next.Row.id`.
    fn at_closer(&self) -> bool {
        let (word, after) = (self.current(), self.ahead(1));
        let is_used_as_name = after.is(".") || (!word.is("Case") && operator(after).is_some());
        let stands_alone = self.position == 0 && after.kind == Kind::End;
        word.is_any(&CLOSERS) && !is_used_as_name && !stands_alone
    }

    fn block(&mut self) -> Block {
        let mut block = Vec::new();
        loop {
            while self.current().kind == Kind::LineEnd || self.current().is(":") {
                self.advance();
            }
            if self.current().kind == Kind::End || self.at_closer() {
                return block;
            }
            block.extend(self.statement());
            self.finish_statement();
        }
    }

    /// Ends a statement or a block's first line. After a fault, the rest of the line is passed over.
    fn finish_statement(&mut self) {
        if !ends_statement(self.current()) {
            self.expected("an operator or the end of the line");
        }
        while self.is_lost && !matches!(self.current().kind, Kind::LineEnd | Kind::End) {
            self.advance();
        }
        self.is_lost &= self.current().kind == Kind::End;
    }

    fn body(&mut self) -> Block {
        self.finish_statement();
        self.block()
    }

    /// Takes the words that close the block which began at `opener`.
    fn close(&mut self, opener: &Span, words: &[&str]) {
        if words.iter().enumerate().all(|(distance, word)| self.ahead(distance).is(word)) {
            self.position += words.len();
        } else {
            self.fail(opener.clone(), format!("this has no `{}`", words.join(" ")));
            self.is_lost = self.current().kind == Kind::End;
        }
    }

    fn statement(&mut self) -> Option<Statement> {
        let start = self.current().span.start;
        let kind = self.nested(Self::statement_kind)??;
        Some(Statement { kind, span: self.span_from(start) })
    }

    /// `None` for a statement that asks for what holds anyway.
    fn statement_kind(&mut self) -> Option<StatementKind> {
        let (first, second) = (self.current().clone(), self.ahead(1).clone());
        if first.kind != Kind::Word || second.is_any(&[".", "="]) {
            return Some(self.simple());
        }
        if second.is(":") && self.labels.iter().any(|label| first.is(label)) {
            return Some(StatementKind::Label(self.segment()));
        }
        let (opener, is_named) = (&first.span, second.kind == Kind::Word && operator(&second).is_none());
        self.advance();
        Some(match first.text.to_ascii_lowercase().as_str() {
            "if" => self.if_statement(opener),
            "select" if self.take("Case") => self.select(opener),
            "for" if is_named => self.for_loop(opener),
            "while" => self.while_loop(opener),
            "do" => self.do_loop(opener),
            "return" => StatementKind::Return((!ends_statement(self.current())).then(|| self.expression())),
            "exit" if is_named => self.exit(),
            "dim" if is_named => self.declare(Lifetime::Evaluation),
            "const" if is_named => self.declare(Lifetime::Constant),
            "option" if is_named => return self.option(),
            "let" | "set" if is_named => self.simple(),
            "private" | "public" | "global" if second.is_any(&["Function", "Sub", "Const"]) => {
                return self.statement_kind();
            }
            "private" | "public" | "global" if is_named => self.declare(Lifetime::Run),
            "redim" if is_named => StatementKind::ReDim {
                preserve: self.take("Preserve"),
                arrays: self.comma_separated(Self::declaration),
            },
            "function" | "sub" if is_named => self.function(&first),
            "on" if self.take("Error") => self.on_error(),
            "goto" if is_named => StatementKind::GoTo(self.word("a label")),
            "resume" if is_named => StatementKind::Resume((!self.take("Next")).then(|| self.word("a label"))),
            "call" if is_named => StatementKind::Expression(self.expression()),
            "logmessage" if second.kind == Kind::Text => self.call_without_parentheses(),
            _ => {
                self.position -= 1;
                self.simple()
            }
        })
    }

    fn option(&mut self) -> Option<StatementKind> {
        if self.take("Explicit") {
            return Some(StatementKind::Explicit);
        }
        let (name, value) = (self.advance(), self.current().clone());
        if name.is("Base") && value.text == "0" || name.is("Compare") && value.is("Binary") {
            self.advance();
        } else {
            self.fail(name.span, "the only options are Explicit, Base 0 and Compare Binary");
        }
        None
    }

    /// `LogMessage "Info", text`, as EZscript has it.
    fn call_without_parentheses(&mut self) -> StatementKind {
        self.position -= 1;
        let name = self.segment();
        let start = name.span.start;
        let arguments = Some(self.comma_separated(Self::expression));
        StatementKind::Expression(self.node(start, ExpressionKind::Path(vec![Step { name, arguments }])))
    }

    /// An expression, or what may be an assignment.
    fn simple(&mut self) -> StatementKind {
        let (start, is_word) = (self.position, self.current().kind == Kind::Word);
        let comparison = self.expression();
        if self.is_lost || !is_word || self.tokens[start].is_any(&crate::script::lexer::RESERVED) {
            return StatementKind::Expression(comparison);
        }
        let end = std::mem::replace(&mut self.position, start);
        let (target, mut members) = (self.step(), Vec::new());
        while self.take(".") {
            members.push(self.step());
        }
        let field = (!members.is_empty() || target.name.name.eq_ignore_ascii_case("FieldAt")).then(|| {
            let steps = std::iter::once(target.clone()).chain(members).collect();
            self.node(target.name.span.start, ExpressionKind::Path(steps))
        });
        let value = self.take("=").then(|| {
            self.skip_line_ends();
            self.expression()
        });
        self.position = end;
        match value {
            Some(value) if let Some(field) = field => StatementKind::AssignField { field, value, comparison },
            Some(value) => StatementKind::AssignOrCompare { target, value, comparison },
            None => StatementKind::Expression(comparison),
        }
    }

    fn skip_type(&mut self) {
        if self.take("As") {
            self.word("a type");
        }
    }

    fn declaration(&mut self) -> Declaration {
        let name = self.word("a variable's name");
        let bounds = self.parenthesized(Self::expression);
        self.skip_type();
        let value = self.take("=").then(|| {
            self.skip_line_ends();
            self.expression()
        });
        Declaration { name, bounds, value }
    }

    fn declare(&mut self, lifetime: Lifetime) -> StatementKind {
        let variables = self.comma_separated(Self::declaration);
        if let Some(bare) = variables.iter().find(|variable| lifetime == Lifetime::Constant && variable.value.is_none())
        {
            self.fail(bare.name.span.clone(), "a constant needs `=` and a value");
        }
        StatementKind::Declare { lifetime, variables }
    }

    fn condition_and_then(&mut self) -> Expression {
        let condition = self.expression();
        self.expect("Then");
        condition
    }

    fn if_statement(&mut self, opener: &Span) -> StatementKind {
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

    fn select(&mut self, opener: &Span) -> StatementKind {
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

    fn for_loop(&mut self, opener: &Span) -> StatementKind {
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

    fn while_loop(&mut self, opener: &Span) -> StatementKind {
        let (before, body) = (Some(self.expression()), self.body());
        self.close(
            opener,
            if self.current().is("End") && self.ahead(1).is("While") { &["End", "While"] } else { &["Wend"] },
        );
        StatementKind::Loop { kind: Exit::While, before, after: None, body }
    }

    fn do_loop(&mut self, opener: &Span) -> StatementKind {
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

    fn exit(&mut self) -> StatementKind {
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

    fn function(&mut self, opener: &Token<'_>) -> StatementKind {
        let name = self.word("a function's name");
        let parameters = self.parenthesized(|parser| {
            parser.take("ByVal");
            if parser.current().is("ByRef") && parser.ahead(1).kind == Kind::Word {
                parser.fail(
                    parser.current().span.clone(),
                    "arguments are passed by value; return the result, or keep it in a Private variable",
                );
            }
            let parameter = parser.word("a parameter's name");
            parser.skip_type();
            parameter
        });
        self.skip_type();
        let body = self.body();
        self.close(&opener.span, &["End", if opener.is("Sub") { "Sub" } else { "Function" }]);
        StatementKind::Function(FunctionDefinition { name, parameters: parameters.unwrap_or_default(), body })
    }

    fn on_error(&mut self) -> StatementKind {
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
