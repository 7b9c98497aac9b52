//! The two joins. They differ only in how a left record's matches are found: in a table, or by keeping step.

use std::sync::Arc;

use parking_lot::Mutex;

use super::build::Builder;
use super::stream::Stream;
use crate::engine::blocks::{Assembly, Bits, Join, Key, Shape, Table, Work};
use crate::engine::input::Supply;
use crate::engine::run::{Flow, Run, Seen};
use crate::engine::schema::RecordId;
use crate::formats::Spring;
use crate::script::Slot;
use crate::value::{ErrorCode, Value, ValueError};

const LEFT: usize = 0;
const RIGHT: usize = 1;
/// A database's table is read whole for a left side with more keys or records than these.
const MOST_BOUND_KEYS: usize = 10_000;
const MOST_ASKING_RECORDS: usize = 200_000;

/// A right side that a preview has read whole, for the next one.
#[derive(Clone, Default)]
pub(in crate::engine) struct KeptRight(Arc<Mutex<Option<Kept>>>);

struct Kept {
    circumstances: Vec<(Arc<Bits>, Vec<Option<Value>>)>,
    table: Arc<Table>,
    files: Vec<(Spring, Arc<str>)>,
}

/// The last key of one side that had no Null.
#[derive(Default)]
struct LastKey {
    bytes: Vec<u8>,
    values: Vec<Value>,
}

/// Adjacent right records with one key.
#[derive(Default)]
struct Group {
    key: Vec<u8>,
    packed: Vec<u8>,
    ends: Vec<usize>,
    is_matched: bool,
}

impl Group {
    fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.ends.iter().scan(0, |start, end| Some(&self.packed[std::mem::replace(start, *end)..*end]))
    }
}

pub(super) struct Right<'a> {
    left: &'a Shape,
    join: &'a Join,
    /// The open records of the side that is not at work. The two may be of one port.
    seen: Vec<Seen>,
    stream: Option<Stream>,
    table: Option<Arc<Table>>,
    rows_taken: usize,
    /// For each part of the key, the family of its first value.
    families: Vec<u8>,
    last: [LastKey; 2],
    values: Vec<Value>,
    /// The right record that was read last, and whether it still waits for its group.
    key: Key,
    packed: Vec<u8>,
    is_waiting: bool,
    group: Group,
}

