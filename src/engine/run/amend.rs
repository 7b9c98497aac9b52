//! Rows that wait for an `after_detail_map`, which assigns a record's fields when its children are written already.

use super::{Flow, Run};
use crate::engine::Failure;
use crate::engine::dataset::Dataset;
use crate::engine::output::Tape;
use crate::engine::schema::PortId;
use crate::value::Value;

/// Waiting rows go to a tape once they have this many values.
const VALUES_IN_MEMORY: usize = 1 << 18;

/// A target's rows from the first one that may yet change.
#[derive(Default)]
pub(super) struct Waiting {
    /// For each record that is being mapped and will be amended, the number of its row once it has one.
    holds: Vec<Option<usize>>,
    /// The first rows, and how many they are.
    tape: Tape,
    taped: usize,
    /// New values for rows on the tape.
    amendments: Vec<(usize, Vec<Value>)>,
}

impl Waiting {
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.holds.is_empty() && self.taped == 0
    }

    pub fn depth(&self) -> usize {
        self.holds.len()
    }

    pub fn hold(&mut self) {
        self.holds.push(None);
    }

    pub fn release(&mut self, depth: usize) {
        self.holds.truncate(depth);
    }
}

impl<'a> Run<'a> {
    /// Gives the last hold the row that was just written for `dataset`.
    pub(super) fn note_held_row(&mut self, dataset: &Dataset) {
        let port = &mut self.ports[self.plan.schema.records[dataset.record].port];
        let row = port.rows.last_of(dataset.writing as u32).map(|row| port.waiting.taped + row);
        port.waiting.holds.last_mut().into_iter().for_each(|hold| *hold = row);
    }

    /// Puts what `after_detail_map` has assigned into the row of the last hold.
    pub(super) fn amend(&mut self, dataset: &'a Dataset) -> Flow {
        let (record, writing) = (dataset.record, &self.plan.writings[dataset.writing]);
        self.settle_assigned(writing, &dataset.amended)?;
        self.admit(record)?;
        self.feed_totals(record)?;
        let values = self.targets[record].values.iter().map(Value::detached);
        let port = &mut self.ports[self.plan.schema.records[record].port];
        let Some(Some(row)) = port.waiting.holds.last() else { return Ok(()) };
        match row.checked_sub(port.waiting.taped) {
            Some(row) => port.rows.values_mut(row).iter_mut().zip(values).for_each(|(old, new)| *old = new),
            None => port.waiting.amendments.push((*row, values.collect())),
        }
        port.memory.version += 1;
        Ok(())
    }

    /// Takes care of a target whose rows wait, or have waited. Says whether those in memory may leave now.
    #[inline(never)]
    pub(super) fn tend_waiting(&mut self, port: PortId) -> Flow<bool> {
        let state = &mut self.ports[port];
        let (waiting, rows) = (&mut state.waiting, &mut state.rows);
        if !waiting.holds.is_empty() {
            let is_many = rows.value_count() + rows.len() > VALUES_IN_MEMORY && !self.plan.schema.ports[port].is_memory;
            if is_many && waiting.holds.iter().all(Option::is_some) {
                let taped = rows.from(0).try_for_each(|(row, values)| waiting.tape.push(row, values));
                waiting.taped += rows.len();
                rows.truncate(0);
                taped.map_err(|failure| self.fail(failure))?;
            }
            return Ok(false);
        }
        let (Waiting { mut tape, mut amendments, .. }, newer) = (std::mem::take(waiting), std::mem::take(rows));
        amendments.sort_by_key(|(row, _)| std::cmp::Reverse(*row));
        let (mut number, mut result) = (0, Ok(()));
        let replayed = tape.drain_mut(|row, values| {
            if let Some((_, new)) = amendments.pop_if(|(amended, _)| *amended == number) {
                values.iter_mut().zip(new).for_each(|(old, new)| *old = new);
            }
            number += 1;
            self.ports[port].rows.push(row, values.iter_mut().map(std::mem::take));
            result = self.drain_target(port, super::write::LOT_VALUES);
            // The run knows why, and `result` goes before this.
            result.clone().map_err(|_| Failure::new(""))
        });
        result?;
        replayed.map_err(|failure| self.fail(failure))?;
        newer.from(0).for_each(|(row, values)| self.ports[port].rows.push(row, values.iter().cloned()));
        Ok(true)
    }
}
