//! Waiting for a turn at something that threads hand to each other for every batch.

use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

/// About as long as a batch's turn takes.
const PATIENCE: Duration = Duration::from_millis(1);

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
