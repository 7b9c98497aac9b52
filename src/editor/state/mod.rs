//! What views read, and the requests by which they change it.

mod outbox;
mod selection;
mod workspace;

pub(super) use outbox::Request;
pub use outbox::{Destination, Dialog, Outbox};
pub use selection::{Pane, Selection};
pub use workspace::{Ends, Waiting, Workspace};
