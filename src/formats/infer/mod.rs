//! A schema and settings from a sample. Nothing is inferred that would change or lose a value.

mod columns;
mod dates;
mod drafts;
mod nesting;
mod outliers;
mod watch;

use std::path::Path;

pub use columns::{Column, looks_like_value, settle, type_column};
pub use drafts::{Draft, Names, finish_drafts, usable_name};
pub use nesting::nest;
pub use outliers::with_outliers;
pub use watch::Watch;

use super::{ReadError, codec};
use crate::map::{Field, Format, Item};

/// About this much of a text file gives its layout.
pub const SAMPLE_BYTES: usize = 2 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Inferred {
    pub format: Format,
    pub records: Vec<Item>,
    pub questions: Vec<Question>,
}

/// What the sample cannot settle. The field stays Text until an answer replaces it.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// Its `NodePath::items`.
    pub field: Vec<usize>,
    pub text: String,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub label: String,
    pub field: Field,
    /// The port's format, where the answer changes it.
    pub format: Option<Format>,
}

/// Settings in `format` that are not at their default are the user's and hold. The rest is found from the file.
pub fn infer(path: &Path, format: &Format) -> Result<Inferred, ReadError> {
    infer_watched(path, format, &Watch::default())
}

/// All of the file is read, unless `watch` is stopped: what a schema lacks would be dropped in silence.
pub fn infer_watched(path: &Path, format: &Format, watch: &Watch) -> Result<Inferred, ReadError> {
    codec(format)?.infer(path, watch)
}
