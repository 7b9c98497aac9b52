//! A flat join and a `SplitWay` with `all` make several records of one. If one of them puts it in a rejects file, none
//! may be written, or running that file again would repeat them.
//!
//! The others may have been written long before. So the run then starts over, and withholds them. The records that
//! were rejected are visited again, for their handlers' sake.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::HashSet;

use crate::engine::input::Source;
use crate::engine::plan::Plan;
use crate::engine::run::{Flow, Nowhere, Run};
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Control, Failure, Outcome, Rejection, Setup};
use crate::formats::Spring;
use crate::map::Op;
use crate::script::Interrupt;

/// Withholding records can make others fail, though hardly without end.
const MOST_ATTEMPTS: usize = 10;

/// A block's record and its ancestors, from the top, by what each is made from. It is the same in every attempt.
type Identity = Vec<(RecordId, Vec<Spring>)>;

/// One go at a run, with what the ones before it have found.
#[derive(Default)]
pub(in crate::engine) struct Attempt {
    number: usize,
    /// A pipe can be read only once.
    sources: Vec<Source>,
    withheld: HashSet<Spring>,
    /// The records that the last attempt rejected.
    culprits: BTreeMap<Identity, Culprit>,
    /// The rejections that did not come again, such as that of a key that only a withheld record had taken.
    unrepeated: Vec<Rejection>,
    pub found: Vec<(Identity, Culprit)>,
    /// The discard that is on its way up is one of `withhold`.
    pub is_withholding: bool,
}

#[derive(Clone)]
pub(in crate::engine) struct Culprit {
    springs: Vec<Spring>,
    rejection: Rejection,
}

impl Attempt {
    #[inline]
    pub fn withholds(&self) -> bool {
        self.number > 0
    }

    /// Makes one attempt after another, until one is the last.
    pub fn repeat<T>(mut make: impl FnMut(Self) -> ControlFlow<T, Self>) -> T {
        let mut attempt = Self::default();
        loop {
            match make(attempt) {
                ControlFlow::Break(result) => return result,
                ControlFlow::Continue(next) => attempt = next,
            }
        }
    }

    /// The last attempt, for runs that may end early and so cannot tell whether they must start over.
    pub fn last(plan: &Arc<Plan>, setup: &Setup, control: &Control, prepare: impl Fn(&mut Run<'_>)) -> Self {
        if !plan.may_start_over() {
            return Self::default();
        }
        Self::repeat(|attempt| {
            let (this, mut listener, mut drain) = (attempt.again(), (), Nowhere);
            let mut run = Run::new(plan, setup, control, &mut listener, &mut drain);
            run.begin(attempt);
            prepare(&mut run);
            let mut outcome = run.execute();
            run.next_attempt(&mut outcome).map_or(ControlFlow::Break(this), ControlFlow::Continue)
        })
    }

    /// The same attempt, for a run that opens the sources anew.
    pub fn again(&self) -> Self {
        Self {
            number: self.number,
            withheld: self.withheld.clone(),
            culprits: self.culprits.clone(),
            unrepeated: self.unrepeated.clone(),
            ..Self::default()
        }
    }
}

impl Plan {
    /// Whether several records of a port, or of it and its fellow ways, may stand for one of a source.
    pub(in crate::engine::run) fn is_multiplied(&self, port: PortId) -> bool {
        self.ports[port].block.as_ref().is_some_and(|block| {
            let multiplies = match &self.map.blocks[block.block].op {
                Op::MergeJoin(join) | Op::LoopJoin(join) => join.flat,
                Op::SplitWay { all, .. } => *all,
                _ => false,
            };
            multiplies || block.inputs.iter().any(|input| self.is_multiplied(*input))
        })
    }

