use serde::{Deserialize, Serialize};

use super::LineEnd;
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
    #[serde(skip_serializing_if = "is_default")]
    pub line_end: LineEnd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum WidthUnit {
    #[default]
    Characters,
    Bytes,
}
