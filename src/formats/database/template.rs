//! SQL as a map holds it: text with holes for values, which are bound and never become SQL.

use std::ops::Range;

use super::Dialect;
use crate::value::{Text, Value, ValueError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `$(NAME)`
    Plain,
    /// Also `:field`.
    Query,
    /// Also `DJX(expression)` and `DJXBEGIN … DJXEND`.
    Preprocessor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HoleKind {
    Parameter,
    Field,
    Expression,
    /// Script whose value is SQL.
    Sql,
}

#[derive(Clone, Debug)]
pub struct Hole {
    pub kind: HoleKind,
    /// The bytes of the name or the script.
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Hole(usize),
}

#[derive(Clone, Debug)]
enum Piece {
    Sql(Part),
    /// Several parts come from one string in quotes, and are joined.
    Bound(Vec<Part>),
}

#[derive(Clone, Debug, Default)]
pub struct Template {
    pieces: Vec<Piece>,
    pub holes: Vec<Hole>,
}

/// SQL with a value between each two of its texts.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    texts: Vec<String>,
    pub(super) values: Vec<Value>,
}

/// What is wrong with some bytes of the SQL.
type Flaw = (Range<usize>, String);

struct Scanner<'a> {
    text: &'a str,
    syntax: Syntax,
    dialect: Dialect,
    template: Template,
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The length of the comment or the dollar-quoted string that begins `rest`.
fn opaque_length(rest: &str, dialect: Dialect) -> Option<usize> {
    let until = |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
    match rest.as_bytes() {
        [b'-', b'-', ..] => Some(until(2, "\n")),
        [b'#', ..] if dialect == Dialect::MySql => Some(until(1, "\n")),
        [b'/', b'*', ..] => Some(until(2, "*/")),
        [b'$', ..] if dialect != Dialect::MySql => {
            let tag = rest[1..].find(|letter| !is_word(letter)).filter(|at| rest[1 + at..].starts_with('$'))? + 2;
            Some(until(tag, &rest[..tag]))
        }
        _ => None,
    }
}

impl Scanner<'_> {
    /// The hole that begins at byte `at`, and the byte after it.
    fn hole(&self, at: usize, is_quoted: bool) -> Result<Option<(Hole, usize)>, Flaw> {
        let (rest, starts_word) = (&self.text[at..], !self.text[..at].ends_with(is_word));
        let opens = |word: &str| {
            self.syntax == Syntax::Preprocessor
                && rest.get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word))
        };
        let unclosed = |word: &str, end: &str| (at..at + word.len(), format!("this {word} has no {end}"));
        let (kind, opener, length, closer) = if let Some(name) = rest.strip_prefix("$(") {
            let length = name.find([')', '$']).filter(|length| name[*length..].starts_with(')'));
            let Some(length) = length else { return Ok(None) };
            (HoleKind::Parameter, 2, length, 1)
        } else if opens("DJXBEGIN") {
            let length = rest.to_ascii_uppercase().find("DJXEND").ok_or_else(|| unclosed("DJXBEGIN", "DJXEND"))?;
            (HoleKind::Sql, 8, length - 8, 6)
        } else if opens("DJX(") && (starts_word || is_quoted) {
            (HoleKind::Expression, 4, script_length(&rest[4..]).ok_or_else(|| unclosed("DJX(", "closing bracket"))?, 1)
        } else if self.syntax == Syntax::Query && !is_quoted && starts_word && !self.text[..at].ends_with(':') {
            let Some(length) = rest.strip_prefix(':').and_then(name_length) else { return Ok(None) };
            (HoleKind::Field, 1, length, 0)
        } else {
            return Ok(None);
        };
        Ok(Some((Hole { kind, span: at + opener..at + opener + length }, at + opener + length + closer)))
    }

    fn add(&mut self, hole: Hole) -> Part {
        self.template.holes.push(hole);
        Part::Hole(self.template.holes.len() - 1)
    }

    fn push_sql(&mut self, text: &str) {
        match self.template.pieces.last_mut() {
            Some(Piece::Sql(Part::Text(last))) => *last += text,
            _ => self.template.pieces.push(Piece::Sql(Part::Text(text.into()))),
        }
    }

    /// Takes in what stands in quotes from byte `start`, and gives the byte after it.
    fn quoted(&mut self, start: usize, quote: char) -> Result<usize, Flaw> {
        let (text, first_hole) = (self.text, self.template.holes.len());
        let has_escapes = quote != '`' && self.dialect == Dialect::MySql
            || quote == '\'' && text[..start].strip_suffix(['e', 'E']).is_some_and(|before| !before.ends_with(is_word));
        let (mut parts, mut at, mut copied) = (Vec::new(), start + 1, start + 1);
        loop {
            if let Some((hole, end)) = self.hole(at, true)? {
                parts.extend([Part::Text(text[copied..at].into()), self.add(hole)]);
                (at, copied) = (end, end);
                continue;
            }
            let mut letters = text[at..].chars();
            match (letters.next(), letters.next()) {
                (None, _) => return Err((start..start + 1, "this quote is never closed".into())),
                (Some(own), Some(next)) if (own == quote && next == quote) || (own == '\\' && has_escapes) => {
                    at += 1 + next.len_utf8();
                }
                (Some(own), _) if own == quote => break,
                (Some(own), _) => at += own.len_utf8(),
            }
        }
        parts.push(Part::Text(text[copied..at].into()));
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        let holes = &self.template.holes[first_hole..];
        let is_name = quote == '`' || (quote == '"' && self.dialect != Dialect::MySql && parts.len() > 1);
        if holes.is_empty() || (quote != '\'' && holes.iter().all(|hole| hole.kind == HoleKind::Sql)) {
            let mark = || Part::Text(quote.into());
            self.template.pieces.extend([mark()].into_iter().chain(parts).chain([mark()]).map(Piece::Sql));
        } else if is_name
            || (has_escapes && parts.iter().any(|part| matches!(part, Part::Text(own) if own.contains('\\'))))
        {
            let cause = if is_name { "be part of a name" } else { "share its quotes with a backslash" };
            return Err((start..at + 1, format!("a value is bound, so it cannot {cause}")));
        } else {
            let unescaped = |part| match part {
                Part::Text(text) => Part::Text(text.replace(&format!("{quote}{quote}"), &quote.to_string())),
                hole => hole,
            };
            self.template.pieces.push(Piece::Bound(parts.into_iter().map(unescaped).collect()));
        }
        Ok(at + 1)
    }
}

