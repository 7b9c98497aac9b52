use serde::{Deserialize, Serialize};

use crate::map::{is_default, is_true};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Excel {
    #[serde(skip_serializing_if = "is_true")]
    pub header: bool,
    /// Reads a merged range's value in each of its cells.
    #[serde(skip_serializing_if = "is_default")]
    pub fill_merged: bool,
}

impl Default for Excel {
    fn default() -> Self {
        Self { header: true, fill_merged: false }
    }
}
