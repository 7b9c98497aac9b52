//! The limits of script, which `docs/limits.md` lists. A text's own is [`MAX_TEXT_BYTES`](crate::value::MAX_TEXT_BYTES).

pub const MAX_SCRIPT_BYTES: usize = 1 << 20;
/// Different words in one script. Variables, functions and labels are found by a search.
pub const MAX_NAMES: usize = 5000;
/// Of parentheses and statements.
pub const MAX_NESTING: usize = 100;
/// Operators in a row.
pub const MAX_HEIGHT: usize = 2000;
/// Nested calls of the map's functions.
pub const MAX_CALLS: usize = 2000;
pub const MAX_ELEMENTS: usize = 10_000_000;
pub const MAX_DIMENSIONS: usize = 8;
/// In all variables and arrays together.
pub const MAX_HELD_BYTES: usize = 1 << 30;
pub const MAX_PATTERN_BYTES: usize = 100_000;
pub const MAX_COMPILED_PATTERN_BYTES: usize = 10 << 20;
