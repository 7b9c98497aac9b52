//! Open and Save As. A path can always be typed, since some systems have no file dialog.

use std::path::{Path, PathBuf};

use egui::{Context, Key};

use crate::editor::files::{self, paths};
use crate::editor::forms::{FolderList, Found, PathInput, Purpose};
use crate::editor::state::{Destination, Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, size};
use crate::editor::widgets::{Step, Wizard, hint, notice};

/// The title, the input's name, the button and the hint.
type Wording = [&'static str; 4];

pub fn open(work: &Workspace) -> impl Dialog + use<> {
    let advice = "A map (.ron) opens as it is. Any other file starts the Map Wizard.";
    let wording = ["Open a map or a data file", "File to open", "Open", advice];
    existing_file(work, wording, |_, file, out| out.leave(Destination::File(file)))
}

pub fn import(work: &Workspace) -> impl Dialog + use<> {
    let advice = "Choose a .map or .rtc with its other files beside it, or a .djar.";
    let wording = ["Import a DataConnect map", "File to import", "Import", advice];
    existing_file(work, wording, |ctx, file, out| out.open(super::Importing::start(ctx, file, Outbox::leave)))
}

fn existing_file(work: &Workspace, wording: Wording, take: fn(&Context, PathBuf, &mut Outbox)) -> impl Dialog + use<> {
    let [title, name, button, advice] = wording;
    let folder = work.folder();
    let mut input = PathInput::new(name, Purpose::Read, String::new()).focused();
    let mut files = FolderList::default();
    let mut entered = false;
    move |ctx: &Context, _: &Workspace, out: &mut Outbox| {
        let step = Wizard::single(title, size::DIALOG, button).show(ctx, |ui| {
            let is_entered = input.show(ui, &folder);
            entered |= is_entered;
            let has_choices = files.has_choices(ctx, &input.text, &folder);
            if has_choices {
                entered |= files.show(ui, &mut input, is_entered);
            } else {
                hint(ui, advice);
            }
            match input.probe(ctx, &input.path(&folder)) {
                Some(Found::File) => Ok(()),
                Some(_) if !has_choices => Err(format!("There is no file {}", input.path(&folder).display())),
                _ => Err(String::new()),
            }
        });
        // Enter waits for the probe.
        let found = input.probe(ctx, &input.path(&folder));
        let opens = found.is_some() && std::mem::take(&mut entered) && found == Some(Found::File);
        if opens || step == Step::Finish {
            take(ctx, input.path(&folder), out);
        }
        !opens && step == Step::Stay
    }
}

fn with_map_extension(mut path: PathBuf) -> PathBuf {
    if !files::is_map(&path) {
        path.as_mut_os_string().push(".ron");
    }
    path
}

/// A new map is offered its own name or its first source's, and a place beside its first target or source.
fn suggestion(work: &Workspace) -> PathBuf {
    let map = work.map();
    let ports = map.targets.iter().chain(&map.sources).filter(|port| !port.file.is_empty());
    let beside = ports.filter_map(|port| work.setup().target_file(map, port).ok()).find(|file| file.is_absolute());
    let name = match map.name.as_str() {
        "" => map.sources.first().map_or("map", |source| &source.name),
        name => name,
    };
    let name = name.replace(std::path::is_separator, "_");
    let new = || {
        beside.as_deref().and_then(Path::parent).map_or(work.folder(), Path::to_path_buf).join(format!("{name}.ron"))
    };
    work.file.clone().unwrap_or_else(new)
}

pub fn save_as(work: &Workspace, mut then: Option<Destination>) -> impl Dialog + use<> {
    let folder = work.folder();
    let text = suggestion(work).to_string_lossy().into_owned();
    let mut input = PathInput::new("Map file", Purpose::Write, text).focused();
    let mut entered = false;
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        let file = with_map_extension(input.path(&folder));
        let found = input.probe(ctx, &file);
        let replaces = found == Some(Found::File) && work.file.as_ref() != Some(&file);
        let ready = match found {
            _ if input.text.trim().is_empty() => Err(String::new()),
            Some(Found::Folder) => Err("That is a folder.".into()),
            Some(Found::ReadOnly) => Err("That folder cannot be written to.".into()),
            Some(Found::NoFolder) => Err("That folder does not exist.".into()),
            Some(Found::File | Found::Nothing) => Ok(()),
            None => Err(String::new()),
        };
        // Enter waits for the probe, and never replaces another file.
        let confirmed = found.is_some() && std::mem::take(&mut entered) && ready.is_ok() && !replaces;
        let button = if replaces { "Replace" } else { "Save" };
        let step = Wizard::single("Save the map as", size::DIALOG_PATH, button).show(ctx, |ui| {
            entered |= input.show(ui, &folder) && ui.input(|input| input.key_pressed(Key::Enter));
            if replaces {
                notice(ui, &format!("{} exists already.", paths::file_name(&file)), colors(ui).amber);
            } else {
                hint(ui, "The paths of sources and targets are adjusted, so they still name the same files.");
            }
            ready
        });
        if entered {
            ctx.request_repaint();
        }
        if confirmed || step == Step::Finish {
            out.save(Some(file), then.take());
        }
        !confirmed && step == Step::Stay
    }
}
