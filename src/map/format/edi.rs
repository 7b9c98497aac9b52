use serde::{Deserialize, Serialize};

use super::Format;
use crate::map::{is_default, is_true};

/// Settings that know which standard they are for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Dialect<const IS_X12: bool>(pub Edi);

pub type Edifact = Dialect<false>;
pub type X12 = Dialect<true>;

impl<const IS_X12: bool> Dialect<IS_X12> {
    pub const STANDARD: Standard = if IS_X12 { Standard::X12 } else { Standard::Edifact };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    Edifact,
    X12,
}

/// The settings of both standards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edi {
    /// Reading holds each trailer's count and reference against what it closes.
    #[serde(skip_serializing_if = "is_true")]
    pub check_counts: bool,
    /// For a file that does not name its own. Empty means UTF-8.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: String,
    /// For writing, and for a file with no UNA or ISA. EDIFACT: the six characters of a UNA. X12: those of elements,
    /// components, repetitions and segments.
    #[serde(skip_serializing_if = "is_default")]
    pub separators: String,
    #[serde(skip_serializing_if = "is_default")]
    pub line_end: SegmentBreak,
}

impl Default for Edi {
    fn default() -> Self {
        Self { check_counts: true, encoding: String::new(), separators: String::new(), line_end: SegmentBreak::Lf }
    }
}

/// What is written after each segment's terminator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SegmentBreak {
    #[default]
    Lf,
    #[serde(alias = "Crlf")]
    CrLf,
    #[serde(alias = "None")]
    NoBreak,
}

impl SegmentBreak {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::CrLf => "\r\n",
            Self::NoBreak => "",
        }
    }
}

impl Standard {
    pub fn format(self, settings: Edi) -> Format {
        match self {
            Self::Edifact => Format::Edifact(Dialect(settings)),
            Self::X12 => Format::X12(Dialect(settings)),
        }
    }
}

impl Format {
    /// Whether a port's records can come from a schema file.
    pub fn has_schema_files(&self) -> bool {
        self.capabilities().trees || self.as_edi().is_some()
    }

    pub fn as_edi(&self) -> Option<(Standard, &Edi)> {
        match self {
            Self::Edifact(Dialect(settings)) => Some((Standard::Edifact, settings)),
            Self::X12(Dialect(settings)) => Some((Standard::X12, settings)),
            _ => None,
        }
    }
}
