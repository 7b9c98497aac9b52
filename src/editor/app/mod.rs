//! The editor: it draws the views, then does what they asked for.

mod documents;
mod perform;

use std::path::PathBuf;

use egui::{Context, LayerId, Order, Popup, Ui, ViewportCommand};

use self::documents::Documents;
use super::commands::Command;
use super::keyboard::Keyboard;
use super::map_tests::TestWorker;
use super::preview::PreviewWorker;
use super::schemas::SchemaReader;
use super::state::{Destination, Dialog, Outbox, Pane, Request, Selection, Workspace};
use super::tracer::Extent;
use super::views::{self, Preferences, Views};
use super::{NAME, checking, job, theme};
use crate::edit::Refusal;
use crate::map::{Key, Owner, Place};

#[derive(Default)]
pub struct Options {
    /// A map, or a data file to start the Map Wizard with.
    pub open: Option<PathBuf>,
    /// Where unsaved work and the working copies of samples are kept.
    pub home: Option<PathBuf>,
}

pub struct Editor {
    ctx: Context,
    /// An empty one while the start screen shows.
    work: Workspace,
    is_open: bool,
    out: Outbox,
    views: Views,
    preferences: Preferences,
    dialogs: Vec<Box<dyn Dialog>>,
    toast: views::Toast,
    previews: PreviewWorker,
    tests: TestWorker,
    schemas: SchemaReader,
    documents: Documents,
    keyboard: Keyboard,
    title: String,
    /// The menus and dialogs that opened in the last frame.
    opened: Vec<LayerId>,
}

impl Editor {
    pub fn new(creation: &eframe::CreationContext<'_>, options: Options) -> Self {
        let ctx = creation.egui_ctx.clone();
        theme::install(&ctx);
        let mut out = Outbox::default();
        if let Some(path) = options.open {
            out.leave(Destination::File(path));
        }
        Self {
            work: Workspace::default(),
            is_open: false,
            out,
            views: Views::default(),
            preferences: creation.storage.and_then(|kept| eframe::get_value(kept, eframe::APP_KEY)).unwrap_or_default(),
            dialogs: Vec::new(),
            toast: views::Toast::default(),
            previews: PreviewWorker::default(),
            tests: TestWorker::default(),
            schemas: SchemaReader::default(),
            documents: Documents::new(&ctx, options.home),
            keyboard: Keyboard::default(),
            title: String::new(),
            opened: Vec::new(),
            ctx,
        }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.work
    }

    pub fn select(&mut self, selection: Selection) {
        self.out.select(selection);
    }

    /// For asking what a view would ask. The next frame does it.
    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.out
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// Whether work in the background has yet to report.
    pub fn is_busy(&self) -> bool {
        job::any_running(&self.ctx)
            || self.previews.is_running()
            || self.work.tests.is_outdated
            || self.views.results.inquiry.is_busy()
    }

    fn handle_requests(&mut self) {
        while !self.out.0.is_empty() {
            std::mem::take(&mut self.out.0).into_iter().for_each(|request| self.handle(request));
            self.ctx.request_repaint();
        }
    }

    fn handle(&mut self, request: Request) {
        match request {
            Request::Edit(edit) => self.change(|work| work.document.apply(edit)),
            Request::Typed(edit, input) if checking::can_wait(&edit, self.work.map()) => {
                if self.apply(|work| work.document.apply_typed(edit, input)) {
                    self.refresh();
                }
            }
            Request::Typed(edit, input) => self.change(|work| work.document.apply_typed(edit, input)),
            Request::EndTyping => self.work.document.end_typing(),
            Request::Command(command) => {
                if self.work.awaits_check() {
                    self.work.recheck();
                }
                self.perform(command);
            }
            Request::Select(selection) => {
                self.work.selection = selection;
                self.work.mend_selection();
            }
            Request::Focus(pane) => self.work.pane = pane,
            Request::GoTo(place) => self.go_to(&place),
            Request::Open(dialog) => self.dialogs.push(dialog),
            Request::Tell(message) => self.toast.say(message),
            Request::ShowRow(source, row) => self.work.current_row = (source, row),
            Request::TraceFailure(failure) => self.views.results.trace_failure(&failure, Extent::Whole, &self.work),
            Request::SampleSize(records) => {
                self.work.sample_size = records;
                self.previews.request(&self.ctx, &self.work);
            }
            Request::ChangeTests(action) => self.tests.ask(action, &mut self.work),
            Request::ReadSchemas => self.schemas = SchemaReader::default(),
            Request::LogIn(logins) => {
                self.work.logins.add(logins);
                self.previews.request(&self.ctx, &self.work);
            }
            Request::Leave(destination) => self.leave(destination),
            Request::Enter(destination) => self.enter(destination),
            Request::Save { to, then } => self.save_map(to, then),
        }
    }

