//! Brings a port up to date with a changed schema or sample. Nothing is deleted: what no longer fits gets `repair`.

use std::collections::HashSet;

use super::draft::Draft;
use super::refit::refit;
use super::{Edit, Refusal, schema_like, unique_name};
use crate::formats::Inferred;
use crate::formats::schemas::{Outline, local_name, path_of, steps_of};
use crate::map::{Field, Format, Item, Map, Node, NodePath, Port, Record, SchemaFile, Side};
use crate::value::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Repair,
    Changed,
    Added,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub kind: ChangeKind,
    pub address: String,
    pub text: String,
}

/// One undo step, and what it would do.
#[derive(Clone, Debug, PartialEq)]
pub struct Reload {
    pub edit: Edit,
    /// Those that need repair first.
    pub changes: Vec<Change>,
}

impl Reload {
    /// `file` is the schema's file as the map names it.
    pub fn from_schema(map: &Map, path: &NodePath, outline: &Outline, file: String) -> Result<Self, Refusal> {
        let old = map.port(path).ok_or_else(|| Refusal::missing("port"))?;
        if !old.format.is_laid_out_like(&outline.format) {
            let (own, other) = (old.format.label(), outline.format.label());
            return Err(Refusal(format!("{} is {own}, and this schema describes {other}.", old.name)));
        }
        let mut port = Port { schema: Some(SchemaFile { file, root: outline.root.clone() }), ..old.clone() };
        if let (Format::Xml(own), Format::Xml(wanted)) = (&mut port.format, &outline.format) {
            own.namespaces.shift_remove("");
            own.namespaces.extend(wanted.namespaces.clone());
        }
        fit_schema(outline, &mut port.records, &[]);
        if port.records.iter().all(|item| item.repair().is_empty()) {
            outline.complete(&mut port);
        }
        Self::of(map, path, port)
    }

    pub fn from_sample(map: &Map, path: &NodePath, sample: &Inferred) -> Result<Self, Refusal> {
        let mut port = map.port(path).ok_or_else(|| Refusal::missing("port"))?.clone();
        if matches!(&port.format, Format::Delimited(settings) if !settings.header) {
            return Err(Refusal("Its fields go by position, so a sample cannot show which of them changed.".into()));
        }
        if let (Format::Xml(own), Format::Xml(found)) = (&mut port.format, &sample.format) {
            own.namespaces.extend(found.namespaces.clone());
        }
        let found = if path.side == Side::Target { schema_like(&sample.records) } else { sample.records.clone() };
        if let Format::FixedWidth(_) = port.format {
            refit(&mut port.records, &found)?;
            return Self::of(map, path, port);
        }
        let merger = Merger { format: &port.format, side: path.side };
        match (port.records.as_mut_slice(), found.as_slice()) {
            // The one record of a table or a JSON document is named after the file.
            ([Item::Record(own)], [Item::Record(found)]) if !matches!(merger.format, Format::Xml(_)) => {
                merger.merge(&mut own.items, &found.items)
            }
            _ => merger.merge(&mut port.records, &found),
        }
        Self::of(map, path, port)
    }

    fn of(map: &Map, path: &NodePath, port: Port) -> Result<Self, Refusal> {
        let mut draft = Draft::of(map);
        draft.reshape(path, port)?;
        let mut changes = Vec::new();
        for (path, node) in draft.map.descendants(path) {
            let address = draft.map.address(&path);
            let found = change(map.find(&address).and_then(|old| map.node(&old)), node);
            changes.extend(found.map(|(kind, text)| Change { kind, address, text }));
        }
        changes.sort_by_key(|change| change.kind);
        Ok(Self { edit: draft.finish("Reload"), changes })
    }
}

