//! Colours the text of a data file, a line at a time. It never fails, since the file may be cut off or malformed.

use egui::Color32;

use crate::editor::theme::Colors;
use crate::formats::edi::Syntax;
use crate::map::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Plain,
    Punctuation,
    /// A key or an element's name.
    Name,
    Attribute,
    Quoted,
    /// A number, `true`, `false` or `null`.
    Literal,
    /// A cell of this column.
    Cell(usize),
}

impl Ink {
    pub fn color(self, colors: &Colors) -> Color32 {
        match self {
            Self::Plain => colors.text,
            Self::Punctuation => colors.faint,
            Self::Name => colors.accent,
            Self::Attribute => colors.violet,
            Self::Quoted => colors.string,
            Self::Literal => colors.amber,
            Self::Cell(column) => {
                let cycle = [colors.text, colors.accent, colors.string, colors.violet, colors.amber];
                cycle[column % cycle.len()]
            }
        }
    }
}

/// A format's syntax, and where in it the next piece of text starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scanner {
    Plain,
    Delimited {
        delimiter: char,
        quote: char,
        column: usize,
    },
    Json,
    /// In this element of a segment, whose tag is the first.
    Edi {
        syntax: Syntax,
        element: usize,
    },
    XmlText,
    XmlName,
    XmlAttributes,
    /// Inside a quoted cell, which may span lines.
    QuotedCell {
        delimiter: char,
        quote: char,
        column: usize,
    },
    /// Inside an attribute's value.
    XmlValue(char),
    /// Inside a comment or the like, until `end`.
    XmlUntil {
        end: &'static str,
        ink: Ink,
    },
}

const XML_SECTIONS: [(&str, &str, Ink); 4] = [
    ("<!--", "-->", Ink::Punctuation),
    ("<![CDATA[", "]]>", Ink::Plain),
    ("<?", "?>", Ink::Punctuation),
    ("<!", ">", Ink::Punctuation),
];

impl Scanner {
    pub fn of(format: &Format) -> Self {
        match format {
            Format::Delimited(settings) => {
                Self::Delimited { delimiter: settings.delimiter.unwrap_or(','), quote: settings.quote, column: 0 }
            }
            Format::Json(_) | Format::JsonLines(_) => Self::Json,
            Format::Xml(_) => Self::XmlText,
            _ if let Some((standard, settings)) = format.as_edi() => Self::Edi {
                syntax: Syntax::of_settings(standard, settings).unwrap_or(Syntax::usual(standard)),
                element: 0,
            },
            _ => Self::Plain,
        }
    }

    /// Hands over the pieces of a line, and ends up where the next line starts.
    pub fn line(&mut self, mut rest: &str, mut piece: impl FnMut(&str, Ink)) {
        while let Some(first) = rest.chars().next() {
            let (length, ink) = self.next(rest, first);
            piece(&rest[..length], ink);
            rest = &rest[length..];
        }
        match self {
            Self::Delimited { column, .. } => *column = 0,
            Self::Edi { syntax, element } if syntax.terminator == b'\n' => *element = 0,
            _ => {}
        }
    }

    /// The length and ink of the piece that starts `text`, whose first character is `first`.
    fn next(&mut self, text: &str, first: char) -> (usize, Ink) {
        let one = first.len_utf8();
        let until = |ends: &[char]| text[one..].find(ends).map_or(text.len(), |at| one + at);
        let (length, ink, next) = match *self {
            Self::Plain => (text.len(), Ink::Plain, *self),
            Self::Delimited { delimiter, quote, column } => match first {
                _ if first == delimiter => {
                    (one, Ink::Punctuation, Self::Delimited { delimiter, quote, column: column + 1 })
                }
                _ if first == quote => (one, Ink::Punctuation, Self::QuotedCell { delimiter, quote, column }),
                _ => (until(&[delimiter]), Ink::Cell(column), *self),
            },
            Self::QuotedCell { delimiter, quote, column } if first == quote => {
                (one, Ink::Punctuation, Self::Delimited { delimiter, quote, column })
            }
            Self::QuotedCell { quote, column, .. } => (until(&[quote]), Ink::Cell(column), *self),
            Self::Edi { syntax, element } => edi_piece(text, first, syntax, element),
            Self::Json if first == '"' => {
                let length = json_string_length(text);
                (length, if text[length..].trim_start().starts_with(':') { Ink::Name } else { Ink::Quoted }, *self)
            }
            Self::Json if "{}[],:".contains(first) => (one, Ink::Punctuation, *self),
            Self::Json => (until(&['{', '}', '[', ']', ',', ':', '"']), Ink::Literal, *self),
            Self::XmlText => match XML_SECTIONS.into_iter().find(|(start, ..)| text.starts_with(start)) {
                Some((start, end, ink)) => (start.len(), ink, Self::XmlUntil { end, ink }),
                None if first == '<' => (one, Ink::Punctuation, Self::XmlName),
                None => (until(&['<']), Ink::Plain, *self),
            },
            Self::XmlName | Self::XmlAttributes if first == '>' => (one, Ink::Punctuation, Self::XmlText),
            Self::XmlName | Self::XmlAttributes if "/= \t".contains(first) => (one, Ink::Punctuation, *self),
            Self::XmlName => (until(&[' ', '\t', '/', '>']), Ink::Name, Self::XmlAttributes),
            Self::XmlAttributes if "\"'".contains(first) => (one, Ink::Quoted, Self::XmlValue(first)),
            Self::XmlAttributes => (until(&['=', ' ', '>']), Ink::Attribute, *self),
            Self::XmlValue(quote) if first == quote => (one, Ink::Quoted, Self::XmlAttributes),
            Self::XmlValue(quote) => (until(&[quote]), Ink::Quoted, *self),
            Self::XmlUntil { end, ink } => {
                text.find(end).map_or((text.len(), ink, *self), |at| (at + end.len(), ink, Self::XmlText))
            }
        };
        *self = next;
        (length, ink)
    }
}

