//! Basic's named constants. A variable, field or function of the same name comes first.

use crate::value::Value;

const TEXTS: [(&str, &str); 10] = [
    ("vbCrLf", "\r\n"),
    ("vbNewLine", "\r\n"),
    ("vbCr", "\r"),
    ("vbLf", "\n"),
    ("vbTab", "\t"),
    ("vbBack", "\u{8}"),
    ("vbFormFeed", "\u{C}"),
    ("vbVerticalTab", "\u{B}"),
    ("vbNullChar", "\0"),
    ("vbNullString", ""),
];

const NUMBERS: [(&str, i64); 9] = [
    ("vbBinaryCompare", 0),
    ("vbTextCompare", 1),
    ("vbSunday", 1),
    ("vbMonday", 2),
    ("vbTuesday", 3),
    ("vbWednesday", 4),
    ("vbThursday", 5),
    ("vbFriday", 6),
    ("vbSaturday", 7),
];

pub(super) fn constants() -> impl Iterator<Item = (&'static str, Value)> {
    let texts = TEXTS.into_iter().map(|(name, text)| (name, Value::from(text)));
    texts.chain(NUMBERS.map(|(name, number)| (name, Value::Integer(number))))
}
