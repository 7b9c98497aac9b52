//! The place of a value in its segment.

use std::fmt;

const MAX_INDEX: u64 = 999;

/// An element, its repetition and its component, each from 1, packed so that addresses sort in the file's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(u64);

impl Address {
    const REPETITION: u64 = 1 << 21;
    const ELEMENT: u64 = 1 << 42;

    pub const fn new(element: u64, repetition: u64, component: u64) -> Self {
        Self(element * Self::ELEMENT + repetition * Self::REPETITION + component)
    }

    /// The element's first component, which is the element itself where it has no others.
    pub const fn of(element: u64) -> Self {
        Self::new(element, 1, 1)
    }

    /// `3`, `2.1` or `1[2].1`.
    pub fn parse(path: &str) -> Option<Self> {
        let (element, component) = path.split_once('.').unwrap_or((path, "1"));
        let (element, repetition) =
            element.strip_suffix(']').map_or(Some((element, "1")), |rest| rest.split_once('['))?;
        let index = |digits: &str| digits.trim().parse().ok().filter(|index| (1..=MAX_INDEX).contains(index));
        Some(Self::new(index(element)?, index(repetition)?, index(component)?))
    }

    pub fn parts(self) -> [u64; 3] {
        [self.0 / Self::ELEMENT, self.0 % Self::ELEMENT / Self::REPETITION, self.0 % Self::REPETITION]
    }

    #[inline]
    pub fn next_element(self) -> Self {
        Self((self.0 | (Self::ELEMENT - 1)) + 1 + Self::of(0).0)
    }

    #[inline]
    pub fn next_repetition(self) -> Self {
        Self((self.0 | (Self::REPETITION - 1)) + 2)
    }

    #[inline]
    pub fn next_component(self) -> Self {
        Self(self.0 + 1)
    }

    pub fn has_path(self) -> bool {
        self.parts().iter().all(|index| *index <= MAX_INDEX)
    }
}

/// As a path. The alternate form gives the first component too.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [element, repetition, component] = self.parts();
        write!(f, "{element}")?;
        if repetition > 1 {
            write!(f, "[{repetition}]")?;
        }
        if component > 1 || f.alternate() { write!(f, ".{component}") } else { Ok(()) }
    }
}
