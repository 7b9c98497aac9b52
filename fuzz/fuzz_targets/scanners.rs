//! Delimited text, JSON and XML. The first byte tells which.

#![no_main]

use std::sync::LazyLock;

use fieldloom::map::{Format, Port};
use fieldloom_fuzz::{infer_and_read, sample_ports};

static FORMATS: LazyLock<[(Format, Vec<Port>); 4]> = LazyLock::new(|| {
    let (json, lines) = (Format::Json(Default::default()), Format::JsonLines(Default::default()));
    [Format::Xml(Default::default()), json, lines, Format::default()].map(|format| {
        let ports = sample_ports(|other| other.label() == format.label());
        (format, ports)
    })
});

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let (format, ports) = match content {
        [b'<', ..] => &FORMATS[0],
        [b'{', b'"', ..] => &FORMATS[2],
        [b'[' | b'{', ..] => &FORMATS[1],
        _ => &FORMATS[3],
    };
    infer_and_read(content, format, ports);
});
