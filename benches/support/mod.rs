//! Made-up rows, and timing the program on them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

pub const MB: f64 = 1e6;
/// A run is repeated until this much time has gone, and the fastest counts.
const SECONDS_PER_MEASURE: f64 = 0.5;

/// Each field's name, type and width.
pub const FIELDS: [(&str, &str, usize); 6] = [
    ("id", "Integer", 10),
    ("day", "Date", 10),
    ("customer", "Text", 12),
    ("description", "Text", 24),
    ("qty", "Integer", 4),
    ("price", "Decimal", 8),
];

/// A CSV file with the columns of [`FIELDS`].
pub fn write_rows(path: &Path, rows: u64) {
    let customers = ["Adams", "García", "Müller", "O'Neil", "Ito"];
    let things = ["Hex bolt M8", "\"Washer, zinc plated\"", "\"Pipe 3/4\"\" copper\"", "Ball valve & handle", "Gauge"];
    let mut out = BufWriter::new(File::create(path).unwrap());
    writeln!(out, "{}", FIELDS.map(|field| field.0).join(",")).unwrap();
    for row in 0..rows {
        let bits = row.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20;
        let pick = |shift: u32, count: u64| (bits >> shift) % count;
        let (customer, thing) = (customers[pick(0, 5) as usize], things[pick(4, 5) as usize]);
        let (id, month, day) = (10_000_000 + row, pick(8, 12) + 1, pick(12, 28) + 1);
        let (qty, euros, cents) = (pick(16, 40) + 1, pick(20, 200), pick(28, 100));
        writeln!(out, "{id},2026-{month:02}-{day:02},{customer},{thing},{qty},{euros}.{cents:02}").unwrap();
    }
    out.into_inner().unwrap().sync_all().unwrap();
}

pub struct Measure {
    pub seconds: f64,
    pub peak_bytes: Option<f64>,
}

impl Measure {
    pub fn of(folder: &Path, map: &str) -> Self {
        let (map_file, messages) = (folder.join("map.ron"), folder.join("messages.txt"));
        fs::write(&map_file, map).unwrap();
        let (mut best, first) = (Self { seconds: f64::MAX, peak_bytes: None }, Instant::now());
        while first.elapsed().as_secs_f64() < SECONDS_PER_MEASURE {
            let mut command =
                Command::new(std::env::var_os("FIELDLOOM").unwrap_or(env!("CARGO_BIN_EXE_fieldloom").into()));
            command.arg("run").arg(&map_file).stdin(Stdio::null()).stderr(File::create(&messages).unwrap());
            let start = Instant::now();
            let (has_succeeded, peak_bytes) = wait(command.spawn().unwrap());
            best = Self { seconds: best.seconds.min(start.elapsed().as_secs_f64()), peak_bytes };
            assert!(has_succeeded, "{}", fs::read_to_string(&messages).unwrap());
        }
        best
    }
}

/// Whether the process succeeded, and its peak resident memory.
#[cfg(unix)]
fn wait(child: Child) -> (bool, Option<f64>) {
    let (mut status, unit) = (0, if cfg!(target_os = "macos") { 1.0 } else { 1024.0 });
    // SAFETY: `rusage` is plain numbers, and both pointers are to locals that outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert!(libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) > 0);
        usage
    };
    (status == 0, Some(usage.ru_maxrss as f64 * unit))
}

#[cfg(not(unix))]
fn wait(mut child: Child) -> (bool, Option<f64>) {
    (child.wait().unwrap().success(), None)
}

pub fn setting(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Whether `title` holds every word on the command line, in any letter case.
#[allow(dead_code, reason = "not every bench takes words")]
pub fn is_wanted(title: &str) -> bool {
    let mut words = std::env::args().skip(1).filter(|word| !word.starts_with("--"));
    words.all(|word| title.to_lowercase().contains(&word.to_lowercase()))
}
