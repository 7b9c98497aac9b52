//! The tokens and comments of RON text that is known to parse. The `ron` crate passes over comments.

use std::fmt::Write;

pub(super) struct Token {
    pub start: usize,
    /// Its first character.
    pub sign: char,
    /// The keys and indices that lead to it, as in `/sources/0/name`. They are the same in any layout of one map.
    pub path: String,
    pub starts_line: bool,
}

impl Token {
    /// Whether it ends a list, or the whole map.
    pub fn closes(&self) -> bool {
        self.sign == ']' || self.sign == ')' && self.path.is_empty()
    }
}

pub(super) struct Comment<'a> {
    pub text: &'a str,
    pub tokens_before: usize,
    /// It follows a token on its line.
    pub is_beside: bool,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub tokens: Vec<Token>,
    pub comments: Vec<Comment<'a>>,
    pub has_crlf: bool,
}

enum Within<'a> {
    List(usize),
    Members(Option<&'a str>),
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let has_crlf = text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
        let (mut outline, mut open) = (Self { has_crlf, ..Self::default() }, Vec::new());
        let (mut rest, mut starts_line, mut previous) = (text, true, "");
        while let Some(sign) = rest.chars().next() {
            let start = text.len() - rest.len();
            let piece;
            (piece, rest) = rest.split_at(piece_length(rest, sign).unwrap_or(rest.len()));
            if sign.is_whitespace() {
                starts_line |= sign == '\n';
                continue;
            }
            if piece.starts_with("//") || piece.starts_with("/*") {
                let (text, tokens_before) = (piece.trim_end(), outline.tokens.len());
                outline.comments.push(Comment { text, tokens_before, is_beside: !starts_line });
                continue;
            }
            match (sign, open.last_mut()) {
                (')' | ']' | '}', _) => drop(open.pop()),
                (':', Some(Within::Members(key))) if !previous.ends_with(['"', '#']) => {
                    *key = Some(previous.trim_start_matches("r#"));
                    outline.tokens.last_mut().into_iter().for_each(|key| key.path = path(&open));
                }
                _ => {}
            }
            outline.tokens.push(Token { start, sign, path: path(&open), starts_line });
            match (sign, open.last_mut()) {
                ('[', _) => open.push(Within::List(0)),
                ('(' | '{', _) => open.push(Within::Members(None)),
                (',', Some(Within::List(index))) => *index += 1,
                (',', Some(Within::Members(key))) => *key = None,
                _ => {}
            }
            (starts_line, previous) = (false, piece);
        }
        outline
    }
}

fn path(open: &[Within<'_>]) -> String {
    open.iter().fold(String::new(), |mut path, within| {
        let _ = match within {
            Within::List(index) => write!(path, "/{index}"),
            Within::Members(key) => key.map_or(Ok(()), |key| write!(path, "/{key}")),
        };
        path
    })
}

/// The bytes of the comment, string, word or sign that `text` starts with. With none, it runs to the end.
fn piece_length(text: &str, first: char) -> Option<usize> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let after_hashes = text.strip_prefix('r').map(|rest| rest.trim_start_matches('#'));
    match first {
        '/' if text.starts_with("//") => text.find('\n'),
        '/' if text.starts_with("/*") => {
            let (mut depth, mut at) = (1, 2);
            while depth > 0 {
                (depth, at) = match text.as_bytes().get(at..at + 2)? {
                    b"/*" => (depth + 1, at + 2),
                    b"*/" => (depth - 1, at + 2),
                    _ => (depth, at + 1),
                };
            }
            Some(at)
        }
        '"' | '\'' => {
            let mut letters = text.char_indices().skip(1);
            loop {
                match letters.next()? {
                    (_, '\\') => drop(letters.next()),
                    (at, letter) if letter == first => return Some(at + 1),
                    _ => {}
                }
            }
        }
        _ if let Some(body) = after_hashes.and_then(|rest| rest.strip_prefix('"')) => {
            let closer = format!("\"{}", "#".repeat(text.len() - body.len() - "r\"".len()));
            Some(text.len() - body.len() + body.find(&closer)? + closer.len())
        }
        _ if let Some(name) = text.strip_prefix("r#") => Some("r#".len() + name.find(|letter| !is_word(letter))?),
        _ if is_word(first) => text.find(|letter| !is_word(letter)),
        _ => Some(first.len_utf8()),
    }
}
