use std::io::Write;
use std::sync::Arc;

use fieldloom::formats::{Batch, Chooser, Layout, Misfit, open_reader, open_writer};
use fieldloom::map::{Map, Port, Side};
use fieldloom::value::Value;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tempfile::NamedTempFile;

/// A port from the RON of its keys other than `name`.
pub fn port(keys: &str) -> Port {
    Map::from_ron(&format!("Map(version: 1, sources: [(name: \"in\", {keys})])")).unwrap().sources.remove(0)
}

/// A Delimited port with one record. Each field is its name, then any further keys: `qty, type: Integer`.
pub fn table(settings: &str, fields: &[&str]) -> Port {
    let field = |field: &&str| {
        let (name, keys) = field.split_once(',').unwrap_or((field, ""));
        format!("Field(name: {name:?}, {keys})")
    };
    let items = fields.iter().map(field).collect::<Vec<_>>().join(", ");
    port(&format!("format: Delimited({settings}), records: [Record(name: \"R\", items: [{items}])]"))
}

pub fn layout(port: &Port) -> Arc<Layout> {
    Arc::new(Layout::of(port))
}

pub fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Every batch of the file, and the error that ended it.
pub fn batches(port: &Port, content: impl AsRef<[u8]>, chooser: Option<Chooser>) -> (Vec<Batch>, Option<String>) {
    let (file, mut batches) = (file(content), Vec::new());
    let outcome = open_reader(&port.format, &layout(port), file.path(), chooser).and_then(|mut reader| {
        let mut batch = Batch::default();
        while reader.read(&mut batch)? {
            batches.push(std::mem::take(&mut batch));
        }
        Ok(())
    });
    (batches, outcome.err().map(|error| error.to_string()))
}

/// Each record as `a|b|c`, with `∅` for Null and `! message` for each fault; then `error: message`, if any.
pub fn read(port: &Port, content: impl AsRef<[u8]>) -> Vec<String> {
    let ((batches, error), layout) = (batches(port, content, None), layout(port));
    let mut lines = Vec::new();
    for batch in &batches {
        for (index, node) in batch.nodes.iter().enumerate() {
            let values = batch.values_of(index, layout.records[node.record as usize].fields.len());
            let shown = |value: &Value| if value.is_null() { "∅".to_owned() } else { value.to_string() };
            let faults = batch.faults_in(index..index + 1).iter().map(|fault| format!(" ! {}", fault.error));
            lines.push(values.iter().map(shown).collect::<Vec<_>>().join("|") + &faults.collect::<String>());
        }
    }
    lines.extend(error.map(|error| format!("error: {error}")));
    lines
}

/// Each record's number and values, from a file that has nothing wrong with it.
pub fn records(port: &Port, content: impl AsRef<[u8]>) -> Vec<(usize, Vec<Value>)> {
    let ((batches, error), layout) = (batches(port, content, None), layout(port));
    assert_eq!(error, None);
    let mut records = Vec::new();
    for batch in &batches {
        assert!(batch.faults.is_empty(), "{:?}", batch.faults);
        for (index, record) in batch.nodes.iter().map(|node| node.record as usize).enumerate() {
            records.push((record, batch.values_of(index, layout.records[record].fields.len()).to_vec()));
        }
    }
    records
}

/// Runs `check` on seeded random values.
pub fn for_all<S: Strategy>(strategy: S, check: impl Fn(S::Value)) {
    let config = Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        check(value);
        Ok(())
    });
    outcome.unwrap();
}

/// Asserts that the last thing read, a record or the error, holds each of `words`.
#[track_caller]
pub fn assert_ends_with_words(port: &Port, content: impl AsRef<[u8]>, words: &[&str]) {
    let last = read(port, content).pop().unwrap_or_default();
    assert!(words.iter().all(|word| last.contains(word)), "{last:?} lacks one of {words:?}");
}

/// The whole file after `records` have been written, behind `existing` if there is one.
pub fn write(port: &Port, existing: Option<&[u8]>, records: &[(usize, Vec<Value>)]) -> Vec<u8> {
    let before = existing.map(file);
    let mut writer = open_writer(&port.format, &layout(port), before.as_ref().map(NamedTempFile::path)).unwrap();
    let mut out = existing.unwrap_or_default().to_vec();
    for (record, values) in records {
        writer.write(*record, values, &mut out).unwrap();
    }
    writer.finish(&mut out).unwrap();
    out
}

pub fn problems(port: &Port, side: Side) -> Vec<Misfit> {
    fieldloom::formats::problems(port, &Layout::of(port), side)
}
