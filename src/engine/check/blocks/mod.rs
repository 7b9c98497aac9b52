//! Checks blocks: their inputs, the names in their lists and paths, and their expressions.

mod needs;
mod shapes;

use foldhash::HashMap;

use super::calls::dictionary_named;
use super::{Checker, Setting};
use crate::engine::blocks::BlockPlan;
use crate::engine::plan::Script;
use crate::engine::{Severity, Spelling, Subject};
use crate::formats::cell::CellReader;
use crate::map::{BlockKey, Derivation, EditKey, Key, Map, NodePath, Op, Owner, Place, Side, TreeEdit};
use crate::script::Purpose;
use crate::value::Type;
use crate::value::spelling::DecimalMark;

/// A block's compiled expressions. One that may be empty and is has no entry.
pub(super) type Scripts = HashMap<BlockKey, Script>;

/// A block with its expressions, and the dictionaries that its edits name.
pub(super) type Compiled = (usize, Scripts, Vec<(usize, Place)>);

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
        let (owner, derivation, known) = (Owner::Block(block), map.derivation(block), self.problems.len());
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
        let dictionaries = self.edits(map, block, &derivation);
        self.undeclared_columns(map, block);
        let is_sound = self.problems[known..].iter().all(|problem| problem.severity != Severity::Error);
        for (number, (port, output)) in map.block_outputs(block).zip(&derivation.outputs).enumerate() {
            let (op, plan) = (&map.blocks[block].op, BlockPlan { block, ..BlockPlan::default() });
            let compiler = shapes::Compiler { checker: self, op, scripts: &scripts, port: port.port, number, plan };
            let plan = compiler.compile(&output.parts).filter(|_| is_sound && !output.parts.is_empty());
            self.plan.ports[port.port].block = plan;
        }
        let has_errors = self.problems.iter().any(|problem| problem.severity == Severity::Error);
        if !has_errors && derivation.outputs.iter().any(|output| output.parts.is_empty()) {
            self.error(owner.at(Key::Whole), "an output of the block has no record");
        }
        self.block_scripts.push((block, scripts, dictionaries));
    }

    /// Checks the dictionaries and parsers that edits name, and gives the dictionaries.
    fn edits(&mut self, map: &Map, block: usize, derivation: &Derivation) -> Vec<(usize, Place)> {
        let mut dictionaries = Vec::new();
        for (number, edit) in map.blocks[block].op.edits().into_iter().flatten().enumerate() {
            let place = |key| Owner::Block(block).at(BlockKey::Edit(number, key).into());
            match edit {
                TreeEdit::Dictionary { dictionary: name, .. } => match dictionary_named(&self.plan, name) {
                    Ok(found) => {
                        let (place, span) = (place(EditKey::Dictionary), 0..name.len());
                        self.note_use(&place, span.clone(), span, Spelling::Plain, Subject::Dictionary(found));
                        dictionaries.push((found, place));
                    }
                    Err(message) => self.error(place(EditKey::Dictionary), message),
                },
                TreeEdit::Type(parser) if parser.decimal.is_some_and(|mark| DecimalMark::from_char(mark).is_none()) => {
                    self.error(place(EditKey::Format), "`decimal` is '.' or ','")
                }
                _ => {}
            }
        }
        let nodes = map.block_outputs(block).zip(&derivation.outputs).flat_map(|(port, output)| output.nodes(&port));
        for (path, part) in nodes {
            let Some((edit, field)) = part.parser.zip(part.item.as_field()) else { continue };
            let (known, is_text) = (self.problems.len(), field.kind == Some(Type::Text));
            let place = Owner::Block(block).at(BlockKey::Edit(edit, EditKey::Format).into());
            let bare = crate::map::Field { value: String::new(), policy: String::new(), ..field.clone() };
            self.named_policy(&place.owner, &field.policy);
            self.field(&place.owner, &bare, if is_text { Side::Target } else { Side::Source });
            if let Some((record, Some(index))) =
                self.plan.schema.locate(&path).filter(|_| !is_text && self.problems.len() == known)
            {
                let problems = CellReader::problems(&self.plan.schema.layout(record).fields[index]);
                problems.into_iter().for_each(|message| self.error(place.clone(), message));
            }
            self.problems[known..].iter_mut().for_each(|problem| problem.place = place.clone());
        }
        dictionaries
    }

    /// An Unpivot that lists no columns has its source read with all that its header names.
    fn undeclared_columns(&mut self, map: &Map, block: usize) {
        let Op::Unpivot(unpivot) = &map.blocks[block].op else { return };
        let Some(record) = map.find(&unpivot.record).filter(|_| unpivot.columns.is_empty()) else { return };
        match self.plan.schema.port_at(&record) {
            Some(port) if crate::formats::can_widen(self.plan.port(port)) => self.plan.ports[port].is_widened = true,
            _ => self.error(
                Owner::Block(block).at(BlockKey::Listed(0).into()),
                "list the columns; only a delimited or Excel source with a header and one record has undeclared ones",
            ),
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
