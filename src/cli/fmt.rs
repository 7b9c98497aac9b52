use std::path::{Path, PathBuf};

use super::map_file::unreadable;
use super::{Exit, counted, print, tell};
use crate::engine::staging;
use crate::map::{FileError, Map};

#[derive(clap::Args)]
pub(super) struct Fmt {
    /// The maps' files
    #[arg(required = true, value_name = "MAP")]
    maps: Vec<PathBuf>,
    /// Change nothing, and exit with 1 if a map is laid out otherwise
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn execute(self) -> Result<(), Exit> {
        let (mut worst, mut changed) = (0, 0);
        for map in &self.maps {
            match self.lay_out(map) {
                Ok(is_changed) => changed += u64::from(is_changed),
                Err(Exit { code, message }) => {
                    message.into_iter().for_each(|message| tell(format_args!("error: {message}")));
                    worst = worst.max(code);
                }
            }
        }
        match worst {
            0 if self.check && changed > 0 => {
                Err(Exit::failed(format!("`fieldloom fmt` would change {}", counted(changed, "map"))))
            }
            0 => Ok(()),
            code => Err(Exit { code, message: None }),
        }
    }

    /// Returns whether the map was laid out otherwise.
    fn lay_out(&self, path: &Path) -> Result<bool, Exit> {
        let text = std::fs::read_to_string(path).map_err(|error| unreadable(path, &FileError::Io(error)))?;
        let laid_out = Map::lay_out(&text).map_err(|error| unreadable(path, &error))?;
        if laid_out == text {
            return Ok(false);
        }
        if self.check {
            let line = 1 + text.lines().zip(laid_out.lines()).take_while(|(old, new)| old == new).count();
            print(&format!("{}: the layout differs from line {line}\n", path.display()))?;
        } else {
            staging::replace(path, laid_out.as_bytes()).map_err(Exit::failed)?;
            print(&format!("{}: laid out\n", path.display()))?;
        }
        Ok(true)
    }
}