impl<'a> Builder<'_, 'a> {
    /// Puts the key of one side's open record in `self.key`.
    #[inline]
    fn join_key(&mut self, right: &mut Right<'a>, side: usize) -> Flow {
        let (join, families, values) = (right.join, &mut right.families, &mut right.values);
        values.clear();
        self.evaluate_key(&join.keys[side], |part, value, family| {
            if join.is_merge {
                values.push(value.clone());
            }
            if !join.checks_types
                || family == 0
                || [0, family].contains(&std::mem::replace(&mut families[part], family))
            {
                return Ok(());
            }
            let message =
                format!("{} cannot be compared with the other keys; give both sides one type", value.quoted());
            Err(ValueError::new(ErrorCode::TypeMismatch, message))
        })?;
        if !join.is_merge || self.key.has_null {
            return Ok(());
        }
        let last = &mut right.last[side];
        if self.key.bytes < last.bytes {
            let [key, last] =
                [&right.values, &last.values].map(|key| key.iter().map(Value::quoted).collect::<Vec<_>>().join(", "));
            let place = self.run.visited.map(|record| self.run.seen[record].instance.place()).unwrap_or_default();
            return Err(self.fail(format!(
                "{place}: the key {key} comes after {last}, so the {} side of the block {} {}, or use a LoopJoin",
                ["left", "right"][side],
                self.name(),
                crate::engine::Failure::SIDE_UNSORTED
            )));
        }
        last.bytes.clone_from(&self.key.bytes);
        std::mem::swap(&mut last.values, &mut right.values);
        Ok(())
    }

    /// Reads the next right record from its port.
    fn read_right(&mut self, right: &mut Right<'a>) -> Flow<bool> {
        let Some(from) = right.join.right.from else { return Ok(false) };
        let swap = |run: &mut Run<'_>, key: &mut Key, right: &mut Right<'_>| {
            std::mem::swap(&mut run.seen, &mut right.seen);
            std::mem::swap(key, &mut right.key);
        };
        swap(self.run, &mut self.key, right);
        let (visited, sequel) = (self.run.visited.replace(from), self.sequel.take());
        let stream = right.stream.take().map_or_else(|| self.stream(None, &[from], true), Ok)?;
        let has_next = self.advance(right.stream.insert(stream), &[from])?.is_some();
        if has_next {
            self.join_key(right, RIGHT)?;
            right.packed.clear();
            (self.out.packed, self.out.is_attaching) = (Some(std::mem::take(&mut right.packed)), true);
            self.record(&right.join.right)?;
            (right.packed, self.out.is_attaching) = (self.out.packed.take().unwrap_or_default(), false);
        }
        (self.run.visited, self.sequel) = (visited, sequel);
        swap(self.run, &mut self.key, right);
        Ok(has_next)
    }

    fn read_table(&mut self, right: &mut Right<'a>) -> Flow<Arc<Table>> {
        let mut table = Table::default();
        let mut has_next = self.read_right(right)?;
        // Nothing else has work until the table is full, so another thread reads on in the file meanwhile.
        let feed = right.stream.as_ref().and_then(Stream::shared_feed).filter(|_| self.run.may_use_threads);
        std::thread::scope(|scope| {
            let ((ask, asked), mut batch) = (std::sync::mpsc::sync_channel(2), None);
            if let Some(feed) = &feed {
                let read_on = move || asked.into_iter().for_each(|()| _ = feed.read_ahead());
                drop(std::thread::Builder::new().spawn_scoped(scope, read_on));
            }
            while has_next {
                table.push(&right.key, &right.packed);
                let now = right.stream.as_ref().map(Stream::batch_start);
                if std::mem::replace(&mut batch, now) != now {
                    _ = ask.try_send(());
                }
                has_next = self.read_right(right)?;
            }
            Flow::Ok(())
        })?;
        table.finish();
        table.families.clone_from(&right.families);
        right.stream = None;
        Ok(table.into())
    }

    /// The values that a field of the left side has, if they are few.
    fn left_values(&mut self, field: Slot) -> Flow<Option<Vec<Value>>> {
        let (wanted, mut values, mut known) = ([field.record as usize], Vec::new(), foldhash::HashSet::default());
        let mut stream = self.stream(None, &wanted, false)?;
        for _ in 0..MOST_ASKING_RECORDS {
            if self.advance(&mut stream, &wanted)?.is_none() {
                return Ok(Some(values));
            }
            let value = self.run.seen[wanted[0]].instance.value(field.field);
            if !value.is_empty() && known.insert(value.to_string()) {
                values.push(value.detached());
            }
            if values.len() > MOST_BOUND_KEYS {
                break;
            }
        }
        Ok(None)
    }

    /// As [`Self::read_table`], but a database gives only the rows that have one of the left's keys.
    fn asked_table(&mut self, right: &mut Right<'a>) -> Flow<Arc<Table>> {
        let Some((port, [left, field])) = self.run.asked_table(self.plan).zip(self.plan.bound_key) else {
            return self.read_table(right);
        };
        let open = std::mem::replace(&mut self.run.seen, right.seen.clone());
        let values = self.left_values(left);
        self.run.seen = open;
        let Some(values) = values? else { return self.read_table(right) };
        let rows = Supply::of_rows(self.run.opener(port), field.field as usize, values);
        let rows = rows.map_err(|failure| self.run.fail(failure))?;
        let whole = std::mem::replace(&mut self.run.ports[port].source, rows.into());
        let table = self.read_table(right);
        self.run.ports[port].source = whole;
        table
    }

    /// In a preview: the right side's whole data, which is read only if the last preview's will not do.
    fn kept_table(&mut self, right: &mut Right<'a>, from: RecordId, kept: &KeptRight) -> Flow<Arc<Table>> {
        let (whole, mut circumstances) = (self.recipe.whole(), Vec::new());
        whole.circumstances(self.run.plan.schema.records[from].port, &mut circumstances);
        if let Some(kept) = kept.0.lock().as_ref().filter(|kept| kept.circumstances == circumstances) {
            kept.files.iter().for_each(|(first, name)| self.run.ledger.files.note(*first, name));
            return Ok(Arc::clone(&kept.table));
        }
        let sampled =
            self.run.ports.iter_mut().map(|state| (std::mem::take(&mut state.source), Arc::clone(&state.absent)));
        let sampled: Vec<_> = sampled.collect();
        whole.supply(self.run);
        let table = self.read_table(right)?;
        for (state, (source, absent)) in self.run.ports.iter_mut().zip(sampled) {
            (state.source, state.absent) = (source, absent);
        }
        *kept.0.lock() = Some(Kept { circumstances, table: Arc::clone(&table), files: self.run.ledger.files.all() });
        Ok(table)
    }

    pub(super) fn start_join(&mut self, left: &'a Shape) -> Flow {
        let (Work::Join(join), None) = (&left.work, &self.right) else { return Ok(()) };
        let mut right = Box::new(Right {
            left,
            join,
            seen: vec![Seen::default(); self.run.seen.len()],
            stream: None,
            table: None,
            rows_taken: 0,
            families: vec![0; join.keys[LEFT].len()],
            last: Default::default(),
            values: Vec::new(),
            key: Key::default(),
            packed: Vec::new(),
            is_waiting: false,
            group: Group::default(),
        });
        right.table = match (&self.recipe.kept_right, join.right.from) {
            (Some(kept), Some(from)) => Some(self.kept_table(&mut right, from, kept)?),
            _ if join.is_merge => None,
            _ => Some(self.asked_table(&mut right)?),
        };
        right.table.iter().for_each(|table| right.families.clone_from(&table.families));
        self.right = Some(right);
        Ok(())
    }

    /// Makes what the open left record gives.
    pub(super) fn join(&mut self, left: &'a Shape, join: &'a Join) -> Flow {
        self.start_join(left)?;
        let Some(mut right) = self.right.take() else { return Ok(()) };
        self.join_key(&mut right, LEFT)?;
        match &right.table {
            _ if self.key.has_null => self.pairs(left, join, std::iter::empty())?,
            Some(table) if !join.is_merge => self.pairs(left, join, table.matches(&self.key))?,
            _ => {
                while (right.group.ends.is_empty() || right.group.key < self.key.bytes)
                    && self.next_group(&mut right)?
                {}
                let is_match = right.group.key == self.key.bytes;
                right.group.is_matched |= is_match;
                self.pairs(left, join, right.group.records().take_while(|_| is_match))?;
            }
        }
        self.right = Some(right);
        Ok(())
    }

    /// Reads the rest of a merge's right side, which may be unmatched or out of order.
    pub(super) fn finish_join(&mut self) -> Flow {
        let Some(mut right) = self.right.take() else { return Ok(()) };
        // Past the end of a sample, there is no telling what would be matched.
        while right.join.is_merge && !self.recipe.is_partial && self.next_group(&mut right)? {}
        self.right = Some(right);
        Ok(())
    }

    /// Leaves the group in hand for the next one, if there is one.
    fn next_group(&mut self, right: &mut Right<'a>) -> Flow<bool> {
        if !right.group.is_matched && !right.group.ends.is_empty() {
            self.unmatched(right.left, right.join, right.group.records())?;
        }
        right.group.is_matched = false;
        right.group.packed.clear();
        right.group.ends.clear();
        while std::mem::take(&mut right.is_waiting) || self.next_right(right)? {
            let group = &mut right.group;
            if right.key.has_null {
                self.unmatched(right.left, right.join, std::iter::once(right.packed.as_slice()))?;
            } else if group.ends.is_empty() || group.key == right.key.bytes {
                group.key.clone_from(&right.key.bytes);
                group.packed.extend_from_slice(&right.packed);
                group.ends.push(group.packed.len());
            } else {
                right.is_waiting = true;
                break;
            }
        }
        Ok(!right.group.ends.is_empty())
    }

    fn next_right(&mut self, right: &mut Right<'a>) -> Flow<bool> {
        let Some(table) = &right.table else { return self.read_right(right) };
        let Some(packed) = table.row(right.rows_taken, &mut right.key) else { return Ok(false) };
        packed.clone_into(&mut right.packed);
        right.rows_taken += 1;
        Ok(true)
    }

    /// Makes the open left record with the right records that match it.
    #[inline]
    fn pairs<'p>(&mut self, left: &'a Shape, join: &Join, matches: impl Iterator<Item = &'p [u8]>) -> Flow {
        let mut matches = matches.peekable();
        if matches.peek().is_none() && !join.kind.keeps_left() {
            return Ok(());
        }
        if join.is_flat && matches.peek().is_some() {
            return matches.try_for_each(|mut packed| {
                self.open(left)?;
                self.out.spring(Spring::of_line(Assembly::head(&mut packed).1));
                self.out.unpack_own(&mut packed)?;
                self.passes(&left.children, false)?;
                self.out.unpack(packed)
            });
        }
        self.open(left)?;
        self.out.nulls(if join.is_flat { join.right.width() } else { 0 });
        self.passes(&left.children, false)?;
        matches.try_for_each(|packed| self.out.unpack(packed))?;
        self.out.close();
        Ok(())
    }

    /// Makes what right records give that match nothing: a left record that is all Null.
    fn unmatched<'p>(&mut self, left: &Shape, join: &Join, records: impl Iterator<Item = &'p [u8]>) -> Flow {
        let mut is_open = false;
        for mut packed in records.filter(|_| join.kind.keeps_right()) {
            let (whole, (_, line)) = (packed, Assembly::head(&mut packed));
            if !is_open {
                self.out.open(left.record, line)?;
                self.out.nulls(left.width());
            }
            if join.is_flat {
                self.out.unpack_own(&mut packed)?;
                self.out.unpack(packed)?;
            } else {
                if !std::mem::replace(&mut is_open, true) {
                    self.out.unpack_springs(&mut packed);
                }
                self.out.unpack(whole)?;
            }
        }
        if is_open {
            self.out.close();
        }
        Ok(())
    }
}