    fn may_start_over(&self) -> bool {
        self.map.sources.iter().any(|source| !source.rejects.is_empty())
            && self.block_order.iter().any(|port| self.is_multiplied(*port))
    }
}

impl Run<'_> {
    pub(in crate::engine) fn begin(&mut self, mut attempt: Attempt) {
        self.ports.iter_mut().zip(attempt.sources.drain(..)).for_each(|(port, source)| port.source = source);
        attempt.withheld.iter().for_each(|spring| self.ports[spring.port()].fates.rejected.insert(spring.ordinal()));
        self.attempt = attempt;
    }

    fn identity(&self, record: RecordId) -> Identity {
        let springs = |record: RecordId| {
            let instance = &self.seen[record].instance;
            (record, instance.batch.provenance.of(instance.index).to_vec())
        };
        let mut identity: Identity = self.plan.schema.lineage(record).map(springs).collect();
        identity.reverse();
        identity
    }

    /// The open record, of a port that is multiplied, is rejected.
    pub(in crate::engine::run) fn note_culprit(&mut self, record: RecordId, rejection: Rejection) -> Flow {
        let mut springs = self.springs_in_tree(record)?;
        springs.retain(|spring| !self.plan.port(spring.port()).rejects.is_empty());
        if !springs.is_empty() {
            self.attempt.found.push((self.identity(record), Culprit { springs, rejection }));
        }
        Ok(())
    }

    /// Discards the open record if all that it stands for is in a rejects file through another.
    #[cold]
    pub(in crate::engine::run) fn withhold(&mut self, record: RecordId) -> Flow {
        let instance = &self.seen[record].instance;
        let first = instance.batch.provenance.of(instance.index).first();
        if !first.is_some_and(|first| self.attempt.withheld.contains(first))
            || !self.plan.is_multiplied(self.plan.schema.records[record].port)
        {
            return Ok(());
        }
        let (own, culprits) = (self.identity(record), &self.attempt.culprits);
        let is_within_culprit = (1..=own.len()).any(|depth| culprits.contains_key(&own[..depth]));
        let holds_culprit = culprits.range(own.clone()..).next().is_some_and(|(next, _)| next.starts_with(&own));
        if is_within_culprit || holds_culprit {
            return Ok(());
        }
        let is_withheld = self.springs_in_tree(record)?.iter().all(|spring| self.attempt.withheld.contains(spring));
        self.attempt.is_withholding = is_withheld;
        if is_withheld { Err(Interrupt::Discard) } else { Ok(()) }
    }

    /// Follows `execute`. Gives the next attempt, if this one wrote from a record that is in a rejects file.
    pub(in crate::engine) fn next_attempt(&mut self, outcome: &mut Outcome) -> Option<Attempt> {
        let Attempt { number, mut withheld, culprits: before, mut unrepeated, found, .. } =
            std::mem::take(&mut self.attempt);
        let culprits: BTreeMap<_, _> = found.into_iter().collect();
        let is_used = |spring: &Spring| self.ports[spring.port()].fates.used.contains(spring.ordinal());
        let springs = || culprits.values().flat_map(|culprit| &culprit.springs);
        let mut is_spoiled = springs().any(|spring| !withheld.contains(spring) && is_used(spring));
        for (_, culprit) in before.into_iter().filter(|(identity, _)| !culprits.contains_key(identity)) {
            is_spoiled |= culprit.springs.iter().any(is_used);
            unrepeated.push(culprit.rejection);
        }
        if !is_spoiled || !outcome.commits() {
            unrepeated.into_iter().for_each(|rejection| self.report_rejection(rejection));
            return None;
        }
        if number + 1 == MOST_ATTEMPTS {
            *outcome = Outcome::Failed(Failure::new(
                "leaving out the other records that blocks make of rejected ones keeps rejecting more; nest them under \
                 one record, so that they are rejected together",
            ));
            return None;
        }
        withheld.extend(springs());
        let files = self.plan.map.sources.iter().zip(&mut self.ports);
        let sources =
            files.take_while(|(own, _)| own.block().is_none()).map(|(_, port)| std::mem::take(&mut port.source));
        Some(Attempt {
            number: number + 1,
            sources: sources.collect(),
            withheld,
            culprits,
            unrepeated,
            ..Attempt::default()
        })
    }
}
