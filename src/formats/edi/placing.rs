//! Where in a schema a segment may go, given where the one before it went.

use std::cmp::Reverse;
use std::sync::Arc;

use super::envelope::{Level, Role};
use super::segment::code_of;
use super::tag_of;
use crate::formats::Layout;
use crate::map::Standard;

pub struct Places {
    standard: Standard,
    layout: Arc<Layout>,
    /// For the start and then for each record, the answers for the few tags that have followed it.
    known: Vec<Vec<(u32, Box<[usize]>)>>,
}

impl Places {
    pub fn new(standard: Standard, layout: &Arc<Layout>) -> Self {
        Self { standard, layout: Arc::clone(layout), known: vec![Vec::new(); layout.records.len() + 1] }
    }

    /// The records to try, in order. `last` is `None` before the first.
    #[inline]
    pub fn after(&mut self, last: Option<usize>, tag: u32) -> &[usize] {
        let known = &mut self.known[last.map_or(0, |last| last + 1)];
        let at = known.binary_search_by_key(&tag, |(other, _)| *other).unwrap_or_else(|at| {
            known.insert(at, (tag, search(self.standard, &self.layout, last, tag).into()));
            at
        });
        &known[at].1
    }
}

/// Forward in schema order from `last`, then outward.
fn search(standard: Standard, layout: &Layout, last: Option<usize>, tag: u32) -> Vec<usize> {
    let records = &layout.records;
    let fits = |record: &usize| code_of(tag_of(&records[*record])) == tag;
    if Level::ALL.iter().any(|level| code_of(level.tags(standard).0) == tag) {
        // Messages of several types come in any order.
        let mut headers: Vec<usize> = (0..records.len()).filter(fits).collect();
        headers.sort_by_key(|record| (Reverse(records[*record].depth), !records[*record].has_test));
        return headers;
    }
    let children = |parent: Option<usize>| parent.map_or(&layout.top, |parent| &records[parent].children);
    let mut places = children(last).clone();
    for record in last.into_iter().flat_map(|last| layout.lineage(last)) {
        let siblings = children(records[record].parent);
        let (before, after) = siblings.split_at(siblings.partition_point(|sibling| *sibling <= record));
        // Neighbours that only a `when` tells apart share one place in the standard, so they too come in any order.
        let is_variant = |other: &&usize| fits(other) && records[**other].has_test;
        if fits(&record) {
            places.extend(before.iter().rev().skip(1).take_while(is_variant));
        }
        places.extend(Some(record).filter(|record| records[*record].repeats).iter().chain(after));
    }
    places.retain(fits);
    places.truncate(places.iter().position(|record| !records[*record].has_test).map_or(places.len(), |at| at + 1));
    places
}

/// The layout by which segments are nested into batches. Interchanges and groups come again and are never held
/// whole, whatever the map says of them, and what lies outside a declared message comes again with each message.
pub fn nesting(standard: Standard, layout: &Layout) -> Arc<Layout> {
    use Level::{Group, Interchange, Message};
    let role = |record: usize| Role::of(standard, tag_of(&layout.records[record]));
    let mut nesting = layout.clone();
    for (number, record) in nesting.records.iter_mut().enumerate() {
        record.is_envelope |= matches!(role(number), Role::Header(Interchange | Group));
        record.repeats |= layout.lineage(number).all(|above| role(above) != Role::Header(Message));
    }
    Arc::new(nesting)
}

/// For each record of `sample`, the record of `definition` that its segments would go to.
pub fn counterparts(standard: Standard, sample: &Layout, definition: &Layout) -> Vec<Option<usize>> {
    let mut last = None;
    let place = |record| {
        let found = search(standard, definition, last, code_of(tag_of(record))).first().copied();
        last = found.or(last);
        found
    };
    sample.records.iter().map(place).collect()
}
