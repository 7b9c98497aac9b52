//! The way into a stage of writing: at once, or through a backlog that any thread may work off.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use crate::engine::Failure;
use crate::engine::turn::{Spares, take_turn};

/// Work that does not need the run.
pub(in crate::engine) trait Backlog: Send + Sync {
    /// Does some of it, unless there is none or another thread is at it, and says whether it did.
    fn try_work_off(&self) -> bool;
}

pub(super) trait Stage: Send + 'static {
    type Lot: Default + Send;

    /// How many lots may wait.
    const MOST_WAITING: usize;

    fn is_empty(lot: &Self::Lot) -> bool;

    /// Leaves the lot empty, unless it fails.
    fn take(&mut self, lot: &mut Self::Lot) -> Result<(), Failure>;
}

pub(super) struct Queue<S: Stage>(Arc<Shared<S>>);

struct Shared<S: Stage> {
    /// Whoever holds this takes the lots, which keeps them in order. `None` once it has failed or finished.
    stage: Mutex<Option<S>>,
    lots: Mutex<Lots<S::Lot>>,
}

#[derive(Default)]
struct Lots<L> {
    waiting: VecDeque<(ThreadId, L)>,
    emptied: Spares<L>,
    /// The thread whose lot is being filled.
    filler: Option<ThreadId>,
    failure: Option<Failure>,
}

impl<S: Stage> Backlog for Shared<S> {
    fn try_work_off(&self) -> bool {
        self.stage.try_lock().is_some_and(|mut stage| self.take_next(&mut stage))
    }
}

impl<S: Stage> Shared<S> {
    /// Says whether a lot was waiting.
    fn take_next(&self, stage: &mut Option<S>) -> bool {
        let Some((filler, mut lot)) = self.lots.lock().waiting.pop_front() else { return false };
        match stage.as_mut().map(|stage| stage.take(&mut lot)) {
            Some(Ok(())) => self.lots.lock().emptied.keep(filler, lot),
            Some(Err(failure)) => (*stage, self.lots.lock().failure) = (None, Some(failure)),
            None => {}
        }
        true
    }

    fn work_down_to(&self, most: usize) {
        while self.lots.lock().waiting.len() > most {
            self.take_next(&mut take_turn(&self.stage));
        }
    }
}

impl<S: Stage> Queue<S> {
    pub fn new(stage: S) -> Self {
        Self(Arc::new(Shared { stage: Mutex::new(Some(stage)), lots: Mutex::default() }))
    }

    pub fn backlog(&self) -> Arc<dyn Backlog> {
        self.0.clone()
    }

    /// Takes `lot`, and leaves an empty one of this thread's. If it `may_wait`, its failure is returned by a later call.
    pub fn send(&mut self, lot: &mut S::Lot, may_wait: bool) -> Result<(), Failure> {
        let (own, mut lots) = (thread::current().id(), self.0.lots.lock());
        let lot = std::mem::replace(lot, lots.emptied.take(|_| true).unwrap_or_default());
        match lots.filler.replace(own).unwrap_or(own) {
            filler if S::is_empty(&lot) => lots.emptied.keep(filler, lot),
            filler => lots.waiting.push_back((filler, lot)),
        }
        drop(lots);
        self.0.work_down_to(if may_wait { S::MOST_WAITING } else { 0 });
        self.0.lots.lock().failure.clone().map_or(Ok(()), Err)
    }

    /// The stage, once it has had every lot.
    pub fn finish(self) -> Result<S, Failure> {
        self.0.work_down_to(0);
        let stage = self.0.stage.lock().take();
        stage.ok_or_else(|| self.0.lots.lock().failure.take().unwrap_or_else(|| Failure::new("the target is closed")))
    }
}
