//! What an editor needs while script is typed: colours, the call around the cursor, and completions.

use super::functions::{self, Function};
use super::lexer::{self, Kind, RESERVED, STATEMENT_WORDS, Token};
use super::{Library, Span, compile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    Keyword,
    Function,
    Name,
    Number,
    Text,
    Date,
    Comment,
    Operator,
}

/// The colour of each token. Gaps are plain.
pub fn highlight(text: &str) -> Vec<(Span, Highlight)> {
    let tokens = lexer::tokens(text);
    let is_object = |token: &Token<'_>| token.is_any(&["Transformation", "Err"]);
    let colours = tokens.iter().enumerate().filter_map(|(index, token)| {
        let before = |distance: usize| index.checked_sub(distance).map(|at| &tokens[at]);
        let is_member = before(1).is_some_and(|dot| dot.is("."));
        let is_before = |symbol: &str| tokens.get(index + 1).is_some_and(|next| next.is(symbol));
        let colour = match token.kind {
            Kind::Word if is_member && before(2).is_some_and(is_object) => Highlight::Function,
            Kind::Word if is_before(".") => {
                if is_object(token) {
                    Highlight::Function
                } else {
                    Highlight::Name
                }
            }
            Kind::Word if !is_member && (token.is_any(&RESERVED) || token.is_any(&STATEMENT_WORDS)) => {
                Highlight::Keyword
            }
            Kind::Word if is_before("(") => Highlight::Function,
            Kind::Word | Kind::Bracketed => Highlight::Name,
            Kind::Unclosed if token.text.starts_with('[') => Highlight::Name,
            Kind::Text | Kind::Unclosed => Highlight::Text,
            Kind::Number => Highlight::Number,
            Kind::Date => Highlight::Date,
            Kind::Comment => Highlight::Comment,
            Kind::Symbol => Highlight::Operator,
            Kind::LineEnd | Kind::End => return None,
        };
        Some((token.span.clone(), colour))
    });
    colours.collect()
}

/// The dotted name that ends with the last of `tokens`.
fn dotted_name(mut tokens: &[Token<'_>]) -> Vec<String> {
    let mut names = Vec::new();
    while let [rest @ .., name] = tokens
        && name.is_name()
    {
        names.insert(0, name.content());
        match rest {
            [rest @ .., dot] if dot.is(".") => tokens = rest,
            _ => break,
        }
    }
    names
}

fn tokens_before(text: &str, cursor: usize) -> Vec<Token<'_>> {
    let mut tokens = lexer::tokens(&text[..text.floor_char_boundary(cursor)]);
    tokens.pop();
    tokens
}

/// The innermost function whose parentheses hold the cursor, and the index of the argument there.
pub fn call_at(text: &str, cursor: usize) -> Option<(&'static Function, usize)> {
    let tokens = tokens_before(text, cursor);
    let mut open: Vec<(Option<&'static Function>, usize)> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.is("(") {
            open.push((functions::find(&dotted_name(&tokens[..index]).join(".")), 0));
        } else if token.is(")") {
            open.pop();
        } else if let Some((_, argument)) = open.last_mut().filter(|_| token.is(",")) {
            *argument += 1;
        }
    }
    open.into_iter().rev().find_map(|(function, argument)| Some((function?, argument)))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    /// What a chosen item replaces.
    pub replace: Span,
    /// The best first.
    pub items: Vec<Completion>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    /// For a function with parameters, it ends with the opening parenthesis.
    pub insert: String,
    pub detail: String,
    pub kind: CompletionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Field,
    Record,
    Port,
    Variable,
    Function,
    Property,
    Keyword,
}

fn word(label: &str, kind: CompletionKind) -> Completion {
    Completion { label: label.into(), insert: label.into(), detail: String::new(), kind }
}

fn callable(name: &str, takes_arguments: bool, detail: String) -> Completion {
    let insert = format!("{name}{}", if takes_arguments { "(" } else { "()" });
    Completion { label: name.into(), insert, detail, kind: CompletionKind::Function }
}

/// How well a name fits what has been typed, in small letters. Less is better.
pub fn completion_rank(name: &str, typed: &str) -> Option<(bool, bool)> {
    let name = name.to_lowercase();
    name.find(typed).filter(|at| *at == 0 || typed.len() > 1).map(|at| (at > 0, name != typed))
}

/// What may stand at the cursor, given what has been typed of it. `names` gives the map's names that may follow a
/// dotted name, or with none begin one, and may leave out those that the typed letters do not fit.
pub fn complete(
    text: &str,
    cursor: usize,
    library: &Library,
    names: &dyn Fn(&[String], &str) -> Vec<Completion>,
) -> Completions {
    let cursor = text.floor_char_boundary(cursor);
    let mut tokens = tokens_before(text, cursor);
    let (typed, start) = match tokens.last().filter(|last| last.span.end == cursor) {
        Some(last) if last.kind == Kind::Word => (last.text, last.span.start),
        Some(last) if last.kind == Kind::Unclosed && last.text.starts_with('[') => (&last.text[1..], last.span.start),
        Some(last) if !matches!(last.kind, Kind::Symbol | Kind::LineEnd) => {
            return Completions { replace: cursor..cursor, items: Vec::new() };
        }
        _ => ("", cursor),
    };
    tokens.retain(|token| token.span.start < start);
    let before = match tokens.as_slice() {
        [names @ .., dot] if dot.is(".") => dotted_name(names),
        _ => Vec::new(),
    };
    let mut items = names(&before, &typed.to_lowercase());
    if !text[start..].starts_with('[') {
        items.extend(language(text, &before, typed, library));
    }
    let typed = typed.to_lowercase();
    let mut ranked: Vec<((bool, bool), Completion)> = Vec::new();
    for item in items {
        let is_known =
            item.kind == CompletionKind::Variable && ranked.iter().any(|(_, other)| other.label == item.label);
        let fits = |(is_inner, _): &(bool, bool)| !(is_known || *is_inner && item.kind == CompletionKind::Keyword);
        if let Some(rank) = completion_rank(&item.label, &typed).filter(fits) {
            ranked.push((rank, item));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    Completions { replace: start..cursor, items: ranked.into_iter().map(|(_, item)| item).collect() }
}

/// The language's own names after `before`: variables, functions and keywords, or an object's properties.
fn language(text: &str, before: &[String], typed: &str, library: &Library) -> Vec<Completion> {
    let mut items = Vec::new();
    if before.is_empty() {
        let locals = compile::variables_in(text).into_iter().filter(|local| local != typed);
        items.extend(locals.chain(library.globals.iter().cloned()).map(|name| word(&name, CompletionKind::Variable)));
        items.extend(library.functions.iter().map(|function| {
            let signature = format!("{}({})", function.name, function.parameters.join(", "));
            callable(&function.name, !function.parameters.is_empty(), signature)
        }));
    }
    for function in functions::functions() {
        match (function.name.split_once('.'), before) {
            (None, []) => items.push(callable(function.name, !function.parameters.is_empty(), function.signature())),
            (Some((object, property)), [owner]) if object.eq_ignore_ascii_case(owner) => {
                items.push(Completion { detail: function.summary.into(), ..word(property, CompletionKind::Property) });
            }
            _ => {}
        }
    }
    if before.is_empty() {
        items.extend(super::constants::constants().map(|(name, _)| word(name, CompletionKind::Keyword)));
        items.extend(["Transformation", "Err"].map(|object| word(object, CompletionKind::Property)));
        items.extend(RESERVED.iter().chain(&STATEMENT_WORDS).map(|keyword| word(keyword, CompletionKind::Keyword)));
    }
    items
}
