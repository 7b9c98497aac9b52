use serde::{Deserialize, Serialize};

use super::{Format, LineEnd};
use crate::map::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FixedWidth {
    /// Empty means UTF-8, or what a byte order mark says.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: String,
    #[serde(skip_serializing_if = "is_default")]
    pub unit: WidthUnit,
    #[serde(skip_serializing_if = "is_default")]
    pub header: bool,
    /// The decimal mark, `.` or `,`. With none, each column settles its own.
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: Option<char>,
    #[serde(skip_serializing_if = "is_default")]
    pub line_end: LineEnd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum WidthUnit {
    #[default]
    Characters,
    Bytes,
}

impl Format {
    /// Whether a field's `pad` and `align` mean anything.
    pub fn has_padding(&self) -> bool {
        matches!(self, Self::FixedWidth(_))
    }

    /// Whether a field's `implied` means anything: every number is text that the map spells.
    pub fn has_implied_decimals(&self) -> bool {
        matches!(self, Self::Delimited(_) | Self::FixedWidth(_) | Self::Edifact(_) | Self::X12(_))
    }
}
