//! What a case file cannot say: cancelling, runs that overlap, and a disk that is full.

use std::fs;
use std::path::Path;

use fieldloom::engine::{self, Control, Listener, LogLine, Outcome, Setup};
use fieldloom::map::Map;
use libtest_mimic::Trial;

use crate::program::expect_exit;
use crate::{Verdict, files_under, same, trial};

pub fn trials() -> Vec<Trial> {
    let endless = [
        ("do_loop", r#"ExecuteExpression(expression: "Do : Loop")"#),
        ("while", r#"ExecuteExpression(expression: "While True : Wend")"#),
        ("for", r#"ExecuteExpression(expression: "For i = 1 To 2 : i = 0 : Next")"#),
        ("resume_next", r#"ExecuteExpression(expression: "On Error Resume Next : Do : 1 / 0 : Loop")"#),
        ("calls", r#"ExecuteExpression(expression: "Split2(200)")"#),
        ("writes", r#"OutputRecord(count: "9000000000000000000")"#),
    ];
    let cancelled = endless.map(|(name, action)| trial(format!("system/cancel_{name}"), |at| cancel(action, at)));
    let others = [
        trial("system/full_disk".into(), full_disk).with_ignored_flag(!cfg!(target_os = "linux")),
        trial("system/overlapping_appends".into(), overlapping_appends),
        trial("system/overlapping_counters".into(), overlapping_counters),
    ];
    cancelled.into_iter().chain(others).collect()
}

/// A map that appends `value` to out.csv, logs a line, and then runs `action`.
fn write_map(folder: &Path, value: &str, action: &str) -> Verdict {
    let text = format!(
        r#"Map(version: 1,
            script: "Function Split2(n)\n If n > 0 Then Split2(n - 1) : Split2(n - 1)\nEnd Function",
            targets: [(name: "out", file: "out.csv", mode: Append, records: [
                Record(name: "R", items: [Field(name: "n", value: {value:?})]),
            ])],
            events: [(to: "/out/R", on: TransformationStarted, then: [
                OutputRecord(), ExecuteExpression(expression: "LogMessage(\"Info\", 1)"), {action}
            ])],
        )"#
    );
    Ok(fs::write(folder.join("map.ron"), text)?)
}

/// Runs the folder's map, and calls `meanwhile` when it logs.
fn run(folder: &Path, control: &Control, meanwhile: impl FnMut() + Send) -> Verdict<Outcome> {
    struct OnLog<F>(F);
    impl<F: FnMut() + Send> Listener for OnLog<F> {
        fn logged(&mut self, _: &LogLine) {
            (self.0)();
        }
    }
    let file = folder.join("map.ron");
    let checked = engine::check(&Map::load(&file)?);
    Ok(engine::run_with(&checked, &Setup::for_file(file), control, &mut OnLog(meanwhile)).outcome)
}

fn output(folder: &Path) -> Verdict<String> {
    Ok(fs::read_to_string(folder.join("out.csv"))?)
}

fn cancel(endless: &str, folder: &Path) -> Verdict {
    write_map(folder, "1", endless)?;
    fs::write(folder.join("out.csv"), "n\nold\n")?;
    let control = Control::default();
    let outcome = run(folder, &control, || {
        let control = control.clone();
        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(20));
            control.cancel();
        });
    })?;
    assert_eq!(outcome, Outcome::Cancelled);
    assert_eq!(files_under(folder), ["map.ron", "out.csv"]);
    same("out.csv", &output(folder)?, "n\nold\n")
}

fn full_disk(folder: &Path) -> Verdict {
    write_map(folder, r#"Counter("n")"#, "")?;
    let said = expect_exit(1, folder, "run map.ron --target out=/dev/full", "")?.stderr;
    assert!(said.contains("/dev/full: No space left"), "{said}");
    assert!(!folder.join("map.counters").exists());
    Ok(())
}

fn overlapping_appends(folder: &Path) -> Verdict {
    write_map(folder, "1", "")?;
    for rows in ["n\n1\n", "n\n1\n1\n"] {
        let outcome = run(folder, &Control::default(), || _ = expect_exit(0, folder, "run map.ron", "").unwrap())?;
        assert!(matches!(&outcome, Outcome::Failed(why) if why.message.contains("changed")), "{outcome:?}");
        same("the other run's rows", &output(folder)?, rows)?;
    }
    Ok(())
}

fn overlapping_counters(folder: &Path) -> Verdict {
    write_map(folder, r#"Counter("n")"#, "")?;
    let mut printed: Vec<String> = std::thread::scope(|scope| {
        let runs = [(); 4].map(|()| scope.spawn(|| expect_exit(0, folder, "run map.ron --target out=-", "").unwrap()));
        runs.map(|run| run.join().unwrap().stdout).into()
    });
    printed.sort();
    same("the numbers", &printed.concat(), "n\n1\nn\n2\nn\n3\nn\n4\n")
}
