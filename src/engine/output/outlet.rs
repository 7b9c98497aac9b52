//! Runs a target's pipeline, on this thread or on one of its own.

use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;

use super::{Pipeline, Rows, Sink};
use crate::engine::Failure;
use crate::engine::fold::Index;

/// How many lots of rows may wait for the writing thread.
const LOTS_AHEAD: usize = 4;

pub(in crate::engine) struct Outlet<S> {
    /// Away while a thread has it.
    pipeline: Option<Pipeline<S>>,
    worker: Option<Worker<S>>,
}

struct Worker<S> {
    lots: SyncSender<Rows>,
    emptied: Receiver<Rows>,
    thread: JoinHandle<Result<Pipeline<S>, Failure>>,
}

fn lost() -> Failure {
    Failure::new("the writer ended unexpectedly")
}

impl<S: Sink> Outlet<S> {
    pub fn new(pipeline: Pipeline<S>) -> Self {
        Self { pipeline: Some(pipeline), worker: None }
    }

    /// Sends `rows` down the pipeline. A thread is started only once there is enough to do.
    pub fn send(&mut self, rows: &mut Rows, may_use_thread: bool) -> Result<(), Failure> {
        if let Some(mut pipeline) = self.pipeline.take_if(|_| may_use_thread) {
            let ((lots, due), (give_back, emptied)) = (sync_channel::<Rows>(LOTS_AHEAD), channel());
            let thread = std::thread::spawn(move || {
                for mut lot in due {
                    pipeline.push(lot.from(0))?;
                    lot.truncate(0);
                    drop(give_back.send(lot));
                }
                Ok(pipeline)
            });
            self.worker = Some(Worker { lots, emptied, thread });
        }
        if let Some(worker) = &self.worker {
            let lot = std::mem::replace(rows, worker.emptied.try_recv().unwrap_or_default());
            return worker.lots.send(lot).or_else(|_| self.wait().and(Err(lost())));
        }
        self.pipeline.as_mut().ok_or_else(lost)?.push(rows.from(0))
    }

    pub fn finish(mut self, running: &[Index]) -> Result<S::Output, Failure> {
        self.wait()?;
        self.pipeline.take().ok_or_else(lost)?.finish(running)
    }
}

impl<S> Outlet<S> {
    fn wait(&mut self) -> Result<(), Failure> {
        if let Some(Worker { lots, thread, .. }) = self.worker.take() {
            drop(lots);
            self.pipeline = Some(thread.join().map_err(|_| lost())??);
        }
        Ok(())
    }
}

impl<S> Drop for Outlet<S> {
    /// Waits for the thread, so that its staged files are gone before the run ends.
    fn drop(&mut self) {
        drop(self.wait());
    }
}
