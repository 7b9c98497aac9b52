//! What is wrong with records as they were read: bad values, and required records that are missing.

use std::ops::ControlFlow;

use super::errors::Trouble;
use super::{Flow, Presence, Run};
use crate::engine::Failure;
use crate::engine::input::Instance;
use crate::engine::schema::{PortId, RecordId, slot};
use crate::map::{Key, Owner};
use crate::value::{ErrorCode, ValueError};

/// What is wrong with a record as it was read.
pub(super) struct Defect {
    pub record: RecordId,
    /// It, and its ancestors beneath the record that was examined.
    lineage: Vec<(RecordId, Instance)>,
    error: ValueError,
    pub failure: Failure,
}

impl Run<'_> {
    /// The first bad value or missing record that rejects this instance, or that fails the run here.
    pub(super) fn defect(&mut self, record: RecordId, instance: &Instance) -> Flow<Option<Defect>> {
        let plan = self.plan;
        let own = &plan.records[record];
        // A missing record belongs to the outermost repeating one, and so to that one's victim.
        let takes =
            |failing: RecordId| plan.records[failing].victim.map_or(failing == record, |victim| victim == record);
        if !own.catches_errors && !own.checks_required {
            return Ok(self.bad_value(&[(record, instance.clone())]).filter(|_| takes(record)));
        }
        let (mut open, mut found) = (Vec::<(RecordId, Instance)>::new(), None);
        let mut counts = vec![0_u64; plan.schema.records[record].end - record];
        let missing = |open: &[(RecordId, Instance)], counts: &[u64]| {
            let ((parent, instance), outermost) = (open.last()?, plan.schema.outermost_repeating(open.last()?.0)?);
            let lacks = |child: &&RecordId| plan.schema.layout(**child).required && counts[**child - record] == 0;
            let child = *plan.schema.records[*parent].children.iter().find(lacks).filter(|_| takes(outermost))?;
            let [parent, name] = [*parent, child].map(|record| &plan.schema.layout(record).name);
            let error =
                ValueError::new(ErrorCode::MissingRecord, format!("this {parent} has no {name}, which is required"));
            let place = Some(Owner::Node(plan.schema.records[child].path.clone()).at(Key::Whole));
            let failure = Failure { message: format!("{}: {error}", instance.place()), place };
            Some(Defect { record: outermost, lineage: open.to_vec(), error, failure })
        };
        let close_down_to = |open: &mut Vec<(RecordId, Instance)>, counts: &[u64], kept: usize| {
            (kept..open.len()).rev().find_map(|last| missing(&open[..=last], counts)).or_else(|| {
                open.truncate(kept);
                None
            })
        };
        self.each_in_tree(record, instance, &mut |run, below, instance| {
            found =
                close_down_to(&mut open, &counts, plan.schema.records[below].depth - plan.schema.records[record].depth);
            counts[below - record] += 1;
            plan.schema.records[below].children.iter().for_each(|child| counts[child - record] = 0);
            open.push((below, instance.clone()));
            found = found.take().or_else(|| run.bad_value(&open).filter(|_| takes(below)));
            Ok(if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(found.or_else(|| close_down_to(&mut open, &counts, 0)))
    }

    /// The first fault of the last record of `lineage`.
    fn bad_value(&self, lineage: &[(RecordId, Instance)]) -> Option<Defect> {
        let (record, instance) = lineage.last()?;
        let fault = instance.batch.faults_in(instance.index..instance.index + 1).first()?;
        let schema = &self.plan.schema;
        let field = fault.field.map(|field| slot(*record, field));
        let name = field.map(|field| format!(", field {}", schema.field(field).name)).unwrap_or_default();
        let path = field.map_or_else(|| schema.records[*record].path.clone(), |field| schema.field_path(field));
        let failure = Failure {
            message: format!("{}{name}: {}", instance.places(), fault.error),
            place: Some(Owner::Node(path).at(Key::Whole)),
        };
        Some(Defect { record: *record, lineage: lineage.to_vec(), error: fault.error.clone(), failure })
    }

    /// Whether an instance may have a defect. It spares most records the search.
    #[inline]
    pub(super) fn may_have_defect(&self, record: RecordId, instance: &Instance) -> bool {
        let (own, end) = (&self.plan.records[record], instance.node().end);
        let searches_beneath = own.catches_errors && end == crate::formats::Node::CONTINUES;
        own.checks_required || searches_beneath || !instance.batch.faults_in(instance.index..end as usize).is_empty()
    }

    /// Raises the error of an open record that is bad, before any of its events.
    pub(super) fn raise_defect(&mut self, record: RecordId) -> Flow {
        if !self.may_have_defect(record, &self.seen[record].instance) {
            return Ok(());
        }
        let Some(Defect { record, lineage, error, failure }) =
            self.defect(record, &self.seen[record].instance.clone())?
        else {
            return Ok(());
        };
        for (below, instance) in lineage.into_iter().skip(1) {
            self.seen[below] = super::Seen { presence: Presence::Open, instance };
        }
        self.trouble = Some(Trouble { record, error: error.clone(), failure });
        Err(error.into())
    }

    /// Fails where a required record has not come, and no repeating record is above it to take the error.
    pub(super) fn require(&mut self, mut records: impl Iterator<Item = RecordId>, port: PortId) -> Flow {
        let schema = &self.plan.schema;
        let Some(missing) =
            records.find(|record| schema.layout(*record).required && self.seen[*record].instance.position == 0)
        else {
            return Ok(());
        };
        let message =
            format!("the source {} has no {}, which is required", schema.ports[port].name, schema.layout(missing).name);
        Err(self
            .fail(Failure { message, place: Some(Owner::Node(schema.records[missing].path.clone()).at(Key::Whole)) }))
    }
}
