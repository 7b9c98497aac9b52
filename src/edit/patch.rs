//! The difference between two maps. Undo keeps these, so a step costs what it changed and no edit needs an inverse.

use std::mem::{swap, take};

use crate::map::{Dictionary, Event, Item, Map, NodePath, Port, Record, Side};

#[derive(Debug, Default)]
pub(super) struct Patch(Vec<Part>);

#[derive(Debug)]
enum Part {
    /// All but the lists, which are empty here.
    Head(Box<Map>),
    Ports(Side, Splice<Port>),
    Items(NodePath, Splice<Item>),
    Dictionaries(Splice<Dictionary>),
    Events(Splice<Event>),
}

/// Puts `entries` in the place of the `len` entries from `start`.
#[derive(Debug)]
struct Splice<T> {
    start: usize,
    len: usize,
    entries: Vec<T>,
}

impl<T: PartialEq> Splice<T> {
    fn between(from: &[T], mut to: Vec<T>) -> Option<Self> {
        let start = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let tail = from[start..].iter().rev().zip(to[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        let len = from.len() - start - tail;
        let entries: Vec<T> = to.drain(start..to.len() - tail).collect();
        (len > 0 || !entries.is_empty()).then_some(Self { start, len, entries })
    }

    fn flip(&mut self, list: &mut Vec<T>) {
        let len = self.entries.len();
        self.entries = list.splice(self.start..self.start + self.len, take(&mut self.entries)).collect();
        self.len = len;
    }
}

impl Patch {
    /// What turns `from` into `to`. `from` is left as it was.
    pub fn between(from: &mut Map, mut to: Map) -> Self {
        let mut patch = Self::default();
        for side in Side::BOTH {
            patch.add_ports(side, from.ports_mut(side), take(to.ports_mut(side)));
        }
        patch.0.extend(Splice::between(&from.dictionaries, take(&mut to.dictionaries)).map(Part::Dictionaries));
        patch.0.extend(Splice::between(&from.events, take(&mut to.events)).map(Part::Events));
        let mut lists = Map::default();
        swap_lists(from, &mut lists);
        // Two `IndexMap`s are equal in any order, and the file keeps the order.
        if *from != to || !from.parameters.keys().eq(to.parameters.keys()) {
            patch.0.push(Part::Head(Box::new(to)));
        }
        swap_lists(from, &mut lists);
        patch
    }

    fn add_ports(&mut self, side: Side, from: &mut [Port], to: Vec<Port>) {
        let Some(mut splice) = Splice::between(from, to) else { return };
        if let (1, [new]) = (splice.len, splice.entries.as_mut_slice()) {
            let old = &mut from[splice.start];
            if same_but_for(old, new, |port: &mut Port| &mut port.records) {
                return self.add_items(NodePath::port(side, splice.start), &mut old.records, take(&mut new.records));
            }
        }
        self.0.push(Part::Ports(side, splice));
    }

    fn add_items(&mut self, parent: NodePath, from: &mut [Item], to: Vec<Item>) {
        let Some(mut splice) = Splice::between(from, to) else { return };
        if let (1, [Item::Record(new)]) = (splice.len, splice.entries.as_mut_slice())
            && let Item::Record(old) = &mut from[splice.start]
            && same_but_for(old, new, |record: &mut Record| &mut record.items)
        {
            return self.add_items(parent.child(splice.start), &mut old.items, take(&mut new.items));
        }
        self.0.push(Part::Items(parent, splice));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Changes the map that this patch was made from, and becomes the patch that changes it back.
    pub fn flip(&mut self, map: &mut Map) {
        for part in &mut self.0 {
            match part {
                Part::Head(head) => {
                    swap(map, head);
                    swap_lists(map, head);
                }
                Part::Ports(side, splice) => splice.flip(map.ports_mut(*side)),
                Part::Items(parent, splice) => map.items_mut(parent).into_iter().for_each(|items| splice.flip(items)),
                Part::Dictionaries(splice) => splice.flip(&mut map.dictionaries),
                Part::Events(splice) => splice.flip(&mut map.events),
            }
        }
    }
}

fn swap_lists(a: &mut Map, b: &mut Map) {
    swap(&mut a.sources, &mut b.sources);
    swap(&mut a.targets, &mut b.targets);
    swap(&mut a.dictionaries, &mut b.dictionaries);
    swap(&mut a.events, &mut b.events);
}

fn same_but_for<T: PartialEq>(a: &mut T, b: &mut T, items: fn(&mut T) -> &mut Vec<Item>) -> bool {
    let held = (take(items(a)), take(items(b)));
    let same = a == b;
    (*items(a), *items(b)) = held;
    same
}
