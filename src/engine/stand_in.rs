//! What a map test puts in the place of a map's sources and of the clock.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Checked, Setup, check};
use crate::formats::{Batch, Fault, Layout, Node, ReadError, Reader};
use crate::map::Map;
use crate::value::{DateTime, Type, Value, ValueError};

/// By the names of the sources.
pub type StandIns = HashMap<String, StandIn>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StandIn {
    Files(Vec<PathBuf>),
    /// A database's, with the fields named by their columns.
    Records(Arc<Records>),
}

/// Records as text, with names that find them again in a map that has been edited since.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Records {
    /// The fields of each type of record.
    pub fields: IndexMap<String, Vec<String>>,
    /// In document order, each with its type. `None` is Null.
    pub rows: Vec<(String, Vec<Option<String>>)>,
}

impl Layout {
    /// Each record's name, or its path from the top where several share one.
    pub fn distinct_names(&self) -> Vec<String> {
        let mut uses = HashMap::<&str, usize>::new();
        self.records.iter().for_each(|record| *uses.entry(&record.name).or_default() += 1);
        let name = |record: usize| {
            let depth = if uses[self.records[record].name.as_str()] > 1 { usize::MAX } else { 1 };
            let names: Vec<_> =
                self.lineage(record).take(depth).map(|above| self.records[above].name.as_str()).collect();
            names.into_iter().rev().collect::<Vec<_>>().join("/")
        };
        (0..self.records.len()).map(name).collect()
    }
}

/// For each of `now`, its index in `kept`: that of its name or, after a rename, of its place.
pub fn counterparts(kept: &[&String], now: &[&String]) -> Vec<Option<usize>> {
    let is_renamed = |index: &usize| kept.get(*index).is_some_and(|old| !now.contains(old));
    let find = |(index, name)| kept.iter().position(|old| old == name).or(Some(index).filter(is_renamed));
    now.iter().enumerate().map(find).collect()
}

/// Checks a map for a run in which it is always `now`, and `Uuid` counts.
pub fn check_frozen(map: &Map, now: DateTime) -> Checked {
    let mut checked = check(map);
    let library = Arc::get_mut(&mut checked.plan).and_then(|plan| Arc::get_mut(&mut plan.library));
    library.expect("nothing shares a new plan").frozen_at = Some(now);
    checked
}

impl Setup {
    /// `None` outside a map test, where sources are real.
    pub(super) fn stand_in(&self, source: &str) -> Option<Result<&StandIn, String>> {
        let missing = || format!("the test has no sample of the source {source}; keep it anew");
        Some(self.stand_ins.as_ref()?.get(source).ok_or_else(missing))
    }
}

impl StandIn {
    pub(super) fn files(&self) -> Result<Vec<PathBuf>, String> {
        match self {
            Self::Files(files) => Ok(files.clone()),
            Self::Records(_) => Err("the test's sample is from a database; keep it anew".into()),
        }
    }

    pub(super) fn batch(&self, layout: &Layout) -> Result<Batch, String> {
        let Self::Records(kept) = self else { return Err("the test's sample is a file; keep it anew".into()) };
        let (names, mut types) = (layout.distinct_names(), HashMap::new());
        let found = counterparts(&kept.fields.keys().collect::<Vec<_>>(), &names.iter().collect::<Vec<_>>());
        for (number, (record, found)) in layout.records.iter().zip(found).enumerate() {
            let lacks = |what: &str| format!("the test's sample lacks {what}; keep it anew");
            let found = found.and_then(|index| kept.fields.get_index(index));
            let (name, columns) = found.ok_or_else(|| lacks(&format!("the record {}", record.name)))?;
            let column = |path: &String| {
                columns.iter().position(|own| own == path).ok_or_else(|| lacks(&format!("the column {path}")))
            };
            let columns = record.fields.iter().map(|field| column(&field.path)).collect::<Result<Vec<_>, _>>()?;
            types.insert(name, (number, columns, 0));
        }
        let (mut batch, mut open) = (Batch::default(), Vec::<usize>::new());
        for (name, texts) in &kept.rows {
            let Some((number, columns, line)) = types.get_mut(name) else { continue };
            let (record, node) = (&layout.records[*number], batch.nodes.len() as u32);
            open.truncate(record.depth);
            if open.last().map(|above| batch.nodes[*above].record as usize) != record.parent {
                return Err(format!("in the test's sample, a {name} record is not beneath its parent; keep it anew"));
            }
            *line += 1;
            let first_value = batch.values.len() as u32;
            batch.nodes.push(Node { record: *number as u32, first_value, end: 0, line: *line, raw: 0..0 });
            open.push(node as usize);
            open.iter().for_each(|above| batch.nodes[*above].end = node + 1);
            for (index, (field, column)) in record.fields.iter().zip(&*columns).enumerate() {
                let text = texts.get(*column).and_then(Option::as_deref).map_or(Value::Null, Value::from);
                let value = match text.convert(field.kind.unwrap_or(Type::Text)) {
                    Ok(Value::Null) if field.required => Err(ValueError::bad_argument("a value is required")),
                    Err(_) if !field.on_error.is_error() => Ok(text.clone()),
                    value => value,
                };
                batch.faults.extend(value.clone().err().map(|error| Fault { node, field: Some(index), error }));
                batch.values.push(value.unwrap_or(text));
            }
        }
        Ok(batch)
    }
}

/// Reads what [`StandIn::batch`] made.
pub(super) struct OneBatch(pub Option<Arc<Batch>>);

impl Reader for OneBatch {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, ReadError> {
        let Some(own) = self.0.take() else { return Ok(false) };
        *batch = Batch {
            nodes: own.nodes.clone(),
            values: own.values.clone(),
            faults: own.faults.clone(),
            ..Batch::default()
        };
        Ok(true)
    }

    fn bytes_read(&self) -> u64 {
        0
    }
}
