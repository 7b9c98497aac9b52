//! Tokens into a syntax tree. Parsing never fails: a fault becomes a diagnostic, and parsing goes on at the next line.

mod control;
mod expression;
mod statement;

use foldhash::HashSet;

use super::lexer::{self, Kind, Token};
use super::syntax::Block;
use super::{Diagnostic, Segment, Span};
use crate::limits::{MAX_SCRIPT_BYTES, MAX_SCRIPT_NAMES, MAX_SCRIPT_NESTING};

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    nesting: usize,
    /// The words after a `GoTo` or `Resume`, in small letters. Only they make `name:` a label.
    labels: HashSet<String>,
    diagnostics: Vec<Diagnostic>,
    /// A fault has been reported in this statement, so what follows from it is not.
    is_lost: bool,
}

pub(super) fn parse(source: &str) -> (Block, Vec<Diagnostic>) {
    let refuse = |span, message: String| (Block::new(), vec![Diagnostic::error(span, message)]);
    if source.len() > MAX_SCRIPT_BYTES {
        return refuse(0..0, format!("the script is longer than {} MiB", MAX_SCRIPT_BYTES >> 20));
    }
    let mut tokens: Vec<Token<'_>> = Vec::new();
    for token in lexer::tokens(source) {
        if token.kind == Kind::LineEnd && tokens.last().is_some_and(|last| last.is("_")) {
            tokens.pop();
        } else if token.kind != Kind::Comment {
            tokens.push(token);
        }
    }
    let mut words = HashSet::default();
    let mut new_words = tokens.iter().filter(|token| token.kind == Kind::Word && words.insert(token.text));
    if let Some(excess) = new_words.nth(MAX_SCRIPT_NAMES) {
        return refuse(excess.span.clone(), format!("the script has more than {MAX_SCRIPT_NAMES} different names"));
    }
    let labels = tokens
        .windows(2)
        .filter(|pair| pair[0].is_any(&["GoTo", "Resume"]))
        .map(|pair| pair[1].text.to_ascii_lowercase())
        .collect();
    let mut parser = Parser { tokens, position: 0, nesting: 0, labels, diagnostics: Vec::new(), is_lost: false };
    let block = parser.script();
    (block, parser.diagnostics)
}

impl<'a> Parser<'a> {
    fn ahead(&self, distance: usize) -> &Token<'a> {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn current(&self) -> &Token<'a> {
        self.ahead(0)
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.current().clone();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    fn take(&mut self, text: &str) -> bool {
        let found = self.current().is(text);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) {
        if !self.take(text) {
            self.expected(&format!("`{text}`"));
        }
    }

    fn expected(&mut self, what: &str) {
        let token = self.current().clone();
        match token.kind {
            Kind::End | Kind::LineEnd => {
                let last = self.tokens[..self.position].iter().rfind(|token| token.kind != Kind::LineEnd);
                let (span, after) = last.map_or((0..0, ""), |last| (last.span.clone(), last.text));
                self.fail(span, format!("{what} is missing after `{after}`"));
            }
            Kind::Unclosed => {
                let closer = if token.text.starts_with('[') { "]" } else { &token.text[..1] };
                self.fail(token.span, format!("the closing {closer} is missing"));
            }
            _ => self.fail(token.span, format!("expected {what}, but found `{}`", token.text)),
        }
    }

    fn fail(&mut self, span: Span, message: impl Into<String>) {
        if !std::mem::replace(&mut self.is_lost, true) {
            self.diagnostics.push(Diagnostic::error(span, message));
        }
    }

    fn skip_line_ends(&mut self) {
        while self.current().kind == Kind::LineEnd {
            self.position += 1;
        }
    }

    /// From `start` to the end of the last token taken.
    fn span_from(&self, start: usize) -> Span {
        start..self.position.checked_sub(1).map_or(start, |last| self.tokens[last].span.end.max(start))
    }

    fn segment(&mut self) -> Segment {
        let token = self.advance();
        Segment { name: token.content(), is_bracketed: token.kind == Kind::Bracketed, span: token.span }
    }

    /// The name of a variable, function or label.
    fn word(&mut self, what: &str) -> Segment {
        if self.current().kind == Kind::Word && !self.current().is_any(&lexer::RESERVED) {
            return self.segment();
        }
        self.expected(what);
        Segment { name: String::new(), is_bracketed: false, span: self.current().span.clone() }
    }

    /// Parses one level deeper, or gives the script up where it nests too deeply.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.nesting == MAX_SCRIPT_NESTING {
            self.give_up(&format!("the script nests more than {MAX_SCRIPT_NESTING} levels deep"));
            return None;
        }
        self.nesting += 1;
        let parsed = super::with_stack(|| parse(self));
        self.nesting -= 1;
        Some(parsed)
    }

    fn give_up(&mut self, message: &str) {
        self.fail(self.current().span.clone(), message);
        self.position = self.tokens.len() - 1;
    }

    fn comma_separated<T>(&mut self, mut parse: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = vec![parse(self)];
        while self.take(",") {
            self.skip_line_ends();
            items.push(parse(self));
        }
        items
    }

    /// A list in parentheses, if one follows.
    fn parenthesized<T>(&mut self, parse: impl FnMut(&mut Self) -> T) -> Option<Vec<T>> {
        self.take("(").then(|| {
            self.skip_line_ends();
            let items = if self.current().is(")") { Vec::new() } else { self.comma_separated(parse) };
            self.close_parenthesis();
            items
        })
    }

    fn close_parenthesis(&mut self) {
        let line_ends = self.tokens[self.position..].iter().take_while(|token| token.kind == Kind::LineEnd).count();
        if self.ahead(line_ends).is(")") {
            self.position += line_ends;
        }
        self.expect(")");
    }
}
