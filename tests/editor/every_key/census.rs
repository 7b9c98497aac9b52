//! Asks serde which keys and variants a map could have, and notes those that it has.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use fieldloom::map::Map;
use serde::de::value::{MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, EnumAccess, IntoDeserializer, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Error, Value};

/// A key is written `Field.width`, and a variant `Action::Stop`.
#[derive(Default)]
pub struct Census {
    /// Of every type that the map has a value of.
    pub possible: BTreeSet<String>,
    /// For each key, its value in each struct that could have it.
    values: BTreeMap<String, Vec<Value>>,
    variants: BTreeMap<String, usize>,
}

impl Census {
    pub fn of(map: &Map) -> Self {
        let saved = serde_json::to_value(Map { sources: map.declared_sources().to_vec(), ..map.clone() }).unwrap();
        let census = RefCell::default();
        Map::deserialize(Counter { value: &saved, census: &census }).unwrap();
        census.into_inner()
    }

    /// The variants that have become more, and the keys that have another value. A struct that is added or deleted
    /// does not count as changing its keys.
    pub fn changes_since<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = &'a String> {
        let is_changed = |now: &Vec<Value>, old: &Vec<Value>| now.len() == old.len() && now != old;
        let keys = self
            .values
            .iter()
            .filter(move |(key, now)| before.values.get(*key).is_some_and(|old| is_changed(now, old)));
        let variants = self.variants.iter().filter(|(name, count)| before.variants.get(*name) < Some(*count));
        keys.map(|(key, _)| key).chain(variants.map(|(name, _)| name))
    }
}

/// A value without what is nested in it, so that a change counts for one key only.
fn outline(value: &Value) -> Value {
    match value {
        Value::Array(entries) if entries.iter().any(Value::is_object) => entries.len().into(),
        Value::Object(entries) => entries.keys().map(String::as_str).collect(),
        plain => plain.clone(),
    }
}

/// Reads a map back from JSON, and keeps the names that serde announces on the way.
#[derive(Clone, Copy)]
struct Counter<'a> {
    value: &'a Value,
    census: &'a RefCell<Census>,
}

impl<'a> Counter<'a> {
    fn of_struct<V: Visitor<'a>>(self, name: &str, keys: &[&str], visitor: V) -> Result<V::Value, Error> {
        for key in keys {
            let (mut census, full) = (self.census.borrow_mut(), format!("{name}.{key}"));
            census.possible.insert(full.clone());
            census.values.entry(full).or_default().push(outline(&self.value[key]));
        }
        self.deserialize_any(visitor)
    }
}

impl<'a> Deserializer<'a> for Counter<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let inner = |value| Self { value, ..self };
        match self.value {
            Value::Array(entries) => visitor.visit_seq(SeqDeserializer::new(entries.iter().map(inner))),
            Value::Object(entries) => {
                visitor.visit_map(MapDeserializer::new(entries.iter().map(|(key, value)| (key.as_str(), inner(value)))))
            }
            plain => plain.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.of_struct(name, keys, visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let entry =
            self.value.as_object().and_then(|only| only.iter().next()).map(|(tag, value)| (tag.as_str(), value));
        let (tag, value) = entry.unwrap_or_else(|| (self.value.as_str().unwrap(), self.value));
        let full = format!("{name}::{tag}");
        self.census.borrow_mut().possible.extend(variants.iter().map(|variant| format!("{name}::{variant}")));
        *self.census.borrow_mut().variants.entry(full.clone()).or_default() += 1;
        visitor.visit_enum(Variant { tag, full, content: Self { value, ..self } })
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map identifier ignored_any
    }
}

impl<'a> IntoDeserializer<'a, Error> for Counter<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Variant<'a> {
    tag: &'a str,
    full: String,
    content: Counter<'a>,
}

impl<'a> EnumAccess<'a> for Variant<'a> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(StrDeserializer::<Error>::new(self.tag))?, self))
    }
}

impl<'a> VariantAccess<'a> for Variant<'a> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.content)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.content.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, keys: &'static [&'static str], visitor: V) -> Result<V::Value, Error> {
        self.content.of_struct(&self.full, keys, visitor)
    }
}
