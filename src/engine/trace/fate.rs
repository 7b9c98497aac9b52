//! What became of one record of a source.

use super::Trace;
use super::explain::{Evaluated, Fact, Spot};
use super::log::{Evaluation, Kind, Noted, Reading};
use crate::engine::input::Instance;
use crate::engine::plan::Step;
use crate::engine::schema::{PortId, RecordId};
use crate::formats::Spring;

pub(super) const WITHHELD: &str = "It is left out with a record that goes to a rejects file.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Something was written for it, or from its fields.
    Written,
    /// It went into an aggregate, and no more.
    Aggregated,
    Rejected,
    Discarded,
    Unused,
}

#[derive(Clone, Debug)]
pub struct Fate {
    pub verdict: Verdict,
    /// A sentence that says where, or why.
    pub reason: String,
    pub spot: Spot,
    /// Its visit.
    pub visit: Option<u64>,
    /// The events, writes and errors of its visits, and the other steps that read it.
    pub steps: Vec<u64>,
    /// The conditions and expressions of blocks that were evaluated for it.
    pub in_blocks: Vec<Fact>,
}

impl Trace {
    /// `None` where the sample has no such record.
    pub fn fate(&self, source: PortId, ordinal: u64) -> Option<Fate> {
        let (schema, instance) = (&self.plan.schema, self.held_record(source, ordinal)?);
        let record = schema.ports[source].records.start + instance.node().record as usize;
        // A block's record is followed as itself, and a source's into whatever is made from it.
        let is_it = |own: RecordId, other: &Instance| {
            let (port, mut is_made_of_it) = (schema.records[own].port, false);
            other.each_spring(port, |spring: Spring| {
                is_made_of_it |= (spring.port(), spring.ordinal()) == (source, ordinal)
            });
            is_made_of_it || (port, other.ordinal()) == (source, ordinal)
        };
        let is_visit =
            |visited: &Option<(RecordId, Instance)>| visited.as_ref().is_some_and(|(own, other)| is_it(*own, other));
        let mut searched = foldhash::HashMap::default();
        let mut reads = |evaluation: &Evaluation| {
            evaluation.readings.iter().any(|reading| match reading {
                Reading::Input(slot, other) => other.as_ref().is_some_and(|other| is_it(slot.record as usize, other)),
                Reading::Site(call) => {
                    call.shares.as_ref().zip(self.scanned_at(call.site)).is_some_and(|(shares, scan)| {
                        let find = || {
                            shares
                                .listed
                                .iter()
                                .find(|share| is_it(scan.record, &share.instance))
                                .map(|share| share.key.clone())
                        };
                        let key = searched.entry(std::sync::Arc::as_ptr(shares)).or_insert_with(find);
                        key.as_ref()
                            .is_some_and(|key| call.arguments.last().is_none_or(|own| own.equals(key).unwrap_or(false)))
                    })
                }
            })
        };
        let own: Vec<&Noted> = self
            .log
            .steps
            .iter()
            .filter(|step| {
                is_visit(&step.visited) || self.evaluations_of(step).any(|index| reads(&self.log.evaluations[index]))
            })
            .collect();
        let (visits, visit) = (
            || own.iter().filter(|step| is_visit(&step.visited)),
            own.iter().find(|step| matches!(step.kind, Kind::Read)),
        );
        let feeds = |step: &Noted| match self.action_of(step) {
            Some(Step::Aggregate(feeding)) if !step.is_undone => Some(self.plan.feedings[*feeding].record),
            _ => None,
        };
        let writes = |step: &Noted| {
            self.writing_of(step).map(|own| own.record).filter(|own| self.writes(step, *own) && !step.is_undone)
        };
        let named = |of: &dyn Fn(&Noted) -> Option<RecordId>| {
            let records: indexmap::IndexSet<RecordId> = own.iter().filter_map(|step| of(step)).collect();
            let addresses: Vec<&str> = records.iter().map(|record| schema.records[*record].address.as_str()).collect();
            (!addresses.is_empty()).then(|| addresses.join(", "))
        };
        let ending = visits().find_map(|step| match &step.kind {
            Kind::Rejected(rejection) => {
                Some((Verdict::Rejected, format!("Code {}: {}", rejection.code, rejection.reason)))
            }
            Kind::Failed(failure) => Some((Verdict::Rejected, format!("The run fails at it: {failure}"))),
            Kind::Discarded => Some((Verdict::Discarded, "An action or a script discards it.".into())),
            _ => None,
        });
        let parent = || self.fate(source, self.relative(schema.records[record].parent?, &instance)?.ordinal());
        let with_parent = || {
            let parent = parent().filter(|own| matches!(own.verdict, Verdict::Rejected | Verdict::Discarded))?;
            Some((
                parent.verdict,
                format!("With the record above it, on line {}. {}", parent.spot.line?, parent.reason),
            ))
        };
        let notes = self.block_notes.iter().enumerate().filter(|(_, note)| is_visit(&note.visited));
        let mut places = foldhash::HashSet::default();
        let in_blocks: Vec<Fact> = notes
            .filter(|(_, note)| places.insert(&note.script.place))
            .map(|(index, _)| self.result(Evaluated::InBlock(index)))
            .collect();
        let has_event = visits().any(|step| matches!(step.kind, Kind::Event(_)));
        let is_withheld = visits().any(|step| matches!(step.kind, Kind::Withheld));
        let (verdict, reason) = ending
            .or_else(|| named(&writes).map(|records| (Verdict::Written, format!("To {records}."))))
            .or_else(with_parent)
            .or_else(|| named(&feeds).map(|records| (Verdict::Aggregated, format!("Into {records}."))))
            .or_else(|| is_withheld.then(|| (Verdict::Discarded, WITHHELD.into())))
            .unwrap_or_else(|| (Verdict::Unused, self.why_unused(record, has_event, visit.is_some())));
        let is_telling = |step: &&&Noted| match &step.kind {
            Kind::Read => false,
            Kind::Action { .. } => !matches!(self.action_of(step), Some(Step::Output { .. })),
            Kind::Script(place) => place.owner.event().is_none(),
            _ => true,
        };
        let steps = own.iter().filter(is_telling).map(|step| step.number).collect();
        Some(Fate {
            verdict,
            reason,
            spot: self.spot(record, &instance),
            visit: visit.map(|step| step.number),
            steps,
            in_blocks,
        })
    }

