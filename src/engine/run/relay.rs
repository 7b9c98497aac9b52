//! Shares a long walk among threads. The run itself is handed from thread to thread, so the result is that of a single
//! one. A thread would rather take a batch through reading, mapping and writing, since the data then stays in its
//! core's cache, but it does whichever is free before it waits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;

use super::walk::Walk;
use super::{Flow, Run};
use crate::engine::input::SharedFeed;
use crate::engine::turn::PATIENCE;

/// One for each of reading, mapping and writing.
const MOST_THREADS: usize = 3;

impl Run<'_> {
    /// Visits the rest of the records at `depth`.
    pub(super) fn relay(&mut self, walk: &mut Walk, depth: usize, feed: &SharedFeed) -> Flow {
        let (threads, backlogs) = (self.setup.thread_count().min(MOST_THREADS), self.drain.backlogs());
        let warmings = self.warmings(walk.port);
        self.is_relayed = true;
        let (baton, is_over) = (Mutex::new((&mut *self, walk, None)), AtomicBool::new(false));
        let work = || {
            let mut idle_since = None;
            while !is_over.load(Ordering::Relaxed) {
                let mut held = feed.next_end().filter(|(_, is_own)| *is_own).and_then(|_| baton.try_lock());
                if held.is_none() {
                    if backlogs.iter().any(|backlog| backlog.try_work_off()) {
                        idle_since = None;
                        continue;
                    }
                    if let Some(batch) = feed.read_ahead() {
                        warmings.iter().for_each(|warming| warming.warm(&batch));
                        idle_since = None;
                        continue;
                    }
                    held = match idle_since.get_or_insert_with(Instant::now).elapsed() {
                        waited if waited > PATIENCE => Some(baton.lock()),
                        _ => feed.next_end().and_then(|_| baton.try_lock()),
                    };
                }
                let Some(mut held) = held else {
                    std::thread::yield_now();
                    continue;
                };
                let (run, walk, end @ None) = &mut *held else { return };
                let batch_end = feed.next_end().map_or(walk.cursor.ordinal() + 1, |(end, _)| end);
                match run.take_own_lots().and_then(|()| run.visit_until(walk, depth, batch_end)) {
                    Ok(true) => {}
                    ended => *end = Some(ended.map(drop)),
                }
                is_over.store(end.is_some(), Ordering::Relaxed);
                drop(held);
                backlogs.iter().rev().for_each(|backlog| _ = backlog.try_work_off());
                idle_since = None;
            }
        };
        std::thread::scope(|scope| {
            // Where the system has no thread to spare, this one does it all.
            (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        let end = baton.into_inner().2;
        self.is_relayed = false;
        end.unwrap_or(Ok(()))
    }

    fn take_own_lots(&mut self) -> Flow {
        for (port, info) in self.plan.schema.ports.iter().enumerate() {
            if self.ports[port].rows.len() == 0 && !info.is_memory {
                self.drain.drain(port, &mut self.ports[port].rows, true).map_err(|failure| self.fail(failure))?;
            }
        }
        Ok(())
    }
}
