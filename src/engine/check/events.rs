//! Compiles events, and files each under the moments at which it fires.

use super::{Checker, Setting, names};
use crate::engine::plan::{Closing, EventId, EventPlan, GroupKey, Monitor, Script};
use crate::engine::schema::{PortId, RecordId, slot};
use crate::engine::{Spelling, Subject};
use crate::map::{Branch, Event, Group, Key, Map, On, OperationFilter, Owner};
use crate::script::{Expr, Program, Purpose, did_you_mean};

impl Checker {
    pub(super) fn events(&mut self, map: &Map) {
        // Every event is placed first, since an action may raise a later event or rely on how a later one writes.
        let settings: Vec<Option<Setting>> =
            map.events.iter().enumerate().map(|(id, event)| self.place_event(map, id, event)).collect();
        for (id, (event, setting)) in map.events.iter().zip(&settings).enumerate() {
            self.note_writes(map, event, setting.unwrap_or_default());
            let link = map.events.iter().position(|other| other.at == event.at && other.to == event.to).unwrap_or(id);
            self.plan.events.push(EventPlan { link, ..EventPlan::default() });
        }
        for (id, event) in map.events.iter().enumerate() {
            let to = self.target_record(Owner::Event(id).at(Key::To));
            let setting = settings[id].unwrap_or_default();
            let setting = Setting { to: to.or(setting.to), ..setting };
            let condition = self.compile(Owner::Event(id).at(Key::If), Purpose::Condition, setting);
            if condition.is_none() && !event.otherwise.is_empty() {
                self.warn(Owner::Event(id).at(Key::If), "with no condition, the false actions never run");
            }
            let [then, otherwise] = Branch::BOTH.map(|branch| self.actions(map, id, branch, to, setting));
            self.plan.events[id] = EventPlan { to, condition, then, otherwise, link: self.plan.events[id].link };
        }
        for port in &mut self.plan.ports {
            port.is_walked &= !port.is_pulled;
        }
    }

    /// Gives the setting of the event's scripts, unless it cannot stand where it does.
    fn place_event(&mut self, map: &Map, id: EventId, event: &Event) -> Option<Setting> {
        let owner = Owner::Event(id);
        let at = self.address(owner.at(Key::At));
        if at.is_none() && !event.at.is_empty() {
            return None;
        }
        if let Some(refusal) = event.on.kind().refusal(map, at.as_ref()) {
            self.error(owner.at(Key::At), refusal);
            return None;
        }
        let port = at.as_ref().and_then(|at| self.plan.schema.port_at(at));
        let record = at.as_ref().and_then(|at| self.plan.schema.locate(at)).map(|(record, _)| record);
        let mut setting = Setting { port, record, ..Setting::default() };
        match (&event.on, port, record) {
            (On::RecordOperationStarted(filter) | On::RecordOperationEnded(filter), Some(port), _) => {
                return Some(Setting { to: self.target_event(id, event, port, filter), ..Setting::default() });
            }
            (On::UserDefinedEventDetected { name }, ..) if name.is_empty() => {
                self.error(owner.at(Key::Name), "a name is needed")
            }
            (On::GroupStarted(group) | On::GroupEnded(group), _, Some(record)) => {
                setting.group = self.group_event(id, event, record, group, setting);
            }
            (On::OnDataChange { suppress_first, fire_at_end, .. }, _, Some(record)) => {
                if let Some(value) = self.compile_required(owner.at(Key::Expression), Purpose::Condition, setting) {
                    let monitor = self.plan.monitors.len();
                    let (suppress_first, fire_at_end) = (*suppress_first, *fire_at_end);
                    self.plan.monitors.push(Monitor { event: id, record, value, suppress_first, fire_at_end });
                    self.plan.records[record].monitors.push(monitor);
                    self.closing_of(record).monitors.push(monitor);
                }
            }
            _ => self.file(id, &event.on, port, record),
        }
        if let Some(port) = port.filter(|port| self.plan.schema.ports[*port].is_source()) {
            self.plan.ports[port].is_walked |= !matches!(event.on, On::ErrorFound | On::RecordRejected { .. });
        }
        Some(setting)
    }

    /// Files an event that has no parameter to compile.
    fn file(&mut self, id: EventId, on: &On, port: Option<PortId>, record: Option<RecordId>) {
        let plan = &mut self.plan;
        let Some(port) = port else {
            match on {
                On::TransformationStarted => plan.moments.started.push(id),
                On::TransformationEnded => plan.moments.ended.push(id),
                On::TransformationStopped => plan.moments.stopped.push(id),
                On::ErrorFound => plan.moments.error_found.push(id),
                _ => {}
            }
            return;
        };
        match on {
            On::SourceStarted => plan.ports[port].started.push(id),
            On::SourceEnded => plan.ports[port].ended.push(id),
            _ => {}
        }
        let records = record.map_or(plan.schema.ports[port].records.clone(), |record| record..record + 1);
        for record in &mut plan.records[records] {
            match on {
                On::RecordStarted => record.started.push(id),
                On::RecordEnded => record.ended.push(id),
                On::SubTreeStarted => record.subtree_started.push(id),
                On::SubTreeEnded => record.subtree_ended.push(id),
                On::ErrorFound => record.error_found.push(id),
                On::RecordRejected { reason } => record.rejected.push((id, *reason)),
                _ => {}
            }
        }
    }

