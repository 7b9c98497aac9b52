//! Shares a long walk among threads. Each takes one batch through reading, mapping and writing, so the data stays in
//! its core's cache. The run itself is handed from thread to thread, so the result is that of a single one.

use parking_lot::Mutex;

use super::walk::Walk;
use super::{Flow, Run};
use crate::engine::input::SharedFeed;
use crate::engine::turn::take_turn;

/// One for each of reading, mapping and writing.
const MOST_THREADS: usize = 3;

impl Run<'_> {
    /// Visits the rest of the records at `depth`.
    pub(super) fn relay(&mut self, walk: &mut Walk, depth: usize, feed: &SharedFeed) -> Flow {
        let (threads, backlogs) = (self.setup.thread_count().min(MOST_THREADS), self.drain.backlogs());
        let warmings = self.warmings(walk.port);
        self.is_relayed = true;
        let baton = Mutex::new((&mut *self, walk, None));
        let work = || {
            loop {
                let batch_end = feed.read_ahead().map_or(u64::MAX, |batch| {
                    warmings.iter().for_each(|warming| warming.warm(&batch));
                    batch.first_ordinal + batch.nodes.len() as u64
                });
                let mut held = take_turn(&baton);
                let (run, walk, end @ None) = &mut *held else { return };
                match run.take_own_lots().and_then(|()| run.visit_until(walk, depth, batch_end)) {
                    Ok(true) => {}
                    ended => *end = Some(ended.map(drop)),
                }
                drop(held);
                backlogs.iter().for_each(|backlog| backlog.work_off());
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
