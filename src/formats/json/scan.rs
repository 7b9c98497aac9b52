//! JSON's grammar, token by token, within one piece of text.

use std::ops::Range;

use wide::u8x16;

use crate::limits::MAX_JSON_DEPTH;
use crate::value::quoted;

/// Why reading cannot go on in this piece of text.
#[derive(Debug)]
pub enum Stop {
    /// The text ends too soon.
    More,
    /// The tree has too many records for one batch.
    TooLarge,
    Malformed(Box<Flaw>),
    /// A value has two readings. With the number of its record.
    Unsettled(Box<Flaw>, u32),
}

#[derive(Debug)]
pub struct Flaw {
    pub place: Place,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub at: usize,
    pub line: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Absent,
    Null,
    Boolean,
    Number,
    String,
    /// A string with a backslash in it.
    Escaped,
    Object,
    Array,
}

impl Kind {
    pub fn described(self) -> &'static str {
        match self {
            Self::Absent | Self::Null => "null",
            Self::Boolean => "a Boolean",
            Self::Number => "a number",
            Self::String | Self::Escaped => "a string",
            Self::Object => "an object",
            Self::Array => "an array",
        }
    }
}

/// A scalar, the bracket that opens an object or an array, or a whole value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

impl Token {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Of a string, what stands between the quotes.
    #[inline]
    pub fn inside(self) -> Range<usize> {
        self.start as usize + 1..self.end as usize - 1
    }

    /// The text of a string, which `spare` holds if it has escapes. `None` if it holds half a surrogate pair.
    #[inline]
    pub fn string<'a>(self, text: &'a str, spare: &'a mut String) -> Option<&'a str> {
        let inside = &text[self.inside()];
        if self.kind == Kind::Escaped { unescape(inside, spare).map(|()| spare.as_str()) } else { Some(inside) }
    }
}

#[derive(Clone)]
pub struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    pub line: u64,
    /// No text follows, so a number at the end is whole.
    pub is_complete: bool,
}

/// A source of tokens: a piece of text, or a file that brings more text when a step needs it.
pub trait Tokens {
    type Error;

    fn step<T>(&mut self, step: impl FnMut(&mut Scanner) -> Result<T, Stop>) -> Result<T, Self::Error>;

    /// Checks and passes what is left of a value that began with a token of `kind`, `depth` brackets deep.
    #[inline]
    fn skip_rest(&mut self, kind: Kind, depth: usize) -> Result<(), Self::Error> {
        if matches!(kind, Kind::Object | Kind::Array) { self.skip_members(kind, depth + 1) } else { Ok(()) }
    }

    fn skip_members(&mut self, kind: Kind, depth: usize) -> Result<(), Self::Error> {
        let mut is_first = true;
        while let Some(inner) = self.step(|scanner| {
            let has_more =
                if kind == Kind::Object { scanner.key(is_first)?.is_some() } else { scanner.element(is_first)? };
            if has_more { scanner.token(depth).map(|token| Some(token.kind)) } else { Ok(None) }
        })? {
            is_first = false;
            self.skip_rest(inner, depth)?;
        }
        Ok(())
    }

    fn skip(&mut self, depth: usize) -> Result<(), Self::Error> {
        let token = self.step(|scanner| scanner.token(depth))?;
        self.skip_rest(token.kind, depth)
    }
}

impl Tokens for Scanner<'_> {
    type Error = Stop;

    #[inline(always)]
    fn step<T>(&mut self, mut step: impl FnMut(&mut Scanner) -> Result<T, Stop>) -> Result<T, Stop> {
        step(self)
    }
}

impl<'a> Scanner<'a> {
    pub fn over(text: &'a str) -> Self {
        Self { text, at: 0, line: 1, is_complete: true }
    }

