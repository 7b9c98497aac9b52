//! What a test compares.

use std::collections::BTreeSet;
use std::path::Path;

use super::store::as_file_name;
use crate::engine::{Outcome, PreviewOutput, Records, TargetRow, TargetSample};
use crate::map::{Format, Map, Port, paths};

#[derive(Debug, Default, PartialEq)]
pub struct Output {
    /// The code of the `Stop` that ended the run.
    pub stop: Option<i64>,
    pub targets: Vec<Target>,
    pub rejected: u64,
    /// The file, line and code of the first ones. Their reasons are not kept, since the wording may change.
    pub rejections: Vec<(String, u64, i64)>,
    pub reasons: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Target {
    pub name: String,
    pub records: Records,
    /// `NAME.EXTENSION`, or with `file_per` several `NAME/FILE`, with their bytes.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Output {
    pub fn of(map: &Map, PreviewOutput { targets, report, .. }: PreviewOutput) -> Self {
        let targets = map.targets.iter().zip(targets).filter(|(port, _)| !port.format.is_memory());
        let rejected = report.rejected();
        let rejections = report.rejections.into_iter();
        let (rejections, reasons) =
            rejections.map(|own| ((paths::file_name(own.file.as_ref()), own.line, own.code), own.reason)).unzip();
        Self {
            stop: if let Outcome::Stopped { code } = report.outcome { Some(code) } else { None },
            targets: targets.map(|(port, sample)| Target::of(port, sample)).collect(),
            rejected,
            rejections,
            reasons,
        }
    }
}

impl Target {
    fn of(port: &Port, sample: TargetSample) -> Self {
        let (names, stem) = (sample.layout.distinct_names(), as_file_name(&port.name));
        let row = |row: &TargetRow| {
            let values = sample.layout.records[row.record].fields.iter().zip(&row.values);
            (
                names[row.record].clone(),
                values.map(|(field, value)| (!value.is_null()).then(|| field.shown(value))).collect(),
            )
        };
        let fields = |record: usize| sample.layout.records[record].fields.iter().map(|own| own.name.clone()).collect();
        let written: BTreeSet<usize> = sample.rows.iter().map(|row| row.record).collect();
        let records = Records {
            fields: written.into_iter().map(|record| (names[record].clone(), fields(record))).collect(),
            rows: sample.rows.iter().map(row).collect(),
        };
        let extension = Path::new(&port.file).extension().and_then(|extension| extension.to_str());
        let extension = extension.filter(|own| own.chars().all(char::is_alphanumeric)).unwrap_or("txt");
        let file = |(name, bytes): (String, Vec<u8>)| match name.as_str() {
            "" => (format!("{stem}.{extension}"), bytes),
            name => (format!("{stem}/{}", as_file_name(name)), bytes),
        };
        let files = match port.format {
            Format::Database(_) => vec![(format!("{stem}.sql"), sample.text.into())],
            Format::Excel(_) => vec![(format!("{stem}.txt"), workbook_outline(&sample).into())],
            _ => sample.files.into_iter().map(file).collect(),
        };
        Self { name: port.name.clone(), records, files }
    }
}

/// A workbook's bytes may change with any version of its writer. This is what its records do not tell.
fn workbook_outline(sample: &TargetSample) -> String {
    let files = sample.files.iter().filter(|(name, _)| !name.is_empty());
    let mut text: String = files.map(|(name, _)| format!("file {name}\n")).collect();
    for (number, record) in sample.layout.records.iter().enumerate() {
        text += &format!("sheet {}\n", record.path);
        for (index, field) in record.fields.iter().enumerate() {
            let rows = sample.rows.iter().filter(|row| row.record == number);
            let kinds: BTreeSet<String> =
                rows.filter_map(|row| Some(format!(" {}", row.values[index].kind()?))).collect();
            text += &format!("  column {}:{}\n", field.path, kinds.into_iter().collect::<String>());
        }
    }
    text
}
