//! Checks blocks: their inputs, the names in their lists and paths, and their expressions.

use foldhash::HashMap;

use super::{Checker, Setting};
use crate::engine::plan::Script;
use crate::engine::{Spelling, Subject};
use crate::map::{BlockKey, Derivation, Key, Map, NodePath, Owner};
use crate::script::Purpose;

/// A block's compiled expressions. One that may be empty and is has no entry.
pub(super) type Scripts = HashMap<BlockKey, Script>;

impl Checker {
    pub(super) fn blocks(&mut self, map: &Map) {
        let order = map.block_order();
        for block in (0..map.blocks.len()).filter(|block| !order.contains(block)) {
            let port = map.block_outputs(block).next();
            if let Some(port) = port.filter(|port| map.upstream(port).contains(port)) {
                let is_in_cycle = |other: &NodePath| map.upstream(other).contains(&port);
                let others = map.upstream(&port).into_iter().filter(|other| *other != port && is_in_cycle(other));
                self.cycle(block, others.filter_map(|other| Some(map.port(&other)?.name.clone())).collect());
            }
            self.block_addresses(map, block);
        }
        for block in order {
            self.block(map, block);
        }
    }

    pub(super) fn cycle(&mut self, block: usize, others: Vec<String>) {
        let through = if others.is_empty() { String::new() } else { format!(", through {}", others.join(", ")) };
        let message = format!("the blocks form a cycle: {} reads itself{through}", self.plan.map.blocks[block].name);
        self.error(Owner::Block(block).at(Key::Whole), message);
    }

    fn block_addresses(&mut self, map: &Map, block: usize) {
        // A fault of the block before is reported there.
        let has_no_tree = |port: &NodePath| map.block_at(port).is_some() && map.descendants(port).len() == 1;
        if !map.block_inputs(block).iter().any(has_no_tree) {
            map.blocks[block].op.address_keys().for_each(|key| drop(self.address(Owner::Block(block).at(key.into()))));
        }
    }

    fn block(&mut self, map: &Map, block: usize) {
        let (owner, derivation) = (Owner::Block(block), map.derivation(block));
        self.block_addresses(map, block);
        for (port, key) in map.block_outputs(block).zip(map.blocks[block].port_keys()) {
            match map.port(&port).map_or("", |port| &port.name) {
                "" => self.error(owner.at(key), "a name is needed"),
                name if map.find_port(name) != Some(port) => {
                    self.error(owner.at(key), format!("another port is named `{name}`"))
                }
                _ => {}
            }
        }
        derivation.problems.iter().for_each(|(key, message)| self.error(owner.at(*key), message));
        derivation.warnings.iter().for_each(|(key, message)| self.warn(owner.at(*key), message));
        self.note_mentions(map, block, &derivation);
        let mut scripts = Scripts::default();
        for (key, within, may_be_empty) in &derivation.scripts {
            let (schema, place) = (&self.plan.schema, owner.at((*key).into()));
            let record = schema.locate(within).map(|(record, _)| record);
            let setting = Setting { port: schema.port_at(within), record, ..Setting::default() };
            let purpose = if key.name() == "value" { Purpose::Value } else { Purpose::Condition };
            let compile = if *may_be_empty { Self::compile } else { Self::compile_required };
            scripts.extend(compile(self, place, purpose, setting).map(|script| (*key, script)));
        }
    }

    /// A name is a use of what gave it: the input's node, or the output's where an edit names that.
    fn note_mentions(&mut self, map: &Map, block: usize, derivation: &Derivation) {
        let nodes = map.block_outputs(block).zip(&derivation.outputs).flat_map(|(port, output)| output.nodes(&port));
        let named: HashMap<BlockKey, NodePath> = nodes.filter_map(|(path, part)| Some((part.namer?, path))).collect();
        for mention in &derivation.mentions {
            if let Some(node) = mention.namer.map_or(mention.origin.as_ref(), |namer| named.get(&namer)) {
                let (place, span) = (Owner::Block(block).at(mention.key.into()), mention.span.clone());
                self.note_use(&place, span.clone(), span, Spelling::Plain, Subject::Node(node.clone()));
            }
        }
    }
}
