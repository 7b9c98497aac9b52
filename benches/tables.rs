//! Times one map over the same rows as people save them: quoted, with CR LF, with decimal commas, with gaps and faults.
//!
//! `ROWS` (1000000) sets the size, and `FIELDLOOM` names another build to time. Each argument is a word that a
//! title must hold.

#[allow(dead_code, reason = "these tables have rows of their own")]
mod support;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use support::{MB, Measure, is_wanted, setting};

const MAP: &str = r#"Map(version: 1,
    sources: [(name: "in", file: "rows.csv", rejects: "bad.csv", records: [Record(name: "Row", items: [
        Field(name: "id"), Field(name: "day", type: Date), Field(name: "customer"), Field(name: "text"),
        Field(name: "qty", type: Integer), Field(name: "price", type: Decimal),
    ])])],
    targets: [(name: "out", file: "out.csv", records: [Record(name: "R", items: [
        Field(name: "id", value: "id"), Field(name: "day", value: "day", format: "dd/mm/yyyy"),
        Field(name: "customer", value: "UCase(customer)"), Field(name: "text", value: "text"),
        Field(name: "amount", value: "qty * price"),
    ])])],
    events: [(at: "/in/Row", to: "/out/R", on: RecordStarted, then: [OutputRecord()])],
)"#;

/// Changes a row's cells, given bits that differ from row to row.
type Change = fn(&mut [String; 6], u64);

/// Each with its delimiter and line end.
const SHAPES: [(&str, &str, &str, Change); 10] = [
    ("Plain", ",", "\n", |_, _| {}),
    ("CR LF", ",", "\r\n", |_, _| {}),
    ("All cells quoted", ",", "\n", |cells, _| cells.iter_mut().for_each(|cell| *cell = format!("\"{cell}\""))),
    ("Semicolons, decimal commas", ";", "\n", |cells, _| cells[5] = cells[5].replace('.', ",")),
    ("Dates as 31.12.2026", ",", "\n", |cells, _| cells[1] = cells[1].rsplit('-').collect::<Vec<_>>().join(".")),
    ("Prices as $1,234.50", ",", "\n", |cells, _| cells[5] = format!("\"$1,{:0>6}\"", cells[5])),
    ("Cyrillic and Japanese", ",", "\n", |cells, _| {
        (cells[2], cells[3]) = ("Петрова".into(), "六角ボルト 亜鉛めっき".into())
    }),
    ("Long text with line ends", ",", "\n", |cells, bits| {
        cells[3] = format!("\"{}\"", "one more line of a note\n".repeat(bits as usize % 20));
    }),
    ("Half the cells empty", ",", "\n", |cells, bits| {
        cells.iter_mut().enumerate().skip(1).filter(|(at, _)| bits >> at & 1 == 1).for_each(|(_, cell)| cell.clear());
    }),
    ("30% rejected", ",", "\n", |cells, bits| cells[4].push_str(if bits % 10 < 3 { "x" } else { "" })),
];

fn write_rows(path: &Path, rows: u64, (_, delimiter, line_end, change): (&str, &str, &str, Change)) {
    let mut out = BufWriter::new(File::create(path).unwrap());
    write!(out, "{}{line_end}", ["id", "day", "customer", "text", "qty", "price"].join(delimiter)).unwrap();
    for row in 0..rows {
        let bits = row.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20;
        let pick = |shift: u32, count: u64| (bits >> shift) % count;
        let mut cells = [
            (10_000_000 + row).to_string(),
            format!("2026-{:02}-{:02}", pick(8, 12) + 1, pick(12, 28) + 1),
            ["Adams", "García", "O'Neil", "Ito"][pick(0, 4) as usize].into(),
            ["Hex bolt M8", "Ball valve & handle", "Gauge"][pick(4, 3) as usize].into(),
            (pick(16, 40) + 1).to_string(),
            format!("{}.{:02}", pick(20, 200), pick(28, 100)),
        ];
        change(&mut cells, bits >> 32);
        write!(out, "{}{line_end}", cells.join(delimiter)).unwrap();
    }
    out.into_inner().unwrap().sync_all().unwrap();
}

fn main() {
    let (rows, mut first) = (setting("ROWS", 1e6), None);
    println!("| Table | MB | Seconds | Times the first | Peak MB |\n|---|--:|--:|--:|--:|");
    for shape in SHAPES.into_iter().filter(|shape| is_wanted(shape.0)) {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let source = folder.path().join("rows.csv");
        write_rows(&source, rows as u64, shape);
        let Measure { seconds, peak_bytes } = Measure::of(folder.path(), MAP);
        let (size, peak) = (source.metadata().unwrap().len() as f64 / MB, peak_bytes.unwrap_or(f64::NAN) / MB);
        println!(
            "| {} | {size:.0} | {seconds:.2} | {:.1} | {peak:.0} |",
            shape.0,
            seconds / *first.get_or_insert(seconds)
        );
    }
}
