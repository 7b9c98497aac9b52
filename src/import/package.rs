//! The files of a DataConnect project, in a folder or a `.djar`. They are read into memory, and never unpacked to disk.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::json::Document;
use super::{ImportError, Result};
use crate::limits::MAX_IMPORT_BYTES;
use crate::map::paths;

trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

pub struct Package {
    /// Where the project's relative paths start.
    folder: PathBuf,
    archive: Option<ZipArchive<Box<dyn Seekable>>>,
    /// Only these are ever read, whatever path a file refers to.
    names: Vec<String>,
    /// The map or run-time configuration that was named in place of an archive.
    chosen: Option<String>,
    bytes_left: u64,
}

fn refused(name: impl std::fmt::Display, cause: impl std::fmt::Display) -> ImportError {
    ImportError::Refused(format!("{name}: {cause}"))
}

/// The folder and the name of a file, by either system's separator.
pub(super) fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once(['/', '\\']).unwrap_or(("", path))
}

fn without_extension<'a>(name: &'a str, extension: &str) -> Option<&'a str> {
    name.rsplit_once('.').filter(|(_, found)| found.eq_ignore_ascii_case(extension)).map(|(stem, _)| stem)
}

fn is_same_map(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|path| split_path(without_extension(path, "map").unwrap_or(path)).1);
    one.eq_ignore_ascii_case(other)
}

impl Package {
    /// A `.djar`, or a `.map` or `.rtc` with the files beside it.
    pub fn open(file: &Path) -> Result<Self> {
        let failed = |error: std::io::Error| refused(file.display(), error);
        let (name, folder) = (paths::file_name(file), paths::absolute(&file.join("..")));
        if !file.metadata().map_err(failed)?.is_file() {
            return Err(refused(file.display(), "it is not a file"));
        }
        if ["djar", "zip"].iter().any(|extension| without_extension(&name, extension).is_some()) {
            return Self::of_archive(&name, BufReader::new(File::open(file).map_err(failed)?), folder);
        }
        let files = folder.read_dir().map_err(failed)?.flatten().map(|entry| entry.path());
        let mut names: Vec<_> = files.filter(|file| file.is_file()).map(|file| paths::file_name(&file)).collect();
        names.sort();
        Ok(Self { folder, archive: None, names, chosen: Some(name), bytes_left: MAX_IMPORT_BYTES })
    }

    /// The `.djar` called `name` that lies in `folder`.
    pub fn of_archive(name: &str, content: impl Read + Seek + 'static, folder: PathBuf) -> Result<Self> {
        let archive = ZipArchive::new(Box::new(content) as Box<dyn Seekable>)
            .map_err(|error| refused(name, format!("it is damaged, encrypted or not a zip file: {error}")))?;
        let names = archive.file_names().flatten().filter(|name| !name.starts_with("__MACOSX/"));
        let names = names.map(|name| name.to_string()).collect();
        Ok(Self { folder, archive: Some(archive), names, chosen: None, bytes_left: MAX_IMPORT_BYTES })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Of the map that [`Self::map_and_configuration`] has read.
    pub(super) fn map_name(&self) -> String {
        let file = split_path(self.chosen.as_deref().unwrap_or_default()).1;
        without_extension(file, "map").unwrap_or(file).into()
    }

    fn read(&mut self, name: &str) -> Result<Document> {
        let content: Box<dyn Read + '_> = match &mut self.archive {
            Some(archive) => Box::new(archive.by_name(name).map_err(|error| refused(name, error))?),
            None => Box::new(File::open(self.folder.join(name)).map_err(|error| refused(name, error))?),
        };
        let mut bytes = Vec::new();
        content.take(self.bytes_left + 1).read_to_end(&mut bytes).map_err(|error| refused(name, error))?;
        let too_large = || refused(name, format!("an import reads at most {} MiB", MAX_IMPORT_BYTES >> 20));
        self.bytes_left = self.bytes_left.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        Document::parse(name, &bytes)
    }

    /// The file of this name, in any letter case. One in the folder of the chosen map comes first.
    fn find(&self, name: &str) -> Option<String> {
        let home = split_path(self.chosen.as_deref().unwrap_or_default()).0;
        let found = self.names.iter().filter(|path| split_path(path).1.eq_ignore_ascii_case(name));
        found.min_by_key(|path| split_path(path) != (home, name)).cloned()
    }

    pub(super) fn read_named(&mut self, name: &str) -> Result<Option<Document>> {
        self.find(name).map(|path| self.read(&path)).transpose()
    }

    /// What a reference such as `C:/work/in.src.dataset/in.src` or `in.src` leads to.
    pub(super) fn read_referenced(&mut self, reference: &str, extension: &str) -> Result<Option<Document>> {
        let named = reference.rsplit(['/', '\\']).find(|step| without_extension(step, extension).is_some());
        match named {
            _ if reference.is_empty() => Ok(None),
            Some(name) => self.read_named(name),
            None => self.read_named(&format!("{}.{extension}", split_path(reference).1)),
        }
    }

    fn choose_map(&self, entry: Option<&str>) -> Result<String> {
        let maps = || self.names.iter().filter(|name| without_extension(name, "map").is_some()).cloned();
        if let Some(exact) = maps().find(|name| Some(name.as_str()) == entry) {
            return Ok(exact);
        }
        let mut found: Vec<_> = maps().filter(|name| entry.is_none_or(|entry| is_same_map(name, entry))).collect();
        match (found.len(), entry) {
            (1, _) => Ok(found.remove(0)),
            (0, None) => Err(ImportError::Refused("the package holds no JSON map, a file that ends in .map".into())),
            (0, Some(entry)) => {
                Err(refused(entry, format!("there is no such map among: {}", maps().collect::<Vec<_>>().join(", "))))
            }
            _ => Err(ImportError::SeveralMaps(found)),
        }
    }

    /// The configuration is empty where the map has none.
    pub(super) fn map_and_configuration(&mut self, entry: Option<&str>) -> Result<(Document, Document)> {
        let (name, configuration) = match self.chosen.clone() {
            Some(chosen) if without_extension(&chosen, "rtc").is_some() => {
                let configuration = self.read(&chosen)?;
                let entry = configuration.root().get("entryPoint").required_text()?;
                (self.choose_map(Some(&entry))?, Some(configuration))
            }
            Some(chosen) if self.archive.is_none() => (chosen, None),
            _ => (self.choose_map(entry)?, None),
        };
        let map = self.read(&name)?;
        self.chosen = Some(name.clone());
        Ok((map, configuration.map_or_else(|| self.configuration_of(&name), Ok)?))
    }

    /// The one named after the map, or else the first that starts it.
    fn configuration_of(&mut self, map: &str) -> Result<Document> {
        let name = split_path(map).1;
        for stem in [name, without_extension(name, "map").unwrap_or(name)] {
            if let Some(configuration) = self.read_named(&format!("{stem}.rtc"))? {
                return Ok(configuration);
            }
        }
        let others: Vec<_> =
            self.names.iter().filter(|name| without_extension(name, "rtc").is_some()).cloned().collect();
        let mut readable = others.iter().filter_map(|other| self.read(other).ok());
        Ok(readable.find(|other| is_same_map(other.root().peek("entryPoint"), name)).unwrap_or_default())
    }
}
