//! The zip file that an xlsx or ods workbook is.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Take};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::markup::Xml;
use crate::formats::ReadError;
use crate::limits::{FREE_UNPACKED_BYTES, MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO};

pub fn damaged(cause: impl Display) -> ReadError {
    ReadError::Whole(format!("the workbook is damaged or cut off: {cause}"))
}

pub fn too_large(limit: u64) -> ReadError {
    ReadError::Whole(format!("the workbook unpacks to more than its limit of {} MiB", limit >> 20))
}

pub struct Package {
    path: PathBuf,
    archive: ZipArchive<BufReader<File>>,
    bytes_read: Arc<AtomicU64>,
}

impl Package {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let file = File::open(path)?;
        let limit =
            file.metadata()?.len().saturating_mul(MAX_UNPACKED_RATIO).clamp(FREE_UNPACKED_BYTES, MAX_UNPACKED_BYTES);
        let archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let mut package = Self { path: path.into(), archive, bytes_read: Arc::default() };
        if package.unpacked_bytes()? > limit { Err(too_large(limit)) } else { Ok(package) }
    }

    /// By the sizes that the parts declare. None is read past its own.
    pub fn unpacked_bytes(&mut self) -> Result<u64, ReadError> {
        (0..self.archive.len()).try_fold(0_u64, |sum, index| {
            Ok(sum.saturating_add(self.archive.by_index_raw(index).map_err(damaged)?.size()))
        })
    }

    /// Fails unless every part is what it declares.
    pub fn verify(&mut self) -> Result<(), ReadError> {
        (0..self.archive.len())
            .try_for_each(|index| io::copy(&mut self.part(index)?, &mut io::sink()).map(drop).map_err(damaged))
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// Parts' names ignore letter case, and some programs write them with backslashes.
    pub fn find(&self, name: &str) -> Option<usize> {
        let is_it = |other: &str| other.replace('\\', "/").eq_ignore_ascii_case(name);
        let search = || self.archive.file_names().position(|other| other.is_ok_and(|other| is_it(&other)));
        self.archive.index_for_name(name).or_else(search)
    }

    pub fn xml(&mut self, name: &str) -> Result<Xml, ReadError> {
        let index = self.find(name).ok_or_else(|| damaged(format_args!("it lacks the part {name}")))?;
        Ok(Xml::new(self.part(index)?, name))
    }

    /// The library's own reader borrows the archive, and a sheet is read beside its shared texts.
    fn part(&mut self, index: usize) -> Result<Part, ReadError> {
        let entry = self.archive.by_index_raw(index).map_err(damaged)?;
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(entry.data_start().unwrap_or_default()))?;
        let packed = Counted(file.take(entry.compressed_size()), Arc::clone(&self.bytes_read));
        let bytes: Box<dyn Read + Send> = match entry.compression() {
            _ if entry.encrypted() => return Err(ReadError::Whole(super::book::HAS_PASSWORD.into())),
            CompressionMethod::Stored => Box::new(packed),
            _ => Box::new(DeflateDecoder::new(packed)),
        };
        Ok(Part { bytes: CrcReader::new(bytes), left: entry.size(), checksum: entry.crc32() })
    }
}

struct Counted(Take<File>, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| _ = self.1.fetch_add(*count as u64, Ordering::Relaxed))
    }
}

pub struct Part {
    bytes: CrcReader<Box<dyn Read + Send>>,
    left: u64,
    checksum: u32,
}

impl Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.left = self.left.checked_sub(count as u64).ok_or_else(|| io::Error::other("it is larger than it says"))?;
        if count == 0 && self.bytes.crc().sum() != self.checksum {
            return Err(io::Error::other("its checksum is wrong"));
        }
        Ok(count)
    }
}
