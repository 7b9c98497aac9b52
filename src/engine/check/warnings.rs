//! Warnings of maps that run, but not as their author is likely to expect.

use super::Checker;
use crate::engine::plan::{EventId, Step};
use crate::engine::schema::{RecordId, slot};
use crate::engine::{Severity, Subject};
use crate::map::{Action, Branch, Key, Map, On, Owner, Place};
use crate::script::{Fold, did_you_mean};
use crate::value::Type;

/// Every action of a map, with its place.
fn actions(map: &Map) -> impl Iterator<Item = (Owner, &Action)> {
    map.events.iter().enumerate().flat_map(|(event, own)| {
        Branch::BOTH.into_iter().flat_map(move |branch| {
            own.actions(branch)
                .iter()
                .enumerate()
                .map(move |(index, action)| (Owner::Action { event, branch, index }, action))
        })
    })
}

impl Checker {
    pub(super) fn warnings(&mut self, map: &Map) {
        self.unwritten_targets(map);
        self.idle_aggregates(map);
        self.unanswered_events(map);
        self.early_reads();
        self.late_parents(map);
        (0..self.plan.records.len()).for_each(|record| self.group_order(map, record));
    }

    pub(super) fn is_written(&self, record: RecordId) -> bool {
        let info = &self.plan.schema.records[record];
        (info.parent.is_none() && !info.repeats) || self.has_writer(record)
    }

    /// Whether an action writes the record, or opens it by writing a descendant.
    pub(super) fn has_writer(&self, record: RecordId) -> bool {
        self.written.iter().any(|(written, _)| self.plan.schema.contains(record, *written))
    }

    fn unwritten_targets(&mut self, map: &Map) {
        let mut warnings = Vec::new();
        let schema = &self.plan.schema;
        for (id, port) in
            schema.ports.iter().enumerate().filter(|(_, port)| !port.is_source() && !port.records.is_empty())
        {
            let whole = Owner::Node(port.path.clone()).at(Key::Whole);
            let is_read = |used: &crate::engine::Use| {
                matches!(&used.subject, Subject::Node(path) if port.path.contains(path))
                    && !matches!(used.place.key, Key::At | Key::To | Key::Target)
            };
            if !port.top().any(|record| self.is_written(record)) {
                warnings.push((whole, "nothing writes this target; add an event with an OutputRecord action".into()));
                continue;
            } else if port.is_memory && !self.plan.ports[id].is_pulled && !self.uses.iter().any(is_read) {
                warnings.push((whole, "nothing reads this Memory target; an OutputRecordSet action walks it".into()));
            }
            for record in port.records.clone() {
                let info = &schema.records[record];
                let place = Owner::Node(info.path.clone()).at(Key::Whole);
                let has_values =
                    map.record(&info.path).is_some_and(|own| own.fields().any(|field| !field.value.is_empty()));
                if !self.is_written(record) && has_values && info.parent.is_none_or(|parent| self.is_written(parent)) {
                    warnings.push((place, "nothing writes this record, though its fields have values".into()));
                } else if self.is_written(record)
                    && !self.has_writer(record)
                    && port.top().any(|other| other > record && self.has_writer(other))
                {
                    warnings.push((
                        place,
                        "no event writes this record, so it comes last; write it on SourceStarted to put it first"
                            .to_owned(),
                    ));
                }
            }
        }
        warnings.into_iter().for_each(|(place, message): (Place, String)| self.warn(place, message));
    }

    /// A parent that is written after its children has been opened by them, and so stands twice.
    fn late_parents(&mut self, map: &Map) {
        let (plan, mut late) = (&self.plan, Vec::new());
        let writes = |event: EventId| {
            let steps = plan.events[event].then.iter().chain(&plan.events[event].otherwise);
            steps.filter_map(|step| {
                if let Step::Output { writing, .. } = step { Some(plan.writings[*writing].record) } else { None }
            })
        };
        for (id, event) in map.events.iter().enumerate().filter(|(_, event)| event.on == On::SubTreeEnded) {
            let others = || map.events.iter().enumerate().filter(|(other, _)| *other != id);
            let mut inner = others()
                .filter(|(_, other)| other.at.strip_prefix(&event.at).is_some_and(|rest| rest.starts_with('/')));
            let is_late = |parent: RecordId, child: RecordId| {
                child != parent
                    && plan.schema.contains(parent, child)
                    && others().all(|(other, _)| writes(other).all(|record| record != parent))
            };
            if inner.any(|(other, _)| writes(id).any(|parent| writes(other).any(|child| is_late(parent, child)))) {
                late.push(id);
            }
        }
        for event in late {
            let message = "its children have already opened this record, so this writes it again and the next children \
                           fall under it; write it on RecordStarted, or use CloseRecord here";
            self.warn(Owner::Event(event).at(Key::Whole), message);
        }
    }

