//! Fieldloom turns one data layout into another. Each module imports only from those before it in
//! `docs/architecture.md`.

pub mod cli;
pub mod edit;
#[cfg(feature = "editor")]
pub mod editor;
pub mod engine;
pub mod formats;
pub mod import;
pub mod limits;
pub mod map;
pub mod map_tests;
pub mod samples;
pub mod script;
pub mod specification;
pub mod value;
mod words;
