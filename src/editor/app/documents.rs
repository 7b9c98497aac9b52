//! Opening, saving and leaving a map, without ever losing work unasked.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use egui::{Context, ViewportCommand};

use super::Editor;
use crate::edit::Document;
use crate::editor::commands::Command;
use crate::editor::dialogs;
use crate::editor::files::{self, Change, Recovered, Recovery, Watcher, paths};
use crate::editor::job::{Job, discard};
use crate::editor::preview::PreviewWorker;
use crate::editor::state::{Destination, Outbox, Request, Selection, Workspace};
use crate::editor::views::Views;
use crate::editor::wizards::MapWizard;
use crate::map::{Map, NodePath, Side};
use crate::map_tests;

const RECENT_MAPS: usize = 8;

pub(super) struct Documents {
    pub may_quit: bool,
    home: PathBuf,
    watcher: Watcher,
    recovery: Recovery,
    recovery_errors: Receiver<String>,
    search: Option<Job<Option<Recovered>>>,
    /// A large map's check would hold up a frame, so the job does that too.
    loading: Option<Job<Workspace>>,
    rereading: Option<Job<Map>>,
    saving: Option<Job<Saved>>,
    /// A save that was asked for while another was under way.
    next_save: Option<Request>,
    /// What the map's file held when it was last read or written.
    on_disk: Option<Arc<Map>>,
}

struct Saved {
    file: PathBuf,
    map: Map,
    revision: u64,
    then: Option<Destination>,
    /// What became of the tests, which go along to a new file.
    tests: Result<(), String>,
}

impl Documents {
    pub fn new(ctx: &Context, home: Option<PathBuf>) -> Self {
        let home = home.unwrap_or_else(|| paths::absolute(".fieldloom".as_ref()));
        let (errors, recovery_errors) = channel();
        let on_error =
            move |error| _ = errors.send(format!("No copy can be kept for recovery, so save often: {error}"));
        let searched = home.clone();
        Self {
            may_quit: false,
            watcher: Watcher::start(ctx),
            recovery: Recovery::start(&home, on_error),
            recovery_errors,
            search: Some(Job::spawn(ctx, move || Ok(Recovered::find(&searched)))),
            loading: None,
            rereading: None,
            saving: None,
            next_save: None,
            on_disk: None,
            home,
        }
    }

    pub fn follow(&self, work: &Workspace) {
        self.watcher.watch(Arc::clone(&work.checked), work.setup());
        self.recovery.keep(work.has_unsaved_work().then(|| (work.file.clone(), work.document.snapshot())));
    }
}

impl Editor {
    /// Goes to `destination`, after asking about unsaved work.
    pub(super) fn leave(&mut self, destination: Destination) {
        if self.work.has_unsaved_work() {
            self.out.open(dialogs::unsaved_work(destination));
        } else {
            self.enter(destination);
        }
    }

    pub(super) fn enter(&mut self, destination: Destination) {
        let load = |file: PathBuf| files::load(&file).map(|map| Workspace::new(Document::saved(map), Some(file)));
        match destination {
            Destination::Start => {
                self.adopt(Workspace::default());
                self.is_open = false;
            }
            Destination::Quit => {
                self.documents.recovery.keep(None);
                self.documents.may_quit = true;
                self.ctx.send_viewport_cmd(ViewportCommand::Close);
            }
            Destination::Wizard => self.out.open(MapWizard::new_map(None)),
            Destination::New(map) => {
                self.adopt(Workspace::new(Document::unsaved(*map), None));
                self.out.command(Command::ShowFindings);
            }
            Destination::File(file) if crate::import::is_importable(&file) => {
                self.out.open(dialogs::Importing::start(&self.ctx, file, Outbox::enter));
            }
            Destination::File(file) if files::is_map(&file) => {
                self.documents.loading = Some(Job::spawn(&self.ctx, move || load(paths::absolute(&file))));
            }
            Destination::File(file) => self.out.open(MapWizard::new_map(Some(&paths::absolute(&file)))),
            Destination::Sample(sample) => {
                let home = self.documents.home.clone();
                self.documents.loading = Some(Job::spawn(&self.ctx, move || {
                    load(files::working_copy(&home, sample).map_err(|error| format!("{}: {error}", home.display()))?)
                }));
            }
            Destination::Recovered(recovered) => {
                self.dialogs.clear();
                self.adopt(Workspace::new(Document::unsaved(recovered.map.clone()), recovered.file.clone()));
                Job::spawn(&self.ctx, move || {
                    recovered.discard();
                    Ok(())
                });
            }
        }
    }

    fn adopt(&mut self, work: Workspace) {
        self.documents.on_disk = (!work.document.is_modified()).then(|| work.document.snapshot());
        // Their results would be taken for the new map's.
        (self.documents.saving, self.documents.rereading, self.documents.next_save) = (None, None, None);
        if work.file.is_none() || work.file != self.work.file {
            // egui keeps scroll positions by pane, even from one launch to the next.
            self.ctx.data_mut(|data| data.remove_by_type::<egui::scroll_area::State>());
        }
        discard(std::mem::replace(&mut self.work, work));
        if !self.work.map().sources.is_empty() {
            let walked = self.work.event_ends.iter().flat_map(|ends| &ends.at).find(|at| at.side == Side::Source);
            self.work.selection = Selection::AllEvents(NodePath::port(Side::Source, walked.map_or(0, |at| at.port)));
        }
        (self.is_open, self.views, self.previews) = (true, Views::default(), PreviewWorker::default());
        self.remember_file();
        self.refresh();
    }

