//! Tests that are data: each `<group>/*.case` file, each gallery sample and each function's examples.
//!
//! `cargo test --test cases -- events/order` picks by name. `case.rs` describes a case file.

mod case;
mod datasets;
mod explained;
mod functions;
mod layout;
mod manual;
mod manual_files;
mod program;
mod random;
mod reference;
#[cfg(unix)]
mod safety;
mod samples;
mod servers;
mod system;
mod threads;
mod versions;

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};

type Verdict<T = ()> = Result<T, Failed>;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn main() -> ExitCode {
    let trials = [
        case::trials,
        samples::trials,
        explained::trials,
        datasets::trials,
        functions::trials,
        reference::trials,
        manual::trials,
        system::trials,
        #[cfg(unix)]
        safety::trials,
        threads::trials,
        random::trials,
        versions::trials,
    ];
    let trials = trials.iter().flat_map(|family| family()).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The files at any depth under `folder`, by their paths from there, in order.
fn files_under(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() {
            found.extend(files_under(&entry.path()).iter().map(|inner| format!("{name}/{inner}")));
        } else {
            found.push(name);
        }
    }
    found.sort();
    found
}

fn copy_folder(from: &Path, to: &Path) -> Verdict {
    for name in files_under(from) {
        std::fs::create_dir_all(to.join(&name).parent().ok_or("no name")?)?;
        std::fs::copy(from.join(&name), to.join(&name))?;
    }
    Ok(())
}

/// A test that works in an empty folder of its own.
fn trial(name: String, test: impl FnOnce(&Path) -> Verdict + Send + 'static) -> Trial {
    Trial::test(name, || test(tempfile::tempdir()?.path()))
}

fn same(what: &str, got: &str, wanted: &str) -> Verdict {
    if got == wanted {
        return Ok(());
    }
    let equal = got.split('\n').zip(wanted.split('\n')).take_while(|(got, wanted)| got == wanted).count();
    let excerpt = |text: &str| text.split('\n').skip(equal).take(12).map(|line| format!("  {line:?}\n")).collect();
    let [got, wanted]: [String; 2] = [got, wanted].map(excerpt);
    Err(format!("{what} differs from line {}; got\n{got}wanted\n{wanted}", equal + 1).into())
}