    #[inline]
    pub fn place(&self) -> Place {
        Place { at: self.at, line: self.line }
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> Result<u8, Stop> {
        match self.text.as_bytes().get(at) {
            Some(byte) => Ok(*byte),
            None => Err(Stop::More),
        }
    }

    #[cold]
    pub fn flaw(&self, message: impl Into<String>) -> Stop {
        Stop::Malformed(Box::new(Flaw { place: self.place(), message: message.into() }))
    }

    #[cold]
    pub fn expected(&self, wanted: &str) -> Stop {
        let rest = &self.text[self.at..];
        let word = rest.split(|letter: char| !letter.is_alphanumeric()).next().filter(|word| !word.is_empty());
        let found = word.unwrap_or(&rest[..rest.ceil_char_boundary(1)]);
        let hint = match found {
            "'" | "“" | "”" => "; JSON puts text in straight double quotes",
            "/" | "#" => "; JSON has no comments",
            "\0" => "; if the file is UTF-16, set `encoding` to utf-16le or utf-16be",
            "]" | "}" if self.text[..self.at].trim_end().ends_with(',') => "; JSON allows no comma before it",
            _ => "",
        };
        self.flaw(format!("expected {wanted}, and found {}{hint}", quoted(found)))
    }

    /// Moves to the next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match self.byte(self.at)? {
                byte if byte > b' ' => return Ok(byte),
                b' ' | b'\t' => {}
                b'\n' => self.line += 1,
                b'\r' => self.line += u64::from(self.byte(self.at + 1)? != b'\n'),
                byte => return Ok(byte),
            }
            self.at += 1;
        }
    }

    /// Whether only white space is left of the whole input.
    pub fn is_at_end(&mut self) -> Result<bool, Stop> {
        match self.peek() {
            Err(_) if self.is_complete => Ok(true),
            outcome => outcome.map(|_| false),
        }
    }

    /// Passes the comma before the next member, or else the closing bracket, and says whether a member follows.
    #[inline(always)]
    fn has_member(&mut self, is_first: bool, close: u8, wanted: &str) -> Result<bool, Stop> {
        let byte = self.peek()?;
        if byte != close && is_first {
            return Ok(true);
        }
        if byte != close && byte != b',' {
            return Err(self.expected(wanted));
        }
        self.at += 1;
        Ok(byte != close)
    }

    /// Whether the array has another element.
    #[inline(always)]
    pub fn element(&mut self, is_first: bool) -> Result<bool, Stop> {
        self.has_member(is_first, b']', "a comma or ]")
    }

    /// Whether the object has another key, which the scanner is then at.
    #[inline(always)]
    pub fn has_key(&mut self, is_first: bool) -> Result<bool, Stop> {
        if !self.has_member(is_first, b'}', "a comma or }")? {
            return Ok(false);
        }
        if self.peek()? == b'"' { Ok(true) } else { Err(self.expected("a key in double quotes")) }
    }

    /// Passes the key that the scanner is at, and its colon.
    #[inline(always)]
    pub fn take_key(&mut self) -> Result<Token, Stop> {
        let start = self.at as u32;
        let key = Token { kind: self.string()?, start, end: self.at as u32 };
        if self.peek()? != b':' {
            return Err(self.expected("a colon"));
        }
        self.at += 1;
        Ok(key)
    }

    /// The object's next key, or `None` at its end.
    #[inline(always)]
    pub fn key(&mut self, is_first: bool) -> Result<Option<Token>, Stop> {
        if self.has_key(is_first)? { self.take_key().map(Some) } else { Ok(None) }
    }

    /// The first token of a value that lies `depth` brackets deep.
    #[inline(always)]
    pub fn token(&mut self, depth: usize) -> Result<Token, Stop> {
        let first = self.peek()?;
        let start = self.at as u32;
        let kind = match first {
            b'"' => self.string()?,
            b'-' | b'0'..=b'9' => self.number()?,
            b'{' | b'[' if depth >= MAX_JSON_DEPTH => {
                return Err(self.flaw(format!("objects and arrays are nested more than {MAX_JSON_DEPTH} deep")));
            }
            b'{' | b'[' => {
                self.at += 1;
                if first == b'{' { Kind::Object } else { Kind::Array }
            }
            b't' => self.word(b"true", Kind::Boolean)?,
            b'f' => self.word(b"false", Kind::Boolean)?,
            _ => self.word(b"null", Kind::Null)?,
        };
        Ok(Token { kind, start, end: self.at as u32 })
    }

    /// A whole value.
    #[inline(always)]
    pub fn value(&mut self, depth: usize) -> Result<Token, Stop> {
        let token = self.token(depth)?;
        self.skip_rest(token.kind, depth)?;
        Ok(Token { end: self.at as u32, ..token })
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8], kind: Kind) -> Result<Kind, Stop> {
        let rest = &self.text.as_bytes()[self.at..];
        if !rest.starts_with(word) {
            return Err(if word.starts_with(rest) { Stop::More } else { self.expected("a value") });
        }
        self.at += word.len();
        Ok(kind)
    }

    #[inline(always)]
    fn digits(&mut self) -> Result<(), Stop> {
        if !self.byte(self.at)?.is_ascii_digit() {
            return Err(self.expected("a digit"));
        }
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        Ok(())
    }

    #[inline(always)]
    fn accept(&mut self, one: u8, other: u8) -> bool {
        let is_there = self.text.as_bytes().get(self.at).is_some_and(|byte| *byte == one || *byte == other);
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    fn number(&mut self) -> Result<Kind, Stop> {
        self.accept(b'-', b'-');
        let start = self.at;
        self.digits()?;
        if self.at > start + 1 && self.byte(start)? == b'0' {
            self.at = start;
            return Err(self.flaw("a number cannot begin with 0; a code such as 007 needs double quotes"));
        }
        if self.accept(b'.', b'.') {
            self.digits()?;
        }
        if self.accept(b'e', b'E') {
            self.accept(b'+', b'-');
            self.digits()?;
        }
        if self.at == self.text.len() && !self.is_complete { Err(Stop::More) } else { Ok(Kind::Number) }
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Kind, Stop> {
        let mut kind = Kind::String;
        self.at += 1;
        loop {
            self.at += plain_length(&self.text.as_bytes()[self.at..]);
            if self.byte(self.at)? == b'"' {
                self.at += 1;
                return Ok(kind);
            }
            self.escape()?;
            kind = Kind::Escaped;
        }
    }

    fn escape(&mut self) -> Result<(), Stop> {
        match self.byte(self.at)? {
            b'\\' => {}
            b'\n' | b'\r' => return Err(self.flaw("the line ends inside a string; a line break is written \\n")),
            byte => return Err(self.flaw(format!("a string holds a control character; write it as \\u{byte:04x}"))),
        }
        self.at += match self.byte(self.at + 1)? {
            b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => 2,
            b'u' => {
                for at in self.at + 2..self.at + 6 {
                    if !self.byte(at)?.is_ascii_hexdigit() {
                        return Err(self.flaw("\\u needs four hexadecimal digits"));
                    }
                }
                6
            }
            _ => return Err(self.flaw("this backslash starts no escape; a backslash itself is written \\\\")),
        };
        Ok(())
    }
}

/// A bit for each byte that a string must escape.
#[inline(always)]
pub fn special_bytes(lane: u8x16) -> u8x16 {
    let splat = u8x16::splat;
    lane.simd_eq(splat(b'"')) | lane.simd_eq(splat(b'\\')) | lane.min(splat(0x1F)).simd_eq(lane)
}

#[inline(always)]
fn special_bits(lane: [u8; 16]) -> u32 {
    special_bytes(u8x16::from_array(lane)).to_bitmask()
}

/// The number of bytes before the first that a string must escape.
#[inline(always)]
pub fn plain_length(bytes: &[u8]) -> usize {
    let (lanes, rest) = bytes.as_chunks::<16>();
    for (index, lane) in lanes.iter().enumerate() {
        let bits = special_bits(*lane);
        if bits != 0 {
            return 16 * index + bits.trailing_zeros() as usize;
        }
    }
    16 * lanes.len() + rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)).count()
}

