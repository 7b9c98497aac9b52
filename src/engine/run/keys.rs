//! Finds a group key that comes back, in memory that does not grow with the number of groups.
//!
//! Keys that only rise or only fall cannot come back, so sorted input costs one line in a log for each group, and
//! serial numbers not even that. Other input is checked against a set, and when that grows too large, by one search of
//! the log at the end.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::sync::Arc;

use foldhash::HashSet;

use crate::engine::Failure;
use crate::engine::input::Instance;
use crate::engine::output::spill_failure;
use crate::value::{Value, quoted};

const BYTES_IN_MEMORY: usize = 1 << 20;
/// A log larger than this is searched in parts.
const BYTES_SEARCHED_AT_ONCE: u64 = 4 << 20;
const PARTS: u64 = 64;
const MOST_SERIALS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct KeyLog {
    /// While the keys are rising whole numbers, in place of entries: the first and last of each run without a gap.
    serials: Vec<(i64, i64)>,
    /// Each entry is a head and the key's bytes. Older ones are in `file`.
    recent: Vec<u8>,
    file: Option<std::fs::File>,
    source_files: Vec<Arc<str>>,
    direction: Option<Ordering>,
    is_unsorted: bool,
    /// The ordinal after that of the last record that was noted.
    noted: u64,
    /// Every key, while the input is unsorted and the log is small.
    known: HashSet<Vec<u8>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    source_file: u64,
    line: u64,
    key: Vec<u8>,
}

impl Entry {
    fn read(input: &mut impl BufRead) -> io::Result<Option<Self>> {
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut head = [[0; 8]; 2];
        input.read_exact(head.as_flattened_mut())?;
        let [sizes, line] = head.map(u64::from_le_bytes);
        let mut key = vec![0; sizes as u32 as usize];
        input.read_exact(&mut key)?;
        Ok(Some(Self { source_file: sizes >> 32, line, key }))
    }

    fn head(source_file: u64, line: u64, length: usize) -> [[u8; 8]; 2] {
        [source_file << 32 | length as u64, line].map(u64::to_le_bytes)
    }
}

impl KeyLog {
    pub fn clear(&mut self) {
        self.serials.clear();
        self.recent.clear();
        self.source_files.clear();
        (self.file, self.direction, self.noted) = (None, None, 0);
        if std::mem::take(&mut self.is_unsorted) {
            self.known = HashSet::default();
        }
    }

    /// Notes the key of a group that starts at `record`. `previous` is the key before it, if this is not the first.
    #[inline(always)]
    pub fn add(&mut self, key: &[Value], previous: &[Value], record: &Instance) -> Result<(), Failure> {
        // A run may go back and visit records again.
        if record.ordinal() < self.noted {
            return Ok(());
        }
        if let ([Value::Integer(number)], []) = (key, &self.source_files[..])
            && self.add_serial(*number)
        {
            self.noted = record.ordinal() + 1;
            return Ok(());
        }
        self.add_entry(key, previous, record)
    }

    #[inline(always)]
    fn add_serial(&mut self, number: i64) -> bool {
        let has_room = self.serials.len() < MOST_SERIALS;
        match self.serials.last_mut() {
            Some((_, last)) if last.checked_add(1) == Some(number) => *last = number,
            Some((_, last)) if *last >= number || !has_room => return false,
            _ => self.serials.push((number, number)),
        }
        true
    }

    /// None of them has come back, so their places are never asked for.
    #[cold]
    fn log_serials(&mut self, record: &Instance) -> Result<(), Failure> {
        self.source_files.push(record.batch.file_of(record.index));
        let numbers = std::mem::take(&mut self.serials).into_iter().flat_map(|(first, last)| first..=last);
        for (index, number) in numbers.enumerate() {
            self.direction = (index > 0).then_some(Ordering::Greater);
            self.write_entry(&[Value::Integer(number)], (0, 0));
            self.spill_if_full()?;
        }
        Ok(())
    }

    #[inline(never)]
    fn add_entry(&mut self, key: &[Value], previous: &[Value], record: &Instance) -> Result<(), Failure> {
        if !self.serials.is_empty() {
            self.log_serials(record)?;
        }
        if !self.is_unsorted && !self.source_files.is_empty() && !self.keeps_direction(key, previous) {
            self.is_unsorted = true;
            if self.file.is_none() {
                let mut input = self.recent.as_slice();
                self.known =
                    std::iter::from_fn(|| Entry::read(&mut input).ok().flatten()).map(|entry| entry.key).collect();
            }
        }
        if self.source_files.last().is_none_or(|last| !Arc::ptr_eq(last, &record.batch.file)) {
            let file = record.batch.file_of(record.index);
            self.source_files.extend((self.source_files.last() != Some(&file)).then_some(file));
        }
        let (source_file, line) = (self.source_files.len() as u64 - 1, record.node().line);
        let start = self.write_entry(key, (source_file, line));
        let bytes = &self.recent[start..];
        if self.is_unsorted && self.file.is_none() && !self.known.insert(bytes.to_vec()) {
            return Err(self.came_back(&Entry { source_file, line, key: bytes.to_vec() }));
        }
        self.noted = record.ordinal() + 1;
        self.spill_if_full()
    }

