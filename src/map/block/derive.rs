//! What each kind of block makes of its input's tree.

use std::collections::HashSet;

use super::{BlockKey, Derivation, Fill, Join, Mention, Op, Output, Part, Pick, Role, SortKey, Unpivot};
use crate::map::{Field, Item, Key, Map, Node, NodePath, Record, Side};
use crate::script::did_you_mean;
use crate::value::Type;

pub(super) struct Deriver<'a> {
    pub map: &'a Map,
    pub op: &'a Op,
    pub found: Derivation,
}

impl Map {
    /// It takes the outputs of the blocks before it as they stand.
    pub fn derivation(&self, block: usize) -> Derivation {
        let Some(block) = self.blocks.get(block) else { return Derivation::default() };
        let mut deriver = Deriver { map: self, op: &block.op, found: Derivation::default() };
        let trees = deriver.trees().unwrap_or_default();
        trees.iter().for_each(|tree| deriver.require_distinct_names(tree));
        trees.iter().for_each(|tree| deriver.warn_of_lost_headers(tree));
        let mut outputs: Vec<Output> = trees.into_iter().map(|tree| Output { parts: tree.parts }).collect();
        outputs.resize_with(block.port_keys().len(), Output::default);
        Derivation { outputs, ..deriver.found }
    }
}

fn root(parts: Vec<Part>) -> Part {
    Part { parts, ..Part::new(Item::Record(Record::default()), None) }
}

/// Gives `part` its record's name as a prefix for as long as its own is taken.
fn set_apart(part: &mut Part, record: &str, taken: &mut HashSet<String>) {
    while !taken.insert(part.name().into()) {
        part.set_name(&format!("{record}_{}", part.name()));
    }
}

