//! What the edits of a MapInPlace say of one record or field, and how that is given, changed and taken back.

use std::collections::HashMap;

use super::draft::{Draft, Planned};
use super::{Edit, Refusal};
use crate::map::{BlockKey, EditKey, Fill, Map, NodePath, On, Op, Owner, Part, Place, SortKey, TreeEdit};

/// A node has at most one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Annotation {
    /// A constant, an expression or a copy.
    Value,
    Mandatory,
    Parser,
    Dictionary,
    Sort,
    Clone,
}

impl Annotation {
    pub const ALL: [Self; 6] = [Self::Value, Self::Mandatory, Self::Parser, Self::Dictionary, Self::Sort, Self::Clone];

    pub fn of(edit: &TreeEdit) -> Option<Self> {
        use TreeEdit::*;
        match edit {
            Constant { .. } | Expression { .. } | Copy { .. } => Some(Self::Value),
            Mandatory { .. } => Some(Self::Mandatory),
            Type(_) => Some(Self::Parser),
            Dictionary { .. } => Some(Self::Dictionary),
            Sort { .. } => Some(Self::Sort),
            Clone { .. } => Some(Self::Clone),
            AddField { .. } | AddRecord { .. } | Delete { .. } | Rename { .. } | Move { .. } => None,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Value => "Value source",
            Self::Mandatory => "Mandatory",
            Self::Parser => "Parser",
            Self::Dictionary => "Dictionary",
            Self::Sort => "Sort",
            Self::Clone => "Clone",
        }
    }
}

/// The edit that is in force for an annotation.
#[derive(Clone, Debug)]
pub struct Applied {
    pub block: usize,
    pub number: usize,
    pub edit: TreeEdit,
    /// Otherwise it came with a clone, and is the original's too.
    pub is_own: bool,
}

impl Applied {
    pub fn of(map: &Map, block: usize, part: &Part, annotation: Annotation) -> Option<Self> {
        let edits = map.blocks.get(block)?.op.edits()?;
        let number = part.edits.iter().copied().rfind(|number| Annotation::of(&edits[*number]) == Some(annotation))?;
        Some(Self { block, number, edit: edits[number].clone(), is_own: part.owns(number) })
    }

    pub fn at(map: &Map, path: &NodePath, annotation: Annotation) -> Option<Self> {
        Self::of(map, map.block_at(path)?, &map.part_at(path)?, annotation)
    }

    pub fn place(&self, key: EditKey) -> Place {
        Owner::Block(self.block).at(BlockKey::Edit(self.number, key).into())
    }

    /// Puts `edit` in its place.
    pub fn replace(&self, map: &Map, edit: TreeEdit) -> Edit {
        with_edits(map, self.block, |edits| edits[self.number] = edit)
    }

    /// The tree that the edit finds, as a map whose block ends before it.
    pub fn map_before(&self, map: &Map) -> Map {
        let mut map = map.clone();
        map.blocks[self.block].op.edits_mut().into_iter().for_each(|edits| edits.truncate(self.number));
        map.derive_blocks();
        map
    }
}

/// The annotations of every node of a map's blocks.
#[derive(Default)]
pub struct Annotations(HashMap<NodePath, [Option<Applied>; Annotation::ALL.len()]>);

impl Annotations {
    pub fn of(map: &Map) -> Self {
        let mut found = HashMap::new();
        for block in (0..map.blocks.len()).filter(|block| map.blocks[*block].op.edits().is_some()) {
            for (port, output) in map.block_outputs(block).zip(map.derivation(block).outputs) {
                for (path, part) in output.nodes(&port).into_iter().filter(|(_, part)| !part.edits.is_empty()) {
                    found.insert(path, Annotation::ALL.map(|annotation| Applied::of(map, block, part, annotation)));
                }
            }
        }
        Self(found)
    }

    /// Whether any node has it.
    pub fn has(&self, annotation: Annotation) -> bool {
        self.0.values().any(|applied| applied[annotation as usize].is_some())
    }

    pub fn get(&self, path: &NodePath, annotation: Annotation) -> Option<&Applied> {
        self.0.get(path)?[annotation as usize].as_ref()
    }
}

