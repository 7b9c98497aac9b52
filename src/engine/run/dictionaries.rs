//! `Lookup`. A dictionary is read when it is first asked.

use std::collections::hash_map::Entry;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::read::Scope;
use super::{Flow, Run};
use crate::engine::Failure;
use crate::map::{Fallback, Key, Owner};
use crate::value::{ErrorCode, Text, Value, ValueError, quoted};

pub(in crate::engine) type Entries = foldhash::HashMap<Text, Value>;

#[derive(Default)]
pub(in crate::engine) struct DictionaryState {
    pub entries: Option<Arc<Entries>>,
    /// Of a Memory target: its version, removals and rows when it was read.
    read_at: Option<(u64, u64, usize)>,
    is_being_read: bool,
}

impl DictionaryState {
    /// Its entries, once they have been read and if they cannot change.
    #[inline]
    pub(super) fn settled(&self) -> Option<&Arc<Entries>> {
        self.entries.as_ref().filter(|_| self.read_at.is_none())
    }
}

/// What one reading of a Memory target gave a dictionary.
pub(super) struct Addition {
    dictionary: usize,
    /// Where the reading went on from, and the new keys. With none, it read everything.
    since: Option<((u64, u64, usize), Vec<Text>)>,
}

impl Addition {
    pub fn take_back(self, dictionaries: &mut [DictionaryState]) {
        let state = &mut dictionaries[self.dictionary];
        match (self.since, &mut state.entries) {
            (Some((read_at, keys)), Some(entries)) => {
                let entries = Arc::make_mut(entries);
                keys.iter().for_each(|key| _ = entries.remove(key));
                state.read_at = Some(read_at);
            }
            _ => *state = DictionaryState::default(),
        }
    }
}

impl Run<'_> {
    #[inline]
    pub(super) fn lookup(&mut self, index: usize, key: &Value) -> Flow<Value> {
        let dictionary = &self.plan.map.dictionaries[index];
        let state = &self.dictionaries[index];
        if state.entries.is_none() || state.read_at.is_some() {
            self.read_dictionary(index)?;
        }
        let text = key.to_text()?;
        let (fallback, lack) = match self.dictionaries[index].entries.as_ref().and_then(|entries| entries.get(&text)) {
            _ if text.is_empty() => (&dictionary.empty, "takes no empty key"),
            Some(value) => return Ok(value.clone()),
            None => (&dictionary.missing, "has no key"),
        };
        match fallback {
            Fallback::Null => Ok(Value::Null),
            Fallback::Keep => Ok(key.clone()),
            Fallback::Value(text) => Ok(text.as_str().into()),
            Fallback::Error => {
                let key = if text.is_empty() { String::new() } else { format!(" {}", quoted(&text)) };
                Err(ValueError::new(ErrorCode::MissingKey, format!("the dictionary {} {lack}{key}", dictionary.name))
                    .into())
            }
        }
    }

    #[inline(never)]
    fn read_dictionary(&mut self, index: usize) -> Flow {
        let plan = self.plan;
        let (dictionary, place) = (&plan.map.dictionaries[index], Owner::Dictionary(index).at(Key::Whole));
        let listed =
            || dictionary.pairs.iter().map(|(key, value)| (Text::new(key), value.as_str().into())).collect::<Entries>();
        let Some((record, key, value)) = &plan.dictionaries[index].source else {
            self.dictionaries[index].entries = Some(listed().into());
            return Ok(());
        };
        let port = plan.schema.records[*record].port;
        let (info, own) = (&plan.schema.ports[port], &self.ports[port]);
        let now = info.is_memory.then(|| (own.memory.version, own.memory.removals, own.rows.len()));
        let state = &mut self.dictionaries[index];
        let known_rows = match (state.read_at, now) {
            (Some((then, ..)), Some((version, ..))) if then == version => return Ok(()),
            // Rows that were only added are read on from where it stopped.
            (Some((_, then, rows)), Some((_, removals, _))) if then == removals && info.layout.records.len() == 1 => {
                Some(rows)
            }
            _ => None,
        };
        if std::mem::replace(&mut state.is_being_read, true) {
            return Err(self.fail(Failure {
                message: format!("the dictionary {} looks itself up", dictionary.name),
                place: Some(place),
            }));
        }
        let mut since = state.read_at.filter(|_| known_rows.is_some()).map(|read_at| (read_at, Vec::new()));
        let mut entries =
            state.entries.take().filter(|_| known_rows.is_some()).map_or_else(listed, Arc::unwrap_or_clone);
        // A preview holds only a sample of the source, and a dictionary needs all of it.
        let supply = self.ports[port].source.shared();
        let sample =
            supply.is_partial().then(|| std::mem::replace(&mut self.ports[port].source, supply.whole().into()));
        self.skipped_memory_rows = known_rows;
        let result = self.scan(Scope::Port(0), *record, &mut |run, record, instance| {
            run.skipped_memory_rows = None;
            let visited = run.visited.replace(record);
            let pair = run
                .value(key)
                .and_then(|key| Ok((key.detached().to_text()?.into_owned(), run.value(value)?.detached())));
            let pair = pair.map_err(|interrupt| run.fatal(interrupt));
            run.visited = visited;
            let (key, value) = pair?;
            match entries.entry(key) {
                Entry::Vacant(entry) => {
                    since.iter_mut().for_each(|(_, keys)| keys.push(entry.key().clone()));
                    entry.insert(value);
                }
                Entry::Occupied(entry) if entry.key().is_empty() || super::groups::same_key(entry.get(), &value) => {}
                Entry::Occupied(entry) => {
                    let (key, old, new) = (quoted(entry.key()), entry.get().quoted(), value.quoted());
                    let message = format!(
                        "{}: in the dictionary {}, the key {key} has two values, {old} and {new}",
                        instance.place(),
                        dictionary.name
                    );
                    return Err(run.fail(Failure { message, place: Some(place.clone()) }));
                }
            }
            Ok(ControlFlow::Continue(()))
        });
        self.skipped_memory_rows = None;
        if info.is_memory {
            self.undo.note(Addition { dictionary: index, since });
        }
        sample.into_iter().for_each(|sample| self.ports[port].source = sample);
        self.dictionaries[index] =
            DictionaryState { entries: result.is_ok().then(|| entries.into()), read_at: now, is_being_read: false };
        result
    }
}
