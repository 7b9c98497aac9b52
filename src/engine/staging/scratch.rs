//! Hidden files that do not outlast their process for long.
//!
//! A process names its files in a folder `.fieldloom-ID.1`, `.fieldloom-ID.2` and so on, and holds `.fieldloom-ID.lock`
//! while it has any. So files whose lock is free were left by a process that died, and whoever comes next removes them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tempfile::TempPath;
use uuid::Uuid;

use super::Lock;

const PREFIX: &str = ".fieldloom-";

/// This process's claims, by folder. Thousands of files share one, since each keeps a file open.
static CLAIMS: Mutex<BTreeMap<PathBuf, Weak<Claim>>> = Mutex::new(BTreeMap::new());

struct Claim {
    id: Uuid,
    files: AtomicU64,
    /// Where the file system has no locks there is none, and nobody removes anything either.
    _lock: Option<Lock>,
}

fn name(id: Uuid, ending: impl std::fmt::Display) -> String {
    format!("{PREFIX}{}.{ending}", id.simple())
}

/// The hidden files in a folder, by the claim that they belong to.
fn claimed_in(folder: &Path) -> BTreeMap<Uuid, Vec<PathBuf>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if let Some((id, ending)) = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.split_once('.'))
            && let Ok(id) = Uuid::try_parse(id)
        {
            found.entry(id).or_default().extend(ending.parse::<u64>().is_ok().then(|| entry.path()));
        }
    }
    found
}

fn remove(files: &[PathBuf]) {
    files.iter().for_each(|file| drop(fs::remove_file(file)));
}

impl Claim {
    fn on(folder: &Path) -> Arc<Self> {
        let mut claims = CLAIMS.lock();
        if let Some(claim) = claims.get(folder).and_then(Weak::upgrade) {
            return claim;
        }
        let try_lock = |id| Lock::try_take(&folder.join(name(id, "lock")));
        for (id, files) in claimed_in(folder) {
            if let Ok(Some(_abandoned)) = try_lock(id) {
                remove(&files);
            }
        }
        let claim = loop {
            // Another process may take a lock that has only just been made for an abandoned one.
            let id = Uuid::new_v4();
            if let Some(lock) = try_lock(id).transpose() {
                break Arc::new(Self { id, files: AtomicU64::new(0), _lock: lock.ok() });
            }
        };
        claims.retain(|_, other| other.strong_count() > 0);
        claims.insert(folder.into(), Arc::downgrade(&claim));
        claim
    }
}

/// Ends the process without waiting for its threads, and without leaving their hidden files behind.
pub fn exit_cleanly(code: i32) -> ! {
    let claims = CLAIMS.lock();
    for (folder, claim) in claims.iter().filter_map(|(folder, claim)| Some((folder, claim.upgrade()?))) {
        remove(&claimed_in(folder).remove(&claim.id).unwrap_or_default());
        remove(&[folder.join(name(claim.id, "lock"))]);
    }
    std::process::exit(code)
}

/// Who may read a new file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Readers {
    Owner,
    /// As for any file that the user makes.
    Usual,
}

/// A hidden file. Dropping it removes it.
pub(in crate::engine) struct Scratch {
    path: TempPath,
    _claim: Arc<Claim>,
}

impl Scratch {
    /// In the system's temporary folder.
    pub fn temporary() -> io::Result<Self> {
        Self::create(&std::env::temp_dir(), Readers::Owner)
    }

    pub(super) fn create(folder: &Path, readers: Readers) -> io::Result<Self> {
        let claim = Claim::on(folder);
        let name = name(claim.id, claim.files.fetch_add(1, Relaxed) + 1);
        let mut builder = tempfile::Builder::new();
        builder.prefix(&name).rand_bytes(0);
        let path = match readers {
            Readers::Owner => builder.tempfile_in(folder)?.into_temp_path(),
            Readers::Usual => builder.make_in(folder, |path| File::create_new(path))?.into_temp_path(),
        };
        Ok(Self { path, _claim: claim })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether its folder takes names that differ only in letter case for one.
    pub(super) fn ignores_case(&self) -> bool {
        self.path.file_name().is_some_and(|name| self.path.with_file_name(name.to_ascii_uppercase()).exists())
    }

    pub(super) fn rename(self, to: &Path) -> io::Result<()> {
        Ok(self.path.persist(to)?)
    }
}
