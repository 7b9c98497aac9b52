use std::path::PathBuf;

use super::{Exit, counted, map_file, print};

#[derive(clap::Args)]
pub(super) struct Check {
    /// The map's file
    map: PathBuf,
}

impl Check {
    pub fn execute(self) -> Result<(), Exit> {
        let verdict = match map_file::load(&self.map)?.problems.len() {
            0 => "no problems".into(),
            warnings => counted(warnings as u64, "warning"),
        };
        print(&format!("{}: {verdict}\n", self.map.display()))
    }
}
