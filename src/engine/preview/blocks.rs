//! Blocks in a preview: their samples, and the right sides of joins, which are read whole and kept.

use std::sync::Arc;

use super::{Previewer, SourceKey, count, rows_of};
use crate::engine::input::{Held, Opener};
use crate::engine::plan::Plan;
use crate::engine::run::{KeptRight, Nowhere, Run};
use crate::engine::schema::PortId;
use crate::engine::{Control, Setup, SourceSample};
use crate::map::{Block, Dictionary};

/// What a join's right side follows from, beside what happens in the run.
#[derive(PartialEq)]
pub(super) struct RightKey {
    /// The join's port, and each one that its right side needs.
    ports: Vec<(PortId, SourceKey, Option<Block>)>,
    dictionaries: Vec<Dictionary>,
    script: String,
    setup: Setup,
    parameters: Vec<(String, String)>,
}

impl Previewer {
    /// `None` for a port that is no join, or whose right side depends on what is written.
    fn right_key(&self, plan: &Plan, setup: &Setup, port: PortId) -> Option<RightKey> {
        let own = plan.ports[port].block.as_ref().filter(|block| block.has_right)?;
        let right = plan.schema.port_at(plan.map.block_inputs(own.block).last()?)?;
        let direct = own.reads.iter().copied().filter(|read| *read == right || !own.inputs.contains(read));
        let needed = direct.flat_map(|read| plan.needed_by(read).into_iter().chain([read]));
        let described = |port: PortId| {
            let block = plan.port(port).block().map(|block| plan.map.blocks[block].clone());
            Some((port, self.source_key(port)?, block))
        };
        Some(RightKey {
            ports: needed.chain([port]).map(described).collect::<Option<_>>()?,
            dictionaries: plan.map.dictionaries.clone(),
            script: plan.map.script.clone(),
            setup: setup.clone(),
            parameters: plan.map.parameters.clone().into_iter().collect(),
        })
    }

    /// Keeps the right sides that still hold, and makes room for the others.
    pub(super) fn keep_rights(&mut self, plan: &Plan, setup: &Setup) {
        let known = std::mem::take(&mut self.rights);
        for port in plan.block_order.iter().copied() {
            if let Some(key) = self.right_key(plan, setup, port) {
                let kept = known.iter().find(|(_, known, _)| *known == key).map(|(.., kept)| kept.clone());
                self.rights.push((port, key, kept.unwrap_or_default()));
            }
        }
    }

    pub(super) fn kept_right(&self, port: PortId) -> Option<KeptRight> {
        self.rights.iter().find(|(own, ..)| *own == port).map(|(.., kept)| kept.clone())
    }

    /// The samples of a map that is not run: its blocks as they are before any event.
    pub(super) fn samples_without_run(
        &mut self,
        plan: &Arc<Plan>,
        setup: &Setup,
        records: usize,
        control: &Control,
    ) -> Vec<Arc<SourceSample>> {
        let (mut drain, mut listener) = (Nowhere, ());
        let mut run = Run::new(plan, setup, control, &mut listener, &mut drain);
        if !plan.block_order.is_empty() {
            self.prepare(&mut run, plan, setup, records);
            // What goes wrong here shows once the map is run.
            drop(plan.library.start(&mut run));
            run.refresh_blocks(None);
        }
        self.samples(&mut run, records)
    }

    /// The sample of each source, and that of each block as `run` has it.
    pub(super) fn samples(&self, run: &mut Run<'_>, records: usize) -> Vec<Arc<SourceSample>> {
        let mut samples = self.source_samples();
        for port in 0..samples.len() {
            let opener = run.opener(port);
            if opener.plan.schema.ports[port].is_block {
                samples[port] = sample(run, opener, records, &samples).into();
            }
        }
        samples
    }
}

fn sample(run: &mut Run<'_>, opener: Opener<'_>, records: usize, samples: &[Arc<SourceSample>]) -> SourceSample {
    /// A block is counted to its end, unless it makes this many times as many records as a source's sample has.
    const COUNTED_FACTOR: u64 = 100;
    let (plan, source, mut held) = (opener.plan, &mut run.ports[opener.port].source, Held::default());
    let (is_partial, mut made) = (source.shared().is_partial(), 0);
    let read = source.stream(opener).and_then(|mut cursor| {
        while made <= COUNTED_FACTOR.saturating_mul(records as u64) && cursor.has_next()? {
            held.batches.extend((count(&held.batches) <= records as u64).then(|| Arc::clone(&cursor.batch)));
            cursor.next = cursor.batch.nodes.len();
            made = cursor.ordinal();
        }
        Ok(())
    });
    held.failure = read.err();
    let sample = rows_of(Arc::clone(&plan.schema.ports[opener.port].layout), &held, records);
    let sampled = plan.springs_of(opener.port).into_iter().filter_map(|port| samples.get(port));
    let (shown, total) =
        sampled.fold((0, 0), |(shown, total), own| (shown + own.rows.len() as u64, total + own.total_records));
    let block = plan.ports[opener.port].block.as_ref().filter(|_| is_partial);
    let sorts = block.is_some_and(|block| block.sorts);
    SourceSample {
        is_complete: sample.is_complete && !is_partial,
        total_records: if is_partial { (made as f64 * total as f64 / shown.max(1) as f64) as u64 } else { made },
        note: sorts.then(|| "The sort is partial: only the sample's records are in it.".into()),
        ..sample
    }
}
