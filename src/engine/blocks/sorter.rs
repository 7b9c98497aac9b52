//! A stable sort of packed records by key, in bounded memory.
//!
//! Records are gathered into runs small enough for the processor's cache. A full run is sorted on another thread and
//! kept in memory or, past a limit, in a file that has no name and so cannot be left behind. The runs are then merged.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;

const RUN_BYTES: usize = 4 << 20;
/// Runs past this much go to the file.
const KEPT_BYTES: usize = 96 << 20;
/// What the runs in the file share while they are merged, and the least and the most that each gets.
const WINDOW_BYTES: usize = 64 << 20;
const WINDOW_SIZES: Range<usize> = 8 << 10..128 << 10;
/// Each record begins with the lengths of its key and of its whole.
const HEAD: usize = 12;

/// The first bytes of a key, which settle nearly every comparison.
type Prefix = (u64, u64);

#[inline]
fn prefix_of(key: &[u8]) -> Prefix {
    let mut first = [0; 16];
    match key.first_chunk() {
        Some(whole) => first = *whole,
        None => first[..key.len()].copy_from_slice(key),
    }
    let number = u128::from_be_bytes(first);
    ((number >> 64) as u64, number as u64)
}

/// The lengths of the key and of the whole record that `bytes` begin with.
#[inline]
fn lengths(bytes: &[u8]) -> Option<(usize, usize)> {
    let (key, rest) = bytes.split_first_chunk()?;
    Some((u32::from_le_bytes(*key) as usize, u64::from_le_bytes(*rest.first_chunk()?) as usize))
}

#[inline]
fn key_at(bytes: &[u8], start: usize) -> &[u8] {
    &bytes[start + HEAD..][..lengths(&bytes[start..]).map_or(0, |(key, _)| key)]
}

/// Records as they came.
#[derive(Default)]
struct Unsorted {
    bytes: Vec<u8>,
    starts: Vec<(Prefix, usize)>,
    has_long_keys: bool,
}

impl Unsorted {
    /// Hands over its records in order, and is then empty.
    fn drain<E>(&mut self, mut take: impl FnMut(&[u8], usize) -> Result<(), E>) -> Result<(), E> {
        self.starts.sort_unstable();
        if std::mem::take(&mut self.has_long_keys) {
            for alike in self.starts.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
                alike.sort_by_key(|(_, start)| key_at(&self.bytes, *start));
            }
        }
        for (_, start) in self.starts.drain(..) {
            let (key, whole) = lengths(&self.bytes[start..]).unwrap_or_default();
            take(&self.bytes[start..start + whole], HEAD + key)?;
        }
        self.bytes.clear();
        Ok(())
    }
}

/// A sorted run. What is not in `window` is still in the file.
#[derive(Default)]
struct Sorted {
    window: Vec<u8>,
    /// Of the record in hand.
    start: usize,
    key: usize,
    whole: usize,
    unread: Range<u64>,
}

#[derive(Default)]
struct Runs {
    runs: Vec<Sorted>,
    kept_bytes: usize,
    file: Option<File>,
    file_bytes: u64,
    spare: Vec<u8>,
}

