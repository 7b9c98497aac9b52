//! What threads need that take turns, batch by batch.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use crate::formats::Batch;

/// About as long as a batch's turn takes.
pub(super) const PATIENCE: Duration = Duration::from_millis(1);

/// Locks without sleeping at first, since waking a core can take longer than the wait.
pub(super) fn take_turn<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(turn) = shared.try_lock() {
            return turn;
        }
        std::thread::yield_now();
    }
    shared.lock()
}

/// Buffers to be used again, each by the thread that filled it: filling one that lies in another core's cache takes
/// twice as long.
pub(super) struct Spares<T>(VecDeque<(ThreadId, T)>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Spares<T> {
    const MOST: usize = 12;

    pub fn keep(&mut self, filled_by: ThreadId, buffer: T) {
        self.0.truncate(Self::MOST - 1);
        self.0.push_front((filled_by, buffer));
    }

    pub fn take(&mut self, is_free: impl Fn(&T) -> bool) -> Option<T> {
        let own = std::thread::current().id();
        let index = self.0.iter().position(|(filled_by, buffer)| *filled_by == own && is_free(buffer))?;
        self.0.remove(index).map(|(_, buffer)| buffer)
    }
}

impl Spares<Arc<Batch>> {
    /// A batch to fill: one that nothing else holds any more, or else a new one.
    pub fn free_batch(&mut self) -> Batch {
        self.take(|batch| Arc::strong_count(batch) == 1).and_then(Arc::into_inner).unwrap_or_default()
    }

    /// Hands a filled batch over, to be used again when all have let go of it.
    pub fn share(&mut self, batch: Batch) -> Arc<Batch> {
        let batch = Arc::new(batch);
        self.keep(std::thread::current().id(), Arc::clone(&batch));
        batch
    }
}