    /// Returns where its key begins.
    fn write_entry(&mut self, key: &[Value], (source_file, line): (u64, u64)) -> usize {
        let start = self.recent.len();
        self.recent.extend_from_slice(&[0; 16]);
        key.iter().for_each(|part| part.write_key(&mut self.recent));
        let (head, bytes) = self.recent[start..].split_at_mut(16);
        head.copy_from_slice(Entry::head(source_file, line, bytes.len()).as_flattened());
        start + 16
    }

    fn spill_if_full(&mut self) -> Result<(), Failure> {
        if self.recent.len() > BYTES_IN_MEMORY { self.spill().map_err(spill_failure) } else { Ok(()) }
    }

    fn keeps_direction(&mut self, key: &[Value], previous: &[Value]) -> bool {
        let order = |(a, b): (&Value, &Value)| match (a.is_empty(), b.is_empty()) {
            _ if let (Value::Integer(a), Value::Integer(b)) = (a, b) => Some(a.cmp(b)),
            (false, false) if a.kind() == b.kind() => a.compare(b).ok().flatten(),
            (false, false) => None,
            (a_is_empty, b_is_empty) => Some(b_is_empty.cmp(&a_is_empty)),
        };
        let first_difference =
            key.iter().zip(previous).map(order).find(|order| *order != Some(Ordering::Equal)).flatten();
        first_difference.is_some_and(|order| *self.direction.get_or_insert(order) == order)
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all(&self.recent)?;
        self.recent.clear();
        self.known = HashSet::default();
        Ok(())
    }

    /// Makes the search that was put off, once all groups have ended.
    pub fn finish(&mut self) -> Result<(), Failure> {
        if !self.is_unsorted || self.file.is_none() {
            return Ok(());
        }
        let repeat = self.spill().and_then(|()| self.file.take().map_or(Ok(None), |file| first_repeat(file, 0)));
        repeat.map_err(spill_failure)?.map_or(Ok(()), |entry| Err(self.came_back(&entry)))
    }

    fn came_back(&self, entry: &Entry) -> Failure {
        let parts = entry.key.strip_suffix(&[0xFF]).unwrap_or_default().split(|byte| *byte == 0xFF);
        let key = parts.map(|part| quoted(&String::from_utf8_lossy(part))).collect::<Vec<_>>().join(", ");
        Failure::new(format!(
            "{}, line {}: the key {key} {}. Sort the source by the key with a \
             Sort block, or set `runs: true` to take each run as a group of its own",
            self.source_files[entry.source_file as usize],
            entry.line,
            Failure::KEY_CAME_BACK
        ))
    }
}

/// The earliest entry whose key an entry before it has.
fn first_repeat(mut file: std::fs::File, round: u64) -> io::Result<Option<Entry>> {
    /// More rounds cannot part equal keys, and a set holds those once.
    const ROUNDS: u64 = 3;
    file.rewind()?;
    let is_small = file.metadata()?.len() <= BYTES_SEARCHED_AT_ONCE || round == ROUNDS;
    let mut input = BufReader::with_capacity(1 << 16, file);
    if is_small {
        let mut known = HashSet::default();
        while let Some(entry) = Entry::read(&mut input)? {
            if let Some(key) = known.replace(entry.key) {
                return Ok(Some(Entry { key, ..entry }));
            }
        }
        return Ok(None);
    }
    let mut parts = (0..PARTS).map(|_| tempfile::tempfile().map(BufWriter::new)).collect::<io::Result<Vec<_>>>()?;
    while let Some(entry) = Entry::read(&mut input)? {
        let part = &mut parts[(foldhash::quality::FixedState::with_seed(round).hash_one(&entry.key) % PARTS) as usize];
        part.write_all(Entry::head(entry.source_file, entry.line, entry.key.len()).as_flattened())?;
        part.write_all(&entry.key)?;
    }
    let repeats = parts.into_iter().map(|part| first_repeat(part.into_inner()?, round + 1));
    Ok(repeats.collect::<io::Result<Vec<_>>>()?.into_iter().flatten().min())
}
