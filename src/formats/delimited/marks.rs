//! Tells which bytes of a block part cells, as a bit for each.

use super::lanes::{BLOCK, Lanes};
use super::scan::Dialect;

#[derive(Clone, Copy, Default)]
pub struct Marks {
    /// Delimiters and line ends outside quotes.
    pub separators: u64,
    pub line_ends: u64,
    /// The second of each doubled quote.
    pub pairs: u64,
}

/// What the last byte of a block tells the next block, each as bit 0.
#[derive(Clone, Copy)]
struct Carry {
    inside: u64,
    separator: u64,
    closing: u64,
}

pub struct Marker<'a> {
    dialect: Dialect,
    delimiter: String,
    bytes: &'a [u8],
    from: usize,
    carry: Carry,
}

/// A block's quotes, and what follows from them.
#[derive(Clone, Copy)]
struct Quotes {
    all: u64,
    /// From each opening quote to before its close.
    inside: u64,
}

impl Quotes {
    #[inline(always)]
    fn after_closing(self, carry: Carry) -> u64 {
        (self.all & !self.inside) << 1 | carry.closing
    }

    /// Those that would open a cell, and do not stand at its start.
    #[inline(always)]
    fn doubtful(self, separators: u64, carry: Carry) -> u64 {
        self.all & self.inside & !(separators << 1 | carry.separator | self.after_closing(carry))
    }

    /// Text after a closing quote, and line ends in quotes.
    #[inline(always)]
    fn oddities(self, separators: u64, line_ends: u64, carry: Carry) -> u64 {
        (self.after_closing(carry) & !separators & !self.all) | (line_ends & self.inside)
    }
}

fn each_bit(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        bit
    })
}

impl<'a> Marker<'a> {
    /// For the rows of `bytes[from..]`.
    pub fn new(dialect: Dialect, bytes: &'a [u8], from: usize) -> Self {
        let carry = Carry { inside: 0, separator: 1, closing: 0 };
        Self { dialect, delimiter: dialect.delimiter.into(), bytes, from, carry }
    }

    pub fn is_inside_quotes(&self) -> bool {
        self.carry.inside == 1
    }

    /// Marks the blocks that begin at `base`, and returns the number of their separators.
    #[inline(always)]
    pub fn mark(
        &mut self,
        blocks: &[[u8; BLOCK]],
        base: usize,
        marks: &mut [Marks],
        oddities: &mut Vec<u32>,
        lanes: impl Lanes,
    ) -> u32 {
        let (quote, last_byte) = (self.dialect.quote, self.delimiter.bytes().last().unwrap_or_default());
        let (is_long, mut carry, mut count) = (self.delimiter.len() > 1, self.carry, 0);
        for (index, (block, marks)) in blocks.iter().zip(marks).enumerate() {
            let line_ends = lanes.find(block, b'\n') | lanes.find(block, b'\r');
            let (delimiters, all) = (lanes.find(block, last_byte), lanes.find(block, quote));
            let mut quotes = Quotes { all, inside: lanes.running_parity(all) ^ carry.inside.wrapping_neg() };
            let mut separators = delimiters | line_ends;
            if quotes.doubtful(separators, carry) | quotes.oddities(separators, line_ends, carry) | u64::from(is_long)
                != 0
            {
                self.carry = carry;
                if is_long {
                    separators = self.whole_delimiters(delimiters, base + index * BLOCK) | line_ends;
                }
                quotes = self.settle(quotes, (separators, line_ends), base + index * BLOCK, oddities);
            }
            let (outside, pairs) = (!quotes.inside, quotes.after_closing(carry) & quotes.all);
            *marks = Marks { separators: separators & outside, line_ends: line_ends & outside, pairs };
            count += (separators & outside).count_ones();
            carry = Carry {
                inside: quotes.inside >> 63,
                separator: separators >> 63,
                closing: (quotes.all & outside) >> 63,
            };
        }
        self.carry = carry;
        count
    }

    #[cold]
    #[inline(never)]
    fn whole_delimiters(&self, last_bytes: u64, base: usize) -> u64 {
        let whole = each_bit(last_bytes).filter(|bit| self.bytes[..=base + bit].ends_with(self.delimiter.as_bytes()));
        whole.fold(0, |bits, bit| bits | 1 << bit)
    }

    /// A quote opens a cell only at its start, or after nothing but spaces. Any other is plain text.
    #[cold]
    #[inline(never)]
    fn settle(
        &self,
        mut quotes: Quotes,
        (separators, line_ends): (u64, u64),
        base: usize,
        odd: &mut Vec<u32>,
    ) -> Quotes {
        let mut after_spaces = 0;
        while let Some(at) = each_bit(quotes.doubtful(separators, self.carry) & !after_spaces).next() {
            let (bit, before) = (1_u64 << at, &self.bytes[self.from..base + at]);
            let before = &before[..before.iter().rposition(|byte| *byte != b' ').map_or(0, |last| last + 1)];
            if matches!(before, [] | [.., b'\n' | b'\r']) || before.ends_with(self.delimiter.as_bytes()) {
                after_spaces |= bit;
            } else {
                quotes = Quotes { all: quotes.all ^ bit, inside: quotes.inside ^ bit.wrapping_neg() };
            }
        }
        let oddities = quotes.oddities(separators, line_ends, self.carry) | after_spaces;
        odd.extend(each_bit(oddities).map(|bit| (base + bit) as u32));
        quotes
    }
}
