//! A copy of unsaved work, which outlives a crash.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use serde::{Deserialize, Serialize};

use crate::editor::job::guarded;
use crate::map::Map;

#[derive(Serialize, Deserialize)]
struct Kept {
    file: Option<PathBuf>,
    map: String,
}

type Unsaved = Option<(Option<PathBuf>, Arc<Map>)>;

/// Keeps one window's copy. The window holds a lock beside it, so a copy with a free lock was left by a crash.
pub struct Recovery {
    sender: Option<Sender<Unsaved>>,
    writer: Option<JoinHandle<()>>,
}

/// Work that a window left behind. No other window is offered it while this exists.
pub struct Recovered {
    pub file: Option<PathBuf>,
    pub map: Map,
    copy: PathBuf,
    _lock: File,
}

fn folder(home: &Path) -> PathBuf {
    home.join("recovery")
}

fn lock(copy: &Path) -> io::Result<File> {
    let file = File::create(copy.with_extension("lock"))?;
    file.try_lock()?;
    Ok(file)
}

fn remove(copy: &Path) {
    for file in [copy, &copy.with_extension("lock")] {
        let _ = fs::remove_file(file);
    }
}

impl Recovery {
    pub fn start(home: &Path, on_error: impl Fn(String) + Send + 'static) -> Self {
        let (sender, receiver) = channel::<Unsaved>();
        let folder = folder(home);
        let writer = std::thread::spawn(move || {
            let copy = folder.join(format!("{}.json", uuid::Uuid::new_v4()));
            let (mut held, mut on_error) = (None, Some(on_error));
            while let Ok(first) = receiver.recv() {
                let Some((file, map)) = receiver.try_iter().last().unwrap_or(first) else {
                    remove(&copy);
                    held = None;
                    continue;
                };
                let write = || {
                    if held.is_none() {
                        fs::create_dir_all(&folder)?;
                        held = Some(lock(&copy)?);
                    }
                    let map = map.to_ron().map_err(io::Error::other)?;
                    super::replace(&copy, &serde_json::to_string(&Kept { file, map })?)
                };
                if let Err(error) = guarded(|| write().map_err(|error| error.to_string()))
                    && let Some(tell_once) = on_error.take()
                {
                    tell_once(error);
                }
            }
        });
        Self { sender: Some(sender), writer: Some(writer) }
    }

    /// `None` where nothing is unsaved.
    pub fn keep(&self, unsaved: Unsaved) {
        if let Some(sender) = &self.sender {
            let _ = sender.send(unsaved);
        }
    }
}

impl Drop for Recovery {
    fn drop(&mut self) {
        self.sender = None;
        let _ = self.writer.take().map(JoinHandle::join);
    }
}

impl Recovered {
    /// The newest copy that no window holds.
    pub fn find(home: &Path) -> Option<Self> {
        let mut copies: Vec<_> = fs::read_dir(folder(home)).ok()?.flatten().map(|entry| entry.path()).collect();
        copies.retain(|copy| copy.extension().is_some_and(|extension| extension == "json"));
        copies.sort_by_cached_key(|copy| fs::metadata(copy).and_then(|about| about.modified()).ok());
        copies.into_iter().rev().find_map(|copy| {
            let lock = lock(&copy).ok()?;
            let kept: Kept = serde_json::from_slice(&fs::read(&copy).ok()?).ok()?;
            Some(Self { file: kept.file, map: Map::from_ron(&kept.map).ok()?, copy, _lock: lock })
        })
    }

    pub fn discard(self) {
        remove(&self.copy);
    }
}
