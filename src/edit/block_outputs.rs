//! What an edit to a block's output becomes: an edit of a MapInPlace or a MapCopy.

use super::annotations::{Annotation, Applied, take_back};
use super::blocks::{block_mut, delete_block, insert_block, set_text};
use super::names::rename;
use super::references::References;
use super::{Edit, Refusal, tree, unique_name};
use crate::engine::Subject;
use crate::map::{Block, BlockKey, EditKey, Field, Item, Key, Map, NodePath, Op, Owner, Parser, Place, TreeEdit};

/// The same node in a MapInPlace or a MapCopy. Where its port is neither, a MapInPlace is put behind that.
pub(super) fn editable(map: &mut Map, path: &NodePath) -> Result<(usize, NodePath), Refusal> {
    let own = map.block_at(path);
    if let Some(block) = own.filter(|block| map.blocks[*block].op.edits().is_some()) {
        return Ok((block, path.clone()));
    }
    let port = map.node(path).and(map.port(path)).ok_or_else(|| Refusal::missing("record or field"))?;
    let op = Op::MapInPlace { input: format!("/{}", port.name), edits: Vec::new() };
    let index = own.map_or(0, |block| block + 1);
    insert_block(map, index, Block::new(format!("{}_edited", port.name), op), true)?;
    let port = map.block_outputs(index).next().ok_or_else(|| Refusal::missing("block"))?;
    Ok((index, NodePath { items: path.items.clone(), ..port }))
}

/// The annotation in which an edit takes the place of another.
fn family(edit: &TreeEdit) -> Option<Annotation> {
    Annotation::of(edit).filter(|annotation| *annotation != Annotation::Clone)
}

/// Adds an edit of the node at `path`, which must be editable.
fn add_edit(map: &mut Map, block: usize, path: &NodePath, mut edit: TreeEdit) -> Result<(), Refusal> {
    let old = family(&edit).and_then(|annotation| Applied::at(map, path, annotation)).filter(|old| old.is_own);
    // The node may have had another path when the old edit was made.
    let at = old.as_ref().and_then(|old| old.edit.text(EditKey::At).cloned()).unwrap_or_else(|| map.path_in_port(path));
    edit.text_mut(EditKey::At).into_iter().for_each(|own| own.clone_from(&at));
    let edits = block_mut(map, block)?.op.edits_mut().ok_or_else(|| Refusal::missing("block"))?;
    match old {
        Some(old) => edits[old.number] = edit,
        None => edits.push(edit),
    }
    map.derive_blocks();
    Ok(())
}

/// Makes an edit, and has addresses and names follow what it moves.
pub(super) fn edit_tree(map: &mut Map, path: &NodePath, edit: TreeEdit) -> Result<(), Refusal> {
    let (block, path) = editable(map, path)?;
    match edit {
        TreeEdit::Rename { name, .. } => return rename(map, &Subject::Node(path), &name),
        TreeEdit::Delete { .. } => {
            tree::drop_events(map, std::slice::from_ref(&path));
            if take_back(map, block, &path) {
                return Ok(());
            }
        }
        _ if family(&edit).is_some() => return add_edit(map, block, &path, edit),
        _ => {}
    }
    let (references, problems) = (References::of(map), map.derivation(block).problems.len());
    let is_move = matches!(edit, TreeEdit::Move { .. });
    add_edit(map, block, &path, edit)?;
    if let Some((_, problem)) = map.derivation(block).problems.get(problems..).and_then(<[_]>::last).filter(|_| is_move)
    {
        return Err(Refusal(format!("It cannot move there: {problem}.")));
    }
    references.follow(map, NodePath::clone);
    Ok(())
}

/// The node whose name `rename` can set in place of the one at `path`.
pub(super) fn nameable(map: &mut Map, path: &NodePath) -> Result<NodePath, Refusal> {
    // A pivot's column is named by the data.
    let has_own_name = |key: BlockKey| !matches!(key, BlockKey::Listed(_));
    if path.is_port() || map.part_at(path).is_none_or(|part| part.namer.is_some_and(has_own_name)) {
        return Ok(path.clone());
    }
    editable(map, path).map(|(_, path)| path)
}

