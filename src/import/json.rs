//! DataConnect's JSON, with a memory of which parts have been read.

use std::cell::RefCell;
use std::fmt::Display;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use foldhash::HashMap;
use serde_json::Value;

use super::{ImportError, Result, plain};
use crate::map::FindingKind;

/// A part with one of these words in its name decides which records are written, so a run waits for it.
const DECISIVE_WORDS: [&str; 8] =
    ["sort", "filter", "join", "lookup", "intermediate", "event", "action", "recognition"];
const LONGEST_NAME_SHOWN: usize = 60;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    /// Its members still count for themselves.
    Entered,
    Finished,
}

#[derive(Default)]
pub struct Document {
    name: String,
    root: Box<Value>,
    marks: RefCell<HashMap<*const Value, Mark>>,
}

impl Document {
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let is_utf8 = str::from_utf8(bytes).is_ok();
        let unmarked = (if is_utf8 { UTF_8 } else { WINDOWS_1252 }, 0);
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(unmarked);
        let text = encoding.decode_without_bom_handling(&bytes[mark..]).0;
        let root = serde_json::from_str(&text).map_err(|error| {
            ImportError::Refused(if text.trim_start().starts_with('<') {
                format!("{name} is XML, as maps up to version 9 are; convert it to a JSON map in DataConnect first")
            } else {
                format!("{name} is damaged, or is not JSON: {error}")
            })
        })?;
        Ok(Self { name: name.into(), root, marks: RefCell::default() })
    }

    pub fn root(&self) -> Part<'_> {
        Part { document: self, value: &self.root, path: String::new() }.marked(Mark::Entered)
    }
}

/// A value with its place. One that is absent reads as empty.
#[derive(Clone)]
pub struct Part<'a> {
    document: &'a Document,
    value: &'a Value,
    path: String,
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(members) => members.values().all(is_blank),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(LONGEST_NAME_SHOWN)]
}

impl<'a> Part<'a> {
    fn marked(self, mark: Mark) -> Self {
        let mut marks = self.document.marks.borrow_mut();
        let known = marks.entry(self.value).or_insert(mark);
        if mark == Mark::Finished {
            *known = mark;
        }
        self
    }

    fn member(&self, key: &str, value: &'a Value) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { document: self.document, value, path: format!("{}{dot}{}", self.path, shortened(key)) }
    }

    /// Members or elements, which this does not count as read. An element goes by its name if it has one.
    pub fn children(&self) -> Vec<Self> {
        let element = |(index, value): (usize, &'a Value)| {
            let name = value["name"].as_str().map_or_else(|| index.to_string(), |name| shortened(name).into());
            Self { document: self.document, value, path: format!("{}[{name}]", self.path) }
        };
        match self.value {
            Value::Object(members) => members.iter().map(|(key, value)| self.member(key, value)).collect(),
            Value::Array(items) => items.iter().enumerate().map(element).collect(),
            _ => Vec::new(),
        }
    }

    pub fn entered(self) -> Self {
        self.marked(Mark::Entered)
    }

    pub fn get(&self, key: &str) -> Self {
        self.member(key, &self.value[key]).entered()
    }

    /// The first of these members that holds something.
    pub fn get_any(&self, keys: &[&str]) -> Self {
        self.get(keys.iter().find(|key| self.has(key)).unwrap_or(&keys[0]))
    }

    pub fn has(&self, key: &str) -> bool {
        !is_blank(&self.value[key])
    }

