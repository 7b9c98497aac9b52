//! Blocks at work. Each reading of a block is a run of its own on a thread of its own, which evaluates the block's
//! expressions as the main run does an event's, and hands over batches as a reader does.

mod attempt;
mod build;
mod fates;
mod fields;
mod join;
mod pivot;
mod recipe;
mod stream;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;

pub(in crate::engine) use attempt::Attempt;
pub(super) use fates::{Fates, Ledger};
pub(in crate::engine) use join::KeptRight;
pub(in crate::engine) use recipe::Recipe;

use super::Run;
use crate::engine::Failure;
use crate::engine::blocks::{Assembly, Delivery, Spool};
use crate::engine::input::{Held, Opener};
use crate::formats::Batch;

/// How many batches a block may be ahead of its reader.
const BATCHES_AHEAD: usize = 4;

/// One reading of a block. Dropping it ends the thread, and with that its temporary files.
pub(in crate::engine) struct BlockFeed {
    ready: VecDeque<Arc<Batch>>,
    /// `None` once it has ended.
    batches: Option<Receiver<Delivery>>,
    is_abandoned: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl BlockFeed {
    pub fn open(recipe: &Arc<Recipe>, opener: Opener<'_>) -> Result<Self, Failure> {
        let (plan, setup, control) = (Arc::clone(opener.plan), opener.setup.clone(), opener.control.clone());
        let ((sender, batches), is_abandoned) = (sync_channel(BATCHES_AHEAD), Arc::<AtomicBool>::default());
        let (recipe, abandoned, port) = (Arc::clone(recipe), Arc::clone(&is_abandoned), opener.port);
        let work = move || {
            let (info, files) = (&plan.schema.ports[port], Arc::clone(&recipe.ledger.files));
            let mut out = Assembly::new(Arc::clone(&info.layout), &info.name, files, plan.shows_raw_records(), sender);
            if let Some(spool) = recipe.made.get() {
                let end = out.replay(spool);
                return drop(out.finish(end));
            }
            // A trace's notes come from making the records.
            if setup.is_run && recipe.ledger.notes.get().is_none() && plan.sorts_for_several(port) {
                out.spool = Spool::new().ok();
            }
            let (mut drain, mut listener) = (super::Nowhere, ());
            let mut run = Run::new(&plan, &setup, &control, &mut listener, &mut drain);
            recipe.prepare(&mut run);
            let end = build::build(&mut run, port, &recipe, &mut out, &abandoned).map_err(|interrupt| {
                run.fatal(interrupt);
                run.failure.take().unwrap_or_else(|| Failure::new("cancelled"))
            });
            run.share_dictionaries();
            run.ledger.reach(port, out.count());
            drop(run);
            out.finish(end).into_iter().for_each(|spool| drop(recipe.made.set(spool)));
        };
        let thread = std::thread::Builder::new().spawn(work);
        let thread = thread.map_err(|error| Failure::new(format!("a block could not be started: {error}")))?;
        Ok(Self { ready: VecDeque::new(), batches: Some(batches), is_abandoned, thread: Some(thread) })
    }

    pub fn next(&mut self) -> Delivery {
        self.ready.pop_front().map_or_else(|| self.receive(), |batch| Ok(Some(batch)))
    }

    fn receive(&mut self) -> Delivery {
        let Some(batches) = self.batches.take() else { return Ok(None) };
        let delivery = batches.recv().unwrap_or_else(|_| Err(Failure::new("a block ended unexpectedly")));
        self.batches = matches!(delivery, Ok(Some(_))).then_some(batches);
        delivery
    }

    /// All of the block, if it has at most `most` batches. Otherwise those are still to come from this feed.
    pub fn hold(&mut self, most: usize) -> Option<Held> {
        while self.ready.len() < most {
            match self.receive() {
                Ok(Some(batch)) => self.ready.push_back(batch),
                end => return Some(Held { batches: self.ready.drain(..).collect(), limit: None, failure: end.err() }),
            }
        }
        None
    }
}

impl Drop for BlockFeed {
    fn drop(&mut self) {
        self.is_abandoned.store(true, Relaxed);
        self.batches = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}
