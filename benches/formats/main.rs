//! Times the program reading and writing each file format, at a small and a large size, and then on unusual contents.
//!
//! `cargo bench --bench formats [-- NAME]` runs the cases whose name holds NAME. `SMALL_MB` (1),
//! `LARGE_MB` (500), `UNUSUAL_MB` (20) and `EXCEL_ROWS` (500000) set the sizes, and `FIELDLOOM` names another build to time. The files go
//! in the folder for temporary files.
//!
//! Writing is timed from a CSV file. Reading converts every field and writes only a count.

mod contents;
#[path = "../support/mod.rs"]
mod support;

use std::fs;

use contents::Content;
use support::{MB, Measure, setting};

/// A row's size in each format is learnt from this many.
const MODEL_ROWS: u64 = 2000;
const ROWS_FILE: &str = "rows.csv";

#[derive(Clone, Copy)]
enum Shape {
    Table,
    /// The rows stand in a root.
    Rooted,
    /// One repeating parent holds all the rows, and has a field after them.
    OneParent,
    /// Segments, a hundred to a message, under these headers of the interchange, any group and the message.
    Segments(&'static [Header]),
}

/// A segment's tag, and the path and text of its elements.
type Header = (&'static str, &'static [(&'static str, &'static str)]);

const EDIFACT: &[Header] = &[
    (
        "UNB",
        &[("1.1", "UNOA"), ("1.2", "3"), ("2", "US"), ("3", "THEM"), ("4.1", "260131"), ("4.2", "0900"), ("5", "1")],
    ),
    ("UNH", &[("2.1", "ORDERS"), ("2.2", "D"), ("2.3", "96A"), ("2.4", "UN")]),
];
const X12: &[Header] = &[
    ("ISA", &[("6", "US"), ("8", "THEM"), ("9", "260131"), ("10", "0900"), ("13", "1")]),
    ("GS", &[("1", "PO"), ("2", "US"), ("3", "THEM"), ("4", "20260131"), ("5", "0900"), ("7", "X"), ("8", "004010")]),
    ("ST", &[("1", "850")]),
];

struct Case {
    name: &'static str,
    format: &'static str,
    file: &'static str,
    shape: Shape,
}

const fn case(name: &'static str, format: &'static str, file: &'static str, shape: Shape) -> Case {
    Case { name, format, file, shape }
}

const CASES: &[Case] = &[
    case("CSV", "Delimited()", "data.csv", Shape::Table),
    case("Fixed width", "FixedWidth()", "data.txt", Shape::Table),
    case("JSON", "Json()", "data.json", Shape::Table),
    case("JSON, one parent", "Json()", "data.json", Shape::OneParent),
    case("JSON Lines", "JsonLines()", "data.jsonl", Shape::Table),
    case("XML", "Xml()", "data.xml", Shape::Rooted),
    case("XML, one parent", "Xml()", "data.xml", Shape::OneParent),
    case("Excel", "Excel()", "data.xlsx", Shape::Table),
    case("EDIFACT", "Edifact()", "data.edi", Shape::Segments(EDIFACT)),
    case("X12", "X12()", "data.x12", Shape::Segments(X12)),
];

impl Case {
    /// The port, and the address of its rows. A target's fields copy those of the source `in`.
    fn port(&self, name: &str, content: &Content) -> (String, String) {
        let is_read_back = name == "in" && self.file != ROWS_FILE;
        let value = |text: &str| if name == "out" { format!(", value: {text:?}") } else { String::new() };
        let field = |((name, kind, width), number): (&(String, &str, usize), usize)| {
            let kind = if content.has_rejects && !is_read_back { "Text" } else { kind };
            let place = match self.shape {
                Shape::Segments(_) => format!(r#", path: "{number}""#),
                _ if self.format == "FixedWidth()" => format!(", width: {width}"),
                _ => String::new(),
            };
            format!("Field(name: {name:?}, type: {kind}{place}{})", value(name))
        };
        let fields = content.fields.iter().zip(1..).map(field).collect::<Vec<_>>().join(", ");
        let row = format!(r#"Record(name: "Row", items: [{fields}])"#);
        let headed = |inner: String, (tag, elements): &Header| {
            let element = |(path, text): &(&str, &str)| {
                format!(r#"Field(name: "e{path}", path: "{path}"{}), "#, value(&format!("{text:?}")))
            };
            let (elements, repeats) = (elements.iter().map(element).collect::<String>(), matches!(*tag, "UNH" | "ST"));
            format!("Record(name: {tag:?}, repeats: {repeats}, items: [{elements}{inner}])")
        };
        let parent = format!(r#"Record(name: "Parent", items: [{row}, Field(name: "end"{})])"#, value("1"));
        let rooted = |inner: &str| format!(r#"Record(name: "Root", repeats: false, items: [{inner}])"#);
        let (records, address) = match self.shape {
            Shape::Table => (row, "Row".into()),
            Shape::Rooted => (rooted(&row), "Root/Row".into()),
            Shape::OneParent => (rooted(&parent), "Root/Parent/Row".into()),
            Shape::Segments(headers) => (
                headers.iter().rfold(format!(r#"Record(name: "Row", tag: "LIN", items: [{fields}])"#), headed),
                headers.iter().map(|(tag, _)| format!("{tag}/")).collect::<String>() + "Row",
            ),
        };
        let (file, has_encoding) = (self.file, self.file != ROWS_FILE && self.name != "Excel");
        let settings = if has_encoding { format!("(encoding: {:?})", content.encoding) } else { "()".into() };
        let rejects = if content.has_rejects && is_read_back { r#", rejects: "rejects""# } else { "" };
        let format = self.format.replace("()", &settings) + rejects;
        (
            format!("(name: {name:?}, file: {file:?}, format: {format}, records: [{records}])"),
            format!("/{name}/{address}"),
        )
    }

    fn writing_map(&self, content: &Content) -> String {
        let ((source, at), (target, to)) =
            (case("", "Delimited()", ROWS_FILE, Shape::Table).port("in", content), self.port("out", content));
        let mut events = vec![event(&at, &to, "RecordStarted", "OutputRecord()")];
        if let Shape::Segments(_) = self.shape {
            let on = r#"GroupStarted(expression: "Int(id / 100)", runs: true)"#;
            events.insert(0, event(&at, to.trim_end_matches("/Row"), on, "OutputRecord()"));
        }
        map(&source, &target, &events)
    }

    fn reading_map(&self, content: &Content) -> String {
        let (source, at) = self.port("in", content);
        let target = r#"(name: "out", file: "count.csv", format: Delimited(header: false), records: [
            Record(name: "R", items: [Field(name: "rows", aggregate: Count)])])"#;
        let events = [
            event(&at, "/out/R", "RecordStarted", "Aggregate"),
            event("/in", "/out/R", "SourceEnded", "OutputRecord()"),
        ];
        map(&source, target, &events)
    }

    /// Writes a file of so many rows and reads it back. Returns its size and the two measures.
    fn measure(&self, content: &Content, rows: u64) -> (f64, [Measure; 2]) {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let sound = content.write(&folder.join(ROWS_FILE), rows);
        let measures = [self.writing_map(content), self.reading_map(content)].map(|map| Measure::of(folder, &map));
        assert_eq!(fs::read_to_string(folder.join("count.csv")).unwrap().trim(), sound.to_string());
        (fs::metadata(folder.join(self.file)).unwrap().len() as f64, measures)
    }
}

fn event(at: &str, to: &str, on: &str, action: &str) -> String {
    format!("(at: {at:?}, to: {to:?}, on: {on}, then: [{action}])")
}

fn map(source: &str, target: &str, events: &[String]) -> String {
    format!("Map(version: 1, sources: [{source}], targets: [{target}], events: [{}])", events.join(", "))
}

fn main() {
    let wanted =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default().to_lowercase();
    println!("The ratio is the large file's time per byte over the small one's. Times include starting the program.\n");
    println!("| Format | Job | Small MB | MB/s | Large MB | MB/s | Seconds | Ratio | Peak MB |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    for case in CASES.iter().filter(|case| case.name.to_lowercase().contains(&wanted)) {
        let row_bytes = case.measure(&Content::usual(), MODEL_ROWS).0 / MODEL_ROWS as f64;
        let rows_in = |name: &str, default: f64| setting(name, default) * MB / row_bytes;
        let large_rows =
            if case.name == "Excel" { setting("EXCEL_ROWS", 500_000.0) } else { rows_in("LARGE_MB", 500.0) };
        let [(small_bytes, small), (large_bytes, large)] =
            [rows_in("SMALL_MB", 1.0), large_rows].map(|rows| case.measure(&Content::usual(), rows.ceil() as u64));
        for ((job, small), large) in ["write", "read"].into_iter().zip(small).zip(large) {
            let (small_mb, large_mb, seconds) = (small_bytes / MB, large_bytes / MB, large.seconds);
            let (small_rate, large_rate) = (small_mb / small.seconds, large_mb / seconds);
            let peak = large.peak_bytes.map_or("unknown".into(), |bytes| format!("{:.0}", bytes / MB));
            println!(
                "| {} | {job} | {small_mb:.1} | {small_rate:.0} | {large_mb:.1} | {large_rate:.0} | {seconds:.2} | {:.2} | {peak} |",
                case.name,
                small_rate / large_rate,
            );
        }
    }
    time_unusual_contents(&wanted);
}

fn time_unusual_contents(wanted: &str) {
    println!("\nEach has as many rows as make a CSV file of one size. The ratios are to the time of the usual rows.\n");
    println!("| Format | Content | Write, seconds | Ratio | Read, seconds | Ratio |");
    println!("|---|---|--:|--:|--:|--:|");
    let rows_of = |content: &Content| {
        let file = tempfile::NamedTempFile::new().unwrap();
        content.write(file.path(), MODEL_ROWS);
        (setting("UNUSUAL_MB", 20.0) * MB / file.path().metadata().unwrap().len() as f64 * MODEL_ROWS as f64) as u64
    };
    for case in
        CASES.iter().filter(|case| case.name.to_lowercase().contains(wanted) && !matches!(case.shape, Shape::OneParent))
    {
        let seconds = |content: &Content| case.measure(content, rows_of(content)).1.map(|measure| measure.seconds);
        let usual = seconds(&Content::usual());
        for content in Content::unusual().iter().filter(|content| content.encoding.is_empty() || case.name != "Excel") {
            let [write, read] = seconds(content);
            let (name, ratios) = (case.name, [write / usual[0], read / usual[1]]);
            println!("| {name} | {} | {write:.3} | {:.1} | {read:.3} | {:.1} |", content.name, ratios[0], ratios[1]);
        }
    }
}
