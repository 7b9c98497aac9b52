//! Where a run's rows go.

use std::sync::Arc;

use crate::engine::Failure;
use crate::engine::output::{Backlog, Outlet, Rows, Sink};
use crate::engine::schema::PortId;

/// Takes a target's rows once nothing can undo them.
pub(in crate::engine) trait Drain: Send {
    /// Rows that `may_wait` are left to whoever works off the backlogs.
    fn drain(&mut self, port: PortId, rows: &mut Rows, may_wait: bool) -> Result<(), Failure>;

    fn backlogs(&self) -> Vec<Arc<dyn Backlog>>;
}

/// One for each port. Where there is none, rows go nowhere.
impl<S: Sink> Drain for Vec<Option<Outlet<S>>> {
    fn drain(&mut self, port: PortId, rows: &mut Rows, may_wait: bool) -> Result<(), Failure> {
        let sent = self[port].as_mut().map_or(Ok(()), |outlet| outlet.send(rows, may_wait));
        rows.truncate(0);
        sent
    }

    fn backlogs(&self) -> Vec<Arc<dyn Backlog>> {
        self.iter().flatten().flat_map(|outlet| outlet.backlogs.iter().cloned()).collect()
    }
}

/// For a run whose rows nobody wants.
pub(in crate::engine) struct Nowhere;

impl Drain for Nowhere {
    fn drain(&mut self, _: PortId, rows: &mut Rows, _: bool) -> Result<(), Failure> {
        rows.truncate(0);
        Ok(())
    }

    fn backlogs(&self) -> Vec<Arc<dyn Backlog>> {
        Vec::new()
    }
}
