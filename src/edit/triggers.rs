//! Write triggers: events at the end of a source row, segment or group, which write or close a target record.

use super::draft::Draft;
use super::references::References;
use super::{Edit, Refusal};
use crate::engine::{Subject, check};
use crate::map::{Action, Event, Map, NodePath, On, OutputRecord, Owner, Side};

/// The end of a source unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Marker {
    /// Of a row or segment, which comes before its child records.
    Record,
    /// Of a record with all that is beneath it.
    Group,
}

impl Marker {
    /// Those of a record, in the order in which a walk meets them.
    pub fn all_of(map: &Map, record: &NodePath) -> &'static [Self] {
        match map.record(record) {
            None => &[],
            Some(_) if record.side == Side::Target => &[Self::Group],
            Some(record) if record.children().next().is_some() => &[Self::Record, Self::Group],
            Some(_) => &[Self::Record],
        }
    }

    pub fn last_of(map: &Map, record: &NodePath) -> Self {
        Self::all_of(map, record).last().copied().unwrap_or(Self::Record)
    }

    pub fn of(on: &On) -> Option<Self> {
        [Self::Record, Self::Group].into_iter().find(|marker| marker.on() == *on)
    }

    pub fn on(self) -> On {
        match self {
            Self::Record => On::RecordEnded,
            Self::Group => On::SubTreeEnded,
        }
    }

    pub fn title(self, map: &Map, record: &NodePath) -> &'static str {
        match self {
            _ if record.side == Side::Target => "END",
            Self::Group => "SG-END",
            Self::Record if is_edi(map, record) => "S-END",
            Self::Record => "ROW-END",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TriggerKind {
    /// Writes its `to`.
    Implicit,
    /// Has no `to`, and names the record that it writes.
    Explicit,
    Close,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    pub source: NodePath,
    pub marker: Marker,
    pub target: NodePath,
    pub kind: TriggerKind,
}

pub(super) fn is_edi(map: &Map, path: &NodePath) -> bool {
    map.port(path).is_some_and(|port| port.format.as_edi().is_some())
}

/// The records at and above `path`, the nearest first.
pub(super) fn lineage(path: &NodePath) -> impl Iterator<Item = NodePath> + use<> {
    path.upwards().filter(|path| !path.is_port())
}

pub(super) fn repeats(map: &Map, path: &NodePath) -> bool {
    map.record(path).is_some_and(|record| record.repeats)
}

pub(super) fn written_by<'a>(map: &'a Map, event: &'a Event) -> impl Iterator<Item = NodePath> + 'a {
    event.written().filter_map(|address| map.find(address))
}

/// The events that write a record for which `is_wanted` holds.
pub(super) fn writers(map: &Map, is_wanted: impl Fn(&NodePath) -> bool) -> Vec<usize> {
    (0..map.events.len()).filter(|index| written_by(map, &map.events[*index]).any(|to| is_wanted(&to))).collect()
}

fn closes(event: &Event) -> bool {
    event.then.contains(&Action::CloseRecord)
}

impl Trigger {
    /// What joining a marker to a record's END means. By the time of the marker, a group's children may have opened it.
    pub fn between(map: &Map, source: NodePath, marker: Marker, target: NodePath) -> Self {
        let comes_before = |index: usize| {
            map.find(&map.events[index].at)
                .is_some_and(|at| if marker == Marker::Group { source.contains(&at) } else { source == at })
        };
        let is_opened = writers(map, |to| target.contains(to) && *to != target).into_iter().any(comes_before);
        Self { source, marker, target, kind: if is_opened { TriggerKind::Close } else { TriggerKind::Implicit } }
    }

    pub(super) fn label(&self) -> &'static str {
        if self.kind == TriggerKind::Close { "Add close trigger" } else { "Add write trigger" }
    }

    fn event(&self, map: &Map) -> Event {
        let (at, to, on) = (map.address(&self.source), map.address(&self.target), self.marker.on());
        match self.kind {
            TriggerKind::Implicit => Event::new(at, to, on, vec![Action::output()]),
            TriggerKind::Close => Event::new(at, to, on, vec![Action::CloseRecord]),
            TriggerKind::Explicit => {
                let output = OutputRecord { record: to, ..OutputRecord::default() };
                Event::new(at, "", on, vec![Action::OutputRecord(output)])
            }
        }
    }

    /// An event that already writes the target for each of these source records. It moves to the marker, since a
    /// second one would write everything twice.
    pub fn superseded(&self, map: &Map) -> Option<usize> {
        let at = map.address(&self.source);
        let is_alike = |index: &usize| {
            let event = &map.events[*index];
            let is_for_each =
                matches!(event.on, On::RecordStarted | On::SubTreeStarted) || Marker::of(&event.on).is_some();
            event.at == at && is_for_each && event.then.len() == 1
        };
        writers(map, |to| *to == self.target && self.kind != TriggerKind::Close).into_iter().find(is_alike)
    }

    pub(super) fn add_to(self, map: &mut Map) -> Result<(), Refusal> {
        let has_marker = self.source.side == Side::Source && Marker::all_of(map, &self.source).contains(&self.marker);
        let Some(target) = map.record(&self.target).filter(|_| has_marker && self.target.side == Side::Target) else {
            return Err(Refusal("A trigger joins the end of a source record to a target record.".into()));
        };
        if self.kind == TriggerKind::Close && target.children().next().is_none() {
            return Err(Refusal(format!("{} has no child records, so it is never left open.", target.name)));
        }
        let mut event = self.event(map);
        if map.events.contains(&event) {
            return Err(Refusal("The map has this trigger already.".into()));
        }
        if let Some(old) = self.superseded(map).map(|index| map.events.remove(index)) {
            event = if old.otherwise.is_empty() && old.then.iter().all(is_bare) {
                Event { condition: old.condition, note: old.note, ..event }
            } else {
                Event { on: event.on, ..old }
            };
            map.events.push(event);
        } else {
            // Fields that were mapped before anything wrote them must go on reading what was dropped on them.
            let references = writers(map, |to| self.target.contains(to)).is_empty().then(|| References::of(map));
            map.events.push(event);
            references.into_iter().for_each(|references| references.follow(map, NodePath::clone));
        }
        if self.kind != TriggerKind::Close {
            self.put_before_closes(map);
            for edit in closing(map, &self.source, &self.target) {
                edit.apply_to(map)?;
            }
        }
        Ok(())
    }

    /// Moves the last event ahead of those that close a group above its target at the same moment.
    fn put_before_closes(&self, map: &mut Map) {
        let (at, on) = (map.address(&self.source), self.marker.on());
        let closes_above = |event: &Event| {
            event.at == at
                && event.on == on
                && closes(event)
                && map.find(&event.to).is_some_and(|to| to.contains(&self.target))
        };
        if let Some(index) = map.events.iter().position(closes_above) {
            map.events[index..].rotate_right(1);
        }
    }
}

