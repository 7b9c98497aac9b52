//! Reads source records that are not open: ahead, behind, or in another port.

use std::ops::ControlFlow;

use super::{Flow, Presence, Run, Seen};
use crate::engine::input::{Cursor, Instance};
use crate::engine::schema::{PortId, RecordId};
use crate::formats::Node;
use crate::script::Interrupt;
use crate::value::{ErrorCode, ValueError};

pub(super) type Visitor<'v, 'a> = &'v mut dyn FnMut(&mut Run<'a>, RecordId, &Instance) -> Flow<ControlFlow<()>>;

/// The records that a search ranges over. What was found in one holds for as long as it is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// With the version of a Memory target's content.
    Port(u64),
    /// Beneath an open record, with its ordinal.
    Beneath(RecordId, u64),
    /// The open group of a key, from the record with this ordinal up to that one if it has ended.
    Group(usize, u64, Option<u64>),
}

/// The one record of a type in a scope.
#[derive(Clone)]
pub(super) struct Single {
    scope: Scope,
    found: Option<Instance>,
}

impl<'a> Run<'a> {
    /// Beneath the nearest open ancestor of `record`, or else the whole port.
    pub(super) fn scope_of(&self, record: RecordId) -> Scope {
        let open = self.plan.schema.lineage(record).skip(1).find(|above| self.seen[*above].presence == Presence::Open);
        let whole = || Scope::Port(self.ports[self.plan.schema.records[record].port].memory.version);
        open.map_or_else(whole, |above| Scope::Beneath(above, self.seen[above].instance.ordinal()))
    }

