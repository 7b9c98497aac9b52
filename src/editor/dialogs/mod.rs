//! Dialogs about the map as a whole and about the editor.

mod choose_file;
mod help;
mod palette;
mod questions;
mod run;

pub use choose_file::{open, save_as};
pub use help::{about, shortcuts};
pub use palette::{Palette, pick_replacement, pick_source};
pub use questions::{changed_on_disk, message, recover, save_failed, unsaved_work};
pub use run::RunDialog;