/// The length of a script up to the bracket that closes it.
fn script_length(text: &str) -> Option<usize> {
    let (mut depth, mut closer) = (0, None);
    let found = text.char_indices().find(|(_, letter)| {
        match (closer, *letter) {
            (Some(awaited), _) => closer = closer.filter(|_| *letter != awaited),
            (None, '"') => closer = Some('"'),
            (None, '[') => closer = Some(']'),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            _ => {}
        }
        depth < 0
    });
    found.map(|(at, _)| at)
}

/// The length of the name that begins `text`: `id`, `[order id]` or `Order.id`.
fn name_length(text: &str) -> Option<usize> {
    let length = match text.chars().next()? {
        '[' => text.find(']')? + 1,
        first if first.is_alphabetic() || first == '_' => text.find(|letter| !is_word(letter)).unwrap_or(text.len()),
        _ => return None,
    };
    Some(length + text[length..].strip_prefix('.').and_then(name_length).map_or(0, |more| more + 1))
}

impl Template {
    pub fn parse(text: &str, syntax: Syntax, dialect: Dialect) -> Result<Self, Flaw> {
        let (mut scanner, mut at) = (Scanner { text, syntax, dialect, template: Self::default() }, 0);
        while let Some(letter) = text[at..].chars().next() {
            at = if let Some((hole, end)) = scanner.hole(at, false)? {
                let (is_sql, part) = (hole.kind == HoleKind::Sql, scanner.add(hole));
                scanner.template.pieces.push(if is_sql { Piece::Sql(part) } else { Piece::Bound(vec![part]) });
                end
            } else if matches!(letter, '\'' | '"' | '`') {
                scanner.quoted(at, letter)?
            } else {
                let end = at + opaque_length(&text[at..], dialect).unwrap_or(letter.len_utf8());
                scanner.push_sql(&text[at..end]);
                end
            };
        }
        Ok(scanner.template)
    }

    /// A script whose value is the whole statement.
    pub fn of_script(text: &str) -> Self {
        Self { pieces: vec![Piece::Sql(Part::Hole(0))], holes: vec![Hole { kind: HoleKind::Sql, span: 0..text.len() }] }
    }

