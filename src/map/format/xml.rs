use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::map::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Xml {
    /// Each prefix that paths use, with its namespace. `""` is for elements with no prefix.
    #[serde(skip_serializing_if = "is_default")]
    pub namespaces: IndexMap<String, String>,
    /// Leaves out empty text, as Null is.
    #[serde(skip_serializing_if = "is_default")]
    pub omit_empty: bool,
    /// Child records come out in the order in which they were written, and not in that of the schema.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_order: bool,
    /// With none, a source is in the encoding that it declares and a target in UTF-8.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: String,
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: Option<char>,
}
