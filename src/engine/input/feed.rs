//! Where a cursor gets its batches.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use super::Held;
use super::files::{Delivery, FileFeed};
use crate::engine::run::BlockFeed;
use crate::engine::turn::take_turn;
use crate::formats::Batch;

/// How many batches may wait to be mapped.
const MOST_READY: usize = 3;

pub(in crate::engine) enum Feed {
    Files(Box<FileFeed>),
    Shared(Arc<SharedFeed>),
    Block(BlockFeed),
    /// With the number handed over so far.
    Held(Arc<Held>, usize),
}

impl Feed {
    pub fn next(&mut self) -> Delivery {
        match self {
            Self::Files(feed) => feed.next(),
            Self::Shared(feed) => feed.next(),
            Self::Block(feed) => Ok(feed.next()?.map(|batch| (batch, 0))),
            Self::Held(held, delivered) => match held.batches.get(*delivered) {
                Some(batch) => {
                    *delivered += 1;
                    Ok(Some((Arc::clone(batch), 0)))
                }
                None => held.failure.clone().map_or(Ok(None), Err),
            },
        }
    }
}

/// Files that one thread may read on in while another works on what has been read.
pub(in crate::engine) struct SharedFeed {
    /// `None` once it has ended or failed.
    files: Mutex<Option<FileFeed>>,
    /// Each with the thread that read it.
    ready: Mutex<VecDeque<(Delivery, ThreadId)>>,
}

impl SharedFeed {
    pub fn new(files: FileFeed) -> Self {
        Self { files: Mutex::new(Some(files)), ready: Mutex::default() }
    }

    /// The ordinal after the next batch, if that has been read, and whether this thread read it.
    pub fn next_end(&self) -> Option<(u64, bool)> {
        self.ready.lock().front().map(|(delivery, reader)| {
            let batch = delivery.iter().flatten().next();
            let end = batch.map_or(u64::MAX, |(batch, _)| batch.first_ordinal + batch.nodes.len() as u64);
            (end, *reader == thread::current().id())
        })
    }

    /// Reads one more batch, unless another thread is reading or enough are waiting.
    pub fn read_ahead(&self) -> Option<Arc<Batch>> {
        let mut files = self.files.try_lock().filter(|_| self.ready.lock().len() < MOST_READY)?;
        self.read(&mut files)
    }

    fn read(&self, files: &mut Option<FileFeed>) -> Option<Arc<Batch>> {
        let delivery = files.as_mut()?.next();
        let batch = delivery.iter().flatten().next().map(|(batch, _)| Arc::clone(batch));
        files.take_if(|_| batch.is_none());
        self.ready.lock().push_back((delivery, thread::current().id()));
        batch
    }

    fn next(&self) -> Delivery {
        let take = || self.ready.lock().pop_front();
        let read = || {
            // The thread that is reading now may have just what is wanted.
            let mut files = take_turn(&self.files);
            take().or_else(|| {
                self.read(&mut files);
                take()
            })
        };
        take().or_else(read).map_or(Ok(None), |(delivery, _)| delivery)
    }
}
