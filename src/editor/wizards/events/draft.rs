//! The events that a wizard is working on, inside a copy of the map so that they can be checked as they change.

use std::ops::Range;

use crate::edit::Edit;
use crate::engine::{Checked, Problem, check};
use crate::map::{Action, ActionKind, Event, EventKind, Map, On};

pub struct Draft {
    pub map: Map,
    /// Up to date after [`Self::recheck`].
    pub checked: Checked,
    /// Where the first event stands among the map's.
    start: usize,
    /// For each event: its false action is "Do nothing".
    pub does_nothing: Vec<bool>,
    /// The events are new, and not one that the map has.
    pub is_new: bool,
}

impl Draft {
    /// No events yet, after all of the map's.
    pub fn adding(map: &Map) -> Self {
        Self { map: map.clone(), checked: check(map), start: map.events.len(), does_nothing: Vec::new(), is_new: true }
    }

    pub fn editing(map: &Map, index: usize) -> Option<Self> {
        let event = map.events.get(index)?;
        let does_nothing = vec![!event.condition.trim().is_empty() && event.otherwise.is_empty()];
        Some(Self { start: index, does_nothing, is_new: false, ..Self::adding(map) })
    }

    /// The indices of its events among the map's.
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.does_nothing.len()
    }

    pub fn events(&self) -> &[Event] {
        &self.map.events[self.range()]
    }

    pub fn events_mut(&mut self) -> &mut [Event] {
        let range = self.range();
        &mut self.map.events[range]
    }

    /// Changes the list of events, each with its `does_nothing`.
    pub fn change_list(&mut self, change: impl FnOnce(&mut Vec<(Event, bool)>)) {
        let mut list = self.map.events.drain(self.range()).zip(self.does_nothing.drain(..)).collect();
        change(&mut list);
        let events: Vec<_>;
        (events, self.does_nothing) = list.into_iter().unzip();
        self.map.events.splice(self.start..self.start, events);
    }

    /// Appends an event with the action that a new one starts with.
    pub fn add(&mut self, at: &str, to: &str, kind: EventKind) {
        let event = Event::new(at, to, self.new_on(at, kind), vec![first_action(to)]);
        self.change_list(|list| list.push((event, false)));
    }

    /// A group event starts with the key that its record's last one has, as they mostly come in pairs.
    pub fn new_on(&self, at: &str, kind: EventKind) -> On {
        let mut on = kind.create();
        let last_key = self.map.events.iter().rev().filter(|event| event.at == at).find_map(|event| match &event.on {
            On::GroupStarted(group) | On::GroupEnded(group) => Some(group),
            _ => None,
        });
        if let (On::GroupStarted(group) | On::GroupEnded(group), Some(key)) = (&mut on, last_key) {
            group.clone_from(key);
        }
        on
    }

    pub fn recheck(&mut self) {
        if self.map.events != self.checked.map().events {
            self.keep_one_key();
            self.checked = check(&self.map);
        }
    }

    /// A group's key is fields or an expression, so the one that was just entered takes the other's place.
    fn keep_one_key(&mut self) {
        for (event, before) in self.map.events.iter_mut().zip(&self.checked.map().events).skip(self.start) {
            if let (On::GroupStarted(now) | On::GroupEnded(now), On::GroupStarted(before) | On::GroupEnded(before)) =
                (&mut event.on, &before.on)
            {
                if before.expression.trim().is_empty() && !now.expression.trim().is_empty() {
                    now.fields.clear();
                } else if before.fields.is_empty() && !now.fields.is_empty() {
                    now.expression.clear();
                }
            }
        }
    }

    /// The problems of its event number `row`.
    pub fn problems(&self, row: usize) -> impl Iterator<Item = &Problem> {
        self.checked.problems.iter().filter(move |problem| problem.place.owner.event() == Some(self.start + row))
    }

    pub fn lacks_false_action(&self, row: usize) -> bool {
        let event = &self.events()[row];
        !event.condition.trim().is_empty() && event.otherwise.is_empty() && !self.does_nothing[row]
    }

    /// What keeps the wizard from finishing. Problems do not: an event may come before what it names.
    pub fn readiness(&self) -> Result<(), String> {
        if self.events().is_empty() {
            return Err("Add an event.".into());
        }
        match (0..self.events().len()).find(|row| self.lacks_false_action(*row)) {
            Some(row) => {
                let name = self.events()[row].on.kind().entry().name;
                Err(format!("{name} has a condition, so it needs a false action. “Do nothing” is one."))
            }
            None => Ok(()),
        }
    }

    pub fn edit(&self) -> Edit {
        match self.events() {
            [event] if !self.is_new => Edit::SetEvent { index: self.start, event: event.clone() },
            events => Edit::InsertEvents { index: self.start, events: events.to_vec() },
        }
    }
}

/// What a new action starts as, in an event whose target record is `to`.
pub fn first_action(to: &str) -> Action {
    if to.is_empty() { ActionKind::Stop } else { ActionKind::OutputRecord }.create()
}

/// Sets an event's target record. An action that is still as it started follows it.
pub fn set_target(event: &mut Event, to: String) {
    if event.then == [first_action(&event.to)] {
        event.then = vec![first_action(&to)];
    }
    event.to = to;
}

pub fn event_kinds(map: &Map, at: &str) -> Vec<EventKind> {
    let at = map.find(at);
    EventKind::ALL.iter().copied().filter(|kind| kind.refusal(map, at.as_ref()).is_none()).collect()
}

pub fn action_kinds(map: &Map, event: &Event) -> Vec<ActionKind> {
    let to = map.find(&event.to);
    ActionKind::ALL.iter().copied().filter(|kind| kind.refusal(map, event.on.kind(), to.as_ref()).is_none()).collect()
}
