//! A file's new content, kept beside it until the run commits. Dropping it leaves no trace.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::engine::Failure;
use crate::engine::setup::STANDARD_STREAM;

pub(in crate::engine) struct Staged {
    /// As the user named it.
    pub path: PathBuf,
    content: TempPath,
    /// The file that is replaced. A device, a pipe or standard output has none, and gets a copy.
    replaces: Option<PathBuf>,
    /// Where the content began as a copy of the old file: how that file stood.
    copied_from: Option<Stamp>,
}

/// A file's length and time of change, if it exists.
#[derive(PartialEq)]
struct Stamp(Option<(u64, Option<std::time::SystemTime>)>);

impl Stamp {
    fn of(path: &Path) -> Self {
        Self(fs::metadata(path).ok().map(|file| (file.len(), file.modified().ok())))
    }
}

impl Staged {
    /// With `keeps_old`, the new content begins as a copy of the old.
    pub fn create(path: &Path, keeps_old: bool) -> Result<Self, Failure> {
        Self::stage(path, keeps_old).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Failure::of_file(path, "its folder does not exist"),
            kind => Failure::of_file(path, kind),
        })
    }

    fn stage(path: &Path, keeps_old: bool) -> io::Result<Self> {
        let copied_from = keeps_old.then(|| Stamp::of(path));
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if path == Path::new(STANDARD_STREAM) || old.as_ref().is_some_and(|old| !old.is_file()) {
            return Ok(Self {
                path: path.into(),
                content: tempfile::NamedTempFile::new()?.into_temp_path(),
                replaces: None,
                copied_from: None,
            });
        }
        if old.is_some() {
            // A rename would replace even a file that may not be written.
            File::options().append(true).open(path)?;
        }
        // Through a symbolic link, it is the file behind it that is replaced.
        let real = if old.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
        let folder = real.parent().unwrap_or(&real);
        let content = tempfile::Builder::new()
            .prefix(".fieldloom-")
            .make_in(folder, |name| File::create_new(name))?
            .into_temp_path();
        if let Some(old) = old {
            fs::set_permissions(&content, old.permissions())?;
            if keeps_old {
                fs::copy(&real, &content)?;
            }
        }
        Ok(Self { path: path.into(), content, replaces: Some(real), copied_from })
    }

    /// Adds to the content. The file is not kept open, since `file_per` may stage thousands.
    pub fn append(&mut self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Failure> {
        let written = File::options().append(true).open(&self.content).and_then(|mut file| write(&mut file));
        written.map_err(|error| Failure::of_file(&self.path, error))
    }

    pub fn flush(&mut self, bytes: &mut Vec<u8>) -> Result<(), Failure> {
        self.append(|file| file.write_all(bytes))?;
        bytes.clear();
        Ok(())
    }

    /// Makes sure that the new content is on disk before an old file is given up for it.
    pub fn prepare(&mut self) -> Result<(), Failure> {
        if self.replaces.as_deref().is_some_and(Path::exists) {
            self.append(|file| file.sync_data())?;
        }
        self.refuse_lost_rows()
    }

    /// What another run appended since the copy was made would be lost by the rename.
    fn refuse_lost_rows(&self) -> Result<(), Failure> {
        if self.copied_from.as_ref().is_some_and(|then| *then != Stamp::of(&self.path)) {
            return Err(Failure::of_file(&self.path, "it changed during the run, so nothing was appended; run again"));
        }
        Ok(())
    }

    /// Whether committing is a rename, which hardly fails.
    pub fn is_renamed(&self) -> bool {
        self.replaces.is_some()
    }

    pub fn commit(self) -> Result<(), Failure> {
        // Appending runs take turns from the check to the rename, where the system can lock a folder.
        let folder = self.copied_from.as_ref().and(self.content.parent());
        let _turn = folder.and_then(|folder| File::open(folder).ok()).filter(|folder| folder.lock().is_ok());
        self.refuse_lost_rows()?;
        let copy_to = |out: &mut dyn Write| io::copy(&mut File::open(&self.content)?, out).and_then(|_| out.flush());
        let committed = match &self.replaces {
            None if self.path == Path::new(STANDARD_STREAM) => copy_to(&mut io::stdout().lock()),
            None => File::options().write(true).open(&self.path).and_then(|mut device| copy_to(&mut device)),
            Some(real) => self.content.persist(real).map_err(io::Error::from),
        };
        // A reader that has seen enough is no failure.
        committed.or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(Failure::of_file(&self.path, error)) }
        })
    }
}

/// Whether writing to `a` would replace the file `b`.
pub fn same_file(a: &Path, b: &Path) -> bool {
    replaced_file(a).is_some_and(|a| Some(a) == replaced_file(b))
}

/// The one name of the file that writing to `path` would replace or make. A stream or a device has none.
pub(in crate::engine) fn replaced_file(path: &Path) -> Option<PathBuf> {
    let is_file = path != Path::new(STANDARD_STREAM) && fs::metadata(path).ok().is_none_or(|found| found.is_file());
    let absolute = std::path::absolute(path).ok().filter(|_| is_file)?;
    absolute.canonicalize().ok().or_else(|| Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?)))
}
