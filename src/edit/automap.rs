//! Proposes which source field each empty target field should take.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Edit, Mapping};
use crate::map::{Action, Event, Map, Node, NodePath, On, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    Name,
    Position,
}

/// Why two fields were paired, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// Letter case, accents and spacing aside.
    SameName,
    /// With the record's name before it, abbreviated, in another word order, or a letter apart.
    NearName,
    SamePosition,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    pub source: NodePath,
    pub target: NodePath,
    pub likeness: Likeness,
}

impl Proposal {
    pub fn accept(proposals: impl IntoIterator<Item = Self>) -> Edit {
        let pairs = proposals.into_iter().map(|proposal| (proposal.source, proposal.target)).collect();
        Edit::MapFields { pairs, how: Mapping::Replace }
    }
}

/// Proposals, in the target's order, for the fields beneath `to` that have no value, from those beneath `from`.
/// `None` stands for all sources, or all targets.
pub fn propose(map: &Map, from: Option<&NodePath>, to: Option<&NodePath>, matching: Matching) -> Vec<Proposal> {
    pair(map, &fields(map, Side::Source, from), &fields(map, Side::Target, to), matching)
}

/// A record dropped on a record: maps fields of like names in it and in the records beneath it, and adds an event to
/// write each record that was filled, unless one does already.
pub fn map_record(map: &Map, source: &NodePath, target: &NodePath) -> Edit {
    let mut linker = Linker {
        map,
        sources: by_record(fields(map, Side::Source, Some(&source.root()))),
        targets: by_record(fields(map, Side::Target, Some(target))),
        proposals: Vec::new(),
        links: Vec::new(),
    };
    linker.link(source, target, true);
    let is_written = |at: &NodePath, to: &NodePath| {
        let (is_dropped_on, at, to) = (to == target, map.address(at), map.address(to));
        map.events.iter().any(|event| event.to == to && (event.at == at || !is_dropped_on))
    };
    let write = |(at, to): &(NodePath, NodePath)| {
        Event::new(map.address(at), map.address(to), On::RecordStarted, vec![Action::output()])
    };
    let links = std::iter::once((source.clone(), target.clone())).chain(linker.links);
    let events = links.filter(|(at, to)| !is_written(at, to)).map(|link| write(&link)).collect();
    let edits = vec![Edit::InsertEvents { index: map.events.len(), events }, Proposal::accept(linker.proposals)];
    Edit::group("Map record", edits)
}

type FieldsByRecord<'a> = HashMap<NodePath, Vec<Candidate<'a>>>;

fn by_record(fields: Vec<Candidate<'_>>) -> FieldsByRecord<'_> {
    let mut records = FieldsByRecord::new();
    fields.into_iter().for_each(|field| records.entry(field.record.clone()).or_default().push(field));
    records
}

/// Pairs the records beneath a target record with those beneath a source record.
struct Linker<'a> {
    map: &'a Map,
    sources: FieldsByRecord<'a>,
    targets: FieldsByRecord<'a>,
    proposals: Vec<Proposal>,
    /// Source and target records, parents first.
    links: Vec<(NodePath, NodePath)>,
}