fn with_edits(map: &Map, index: usize, change: impl FnOnce(&mut Vec<TreeEdit>)) -> Edit {
    let mut block = map.blocks[index].clone();
    block.op.edits_mut().map(change);
    Edit::SetBlock { index, block }
}

fn drop_edits(edits: &mut Vec<TreeEdit>, is_dropped: impl Fn(usize, &TreeEdit) -> bool) {
    let kept = std::mem::take(edits).into_iter().enumerate().filter(|(number, edit)| !is_dropped(*number, edit));
    *edits = kept.map(|(_, edit)| edit).collect();
}

/// The node in the MapInPlace that has taken over from its port, so that one port does not get a chain of them.
fn successor(map: &Map, path: &NodePath) -> Option<NodePath> {
    let is_editable = map.block_at(path).is_some_and(|block| map.blocks[block].op.edits().is_some());
    let mut readers = (0..map.blocks.len()).filter(|block| map.block_inputs(*block).contains(&path.root()));
    let block =
        readers.next().filter(|block| !is_editable && matches!(map.blocks[*block].op, Op::MapInPlace { .. }))?;
    let mut events = map.events.iter().filter(|event| !matches!(event.on, On::ErrorFound | On::RecordRejected { .. }));
    if readers.next().is_some() || events.any(|event| map.find(&event.at).is_some_and(|at| at.root() == path.root())) {
        return None;
    }
    let (port, output) = map.block_outputs(block).zip(map.derivation(block).outputs).next()?;
    let is_same = |part: &Part| part.origin.as_ref() == Some(path) && part.cloned_by.is_none();
    output.nodes(&port).into_iter().find(|(_, part)| is_same(part)).map(|(path, _)| path)
}

/// What a node of a source or a block is asked to become.
#[derive(Clone, Debug)]
pub enum Ask {
    /// These three start from what the field has, or else from its value in the input.
    Constant,
    Expression,
    Copy,
    /// A record by its first field, or a field's record by that field.
    Sort,
    Clone,
    Edit(TreeEdit),
}

/// Makes the edit in a MapInPlace, which is inserted where the node is in none.
pub fn annotate(map: &Map, path: &NodePath, ask: Ask) -> Result<Planned, Refusal> {
    let mut draft = Draft::of(map);
    let path = draft.editable(&successor(map, path).unwrap_or(path.clone()))?;
    let part = draft.map.part_at(&path).ok_or_else(|| Refusal::missing("record or field"))?;
    let value = Applied::at(&draft.map, &path, Annotation::Value).filter(|value| value.is_own).map(|value| value.edit);
    let (at, input) = (String::new(), if let Fill::Input(input) = &part.fill { Some(input) } else { None });
    match (ask, value) {
        (Ask::Constant, Some(TreeEdit::Constant { .. }))
        | (Ask::Expression, Some(TreeEdit::Expression { .. }))
        | (Ask::Copy, Some(TreeEdit::Copy { .. })) => {}
        (Ask::Constant, _) => {
            let value = if let Fill::Constant(text) = &part.fill { text.clone() } else { String::new() };
            draft.edit_tree(&path, TreeEdit::Constant { at, value })?
        }
        (Ask::Expression, _) => match input {
            Some(input) => draft.compute(&path, input, |name| name)?,
            None => {
                let value = part.item.as_field().map(|field| field.value.clone()).unwrap_or_default();
                draft.edit_tree(&path, TreeEdit::Expression { at, value })?
            }
        },
        (Ask::Copy, _) => {
            let from = input.or(part.origin.as_ref()).cloned().or_else(|| input_fields(&draft.map, &path).next());
            let from = draft.map.address(&from.ok_or_else(|| Refusal("The input has no field to copy.".into()))?);
            draft.edit_tree(&path, TreeEdit::Copy { at, from })?
        }
        (Ask::Sort, _) => return sort(draft, path, &part),
        (Ask::Clone, _) => {
            let (parent, index) = path.parent().zip(path.items.last()).ok_or_else(|| Refusal::missing("record"))?;
            let clone = draft.clone_to(&path, &parent, index + 1)?;
            return Ok(draft.finish_at("Clone", clone));
        }
        (Ask::Edit(edit), _) => draft.edit_tree(&path, edit)?,
    }
    let label = draft.last_label();
    Ok(draft.finish_at(&label, path))
}