    fn scanned_at(&self, site: usize) -> Option<&crate::engine::plan::ScanAggregate> {
        if let crate::engine::plan::Site::Scan(scan) = self.plan.sites[site] {
            Some(&self.plan.scans[scan])
        } else {
            None
        }
    }

    fn why_unused(&self, record: RecordId, has_event: bool, was_visited: bool) -> String {
        let (plan, port) = (&self.plan, self.plan.schema.records[record].port);
        let mut dictionaries = plan.dictionaries.iter().zip(&plan.map.dictionaries);
        let dictionary = dictionaries.find(|(own, _)| own.source.as_ref().is_some_and(|own| own.0 == record));
        let feeds_block = plan.ports.iter().flat_map(|own| &own.block).any(|block| block.reads.contains(&port));
        match dictionary {
            _ if has_event => "Its events fire, but none of them writes or aggregates anything.".into(),
            Some((_, dictionary)) => {
                format!("It is an entry of the dictionary {}, and is not written itself.", dictionary.name)
            }
            _ if self.is_cut && !was_visited => "The trace is cut before it gets to this record.".into(),
            _ if feeds_block => "No record that a block makes from it is written.".into(),
            _ if was_visited => "No event fires for it, and no dataset writes it.".into(),
            _ => "The run does not get to it: nothing walks its source, or the run ends before it.".into(),
        }
    }
}
