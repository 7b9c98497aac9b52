//! Aggregate functions over what is read. Each is computed once for its scope, as an index where it has a key.

use std::ops::ControlFlow;

use super::read::Scope;
use super::{Flow, Run};
use crate::engine::fold::Index;
use crate::engine::plan::ScanAggregate;
use crate::script::{Fold, evaluate, test};
use crate::value::Value;

pub(super) struct Kept {
    scope: Scope,
    /// The values of what it reads outside its scope.
    outside: Vec<Value>,
    index: Index,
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
        let index = self.fold_scope(number, scope)?;
        let result = index.result(&aggregate.fold, &key);
        self.scans[number] = outside.map(|outside| Kept { scope, outside, index });
        Ok(result?)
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

    fn fold_scope(&mut self, number: usize, scope: Scope) -> Flow<Index> {
        let (aggregate, mut index) = (&self.plan.scans[number], Index::default());
        let is_watched = self.is_watched() && self.watch_fold(number);
        self.scans_running += 1;
        let result = self.scan(scope, aggregate.record, &mut |run, _, _| {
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
            index.feed(&aggregate.fold, (&key, aggregate.key.as_ref().is_some_and(|key| key.is_text)), &value, None)?;
            let is_settled = aggregate.fold == Fold::First && aggregate.key.is_none() && !value.is_null();
            Ok(if is_settled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        });
        self.scans_running -= 1;
        result.and(Ok(index))
    }
}
