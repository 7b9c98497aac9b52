//! A file's first messages, and each later one that shows something new.

use foldhash::HashSet;

use super::is_number;
use crate::formats::edi::address::Address;
use crate::formats::edi::envelope::Role;
use crate::formats::edi::segment::Segments;
use crate::formats::infer::SAMPLE_BYTES;
use crate::formats::text::{Position, TextInput};
use crate::formats::{ReadError, Watch};

/// Ends the search in one endless message, or where every message is new.
const MOST_BYTES: usize = 4 * SAMPLE_BYTES;

/// A segment's tag and that of the one before it, the address of a value, and whether that is a number.
type Feature = ([u32; 2], Address, bool);

#[derive(Default)]
struct Excerpt {
    text: String,
    seen: HashSet<Feature>,
    last_tag: u32,
    /// For each open envelope, where it begins in `text` and how many features had been seen before it.
    open: Vec<(usize, usize)>,
    /// Where the UNA begins that this segment follows.
    advice: Option<usize>,
}

impl Excerpt {
    fn add(&mut self, segments: &Segments, text: &str) {
        let start = self.advice.take().unwrap_or(self.text.len());
        match segments.role {
            Role::Advice => self.advice = Some(start),
            Role::Header(_) => self.open.push((start, self.seen.len())),
            _ => {}
        }
        let tags = [std::mem::replace(&mut self.last_tag, segments.code), segments.code];
        self.seen.insert((tags, Address::of(0), false));
        for cell in &segments.cells {
            self.seen.insert((tags, cell.address, is_number(&text[cell.range.clone()])));
        }
        self.text.extend([&text[segments.range.clone()], "\n"]);
        if let Role::Trailer(_) = segments.role
            && let Some((start, known)) = self.open.pop()
            && start > SAMPLE_BYTES
            && known == self.seen.len()
        {
            self.text.truncate(start);
        }
    }
}

/// Whole segments, one a line.
pub fn excerpt(mut input: TextInput, mut segments: Segments, watch: &Watch) -> Result<String, ReadError> {
    let (mut excerpt, mut at) = (Excerpt::default(), Position { offset: 0, line: 1 });
    loop {
        while segments.next(input.text(), input.is_complete(), &mut at)? {
            excerpt.add(&segments, input.text());
        }
        if input.is_complete() || excerpt.text.len() > MOST_BYTES || !watch.goes_on(0, input.bytes_read()) {
            return Ok(excerpt.text);
        }
        input.advance(std::mem::take(&mut at.offset), at.line)?;
    }
}
