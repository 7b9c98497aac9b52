//! What a new block starts as, and the Sort blocks that mend an input which is out of order.

use indexmap::IndexSet;

use super::draft::Draft;
use super::{Edit, Refusal};
use crate::engine::{Failure, Preview};
use crate::map::{Block, BlockKey, BlockKind, Join, Map, NodePath, On, Op, Owner, Record, Side, SortKey, Unpivot, Way};
use crate::script::spell_name;

/// A field with more values than this is hardly the one that names a pivot's columns.
const GUESSED_COLUMNS: usize = 50;

impl Draft {
    /// Returns the address of the sorted record.
    fn sort(&mut self, index: usize, record: &str, keys: Vec<String>, takes_over: bool) -> Option<String> {
        let (path, by) = (self.map.find(record)?, keys.into_iter().map(SortKey::Asc).collect::<Vec<_>>());
        let before = self.map.block_at(&path).map(|block| &self.map.blocks[block].op);
        if matches!(before, Some(Op::Sort { record, by: known })
            if *known == by && self.map.find(record).is_some_and(|sorted| sorted.items == path.items))
        {
            return Some(record.into());
        }
        let name = format!("{}_sorted", self.map.port(&path)?.name);
        let port = self.insert(index, Block::new(name, Op::Sort { record: record.into(), by }), takes_over).ok()?;
        Some(self.map.address(&NodePath { items: path.items, ..port }))
    }
}

/// Whether the block at `reader` may read a port without a cycle.
pub fn is_readable(map: &Map, port: &NodePath, reader: &NodePath) -> bool {
    let is_walked = port.side == Side::Source || map.port(port).is_some_and(|port| port.format.is_memory());
    let is_reader =
        |other: &NodePath| other == reader || map.block_at(other).is_some_and(|own| Some(own) == map.block_at(reader));
    is_walked && !is_reader(port) && !map.upstream(port).iter().any(is_reader)
}

/// The texts that a field has in the preview's sample, each once.
pub fn sampled_values(preview: Option<&Preview>, field: &NodePath) -> Vec<String> {
    let sample = preview.and_then(|preview| preview.sources.get(field.port)).filter(|_| field.side == Side::Source);
    let Some((sample, (record, Some(column)))) = sample.and_then(|own| Some((own, own.layout.locate(&field.items)?)))
    else {
        return Vec::new();
    };
    let values = sample.rows.iter().filter(|row| row.record == record).filter_map(|row| row.values.get(column));
    values.filter(|value| !value.is_empty()).map(ToString::to_string).collect::<IndexSet<_>>().into_iter().collect()
}

/// The record at or above `at`; for a port, its first repeating record, or the first one nested in that.
fn record_at(map: &Map, at: &NodePath, wants_nested: bool) -> Option<NodePath> {
    let own = at.upwards().find(|path| map.record(path).is_some());
    let below = map.descendants(own.as_ref().unwrap_or(at)).into_iter().map(|(path, _)| path);
    let records: Vec<_> = below.filter(|path| map.record(path).is_some()).collect();
    let mut repeating = records.iter().filter(|path| map.record(path).is_some_and(|record| record.repeats));
    let nested = repeating.clone().find(|path| wants_nested && path.items.len() > 1).cloned();
    nested.or(own).or_else(|| repeating.next().or(records.first()).cloned())
}

fn field_names(record: Option<&Record>) -> Vec<String> {
    record.into_iter().flat_map(Record::fields).map(|field| field.name.clone()).collect()
}

/// A flat join of two ports' records, on the fields whose names suggest it.
pub fn guess_join(map: &Map, left: &NodePath, right: &NodePath) -> Join {
    let [left, right] = [left, right].map(|at| record_at(map, at, false).unwrap_or(at.clone()));
    let [lefts, rights] = [&left, &right].map(|path| field_names(map.record(path)));
    let letters = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let owner = map.port(&right).map(|port| letters(&port.name)).unwrap_or_default();
    let pairs = || rights.iter().flat_map(|right| lefts.iter().map(move |left| (left, right)));
    // `customer_id` means the `id` of `customers`, even where the left has an `id` of its own.
    let refers = |(left, right): &(&String, &String)| {
        letters(left).strip_suffix(&letters(right)).is_some_and(|stem| stem.len() > 2 && owner.starts_with(stem))
    };
    let pair = pairs().find(refers).or_else(|| pairs().find(|(left, right)| letters(left) == letters(right)));
    let pair = pair.map(|(left, right)| (spell_name(left), spell_name(right))).unwrap_or_default();
    Join { left: map.address(&left), right: map.address(&right), on: vec![pair], flat: true, ..Join::default() }
}

