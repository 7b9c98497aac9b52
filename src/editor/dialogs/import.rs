//! Converts a DataConnect map in the background, and opens the result as a map that is not saved yet.

use std::path::PathBuf;

use egui::{Context, ScrollArea};

use super::message;
use crate::editor::files::paths;
use crate::editor::job::Job;
use crate::editor::state::{Destination, Dialog, Outbox, Workspace};
use crate::editor::theme::size;
use crate::editor::widgets::{Question, Step, Wizard, hint, menu_item};
use crate::import::{ImportError, Package, import};
use crate::map::Map;

pub struct Importing {
    file: PathBuf,
    job: Option<Job<Result<Map, ImportError>>>,
    /// The maps of a package that holds several.
    entries: Vec<String>,
    chosen: usize,
    open: fn(&mut Outbox, Destination),
}

impl Importing {
    /// `open` is [`Outbox::enter`] where the user has already been asked about unsaved work, and else [`Outbox::leave`].
    pub fn start(ctx: &Context, file: PathBuf, open: fn(&mut Outbox, Destination)) -> Self {
        let mut importing = Self { file, job: None, entries: Vec::new(), chosen: 0, open };
        importing.convert(ctx);
        importing
    }

    fn convert(&mut self, ctx: &Context) {
        let (file, entry) = (self.file.clone(), self.entries.get(self.chosen).cloned());
        let work =
            move || Ok(Package::open(&file).and_then(|mut package| import(&mut package, entry.as_deref(), None)));
        self.job = Some(Job::spawn(ctx, work));
    }

    fn choose_entry(&mut self, ctx: &Context) -> bool {
        let step = Wizard::single("Which map is to be imported?", size::DIALOG, "Import").show(ctx, |ui| {
            hint(ui, &format!("{} holds several.", paths::file_name(&self.file)));
            ScrollArea::vertical().show(ui, |ui| {
                for (index, entry) in self.entries.iter().enumerate() {
                    if menu_item(ui, entry, "", index == self.chosen).clicked() {
                        self.chosen = index;
                    }
                }
            });
            Ok(())
        });
        if step == Step::Finish {
            self.convert(ctx);
        }
        step != Step::Cancel
    }
}

impl Dialog for Importing {
    fn show(&mut self, ctx: &Context, _: &Workspace, out: &mut Outbox) -> bool {
        match Job::take(&mut self.job) {
            Some(Ok(Ok(map))) => (self.open)(out, Destination::New(Box::new(map))),
            Some(Ok(Err(ImportError::Refused(error))) | Err(error)) => {
                out.open(message("The map cannot be imported", error))
            }
            Some(Ok(Err(ImportError::SeveralMaps(entries)))) => {
                self.entries = entries;
                return self.choose_entry(ctx);
            }
            None if self.job.is_none() => return self.choose_entry(ctx),
            None => {
                let text = format!("Reading {}…", paths::file_name(&self.file));
                return Question { title: "Importing", text: &text, choices: &[], decline: "Cancel" }
                    .show(ctx)
                    .is_none();
            }
        }
        false
    }
}
