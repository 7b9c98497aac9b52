//! Looks at a SQLite file without leaving a trace. In WAL mode, even a read-only connection would make two side files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

/// Closing a file drops every lock that the process has on it. So no header is read while a run relies on its locks.
static RUNS_CONNECTIONS: Mutex<usize> = Mutex::new(0);

pub(super) struct RunsConnection(());

impl RunsConnection {
    pub fn count() -> Self {
        *RUNS_CONNECTIONS.lock() += 1;
        Self(())
    }
}

impl Drop for RunsConnection {
    fn drop(&mut self) {
        *RUNS_CONNECTIONS.lock() -= 1;
    }
}

fn is_known_for_wal(file: &Path) -> bool {
    const READ_VERSION_AT: usize = 19;
    const WAL: u8 = 2;
    let (connections, mut header) = (RUNS_CONNECTIONS.lock(), [0; READ_VERSION_AT + 1]);
    *connections == 0
        && File::open(file).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header[READ_VERSION_AT] == WAL
}

/// The URI to open in place of a file in WAL mode, and the SQL to send first.
pub(super) fn traceless(file: &Path) -> Option<(PathBuf, &'static str)> {
    const NO_LOCKS: &str = if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" };
    let real = file.canonicalize().ok()?;
    let has = |ending: &str| {
        let mut name = real.clone().into_os_string();
        name.push(ending);
        Path::new(&name).exists()
    };
    let (setting, first) = match (has("-wal"), has("-shm")) {
        (true, true) => ("readonly_shm=1", ""),
        // Alone with a database, SQLite keeps the log's index in memory.
        (true, false) => (NO_LOCKS, "PRAGMA locking_mode = EXCLUSIVE"),
        (false, _) if is_known_for_wal(file) => ("immutable=1", ""),
        (false, _) => return None,
    };
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    Some((format!("file:{path}?{setting}").into(), first))
}
