//! The scripts that run around the mapping of a target record or field.

use super::{Field, Item, Node, Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hook {
    OnStartMap,
    BeforeMap,
    AfterMap,
    AfterDetailMap,
    OnEndMap,
}

impl Hook {
    /// In the order in which they run.
    pub const OF_RECORD: [Self; 5] =
        [Self::OnStartMap, Self::BeforeMap, Self::AfterMap, Self::AfterDetailMap, Self::OnEndMap];
    pub const OF_FIELD: [Self; 2] = [Self::BeforeMap, Self::AfterMap];

    pub fn key(self) -> &'static str {
        match self {
            Self::OnStartMap => "on_start_map",
            Self::BeforeMap => "before_map",
            Self::AfterMap => "after_map",
            Self::AfterDetailMap => "after_detail_map",
            Self::OnEndMap => "on_end_map",
        }
    }
}

impl Record {
    pub fn script(&self, hook: Hook) -> &String {
        match hook {
            Hook::OnStartMap => &self.on_start_map,
            Hook::BeforeMap => &self.before_map,
            Hook::AfterMap => &self.after_map,
            Hook::AfterDetailMap => &self.after_detail_map,
            Hook::OnEndMap => &self.on_end_map,
        }
    }
}

impl Field {
    /// Whether one of its own scripts gives it a value.
    pub fn has_script(&self) -> bool {
        [&self.before_map, &self.value, &self.after_map].iter().any(|text| !text.trim().is_empty())
    }
}

impl<'a> Node<'a> {
    pub fn script(self, hook: Hook) -> Option<&'a String> {
        match (self, hook) {
            (Self::Record(record), _) => Some(record.script(hook)),
            (Self::Field(field), Hook::BeforeMap) => Some(&field.before_map),
            (Self::Field(field), Hook::AfterMap) => Some(&field.after_map),
            _ => None,
        }
    }
}

impl Item {
    pub fn script_mut(&mut self, hook: Hook) -> Option<&mut String> {
        match (self, hook) {
            (Self::Record(Record { on_start_map: text, .. }), Hook::OnStartMap)
            | (Self::Record(Record { after_detail_map: text, .. }), Hook::AfterDetailMap)
            | (Self::Record(Record { on_end_map: text, .. }), Hook::OnEndMap)
            | (
                Self::Record(Record { before_map: text, .. }) | Self::Field(Field { before_map: text, .. }),
                Hook::BeforeMap,
            )
            | (
                Self::Record(Record { after_map: text, .. }) | Self::Field(Field { after_map: text, .. }),
                Hook::AfterMap,
            ) => Some(text),
            _ => None,
        }
    }
}
