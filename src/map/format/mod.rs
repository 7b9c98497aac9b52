//! Each format's settings, and what it can do.

mod database;
mod delimited;
mod edi;
mod excel;
mod fixed_width;
mod json;
mod xml;

use serde::{Deserialize, Serialize};

pub use database::*;
pub use delimited::*;
pub use edi::*;
pub use excel::*;
pub use fixed_width::*;
pub use json::*;
pub use xml::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Delimited(Delimited),
    FixedWidth(FixedWidth),
    Json(Json),
    JsonLines(JsonLines),
    Xml(Xml),
    Excel(Excel),
    Edifact(Edifact),
    X12(X12),
    Database(Database),
    /// An intermediate target with no file, which `OutputRecordSet` walks.
    Memory,
    /// An output of the block with this number. It is never saved.
    #[serde(skip)]
    Block(usize),
}

impl Default for Format {
    fn default() -> Self {
        Self::Delimited(Delimited::default())
    }
}

/// What a format allows. The editor offers, and `check` accepts, only the events and actions that fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub has_file: bool,
    /// More output can follow what a file already holds.
    pub append: bool,
    /// Update, Delete and Upsert, beside Insert.
    pub operations: bool,
    pub commands: bool,
    /// It nests records with no need of tags.
    pub trees: bool,
    /// It keeps several top-level records apart with no need of tags.
    pub tables: bool,
}

impl Format {
    /// A short name for badges and messages.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Delimited(_) => "CSV",
            Self::FixedWidth(_) => "Fixed width",
            Self::Json(_) => "JSON",
            Self::JsonLines(_) => "JSON Lines",
            Self::Xml(_) => "XML",
            Self::Excel(_) => "Excel",
            Self::Edifact(_) => "EDIFACT",
            Self::X12(_) => "X12",
            Self::Database(_) => "Database",
            Self::Memory => "Memory",
            Self::Block(_) => "Block",
        }
    }

    pub fn capabilities(&self) -> Capabilities {
        let is_lines = matches!(self, Self::Delimited(_) | Self::FixedWidth(_) | Self::JsonLines(_));
        let trees = matches!(self, Self::Block(_) | Self::Json(_) | Self::JsonLines(_) | Self::Xml(_) | Self::Memory);
        let is_database = self.database().is_some();
        let tables = trees || is_database || matches!(self, Self::Excel(_));
        Capabilities {
            has_file: !matches!(self, Self::Block(_) | Self::Database(_)) && !self.is_memory(),
            append: is_database || is_lines || self.as_edi().is_some(),
            operations: is_database,
            commands: is_database,
            trees,
            tables,
        }
    }

    /// Whether paths and tags mean the same in both formats.
    pub fn is_laid_out_like(&self, other: &Self) -> bool {
        let is_json = |format: &Self| matches!(format, Self::Json(_) | Self::JsonLines(_));
        std::mem::discriminant(self) == std::mem::discriminant(other) || is_json(self) && is_json(other)
    }

    /// Takes from `source` the settings that a copy of it needs.
    pub fn with_names_of(mut self, source: &Self) -> Self {
        if let (Self::Xml(own), Self::Xml(source)) = (&mut self, source)
            && own.namespaces.is_empty()
        {
            own.namespaces.clone_from(&source.namespaces);
            own.keep_order |= source.keep_order;
        }
        match (self, source) {
            (Self::Delimited(own), Self::Delimited(source)) if own.null.is_empty() => {
                Self::Delimited(Delimited { null: source.null.clone(), ..own })
            }
            // Both standards use the extension `.edi`.
            (Self::Edifact(Dialect(settings)), Self::X12(_)) => Self::X12(Dialect(settings)),
            (own, _) => own,
        }
    }

    /// `None` where the file names its own.
    pub fn encoding_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Delimited(settings) => Some(&mut settings.encoding),
            Self::FixedWidth(settings) => Some(&mut settings.encoding),
            Self::Json(settings) => Some(&mut settings.encoding),
            Self::JsonLines(settings) => Some(&mut settings.encoding),
            Self::Xml(settings) => Some(&mut settings.encoding),
            Self::Edifact(Dialect(settings)) | Self::X12(Dialect(settings)) => Some(&mut settings.encoding),
            Self::Excel(_) | Self::Database(_) | Self::Memory | Self::Block(_) => None,
        }
    }

    /// Whether a target's records come out as they were written, whatever their order in the schema.
    pub fn keeps_written_order(&self) -> bool {
        matches!(self, Self::Xml(settings) if settings.keep_order)
    }

    pub fn database(&self) -> Option<&Database> {
        if let Self::Database(settings) = self { Some(settings) } else { None }
    }

    pub fn is_memory(&self) -> bool {
        *self == Self::Memory
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LineEnd {
    #[default]
    Lf,
    #[serde(alias = "Crlf")]
    CrLf,
}

impl LineEnd {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::CrLf => "\r\n",
        }
    }
}
