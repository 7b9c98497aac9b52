//! Which block reads which port, and the ports that blocks add to a map.

use super::{Derivation, Part};
use crate::map::{Format, Map, NodePath, Port, Side};

impl Port {
    /// The block whose output this is.
    pub fn block(&self) -> Option<usize> {
        if let Format::Block(block) = self.format { Some(block) } else { None }
    }
}

impl Map {
    /// The sources that the map's file lists, without the outputs of blocks.
    pub fn declared_sources(&self) -> &[Port] {
        &self.sources[..self.sources.iter().take_while(|port| port.block().is_none()).count()]
    }

    /// The block in whose output `path` lies.
    pub fn block_at(&self, path: &NodePath) -> Option<usize> {
        self.port(path)?.block()
    }

    pub fn block_outputs(&self, block: usize) -> impl Iterator<Item = NodePath> + '_ {
        let own = self.sources.iter().enumerate().filter(move |(_, port)| port.block() == Some(block));
        own.map(|(port, _)| NodePath::port(Side::Source, port))
    }

    /// The ports that a block's addresses begin with, whether or not the rest of each is found.
    pub fn block_inputs(&self, block: usize) -> Vec<NodePath> {
        let port_of = |address: &String| {
            let rest = |port: &Port| address.strip_prefix('/')?.strip_prefix(port.name.as_str());
            let begins = |(_, port): &(NodePath, &Port)| rest(port).is_some_and(|r| r.is_empty() || r.starts_with('/'));
            self.all_ports().find(begins).map(|(path, _)| path)
        };
        self.blocks.get(block).into_iter().flat_map(|block| block.op.inputs()).filter_map(port_of).collect()
    }

    /// The ports that a port's records come through, the nearest first. It holds the port itself only in a cycle.
    pub fn upstream(&self, port: &NodePath) -> Vec<NodePath> {
        let inputs = |port: &NodePath| self.block_at(port).map(|block| self.block_inputs(block)).unwrap_or_default();
        let (mut found, mut done) = (inputs(port), 0);
        while let Some(next) = found.get(done) {
            let new: Vec<_> = inputs(next).into_iter().filter(|input| !found.contains(input)).collect();
            found.extend(new);
            done += 1;
        }
        found
    }

    /// The blocks, each after those that it reads. One that lies in a cycle or behind one is left out.
    pub fn block_order(&self) -> Vec<usize> {
        let reads = |block| self.block_inputs(block).iter().filter_map(|port| self.block_at(port)).collect::<Vec<_>>();
        let reads: Vec<Vec<usize>> = (0..self.blocks.len()).map(reads).collect();
        let mut order = Vec::new();
        while let Some(ready) = (0..reads.len())
            .find(|block| !order.contains(block) && reads[*block].iter().all(|input| order.contains(input)))
        {
            order.push(ready);
        }
        order
    }

    /// Brings the outputs of the blocks up to date. Loading a map, each edit and `check` do so.
    pub fn derive_blocks(&mut self) {
        self.sources.retain(|port| port.block().is_none());
        for (index, block) in self.blocks.iter().enumerate() {
            self.sources.extend(block.port_keys().into_iter().map(|key| Port {
                name: block.text(key).cloned().unwrap_or_default(),
                format: Format::Block(index),
                note: block.note.clone(),
                ..Port::default()
            }));
        }
        for block in self.block_order() {
            let Derivation { outputs, .. } = self.derivation(block);
            let ports = self.sources.iter_mut().filter(|port| port.block() == Some(block));
            for (port, output) in ports.zip(outputs) {
                port.records = output.parts.iter().map(Part::to_item).collect();
            }
        }
    }

    /// How the record or field at `path` of a block's output is made.
    pub fn part_at(&self, path: &NodePath) -> Option<Part> {
        let block = self.block_at(path)?;
        let number = self.block_outputs(block).position(|port| port == path.root())?;
        let output = self.derivation(block).outputs.into_iter().nth(number)?;
        let (first, rest) = path.items.split_first()?;
        rest.iter().try_fold(output.parts.into_iter().nth(*first)?, |part, index| part.parts.into_iter().nth(*index))
    }

    /// The address of a node without its port, as a block's edits name it: `Order/Line/qty`.
    pub fn path_in_port(&self, path: &NodePath) -> String {
        self.address(path).get(self.address(&path.root()).len() + 1..).unwrap_or_default().into()
    }
}
