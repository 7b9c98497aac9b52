use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::{ErrorCode, ValueError};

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
    #[inline]
    pub fn slice_of(buffer: &Arc<String>, range: Range<usize>) -> Self {
        let text = &buffer[range.clone()];
        // Copying a fixed size is a few instructions, where a varying size is a call.
        match (buffer.as_bytes()[range.start..].first_chunk(), u32::try_from(range.end)) {
            (Some(bytes), _) if text.len() <= INLINE_BYTES => {
                Self(Repr::Inline { len: text.len() as u8, bytes: *bytes })
            }
            (Some(_), Ok(end)) => Self(Repr::Slice { start: range.start as u32, end, buffer: Arc::clone(buffer) }),
            _ => Self::new(text),
        }
    }

    /// Text from bytes that [`Value::write_to`](super::Value::write_to) or a mask wrote.
    #[inline]
    pub fn from_written(bytes: &[u8]) -> Result<Self, ValueError> {
        Self::check_length(bytes.len())?;
        let text = simdutf8::basic::from_utf8(bytes).map_err(|_| ValueError::bad_argument("the text is not UTF-8"))?;
        Ok(Self::new(text))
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

    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            // SAFETY: both places that build `Inline` copy its first `len` bytes from a whole `str`.
            Repr::Inline { len, bytes } => unsafe { std::str::from_utf8_unchecked(&bytes[..usize::from(*len)]) },
            Repr::Slice { start, end, buffer } => &buffer[*start as usize..*end as usize],
            Repr::Owned(text) => text,
        }
    }

    #[inline]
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

    /// Short ASCII text with its letter case changed in place; `None` for any other.
    #[inline]
    pub fn with_ascii_case(&self, change: fn(&mut str)) -> Option<Self> {
        let mut changed = self.clone();
        let Repr::Inline { len, bytes } = &mut changed.0 else { return None };
        let used = &mut bytes[..usize::from(*len)];
        used.is_ascii().then(|| std::str::from_utf8_mut(used).ok().map(change))??;
        Some(changed)
    }

    pub(super) fn detached(&self) -> Self {
        match self.0 {
            Repr::Slice { .. } => Self::new(self),
            _ => self.clone(),
        }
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
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl std::hash::Hash for Text {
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
