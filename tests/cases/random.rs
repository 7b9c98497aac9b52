//! Seeded random maps over nested data. Whatever their events, a run's counts add up and a failed order leaves no trace.

use std::fs;
use std::path::Path;

use fieldloom::engine::{self, Checked, Control, Outcome, Previewer, Report, Setup};
use fieldloom::map::Map;
use libtest_mimic::Trial;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};

use crate::{Verdict, trial};

const MAP: &str = r#"Map(version: 1,
    sources: [(name: "in", file: "in.csv", rejects: "bad.csv", format: Delimited(delimiter: ','), records: [
        Record(name: "Order", tag: "H", items: [
            Field(name: "tag"), Field(name: "id", type: Integer),
            Record(name: "Line", tag: "L", items: [Field(name: "tag"), Field(name: "qty", type: Integer)]),
        ]),
    ])],
    dictionaries: [(name: "held", record: "/held/M", key: "m", value: "m", missing: Null)],
    targets: [
        (name: "out", file: "out.csv", records: [
            Record(name: "Head", items: [
                Field(name: "id", value: "id"), Field(name: "late", value: "Sum(out.Item.n) & Count(out.Part)"),
                Record(name: "Item", items: [
                    Field(name: "n", value: "Sum(Line.qty)"), Field(name: "all", value: "Count(out.Head)"),
                    Record(name: "Part", repeats: false, items: [Field(name: "p", value: "out.Item.n")]),
                ]),
                Record(name: "Note", items: [Field(name: "t", value: "Lookup(\"held\", id) & Lookup(\"held\", 2) & Count(held.M)")]),
            ]),
            Record(name: "Total", items: [
                Field(name: "sum", value: "id", aggregate: Sum),
                Field(name: "ids", value: "id", aggregate: Count, distinct: true),
            ]),
        ]),
        (name: "held", format: Memory, records: [Record(name: "M", items: [Field(name: "m", value: "id")])]),
    ],
    events: [
EVENTS
    ],
)"#;

const IN_A_VISIT: &[&str] = &[
    r#"at: "/in/Order", on: RecordStarted"#,
    r#"at: "/in/Order/Line", on: RecordStarted"#,
    r#"at: "/in/Order/Line", on: OnDataChange(expression: "qty", fire_at_end: true)"#,
    r#"at: "/in/Order/Line", on: GroupEnded(fields: ["qty"], runs: true)"#,
    r#"at: "/in/Order", on: SubTreeEnded"#,
    r#"at: "/held/M", on: RecordStarted"#,
];
const ELSEWHERE: &[&str] = &[
    r#"at: "/in/Order", on: GroupStarted(expression: "id Mod 2", runs: true)"#,
    r#"at: "/in/Order", on: GroupEnded(expression: "id Mod 2", runs: true)"#,
    r#"at: "/in/Order/Line", on: ErrorFound"#,
    r#"at: "/held/M", on: ErrorFound"#,
    r#"at: "/in/Order", on: RecordRejected()"#,
    r#"at: "/in", on: SourceStarted"#,
    r#"at: "/in", on: SourceEnded"#,
    r#"at: "/out", on: RecordOperationStarted(record: "/out/Head/Item")"#,
    r#"at: "/out", on: RecordOperationEnded(record: "/out/Head")"#,
    r#"at: "/held", on: RecordOperationStarted()"#,
    r#"on: UserDefinedEventDetected(name: "raised")"#,
    "on: ErrorFound",
    "on: TransformationEnded",
];
const RECORDS: &[&str] =
    &["/out/Head", "/out/Head/Item", "/out/Head/Item/Part", "/out/Head/Note", "/out/Total", "/held/M"];
const WRITING: &[&str] = &[
    "OutputRecord()",
    "OutputRecord()",
    "OutputRecord(preserve: true)",
    r#"OutputRecord(count: "2")"#,
    "Aggregate",
    "ClearRecord(cascade: true)",
    r#"OutputRecordSet(source: "held", max: "1")"#,
    r#"OutputRecordSet(source: "held")"#,
    r#"ClearRecordSet(target: "held")"#,
];
const STEERING: &[&str] = &[
    "CloseRecord",
    "Break",
    "Reject()",
    "Discard",
    "Terminate",
    r#"Stop(code: "0")"#,
    r#"RaiseUserDefinedEvent(name: "raised")"#,
    r#"ExecuteExpression(expression: "1 / (id - 2)")"#,
    r#"ExecuteExpression(expression: "1 / (id - 2)")"#,
];

