#![no_main]

use std::sync::LazyLock;

use fieldloom::map::{Format, Port};
use fieldloom_fuzz::{infer_and_read, sample_ports};

static EDIFACT: LazyLock<Vec<Port>> = LazyLock::new(|| sample_ports(|format| matches!(format, Format::Edifact(_))));
static X12: LazyLock<Vec<Port>> = LazyLock::new(|| sample_ports(|format| matches!(format, Format::X12(_))));

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    if content.starts_with(b"I") {
        infer_and_read(content, &Format::X12(Default::default()), &X12);
    } else {
        infer_and_read(content, &Format::Edifact(Default::default()), &EDIFACT);
    }
});
