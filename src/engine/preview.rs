//! The preview: the real run, on the first records of each source, with its output kept in memory.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::check::check_with_script;
use super::input::{Held, Opener, Source};
use super::listing::{Listing, Listings};
use super::output::{FileSink, Outlet, Pipeline, Row, Sink};
use super::plan::{Plan, Site, Subject};
use super::run::{Attempt, Entries, Nowhere, Probe, Run};
use super::schema::PortId;
use super::{
    Checked, Control, Failure, Outcome, Preview, PreviewOutput, Setup, SourceRow, SourceSample, TargetRow, TargetSample,
};
use crate::formats::{self, Batch, Node};
use crate::map::{Dictionary, Key, Map, Owner, Place, Port};
use crate::script::{Expr, RunFunction};
use crate::value::Value;

/// How many records of one target a preview keeps, for each record of its sample.
const KEPT_PER_RECORD: usize = 20;
/// It keeps fewer records where they have more fields than this.
pub(super) const KEPT_VALUES_PER_ROW: usize = 200;
/// A preview gives up past this many writes for each record of its sample.
const WRITES_PER_RECORD: u64 = 1000;
/// A source that is only searched, and not walked, is sampled this many times as far.
pub(super) const SEARCHED_FACTOR: usize = 100;

/// Keeps sources' first records and whole dictionaries from one preview to the next, until their file or settings
/// change.
#[derive(Default)]
pub struct Previewer {
    listings: Listings,
    sources: Vec<(SourceKey, Sampled)>,
    dictionaries: Vec<(DictionaryKey, Arc<Entries>)>,
    pub(super) rights: Vec<(PortId, super::preview_blocks::RightKey, super::run::KeptRight)>,
}

#[derive(Clone, PartialEq)]
pub(super) struct SourceKey {
    port: Port,
    /// For the functions that a `when` calls.
    script: String,
    files: Listing,
    database: Option<super::input::DatabaseInputs>,
    is_widened: bool,
    shown: usize,
    held: usize,
}

#[derive(PartialEq)]
struct DictionaryKey {
    dictionary: Dictionary,
    source: SourceKey,
    script: String,
    setup: Setup,
    parameters: Vec<(String, String)>,
}

#[derive(Clone)]
struct Sampled {
    held: Arc<Held>,
    sample: Arc<SourceSample>,
}

struct PreviewSink {
    file: FileSink,
    sample: TargetSample,
    most: usize,
    values: usize,
    format: crate::map::Format,
    plan: Arc<Plan>,
}

impl Sink for PreviewSink {
    type Output = TargetSample;

    fn take(&mut self, row: Row, values: &[Value]) -> Result<(), Failure> {
        self.sample.is_cut |= self.sample.rows.len() == self.most || self.values > self.most * KEPT_VALUES_PER_ROW;
        self.values += values.len();
        if self.sample.is_cut {
            return Ok(());
        }
        self.sample.rows.push(TargetRow::of(&self.plan, row, values));
        if self.format.capabilities().has_file { self.file.take(row, values) } else { Ok(()) }
    }

    fn finish(self) -> Result<TargetSample, Failure> {
        let files = files_of(self.file)?;
        Ok(TargetSample { text: text_of(&files, &self.format), files, ..self.sample })
    }
}

impl TargetRow {
    pub(super) fn of(plan: &Plan, row: Row, values: &[Value]) -> Self {
        let writing = &plan.writings[row.writing as usize];
        let values = values[..plan.schema.layout(writing.record).fields.len()].to_vec();
        Self { record: row.record as usize, operation: writing.operation, values, origin: row.origin }
    }
}

/// The bytes of each file, with its `file_per` name.
pub(super) fn files_of(file: FileSink) -> Result<Vec<(String, Vec<u8>)>, Failure> {
    Ok(file.finish()?.into_iter().map(|(name, document)| (name, document.bytes)).collect())
}

