//! What a preview shows.

use std::sync::Arc;

use super::Report;
use crate::formats::Layout;
use crate::value::Value;

#[derive(Clone, Debug)]
pub struct Preview {
    /// One for each of the map's sources, whether or not the map has problems or walks it.
    pub sources: Vec<Arc<SourceSample>>,
    /// `None` while the map has errors.
    pub output: Option<PreviewOutput>,
}

#[derive(Clone, Debug, Default)]
pub struct SourceSample {
    pub layout: Arc<Layout>,
    /// The first records, in document order.
    pub rows: Vec<SourceRow>,
    /// Whether `rows` is the whole source.
    pub is_complete: bool,
    /// The number of records in the whole source: exact if complete, else estimated from its size, or 0.
    pub total_records: u64,
    /// Why reading ended early.
    pub error: Option<String>,
    /// How a block's rows differ from the first ones of a run.
    pub note: Option<String>,
}

#[derive(Clone, Debug)]
pub struct SourceRow {
    /// Its number in the layout.
    pub record: usize,
    pub line: u64,
    pub values: Vec<Value>,
    /// What is wrong with a field, or with the whole record.
    pub faults: Vec<(Option<usize>, String)>,
}

#[derive(Clone, Debug)]
pub struct PreviewOutput {
    /// One for each of the map's targets. After a failure they hold what was written up to it.
    pub targets: Vec<TargetSample>,
    /// How often each of the map's events fired.
    pub fired: Vec<u64>,
    /// The sample ended before the data did, so totals and the last group may be partial.
    pub is_partial: bool,
    pub report: Report,
}

#[derive(Clone, Debug, Default)]
pub struct TargetSample {
    pub layout: Arc<Layout>,
    /// In document order.
    pub rows: Vec<TargetRow>,
    /// What the file would hold; with `file_per`, each file under its name. Empty for a Memory target.
    pub text: String,
    /// The bytes of each file, by its `file_per` name.
    pub files: Vec<(String, Vec<u8>)>,
    /// More was written than a preview keeps.
    pub is_cut: bool,
}

#[derive(Clone, Debug)]
pub struct TargetRow {
    /// Its number in the layout.
    pub record: usize,
    pub operation: crate::map::Operation,
    /// `FieldLayout::shown` applies the field's mask.
    pub values: Vec<Value>,
    pub origin: Origin,
}

/// What wrote a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// An index into the map's events.
    pub event: Option<u32>,
    /// The source, and the index into its sample's rows, of the record that was seen last.
    pub row: Option<(u32, u64)>,
}

impl Origin {
    /// In a traced run, a row names the step that wrote it, as a record of this port.
    const STEPS: u32 = u32::MAX - 1;

    pub(super) fn of_step(number: u64) -> Self {
        Self { event: None, row: Some((Self::STEPS, number)) }
    }

    pub(super) fn step(self) -> Option<u64> {
        self.row.filter(|(port, _)| *port == Self::STEPS).map(|(_, number)| number)
    }
}