pub fn trials() -> Vec<Trial> {
    vec![trial("random/counts_add_up".into(), counts_add_up), trial("random/errors_leave_no_trace".into(), no_trace)]
}

fn events(moments: Vec<&'static str>, actions: Vec<&'static str>) -> impl Strategy<Value = Vec<String>> {
    let event = (select(moments), select(RECORDS), select(&["", "id > 1"][..]), vec(select(actions), 1..3));
    vec(
        event
            .prop_map(|(on, to, test, then)| format!("({on}, to: {to:?}, if: {test:?}, then: [{}]),", then.join(", "))),
        1..9,
    )
}

/// The map with those of `events` that can stand where they do.
fn checked(events: &[String]) -> Checked {
    let check = |events: &str| engine::check(&Map::from_ron(&MAP.replace("EVENTS", events)).unwrap());
    check(&events.iter().filter(|event| !check(event).has_errors()).cloned().collect::<String>())
}

fn run(checked: &Checked, folder: &Path, data: &str) -> (Report, String) {
    fs::write(folder.join("in.csv"), data).unwrap();
    drop(fs::remove_file(folder.join("out.csv")));
    let report = engine::run(checked, &Setup::for_file(folder.join("map.ron")), &Control::default());
    (report, fs::read_to_string(folder.join("out.csv")).unwrap_or_default())
}

fn for_each<S: Strategy>(strategy: S, test: impl Fn(S::Value) -> Result<(), TestCaseError>) -> Verdict {
    // Maps that `check` refuses, or whose run fails, are not counted among the cases.
    let config = Config { cases: 100, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() };
    Ok(TestRunner::new(config).run(&strategy, test).map_err(|error| error.to_string())?)
}

fn counts_add_up(folder: &Path) -> Verdict {
    for_each(events([IN_A_VISIT, ELSEWHERE].concat(), [WRITING, STEERING].concat()), |events| {
        let checked = checked(&events);
        let (report, output) = run(&checked, folder, "H,1\nL,1\nL,2\nH,2\nL,3\nH,3\nH,4\nL,x\nL,5\nH,5\nL,5\nL,5\n");
        for counts in &report.sources {
            prop_assert!(counts.used + counts.rejected + counts.discarded <= counts.read);
        }
        prop_assert_eq!(report.rejected(), report.rejections.len() as u64);
        prop_assume!(report.committed);
        prop_assert_eq!(report.written(), output.lines().count() as u64);
        let setup = Setup::for_file(folder.join("map.ron"));
        let preview = Previewer::default().preview(&checked, &setup, 100, &Control::default()).output.unwrap();
        prop_assert!(preview.targets[0].is_cut || preview.targets[0].text == output);
        Ok(())
    })
}

fn no_trace(folder: &Path) -> Verdict {
    for_each(events(IN_A_VISIT.into(), WRITING.into()), |mut events| {
        // Each order starts its own Head, since what a failed order closed stays closed.
        events.insert(0, r#"(at: "/in/Order", to: "/out/Head", on: SubTreeStarted, then: [OutputRecord()]),"#.into());
        events.push(
            r#"(at: "/in/Order", on: SubTreeEnded, if: "id = 2", then: [ExecuteExpression(expression: "1 / 0")]),"#
                .into(),
        );
        let checked = checked(&events);
        let (report, with_failure) = run(&checked, folder, "H,1\nL,1\nH,2\nL,3\nL,4\nH,3\nL,5\nL,5\n");
        prop_assume!(report.outcome == Outcome::Completed);
        prop_assert_eq!(with_failure, run(&checked, folder, "H,1\nL,1\nH,3\nL,5\nL,5\n").1);
        Ok(())
    })
}
