//! A real run: its files are staged as it goes, and put in place only when all of it has worked.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::counters::Counters;
use super::roles::Roles;
use super::{Attempt, Run};
use crate::engine::output::{FileSink, Outlet, Pipeline};
use crate::engine::staging::{self, Staged};
use crate::engine::{Checked, Control, Failure, Listener, Outcome, Report, Setup};
use crate::formats::database::{self, Transaction};
use crate::map::{Key, Owner};

/// Runs a map to its end. Every file is then either wholly new or as it was.
pub fn run(checked: &Checked, setup: &Setup, control: &Control) -> Report {
    run_with(checked, setup, control, &mut ())
}

pub fn run_with(checked: &Checked, setup: &Setup, control: &Control, listener: &mut dyn Listener) -> Report {
    let (setup, started) = (Setup { is_run: true, ..setup.clone() }, Instant::now());
    let mut new_folders = Vec::new();
    let report = Attempt::repeat(|next| {
        let end = attempt(checked, &setup, control, listener, &mut new_folders, next);
        if end.is_continue() {
            listener.started_over();
        }
        end
    });
    if !report.committed {
        new_folders.iter().for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
    Report { elapsed: started.elapsed(), ..report }
}

/// Ends with a report, unless the run must start over: see [`Attempt`].
fn attempt(
    checked: &Checked,
    setup: &Setup,
    control: &Control,
    listener: &mut dyn Listener,
    new_folders: &mut Vec<PathBuf>,
    attempt: Attempt,
) -> ControlFlow<Report, Attempt> {
    let (plan, mut roles) = (&checked.plan, Roles::default());
    let (mut outlets, opened) = match open_targets(checked, setup, control, new_folders, &mut roles) {
        Ok(outlets) => (outlets, Ok(())),
        Err(failure) => (Vec::new(), Err(failure)),
    };
    let mut run = Run::new(plan, setup, control, listener, &mut outlets);
    run.begin(attempt);
    let opened = opened.and_then(|()| run.open_all_rejects()).and_then(|()| run.open_databases());
    let mut outcome = opened.map_or_else(Outcome::Failed, |()| run.execute());
    if let Some(another) = run.next_attempt(&mut outcome) {
        return ControlFlow::Continue(another);
    }
    let rejects = outcome.commits().then(|| run.finish_databases().and_then(|()| run.finish_all_rejects()));
    let mut report = run.report(outcome);
    // The counters stay locked until the commit is over.
    let (totals, counters) = (std::mem::take(&mut run.totals), std::mem::take(&mut run.counters));
    let transactions = std::mem::take(&mut run.databases.transactions);
    drop(run);
    let mut done = Vec::new();
    let committed = rejects.map(|rejects| {
        let (rejects, mut files) = (rejects?, Vec::new());
        for (port, outlet) in outlets.drain(..).enumerate().filter_map(|(port, outlet)| Some((port, outlet?))) {
            for file in outlet.finish(&totals)?.into_values().filter_map(|document| document.staged) {
                // Only now are the names that `file_per` gives known.
                if !plan.port(port).file_per.trim().is_empty() {
                    roles.write(&file.path, format!("the target {}", plan.port(port).name))?;
                }
                files.push(file);
            }
        }
        // A rejects file that was mended and run again must last until its records are in the targets.
        files.extend(rejects);
        commit(&counters, transactions, files, control, &mut done)
    });
    match committed {
        Some(Ok(())) => report.committed = true,
        Some(Err(failure)) if !done.is_empty() => {
            report.outcome =
                Outcome::Failed(Failure::new(format!("{failure}. Already committed: {}", done.join(", "))));
            report.is_committed_in_part = true;
        }
        Some(Err(_)) if control.is_cancelled() => report.outcome = Outcome::Cancelled,
        Some(Err(failure)) => report.outcome = Outcome::Failed(failure),
        None => {}
    }
    ControlFlow::Break(report)
}

fn open_targets(
    checked: &Checked,
    setup: &Setup,
    control: &Control,
    new_folders: &mut Vec<PathBuf>,
    roles: &mut Roles,
) -> Result<Vec<Option<Outlet<FileSink>>>, Failure> {
    let plan = &checked.plan;
    if let Some(problem) = checked.problems.first().filter(|_| checked.has_errors()) {
        let message = format!("{}: {}", plan.map.describe(&problem.place), problem.message);
        return Err(Failure { message, place: Some(problem.place.clone()) });
    }
    *roles = Roles::of(&plan.map, setup)?;
    let mut outlets = Vec::new();
    for (port, info) in plan.schema.ports.iter().enumerate() {
        let mut open = || {
            let path = setup.target_file(&plan.map, plan.port(port)).map_err(Failure::new)?;
            if !plan.port(port).file_per.trim().is_empty() && !path.as_os_str().is_empty() && !path.is_dir() {
                create_folder(&path, new_folders)?;
            }
            Ok(Outlet::new(Pipeline::new(plan, port, control, FileSink::open(plan, port, Some(path))?)))
        };
        let place = |failure: Failure| Failure { place: Some(Owner::Node(info.path.clone()).at(Key::File)), ..failure };
        outlets.push(
            (!info.is_source() && plan.port(port).format.capabilities().has_file)
                .then(|| open().map_err(place))
                .transpose()?,
        );
    }
    Ok(outlets)
}

/// Makes the folder of a `file_per` target, and notes what it made, innermost first.
fn create_folder(path: &Path, new_folders: &mut Vec<PathBuf>) -> Result<(), Failure> {
    if path == Path::new(crate::engine::setup::STANDARD_STREAM) {
        return Err(Failure::new("a target with file_per needs a folder, and cannot go to standard output"));
    }
    new_folders.extend(
        path.ancestors().take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists()).map(Path::to_owned),
    );
    std::fs::create_dir_all(path).map_err(|error| Failure::of_file(path, error))
}

