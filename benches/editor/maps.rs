//! Made-up maps with their sources. They are kept in Cargo's `tmp` folder from one run to the next.

use std::fs;
use std::path::{Path, PathBuf};

use fieldloom::engine::{Control, Setup, check, run};
use fieldloom::map::Map;

use crate::support::{FIELDS, write_rows};

const ROWS: u64 = 2_000_000;
/// About as many as a sheet holds.
const SHEET_ROWS: u32 = 1_000_000;

fn folder() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("editor");
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn ensure(file: &str, write: impl FnOnce(&Path)) {
    let (file, unfinished) = (folder().join(file), folder().join("unfinished"));
    if !file.exists() {
        write(&unfinished);
        fs::rename(unfinished, file).unwrap();
    }
}

fn joined(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}

fn saved(parts: &str) -> PathBuf {
    let file = folder().join("map.ron");
    fs::write(&file, format!("Map(version: 1, {parts})")).unwrap();
    file
}

fn port(name: &str, file: &str, records: &str) -> String {
    let format = match file.rsplit('.').next() {
        Some("json") => "Json()",
        Some("xml") => "Xml()",
        Some("xlsx") => "Excel()",
        _ => "Delimited()",
    };
    format!("(name: {name:?}, file: {file:?}, format: {format}, records: [{records}])")
}

fn record(name: &str, items: &str) -> String {
    format!("Record(name: {name:?}, items: [{items}])")
}

