//! CommonMark with GitHub's tables.

use super::{Cell, Part, Span, Specification};

pub fn render(specification: &Specification) -> String {
    let part = |part: &Part| match part {
        Part::Heading(level, text) => format!("{} {}\n", "#".repeat(*level), escaped(&text.replace(['\r', '\n'], " "))),
        Part::Paragraph(lines) => cell(lines, "  \n", false) + "\n",
        Part::Listing(text) => {
            let fence = "`".repeat(longest_run(text).max(2) + 1);
            format!("{fence}text\n{}\n{fence}\n", text.trim_matches(['\r', '\n']))
        }
        Part::Table(titles, rows) => {
            let row = |cells: &Vec<Cell>| cells.iter().map(|lines| cell(lines, "<br>", true)).collect::<Vec<_>>();
            let rows = rows.iter().map(|cells| format!("| {} |\n", row(cells).join(" | ")));
            format!("| {} |\n|{}\n{}", titles.join(" | "), "---|".repeat(titles.len()), rows.collect::<String>())
        }
    };
    specification.parts.iter().map(part).collect::<Vec<_>>().join("\n")
}

fn cell(lines: &Cell, line_break: &str, in_table: bool) -> String {
    let span = |span: &Span| {
        let (Span::Words(text) | Span::Code(text)) = span;
        let lines = text.split(['\r', '\n']).filter(|line| !line.is_empty()).enumerate();
        let line = |(number, line): (usize, &str)| match span {
            Span::Words(_) => escaped(if number == 0 { line } else { line.trim_start() }),
            Span::Code(_) => code(line, in_table),
        };
        lines.map(line).collect::<Vec<_>>().join(line_break)
    };
    let line = |spans: &Vec<Span>| spans.iter().map(span).collect::<String>().trim().to_owned();
    lines.iter().map(line).collect::<Vec<_>>().join(line_break)
}

fn longest_run(text: &str) -> usize {
    text.split(|letter| letter != '`').map(str::len).max().unwrap_or_default()
}

fn code(text: &str, in_table: bool) -> String {
    // Renderers disagree on whether `\\|` ends a cell, so such text is not set as code.
    if in_table && text.contains("\\|") {
        return escaped(text);
    }
    let (fence, text) = ("`".repeat(longest_run(text) + 1), if in_table { &text.replace('|', "\\|") } else { text });
    let pad = if text.starts_with(['`', ' ']) || text.ends_with('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    for (at, letter) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
        let is_markup = match letter {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '$' | '@' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            '-' | '+' | '=' => before.trim_start().is_empty(),
            ':' => after.starts_with("//"),
            '.' | ')' => {
                before.ends_with("www")
                    || !before.is_empty() && before.trim_start().bytes().all(|byte| byte.is_ascii_digit())
            }
            _ => false,
        };
        out.extend(is_markup.then_some('\\').into_iter().chain([letter]));
    }
    out
}
