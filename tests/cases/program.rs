//! Runs the `fieldloom` binary.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Verdict;

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Ran {
    /// None after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the program in `folder`, with `input` on a pipe. It must exit with `code`.
pub fn expect_exit(code: i32, folder: &Path, arguments: &str, input: &str) -> Verdict<Ran> {
    let ran = launch(folder, &shlex::split(arguments).ok_or("a quote is not closed")?, input)?;
    if ran.code != Some(code) {
        return Err(format!("exit code {:?}, wanted {code}\n{}", ran.code, ran.stderr).into());
    }
    Ok(ran)
}

pub fn launch(folder: &Path, arguments: &[String], input: &str) -> Verdict<Ran> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = Command::new(env!("CARGO_BIN_EXE_fieldloom"))
        .current_dir(folder)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()?;
    let (mut pipe, input) = (child.stdin.take().ok_or("no pipe")?, input.to_owned());
    std::thread::spawn(move || pipe.write_all(input.as_bytes()));
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > PATIENCE {
            child.kill()?;
            return Err("the program did not end".into());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(Ran { code: child.wait()?.code(), stdout: printed(stdout)?, stderr: printed(stderr)? })
}

fn printed(mut file: std::fs::File) -> Verdict<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
