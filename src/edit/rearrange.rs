//! What may become of records and fields that are dropped on their own side of the map.

use super::draft::{Draft, Planned};
use super::{Edit, Refusal};
use crate::map::{
    AggregateKind, Block, Field, Fill, Format, Item, Join, JoinKind, Map, Node, NodePath, Op, Record, Side, TreeEdit,
};
use crate::script::spell_name;

/// Where they are dropped.
#[derive(Clone, Debug)]
pub struct Spot {
    pub parent: NodePath,
    pub index: usize,
    /// The field that they are dropped on, if not between two rows.
    pub field: Option<NodePath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rearrangement {
    Move,
    /// In a source, whose schema says where things are read from, a block must move the data.
    MoveData,
    MoveInLayout,
    Clone,
    Copy,
    CopyLayout,
    /// From a block's input.
    CopyWithValues,
    TakeValue,
    Aggregate(AggregateKind),
    LoopJoin,
    MergeJoin,
    Merge,
}

impl Rearrangement {
    pub fn text(self) -> String {
        match self {
            Self::Move | Self::MoveData => "Move here",
            Self::MoveInLayout => "Read it from here in the file",
            Self::Clone => "Clone here",
            Self::Copy => "Copy here",
            Self::CopyLayout => "Copy here, without values",
            Self::CopyWithValues => "Copy here, with values",
            Self::TakeValue => "Copy its value to this field",
            Self::Aggregate(kind) => return format!("Put its {kind} in this field"),
            Self::LoopJoin => "Join on these fields",
            Self::MergeJoin => "Join on these fields, both sorted",
            Self::Merge => "Merge with this record",
        }
        .into()
    }