fn change(old: Option<Node<'_>>, new: Node<'_>) -> Option<(ChangeKind, String)> {
    let required = |is_required| if is_required { "is now required" } else { "is no longer required" }.to_owned();
    let mut parts = Vec::new();
    let mut note = |differs: bool, text: String| parts.extend(differs.then_some(text));
    match (old, new) {
        (_, Node::Field(Field { repair, .. }) | Node::Record(Record { repair, .. })) if !repair.is_empty() => {
            return Some((ChangeKind::Repair, repair.clone()));
        }
        (None, Node::Field(Field { required: true, .. }) | Node::Record(Record { required: true, .. })) => {
            return Some((ChangeKind::Added, "is new, and required".into()));
        }
        (None, _) => return Some((ChangeKind::Added, "is new".into())),
        (Some(Node::Field(old)), Node::Field(new)) => {
            note(!old.repair.is_empty(), "fits again".into());
            note(
                old.path != new.path,
                format!("is now at {}", if new.path.is_empty() { &new.name } else { &new.path }),
            );
            note(old.kind != new.kind, format!("is now {}", new.kind.unwrap_or(Type::Text).described()));
            let width = new.width.map_or("has no longer a width".into(), |width| format!("now has a width of {width}"));
            note(old.width != new.width, width);
            note(old.one_of != new.one_of || old.pattern != new.pattern, "allows other values".into());
            note(old.required != new.required, required(new.required));
        }
        (Some(Node::Record(old)), Node::Record(new)) => {
            note(!old.repair.is_empty(), "fits again".into());
            note(old.repeats != new.repeats, "now repeats".into());
            note(old.required != new.required, required(new.required));
            let shared = |of: &'_ Record, with: &Record| -> Vec<String> {
                let names: HashSet<_> = with.items.iter().map(Item::name).collect();
                of.items.iter().map(Item::name).filter(|name| names.contains(name)).map(String::from).collect()
            };
            note(shared(old, new) != shared(new, old), "has its items in another order".into());
        }
        (Some(Node::Port(old)), Node::Port(new)) => {
            note(old.format != new.format, "has other namespaces".into());
            note(old.schema != new.schema, "has another schema file or root".into());
        }
        _ => {}
    }
    (!parts.is_empty()).then(|| (ChangeKind::Changed, parts.join(", ")))
}

/// Marks what the schema lacks, and gives the rest the schema's spelling, types and order.
pub(super) fn fit_schema(outline: &Outline, items: &mut Vec<Item>, parent: &[usize]) {
    let (mut placed, mut last) = (Vec::new(), Vec::new());
    for mut item in items.drain(..) {
        let Some(route) = outline.route_of(parent, &item) else {
            *item.repair_mut() = "the schema no longer has it".into();
            placed.push((last.clone(), item));
            continue;
        };
        let members = outline.along(&route);
        let passed = &members[parent.len()..members.len() - usize::from(item.as_record().is_some())];
        let member = members[members.len() - 1];
        let mut repair = match passed.iter().find(|member| member.repeats) {
            Some(member) => format!("{} now repeats, so it is a record of its own", member.step),
            None => String::new(),
        };
        let path = outline.path(parent.len(), &route).filter(|path| path != item.name()).unwrap_or_default();
        match &mut item {
            Item::Record(record) => {
                if record.repeats && !member.repeats && !parent.is_empty() && outline.side == Side::Target {
                    repair = "it no longer repeats".into();
                }
                (record.path, record.repeats) = (path, record.repeats || member.repeats);
                fit_schema(outline, &mut record.items, &route);
            }
            Item::Field(field) if member.leaf().is_none() && field.value != outline.field(member).value => {
                repair = "it now holds other items, and no value".into();
            }
            Item::Field(field) => {
                let fresh = outline.field(member);
                (field.path, field.width, field.raw) = (path, fresh.width, fresh.raw);
                (field.omit_null, field.one_of, field.pattern) = (fresh.omit_null, fresh.one_of, fresh.pattern);
                // A mask or a scale shows that the user has chosen the type.
                if member.leaf().is_some_and(|leaf| leaf.kind.is_some())
                    && field.format.is_empty()
                    && field.scale.is_none()
                {
                    field.kind = fresh.kind;
                }
            }
        }
        *item.repair_mut() = repair;
        last = route;
        placed.push((last.clone(), item));
    }
    if outline.side == Side::Target {
        placed.sort_by(|(a, _), (b, _)| a.cmp(b));
    }
    items.extend(placed.into_iter().map(|(_, item)| item));
}

/// Compares by where items sit in the file, since two samples may divide the same paths into other records.
pub(super) struct Merger<'a> {
    pub format: &'a Format,
    pub side: Side,
}

/// An item of the sample, with its steps from the top as they are written and as they are compared.
struct Placed<'a> {
    item: &'a Item,
    steps: Vec<String>,
    key: Vec<String>,
}

