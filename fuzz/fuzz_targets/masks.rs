//! The first line is a mask, and the rest a value as people type it.

#![no_main]

use fieldloom::value::mask::Mask;
use fieldloom::value::spelling::{self, DecimalMark};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (mask, text) = input.split_once('\n').unwrap_or((input, "-1234.5"));
    let spelled = [spelling::number(text), spelling::temporal(text), Ok(text.into())];
    let Ok(mask) = Mask::parse(mask) else { return };
    for mark in [DecimalMark::Point, DecimalMark::Comma] {
        for value in spelled.iter().cloned().chain([mask.read(text, mark)]).flatten() {
            let mut written = Vec::new();
            mask.admit(value).iter().for_each(|value| mask.write(value, mark, &mut written));
            drop(mask.read(str::from_utf8(&written).expect("a mask writes text"), mark));
        }
    }
});
