//! What is said about a run: its summary, its exit code and its `--report` file.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use indicatif::HumanCount;

use super::{Exit, counted, tell};
use crate::engine::{Outcome, Rejection, Report, Setup};
use crate::map::Map;

pub(super) const INTERRUPTED: u8 = 130;
const SHOWN_REJECTIONS: usize = 5;

pub(super) fn exit_for(outcome: &Outcome) -> Result<(), Exit> {
    match outcome {
        Outcome::Completed | Outcome::Terminated | Outcome::Stopped { code: 0 } => Ok(()),
        // A code of 256 must not read as success.
        Outcome::Stopped { code } => Err(Exit {
            code: u8::try_from(*code).unwrap_or(Exit::FAILED),
            message: Some(format!("the map stopped the run with code {code}; nothing was committed")),
        }),
        Outcome::Failed(failure) => Err(Exit::failed(failure)),
        Outcome::Cancelled => {
            Err(Exit { code: INTERRUPTED, message: Some("interrupted; nothing was committed".into()) })
        }
    }
}

pub(super) fn tell_rejections(report: &Report) {
    for rejection in report.rejections.iter().take(SHOWN_REJECTIONS) {
        tell(format_args!(
            "rejected: {}, line {}, code {}: {}",
            rejection.file, rejection.line, rejection.code, rejection.reason
        ));
    }
    if let Some(more @ 1..) = report.rejected().checked_sub(SHOWN_REJECTIONS as u64) {
        tell(format_args!("rejected: {} more; `run --report FILE` lists them all", HumanCount(more)));
    }
}

pub(super) fn tell_summary(report: &Report) {
    tell_rejections(report);
    if !report.committed {
        return;
    }
    for target in report.targets.iter().filter(|target| !target.in_memory) {
        let file = if target.file == "-" { "standard output" } else { &target.file };
        tell(format_args!("{}: {} to {file}", target.name, counted(target.written, "record")));
        target.created.iter().for_each(|table| tell(format_args!("{}: created the table {table}", target.name)));
    }
    let [read, written, rejected, discarded] = [
        report.total(|source| source.read),
        report.written(),
        report.rejected(),
        report.total(|source| source.discarded),
    ]
    .map(HumanCount);
    let end = if report.outcome == Outcome::Completed { "" } else { "; the map ended the run early" };
    let seconds = report.elapsed.as_secs_f64();
    tell(format_args!(
        "read {read}, written {written}, rejected {rejected}, discarded {discarded} in {seconds:.2} s{end}"
    ));
}

/// The report as JSON. Rejections are written as they come, so that any number of them fits.
pub(super) struct ReportFile {
    path: PathBuf,
    out: BufWriter<File>,
    rejections: u64,
    state: io::Result<()>,
}

impl ReportFile {
    pub fn create(path: &Path, map: &Map, setup: &Setup) -> Result<Self, Exit> {
        let sources = map.sources.iter().filter_map(|source| setup.source_files(map, source).ok()).flatten();
        let rejects = map.sources.iter().filter_map(|source| setup.rejects_file(map, source).ok().flatten());
        let targets = map.targets.iter().filter_map(|target| setup.target_file(map, target).ok());
        if sources
            .chain(rejects)
            .chain(targets)
            .chain(setup.map_file.clone())
            .any(|file| crate::engine::same_file(path, &file))
        {
            return Err(Exit::wrong(format!(
                "{} is one of the run's own files; give the report another",
                path.display()
            )));
        }
        let mut out =
            BufWriter::new(File::create(path).map_err(|error| Exit::wrong(format!("{}: {error}", path.display())))?);
        let state = out.write_all(b"{\n  \"rejections\": [");
        Ok(Self { path: path.into(), out, rejections: 0, state })
    }

    pub fn add(&mut self, rejection: &Rejection) {
        if self.state.is_ok() {
            let separator = if self.rejections == 0 { "" } else { "," };
            self.state = write!(self.out, "{separator}\n    ")
                .and_then(|()| Ok(serde_json::to_writer(&mut self.out, rejection)?));
            self.rejections += 1;
        }
    }

    pub fn finish(mut self, report: &Report) -> Result<(), Exit> {
        #[derive(serde::Serialize)]
        struct Totals<'a> {
            read: u64,
            used: u64,
            unused: u64,
            rejected: u64,
            discarded: u64,
            written: u64,
            seconds: f64,
            #[serde(flatten)]
            report: &'a Report,
        }
        let totals = Totals {
            read: report.total(|source| source.read),
            used: report.total(|source| source.used),
            unused: report.total(|source| source.unused),
            rejected: report.total(|source| source.rejected),
            discarded: report.total(|source| source.discarded),
            written: report.written(),
            seconds: report.elapsed.as_secs_f64(),
            report,
        };
        let written = self.state.and_then(|()| {
            let rest = serde_json::to_string_pretty(&totals)?;
            writeln!(self.out, "\n  ],{}", rest.trim_start_matches('{'))?;
            self.out.flush()
        });
        written.map_err(|error| Exit::failed(format!("{}: {error}", self.path.display())))
    }
}
