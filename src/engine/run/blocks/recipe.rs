//! What a block's output follows from. It is fixed before the block is read, so that every reading gives the same.

use std::sync::{Arc, OnceLock};

use super::{KeptRight, Ledger};
use crate::engine::blocks::{Bits, BlockPlan, Spool};
use crate::engine::input::{Held, Source, Supply};
use crate::engine::run::Run;
use crate::engine::run::watch::Watcher;
use crate::engine::schema::PortId;
use crate::value::Value;

#[derive(Clone)]
struct Input {
    port: PortId,
    supply: Supply,
    dropped: Arc<Bits>,
    /// Of a Memory target's content, or of a block's recipe.
    version: u64,
}

#[derive(Clone)]
pub(in crate::engine) struct Recipe {
    inputs: Vec<Input>,
    variables: Vec<Option<Value>>,
    pub(super) ledger: Arc<Ledger>,
    /// In a preview: where a join's right side is kept.
    pub(super) kept_right: Option<KeptRight>,
    /// What its first whole reading made, where that is kept.
    pub(super) made: Arc<OnceLock<Spool>>,
    /// It stands for only the records of a preview's sample.
    pub is_partial: bool,
}

impl Recipe {
    /// The same over whole sources, where this is over samples.
    pub fn whole(&self) -> Self {
        let whole = |input: &Input| Input {
            supply: input.supply.whole(),
            // A block has other ordinals when it is whole.
            dropped: if input.supply.is_partial_block() { Arc::default() } else { Arc::clone(&input.dropped) },
            ..*input
        };
        Self {
            inputs: self.inputs.iter().map(whole).collect(),
            made: Arc::default(),
            is_partial: false,
            ..self.clone()
        }
    }

    pub(super) fn supply(&self, run: &mut Run<'_>) {
        for Input { port, supply, dropped, .. } in &self.inputs {
            let state = &mut run.ports[*port];
            (state.source, state.absent) = (Source::from(supply.clone()), Arc::clone(dropped));
        }
    }

    pub(super) fn prepare(&self, run: &mut Run<'_>) {
        self.supply(run);
        run.machine.set_globals(&self.variables);
        run.ledger = Arc::clone(&self.ledger);
        run.watcher = self.ledger.notes.get().map(|notes| Watcher::of_block(Arc::clone(notes)).into());
        run.share_dictionaries();
    }

    /// What the records that `port` gives this block depend on, beside the map and its files.
    pub(super) fn circumstances(&self, port: PortId, found: &mut Vec<(Arc<Bits>, Vec<Option<Value>>)>) {
        for input in self.inputs.iter().filter(|input| input.port == port) {
            found.push((Arc::clone(&input.dropped), self.variables.clone()));
            if let Some(recipe) = &input.supply.recipe {
                recipe.inputs.iter().for_each(|input| recipe.circumstances(input.port, found));
            }
        }
    }
}

impl Run<'_> {
    /// Brings blocks up to date with the variables, and with what the walks so far have dropped: the one that is to be
    /// walked and those that it needs, or with none all. One that has been walked stays as it was then, so that the
    /// records dropped from it can be told.
    pub(in crate::engine) fn refresh_blocks(&mut self, walked: Option<PortId>) {
        let plan = self.plan;
        if plan.block_order.is_empty() || walked.is_some_and(|port| plan.ports[port].block.is_none()) {
            return;
        }
        self.share_dictionaries();
        let needed = walked.map(|port| plan.needed_by(port));
        for &port in &plan.block_order {
            let is_due = !self.ports[port].was_walked && needed.as_ref().is_none_or(|needed| needed.contains(&port));
            if (is_due || walked == Some(port)) && !self.is_current(port) {
                let recipe = self.recipe(port);
                let state = &mut self.ports[port];
                (state.source, state.dropped) = (Source::from(Supply::of_block(recipe)), Arc::default());
                state.memory.version += 1;
            }
        }
        walked.into_iter().for_each(|port| self.ports[port].was_walked = true);
    }

    fn variables_for(&self, port: PortId) -> &[Option<Value>] {
        let reads_variables = self.plan.ports[port].block.as_ref().is_some_and(|block| block.reads_variables);
        if reads_variables { self.machine.globals() } else { &[] }
    }

    fn is_current(&self, port: PortId) -> bool {
        let is_same = |input: &Input| {
            let state = &self.ports[input.port];
            input.version == state.memory.version && Arc::ptr_eq(&input.dropped, &state.dropped)
        };
        let is_current =
            |recipe: &Recipe| recipe.variables == self.variables_for(port) && recipe.inputs.iter().all(is_same);
        self.ports[port].source.recipe().is_some_and(|recipe| is_current(recipe))
    }

    /// The table that a LoopJoin asks for only the rows that it needs. One that the run walks has been read whole.
    pub(super) fn asked_table(&self, block: &BlockPlan) -> Option<PortId> {
        let port = self.plan.schema.records[block.bound_key?[1].record as usize].port;
        let own = &self.plan.ports[port];
        (!own.is_walked && !own.is_pulled && !self.opener(port).is_locked_by_run()).then_some(port)
    }

    fn recipe(&mut self, port: PortId) -> Recipe {
        let asked = self.plan.ports[port].block.as_ref().and_then(|block| self.asked_table(block));
        let (reads, own) =
            self.plan.ports[port].block.as_ref().map_or((&[][..], &[][..]), |block| (&block.reads, &block.inputs));
        let inputs: Vec<Input> = reads
            .iter()
            .map(|&port| {
                let (opener, state) = (self.opener(port), &self.ports[port]);
                let (dropped, version) = (Arc::clone(&state.dropped), state.memory.version);
                let supply = if self.plan.schema.ports[port].is_memory {
                    let batch =
                        self.view_memory(port).and_then(|mut cursor| Ok(cursor.has_next()?.then_some(cursor.batch)));
                    Supply::of_held(Held {
                        batches: batch.iter().flatten().cloned().collect(),
                        limit: None,
                        failure: batch.err(),
                    })
                } else if Some(port) == asked {
                    self.ports[port].source.shared()
                } else {
                    self.ports[port].source.supply(opener)
                };
                Input { port, supply, dropped, version }
            })
            .collect();
        Recipe {
            is_partial: inputs.iter().any(|input| own.contains(&input.port) && input.supply.is_partial()),
            inputs,
            variables: self.variables_for(port).to_vec(),
            ledger: Arc::clone(&self.ledger),
            made: Arc::default(),
            kept_right: self.ports[port].kept_right.clone(),
        }
    }
}
