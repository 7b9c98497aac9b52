//! A port's records as a stream of batches, which can be read again and from any point.

mod cursor;
mod database;
mod feed;
mod files;
mod supply;

use std::sync::Arc;

pub(super) use cursor::{Cursor, Instance};
pub(super) use database::DatabaseInputs;
pub(super) use feed::{Feed, SharedFeed};
pub(super) use files::{FileFeed, SourceFile};
pub(super) use supply::Supply;

use super::plan::Plan;
use super::schema::PortId;
use super::{Control, Failure, Setup};
use crate::formats::Batch;

/// A source of up to this many batches is kept in memory once it is needed more than once.
const SMALL_SOURCE_BATCHES: usize = 32;
/// How many readers one source keeps for looking ahead.
const SPARE_READERS: usize = 16;

/// The first batches of a source.
#[derive(Debug, Default)]
pub(super) struct Held {
    pub batches: Vec<Arc<Batch>>,
    /// The number of records that count, where the source has more.
    pub limit: Option<u64>,
    /// What ends the source after these batches.
    pub failure: Option<Failure>,
}

/// Where a run gets a source's records.
#[derive(Default)]
pub(super) struct Source {
    files: Option<Arc<[SourceFile]>>,
    pub held: Option<Arc<Held>>,
    /// What a block is made from.
    recipe: Option<Arc<super::run::Recipe>>,
    /// It has been found too large to hold.
    is_large: bool,
    spare: Vec<Cursor>,
    /// For a sample: the most rows to ask a database for.
    most_rows: Option<u64>,
}

/// What opening a source takes.
#[derive(Clone, Copy)]
pub(super) struct Opener<'a> {
    pub plan: &'a Arc<Plan>,
    pub setup: &'a Setup,
    pub control: &'a Control,
    pub port: PortId,
}

impl Source {
    pub fn sampled(most_rows: u64) -> Self {
        Self { most_rows: Some(most_rows), ..Self::default() }
    }

    pub fn files(&mut self, opener: Opener<'_>) -> Result<Arc<[SourceFile]>, Failure> {
        if let Some(files) = &self.files {
            return Ok(Arc::clone(files));
        }
        if let Some(database) = opener.open_database(self.most_rows, None) {
            return Ok(Arc::clone(self.files.insert([database?].into())));
        }
        let paths = opener.setup.source_files(&opener.plan.map, opener.plan.port(opener.port)).map_err(Failure::new)?;
        let files: Arc<[SourceFile]> =
            paths.into_iter().map(|path| SourceFile::open(path, opener)).collect::<Result<_, _>>()?;
        Ok(Arc::clone(self.files.insert(files)))
    }

    pub fn feed(&mut self, opener: Opener<'_>) -> Result<FileFeed, Failure> {
        Ok(FileFeed::new(Arc::clone(opener.plan), opener.port, self.files(opener)?, opener.control.clone()))
    }

    /// A cursor for the source's one walk.
    pub fn stream(&mut self, opener: Opener<'_>) -> Result<Cursor, Failure> {
        if let Some(held) = &self.held {
            return Ok(Cursor::over(held));
        }
        if opener.plan.schema.ports[opener.port].is_block {
            return self.open_block(opener, false);
        }
        let feed = self.feed(opener)?;
        let bytes_total = feed.bytes_total();
        opener.control.advance(super::Progress { bytes_total, ..Default::default() });
        Ok(Cursor::new(Feed::Shared(SharedFeed::new(feed).into()), true))
    }

    /// A cursor at the start of a source that may be read many times.
    pub fn reread(&mut self, opener: Opener<'_>) -> Result<Cursor, Failure> {
        if self.held.is_none() && opener.plan.schema.ports[opener.port].is_block {
            return self.open_block(opener, true);
        }
        if self.held.is_none() && !self.is_large {
            let (held, is_whole) = self.feed(opener)?.hold(|batches| batches.len() < SMALL_SOURCE_BATCHES);
            self.is_large = !is_whole;
            self.held = is_whole.then(|| held.into());
        }
        match &self.held {
            Some(held) => Ok(Cursor::over(held)),
            None => Ok(Cursor::new(Feed::Files(self.feed(opener)?.into()), false)),
        }
    }

    /// Sets whether [`Self::reread`] goes without keeping a small source in memory, and returns what held before.
    pub fn forgo_holding(&mut self, forgoes: bool) -> bool {
        std::mem::replace(&mut self.is_large, forgoes)
    }

    /// A cursor at the record with this ordinal. Handing it back makes the next look ahead cheap.
    pub fn seek(&mut self, opener: Opener<'_>, ordinal: u64) -> Result<Cursor, Failure> {
        let behind = self.spare.iter().enumerate().filter(|(_, cursor)| cursor.batch.first_ordinal <= ordinal);
        let nearest = behind.max_by_key(|(_, cursor)| cursor.batch.first_ordinal).map(|(index, _)| index);
        let mut cursor = match nearest {
            Some(index) => self.spare.remove(index),
            None => self.reread(opener)?,
        };
        cursor.seek(ordinal)?;
        Ok(cursor)
    }

    pub fn hand_back(&mut self, cursor: Cursor) {
        if self.spare.len() == SPARE_READERS {
            self.spare.remove(0);
        }
        self.spare.push(cursor);
    }
}
