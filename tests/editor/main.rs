//! Drives the editor's window as a user would, through its accessible names.

#![cfg(feature = "editor")]

mod blocks;
mod commands;
mod databases;
mod datasets;
mod event_grid;
mod event_wizards;
mod every_key;
mod fields;
mod files;
mod import;
mod keyboard;
mod map_parts;
mod map_tests;
mod nested;
mod profiles;
mod ruler;
mod schemas;
mod script_editor;
mod support;
mod tracing;
mod tree_editing;
mod triggers;
mod wizard;
mod xml;