/// An `OutputRecord` that says no more than which record.
pub(super) fn is_bare(action: &Action) -> bool {
    matches!(action, Action::OutputRecord(own) if *own == OutputRecord { record: own.record.clone(), ..Default::default() })
}

/// The close triggers that a link needs: one for each repeating group above `to` that only its children open.
fn closing(map: &Map, at: &NodePath, to: &NodePath) -> Vec<Edit> {
    let groups: Vec<_> = lineage(to).skip(1).filter(|group| repeats(map, group)).collect();
    let mut units: Vec<_> = lineage(at).filter(|unit| repeats(map, unit)).collect();
    // A record that repeats is written for each of the nearest unit, so its group belongs to the one above.
    let mut passes_one = repeats(map, to) && (units.len() > 1 || !is_edi(map, to));
    let mut edits = Vec::new();
    for group in groups {
        let address = map.address(&group);
        let own = writers(map, |to| *to == group);
        let read = || {
            let is_own = |owner: &Owner| matches!(owner, Owner::Node(field) if field.parent().as_ref() == Some(&group));
            let uses = check(map).uses.into_iter().filter(|used| is_own(&used.place.owner));
            let fields: Vec<_> = uses
                .filter_map(|used| if let Subject::Node(path) = used.subject { Some(path) } else { None })
                .collect();
            units.iter().position(|unit| fields.iter().any(|field| unit.contains(field) && map.field(field).is_some()))
        };
        let unit = match own.as_slice() {
            [] => read().unwrap_or(usize::from(passes_one)),
            [index, ..] => {
                let event = &map.events[*index];
                let source = map.find(&event.at);
                // It would write the group again after its children have opened it.
                let is_late = |(source, marker): (NodePath, Marker)| {
                    Trigger::between(map, source.clone(), marker, group.clone()).kind == TriggerKind::Close
                        && (marker == Marker::Group || source != *at)
                };
                if event.then == [Action::output()]
                    && event.condition.is_empty()
                    && source.clone().zip(Marker::of(&event.on)).is_some_and(is_late)
                {
                    let event = Event { then: vec![Action::CloseRecord], ..event.clone() };
                    edits.push(Edit::SetEvent { index: *index, event });
                }
                units.iter().position(|unit| Some(unit) == source.as_ref()).unwrap_or(units.len())
            }
        };
        units.drain(..unit.min(units.len()));
        let Some(source) = units.first().cloned() else { break };
        if own.is_empty() && !map.events.iter().any(|event| event.to == address && closes(event)) {
            let marker = Marker::last_of(map, &source);
            edits.push(Edit::AddTrigger(Trigger { source, marker, target: group, kind: TriggerKind::Close }));
        }
        passes_one = true;
    }
    edits
}

/// Gives the links from event number `first` on their close triggers.
pub(super) fn close_groups(draft: &mut Draft, first: usize) -> Result<(), Refusal> {
    for event in draft.map.events.get(first..).unwrap_or_default().to_vec() {
        let link = draft.map.find(&event.at).zip(written_by(&draft.map, &event).next());
        for edit in link.map(|(at, to)| closing(&draft.map, &at, &to)).unwrap_or_default() {
            draft.apply(edit)?;
        }
    }
    Ok(())
}

/// The triggers that start at a source record's marker, or that end at a target record.
pub fn triggers_at(map: &Map, record: &NodePath, marker: Marker) -> Vec<usize> {
    let address = map.address(record);
    let is_here = |event: &Event| {
        let mut written = written_by(map, event);
        match record.side {
            Side::Source => {
                event.at == address && event.on == marker.on() && (closes(event) || written.next().is_some())
            }
            Side::Target => {
                Marker::of(&event.on).is_some()
                    && (closes(event) && event.to == address || written.any(|to| to == *record))
            }
        }
    };
    (0..map.events.len()).filter(|index| is_here(&map.events[*index])).collect()
}