    /// The one way in which the open map changes. Returns whether it did.
    fn apply(&mut self, change: impl FnOnce(&mut Workspace) -> Result<(), Refusal>) -> bool {
        let before = self.work.document.revision();
        if let Err(refusal) = change(&mut self.work) {
            self.toast.say(refusal.0);
        }
        self.work.document.revision() != before
    }

    /// The next frame finds the changed map checked.
    fn change(&mut self, change: impl FnOnce(&mut Workspace) -> Result<(), Refusal>) {
        if self.apply(change) {
            self.work.recheck();
            self.refresh();
        }
    }

    /// Tells the work in the background of a new state of the map.
    fn refresh(&mut self) {
        self.previews.request(&self.ctx, &self.work);
        self.documents.follow(&self.work);
    }

    fn go_to(&mut self, place: &Place) {
        match place.owner {
            Owner::Block(_) => self.preferences.mode = views::ViewMode::Blocks,
            _ => self.leave_blocks_view(),
        }
        let map = self.work.map();
        let selection = match &place.owner {
            Owner::Map if place.key == Key::Script => Selection::Script,
            Owner::Map if matches!(place.key, Key::Policy(_)) => Selection::Policies,
            Owner::Node(path) if matches!(place.key, Key::Hook(_)) => Selection::NodeScript(path.clone(), place.key),
            Owner::Map => Selection::Map,
            Owner::Node(path) => Selection::Node(path.clone()),
            Owner::Block(block) => map.block_outputs(*block).next().map_or(Selection::Map, Selection::Node),
            Owner::Dictionary(_) => Selection::Dictionaries,
            Owner::Event(event) | Owner::Action { event, .. } => Selection::holding_event(map, *event),
        };
        let in_trees = matches!(selection, Selection::Node(_) | Selection::NodeScript(..) | Selection::Map);
        self.work.pane = if in_trees { Pane::Trees } else { Pane::Grid };
        self.work.selection = selection;
        self.work.mend_selection();
        self.views.reveal(place, &self.work);
    }

    fn take_input(&mut self) -> Option<Command> {
        if self.ctx.input(|input| input.viewport().close_requested()) && !self.documents.may_quit {
            self.ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.out.leave(Destination::Quit);
        }
        if !self.dialogs.is_empty() || Popup::is_any_open(&self.ctx) && !self.ctx.text_edit_focused() {
            return None;
        }
        if let Some(path) = self.ctx.input(|input| input.raw.dropped_files.first().map(|file| file.path().into())) {
            self.out.leave(Destination::File(path));
        }
        let command = Command::take_pressed(&self.ctx)?;
        // An input that waits for Enter hands in its text before the command runs.
        self.ctx.memory_mut(|memory| memory.stop_text_input());
        Some(command)
    }

    /// A press raises its dialog, and opening raises a menu. A tap does both in one frame, and egui may then leave the
    /// menu behind the dialog.
    fn raise_opened_layers(&mut self) {
        self.ctx.memory_mut(|memory| {
            let areas = memory.areas_mut();
            let is_new = |layer: &LayerId| layer.order == Order::Foreground && !areas.visible_last_frame(layer);
            let opened = areas.visible_layer_ids().into_iter().filter(is_new).collect();
            std::mem::replace(&mut self.opened, opened).into_iter().for_each(|layer| areas.move_to_top(layer));
        });
    }

    fn update_title(&mut self) {
        let mark = if self.work.has_unsaved_work() { " •" } else { "" };
        let title = if self.is_open { format!("{}{mark} – {NAME}", self.work.name()) } else { NAME.into() };
        if title != self.title {
            self.ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for Editor {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.previews.deliver(&self.ctx, &mut self.work);
        self.poll_documents();
        self.tests.deliver(&self.ctx, &mut self.work, self.previews.is_running(), &mut self.out);
        self.schemas.deliver(&self.ctx, &mut self.work);
        self.views.tend(&self.ctx, &self.previews, &self.work, &mut self.out);
        self.keyboard.begin_frame(&self.ctx);
        let pressed = self.take_input();

        let available = self.available_commands();
        let status = views::Status { is_open: self.is_open, available };
        let (work, out) = (&self.work, &mut self.out);
        self.views.show(ui, &status, &mut self.preferences, work, out);
        self.dialogs.retain_mut(|dialog| dialog.show(ui.ctx(), work, out));
        self.toast.show(ui);

        pressed.into_iter().for_each(|command| out.command(command));
        self.handle_requests();
        self.raise_opened_layers();
        self.update_title();
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, &self.preferences);
    }
}