    pub fn leaves_original(self) -> bool {
        matches!(self, Self::Clone | Self::Copy | Self::CopyLayout | Self::CopyWithValues)
    }
}

/// The field of its block's input that the node at `path` gives to a field at `spot`.
fn input_value(map: &Map, path: &NodePath, spot: &Spot) -> Option<NodePath> {
    map.field(path)?;
    match map.part_at(path).map(|part| part.fill) {
        _ if reads(map, &spot.parent, path) => Some(path.clone()),
        Some(Fill::Input(input)) if reads(map, &spot.parent, &input) && path.root() == spot.parent.root() => {
            Some(input)
        }
        _ => None,
    }
}

/// Whether `path` lies in a MapInPlace or a MapCopy that reads the port of `input`.
fn reads(map: &Map, path: &NodePath, input: &NodePath) -> bool {
    let block = map.block_at(path).filter(|block| map.blocks[*block].op.edits().is_some());
    block.is_some_and(|block| map.block_inputs(block).contains(&input.root()))
}

/// Whether the input's field has many values for each record at `record`.
fn is_many(map: &Map, input: &NodePath, record: &NodePath) -> bool {
    let above = |path: &NodePath| path.upwards();
    let own = above(record).find_map(|path| map.part_at(&path)?.origin);
    above(input).any(|path| {
        map.record(&path).is_some_and(|record| record.repeats) && own.as_ref().is_none_or(|own| !path.contains(own))
    })
}

/// What a drop could mean, the likeliest first.
pub fn rearrangements(map: &Map, dragged: &[NodePath], spot: &Spot) -> Vec<Rearrangement> {
    use Rearrangement::*;
    let Some(first) = dragged.first() else { return Vec::new() };
    if first.side == Side::Target {
        return vec![Move, Copy];
    }
    let (mut ways, is_block) = (Vec::new(), map.block_at(&spot.parent).is_some());
    let is_onto = spot.field.is_some() && dragged.len() == 1;
    match input_value(map, first, spot).filter(|_| is_onto) {
        Some(input) if is_many(map, &input, &spot.parent) => ways.extend(AggregateKind::ALL.map(Aggregate)),
        Some(_) => ways.push(TakeValue),
        None => {}
    }
    if dragged.iter().all(|path| path.root() == spot.parent.root()) {
        let is_reorder = dragged.iter().all(|path| path.parent().as_ref() == Some(&spot.parent));
        ways.extend(if is_block || is_reorder { &[Move, Clone][..] } else { &[MoveData, Clone, MoveInLayout] });
    } else if dragged.iter().all(|path| reads(map, &spot.parent, path)) {
        ways.push(CopyWithValues);
    } else {
        if is_onto && map.field(first).is_some() {
            ways.extend([LoopJoin, MergeJoin]);
        } else if !spot.parent.is_port() && dragged.iter().all(|path| map.record(path).is_some()) {
            ways.push(Merge);
        }
        ways.push(CopyLayout);
        ways.extend((!is_block && dragged.iter().all(|path| map.block_at(path).is_none())).then_some(MoveInLayout));
    }
    ways
}

/// The names, types and masks of `items`. Their places in a file come too if `from` is laid out as `to` is.
pub fn layout_of(items: &[Item], from: &Format, to: &Format) -> Vec<Item> {
    let is_alike = from.is_laid_out_like(to);
    let place = |text: &String| if is_alike { text.clone() } else { String::new() };
    let copy = |item: &Item| match item {
        Item::Field(field) => Item::Field(Field {
            path: place(&field.path),
            kind: field.kind,
            format: field.format.clone(),
            scale: field.scale,
            width: field.width.filter(|_| is_alike),
            implied: field.implied.filter(|_| is_alike),
            raw: field.raw && is_alike,
            note: field.note.clone(),
            ..Field::new(&field.name)
        }),
        Item::Record(record) => Item::Record(Record {
            path: place(&record.path),
            tag: place(&record.tag),
            repeats: record.repeats,
            note: record.note.clone(),
            ..Record::new(&record.name, layout_of(&record.items, from, to))
        }),
    };
    items.iter().map(copy).collect()
}

/// Inserts `items` at `spot`. Those that go into a block's output go into a MapInPlace.
pub fn insert_at(map: &Map, spot: &Spot, items: Vec<Item>) -> Result<Planned, Refusal> {
    let mut draft = Draft::of(map);
    let parent = if map.block_at(&spot.parent).is_some() { draft.editable(&spot.parent)? } else { spot.parent.clone() };
    draft.apply(Edit::InsertItems { parent: parent.clone(), index: spot.index, items })?;
    let label = draft.last_label();
    Ok(draft.finish_at(&label, parent.child(spot.index)))
}

fn item_at(map: &Map, path: &NodePath) -> Option<Item> {
    map.node(&path.parent()?)?.items().get(*path.items.last()?).cloned()
}

pub fn rearrange(map: &Map, dragged: &[NodePath], spot: &Spot, way: Rearrangement) -> Result<Planned, Refusal> {
    use Rearrangement::*;
    let (missing, mut draft) = (|| Refusal::missing("record or field"), Draft::of(map));
    let (first, Spot { parent, index, .. }) = (dragged.first().ok_or_else(missing)?, spot);
    let items = || dragged.iter().filter_map(|path| item_at(map, path)).collect::<Vec<_>>();
    let name = |path: &NodePath| map.node(path).map_or("", Node::name);
    let node = match way {
        Copy => return insert_at(map, spot, items()),
        CopyLayout => {
            let (from, to) = map.port(first).zip(map.port(parent)).ok_or_else(missing)?;
            return insert_at(map, spot, layout_of(&items(), &from.format, &to.format));
        }
        Move | MoveData | MoveInLayout => {
            let is_data = way == MoveData || map.block_at(parent).is_some();
            let parent = if is_data { draft.editable(parent)? } else { parent.clone() };
            let within =
                |path: &NodePath| NodePath { port: if is_data { parent.port } else { path.port }, ..path.clone() };
            let (paths, address) = (dragged.iter().map(within).collect(), draft.map.address(&parent));
            draft.apply(Edit::MoveItems { paths, parent: parent.clone(), index: *index })?;
            draft.find(&format!("{address}/{}", name(first))).or_else(|_| draft.find(&address))?
        }
        Clone => {
            let parent = draft.editable(parent)?;
            let address = |path: &NodePath| draft.map.address(&NodePath { port: parent.port, ..path.clone() });
            for (index, address) in (*index..).zip(dragged.iter().map(address).collect::<Vec<_>>()) {
                draft.clone_to(&draft.find(&address)?, &parent, index)?;
            }
            parent.child(*index)
        }
        CopyWithValues => {
            for (index, input) in (*index..).zip(dragged) {
                copy_input(&mut draft, input, parent, index)?;
            }
            parent.child(*index)
        }
        TakeValue | Aggregate(_) => {
            let (field, input) = spot.field.clone().zip(input_value(map, first, spot)).ok_or_else(missing)?;
            match way {
                Aggregate(kind) => draft.compute(&field, &input, |name| format!("{kind}({name})"))?,
                _ => draft.edit_tree(&field, TreeEdit::Copy { at: String::new(), from: map.address(&input) })?,
            }
            field
        }
        LoopJoin | MergeJoin => {
            let (left, right) = spot.field.as_ref().zip(first.parent()).ok_or_else(missing)?;
            let on = vec![(spell_name(name(left)), spell_name(name(first)))];
            // No record is lost until the user asks for that.
            let join =
                Join { left: map.address(parent), right: map.address(&right), on, kind: JoinKind::Left, flat: false };
            let op = if way == LoopJoin { Op::LoopJoin(join) } else { Op::MergeJoin(join) };
            combine(&mut draft, Block::new("joined", op), dragged, parent)?
        }
        Merge => {
            let records = std::iter::once(parent).chain(dragged).map(|path| map.address(path)).collect();
            combine(&mut draft, Block::new("merged", Op::MergeWay { records }), dragged, parent)?
        }
    };
    let label = if way == Clone { "Clone".into() } else { draft.last_label() };
    Ok(draft.finish_at(&label, node))
}

/// The block takes over from the port of `first`, unless one of the `others` is made from that.
fn combine(draft: &mut Draft, block: Block, others: &[NodePath], first: &NodePath) -> Result<NodePath, Refusal> {
    let takes_over = others.iter().all(|other| !draft.map.upstream(&other.root()).contains(&first.root()));
    draft.insert(draft.map.blocks.len(), block, takes_over)
}

/// Adds a node of a block's input, with all beneath it, to the block's output.
fn copy_input(draft: &mut Draft, input: &NodePath, parent: &NodePath, index: usize) -> Result<(), Refusal> {
    let (item, holder) =
        item_at(&draft.map, input).zip(draft.map.node(parent)).ok_or_else(|| Refusal::missing("item"))?;
    let name = super::unique_name(item.name(), |name| holder.items().iter().any(|item| item.name() == name));
    let before = holder.items().get(index).map(|item| item.name().into()).unwrap_or_default();
    let (at, from, copy) = (String::new(), draft.map.address(input), parent.child(index));
    let Item::Record(record) = item else {
        draft.edit_tree(parent, TreeEdit::AddField { at: at.clone(), name, before })?;
        return draft.edit_tree(&copy, TreeEdit::Copy { at, from });
    };
    draft.edit_tree(parent, TreeEdit::AddRecord { at, name, each: from, before })?;
    (0..record.items.len()).try_for_each(|index| copy_input(draft, &input.child(index), &copy, index))
}