/// Sets the text that names a node of a block's output, or adds an edit that does.
pub(super) fn set_name(map: &mut Map, block: usize, path: &NodePath, name: &str) -> Result<(), Refusal> {
    let keys = block_mut(map, block)?.port_keys();
    let of_port = map.block_outputs(block).zip(keys).find(|(port, _)| port == path).map(|(_, key)| key);
    match of_port.or_else(|| map.part_at(path)?.namer.map(Key::from)) {
        Some(key) => block_mut(map, block)?.text_mut(key).into_iter().for_each(|text| *text = name.into()),
        None => add_edit(map, block, path, TreeEdit::Rename { at: String::new(), name: name.into() })?,
    }
    Ok(())
}

/// The edits that make `old` into `new`, its name aside.
fn field_edits(old: &Field, new: &Field) -> Vec<TreeEdit> {
    let is_typed = Parser::of(old) != Parser::of(new) || (old.kind.is_none() && new.kind.is_some());
    let edits = [
        (old.value != new.value).then(|| TreeEdit::Expression { at: String::new(), value: new.value.clone() }),
        is_typed.then(|| TreeEdit::Type(Parser::of(new))),
        (old.required != new.required).then(|| TreeEdit::Mandatory { at: String::new(), required: new.required }),
    ];
    edits.into_iter().flatten().collect()
}

fn set_item(map: &mut Map, path: &NodePath, edits: Vec<TreeEdit>, name: &str) -> Result<(), Refusal> {
    let path = if edits.is_empty() { path.clone() } else { editable(map, path)?.1 };
    edits.into_iter().try_for_each(|edit| edit_tree(map, &path, edit))?;
    rename(map, &Subject::Node(path), name)
}

fn set_field(map: &mut Map, path: &NodePath, change: impl FnOnce(&mut Field)) -> Result<(), Refusal> {
    let old = map.field(path).ok_or_else(|| Refusal::missing("field"))?;
    let mut new = old.clone();
    change(&mut new);
    let mut edits = field_edits(old, &new);
    // A field does not show its decimal mark.
    let parser = map.block_at(path).zip(map.part_at(path).and_then(|part| part.parser));
    if let Some(TreeEdit::Type(known)) = parser.and_then(|(block, edit)| map.blocks[block].op.edits()?.get(edit)) {
        for edit in &mut edits {
            if let TreeEdit::Type(parser) = edit {
                parser.decimal = known.decimal;
            }
        }
    }
    set_item(map, path, edits, &new.name)
}

fn name_at(map: &Map, path: &NodePath) -> String {
    map.node(path).map(|node| node.name().into()).unwrap_or_default()
}

fn insert_items(map: &mut Map, parent: &NodePath, index: usize, items: Vec<Item>) -> Result<(), Refusal> {
    tree::holder(map, parent, &items)?;
    let (_, parent) = editable(map, parent)?;
    for (index, item) in (index..).zip(items) {
        let siblings = map.node(&parent).map_or(&[][..], |node| node.items());
        let name = unique_name(item.name(), |name| siblings.iter().any(|item| item.name() == name));
        let (at, path) = (String::new(), parent.child(index));
        let before = name_at(map, &path);
        match item {
            Item::Field(field) => {
                edit_tree(map, &parent, TreeEdit::AddField { at, name, before })?;
                field_edits(&Field::default(), &field).into_iter().try_for_each(|edit| edit_tree(map, &path, edit))?;
            }
            Item::Record(record) => {
                edit_tree(map, &parent, TreeEdit::AddRecord { at, name, each: String::new(), before })?;
                insert_items(map, &path, 0, record.items)?;
            }
        }
    }
    Ok(())
}

/// Makes an edit of each of some nodes of one port, which may shift as the others change.
fn edit_each(map: &mut Map, paths: &[NodePath], edit: &TreeEdit) -> Result<(), Refusal> {
    let Some(first) = paths.first() else { return Ok(()) };
    let within: Vec<String> = paths.iter().map(|path| map.path_in_port(path)).collect();
    let port = editable(map, first)?.1.root();
    within.into_iter().try_for_each(|within| {
        let path = map.find(&format!("{}/{within}", map.address(&port))).ok_or_else(|| Refusal::missing("item"))?;
        edit_tree(map, &path, edit.clone())
    })
}

