//! Dialogs that build or change a part of the map.

mod auto_map;
pub mod dictionary;
pub mod events;
mod map;
mod reload;
pub mod ruler;
mod sampling;
pub mod script;

pub(super) use auto_map::AutoMap;
pub(super) use map::MapWizard;
pub(super) use reload::ReloadDialog;