/// The fields of the port that the block of `path` reads.
pub fn input_fields<'a>(map: &'a Map, path: &NodePath) -> impl Iterator<Item = NodePath> + use<'a> {
    let input = map.block_at(path).and_then(|block| map.block_inputs(block).into_iter().next());
    let nodes = input.map(|input| map.descendants(&input)).unwrap_or_default();
    nodes.into_iter().map(|(path, _)| path).filter(|path| map.field(path).is_some())
}

fn sort(mut draft: Draft, path: NodePath, part: &Part) -> Result<Planned, Refusal> {
    let (record, key) = match path.parent() {
        Some(parent) if !part.is_record() => (parent, Some(part)),
        _ if !part.order.is_empty() => return Ok(draft.finish_at("Sort", path)),
        _ => (path, part.parts.iter().find(|part| matches!(part.fill, Fill::Input(_)))),
    };
    let Some(Fill::Input(key)) = key.map(|key| &key.fill) else {
        return Err(Refusal("A sort needs a field of the input to go by.".into()));
    };
    let sort = |name| TreeEdit::Sort { at: String::new(), by: vec![SortKey::Asc(name)] };
    draft.name_in(&record, key, EditKey::SortKey(0), sort)?;
    Ok(draft.finish_at("Sort", record))
}

/// Takes an annotation off a node of a block.
pub fn remove_annotation(map: &Map, path: &NodePath, annotation: Annotation) -> Result<Edit, Refusal> {
    let (block, part) = map.block_at(path).zip(map.part_at(path)).ok_or_else(|| Refusal::missing("block"))?;
    let applied = Applied::of(map, block, &part, annotation).ok_or_else(|| Refusal::missing("annotation"))?;
    if !applied.is_own {
        return Err(Refusal("It came with the clone. Change it here, or remove it from the original.".into()));
    }
    let is_it = |number, edit: &TreeEdit| {
        part.edits.contains(&number) && part.owns(number) && Annotation::of(edit) == Some(annotation)
    };
    let edit = match annotation {
        Annotation::Clone => Edit::Delete(vec![path.clone()]),
        _ => with_edits(map, block, |edits| drop_edits(edits, is_it)),
    };
    Ok(Edit::group(format!("Remove {}", annotation.title().to_lowercase()), vec![edit]))
}

/// Deletes an added or cloned node by taking back the edits that made it, which also returns the records that a clone
/// had moved. Returns false, and changes nothing, where other edits build on those.
pub(super) fn take_back(map: &mut Map, block: usize, path: &NodePath) -> bool {
    fn gather(part: &Part, found: &mut Vec<usize>) {
        found.extend(&part.edits);
        part.parts.iter().for_each(|part| gather(part, found));
    }
    let Some((part, edits)) = map.part_at(path).zip(map.blocks[block].op.edits()) else { return false };
    let makes = |number: &usize| {
        matches!(edits[*number], TreeEdit::AddField { .. } | TreeEdit::AddRecord { .. } | TreeEdit::Clone { .. })
    };
    let Some(made) = part.edits.iter().copied().rfind(makes).filter(|made| part.owns(*made)) else { return false };
    let (mut own, mut trial) = (Vec::new(), map.clone());
    gather(&part, &mut own);
    if let Some(edits) = trial.blocks[block].op.edits_mut() {
        drop_edits(edits, |number, _| number >= made && own.contains(&number));
    }
    trial.derive_blocks();
    let addresses = |map: &Map, gone: Option<&NodePath>| -> Vec<String> {
        let paths = map.descendants(&path.root()).into_iter().map(|(path, _)| path);
        paths.filter(|path| gone.is_none_or(|gone| !gone.contains(path))).map(|path| map.address(&path)).collect()
    };
    let is_clean = addresses(&trial, None) == addresses(map, Some(path))
        && trial.derivation(block).problems.len() <= map.derivation(block).problems.len();
    if is_clean {
        *map = trial;
    }
    is_clean
}
