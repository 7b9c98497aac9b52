//! Runs that are killed or interrupted.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{Test, command, hidden_files, read, signal, wait_until, write_copying_map};
use crate::Verdict;

pub const TESTS: &[Test] = &[
    ("random_kills", random_kills),
    ("only_a_dead_runs_files_are_cleared", only_a_dead_runs_files_are_cleared),
    ("interrupts_while_reading", interrupts_while_reading),
    ("interrupt_while_printing", interrupt_while_printing),
    ("nohup", nohup),
];

const KILLS: usize = 200;
const ROWS: usize = 12;
const FILES: [&str; 4] = ["plain.csv", "parts/0.csv", "parts/1.csv", "parts/2.csv"];

fn write_map_of_every_kind(folder: &Path) -> Verdict {
    let targets = [
        r#"file: "plain.csv""#,
        r#"file: "log.csv", mode: Append"#,
        r#"file: "parts", file_per: "(n Mod 3) & \".csv\"""#,
        r#"format: Database(url: "sqlite:shop.db")"#,
    ];
    let record = r#"Record(name: "R", items: [Field(name: "g", value: "run"), Field(name: "b", value: "batch")])"#;
    let (mut ports, mut events) = (String::new(), String::new());
    for (n, keys) in targets.iter().enumerate() {
        ports += &format!(r#"(name: "t{n}", {keys}, records: [{record}]),"#);
        events += &format!(r#"(at: "/in/S", to: "/t{n}/R", on: RecordStarted, then: [OutputRecord()]),"#);
    }
    let map = format!(
        r#"Map(version: 1, script: "Public batch",
            sources: [(name: "in", file: "in.csv", rejects: "bad.csv", records: [
                Record(name: "S", items: [Field(name: "run"), Field(name: "n", type: Integer)]),
            ])],
            targets: [{ports}],
            events: [
                (on: TransformationStarted, then: [ExecuteExpression(expression: "batch = Counter(\"b\")")]), {events}
            ],
        )"#
    );
    Ok(fs::write(folder.join("map.ron"), map)?)
}

fn start(folder: &Path, run: usize) -> Verdict<Child> {
    let rows: String = (0..ROWS).map(|n| format!("{run},{n}\n")).collect();
    fs::write(folder.join("in.csv"), format!("run,n\n{rows}{run},bad\n"))?;
    Ok(command(folder, "run map.ron").spawn()?)
}

/// What each target holds, by its name.
fn targets(folder: &Path) -> Verdict<BTreeMap<&'static str, String>> {
    let database = rusqlite::Connection::open(folder.join("shop.db"))?;
    assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0))?, "ok");
    let table =
        database.query_row("SELECT group_concat(g || ',' || b || char(10), '') FROM R", [], |row| row.get(0))?;
    let files = FILES.into_iter().chain(["log.csv", "bad.csv"]).map(|name| (name, read(folder, name)));
    Ok(files.chain([("shop.db", table)]).collect())
}

fn last_batch(folder: &Path) -> Verdict<u64> {
    let counters = read(folder, "map.counters");
    Ok(counters.split_once("\"b\": ").and_then(|(_, rest)| rest.split(',').next()).ok_or("no counter")?.parse()?)
}

