//! The cell styles of a workbook that is being written.

use std::fmt::Write;

use indexmap::IndexSet;
use quick_xml::escape::escape;

use super::output::NAMESPACE;
use crate::value::mask::{Mask, MaskKind};

/// A style's number. The first few are the same in every workbook.
#[derive(Clone, Copy, PartialEq)]
pub struct Style(pub usize);

impl Style {
    pub const GENERAL: Self = Self(0);
    pub const HEADER: Self = Self(1);
    /// Text that stays text even when somebody edits its cell.
    pub const GUARDED: Self = Self(2);
    pub const DATE: Self = Self(3);
    pub const TIME: Self = Self(4);
    pub const DATE_TIME: Self = Self(5);
    const WHOLE: Self = Self(6);

    /// A number with this many places, up to [`MAX_PLACES`].
    pub fn with_places(places: u32) -> Self {
        if places <= MAX_PLACES { Self(Self::WHOLE.0 + places as usize) } else { Self::GENERAL }
    }
}

const MAX_PLACES: u32 = 15;
/// The numbers below this are of formats that spreadsheets have built in.
const FIRST_OWN_FORMAT: usize = 164;

/// The signs of a date's mask, longest first, each with a spreadsheet's.
const DATE_SIGNS: [(&str, &str); 13] = [
    ("month", "mmmm"),
    ("mon", "mmm"),
    ("hh24", "hh"),
    ("h24", "hh"),
    ("ffffff", "000"),
    ("fff", "000"),
    ("am/pm", "AM/PM"),
    ("yy", "yy"),
    ("m", "m"),
    ("d", "d"),
    ("h", "h"),
    ("n", "m"),
    ("s", "s"),
];
const NUMBER_SIGNS: [(&str, &str); 6] = [("0", "0"), ("#", "#"), (",", ","), (".", "."), ("%", "%"), (";", ";")];

/// The number format that shows a value as `mask` spells it.
pub fn format_code(mask: &Mask) -> String {
    let is_date = matches!(mask.kind, MaskKind::Date(_));
    let signs = if is_date { &DATE_SIGNS[..] } else { &NUMBER_SIGNS[..] };
    let (mut code, mut rest, mut in_quotes, mut is_escaped) = (String::new(), mask.as_str(), false, false);
    while let Some(letter) = rest.chars().next() {
        let is_literal = std::mem::take(&mut is_escaped) || (in_quotes && letter != '"');
        let begins = |sign: &str| rest.get(..sign.len()).is_some_and(|start| start.eq_ignore_ascii_case(sign));
        let sign = signs.iter().find(|(sign, _)| !is_literal && begins(sign));
        match (sign, letter) {
            (Some((_, theirs)), _) => code.push_str(theirs),
            (_, '"') if !is_literal => in_quotes = !in_quotes,
            (_, '\\') if !is_literal => is_escaped = true,
            // These mean themselves, and the point before a second's fraction must stand bare.
            (_, ':' | '.') if is_date => code.push(letter),
            _ if letter.is_control() => {}
            _ => code.extend(['\\', letter]),
        }
        rest = &rest[sign.map_or(letter.len_utf8(), |(sign, _)| sign.len())..];
    }
    code
}

/// The number formats of the styles from [`Style::DATE`] on.
pub struct Styles(IndexSet<String>);

impl Default for Styles {
    fn default() -> Self {
        let fixed = ["yyyy\\-mm\\-dd", "hh:mm:ss", "yyyy\\-mm\\-dd\\ hh:mm:ss", "0"].map(String::from);
        Self(
            fixed
                .into_iter()
                .chain((1..=MAX_PLACES).map(|places| format!("0.{}", "0".repeat(places as usize))))
                .collect(),
        )
    }
}

impl Styles {
    pub fn with_code(&mut self, code: String) -> Style {
        Style(Style::DATE.0 + self.0.insert_full(code).0)
    }

    pub fn to_xml(&self) -> String {
        let (mut formats, mut styles, count) = (String::new(), String::new(), self.0.len());
        let plain = r#"fillId="0" borderId="0""#;
        for (id, code) in (FIRST_OWN_FORMAT..).zip(&self.0) {
            _ = write!(formats, r#"<numFmt numFmtId="{id}" formatCode="{}"/>"#, escape(code));
            _ = write!(styles, r#"<xf numFmtId="{id}" fontId="0" {plain} xfId="0" applyNumberFormat="1"/>"#);
        }
        let font = r#"<sz val="11"/><name val="Calibri"/><family val="2"/>"#;
        format!(
            r#"<styleSheet xmlns="{NAMESPACE}"><numFmts count="{count}">{formats}</numFmts>
<fonts count="2"><font>{font}</font><font><b/>{font}</font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" {plain}/></cellStyleXfs>
<cellXfs count="{}"><xf numFmtId="0" fontId="0" {plain} xfId="0"/>
<xf numFmtId="0" fontId="1" {plain} xfId="0" applyFont="1"/>
<xf numFmtId="0" fontId="0" {plain} xfId="0" quotePrefix="1"/>{styles}</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"#,
            Style::DATE.0 + count
        )
    }
}