/// What the file would hold, or each file under its name.
pub(super) fn text_of(files: &[(String, Vec<u8>)], format: &crate::map::Format) -> String {
    let mut text = String::new();
    for (name, bytes) in files {
        text += &if name.is_empty() { String::new() } else { format!("==> {name} <==\n") };
        text += &formats::written_text(format, bytes);
    }
    text
}

/// How many rows of one target are kept, for a sample of `records`.
pub(super) fn kept_rows(records: usize) -> usize {
    records.max(1000).saturating_mul(KEPT_PER_RECORD)
}

impl Previewer {
    /// Runs the map on about the first `records` records of each source. It writes nothing.
    pub fn preview(&mut self, checked: &Checked, setup: &Setup, records: usize, control: &Control) -> Preview {
        let half_built = checked.without_gaps();
        let checked = half_built.as_ref().unwrap_or(checked);
        if checked.has_errors() {
            return Preview { sources: self.sources(checked, setup, records, control), output: None };
        }
        self.sample_sources(&checked.plan, setup, records, control);
        Attempt::repeat(|attempt| self.run(&checked.plan, setup, records, control, attempt))
    }

    /// A pattern with many files is matched again only after this.
    pub fn files_have_changed(&mut self) {
        self.listings = Listings::default();
    }

    /// The sources' part of a preview, which the next one finds ready.
    pub fn sources(
        &mut self,
        checked: &Checked,
        setup: &Setup,
        records: usize,
        control: &Control,
    ) -> Vec<Arc<SourceSample>> {
        self.sample_sources(&checked.plan, setup, records, control);
        self.samples_without_run(&checked.plan, setup, records, control)
    }

    /// The value of the script at `place` while row `row` of a source's sample is visited.
    pub fn value_at(
        &mut self,
        checked: &Checked,
        setup: &Setup,
        place: &Place,
        source: usize,
        row: usize,
        control: &Control,
    ) -> Result<Value, String> {
        let (checked, script) = check_with_script(checked.map(), place, checked.map().text(place).unwrap_or_default());
        let records = self.sources.first().map_or(0, |(key, _)| key.shown).max(row + 1);
        self.sample_sources(&checked.plan, setup, records, control);
        let attempt =
            Attempt::last(&checked.plan, setup, control, |run| self.prepare(run, &checked.plan, setup, records));
        let (mut drain, mut listener) = (Nowhere, ());
        let mut run = Run::new(&checked.plan, setup, control, &mut listener, &mut drain);
        run.begin(attempt);
        self.prepare(&mut run, &checked.plan, setup, records);
        run.probe = Some(Probe { script: &script, port: source, ordinal: row as u64, result: None });
        match (run.execute(), run.probe.take().and_then(|probe| probe.result)) {
            (_, Some(result)) => result,
            (Outcome::Failed(failure), None) => Err(failure.message),
            (Outcome::Cancelled, None) => Err("cancelled".into()),
            (_, None) if checked.map().sources.is_empty() => run.evaluate_alone(&script),
            (_, None) => Err("the run does not get to this record".into()),
        }
    }

    pub(super) fn sample_sources(&mut self, plan: &Arc<Plan>, setup: &Setup, records: usize, control: &Control) {
        let known = std::mem::take(&mut self.sources);
        for (port, source) in plan.map.sources.iter().enumerate() {
            let has_test = plan.schema.ports[port].layout.records.iter().any(|record| record.has_test);
            let key = SourceKey {
                port: source.clone(),
                script: if has_test { plan.map.script.clone() } else { String::new() },
                files: self.listings.of(setup, &plan.map, port),
                database: Opener { plan, setup, control, port }.database_inputs(),
                is_widened: plan.ports[port].is_widened,
                shown: records,
                held: records.saturating_mul(if plan.is_only_searched(port) { SEARCHED_FACTOR } else { 1 }),
            };
            let kept = known.iter().find(|(known, _)| *known == key).map(|(_, sampled)| sampled.clone());
            let sampled = kept.unwrap_or_else(|| sample(Opener { plan, setup, control, port }, &key));
            // What a cancelled preview read may be cut short, so its key matches no later one.
            self.sources
                .push((SourceKey { held: if control.is_cancelled() { usize::MAX } else { key.held }, ..key }, sampled));
        }
        self.keep_rights(plan, setup);
    }

