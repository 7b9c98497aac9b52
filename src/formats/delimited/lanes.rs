//! The steps of a scan that the processor's vector instructions take, for a block of 64 bytes.

use wide::u8x16;

pub const BLOCK: usize = 64;
/// Positions are stored in groups whether or not a block has that many, which saves a branch that cannot be predicted.
const GROUP: usize = 12;

pub const ROOM: usize = BLOCK + GROUP;

/// Room for the positions of one block.
pub type Room = [u32; ROOM];

/// Work that is compiled once for each set of instructions.
pub trait Scan {
    fn run(self, lanes: impl Lanes);
}

pub trait Lanes: Copy {
    /// A bit for each place of `byte` in `block`.
    fn find(self, block: &[u8; BLOCK], byte: u8) -> u64;

    /// Each bit becomes the parity of the bits up to it: of quotes, the bytes from an opening one to before its close.
    #[inline(always)]
    fn running_parity(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ (bits << shift))
    }

    /// Begins `room` with `base` plus the position of each bit.
    #[inline(always)]
    fn list(self, mut bits: u64, base: u32, room: &mut Room) {
        for group in room.as_chunks_mut::<GROUP>().0 {
            for position in group {
                *position = base + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
    }

    /// As [`list_ranks`], where each of `bits` is in `among`.
    #[inline(always)]
    fn list_members(self, bits: u64, among: u64, base: u32, room: &mut Room) {
        list_ranks::<2>(bits, among, base, room);
    }
}

/// Begins `room` with, for each of `bits`, `base` plus the number of bits of `among` below it. `USUAL` of them take
/// no branch.
#[inline(always)]
pub fn list_ranks<const USUAL: usize>(mut bits: u64, among: u64, base: u32, room: &mut Room) {
    for group in room.as_chunks_mut::<USUAL>().0 {
        for rank in group {
            *rank = base + (among & bits.wrapping_sub(1) & !bits).count_ones();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
}

/// A bit for each byte of `block` that is one of `wanted`.
#[inline(always)]
pub fn positions<const N: usize>(block: &[u8], wanted: [u8; N]) -> u64 {
    let mut bits = 0;
    for (index, lane) in block.as_chunks::<16>().0.iter().enumerate() {
        let lane = u8x16::from_array(*lane);
        let found = wanted.iter().fold(u8x16::splat(0), |found, byte| found | lane.simd_eq(u8x16::splat(*byte)));
        bits |= u64::from(found.to_bitmask()) << (16 * index);
    }
    bits
}

#[derive(Clone, Copy)]
struct Portable;

impl Lanes for Portable {
    #[inline(always)]
    fn find(self, block: &[u8; BLOCK], byte: u8) -> u64 {
        positions(block, [byte])
    }
}

/// Runs `scan` with the best instructions that the processor has for vectors of up to `bits`.
pub fn run(scan: impl Scan, bits: usize) {
    match bits {
        // SAFETY: the processor has the features.
        #[cfg(target_arch = "x86_64")]
        512.. if x86::has_avx512() => unsafe { x86::with_avx512(scan) },
        // SAFETY: likewise.
        #[cfg(target_arch = "x86_64")]
        256.. if x86::has_avx2() => unsafe { x86::with_avx2(scan) },
        _ => scan.run(Portable),
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use wide::bytemuck::cast;

    use super::{BLOCK, Lanes, Room, Scan};

    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt")
            && is_x86_feature_detected!("pclmulqdq")
    }

    pub fn has_avx512() -> bool {
        has_avx2()
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vbmi2")
    }

    #[target_feature(enable = "avx2,bmi1,popcnt,pclmulqdq")]
    pub fn with_avx2(scan: impl Scan) {
        scan.run(Avx2);
    }

    #[target_feature(enable = "avx2,bmi1,popcnt,pclmulqdq,bmi2,avx512bw,avx512vbmi2")]
    pub fn with_avx512(scan: impl Scan) {
        scan.run(Avx512);
    }

    // SAFETY, for both types: only the two functions above make one, so the processor has what their methods use.
    #[derive(Clone, Copy)]
    struct Avx2;

    #[derive(Clone, Copy)]
    struct Avx512;

    impl Lanes for Avx2 {
        #[inline(always)]
        fn find(self, block: &[u8; BLOCK], byte: u8) -> u64 {
            let [low, high]: [__m256i; 2] = cast(*block);
            unsafe {
                let wanted = _mm256_set1_epi8(byte as i8);
                let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) as u32;
                let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) as u32;
                u64::from(low) | u64::from(high) << 32
            }
        }

        #[inline(always)]
        fn running_parity(self, bits: u64) -> u64 {
            unsafe {
                _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits as i64), _mm_set1_epi8(-1))) as u64
            }
        }
    }

    /// Only for [`Avx512`].
    #[inline(always)]
    fn widened(bytes: __m128i, base: u32) -> [u32; 16] {
        cast(unsafe { _mm512_add_epi32(_mm512_cvtepu8_epi32(bytes), _mm512_set1_epi32(base as i32)) })
    }

    impl Lanes for Avx512 {
        #[inline(always)]
        fn find(self, block: &[u8; BLOCK], byte: u8) -> u64 {
            unsafe { _mm512_cmpeq_epi8_mask(cast(*block), _mm512_set1_epi8(byte as i8)) }
        }

        #[inline(always)]
        fn running_parity(self, bits: u64) -> u64 {
            Avx2.running_parity(bits)
        }

        #[inline(always)]
        fn list(self, bits: u64, base: u32, room: &mut Room) {
            let places: [u8; BLOCK] = std::array::from_fn(|place| place as u8);
            let [first, rest @ ..]: [__m128i; 4] = cast(unsafe { _mm512_maskz_compress_epi8(bits, cast(places)) });
            let [for_first, for_rest @ ..] = room.as_chunks_mut::<16>().0 else { return };
            *for_first = widened(first, base);
            if bits.count_ones() > 16 {
                for (group, packed) in for_rest.iter_mut().zip(rest) {
                    *group = widened(packed, base);
                }
            }
        }

        #[inline(always)]
        fn list_members(self, bits: u64, among: u64, base: u32, room: &mut Room) {
            self.list(unsafe { _pext_u64(bits, among) }, base, room);
        }
    }
}
