//! The requests by which views and dialogs change things.

use std::hash::Hash;
use std::path::PathBuf;

use egui::{Context, Id};

use super::{Pane, Selection, Workspace};
use crate::edit::{Edit, Refusal};
use crate::editor::commands::Command;
use crate::editor::databases::Logins;
use crate::editor::files::Recovered;
use crate::editor::map_tests::TestAction;
use crate::engine::Failure;
use crate::map::{Map, Place};
use crate::samples::Sample;

/// A modal window. Dialogs stack: one may open another.
pub trait Dialog {
    /// Returns whether it stays open.
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool;
}

/// A closure keeps a small dialog's state in what it captures.
impl<F: FnMut(&Context, &Workspace, &mut Outbox) -> bool> Dialog for F {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        self(ctx, work, out)
    }
}

/// What takes the place of the open map.
pub enum Destination {
    Start,
    Quit,
    Wizard,
    New(Box<Map>),
    /// A map, or a data file for the Map Wizard.
    File(PathBuf),
    Sample(&'static Sample),
    Recovered(Box<Recovered>),
}

pub(in crate::editor) enum Request {
    Edit(Edit),
    Typed(Edit, Id),
    EndTyping,
    Command(Command),
    Select(Selection),
    Focus(Pane),
    GoTo(Place),
    Open(Box<dyn Dialog>),
    Tell(String),
    ShowRow(usize, usize),
    TraceFailure(Failure),
    SampleSize(usize),
    LogIn(Logins),
    ReadSchemas,
    ChangeTests(TestAction),
    Leave(Destination),
    Enter(Destination),
    Save { to: Option<PathBuf>, then: Option<Destination> },
}

/// What the views ask for during a frame. The app does it, in order, when the frame is drawn.
#[derive(Default)]
pub struct Outbox(pub(in crate::editor) Vec<Request>);

impl Outbox {
    /// One undo step. If the edit is refused, the user is told why.
    pub fn edit(&mut self, edit: Edit) {
        self.0.push(Request::Edit(edit));
    }

    pub fn edit_or_tell(&mut self, edit: Result<Edit, Refusal>) {
        self.0.push(edit.map_or_else(|refusal| Request::Tell(refusal.0), Request::Edit));
    }

    /// Successive edits from one `input` are one undo step, until [`Self::end_typing`].
    pub fn typed(&mut self, edit: Edit, input: impl Hash + std::fmt::Debug) {
        self.0.push(Request::Typed(edit, Id::unique(input)));
    }

    pub fn end_typing(&mut self) {
        self.0.push(Request::EndTyping);
    }

    pub fn command(&mut self, command: Command) {
        self.0.push(Request::Command(command));
    }

    pub fn select(&mut self, selection: Selection) {
        self.0.push(Request::Select(selection));
    }

    pub fn focus(&mut self, pane: Pane) {
        self.0.push(Request::Focus(pane));
    }

    /// Selects whatever holds `place` and brings it into view.
    pub fn go_to(&mut self, place: Place) {
        self.0.push(Request::GoTo(place));
    }

    pub fn open(&mut self, dialog: impl Dialog + 'static) {
        self.0.push(Request::Open(Box::new(dialog)));
    }

    /// Shows live values for a row of a source's sample.
    pub fn show_row(&mut self, source: usize, row: usize) {
        self.0.push(Request::ShowRow(source, row));
    }

    /// Opens the trace where a run on all the data has failed.
    pub fn trace_failure(&mut self, failure: Failure) {
        self.0.push(Request::TraceFailure(failure));
    }

    pub fn set_sample_size(&mut self, records: usize) {
        self.0.push(Request::SampleSize(records));
    }

    pub fn change_tests(&mut self, action: TestAction) {
        self.0.push(Request::ChangeTests(action));
    }

    pub fn read_schemas_again(&mut self) {
        self.0.push(Request::ReadSchemas);
    }

    /// Adds to the passwords and the servers that the open map may use.
    pub fn log_in(&mut self, logins: Logins) {
        self.0.push(Request::LogIn(logins));
    }

    pub fn read_databases_again(&mut self) {
        self.log_in(Logins::default());
    }

    /// Asks about unsaved work first.
    pub fn leave(&mut self, destination: Destination) {
        self.0.push(Request::Leave(destination));
    }

    /// The user has already been asked about unsaved work.
    pub fn enter(&mut self, destination: Destination) {
        self.0.push(Request::Enter(destination));
    }

    /// With no file, asks for one. `then` follows only a save that succeeds.
    pub fn save(&mut self, to: Option<PathBuf>, then: Option<Destination>) {
        self.0.push(Request::Save { to, then });
    }

    /// A passing message.
    pub fn tell(&mut self, message: impl Into<String>) {
        self.0.push(Request::Tell(message.into()));
    }
}
