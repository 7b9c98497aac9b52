//! Where a cursor gets its batches.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Held;
use super::files::{Delivery, FileFeed};
use crate::engine::run::BlockFeed;
use crate::engine::turn::take_turn;
use crate::formats::Batch;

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
    ready: Mutex<VecDeque<Delivery>>,
}

impl SharedFeed {
    pub fn new(files: FileFeed) -> Self {
        Self { files: Mutex::new(Some(files)), ready: Mutex::default() }
    }

    /// Reads one more batch, if there is one.
    pub fn read_ahead(&self) -> Option<Arc<Batch>> {
        let mut files = take_turn(&self.files);
        let delivery = files.as_mut()?.next();
        let batch = delivery.iter().flatten().next().map(|(batch, _)| Arc::clone(batch));
        files.take_if(|_| batch.is_none());
        self.ready.lock().push_back(delivery);
        batch
    }

    fn next(&self) -> Delivery {
        let take = || self.ready.lock().pop_front();
        let read = || {
            // The thread that is reading now may have just what is wanted.
            drop(take_turn(&self.files));
            take().or_else(|| {
                self.read_ahead();
                take()
            })
        };
        take().or_else(read).unwrap_or(Ok(None))
    }
}
