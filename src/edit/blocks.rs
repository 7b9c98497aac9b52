//! Inserting, changing and deleting blocks.

use super::apply::{insert, remove};
use super::lineage::Moves;
use super::names::rename;
use super::references::References;
use super::{Refusal, tree, unique_name};
use crate::engine::Subject;
use crate::map::{Block, BlockKey, Key, Map, NodePath, On, Op};

pub(super) fn block_mut(map: &mut Map, index: usize) -> Result<&mut Block, Refusal> {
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
pub(super) fn set_text(map: &mut Map, block: usize, key: Key, text: String) -> Result<(), Refusal> {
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
