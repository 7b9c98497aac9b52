//! Keeps addresses and names pointing at the same things while those are renamed, moved or given neighbours.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Refusal;
use super::lineage::{Lineage, Moves};
use crate::engine::{Checked, Severity, Spelling, Subject, Use, check};
use crate::map::{BlockKey, Branch, EditKey, Key, Map, Node, NodePath, Owner, Place, Side};
use crate::script::spell_name;

/// The keys that hold an address or a port's name, and nothing else.
const ADDRESS_KEYS: [Key; 6] = [Key::At, Key::To, Key::Record, Key::Source, Key::Target, Key::Linked];

/// What the map's texts refer to, noted before a change.
pub(super) struct References {
    addresses: Vec<(Place, NodePath)>,
    /// The names in all other texts.
    uses: Vec<Use>,
    /// The places that had an error already.
    faulty: HashSet<Place>,
    lineage: Lineage,
}

/// New text for some bytes at a place.
type Rewrite = (Place, Range<usize>, String);

impl References {
    pub fn of(map: &Map) -> Self {
        let found = |place: Place| {
            let text = map.text(&place)?;
            let path = if names_port(&place) { map.find_port(text) } else { map.find(text) };
            Some((place, path?))
        };
        let checked = check(map);
        Self {
            addresses: address_places(map).filter_map(found).collect(),
            uses: names(&checked).cloned().collect(),
            faulty: errors(&checked).map(|(place, _)| place.clone()).collect(),
            lineage: Lineage::of(map),
        }
    }

    /// Leaves a block's own texts as they are.
    pub fn without_block(mut self, block: usize) -> Self {
        self.addresses.retain(|(place, _)| place.owner != Owner::Block(block));
        self.uses.retain(|used| used.place.owner != Owner::Block(block));
        self
    }

    /// Makes what refers to some nodes refer to others.
    pub fn redirect(self, map: &mut Map, moves: &Moves) {
        self.follow_with(map, moves, NodePath::clone);
    }

    /// After nodes have come or moved: `moved` gives each one's new path.
    pub fn follow(self, map: &mut Map, moved: impl Fn(&NodePath) -> NodePath) {
        self.follow_with(map, &Moves::new(), moved);
    }

    fn follow_with(mut self, map: &mut Map, known: &Moves, moved: impl Fn(&NodePath) -> NodePath) {
        let addresses = self.addresses.iter_mut().map(|(place, _)| place);
        for place in self.uses.iter_mut().map(|used| &mut used.place).chain(addresses) {
            if let Owner::Node(path) = &mut place.owner {
                *path = moved(path);
            }
        }
        self.settle(map, known, moved);
        if !self.uses.is_empty() {
            let checked = check(map);
            rewrite(map, self.astray(&checked).filter_map(|meant| qualification(&checked, &meant)).collect());
        }
    }

    /// After `subject` has been given `name`. Refuses where some text cannot keep its meaning.
    pub fn follow_rename(mut self, map: &mut Map, subject: &Subject, name: &str) -> Result<(), Refusal> {
        self.respell(map, subject, name);
        self.settle(map, &Moves::new(), NodePath::clone);
        let checked = check(map);
        let refusal = |map: &Map, place: &Place, cause: &str| {
            Refusal(format!("The name {name} would break {}: {cause}", map.describe(place)))
        };
        let qualified = |meant: Vec<&Use>| {
            qualification(&checked, &meant)
                .ok_or_else(|| refusal(map, &meant[0].place, "a name there would mean another field"))
        };
        let mut rewrites = self.astray(&checked).map(qualified).collect::<Result<Vec<_>, _>>()?;

        // A function that was called without parentheses would now read as the field.
        let known: HashSet<_> = self.uses.iter().map(|used| (&used.place, &used.whole)).collect();
        let is_captured =
            |used: &&Use| !known.contains(&(&used.place, &used.whole)) && !self.faulty.contains(&used.place);
        let captured = names(&checked).filter(|used| used.subject == *subject).filter(is_captured);
        rewrites.extend(captured.map(|used| (used.place.clone(), used.whole.end..used.whole.end, "()".into())));

        let checked = if rewrite(map, rewrites) { check(map) } else { checked };
        let is_new = |place: &Place| !self.faulty.contains(place) && !matches!(place.key, Key::Whole | Key::Name);
        errors(&checked)
            .find(|(place, _)| is_new(place))
            .map_or(Ok(()), |(place, cause)| Err(refusal(map, place, cause)))
    }

    /// Writes the addresses, and the names that blocks' outputs now have. Each round mends the blocks that read those
    /// which the round before has mended.
    fn settle(&mut self, map: &mut Map, known: &Moves, moved: impl Fn(&NodePath) -> NodePath) {
        let (mut names, mut moves) = (self.lineage.names(), Moves::new());
        let made: HashSet<NodePath> = names.keys().cloned().collect();
        let place = |moves: &Moves, path: &NodePath| {
            moves.get(path).cloned().or_else(|| (!made.contains(path)).then(|| moved(path)))
        };
        for _ in 0..=map.blocks.len() {
            map.derive_blocks();
            moves = self.lineage.find_in(map, known, &moved);
            self.write_addresses(map, |path| place(&moves, path));
            for (old, new) in &moves {
                let name = map.node(new).map(|node| node.name().to_owned()).unwrap_or_default();
                if let Some(written) = names.get_mut(old).filter(|written| **written != name) {
                    self.respell(map, &Subject::Node(old.clone()), &name);
                    *written = name;
                }
            }
        }
        map.derive_blocks();
        self.uses.retain_mut(|used| match &mut used.subject {
            Subject::Node(path) => place(&moves, path).map(|new| *path = new).is_some(),
            _ => true,
        });
    }

