//! What became of a run.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use crate::map::Place;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub map: String,
    pub outcome: Outcome,
    /// Whether the targets were replaced. If not, and not in part, every file is as it was.
    pub committed: bool,
    /// The commit itself failed halfway, and the failure names what is done.
    #[serde(rename = "committed_in_part", skip_serializing_if = "std::ops::Not::not")]
    pub is_committed_in_part: bool,
    /// The sources, then the Memory targets that were walked.
    pub sources: Vec<SourceCounts>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<BlockCounts>,
    pub targets: Vec<TargetCounts>,
    pub errors: u64,
    /// The first [`Report::KEPT`] of them.
    #[serde(skip)]
    pub rejections: Vec<Rejection>,
    /// The first [`Report::KEPT`] lines.
    pub log: Vec<LogLine>,
    #[serde(skip)]
    pub elapsed: Duration,
}

impl Report {
    pub const KEPT: usize = 1000;

    /// The sum over the sources, Memory targets aside.
    pub fn total(&self, count: impl Fn(&SourceCounts) -> u64) -> u64 {
        self.sources.iter().filter(|source| !source.in_memory).map(count).sum()
    }

    /// The records written, Memory targets aside.
    pub fn written(&self) -> u64 {
        self.targets.iter().filter(|target| !target.in_memory).map(|target| target.written).sum()
    }

    pub fn rejected(&self) -> u64 {
        self.sources.iter().map(|source| source.rejected).sum()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Outcome {
    Completed,
    Terminated,
    Stopped { code: i64 },
    Failed(Failure),
    Cancelled,
}

impl Outcome {
    pub(super) fn commits(&self) -> bool {
        matches!(self, Self::Completed | Self::Terminated | Self::Stopped { code: 0 })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// Complete: it names the file, the line, the field, the value and the cause, as far as they apply.
    pub message: String,
    /// The part of the map at fault, if one is.
    #[serde(skip)]
    pub place: Option<Place>,
}

impl Failure {
    pub(super) const KEY_CAME_BACK: &str = "comes back after its group has ended";
    pub(super) const SIDE_UNSORTED: &str = "is not sorted. Put a Sort block before it";

    /// Whether sorting the input would mend it.
    pub fn is_out_of_order(&self) -> bool {
        [Self::KEY_CAME_BACK, Self::SIDE_UNSORTED].iter().any(|words| self.message.contains(words))
    }

    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None }
    }

    /// A file that could not be read or written.
    pub(super) fn of_file(file: &Path, cause: impl fmt::Display) -> Self {
        let cause = cause.to_string();
        let cause = cause.split_once(" (os error").map_or(cause.as_str(), |(words, _)| words);
        Self::new(format!("{}{} {cause}", file.display(), if cause.starts_with("line ") { "," } else { ":" }))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// `read` is the sum of the four counts after it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SourceCounts {
    pub name: String,
    pub read: u64,
    pub used: u64,
    pub unused: u64,
    pub rejected: u64,
    pub discarded: u64,
    #[serde(skip)]
    pub in_memory: bool,
}

/// One output of a block. What became of its records is counted at their sources.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct BlockCounts {
    pub name: String,
    pub records: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct TargetCounts {
    pub name: String,
    pub written: u64,
    /// Its file, or with `file_per` its folder.
    pub file: String,
    /// The tables that the run created.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub created: Vec<String>,
    #[serde(skip)]
    pub in_memory: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rejection {
    /// The address of the record's type.
    pub record: String,
    pub file: String,
    pub line: u64,
    pub code: i64,
    /// The error, or the event that rejected it.
    pub reason: String,
    /// The record as it stood in the source, cut where it is long.
    pub text: String,
    #[serde(skip)]
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LogLine {
    pub level: String,
    pub text: String,
}

/// Hears of each rejection and log line as it happens, where the report keeps only the first.
pub trait Listener: Send {
    /// Describing a rejection costs time, so it is done only on request.
    fn wants_rejections(&self) -> bool {
        false
    }

    fn rejected(&mut self, _rejection: &Rejection) {}

    fn logged(&mut self, _line: &LogLine) {}

    /// What has been heard so far is void, and will come again as far as it still holds.
    fn started_over(&mut self) {}
}

impl Listener for () {}