impl Linker<'_> {
    /// A target record that has no source record `of_its_own` takes only the fields that no other has taken.
    fn link(&mut self, source: &NodePath, target: &NodePath, of_its_own: bool) {
        let single = self.children(source).into_iter().filter(|child| !self.repeats(child));
        let readable = source.upwards().chain(single);
        let taken: HashSet<_> = self.proposals.iter().filter(|_| !of_its_own).map(|pair| &pair.source).collect();
        let sources = readable.filter_map(|record| self.sources.get(&record)).flatten();
        let sources: Vec<_> = sources.filter(|field| !taken.contains(&field.path)).cloned().collect();
        let found = self.targets.get(target).map(|targets| pair(self.map, &sources, targets, Matching::Name));
        self.proposals.extend(found.unwrap_or_default());

        for child in self.children(target) {
            let partner = self.partner(source, &child);
            let (place, before) = (self.links.len(), self.proposals.len());
            self.link(partner.as_ref().unwrap_or(source), &child, partner.is_some());
            // A record that only holds others is written with its first child, unless it is to start anew.
            let first = self.proposals.get(before).map(|proposal| proposal.target.parent());
            if first.is_some_and(|holder| holder.as_ref() == Some(&child) || partner.is_some()) {
                self.links.insert(place, (partner.unwrap_or(source.clone()), child));
            }
        }
    }

    /// The record beneath `source` that is named like `target`, or else has most of its fields' names. The nearest wins.
    fn partner(&self, source: &NodePath, target: &NodePath) -> Option<NodePath> {
        let stem = |path: &NodePath| loose(self.map.node(path).map_or("", Node::name)).trim_end_matches('s').to_owned();
        let wanted: HashSet<_> = self.targets.get(target).into_iter().flatten().map(|field| &field.plain).collect();
        let shared = |record: &NodePath| {
            self.sources.get(record).into_iter().flatten().filter(|field| wanted.contains(&field.plain)).count()
        };
        let (name, mut level, mut best) = (stem(target), self.children(source), (shared(source), None));
        while !level.is_empty() {
            // What occurs once cannot be written for each of many.
            level.retain(|record| self.repeats(target) || !self.repeats(record));
            for record in &level {
                if stem(record) == name {
                    return Some(record.clone());
                } else if shared(record) > best.0 {
                    best = (shared(record), Some(record.clone()));
                }
            }
            level = level.iter().flat_map(|record| self.children(record)).collect();
        }
        best.1
    }

    fn children(&self, record: &NodePath) -> Vec<NodePath> {
        let items = self.map.node(record).map_or(&[][..], Node::items).iter().enumerate();
        items.filter(|(_, item)| item.as_record().is_some()).map(|(index, _)| record.child(index)).collect()
    }

    fn repeats(&self, record: &NodePath) -> bool {
        self.map.record(record).is_some_and(|record| record.repeats)
    }
}

#[derive(Clone)]
struct Candidate<'a> {
    path: NodePath,
    record: NodePath,
    name: &'a str,
    /// The name without its letter case, accents and spacing.
    plain: String,
    record_name: &'a str,
    is_empty: bool,
}

fn fields<'a>(map: &'a Map, side: Side, scope: Option<&NodePath>) -> Vec<Candidate<'a>> {
    let all = || (0..map.ports(side).len()).map(|port| NodePath::port(side, port)).collect();
    let scopes: Vec<NodePath> = scope.map_or_else(all, |scope| vec![scope.clone()]);
    let candidate = |(path, node): (NodePath, Node<'a>)| {
        let (Node::Field(field), record) = (node, path.parent()?) else { return None };
        let is_empty = field.value.trim().is_empty() && field.aggregate.is_none();
        let plain = Some(words(&field.name).concat()).filter(|plain| !plain.is_empty()).unwrap_or(field.name.clone());
        Some(Candidate { path, name: &field.name, plain, record_name: map.node(&record)?.name(), record, is_empty })
    };
    scopes.iter().flat_map(|scope| map.descendants(scope)).filter_map(candidate).collect()
}

fn pair(map: &Map, sources: &[Candidate<'_>], targets: &[Candidate<'_>], matching: Matching) -> Vec<Proposal> {
    let found = match matching {
        Matching::Name => by_name(map, sources, targets),
        Matching::Position => (0..sources.len()).map(|index| Some((index, Likeness::SamePosition))).collect(),
    };
    let proposal = |(target, found): (&Candidate<'_>, Option<(usize, Likeness)>)| {
        let (source, likeness) = found.filter(|_| target.is_empty)?;
        Some(Proposal { source: sources[source].path.clone(), target: target.path.clone(), likeness })
    };
    targets.iter().zip(found).filter_map(proposal).collect()
}