    /// `values` has one for each hole.
    pub fn fill(&self, values: &[Value]) -> Result<Statement, ValueError> {
        let spelled = |part: &Part| match part {
            Part::Text(text) => Ok(Text::new(text)),
            Part::Hole(hole) => values[*hole].to_text().map(std::borrow::Cow::into_owned),
        };
        let (mut statement, mut text) = (Statement { texts: Vec::new(), values: Vec::new() }, String::new());
        for piece in &self.pieces {
            match piece {
                Piece::Sql(part) => text += &spelled(part)?,
                Piece::Bound(parts) => {
                    statement.texts.push(std::mem::take(&mut text));
                    statement.values.push(match parts.as_slice() {
                        [Part::Hole(hole)] if !matches!(values[*hole], Value::Array(_)) => values[*hole].clone(),
                        _ => parts
                            .iter()
                            .map(|part| Ok(spelled(part)?.to_string()))
                            .collect::<Result<String, _>>()?
                            .into(),
                    });
                }
            }
        }
        statement.texts.push(text);
        Ok(statement)
    }
}

impl Statement {
    fn joined(&self, between: impl Fn(usize) -> String) -> String {
        let parts = self.texts.iter().enumerate();
        let sql: String = parts.map(|(at, text)| at.checked_sub(1).map(&between).unwrap_or_default() + text).collect();
        sql.trim().trim_end_matches(';').into()
    }

    pub fn sql(&self, dialect: Dialect) -> String {
        self.joined(|index| dialect.placeholder(index))
    }

    /// With its values in place, to be read and not to be run.
    pub fn shown(&self) -> String {
        self.joined(|index| literal(&self.values[index]))
    }
}

pub(super) fn literal(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Boolean(_) | Value::Integer(_) | Value::Decimal(_) | Value::Float(_) => value.to_string(),
        _ => format!("'{}'", value.to_string().replace('\'', "''")),
    }
}

/// The words of each statement, in capitals, without strings and comments.
fn statements(sql: &str, dialect: Dialect) -> Vec<Vec<String>> {
    let (mut all, mut words, mut rest) = (Vec::new(), Vec::new(), sql);
    while let Some(letter) = rest.chars().next() {
        let length = match letter {
            '\'' | '"' | '`' => {
                let mut is_escaped = false;
                let closes = |own: char| {
                    let was_escaped = is_escaped;
                    is_escaped = own == '\\' && !was_escaped && dialect == Dialect::MySql;
                    own == letter && !was_escaped
                };
                rest[1..].find(closes).map_or(rest.len(), |at| at + 2)
            }
            _ if is_word(letter) => rest.find(|own| !is_word(own)).unwrap_or(rest.len()),
            _ => opaque_length(rest, dialect).unwrap_or(letter.len_utf8()),
        };
        match letter {
            ';' => all.push(std::mem::take(&mut words)),
            _ if is_word(letter) => words.push(rest[..length].to_uppercase()),
            _ => {}
        }
        rest = &rest[length..];
    }
    all.push(words);
    all
}

/// Whether a command would end the run's transaction.
pub fn ends_transaction(sql: &str, dialect: Dialect) -> bool {
    let mut has_block = false;
    statements(sql, dialect).iter().any(|words| {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let ends = match words.as_slice() {
            ["ROLLBACK", rest @ ..] => !rest.contains(&"TO"),
            ["COMMIT" | "ABORT", ..] | ["START" | "PREPARE", "TRANSACTION", ..] => true,
            ["BEGIN", rest @ ..] => rest.first() != Some(&"NOT"),
            // The body of a trigger ends in the same way.
            ["END"] | ["END", "TRANSACTION" | "WORK"] => !has_block,
            _ => false,
        };
        has_block |= words.contains(&"BEGIN");
        ends
    })
}

pub fn changes_schema(sql: &str, dialect: Dialect) -> bool {
    let changes = |word: &String| ["CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE"].contains(&word.as_str());
    statements(sql, dialect).iter().any(|words| words.first().is_some_and(changes))
}

/// Whether some text has `word` as a whole word, in any letter case.
pub fn mentions(text: &str, word: &str) -> bool {
    let (text, word) = (text.to_lowercase(), word.to_lowercase());
    text.match_indices(&word)
        .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word))
}
