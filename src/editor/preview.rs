//! Runs the real engine on a snapshot of the map. A newer request cancels the one before it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use egui::Context;

use super::checking::Checking;
use super::job::{Job, discard};
use super::state::{Waiting, Workspace};
use crate::engine::{Control, Preview, Previewer, SourceSample};
use crate::map::{NodePath, Side};

/// How long a preview may take before the window says that it is waiting, and how often it then shows progress.
const PATIENCE: Duration = Duration::from_millis(250);
const CANCELLED: &str = "The preview was cancelled.";

#[derive(Default)]
pub struct PreviewWorker {
    previewer: Arc<Mutex<Previewer>>,
    /// Until a job has told the previewer.
    files_have_changed: Arc<AtomicBool>,
    checking: Arc<Checking>,
    control: Arc<Control>,
    job: Option<Job<Preview>>,
    /// The sources' samples, which are ready before the output.
    samples: Option<Receiver<Vec<Arc<SourceSample>>>>,
    /// When what is on screen first fell behind the map.
    behind_since: Option<Instant>,
}

impl PreviewWorker {
    pub fn request(&mut self, ctx: &Context, work: &Workspace) {
        std::mem::take(&mut self.control).cancel();
        let (previewer, control) = (Arc::clone(&self.previewer), Arc::clone(&self.control));
        let (checked, setup, records) = (Arc::clone(&work.checked), work.setup(), work.sample_size);
        let unchecked = work.awaits_check().then(|| (work.document.revision(), work.document.snapshot()));
        let (checking, window) = (Arc::clone(&self.checking), ctx.clone());
        let files_have_changed = Arc::clone(&self.files_have_changed);
        let (sender, samples) = channel();
        self.samples = Some(samples);
        self.behind_since.get_or_insert_with(Instant::now);
        self.job = Some(Job::spawn(ctx, move || {
            let checked = match unchecked {
                Some((revision, map)) => checking.check(&window, revision, &map, &control).ok_or(CANCELLED)?,
                None => checked,
            };
            let mut kept = previewer.lock().unwrap_or_else(|poisoned| {
                previewer.clear_poison();
                let mut kept = poisoned.into_inner();
                *kept = Previewer::default();
                kept
            });
            if control.is_cancelled() {
                return Err(CANCELLED.into());
            }
            if files_have_changed.swap(false, Relaxed) {
                kept.files_have_changed();
            }
            let _ = sender.send(kept.sources(&checked, &setup, records, &control));
            Ok(kept.preview(&checked, &setup, records, &control))
        }));
    }

    pub fn follow_files(&mut self, ctx: &Context, work: &Workspace) {
        self.files_have_changed.store(true, Relaxed);
        self.request(ctx, work);
    }

    /// A trace of the sample finds its sources and dictionaries there.
    pub fn previewer(&self) -> Arc<Mutex<Previewer>> {
        Arc::clone(&self.previewer)
    }

    pub fn is_running(&self) -> bool {
        self.job.is_some()
    }

    pub fn stop(&mut self, work: &mut Workspace) {
        self.control.cancel();
        self.job = None;
        self.finish(work, Err("The preview was stopped · the next edit starts it again".into()));
    }

    /// Hands `work` a finished preview or, from a slow one, its progress and what it has so far.
    pub fn deliver(&mut self, ctx: &Context, work: &mut Workspace) {
        let finished = Job::take(&mut self.job);
        self.checking.deliver(work);
        if let Some(result) = finished {
            return self.finish(work, result);
        }
        let Some(since) = self.behind_since else { return };
        ctx.request_repaint_after(PATIENCE);
        if since.elapsed() >= PATIENCE {
            work.waiting = Some(Waiting { share_read: self.control.share_of_file_read() });
            if let Some(sources) = self.samples.as_ref().and_then(|samples| samples.try_recv().ok()) {
                adopt(work, Preview { sources, output: None });
            }
        }
    }

    fn finish(&mut self, work: &mut Workspace, result: Result<Preview, String>) {
        (self.behind_since, work.waiting) = (None, None);
        work.is_stale = !result.as_ref().is_ok_and(|preview| preview.output.is_some());
        work.preview_error = result.map(|preview| adopt(work, preview)).err();
    }
}

/// `work` keeps its last output where the new preview has none.
fn adopt(work: &mut Workspace, mut preview: Preview) {
    let last = work.preview.take();
    match preview.output {
        None => preview.output = last.and_then(|last| Arc::unwrap_or_clone(last).output),
        Some(_) => discard(last),
    }
    let (source, row) = work.current_row;
    let source = walked_in_place_of(work, source).unwrap_or(source);
    let last_row = preview.sources.get(source).map(|sample| sample.rows.len().saturating_sub(1));
    work.current_row = last_row.map_or((0, 0), |last_row| (source, row.min(last_row)));
    work.preview = Some(Arc::new(preview));
    work.preview_serial += 1;
}

/// The block's output that has the events, where a source has none of its own. Targets' live values follow that.
fn walked_in_place_of(work: &Workspace, source: usize) -> Option<usize> {
    let source = NodePath::port(Side::Source, source);
    let walked: Vec<_> = work.event_ends.iter().filter_map(|ends| Some(ends.at.as_ref()?.root())).collect();
    let behind = walked.iter().find(|port| work.map().upstream(port).contains(&source));
    behind.filter(|_| !walked.contains(&source)).map(|port| port.port)
}

impl Drop for PreviewWorker {
    fn drop(&mut self) {
        self.control.cancel();
    }
}
