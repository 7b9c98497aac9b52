//! Picks the record type of a row or segment among those that have its tag.

use super::cell::Unsettled;
use super::tree::TreeBuilder;
use super::{Batch, Chooser, Fault, Layout, ReadError};
use crate::value::quoted;

/// A row or segment whose type is to be found.
pub struct Choice<'a> {
    pub layout: &'a Layout,
    pub tree: &'a TreeBuilder,
    pub chooser: Option<&'a mut Chooser>,
    pub line: u64,
}

impl Choice<'_> {
    /// The first of `records` that has a place and passes its `when`. `read` adds its values to the batch.
    #[inline]
    pub fn among(
        mut self,
        records: &[usize],
        batch: &mut Batch,
        mut read: impl FnMut(usize, &mut Batch) -> Result<(), Unsettled>,
    ) -> Result<Option<usize>, ReadError> {
        let (line, first_value) = (self.line, batch.values.len());
        let (mut undecided, mut homeless) = (None, None);
        for &record in records {
            let outcome = read(record, batch);
            let passes = match self.chooser.as_mut().filter(|_| self.layout.records[record].has_test) {
                Some(chooser) => chooser(record, &batch.values[first_value..]),
                None => Ok(true),
            };
            match (passes, self.tree.has_place(record)) {
                (Ok(true), true) => return outcome.map(|()| Some(record)).map_err(|why| why.at(line)),
                (Ok(true), false) => homeless = homeless.or(Some(record)),
                (Err(error), true) => undecided = undecided.or(Some((record, error))),
                _ => {}
            }
            batch.drop_unclaimed(first_value);
        }
        // A test that failed, as it does on a bad value, makes a bad record and not a bad file.
        if let Some((record, error)) = undecided {
            read(record, batch).map_err(|why| why.at(line))?;
            batch.faults.push(Fault { node: batch.nodes.len() as u32, field: None, error });
            return Ok(Some(record));
        }
        homeless.map_or(Ok(None), |record| Err(self.tree.orphan(record, line)))
    }
}

#[cold]
pub fn unchosen(line: u64, raw: &str) -> ReadError {
    ReadError::At { line, message: format!("no record's `when` is true of {}", quoted(raw)) }
}

/// The source records that neither a tag nor a `when` tells from an earlier one.
pub fn rivals(layout: &Layout) -> impl Iterator<Item = super::Misfit> {
    layout.records.iter().enumerate().filter_map(|(number, record)| {
        let rival = layout.records[..number].iter().find(|earlier| {
            let is_same_place = earlier.parent == record.parent || record.tag.is_empty();
            earlier.tag == record.tag && !earlier.has_test && !record.has_test && is_same_place
        })?;
        let message = format!(
            "nothing tells the rows of {} from those of {}; give each a `tag` of its own, or a `when`",
            record.name, rival.name
        );
        Some((record.items.clone(), message))
    })
}

impl Unsettled {
    #[cold]
    pub fn at(self, line: u64) -> ReadError {
        ReadError::At { line, message: self.0 }
    }
}
