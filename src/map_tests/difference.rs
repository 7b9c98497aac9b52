//! How an output differs from the kept one, by record and field.

use std::fmt;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices_by_key};

use super::output::{Output, Target};
use crate::engine::{Records, counterparts};
use crate::formats::written_text;
use crate::map::{Format, Map, Port};
use crate::value::quoted;

const ABSENT: &str = "absent";

#[derive(Clone, Debug, Default)]
pub struct Difference {
    /// Empty where the run as a whole differs.
    pub target: String,
    /// `Line 3`, the third of its type, or another part of the output.
    pub record: String,
    pub field: String,
    pub kept: String,
    pub now: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place: Vec<&str> =
            [&*self.target, &self.record, &self.field].into_iter().filter(|own| !own.is_empty()).collect();
        write!(f, "{}: was {}, is {}", place.join(", "), self.kept, self.now)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Differences {
    /// The first [`Self::MOST`].
    pub first: Vec<Difference>,
    pub count: usize,
}

impl Differences {
    pub const MOST: usize = 1000;

    pub(super) fn between(kept: &Output, now: &Output, map: &Map) -> Self {
        let mut found = Self::default();
        if kept.stop != now.stop {
            let end = |stop: Option<i64>| stop.map_or("complete".into(), |code| format!("stopped with code {code}"));
            found.add("", "the run", "", || [end(kept.stop), end(now.stop)]);
        }
        found.rejections(kept, now);
        fn names(output: &Output) -> Vec<&String> {
            output.targets.iter().map(|target| &target.name).collect()
        }
        let olds = counterparts(&names(kept), &names(now));
        for (_, gone) in kept.targets.iter().enumerate().filter(|(index, _)| !olds.contains(&Some(*index))) {
            found.add(&gone.name, "the target", "", || ["there".into(), ABSENT.into()]);
        }
        let ports = map.targets.iter().filter(|port| !port.format.is_memory());
        for ((port, new), old) in ports.zip(&now.targets).zip(olds) {
            match old {
                Some(old) => found.target(port, &kept.targets[old], new),
                None => found.add(&new.name, "the target", "", || [ABSENT.into(), "there".into()]),
            }
        }
        found
    }

    fn add(&mut self, target: &str, record: &str, field: &str, values: impl FnOnce() -> [String; 2]) {
        self.count += 1;
        if self.count <= Self::MOST {
            let ([kept, now], [target, record, field]) = (values(), [target, record, field].map(String::from));
            self.first.push(Difference { target, record, field, kept, now });
        }
    }

    fn rejections(&mut self, kept: &Output, now: &Output) {
        let before = self.count;
        let [old, new] = [kept, now].map(|own| own.rejections.iter().collect::<HashSet<_>>());
        for (file, line, code) in kept.rejections.iter().filter(|own| !new.contains(own)) {
            let values = || [format!("rejected with code {code}"), "not rejected so".into()];
            self.add("", &format!("{file}, line {line}"), "", values);
        }
        for ((file, line, code), reason) in
            now.rejections.iter().zip(&now.reasons).filter(|(own, _)| !old.contains(own))
        {
            let values = || ["not rejected so".into(), format!("rejected with code {code}: {reason}")];
            self.add("", &format!("{file}, line {line}"), "", values);
        }
        if self.count == before && kept.rejected != now.rejected {
            self.add("", "the number of rejects", "", || [kept.rejected, now.rejected].map(|own| own.to_string()));
        }
    }

    /// The bytes decide, so an edit that leaves them alone, such as most renames, is no difference. Records explain.
    fn target(&mut self, port: &Port, kept: &Target, now: &Target) {
        fn files(target: &Target) -> HashMap<&str, &Vec<u8>> {
            target.files.iter().map(|(name, bytes)| (name.split_once('/').map_or("", |(_, own)| own), bytes)).collect()
        }
        let (old, new, before) = (files(kept), files(now), self.count);
        let has_bytes = !matches!(port.format, Format::Excel(_));
        if old != new || !has_bytes {
            self.records(&now.name, &kept.records, &now.records);
        }
        let (is_explained, mut names) = (self.count > before, Vec::from_iter(old.keys().chain(new.keys())));
        names.sort();
        names.dedup();
        for name in names {
            let file = if name.is_empty() { "the file".into() } else { format!("the file {name}") };
            match (old.get(name), new.get(name)) {
                (Some(old), Some(new)) if old == new || is_explained => {}
                (Some(old), Some(new)) => {
                    let text = |bytes: &[u8]| match has_bytes && port.format.capabilities().has_file {
                        true => written_text(&port.format, bytes),
                        false => String::from_utf8_lossy(bytes).into_owned(),
                    };
                    match first_difference(&text(old), &text(new)) {
                        Some((line, values)) => self.add(&now.name, &format!("{file}, line {line}"), "", || values),
                        None => self.add(&now.name, &file, "", || ["in one encoding".into(), "in another".into()]),
                    }
                }
                (old, new) => {
                    self.add(&now.name, &file, "", || [old, new].map(|own| own.map_or(ABSENT, |_| "there").into()))
                }
            }
        }
    }

