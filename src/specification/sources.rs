//! What each target field is made from, followed back through blocks.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::{Cell, code, words};
use crate::engine::{Checked, Subject};
use crate::map::{Fill, Key, Map, NodePath, Owner, Place};

pub struct Sources<'a> {
    map: &'a Map,
    /// What the scripts of each field name, and what each field of a block is made from.
    inputs: HashMap<NodePath, Vec<Subject>>,
    /// Where a field is named, beside its own scripts.
    mentions: HashMap<&'a NodePath, IndexSet<&'a Place>>,
}

impl<'a> Sources<'a> {
    pub fn of(checked: &'a Checked) -> Self {
        let (map, mut named) = (checked.map(), HashMap::<&Place, Vec<Subject>>::default());
        let mut sources = Self { map, inputs: HashMap::default(), mentions: HashMap::default() };
        for used in &checked.uses {
            // Of `orders.Line.qty`, only `qty` counts.
            if let Subject::Node(path) = &used.subject {
                if map.field(path).is_none() && used.span.end < used.whole.end {
                    continue;
                }
                sources.mentions.entry(path).or_default().insert(&used.place);
            }
            named.entry(&used.place).or_default().push(used.subject.clone());
            if let (Owner::Node(field), Key::Value | Key::Hook(_)) = (&used.place.owner, used.place.key) {
                sources.inputs.entry(field.clone()).or_default().push(used.subject.clone());
            }
        }
        for block in 0..map.blocks.len() {
            for (port, output) in map.block_outputs(block).zip(map.derivation(block).outputs) {
                for (path, part) in output.nodes(&port) {
                    let inputs = match &part.fill {
                        Fill::Input(input) => vec![Subject::Node(input.clone())],
                        Fill::Expression(key) => {
                            named.get(&Owner::Block(block).at(Key::Block(*key))).cloned().unwrap_or_default()
                        }
                        Fill::Null | Fill::Constant(_) => Vec::new(),
                    };
                    sources.inputs.insert(path, inputs);
                }
            }
        }
        sources
    }

    pub fn of_field(&self, field: &NodePath) -> Cell {
        let direct: IndexSet<&Subject> = self.inputs.get(field).into_iter().flatten().collect();
        let line = |subject: &Subject| {
            let (mut found, mut done) = (IndexSet::from([subject]), 0);
            while let Some(next) = found.get_index(done) {
                found.extend(self.in_block(next).into_iter().flatten());
                done += 1;
            }
            let ends = found.into_iter().skip(1).filter(|origin| self.in_block(origin).is_none());
            let ends = ends
                .enumerate()
                .flat_map(|(at, end)| [words(if at == 0 { " from " } else { ", " })].into_iter().chain(self.name(end)));
            self.name(subject).into_iter().chain(ends).collect()
        };
        direct.into_iter().map(line).collect()
    }

    /// The places whose script may give a value to a field that has no rule of its own.
    pub fn mentions_of(&self, field: &NodePath) -> Cell {
        let scripts = self.mentions.get(field).into_iter().flatten().filter(|place| matches!(place.key, Key::Hook(_)));
        scripts.map(|place| vec![words(format!("See {}", self.map.describe(place)))]).collect()
    }

    fn in_block(&self, subject: &Subject) -> Option<&Vec<Subject>> {
        let Subject::Node(path) = subject else { return None };
        self.map.block_at(path).and(self.inputs.get(path))
    }

    fn name(&self, subject: &Subject) -> Vec<super::Span> {
        match subject {
            Subject::Node(path) => vec![code(self.map.address(path))],
            Subject::Dictionary(index) => vec![words("dictionary "), code(&self.map.dictionaries[*index].name)],
            Subject::Parameter(name) => vec![words("parameter "), code(name)],
        }
    }
}
