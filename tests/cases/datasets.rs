//! Events and datasets give the same nested output, for seeded random data and for data of many batches.

use std::fs;
use std::path::Path;

use fieldloom::engine::check;
use fieldloom::map::Map;
use libtest_mimic::Trial;
use proptest::collection::vec;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};

use crate::program::expect_exit;
use crate::{Verdict, same, trial};

/// `<a|b>` is `a` in the map of events, and `b` in the map of datasets.
const NESTED: &str = r#"Map(version: 1, script: "Private seen",
    sources: [(name: "in", file: "in.csv", rejects: "bad.csv", format: Delimited(header: false, delimiter: ','), records: [
        Record(name: "Order", tag: "H", items: [
            Field(name: "tag"), Field(name: "id", type: Integer),
            Record(name: "Line", tag: "L", items: [Field(name: "tag"), Field(name: "qty", type: Integer)]),
            Record(name: "Note", tag: "N", items: [Field(name: "tag"), Field(name: "text")]),
        ]),
    ])],
    targets: [(name: "out", file: "out.json", format: Json(), records: [
        Record(name: "Doc", repeats: false, <|after_detail_map: "out.Doc.all = Sum(out.Head.total)",> items: [
            Field(name: "all", <value: "Sum(out.Head.total)"|>),
            Record(name: "Head", <|linked: "/in/Order", on_start_map: "seen = 0", after_detail_map: "out.Head.total = Sum(out.Item.share)",> items: [
                Field(name: "id", value: "id"), Field(name: "lines", value: "Count(Line)"),
                Field(name: "total", <value: "Sum(out.Item.share)"|>),
                Record(name: "Remark", <|linked: "/in/Order/Note",> items: [Field(name: "text", value: "text & Position(Note)")]),
                Record(name: "Item", <|linked: "/in/Order/Line", before_map: "Value = Not (qty = 3)",> items: [
                    Field(name: "share", value: "60 / qty"), Field(name: "of", value: "out.Head.id"),
                ]),
            ]),
        ]),
    ])],
    <events: [
        (at: "/in/Order", to: "/out/Doc/Head", on: RecordStarted, then: [OutputRecord()]),
        (at: "/in/Order/Line", to: "/out/Doc/Head/Item", on: RecordStarted, if: "Not (qty = 3)", then: [OutputRecord()]),
        (at: "/in/Order/Note", to: "/out/Doc/Head/Remark", on: RecordStarted, then: [OutputRecord()]),
    ],|>
)"#;

const GROUPED: &str = r#"Map(version: 1, script: "Private current",
    sources: [(name: "in", file: "in.csv", rejects: "bad.csv", format: Delimited(header: false, delimiter: ','), records: [
        Record(name: "Line", items: [Field(name: "id", type: Integer), Field(name: "qty", type: Integer)]),
    ])],
    targets: [(name: "out", file: "out.json", format: Json(), records: [
        Record(name: "Head", <|before_map: "current = id", after_detail_map: "out.Head.n = Count(out.Item)",> items: [
            Field(name: "id", value: "id"), Field(name: "n", <value: "Count(out.Item)"|>),
            Record(name: "Item", <|linked: "/in/Line", before_map: "If Not (id = current) Then ProcessMasterRecord()",> items: [
                Field(name: "share", value: "60 / qty"),
            ]),
        ]),
    ])],
    <events: [
        (at: "/in/Line", to: "/out/Head", on: GroupStarted(fields: ["id"]), then: [OutputRecord()]),
        (at: "/in/Line", to: "/out/Head/Item", on: RecordStarted, then: [OutputRecord()]),
    ],|>
)"#;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("datasets/agree with events on random orders".into(), random_orders),
        trial("datasets/agree with events over many batches".into(), many_batches),
        trial("datasets/misplaced scripts are problems".into(), problems),
    ]
}

fn variant(template: &str, index: usize) -> String {
    let pick = |part: &str| match part.split_once('>') {
        Some((choices, rest)) => choices.split('|').nth(index).unwrap_or_default().to_owned() + rest,
        None => part.into(),
    };
    template.split('<').map(pick).collect()
}

/// In an order, 0 fails a script, 7 stands for a bad value, and 8 and 9 for notes.
fn agree(folder: &Path, orders: &[Vec<u8>]) -> Verdict {
    let (mut nested, mut flat) = ("H,0\n".to_owned(), "0,1\n".to_owned());
    for (order, id) in orders.iter().zip(1..) {
        nested += &format!("H,{id}\n");
        for code in order {
            let qty = if *code == 7 { "x".into() } else { code.to_string() };
            nested += &format!("{},{qty}\n", if *code > 7 { "N" } else { "L" });
            flat += &format!("{id},{qty}\n");
        }
    }
    for (template, data) in [(NESTED, nested), (GROUPED, flat)] {
        fs::write(folder.join("in.csv"), data)?;
        let outputs = |index: usize| -> Verdict<String> {
            fs::write(folder.join("map.ron"), variant(template, index))?;
            expect_exit(0, folder, "run map.ron", "")?;
            Ok(fs::read_to_string(folder.join("out.json"))? + &fs::read_to_string(folder.join("bad.csv"))?)
        };
        same("the output of datasets", &outputs(1)?, &outputs(0)?)?;
    }
    Ok(())
}

fn random_orders(folder: &Path) -> Verdict {
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    };
    let test = |orders: Vec<Vec<u8>>| {
        agree(folder, &orders).map_err(|failed| TestCaseError::fail(failed.message().unwrap_or_default().to_owned()))
    };
    Ok(TestRunner::new(config).run(&vec(vec(0..10_u8, 0..5), 0..8), test)?)
}

/// Enough rows for the threads to share, and for a waiting header's details to go to a tape.
fn many_batches(folder: &Path) -> Verdict {
    let order =
        |id: usize| (0..id % 7).map(|line| if id.is_multiple_of(997) { 0 } else { [1, 2, 3, 8, 4, 5][line] }).collect();
    agree(folder, &(0..24_000).map(order).collect::<Vec<Vec<u8>>>())
}

fn problems(_: &Path) -> Verdict {
    let faults = [
        ("linked: \"/in/Line\"", "linked: \"/out/Head\"", "is not a source record"),
        ("current = id", "ProcessMasterRecord()", "under a parent that repeats"),
        ("out.Head.n = Count(out.Item)", "EndDataset()", "belongs in a record's before_map"),
        ("current = id", "out.Head.n = 1", "only the after_map and after_detail_map of Head"),
        ("Field(name: \"qty\",", "Field(name: \"qty\", policy: \"x\",", "there is no parser policy `x`"),
        ("version: 1,", "version: 1, policies: [(name: \"p\", date: \"0.00\")],", "`date`: this mask is for a number"),
    ];
    for (old, new, wanted) in faults {
        let problems = check(&Map::from_ron(&variant(GROUPED, 1).replace(old, new))?).problems;
        if !problems.iter().any(|problem| problem.message.contains(wanted)) {
            return Err(format!("{new} gives {problems:#?}").into());
        }
    }
    Ok(())
}
