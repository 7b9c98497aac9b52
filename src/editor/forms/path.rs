//! A path that is typed, or picked in the system's file dialog.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Align, Context, Key, Layout, Ui, vec2};

use crate::editor::files::paths;
use crate::editor::job::{Job, Lookup};
use crate::editor::theme::size;
use crate::editor::widgets::{Button, TextInput, hint, select};

/// Where the system has no file dialog, it answers as if cancelled, sooner than anyone could.
const TOO_SOON: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Write,
}

/// What lies at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    File,
    Folder,
    Nothing,
    NoFolder,
    /// The file is to be written, and its folder does not allow that.
    ReadOnly,
}

/// A folder that nobody has the right to write in counts as closed, even for a user who could overrule that.
pub fn can_write_in(folder: &Path) -> bool {
    let is_closed = cfg!(unix) && folder.metadata().is_ok_and(|about| about.permissions().readonly());
    !is_closed && tempfile::tempfile_in(folder).is_ok()
}

pub struct PathInput {
    pub text: String,
    name: &'static str,
    purpose: Purpose,
    wants_focus: bool,
    browsing: Option<Job<Option<PathBuf>>>,
    browse_error: Option<String>,
    probe: Lookup<(PathBuf, Purpose), Found>,
}

impl PathInput {
    pub fn new(name: &'static str, purpose: Purpose, text: String) -> Self {
        Self { text, name, purpose, wants_focus: false, browsing: None, browse_error: None, probe: Lookup::default() }
    }

    pub fn focused(self) -> Self {
        Self { wants_focus: true, ..self }
    }

    pub fn focus(&mut self) {
        self.wants_focus = true;
    }

    pub fn path(&self, folder: &Path) -> PathBuf {
        paths::typed(&self.text, folder)
    }

    /// `None` until the answer is in.
    pub fn probe(&mut self, ctx: &Context, path: &Path) -> Option<Found> {
        self.probe.ask(ctx, (path.into(), self.purpose), |(path, purpose)| {
            let folder = path.parent().filter(|folder| folder.is_dir());
            Ok(match std::fs::metadata(&path) {
                Ok(about) if about.is_dir() => Found::Folder,
                _ if purpose == Purpose::Write && folder.is_some_and(|folder| !can_write_in(folder)) => Found::ReadOnly,
                Ok(_) => Found::File,
                Err(_) if folder.is_some() => Found::Nothing,
                Err(_) => Found::NoFolder,
            })
        });
        self.probe.answer()?.ok().copied()
    }

    /// Returns whether the user has settled on a path, by Enter or in the file dialog.
    pub fn show(&mut self, ui: &mut Ui, folder: &Path) -> bool {
        let mut settled = false;
        match Job::take(&mut self.browsing) {
            Some(Ok(Some(path))) => (self.text, settled) = (path.to_string_lossy().into(), true),
            Some(Err(error)) => self.browse_error = Some(error),
            _ => {}
        }
        let row = vec2(ui.available_width(), size::CONTROL);
        ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
            let name = format!("Browse for the {}", self.name.to_lowercase());
            if Button::new("Browse…").name(&name).enabled(self.browsing.is_none()).clicked(ui) {
                self.browse(ui.ctx(), folder);
            }
            let input = TextInput::new(self.name).hint("Type or paste a path").show(ui, &mut self.text);
            if self.wants_focus && !ui.is_sizing_pass() {
                self.wants_focus = false;
                select(ui, input.id, &self.text, self.text.len()..self.text.len());
            }
            settled |= input.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        });
        if let Some(error) = &self.browse_error {
            hint(ui, error);
        }
        settled
    }

    fn browse(&mut self, ctx: &Context, folder: &Path) {
        let (path, purpose) = (self.path(folder), self.purpose);
        let start = path.parent().filter(|_| !self.text.trim().is_empty()).unwrap_or(folder);
        let dialog = rfd::FileDialog::new().set_title(self.name).set_directory(start);
        self.browsing = Some(Job::spawn(ctx, move || {
            let asked = Instant::now();
            let picked = match purpose {
                Purpose::Read => dialog.pick_file(),
                Purpose::Write => dialog.set_file_name(paths::file_name(&path)).save_file(),
            };
            if picked.is_none() && asked.elapsed() < TOO_SOON {
                return Err("This system offers no file dialog. Type or paste the path instead.".into());
            }
            Ok(picked)
        }));
    }
}