/// Half the kills fall anywhere in a run, and half in the short time of its commit.
fn random_kills(folder: &Path) -> Verdict {
    write_map_of_every_kind(folder)?;
    let finish = |run: usize| -> Verdict<Duration> {
        let (started, ended) = (Instant::now(), start(folder, run)?.wait_with_output()?);
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
        Ok(started.elapsed())
    };
    let whole_run = finish(0)?.min(finish(0)?).min(Duration::from_millis(100));
    let (mut random, mut old, mut batch) = (TestRunner::deterministic(), targets(folder)?, last_batch(folder)?);
    for run in 1..=KILLS {
        let (share, mut child) = ((0.0..1.0_f64).new_tree(&mut random)?.current(), start(folder, run)?);
        if run % 2 == 0 {
            wait_until(|| last_batch(folder).ok() != Some(batch) || child.try_wait().is_ok_and(|end| end.is_some()))?;
        }
        std::thread::sleep(whole_run.mul_f64(if run % 2 == 0 { share * share / 3.0 } else { share }));
        child.kill()?;
        let status = child.wait()?;
        assert!(status.code().is_none_or(|code| code == 0), "run {run} failed");

        let (now, rows) = (targets(folder)?, |count: usize| format!("{run},{}\n", batch + 1).repeat(count));
        for (name, content) in &now {
            let new = match *name {
                "plain.csv" => format!("g,b\n{}", rows(ROWS)),
                "bad.csv" => format!("run,n\n{run},bad\n"),
                "log.csv" | "shop.db" => old[name].clone() + &rows(ROWS),
                _ => format!("g,b\n{}", rows(ROWS / 3)),
            };
            assert!(*content == new || (*content == old[name] && !status.success()), "run {run}, {name}: {content}");
        }
        // No number that a target holds may come again.
        assert!(now == old || last_batch(folder)? == batch + 1, "run {run}");
        (old, batch) = (now, last_batch(folder)?);
    }
    finish(KILLS + 1)?;
    assert_eq!(hidden_files(folder), [""; 0]);
    Ok(())
}

/// A run that has staged its target, and waits for its standard input.
fn waiting(folder: &Path, mut command: Command) -> Verdict<Child> {
    let (before, child) = (hidden_files(folder), command.spawn()?);
    wait_until(|| hidden_files(folder).iter().any(|name| name.ends_with(".2") && !before.contains(name)))?;
    Ok(child)
}

const FROM_PIPE: &str = "run map.ron --source in=-";

fn feed(mut child: Child) -> Verdict {
    child.stdin.take().ok_or("no pipe")?.write_all(b"n\npiped\n")?;
    assert!(child.wait()?.success());
    Ok(())
}

fn only_a_dead_runs_files_are_cleared(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "out.csv""#)?;
    fs::write(folder.join(".fieldloom-notes.1"), "the user's own")?;
    let alive = waiting(folder, command(folder, FROM_PIPE))?;
    let needed = hidden_files(folder);
    let mut dead = waiting(folder, command(folder, FROM_PIPE))?;
    dead.kill().and(dead.wait())?;
    assert_ne!(hidden_files(folder), needed);

    assert!(command(folder, "run map.ron").output()?.status.success());
    assert_eq!(hidden_files(folder), needed);
    feed(alive)?;
    assert_eq!(read(folder, "out.csv"), "n\npiped\n");
    assert_eq!(hidden_files(folder), [".fieldloom-notes.1"]);
    Ok(())
}

fn interrupt(folder: &Path, mut child: Child, number: i32) -> Verdict {
    signal(&child, number);
    // Its pipes stay open meanwhile.
    wait_until(|| child.try_wait().is_ok_and(|end| end.is_some()))?;
    assert_eq!(child.wait()?.code(), Some(130));
    assert_eq!(hidden_files(folder), [""; 0]);
    Ok(())
}

fn interrupts_while_reading(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "out.csv""#)?;
    fs::write(folder.join("out.csv"), "old")?;
    for number in [libc::SIGINT, libc::SIGTERM] {
        interrupt(folder, waiting(folder, command(folder, FROM_PIPE))?, number)?;
        assert_eq!(read(folder, "out.csv"), "old");
    }
    Ok(())
}

fn interrupt_while_printing(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "-""#)?;
    fs::write(folder.join("in.csv"), format!("n\n{}\n", "x".repeat(2 << 20)))?;
    let mut child = command(folder, "run map.ron").spawn()?;
    child.stdout.as_mut().ok_or("no pipe")?.read_exact(&mut [0])?;
    interrupt(folder, child, libc::SIGINT)
}

fn nohup(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "out.csv""#)?;
    let mut detached = command(folder, FROM_PIPE);
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        detached.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_IGN);
            Ok(())
        })
    };
    let child = waiting(folder, detached)?;
    signal(&child, libc::SIGHUP);
    std::thread::sleep(Duration::from_millis(50));
    feed(child)
}
