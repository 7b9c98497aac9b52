//! Refuses text that the interchange cannot hold, while the error can still be laid at its source record.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::pen::separator_in_data;
use crate::formats::edi::address::Address;
use crate::formats::edi::charset::{self, CHARSETS};
use crate::formats::edi::{Syntax, tag_of};
use crate::formats::{Admission, Layout, RecordLayout, text};
use crate::map::{Edi, Standard};
use crate::value::{ErrorCode, Value, ValueError, quoted};

/// What a header's field says about the text after it.
#[derive(Clone, Copy, PartialEq)]
enum Says {
    Nothing,
    Charset,
    Repetition,
    Component,
    /// Nothing, and it is not parted into components.
    InIsa,
}

fn meanings(record: &RecordLayout) -> Vec<Says> {
    let meaning = |path: &str| match (tag_of(record), Address::parse(path).map(Address::parts)) {
        ("UNB", Some([1, 1, 1])) => Says::Charset,
        ("ISA", Some([11, ..])) => Says::Repetition,
        ("ISA", Some([16, ..])) => Says::Component,
        ("ISA", _) => Says::InIsa,
        _ => Says::Nothing,
    };
    record.fields.iter().map(|field| meaning(&field.path)).collect()
}

pub fn admission(standard: Standard, settings: &Edi, layout: &Arc<Layout>) -> Option<Admission> {
    let syntax = Syntax::of_settings(standard, settings).ok()?;
    let meanings: Vec<_> = layout.records.iter().map(meanings).collect();
    let identifiers = CHARSETS.iter().map(|(identifier, _)| *identifier).chain([""]);
    let encodable: Vec<_> = identifiers.map(|name| text::admission(charset::named(name, &settings.encoding))).collect();
    // A header is admitted before the segments in it. The writer checks again, so a miss costs only the record's place.
    let [charset, component, repetition] = [CHARSETS.len() as u8, syntax.component, b'\n'].map(AtomicU8::new);
    Some(Box::new(move |record, field, value| {
        let Value::Text(text) = value else { return Ok(()) };
        let refuse = |message: String| Err(ValueError::new(ErrorCode::RefusedWrite, message));
        if memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some() {
            return refuse(format!("{} holds a line end, which a segment cannot", quoted(text)));
        }
        match (meanings[record][field], text.as_bytes()) {
            (Says::Charset, _) => {
                let found = CHARSETS.iter().position(|(identifier, _)| *identifier == text.as_str());
                charset.store(found.unwrap_or(CHARSETS.len()) as u8, Relaxed);
            }
            (Says::Component, [sign]) => component.store(*sign, Relaxed),
            (Says::Repetition, [sign]) => {
                repetition.store(if sign.is_ascii_punctuation() { *sign } else { b'\n' }, Relaxed)
            }
            (Says::Nothing, bytes) if syntax.release.is_none() => {
                let signs = [syntax.element, syntax.terminator, component.load(Relaxed), repetition.load(Relaxed)];
                if let Some(sign) = bytes.iter().find(|byte| signs.contains(byte)) {
                    return refuse(separator_in_data(text, *sign));
                }
            }
            _ => {}
        }
        encodable[usize::from(charset.load(Relaxed))].iter().try_for_each(|admit| admit(record, field, value))
    }))
}
