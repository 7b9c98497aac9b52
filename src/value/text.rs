use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use wide::u8x16;

use super::{ErrorCode, Type, Value, ValueError};

/// The longest text that a cell or an expression may hold.
pub const MAX_TEXT_BYTES: usize = 256 << 20;

const INLINE_BYTES: usize = 22;

/// Immutable text. Short text lies in the value itself, and long text from a source is a slice of the input's
/// buffer, so a field that passes through is never allocated.
#[derive(Clone)]
pub struct Text(Repr);

#[derive(Clone)]
enum Repr {
    /// The first `len` bytes are UTF-8; the rest mean nothing.
    Inline {
        len: u8,
        bytes: [u8; INLINE_BYTES],
    },
    /// This and `Owned` are longer than `Inline` can be.
    Slice {
        start: u32,
        end: u32,
        buffer: Arc<String>,
    },
    Owned(Arc<str>),
}

impl Text {
    #[inline]
    pub fn new(text: &str) -> Self {
        let mut bytes = [0; INLINE_BYTES];
        match bytes.get_mut(..text.len()) {
            Some(used) => {
                used.copy_from_slice(text.as_bytes());
                Self(Repr::Inline { len: text.len() as u8, bytes })
            }
            None => Self(Repr::Owned(text.into())),
        }
    }

    /// `buffer[range]`, without an allocation.
    #[inline(always)]
    pub fn slice_of(buffer: &Arc<String>, range: Range<usize>) -> Self {
        Self::short_slice_of(buffer, range.clone()).map_or_else(|| Self::long_slice_of(buffer, range), |make| make())
    }

    /// Makes `buffer[range]`, if it is short. The caller says when, so that it is copied once, to where it stays.
    #[inline(always)]
    pub fn short_slice_of(buffer: &str, range: Range<usize>) -> Option<impl FnOnce() -> Self> {
        let len = buffer[range.clone()].len();
        // Copying a fixed size is a few instructions, where a varying size is a call.
        let bytes = buffer.as_bytes()[range.start..].first_chunk().filter(|_| len <= INLINE_BYTES)?;
        Some(move || Self(Repr::Inline { len: len as u8, bytes: *bytes }))
    }

    fn long_slice_of(buffer: &Arc<String>, range: Range<usize>) -> Self {
        match u32::try_from(range.end) {
            Ok(end) if range.len() > INLINE_BYTES => {
                Self(Repr::Slice { start: range.start as u32, end, buffer: Arc::clone(buffer) })
            }
            _ => Self::new(&buffer[range]),
        }
    }

    /// Text from bytes that [`Value::write_to`](super::Value::write_to) or a mask wrote.
    #[inline]
    pub fn from_written(bytes: &[u8]) -> Result<Self, ValueError> {
        Self::check_length(bytes.len())?;
        let text = simdutf8::basic::from_utf8(bytes).map_err(|_| ValueError::bad_argument("the text is not UTF-8"))?;
        Ok(Self::new(text))
    }

    /// Adds to the end. Text that nothing else holds grows in place, so that building it takes linear time.
    /// The caller checks the length.
    pub fn append(&mut self, more: &str) {
        let length = self.len() + more.len();
        if let Repr::Slice { start: 0, end, buffer } = &mut self.0
            && let Some(own) = Arc::get_mut(buffer).filter(|own| own.len() == *end as usize)
        {
            own.push_str(more);
            *end = length as u32;
        } else {
            *self = Self::slice_of(&Arc::new([self.as_str(), more].concat()), 0..length);
        }
    }

    /// Refuses a length past [`MAX_TEXT_BYTES`]. Call it before building text whose size a user controls.
    #[inline]
    pub fn check_length(bytes: usize) -> Result<(), ValueError> {
        if bytes > MAX_TEXT_BYTES {
            let limit = MAX_TEXT_BYTES >> 20;
            return Err(ValueError::new(ErrorCode::Overflow, format!("the text would be longer than {limit} MiB")));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            // SAFETY: each place that builds `Inline` copies its first `len` bytes from whole text.
            Repr::Inline { len, bytes } => unsafe { std::str::from_utf8_unchecked(&bytes[..usize::from(*len)]) },
            Repr::Slice { start, end, buffer } => &buffer[*start as usize..*end as usize],
            Repr::Owned(text) => text,
        }
    }

    #[inline(always)]
    pub fn write_to(&self, out: &mut Vec<u8>) {
        match &self.0 {
            Repr::Inline { len, bytes } => {
                let end = out.len() + usize::from(*len);
                out.extend_from_slice(bytes);
                out.truncate(end);
            }
            _ => out.extend_from_slice(self.as_bytes()),
        }
    }

