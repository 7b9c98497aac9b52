//! A target's first rows in memory, with the text that its file would hold.

use std::sync::Arc;

use crate::engine::output::{FileSink, Row, Sink};
use crate::engine::plan::Plan;
use crate::engine::schema::PortId;
use crate::engine::{Failure, TargetRow, TargetSample};
use crate::formats::{self};
use crate::value::Value;

/// How many records of one target a preview keeps, for each record of its sample.
const KEPT_PER_RECORD: usize = 20;
/// It keeps fewer records where they have more fields than this.
pub(in crate::engine) const KEPT_VALUES_PER_ROW: usize = 200;

pub(super) struct PreviewSink {
    file: FileSink,
    sample: TargetSample,
    most: usize,
    values: usize,
    format: crate::map::Format,
    plan: Arc<Plan>,
}

impl PreviewSink {
    pub fn open(plan: &Arc<Plan>, port: PortId, records: usize) -> Result<Self, Failure> {
        Ok(Self {
            file: FileSink::open(plan, port, None)?,
            sample: TargetSample { layout: Arc::clone(&plan.schema.ports[port].layout), ..TargetSample::default() },
            most: kept_rows(records),
            values: 0,
            format: plan.port(port).format.clone(),
            plan: Arc::clone(plan),
        })
    }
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
    pub(in crate::engine) fn of(plan: &Plan, row: Row, values: &[Value]) -> Self {
        let writing = &plan.writings[row.writing as usize];
        let values = values[..plan.schema.layout(writing.record).fields.len()].to_vec();
        Self { record: row.record as usize, operation: writing.operation, values, origin: row.origin }
    }
}

/// The bytes of each file, with its `file_per` name.
pub(in crate::engine) fn files_of(file: FileSink) -> Result<Vec<(String, Vec<u8>)>, Failure> {
    Ok(file.finish()?.into_iter().map(|(name, document)| (name, document.bytes)).collect())
}

/// What the file would hold, or each file under its name.
pub(in crate::engine) fn text_of(files: &[(String, Vec<u8>)], format: &crate::map::Format) -> String {
    let mut text = String::new();
    for (name, bytes) in files {
        text += &if name.is_empty() { String::new() } else { format!("==> {name} <==\n") };
        text += &formats::written_text(format, bytes);
    }
    text
}

/// How many rows of one target are kept, for a sample of `records`.
pub(in crate::engine) fn kept_rows(records: usize) -> usize {
    records.max(1000).saturating_mul(KEPT_PER_RECORD)
}
