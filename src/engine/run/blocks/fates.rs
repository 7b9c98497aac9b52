//! What becomes of a source's records in the blocks that are made from them, so that its counts add up and its rejects
//! file gets them.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::engine::blocks::Bits;
use crate::engine::run::watch::BlockNotes;
use crate::engine::run::{Entries, Fate, Flow, Run};
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{BlockCounts, SourceCounts};
use crate::formats::{FileNames, Spring};

#[derive(Clone, Default)]
pub(in crate::engine) struct Fates {
    pub(super) used: Bits,
    discarded: Bits,
    pub rejected: Bits,
}

/// What a run and the runs of its blocks share.
#[derive(Default)]
pub(in crate::engine) struct Ledger {
    pub files: Arc<FileNames>,
    /// In a traced run.
    pub notes: OnceLock<BlockNotes>,
    /// A block has read only as far as a preview's sample goes.
    pub is_partial: AtomicBool,
    /// How many records of each port blocks have read or made.
    reached: Mutex<HashMap<PortId, u64>>,
    /// Those that took no way.
    discarded: Mutex<HashMap<PortId, Bits>>,
    dictionaries: Mutex<HashMap<usize, Arc<Entries>>>,
}

impl Ledger {
    pub fn reach(&self, port: PortId, records: u64) {
        self.reached.lock().entry(port).and_modify(|most| *most = records.max(*most)).or_insert(records);
    }

    fn reached(&self, port: PortId) -> u64 {
        self.reached.lock().get(&port).copied().unwrap_or(0)
    }
}

impl Run<'_> {
    /// A dictionary of a source is read once for the run and all its blocks.
    pub(in crate::engine) fn share_dictionaries(&mut self) {
        let (plan, mut shared) = (self.plan, self.ledger.dictionaries.lock());
        for (index, (state, own)) in self.dictionaries.iter_mut().zip(&plan.dictionaries).enumerate() {
            let port = own.source.as_ref().map(|(record, ..)| plan.schema.port_of(*record));
            match &state.entries {
                _ if port.is_none_or(|port| port.is_memory) => {}
                Some(entries) => _ = shared.entry(index).or_insert_with(|| Arc::clone(entries)),
                None => state.entries = shared.get(&index).cloned(),
            }
        }
    }

    /// Something was written or aggregated for the open record.
    #[inline(never)]
    pub(in crate::engine::run) fn note_used(&mut self, record: RecordId) {
        let (port, ports) = (self.plan.schema.records[record].port, &mut self.ports);
        self.seen[record].instance.each_spring(port, |spring| {
            if spring.as_line().is_none() {
                ports[spring.port()].fates.used.insert(spring.ordinal());
            }
        });
    }

    /// The records of the sources that the open record and its descendants stand for.
    pub(super) fn springs_in_tree(&mut self, record: RecordId) -> Flow<Vec<Spring>> {
        let (port, mut springs) = (self.plan.schema.records[record].port, Vec::new());
        self.each_in_tree(record, &self.seen[record].instance.clone(), &mut |_, _, instance| {
            instance.each_spring(port, |spring| springs.extend(spring.as_line().is_none().then_some(spring)));
            Ok(ControlFlow::Continue(()))
        })?;
        let is_attached = springs.first().is_some_and(|first| first.is_attached());
        springs.retain(|spring| is_attached || !spring.is_attached());
        Ok(springs)
    }

    /// The open record is rejected or discarded, and so absent from whatever reads its port later.
    pub(in crate::engine::run) fn note_dropped(&mut self, record: RecordId, fate: Fate) -> Flow {
        let port = self.plan.schema.records[record].port;
        if !self.plan.schema.ports[port].is_memory {
            Arc::make_mut(&mut self.ports[port].dropped).insert(self.seen[record].instance.ordinal());
        }
        if self.plan.ports[port].is_traced {
            for spring in self.springs_in_tree(record)? {
                let fates = &mut self.ports[spring.port()].fates;
                if fate == Fate::Rejected { &mut fates.rejected } else { &mut fates.discarded }
                    .insert(spring.ordinal());
            }
        }
        Ok(())
    }

    /// The open record of a block's input takes no way.
    pub(super) fn note_unfit(&mut self, record: RecordId) -> Flow {
        for spring in self.springs_in_tree(record)? {
            self.ledger.discarded.lock().entry(spring.port()).or_default().insert(spring.ordinal());
        }
        Ok(())
    }

    /// The port whose `max_errors` an error in the open record counts against.
    pub(in crate::engine::run) fn spring_port(&self, record: RecordId) -> PortId {
        let instance = &self.seen[record].instance;
        let spring = instance.batch.provenance.of(instance.index).first();
        spring.map_or(self.plan.schema.records[record].port, |spring| spring.port())
    }

    /// The counts of a source, over its own walk and those of the blocks that are made from it.
    pub(in crate::engine::run) fn counts_of(&self, port: PortId) -> SourceCounts {
        let (state, mut all) = (&self.ports[port], Bits::default());
        if !self.plan.ports[port].is_traced || self.plan.schema.ports[port].is_block {
            return state.counts.clone();
        }
        let Fates { used, discarded, rejected } = &state.fates;
        let [rejected, used, discarded] = [rejected, used, discarded].map(|fate| all.absorb(fate));
        let discarded = discarded + self.ledger.discarded.lock().get(&port).map_or(0, |unfit| all.absorb(unfit));
        let read = state.counts.read.max(self.ledger.reached(port)).max(all.end());
        SourceCounts { read, used, rejected, discarded, ..SourceCounts::default() }
    }

    /// Whether a port is a source, or a block whose sources have no record left that is not rejected.
    pub(in crate::engine::run) fn speaks_for_sources(&self, port: PortId) -> bool {
        let is_spoiled = |source: &PortId| {
            let (counts, layout) = (self.counts_of(*source), &self.plan.schema.ports[*source].layout);
            counts.rejected + layout.records.iter().filter(|record| record.is_envelope).count() as u64 >= counts.read
        };
        let info = &self.plan.schema.ports[port];
        let is_source = |port: &PortId| self.plan.schema.ports[*port].is_source();
        info.is_source()
            && (!info.is_block || self.plan.springs_of(port).iter().all(|port| is_source(port) && is_spoiled(port)))
    }

    pub(in crate::engine::run) fn block_counts(&mut self) -> Vec<BlockCounts> {
        self.has_read_in_part |= self.ledger.is_partial.load(Relaxed);
        let blocks = self.plan.schema.ports.iter().enumerate().filter(|(_, info)| info.is_block);
        blocks.map(|(port, info)| BlockCounts { name: info.name.clone(), records: self.ledger.reached(port) }).collect()
    }
}