    fn records(&mut self, target: &str, kept: &Records, now: &Records) {
        // For each type of record that both have: the fields that both have, with their two places.
        let mut shared = HashMap::<&str, Vec<(&String, [usize; 2])>>::default();
        let olds = counterparts(&Vec::from_iter(kept.fields.keys()), &Vec::from_iter(now.fields.keys()));
        let mut renamed = HashMap::default();
        for ((name, new), old) in now.fields.iter().zip(olds) {
            let old = old.and_then(|old| kept.fields.get_index(old)).filter(|old| old.0 == name || old.1 == new);
            let Some((old_name, old)) = old else { continue };
            renamed.insert(old_name, name);
            let places: HashMap<&String, usize> = old.iter().zip(0..).collect();
            let both = new.iter().zip(0..).filter_map(|(field, at)| Some((field, [*places.get(field)?, at])));
            shared.insert(name, both.collect());
            let remaining: HashSet<&String> = new.iter().collect();
            for field in old.iter().filter(|field| !remaining.contains(field)) {
                self.add(target, name, field, || ["a field".into(), ABSENT.into()]);
            }
            for field in new.iter().filter(|field| !places.contains_key(field)) {
                self.add(target, name, field, || [ABSENT.into(), "a field".into()]);
            }
        }
        let [old, new] = [(kept, 0), (now, 1)].map(|(records, side)| {
            let mut counts = HashMap::<&str, usize>::default();
            let rows = records.rows.iter().map(|(kind, all)| {
                let kind = renamed.get(kind).copied().unwrap_or(kind);
                let number = *counts.entry(kind).and_modify(|count| *count += 1).or_insert(1);
                let values = shared.get(kind.as_str()).into_iter().flatten();
                let values = values.map(|(_, places)| all.get(places[side]).and_then(Option::as_deref)).collect();
                Row { kind, number, values, all }
            });
            rows.collect::<Vec<_>>()
        });
        for pair in aligned(&old, &new) {
            let [Some(old), Some(new)] = pair else {
                let name = pair.iter().flatten().map(|row| row.name()).collect::<String>();
                self.add(target, &name, "", || pair.map(|row| row.map_or(ABSENT.into(), Row::listed)));
                continue;
            };
            for ((field, _), values) in
                shared.get(new.kind).into_iter().flatten().zip(old.values.iter().zip(&new.values))
            {
                if values.0 != values.1 {
                    self.add(target, &new.name(), field, || shown_apart([*values.0, *values.1]));
                }
            }
        }
    }
}

struct Row<'a> {
    kind: &'a str,
    number: usize,
    /// Of the fields that both outputs have.
    values: Vec<Option<&'a str>>,
    all: &'a [Option<String>],
}

impl Row<'_> {
    fn name(&self) -> String {
        format!("{} {}", self.kind, self.number)
    }

    fn listed(&self) -> String {
        const SHOWN: usize = 8;
        let values = self.all.iter().take(SHOWN).map(|value| value.as_deref().map_or("Null".into(), quoted));
        format!("({}{})", values.collect::<Vec<_>>().join(", "), if self.all.len() > SHOWN { ", …" } else { "" })
    }
}

/// The rows that differ, each with the one that it has become, if any. A row that comes or goes shifts no other.
fn aligned<'a, 'b>(old: &'a [Row<'b>], new: &'a [Row<'b>]) -> Vec<[Option<&'a Row<'b>>; 2]> {
    fn align<'a, 'b>(old: &'a [Row<'b>], new: &'a [Row<'b>], fields: usize, pairs: &mut Vec<[Option<&'a Row<'b>>; 2]>) {
        let key = |row: &Row<'b>| (row.kind, row.values[..fields.min(row.values.len())].to_vec());
        let is_in_step = |from: &Range<usize>, to: &Range<usize>| {
            old[from.clone()].iter().map(|row| row.kind).eq(new[to.clone()].iter().map(|row| row.kind))
        };
        for change in capture_diff_slices_by_key(Algorithm::Myers, old, new, key) {
            match change.as_tag_tuple() {
                (DiffTag::Equal, ..) if fields == usize::MAX => {}
                (_, from, to) if is_in_step(&from, &to) => {
                    pairs.extend(old[from].iter().zip(&new[to]).map(|(old, new)| [Some(old), Some(new)]));
                }
                // Rows that changed are told from those that came or went by their first field, and then by their type.
                (DiffTag::Replace, from, to) if fields > 0 => {
                    align(&old[from], &new[to], usize::from(fields > 1), pairs)
                }
                (_, from, to) => {
                    pairs.extend(old[from].iter().map(|row| [Some(row), None]));
                    pairs.extend(new[to].iter().map(|row| [None, Some(row)]));
                }
            }
        }
    }
    let mut pairs = Vec::new();
    align(old, new, usize::MAX, &mut pairs);
    pairs
}

/// Two values in quotes. Long ones start shortly before they part.
fn shown_apart(values: [Option<&str>; 2]) -> [String; 2] {
    const LEAD: usize = 40;
    let [old, new] = values.map(Option::unwrap_or_default);
    let skipped = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count().saturating_sub(LEAD);
    let cut = |text: &str| {
        quoted(&(skipped > 0).then_some('…').into_iter().chain(text.chars().skip(skipped)).collect::<String>())
    };
    values.map(|value| value.map_or("Null".into(), cut))
}

fn first_difference(old: &str, new: &str) -> Option<(usize, [String; 2])> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').map(Some).chain([None]));
    let (number, (old, new)) = (1..).zip(old.zip(new)).find(|(_, (old, new))| old != new)?;
    Some((number, shown_apart([old, new].map(|line| line.or(Some(""))))))
}
