//! References, and the entities that a DOCTYPE declares. Nothing outside the file is ever opened.

use std::sync::Arc;

use foldhash::HashMap;

use super::syntax::{Context, Name, Stop, after, bad, byte_at, has_word, is_character, is_name, skip_spaces};
use crate::limits::{ENTITY_GROWTH, FREE_ENTITY_BYTES, MAX_ENTITIES, MAX_ENTITY_DEPTH, MAX_VALUE_BYTES};

#[derive(Clone, Default)]
pub struct Entities {
    /// An external one has no text.
    declared: Arc<HashMap<String, Option<String>>>,
    expanded_bytes: u64,
}

/// The place in a text of what is wrong with it, and the cause.
type Flaw = (usize, String);

impl Entities {
    /// Takes the entities of the DOCTYPE whose keyword ends at `at`, and returns its end.
    pub fn declare(&mut self, text: &str, mut at: usize) -> Result<usize, Stop> {
        let (bytes, mut declared, mut is_in_subset) = (text.as_bytes(), HashMap::<String, _>::default(), false);
        loop {
            at = match byte_at(bytes, at)? {
                b'"' | b'\'' => literal_end(text, at)?,
                b'<' if has_word(bytes, at, "<!--")? => after(bytes, at + 4, "-->")?,
                b'<' if has_word(bytes, at, "<?")? => after(bytes, at + 2, "?>")?,
                b'<' if declared.len() > MAX_ENTITIES => {
                    return bad(at, format!("over {MAX_ENTITIES} entities are declared"));
                }
                b'<' if has_word(bytes, at, "<!ENTITY")? => declare_entity(text, at + 8, &mut declared)?,
                b'>' if !is_in_subset => break,
                bracket @ (b'[' | b']') => {
                    is_in_subset = bracket == b'[';
                    at + 1
                }
                _ => at + 1,
            };
        }
        self.declared = declared.into();
        Ok(at + 1)
    }

    /// Appends what `text` stands for, with its line ends normalised. `position` is its place in the whole file.
    pub fn decode(&mut self, text: &str, context: Context, position: u64, out: &mut String) -> Result<(), Flaw> {
        let allowed = FREE_ENTITY_BYTES + ENTITY_GROWTH * position;
        Expansion { declared: &self.declared, spent: &mut self.expanded_bytes, allowed, context, out }.add(text, 0)
    }
}

fn literal_end(text: &str, quote: usize) -> Result<usize, Stop> {
    after(text.as_bytes(), quote + 1, &text[quote..=quote])
}

fn declare_entity(text: &str, at: usize, declared: &mut HashMap<String, Option<String>>) -> Result<usize, Stop> {
    let bytes = text.as_bytes();
    let at = skip_spaces(bytes, at);
    if byte_at(bytes, at)? == b'%' {
        return Ok(at);
    }
    let name = Name::at(bytes, at)?;
    let (mut at, mut value) = (skip_spaces(bytes, name.end), None);
    if matches!(byte_at(bytes, at)?, b'"' | b'\'') {
        let end = literal_end(text, at)?;
        value = Some(replacement_text(&text[at + 1..end - 1]).or_else(|message| bad(at, message))?);
        at = end;
    }
    declared.entry(name.whole(text).into()).or_insert(value);
    Ok(at)
}

/// Character references are replaced where an entity is declared, and other references where it is used.
fn replacement_text(literal: &str) -> Result<String, String> {
    let literal = with_line_feeds(literal);
    let mut parts = literal.split("&#");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (number, rest) = part.split_once(';').ok_or(LONE_AMPERSAND)?;
        text.push(numbered_character(number)?);
        text.push_str(rest);
    }
    Ok(text)
}

pub fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

const LONE_AMPERSAND: &str = "this & begins no reference; in text, & is written as &amp;";

fn numbered_character(number: &str) -> Result<char, String> {
    let (digits, radix) = number.strip_prefix('x').map_or((number, 10), |digits| (digits, 16));
    let code = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+')).ok_or(LONE_AMPERSAND)?;
    char::from_u32(code).filter(|letter| is_character(*letter)).ok_or_else(|| forbidden(code))
}

pub fn forbidden(code: u32) -> String {
    format!("XML does not allow the character U+{code:04X}")
}

struct Expansion<'a> {
    declared: &'a HashMap<String, Option<String>>,
    spent: &'a mut u64,
    allowed: u64,
    context: Context,
    out: &'a mut String,
}

impl Expansion<'_> {
    fn add(&mut self, text: &str, nesting: usize) -> Result<(), Flaw> {
        let (bytes, mut from) = (text.as_bytes(), 0);
        while let Some(length) = bytes[from..].iter().position(|byte| matches!(byte, b'&' | b'<' | ..0x20)) {
            let at = from + length;
            self.out.push_str(&text[from..at]);
            from = at + 1;
            match bytes[at] {
                b'&' => {
                    let end = text[from..].find(';').map(|length| from + length);
                    let end = end.ok_or_else(|| (at, LONE_AMPERSAND.to_owned()))?;
                    self.add_reference(&text[from..end], nesting).map_err(|message| (at, message))?;
                    from = end + 1;
                }
                b'<' if nesting > 0 => {
                    return Err((at, "the entity holds markup; only entities of text are read".into()));
                }
                b'<' => return Err((at, "a value holds <, which is written as &lt;, or lacks its end quote".into())),
                b'\r' if nesting == 0 && bytes.get(from) == Some(&b'\n') => {}
                b'\r' | b'\n' | b'\t' if self.context == Context::Attribute => self.out.push(' '),
                b'\r' if nesting == 0 => self.out.push('\n'),
                space @ (b'\r' | b'\n' | b'\t') => self.out.push(space.into()),
                other => return Err((at, forbidden(other.into()))),
            }
        }
        self.out.push_str(&text[from..]);
        Ok(())
    }

    fn add_reference(&mut self, name: &str, nesting: usize) -> Result<(), String> {
        self.out.push(match name {
            "amp" => '&',
            "lt" => '<',
            "gt" => '>',
            "quot" => '"',
            "apos" => '\'',
            _ => match name.strip_prefix('#') {
                Some(number) => numbered_character(number)?,
                None => return self.add_entity(name, nesting),
            },
        });
        Ok(())
    }

    fn add_entity(&mut self, name: &str, nesting: usize) -> Result<(), String> {
        let text = match self.declared.get(name) {
            Some(Some(text)) => text,
            Some(None) => return Err(format!("&{name}; is an external entity, and those are never loaded")),
            None if is_name(name) => return Err(format!("the entity &{name}; is not declared in the file itself")),
            None => return Err(LONE_AMPERSAND.into()),
        };
        // An empty entity costs time too.
        *self.spent += text.len().max(1) as u64;
        if nesting == MAX_ENTITY_DEPTH {
            return Err(format!("the entity &{name}; holds itself, or entities nest over {MAX_ENTITY_DEPTH} deep"));
        }
        if *self.spent > self.allowed || self.out.len() > MAX_VALUE_BYTES {
            return Err(format!(
                "entities expand to over {ENTITY_GROWTH} times the size of the file, or to too long a value"
            ));
        }
        self.add(text, nesting + 1).map_err(|(_, message)| message)
    }
}
