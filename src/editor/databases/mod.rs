//! Databases in the editor. Nothing here waits for one, and no server is spoken to before the user allows it.

mod connection;
mod list;
mod logins;
mod picker;
mod tables;

pub use connection::{ConnectionForm, Surroundings};
pub use list::{DatabaseList, take_drop};
pub use logins::{Logins, Need, ask_to_connect, failed_login, needs};
pub use picker::TablePicker;
pub use tables::add_missing_fields;
