//! Dialogs about the map as a whole and about the editor.

mod choose_file;
mod help;
mod import;
mod link;
mod map_tests;
mod palette;
mod qualifier;
mod questions;
mod run;
mod specification;
mod triggers;

pub use choose_file::{import, open, save_as};
pub use help::{about, shortcuts};
pub use import::Importing;
pub use link::{ask_how_to_link, pick_link};
pub use map_tests::{delete_test, keep_as_test, rename_test};
pub use palette::{Palette, pick_block, pick_replacement, pick_source};
pub use qualifier::PickQualifier;
pub use questions::{changed_on_disk, message, recover, save_failed, unsaved_work};
pub use run::RunDialog;
pub use specification::export_specification;
pub use triggers::{add_trigger, pick_trigger};
