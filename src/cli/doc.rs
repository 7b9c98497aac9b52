use std::path::PathBuf;

use super::{Exit, map_file, print};
use crate::engine::Setup;
use crate::specification::{Form, Specification};

#[derive(clap::Args)]
pub(super) struct Doc {
    /// The map's file
    map: PathBuf,
    /// Write to a .md or an .html file, and not to standard output
    #[arg(long, short = 'o', alias = "output", value_name = "FILE")]
    to: Option<PathBuf>,
    /// Print one HTML page, and not Markdown
    #[arg(long, conflicts_with = "to")]
    html: bool,
}

impl Doc {
    pub fn execute(self) -> Result<(), Exit> {
        let specification = Specification::of(&map_file::load(&self.map)?, &Setup::for_file(&self.map));
        let Some(file) = self.to else {
            return print(&specification.text(if self.html { Form::Html } else { Form::Markdown }));
        };
        let form = Form::of_file(&file).map_err(Exit::wrong)?;
        specification.save(form, &file).map_err(Exit::failed)
    }
}