fn edi_piece(text: &str, first: char, syntax: Syntax, element: usize) -> (usize, Ink, Scanner) {
    let is_opening = element == 0 && (text.starts_with("UNA") || text.starts_with("ISA"));
    // A line does not come with its end, which may be the terminator.
    let announced = is_opening.then(|| Syntax::announced(&format!("{}\n", &text[..text.floor_char_boundary(200)])));
    let (syntax, opening) = announced.flatten().unwrap_or((syntax, 0));
    let at = |element: usize| Scanner::Edi { syntax, element };
    let is_sign = |letter: char| syntax.signs().any(|sign| char::from(sign) == letter);
    match u8::try_from(first).ok().filter(|_| is_sign(first)) {
        None if opening > 0 && first == 'U' => (opening.min(text.len()), Ink::Punctuation, at(0)),
        None => {
            let ink = if element == 0 { Ink::Name } else { [Ink::Quoted, Ink::Plain][element % 2] };
            (text.find(is_sign).unwrap_or(text.len()), ink, at(element))
        }
        Some(sign) if sign == syntax.terminator => (1, Ink::Punctuation, at(0)),
        Some(sign) if sign == syntax.element => (1, Ink::Punctuation, at(element + 1)),
        sign if sign == syntax.release => (text.ceil_char_boundary(2), Ink::Literal, at(element)),
        Some(_) => (1, Ink::Punctuation, at(element)),
    }
}

/// With its quotes. One that is not closed takes the rest of `text`.
fn json_string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let closes = |byte: u8| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    };
    text.bytes().position(closes).map_or(text.len(), |at| at + 1)
}

#[cfg(test)]
mod tests {
    use super::Ink::*;
    use super::*;

    /// The pieces that are not punctuation. Together, all pieces must give the text back.
    fn inks(mut scanner: Scanner, text: &str) -> Vec<(String, Ink)> {
        let mut pieces = Vec::new();
        text.lines().for_each(|line| scanner.line(line, |piece, ink| pieces.push((piece.to_owned(), ink))));
        assert_eq!(pieces.iter().map(|(piece, _)| piece.as_str()).collect::<String>(), text.replace('\n', ""));
        pieces.retain(|(_, ink)| *ink != Punctuation);
        pieces
    }

    #[test]
    fn each_format_has_its_inks_across_lines() {
        let cases: [(_, _, &[_]); 4] = [
            (
                Scanner::of(&Format::Edifact(Default::default())),
                "UNA=*.! ~\nFTX*é=b*!~c~UNS",
                &[("FTX", Name), ("é", Plain), ("b", Plain), ("!~", Literal), ("c", Quoted), ("UNS", Name)],
            ),
            (
                Scanner::of(&Format::default()),
                "é,\"a,\nb\",5\"\nx",
                &[("é", Cell(0)), ("a,", Cell(1)), ("b", Cell(1)), ("5\"", Cell(2)), ("x", Cell(0))],
            ),
            (
                Scanner::Json,
                r#"{"a\"":"b:\\","n":[-1.5],"cut"#,
                &[(r#""a\"""#, Name), (r#""b:\\""#, Quoted), (r#""n""#, Name), ("-1.5", Literal), ("\"cut", Quoted)],
            ),
            (
                Scanner::XmlText,
                "<!-- <x>\n--><a k='>'>é</a>",
                &[
                    ("a", Name),
                    ("k", Attribute),
                    ("'", Quoted),
                    (">", Quoted),
                    ("'", Quoted),
                    ("é", Plain),
                    ("a", Name),
                ],
            ),
        ];
        for (scanner, text, wanted) in cases {
            let wanted: Vec<_> = wanted.iter().map(|(piece, ink)| (piece.to_string(), *ink)).collect();
            assert_eq!(inks(scanner, text), wanted);
        }
    }
}