    pub(super) fn source_samples(&self) -> Vec<Arc<SourceSample>> {
        self.sources.iter().map(|(_, sampled)| Arc::clone(&sampled.sample)).collect()
    }

    /// What all of a source's records follow from.
    pub(super) fn source_key(&self, port: PortId) -> Option<SourceKey> {
        Some(SourceKey { shown: 0, held: 0, ..self.sources.get(port)?.0.clone() })
    }

    /// What a dictionary's entries follow from, unless they may depend on the run.
    fn dictionary_key(&self, plan: &Plan, setup: &Setup, index: usize) -> Option<DictionaryKey> {
        let (record, key, value) = plan.dictionaries[index].source.as_ref()?;
        let port = plan.schema.records[*record].port;
        let is_stable = [key, value].iter().flat_map(|script| script.program.walk()).all(|expr| match expr {
            Expr::Input(slot) => plan.schema.records[slot.record as usize].port == port,
            Expr::Site(site, _) => {
                matches!(plan.sites[*site], Site::Call { function: RunFunction::MacroValue, subject: Subject::Unnamed })
            }
            Expr::Invoke(function, _) => plan.library.is_self_contained(*function),
            Expr::Variable { variable, .. } => matches!(variable, crate::script::Variable::Local(_)),
            _ => true,
        });
        Some(DictionaryKey {
            dictionary: plan.map.dictionaries[index].clone(),
            source: self.source_key(port).filter(|_| is_stable && !plan.schema.ports[port].is_block)?,
            script: plan.map.script.clone(),
            setup: setup.clone(),
            parameters: plan.map.parameters.clone().into_iter().collect(),
        })
    }

    pub(super) fn prepare(&self, run: &mut Run<'_>, plan: &Plan, setup: &Setup, records: usize) {
        run.may_use_threads = false;
        run.write_limit = WRITES_PER_RECORD.saturating_mul(records.max(1000) as u64);
        for (number, (port, (key, sampled))) in run.ports.iter_mut().zip(&self.sources).enumerate() {
            port.source.held = key.port.block().is_none().then(|| Arc::clone(&sampled.held));
            let is_join = plan.ports[number].block.as_ref().is_some_and(|block| block.has_right);
            port.kept_right = is_join.then(|| self.kept_right(number).unwrap_or_default());
        }
        for (index, state) in run.dictionaries.iter_mut().enumerate() {
            let key = self.dictionary_key(plan, setup, index);
            state.entries = self
                .dictionaries
                .iter()
                .find(|(known, _)| Some(known) == key.as_ref())
                .map(|(_, entries)| Arc::clone(entries));
        }
    }

