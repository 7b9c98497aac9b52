//! A file's new content, kept beside it until it is complete. Dropping it leaves no trace.

mod access;
mod lock;
mod names;
mod scratch;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;
use unicode_normalization::UnicodeNormalization;

pub(super) use lock::Lock;
pub use names::same_file;
pub(super) use names::{is_plain_name, replaced_file};
use scratch::Readers;
pub(super) use scratch::Scratch;
pub use scratch::exit_cleanly;

use super::setup::STANDARD_STREAM;
use super::{Control, Failure};

/// Runs take turns at a folder by this lock.
const TURN: &str = ".fieldloom.lock";

pub struct Staged {
    /// As the user named it.
    pub path: PathBuf,
    content: Scratch,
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

/// Gives a file new content. It holds the old or the new, and never a part, even if the power fails.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let mut staged = Staged::create(path, false)?;
    let (folder, is_new) = (staged.folder().map(Path::to_owned), !path.exists());
    staged.append(|file| file.write_all(bytes).and_then(|()| if is_new { file.sync_data() } else { Ok(()) }))?;
    staged.prepare()?;
    staged.commit()?;
    // This makes the rename last. Not every system can sync a folder.
    folder.into_iter().for_each(|folder| drop(File::open(folder).and_then(|folder| folder.sync_all())));
    Ok(())
}

impl Staged {
    /// With `keeps_old`, the new content begins as a copy of the old.
    pub fn create(path: &Path, keeps_old: bool) -> Result<Self, Failure> {
        Self::stage(path, keeps_old).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Failure::of_file(path, "its folder does not exist"),
            // The words of a refusal to make the hidden file would name that.
            kind if error.raw_os_error().is_none() && kind != io::ErrorKind::Other => Failure::of_file(path, kind),
            _ => Failure::of_file(path, error),
        })
    }

    fn stage(path: &Path, keeps_old: bool) -> io::Result<Self> {
        let copied_from = keeps_old.then(|| Stamp::of(path));
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if path != Path::new(STANDARD_STREAM) && old.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if names::is_stream(path) {
            return Ok(Self { path: path.into(), content: Scratch::temporary()?, replaces: None, copied_from: None });
        }
        if let Some(old) = &old {
            // A rename would replace even a file that may not be written.
            if old.permissions().readonly() {
                return Err(io::Error::other("the file is read-only"));
            }
            File::options().append(true).open(path)?;
        }
        let real = replaced_file(path).ok_or(io::ErrorKind::NotFound)?;
        let readers = if old.is_some() { Readers::Owner } else { Readers::Usual };
        let content = Scratch::create(real.parent().unwrap_or(&real), readers)?;
        if keeps_old && old.is_some() {
            io::copy(&mut File::open(&real)?, &mut File::options().write(true).open(content.path())?)?;
        }
        Ok(Self { path: path.into(), content, replaces: Some(real), copied_from })
    }

    /// Adds to the content. The file is not kept open, since `file_per` may stage thousands.
    pub fn append(&mut self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Failure> {
        let written = File::options().append(true).open(self.content.path()).and_then(|mut file| write(&mut file));
        // What waits for a stream lies in the temporary folder, and that is the one to lack room.
        written.map_err(|error| {
            Failure::of_file(if self.replaces.is_some() { &self.path } else { self.content.path() }, error)
        })
    }

    pub fn flush(&mut self, bytes: &mut Vec<u8>) -> Result<(), Failure> {
        self.append(|file| file.write_all(bytes))?;
        bytes.clear();
        Ok(())
    }

    /// Follows the last addition. Before an old file is given up, the new one has its rights and is on disk.
    pub fn prepare(&mut self) -> Result<(), Failure> {
        let Some(real) = self.replaces.clone() else { return Ok(()) };
        let (Ok(old), new) = (fs::metadata(&real), self.content.path().to_owned()) else { return Ok(()) };
        self.append(|file| access::inherit(&new, &real, &old).and_then(|()| file.sync_all()))
    }

    /// The folder in which committing is a rename, which hardly fails.
    pub(super) fn folder(&self) -> Option<&Path> {
        self.replaces.as_deref()?.parent()
    }

    pub fn commit(self) -> Result<(), Failure> {
        let copy_to =
            |out: &mut dyn Write| io::copy(&mut File::open(self.content.path())?, out).and_then(|_| out.flush());
        let committed = match &self.replaces {
            None if self.path == Path::new(STANDARD_STREAM) => copy_to(&mut io::stdout().lock()),
            None => File::options().append(true).open(&self.path).and_then(|mut device| copy_to(&mut device)),
            Some(real) => self.content.rename(real),
        };
        // A reader that has seen enough is no failure.
        committed.or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(Failure::of_file(&self.path, error)) }
        })
    }
}

/// Makes files ready to be committed together, and keeps other runs from committing among them while the locks last.
pub(super) fn prepare_all(files: &mut [Staged], control: &Control) -> Result<Vec<Lock>, Failure> {
    refuse_namesakes(files)?;
    prepare_side_by_side(files, control)?;
    let mut folders: Vec<&Path> = files.iter().filter_map(Staged::folder).collect();
    if folders.len() == 1 && files.iter().all(|file| file.copied_from.is_none()) {
        return Ok(Vec::new());
    }
    // In one order for all, so that no two runs wait for each other. Without locks, the check below still holds.
    folders.sort_unstable();
    folders.dedup();
    let turns = folders.iter().filter_map(|folder| Lock::take(&folder.join(TURN), control).ok().flatten()).collect();
    // What another run appended since the copy was made would be lost by the rename.
    match files.iter().find(|file| file.copied_from.as_ref().is_some_and(|then| *then != Stamp::of(&file.path))) {
        Some(file) => {
            Err(Failure::of_file(&file.path, "it changed during the run, so nothing was appended; run again"))
        }
        None => Ok(turns),
    }
}

/// A disk takes little longer over many requests to flush that come together than over one.
fn prepare_side_by_side(files: &mut [Staged], control: &Control) -> Result<(), Failure> {
    const MOST_THREADS: usize = 32;
    let helpers = (files.len() / 8).min(MOST_THREADS);
    let (due, failure) = (Mutex::new(files.iter_mut()), OnceLock::new());
    let next = || due.lock().next().filter(|_| failure.get().is_none() && !control.is_cancelled());
    let work = || std::iter::from_fn(next).filter_map(|file| file.prepare().err()).for_each(|own| _ = failure.set(own));
    std::thread::scope(|scope| {
        (0..helpers).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// Where a folder ignores letter case, `ACME.csv` would replace `Acme.csv`.
fn refuse_namesakes(files: &[Staged]) -> Result<(), Failure> {
    let mut known = foldhash::HashMap::<String, &Staged>::default();
    for (file, real) in files.iter().filter_map(|file| Some((file, file.replaces.as_ref()?))) {
        let folded = real.to_string_lossy().nfc().flat_map(char::to_uppercase).collect();
        if let Some(other) = known.insert(folded, file).filter(|_| file.content.ignores_case()) {
            let other = other.path.display();
            return Err(Failure::of_file(&file.path, format_args!("this folder takes it and {other} for one file")));
        }
    }
    Ok(())
}
