//! Cells from beyond the sample that are spelled as none before them, such as the first `00501` among numbers.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use super::{Draft, Inferred, SAMPLE_BYTES, Watch};
use crate::formats::{Batch, FieldLayout, Layout, open_reader};
use crate::map::{Fallback, Port};
use crate::value::Value;

/// A column with more spellings than this is Text.
const MOST_SPELLINGS: usize = 1000;

/// What `conclude` makes of the drafts, once their columns hold such cells too.
pub fn with_outliers(
    mut drafts: Vec<Draft>,
    path: &Path,
    watch: &Watch,
    conclude: impl Fn(&[Draft]) -> Inferred,
) -> Inferred {
    let found = conclude(&drafts);
    if add_outliers(&mut drafts, &found, path, watch) { conclude(&drafts) } else { found }
}

/// Adds such cells to the columns that `found` gives a type, and says whether there were any.
fn add_outliers(drafts: &mut [Draft], found: &Inferred, path: &Path, watch: &Watch) -> bool {
    if !path.metadata().is_ok_and(|about| about.len() > SAMPLE_BYTES as u64) {
        return false;
    }
    let mut layout = Layout::of(&Port { records: found.records.clone(), ..Port::default() });
    // For each record: its draft, and its typed fields with the spellings that they have had.
    let mut watched = Vec::new();
    for record in &mut layout.records {
        let Some(draft) = drafts.iter().position(|draft| draft.record.name == record.name) else { return false };
        let typed =
            record.fields.iter().zip(&drafts[draft].columns).enumerate().filter(|(_, (field, _))| field.kind.is_some());
        let known = typed.map(|(index, (_, column))| (index, column.cells.iter().map(|cell| spelling(cell)).collect()));
        watched.push((draft, known.collect::<Vec<(usize, HashSet<u64>)>>()));
        record.fields.iter_mut().for_each(make_text);
    }
    if watched.iter().all(|(_, typed)| typed.is_empty()) {
        return false;
    }
    // What cannot be read is for a run to report.
    let Ok(mut reader) = open_reader(&found.format, &Arc::new(layout), path, None) else { return false };
    let (mut batch, mut has_added) = (Batch::default(), false);
    while watch.goes_on(0, reader.bytes_read()) && reader.read(&mut batch).unwrap_or(false) {
        for node in (0..batch.nodes.len()).filter(|node| batch.faults_in(*node..node + 1).is_empty()) {
            let (draft, fields) = &mut watched[batch.nodes[node].record as usize];
            for (field, known) in fields.iter_mut().filter(|(_, known)| known.len() < MOST_SPELLINGS) {
                if let Value::Text(cell) = batch.value(node, *field)
                    && known.insert(spelling(cell))
                {
                    drafts[*draft].columns[*field].cells.push(cell.to_string().into());
                    has_added = true;
                }
            }
        }
    }
    has_added
}

fn make_text(field: &mut FieldLayout) {
    (field.kind, field.mask, field.scale, field.implied, field.on_error) = (None, None, None, None, Fallback::Error);
}

/// A hash of a cell in which digits are alike, but for a zero that begins a run of them.
fn spelling(cell: &str) -> u64 {
    let mut is_in_digits = false;
    cell.bytes().fold(0, |hash, byte| {
        let is_alike = byte.is_ascii_digit() && (is_in_digits || byte != b'0');
        is_in_digits = byte.is_ascii_digit();
        (hash ^ u64::from(if is_alike { b'9' } else { byte })).wrapping_mul(0x0100_0000_01B3)
    })
}
