//! Exact numbers whose digits fit 64 bits, as nearly all do. They travel in registers, where a value must go through
//! memory, and each operation gives `None` where the general one is needed.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::num::NonZeroU8;

use super::datetime::two_digits;
use super::number::{MAX_SCALE, scaled, units};
use super::{Out, Value};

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
        if let Value::Integer(units) = value {
            return Some(Self { units: *units, shape: NonZeroU8::MIN });
        }
        let Value::Decimal(decimal) = value else { return None };
        Some(Self { units: units(*decimal)?, shape: NonZeroU8::MIN.saturating_add(1 + decimal.scale() as u8 % 32) })
    }

    #[inline(always)]
    fn decimal(units: i64, scale: u32) -> Option<Self> {
        (scale <= MAX_SCALE).then_some(Self { units, shape: NonZeroU8::new(scale as u8 + 2)? })
    }

    #[inline(always)]
    fn scale(self) -> u32 {
        u32::from(self.shape.get().saturating_sub(2))
    }

    #[inline(always)]
    pub fn store(self, value: &mut Value) {
        if self.shape == NonZeroU8::MIN {
            value.set(|| Value::Integer(self.units));
        } else {
            value.set(|| Value::Decimal(scaled(self.units, self.scale())));
        }
    }

    /// Both numbers' units at the larger scale, and the shape of their sum.
    #[inline(always)]
    fn aligned(self, other: Self) -> Option<(i64, i64, NonZeroU8)> {
        if self.shape == other.shape {
            return Some((self.units, other.units, self.shape));
        }
        let scale = self.scale().max(other.scale());
        Some((self.raised(scale)?, other.raised(scale)?, self.shape.max(other.shape)))
    }

    #[inline(always)]
    fn raised(self, scale: u32) -> Option<i64> {
        self.units.checked_mul(*POWERS_OF_TEN.get((scale - self.scale()) as usize)?)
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
        match (self.shape, other.shape) {
            (NonZeroU8::MIN, shape) | (shape, NonZeroU8::MIN) => Some(Self { units, shape }),
            _ => Self::decimal(units, self.scale() + other.scale()),
        }
    }

    #[inline(always)]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        let (a, b, _) = self.aligned(other)?;
        Some(a.cmp(&b))
    }

    /// Of two that are equal, this one. Where they have one scale, no branch depends on their order.
    #[inline(always)]
    pub fn or_lesser(self, other: Self) -> Option<Self> {
        if self.shape == other.shape {
            return Some(Self { units: self.units.min(other.units), ..self });
        }
        Some(if other.compare(self)?.is_lt() { other } else { self })
    }

    #[inline(always)]
    pub fn or_greater(self, other: Self) -> Option<Self> {
        if self.shape == other.shape {
            return Some(Self { units: self.units.max(other.units), ..self });
        }
        Some(if other.compare(self)?.is_gt() { other } else { self })
    }

    /// Appends a value that is a number of at most eight digits, and says whether it is one.
    #[inline(always)]
    pub fn write_value(value: &Value, out: &mut impl Out) -> bool {
        if let Value::Integer(small @ 0..100) = *value {
            let ([tens, ones], has_tens) = (two_digits(small as u8), small >= 10);
            out.put(&[select_unpredictable(has_tens, tens, ones), ones], 1 + usize::from(has_tens));
            return true;
        }
        match Self::of(value) {
            Some(number) => number.write_to(out),
            None => false,
        }
    }

    /// Appends the number if it has at most eight digits, and says whether it has.
    #[inline(always)]
    fn write_to(self, out: &mut impl Out) -> bool {
        let (size, places) = (self.units.unsigned_abs(), self.scale() as usize);
        if size >= 100_000_000 || places > 7 {
            return false;
        }
        if self.units < 0 {
            out.put(b"-", 1);
        }
        // The length does not wait for the digits, so what follows can be written meanwhile.
        let at_least = (((size | 1).ilog2() as usize + 1) * 1233) >> 12;
        let length = at_least + usize::from(size as i64 >= POWERS_OF_TEN[at_least % 16]);
        let (digits, zeros) = (eight_digits(size), 8 - length.max(places + 1));
        let from = |first: usize| ((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * first)).to_le_bytes();
        out.put(&from(zeros), 8 - zeros - places);
        if places > 0 {
            out.put(b".", 1);
            out.put(&from(8 - places), places);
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
