//! Which records of the sources a block's records were made from.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

/// One record of one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spring(pub u64);

impl Spring {
    const ORDINAL_BITS: u32 = 46;
    const ATTACHED: u64 = 1 << 63;
    const LINE: u64 = 1 << 62;

    #[inline]
    pub fn new(port: usize, ordinal: u64) -> Self {
        Self((port as u64) << Self::ORDINAL_BITS | ordinal)
    }

    /// No record, but the line of the one that comes next: the right half of a flat join's pair.
    #[inline]
    pub fn of_line(line: u64) -> Self {
        Self(Self::LINE | line)
    }

    pub fn as_line(self) -> Option<u64> {
        (self.0 & Self::LINE != 0).then(|| self.ordinal())
    }

    pub fn port(self) -> usize {
        ((self.0 & !Self::ATTACHED) >> Self::ORDINAL_BITS) as usize
    }

    pub fn ordinal(self) -> u64 {
        self.0 & ((1 << Self::ORDINAL_BITS) - 1)
    }

    /// It came from a join's right side, and so is not rejected with what it is attached to.
    pub fn is_attached(self) -> bool {
        self.0 & Self::ATTACHED != 0
    }

    #[inline]
    pub fn attached(self, is_attached: bool) -> Self {
        Self(self.0 | if is_attached { Self::ATTACHED } else { 0 })
    }
}

/// Each file that a run's blocks have read, by its first record.
#[derive(Debug, Default)]
pub struct FileNames(Mutex<BTreeMap<Spring, Arc<str>>>);

impl FileNames {
    pub fn of(&self, spring: Spring) -> Option<Arc<str>> {
        let names = self.0.lock();
        let found = names.range(..=Spring::new(spring.port(), spring.ordinal())).next_back();
        found.filter(|(first, _)| first.port() == spring.port()).map(|(_, name)| Arc::clone(name))
    }

    pub fn note(&self, first: Spring, name: &Arc<str>) {
        if self.of(first).as_ref() != Some(name) {
            self.0.lock().insert(first, Arc::clone(name));
        }
    }

    pub fn all(&self) -> Vec<(Spring, Arc<str>)> {
        self.0.lock().clone().into_iter().collect()
    }
}

/// It is empty in a batch that a reader has made.
#[derive(Debug, Default)]
pub struct Provenance {
    /// For each node, where its springs begin.
    pub starts: Vec<u32>,
    /// A node's first spring is the one whose file and line it names.
    pub springs: Vec<Spring>,
    pub files: Option<Arc<FileNames>>,
}

impl Provenance {
    #[inline]
    pub fn of(&self, node: usize) -> &[Spring] {
        &self.springs[self.range(node)]
    }

    /// The file and the line of each right record that flat joins have made part of a node.
    pub fn joined(&self, node: usize) -> impl Iterator<Item = (Arc<str>, u64)> {
        self.of(node).windows(2).filter_map(|pair| {
            let line = pair[0].as_line()?;
            Some((self.files.as_ref()?.of(pair[1])?, line))
        })
    }

    #[inline]
    fn range(&self, node: usize) -> Range<usize> {
        let start = |node: usize| self.starts.get(node).map_or(self.springs.len(), |start| *start as usize);
        start(node)..start(node + 1)
    }
}