    /// Gives the record that the event is about, if it is about one.
    fn target_event(&mut self, id: EventId, event: &Event, port: PortId, filter: &OperationFilter) -> Option<RecordId> {
        let (place, all) = (Owner::Event(id).at(Key::Record), self.plan.schema.ports[port].records.clone());
        let record = self.target_record(place.clone());
        let records = match record {
            Some(record) if !all.contains(&record) => {
                self.error(place, format!("`{}` is not in this target", filter.record));
                return None;
            }
            Some(record) => record..record + 1,
            None => all,
        };
        for record in &mut self.plan.records[records] {
            let is_before = matches!(event.on, On::RecordOperationStarted(_));
            if is_before { &mut record.before_write } else { &mut record.after_write }.push(id);
        }
        record
    }

    /// What is due after the last record of this type under one parent.
    fn closing_of(&mut self, record: RecordId) -> &mut Closing {
        let info = &self.plan.schema.records[record];
        match info.parent {
            Some(parent) => &mut self.plan.records[parent].closing,
            None => &mut self.plan.ports[info.port].closing,
        }
    }

    fn group_event(
        &mut self,
        id: EventId,
        event: &Event,
        record: RecordId,
        group: &Group,
        setting: Setting,
    ) -> Option<usize> {
        let parts = self.key_parts(id, group, setting)?;
        let events = &self.plan.map.events;
        let has_same_key = |(other, _): &&(EventId, usize)| {
            matches!(&events[*other].on, On::GroupStarted(known) | On::GroupEnded(known)
                if known.fields == group.fields && known.expression == group.expression)
        };
        let own = &self.plan.records[record];
        let key = own
            .group_started
            .iter()
            .chain(&own.group_ended)
            .find(has_same_key)
            .map(|(_, key)| *key)
            .unwrap_or_else(|| self.plan.groups.len());
        if key == self.plan.groups.len() {
            self.plan.groups.push(GroupKey { record, parts, fields: None, must_not_return: false });
            self.plan.records[record].groups.push(key);
            self.closing_of(record).groups.push(key);
        }
        self.plan.groups[key].must_not_return |= !group.runs;
        if matches!(event.on, On::GroupStarted(_)) {
            self.plan.records[record].group_started.push((id, key));
        } else {
            self.plan.records[record].group_ended.push((id, key));
            self.closing_of(record).group_ended.push((id, key));
        }
        Some(key)
    }

    fn key_parts(&mut self, id: EventId, group: &Group, setting: Setting) -> Option<Vec<Script>> {
        let owner = Owner::Event(id);
        let expression = self.compile(owner.at(Key::Expression), Purpose::Condition, setting);
        let fields = group.fields.iter().enumerate().map(|(index, name)| self.key_field(&owner, index, name, setting));
        let fields: Option<Vec<Script>> = fields.collect::<Vec<_>>().into_iter().collect();
        match (expression, group.fields.is_empty()) {
            (Some(expression), true) => return Some(vec![expression]),
            (None, false) => return fields,
            (None, true) => self.error(owner.at(Key::Whole), "a group needs a key: a list of fields, or an expression"),
            (Some(_), false) => {
                self.error(owner.at(Key::Whole), "a group's key is a list of fields or an expression, not both")
            }
        }
        None
    }

    fn key_field(&mut self, owner: &Owner, index: usize, name: &str, setting: Setting) -> Option<Script> {
        let (place, schema) = (owner.at(Key::GroupField(index)), &self.plan.schema);
        let found = names::resolve(schema, setting, &[name], false).map(|meaning| meaning.found);
        let Some((record, Some(field))) =
            found.ok().filter(|(record, _)| Some(schema.records[*record].port) == setting.port)
        else {
            let lineage = setting.record.into_iter().flat_map(|own| schema.lineage(own));
            let known = lineage.flat_map(|record| &schema.layout(record).fields).map(|field| &field.name);
            self.error(place, format!("the record has no field `{name}`{}", did_you_mean(name, known)));
            return None;
        };
        let subject = Subject::Node(schema.field_path(slot(record, field)));
        self.note_use(&place, 0..name.len(), 0..name.len(), Spelling::Plain, subject);
        Some(Script { program: Program::Expression(Expr::Input(slot(record, field))), place })
    }
}

impl super::Checked {
    /// The map checked again together with more conditions, each with the names of its place.
    pub(in crate::engine) fn with_conditions<'t>(
        &self,
        conditions: impl Iterator<Item = (crate::map::Place, &'t str)>,
    ) -> (Self, Vec<crate::engine::plan::Script>) {
        super::check_with(self.map(), |checker| {
            let compile = |(place, text)| {
                let setting = self.settings_at(&place)[0];
                checker.compile_text(&place, text, Purpose::Condition, setting)
            };
            conditions.map(compile).collect()
        })
    }
}
