//! Follows an inference from another thread, and ends it early.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::SAMPLE_BYTES;

#[derive(Debug, Default)]
pub struct Watch {
    bytes_read: AtomicU64,
    is_stopped: AtomicBool,
}

impl Watch {
    /// The inference soon ends, with what the part that it has read shows.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Relaxed)
    }

    /// Whether to go on with a list of records that began after `start` bytes of the file. Its first ones are always
    /// read, so a short list, as inside a record, is never left half done.
    #[inline]
    pub fn goes_on(&self, start: u64, bytes_read: u64) -> bool {
        self.bytes_read.store(bytes_read, Relaxed);
        bytes_read.saturating_sub(start) <= SAMPLE_BYTES as u64 || !self.is_stopped.load(Relaxed)
    }
}
