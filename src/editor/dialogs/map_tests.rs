//! Keeping, renaming and deleting a map test.

use egui::{Context, Key, Ui};

use crate::editor::files::paths;
use crate::editor::map_tests::TestAction;
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, size};
use crate::editor::widgets::{Answer, Question, Step, TextInput, Wizard, count, hint, notice, select};
use crate::map_tests::{check_name, folder_of, parameters_to_keep};

/// Asks for a name that is not among `taken`.
fn ask_name(
    (title, button): (&'static str, &'static str),
    mut name: String,
    taken: Vec<String>,
    explain: impl Fn(&mut Ui),
    action: impl Fn(String) -> TestAction,
) -> impl Dialog {
    let mut is_new = true;
    move |ctx: &Context, _: &Workspace, out: &mut Outbox| {
        let mut is_entered = false;
        let step = Wizard::single(title, size::DIALOG_PATH, button).show(ctx, |ui| {
            let input = TextInput::new("Name of the test").show(ui, &mut name);
            if !ui.is_sizing_pass() && std::mem::take(&mut is_new) {
                select(ui, input.id, &name, 0..name.len());
            }
            explain(ui);
            let ready = check_name(name.trim(), &taken);
            is_entered = ready.is_ok() && input.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            ready
        });
        if is_entered || step == Step::Finish {
            out.change_tests(action(name.trim().into()));
        }
        !is_entered && step == Step::Stay
    }
}

pub fn keep_as_test(work: &Workspace) -> impl Dialog + use<> {
    let (taken, records) = (work.tests.names(), work.sample_size);
    let name = crate::edit::unique_name("sample", |name| check_name(name, &taken).is_err());
    let text = format!(
        "The first {} records of each source, the whole of each lookup, and their output are copied to \
         {}. Whoever gets that folder gets this data.",
        count(records as u64),
        work.file.as_deref().map(|file| paths::file_name(&folder_of(file))).unwrap_or_default(),
    );
    let parameters: Vec<String> = parameters_to_keep(&work.checked, &work.setup()).into_keys().collect();
    let explain = move |ui: &mut Ui| {
        hint(ui, &text);
        if !parameters.is_empty() {
            notice(ui, &format!("The test will hold the value of {}.", parameters.join(", ")), colors(ui).amber);
        }
    };
    ask_name(("Keep as test", "Keep"), name, taken, explain, move |name| TestAction::Keep(name, records))
}

pub fn rename_test(work: &Workspace, name: String) -> impl Dialog + use<> {
    let others = work.tests.names().into_iter().filter(|other| *other != name).collect();
    let titles = ("Rename the test", "Rename");
    ask_name(titles, name.clone(), others, |_| {}, move |new_name| TestAction::Rename(name.clone(), new_name))
}

pub fn delete_test(name: String) -> impl Dialog {
    let text = format!("{name} goes from the disk, with its sample and its output. Undo does not bring it back.");
    move |ctx: &Context, _: &Workspace, out: &mut Outbox| {
        let answer =
            Question { title: "Delete the test?", text: &text, choices: &["Delete"], decline: "Cancel" }.show(ctx);
        if answer == Some(Answer::Chose(0)) {
            out.change_tests(TestAction::Delete(name.clone()));
        }
        answer.is_none()
    }
}
