//! The editor: it draws the views, then does what they asked for.

use std::path::PathBuf;

use egui::{CentralPanel, Ui};

use super::commands::Command;
use super::state::{Dialog, Outbox, Request, Selection, Workspace};
use super::theme;
use super::views::events::EventsPane;
use crate::edit::Document;
use crate::map::Map;

#[derive(Default)]
pub struct Options {
    /// A map, or a data file to start the Map Wizard with.
    pub open: Option<PathBuf>,
    /// Where unsaved work and the working copies of samples are kept.
    pub home: Option<PathBuf>,
}

#[derive(Default)]
pub struct Editor {
    work: Workspace,
    out: Outbox,
    dialogs: Vec<Box<dyn Dialog>>,
    events: EventsPane,
    message: Option<String>,
}

impl Editor {
    pub fn new(creation: &eframe::CreationContext<'_>, options: Options) -> Self {
        theme::install(&creation.egui_ctx);
        let mut editor = Self::default();
        if let Some(map) = options.open.as_deref().and_then(|path| Map::load(path).ok()) {
            editor.work = Workspace { document: Document::saved(map), file: options.open, ..Workspace::default() };
        }
        editor
    }

    pub fn workspace(&self) -> &Workspace {
        &self.work
    }

    pub fn select(&mut self, selection: Selection) {
        self.out.select(selection);
    }

    /// Whether work in the background has yet to report.
    pub fn is_busy(&self) -> bool {
        false
    }

    fn handle(&mut self, request: Request) {
        let document = &mut self.work.document;
        match request {
            Request::Edit(edit) => self.message = document.apply(edit).err().map(|refusal| refusal.0),
            Request::Typed(edit, id) => self.message = document.apply_typed(edit, id).err().map(|refusal| refusal.0),
            Request::EndTyping => document.end_typing(),
            Request::Command(Command::Undo) => _ = document.undo(),
            Request::Command(Command::Redo) => _ = document.redo(),
            Request::Command(command) if self.events.can(command, &self.work) => {
                self.events.perform(command, &self.work, &mut self.out);
            }
            Request::Command(_) => {}
            Request::Select(selection) => self.work.selection = selection,
            Request::Focus(pane) => self.work.pane = pane,
            Request::GoTo(place) => self.events.reveal(&place, &self.work),
            Request::Open(dialog) => self.dialogs.push(dialog),
            Request::Tell(message) => self.message = Some(message),
        }
    }
}

impl eframe::App for Editor {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let (work, out) = (&self.work, &mut self.out);
        if self.dialogs.is_empty()
            && let Some(command) = Command::take_pressed(ui.ctx())
        {
            out.command(command);
        }
        CentralPanel::default().show(ui, |ui| self.events.show(ui, &work.selection, work, out));
        self.dialogs.retain_mut(|dialog| dialog.show(ui.ctx(), work, out));
        while !self.out.0.is_empty() {
            std::mem::take(&mut self.out.0).into_iter().for_each(|request| self.handle(request));
            ui.ctx().request_repaint();
        }
    }
}
