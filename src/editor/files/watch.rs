//! Notices when the map's file or a source changes on disk. It wakes the window only then.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, SystemTime};

use egui::Context;

use crate::engine::{Checked, Setup};

const PERIOD: Duration = Duration::from_millis(400);

pub enum Change {
    Source,
    MapFile,
}

pub struct Watcher {
    subjects: Sender<(Arc<Checked>, Setup)>,
    changes: Receiver<Change>,
}

type Stamp = (PathBuf, Option<(u64, Option<SystemTime>)>);

fn stamp(path: &Path) -> Stamp {
    (path.into(), std::fs::metadata(path).ok().map(|about| (about.len(), about.modified().ok())))
}

impl Watcher {
    pub fn start(ctx: &Context) -> Self {
        let ((subjects, news), (reports, changes)) = (channel::<(Arc<Checked>, Setup)>(), channel());
        let ctx = ctx.clone();
        std::thread::spawn(move || {
            let Ok(mut subject) = news.recv() else { return };
            let (mut sources, mut map_file) = (None::<Vec<Stamp>>, None::<Stamp>);
            let report = |change| {
                let _ = reports.send(change);
                ctx.request_repaint();
            };
            loop {
                let (map, setup) = (subject.0.map(), &subject.1);
                let files = map.sources.iter().flat_map(|port| setup.source_files(map, port).unwrap_or_default());
                let now: Vec<Stamp> = files.map(|file| stamp(&file)).collect();
                if sources.as_ref().is_some_and(|before| *before != now) {
                    report(Change::Source);
                }
                sources = Some(now);
                let before = std::mem::replace(&mut map_file, setup.map_file.as_deref().map(stamp));
                if before.zip(map_file.as_ref()).is_some_and(|(before, now)| before.0 == now.0 && before.1 != now.1) {
                    report(Change::MapFile);
                }
                match news.recv_timeout(PERIOD) {
                    // An edit brings a preview of its own.
                    Ok(next) => (subject, sources) = (news.try_iter().last().unwrap_or(next), None),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Self { subjects, changes }
    }

    pub fn watch(&self, checked: Arc<Checked>, setup: Setup) {
        let _ = self.subjects.send((checked, setup));
    }

    pub fn next_change(&self) -> Option<Change> {
        self.changes.try_recv().ok()
    }
}
