//! Each format's settings, and what it can do.

use serde::{Deserialize, Serialize};

use super::{is_default, is_true};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Delimited(Delimited),
    /// An intermediate target with no file, which `OutputRecordSet` walks.
    Memory,
}

impl Default for Format {
    fn default() -> Self {
        Self::Delimited(Delimited::default())
    }
}

/// What a format allows. The editor offers, and `check` accepts, only the events and actions that fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub has_file: bool,
    /// More output can follow what a file already holds.
    pub append: bool,
    /// Update, Delete and Upsert, beside Insert.
    pub operations: bool,
    pub commands: bool,
}

impl Format {
    /// A short name for badges and messages.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Delimited(_) => "CSV",
            Self::Memory => "Memory",
        }
    }

    pub fn capabilities(&self) -> Capabilities {
        match self {
            Self::Delimited(_) => Capabilities { has_file: true, append: true, operations: false, commands: false },
            Self::Memory => Capabilities { has_file: false, append: false, operations: false, commands: false },
        }
    }

    pub fn is_memory(&self) -> bool {
        *self == Self::Memory
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Delimited {
    /// With none, reading finds it from the header, and writing uses a comma.
    #[serde(skip_serializing_if = "is_default")]
    pub delimiter: Option<char>,
    #[serde(skip_serializing_if = "is_double_quote")]
    pub quote: char,
    #[serde(skip_serializing_if = "is_true")]
    pub header: bool,
    /// Empty means UTF-8, or what a byte order mark says.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: String,
    /// The decimal mark, `.` or `,`. With none, each column settles its own.
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: Option<char>,
    /// Text that stands for Null, beside an empty cell.
    #[serde(skip_serializing_if = "is_default")]
    pub null: String,
    #[serde(skip_serializing_if = "is_default")]
    pub line_end: LineEnd,
    /// Writes a byte order mark, and guards text that would run as a formula.
    #[serde(skip_serializing_if = "is_default")]
    pub for_spreadsheet: bool,
}

impl Default for Delimited {
    fn default() -> Self {
        Self {
            delimiter: None,
            quote: '"',
            header: true,
            encoding: String::new(),
            decimal: None,
            null: String::new(),
            line_end: LineEnd::Lf,
            for_spreadsheet: false,
        }
    }
}

fn is_double_quote(quote: &char) -> bool {
    *quote == '"'
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LineEnd {
    #[default]
    Lf,
    #[serde(alias = "Crlf")]
    CrLf,
}

impl LineEnd {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::CrLf => "\r\n",
        }
    }
}
