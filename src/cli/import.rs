use std::path::PathBuf;

use super::{Exit, counted, map_file, print, tell};
use crate::engine;
use crate::import::{ImportError, Package, import};
use crate::map::{Key, paths};

#[derive(clap::Args)]
pub(super) struct Import {
    /// A DataConnect .map or .rtc, with its other files beside it, or a .djar
    file: PathBuf,
    /// The map to write, which must not exist yet
    #[arg(long, value_name = "MAP")]
    map: PathBuf,
    /// Which map to take from a .djar that holds several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
}

impl Import {
    pub fn execute(self) -> Result<(), Exit> {
        map_file::refuse_existing(&self.map)?;
        let imported = Package::open(&self.file)
            .and_then(|mut package| import(&mut package, self.entry.as_deref(), Some(&paths::absolute(&self.map))));
        let map = imported.map_err(|error| match error {
            ImportError::SeveralMaps(_) => Exit::wrong(format!("{error}; choose one with --entry")),
            ImportError::Refused(_) => Exit::failed(format!("{error}\nNo map was written.")),
        })?;
        map_file::create(&self.map, &map)?;

        let findings = map.findings();
        let lines = findings.iter().map(|finding| {
            format!("{}: {}: {}\n", finding.kind.label(), map.describe(&finding.owner.at(Key::Whole)), finding.text)
        });
        print(&lines.collect::<String>())?;
        let (file, findings) = (self.map.display(), counted(findings.len() as u64, "finding"));
        tell(format_args!("Wrote {file}, with {findings} kept in its notes."));
        if engine::check(&map).has_errors() {
            tell(format_args!("It cannot run yet: `fieldloom check {file}` lists what to mend."));
        }
        Ok(())
    }
}
