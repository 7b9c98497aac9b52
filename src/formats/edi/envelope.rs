//! Interchanges, groups and messages: their headers, and what their trailers must say.

use super::address::Address;
use crate::map::Standard;
use crate::value::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Interchange,
    Group,
    Message,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Interchange, Self::Group, Self::Message];

    /// The tags of its header and its trailer.
    pub fn tags(self, standard: Standard) -> (&'static str, &'static str) {
        match standard {
            Standard::Edifact => [("UNB", "UNZ"), ("UNG", "UNE"), ("UNH", "UNT")][self as usize],
            Standard::X12 => [("ISA", "IEA"), ("GS", "GE"), ("ST", "SE")][self as usize],
        }
    }

    /// Where its header has the reference that its trailer repeats.
    pub fn reference(self, standard: Standard) -> Address {
        Address::of(if standard == Standard::Edifact { [5, 5, 1] } else { [13, 6, 2] }[self as usize])
    }

    pub fn noun(self) -> &'static str {
        ["interchange", "group", "message"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The UNA.
    Advice,
    Header(Level),
    Trailer(Level),
    Data,
}

impl Role {
    #[inline]
    pub fn of(standard: Standard, tag: &str) -> Self {
        match (standard, tag.as_bytes()) {
            (Standard::Edifact, b"UNA") => Self::Advice,
            (Standard::Edifact, [b'U', b'N', _]) | (Standard::X12, [b'I', _, b'A'] | [b'G' | b'S', _]) => {
                let role = |level: Level| match level.tags(standard) {
                    (header, _) if header == tag => Some(Self::Header(level)),
                    (_, trailer) => (trailer == tag).then_some(Self::Trailer(level)),
                };
                Level::ALL.into_iter().find_map(role).unwrap_or(Self::Data)
            }
            _ => Self::Data,
        }
    }
}

#[derive(Clone)]
pub struct Envelope<T> {
    pub reference: Text,
    /// What its trailer counts.
    pub count: u64,
    pub data: T,
}

/// The envelopes that are open, each with what its user keeps about it.
#[derive(Clone)]
pub struct Envelopes<T>([Option<Envelope<T>>; 3]);

impl<T> Default for Envelopes<T> {
    fn default() -> Self {
        Self([None, None, None])
    }
}

impl<T> Envelopes<T> {
    pub fn get(&self, level: Level) -> Option<&Envelope<T>> {
        self.0[level as usize].as_ref()
    }

    /// The outermost first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Level, &Envelope<T>)> {
        Level::ALL.into_iter().filter_map(|level| Some((level, self.get(level)?)))
    }

    /// The innermost that is open, if it is at `level` or within it.
    pub fn innermost_from(&self, level: Level) -> Option<Level> {
        self.iter().next_back().map(|(open, _)| open).filter(|open| *open >= level)
    }

    /// All at `level` and within it must have been closed.
    pub fn open(&mut self, level: Level, reference: Text, data: T) {
        self.0.iter_mut().flatten().next_back().into_iter().for_each(|around| around.count += 1);
        // A message counts its own header and trailer.
        self.0[level as usize] = Some(Envelope { reference, count: if level == Level::Message { 2 } else { 0 }, data });
    }

    #[inline]
    pub fn count_segment(&mut self) {
        self.0[Level::Message as usize].iter_mut().for_each(|message| message.count += 1);
    }

    pub fn close(&mut self, level: Level) -> Option<Envelope<T>> {
        self.0[level as usize].take()
    }
}
