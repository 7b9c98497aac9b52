//! Group events and `OnDataChange`: what changed from one record to the next.

use smallvec::SmallVec;

use super::keys::KeyLog;
use super::{Flow, Presence, Run};
use crate::engine::Failure;
use crate::engine::input::Instance;
use crate::engine::plan::{Closing, EventId, Plan, RecordPlan};
use crate::engine::schema::RecordId;
use crate::script::Interrupt;
use crate::value::Value;

#[derive(Default)]
pub(super) struct Group {
    pub is_open: bool,
    pub key: Vec<Value>,
    pub first: Instance,
    /// The key of the record in hand, where it differs.
    next_key: Vec<Value>,
    has_changed: bool,
    /// While its `GroupEnded` events fire: the ordinal of its last record.
    pub last: Option<u64>,
    log: KeyLog,
}

pub(super) struct Groups {
    pub by_key: Vec<Group>,
    /// The last value of each monitor.
    pub monitored: Vec<Option<Value>>,
    /// For each record type: the last one that counted in groups.
    previous: Vec<Instance>,
}

/// The groups without their logs, which pass over a record that is visited again.
pub(super) struct GroupsState(Groups);

impl Groups {
    pub fn new(plan: &Plan) -> Self {
        let by_key = plan.groups.iter().map(|_| Group::default()).collect();
        Self {
            by_key,
            monitored: vec![None; plan.monitors.len()],
            previous: vec![Instance::default(); plan.records.len()],
        }
    }

    pub fn state(&self) -> GroupsState {
        let copy = |own: &Group| Group {
            is_open: own.is_open,
            key: own.key.clone(),
            first: own.first.clone(),
            next_key: own.next_key.clone(),
            has_changed: own.has_changed,
            last: own.last,
            log: KeyLog::default(),
        };
        let by_key = self.by_key.iter().map(copy).collect();
        GroupsState(Self { by_key, monitored: self.monitored.clone(), previous: self.previous.clone() })
    }

    pub fn restore(&mut self, GroupsState(mut state): GroupsState) {
        state.by_key.iter_mut().zip(&mut self.by_key).for_each(|(old, own)| std::mem::swap(&mut old.log, &mut own.log));
        *self = state;
    }

    /// Groups lie within one parent, so each parent starts afresh.
    pub fn reset(&mut self, closing: &Closing) {
        for &key in &closing.groups {
            self.by_key[key].is_open = false;
            self.by_key[key].log.clear();
        }
        closing.monitors.iter().for_each(|monitor| self.monitored[*monitor] = None);
    }
}

/// Whether two values are the same key. Values that cannot be compared differ.
#[inline(always)]
pub(super) fn same_key(a: &Value, b: &Value) -> bool {
    match b {
        Value::Integer(b) if let Value::Integer(a) = a => a == b,
        Value::Text(b) if let Value::Text(a) = a => *a == *b,
        _ => a.equals(b).unwrap_or(false),
    }
}

