//! The way into a target's pipeline.

use std::sync::Arc;

use super::queue::{Queue, Stage};
use super::{Backlog, Pipeline, Rows, Sink};
use crate::engine::Failure;
use crate::engine::fold::Index;

pub(in crate::engine) struct Outlet<S: Sink> {
    queue: Queue<Pipeline<S>>,
    /// The sink's own, and then the pipeline's.
    pub backlogs: Vec<Arc<dyn Backlog>>,
}

impl<S: Sink> Stage for Pipeline<S> {
    type Lot = Rows;

    const MOST_WAITING: usize = 4;

    fn is_empty(rows: &Rows) -> bool {
        rows.len() == 0
    }

    fn take(&mut self, rows: &mut Rows) -> Result<(), Failure> {
        self.push(rows, 0).map(|()| rows.truncate(0))
    }
}

impl<S: Sink> Outlet<S> {
    pub fn new(pipeline: Pipeline<S>) -> Self {
        let (of_sink, queue) = (pipeline.sink.backlog(), Queue::new(pipeline));
        Self { backlogs: of_sink.into_iter().chain([queue.backlog()]).collect(), queue }
    }

    /// Takes `rows`, and leaves none. If they `may_wait`, a failure to write them is returned by a later call.
    pub fn send(&mut self, rows: &mut Rows, may_wait: bool) -> Result<(), Failure> {
        self.queue.send(rows, may_wait)
    }

    /// What has reached the sink so far. Rows that wait for a total or for their turn are left out.
    pub fn abandon(self) -> Option<S::Output> {
        self.queue.finish().ok()?.sink.finish().ok()
    }

    pub fn finish(self, running: &[Index]) -> Result<S::Output, Failure> {
        self.queue.finish()?.finish(running)
    }
}
