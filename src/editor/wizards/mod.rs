//! Dialogs that build or change a part of the map.
