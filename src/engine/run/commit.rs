//! A real run: its files are staged as it goes, and put in place only when all of it has worked.

use std::path::{Path, PathBuf};

use super::Run;
use crate::engine::output::{FileSink, Outlet, Pipeline, Staged, replaced_file};
use crate::engine::{Checked, Control, Failure, Listener, Outcome, Report, Setup};
use crate::formats::database::Transaction;
use crate::map::{Key, Map, Owner, Port};

/// Runs a map to its end. Every file is then either wholly new or as it was.
pub fn run(checked: &Checked, setup: &Setup, control: &Control) -> Report {
    run_with(checked, setup, control, &mut ())
}

pub fn run_with(checked: &Checked, setup: &Setup, control: &Control, listener: &mut dyn Listener) -> Report {
    let (plan, mut new_folders, mut roles) = (&checked.plan, Vec::new(), Roles::default());
    let (mut outlets, opened) = match open_targets(checked, setup, control, &mut new_folders, &mut roles) {
        Ok(outlets) => (outlets, Ok(())),
        Err(failure) => (Vec::new(), Err(failure)),
    };
    let mut run = Run::new(plan, setup, control, listener, &mut outlets);
    run.counters.must_lock = true;
    let opened = opened.and_then(|()| run.open_all_rejects()).and_then(|()| run.open_databases());
    let outcome = opened.map_or_else(Outcome::Failed, |()| run.execute());
    let commits = matches!(outcome, Outcome::Completed | Outcome::Terminated | Outcome::Stopped { code: 0 });
    let own_files = commits.then(|| run.finish_databases().and_then(|()| run.stage_own_files()));
    let (mut report, started) = (run.report(outcome), run.started);
    // The counters stay locked until the commit is over.
    let (totals, _counters) = (std::mem::take(&mut run.totals), std::mem::take(&mut run.counters));
    let transactions = std::mem::take(&mut run.databases.transactions);
    drop(run);
    let committed = own_files.map(|files| {
        let mut files = files?;
        for (port, outlet) in outlets.drain(..).enumerate().filter_map(|(port, outlet)| Some((port, outlet?))) {
            for file in outlet.finish(&totals)?.into_values().filter_map(|document| document.staged) {
                // Only now are the names that `file_per` gives known.
                if !plan.port(port).file_per.trim().is_empty() {
                    roles.write(&file.path, format!("the target {}", plan.port(port).name))?;
                }
                files.push(file);
            }
        }
        commit(files, transactions, control)
    });
    drop(outlets);
    match committed {
        Some(Ok(())) => report.committed = true,
        Some(Err(_)) if control.is_cancelled() => report.outcome = Outcome::Cancelled,
        Some(Err(failure)) => report.outcome = Outcome::Failed(failure),
        None => {}
    }
    if !report.committed {
        new_folders.iter().for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
    Report { elapsed: started.elapsed(), ..report }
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

/// The files that a run reads or writes, each with its role.
#[derive(Default)]
struct Roles(foldhash::HashMap<PathBuf, String>);

impl Roles {
    /// Refuses to write one file twice, or over a source or the map. Only a rejects file that was mended and is run
    /// again may be both read and replaced.
    fn of(map: &Map, setup: &Setup) -> Result<Self, Failure> {
        let mut roles = Self::default();
        roles.0.extend(setup.map_file.as_deref().and_then(replaced_file).map(|file| (file, "the map".into())));
        let mut rejects = Vec::new();
        for source in &map.sources {
            let own = setup.rejects_file(map, source).map_err(Failure::new)?;
            let is_run_again = setup.files.contains_key(&source.name) || source.file.contains("$(");
            let mended = own.as_deref().filter(|_| is_run_again).and_then(replaced_file);
            let files = setup.source_files(map, source).unwrap_or_default();
            let files =
                files.iter().filter_map(|file| replaced_file(file)).filter(|file| Some(file) != mended.as_ref());
            roles.0.extend(files.map(|file| (file, format!("the source {}", source.name))));
            rejects.extend(own.map(|file| (file, format!("the rejects file of {}", source.name))));
        }
        for target in map.targets.iter().filter(|target| target.format.database().is_some()) {
            let file = setup.target_file(map, target).ok().and_then(|file| replaced_file(&file));
            roles.0.extend(file.map(|file| (file, format!("the target {}", target.name))));
        }
        let has_one_file = |target: &&Port| target.format.capabilities().has_file && target.file_per.trim().is_empty();
        for target in map.targets.iter().filter(has_one_file) {
            roles
                .write(&setup.target_file(map, target).map_err(Failure::new)?, format!("the target {}", target.name))?;
        }
        rejects.into_iter().try_for_each(|(file, role)| roles.write(&file, role))?;
        Ok(roles)
    }

    fn write(&mut self, file: &Path, role: String) -> Result<(), Failure> {
        match replaced_file(file).and_then(|real| self.0.insert(real, role.clone())) {
            Some(other) => Err(Failure::of_file(
                file,
                format_args!("it is both {other} and {role}; give {role} a file of its own"),
            )),
            None => Ok(()),
        }
    }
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

    /// The counters come first: a number may be skipped, but must never be given twice.
    fn stage_own_files(&mut self) -> Result<Vec<Staged>, Failure> {
        let mut files: Vec<Staged> = self.counters.stage()?.into_iter().collect();
        for port in 0..self.ports.len() {
            files.extend(self.finish_rejects(port)?);
        }
        Ok(files)
    }
}

fn commit(mut files: Vec<Staged>, transactions: Vec<Transaction>, control: &Control) -> Result<(), Failure> {
    files.iter_mut().try_for_each(Staged::prepare)?;
    if control.is_cancelled() {
        return Err(Failure::new("cancelled"));
    }
    // What is copied can still fail, so it goes before any file is replaced.
    files.sort_by_key(Staged::is_renamed);
    let mut done: Vec<String> = Vec::new();
    let mut note = |name: String, result: Result<(), Failure>| {
        result.map_err(|failure| match done.as_slice() {
            [] => failure,
            done => Failure::new(format!("{failure}. Already committed: {}", done.join(", "))),
        })?;
        done.push(name);
        Ok(())
    };
    for mut transaction in transactions {
        let name = transaction.address.to_string();
        let committed =
            transaction.commit().map_err(|error| Failure::new(format!("{name}: the commit failed: {error}")));
        note(name, committed)?;
    }
    for file in files {
        note(file.path.display().to_string(), file.commit())?;
    }
    Ok(())
}
