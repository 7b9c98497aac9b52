//! Each function's examples, as the value of a field in the map that the reference page describes.

use std::fs;
use std::path::Path;

use fieldloom::script::{Function, functions};
use libtest_mimic::Trial;

use crate::program::launch;
use crate::{Verdict, same, trial};

pub const DATA: &str = "H,17,BE\nL,A,2,9.00,\nL,B,4,1.50,gift\nL,C,1,3.00,\n";

const MAP: &str = r##"Map(
    version: 1,
    name: "Orders",
    parameters: {"REGION": "EU"},
    sources: [(name: "orders", file: "orders.csv", format: Delimited(header: false), records: [
        Record(name: "Order", tag: "H", items: [
            Field(name: "tag"), Field(name: "id", type: Integer), Field(name: "country"),
            Record(name: "Line", tag: "L", items: [
                Field(name: "tag"), Field(name: "sku"), Field(name: "qty", type: Integer),
                Field(name: "price", type: Decimal), Field(name: "note"),
            ]),
        ]),
    ])],
    dictionaries: [(name: "countries", pairs: [("BE", "Belgium")])],
    targets: [(name: "out", file: "-", format: Delimited(header: false, delimiter: '§', quote: '`'), records: [
        Record(name: "Item", items: [
            Field(name: "amount"), Field(name: "example", value: r#"EXAMPLE"#), Field(name: "end", value: "0"),
        ]),
    ])],
    events: [(at: "/orders/Order", to: "/out/Item", on: RecordStarted, then: [OutputRecord()])],
)"##;

pub fn trials() -> Vec<Trial> {
    functions()
        .map(|function| trial(format!("functions/{}", function.name), |folder| check(function, folder)))
        .collect()
}

fn check(function: &Function, folder: &Path) -> Verdict {
    if function.examples.is_empty() || function.summary.is_empty() {
        return Err("a function needs a summary and an example".into());
    }
    fs::write(folder.join("orders.csv"), DATA)?;
    for (example, wanted) in function.examples {
        fs::write(folder.join("map.ron"), MAP.replace(r##"r#"EXAMPLE"#"##, &format!("{example:?}")))?;
        let ran = launch(folder, &["run".into(), "map.ron".into()], "")?;
        let got = match (ran.code, ran.stdout.split('§').nth(1)) {
            (Some(0), Some(cell)) => cell.trim_matches('`'),
            (Some(1 | 2), _) if *wanted == "error" => "error",
            _ => &ran.stderr,
        };
        same(example, got, wanted)?;
    }
    Ok(())
}