    fn run(
        &mut self,
        plan: &Arc<Plan>,
        setup: &Setup,
        records: usize,
        control: &Control,
        attempt: Attempt,
    ) -> ControlFlow<Preview, Attempt> {
        let open = |port: PortId| {
            let (layout, format) = (Arc::clone(&plan.schema.ports[port].layout), plan.port(port).format.clone());
            let (sample, most) = (TargetSample { layout, ..TargetSample::default() }, kept_rows(records));
            Ok(Outlet::new(Pipeline::new(
                plan,
                port,
                control,
                PreviewSink {
                    file: FileSink::open(plan, port, None)?,
                    sample,
                    most,
                    values: 0,
                    format,
                    plan: Arc::clone(plan),
                },
            )))
        };
        let (mut failure, mut listener): (Option<Failure>, ()) = (None, ());
        let mut note = |failed| _ = failure.get_or_insert(failed);
        let is_target = |port: PortId| port >= plan.map.sources.len();
        let mut outlets: Vec<_> = (0..plan.ports.len())
            .map(|port| is_target(port).then(|| open(port).map_err(&mut note).ok()).flatten())
            .collect();
        let mut run = Run::new(plan, setup, control, &mut listener, &mut outlets);
        run.begin(attempt);
        self.prepare(&mut run, plan, setup, records);
        let mut outcome = run.execute();
        if let Some(another) = run.next_attempt(&mut outcome) {
            return ControlFlow::Continue(another);
        }
        run.salvage();
        let sources = self.samples(&mut run, records);
        run.share_dictionaries();
        let read = run
            .dictionaries
            .iter()
            .enumerate()
            .filter_map(|(index, state)| Some((self.dictionary_key(plan, setup, index)?, state.entries.clone()?)));
        self.dictionaries = read.collect();
        let (mut report, fired, is_partial) =
            (run.report(outcome), std::mem::take(&mut run.fired), run.has_read_in_part);
        let totals = std::mem::take(&mut run.totals);
        let commands: Vec<_> = run.databases.shown.drain(..).map(|(_, command)| command).collect();
        drop(run);
        let targets = outlets.into_iter().zip(&plan.schema.ports).skip(plan.map.sources.len()).map(|(outlet, info)| {
            let sample = outlet.and_then(|outlet| outlet.finish(&totals).map_err(&mut note).ok());
            sample.unwrap_or_else(|| TargetSample { layout: Arc::clone(&info.layout), ..TargetSample::default() })
        });
        let mut targets: Vec<TargetSample> = targets.collect();
        for (port, sample) in (plan.map.sources.len()..).zip(&mut targets) {
            if plan.port(port).format.database().is_some() {
                sample.text = super::database::statements(plan, setup, port, sample, &commands);
            }
        }
        if let Some(failure) = failure.filter(|_| !matches!(report.outcome, Outcome::Failed(_) | Outcome::Cancelled)) {
            report.outcome = Outcome::Failed(failure);
        }
        ControlFlow::Break(Preview { sources, output: Some(PreviewOutput { targets, fired, is_partial, report }) })
    }
}

impl Plan {
    pub(super) fn is_only_searched(&self, port: PortId) -> bool {
        self.scans.iter().any(|scan| self.schema.records[scan.record].port == port) && !self.ports[port].is_walked
    }
}

/// The ordinal at which a sample of about `records` ends: between two trees, where they have a known end.
pub(super) fn limit_of(batches: &[Arc<Batch>], records: usize) -> Option<u64> {
    let batch = batches.iter().find(|batch| batch.first_ordinal + batch.nodes.len() as u64 > records as u64)?;
    let wanted = records - batch.first_ordinal as usize;
    let ends = batch.nodes[..wanted].iter().map(|node| node.end).filter(|end| *end != Node::CONTINUES);
    Some(batch.first_ordinal + ends.max().map_or(wanted, |end| wanted.max(end as usize)) as u64)
}

pub(super) fn count(batches: &[Arc<Batch>]) -> u64 {
    batches.last().map_or(0, |last| last.first_ordinal + last.nodes.len() as u64)
}

fn sample(opener: Opener<'_>, key: &SourceKey) -> Sampled {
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
pub(super) fn rows_of(layout: Arc<formats::Layout>, held: &Held, records: usize) -> SourceSample {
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

/// Evaluates a script that stands in no map. Problems in it are returned with their spans, and nothing is evaluated.
pub fn evaluate(text: &str, setup: &Setup, control: &Control) -> (Vec<super::Problem>, Option<Result<Value, String>>) {
    let (checked, script) = check_with_script(&Map::default(), &Owner::Map.at(Key::Value), text);
    let (mut drain, mut listener) = (Nowhere, ());
    let value = (!checked.has_errors())
        .then(|| Run::new(&checked.plan, setup, control, &mut listener, &mut drain).evaluate_alone(&script));
    (checked.problems, value)
}
