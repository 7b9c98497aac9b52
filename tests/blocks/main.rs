//! Blocks through the library: properties of their results, sorts that spill, and previews.

mod preview;
mod properties;
mod sorting;
mod traces;

use std::fs;

use fieldloom::engine::{Checked, Control, Outcome, Setup, check, run};
use fieldloom::map::Map;
use tempfile::TempDir;

/// A source `name` in `name.csv` with the record `record`, whose fields are given as `a, b:Integer`.
fn source(name: &str, record: &str, fields: &str) -> String {
    let field = |field: &str| match field.split_once(':') {
        Some((name, kind)) => format!("Field(name: {name:?}, type: {kind}),"),
        None => format!("Field(name: {field:?}),"),
    };
    let items: String = fields.split(", ").map(field).collect();
    format!(
        r#"(name: "{name}", file: "{name}.csv", format: Delimited(), records: [Record(name: "{record}", items: [{items}])]),"#
    )
}

/// A map that writes `values` to `out.csv`, without a header, for each record at `at`.
fn checked(sources: &str, blocks: &str, at: &str, values: &str) -> Checked {
    let fields =
        values.split(", ").enumerate().map(|(index, value)| format!(r#"Field(name: "f{index}", value: {value:?}),"#));
    let fields: String = fields.collect();
    let text = format!(
        r#"Map(version: 1, sources: [{sources}], blocks: [{blocks}],
            targets: [(name: "out", file: "out.csv", format: Delimited(header: false), records: [Record(name: "Out", items: [{fields}])])],
            events: [(at: "{at}", to: "/out/Out", on: RecordStarted, then: [OutputRecord()])])"#
    );
    let checked = check(&Map::from_ron(&text).unwrap());
    assert_eq!(checked.problems, []);
    checked
}

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    fn setup(&self) -> Setup {
        Setup::for_file(self.0.path().join("map.ron"))
    }

    fn output(&self, checked: &Checked) -> String {
        assert_eq!(run(checked, &self.setup(), &Control::default()).outcome, Outcome::Completed);
        fs::read_to_string(self.0.path().join("out.csv")).unwrap()
    }
}
