//! What each format provides. Its settings implement this.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::{Admission, Chooser, Inferred, Layout, ReadError, Reader, RejectsWriter, Watch, Writer, text};
use crate::map::{Item, Side};
use crate::value::spelling::DecimalMark;

/// What a format cannot do with a port's settings or schema, and the `NodePath::items` where that is.
pub type Misfit = (Vec<usize>, String);

/// What is wrong with the `encoding` and the `decimal` that formats of text have.
pub(super) fn text_problems(encoding: &str, decimal: Option<char>) -> impl Iterator<Item = String> {
    let is_bad_mark = decimal.is_some_and(|mark| DecimalMark::from_char(mark).is_none());
    text::encoding(encoding)
        .err()
        .into_iter()
        .chain(is_bad_mark.then(|| "the `decimal` mark must be '.' or ','".into()))
}

pub trait Codec {
    fn reader(&self, layout: &Arc<Layout>, path: &Path, chooser: Option<Chooser>)
    -> Result<Box<dyn Reader>, ReadError>;

    /// Under Append, `existing` is the file whose bytes go before this writer's output. It may be missing or empty.
    fn writer(&self, layout: &Arc<Layout>, existing: Option<&Path>) -> io::Result<Box<dyn Writer>>;

    /// `None` where every value fits.
    fn admission(&self, layout: &Arc<Layout>) -> Option<Admission>;

    fn rejects_writer(&self, layout: &Arc<Layout>) -> io::Result<Box<dyn RejectsWriter>>;

    /// A writer's output as text, for the preview. `None` where the output is not text.
    fn written_text(&self, bytes: &[u8]) -> Option<String>;

    fn misfits(&self, layout: &Layout, side: Side) -> Vec<Misfit>;

    /// Settings that are not at their default are the user's and hold. The rest is found from the sample.
    fn infer(&self, path: &Path, watch: &Watch) -> Result<Inferred, ReadError>;

    /// Changes records that were copied from another format, which have names and no paths, so that this format can
    /// write them. Every field keeps its name and its record; a new record may wrap them all.
    fn adapt(&self, _records: &mut Vec<Item>) {}
}
