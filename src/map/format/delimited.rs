use serde::{Deserialize, Serialize};

use super::LineEnd;
use crate::map::{is_default, is_true};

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
