//! Text into tokens. It never fails: what is not closed runs to the end of its line, and the parser reports it.

use super::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// `[Unit Price]`
    Bracketed,
    Number,
    Text,
    Date,
    /// A string, date or bracketed name that is not closed.
    Unclosed,
    Comment,
    Symbol,
    LineEnd,
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    /// Whether this is the symbol, or the word in any letter case.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Bracketed)
    }

    /// What a name or string says, without its brackets or quotes.
    pub fn content(&self) -> String {
        let inner = || &self.text[1..self.text.len() - 1];
        match self.kind {
            Kind::Bracketed => inner().replace("]]", "]"),
            Kind::Text => inner().replace("\"\"", "\""),
            Kind::Date => inner().into(),
            _ => self.text.into(),
        }
    }
}

/// Words that can never be a name.
pub(super) const RESERVED: [&str; 13] =
    ["And", "Or", "Xor", "Not", "Mod", "Like", "If", "Then", "Else", "ElseIf", "True", "False", "Null"];

/// Words that are keywords only where a statement has them.
pub(super) const STATEMENT_WORDS: [&str; 30] = [
    "Dim", "ReDim", "Private", "Public", "Global", "Function", "Return", "End", "Select", "Case", "Is", "For", "Each",
    "In", "To", "Step", "Next", "While", "Wend", "Do", "Loop", "Until", "Exit", "On", "Error", "GoTo", "Resume", "As",
    "Call", "Const",
];

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// A name as script writes it: `qty`, or `[Unit Price]` where it is not one plain word.
pub fn spell_name(name: &str) -> String {
    let is_word = name.starts_with(|letter: char| !letter.is_ascii_digit()) && name.chars().all(is_word_letter);
    let is_keyword = RESERVED.iter().chain(&STATEMENT_WORDS).any(|word| word.eq_ignore_ascii_case(name));
    // `in` is a common name for a source, and cannot be mistaken.
    if is_word && name != "_" && (!is_keyword || name == "in") {
        name.into()
    } else {
        format!("[{}]", name.replace(']', "]]"))
    }
}

pub(super) fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    // Saves searching the rest of the text again for each further `[`.
    let mut lacks_bracket = false;
    loop {
        start = source.len() - source[start..].trim_start_matches(|c: char| c != '\n' && c.is_whitespace()).len();
        let rest = &source[start..];
        let starts_statement = tokens.last().is_none_or(|last: &Token<'_>| last.kind == Kind::LineEnd || last.is(":"));
        let (kind, length) = match () {
            () if starts_statement && is_remark(rest) => (Kind::Comment, line_length(rest)),
            () if lacks_bracket && rest.starts_with('[') => (Kind::Unclosed, line_length(rest)),
            () => next(rest),
        };
        lacks_bracket |= kind == Kind::Unclosed && rest.starts_with('[');
        tokens.push(Token { kind, text: &source[start..start + length], span: start..start + length });
        start += length;
        if kind == Kind::End {
            return tokens;
        }
    }
}

fn line_length(rest: &str) -> usize {
    rest.find('\n').unwrap_or(rest.len())
}

/// Whether `Rem` starts a comment here. Before an operator it is the name of a field, as in `rem + 1`.
fn is_remark(rest: &str) -> bool {
    let Some((_, after)) = rest.split_at_checked(3).filter(|(word, _)| word.eq_ignore_ascii_case("Rem")) else {
        return false;
    };
    let remark = after.trim_start_matches([' ', '\t']);
    let is_rule = ["---", "===", "**"].iter().any(|rule| remark.starts_with(rule));
    let (kind, length) = next(&remark[..line_length(remark)]);
    let first = Token { kind, text: &remark[..length], span: 0..0 };
    let is_prose = matches!(kind, Kind::Word | Kind::Number | Kind::Text | Kind::Unclosed);
    remark.len() < after.len()
        && (is_rule || is_prose && !first.is_any(&["And", "Or", "Xor", "Mod", "Like", "Then", "_"]))
}

fn next(rest: &str) -> (Kind, usize) {
    let Some(first) = rest.chars().next() else { return (Kind::End, 0) };
    let line = || line_length(rest);
    let closed =
        |kind, closer| enclosed(rest, closer).map_or_else(|| (Kind::Unclosed, line()), |length| (kind, length));
    match first {
        '\n' => (Kind::LineEnd, 1),
        '\'' => (Kind::Comment, line()),
        '"' => closed(Kind::Text, '"'),
        '[' => closed(Kind::Bracketed, ']'),
        '#' => closed(Kind::Date, '#'),
        '0'..='9' => (Kind::Number, number(rest)),
        '.' if rest[1..].starts_with(|next: char| next.is_ascii_digit()) => (Kind::Number, number(rest)),
        _ if is_word_letter(first) => {
            let length = rest.find(|letter| !is_word_letter(letter)).unwrap_or(rest.len());
            (Kind::Word, length + usize::from(rest[length..].starts_with('$')))
        }
        _ if ["<=", ">=", "<>", "==", "!~", "!="].iter().any(|pair| rest.starts_with(pair)) => (Kind::Symbol, 2),
        _ => (Kind::Symbol, first.len_utf8()),
    }
}

/// The length up to `closer`, which stands for itself when doubled. A column's name, and so a string that names it,
/// may hold a line end.
fn enclosed(rest: &str, closer: char) -> Option<usize> {
    let mut length = 1;
    loop {
        length += rest[length..].find(closer)? + 1;
        if !rest[length..].starts_with(closer) {
            return Some(length);
        }
        length += 1;
    }
}

fn number(rest: &str) -> usize {
    let digits = |from: usize| from + rest[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut length = digits(0);
    if rest[length..].starts_with('.') {
        length = digits(length + 1);
    }
    if let Some(exponent) = rest[length..].strip_prefix(['e', 'E']) {
        let start = length + 1 + usize::from(exponent.starts_with(['+', '-']));
        if digits(start) > start {
            length = digits(start);
        }
    }
    length
}

/// Whether a script has this word outside its strings and comments.
pub fn has_word(source: &str, word: &str) -> bool {
    tokens(source).iter().any(|token| token.is(word))
}
