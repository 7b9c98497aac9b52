//! Runs a script through a host that notes all that it reads.

use std::sync::Arc;

use super::Watcher;
use crate::engine::plan::{Script, Site};
use crate::engine::run::{Flow, Run};
use crate::engine::schema::{RecordId, slot};
use crate::engine::trace::log::{Evaluation, Kind, Reading, Share, Shares, SiteReading};
use crate::map::{Key, Owner};
use crate::script::{Expr, Host, Interrupt, Library, Machine, Slot, evaluate};
use crate::value::Value;

/// How many readings of one evaluation, and how many records of one aggregate, are noted.
const MOST_READINGS: usize = 1000;
const MOST_SHARES: usize = 100_000;

/// What becomes of the scripts that are run now.
#[derive(Default)]
pub(super) enum Attention {
    /// Each is an evaluation of its own.
    #[default]
    Free,
    /// They are part of the evaluation in hand, which has read this so far.
    Noting(Vec<Reading>),
    /// They run inside a call, of which only the result is noted.
    Away,
}

/// It has nothing at hand, so that every reading comes through it.
struct Recorder<'r, 'a>(&'r mut Run<'a>);

impl Recorder<'_, '_> {
    /// Does what may run other scripts, without noting those.
    fn away<T>(&mut self, work: impl FnOnce(&mut Run<'_>) -> T) -> T {
        let attention = self.0.attend(Attention::Away);
        let result = work(self.0);
        self.0.attend(attention);
        result
    }

    fn note(&mut self, reading: Reading) {
        if let Some(Watcher { attention: Attention::Noting(readings), .. }) = self.0.watcher.as_deref_mut()
            && readings.len() < MOST_READINGS
        {
            readings.push(reading);
        }
    }
}

impl<'a> Host<'a> for Recorder<'_, 'a> {
    fn machine(&self) -> &Machine {
        self.0.machine()
    }

    fn machine_mut(&mut self) -> &mut Machine {
        self.0.machine_mut()
    }

    fn library(&self) -> &'a Library {
        self.0.library()
    }

    fn peek(&self, _slot: Slot) -> Option<&Value> {
        None
    }

    fn input(&mut self, slot: Slot) -> Flow<Value> {
        let instance = self.away(|run| run.instance_of(slot.record as usize).map(Option::<&_>::cloned))?;
        let value = instance.as_ref().map_or(Value::Null, |instance| instance.value(slot.field).clone());
        self.note(Reading::Input(slot, instance));
        Ok(value)
    }

