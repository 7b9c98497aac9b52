use serde::{Deserialize, Serialize};

use crate::map::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Json {
    /// Empty means UTF-8, or what a byte order mark says.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: String,
    /// Writes no line breaks or indentation.
    #[serde(skip_serializing_if = "is_default")]
    pub compact: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JsonLines {
    /// Empty means UTF-8, or what a byte order mark says.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: String,
}
