//! A run: its progress, and then its summary.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Color32, Context, Label, ProgressBar, ScrollArea, Ui};

use crate::editor::forms::sort_fix;
use crate::editor::job::Job;
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{Button, DialogFrame, caption, count, counted, hint, notice, styled};
use crate::engine::{Control, Failure, Outcome, Report, run};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);
/// How many rejects and log lines the summary lists.
const LISTED: usize = 50;

pub struct RunDialog {
    control: Arc<Control>,
    started: Instant,
    job: Option<Job<Report>>,
    result: Option<Result<Report, String>>,
}

impl RunDialog {
    pub fn start(ctx: &Context, work: &Workspace) -> Self {
        let control = Arc::<Control>::default();
        let (checked, setup, shared) = (Arc::clone(&work.checked), work.setup(), Arc::clone(&control));
        let job = Some(Job::spawn(ctx, move || Ok(run(&checked, &setup, &shared))));
        Self { control, started: Instant::now(), job, result: None }
    }

    fn progress(&self, ui: &mut Ui) {
        let progress = self.control.progress();
        // A dictionary or a total may need a whole file before the first record is done.
        let ahead = self.control.share_of_file_read().filter(|_| progress.records_read == 0);
        let done = ahead.unwrap_or(progress.bytes_read as f32 / progress.bytes_total.max(1) as f32);
        let bar = ProgressBar::new(done).desired_height(size::GAP).fill(colors(ui).accent);
        ui.add(bar).accessible_name("Progress");
        let rate = rate(progress.records_read, self.started.elapsed());
        let read = format!("{} read · {rate}", counted(progress.records_read, "record"));
        hint(ui, &format!("{:.0}% · {}", done * 100.0, if ahead.is_some() { "reading ahead" } else { &read }));
        ui.ctx().request_repaint_after(PROGRESS_PERIOD);
    }

    fn title(&self) -> &'static str {
        match self.result.as_ref().map(|result| result.as_ref().map(|report| &report.outcome)) {
            None => "Running…",
            Some(Ok(Outcome::Completed)) => "Run completed",
            Some(Ok(Outcome::Terminated)) => "Run ended by Terminate",
            Some(Ok(Outcome::Stopped { .. })) => "Run ended by Stop",
            Some(Ok(Outcome::Cancelled)) => "Run cancelled",
            Some(Ok(Outcome::Failed(_)) | Err(_)) => "Run failed",
        }
    }

    fn failure(&self) -> Option<&Failure> {
        match &self.result {
            Some(Ok(Report { outcome: Outcome::Failed(failure), .. })) => Some(failure),
            _ => None,
        }
    }
}

fn rate(records: u64, elapsed: Duration) -> String {
    format!("{} a second", count((records as f64 / elapsed.as_secs_f64().max(f64::EPSILON)) as u64))
}

fn figure(ui: &mut Ui, name: &str, number: u64, color: Color32) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let color = if number == 0 { colors(ui).faint } else { color };
    ui.label(styled(count(number), font::figure(), color));
    ui.label(styled(name, font::small(), colors(ui).muted));
}

fn lines(ui: &mut Ui, title: &str, lines: impl Iterator<Item = String>) {
    let text = lines.take(LISTED).collect::<Vec<_>>().join("\n");
    if !text.is_empty() {
        ui.add_space(size::GAP_SMALL);
        caption(ui, title);
        ScrollArea::vertical().id_salt(title).max_height(size::COLUMN).auto_shrink([false, true]).show(ui, |ui| {
            ui.add(Label::new(styled(text, font::mono(), colors(ui).text)).wrap().selectable(true));
        });
    }
}

fn summary(ui: &mut Ui, report: &Report) {
    let colors = colors(ui);
    match &report.outcome {
        Outcome::Failed(failure) => notice(ui, &failure.message, colors.red),
        Outcome::Stopped { code } => notice(ui, &format!("The exit code is {code}."), colors.amber),
        _ => {}
    }
    let read = report.total(|source| source.read);
    let figures = [
        ("read", read, colors.text),
        ("written", if report.committed { report.written() } else { 0 }, colors.green),
        ("rejected", report.rejected(), colors.red),
        ("discarded", report.total(|source| source.discarded), colors.amber),
    ];
    ui.columns(figures.len(), |columns| {
        columns.iter_mut().zip(figures).for_each(|(ui, (name, number, color))| figure(ui, name, number, color));
    });
    hint(ui, &format!("{:.2} s · {}", report.elapsed.as_secs_f64(), rate(read, report.elapsed)));
    if report.committed {
        let files = report.targets.iter().filter(|target| !target.in_memory);
        lines(ui, "Written", files.map(|target| format!("{}: {}", target.file, counted(target.written, "record"))));
        lines(ui, "New tables", report.targets.iter().flat_map(|target| target.created.clone()));
    } else if !report.is_committed_in_part {
        hint(ui, "Nothing was written: every file and table is as it was.");
    }
    lines(
        ui,
        "First rejects",
        report.rejections.iter().map(|reject| format!("line {}: {}", reject.line, reject.reason)),
    );
    lines(ui, "Log", report.log.iter().map(|line| format!("{}: {}", line.level, line.text)));
}

impl Dialog for RunDialog {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        if let Some(result) = Job::take(&mut self.job) {
            self.result = Some(result);
            out.read_databases_again();
        }
        let mut closed = false;
        let escaped = DialogFrame::new(self.title(), size::DIALOG_PATH).show(
            ctx,
            &mut closed,
            |ui, _| match &self.result {
                None => self.progress(ui),
                Some(Ok(report)) => summary(ui, report),
                Some(Err(error)) => notice(ui, error, colors(ui).red),
            },
            |ui, closed| {
                if self.result.is_none() {
                    if Button::new("Cancel").enabled(!self.control.is_cancelled()).clicked(ui) {
                        self.control.cancel();
                    }
                    return;
                }
                *closed =
                    Button::new("Close").primary().clicked(ui) || ui.input(|input| input.key_pressed(egui::Key::Enter));
                let Some(failure) = self.failure() else { return };
                *closed |= sort_fix(ui, failure, work, out);
                if Button::new("Open the trace there").clicked(ui) {
                    out.trace_failure(failure.clone());
                    *closed = true;
                }
                if let Some(place) = &failure.place
                    && Button::new("Go to the cause").clicked(ui)
                {
                    out.go_to(place.clone());
                    *closed = true;
                }
            },
        );
        self.result.is_none() || !(closed || escaped)
    }
}

/// A window that closes during a run lets the engine clear away its staged files.
impl Drop for RunDialog {
    fn drop(&mut self) {
        self.control.cancel();
        self.job.take().into_iter().for_each(Job::wait);
    }
}
