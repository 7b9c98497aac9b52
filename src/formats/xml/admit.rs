//! What an XML target refuses.

use std::sync::Arc;

use super::scan::{Scanner, Token};
use super::syntax::{forbidden_character, write_namespace};
use super::window::Window;
use crate::formats::{Admission, Layout, text};
use crate::map::Xml;
use crate::value::{ErrorCode, Value, ValueError, quoted};

pub fn admission(settings: &Xml, layout: &Arc<Layout>) -> Admission {
    let (layout, repertoire, mut around) = (Arc::clone(layout), text::admission(&settings.encoding), b"<raw".to_vec());
    settings.namespaces.iter().for_each(|(prefix, namespace)| write_namespace(prefix, namespace, &mut around));
    let around = String::from_utf8_lossy(&around).into_owned();
    Box::new(move |record, field, value| {
        let Value::Text(text) = value else { return Ok(()) };
        let refuse = |cause: String| Err(ValueError::new(ErrorCode::BadValue, format!("{} {cause}", quoted(text))));
        if let Some(letter) = forbidden_character(text) {
            return refuse(format!("holds the character U+{:04X}, which XML cannot hold", u32::from(letter)));
        }
        if !layout.records[record].fields[field].raw {
            return Ok(());
        }
        if let Err(cause) = check_fragment(&around, text) {
            return refuse(format!("is not well-formed XML, which a `raw` field must be: {cause}"));
        }
        // A reference cannot stand for a character in a name or in CDATA.
        repertoire.as_ref().map_or(Ok(()), |repertoire| repertoire(record, field, value))
    })
}

fn check_fragment(start_tag: &str, fragment: &str) -> Result<(), String> {
    let document = format!("{start_tag}>{fragment}</raw>");
    let (length, mut scanner) = (document.len() as u64, Scanner::new(Window::of(document)));
    loop {
        match scanner.next(false) {
            Ok(Token::Other) if scanner.source().to_ascii_lowercase().split_whitespace().next() == Some("<?xml") => {
                return Err("it holds an XML declaration".into());
            }
            Ok(Token::Text) if !scanner.source().starts_with('<') && scanner.source().contains("]]>") => {
                return Err("in text, ]]> is written as ]]&gt;".into());
            }
            Ok(Token::Other) if is_bad_comment(scanner.source()) => return Err("a comment holds --".into()),
            Ok(_) if scanner.depth() > 0 => {}
            Ok(_) if scanner.position() == length => return Ok(()),
            Ok(_) => return Err("it closes an element that it did not open".into()),
            // Its place would count the tag that was put around the fragment.
            Err(error) => return Err(error.to_string().split_once(": ").unwrap_or_default().1.into()),
        }
    }
}

fn is_bad_comment(token: &str) -> bool {
    token.strip_prefix("<!--").is_some_and(|rest| rest.find("--") != rest.len().checked_sub(3))
}
