//! The characters that part segments, elements, repetitions and components.

use crate::map::{Edi, Standard};
use crate::value::quoted;
use crate::value::spelling::DecimalMark;

/// All are ASCII. A terminator of `\n` stands for any line end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Syntax {
    pub element: u8,
    pub component: u8,
    pub repetition: Option<u8>,
    pub release: Option<u8>,
    pub terminator: u8,
    /// With none, a point and a comma are both decimal marks.
    pub decimal: Option<DecimalMark>,
}

pub const ISA_ELEMENTS: usize = 16;
/// Far more than an ISA takes, however it is wrapped or padded.
const LONGEST_ISA: usize = 512;

impl Syntax {
    pub fn usual(standard: Standard) -> Self {
        let edifact = Self {
            element: b'+',
            component: b':',
            repetition: Some(b'*'),
            release: Some(b'?'),
            terminator: b'\'',
            decimal: None,
        };
        match standard {
            Standard::Edifact => edifact,
            Standard::X12 => Self::of_x12(b'*', b'>', Some(b'^'), b'~'),
        }
    }

    fn of_x12(element: u8, component: u8, repetition: Option<u8>, terminator: u8) -> Self {
        Self { element, component, repetition, release: None, terminator, decimal: Some(DecimalMark::Point) }
    }

    pub fn of_settings(standard: Standard, settings: &Edi) -> Result<Self, String> {
        let given = settings.separators.as_bytes();
        let syntax = match (standard, given) {
            (_, []) => return Ok(Self::usual(standard)),
            (Standard::Edifact, _) => given.try_into().ok().and_then(Self::of_advice),
            (Standard::X12, &[element, component, terminator]) => {
                Self::of_x12(element, component, None, terminator).checked()
            }
            (Standard::X12, &[element, component, repetition, terminator]) => {
                Self::of_x12(element, component, Some(repetition), terminator).checked()
            }
            (Standard::X12, _) => None,
        };
        syntax.ok_or_else(|| {
            let wanted = match standard {
                Standard::Edifact => "the six different signs of a UNA, such as \":+.? '\"",
                Standard::X12 => "different signs for elements, components, repetitions and segments, such as \"*>^~\"",
            };
            format!("`separators` must be {wanted}, not {}", quoted(&settings.separators))
        })
    }

    /// From the six characters after `UNA`.
    fn of_advice([component, element, decimal, release, repetition, terminator]: [u8; 6]) -> Option<Self> {
        let used = |sign: u8| (sign != b' ').then_some(sign);
        let decimal = Some(DecimalMark::from_char(decimal.into())?);
        Self { element, component, repetition: used(repetition), release: used(release), terminator, decimal }.checked()
    }

    pub fn advice(&self) -> [u8; 9] {
        let decimal = self.decimal.unwrap_or_default().as_char() as u8;
        let [release, repetition] = [self.release, self.repetition].map(|sign| sign.unwrap_or(b' '));
        [b'U', b'N', b'A', self.component, self.element, decimal, release, repetition, self.terminator]
    }

    pub fn signs(&self) -> impl Iterator<Item = u8> + use<> {
        [Some(self.element), Some(self.component), self.repetition, self.release, Some(self.terminator)]
            .into_iter()
            .flatten()
    }

    pub(super) fn checked(mut self) -> Option<Self> {
        if self.terminator == b'\r' {
            self.terminator = b'\n';
        }
        let is_sign = |sign: u8| sign.is_ascii() && !sign.is_ascii_alphanumeric() && !matches!(sign, b' ' | b'\r');
        let is_sound = |sign: u8| is_sign(sign) && self.signs().filter(|other| *other == sign).count() == 1;
        (self.signs().all(is_sound) && self.signs().all(|sign| sign != b'\n' || sign == self.terminator))
            .then_some(self)
    }

    /// What the UNA or ISA at the start of `text` announces, and its length with its terminator. `None` also where
    /// `text` ends within it.
    pub fn announced(text: &str) -> Option<(Self, usize)> {
        let bytes = text.as_bytes();
        if let Some(advice) = bytes.strip_prefix(b"UNA") {
            return Some((Self::of_advice(*advice.first_chunk()?)?, 9));
        }
        // Some senders break their lines every 80 characters, wherever that falls.
        let mut unwrapped =
            bytes.iter().take(LONGEST_ISA).enumerate().filter(|(_, byte)| !matches!(byte, b'\r' | b'\n'));
        let element = *unwrapped.nth(3).filter(|_| text.starts_with("ISA"))?.1;
        let mut elements = vec![Vec::new()];
        while elements.len() < ISA_ELEMENTS {
            match *unwrapped.next()?.1 {
                byte if byte == element => elements.push(Vec::new()),
                byte => elements.last_mut()?.push(byte),
            }
        }
        let (at, component) = unwrapped.next()?;
        let repetition = isa_repetition(&elements[10], &elements[11]);
        Some((Self::of_x12(element, *component, repetition, *bytes.get(at + 1)?).checked()?, at + 2))
    }
}

/// Before version 00402, ISA11 is a code and nothing repeats.
pub fn has_x12_repetitions(version: &[u8]) -> bool {
    version >= b"00402".as_slice()
}

pub fn isa_repetition(isa11: &[u8], version: &[u8]) -> Option<u8> {
    match isa11 {
        [sign] if has_x12_repetitions(version) && !sign.is_ascii_alphanumeric() && *sign != b' ' => Some(*sign),
        _ => None,
    }
}