fn root(items: &str) -> String {
    format!(r#"Record(name: "Root", repeats: false, items: [{items}])"#)
}

fn field(name: &str, value: &str) -> String {
    format!("Field(name: {name:?}, value: {value:?})")
}

fn event(at: &str, to: &str, condition: &str) -> String {
    format!("(at: {at:?}, to: {to:?}, on: RecordStarted, if: {condition:?}, then: [OutputRecord()])")
}

fn typed_row() -> String {
    record("Row", &FIELDS.map(|(name, kind, _)| format!("Field(name: {name:?}, type: {kind})")).join(", "))
}

fn copied_row() -> String {
    record("Row", &FIELDS.map(|(name, ..)| field(name, name)).join(", "))
}

/// The rows of `rows.csv` in the format of `file`, under a root that has a field after them.
fn convert(file: &str) {
    ensure("rows.csv", |path| write_rows(path, ROWS));
    ensure(file, |path| {
        let target = port("out", file, &root(&format!("{}, {}", copied_row(), field("end", "1"))));
        let (source, event) = (port("in", "rows.csv", &typed_row()), event("/in/Row", "/out/Root/Row", ""));
        let map = saved(&format!("sources: [{source}], targets: [{target}], events: [{event}]"));
        let setup = Setup { files: [("out".into(), path.display().to_string())].into(), ..Setup::for_file(&map) };
        assert!(run(&check(&Map::load(&map).unwrap()), &setup, &Control::default()).committed);
    });
}

/// With a table of shared strings, as Excel saves it.
fn write_workbook(path: &Path) {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet_with_low_memory().unwrap().set_name("Row").unwrap();
    sheet.write_row(0, 0, FIELDS.map(|field| field.0)).unwrap();
    for row in 1..=SHEET_ROWS {
        sheet.write(row, 0, row).unwrap().write_row(row, 1, ["2026-01-31", "Ito", &format!("Part {row}")]).unwrap();
        sheet.write_row(row, 4, [f64::from(row % 40), 1.25]).unwrap();
    }
    book.save(path).unwrap();
}

/// Copies the rows at `at` to CSV. `more` are the map's other keys.
fn of_rows(sources: &str, at: &str, more: &str) -> PathBuf {
    let (target, event) = (port("out", "out.csv", &copied_row()), event(at, "/out/Row", ""));
    saved(&format!("sources: [{sources}], targets: [{target}], events: [{event}], {more}"))
}

fn of_document(file: &str, late_field: &str) -> PathBuf {
    convert(file);
    of_rows(&port("in", file, &root(&format!("{}, {late_field}", typed_row()))), "/in/Root/Row", "")
}

fn of_csv(at: &str, block: &str) -> PathBuf {
    ensure("rows.csv", |path| write_rows(path, ROWS));
    let right = if block.contains("/right/") { port("right", "rows.csv", &typed_row()) } else { String::new() };
    let blocks = if block.is_empty() { String::new() } else { format!(r#"blocks: [(name: "b", op: {block})]"#) };
    of_rows(&format!("{}, {right}", port("in", "rows.csv", &typed_row())), at, &blocks)
}

fn of_small_files() -> PathBuf {
    ensure("small", |path| {
        fs::create_dir_all(path).unwrap();
        write_rows(&path.join("0.csv"), 20);
        (1..5000).for_each(|file| _ = fs::copy(path.join("0.csv"), path.join(format!("{file}.csv"))).unwrap());
    });
    of_rows(&port("in", "small/*.csv", &typed_row()), "/in/Row", "")
}

/// Copies a table of `fields` columns into `output`. Every `step`th one is mapped, and each event takes a share of the rows.
pub fn table(fields: usize, step: usize, events: usize, output: &str) -> PathBuf {
    let (names, file) = (|| (0..fields).map(|field| format!("field_{field}")), format!("table-{fields}.csv"));
    ensure(&file, |path| {
        let cell = |row: usize, field: usize| if field == 0 { row.to_string() } else { format!("{row:03}/{field:04}") };
        let rows = (0..5_000_000 / fields).map(|row| joined((0..fields).map(|field| cell(row, field)), ","));
        fs::write(path, joined(std::iter::once(joined(names(), ",")).chain(rows), "\n")).unwrap();
    });
    let source = port("in", &file, &record("Row", &joined(names().map(|name| field(&name, "")), ", ")));
    let mapped = names().enumerate().map(|(at, name)| field(&name, if at % step == 0 { &name } else { "" }));
    let target = port("out", output, &root(&record("Row", &joined(mapped, ", "))));
    let share = |share| event("/in/Row", "/out/Root/Row", &format!("field_0 Mod {events} = {share}"));
    let events = joined((0..events).map(share), ", ");
    saved(&format!("sources: [{source}], targets: [{target}], events: [{events}]"))
}

/// 500 records a side, whose 20 fields have the same names, with an event and four mapped fields each.
pub fn tree() -> PathBuf {
    let (parts, names) = (|| (0..500).map(|part| format!("Part{part}")), || (0..20).map(|at| format!("field_{at}")));
    ensure("tree.json", |path| {
        let object = joined(names().map(|name| format!(r#""{name}": "some text""#)), ", ");
        let message = format!("{{{}}}", joined(parts().map(|part| format!(r#""{part}": [{{{object}}}]"#)), ", "));
        fs::write(path, format!(r#"{{"Message": [{}]}}"#, vec![message; 100].join(",\n"))).unwrap();
    });
    let records = |mapped: usize| {
        let fields = names().enumerate().map(|(at, name)| field(&name, if at < mapped { &name } else { "" }));
        let fields = joined(fields, ", ");
        root(&record("Message", &joined(parts().map(|part| record(&part, &fields)), ", ")))
    };
    let (source, target) = (port("in", "tree.json", &records(0)), port("out", "out.xml", &records(4)));
    let write = |part| event(&format!("/in/Root/Message/{part}"), &format!("/out/Root/Message/{part}"), "");
    let events =
        joined(std::iter::once(event("/in/Root/Message", "/out/Root/Message", "")).chain(parts().map(write)), ", ");
    saved(&format!("sources: [{source}], targets: [{target}], events: [{events}]"))
}

/// A title, and what writes the map and returns its file.
pub type Shape = (&'static str, fn() -> PathBuf);

pub const SOURCES: &[Shape] = &[
    ("CSV, 2 million rows", || of_csv("/in/Row", "")),
    ("JSON, 2 million rows", || of_document("rows.json", "")),
    ("XML, 2 million rows", || of_document("rows.xml", "")),
    ("XML with a late field", || of_document("rows.xml", r#"Field(name: "end")"#)),
    ("Excel, 1 million rows", || {
        ensure("rows.xlsx", write_workbook);
        of_rows(&port("in", "rows.xlsx", &typed_row()), "/in/Row", "")
    }),
    ("5,000 small files", of_small_files),
    ("Sort of 2 million rows", || of_csv("/b/Row", r#"Sort(record: "/in/Row", by: [Asc("customer"), Desc("price")])"#)),
    ("Join with 2 million rows", || {
        of_csv("/b/Row", r#"LoopJoin(left: "/in/Row", right: "/right/Row", on: [("id", "id")], flat: true)"#)
    }),
    ("500 fields to JSON", || table(500, 1, 1, "out.json")),
    ("500 fields to XML", || table(500, 1, 1, "out.xml")),
];

/// Each has 10,000 fields a side, 2,000 lines and 500 events.
pub const LARGE: &[Shape] = &[("one record", || table(10_000, 5, 500, "out.json")), ("500 records", tree)];
