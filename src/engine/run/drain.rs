//! Where a run's rows go.

use std::sync::Arc;

use super::{Flow, Run};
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

impl Run<'_> {
    /// Hands on the rows of each target that has at least `least` values waiting, unless they may yet be undone.
    pub(super) fn drain_targets(&mut self, least: usize) -> Flow {
        for port in 0..self.ports.len() {
            self.compact_memory(port);
            if self.undo.depth() == 0 && (self.ports[port].waiting.is_idle() || self.tend_waiting(port)?) {
                self.drain_target(port, least)?;
            }
        }
        Ok(())
    }

    pub(super) fn drain_target(&mut self, port: PortId, least: usize) -> Flow {
        self.complete_rows(port)?;
        let rows = &mut self.ports[port].rows;
        if rows.len() > 0 && rows.value_count() + 1 >= least && !self.plan.schema.ports[port].is_memory {
            self.drain.drain(port, rows, self.is_relayed).map_err(|failure| self.fail(failure))?;
        }
        Ok(())
    }

    /// Writes the records that are always written, closes what is open, and hands on every row.
    pub(super) fn close_targets(&mut self) -> Flow {
        let plan = self.plan;
        for &writing in plan.ports.iter().flat_map(|port| &port.always) {
            if !self.targets[plan.writings[writing].record].was_written {
                self.output(writing, false)?;
            }
        }
        let targets = plan.schema.ports.iter().filter(|port| !port.is_source());
        targets.flat_map(|port| port.top()).try_for_each(|record| self.close(record))?;
        self.drain_targets(0)
    }

    /// Hands on what Memory targets still hold, and what was written up to a failure, for a preview to show.
    pub fn salvage(&mut self) {
        self.ports.iter_mut().for_each(|port| port.memory.consumed = port.rows.len());
        drop(self.drain_targets(0));
    }
}