    /// The record of a type that a field is read from, by the rules for reading fields.
    pub(super) fn instance_of(&mut self, record: RecordId) -> Flow<Option<&Instance>> {
        if self.seen[record].presence != Presence::Absent {
            return Ok(Some(&self.seen[record].instance));
        }
        let scope = self.scope_of(record);
        if self.singles[record].as_ref().is_none_or(|single| single.scope != scope) {
            if self.find_plainly(scope, record) {
                return Ok(self.singles[record].as_ref().and_then(|single| single.found.as_ref()));
            }
            let (mut found, mut has_several) = (None, false);
            self.scan(scope, record, &mut |_, _, instance| {
                has_several = found.replace(instance.clone()).is_some();
                Ok(if has_several { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
            if has_several {
                let name = &self.plan.schema.layout(record).name;
                let message = format!(
                    "there are several {name} records here; say which with First(..), or take them all with Sum(..)"
                );
                return Err(ValueError::new(ErrorCode::BadArgument, message).into());
            }
            self.singles[record] = Some(Single { scope, found });
        }
        Ok(self.singles[record].as_ref().and_then(|single| single.found.as_ref()))
    }

    /// Notes the one record of a type in a scope, or that there is none, without opening any. False where that takes
    /// a scan: the scope is not a whole tree, some record of it may be bad, or there are several.
    #[inline]
    fn find_plainly(&mut self, scope: Scope, record: RecordId) -> bool {
        let (plan, Scope::Beneath(above, _)) = (self.plan, scope) else { return false };
        let Instance { batch, index, .. } = &self.seen[above].instance;
        let beneath = index + 1..batch.nodes[*index].end as usize;
        let Some(nodes) = batch.nodes.get(beneath.clone()) else { return false };
        let mut between = plan.schema.lineage(record).take_while(|own| *own != above);
        if !batch.faults_in(beneath.clone()).is_empty() || between.any(|own| plan.records[own].checks_required) {
            return false;
        }
        let number = (record - plan.schema.ports[plan.schema.records[record].port].records.start) as u32;
        let mut matches = beneath.zip(nodes).filter(|(_, node)| node.record == number);
        let (at, None) = (matches.next(), matches.next()) else { return false };
        let single = self.singles[record].get_or_insert(Single { scope, found: None });
        single.scope = scope;
        match at {
            Some((at, _)) => {
                single.found.get_or_insert_with(|| self.seen[above].instance.clone()).move_to(batch, at, 1)
            }
            None => single.found = None,
        }
        true
    }

    /// Hands `visit` each record from the one at `start` on, in document order, for as long as they lie at least
    /// `depth` deep. It reads past the batch only where it must.
    fn each_from(
        &mut self,
        port: PortId,
        start: Option<(&Instance, usize)>,
        depth: usize,
        visit: Visitor<'_, 'a>,
    ) -> Flow {
        let (plan, opener) = (self.plan, self.opener(port));
        let first_record = plan.schema.ports[port].records.start;
        let mut take = |run: &mut Self, instance: &Instance| {
            let record = first_record + instance.node().record as usize;
            Ok::<_, Interrupt>(
                plan.schema.records[record].depth >= depth && visit(run, record, instance)?.is_continue(),
            )
        };
        let mut instance = start.map(|(start, _)| start.clone()).unwrap_or_default();
        let cursor = match start {
            Some((start, skipped)) => {
                for index in start.index + skipped..start.batch.nodes.len() {
                    instance.move_to(&start.batch, index, 0);
                    if !take(self, &instance)? {
                        return Ok(());
                    }
                }
                let is_closed = skipped > 0 && start.node().end != Node::CONTINUES;
                if is_closed || plan.schema.ports[port].is_memory {
                    return Ok(());
                }
                self.ports[port].source.seek(opener, start.batch.first_ordinal + start.batch.nodes.len() as u64)
            }
            None if plan.schema.ports[port].is_memory => self.view_memory(port),
            None => self.ports[port].source.reread(opener),
        };
        let mut cursor: Cursor = cursor.map_err(|failure| self.fail(failure))?;
        while cursor.has_next().map_err(|failure| self.fail(failure))? {
            if self.control.is_cancelled() {
                return Err(Interrupt::Cancelled);
            }
            instance.move_to(&cursor.batch, cursor.next, 0);
            if !take(self, &instance)? {
                break;
            }
            cursor.next += 1;
        }
        self.has_read_in_part |= cursor.ordinal() >= cursor.limit;
        if start.is_some() {
            self.ports[port].source.hand_back(cursor);
        }
        Ok(())
    }

    /// Hands `visit` a record and then each of its descendants, good or bad.
    pub(super) fn each_in_tree(&mut self, record: RecordId, instance: &Instance, visit: Visitor<'_, 'a>) -> Flow {
        let info = &self.plan.schema.records[record];
        if visit(self, record, instance)?.is_break() || info.children.is_empty() {
            return Ok(());
        }
        self.each_from(info.port, Some((instance, 1)), info.depth + 1, visit)
    }

    /// Opens each good record of a type in a scope, with its ancestors, and calls `visit`.
    pub(super) fn scan(&mut self, scope: Scope, wanted: RecordId, visit: Visitor<'_, 'a>) -> Flow {
        let schema = &self.plan.schema;
        let (start, depth) = match scope {
            Scope::Port(_) => (None, 0),
            Scope::Beneath(above, _) => (Some((self.seen[above].instance.clone(), 1)), schema.records[above].depth + 1),
            Scope::Group(key, ..) => {
                (Some((self.groups.by_key[key].first.clone(), 0)), schema.records[self.plan.groups[key].record].depth)
            }
        };
        // What the scan opens or hides is put back afterwards.
        let above = schema.lineage(wanted).skip(1).filter(|record| schema.records[*record].depth >= depth);
        let touched = above.chain(wanted..schema.records[wanted].end);
        let saved: Vec<(RecordId, Seen)> = touched.map(|record| (record, self.seen[record].clone())).collect();
        for (record, _) in &saved {
            (self.seen[*record].presence, self.seen[*record].instance.position) = (Presence::Absent, 0);
        }
        if let (Scope::Group(key, ..), Some((first, _))) = (scope, &start) {
            self.seen[self.plan.groups[key].record].instance.position = first.position - 1;
        }
        let (mut bad_depth, start) = (usize::MAX, start.as_ref().map(|(instance, skipped)| (instance, *skipped)));
        let result = self.each_from(schema.records[wanted].port, start, depth, &mut |run, record, instance| {
            let info = &schema.records[record];
            if info.depth > bad_depth || !schema.contains(record, wanted) {
                return Ok(ControlFlow::Continue(()));
            }
            let seen = &mut run.seen[record];
            seen.instance.move_to(&instance.batch, instance.index, seen.instance.position + 1);
            seen.presence = Presence::Open;
            info.children.iter().filter(|child| schema.contains(**child, wanted)).for_each(|child| {
                (run.seen[*child].presence, run.seen[*child].instance.position) = (Presence::Absent, 0);
            });
            bad_depth = if run.is_bad(record, instance)? { info.depth } else { usize::MAX };
            match scope {
                _ if bad_depth == info.depth => Ok(ControlFlow::Continue(())),
                Scope::Group(key, _, last)
                    if record == run.plan.groups[key].record && !run.is_in_group(key, instance, last)? =>
                {
                    Ok(ControlFlow::Break(()))
                }
                _ if record == wanted => visit(run, record, instance),
                _ => Ok(ControlFlow::Continue(())),
            }
        });
        saved.into_iter().for_each(|(record, seen)| self.seen[record] = seen);
        result
    }

    /// Whether a walk rejects this record for its data. One that nothing would handle fails the run.
    pub(super) fn is_bad(&mut self, record: RecordId, instance: &Instance) -> Flow<bool> {
        if self.ports[self.plan.schema.records[record].port].absent.contains(instance.ordinal()) {
            return Ok(true);
        }
        if !self.may_have_defect(record, instance) {
            return Ok(false);
        }
        match self.defect(record, instance)? {
            Some(defect) if self.plan.records[defect.record].victim.is_none() => Err(self.fail(defect.failure)),
            defect => Ok(defect.is_some()),
        }
    }

    fn is_in_group(&mut self, key: usize, instance: &Instance, last: Option<u64>) -> Flow<bool> {
        if let Some(last) = last {
            return Ok(instance.ordinal() <= last);
        }
        for (index, part) in self.plan.groups[key].parts.iter().enumerate() {
            if !super::groups::same_key(&self.value(part)?, &self.groups.by_key[key].key[index]) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
