//! What the event grids do: reorder and duplicate.

use super::{Edit, Refusal};
use crate::map::{Branch, Event, Key, Map, NodePath};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

/// A new order for the map's events: the old index of each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reordering(Vec<usize>);

impl Reordering {
    /// Where the events at `indices` end up.
    pub fn moved(&self, indices: &[usize]) -> Vec<usize> {
        indices.iter().filter_map(|index| self.position(*index)).collect()
    }

    fn position(&self, index: usize) -> Option<usize> {
        self.0.iter().position(|old| *old == index)
    }

    fn if_changed(self) -> Option<Self> {
        (!self.0.is_sorted()).then_some(self)
    }

    pub(super) fn apply_to(&self, events: &mut Vec<Event>) -> Result<(), Refusal> {
        if self.0.len() != events.len() {
            return Err(Refusal("The events have changed since this order was chosen.".into()));
        }
        *events = self.0.iter().map(|old| events[*old].clone()).collect();
        Ok(())
    }
}

/// Moves each selected event past its neighbour among those `shown`. `None` where nothing can move.
pub fn step_events(map: &Map, shown: &[usize], selected: &[usize], direction: Direction) -> Option<Reordering> {
    let mut order = Reordering((0..map.events.len()).collect());
    let mut rows = shown.to_vec();
    if direction == Direction::Down {
        rows.reverse();
    }
    for row in 1..rows.len() {
        if selected.contains(&rows[row]) && !selected.contains(&rows[row - 1]) {
            let (from, to) = (order.position(rows[row])?, order.position(rows[row - 1])?);
            let event = order.0.remove(from);
            order.0.insert(to, event);
            rows.swap(row, row - 1);
        }
    }
    order.if_changed()
}

/// Gathers the selected events before the event at `index`, or at the end. `None` where they are there already.
pub fn drag_events(map: &Map, selected: &[usize], index: usize) -> Option<Reordering> {
    let mut order: Vec<usize> = (0..map.events.len()).collect();
    order.sort_by_key(|event| if selected.contains(event) { 1 } else { 2 * u8::from(*event >= index) });
    Reordering(order).if_changed()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duplication<'a> {
    /// Puts the copies after the last of the originals.
    InPlace,
    /// Appends a copy for each of these target records.
    InsertOnly(&'a [NodePath]),
    /// As `InsertOnly`, but a copy takes the place of an event with its `at`, `to` and `on`.
    InsertAndOverride(&'a [NodePath]),
}

/// The edit that duplicates the selected events, and where it puts the copies.
pub fn duplicate_events(map: &Map, selected: &[usize], how: Duplication<'_>) -> (Edit, Vec<usize>) {
    let originals = || map.events.iter().enumerate().filter(|(index, _)| selected.contains(index));
    let (mut edits, mut places, mut added) = (Vec::new(), Vec::new(), Vec::new());
    let index = match how {
        Duplication::InPlace => {
            added.extend(originals().map(|(_, event)| event.clone()));
            originals().next_back().map_or(0, |(last, _)| last + 1)
        }
        Duplication::InsertOnly(records) | Duplication::InsertAndOverride(records) => {
            for record in records {
                for event in originals().map(|(_, event)| retargeted(event, &map.address(record))) {
                    let overrides = |index: &usize| {
                        let old = &map.events[*index];
                        (&old.at, &old.to, &old.on) == (&event.at, &event.to, &event.on) && !places.contains(index)
                    };
                    let old = (0..map.events.len()).find(overrides);
                    match old.filter(|_| matches!(how, Duplication::InsertAndOverride(_))) {
                        Some(index) => {
                            places.push(index);
                            edits.push(Edit::SetEvent { index, event });
                        }
                        None => added.push(event),
                    }
                }
            }
            map.events.len()
        }
    };
    places.extend(index..index + added.len());
    edits.push(Edit::InsertEvents { index, events: added });
    (Edit::group(if selected.len() == 1 { "Duplicate event" } else { "Duplicate events" }, edits), places)
}

/// A copy in which `to`, and the actions that named it, are `address`.
fn retargeted(event: &Event, address: &str) -> Event {
    let mut copy = Event { to: address.into(), ..event.clone() };
    for branch in Branch::BOTH {
        let records = copy.actions_mut(branch).iter_mut().filter_map(|action| action.text_mut(Key::Record));
        records.filter(|record| !record.is_empty() && **record == event.to).for_each(|record| *record = address.into());
    }
    copy
}
