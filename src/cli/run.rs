use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::map_file::{MapOptions, assignment};
use super::report::{self, ReportFile};
use super::{Exit, counted, tell};
use crate::engine::{self, Control, Listener, LogLine, Rejection};
use crate::map::Port;

/// The targets are committed, so running again would not do, and yet something needs a look.
const COMMITTED_BUT: u8 = 3;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub(super) struct Run {
    #[command(flatten)]
    map: MapOptions,
    /// Write a target to another file or database URL; `-` is standard output
    #[arg(long = "target", value_name = "NAME=FILE", value_parser = assignment)]
    targets: Vec<(String, String)>,
    /// Write the other targets and the rejects files into this folder, each under its own name
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
    /// With 1, read, map and write on one thread. The output is the same for any number
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Write the counts, the log and every rejection's reason as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Exit with 3 if any record was rejected
    #[arg(long)]
    strict: bool,
}

struct Terminal {
    bar: ProgressBar,
    report: Option<ReportFile>,
}

impl Listener for Terminal {
    fn wants_rejections(&self) -> bool {
        self.report.is_some()
    }

    fn rejected(&mut self, rejection: &Rejection) {
        self.report.iter_mut().for_each(|report| report.add(rejection));
    }

    fn logged(&mut self, line: &LogLine) {
        self.bar.suspend(|| tell(format_args!("{}: {}", line.level, line.text)));
    }

    fn started_over(&mut self) {
        self.bar.suspend(|| tell("starting over, to leave out all that blocks make of the rejected records"));
        self.report.iter_mut().for_each(ReportFile::start_over);
    }
}

impl Run {
    pub fn execute(self) -> Result<(), Exit> {
        let (checked, mut setup) = self.map.open(&self.targets)?;
        setup.threads = self.threads.map(usize::from);
        setup.output_folder = self.into;
        let mut own_targets = checked.map().targets.iter().filter(|target| !setup.files.contains_key(&target.name));
        if setup.output_folder.is_some()
            && let Some(Port { name, .. }) = own_targets.find(|target| target.format.database().is_some())
        {
            return Err(Exit::wrong(format!(
                "the target {name} is a database, which --into cannot put in a folder; give it --target {name}=URL"
            )));
        }
        let control = Control::default();
        super::interrupt::cancels(control.clone());
        let report_file =
            self.report.as_deref().map(|path| ReportFile::create(path, checked.map(), &setup)).transpose()?;
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}  {binary_bytes_per_sec}  {eta} left");
        let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let mut terminal = Terminal { bar: bar.clone(), report: report_file };
        let report = std::thread::scope(|scope| {
            let (running, ended) = channel::<()>();
            let (control, bar) = (&control, &bar);
            scope.spawn(move || {
                while ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    let progress = control.progress();
                    bar.set_length(progress.bytes_total);
                    bar.set_position(progress.bytes_read);
                    bar.set_message(match control.share_of_file_read().filter(|_| progress.records_read == 0) {
                        Some(share) => format!("reading ahead: {:.0}%", share * 100.0),
                        None => counted(progress.records_read, "record"),
                    });
                }
                bar.finish_and_clear();
            });
            let report = engine::run_with(&checked, &setup, control, &mut terminal);
            drop(running);
            report
        });
        report::tell_summary(&report);
        let saved = terminal.report.map_or(Ok(()), |file| file.finish(&report));
        report::exit_for(&report.outcome)?;
        saved.map_err(|exit| Exit {
            code: COMMITTED_BUT,
            message: exit.message.map(|message| format!("{message}; the targets are committed")),
        })?;
        if self.strict && report.rejected() > 0 {
            let message = format!(
                "{} rejected, and --strict is set; the targets are committed",
                counted(report.rejected(), "record")
            );
            return Err(Exit { code: COMMITTED_BUT, message: Some(message) });
        }
        Ok(())
    }
}
