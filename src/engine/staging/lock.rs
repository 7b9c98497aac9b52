//! A lock among processes. The system frees it when its holder dies, and its file is gone when it is let go.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;

use crate::engine::Control;

const RETRY_INTERVAL: Duration = Duration::from_millis(5);

pub(in crate::engine) struct Lock {
    path: PathBuf,
    _file: Handle,
}

impl Lock {
    /// `None` while somebody else holds it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        loop {
            let opened = File::options().create(true).append(true).read(true).open(path);
            let is_own = opened.is_ok();
            // Another user's file can be locked all the same.
            let file = opened.or_else(|error| File::open(path).map_err(|_| error))?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) if is_own => return fs::remove_file(path).and(Err(error)),
                Err(TryLockError::Error(error)) => return Err(error),
            }
            // The last holder may have removed the file since it was opened here.
            let file = Handle::from_file(file)?;
            match Handle::from_path(path) {
                Ok(named) if named == file => return Ok(Some(Self { path: path.into(), _file: file })),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }

    /// Waits for it. `None` if the run is cancelled meanwhile.
    pub fn take(path: &Path, control: &Control) -> io::Result<Option<Self>> {
        loop {
            match Self::try_take(path)? {
                None if !control.is_cancelled() => std::thread::sleep(RETRY_INTERVAL),
                taken => return Ok(taken),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
    }
}
