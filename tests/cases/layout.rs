//! Documents in a form that compares equal whatever their layout.

use std::path::Path;

use crate::Verdict;

pub fn without_layout(name: &str, text: &str) -> Verdict<String> {
    Ok(match Path::new(name).extension().and_then(|extension| extension.to_str()) {
        Some("json") => json(text)?,
        Some("jsonl") => text.lines().map(json).collect::<Verdict<Vec<_>>>()?.join("\n\n"),
        Some("xml") => xml(roxmltree::Document::parse(text)?.root()),
        Some("edi") => text.replace('\n', ""),
        _ => text.into(),
    })
}

/// One token a line, which keeps the order of keys and each number's digits.
fn json(text: &str) -> Verdict<String> {
    serde_json::from_str::<serde::de::IgnoredAny>(text)?;
    static TOKEN: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r#""(?:[^"\\]|\\.)*"|[\w.+-]+|\S"#).unwrap());
    let tokens = TOKEN.find_iter(text).map(|token| match serde_json::from_str::<String>(token.as_str()) {
        Ok(text) => format!("{text:?}"),
        Err(_) => token.as_str().into(),
    });
    Ok(tokens.collect::<Vec<_>>().join("\n"))
}

/// Names carry their namespace in place of a prefix, attributes are sorted and text is trimmed.
fn xml(node: roxmltree::Node) -> String {
    let inside: String = node.children().map(xml).collect();
    if node.is_element() {
        let name = node.tag_name();
        let mut attributes: Vec<_> = node.attributes().map(|it| (it.namespace(), it.name(), it.value())).collect();
        attributes.sort();
        return format!("<{name:?} {attributes:?}>\n{inside}</{name:?}>\n");
    }
    node.text().map(str::trim).filter(|text| node.is_text() && !text.is_empty()).map_or(inside, |it| format!("{it}\n"))
}
