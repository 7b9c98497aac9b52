//! Schema files, each read into one [`Outline`] from which a port takes the items that it uses.

mod edi;
mod files;
mod grow;
mod json_schema;
mod model;
mod naming;
mod outline;
mod patterns;
mod steps;
mod xsd;

use std::path::Path;

pub use outline::{Content, Leaf, Member, Outline, Route};
pub use steps::{local_name, path_of, steps_of};

use crate::map::{Format, Port, SchemaFile, Side};

/// Why a schema file cannot be used. It names the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(String);

impl SchemaError {
    fn new(file: &Path, cause: impl std::fmt::Display) -> Self {
        Self(format!("{}: {cause}", file.display()))
    }
}

/// Whether `file` is a schema, and not a sample of data.
pub fn is_schema(file: &Path) -> bool {
    match file.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "xsd" => true,
        Some(extension) if extension == "json" => json_schema::is_schema(file),
        Some(extension) if extension == "xml" => edi::is_staedi(file),
        _ => false,
    }
}

/// Reads a schema and the local files that it names. An empty `root` stands for the likeliest one.
pub fn open(file: &Path, side: Side, root: &str) -> Result<Outline, SchemaError> {
    let text = files::read(file)?;
    match text.trim_start().chars().next() {
        Some('<') if edi::is_definition(&text) => edi::outline(file, &text, side, root),
        Some('<') => xsd::outline(file, text, side, root),
        Some('{') => json_schema::outline(file, &text, side, root),
        _ => Err(SchemaError::new(file, "this is neither an XSD nor a JSON Schema")),
    }
}

impl Outline {
    /// Gives `port` its format, its `schema` and its first records: those that every document has. `file` is the
    /// schema's file as the map names it.
    pub fn start(&self, port: Port, file: String) -> Port {
        let is_lines = matches!((&port.format, &self.format), (Format::JsonLines(_), Format::Json(_)));
        let keeps_settings = is_lines || port.format.label() == self.format.label();
        let format = match (port.format, &self.format) {
            (Format::Xml(own), Format::Xml(wanted)) => {
                Format::Xml(crate::map::Xml { namespaces: wanted.namespaces.clone(), ..own })
            }
            (own, _) if keeps_settings => own,
            _ => self.format.clone(),
        };
        let schema = Some(SchemaFile { file, root: self.root.clone() });
        let mut port = Port { format, schema, records: Vec::new(), ..port };
        self.begin(&mut port);
        if let (true, Some(crate::map::Item::Record(line))) = (is_lines, port.records.first_mut()) {
            line.repeats = true;
        }
        port
    }
}

/// The position of `wanted` among `roots`, or of the first.
fn choose_root(file: &Path, roots: &[String], wanted: &str) -> Result<usize, SchemaError> {
    match roots.iter().position(|root| wanted.is_empty() || root == wanted) {
        Some(index) => Ok(index),
        None if roots.is_empty() => Err(SchemaError::new(file, "the schema declares nothing that a document can be")),
        None => {
            let nearest = roots.iter().take(10).map(String::as_str).collect::<Vec<_>>().join(", ");
            Err(SchemaError::new(file, format!("the schema has no root `{wanted}`; it has {nearest}")))
        }
    }
}
