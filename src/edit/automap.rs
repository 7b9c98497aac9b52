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

/// A record dropped on a record: maps fields of like names, and adds the event that writes the target for each source
/// record, unless an event links the two already.
pub fn map_record(map: &Map, source: &NodePath, target: &NodePath) -> Edit {
    let (at, to) = (map.address(source), map.address(target));
    let mut edits = Vec::new();
    if !map.events.iter().any(|event| event.at == at && event.to == to) {
        let events = vec![Event::new(at, to, On::RecordStarted, vec![Action::output()])];
        edits.push(Edit::InsertEvents { index: map.events.len(), events });
    }
    let mut sources = fields(map, Side::Source, Some(&source.root()));
    sources.retain(|field| field.record.contains(source));
    let mut targets = fields(map, Side::Target, Some(target));
    targets.retain(|field| field.record == *target);
    edits.push(Proposal::accept(pair(map, &sources, &targets, Matching::Name)));
    Edit::group("Map record", edits)
}

struct Candidate<'a> {
    path: NodePath,
    record: NodePath,
    name: &'a str,
    record_name: &'a str,
    is_empty: bool,
}

fn fields<'a>(map: &'a Map, side: Side, scope: Option<&NodePath>) -> Vec<Candidate<'a>> {
    let all = || (0..map.ports(side).len()).map(|port| NodePath::port(side, port)).collect();
    let scopes: Vec<NodePath> = scope.map_or_else(all, |scope| vec![scope.clone()]);
    let candidate = |(path, node): (NodePath, Node<'a>)| {
        let (Node::Field(field), record) = (node, path.parent()?) else { return None };
        let is_empty = field.value.trim().is_empty() && field.aggregate.is_none();
        Some(Candidate { path, name: &field.name, record_name: map.node(&record)?.name(), record, is_empty })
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
    (
        |field| vec![Some(words(field.name).concat()).filter(|plain| !plain.is_empty()).unwrap_or(field.name.into())],
        Likeness::SameName,
    ),
    (|field| vec![loose(field.name)], Likeness::NearName),
    (|field| vec![loose(field.name), loose(&format!("{} {}", field.record_name, field.name))], Likeness::NearName),
    (misspellings, Likeness::NearName),
];

fn by_name(map: &Map, sources: &[Candidate<'_>], targets: &[Candidate<'_>]) -> Vec<Option<(usize, Likeness)>> {
    let links: HashSet<_> =
        map.events.iter().filter_map(|event| map.find(&event.at).zip(map.find(&event.to))).collect();
    let mut found: Vec<Option<(usize, Likeness)>> = vec![None; targets.len()];
    for (forms, likeness) in PASSES {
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
