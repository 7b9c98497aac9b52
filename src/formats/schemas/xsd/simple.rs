//! Simple types: what a field holds.

use super::{Declarations, Part, XSD};
use crate::formats::schemas::{Leaf, SchemaError, patterns};
use crate::limits::MAX_SCHEMA_DEPTH;
use crate::value::Type;

fn built_in(name: &str) -> Leaf {
    let kind = match name {
        "decimal" => Type::Decimal,
        "float" | "double" => Type::Float,
        "boolean" => Type::Boolean,
        "date" => Type::Date,
        "time" => Type::Time,
        "dateTime" | "dateTimeStamp" => Type::DateTime,
        "int" | "long" | "short" | "byte" | "integer" => Type::Integer,
        _ if name.ends_with("Integer") || name.starts_with("unsigned") => Type::Integer,
        // Their lengths count bytes or words, not characters.
        "anyType" | "anySimpleType" | "base64Binary" | "hexBinary" | "NMTOKENS" | "IDREFS" | "ENTITIES" => {
            return Leaf::default();
        }
        _ => Type::Text,
    };
    Leaf { kind: Some(kind), ..Leaf::default() }
}

/// What a declaration's `type` or a derivation's `base` stands for.
pub enum TypeOf<'a> {
    Simple(Leaf),
    Complex(Part<'a>),
}

impl<'a> Declarations<'a> {
    /// The type that `part` names in `attribute` or defines in place.
    pub(super) fn type_of(&self, part: Part<'a>, attribute: &str, depth: usize) -> Result<TypeOf<'a>, SchemaError> {
        if depth > MAX_SCHEMA_DEPTH {
            return Err(part.error("this type is built on itself"));
        }
        let definition = match (part.get(attribute), part.child(&["simpleType", "complexType"])) {
            (Some(name), _) if part.resolve(name).0 == XSD => {
                return Ok(TypeOf::Simple(built_in(part.resolve(name).1)));
            }
            (Some(name), _) => self.find("type", part, name)?,
            (None, Some(definition)) => definition,
            (None, None) => match part.get("substitutionGroup").and_then(|heads| heads.split_whitespace().next()) {
                Some(head) => return self.type_of(self.find("element", part, head)?, attribute, depth + 1),
                None => return Ok(TypeOf::Simple(Leaf::default())),
            },
        };
        if definition.kind() == "complexType" {
            return Ok(TypeOf::Complex(definition));
        }
        // A list or a union is any text.
        let Some(restriction) = definition.child(&["restriction"]) else { return Ok(TypeOf::Simple(Leaf::default())) };
        let mut leaf = self.leaf_of(restriction, "base", depth + 1)?;
        restrict(&mut leaf, restriction);
        Ok(TypeOf::Simple(leaf))
    }

    pub(super) fn leaf_of(&self, part: Part<'a>, attribute: &str, depth: usize) -> Result<Leaf, SchemaError> {
        match self.type_of(part, attribute, depth)? {
            TypeOf::Simple(leaf) => Ok(leaf),
            TypeOf::Complex(_) => Err(part.error("a simple type is needed here")),
        }
    }
}

pub fn restrict(leaf: &mut Leaf, restriction: Part<'_>) {
    let values = |kinds: &'static [&str]| {
        restriction
            .children()
            .filter(|facet| kinds.contains(&facet.kind()))
            .filter_map(|facet| facet.node.attribute("value"))
    };
    if leaf.kind == Some(Type::Text) {
        leaf.width = values(&["length", "maxLength"]).find_map(|length| length.trim().parse().ok()).or(leaf.width);
    }
    if let Some(places) = values(&["fractionDigits"]).next() {
        leaf.rule = format!("At most {places} decimal places.");
    }
    // The patterns of one restriction are alternatives.
    let pattern = values(&["pattern"]).collect::<Vec<_>>().join("|");
    if !pattern.is_empty() {
        (leaf.rule, leaf.pattern) = (format!("Matches {pattern}"), patterns::of_xsd(&pattern));
    }
    leaf.allow_only(values(&["enumeration"]).map(String::from).collect());
}