impl Run<'_> {
    /// Whether the open record's fields show at a glance that it stays in a group.
    #[inline(always)]
    fn stays_in(&self, key: usize, values: &[Value]) -> bool {
        let group = &self.groups.by_key[key];
        match (self.plan.groups[key].fields.as_deref(), &group.key[..]) {
            _ if !group.is_open => false,
            (Some([field]), [own]) => same_key(&values[*field], own),
            (Some(fields), own) => fields.iter().zip(own).all(|(field, own)| same_key(&values[*field], own)),
            (None, _) => false,
        }
    }

    /// Evaluates a group's key for the open record, and says whether it differs from the open group's.
    #[inline]
    fn key_differs(&mut self, key: usize) -> Flow<bool> {
        let own = &self.plan.groups[key];
        Value::truncate_all(&mut self.groups.by_key[key].next_key, 0);
        match own.fields.as_ref().filter(|_| !self.is_watched()) {
            Some(fields) => {
                let values = self.seen[own.record].instance.values();
                for field in fields {
                    Value::push_nulls(&mut self.groups.by_key[key].next_key, 1)[0].fill_with_copy(&values[*field]);
                }
            }
            None => {
                for part in &own.parts {
                    let value = self.value(part)?;
                    self.groups.by_key[key].next_key.push(value);
                }
            }
        }
        let group = &self.groups.by_key[key];
        Ok(!group.is_open || !group.key.iter().zip(&group.next_key).all(|(a, b)| same_key(a, b)))
    }

    /// Step 1 of a visit. Says whether any key has changed.
    #[inline(always)]
    pub(super) fn end_groups(&mut self, record: RecordId, own: &RecordPlan) -> Flow<bool> {
        let (values, mut has_changed) = (self.seen[record].instance.values(), false);
        if !own.groups.iter().all(|key| self.stays_in(*key, values)) {
            self.end_changed_groups(own, &mut has_changed)?;
        }
        if !has_changed {
            self.remember(record);
        }
        Ok(has_changed)
    }

    #[inline(never)]
    fn end_changed_groups(&mut self, own: &RecordPlan, has_changed: &mut bool) -> Flow {
        for &key in &own.groups {
            let differs = self.key_differs(key).map_err(|interrupt| self.fatal(interrupt))?;
            self.groups.by_key[key].has_changed = differs;
            *has_changed |= differs;
        }
        if *has_changed {
            self.fire_group_ends(&own.group_ended, |group| group.has_changed)?;
            for &key in &own.groups {
                let group = &mut self.groups.by_key[key];
                group.is_open &= !group.has_changed;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn remember(&mut self, record: RecordId) {
        let current = &self.seen[record].instance;
        self.groups.previous[record].move_to(&current.batch, current.index, current.position);
    }

    /// Step 2 of a visit.
    #[inline(never)]
    pub(super) fn start_groups(&mut self, record: RecordId, own: &RecordPlan) -> Flow {
        let plan = self.plan;
        self.remember(record);
        for &key in &own.groups {
            let (group, current) = (&mut self.groups.by_key[key], &self.seen[record].instance);
            if !group.has_changed {
                continue;
            }
            std::mem::swap(&mut group.key, &mut group.next_key);
            group.is_open = true;
            group.first.move_to(&current.batch, current.index, current.position);
            if plan.groups[key].must_not_return {
                let logged = group.log.add(&group.key, &group.next_key, current);
                logged.map_err(|failure| self.key_came_back(key, failure))?;
            }
        }
        let mut broken = SmallVec::new();
        for &(event, key) in &own.group_started {
            if self.groups.by_key[key].has_changed {
                match self.fire_unless_broken(event, &mut broken) {
                    Err(interrupt @ Interrupt::Error(_)) => return Err(self.fatal(interrupt)),
                    other => other?,
                }
            }
        }
        Ok(())
    }

    fn key_came_back(&mut self, key: usize, failure: Failure) -> Interrupt {
        self.fail(Failure { place: self.plan.groups[key].parts.first().map(|part| part.place.clone()), ..failure })
    }

    /// Runs `fire` with the previous record of a type as the one seen.
    fn seeing_previous(&mut self, record: RecordId, fire: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let presence = std::mem::replace(&mut self.seen[record].presence, Presence::Open);
        std::mem::swap(&mut self.seen[record].instance, &mut self.groups.previous[record]);
        let visited = self.visited.replace(record);
        let result = fire(self).or_else(|interrupt| self.outside_record(interrupt));
        self.visited = visited;
        std::mem::swap(&mut self.seen[record].instance, &mut self.groups.previous[record]);
        self.seen[record].presence = presence;
        result
    }

    fn fire_group_ends(&mut self, events: &[(EventId, usize)], is_due: impl Fn(&Group) -> bool) -> Flow {
        let mut broken = SmallVec::new();
        for &(event, key) in events {
            let group = &mut self.groups.by_key[key];
            if group.is_open && is_due(group) {
                let record = self.plan.groups[key].record;
                group.last = Some(self.groups.previous[record].ordinal());
                let result = self.seeing_previous(record, |run| run.fire_unless_broken(event, &mut broken));
                self.groups.by_key[key].last = None;
                result?;
            }
        }
        Ok(())
    }

    /// Step 3 of a visit.
    pub(super) fn watch_changes(&mut self, record: RecordId) -> Flow {
        let (plan, mut broken) = (self.plan, SmallVec::new());
        if plan.records[record].groups.is_empty() {
            self.remember(record);
        }
        for &index in &plan.records[record].monitors {
            let monitor = &plan.monitors[index];
            let value = self.value(&monitor.value)?;
            let last = &mut self.groups.monitored[index];
            if last.as_ref().is_none_or(|last| !same_key(last, &value))
                && (last.replace(value).is_some() || !monitor.suppress_first)
            {
                self.fire_unless_broken(monitor.event, &mut broken)?;
            }
        }
        Ok(())
    }

    /// Fires what is due after the last of a parent's children.
    pub(super) fn close_children(&mut self, closing: &Closing) -> Flow {
        self.fire_group_ends(&closing.group_ended, |_| true)?;
        for &key in &closing.groups {
            self.groups.by_key[key].is_open = false;
            self.groups.by_key[key].log.finish().map_err(|failure| self.key_came_back(key, failure))?;
        }
        let mut broken = SmallVec::new();
        for &index in &closing.monitors {
            let monitor = &self.plan.monitors[index];
            if monitor.fire_at_end && self.groups.monitored[index].is_some() {
                self.seeing_previous(monitor.record, |run| run.fire_unless_broken(monitor.event, &mut broken))?;
            }
        }
        Ok(())
    }
}
