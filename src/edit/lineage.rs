//! Finds the records and fields of blocks' outputs again after a change upstream.

use std::collections::HashMap;

use crate::map::{BlockKey, Map, NodePath};

/// What tells a node of a block's output from the others.
struct Birth {
    path: NodePath,
    name: String,
    origin: Option<NodePath>,
    namer: Option<BlockKey>,
}

/// The nodes of all blocks' outputs, each after its origin and its parent.
pub(super) struct Lineage(Vec<Birth>);

pub(super) type Moves = HashMap<NodePath, NodePath>;

impl Lineage {
    pub fn of(map: &Map) -> Self {
        let mut births = Vec::new();
        for block in map.block_order() {
            for (port, output) in map.block_outputs(block).zip(map.derivation(block).outputs) {
                births.extend(output.nodes(&port).into_iter().map(|(path, part)| Birth {
                    path,
                    name: part.name().into(),
                    origin: part.origin.clone(),
                    namer: part.namer,
                }));
            }
        }
        Self(births)
    }

    pub fn names(&self) -> HashMap<NodePath, String> {
        self.0.iter().map(|birth| (birth.path.clone(), birth.name.clone())).collect()
    }

    /// Where each node lies in `map`, if it is still there. `known` is taken as it is, and `moved` tells of ports and
    /// of all that no block makes.
    pub fn find_in(&self, map: &Map, known: &Moves, moved: &impl Fn(&NodePath) -> NodePath) -> Moves {
        let now = Self::of(map);
        let (mut by_origin, mut by_parent) = (HashMap::<_, Vec<&Birth>>::new(), HashMap::<_, Vec<&Birth>>::new());
        for birth in &now.0 {
            by_origin.entry((birth.path.port, birth.origin.clone())).or_default().push(birth);
            by_parent.entry(birth.path.parent()).or_default().push(birth);
        }
        let mut found = known.clone();
        for old in self.0.iter().filter(|old| !known.contains_key(&old.path)) {
            let place = |path: &NodePath| found.get(path).cloned().unwrap_or_else(|| moved(path));
            let (port, parent) = (moved(&old.path.root()).port, old.path.parent().map(|parent| place(&parent)));
            let alike = by_origin.get(&(port, old.origin.as_ref().map(place))).into_iter().flatten();
            let alike = alike.filter(|new| old.origin.is_some() || new.namer == old.namer);
            let likeness = |new: &&&Birth| (new.namer == old.namer, new.path.parent() == parent, new.name == old.name);
            let named = || by_parent.get(&parent)?.iter().find(|new| new.name == old.name);
            // A node that has just been given a name of its own is the one that no other node was.
            let is_same = |new: &&&Birth| new.namer == old.namer || new.path.parent() == parent;
            if let Some(new) = alike.filter(is_same).rev().max_by_key(likeness).or_else(named) {
                found.insert(old.path.clone(), new.path.clone());
            }
        }
        found
    }
}
