//! Makes traces in the background, and only once one is asked for: of the preview's sample, or of all the data.

use std::sync::Arc;

use egui::Context;

use super::job::Job;
use super::preview::PreviewWorker;
use super::state::Workspace;
use crate::engine::{Breakpoint, Control, Goal, Trace, trace_whole};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    Sample,
    Whole,
}

pub struct Made {
    pub trace: Trace,
    /// Those that its steps are marked for.
    pub breakpoints: Vec<Breakpoint>,
    /// Why they could not be, if so.
    pub complaint: Option<String>,
    /// The preview and the state of the map that it belongs to.
    version: (u64, u64),
}

fn version(work: &Workspace) -> (u64, u64) {
    (work.preview_serial, work.document.revision())
}

impl Made {
    pub fn is_current(&self, work: &Workspace) -> bool {
        self.version == version(work)
    }
}

struct Running {
    extent: Extent,
    goal: Goal,
    version: (u64, u64),
    control: Control,
    job: Option<Job<Made>>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.control.cancel();
    }
}

/// One trace at a time. A newer request cancels the one before it.
#[derive(Default)]
pub struct Tracer {
    waiting: Option<(Extent, Goal)>,
    running: Option<Running>,
}

impl Tracer {
    pub fn request(&mut self, extent: Extent, goal: Goal) {
        (self.waiting, self.running) = (Some((extent, goal)), None);
    }

    pub fn cancel(&mut self) {
        *self = Self::default();
    }

    pub fn asked(&self) -> Option<(Extent, Goal)> {
        self.waiting.or(self.running.as_ref().map(|running| (running.extent, running.goal)))
    }

    pub fn control(&self) -> Option<&Control> {
        self.running.as_ref().map(|running| &running.control)
    }

    /// Starts what has been asked for, and returns what is ready. The preview goes first.
    pub fn tend(
        &mut self,
        ctx: &Context,
        previews: &PreviewWorker,
        work: &Workspace,
        breakpoints: &[Breakpoint],
    ) -> Option<(Extent, Goal, Result<Made, String>)> {
        let is_overtaken =
            |own: &mut Running| own.extent == Extent::Sample && (own.version != version(work) || previews.is_running());
        if let Some(overtaken) = self.running.take_if(is_overtaken) {
            self.waiting = Some((overtaken.extent, overtaken.goal));
        }
        if let Some((extent, goal)) = self
            .waiting
            .take_if(|(extent, _)| !previews.is_running() || (*extent == Extent::Whole && !work.awaits_check()))
        {
            let (checked, setup, records) = (Arc::clone(&work.checked), work.setup(), work.sample_size);
            let (previewer, breakpoints, version) = (previews.previewer(), breakpoints.to_vec(), version(work));
            let control = Control::default();
            let shared = control.clone();
            let job = Job::spawn(ctx, move || {
                let complaint = Breakpoint::check(&breakpoints, &checked).err();
                let request = (goal, if complaint.is_some() { &[] } else { breakpoints.as_slice() });
                let trace = match extent {
                    Extent::Whole => trace_whole(&checked, &setup, request, &shared),
                    Extent::Sample => {
                        let mut previewer = previewer.lock().map_err(|_| "The preview has met an internal error.")?;
                        previewer.trace(&checked, &setup, records, request, &shared)
                    }
                };
                Ok(Made { trace: trace?, breakpoints, complaint, version })
            });
            self.running = Some(Running { extent, goal, version, control, job: Some(job) });
        }
        let made = Job::take(&mut self.running.as_mut()?.job)?;
        self.running.take().map(|done| (done.extent, done.goal, made))
    }
}