/// `escaped` has passed the scanner.
fn unescape(mut escaped: &str, out: &mut String) -> Option<()> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    out.clear();
    while let Some(at) = memchr::memchr(b'\\', escaped.as_bytes()) {
        out.push_str(&escaped[..at]);
        let (letter, length) = match escaped.as_bytes()[at + 1] {
            b'u' => {
                let units = [at, at + 6].into_iter().map_while(|at| unit(&escaped[at..]));
                let letter = char::decode_utf16(units).next()?.ok()?;
                (letter, 6 * letter.len_utf16())
            }
            b'b' => ('\u{8}', 2),
            b'f' => ('\u{C}', 2),
            b'n' => ('\n', 2),
            b'r' => ('\r', 2),
            b't' => ('\t', 2),
            other => (other.into(), 2),
        };
        out.push(letter);
        escaped = &escaped[at + length..];
    }
    out.push_str(escaped);
    Some(())
}

/// The kind of the one value that `text` is, or what is wrong with it.
pub fn check(text: &str) -> Result<Kind, String> {
    let mut scanner = Scanner::over(text);
    let outcome = scanner.value(0).and_then(|token| match scanner.is_at_end()? {
        true => Ok(token.kind),
        false => Err(scanner.expected("nothing after the value")),
    });
    outcome.map_err(|stop| match stop {
        Stop::Malformed(flaw) => flaw.message,
        _ => "it ends too soon".into(),
    })
}

/// Each key and its value. `None` unless `json` is an object.
pub fn members(json: &str) -> Option<Vec<(Token, Token)>> {
    let (mut scanner, mut members) = (Scanner::over(json), Vec::new());
    scanner.token(0).ok().filter(|token| token.kind == Kind::Object)?;
    while let Some(key) = scanner.key(members.is_empty()).ok()? {
        members.push((key, scanner.value(0).ok()?));
    }
    Some(members)
}
