//! Aggregate functions over what is read. Each is computed once for its scope, as an index where it has a key.

use std::ops::ControlFlow;

use super::read::Scope;
use super::{Flow, Run};
use crate::engine::fold::{Before, Index};
use crate::engine::plan::{Plan, ScanAggregate, Site};
use crate::script::{Expr, Fold, evaluate, test};
use crate::value::Value;

pub(super) struct Kept {
    scope: Scope,
    /// The values of what it reads outside its scope.
    outside: Vec<Value>,
    index: Index,
    /// Where it can go on, if its scope is a Memory target that only grows.
    extent: Option<Extent>,
}

/// How much of a Memory target has been read.
#[derive(Clone, Copy)]
struct Extent {
    removals: u64,
    rows: usize,
}

/// What one reading of a Memory target gave an aggregate.
pub(super) struct Growth {
    scan: usize,
    /// Where the reading went on from, and what it overwrote. With none, it read everything.
    since: Option<(Scope, Extent, Before)>,
}

impl Growth {
    pub fn take_back(self, scans: &mut [Option<Kept>]) {
        match (self.since, &mut scans[self.scan]) {
            (Some((scope, extent, before)), Some(kept)) => {
                kept.index.restore(before);
                (kept.scope, kept.extent) = (scope, Some(extent));
            }
            (_, kept) => *kept = None,
        }
    }
}

impl ScanAggregate {
    /// Whether what a record adds is the same whatever records follow it.
    fn takes_records_alone(&self, plan: &Plan) -> bool {
        let parts = self.key.iter().map(|key| &key.inner).chain(&self.condition).chain([&self.value]);
        parts.flat_map(Expr::walk).all(|expr| match expr {
            Expr::Site(site, _) => {
                matches!(plan.sites[*site], Site::Record { record, is_output: false } if record == self.record)
            }
            _ => !matches!(expr, Expr::Invoke(..)),
        })
    }
}

impl Run<'_> {
    pub(super) fn scan_result(&mut self, number: usize) -> Flow<Value> {
        let aggregate = &self.plan.scans[number];
        let scope = self.aggregate_scope(aggregate);
        let key = aggregate.key.as_ref().map(|key| evaluate(self, &key.outer)).transpose()?.unwrap_or_default();
        // What cannot be read here may well be readable beside the records in hand, so it only rules out keeping.
        let outside: Option<Vec<Value>> = aggregate.outside.iter().map(|expr| evaluate(self, expr).ok()).collect();
        let outside = outside.filter(|_| !aggregate.is_volatile);
        if let Some(kept) = &self.scans[number]
            && kept.scope == scope
            && outside.as_ref() == Some(&kept.outside)
        {
            return Ok(kept.index.result(&aggregate.fold, &key)?);
        }
        let extent = self.memory_extent(aggregate, scope);
        let goes_on = |kept: &Kept| {
            outside.as_ref() == Some(&kept.outside)
                && kept.extent.zip(extent).is_some_and(|(then, now)| then.removals == now.removals)
        };
        let (mut index, mut since) = match self.scans[number].take().filter(goes_on) {
            Some(kept) => (kept.index, kept.extent.map(|extent| (kept.scope, extent, Before::new()))),
            None => (Index::default(), None),
        };
        let is_new = since.is_none();
        self.skipped_memory_rows = since.as_ref().map(|(_, extent, _)| extent.rows);
        let before = since.as_mut().map(|(.., before)| before).filter(|_| self.undo.depth() > 0);
        let folded = if !is_new && is_settled(aggregate, &index) {
            Ok(())
        } else {
            self.fold_scope(number, scope, &mut index, before)
        };
        self.skipped_memory_rows = None;
        if self.plan.schema.port_of(aggregate.record).is_memory {
            self.undo.note_growth(Growth { scan: number, since });
        }
        folded?;
        let result = index.result(&aggregate.fold, &key);
        let extent = extent.filter(|_| !is_new || aggregate.takes_records_alone(self.plan));
        self.scans[number] = outside.map(|outside| Kept { scope, outside, index, extent });
        Ok(result?)
    }

    /// `None` unless the scope is all of a Memory target whose rows stay as and where they were written.
    fn memory_extent(&self, aggregate: &ScanAggregate, scope: Scope) -> Option<Extent> {
        let port = self.plan.schema.records[aggregate.record].port;
        let (info, state) = (&self.plan.schema.ports[port], &self.ports[port]);
        // Late fields and a dataset's `after_detail_map` change rows that have been written.
        let own = &self.plan.ports[port];
        let is_list = info.is_memory && info.records.len() == 1 && own.passes.is_empty() && own.datasets.is_empty();
        (is_list && matches!(scope, Scope::Port(_)) && state.source.held.is_none() && !self.is_watched())
            .then(|| Extent { removals: state.memory.removals, rows: state.rows.len() })
    }

    fn aggregate_scope(&self, aggregate: &ScanAggregate) -> Scope {
        let nearest = self.scope_of(aggregate.record);
        let Some(key) = aggregate.group.filter(|key| self.groups.by_key[*key].is_open) else { return nearest };
        let (group, record) = (&self.groups.by_key[key], self.plan.groups[key].record);
        match nearest {
            // Inside another aggregate, which has opened a record of its own.
            Scope::Beneath(above, _) if self.scans_running > 0 && self.plan.schema.contains(record, above) => nearest,
            _ => Scope::Group(key, group.first.ordinal(), group.last),
        }
    }

    fn fold_scope(&mut self, number: usize, scope: Scope, index: &mut Index, mut before: Option<&mut Before>) -> Flow {
        let aggregate = &self.plan.scans[number];
        let is_watched = self.is_watched() && self.watch_fold(number);
        self.scans_running += 1;
        let result = self.scan(scope, aggregate.record, &mut |run, _, _| {
            run.skipped_memory_rows = None;
            if let Some(condition) = &aggregate.condition
                && !test(run, condition)?
            {
                return Ok(ControlFlow::Continue(()));
            }
            let key = aggregate.key.as_ref().map(|key| evaluate(run, &key.inner)).transpose()?.unwrap_or_default();
            let value = evaluate(run, &aggregate.value)?;
            if is_watched {
                run.watch_share(number, &key, &value);
            }
            let key = (&key, aggregate.key.as_ref().is_some_and(|key| key.is_text));
            index.feed(&aggregate.fold, key, &value, before.as_deref_mut())?;
            Ok(if is_settled(aggregate, index) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        });
        self.scans_running -= 1;
        result
    }
}

/// Whether no further record can change the result.
fn is_settled(aggregate: &ScanAggregate, index: &Index) -> bool {
    aggregate.fold == Fold::First
        && aggregate.key.is_none()
        && index.result(&Fold::First, &Value::Null).is_ok_and(|first| !first.is_null())
}
