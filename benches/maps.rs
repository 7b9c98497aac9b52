//! Times maps that lean on script, totals, functions, blocks and many files, at two sizes.
//!
//! `ROWS` (2000000) sets the larger size, and `FIELDLOOM` names another build to time. Each argument is a word that a
//! map's title must hold.

mod support;

use std::fs;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use support::{FIELDS, MB, Measure, is_wanted, setting, write_rows};

/// At the larger size, that makes 5,000 files.
const ROWS_PER_FILE: u64 = 400;

const FUNCTION: &str = r#"
Function Freight(qty, price, customer)
    Dim amount = qty * price
    Dim rate = 0.05
    Select Case qty
        Case 1 To 5
            rate = 0.10
        Case Is > 30
            rate = 0.02
    End Select
    If Left(customer, 1) = "M" Or InStr(customer, "'") > 0 Then
        rate = rate + 0.01
    ElseIf amount > 1000 Then
        rate = rate - 0.01
    End If
    Dim parcels = 0
    For packed = 1 To qty Step 12
        parcels = parcels + 1
    Next
    Return Round(amount * rate + parcels * 0.40, 2)
End Function

Private balance = 0
Function Booked(amount)
    balance = balance + amount
    Return balance
End Function"#;

const ITEM: &str =
    r#"Record(name: "Item", items: [Field(name: "id", value: "id"), Field(name: "amount", value: "qty * price")])"#;
const TOTALS: &str =
    r#"Field(name: "count", value: "Count(out.Item)"), Field(name: "sum", value: "Sum(out.Item.amount)")"#;

const SORT: &str = r#"(name: "sorted", op: Sort(record: "/in/Row", by: [Asc("description"), Desc("price")])),"#;

/// The parts of a map. By default it copies `rows.csv`.
struct Shape {
    sources: String,
    blocks: String,
    targets: String,
    events: String,
}

