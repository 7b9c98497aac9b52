//! The preview: the real run, on the first records of each source, with its output kept in memory.

mod blocks;
mod sources;
mod targets;

use std::ops::ControlFlow;
use std::sync::Arc;

use sources::sample;
pub(super) use sources::{count, limit_of, rows_of};
use targets::PreviewSink;
pub(super) use targets::{KEPT_VALUES_PER_ROW, files_of, kept_rows, text_of};

use super::check::check_with_script;
use super::input::{Held, Opener};
use super::listing::{Listing, Listings};
use super::output::{Outlet, Pipeline};
use super::plan::{Plan, Site, Subject};
use super::run::{Attempt, Entries, Nowhere, Probe, Run};
use super::schema::PortId;
use super::{Checked, Control, Failure, Outcome, Preview, PreviewOutput, Setup, SourceSample, TargetSample};
use crate::map::{Dictionary, Key, Map, Owner, Place, Port};
use crate::script::{Expr, RunFunction};
use crate::value::Value;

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
    rights: Vec<(PortId, blocks::RightKey, super::run::KeptRight)>,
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
        let open = |port| Ok(Outlet::new(Pipeline::new(plan, port, control, PreviewSink::open(plan, port, records)?)));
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

/// Evaluates a script that stands in no map. Problems in it are returned with their spans, and nothing is evaluated.
pub fn evaluate(text: &str, setup: &Setup, control: &Control) -> (Vec<super::Problem>, Option<Result<Value, String>>) {
    let (checked, script) = check_with_script(&Map::default(), &Owner::Map.at(Key::Value), text);
    let (mut drain, mut listener) = (Nowhere, ());
    let value = (!checked.has_errors())
        .then(|| Run::new(&checked.plan, setup, control, &mut listener, &mut drain).evaluate_alone(&script));
    (checked.problems, value)
}
