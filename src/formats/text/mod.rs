//! Bytes to text and back, for every format that is text.

mod input;
mod output;
mod stream;

use encoding_rs::{Encoding, UTF_8};

pub use input::TextInput;
pub use output::{TextOutput, admission, decoded};
pub use stream::{Pause, Position, Scanner, StreamReader};

use crate::value::quoted;

/// The encoding that a port's `encoding` setting names.
pub fn encoding(setting: &str) -> Result<&'static Encoding, String> {
    if setting.is_empty() {
        return Ok(UTF_8);
    }
    Encoding::for_label_no_replacement(setting.as_bytes()).ok_or_else(|| {
        format!("{} is not an encoding such as utf-8, utf-16, windows-1252 or shift_jis", quoted(setting))
    })
}

/// The number of line ends in `text`, where CR, LF and CR LF are each one.
pub fn count_line_ends(text: &str) -> u64 {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\r', b'\n', bytes).filter(|at| !bytes[*at..].starts_with(b"\r\n")).count() as u64
}
