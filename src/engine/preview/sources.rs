//! A source's first records, as a run takes them and as the window shows them.

use std::sync::Arc;

use super::{Sampled, SourceKey};
use crate::engine::input::{Held, Opener, Source};
use crate::engine::{Failure, SourceRow, SourceSample};
use crate::formats::{self, Batch, Node};

/// The ordinal at which a sample of about `records` ends: between two trees, where they have a known end.
pub(in crate::engine) fn limit_of(batches: &[Arc<Batch>], records: usize) -> Option<u64> {
    let batch = batches.iter().find(|batch| batch.first_ordinal + batch.nodes.len() as u64 > records as u64)?;
    let wanted = records - batch.first_ordinal as usize;
    let ends = batch.nodes[..wanted].iter().map(|node| node.end).filter(|end| *end != Node::CONTINUES);
    Some(batch.first_ordinal + ends.max().map_or(wanted, |end| wanted.max(end as usize)) as u64)
}

pub(in crate::engine) fn count(batches: &[Arc<Batch>]) -> u64 {
    batches.last().map_or(0, |last| last.first_ordinal + last.nodes.len() as u64)
}

pub(super) fn sample(opener: Opener<'_>, key: &SourceKey) -> Sampled {
    let layout = Arc::clone(&opener.plan.schema.ports[opener.port].layout);
    let feed = if key.port.file.is_empty() && key.port.format.database().is_none() {
        Err(Failure::new("the source has no file"))
    } else {
        Source::sampled(key.held as u64 + 1).feed(opener)
    };
    let (mut held, total_records) = match feed {
        Ok(mut feed) => {
            let (held, is_whole) = feed.hold(|batches| count(batches) <= key.held as u64);
            let scale = if is_whole { 1.0 } else { feed.bytes_total() as f64 / feed.bytes_read().max(1) as f64 };
            let total_records = (count(&held.batches) as f64 * scale) as u64;
            (held, total_records)
        }
        Err(failure) => (Held { failure: Some(failure), ..Held::default() }, 0),
    };
    held.limit = limit_of(&held.batches, key.held);
    let sample = SourceSample { total_records, ..rows_of(layout, &held, key.shown) };
    Sampled { held: held.into(), sample: sample.into() }
}

/// A sample of about the first `records`, without a total.
pub(in crate::engine) fn rows_of(layout: Arc<formats::Layout>, held: &Held, records: usize) -> SourceSample {
    let shown = limit_of(&held.batches, records);
    let nodes = held.batches.iter().flat_map(|batch| (0..batch.nodes.len()).map(move |index| (batch, index)));
    let rows = nodes.take(shown.map_or(usize::MAX, |shown| shown as usize)).map(|(batch, index)| {
        let (record, line) = (batch.nodes[index].record as usize, batch.nodes[index].line);
        let faults =
            batch.faults_in(index..index + 1).iter().map(|fault| (fault.field, fault.error.to_string())).collect();
        SourceRow { record, line, values: batch.values_of(index, layout.records[record].fields.len()).to_vec(), faults }
    });
    let (rows, error) = (rows.collect(), held.failure.as_ref().map(|failure| failure.message.clone()));
    SourceSample { layout, rows, is_complete: shown.is_none() && error.is_none(), total_records: 0, error, note: None }
}
