//! Output, rejects and the line in an error are the same for any number of threads, and by the short way or the full.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::program::launch;
use crate::{Verdict, same, trial};

const MAP: &str = r#"Map(version: 1, script: "Private seen = 0",
    sources: [(name: "in", file: "in.csv", rejects: "bad.csv", records: [Record(name: "Line", items: [
        Field(name: "id", type: Integer), Field(name: "text"), Field(name: "qty", type: Integer),
        Field(name: "price", type: Decimal),
    ])])],
    dictionaries: [(name: "sizes", pairs: [("1", "one"), ("2", "two")], missing: Keep)],
    targets: [(name: "out", file: "out.csv", records: [RECORDS])],
    events: [
        (at: "/in/Line", to: "/out/Order", on: GroupStarted(fields: ["id"]), then: [OutputRecord()]),
        (at: "/in/Line", to: "/out/Order/Item", on: RecordStarted, if: "qty <> 7", then: [OutputRecord()]),
        EVENTS
    ],
)"#;

const STATEFUL: &str = r#"Record(name: "Order", items: [
    Field(name: "id", value: "id"), Field(name: "total", value: "Sum(out.Item.qty)"),
    Record(name: "Item", items: [
        Field(name: "n", value: "seen = seen + 1 : seen"), Field(name: "text", value: "text"),
        Field(name: "qty", value: "100 \\ qty"),
    ]),
])"#;

const PLAIN: &str = r#"Record(name: "Order", items: [
    Field(name: "id", value: "id", format: "0000"),
    Record(name: "Item", items: [
        Field(name: "text", value: "text"), Field(name: "size", value: "UCase(Lookup(\"sizes\", qty)) & \"!\""),
        Field(name: "qty", value: "100 \\ qty"), Field(name: "price", value: "price", required: true),
    ]),
    Record(name: "Sums", items: [
        Field(name: "lines", aggregate: Count), Field(name: "sum", value: "qty * price", aggregate: Sum, scale: 1),
        Field(name: "most", value: "price", aggregate: Max), Field(name: "mean", value: "qty", aggregate: Avg),
    ]),
])"#;

const SUMS: &str = r#"(at: "/in/Line", to: "/out/Order/Sums", on: RecordStarted, then: [Aggregate]),
    (at: "/in/Line", to: "/out/Order/Sums", on: GroupEnded(fields: ["id"]), then: [OutputRecord()]),"#;

/// It does nothing, but no write that an event follows takes the short way.
const ONLOOKER: &str = r#"(at: "/out", on: RecordOperationEnded(), then: [ExecuteExpression(expression: "0")]),"#;

pub fn trials() -> Vec<Trial> {
    let endings = [("whole", "", 0), ("key_comes_back", "1,again,1,1\n", 1), ("cut_off", "9999999,\"open", 1)];
    let maps = [("stateful", STATEFUL, ""), ("plain", PLAIN, SUMS)];
    let cases = maps.into_iter().flat_map(|map| endings.map(|ending| (map, ending)));
    let trial = |(((kind, records, events), (name, end, code)), seed)| {
        let map = MAP.replace("RECORDS", records).replace("EVENTS", &format!("{events} EVENTS"));
        trial(format!("threads/{kind}/{name}"), move |at| compare(&map, &(rows(seed) + end), code, at))
    };
    cases.zip(1..).map(trial).collect()
}

/// Many batches of rows, with line ends in quotes, bad cells, blank rows and divisions by zero among them.
fn rows(seed: u64) -> String {
    let line_end = if seed.is_multiple_of(2) { "\r\n" } else { "\n" };
    let (mut text, mut state, mut id) = (format!("id,text,qty,price{line_end}"), seed, 1);
    let mut pick = |count: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % count
    };
    while text.len() < 700 << 10 {
        id += u64::from(pick(4) == 0);
        let qty = if pick(50) == 0 { "x".into() } else { pick(30).to_string() };
        let price = match pick(60) {
            0 => String::new(),
            1 => "12345678901234567890.5".into(),
            2 => "-3".into(),
            _ => format!("{}.{}", pick(900), pick(100)),
        };
        let cell = match pick(9) {
            0 | 1 => format!("\"{}\"", "a \"\"long\"\" line,\n".repeat(pick(60) as usize)),
            2 => "\"3/4\"\" pipe\"".into(),
            3 => "3/4\" pipe".into(),
            _ => "né ".repeat(pick(9) as usize),
        };
        let _ = write!(text, "{id},{cell},{qty},{price}{}", line_end.repeat(1 + usize::from(pick(200) == 0)));
    }
    text
}

fn compare(map: &str, data: &str, code: i32, folder: &Path) -> Verdict {
    fs::write(folder.join("in.csv"), data)?;
    let result = |threads: &str, events: &str| -> Verdict<String> {
        fs::write(folder.join("map.ron"), map.replace("EVENTS", events))?;
        let ran = launch(folder, &["run", "map.ron", "--threads", threads].map(String::from), "")?;
        assert_eq!(ran.code, Some(code), "{}", ran.stderr);
        let told =
            ran.stderr.lines().map(|line| if line.ends_with(" s") { line.split(" in ").next() } else { Some(line) });
        let files = ["out.csv", "bad.csv"].map(|file| fs::read_to_string(folder.join(file)).unwrap_or_default());
        assert!(files.iter().all(|file| file.is_empty() == (code != 0)));
        Ok(told.flatten().collect::<String>() + &files.concat())
    };
    let in_full = result("1", ONLOOKER)?;
    ["1", "2", "3"].iter().try_for_each(|threads| same("the result", &result(threads, "")?, &in_full))
}
