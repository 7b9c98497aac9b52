#![no_main]

use std::sync::LazyLock;

use fieldloom::map::{FixedWidth, Format, Port, WidthUnit};
use fieldloom_fuzz::{infer_and_read, sample_ports};

static PORTS: LazyLock<Vec<Port>> = LazyLock::new(|| sample_ports(Format::has_padding));

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let (encoding, unit) = [
        ("", WidthUnit::Characters),
        ("", WidthUnit::Bytes),
        ("windows-1252", WidthUnit::Bytes),
        ("shift_jis", WidthUnit::Bytes),
    ][content.len() % 4];
    let format = FixedWidth { encoding: encoding.into(), unit, ..FixedWidth::default() };
    infer_and_read(content, &Format::FixedWidth(format), &PORTS);
});
