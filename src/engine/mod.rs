//! Checks a map, compiles it into a plan, and runs the plan.

mod problem;
mod report;
mod sample;
#[allow(dead_code)]
mod setup;

pub use problem::{Problem, Severity, Spelling, Subject, Use};
pub use report::{Failure, LogLine, Outcome, Rejection, Report, SourceCounts, TargetCounts};
pub use sample::{Origin, Preview, PreviewOutput, SourceRow, SourceSample, TargetRow, TargetSample};
pub use setup::{Control, Progress, Setup};
