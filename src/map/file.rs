//! The map file: RON, saved with one field or event a line so that one edit is one line of diff.

use std::io::Read;
use std::path::Path;

use ron::extensions::Extensions;
use serde::{Deserialize, Serialize};

use super::{Block, Item, Map, Port, Record};
use crate::limits::{MAX_MAP_BYTES, MAX_RECORD_DEPTH};

pub const VERSION: u32 = 1;

pub(super) const INDENT: &str = "    ";

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("line {line}, column {column}: {message}")]
    Syntax { line: usize, column: usize, message: String },
    #[error("the map has version {0}, and this Fieldloom reads version {VERSION}")]
    Version(u32),
    #[error("a map file can have at most {} MiB; is this a data file?", MAX_MAP_BYTES >> 20)]
    TooLarge,
    #[error("the map cannot be written: {0}")]
    Write(#[from] ron::Error),
    #[error("the map's comments cannot be kept where they stand")]
    Comments,
}

pub(crate) fn ron_options() -> ron::Options {
    // The parser counts each list, variant and key, of which a record takes several.
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
        .with_recursion_limit(8 * MAX_RECORD_DEPTH)
}

impl Map {
    pub fn load(path: &Path) -> Result<Self, FileError> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_MAP_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_MAP_BYTES {
            return Err(FileError::TooLarge);
        }
        Self::from_ron(&std::io::read_to_string(bytes.as_slice())?)
    }

    pub fn from_ron(text: &str) -> Result<Self, FileError> {
        #[derive(Deserialize)]
        #[serde(rename = "Map")]
        struct Versioned {
            version: u32,
        }
        let text = text.trim_start_matches('\u{FEFF}');
        match ron_options().from_str::<Self>(text) {
            Ok(mut map) if map.version == VERSION => {
                map.derive_blocks();
                Ok(map)
            }
            Ok(map) => Err(FileError::Version(map.version)),
            // A later version's keys are unknown here, and its version is the better explanation.
            Err(error) => Err(match ron_options().from_str::<Versioned>(text) {
                Ok(Versioned { version }) if version != VERSION => FileError::Version(version),
                _ => FileError::Syntax {
                    line: error.span.start.line,
                    column: error.span.start.col,
                    message: match error.code {
                        ron::Error::ExceededRecursionLimit => format!("records nest over {MAX_RECORD_DEPTH} deep"),
                        cause => cause.to_string(),
                    },
                },
            }),
        }
    }

    /// The text to save, which holds no password.
    pub fn to_ron(&self) -> Result<String, FileError> {
        self.without_passwords().as_ref().unwrap_or(self).laid_out()
    }

    /// The text to save over `old`, whose comments and line ends it keeps.
    pub fn to_ron_over(&self, old: &str) -> Result<String, FileError> {
        let new = self.to_ron()?;
        match Self::from_ron(old) {
            Ok(map) => with_comments(old, &map.to_ron()?, &new),
            // In a file that has been broken since it was read, comments go by their places alone.
            Err(_) => with_comments(old, &new, &new).or(Ok(new)),
        }
    }

    /// A map's text in the layout that saving gives. Nothing else of it changes.
    pub fn lay_out(text: &str) -> Result<String, FileError> {
        let plain = Self::from_ron(text)?.laid_out()?;
        with_comments(text, &plain, &plain)
    }

    fn laid_out(&self) -> Result<String, FileError> {
        let mut out = format!("Map(\n{INDENT}version: {},\n", self.version);
        for (key, text) in [("name", &self.name), ("note", &self.note)] {
            write_key(&mut out, key, text, text.is_empty())?;
        }
        write_key(&mut out, "parameters", &self.parameters, self.parameters.is_empty())?;
        write_key(&mut out, "script", &self.script, self.script.is_empty())?;
        write_list(&mut out, "policies", &self.policies, |out, entry| write_line(out, 2, entry, &[]))?;
        write_list(&mut out, "sources", self.declared_sources(), write_port)?;
        write_list(&mut out, "blocks", &self.blocks, write_block)?;
        write_list(&mut out, "dictionaries", &self.dictionaries, |out, entry| write_line(out, 2, entry, &[]))?;
        write_list(&mut out, "targets", &self.targets, write_port)?;
        write_list(&mut out, "events", &self.events, |out, event| write_line(out, 2, event, &[]))?;
        Ok(out + ")\n")
    }
}

fn with_comments(written: &str, saved: &str, edited: &str) -> Result<String, FileError> {
    let text = super::comments::carried_over(written.trim_start_matches('\u{FEFF}'), saved, edited);
    let is_same_map = text == edited || Map::from_ron(&text).ok() == Map::from_ron(edited).ok();
    if is_same_map { Ok(text) } else { Err(FileError::Comments) }
}

fn one_line(value: &impl Serialize) -> ron::Result<String> {
    let style = ron::ser::PrettyConfig::new().depth_limit(0).escape_strings(false).new_line("\n");
    ron_options().to_string_pretty(value, style)
}

fn write_key(out: &mut String, key: &str, value: &impl Serialize, is_default: bool) -> ron::Result<()> {
    if !is_default {
        *out += &format!("{INDENT}{key}: {},\n", one_line(value)?);
    }
    Ok(())
}

fn write_list<T>(
    out: &mut String,
    key: &str,
    entries: &[T],
    write: impl Fn(&mut String, &T) -> ron::Result<()>,
) -> ron::Result<()> {
    if !entries.is_empty() {
        *out += &format!("{INDENT}{key}: [\n");
        entries.iter().try_for_each(|entry| write(out, entry))?;
        *out += &format!("{INDENT}],\n");
    }
    Ok(())
}

fn write_port(out: &mut String, port: &Port) -> ron::Result<()> {
    write_line(out, 2, &Port { records: Vec::new(), ..port.clone() }, &port.records)
}

/// Each edit has a line of its own.
fn write_block(out: &mut String, block: &Block) -> ron::Result<()> {
    let mut head = block.clone();
    let Some(edits) = head.op.edits_mut().map(std::mem::take).filter(|edits| !edits.is_empty()) else {
        return write_line(out, 2, block, &[]);
    };
    let (indent, line) = (INDENT.repeat(2), one_line(&head)?);
    *out += &format!("{indent}{}, edits: [\n", line.strip_suffix("))").unwrap_or(&line));
    edits.iter().try_for_each(|edit| write_line(out, 3, edit, &[]))?;
    *out += &format!("{indent}])),\n");
    Ok(())
}

/// Writes `head` on one line, and then `items`, which `head` must not hold, as its last key.
fn write_line(out: &mut String, depth: usize, head: &impl Serialize, items: &[Item]) -> ron::Result<()> {
    let (indent, mut line) = (INDENT.repeat(depth), one_line(head)?);
    if items.is_empty() {
        *out += &format!("{indent}{line},\n");
        return Ok(());
    }
    line.pop();
    *out += &format!("{indent}{line}, {}: [\n", if depth == 2 { "records" } else { "items" });
    for item in items {
        match item {
            Item::Field(_) => write_line(out, depth + 1, item, &[])?,
            Item::Record(record) => {
                let head = Item::Record(Record { items: Vec::new(), ..record.clone() });
                write_line(out, depth + 1, &head, &record.items)?;
            }
        }
    }
    *out += &format!("{indent}]),\n");
    Ok(())
}
