//! Drives the editor's window as a user would, through its accessible names.

#![cfg(feature = "editor")]

mod event_grid;
mod event_wizards;
mod files;
mod map_parts;
mod script_editor;
#[allow(dead_code)]
mod support;
