//! Checks dictionaries, and compiles their keys and values.

use super::{Checker, Setting};
use crate::engine::plan::DictionaryPlan;
use crate::engine::schema::RecordId;
use crate::map::{Key, Map, NodePath, Owner};
use crate::script::Purpose;

impl Checker {
    pub(super) fn dictionaries(&mut self, map: &Map) {
        for (index, dictionary) in map.dictionaries.iter().enumerate() {
            let owner = Owner::Dictionary(index);
            if dictionary.name.is_empty() {
                self.error(owner.at(Key::Name), "a name is needed");
            } else if map.dictionaries[..index].iter().any(|other| other.name == dictionary.name) {
                self.error(owner.at(Key::Name), format!("another dictionary is named `{}`", dictionary.name));
            }
            let mut pairs = foldhash::HashMap::default();
            for (key, value) in &dictionary.pairs {
                if let Some(other) = pairs.insert(key, value).filter(|other| *other != value) {
                    self.error(
                        owner.at(Key::Whole),
                        format!("the key {key:?} has two values, {other:?} and {value:?}"),
                    );
                }
            }
            let record = self.address(owner.at(Key::Record)).and_then(|path| self.dictionary_record(&owner, &path));
            let source = record.and_then(|record| {
                let setting = Setting {
                    port: Some(self.plan.schema.records[record].port),
                    record: Some(record),
                    ..Setting::default()
                };
                let [key, value] = [Key::LookupKey, Key::Value]
                    .map(|key| self.compile_required(owner.at(key), Purpose::Value, setting));
                Some((record, key?, value?))
            });
            self.plan.dictionaries.push(DictionaryPlan { source });
        }
    }

    fn dictionary_record(&mut self, owner: &Owner, path: &NodePath) -> Option<RecordId> {
        let schema = &self.plan.schema;
        match schema.locate(path) {
            Some((record, None)) if schema.port_of(record).is_source() || schema.port_of(record).is_memory => {
                Some(record)
            }
            _ => {
                self.error(owner.at(Key::Record), "a dictionary reads a record of a source or of a Memory target");
                None
            }
        }
    }
}