    fn site(&mut self, site: usize, arguments: &[Value]) -> Flow<Value> {
        let (plan, mut noted) = (self.0.plan, arguments.to_vec());
        let scan = match plan.sites[site] {
            Site::FieldScripts(_) => return self.0.site(site, arguments),
            Site::Scan(scan) => Some(scan),
            _ => None,
        };
        // `check` takes only what has no effects for a key.
        if let Some(key) = scan.and_then(|scan| plan.scans[scan].key.as_ref()) {
            noted.push(evaluate(self, &key.outer)?);
        }
        let result = self.away(|run| run.site(site, arguments))?;
        let shares = scan.and_then(|scan| self.0.watcher.as_ref()?.shares.get(&scan).cloned());
        self.note(Reading::Site(SiteReading { site, arguments: noted, result: result.clone(), shares }.into()));
        Ok(result)
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

impl<'a> Run<'a> {
    pub(super) fn attend(&mut self, attention: Attention) -> Attention {
        self.watcher.as_mut().map(|watcher| std::mem::replace(&mut watcher.attention, attention)).unwrap_or_default()
    }

    /// The value of a script that gives a written row its value number `index`, or feeds that aggregate.
    #[cold]
    pub(in crate::engine::run) fn watch_field(
        &mut self,
        record: RecordId,
        index: usize,
        script: &'a Script,
    ) -> Flow<Value> {
        self.watch_script(script, Some(slot(record, index)))
    }

    #[cold]
    pub(in crate::engine::run) fn watch_test(&mut self, script: &'a Script) -> Flow<bool> {
        self.watch_script(script, None)?.to_boolean().map_err(|error| self.blame(script, error))
    }

    #[cold]
    pub(in crate::engine::run) fn watch_script(&mut self, script: &'a Script, gives: Option<Slot>) -> Flow<Value> {
        let result = match self.watcher.as_ref().map(|watcher| &watcher.attention) {
            Some(Attention::Noting(_)) => script.program.run(&mut Recorder(self)),
            Some(Attention::Free) if !matches!(script.place.owner, Owner::Dictionary(_)) => {
                self.in_a_step(script, gives)
            }
            _ => script.program.run(self),
        };
        result.map_err(|interrupt| self.blame(script, interrupt))
    }

    fn in_a_step(&mut self, script: &'a Script, gives: Option<Slot>) -> Flow<Value> {
        let is_key = matches!(script.place.owner, Owner::Event(_)) && script.place.key != Key::If;
        if self.watcher.as_ref().is_some_and(|watcher| watcher.has_steps() && (is_key || watcher.open.is_empty())) {
            self.within(|| Kind::Script(script.place.clone()), |run| run.record(script, gives))
        } else {
            self.record(script, gives)
        }
    }

    fn record(&mut self, script: &'a Script, gives: Option<Slot>) -> Flow<Value> {
        let Some(watcher) = self.watcher.as_deref_mut().filter(|watcher| watcher.takes_evaluations()) else {
            return Recorder(self).away(|run| script.program.run(run));
        };
        let before = watcher.variables(self.machine.globals());
        watcher.attention = Attention::Noting(Vec::new());
        let result = script.program.run(&mut Recorder(self));
        let (attention, visited) = (self.attend(Attention::Free), self.visited_record());
        if let (Attention::Noting(readings), Some(watcher)) = (attention, self.watcher.as_deref_mut()) {
            let evaluation = Evaluation {
                step: watcher.open.last().copied().unwrap_or_default(),
                script: watcher.shared(script),
                gives,
                visited,
                readings,
                before,
                after: watcher.variables(self.machine.globals()),
                result: result.clone().map_err(|interrupt| in_words(&interrupt)),
            };
            watcher.keep(evaluation);
        }
        result
    }

    /// An aggregate over what is read begins anew. Says whether its records are wanted.
    #[cold]
    pub(in crate::engine::run) fn watch_fold(&mut self, scan: usize) -> bool {
        let Some(watcher) = &mut self.watcher else { return false };
        watcher.shares.remove(&scan);
        let is_wanted = watcher.takes_evaluations();
        watcher.shares.extend(is_wanted.then(|| (scan, Arc::default())));
        is_wanted
    }

    /// The open record goes into an aggregate.
    #[cold]
    pub(in crate::engine::run) fn watch_share(&mut self, scan: usize, key: &Value, value: &Value) {
        let (aggregate, seen) = (&self.plan.scans[scan], &self.seen);
        let Some(watcher) = self.watcher.as_deref_mut() else { return };
        let is_full = watcher.is_heavy();
        let Some(Shares { listed, is_cut }) = watcher.shares.get_mut(&scan).map(Arc::make_mut) else { return };
        *is_cut |= is_full || listed.len() == MOST_SHARES;
        if *is_cut {
            return;
        }
        let readings = aggregate.value.walk().filter_map(|expr| match expr {
            Expr::Input(slot) if seen[slot.record as usize].value(slot.field).is_some() => {
                Some(Reading::Input(*slot, Some(seen[slot.record as usize].instance.clone())))
            }
            _ => None,
        });
        let (readings, instance) = (readings.collect::<Vec<_>>(), seen[aggregate.record].instance.clone());
        let bytes = size_of::<Share>() + size_of_val(readings.as_slice());
        listed.push(Share { key: key.clone(), value: value.clone(), instance: instance.clone(), readings });
        watcher.weigh(bytes, Some((aggregate.record, &instance)));
    }
}

/// Why a script gave no value.
pub(in crate::engine::run) fn in_words(interrupt: &Interrupt) -> String {
    match interrupt {
        Interrupt::Error(error) => error.to_string(),
        Interrupt::Failed => "the run fails".into(),
        Interrupt::Cancelled => "cancelled".into(),
        Interrupt::Reject(code) => format!("the record is rejected with code {code}"),
        Interrupt::Discard => "the record is discarded".into(),
        Interrupt::EndDataset | Interrupt::NextMaster => "the dataset's loop is left".into(),
        Interrupt::Terminate => "the run is terminated".into(),
        Interrupt::Stop(code) => format!("the run is stopped with code {code}"),
    }
}