    fn remember_file(&mut self) {
        let Some(file) = &self.work.file else { return };
        let recent = &mut self.preferences.recent;
        recent.retain(|other| other != file);
        recent.insert(0, file.clone());
        recent.truncate(RECENT_MAPS);
    }

    /// With no file, asks for one.
    pub(super) fn save_map(&mut self, to: Option<PathBuf>, then: Option<Destination>) {
        let Some(file) = to else { return self.out.open(dialogs::save_as(&self.work, then)) };
        if self.documents.saving.is_some() {
            self.documents.next_save = Some(Request::Save { to: Some(file), then });
            return;
        }
        let (mut map, revision, from) = (self.work.map().clone(), self.work.document.revision(), self.work.folder());
        if self.moves_to(&file) {
            paths::relocate(&mut map, &from, &file);
        }
        self.documents.rereading = None;
        let old_file = self.work.file.clone();
        self.documents.saving = Some(Job::spawn(&self.ctx, move || {
            let map = files::save(&file, &map, old_file.as_deref())?;
            let tests = old_file.filter(|old| *old != file).map_or(Ok(()), |old| map_tests::copy_all(&old, &file));
            Ok(Saved { file, map, revision, then, tests })
        }));
    }

    /// Whether `file` gives the map its first folder, or another.
    fn moves_to(&self, file: &std::path::Path) -> bool {
        self.work.file.is_none() || file.parent() != Some(&self.work.folder())
    }

    fn finish_saving(&mut self, saved: Saved) {
        let (from, is_current) = (self.work.folder(), saved.revision == self.work.document.revision());
        if self.moves_to(&saved.file) {
            self.work.document.rewrite(|map| paths::relocate(map, &from, &saved.file));
        }
        if is_current {
            self.work.document.mark_saved()
        } else {
            self.work.document.mark_unsaved()
        }
        (self.work.file, self.documents.on_disk) = (Some(saved.file), Some(saved.map.into()));
        self.work.recheck();
        self.remember_file();
        self.refresh();
        match saved.tests {
            Ok(()) => saved.then.into_iter().for_each(|destination| self.leave(destination)),
            Err(error) => self.out.open(dialogs::message("The map is saved, but its tests were not all copied", error)),
        }
    }

    fn compare_with_disk(&mut self, found: Result<Map, String>) {
        if found.as_ref().is_ok_and(|map| Some(map) == self.documents.on_disk.as_deref()) {
            return;
        }
        match found {
            Ok(map) if !self.work.document.is_modified() && self.dialogs.is_empty() => {
                let selection = self.work.selection.clone();
                self.adopt(Workspace::new(Document::saved(map), self.work.file.clone()));
                self.out.select(selection);
                return self.toast.say("The map changed on disk and was read again.".into());
            }
            Ok(map) => {
                self.documents.on_disk = Some(map.into());
                self.out.open(dialogs::changed_on_disk);
            }
            Err(error) => self.toast.say(format!("The map's file can no longer be read. {error}")),
        }
        self.work.document.mark_unsaved();
        self.documents.follow(&self.work);
    }

    pub(super) fn poll_documents(&mut self) {
        match Job::take(&mut self.documents.loading) {
            Some(Ok(work)) => {
                self.dialogs.clear();
                self.adopt(work);
            }
            Some(Err(error)) => self.out.open(dialogs::message("The map cannot be opened", error)),
            None => {}
        }
        match Job::take(&mut self.documents.saving) {
            Some(Ok(saved)) => self.finish_saving(saved),
            Some(Err(error)) => self.out.open(dialogs::save_failed(error)),
            None => {}
        }
        if let Some(found) = Job::take(&mut self.documents.rereading) {
            self.compare_with_disk(found);
        }
        // A map that is about to be opened would close the question.
        if self.documents.loading.is_none()
            && self.out.0.is_empty()
            && let Some(Ok(Some(recovered))) = Job::take(&mut self.documents.search)
        {
            self.out.open(dialogs::recover(recovered));
        }
        if let Ok(error) = self.documents.recovery_errors.try_recv() {
            self.toast.say(error);
        }
        if self.documents.saving.is_some() {
            return;
        }
        self.out.0.extend(self.documents.next_save.take());
        while let Some(change) = self.documents.watcher.next_change() {
            match (change, self.work.file.clone()) {
                (Change::Source, _) => self.previews.follow_files(&self.ctx, &self.work),
                (Change::Tests, _) => self.work.tests.expire(),
                (Change::MapFile, file) => {
                    self.documents.rereading = file.map(|file| Job::spawn(&self.ctx, move || files::load(&file)));
                }
            }
        }
    }
}
