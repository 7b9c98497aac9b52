//! Keeps the verdicts of the open map's tests up to date, and makes the changes to them that the user asks for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::Context;

use super::dialogs;
use super::job::Job;
use super::state::{Outbox, Workspace};
use crate::engine::{Control, Previewer, Setup};
use crate::map::Map;
use crate::map_tests::{self, MapTest, Verdict};

#[derive(Clone, Debug)]
pub enum TestAction {
    /// The name, and how many records of each source.
    Keep(String, usize),
    Accept(String),
    Rename(String, String),
    Delete(String),
}

/// What the window knows of the tests.
#[derive(Default)]
pub struct Verdicts {
    pub tests: Vec<(String, Verdict)>,
    /// Why they could not be listed.
    pub error: Option<String>,
    /// They are those of an earlier map, or of tests that are being changed.
    pub is_outdated: bool,
    /// The revision and the file that the newest job began with.
    asked_for: Option<(u64, Option<PathBuf>)>,
}

impl Verdicts {
    pub fn names(&self) -> Vec<String> {
        self.tests.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Has the tests read and run again.
    pub(super) fn expire(&mut self) {
        self.asked_for = None;
    }
}

/// Each test that was run last time, with its sample ready.
type Suite = Vec<(MapTest, Previewer)>;

struct Round {
    suite: Suite,
    /// What became of the action.
    done: Option<Result<String, String>>,
    verdicts: Result<Vec<(String, Verdict)>, String>,
}

/// One job at a time, so that no test is read while it is written.
#[derive(Default)]
pub(super) struct TestWorker {
    suite: Suite,
    job: Option<Job<Round>>,
    control: Control,
    /// Each with the map and the setup that the user saw.
    due: std::collections::VecDeque<(TestAction, Arc<Map>, Setup)>,
    is_acting: bool,
}

impl TestWorker {
    pub fn ask(&mut self, action: TestAction, work: &mut Workspace) {
        self.due.push_back((action, work.document.snapshot(), work.setup()));
        work.tests.expire();
    }

    /// Tests wait for the preview, which the user is watching.
    pub fn deliver(&mut self, ctx: &Context, work: &mut Workspace, is_previewing: bool, out: &mut Outbox) {
        let state = Some((work.document.revision(), work.file.clone()));
        let is_current = work.tests.asked_for == state;
        if let Some(result) = Job::take(&mut self.job) {
            let failed = |error: String| Round { suite: Vec::new(), done: None, verdicts: Err(error) };
            let Round { suite, done, verdicts } = result.unwrap_or_else(failed);
            self.suite = suite;
            match done {
                Some(Ok(message)) => out.tell(message),
                Some(Err(error)) => out.open(dialogs::message("The tests were not changed", error)),
                None => {}
            }
            if is_current && !self.is_acting {
                (work.tests.error, work.tests.tests) = (verdicts.as_ref().err().cloned(), verdicts.unwrap_or_default());
            }
            ctx.request_repaint();
        }
        if self.job.is_some() && !is_current && !self.is_acting {
            self.control.cancel();
        } else if self.job.is_none()
            && let Some((action, map, setup)) = self.due.pop_front()
        {
            let (suite, control) = self.begin(true);
            let act = move || Round {
                suite,
                done: Some(carry_out(action, &map, &setup, &control)),
                verdicts: Ok(Vec::new()),
            };
            self.job = Some(Job::spawn(ctx, move || Ok(act())));
        } else if self.job.is_none() && !is_current && !is_previewing {
            work.tests.asked_for = state;
            if let Some(file) = work.file.clone() {
                let ((suite, control), map) = (self.begin(false), work.document.snapshot());
                self.job = Some(Job::spawn(ctx, move || Ok(judge_all(suite, &map, &file, &control))));
            }
        }
        work.tests.is_outdated = self.job.is_some() || !is_current && work.file.is_some();
    }

    fn begin(&mut self, is_acting: bool) -> (Suite, Control) {
        (self.is_acting, self.control) = (is_acting, Control::default());
        (std::mem::take(&mut self.suite), self.control.clone())
    }

    /// Ends whatever runs, as when a map loops for ever.
    pub fn stop(&self) {
        self.control.cancel();
    }
}

fn carry_out(action: TestAction, map: &Map, setup: &Setup, control: &Control) -> Result<String, String> {
    let file = setup.map_file.as_deref().ok_or("Save the map first: its tests are kept beside it.")?;
    match action {
        TestAction::Keep(name, records) => {
            map_tests::keep(map, setup, &name, records, control).map(|()| format!("Kept as the test {name}."))
        }
        TestAction::Accept(name) => {
            MapTest::load(file, &name)?.accept(map, file, control).map(|()| format!("{name} now expects this output."))
        }
        TestAction::Rename(old, new) => map_tests::rename(file, &old, &new).map(|()| format!("{old} is now {new}.")),
        TestAction::Delete(name) => map_tests::delete(file, &name).map(|()| format!("The test {name} is deleted.")),
    }
}

fn judge_all(mut known: Suite, map: &Map, file: &Path, control: &Control) -> Round {
    let mut suite = Suite::new();
    let mut judge = |name: &str| {
        let test = MapTest::load(file, name)?;
        let ready = known.iter().position(|(old, _)| *old == test).map(|index| known.swap_remove(index).1);
        let mut previewer = ready.unwrap_or_default();
        let verdict = test.judge(map, file, &mut previewer, control);
        suite.push((test, previewer));
        Ok(verdict)
    };
    let verdicts = map_tests::names(file).map(|names| {
        let judged = |name: String| (judge(&name).unwrap_or_else(Verdict::NotRun), name);
        names.into_iter().map(judged).map(|(verdict, name)| (name, verdict)).collect()
    });
    Round { suite, done: None, verdicts }
}

impl Drop for TestWorker {
    fn drop(&mut self) {
        self.stop();
    }
}
