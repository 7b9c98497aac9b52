//! Several edits worked out one after another on a copy of the map, for a gesture that is one undo step.

use super::annotations::{Annotation, Applied};
use super::{Edit, Refusal, block_outputs, unique_name};
use crate::engine::check;
use crate::map::{Block, EditKey, Map, Node, NodePath, Port, TreeEdit};
use crate::script::spell_name;

/// An edit, and the node that it is about in the map that it leaves.
pub struct Planned {
    pub edit: Edit,
    pub node: NodePath,
}

pub(super) struct Draft {
    pub map: Map,
    pub edits: Vec<Edit>,
}

impl Draft {
    pub fn of(map: &Map) -> Self {
        Self { map: map.clone(), edits: Vec::new() }
    }

    pub fn apply(&mut self, edit: Edit) -> Result<(), Refusal> {
        self.edits.push(edit.clone());
        edit.apply_to(&mut self.map)
    }

    /// Returns the block's first output.
    pub fn insert(&mut self, index: usize, block: Block, takes_over: bool) -> Result<NodePath, Refusal> {
        self.apply(Edit::InsertBlock { index, block, takes_over })?;
        self.map.block_outputs(index).next().ok_or_else(|| Refusal::missing("block"))
    }

    /// Gives the port at `path` the settings and records of `port`.
    pub fn reshape(&mut self, path: &NodePath, mut port: Port) -> Result<(), Refusal> {
        let records = std::mem::take(&mut port.records);
        self.apply(Edit::SetPort { path: path.clone(), port })?;
        self.apply(Edit::Reshape { port: path.clone(), records })
    }

    pub fn edit_tree(&mut self, path: &NodePath, edit: TreeEdit) -> Result<(), Refusal> {
        self.apply(Edit::EditTree { path: path.clone(), edit })
    }

    pub fn last_label(&self) -> String {
        self.edits.last().map(Edit::label).unwrap_or_default()
    }

    pub fn finish(self, label: impl Into<String>) -> Edit {
        Edit::group(label, self.edits)
    }

    pub fn finish_at(self, label: &str, node: NodePath) -> Planned {
        Planned { edit: self.finish(label), node }
    }

    pub fn find(&self, address: &str) -> Result<NodePath, Refusal> {
        self.map.find(address).ok_or_else(|| Refusal::missing("record or field"))
    }

    /// The same node in a MapInPlace or a MapCopy. Inserting one shifts the paths of other blocks' outputs.
    pub fn editable(&mut self, path: &NodePath) -> Result<NodePath, Refusal> {
        let count = self.map.blocks.len();
        let (index, path) = block_outputs::editable(&mut self.map, path)?;
        if self.map.blocks.len() > count {
            self.edits.push(Edit::InsertBlock { index, block: self.map.blocks[index].clone(), takes_over: true });
        }
        Ok(path)
    }

    /// Makes the edit that `make` gives for the name that the field `input` has in the edit's text at `key`.
    pub fn name_in(
        &mut self,
        path: &NodePath,
        input: &NodePath,
        key: EditKey,
        make: impl Fn(String) -> TreeEdit,
    ) -> Result<(), Refusal> {
        let edit = make(spell_name(self.map.node(input).map_or("", Node::name)));
        self.edit_tree(path, edit.clone())?;
        let applied = Annotation::of(&edit).and_then(|annotation| Applied::at(&self.map, path, annotation));
        let place = applied.ok_or_else(|| Refusal::missing("edit"))?.place(key);
        self.edit_tree(path, make(check(&self.map).name_for(&place, input)))
    }

    /// Gives the field at `path` an expression made from the name of `input`.
    pub fn compute(
        &mut self,
        path: &NodePath,
        input: &NodePath,
        around: impl Fn(String) -> String,
    ) -> Result<(), Refusal> {
        self.name_in(path, input, EditKey::Value, |name| TreeEdit::Expression {
            at: String::new(),
            value: around(name),
        })
    }

    /// The clone always has a name of its own, so that a rename changes the Clone edit.
    pub fn clone_to(&mut self, path: &NodePath, parent: &NodePath, index: usize) -> Result<NodePath, Refusal> {
        let (node, holder) =
            self.map.node(path).zip(self.map.node(parent)).ok_or_else(|| Refusal::missing("record"))?;
        let name = unique_name(node.name(), |name| holder.items().iter().any(|item| item.name() == name));
        let before = holder.items().get(index).map(|item| item.name().to_owned());
        let (last, within) = (parent.child(holder.items().len()), self.map.path_in_port(parent));
        let to = if path.parent().as_ref() == Some(parent) { Vec::new() } else { vec![within.clone()] };
        let (at, condition) = (String::new(), String::new());
        self.edit_tree(path, TreeEdit::Clone { at, to, name, condition, moves: false, first: false })?;
        let Some(before) = before else { return Ok(last) };
        self.edit_tree(&last, TreeEdit::Move { at: String::new(), to: within, before })?;
        Ok(parent.child(index))
    }
}
