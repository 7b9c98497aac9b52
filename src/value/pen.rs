//! Appending bytes a few at a time.

/// Where bytes are appended.
pub trait Out {
    /// Appends as many bytes as `fill` says that it has put in its room. A fixed size takes a few instructions, where a
    /// varying size takes a call.
    fn append_with<const ROOM: usize>(&mut self, fill: impl FnOnce(&mut [u8; ROOM]) -> usize);

    /// Appends the first `count` of `bytes`.
    fn put<const ROOM: usize>(&mut self, bytes: &[u8; ROOM], count: usize);

    /// For whatever is long or uncommon.
    fn with_vec<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T;
}

impl Out for Vec<u8> {
    #[inline(always)]
    fn append_with<const ROOM: usize>(&mut self, fill: impl FnOnce(&mut [u8; ROOM]) -> usize) {
        Pen::new(self).append_with(fill);
    }

    #[inline(always)]
    fn put<const ROOM: usize>(&mut self, bytes: &[u8; ROOM], count: usize) {
        Pen::new(self).put(bytes, count);
    }

    #[inline(always)]
    fn with_vec<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        write(self)
    }
}

/// A buffer's end, kept in registers. A `Vec` must store its length and load it again around every byte that is written.
pub struct Pen<'a> {
    buffer: &'a mut Vec<u8>,
    /// After the last byte that was written, and after the buffer's capacity.
    at: *mut u8,
    end: *mut u8,
}

impl<'a> Pen<'a> {
    #[inline(always)]
    pub fn new(buffer: &'a mut Vec<u8>) -> Self {
        let (at, end) = Self::bounds(buffer);
        Self { buffer, at, end }
    }

    #[inline(always)]
    fn bounds(buffer: &mut Vec<u8>) -> (*mut u8, *mut u8) {
        let start = buffer.as_mut_ptr();
        (start.wrapping_add(buffer.len()), start.wrapping_add(buffer.capacity()))
    }

    /// Of all that the buffer holds.
    #[inline(always)]
    pub fn length(&self) -> usize {
        self.at.addr() - self.buffer.as_ptr().addr()
    }

    #[inline(always)]
    fn room<const ROOM: usize>(&mut self) -> *mut [u8; ROOM] {
        if self.at.addr() + ROOM > self.end.addr() {
            std::hint::cold_path();
            self.with_vec(|buffer| buffer.reserve(ROOM));
        }
        self.at.cast()
    }

    #[inline(always)]
    fn settle(&mut self) {
        let length = self.length();
        // SAFETY: `at` lies within the capacity, and has passed only bytes that were written.
        unsafe { self.buffer.set_len(length) };
    }
}

impl Out for Pen<'_> {
    #[inline(always)]
    fn append_with<const ROOM: usize>(&mut self, fill: impl FnOnce(&mut [u8; ROOM]) -> usize) {
        let room = self.room();
        // SAFETY: the room lies within the capacity, and is written before it is lent.
        let count = fill(unsafe {
            room.write([0; ROOM]);
            &mut *room
        });
        self.at = self.at.wrapping_add(count.min(ROOM));
    }

    #[inline(always)]
    fn put<const ROOM: usize>(&mut self, bytes: &[u8; ROOM], count: usize) {
        // SAFETY: the room lies within the capacity.
        unsafe { self.room::<ROOM>().copy_from_nonoverlapping(bytes, 1) };
        assert!(count <= ROOM);
        self.at = self.at.wrapping_add(count);
    }

    #[inline(always)]
    fn with_vec<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        /// Finds the end again even after a panic, since the buffer may have moved.
        struct Lent<'p, 'a>(&'p mut Pen<'a>);

        impl Drop for Lent<'_, '_> {
            #[inline(always)]
            fn drop(&mut self) {
                (self.0.at, self.0.end) = Pen::bounds(self.0.buffer);
            }
        }
        self.settle();
        let lent = Lent(self);
        write(lent.0.buffer)
    }
}

impl Drop for Pen<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.settle();
    }
}
