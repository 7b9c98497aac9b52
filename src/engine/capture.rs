//! Takes the sample of a source that a map test keeps.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::{Held, Opener, Source};
use super::plan::Plan;
use super::preview::{SEARCHED_FACTOR, count, limit_of};
use super::schema::PortId;
use super::{Checked, Control, Records, Setup};
use crate::formats::{self, Batch, Layout};
use crate::map::paths;

/// A sample of one source.
pub enum Captured {
    /// Each file's name and content.
    Files(Vec<(String, Vec<u8>)>),
    Records(Records),
}

impl Captured {
    /// The most of one source that a test keeps.
    pub const MOST_BYTES: u64 = 32 << 20;
    pub const MOST_RECORDS: usize = 200_000;
}

/// How many of a source's records a preview of `records` sees. With none, all: it is a lookup.
fn seen_by_preview(plan: &Plan, port: PortId, records: usize) -> Option<usize> {
    let dictionaries =
        plan.dictionaries.iter().filter_map(|own| Some(plan.schema.records[own.source.as_ref()?.0].port));
    let joins = plan.ports.iter().filter_map(|own| own.block.as_ref()).filter(|block| block.has_right);
    let rights = joins.filter_map(|join| plan.schema.port_at(plan.map.block_inputs(join.block).last()?));
    let is_whole = dictionaries.chain(rights).any(|whole| whole == port || plan.needed_by(whole).contains(&port));
    (!is_whole).then(|| records.saturating_mul(if plan.is_only_searched(port) { SEARCHED_FACTOR } else { 1 }))
}

/// What a preview of `records` reads of a source.
pub fn capture(
    checked: &Checked,
    setup: &Setup,
    port: usize,
    records: usize,
    control: &Control,
) -> Result<Captured, String> {
    let (plan, source) = (&checked.plan, checked.plan.port(port));
    let (opener, layout) = (Opener { plan, setup, control, port }, &plan.schema.ports[port].layout);
    let wanted = seen_by_preview(plan, port, records).filter(|wanted| *wanted <= Captured::MOST_RECORDS);
    let too_large =
        |limit: String| format!("the test needs more than {limit} of {}; give it a smaller source", source.name);
    let first = |most: usize| {
        let mut feed = Source::sampled(most as u64 + 1).feed(opener).map_err(|failure| failure.message)?;
        let (held, _) = feed.hold(|batches| count(batches) <= most as u64);
        match (limit_of(&held.batches, most), &held.failure) {
            _ if control.is_cancelled() => Err("cancelled".to_owned()),
            (None, Some(failure)) => Err(failure.message.clone()),
            (limit, _) => Ok(Held { limit, ..held }),
        }
    };
    if source.format.database().is_some() {
        return match first(wanted.unwrap_or(Captured::MOST_RECORDS))? {
            Held { limit: Some(_), .. } if wanted.is_none() => {
                Err(too_large(format!("{} records", Captured::MOST_RECORDS)))
            }
            held => Ok(Captured::Records(records_of(layout, &held))),
        };
    }
    let paths = setup.source_files(&plan.map, source)?;
    let mut bytes = 0;
    for path in &paths {
        match path.metadata() {
            Ok(about) if about.is_file() => bytes += about.len(),
            _ => return Err(format!("{}: a test needs a plain file to copy, and there is none", path.display())),
        }
    }
    let files = match wanted.map(first).transpose()?.filter(|held| held.limit.is_some()) {
        Some(held) => {
            start_of_files(&source.format, layout, &held).map_err(|error| format!("{}: {error}", source.name))?
        }
        None if bytes > Captured::MOST_BYTES => return Err(too_large(format!("{} MiB", Captured::MOST_BYTES >> 20))),
        None => {
            let read = |path: &PathBuf| std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
            paths.iter().map(|path| Ok((paths::file_name(path), read(path)?))).collect::<Result<_, String>>()?
        }
    };
    Ok(Captured::Files(files))
}

/// The nodes of `batch` that lie within the sample.
fn nodes_of(batch: &Batch, held: &Held) -> std::ops::Range<usize> {
    0..held.limit.unwrap_or(u64::MAX).saturating_sub(batch.first_ordinal).min(batch.nodes.len() as u64) as usize
}

fn records_of(layout: &Layout, held: &Held) -> Records {
    let names = layout.distinct_names();
    let columns = layout.records.iter().map(|record| record.fields.iter().map(|field| field.path.clone()).collect());
    let row = |batch: &Batch, node: usize| {
        let record = batch.nodes[node].record as usize;
        let values = batch.values_of(node, layout.records[record].fields.len()).iter();
        (names[record].clone(), values.map(|value| (!value.is_null()).then(|| value.to_string())).collect())
    };
    let rows = held.batches.iter().flat_map(|batch| nodes_of(batch, held).map(|node| row(batch, node)));
    Records { rows: rows.collect(), fields: names.iter().cloned().zip(columns).collect() }
}

/// The sample's records as they stand in their files. A rejects file is just that: one that the same port reads.
fn start_of_files(
    format: &crate::map::Format,
    layout: &Arc<Layout>,
    held: &Held,
) -> std::io::Result<Vec<(String, Vec<u8>)>> {
    let of_files = held.batches.chunk_by(|a, b| a.file == b.file).filter(|own| !nodes_of(&own[0], held).is_empty());
    let start = |batches: &[Arc<Batch>]| {
        let (mut writer, mut bytes) = (formats::rejects_writer(format, layout)?, Vec::new());
        for batch in batches {
            nodes_of(batch, held).try_for_each(|node| writer.keep(batch, node, &mut bytes))?;
        }
        writer.finish(&batches[0].preamble, &mut bytes)?;
        Ok((paths::file_name(Path::new(&*batches[0].file)), bytes))
    };
    of_files.map(start).collect()
}