    fn idle_aggregates(&mut self, map: &Map) {
        let mut fed = Vec::new();
        for (owner, _) in actions(map).filter(|(_, action)| **action == Action::Aggregate) {
            let Some(record) = owner.event().and_then(|event| self.plan.events[event].to) else { continue };
            let address = self.plan.schema.records[record].address.clone();
            fed.push(record);
            if self.plan.records[record].aggregates.is_empty() {
                self.warn(owner.at(Key::Whole), format!("{address} has no aggregate field to feed"));
            } else if !self.is_written(record) {
                self.warn(
                    owner.at(Key::Whole),
                    format!(
                        "{address} is aggregated but never output; add a GroupEnded or SourceEnded event that writes it"
                    ),
                );
            }
        }
        for record in 0..self.plan.records.len() {
            for (field, fold, _) in self.plan.records[record].aggregates.clone() {
                let place = Place::value_of(&self.plan.schema.field_path(slot(record, field)));
                if !fed.contains(&record) {
                    self.warn(place, format!("nothing feeds this {fold:?}; add an event with an Aggregate action"));
                } else if matches!(fold, Fold::Min | Fold::Max) && self.orders_untyped(&place, record, field) {
                    let advice = "give the source field a type (Text, if that order is meant)";
                    self.warn(
                        place,
                        format!("a field with no type is ordered as text, so \"10\" comes before \"9\"; {advice}"),
                    );
                }
            }
        }
    }

    /// Whether a field's value is text from an untyped source field, and the field has no type to read it as.
    fn orders_untyped(&self, place: &Place, record: RecordId, field: usize) -> bool {
        let (own, map) = (self.plan.schema.field(slot(record, field)), &self.plan.map);
        let is_untyped = |subject: &Subject| matches!(subject, Subject::Node(path) if map.field(path).is_some_and(|field| field.kind.is_none()));
        self.kinds.get(&slot(record, field)) == Some(&Type::Text)
            && !super::writings::has_rules(own)
            && self.uses.iter().any(|used| used.place == *place && is_untyped(&used.subject))
    }

    fn unanswered_events(&mut self, map: &Map) {
        let answered = || map.events.iter().enumerate().filter_map(|(id, event)| Some((id, event.on.text(Key::Name)?)));
        let raised = || actions(map).filter_map(|(owner, action)| Some((owner, action.text(Key::Name)?)));
        for (owner, name) in
            raised().filter(|(_, name)| !name.is_empty() && answered().all(|(_, known)| known != *name))
        {
            let nearest = did_you_mean(name, answered().map(|(_, known)| known));
            self.warn(owner.at(Key::Name), format!("no UserDefinedEventDetected event answers `{name}`{nearest}"));
        }
        for (id, name) in answered().filter(|(_, name)| !name.is_empty() && raised().all(|(_, known)| known != *name)) {
            self.warn(Owner::Event(id).at(Key::Name), format!("no action raises `{name}`"));
        }
    }

    /// A field that reads a later one of its own record gets Null, unless a write preserved it.
    fn early_reads(&mut self) {
        let (plan, mut early) = (&self.plan, Vec::new());
        let mut steps = plan.events.iter().flat_map(|event| event.then.iter().chain(&event.otherwise));
        if steps.any(|step| matches!(step, Step::Output { preserve: true, .. })) {
            return;
        }
        for used in &self.uses {
            if let (Owner::Node(reader), Subject::Node(read)) = (&used.place.owner, &used.subject)
                && read >= reader
                && read.parent() == reader.parent()
                && [reader, read].iter().all(|path| plan.map.field(path).is_some_and(|field| field.aggregate.is_none()))
                && !is_inside_aggregate(plan.map.text(&used.place).unwrap_or_default(), used.whole.start)
            {
                early.push((used.place.clone(), used.whole.clone()));
            }
        }
        for (place, span) in early {
            self.report(
                Severity::Warning,
                place,
                Some(span),
                "fields are evaluated from the top, so this one is still Null here".into(),
            );
        }
    }

    fn group_order(&mut self, map: &Map, record: RecordId) {
        let fields = |event: EventId| match &map.events[event].on {
            On::GroupStarted(group) | On::GroupEnded(group) => group.fields.as_slice(),
            _ => &[],
        };
        let is_outer = |outer: EventId, inner: EventId| fields(outer).iter().all(|field| fields(inner).contains(field));
        let own = &self.plan.records[record];
        let mut events: Vec<EventId> =
            own.group_started.iter().chain(&own.group_ended).map(|(event, _)| *event).collect();
        events.retain(|event| !fields(*event).is_empty());
        events.sort_unstable();
        for (position, &later) in events.iter().enumerate() {
            for &earlier in &events[..position] {
                let (other, number) = (fields(earlier).join(", "), earlier + 1);
                let message = match (
                    is_outer(earlier, later),
                    is_outer(later, earlier),
                    &map.events[earlier].on,
                    &map.events[later].on,
                ) {
                    (false, false, ..) => format!(
                        "this key does not nest with that of event {number} ({other}); an inner group's key should include the outer one's"
                    ),
                    (true, false, On::GroupEnded(_), On::GroupEnded(_)) => format!(
                        "the outer group ({other}) of event {number} ends before this inner one; move this event above it"
                    ),
                    (false, true, On::GroupStarted(_), On::GroupStarted(_)) => format!(
                        "the inner group ({other}) of event {number} starts before this outer one; move this event above it"
                    ),
                    _ => continue,
                };
                self.warn(Owner::Event(later).at(Key::Whole), message);
                break;
            }
        }
    }
}

/// Whether byte `offset` lies in an aggregate function, where a field is one of the written records.
fn is_inside_aggregate(text: &str, offset: usize) -> bool {
    crate::script::call_at(text, offset)
        .is_some_and(|(function, _)| function.category == crate::script::Category::Aggregates)
}