impl Deriver<'_> {
    pub fn problem<T>(&mut self, key: impl Into<Key>, message: impl Into<String>) -> Option<T> {
        self.found.problems.push((key.into(), message.into()));
        None
    }

    pub fn text(&self, key: BlockKey) -> &str {
        self.op.text(key).map_or("", String::as_str)
    }

    /// The node that an address names. `check` reports one that names nothing.
    pub fn input(&mut self, key: BlockKey) -> Option<NodePath> {
        if self.text(key).is_empty() {
            return self.problem(key, "an input is needed");
        }
        let path = self.map.find(self.text(key))?;
        if path.side == Side::Target && !self.map.port(&path)?.format.is_memory() {
            return self.problem(key, "a block reads a source, another block or a Memory target");
        }
        Some(path)
    }

    pub fn input_record(&mut self, key: BlockKey) -> Option<NodePath> {
        let path = self.input(key)?;
        if self.map.record(&path).is_some() { Some(path) } else { self.problem(key, "a record's address is needed") }
    }

    fn input_records(&mut self) -> Option<Vec<NodePath>> {
        let count = self.op.inputs().count().max(1);
        (0..count).map(|index| self.input_record(BlockKey::Input(index))).collect::<Vec<_>>().into_iter().collect()
    }

    pub fn script(&mut self, key: BlockKey, within: &NodePath, may_be_empty: bool) {
        self.found.scripts.push((key, within.clone(), may_be_empty));
    }

    pub fn mention(&mut self, key: BlockKey, start: usize, part: &Part) {
        let span = start..start + part.name().len();
        self.found.mentions.push(Mention { key, span, origin: part.origin.clone(), namer: part.namer });
    }

    /// The position in `record` of the item that the text at `key` names.
    pub fn member(&mut self, key: BlockKey, record: &Part) -> Option<usize> {
        let name = self.text(key);
        let Some(index) = record.parts.iter().position(|part| part.name() == name) else {
            let nearest = did_you_mean(name, record.parts.iter().map(Part::name));
            return self.problem(key, format!("{} has no `{name}`{nearest}", record.name()));
        };
        self.mention(key, 0, &record.parts[index]);
        Some(index)
    }

    /// Takes the listed items out of `record`.
    fn take(&mut self, keys: impl Iterator<Item = BlockKey>, record: &mut Part) -> Vec<Part> {
        keys.filter_map(|key| self.member(key, record).map(|index| record.parts.remove(index))).collect()
    }

    pub fn new_record(&mut self, key: BlockKey) -> Part {
        Part::new(Item::Record(Record::new(self.text(key), Vec::new())), Some(key))
    }

    pub fn new_field(&mut self, key: BlockKey, kind: Option<Type>) -> Part {
        Part::new(Item::Field(Field { kind, ..Field::new(self.text(key)) }), Some(key))
    }

    pub fn order(
        &mut self,
        by: &[SortKey],
        key: impl Fn(usize) -> BlockKey,
        within: &NodePath,
    ) -> Vec<(BlockKey, bool)> {
        if by.is_empty() {
            self.problem::<()>(key(0), "something to sort by is needed");
        }
        (0..by.len()).for_each(|index| self.script(key(index), within, false));
        by.iter().enumerate().map(|(index, by)| (key(index), matches!(by, SortKey::Desc(_)))).collect()
    }

    /// A top-level record can be read from the ones that follow it, which a sort takes away from it.
    fn warn_of_lost_headers(&mut self, tree: &Part) {
        let Some(sorted) = tree.parts.iter().find(|part| !part.order.is_empty()) else { return };
        let repeats =
            |part: &&Part| part.origin != sorted.origin && part.item.as_record().is_some_and(|own| own.repeats);
        if let Some([own, other]) = tree.parts.iter().find(repeats).map(|other| [sorted.name(), other.name()]) {
            let message = format!(
                "the sorted {own} records no longer follow their {other}; if they belong to one, nest {own} in {other}"
            );
            self.found.warnings.push((Key::Whole, message));
        }
    }

    fn require_distinct_names(&mut self, record: &Part) {
        let mut names = HashSet::new();
        for part in &record.parts {
            let key = part.namer.map_or(Key::Whole, Key::from);
            if part.name().is_empty() {
                self.problem::<()>(key, "a name is needed");
            } else if !names.insert(part.name()) {
                let holder = if record.name().is_empty() { "the output" } else { record.name() };
                self.problem::<()>(key, format!("{holder} would have `{}` twice", part.name()));
            }
            self.require_distinct_names(part);
        }
    }

    fn trees(&mut self) -> Option<Vec<Part>> {
        if let Some(edits) = self.op.edits() {
            return Some(vec![self.edited(edits)?]);
        }
        let records = self.input_records()?;
        let (record, mut tree) = (&records[0], Part::tree(self.map, &records[0]));
        let own = tree.at(&record.items);
        match self.op {
            Op::Filter { .. } => {
                self.script(BlockKey::If(0), record, false);
                own.picks.push(Pick { condition: BlockKey::If(0), is_first_only: false, is_inverse: false });
                own.set_required(false);
            }
            Op::Sort { by, .. } => own.order = self.order(by, BlockKey::SortKey, record),
            Op::Normalize { key, fields, .. } => self.normalize(own, key.len(), fields.len()),
            Op::SplitTree { keep, .. } => return self.split_tree(tree, &records, *keep),
            Op::SplitWay { ways, .. } if ways.is_empty() => return self.problem(Key::Whole, "a way is needed"),
            Op::SplitWay { ways, .. } => {
                (0..ways.len()).for_each(|way| self.script(BlockKey::If(way), record, true));
                own.role = Role::Focus;
                own.set_required(false);
                return Some(vec![tree; ways.len()]);
            }
            Op::MergeWay { .. } => return Some(vec![self.merge_ways(own.clone(), &records)]),
            Op::Pivot { columns, .. } => self.pivot(&mut tree, record, columns.len())?,
            Op::Unpivot(unpivot) => self.unpivot(own, unpivot),
            Op::MergeJoin(join) | Op::LoopJoin(join) => self.join(own, join, &records)?,
            Op::MapInPlace { .. } | Op::MapCopy { .. } => {}
        }
        Some(vec![tree])
    }

    fn normalize(&mut self, own: &mut Part, keys: usize, fields: usize) {
        let mut parent = Part { role: Role::Focus, origin: own.origin.clone(), ..self.new_record(BlockKey::NewRecord) };
        parent.parts = self.take((0..keys).map(BlockKey::KeyField), own);
        if keys == 0 || parent.parts.iter().any(Part::is_record) {
            self.problem::<()>(BlockKey::KeyField(0), "the key must be one or more fields");
        }
        parent.parts.extend(self.take((0..fields).map(BlockKey::Listed), own));
        own.loosen();
        parent.parts.push(Part { role: Role::Added, ..own.clone() });
        *own = parent;
    }

    fn split_tree(&mut self, mut tree: Part, records: &[NodePath], keep: bool) -> Option<Vec<Part>> {
        if let Some(other) = records.iter().position(|record| record.root() != records[0].root()) {
            return self.problem(BlockKey::Input(other), "the records must all be of one port");
        }
        fn cut(part: &mut Part, records: &[NodePath]) {
            part.parts.retain(|part| part.origin.as_ref().is_none_or(|origin| !records.contains(origin)));
            part.parts.iter_mut().for_each(|part| cut(part, records));
        }
        let mut flattened = Vec::new();
        for record in records {
            let mut own = tree.at(&record.items).clone();
            cut(&mut own, records);
            own.loosen();
            let mut taken = own.parts.iter().map(|part| part.name().into()).collect();
            for depth in (1..record.items.len()).rev() {
                let above = tree.at(&record.items[..depth]);
                let mut fields: Vec<Part> = above.parts.iter().filter(|part| !part.is_record()).cloned().collect();
                fields.iter_mut().for_each(|field| set_apart(field, above.name(), &mut taken));
                own.parts.splice(0..0, fields);
            }
            flattened.push(own);
        }
        if !keep {
            cut(&mut tree, records);
        }
        Some(vec![root(flattened), tree])
    }

    fn merge_ways(&mut self, mut first: Part, records: &[NodePath]) -> Part {
        for (index, record) in records.iter().enumerate().skip(1) {
            let mut unmatched = Vec::new();
            self.map.node(record).into_iter().for_each(|other| compare(&mut first, other, &mut unmatched));
            if !unmatched.is_empty() {
                let message = format!("the first record has no {}, so it is left out", unmatched.join(", "));
                self.found.warnings.push((BlockKey::Input(index).into(), message));
            }
        }
        /// What another record lacks cannot be required.
        fn compare(first: &mut Part, other: Node<'_>, unmatched: &mut Vec<String>) {
            let is_alike =
                |part: &Part, item: &Item| part.name() == item.name() && part.is_record() == item.as_record().is_some();
            let lone = other.items().iter().filter(|item| !first.parts.iter().any(|part| is_alike(part, item)));
            unmatched.extend(lone.map(|item| format!("`{}`", item.name())));
            for part in &mut first.parts {
                match other.items().iter().find(|item| is_alike(part, item)) {
                    Some(Item::Record(record)) if record.repeats || !record.required => part.loosen(),
                    Some(_) => {}
                    None => part.set_required(false),
                }
                if let Some(item) = other.items().iter().find(|item| is_alike(part, item)) {
                    compare(part, item.into(), unmatched);
                }
            }
        }
        first.loosen();
        root(vec![first])
    }

    fn pivot(&mut self, tree: &mut Part, record: &NodePath, columns: usize) -> Option<()> {
        [BlockKey::Name, BlockKey::Value].into_iter().for_each(|key| self.script(key, record, false));
        let Some((index, above)) = record.items.split_last().filter(|(_, above)| !above.is_empty()) else {
            let message = "the record needs a parent to take its columns; a Normalize block makes one";
            return self.problem(BlockKey::Input(0), message);
        };
        if columns == 0 {
            self.problem::<()>(BlockKey::Listed(0), "the columns must be listed");
        }
        let parent = tree.at(above);
        parent.role = Role::Focus;
        parent.parts.remove(*index);
        for column in (0..columns).map(BlockKey::Listed) {
            let fill = Fill::Expression(BlockKey::Value);
            parent.parts.push(Part { role: Role::Added, fill, ..self.new_field(column, None) });
        }
        Some(())
    }

    fn unpivot(&mut self, own: &mut Part, unpivot: &Unpivot) {
        let columns = self.take((0..unpivot.columns.len()).map(BlockKey::Listed), own);
        if columns.iter().any(Part::is_record) {
            self.problem::<()>(BlockKey::Listed(0), "the columns must be fields");
        }
        let kinds: HashSet<_> =
            columns.iter().map(|column| column.item.as_field().and_then(|field| field.kind)).collect();
        let kind = kinds.iter().next().copied().flatten().filter(|_| kinds.len() == 1);
        let parts = vec![self.new_field(BlockKey::Name, Some(Type::Text)), self.new_field(BlockKey::Value, kind)];
        own.role = Role::Focus;
        own.parts.push(Part { role: Role::Added, parts, ..self.new_record(BlockKey::NewRecord) });
    }

    fn join(&mut self, left: &mut Part, join: &Join, records: &[NodePath]) -> Option<()> {
        for pair in 0..join.on.len() {
            self.script(BlockKey::Left(pair), &records[0], false);
            self.script(BlockKey::Right(pair), &records[1], false);
        }
        if join.on.is_empty() {
            self.problem::<()>(BlockKey::Left(0), "a pair of keys is needed");
        }
        if join.kind.keeps_right() {
            let mut above = std::iter::successors(records[0].parent(), NodePath::parent);
            if matches!(self.op, Op::LoopJoin(_)) {
                self.problem::<()>(Key::Whole, "a LoopJoin is Inner or Left; sort both sides and use a MergeJoin");
            } else if above.any(|path| self.map.record(&path).is_some_and(|record| record.repeats)) {
                let message = "an unmatched right record would have no parent here; put a SplitTree block first";
                self.problem::<()>(BlockKey::Input(0), message);
            }
            left.parts.iter_mut().for_each(|part| part.set_required(false));
        }
        let mut right = Part::tree(self.map, &records[1]).at(&records[1].items).clone();
        let (name, mut taken) = (right.name().to_owned(), left.parts.iter().map(|part| part.name().into()).collect());
        right.loosen();
        left.loosen();
        left.role = Role::Focus;
        for mut part in if join.flat { right.parts } else { vec![right] } {
            set_apart(&mut part, &name, &mut taken);
            if join.kind.keeps_left() {
                part.set_required(false);
            }
            left.parts.push(Part { role: Role::Added, ..part });
        }
        Some(())
    }
}