fn source(name: &str, keys: &str) -> String {
    let fields = FIELDS.map(|(name, kind, _)| format!("Field(name: {name:?}, type: {kind})")).join(", ");
    format!(r#"(name: {name:?}, {keys}, records: [Record(name: "Row", items: [{fields}])]),"#)
}

/// Its record `R` has a field for each value.
fn target(name: &str, keys: &str, values: &[&str]) -> String {
    let fields = values.iter().enumerate().map(|(at, value)| format!(r#"Field(name: "f{at}", value: {value:?}),"#));
    format!(r#"(name: {name:?}, {keys}, records: [Record(name: "R", items: [{}])]),"#, fields.collect::<String>())
}

fn write(at: &str, to: &str) -> String {
    format!("(at: {at:?}, to: {to:?}, on: RecordStarted, then: [OutputRecord()]),")
}

impl Shape {
    fn copy() -> Self {
        Self::of(&FIELDS.map(|field| field.0))
    }

    fn of(values: &[&str]) -> Self {
        let (sources, targets) = (source("in", r#"file: "rows.csv""#), target("out", r#"file: "out.csv""#, values));
        Self { sources, blocks: String::new(), targets, events: write("/in/Row", "/out/R") }
    }

    fn under_header(keys: &str, fields: &str, first_event: &str) -> Self {
        let records = format!(r#"Record(name: "Head", {keys} items: [{fields}, {ITEM}])"#);
        let targets = format!(r#"(name: "out", file: "out.csv", records: [{records}])"#);
        Self { targets, events: first_event.to_owned() + &write("/in/Row", "/out/Head/Item"), ..Self::copy() }
    }

    fn through(blocks: &str, outputs: &[&str]) -> Self {
        let events = outputs.iter().map(|output| write(&format!("/{output}/Row"), "/out/R")).collect();
        Self { blocks: blocks.into(), events, ..Self::copy() }
    }

    fn joined(kind: &str) -> Self {
        let join =
            format!(r#"(name: "b", op: {kind}(left: "/in/Row", right: "/right/Row", on: [("id", "id")], flat: true))"#);
        let sources = source("in", r#"file: "parts/0.csv""#) + &source("right", r#"file: "rows.csv""#);
        Self { sources, ..Self::through(&join, &["b"]) }
    }

    fn map(&self) -> String {
        let Self { sources, blocks, targets, events } = self;
        let parts = format!("sources: [{sources}], blocks: [{blocks}], targets: [{targets}], events: [{events}]");
        format!("Map(version: 1, script: {FUNCTION:?}, {parts})")
    }
}

fn shapes() -> Vec<(&'static str, Shape)> {
    let each_ten =
        r#"(at: "/in/Row", to: "/out/Head", on: GroupStarted(expression: "id \\ 10"), then: [OutputRecord()]),"#;
    let read_total = r#"Field(name: "sum", value: "Sum(Row.qty * Row.price)")"#;
    let memory = Shape {
        targets: Shape::of(&["Count(R)", "Sum(R.f1, R.f0 = customer)"]).targets
            + &target("held", "format: Memory", &["customer", "qty"]),
        events: write("/in/Row", "/held/R") + &write("/in/Row", "/out/R"),
        ..Shape::copy()
    };
    let ways = ["a", "b", "c", "d"];
    let split = ways.iter().zip(0..).map(|(way, rest)| format!(r#"(name: {way:?}, if: "id Mod 4 = {rest}"),"#));
    let split =
        format!(r#"{SORT} (name: "ways", op: SplitWay(record: "/sorted/Row", ways: [{}]))"#, split.collect::<String>());
    let file_per = format!(r#"file: "out", file_per: "id \\ {ROWS_PER_FILE}""#);
    let reading = |keys: &str| Shape { sources: source("in", keys), ..Shape::copy() };
    vec![
        ("A plain copy", Shape::copy()),
        ("A function of 20 lines", Shape::of(&["Freight(qty, price, customer)"])),
        ("A balance that script carries on", Shape::of(&["Booked(price)"])),
        ("One header, totals of what is written", Shape::under_header("repeats: false,", TOTALS, "")),
        ("One header, a total of what is read", Shape::under_header("repeats: false,", read_total, "")),
        ("A header with totals for each ten rows", Shape::under_header("", TOTALS, each_ten)),
        ("Totals of a growing Memory target", memory),
        ("Three text functions", Shape::of(&["Unaccent(customer)", "WordCaps(description)", "Split(description)(0)"])),
        (
            "Two regular expressions",
            Shape::of(&[r#"GSub("\s+", "_", description)"#, r#"Extract("(\d+)", description)"#]),
        ),
        (
            "Three date functions",
            Shape::of(&[
                r#"DateAdd("m", qty, day)"#,
                r#"Format(day, "dd mmm yyyy")"#,
                r#"ConvertTimeZone(day, "UTC", "Asia/Tokyo")"#,
            ]),
        ),
        ("30% rejected", reading(r#"file: "bad.csv", rejects: "rejects.csv""#)),
        ("From a file for each 400 rows", reading(r#"file: "parts/*.csv""#)),
        (
            "Replacing a file for each 400 rows",
            Shape { targets: target("out", &file_per, &FIELDS.map(|field| field.0)), ..Shape::copy() },
        ),
        ("Sort block", Shape::through(SORT, &["sorted"])),
        ("Four ways behind a Sort block", Shape::through(&split, &ways)),
        ("LoopJoin block, the large file on the right", Shape::joined("LoopJoin")),
        ("MergeJoin block, the same", Shape::joined("MergeJoin")),
    ]
}

/// The same rows as one file, as many, and with three in ten dates spoiled.
fn write_sources(folder: &Path, rows: u64) {
    write_rows(&folder.join("rows.csv"), rows);
    let lines =
        || BufReader::new(fs::File::open(folder.join("rows.csv")).unwrap()).lines().map(|line| line.unwrap() + "\n");
    let mut bad = BufWriter::new(fs::File::create(folder.join("bad.csv")).unwrap());
    for (at, line) in lines().enumerate() {
        bad.write_all(if at % 10 < 3 { line.replace(",2026-", ",x-") } else { line }.as_bytes()).unwrap();
    }
    fs::create_dir(folder.join("parts")).unwrap();
    let mut lines = lines();
    let header = lines.next().unwrap();
    for part in 0..rows / ROWS_PER_FILE {
        let rows: String = lines.by_ref().take(ROWS_PER_FILE as usize).collect();
        fs::write(folder.join(format!("parts/{part}.csv")), header.clone() + &rows).unwrap();
    }
}

fn main() {
    let rows = setting("ROWS", 2e6) as u64;
    let folders = [rows / 10, rows].map(|rows| {
        let folder = tempfile::tempdir().unwrap();
        write_sources(folder.path(), rows);
        folder
    });
    println!("The ratio is the time per row at {rows} rows over that at a tenth as many.\n");
    println!("| Map | Seconds | Ratio | Peak MB |\n|---|--:|--:|--:|");
    for (name, shape) in shapes().into_iter().filter(|(name, _)| is_wanted(name)) {
        let [small, large] = folders.each_ref().map(|folder| {
            // A file that takes an old one's place must reach the disk first, and a new one need not.
            if shape.targets.contains("file_per") {
                Measure::of(folder.path(), &shape.map());
            }
            Measure::of(folder.path(), &shape.map())
        });
        let (ratio, peak) = (large.seconds / small.seconds / 10.0, large.peak_bytes.unwrap_or(f64::NAN) / MB);
        println!("| {name} | {:.2} | {ratio:.2} | {peak:.0} |", large.seconds);
    }
}