    fn write_addresses(&self, map: &mut Map, moved: impl Fn(&NodePath) -> Option<NodePath>) {
        for (place, path) in &self.addresses {
            let Some(address) = moved(path).map(|path| map.address(&path)) else { continue };
            if let Some(text) = map.text_mut(place) {
                *text = address.chars().skip(names_port(place).into()).collect();
            }
        }
    }

    /// Writes `name` at each use of `subject`, and shifts the spans of all uses to match.
    fn respell(&mut self, map: &mut Map, subject: &Subject, name: &str) {
        let spelled = |used: &Use| match used.spelling {
            Spelling::Name => spell_name(name),
            Spelling::Quoted => name.replace('"', "\"\""),
            Spelling::Plain => name.into(),
        };
        let uses = self.uses.iter().filter(|used| used.subject == *subject);
        let rewrites: HashSet<Rewrite> =
            uses.map(|used| (used.place.clone(), used.span.clone(), spelled(used))).collect();
        let mut growth = HashMap::<&Place, Vec<(usize, isize)>>::new();
        for (place, span, text) in &rewrites {
            growth.entry(place).or_default().push((span.end, text.len() as isize - span.len() as isize));
        }
        for used in &mut self.uses {
            let Some(growth) = growth.get(&used.place) else { continue };
            for byte in [&mut used.span.start, &mut used.span.end, &mut used.whole.start, &mut used.whole.end] {
                let before = growth.iter().filter(|(end, _)| end <= byte);
                *byte = byte.saturating_add_signed(before.map(|(_, by)| by).sum());
            }
        }
        rewrite(map, rewrites.into_iter().collect());
    }

    /// The names of nodes that no longer mean what they meant.
    fn astray<'a>(&'a self, checked: &'a Checked) -> impl Iterator<Item = Vec<&'a Use>> {
        let now = meanings(names(checked));
        let is_same =
            |a: &[&Use], b: &[&Use]| a.len() == b.len() && a.iter().all(|a| b.iter().any(|b| a.subject == b.subject));
        let meant = meanings(self.uses.iter()).into_iter();
        meant.filter(move |(name, meant)| now.get(name).is_none_or(|now| !is_same(meant, now))).map(|(_, meant)| meant)
    }
}

/// The longer name that restores a meaning. A group's key has none, nor has a name with several meanings.
fn qualification(checked: &Checked, meant: &[&Use]) -> Option<Rewrite> {
    match meant {
        [Use { subject: Subject::Node(node), spelling: Spelling::Name | Spelling::Quoted, place, whole, .. }] => {
            Some((place.clone(), whole.clone(), checked.name_for(place, node)))
        }
        _ => None,
    }
}

fn names(checked: &Checked) -> impl Iterator<Item = &Use> {
    let is_input = |key| matches!(key, Key::Block(BlockKey::Input(_) | BlockKey::Edit(_, EditKey::Input)));
    checked.uses.iter().filter(move |used| !ADDRESS_KEYS.contains(&used.place.key) && !is_input(used.place.key))
}

fn errors(checked: &Checked) -> impl Iterator<Item = (&Place, &str)> {
    let errors = checked.problems.iter().filter(|problem| problem.severity == Severity::Error);
    errors.map(|problem| (&problem.place, problem.message.as_str()))
}

/// For each whole name of a node, the uses of its last part: `qty` in `orders.Line.qty`. It has several in a field
/// that events of several source records write.
fn meanings<'a>(uses: impl Iterator<Item = &'a Use>) -> HashMap<(&'a Place, &'a Range<usize>), Vec<&'a Use>> {
    let mut meanings = HashMap::<_, Vec<&Use>>::new();
    for used in uses.filter(|used| matches!(used.subject, Subject::Node(_))) {
        let last = meanings.entry((&used.place, &used.whole)).or_default();
        last.retain(|other| other.span.start >= used.span.start);
        if last.iter().all(|other| other.span.start == used.span.start) {
            last.push(used);
        }
    }
    meanings
}

/// Returns whether there was anything to rewrite.
fn rewrite(map: &mut Map, mut rewrites: Vec<Rewrite>) -> bool {
    rewrites.sort_by_key(|(_, span, _)| std::cmp::Reverse(span.start));
    for (place, span, new) in &rewrites {
        if let Some(text) = map.text_mut(place).filter(|text| text.get(span.clone()).is_some()) {
            text.replace_range(span.clone(), new);
        }
    }
    !rewrites.is_empty()
}

fn names_port(place: &Place) -> bool {
    matches!(place.key, Key::Source | Key::Target)
}

fn address_places(map: &Map) -> impl Iterator<Item = Place> {
    let mut owners: Vec<_> = (0..map.dictionaries.len()).map(Owner::Dictionary).collect();
    for (event, entry) in map.events.iter().enumerate() {
        owners.push(Owner::Event(event));
        for branch in Branch::BOTH {
            owners.extend((0..entry.actions(branch).len()).map(|index| Owner::Action { event, branch, index }));
        }
    }
    let nodes = (0..map.targets.len()).flat_map(|port| map.descendants(&NodePath::port(Side::Target, port)));
    owners.extend(nodes.filter(|(_, node)| matches!(node, Node::Record(_))).map(|(path, _)| Owner::Node(path)));
    let blocks = map.blocks.iter().enumerate();
    let of_blocks =
        blocks.flat_map(|(index, block)| block.op.address_keys().map(move |key| Owner::Block(index).at(key.into())));
    owners.into_iter().flat_map(|owner| ADDRESS_KEYS.map(|key| owner.at(key))).chain(of_blocks)
}
