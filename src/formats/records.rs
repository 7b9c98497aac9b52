//! Records as a writer gets many of them.

use crate::value::Value;

/// A record's number in the layout, and how many values it has.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub record: u32,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub bounds: &'a [Bound],
    pub values: &'a [Value],
}

impl<'a> Records<'a> {
    /// The type of the next one.
    #[inline(always)]
    pub fn upcoming(&self) -> Option<usize> {
        self.bounds.first().map(|bound| bound.record as usize)
    }

    /// The values of the next one, if it is of this type.
    #[inline(always)]
    pub fn next_of(&mut self, record: usize) -> Option<&'a [Value]> {
        let (bound, bounds) = self.bounds.split_first().filter(|(bound, _)| bound.record as usize == record)?;
        let (own, values) = self.values.split_at(bound.width as usize);
        *self = Self { bounds, values };
        Some(own)
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<(usize, &'a [Value])> {
        let record = self.upcoming()?;
        Some((record, self.next_of(record)?))
    }
}