impl Runs {
    fn add(&mut self, unsorted: &mut Unsorted) -> io::Result<()> {
        let mut bytes = std::mem::take(&mut self.spare);
        bytes.reserve_exact(unsorted.bytes.len());
        unsorted.drain(|record, _| bytes.write_all(record))?;
        if self.kept_bytes + bytes.len() <= KEPT_BYTES {
            self.kept_bytes += bytes.len();
            self.runs.push(Sorted { window: bytes, ..Sorted::default() });
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all(&bytes)?;
        let start = self.file_bytes;
        self.file_bytes += bytes.len() as u64;
        self.runs.push(Sorted { unread: start..self.file_bytes, ..Sorted::default() });
        bytes.clear();
        self.spare = bytes;
        Ok(())
    }

    /// Moves a run on to its next record, and gives that one's prefix.
    #[inline]
    fn advance(&mut self, run: usize, window_bytes: usize) -> io::Result<Option<Prefix>> {
        let run = &mut self.runs[run];
        run.start += run.whole;
        loop {
            let rest = &run.window[run.start..];
            match (lengths(rest), &mut self.file) {
                (Some((key, whole)), _) if whole <= rest.len() => {
                    (run.key, run.whole) = (key, whole);
                    return Ok(Some(prefix_of(&rest[HEAD..][..key])));
                }
                (known, Some(file)) if !run.unread.is_empty() => {
                    let wanted = (known.map_or(0, |(_, whole)| whole).max(window_bytes)) as u64;
                    let count = wanted.min(run.unread.end - run.unread.start);
                    run.window.drain(..std::mem::take(&mut run.start));
                    let kept = run.window.len();
                    run.window.reserve_exact(count as usize);
                    run.window.resize(kept + count as usize, 0);
                    file.seek(SeekFrom::Start(run.unread.start))?;
                    file.read_exact(&mut run.window[kept..])?;
                    run.unread.start += count;
                }
                _ => {
                    *run = Sorted::default();
                    return Ok(None);
                }
            }
        }
    }

    /// Of two runs whose records have one prefix, whether the first one's comes first.
    #[inline]
    fn breaks_tie(&self, a: usize, b: usize) -> bool {
        fn key(run: &Sorted) -> Option<&[u8]> {
            run.window.get(run.start + HEAD + size_of::<Prefix>()..run.start + HEAD + run.key)
        }
        let (first, second) = (&self.runs[a], &self.runs[b]);
        let rest = if first.key > size_of::<Prefix>() { key(first).cmp(&key(second)) } else { Ordering::Equal };
        (first.whole == 0).cmp(&(second.whole == 0)).then(rest).then(a.cmp(&b)).is_lt()
    }

    /// A tournament, in which each node keeps the loser of its match.
    fn merge<E>(mut self, mut take: impl FnMut(&[u8]) -> Result<(), E>) -> io::Result<Result<(), E>> {
        const ENDED: Prefix = (u64::MAX, u64::MAX);
        let count = self.runs.len();
        let window_bytes = (WINDOW_BYTES / count).clamp(WINDOW_SIZES.start, WINDOW_SIZES.end);
        let wins = |runs: &Self, a: (Prefix, usize), b: (Prefix, usize)| {
            if a.0 == b.0 { runs.breaks_tie(a.1, b.1) } else { a.0 < b.0 }
        };
        let mut winners = vec![(ENDED, 0); 2 * count];
        for run in 0..count {
            winners[count + run] = (self.advance(run, window_bytes)?.unwrap_or(ENDED), run);
        }
        let mut losers = vec![(ENDED, 0); count];
        for node in (1..count).rev() {
            let (a, b) = (winners[2 * node], winners[2 * node + 1]);
            (winners[node], losers[node]) = if wins(&self, a, b) { (a, b) } else { (b, a) };
        }
        let mut winner = winners[1];
        loop {
            let run = &self.runs[winner.1];
            if run.whole == 0 {
                return Ok(Ok(()));
            }
            if let Err(refusal) = take(&run.window[run.start + HEAD + run.key..run.start + run.whole]) {
                return Ok(Err(refusal));
            }
            winner.0 = self.advance(winner.1, window_bytes)?.unwrap_or(ENDED);
            let mut node = (count + winner.1) / 2;
            while node > 0 {
                if wins(&self, losers[node], winner) {
                    std::mem::swap(&mut losers[node], &mut winner);
                }
                node /= 2;
            }
        }
    }
}

/// The thread that sorts full runs and hands their buffers back.
struct Helper {
    full: SyncSender<Unsorted>,
    emptied: Receiver<Unsorted>,
    thread: JoinHandle<io::Result<Runs>>,
}

impl Helper {
    fn start() -> io::Result<Self> {
        let ((full, due), (hand_back, emptied)) = (sync_channel::<Unsorted>(1), channel());
        let thread = std::thread::Builder::new().spawn(move || {
            let mut runs = Runs::default();
            for mut unsorted in due {
                runs.add(&mut unsorted)?;
                drop(hand_back.send(unsorted));
            }
            Ok(runs)
        })?;
        Ok(Self { full, emptied, thread })
    }

    fn finish(self) -> io::Result<Runs> {
        drop(self.full);
        self.thread.join().unwrap_or_else(|_| Err(io::Error::other("the sort ended unexpectedly")))
    }
}

#[derive(Default)]
pub(in crate::engine) struct Sorter {
    unsorted: Unsorted,
    helper: Option<Helper>,
}

impl Drop for Sorter {
    fn drop(&mut self) {
        drop(self.helper.take().map(Helper::finish));
    }
}

impl Sorter {
    /// Begins a record, and lends the buffer to which the rest of it is to be appended.
    #[inline]
    pub fn begin(&mut self, key: &[u8]) -> Vec<u8> {
        let Unsorted { bytes, starts, has_long_keys } = &mut self.unsorted;
        starts.push((prefix_of(key), bytes.len()));
        *has_long_keys |= key.len() > size_of::<Prefix>();
        bytes.extend_from_slice(&(key.len() as u32).to_le_bytes());
        bytes.extend_from_slice(&[0; 8]);
        bytes.extend_from_slice(key);
        std::mem::take(bytes)
    }

    /// Takes the buffer back.
    #[inline]
    pub fn end(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        let (start, end) = (self.unsorted.starts.last().map_or(0, |(_, start)| *start), bytes.len());
        bytes[start + 4..start + HEAD].copy_from_slice(&((end - start) as u64).to_le_bytes());
        self.unsorted.bytes = bytes;
        if end >= RUN_BYTES { self.hand_over() } else { Ok(()) }
    }

    fn hand_over(&mut self) -> io::Result<()> {
        let helper = self.helper.take().map_or_else(Helper::start, Ok)?;
        let empty = helper.emptied.try_recv().unwrap_or_default();
        if helper.full.send(std::mem::replace(&mut self.unsorted, empty)).is_err() {
            return helper.finish().map(drop);
        }
        self.helper = Some(helper);
        Ok(())
    }

    /// Hands over the records in order, until `take` refuses one.
    pub fn finish<E>(mut self, mut take: impl FnMut(&[u8]) -> Result<(), E>) -> io::Result<Result<(), E>> {
        let Some(helper) = self.helper.take() else {
            return Ok(self.unsorted.drain(|record, start| take(&record[start..])));
        };
        let mut runs = helper.finish()?;
        runs.add(&mut self.unsorted)?;
        drop(self);
        runs.merge(take)
    }
}
