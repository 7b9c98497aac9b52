//! The formats, each behind one reader and one writer interface. They know values and layouts, and no script.

mod allowed;
mod batch;
pub mod cell;
mod choice;
mod codec;
pub mod database;
mod delimited;
mod dispatch;
pub mod edi;
mod excel;
pub mod fixed_width;
mod header;
pub mod implied;
pub mod infer;
pub mod json;
mod layout;
mod provenance;
mod records;
pub mod schemas;
pub mod text;
pub mod tree;
mod widen;
mod xml;

use std::io;

pub use batch::{Batch, Fault, Node};
pub use codec::{Codec, Misfit};
pub use dispatch::{
    admission, codec, format_for, open_reader, open_writer, problems, recognize, rejects_writer, written_text,
};
pub use infer::{Answer, Inferred, Question, Watch, infer, infer_watched};
pub use layout::{FieldLayout, Layout, Member, RecordLayout};
pub use provenance::{FileNames, Provenance, Spring};
pub use records::{Bound, Records};
pub use widen::{can_widen, widened};

use crate::value::{Value, ValueError};

/// Why a file cannot be read further. The engine adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("line {line}: {message}")]
    At { line: u64, message: String },
    #[error("{0}")]
    Whole(String),
}

/// Answers a record's `when`, given its number in the layout and its own values.
pub type Chooser = Box<dyn FnMut(usize, &[Value]) -> Result<bool, ValueError> + Send>;

/// Is told how many bytes of a file have been read, and says whether to go on.
pub type Lookout = std::sync::Arc<dyn Fn(u64) -> bool + Send + Sync>;

pub trait Reader: Send {
    /// Replaces the content of `batch` with the next records, and returns false at the end. The records before an
    /// error are handed over first.
    fn read(&mut self, batch: &mut Batch) -> Result<bool, ReadError>;

    /// How much of the file has been consumed, for progress.
    fn bytes_read(&self) -> u64;

    /// For a reader that may go through much of the file within one `read`, to find a field that stands late.
    fn watch_reading_ahead(&mut self, _lookout: Lookout) {}
}

/// Turns records into bytes. It gets them in document order with their final values, and never has to go back.
pub trait Writer: Send {
    /// `values` begins with the record's fields, which have passed the format's [`Admission`].
    fn write(&mut self, record: usize, values: &[Value], out: &mut Vec<u8>) -> io::Result<()>;

    /// Writes records until there are no more, or `out` has `enough` bytes.
    fn write_all(&mut self, records: &mut Records, out: &mut Vec<u8>, enough: usize) -> io::Result<()> {
        while out.len() < enough
            && let Some((record, values)) = records.next()
        {
            self.write(record, values, out)?;
        }
        Ok(())
    }

    /// Ends the document, which is valid even with no records.
    fn finish(&mut self, out: &mut dyn io::Write) -> io::Result<()>;
}

/// Refuses a value that the target cannot hold, given its record and field, while the error can still be laid at the
/// source record that caused it.
pub type Admission = Box<dyn Fn(usize, usize, &Value) -> Result<(), ValueError> + Send + Sync>;

/// Writes records as they stood in their source, as a file that the same port can read.
pub trait RejectsWriter: Send {
    /// Adds one record without its descendants. Records come in document order, each after its ancestors.
    fn keep(&mut self, batch: &Batch, node: usize, out: &mut Vec<u8>) -> io::Result<()>;

    /// Ends the file. `preamble` is that of the source's first batch, for a file that took no record.
    fn finish(&mut self, preamble: &str, out: &mut Vec<u8>) -> io::Result<()>;
}
