//! Runs the real engine on a snapshot of the map. A newer request cancels the one before it.

use std::sync::{Arc, Mutex};

use egui::Context;

use super::job::Job;
use super::state::Workspace;
use crate::engine::{Control, Preview, Previewer};

#[derive(Default)]
pub struct PreviewWorker {
    previewer: Arc<Mutex<Previewer>>,
    control: Arc<Control>,
    job: Option<Job<Preview>>,
}

impl PreviewWorker {
    pub fn request(&mut self, ctx: &Context, work: &Workspace) {
        std::mem::take(&mut self.control).cancel();
        let (previewer, control) = (Arc::clone(&self.previewer), Arc::clone(&self.control));
        let (checked, setup, records) = (Arc::clone(&work.checked), work.setup(), work.sample_size);
        self.job = Some(Job::spawn(ctx, move || {
            let mut kept = previewer.lock().unwrap_or_else(|poisoned| {
                previewer.clear_poison();
                let mut kept = poisoned.into_inner();
                *kept = Previewer::default();
                kept
            });
            if control.is_cancelled() {
                return Err("The preview was cancelled.".into());
            }
            Ok(kept.preview(&checked, &setup, records, &control))
        }));
    }

    pub fn is_running(&self) -> bool {
        self.job.is_some()
    }

    /// Hands a finished preview to `work`, which keeps its last output where the new one has none.
    pub fn deliver(&mut self, work: &mut Workspace) {
        let Some(result) = Job::take(&mut self.job) else { return };
        work.is_stale = !result.as_ref().is_ok_and(|preview| preview.output.is_some());
        work.preview_error = result.as_ref().err().cloned();
        let Ok(mut preview) = result else { return };
        let last = work.preview.take();
        if preview.output.is_none() {
            preview.output = last.and_then(|last| Arc::unwrap_or_clone(last).output);
        }
        let (source, row) = work.current_row;
        let last_row = preview.sources.get(source).map(|sample| sample.rows.len().saturating_sub(1));
        work.current_row = last_row.map_or((0, 0), |last_row| (source, row.min(last_row)));
        work.preview = Some(Arc::new(preview));
        work.preview_serial += 1;
    }
}

impl Drop for PreviewWorker {
    fn drop(&mut self) {
        self.control.cancel();
    }
}