impl Run<'_> {
    fn open_all_rejects(&mut self) -> Result<(), Failure> {
        let map = &self.plan.map;
        for (port, source) in map.sources.iter().enumerate() {
            if let Some(path) = self.setup.rejects_file(map, source).map_err(Failure::new)? {
                self.open_rejects(port, &path)?;
            }
        }
        Ok(())
    }

    fn finish_all_rejects(&mut self) -> Result<Vec<Staged>, Failure> {
        (0..self.ports.len()).filter_map(|port| self.finish_rejects(port).transpose()).collect()
    }
}

/// Goes from what can still fail to what hardly can. `done` gets the name of each thing that is committed.
fn commit(
    counters: &Counters,
    transactions: Vec<Transaction>,
    mut files: Vec<Staged>,
    control: &Control,
    done: &mut Vec<String>,
) -> Result<(), Failure> {
    let cancelled = || Failure::new("cancelled");
    let _turns = staging::prepare_all(&mut files, control)?;
    if control.is_cancelled() {
        return Err(cancelled());
    }
    // A kill may make a counter skip numbers, but never give one twice.
    counters.save()?;
    for mut transaction in transactions {
        let name = transaction.address.to_string();
        if let Err(error) = transaction.commit() {
            // A server whose connection is lost may have committed all the same.
            if done.is_empty() && matches!(error, database::Error::Refused(_)) {
                counters.take_back();
            }
            return Err(Failure::new(format!("{name}: the commit failed: {error}")));
        }
        done.push(name);
    }
    files.sort_by_key(|file| file.folder().is_some());
    for file in files {
        let name = file.path.display().to_string();
        let committed = match file.folder() {
            Some(_) => file.commit(),
            None => control.wait_for(|| file.commit()).ok_or_else(cancelled)?,
        };
        if committed.is_err() && done.is_empty() {
            counters.take_back();
        }
        committed?;
        done.push(name);
    }
    Ok(())
}
