use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use wide::u8x16;

use super::{ErrorCode, Out, Type, Value, ValueError};

/// The longest text that a cell or an expression may hold.
pub const MAX_TEXT_BYTES: usize = 256 << 20;

const INLINE_BYTES: usize = 22;

/// Immutable text. Short text lies in the value itself, and long text from a source is a slice of the input's
/// buffer, so a field that passes through is never allocated.
#[derive(Clone)]
pub struct Text(Repr);

#[derive(Clone)]
#[repr(u8)]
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
    pub fn slice_of(buffer: &Arc<String>, range: Range<usize>) -> Self {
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
    #[inline(always)]
    pub fn check_length(bytes: usize) -> Result<(), ValueError> {
        if bytes > MAX_TEXT_BYTES {
            std::hint::cold_path();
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
    pub fn write_to(&self, out: &mut impl Out) {
        match &self.0 {
            Repr::Inline { len, bytes } => out.put(bytes, usize::from(*len)),
            _ => out.with_vec(|out| out.extend_from_slice(self.as_bytes())),
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        matches!(self.0, Repr::Inline { len: 0, .. }) || (self.is_shared() && self.as_str().is_empty())
    }

    /// Whether it is short, and `find`, which gives a mask of 16 bytes, finds none of its bytes.
    #[inline(always)]
    pub fn is_short_without(&self, find: impl Fn(u8x16) -> u8x16) -> bool {
        let Repr::Inline { len, bytes } = &self.0 else { return false };
        let [first, last] = lanes(bytes);
        let first = find(first).to_bitmask();
        // Most text lies within the first lane.
        match FIRST_BITS.get(usize::from(*len)) {
            Some(used) => first & u32::from(*used) == 0,
            None => first == 0 && find(last).to_bitmask() & ((1 << (usize::from(*len) + 16 - INLINE_BYTES)) - 1) == 0,
        }
    }

    /// Whether `find`, which gives a mask of 16 bytes, finds one of the text's.
    #[inline(always)]
    pub fn holds(&self, find: impl Fn(u8x16) -> u8x16) -> bool {
        match &self.0 {
            Repr::Inline { len, bytes } => is_any_set(lanes(bytes).map(find), *len),
            _ => {
                let bytes = self.as_bytes();
                let mut lanes = bytes.as_chunks().0.iter().chain(bytes.last_chunk());
                lanes.any(|lane| find(u8x16::from_array(*lane)).to_bitmask() != 0)
            }
        }
    }

    /// Appends the text between two `quote`s.
    #[inline(always)]
    pub fn write_between(&self, quote: u8, out: &mut impl Out) {
        out.put(&[quote], 1);
        self.write_to(out);
        out.put(&[quote], 1);
    }

    /// Text of up to 15 bytes as a key.
    #[inline(always)]
    pub fn packed(&self) -> Option<Packed> {
        let Repr::Inline { len: len @ ..16, bytes } = &self.0 else { return None };
        // No UTF-8 text holds 0xFF, so the filling tells the length.
        const FILLING: [[u8; 16]; 2] = [[0; 16], [0xFF; 16]];
        let filling = FILLING.as_flattened()[16 - usize::from(*len)..].first_chunk()?;
        Some(Packed(wide::bytemuck::cast(lanes(bytes)[0] | u8x16::from_array(*filling))))
    }

    /// Appends the text in capitals or in small letters.
    #[inline(always)]
    fn write_recased(&self, is_upper: bool, out: &mut Vec<u8>) {
        if let Repr::Inline { len, bytes } = &self.0
            && !is_any_set(lanes(bytes), *len)
        {
            let [first, last] = lanes(bytes).map(|lane| {
                let letter = lane - u8x16::splat(if is_upper { b'a' } else { b'A' });
                (lane ^ (letter.min(u8x16::splat(25)).simd_eq(letter) & u8x16::splat(0x20))).to_array()
            });
            return out.append_with(|room: &mut [u8; INLINE_BYTES]| {
                room[INLINE_BYTES - 16..].copy_from_slice(&last);
                room[..16].copy_from_slice(&first);
                usize::from(*len)
            });
        }
        self.write_recased_fully(is_upper, out);
    }

    #[inline(never)]
    fn write_recased_fully(&self, is_upper: bool, out: &mut Vec<u8>) {
        out.extend_from_slice(if is_upper { self.to_uppercase() } else { self.to_lowercase() }.as_bytes());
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

    /// A copy that keeps no input buffer alive.
    pub fn detached(&self) -> Self {
        match self.0 {
            Repr::Slice { .. } => Self::new(self),
            _ => self.clone(),
        }
    }
}

impl Value {
    /// Gives a Null the text of `buffer[range]`, if that is short and the buffer goes on after it.
    #[inline(always)]
    pub fn fill_with_short(&mut self, buffer: &str, range: Range<usize>) -> Option<()> {
        self.fill_with_start_of(
            buffer.as_bytes().get(range.start..range.start + INLINE_BYTES + 1)?,
            range.end.wrapping_sub(range.start),
        )
    }

    /// `window` is a part of some text, and perhaps NULs after it.
    #[inline(always)]
    fn fill_with_start_of(&mut self, window: &[u8], len: usize) -> Option<()> {
        let (window, begins_letter) = (window.first_chunk::<{ INLINE_BYTES + 1 }>()?, |byte: u8| byte as i8 >= -0x40);
        (begins_letter(*window.get(len)?) && begins_letter(window[0])).then_some(())?;
        self.fill_null(|| Self::Text(Text(Repr::Inline { len: len as u8, bytes: [0; INLINE_BYTES] })));
        // Copying a fixed size is a few instructions, and only this way does it not go through the stack.
        if let Self::Text(Text(Repr::Inline { bytes, .. })) = self {
            bytes.copy_from_slice(&window[..INLINE_BYTES]);
        }
        Some(())
    }
}

/// Short text in 16 bytes that are equal where the text is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Packed([u32; 4]);

impl std::hash::Hash for Packed {
    #[inline(always)]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u128(wide::bytemuck::cast(self.0));
    }
}

/// For each length up to 16, as many bits.
const FIRST_BITS: [u16; 17] = {
    let (mut bits, mut length) = ([0; 17], 1);
    while length < bits.len() {
        bits[length] = bits[length - 1] << 1 | 1;
        length += 1;
    }
    bits
};

/// Inline bytes as two lanes that overlap.
#[inline(always)]
fn lanes(bytes: &[u8; INLINE_BYTES]) -> [u8x16; 2] {
    let lane = |start: usize| u8x16::from_array(bytes[start..start + 16].as_chunks().0[0]);
    [lane(0), lane(INLINE_BYTES - 16)]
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
    /// One that shares no cache line with what other threads read.
    pub fn roomy() -> Self {
        Self { bytes: Vec::with_capacity(1024) }
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.bytes.len()
    }

    /// Adds to the text that began at the length `start`.
    #[inline(always)]
    pub fn push(&mut self, start: usize, value: &Value) -> Result<(), ValueError> {
        if let Value::Text(text) = value {
            text.write_to(&mut self.bytes);
        } else if value.is_shared() {
            return Err(ValueError::mismatch(value, Type::Text));
        } else {
            value.write_to(&mut self.bytes);
        }
        Text::check_length(self.bytes.len() - start)
    }

    /// As [`Self::push`], in capitals or in small letters.
    #[inline(always)]
    pub fn push_recased(&mut self, start: usize, value: &Value, is_upper: bool) -> Result<(), ValueError> {
        match value {
            Value::Text(text) => text.write_recased(is_upper, &mut self.bytes),
            _ => value.to_text()?.write_recased_fully(is_upper, &mut self.bytes),
        }
        Text::check_length(self.bytes.len() - start)
    }

    /// Moves the text that began at the length `start` to `out`.
    #[inline(always)]
    pub fn take_into(&mut self, start: usize, out: &mut Value) {
        let len = self.bytes.len() - start;
        self.bytes.extend_from_slice(&[0; INLINE_BYTES + 1]);
        out.set(|| Value::Null);
        if out.fill_with_start_of(&self.bytes[start..], len).is_none() {
            *out = Value::Text(Text::from_written(&self.bytes[start..][..len]).unwrap_or_default());
        }
        self.bytes.truncate(start);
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
