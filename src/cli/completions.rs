use clap::CommandFactory;
use clap_complete::Shell;

use super::{Arguments, Exit, print};

#[derive(clap::Args)]
pub(super) struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<(), Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), env!("CARGO_PKG_NAME"), &mut script);
        print(&String::from_utf8_lossy(&script))
    }
}