    /// A member's text, which this does not count as read.
    pub fn peek(&self, key: &str) -> &'a str {
        self.value[key].as_str().unwrap_or_default()
    }

    pub fn is_blank(&self) -> bool {
        is_blank(self.value)
    }

    pub fn is_object(&self) -> bool {
        self.value.is_object()
    }

    fn list(&self) -> Result<Vec<Self>> {
        match self.value {
            Value::Array(_) | Value::Null => Ok(self.children()),
            _ => Err(self.fault("it should be a list")),
        }
    }

    /// The objects of a list.
    pub fn items(&self) -> Result<Vec<Self>> {
        let enter =
            |item: Self| if item.is_object() { Ok(item.entered()) } else { Err(item.fault("it should be an object")) };
        self.list()?.into_iter().map(enter).collect()
    }

    pub fn text(&self) -> Result<String> {
        match self.value {
            Value::Null => Ok(String::new()),
            Value::String(text) => Ok(text.clone()),
            Value::Bool(_) | Value::Number(_) => Ok(self.value.to_string()),
            Value::Array(_) | Value::Object(_) => Err(self.fault("it should be text")),
        }
    }

    pub fn required_text(&self) -> Result<String> {
        Some(self.text()?).filter(|text| !text.is_empty()).ok_or_else(|| self.fault("it is missing"))
    }

    pub fn flag(&self) -> Result<bool> {
        match plain(&self.text()?).as_str() {
            "true" | "yes" | "1" => Ok(true),
            "false" | "no" | "0" | "" => Ok(false),
            _ => Err(self.fault("it should be true or false")),
        }
    }

    pub fn number<T: std::str::FromStr>(&self) -> Result<Option<T>> {
        let text = self.text()?;
        let parsed =
            || text.trim().trim_end_matches(".0").parse().map_err(|_| self.fault("it should be a whole number"));
        (!text.trim().is_empty()).then(parsed).transpose()
    }

    /// A list of objects that each have a `name` and a `value`.
    pub fn options(&self) -> Result<Options<'a>> {
        Ok(Options { entries: self.list()?, absent: self.member("", &Value::Null) })
    }

    /// For what has no bearing on a run, or has been reported in other words.
    pub fn pass_over(&self) {
        self.clone().marked(Mark::Finished);
    }

    pub fn place(&self) -> String {
        if self.path.is_empty() { self.document.name.clone() } else { format!("{}, {}", self.document.name, self.path) }
    }

    pub fn fault(&self, cause: impl Display) -> ImportError {
        ImportError::Refused(format!("{}: {cause}", self.place()))
    }

    /// Notes a finding that stands for this part with all that is in it.
    pub fn report(&self, kind: FindingKind, note: &mut String, text: &str) {
        kind.add_to(note, &format!("{text} ({})", self.place()));
        self.pass_over();
    }

    /// Notes all in this part that nothing has read. Values are not quoted, since any may be a password.
    pub fn note_unread(&self, note: &mut String) {
        let mark = self.document.marks.borrow().get(&std::ptr::from_ref(self.value)).copied();
        let is_unset_option = self.value.get("value").is_some_and(is_blank) && self.children().len() == 2;
        match mark {
            Some(Mark::Finished) => {}
            Some(Mark::Entered) => self.children().iter().for_each(|child| child.note_unread(note)),
            None if self.is_blank() || is_unset_option => {}
            None => {
                let name = self.path.rsplit('.').next().unwrap_or_default();
                let is_decisive = DECISIVE_WORDS.iter().any(|word| plain(name).contains(word))
                    && (self.value.is_array() || self.value.is_object());
                let kind = if is_decisive { FindingKind::ToDo } else { FindingKind::LeftOut };
                self.report(kind, note, &format!("`{name}` was not converted"));
            }
        }
        self.pass_over();
    }
}

/// Properties, parts or parameters. Those that nothing takes are left unread.
pub struct Options<'a> {
    entries: Vec<Part<'a>>,
    absent: Part<'a>,
}

impl<'a> Options<'a> {
    pub fn and(mut self, more: Self) -> Self {
        self.entries.extend(more.entries);
        self
    }

    /// The value of the option with one of these [`plain`] names.
    pub fn find(&self, names: &[&str]) -> Option<Part<'a>> {
        let entry = self.entries.iter().find(|entry| names.contains(&plain(entry.peek("name")).as_str()))?;
        let entry = entry.clone().entered();
        entry.get("name");
        Some(entry.get("value"))
    }

    pub fn take(&self, names: &[&str]) -> Part<'a> {
        self.find(names).unwrap_or_else(|| self.absent.clone())
    }
}
