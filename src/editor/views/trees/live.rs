//! The values that stand beside the fields: those of the current source record, and of what it wrote.

use std::sync::Arc;

use foldhash::HashSet;

use crate::editor::state::Workspace;
use crate::engine::{SourceSample, TargetRow, TargetSample};
use crate::formats::Layout;
use crate::map::{Map, NodePath, On, Side};
use crate::value::Value;

/// For each side, port and record of the preview, the row to show.
#[derive(Default)]
pub struct Live([Vec<Vec<Option<usize>>>; 2]);

pub struct Shown<'a> {
    pub text: String,
    pub is_null: bool,
    pub fault: Option<&'a str>,
}

impl Live {
    pub fn of(work: &Workspace) -> Self {
        let Some(preview) = &work.preview else { return Self::default() };
        let (source, row) = work.current_row;
        let sources = preview.sources.iter().enumerate();
        let targets = preview.output.iter().flat_map(|output| &output.targets);
        let sources: Vec<_> =
            sources.map(|(port, sample)| source_rows(sample, if port == source { row } else { 0 })).collect();
        let shown = sources.get(source).into_iter().flatten().flatten().map(|row| *row as u64).collect();
        let targets = targets.map(|sample| target_rows(work.map(), sample, (source as u32, row as u64), &shown));
        let targets = targets.collect();
        Self([sources, targets])
    }

    pub fn value<'a>(&self, work: &'a Workspace, path: &NodePath) -> Option<Shown<'a>> {
        let preview = work.preview.as_ref()?;
        let locate = |layout: &Arc<Layout>| {
            let (record, field) = layout.locate(&path.items)?;
            let row = (*self.0[path.side as usize].get(path.port)?.get(record)?)?;
            // The preview may be of the map before the last edit.
            let field = field.filter(|field| {
                work.map().field(path).is_some_and(|now| now.name == layout.records[record].fields[*field].name)
            })?;
            Some((record, field, row))
        };
        let shown = |value: &Value, text, fault| Shown { text, is_null: value.is_null(), fault };
        if path.side == Side::Source {
            let sample = preview.sources.get(path.port)?;
            let (_, field, row) = locate(&sample.layout)?;
            let row = sample.rows.get(row)?;
            let fault = row.faults.iter().find(|(at, _)| at.is_none_or(|at| at == field));
            row.values.get(field).map(|value| shown(value, value.to_string(), fault.map(|(_, text)| text.as_str())))
        } else {
            let sample = preview.output.as_ref()?.targets.get(path.port)?;
            let (record, field, row) = locate(&sample.layout)?;
            let value = sample.rows.get(row)?.values.get(field)?;
            Some(shown(value, sample.layout.records[record].fields[field].shown(value), None))
        }
    }
}

/// The current row and its ancestors, and of each other record the next one.
fn source_rows(sample: &SourceSample, current: usize) -> Vec<Option<usize>> {
    let Some(here) = sample.rows.get(current) else { return Vec::new() };
    let row_of = |record: usize| {
        let before = || sample.rows[..=current].iter().rposition(|row| row.record == record);
        let after = || sample.rows[current..].iter().position(|row| row.record == record).map(|row| current + row);
        if sample.layout.contains(record, here.record) { before() } else { after().or_else(before) }
    };
    (0..sample.layout.records.len()).map(row_of).collect()
}

/// Of each record, the one that the current source row wrote, or the heading or total that it belongs to, or
/// else one that another of the `shown` source rows wrote.
fn target_rows(
    map: &Map,
    sample: &TargetSample,
    (source, current): (u32, u64),
    shown: &HashSet<u64>,
) -> Vec<Option<usize>> {
    let mut chosen = vec![None; sample.layout.records.len()];
    let mut is_settled = vec![false; chosen.len()];
    let event_of =
        |row: &TargetRow| row.origin.event.and_then(|event| map.events.get(event as usize)).map(|event| &event.on);
    for (index, row) in sample.rows.iter().enumerate() {
        if is_settled[row.record] {
            continue;
        }
        let Some((_, at)) = row.origin.row.filter(|(port, _)| *port == source) else {
            chosen[row.record].get_or_insert(index);
            continue;
        };
        let closes = matches!(
            event_of(row),
            Some(On::GroupEnded(_) | On::SubTreeEnded | On::SourceEnded | On::TransformationEnded)
        );
        let opens = matches!(
            event_of(row),
            Some(On::GroupStarted(_) | On::SubTreeStarted | On::SourceStarted | On::OnDataChange { .. })
        ) || !sample.layout.records[row.record].children.is_empty();
        if at == current || closes && at > current {
            (chosen[row.record], is_settled[row.record]) = (Some(index), true);
        } else if opens && at < current {
            chosen[row.record] = Some(index);
        } else if shown.contains(&at) {
            chosen[row.record].get_or_insert(index);
        }
    }
    chosen
}
