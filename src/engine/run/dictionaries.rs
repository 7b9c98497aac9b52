//! `Lookup`. A dictionary is read when it is first asked.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::read::Scope;
use super::{Entries, Flow, Run};
use crate::engine::Failure;
use crate::engine::plan::{Script, Site, Subject};
use crate::map::{Dictionary, Fallback, Key, Owner};
use crate::value::{ErrorCode, Text, Value, ValueError, quoted};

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
    pub fn settled(&self) -> Option<&Arc<Entries>> {
        self.entries.as_ref().filter(|_| self.read_at.is_none())
    }

    /// The value of a site that is a `Lookup`, if it is at hand.
    #[inline(always)]
    pub(super) fn peek<'v>(states: &'v [Self], site: &Site, argument: &Value) -> Option<&'v Value> {
        match (site, argument) {
            (Site::Call { subject: Subject::Dictionary(index), .. }, Value::Text(key)) if !key.is_empty() => {
                states[*index].settled()?.get(key)
            }
            _ => None,
        }
    }
}

pub(super) fn look_up(dictionary: &Dictionary, entries: &Entries, key: &Value) -> Result<Value, ValueError> {
    let text = key.to_text()?;
    let (fallback, lack) = match entries.get(&text) {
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
            Err(ValueError::new(ErrorCode::MissingKey, format!("the dictionary {} {lack}{key}", dictionary.name)))
        }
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
                keys.iter().for_each(|key| entries.remove(key));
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
        Ok(look_up(dictionary, self.dictionaries[index].entries.get_or_insert_default(), key)?)
    }

    #[inline(never)]
    fn read_dictionary(&mut self, index: usize) -> Flow {
        let plan = self.plan;
        let (dictionary, place) = (&plan.map.dictionaries[index], Owner::Dictionary(index).at(Key::Whole));
        let listed = || {
            let mut entries = Entries::default();
            // The last of two like keys holds.
            dictionary
                .pairs
                .iter()
                .rev()
                .for_each(|(key, value)| _ = entries.add(&Text::new(key), &value.as_str().into()));
            entries
        };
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
        // The entries are all that is needed again.
        let forwent = self.ports[port].source.forgo_holding(true);
        let result = self.scan(Scope::Port(0), *record, &mut |run, record, instance| {
            run.skipped_memory_rows = None;
            let at_hand = |script: &Script| script.field_of(record).map(|field| &instance.values()[field]);
            let computed;
            let (key, value) = match (at_hand(key), at_hand(value)) {
                (Some(Value::Text(key)), Some(value)) if !run.is_watched() => (key, value),
                _ => {
                    let visited = run.visited.replace(record);
                    let pair = run.value(key).and_then(|key| Ok((key.to_text()?.into_owned(), run.value(value)?)));
                    let pair = pair.map_err(|interrupt| run.fatal(interrupt));
                    run.visited = visited;
                    computed = pair?;
                    (&computed.0, &computed.1)
                }
            };
            match entries.add(key, value) {
                None => since.iter_mut().for_each(|(_, keys)| keys.push(key.detached())),
                Some(old) if key.is_empty() || super::groups::same_key(old, value) => {}
                Some(old) => {
                    let (key, old, new) = (quoted(key), old.quoted(), value.quoted());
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
        self.ports[port].source.forgo_holding(forwent);
        if info.is_memory {
            self.undo.note(Addition { dictionary: index, since });
        }
        sample.into_iter().for_each(|sample| self.ports[port].source = sample);
        self.dictionaries[index] =
            DictionaryState { entries: result.is_ok().then(|| entries.into()), read_at: now, is_being_read: false };
        result
    }
}
