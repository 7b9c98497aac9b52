//! Drives the editor's window as a user would, through its accessible names.

#![cfg(feature = "editor")]

mod files;
#[allow(dead_code)]
mod support;
