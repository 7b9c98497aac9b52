//! File > Export specification.

use std::sync::Arc;

use egui::Context;

use crate::editor::files::paths;
use crate::editor::forms::{Found, PathInput, Purpose};
use crate::editor::job::Job;
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, size};
use crate::editor::widgets::{Step, Wizard, hint, notice, segmented};
use crate::specification::{Form, Specification};

pub fn export_specification(work: &Workspace) -> impl Dialog + use<> {
    let folder = work.folder();
    let suggestion = work.file.clone().unwrap_or_else(|| folder.join("map")).with_extension("html");
    let mut input = PathInput::new("Specification file", Purpose::Write, suggestion.to_string_lossy().into()).focused();
    let (mut job, mut error) = (None::<Job<String>>, None::<String>);
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        match Job::take(&mut job) {
            Some(Ok(name)) => {
                out.tell(format!("The specification is in {name}."));
                return false;
            }
            Some(Err(cause)) => error = Some(cause),
            None => {}
        }
        let file = input.path(&folder);
        let (found, form) = (input.probe(ctx, &file), Form::of_file(&file));
        let (replaces, mut is_entered) = (found == Some(Found::File), false);
        let ready = match found {
            Some(_) if job.is_none() => form.clone().map(drop),
            _ => Err(String::new()),
        };
        let button = if replaces { "Replace" } else { "Export" };
        let step = Wizard::single("Export the specification", size::DIALOG_PATH, button).show(ctx, |ui| {
            let mut chosen = form.clone().ok();
            if segmented(ui, &mut chosen, &[(Some(Form::Html), "HTML"), (Some(Form::Markdown), "Markdown")]) {
                let extension = if chosen == Some(Form::Html) { "html" } else { "md" };
                input.text = file.with_extension(extension).to_string_lossy().into();
            }
            is_entered = input.show(ui, &folder) && ui.input(|input| input.key_pressed(egui::Key::Enter));
            hint(
                ui,
                "Ports, the rule and sources of each target field, events, blocks and notes. No password is in it.",
            );
            if let Some(error) = &error {
                notice(ui, error, colors(ui).red);
            } else if replaces {
                notice(ui, &format!("{} exists already.", paths::file_name(&file)), colors(ui).amber);
            }
            ready.clone()
        });
        if let (Ok(form), true) = (form, step == Step::Finish || is_entered && ready.is_ok() && !replaces) {
            let (checked, setup) = (Arc::clone(&work.checked), work.setup());
            let save = move || Specification::of(&checked, &setup).save(form, &file).map(|()| paths::file_name(&file));
            job = Some(Job::spawn(ctx, save));
        }
        step != Step::Cancel
    }
}
