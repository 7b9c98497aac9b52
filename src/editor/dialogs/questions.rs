//! The questions that guard the user's work.

use egui::Context;

use crate::editor::files::{Recovered, paths};
use crate::editor::job::Job;
use crate::editor::state::{Destination, Dialog, Outbox, Workspace};
use crate::editor::widgets::{Answer, Question};

pub fn message(title: &'static str, text: String) -> impl Dialog {
    move |ctx: &Context, _: &Workspace, _: &mut Outbox| {
        Question { title, text: &text, choices: &[], decline: "Close" }.show(ctx).is_none()
    }
}

pub fn unsaved_work(destination: Destination) -> impl Dialog {
    let mut destination = Some(destination);
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        let text = format!("{} has changes that are not saved.", work.name());
        let choices = &["Save", "Don't save"];
        let Some(answer) = Question { title: "Save your changes?", text: &text, choices, decline: "Cancel" }.show(ctx)
        else {
            return true;
        };
        match (answer, destination.take()) {
            (Answer::Chose(0), then) => out.save(work.file.clone(), then),
            (Answer::Chose(_), Some(destination)) => out.enter(destination),
            _ => {}
        }
        false
    }
}

pub fn save_failed(error: String) -> impl Dialog {
    let text = format!("{error}\n\nYour work is still here, and the file is as it was.");
    move |ctx: &Context, _: &Workspace, out: &mut Outbox| {
        let choices = &["Save elsewhere…"];
        let answer = Question { title: "The map was not saved", text: &text, choices, decline: "Close" }.show(ctx);
        if answer == Some(Answer::Chose(0)) {
            out.save(None, None);
        }
        answer.is_none()
    }
}

pub fn changed_on_disk(ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
    let question = Question {
        title: "The map changed on disk",
        text: "Another program has changed its file. Reloading drops what you have not saved. If you keep your \
               version, saving replaces theirs.",
        choices: &["Keep mine", "Reload"],
        decline: "",
    };
    let answer = question.show(ctx);
    if let (Some(Answer::Chose(1)), Some(file)) = (answer, &work.file) {
        out.enter(Destination::File(file.clone()));
    }
    answer.is_none()
}

pub fn recover(recovered: Recovered) -> impl Dialog {
    let name = recovered.file.as_deref().map_or("a new map".into(), paths::file_name);
    let text = format!("Fieldloom ended before the changes to {name} were saved.");
    let mut recovered = Some(recovered);
    move |ctx: &Context, _: &Workspace, out: &mut Outbox| {
        let choices = &["Recover", "Discard"];
        let Some(answer) =
            Question { title: "Recover unsaved work?", text: &text, choices, decline: "Later" }.show(ctx)
        else {
            return true;
        };
        match (answer, recovered.take()) {
            (Answer::Chose(0), Some(recovered)) => out.leave(Destination::Recovered(Box::new(recovered))),
            (Answer::Chose(_), Some(recovered)) => {
                Job::spawn(ctx, move || {
                    recovered.discard();
                    Ok(())
                });
            }
            _ => {}
        }
        false
    }
}
