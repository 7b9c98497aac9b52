//! Output, rejects and the line in an error are the same for any number of threads.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::program::launch;
use crate::{Verdict, same, trial};

const MAP: &str = r#"Map(version: 1, script: "Private seen = 0",
    sources: [(name: "in", file: "in.csv", rejects: "bad.csv", records: [Record(name: "Line", items: [
        Field(name: "id", type: Integer), Field(name: "text"), Field(name: "qty", type: Integer),
    ])])],
    targets: [(name: "out", file: "out.csv", records: [Record(name: "Order", items: [
        Field(name: "id", value: "id"), Field(name: "total", value: "Sum(out.Item.qty)"),
        Record(name: "Item", items: [
            Field(name: "n", value: "seen = seen + 1 : seen"), Field(name: "text", value: "text"),
            Field(name: "qty", value: "100 \\ qty"),
        ]),
    ])])],
    events: [
        (at: "/in/Line", to: "/out/Order", on: GroupStarted(fields: ["id"]), then: [OutputRecord()]),
        (at: "/in/Line", to: "/out/Order/Item", on: RecordStarted, then: [OutputRecord()]),
    ],
)"#;

pub fn trials() -> Vec<Trial> {
    let endings = [("whole", "", 0), ("key_comes_back", "1,again,1\n", 1), ("cut_off", "9999999,\"open", 1)];
    endings.map(|(name, end, code)| trial(format!("threads/{name}"), move |at| compare(end, code, at))).into()
}

/// Many batches of rows, with line ends in quotes, bad cells and divisions by zero among them.
fn rows() -> String {
    let (mut text, mut state, mut id) = ("id,text,qty\n".to_owned(), 1_u64, 1);
    while text.len() < 1 << 20 {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let pick = |shift: u32, count: u64| (state >> shift) % count;
        id += u64::from(pick(33, 4) == 0);
        let qty = if pick(37, 50) == 0 { "x".into() } else { pick(44, 30).to_string() };
        let _ = writeln!(text, "{id},\"{}\",{qty}", "a \"\"long\"\" line,\n".repeat(pick(52, 9) as usize));
    }
    text
}

fn compare(end: &str, code: i32, folder: &Path) -> Verdict {
    fs::write(folder.join("map.ron"), MAP)?;
    fs::write(folder.join("in.csv"), rows() + end)?;
    let result = |threads: &str| -> Verdict<String> {
        let ran = launch(folder, &["run", "map.ron", "--threads", threads].map(String::from), "")?;
        assert_eq!(ran.code, Some(code), "{}", ran.stderr);
        let told =
            ran.stderr.lines().map(|line| if line.ends_with(" s") { line.split(" in ").next() } else { Some(line) });
        let files = ["out.csv", "bad.csv"].map(|file| fs::read_to_string(folder.join(file)).unwrap_or_default());
        assert!(files.iter().all(|file| file.is_empty() == (code != 0)));
        Ok(told.flatten().collect::<String>() + &files.concat())
    };
    let alone = result("1")?;
    ["2", "3"].iter().try_for_each(|threads| same("the result", &result(threads)?, &alone))
}
