//! The formats, through the functions that the engine and the editor call.

mod delimited;
mod inference;
mod support;
mod writing;
