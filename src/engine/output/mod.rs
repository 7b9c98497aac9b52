//! What happens to written records.
//!
//! A write only adds a row to its target's [`Rows`], which can be cut back. When nothing can undo them, rows go down a
//! [`Pipeline`]: late fields are completed, children are put in schema order, and a [`Sink`] takes the final rows.

mod complete;
mod conform;
mod files;
mod order;
mod outlet;
mod queue;
mod rows;
mod tape;

use std::sync::Arc;

pub(super) use conform::{conform, conform_in_place};
pub(super) use files::FileSink;
pub(super) use outlet::Outlet;
pub(super) use queue::Backlog;
pub(super) use rows::{Row, Rows};
pub(super) use tape::{Tape, spill_failure};

use super::fold::Index;
use super::plan::Plan;
use super::schema::PortId;
use super::{Control, Failure};
use crate::value::Value;
use complete::Completer;
use order::Orderer;

/// The next stage of a pipeline.
type Next<'a> = &'a mut dyn FnMut(Row, &[Value]) -> Result<(), Failure>;

/// Takes a target's final rows, in document order.
pub(super) trait Sink: Send + 'static {
    type Output: Send + 'static;

    fn take(&mut self, row: Row, values: &[Value]) -> Result<(), Failure>;

    fn take_all(&mut self, rows: &Rows) -> Result<(), Failure> {
        rows.from(0).try_for_each(|(row, values)| self.take(row, values))
    }

    /// What it leaves for other threads to do.
    fn backlog(&self) -> Option<Arc<dyn Backlog>> {
        None
    }

    fn finish(self) -> Result<Self::Output, Failure>;
}

pub(super) struct Pipeline<S> {
    completers: Vec<Completer>,
    orderer: Option<Orderer>,
    sink: S,
}

fn push(
    completers: &mut [Completer],
    orderer: &mut Option<Orderer>,
    sink: &mut impl Sink,
    row: Row,
    values: &[Value],
) -> Result<(), Failure> {
    match (completers, orderer) {
        ([first, rest @ ..], orderer) => {
            first.push(row, values, &mut |row, values| push(rest, orderer, sink, row, values))
        }
        ([], Some(orderer)) => orderer.push(row, values, &mut |row, values| sink.take(row, values)),
        ([], None) => sink.take(row, values),
    }
}

impl<S: Sink> Pipeline<S> {
    pub fn new(plan: &Arc<Plan>, port: PortId, control: &Control, sink: S) -> Self {
        let passes = 0..plan.ports[port].passes.len();
        let completers = passes.map(|pass| Completer::new(Arc::clone(plan), port, pass, control.clone())).collect();
        let orderer = Orderer::where_needed(&plan.schema.ports[port].layout);
        Self { completers, orderer: orderer.filter(|_| !plan.port(port).format.keeps_written_order()), sink }
    }

    pub fn sink_mut(&mut self) -> &mut S {
        &mut self.sink
    }

    /// Whether each row goes straight to the sink.
    pub fn is_direct(&self) -> bool {
        self.completers.is_empty() && self.orderer.is_none()
    }

    /// Takes the rows from number `first` on.
    pub fn push(&mut self, rows: &Rows, first: usize) -> Result<(), Failure> {
        if self.is_direct() && first == 0 {
            return self.sink.take_all(rows);
        }
        let Self { completers, orderer, sink } = self;
        rows.from(first).try_for_each(|(row, values)| push(completers, orderer, sink, row, values))
    }

    /// `running`: the run's totals, by the plan's number, for fields that wait for another target's.
    pub fn finish(self, running: &[Index]) -> Result<S::Output, Failure> {
        let Self { mut completers, mut orderer, mut sink } = self;
        let mut rest = completers.as_mut_slice();
        while let [first, later @ ..] = rest {
            first.finish(running, &mut |row, values| push(later, &mut orderer, &mut sink, row, values))?;
            rest = later;
        }
        if let Some(orderer) = orderer {
            orderer.finish(&mut |row, values| sink.take(row, values))?;
        }
        sink.finish()
    }
}
