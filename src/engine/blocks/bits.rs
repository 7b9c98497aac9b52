/// A set of records of one port, by ordinal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::engine) struct Bits(Vec<u64>);

impl Bits {
    #[inline]
    pub fn insert(&mut self, ordinal: u64) {
        let word = (ordinal / 64) as usize;
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (ordinal % 64);
    }

    #[inline]
    pub fn contains(&self, ordinal: u64) -> bool {
        self.word((ordinal / 64) as usize) >> (ordinal % 64) & 1 == 1
    }

    #[inline]
    fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    /// The ordinal after its last.
    pub fn end(&self) -> u64 {
        self.0.last().map_or(0, |last| self.0.len() as u64 * 64 - u64::from(last.leading_zeros()))
    }

    /// Adds those of `other`, and says how many were new.
    pub fn absorb(&mut self, other: &Self) -> u64 {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        let add =
            |(own, other): (&mut u64, &u64)| u64::from((!std::mem::replace(own, *own | other) & other).count_ones());
        self.0.iter_mut().zip(&other.0).map(add).sum()
    }
}