    /// Whether the text holds one of these bytes.
    #[inline(always)]
    pub fn holds_any<const N: usize>(&self, wanted: [u8; N]) -> bool {
        let found =
            |lane: u8x16| wanted.iter().fold(u8x16::splat(0), |found, byte| found | lane.simd_eq(u8x16::splat(*byte)));
        match &self.0 {
            Repr::Inline { len, bytes } => is_any_set(lanes(bytes).map(found), *len),
            _ => {
                let bytes = self.as_bytes();
                let mut lanes = bytes.as_chunks().0.iter().chain(bytes.last_chunk());
                lanes.any(|lane| found(u8x16::from_array(*lane)).to_bitmask() != 0)
            }
        }
    }

    /// Short ASCII text in capitals or in small letters; `None` for any other.
    #[inline(always)]
    pub fn with_ascii_case(&self, is_upper: bool) -> Option<Self> {
        let Repr::Inline { len, mut bytes } = self.0 else { return None };
        (!is_any_set(lanes(&bytes), len)).then_some(())?;
        if is_upper {
            bytes.make_ascii_uppercase()
        } else {
            bytes.make_ascii_lowercase()
        }
        Some(Self(Repr::Inline { len, bytes }))
    }

    /// The first `len` of `bytes`, if they are short ASCII text and more bytes follow.
    #[inline(always)]
    pub(super) fn short_ascii(bytes: &[u8], len: u8) -> Option<Self> {
        let bytes = *bytes.first_chunk().filter(|_| usize::from(len) <= INLINE_BYTES)?;
        (!is_any_set(lanes(&bytes), len)).then_some(Self(Repr::Inline { len, bytes }))
    }

    /// Whether its bytes lie outside it, and are counted.
    #[inline(always)]
    pub(super) fn is_shared(&self) -> bool {
        !matches!(self.0, Repr::Inline { .. })
    }

    pub(super) fn detached(&self) -> Self {
        match self.0 {
            Repr::Slice { .. } => Self::new(self),
            _ => self.clone(),
        }
    }
}

/// Inline bytes as two lanes that overlap.
#[inline(always)]
fn lanes(bytes: &[u8; INLINE_BYTES]) -> [u8x16; 2] {
    [bytes.first_chunk(), bytes.last_chunk()].map(|lane| u8x16::from_array(lane.copied().unwrap_or_default()))
}

/// Whether one of the first `len` bytes of [`lanes`] has its high bit.
#[inline(always)]
fn is_any_set([first, last]: [u8x16; 2], len: u8) -> bool {
    (first.to_bitmask() | last.to_bitmask() << (INLINE_BYTES - 16)) & ((1 << len) - 1) != 0
}

/// Text that is being joined from values. Joins within a join share it like a stack.
#[derive(Debug, Default)]
pub struct Joiner {
    bytes: Vec<u8>,
}

impl Joiner {
    #[inline]
    pub fn length(&self) -> usize {
        self.bytes.len()
    }

    /// Adds to the text that began at the length `start`.
    #[inline(always)]
    pub fn push(&mut self, start: usize, value: &Value) -> Result<(), ValueError> {
        if let Value::Array(_) = value {
            return Err(ValueError::mismatch(value, Type::Text));
        }
        value.write_to(&mut self.bytes);
        Text::check_length(self.bytes.len() - start)
    }

    /// Removes the text that began at the length `start`.
    #[inline(always)]
    pub fn take_from(&mut self, start: usize) -> Text {
        let len = self.bytes.len() - start;
        self.bytes.extend_from_slice(&[0; INLINE_BYTES]);
        let joined = &self.bytes[start..];
        // Values are written as UTF-8, so only a `start` within a letter could spoil it.
        let is_whole = !(0x80..0xC0).contains(&joined[0]);
        let text = match joined.first_chunk() {
            Some(bytes) if len <= INLINE_BYTES && is_whole => Text(Repr::Inline { len: len as u8, bytes: *bytes }),
            _ => Text::from_written(&joined[..len]).unwrap_or_default(),
        };
        self.bytes.truncate(start);
        text
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::new("")
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for Text {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Repr::Inline { len, bytes }, Repr::Inline { len: other_len, bytes: other }) => {
                let ([a, b], [c, d]) = (lanes(bytes), lanes(other));
                (len == other_len) & !is_any_set([!a.simd_eq(c), !b.simd_eq(d)], *len)
            }
            _ => self.as_str() == other.as_str(),
        }
    }
}

impl Eq for Text {}

impl std::hash::Hash for Text {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}
