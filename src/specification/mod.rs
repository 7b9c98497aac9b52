//! The mapping specification: what a map does, for a reader who does not have the editor.

mod content;
mod html;
mod markdown;
mod secrets;
mod settings;
mod sources;

use std::path::Path;

use crate::engine::{Checked, Setup, staging};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Markdown,
    Html,
}

impl Form {
    /// No other extension is taken, so that a slip cannot replace a map or its data.
    pub fn of_file(file: &Path) -> Result<Self, String> {
        match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("md" | "markdown") => Ok(Self::Markdown),
            Some("html" | "htm") => Ok(Self::Html),
            _ => Err(format!("{} must end in .md or .html", crate::map::paths::file_name(file))),
        }
    }
}

/// Text from the map, which each form must show as it is.
#[derive(Clone, Debug)]
enum Span {
    Words(String),
    Code(String),
}

/// Its lines.
type Cell = Vec<Vec<Span>>;

#[derive(Debug)]
enum Part {
    /// The level, from 1.
    Heading(usize, String),
    Paragraph(Cell),
    Listing(String),
    Table(Vec<&'static str>, Vec<Vec<Cell>>),
}

#[derive(Debug)]
pub struct Specification {
    title: String,
    parts: Vec<Part>,
}

impl Specification {
    pub fn of(checked: &Checked, setup: &Setup) -> Self {
        content::specify(checked, setup)
    }

    pub fn text(&self, form: Form) -> String {
        match form {
            Form::Markdown => markdown::render(self),
            Form::Html => html::render(self),
        }
    }

    pub fn save(&self, form: Form, file: &Path) -> Result<(), String> {
        staging::replace(file, self.text(form).as_bytes()).map_err(|failure| failure.message)
    }
}

/// All of a map's text passes through this or [`code`].
fn words(text: impl AsRef<str>) -> Span {
    Span::Words(secrets::hidden(text.as_ref()))
}

fn code(text: impl AsRef<str>) -> Span {
    Span::Code(secrets::hidden(text.as_ref().trim_matches(['\r', '\n'])))
}
