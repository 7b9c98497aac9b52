//! One page that loads nothing and runs nothing.

use quick_xml::escape::escape;

use super::{Cell, Part, Span, Specification};

const STYLE: &str = include_str!("../../assets/specification.css");

pub fn render(specification: &Specification) -> String {
    let parts = || specification.parts.iter().enumerate();
    let link = |(number, part): (usize, &Part)| match part {
        Part::Heading(level @ (2 | 3), text) => {
            format!("<a class=\"level{level}\" href=\"#part{number}\">{}</a>\n", escape(text))
        }
        _ => String::new(),
    };
    let part = |(number, part): (usize, &Part)| match part {
        Part::Heading(level, text) => format!("<h{level} id=\"part{number}\">{}</h{level}>\n", escape(text)),
        Part::Paragraph(lines) => format!("<p>{}</p>\n", cell(lines)),
        Part::Listing(text) => format!("<pre>{}</pre>\n", escape(text.trim_matches(['\r', '\n']))),
        Part::Table(titles, rows) => {
            let row = |cells: &Vec<Cell>| cells.iter().map(|own| format!("<td>{}</td>", cell(own))).collect::<String>();
            let titles: String = titles.iter().map(|title| format!("<th>{title}</th>")).collect();
            let rows: String = rows.iter().map(|cells| format!("<tr>{}</tr>\n", row(cells))).collect();
            format!("<table>\n<thead><tr>{titles}</tr></thead>\n<tbody>\n{rows}</tbody>\n</table>\n")
        }
    };
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{}: mapping specification</title>\n<style>\n{STYLE}</style>\n</head>\n\
         <body>\n<nav>\n{}</nav>\n<main>\n{}</main>\n</body>\n</html>\n",
        escape(&specification.title),
        parts().map(link).collect::<String>(),
        parts().map(part).collect::<String>(),
    )
}

fn cell(lines: &Cell) -> String {
    let span = |span: &Span| match span {
        Span::Words(text) => escape(text).into_owned(),
        Span::Code(text) => format!("<code>{}</code>", escape(text)),
    };
    lines.iter().map(|line| line.iter().map(span).collect::<String>()).collect::<Vec<_>>().join("<br>")
}
