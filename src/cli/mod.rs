//! The command line: one file a subcommand.

mod check;
mod completions;
#[cfg(feature = "editor")]
mod desktop;
mod doc;
mod eval;
mod fmt;
mod import;
mod interrupt;
mod map_file;
mod new;
mod preview;
mod report;
mod run;
mod test;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::words::counted;

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true)]
struct Arguments {
    /// A map to open in the editor, or a data file to start a map from
    #[arg(value_name = "MAP or DATA")]
    file: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a map
    Run(run::Run),
    /// List a map's problems, with their places
    Check(check::Check),
    /// Print a map's first output records, and write nothing
    Preview(preview::Preview),
    /// Make a map from a sample file
    New(new::New),
    /// Convert a DataConnect map
    Import(import::Import),
    /// Print the value of an expression
    Eval(eval::Eval),
    /// Run the tests that are kept beside a map, or keep a new one
    Test(test::Test),
    /// Write a map's specification, as Markdown or HTML
    Doc(doc::Doc),
    /// Give maps the layout that saving does, and keep their comments
    Fmt(fmt::Fmt),
    /// Print a script that completes commands in a shell
    Completions(completions::Completions),
    /// Add the editor to the desktop's menu
    #[cfg(feature = "editor")]
    Desktop(desktop::Desktop),
}

/// Why a command ends with another exit code than 0.
#[derive(Debug)]
struct Exit {
    code: u8,
    /// With none, all has been said.
    message: Option<String>,
}

impl Exit {
    const FAILED: u8 = 1;
    const WRONG: u8 = 2;

    /// The run failed.
    fn failed(message: impl ToString) -> Self {
        Self { code: Self::FAILED, message: Some(message.to_string()) }
    }

    /// A wrong call, or a map with problems.
    fn wrong(message: impl ToString) -> Self {
        Self { code: Self::WRONG, message: Some(message.to_string()) }
    }
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let result = match arguments.command {
        Some(Command::Run(command)) => command.execute(),
        Some(Command::Check(command)) => command.execute(),
        Some(Command::Preview(command)) => command.execute(),
        Some(Command::New(command)) => command.execute(),
        Some(Command::Import(command)) => command.execute(),
        Some(Command::Eval(command)) => command.execute(),
        Some(Command::Test(command)) => command.execute(),
        Some(Command::Doc(command)) => command.execute(),
        Some(Command::Fmt(command)) => command.execute(),
        Some(Command::Completions(command)) => command.execute(),
        #[cfg(feature = "editor")]
        Some(Command::Desktop(command)) => command.execute(),
        None => open_editor(arguments.file),
    };
    let Err(Exit { code, message }) = result else { return ExitCode::SUCCESS };
    message.into_iter().for_each(|message| tell(format_args!("error: {message}")));
    if code == report::INTERRUPTED {
        // A thread that is stuck on a pipe may still hold a file.
        crate::engine::staging::exit_cleanly(code.into());
    }
    code.into()
}

#[cfg(feature = "editor")]
fn open_editor(file: Option<PathBuf>) -> Result<(), Exit> {
    match file {
        Some(file) if !file.exists() => {
            Err(Exit::wrong(format!("{} is neither a command nor a file; see --help", file.display())))
        }
        file => {
            desktop::close_own_console();
            crate::editor::launch(file).map_err(Exit::failed)
        }
    }
}

#[cfg(not(feature = "editor"))]
fn open_editor(_: Option<PathBuf>) -> Result<(), Exit> {
    Err(Exit::wrong("this build has no editor; see --help for its commands"))
}

/// Prints a result. A closed pipe is not an error.
fn print(text: &str) -> Result<(), Exit> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Exit::failed(format!("standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a line to standard error, where there is nobody left to tell if that fails.
fn tell(line: impl std::fmt::Display) {
    drop(writeln!(io::stderr(), "{line}"));
}
