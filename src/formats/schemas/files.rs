//! Finds and reads the files of a schema. Nothing is ever fetched.

use std::path::{Path, PathBuf};

use super::SchemaError;
use crate::formats::text;
use crate::formats::xml::declared_encoding;

const MAX_BYTES: u64 = 64 << 20;

pub fn read(file: &Path) -> Result<String, SchemaError> {
    let about = std::fs::metadata(file).map_err(|error| SchemaError::new(file, error))?;
    if !about.is_file() {
        return Err(SchemaError::new(file, "this is not a file"));
    } else if about.len() > MAX_BYTES {
        return Err(SchemaError::new(file, "a schema file can have at most 64 MB"));
    }
    let bytes = std::fs::read(file).map_err(|error| SchemaError::new(file, error))?;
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
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.split_at_checked(2).and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend(std::iter::once(byte).chain(rest.bytes())),
            None => bytes.extend(b"%".iter().chain(part.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
