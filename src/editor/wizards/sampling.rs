//! Reads a sample of any size off the window's thread, shows how far it is, and stops when it is no longer wanted.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use egui::{Context, Ui};

use crate::editor::job::Job;
use crate::editor::widgets::empty_state;
use crate::formats::{Inferred, Watch, infer_watched};
use crate::map::Format;

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Progress {
    watch: Watch,
    file_bytes: AtomicU64,
}

impl Progress {
    pub fn infer(&self, file: &Path, format: &Format) -> Result<Inferred, String> {
        self.file_bytes.store(file.metadata().map_or(0, |about| about.len()), Relaxed);
        infer_watched(file, format, &self.watch).map_err(|error| format!("{}: {error}", file.display()))
    }
}

/// The answer for the latest key.
pub struct Sampling<K, T> {
    asked: Option<(K, Arc<Progress>)>,
    job: Option<Job<T>>,
    answer: Option<Result<T, String>>,
}

impl<K, T> Default for Sampling<K, T> {
    fn default() -> Self {
        Self { asked: None, job: None, answer: None }
    }
}

impl<K, T> Drop for Sampling<K, T> {
    fn drop(&mut self) {
        self.asked.iter().for_each(|(_, progress)| progress.watch.stop());
    }
}

impl<K: Clone + PartialEq + Send + 'static, T: Send + 'static> Sampling<K, T> {
    /// Starts `work` if `key` is new. Returns whether its answer has just arrived.
    pub fn ask(&mut self, ctx: &Context, key: K, work: fn(K, &Progress) -> Result<T, String>) -> bool {
        if self.asked.as_ref().is_none_or(|(known, _)| *known != key) {
            let progress = Arc::<Progress>::default();
            let asked = Some((key.clone(), Arc::clone(&progress)));
            *self = Self { asked, job: Some(Job::spawn(ctx, move || work(key, &progress))), answer: None };
        }
        Job::take(&mut self.job).map(|answer| self.answer = Some(answer)).is_some()
    }

    pub fn answer(&self) -> Option<Result<&T, &String>> {
        self.answer.as_ref().map(Result::as_ref)
    }

    /// Fills the pane while there is no answer.
    pub fn show_progress(&self, ui: &mut Ui) {
        let Some((_, progress)) = &self.asked else { return };
        ui.ctx().request_repaint_after(PROGRESS_PERIOD);
        let share = (100 * progress.watch.bytes_read()).checked_div(progress.file_bytes.load(Relaxed)).unwrap_or(0);
        let advice = "A field that first appears later is left out if you stop.";
        if empty_state(ui, &format!("Reading… {}%", share.min(99)), advice, Some("Use what has been read")) {
            progress.watch.stop();
        }
    }
}
