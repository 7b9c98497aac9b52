//! Dialogs that build or change a part of the map.

pub mod dictionary;
pub mod events;
pub mod script;
