//! Map tests: a sample of the sources and the output that it gave, kept beside the map.
//!
//! A test is a preview of the whole sample, so it writes nothing, connects nowhere and advances no counter.

mod copy;
mod difference;
pub mod junit;
mod keep;
mod output;
mod store;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use copy::copy_all;
pub use difference::{Difference, Differences};
pub use keep::{keep, parameters_to_keep};
pub use store::{check_name, delete, find_maps, folder_of, names, rename, stamped_files};

use self::output::Output;
use self::store::Inputs;
use crate::engine::{self, Captured, Control, Outcome, Previewer, Setup, StandIn};
use crate::map::Map;

/// One test, as it was read from its folder.
#[derive(Debug, PartialEq)]
pub struct MapTest {
    folder: PathBuf,
    inputs: Inputs,
    expected: Output,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Passed,
    Differs(Differences),
    /// The run of the sample failed.
    Failed(String),
    /// The test cannot be read, or the map has errors.
    NotRun(String),
}

impl MapTest {
    /// `previewer` keeps the sample from one call to the next, and must serve no other test.
    pub fn judge(&self, map: &Map, map_file: &Path, previewer: &mut Previewer, control: &Control) -> Verdict {
        match self.replay(map, map_file, previewer, control).map(|now| Differences::between(&self.expected, &now, map))
        {
            Ok(differences) if differences.count == 0 => Verdict::Passed,
            Ok(differences) => Verdict::Differs(differences),
            Err(verdict) => verdict,
        }
    }

    /// Keeps what the map gives now. A failure is never kept.
    pub fn accept(&mut self, map: &Map, map_file: &Path, control: &Control) -> Result<(), String> {
        self.expected = self.replay(map, map_file, &mut Previewer::default(), control).map_err(|why| why.summary())?;
        self.inputs.sources = self.inputs.sources_as_named_in(map).collect();
        self.save()
    }

    fn replay(
        &self,
        map: &Map,
        map_file: &Path,
        previewer: &mut Previewer,
        control: &Control,
    ) -> Result<Output, Verdict> {
        let named = Map { name: Setup::for_file(map_file).map_name(map), ..map.clone() };
        let checked = engine::check_frozen(&named, self.inputs.now);
        if checked.has_errors() {
            return Err(Verdict::NotRun("the map has errors".into()));
        }
        let stand_ins = self.inputs.sources_as_named_in(map).map(|(name, source)| match source {
            StandIn::Files(files) => (name, StandIn::Files(files.iter().map(|file| self.folder.join(file)).collect())),
            records => (name, records),
        });
        // With no map file, counters start at 1 and are kept nowhere.
        let setup = Setup {
            parameters: self.inputs.parameters.clone().into_iter().collect(),
            stand_ins: Some(Arc::new(stand_ins.collect())),
            ..Setup::default()
        };
        // A sample ends with a whole tree, and so may be a little longer than was asked.
        let preview = previewer.preview(&checked, &setup, 2 * Captured::MOST_RECORDS, control);
        let output = preview.output.ok_or_else(|| Verdict::NotRun("the map has errors".into()))?;
        match &output.report.outcome {
            Outcome::Failed(failure) => {
                let within = format!("{}{}", self.folder.display(), std::path::MAIN_SEPARATOR);
                Err(Verdict::Failed(failure.message.replace(&within, "")))
            }
            Outcome::Cancelled => Err(Verdict::NotRun("cancelled".into())),
            _ if output.is_partial || output.targets.iter().any(|target| target.is_cut) => {
                Err(Verdict::NotRun("the sample or its output is too large for a test".into()))
            }
            _ => Ok(Output::of(map, output)),
        }
    }
}

impl Inputs {
    /// A source that has been renamed in its place keeps its sample.
    fn sources_as_named_in(&self, map: &Map) -> impl Iterator<Item = (String, StandIn)> {
        let names: Vec<&String> = map.declared_sources().iter().map(|source| &source.name).collect();
        let found = engine::counterparts(&self.sources.keys().collect::<Vec<_>>(), &names);
        names.into_iter().zip(found).filter_map(|(name, found)| Some((name.clone(), self.sources[found?].clone())))
    }
}

impl Verdict {
    /// One line.
    pub fn summary(&self) -> String {
        match self {
            Self::Passed => "passed".into(),
            Self::Differs(differences) => crate::words::counted(differences.count as u64, "difference"),
            Self::Failed(cause) => format!("the run fails: {cause}"),
            Self::NotRun(cause) => format!("not run: {cause}"),
        }
    }
}
