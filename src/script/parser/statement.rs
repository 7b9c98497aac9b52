//! Blocks, assignments and declarations.

use super::Parser;
use super::expression::operator;
use crate::script::Span;
use crate::script::lexer::{Kind, Token};
use crate::script::syntax::{
    Block, Declaration, ExpressionKind, FunctionDefinition, Lifetime, Statement, StatementKind, Step,
};

pub(super) const CLOSERS: [&str; 8] = ["End", "EndIf", "Else", "ElseIf", "Case", "Next", "Wend", "Loop"];

pub(super) fn ends_statement(token: &Token<'_>) -> bool {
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

    pub(super) fn block(&mut self) -> Block {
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

    pub(super) fn body(&mut self) -> Block {
        self.finish_statement();
        self.block()
    }

    /// Takes the words that close the block which began at `opener`.
    pub(super) fn close(&mut self, opener: &Span, words: &[&str]) {
        if words.iter().enumerate().all(|(distance, word)| self.ahead(distance).is(word)) {
            self.position += words.len();
        } else {
            self.fail(opener.clone(), format!("this has no `{}`", words.join(" ")));
            self.is_lost = self.current().kind == Kind::End;
        }
    }

    pub(super) fn statement(&mut self) -> Option<Statement> {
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
        if second.is(":") && self.labels.contains(&first.text.to_ascii_lowercase()) {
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

    pub(super) fn skip_type(&mut self) {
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
}