fn move_items(map: &mut Map, paths: Vec<NodePath>, parent: &NodePath, index: usize) -> Result<(), Refusal> {
    let paths = tree::outermost(map, paths)?;
    if paths.iter().any(|path| path.is_port() || path.root() != parent.root() || path.contains(parent)) {
        return Err(Refusal("A block's records and fields move within its own tree, and not into themselves.".into()));
    }
    let stays = (index..).map(|index| parent.child(index)).find(|path| !paths.contains(path));
    let before = stays.map(|path| name_at(map, &path)).unwrap_or_default();
    edit_each(map, &paths, &TreeEdit::Move { at: String::new(), to: map.path_in_port(parent), before })
}

/// Deletes what lies in blocks' outputs, and gives the other paths.
fn delete(map: &mut Map, paths: Vec<NodePath>) -> Result<Vec<NodePath>, Refusal> {
    let (own, others): (Vec<_>, Vec<_>) =
        tree::outermost(map, paths)?.into_iter().partition(|path| map.block_at(path).is_some());
    // From the last port on, so that those before it stay where they are.
    for paths in own.chunk_by(|a, b| a.port == b.port).rev() {
        let Some(block) = map.block_at(&paths[0]).filter(|_| paths[0].is_port()) else {
            edit_each(map, paths, &TreeEdit::Delete { at: String::new() })?;
            continue;
        };
        let (name, count) = (name_at(map, &paths[0]), map.block_outputs(block).count());
        match &mut block_mut(map, block)?.op {
            Op::SplitWay { ways, .. } if count > 1 => ways.retain(|way| way.name != name),
            Op::SplitTree { rest, .. } if *rest == name => rest.clear(),
            _ => delete_block(map, block)?,
        }
        if map.find_port(&name).is_some_and(|port| port == paths[0]) && count > 1 {
            tree::drop_events(map, paths);
        }
        map.derive_blocks();
    }
    Ok(others)
}

/// Makes an edit that concerns a block's texts or outputs. Any other is handed back.
pub(super) fn intercept(edit: Edit, map: &mut Map) -> Result<Option<Edit>, Refusal> {
    let is_own = |path: &NodePath| map.block_at(path).is_some();
    match edit {
        Edit::SetText { place: Place { owner: Owner::Block(block), key }, text } => set_text(map, block, key, text)?,
        Edit::SetText { place: Place { owner: Owner::Node(path), key }, text } if is_own(&path) => match key {
            Key::Name => rename(map, &Subject::Node(path), &text)?,
            Key::Value => set_field(map, &path, |field| field.value = text)?,
            Key::Format => set_field(map, &path, |field| field.format = text)?,
            _ => return Err(Refusal::missing("place")),
        },
        Edit::SetField { path, field } if is_own(&path) => set_field(map, &path, |old| *old = field)?,
        Edit::SetRecord { path, record } if is_own(&path) => {
            let differs = map.record(&path).ok_or_else(|| Refusal::missing("record"))?.required != record.required;
            let edit = differs.then(|| TreeEdit::Mandatory { at: String::new(), required: record.required });
            set_item(map, &path, Vec::from_iter(edit), &record.name)?;
        }
        Edit::SetPort { path, port } if let Some(block) = map.block_at(&path) => {
            map.blocks[block].note = port.note;
            rename(map, &Subject::Node(path.root()), &port.name)?;
        }
        Edit::InsertItems { parent, index, items } if is_own(&parent) => insert_items(map, &parent, index, items)?,
        Edit::MoveItems { paths, parent, index } if is_own(&parent) || paths.iter().any(is_own) => {
            move_items(map, paths, &parent, index)?
        }
        Edit::Delete(paths) if paths.iter().any(is_own) => return Ok(Some(Edit::Delete(delete(map, paths)?))),
        Edit::SetItems { parent: path, .. } | Edit::Reshape { port: path, .. } | Edit::MovePort { path, .. }
            if is_own(&path) =>
        {
            return Err(Refusal("A block's output follows from the block; change the block instead.".into()));
        }
        other => return Ok(Some(other)),
    }
    Ok(None)
}
