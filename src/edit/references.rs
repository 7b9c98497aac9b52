//! Keeps addresses and names pointing at the same things while those are renamed or moved.

use super::Refusal;
use crate::engine::Subject;
use crate::map::{Branch, Key, Map, NodePath, Owner, Place};

/// What the map's texts refer to, noted before a change.
pub(super) struct References {
    addresses: Vec<(Place, NodePath)>,
}

impl References {
    pub fn of(map: &Map) -> Self {
        let found = |place: Place| {
            let text = map.text(&place)?;
            let path = if names_port(&place) { map.find_port(text) } else { map.find(text) };
            Some((place, path?))
        };
        Self { addresses: address_places(map).filter_map(found).collect() }
    }

    /// After nodes have moved: `moved` gives each one's new path.
    pub fn follow(self, map: &mut Map, moved: impl Fn(&NodePath) -> NodePath) -> Result<(), Refusal> {
        for (place, path) in self.addresses {
            let address = map.address(&moved(&path));
            if let Some(text) = map.text_mut(&place) {
                *text = address.chars().skip(names_port(&place).into()).collect();
            }
        }
        Ok(())
    }

    pub fn follow_rename(self, map: &mut Map, _subject: &Subject, _name: &str) -> Result<(), Refusal> {
        self.follow(map, NodePath::clone)
    }
}

/// For each pair, the script text that means its first field in the value of its second.
pub(super) fn names_for(map: &Map, pairs: &[(NodePath, NodePath)]) -> Vec<String> {
    pairs.iter().map(|(source, _)| format!("[{}]", map.node(source).map_or("", |node| node.name()))).collect()
}

fn names_port(place: &Place) -> bool {
    matches!(place.key, Key::Source | Key::Target)
}

/// Every place that may hold an address or a port's name, and nothing else.
fn address_places(map: &Map) -> impl Iterator<Item = Place> {
    let mut owners: Vec<_> = (0..map.dictionaries.len()).map(Owner::Dictionary).collect();
    for (event, entry) in map.events.iter().enumerate() {
        owners.push(Owner::Event(event));
        for branch in Branch::BOTH {
            owners.extend((0..entry.actions(branch).len()).map(|index| Owner::Action { event, branch, index }));
        }
    }
    owners
        .into_iter()
        .flat_map(|owner| [Key::At, Key::To, Key::Record, Key::Source, Key::Target].map(|key| owner.at(key)))
}
