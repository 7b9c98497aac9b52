//! Notices when the map's file, a source or a kept test changes on disk. It wakes the window only then.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use egui::Context;

use crate::engine::{Checked, Listing, Origins, Setup, Stamped};
use crate::map_tests;

const PERIOD: Duration = Duration::from_millis(400);

pub enum Change {
    Source,
    MapFile,
    Tests,
}

pub struct Watcher {
    subjects: Sender<(Arc<Checked>, Setup)>,
    changes: Receiver<Change>,
}

impl Watcher {
    pub fn start(ctx: &Context) -> Self {
        let ((subjects, news), (reports, changes)) = (channel::<(Arc<Checked>, Setup)>(), channel());
        let ctx = ctx.clone();
        std::thread::spawn(move || {
            let Ok(mut subject) = news.recv() else { return };
            let (mut sources, mut map_file) = (None::<Vec<Listing>>, None::<Stamped>);
            let mut tests = None::<Vec<Stamped>>;
            let report = |change| {
                let _ = reports.send(change);
                ctx.request_repaint();
            };
            loop {
                let (map, setup) = (subject.0.map(), &subject.1);
                let now = map.sources.iter().map(|port| setup.stamped_files(map, port)).collect();
                if sources.as_ref().is_some_and(|before| *before != now) {
                    report(Change::Source);
                }
                sources = Some(now);
                let before = std::mem::replace(&mut map_file, setup.map_file.clone().map(Stamped::of));
                if before.zip(map_file.as_ref()).is_some_and(|(before, now)| before.file == now.file && before != *now)
                {
                    report(Change::MapFile);
                }
                let now = setup.map_file.as_deref().map(map_tests::stamped_files);
                if std::mem::replace(&mut tests, now).is_some_and(|before| Some(before) != tests) {
                    report(Change::Tests);
                }
                let (due, origins) = (Instant::now() + PERIOD, Origins::of(map, setup));
                while sources.is_some() {
                    match news.recv_timeout(due.saturating_duration_since(Instant::now())) {
                        Ok(next) => {
                            // An edit that chooses other files brings a preview of its own.
                            sources.take_if(|_| Origins::of(next.0.map(), &next.1) != origins);
                            subject = next;
                        }
                        Err(RecvTimeoutError::Timeout) => break,
                        Err(RecvTimeoutError::Disconnected) => return,
                    }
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
