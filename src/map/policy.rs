//! Parser policies: named settings for reading source fields.

use serde::{Deserialize, Serialize};

use super::{Fallback, Field, Format, Item, Map, is_default};
use crate::value::Type;
use crate::value::mask::Mask;

/// What a field leaves at its default is taken from its policy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub name: String,
    /// It is the policy of each source field that names none and is not Text.
    #[serde(rename = "default", skip_serializing_if = "is_default")]
    pub is_default: bool,
    /// The masks, by a field's type.
    #[serde(skip_serializing_if = "is_default")]
    pub number: String,
    #[serde(skip_serializing_if = "is_default")]
    pub date: String,
    #[serde(skip_serializing_if = "is_default")]
    pub time: String,
    #[serde(skip_serializing_if = "is_default")]
    pub date_time: String,
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: Option<char>,
    #[serde(skip_serializing_if = "Fallback::is_null")]
    pub on_empty: Fallback,
    #[serde(skip_serializing_if = "Fallback::is_error")]
    pub on_error: Fallback,
}

impl Default for Policy {
    fn default() -> Self {
        let [name, number, date, time, date_time] = Default::default();
        let (on_empty, on_error) = (Fallback::Null, Fallback::Error);
        Self { name, is_default: false, number, date, time, date_time, decimal: None, on_empty, on_error }
    }
}

impl Policy {
    /// Each mask, with its key and a type that it reads.
    pub fn masks(&self) -> [(&'static str, Type, &String); 4] {
        [
            ("number", Type::Decimal, &self.number),
            ("date", Type::Date, &self.date),
            ("time", Type::Time, &self.time),
            ("date_time", Type::DateTime, &self.date_time),
        ]
    }

    fn apply_to(&self, field: &mut Field, format: &Format) {
        let is_named = !field.policy.is_empty();
        let kind = field.kind.map(|kind| if kind.is_number() { Type::Decimal } else { kind });
        let mask = self.masks().into_iter().find(|(_, own, mask)| Some(*own) == kind && Mask::parse(mask).is_ok());
        // A database spells its numbers and dates itself, and digits with implied decimals have no mask.
        let is_database = format.database().is_some();
        if let Some((.., mask)) =
            mask.filter(|_| field.format.is_empty() && field.implied.is_none() && (is_named || !is_database))
        {
            field.format.clone_from(mask);
        }
        let has_own_mark = match format {
            Format::Delimited(own) => own.decimal.is_some(),
            Format::FixedWidth(own) => own.decimal.is_some(),
            Format::Xml(own) => own.decimal.is_some(),
            _ => format.as_edi().is_some(),
        };
        field.decimal = self.decimal.filter(|_| !is_database && (is_named || !has_own_mark));
        if field.on_empty.is_null() {
            field.on_empty = self.on_empty.clone();
        }
        if field.on_error.is_error() {
            field.on_error = self.on_error.clone();
        }
    }
}

fn policy_of<'a>(policies: &'a [Policy], field: &Field) -> Option<&'a Policy> {
    let is_parsed = field.kind.is_some_and(|kind| kind != Type::Text);
    policies
        .iter()
        .find(|own| if field.policy.is_empty() { own.is_default && is_parsed } else { own.name == field.policy })
}

fn each_field(items: &mut [Item], change: &mut impl FnMut(&mut Field)) {
    for item in items {
        match item {
            Item::Field(field) => change(field),
            Item::Record(record) => each_field(&mut record.items, change),
        }
    }
}

impl Map {
    /// The policy that a source field is read by.
    pub fn policy_of(&self, field: &Field) -> Option<&Policy> {
        policy_of(&self.policies, field)
    }

    /// Writes each policy's settings into its fields, for a run. Such a map is not for saving.
    pub fn apply_policies(&mut self) {
        let policies = &self.policies;
        for port in self.sources.iter_mut().filter(|port| !policies.is_empty() && port.block().is_none()) {
            each_field(&mut port.records, &mut |field| {
                policy_of(policies, field).into_iter().for_each(|policy| policy.apply_to(field, &port.format))
            });
        }
    }

    /// A field that a block's Type edit reads, with its policy's settings.
    pub fn with_policy(&self, field: &Field, block: usize) -> Field {
        let mut field = field.clone();
        self.policy_of(&field).into_iter().for_each(|policy| policy.apply_to(&mut field, &Format::Block(block)));
        field
    }

    /// Calls `change` for each field of the sources that names this policy.
    pub fn each_naming(&mut self, policy: &str, mut change: impl FnMut(&mut Field)) {
        for port in self.sources.iter_mut().filter(|port| port.block().is_none()) {
            each_field(&mut port.records, &mut |field| {
                if field.policy == policy {
                    change(field);
                }
            });
        }
    }
}
