//! The way into a target's pipeline: at once, or through a backlog that any thread may work off.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use super::{Pipeline, Rows, Sink};
use crate::engine::Failure;
use crate::engine::fold::Index;
use crate::engine::turn::{Spares, take_turn};

/// How many lots of rows may wait.
const MOST_WAITING: usize = 8;

/// Work that does not need the run.
pub(in crate::engine) trait Backlog: Send + Sync {
    /// Does some of it, unless there is none or another thread is at it, and says whether it did.
    fn try_work_off(&self) -> bool;
}

pub(in crate::engine) struct Outlet<S>(Arc<Shared<S>>);

struct Shared<S> {
    /// Whoever holds this takes the lots, which keeps them in order. `None` once it has failed or finished.
    pipeline: Mutex<Option<Pipeline<S>>>,
    lots: Mutex<Lots>,
}

#[derive(Default)]
struct Lots {
    waiting: VecDeque<Rows>,
    emptied: Spares<Rows>,
    /// The thread whose lot the run is filling.
    filler: Option<ThreadId>,
    failure: Option<Failure>,
}

impl<S: Sink> Backlog for Shared<S> {
    fn try_work_off(&self) -> bool {
        self.pipeline.try_lock().is_some_and(|mut pipeline| self.write_lot(&mut pipeline))
    }
}

impl<S: Sink> Shared<S> {
    fn work_off(&self) {
        while self.write_lot(&mut take_turn(&self.pipeline)) {}
    }

    /// Says whether a lot was waiting.
    fn write_lot(&self, pipeline: &mut Option<Pipeline<S>>) -> bool {
        let Some(mut lot) = self.lots.lock().waiting.pop_front() else { return false };
        let pushed = pipeline.as_mut().map_or(Ok(()), |pipeline| pipeline.push(&lot, 0));
        lot.truncate(0);
        let mut lots = self.lots.lock();
        lots.emptied.keep(thread::current().id(), lot);
        if let Err(failure) = pushed {
            (*pipeline, lots.failure) = (None, Some(failure));
        }
        true
    }
}

impl<S: Sink> Outlet<S> {
    pub fn new(pipeline: Pipeline<S>) -> Self {
        Self(Arc::new(Shared { pipeline: Mutex::new(Some(pipeline)), lots: Mutex::default() }))
    }

    pub fn backlog(&self) -> Arc<dyn Backlog> {
        self.0.clone()
    }

    /// Takes `rows`, and leaves an empty lot of this thread's. If they `may_wait`, a failure to write them is returned by a later call.
    pub fn send(&mut self, rows: &mut Rows, may_wait: bool) -> Result<(), Failure> {
        let mut lots = self.0.lots.lock();
        let lot = std::mem::replace(rows, lots.emptied.take(|_| true).unwrap_or_default());
        match lots.filler.replace(thread::current().id()) {
            Some(filler) if lot.len() == 0 => lots.emptied.keep(filler, lot),
            _ => lots.waiting.push_back(lot),
        }
        let is_due = !may_wait || lots.waiting.len() > MOST_WAITING;
        drop(lots);
        if is_due {
            self.0.work_off();
        }
        self.0.lots.lock().failure.clone().map_or(Ok(()), Err)
    }

    pub fn finish(self, running: &[Index]) -> Result<S::Output, Failure> {
        self.0.work_off();
        let pipeline = self.0.pipeline.lock().take();
        let failure = || self.0.lots.lock().failure.take().unwrap_or_else(|| Failure::new("the target is closed"));
        pipeline.ok_or_else(failure)?.finish(running)
    }
}