/// Adds a block that reads the port or record at `at`, with settings that run as they are where those can be guessed.
/// Returns the edit and the block's first output.
pub fn add_block(
    map: &Map,
    kind: BlockKind,
    at: &NodePath,
    takes_over: bool,
    preview: Option<&Preview>,
) -> Result<(Edit, NodePath), Refusal> {
    let path = record_at(map, at, matches!(kind, BlockKind::Pivot | BlockKind::SplitTree))
        .ok_or_else(|| Refusal("A block needs a record to read, and this port has none yet.".into()))?;
    let (port, mut record, fields) = (at.root(), map.address(&path), field_names(map.record(&path)));
    // Events at the record that a Pivot takes away would be parted from the fields that they write.
    let takes_over = takes_over && !(kind == BlockKind::Pivot && map.events.iter().any(|event| event.at == record));
    let is_other = |other: &NodePath| is_readable(map, other, &port) && !map.upstream(&port).contains(other);
    let other =
        map.all_ports().map(|(other, _)| other).filter(is_other).find_map(|other| record_at(map, &other, false));
    let other = other.unwrap_or(path.clone());
    let mut index = if takes_over { map.block_at(&port).map_or(0, |block| block + 1) } else { map.blocks.len() };
    let (mut steps, first) = (Draft::of(map), Vec::from_iter(fields.first().cloned()));
    let grouping = |record, key| Op::Normalize { record, parent: "Group".into(), key, fields: Vec::new(), runs: false };
    let (name, op) = match kind {
        BlockKind::Filter => ("filtered", Op::Filter { record, condition: "True".into() }),
        BlockKind::Sort => {
            ("sorted", Op::Sort { record, by: first.iter().map(|name| SortKey::Asc(spell_name(name))).collect() })
        }
        BlockKind::Normalize => ("grouped", grouping(record, first)),
        BlockKind::SplitTree => ("flat", Op::SplitTree { records: vec![record], rest: String::new(), keep: false }),
        BlockKind::SplitWay => {
            let way = |(name, condition): (&str, &str)| Way { name: name.into(), condition: condition.into() };
            ("split", Op::SplitWay { record, ways: [("chosen", "True"), ("others", "")].map(way).into(), all: false })
        }
        BlockKind::MergeWay => {
            let second = (other != path).then(|| map.address(&other));
            ("merged", Op::MergeWay { records: std::iter::once(record).chain(second).collect() })
        }
        BlockKind::Pivot => {
            let (key, [name, value]) = fields.split_last_chunk().ok_or_else(|| {
                Refusal("A Pivot needs a record with two fields: a column's name, and its value.".into())
            })?;
            let named = map.find(&format!("{record}/{name}")).map(|field| sampled_values(preview, &field));
            let columns = named.filter(|columns| columns.len() <= GUESSED_COLUMNS).unwrap_or_default();
            // A table has no parent to take the columns.
            if path.items.len() == 1 {
                let block = Block::new("grouped", grouping(record, key.to_vec()));
                let group = NodePath { items: path.items.clone(), ..steps.insert(index, block, takes_over)? };
                let child = steps.map.record(&group).map_or(0, |group| group.items.len().saturating_sub(1));
                (record, index) = (steps.map.address(&group.child(child)), index + 1);
            }
            ("pivoted", Op::Pivot { record, name: spell_name(name), value: spell_name(value), columns })
        }
        BlockKind::Unpivot => {
            let columns = fields.into_iter().skip(1).collect();
            ("unpivoted", Op::Unpivot(Unpivot { record, columns, ..Unpivot::default() }))
        }
        BlockKind::MergeJoin => ("joined", Op::MergeJoin(guess_join(map, &path, &other))),
        BlockKind::LoopJoin => ("joined", Op::LoopJoin(guess_join(map, &path, &other))),
        BlockKind::MapInPlace => ("edited", Op::MapInPlace { input: map.address(&port), edits: Vec::new() }),
        BlockKind::MapCopy => {
            let take = vec![map.path_in_port(&path)];
            ("copied", Op::MapCopy { input: map.address(&port), take, edits: Vec::new() })
        }
    };
    let output = steps.insert(index, Block::new(name, op), takes_over)?;
    Ok((Edit::group(format!("Add {}", kind.entry().name), steps.edits), output))
}

/// The keys of all the groups at a record, the outermost first: sorting by an inner one alone would part the others.
fn group_keys(map: &Map, record: &str) -> Vec<String> {
    let here = || map.events.iter().filter(|event| event.at == record).map(|event| &event.on);
    let started = here().filter_map(|on| if let On::GroupStarted(group) = on { Some(group) } else { None });
    let ended = here().filter_map(|on| if let On::GroupEnded(group) = on { Some(group) } else { None });
    let mut groups: Vec<_> = started.chain(ended.rev()).filter(|group| !group.runs).collect();
    groups.sort_by_key(|group| group.fields.len().max(1));
    let keys = groups.into_iter().flat_map(|group| {
        let expression = Some(group.expression.clone()).filter(|text| !text.trim().is_empty());
        group.fields.iter().map(|name| spell_name(name)).chain(expression)
    });
    keys.collect::<IndexSet<_>>().into_iter().collect()
}

/// Sorts the input of the group, Normalize or MergeJoin that failed for want of order. Other blocks keep their inputs.
pub fn sort_for(map: &Map, failure: &Failure) -> Option<Edit> {
    let mut steps = Draft::of(map);
    match failure.place.as_ref().filter(|_| failure.is_out_of_order())?.owner {
        Owner::Event(event) => {
            let record = &map.events.get(event)?.at;
            steps.sort(map.blocks.len(), record, group_keys(map, record), true)?;
            for (index, block) in map.blocks.iter().cloned().enumerate() {
                if steps.map.blocks[index] != block {
                    steps.apply(Edit::SetBlock { index, block }).ok()?;
                }
            }
        }
        Owner::Block(index) => {
            let mut block = map.blocks.get(index)?.clone();
            let keys: Vec<Vec<String>> = match &block.op {
                Op::Normalize { key, .. } => vec![key.iter().map(|name| spell_name(name)).collect()],
                Op::MergeJoin(join) => <[_; 2]>::from(join.on.iter().cloned().unzip::<_, _, Vec<_>, Vec<_>>()).into(),
                _ => return None,
            };
            for (side, keys) in keys.into_iter().enumerate() {
                let input = block.op.text_mut(BlockKey::Input(side))?;
                *input = steps.sort(index + steps.edits.len(), input, keys, false)?;
            }
            steps.apply(Edit::SetBlock { index: index + steps.edits.len(), block }).ok()?;
        }
        _ => return None,
    }
    (steps.map != *map).then(|| Edit::group("Add Sort", steps.edits))
}
