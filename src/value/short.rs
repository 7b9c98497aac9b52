//! Exact numbers whose digits fit 64 bits, as nearly all do. They travel in registers, where a value must go through
//! memory, and each operation gives `None` where the general one is needed.

use std::cmp::Ordering;
use std::num::NonZeroU8;

use super::Value;
use super::number::{MAX_SCALE, scaled, units};

#[derive(Clone, Copy, Debug)]
pub struct Short {
    units: i64,
    /// 1 for an Integer, and a Decimal's scale plus 2.
    shape: NonZeroU8,
}

const POWERS_OF_TEN: [i64; 19] = {
    let (mut powers, mut at) = ([1; 19], 1);
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

impl Short {
    #[inline(always)]
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Integer(units) => Some(Self { units: *units, shape: NonZeroU8::MIN }),
            Value::Decimal(decimal) => Self::decimal(units(*decimal)?, decimal.scale()),
            _ => None,
        }
    }

    #[inline(always)]
    fn decimal(units: i64, scale: u32) -> Option<Self> {
        (scale <= MAX_SCALE).then_some(Self { units, shape: NonZeroU8::new(scale as u8 + 2)? })
    }

    #[inline(always)]
    fn scale(self) -> u32 {
        u32::from(self.shape.get().saturating_sub(2))
    }

    /// Replaces `value`, in place: a value that is moved just after it was made stalls the processor.
    #[inline(always)]
    pub fn store(self, value: &mut Value) {
        drop(std::mem::take(value));
        let made = if self.shape == NonZeroU8::MIN {
            std::mem::replace(value, Value::Integer(self.units))
        } else {
            std::mem::replace(value, Value::Decimal(scaled(self.units, self.scale())))
        };
        std::mem::forget(made);
    }

    /// Both numbers' units at the larger scale, and the shape of their sum.
    #[inline(always)]
    fn aligned(self, other: Self) -> Option<(i64, i64, NonZeroU8)> {
        if self.shape == other.shape {
            return Some((self.units, other.units, self.shape));
        }
        let scale = self.scale().max(other.scale());
        let raised = |number: Self| number.units.checked_mul(*POWERS_OF_TEN.get((scale - number.scale()) as usize)?);
        Some((raised(self)?, raised(other)?, self.shape.max(other.shape)))
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Option<Self> {
        let (a, b, shape) = self.aligned(other)?;
        Some(Self { units: a.checked_add(b)?, shape })
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Option<Self> {
        let (a, b, shape) = self.aligned(other)?;
        Some(Self { units: a.checked_sub(b)?, shape })
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Option<Self> {
        let units = self.units.checked_mul(other.units)?;
        match self.shape.max(other.shape) {
            shape @ NonZeroU8::MIN => Some(Self { units, shape }),
            _ => Self::decimal(units, self.scale() + other.scale()),
        }
    }

    #[inline(always)]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        self.aligned(other).map(|(a, b, _)| a.cmp(&b))
    }

    /// Appends the number if it has at most eight digits, and says whether it has.
    #[inline(always)]
    pub(super) fn write_to(self, out: &mut Vec<u8>) -> bool {
        let (size, places) = (self.units.unsigned_abs(), self.scale() as usize);
        if size >= 100_000_000 || places > 7 {
            return false;
        }
        if self.units < 0 {
            out.push(b'-');
        }
        let digits = eight_digits(size);
        let zeros = (digits.trailing_zeros() as usize / 8).min(7 - places);
        let mut append = |first: usize, count: usize| {
            let end = out.len() + count;
            out.extend_from_slice(&((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * first)).to_le_bytes());
            out.truncate(end);
            end
        };
        if places == 0 {
            append(zeros, 8 - zeros);
        } else {
            let point = append(zeros, 9 - zeros - places) - 1;
            append(8 - places, places);
            out[point] = b'.';
        }
        true
    }
}

/// The digits of a number below 10^8, one in each byte, the first in the lowest. Each step splits every lane in two.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let pairs = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | ((pairs - tens * 10) << 8)
}