/// The forms under which a field is looked up. Two fields that share one are alike.
type Forms = fn(&Candidate<'_>) -> Vec<String>;

/// Each pass takes the fields that the ones before it left, through an index, so no pass compares every pair.
const PASSES: [(Forms, Likeness); 4] = [
    (|field| vec![field.plain.clone()], Likeness::SameName),
    (|field| vec![loose(field.name)], Likeness::NearName),
    (|field| vec![loose(field.name), loose(&format!("{} {}", field.record_name, field.name))], Likeness::NearName),
    (misspellings, Likeness::NearName),
];

fn by_name(map: &Map, sources: &[Candidate<'_>], targets: &[Candidate<'_>]) -> Vec<Option<(usize, Likeness)>> {
    let links: HashSet<_> =
        map.events.iter().filter_map(|event| map.find(&event.at).zip(map.find(&event.to))).collect();
    let mut found: Vec<Option<(usize, Likeness)>> = vec![None; targets.len()];
    for (forms, likeness) in PASSES {
        if found.iter().all(Option::is_some) {
            break;
        }
        let used: HashSet<usize> = found.iter().flatten().map(|(source, _)| *source).collect();
        let mut index = HashMap::<String, Vec<usize>>::new();
        for (number, source) in sources.iter().enumerate().filter(|(number, _)| !used.contains(number)) {
            let forms = forms(source).into_iter().filter(|form| !form.is_empty());
            forms.for_each(|form| index.entry(form).or_default().push(number));
        }
        for (target, slot) in targets.iter().zip(&mut found).filter(|(_, slot)| slot.is_none()) {
            let feeding: Vec<_> = links.iter().filter(|(_, to)| *to == target.record).map(|(at, _)| at).collect();
            let rank = |number: &usize| {
                let source = &sources[*number];
                let feeds = feeding.iter().any(|at| source.record.contains(at)).then_some(source.record.items.len());
                let same_record = source.record_name == target.record_name;
                let same_place = source.record.items == target.record.items;
                (same_record && same_place, feeds, same_record, source.name == target.name, Reverse(*number))
            };
            let alike = forms(target).into_iter().filter_map(|form| index.get(&form)).flatten().copied();
            *slot = alike.max_by_key(rank).map(|source| (source, likeness));
        }
    }
    found
}

/// The lower-case words of `unitPrice`, `Unit Price` or `UNIT_PRICE`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for c in name.nfd().filter(|c| !is_combining_mark(*c)) {
        if c.is_uppercase() && last.is_lowercase() || c.is_numeric() != last.is_numeric() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        last = c;
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// A name with its abbreviations written out and its words sorted. Numbers keep their order.
fn loose(name: &str) -> String {
    let written_out = |word: String| match word.as_str() {
        "qty" => "quantity".into(),
        "no" | "nr" | "num" | "nbr" => "number".into(),
        "amt" => "amount".into(),
        "addr" => "address".into(),
        "desc" | "descr" => "description".into(),
        "cust" => "customer".into(),
        "acct" => "account".into(),
        "tel" | "telephone" => "phone".into(),
        _ => word,
    };
    let (numbers, mut names): (Vec<_>, Vec<_>) =
        words(name).into_iter().map(written_out).partition(|word| word.starts_with(char::is_numeric));
    names.sort();
    [names, numbers].concat().join(" ")
}

/// The name, and the name with any one letter left out. Digits, first letters and short words tell fields apart
/// (`line1` and `line2`, `date` and `rate`, `pos_x` and `pos_y`), so they must agree.
fn misspellings(field: &Candidate<'_>) -> Vec<String> {
    let words = words(field.name);
    let whole = words.concat();
    let (mut forms, mut start) = (vec![whole.clone()], 0);
    for word in &words {
        if word.chars().count() >= 5 {
            let letters = word.char_indices().skip(1).filter(|(_, c)| c.is_alphabetic());
            forms.extend(letters.map(|(at, c)| [&whole[..start + at], &whole[start + at + c.len_utf8()..]].concat()));
        }
        start += word.len();
    }
    forms
}
