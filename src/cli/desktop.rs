//! The editor's place on the desktop: its entry in the menu, and no console beside its window.

use std::path::PathBuf;

use super::{Exit, tell};
use crate::engine::staging;

const ENTRY: &str = include_str!("../../assets/fieldloom.desktop");
const ICON: &str = include_str!("../../assets/icon.svg");

#[derive(clap::Args)]
pub(super) struct Desktop {
    /// Where to put `applications` and `icons`; by default $XDG_DATA_HOME, or ~/.local/share
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
}

impl Desktop {
    pub fn execute(self) -> Result<(), Exit> {
        if self.into.is_none() && cfg!(any(windows, target_os = "macos")) {
            return Err(Exit::wrong("this system has no desktop entries; make a shortcut to the program instead"));
        }
        let of_user = || std::env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let data = self.into.or_else(of_user).or_else(|| Some(std::env::home_dir()?.join(".local/share")));
        let data = data.ok_or_else(|| Exit::wrong("there is no home folder; name one with --into"))?;
        // A desktop's own PATH often lacks cargo's folder.
        let program = std::env::current_exe().map_err(Exit::failed)?;
        let entry = ENTRY.replace("Exec=fieldloom", &format!("Exec={}", quoted(&program.to_string_lossy())));
        let files =
            [("applications", "fieldloom.desktop", &*entry), ("icons/hicolor/scalable/apps", "fieldloom.svg", ICON)];
        for (folder, name, text) in files {
            let folder = data.join(folder);
            std::fs::create_dir_all(&folder).map_err(|error| Exit::failed(format!("{}: {error}", folder.display())))?;
            staging::replace(&folder.join(name), text.as_bytes()).map_err(Exit::failed)?;
            tell(format_args!("Wrote {}", folder.join(name).display()));
        }
        Ok(())
    }
}

/// A desktop entry escapes an argument once as an argument, and again as a string.
fn quoted(argument: &str) -> String {
    let escaped =
        ["\\", "\"", "`", "$"].iter().fold(argument.to_owned(), |text, sign| text.replace(sign, &format!("\\{sign}")));
    format!("\"{}\"", escaped.replace('\\', "\\\\").replace('%', "%%"))
}

/// The program is a console one, so that a shell waits for its commands and gets their output. Started from Explorer,
/// it has a console all to itself, which closes when it lets go.
#[cfg(windows)]
pub(super) fn close_own_console() {
    use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
    let mut first = 0;
    // SAFETY: the list has room for the one number that is asked for.
    unsafe {
        if GetConsoleProcessList(&mut first, 1) == 1 {
            FreeConsole();
        }
    }
}

/// Only Windows opens a console for a program.
#[cfg(not(windows))]
pub(super) fn close_own_console() {}
