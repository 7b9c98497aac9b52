//! Nothing is lost, whatever happens to the process or the disk. These tests need Unix's signals and permissions.

mod kills;
mod replacing;
mod strangers;

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use libtest_mimic::Trial;

use crate::{Verdict, files_under, trial};

type Test = (&'static str, fn(&Path) -> Verdict);

pub fn trials() -> Vec<Trial> {
    let tests = [kills::TESTS, replacing::TESTS, strangers::TESTS].concat();
    tests.into_iter().map(|(name, test)| trial(format!("safety/{name}"), test)).collect()
}

/// A map that copies the column `n` of in.csv to a target with these keys.
fn write_copying_map(folder: &Path, target: &str) -> Verdict {
    let text = format!(
        r#"Map(version: 1,
            sources: [(name: "in", file: "in.csv", records: [Record(name: "S", items: [Field(name: "n")])])],
            targets: [(name: "out", {target}, records: [Record(name: "R", items: [Field(name: "n", value: "in.S.n")])])],
            events: [(at: "/in/S", to: "/out/R", on: RecordStarted, then: [OutputRecord()])],
        )"#
    );
    fs::write(folder.join("map.ron"), text)?;
    Ok(fs::write(folder.join("in.csv"), "n\nnew\n")?)
}

/// The program, with `folder` as its temporary folder too.
fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fieldloom"));
    command.current_dir(folder).env("TMPDIR", folder).args(arguments.split(' '));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn hidden_files(folder: &Path) -> Vec<String> {
    files_under(folder).into_iter().filter(|name| name.contains(".fieldloom") || name.ends_with(".lock")).collect()
}

fn wait_until(mut holds: impl FnMut() -> bool) -> Verdict {
    let started = Instant::now();
    while !holds() {
        if started.elapsed() > Duration::from_secs(120) {
            return Err("the program does not get on".into());
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    Ok(())
}

fn signal(child: &Child, signal: i32) {
    // SAFETY: the child has not been waited for, so the number is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap_or_default()
}
