//! What is said about a run: its summary, its exit code and its `--report` file.

use std::path::Path;

use indicatif::HumanCount;

use super::{Exit, counted, tell};
use crate::engine::staging::{Staged, same_file};
use crate::engine::{Failure, Outcome, Rejection, Report, Setup};
use crate::map::Map;

pub(super) const INTERRUPTED: u8 = 130;
const SHOWN_REJECTIONS: usize = 5;
const PIECE_BYTES: usize = 256 << 10;
const OPENING: &[u8] = b"{\n  \"rejections\": [";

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
    staged: Staged,
    bytes: Vec<u8>,
    rejections: u64,
    state: Result<(), Failure>,
}

impl ReportFile {
    pub fn create(path: &Path, map: &Map, setup: &Setup) -> Result<Self, Exit> {
        let sources = map.sources.iter().filter_map(|source| setup.source_files(map, source).ok()).flatten();
        let rejects = map.sources.iter().filter_map(|source| setup.rejects_file(map, source).ok().flatten());
        let targets = map.targets.iter().filter_map(|target| setup.target_file(map, target).ok());
        if sources.chain(rejects).chain(targets).chain(setup.map_file.clone()).any(|file| same_file(path, &file)) {
            return Err(Exit::wrong(format!(
                "{} is one of the run's own files; give the report another",
                path.display()
            )));
        }
        let staged = Staged::create(path, false).map_err(Exit::wrong)?;
        Ok(Self { staged, bytes: OPENING.into(), rejections: 0, state: Ok(()) })
    }

    pub fn add(&mut self, rejection: &Rejection) {
        self.bytes.extend(if self.rejections == 0 { "\n    " } else { ",\n    " }.bytes());
        // Text and numbers always make JSON.
        drop(serde_json::to_writer(&mut self.bytes, rejection));
        self.rejections += 1;
        if self.bytes.len() > PIECE_BYTES {
            self.state = self.state.clone().and_then(|()| self.staged.flush(&mut self.bytes));
            self.bytes.clear();
        }
    }

    pub fn start_over(&mut self) {
        (self.bytes, self.rejections) = (OPENING.into(), 0);
        self.state = Staged::create(&self.staged.path, false).map(|fresh| self.staged = fresh);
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
        let rest = serde_json::to_string_pretty(&totals).map_err(Exit::failed)?;
        self.bytes.extend(format!("\n  ],{}\n", rest.trim_start_matches('{')).bytes());
        let written = self.state.and_then(|()| self.staged.flush(&mut self.bytes));
        written.and_then(|()| self.staged.prepare()).and_then(|()| self.staged.commit()).map_err(Exit::failed)
    }
}
