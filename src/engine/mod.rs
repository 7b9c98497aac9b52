//! Checks a map, compiles it into a plan, and runs the plan. A preview is the same run with its output kept in memory.

mod blocks;
mod capture;
mod check;
mod database;
mod dataset;
mod fold;
mod input;
mod listing;
mod output;
mod patterns;
mod plan;
mod preview;
mod problem;
mod profile;
mod report;
mod row_host;
mod run;
mod sample;
mod schema;
mod setup;
mod spread_nulls;
pub mod staging;
mod stand_in;
mod trace;
mod turn;

pub use capture::{Captured, capture};
pub use check::{Checked, check};
pub use listing::{Listing, Origins, Stamped};
pub use preview::{Previewer, evaluate};
pub use problem::{Problem, Severity, Spelling, Subject, Use};
pub use profile::{Histogram, Profile, profiles};
pub use report::{BlockCounts, Failure, Listener, LogLine, Outcome, Rejection, Report, SourceCounts, TargetCounts};
pub use run::{run, run_with};
pub use sample::{Origin, Preview, PreviewOutput, SourceRow, SourceSample, TargetRow, TargetSample};
pub use setup::{Control, Progress, Setup};
pub use spread_nulls::{NullColumn, SpreadNulls, spread_nulls};
pub use stand_in::{Records, StandIn, StandIns, check_frozen, counterparts};
pub use trace::{
    Breakpoint, Cell, Explanation, Fact, Fate, Goal, Spot, State, Step, StepKind, Trace, Verdict, trace_whole,
};