impl Merger<'_> {
    fn key(&self, item: &Item) -> Vec<String> {
        let plain = |step: String| match self.format {
            Format::Xml(_) => {
                format!("{}{}", if step.starts_with('@') { "@" } else { "" }, local_name(self.format, &step))
            }
            Format::Json(_) | Format::JsonLines(_) => step,
            _ => step.trim().to_lowercase(),
        };
        match item {
            Item::Record(record) if !record.tag.is_empty() => vec![record.tag.clone()],
            _ => steps_of(self.format, item).into_iter().map(plain).collect(),
        }
    }

    fn list<'a>(&self, items: &'a [Item], steps: &[String], key: &[String], all: &mut Vec<Placed<'a>>) {
        for item in items {
            let (steps, key) = ([steps, &steps_of(self.format, item)].concat(), [key, &self.key(item)].concat());
            all.push(Placed { item, steps: steps.clone(), key: key.clone() });
            self.list(Node::from(item).items(), &steps, &key, all);
        }
    }

    pub(super) fn merge(&self, items: &mut Vec<Item>, sample: &[Item]) {
        let mut found = Vec::new();
        self.list(sample, &[], &[], &mut found);
        let mut fitting = HashSet::new();
        self.mark(items, &[], &found, &mut fitting);
        let mut previous: &[String] = &[];
        for placed in &found {
            let is_field = placed.item.as_field().is_some();
            let is_needed =
                is_field || placed.item.as_record().is_some_and(|record| record.repeats || placed.key.len() == 1);
            if is_needed && !fitting.contains(&(placed.key.clone(), is_field)) {
                self.insert(items, 0, placed, previous);
            }
            previous = &placed.key;
        }
    }

    fn mark(
        &self,
        items: &mut [Item],
        above: &[String],
        found: &[Placed<'_>],
        fitting: &mut HashSet<(Vec<String>, bool)>,
    ) {
        for item in items {
            let (key, is_field) = ([above, &self.key(item)].concat(), item.as_field().is_some());
            let same = found.iter().find(|placed| placed.key == key && placed.item.as_field().is_some() == is_field);
            // One occurrence of a record looks like a part of its parent, and none like a field.
            let is_there = same.is_some()
                || found.iter().any(|placed| {
                    if is_field { placed.key == key && key == above } else { placed.key.starts_with(&key) }
                });
            let repeating = found.iter().find(|placed| {
                let is_between = placed.key.len() > above.len() && (is_field || placed.key.len() < key.len());
                is_between && key.starts_with(&placed.key) && placed.item.as_record().is_some_and(|own| own.repeats)
            });
            *item.repair_mut() = match repeating {
                Some(record) => format!("{} now repeats, so it is a record of its own", record.item.name()),
                None if is_there => String::new(),
                None => "the sample no longer has it".into(),
            };
            if !item.repair().is_empty() {
                continue;
            }
            match (item, same.map(|placed| placed.item)) {
                (Item::Field(field), Some(Item::Field(seen))) => {
                    if self.side == Side::Source
                        && field.kind == Some(Type::Integer)
                        && seen.kind == Some(Type::Decimal)
                    {
                        field.kind = seen.kind;
                    }
                }
                (Item::Record(record), seen) => {
                    record.repeats |= seen.and_then(Item::as_record).is_some_and(|seen| seen.repeats);
                    self.mark(&mut record.items, &key, found, fitting);
                }
                (Item::Field(_), _) => {}
            }
            fitting.insert((key, is_field));
        }
    }

    /// Puts `new` into the deepest record that holds it, after the item that came before it in the sample.
    fn insert(&self, items: &mut Vec<Item>, depth: usize, new: &Placed<'_>, previous: &[String]) {
        let keys: Vec<_> = items.iter().map(|item| self.key(item)).collect();
        for (item, key) in items.iter_mut().zip(&keys) {
            if let Item::Record(record) = item
                && record.repair.is_empty()
                && !key.is_empty()
                && new.key[depth..].starts_with(key)
            {
                return self.insert(&mut record.items, depth + key.len(), new, previous);
            }
        }
        let before = previous.strip_prefix(&new.key[..depth]).filter(|rest| !rest.is_empty());
        let index = before.map_or(0, |before| {
            keys.iter()
                .rposition(|key| !key.is_empty() && before.starts_with(key))
                .map_or(items.len(), |index| index + 1)
        });
        let name = unique_name(new.item.name(), |name| items.iter().any(|item| item.name() == name));
        let path = Some(path_of(new.steps[depth..].iter().map(String::as_str))).filter(|path| *path != name);
        let path = path.unwrap_or_default();
        let item = match new.item {
            Item::Field(field) => Item::Field(Field { name, path, ..field.clone() }),
            Item::Record(record) => Item::Record(Record { name, path, items: Vec::new(), ..record.clone() }),
        };
        items.insert(index, item);
    }
}
