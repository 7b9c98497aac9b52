//! Inserting, changing and deleting blocks, and what an edit to a block's output becomes.

use super::annotations::{Annotation, Applied, take_back};
use super::apply::{insert, remove};
use super::lineage::Moves;
use super::names::rename;
use super::references::References;
use super::{Edit, Refusal, tree, unique_name};
use crate::engine::Subject;
use crate::map::{Block, BlockKey, EditKey, Field, Item, Key, Map, NodePath, On, Op, Owner, Parser, Place, TreeEdit};

fn block_mut(map: &mut Map, index: usize) -> Result<&mut Block, Refusal> {
    map.blocks.get_mut(index).ok_or_else(|| Refusal::missing("block"))
}

pub(super) fn insert_block(map: &mut Map, index: usize, mut block: Block, takes_over: bool) -> Result<(), Refusal> {
    let mut taken: Vec<String> = map.all_ports().map(|(_, port)| port.name.clone()).collect();
    taken.extend(map.blocks.iter().map(|block| block.name.clone()));
    for key in [Key::Name].into_iter().chain(block.port_keys().into_iter().filter(|key| *key != Key::Name)) {
        let Some(name) = block.text_mut(key) else { continue };
        *name = unique_name(name, |name| taken.iter().any(|other| other == name));
        taken.push(name.clone());
    }
    insert(&mut map.blocks, index, [block])?;
    map.derive_blocks();
    let (Some(input), Some(output)) = (map.block_inputs(index).into_iter().next(), map.block_outputs(index).next())
    else {
        return Ok(());
    };
    if takes_over {
        // A bad value is an error of the input, and so its handlers are needed at both ports.
        let handlers = map.events.iter().filter(|event| {
            matches!(event.on, On::ErrorFound | On::RecordRejected { .. })
                && map.find(&event.at).is_some_and(|at| input.contains(&at))
        });
        let mut handlers: Vec<_> = handlers.cloned().collect();
        let moves = origins(map, index).into_iter().filter(|(own, _)| output.contains(own));
        let mut moves: Vec<_> = moves.map(|(own, origin)| (origin, own)).collect();
        // Of several nodes with one origin, that of the same name counts.
        moves.sort_by_key(|(origin, own)| map.node(origin).map(|n| n.name()) == map.node(own).map(|n| n.name()));
        References::of(map).without_block(index).redirect(map, &moves.into_iter().collect());
        handlers.retain(|handler| !map.events.contains(handler));
        map.events.extend(handlers);
    }
    Ok(())
}

/// The ports, records and fields of a block's outputs that stand for something of its first input, each with that.
fn origins(map: &Map, block: usize) -> Vec<(NodePath, NodePath)> {
    let Some(input) = map.block_inputs(block).into_iter().next() else { return Vec::new() };
    let mut found = Vec::new();
    for (port, output) in map.block_outputs(block).zip(map.derivation(block).outputs) {
        found.extend(output.nodes(&port).into_iter().filter_map(|(own, part)| Some((own, part.origin.clone()?))));
        found.push((port, input.clone()));
    }
    found.retain(|(_, origin)| input.contains(origin));
    found
}

pub(super) fn set_block(map: &mut Map, index: usize, mut block: Block) -> Result<(), Refusal> {
    let old = block_mut(map, index)?.clone();
    // Names change by renaming, where the lists that hold them are as long as they were.
    let mut keys = vec![Key::Name, BlockKey::NewRecord.into()];
    keys.extend(Some(block.port_keys()).filter(|keys| *keys == old.port_keys()).unwrap_or_default());
    if matches!(block.op, Op::Unpivot(_)) {
        keys.extend([BlockKey::Name, BlockKey::Value].map(Key::from));
    }
    let is_alike = old.op.kind() == block.op.kind();
    let mut names = Vec::new();
    for key in keys.into_iter().filter(|key| is_alike || *key == Key::Name) {
        if let Some((new, old)) = block.text_mut(key).zip(old.text(key)).filter(|(new, old)| new != old) {
            names.push((key, std::mem::replace(new, old.clone())));
        }
    }
    // Ways that swap places keep their names.
    let is_port_name = |name: &String| old.port_keys().iter().any(|key| old.text(*key) == Some(name));
    for (key, name) in
        names.extract_if(.., |(key, name)| matches!(key, Key::Block(BlockKey::Port(_))) && is_port_name(name))
    {
        block.text_mut(key).into_iter().for_each(|text| text.clone_from(&name));
    }
    *block_mut(map, index)? = block;
    map.derive_blocks();
    names.into_iter().try_for_each(|(key, name)| set_text(map, index, key, name))
}

/// A text that names a port, record or field is set as `Rename` sets it.
fn set_text(map: &mut Map, block: usize, key: Key, text: String) -> Result<(), Refusal> {
    let keys = block_mut(map, block)?.port_keys();
    let port = map.block_outputs(block).zip(keys).find(|(_, own)| *own == key).map(|(port, _)| port);
    let outputs = map.derivation(block).outputs;
    let nodes = map.block_outputs(block).zip(&outputs).flat_map(|(port, output)| output.nodes(&port));
    let named = nodes.filter(|(_, part)| part.namer.map(Key::from) == Some(key)).map(|(path, _)| path).next();
    // A column's name is data, so another one is another column.
    let is_column = matches!(key, Key::Block(BlockKey::Listed(_)));
    match port.or(named).filter(|_| key == Key::Name || !(text.trim().is_empty() || is_column)) {
        Some(path) => rename(map, &Subject::Node(path), &text),
        None => block_mut(map, block)?.text_mut(key).map(|old| *old = text).ok_or_else(|| Refusal::missing("place")),
    }
}

/// What read the block reads its input again. Events at what the input lacks go.
pub(super) fn delete_block(map: &mut Map, index: usize) -> Result<(), Refusal> {
    let moves: Moves = origins(map, index).into_iter().collect();
    let is_handler = |on: &On| matches!(on, On::ErrorFound | On::RecordRejected { .. });
    References::of(map).without_block(index).redirect(map, &moves);
    let mut kept = Vec::new();
    for event in std::mem::take(&mut map.events) {
        if !is_handler(&event.on) || !kept.contains(&event) {
            kept.push(event);
        }
    }
    map.events = kept;
    tree::drop_events(map, &map.block_outputs(index).collect::<Vec<_>>());
    remove(&mut map.blocks, index).map(drop)
}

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
