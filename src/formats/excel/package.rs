//! The zip file that an xlsx or ods workbook is, and its parts as streams of XML.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use zip::{CompressionMethod, ZipArchive};

use crate::formats::ReadError;
use crate::limits::{FREE_UNPACKED_BYTES, MAX_CELL_BYTES, MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO, MAX_XML_DEPTH};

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
        let mut reader = quick_xml::Reader::from_reader(BufReader::with_capacity(1 << 16, self.part(index)?).take(0));
        reader.config_mut().expand_empty_elements = true;
        Ok(Xml { reader, buffer: Vec::new(), name: name.into(), depth: 0 })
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

struct Part {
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

/// One part. An empty element gives a start and an end, and entities are never looked up.
pub struct Xml {
    reader: quick_xml::Reader<Take<BufReader<Part>>>,
    buffer: Vec<u8>,
    name: String,
    depth: usize,
}

impl Xml {
    /// The part must have more.
    #[inline]
    pub fn next(&mut self) -> Result<Event<'_>, ReadError> {
        self.buffer.clear();
        self.reader.get_mut().set_limit(MAX_CELL_BYTES as u64);
        match self.reader.read_event_into(&mut self.buffer) {
            Ok(Event::Eof) => {
                let limit = MAX_CELL_BYTES >> 20;
                Err(damaged(format_args!("{} ends too soon, or has a text or tag of over {limit} MiB", self.name)))
            }
            Ok(Event::Start(_)) if self.depth == MAX_XML_DEPTH => {
                Err(damaged(format_args!("{} has elements nested over {MAX_XML_DEPTH} deep", self.name)))
            }
            Ok(event) => {
                match event {
                    Event::Start(_) => self.depth += 1,
                    Event::End(_) => self.depth = self.depth.saturating_sub(1),
                    _ => {}
                }
                Ok(event)
            }
            Err(error) => Err(damaged(format_args!("{}: {error}", self.name))),
        }
    }

    /// Straight after a tag: some of the bytes that follow it.
    #[inline]
    pub fn ahead(&self) -> &[u8] {
        self.reader.get_ref().get_ref().buffer()
    }

    /// Passes whole elements that were taken from [`Self::ahead`].
    #[inline]
    pub fn pass(&mut self, bytes: usize) {
        self.reader.get_mut().get_mut().consume(bytes);
    }

    /// Shows `visit` each element that begins inside the root, with its local name and its depth from 1.
    pub fn each_element(mut self, mut visit: impl FnMut(&str, usize, &BytesStart)) -> Result<(), ReadError> {
        let mut depth = 0;
        loop {
            match self.next()? {
                Event::Start(element) => {
                    visit(element.local_name().as_ref(), depth, &element);
                    depth += 1;
                }
                Event::End(_) if depth <= 1 => return self.finish(),
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
    }

    /// Passes the rest of the element that has just begun.
    pub fn skip(&mut self) -> Result<(), ReadError> {
        let mut depth = 1_usize;
        while depth > 0 {
            match self.next()? {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    /// Appends the text of the element that has just begun.
    #[inline]
    pub fn text(&mut self, out: &mut String) -> Result<(), ReadError> {
        loop {
            match self.next()? {
                Event::End(_) => return Ok(()),
                Event::Start(_) => self.skip()?,
                other => push_text(&other, out)?,
            }
        }
    }

    /// Reads to the end, where the checksum shows whether what was read was right.
    pub fn finish(&mut self) -> Result<(), ReadError> {
        let rest = io::copy(self.reader.get_mut().get_mut(), &mut io::sink());
        rest.map(drop).map_err(|error| damaged(format_args!("{}: {error}", self.name)))
    }
}

/// Appends the text of an event to that of one cell.
#[inline]
pub fn push_text(event: &Event, out: &mut String) -> Result<(), ReadError> {
    match event {
        Event::Text(text) => out.push_str(&text.xml10_content()),
        Event::CData(text) => out.push_str(&text.xml10_content()),
        Event::GeneralRef(name) => {
            out.push_str(&quick_xml::escape::unescape(&format!("&{};", name.xml10_content())).map_err(damaged)?);
        }
        _ => {}
    }
    if out.len() > MAX_CELL_BYTES {
        return Err(ReadError::Whole(format!("a cell's text is longer than {} MiB", MAX_CELL_BYTES >> 20)));
    }
    Ok(())
}

/// The value of the attribute with this local name.
pub fn attribute<'a>(element: &'a BytesStart, name: &str) -> Option<Cow<'a, str>> {
    let found = element.attributes().with_checks(false).flatten().find(|found| found.key.local_name().as_ref() == name);
    found?.normalized_value(XmlVersion::Implicit1_0).ok()
}
