//! Finds and reads the files of a schema. Nothing is ever fetched.

use std::path::{Path, PathBuf};

use super::SchemaError;
use crate::formats::text;
use crate::formats::xml::declared_encoding;
use crate::limits::{MAX_SCHEMA_BYTES, MAX_SCHEMA_PARTS};

pub fn read(file: &Path) -> Result<String, SchemaError> {
    let about = std::fs::metadata(file).map_err(|error| SchemaError::new(file, error))?;
    if !about.is_file() {
        return Err(SchemaError::new(file, "this is not a file"));
    } else if about.len() > MAX_SCHEMA_BYTES {
        return Err(SchemaError::new(file, format!("a schema file can have at most {} MiB", MAX_SCHEMA_BYTES >> 20)));
    }
    let bytes = std::fs::read(file).map_err(|error| SchemaError::new(file, error))?;
    // Each tag or list entry takes some hundred bytes once it is parsed.
    if memchr::memchr2_iter(b'<', b',', &bytes).nth(MAX_SCHEMA_PARTS).is_some() {
        return Err(SchemaError::new(file, format!("a schema file can have at most {MAX_SCHEMA_PARTS} parts")));
    }
    let encoding = declared_encoding(file).map_err(|error| SchemaError::new(file, error))?;
    match text::encoding(encoding).map_err(|error| SchemaError::new(file, error))?.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(SchemaError::new(file, format!("this is not {} text", encoding.name()))),
    }
}

/// The local file that `location` means in the file `from`. For an address on a network, that is a file of the same
/// name beside `from`.
pub fn locate(from: &Path, location: &str) -> PathBuf {
    let location = unescaped(location.trim()).replace('\\', "/");
    let is_remote = location.starts_with("//") || location.find(':').is_some_and(|colon| colon > 1);
    let local = if is_remote { location.rsplit(['/', ':']).next().unwrap_or_default() } else { &location };
    identity(&from.with_file_name("").join(local))
}

/// One path for a file, however it was reached.
pub fn identity(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.into())
}

/// `text` with each `%20` and its like as the byte that it stands for.
pub fn unescaped(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
