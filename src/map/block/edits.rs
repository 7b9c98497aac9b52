//! The edits of a MapInPlace or a MapCopy, and the tree that they leave.

use serde::{Deserialize, Serialize};

use super::derive::Deriver;
use super::{BlockKey, EditKey, Fill, Op, Part, Pick, SortKey};
use crate::map::{Fallback, Field, Item, NodePath, is_default, is_true};
use crate::script::did_you_mean;
use crate::value::Type;

/// `at` and `to` are paths such as `Order/Line`, in the tree as the edits before have left it; the empty path is the
/// top. `before` names the item that something is put in front of. Expressions and addresses read the input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum TreeEdit {
    AddField {
        at: String,
        name: String,
        #[serde(default, skip_serializing_if = "is_default")]
        before: String,
    },
    AddRecord {
        #[serde(default, skip_serializing_if = "is_default")]
        at: String,
        name: String,
        #[serde(default, skip_serializing_if = "is_default")]
        each: String,
        #[serde(default, skip_serializing_if = "is_default")]
        before: String,
    },
    Delete {
        at: String,
    },
    Rename {
        at: String,
        name: String,
    },
    Move {
        at: String,
        #[serde(default, skip_serializing_if = "is_default")]
        to: String,
        #[serde(default, skip_serializing_if = "is_default")]
        before: String,
    },
    Mandatory {
        at: String,
        #[serde(default = "yes", skip_serializing_if = "is_true")]
        required: bool,
    },
    Constant {
        at: String,
        value: String,
    },
    Expression {
        at: String,
        value: String,
    },
    Copy {
        at: String,
        from: String,
    },
    Type(Parser),
    Dictionary {
        at: String,
        dictionary: String,
    },
    Sort {
        at: String,
        by: Vec<SortKey>,
    },
    Clone {
        at: String,
        /// With none, beside the original.
        #[serde(default, skip_serializing_if = "is_default")]
        to: Vec<String>,
        #[serde(default, skip_serializing_if = "is_default")]
        name: String,
        #[serde(default, rename = "if", skip_serializing_if = "is_default")]
        condition: String,
        #[serde(default, rename = "move", skip_serializing_if = "is_default")]
        moves: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        first: bool,
    },
}

fn yes() -> bool {
    true
}

/// A field's new type, and how its text is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parser {
    pub at: String,
    #[serde(rename = "type")]
    pub kind: Type,
    #[serde(skip_serializing_if = "is_default")]
    pub format: String,
    #[serde(skip_serializing_if = "is_default")]
    pub policy: String,
    #[serde(skip_serializing_if = "is_default")]
    pub scale: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: Option<char>,
    #[serde(skip_serializing_if = "Fallback::is_null")]
    pub on_empty: Fallback,
    #[serde(skip_serializing_if = "Fallback::is_error")]
    pub on_error: Fallback,
}

impl Default for Parser {
    fn default() -> Self {
        Self::of(&Field::default())
    }
}

impl Parser {
    /// The settings that a field shows.
    pub fn of(field: &Field) -> Self {
        let Field { kind, format, policy, scale, on_empty, on_error, .. } = field.clone();
        Self {
            at: String::new(),
            kind: kind.unwrap_or(Type::Text),
            format,
            policy,
            scale,
            decimal: None,
            on_empty,
            on_error,
        }
    }

    fn set_on(&self, field: &mut Field) {
        let Self { kind, format, policy, scale, on_empty, on_error, .. } = self.clone();
        *field = Field { kind: Some(kind), format, policy, scale, on_empty, on_error, ..field.clone() };
    }
}

/// The input record or port in which the expressions of the part at `items` are read.
fn context(tree: &mut Part, items: &[usize]) -> Option<NodePath> {
    (0..=items.len()).rev().find_map(|depth| {
        let part = tree.at(&items[..depth]);
        part.origin.clone().filter(|_| part.is_record())
    })
}

/// Keeps the parts at `taken` with their ancestors. A record stays whole unless something in it is taken.
fn prune(part: &mut Part, taken: &[&[usize]]) {
    let mut index = 0;
    part.parts.retain_mut(|part| {
        let within: Vec<&[usize]> = taken.iter().filter_map(|items| items.strip_prefix(&[index])).collect();
        index += 1;
        if within.iter().any(|items| !items.is_empty()) {
            prune(part, &within);
        }
        !within.is_empty()
    });
}

impl Deriver<'_> {
    pub(super) fn edited(&mut self, edits: &[TreeEdit]) -> Option<Part> {
        let input = self.input(BlockKey::Input(0))?;
        if !input.is_port() {
            let port = self.map.address(&input.root());
            return self.problem(BlockKey::Input(0), format!("a port's address is needed, such as `{port}`"));
        }
        let mut tree = Part::tree(self.map, &input);
        if let Op::MapCopy { take, .. } = self.op {
            let taken: Vec<_> = (0..take.len()).filter_map(|index| self.path(BlockKey::Listed(index), &tree)).collect();
            prune(&mut tree, &taken.iter().map(Vec::as_slice).collect::<Vec<_>>());
        }
        for (number, edit) in edits.iter().enumerate() {
            self.edit(&mut tree, number, edit);
        }
        Some(tree)
    }

    /// The part that the path at `key` leads to. A name may itself hold a slash.
    fn path(&mut self, key: BlockKey, tree: &Part) -> Option<Vec<usize>> {
        let (path, mut part, mut items, mut start) = (self.text(key).to_owned(), tree, Vec::new(), 0);
        while start < path.len() {
            let rest = &path[start..];
            let begins =
                |part: &Part| rest.strip_prefix(part.name()).is_some_and(|r| r.is_empty() || r.starts_with('/'));
            let fitting = part.parts.iter().enumerate().filter(|(_, part)| begins(part));
            let Some((index, next)) = fitting.max_by_key(|(_, part)| part.name().len()) else {
                let nearest = did_you_mean(rest, part.parts.iter().map(Part::name));
                return self.problem(key, format!("the tree has no `{path}` at this point{nearest}"));
            };
            self.mention(key, start, next);
            items.push(index);
            (part, start) = (next, start + next.name().len() + 1);
        }
        Some(items)
    }

    /// Puts a part into the record at `items`.
    fn put(&mut self, tree: &mut Part, items: &[usize], part: Part, key: BlockKey, before: BlockKey) -> Option<()> {
        let holder = tree.at(items);
        if !holder.is_record() || (items.is_empty() && !part.is_record()) {
            return self.problem(key, format!("`{}` needs a record to go into", part.name()));
        }
        let index = if self.text(before).is_empty() { None } else { self.member(before, holder) };
        holder.parts.insert(index.unwrap_or(holder.parts.len()), part);
        Some(())
    }

    /// A part of the input port, which the address at `key` names.
    fn of_input(&mut self, key: BlockKey, tree: &Part, wants_record: bool) -> Option<NodePath> {
        let path = self.input(key)?;
        let fits = if wants_record { self.map.record(&path).is_some() } else { self.map.field(&path).is_some() };
        if fits && tree.origin == Some(path.root()) {
            return Some(path);
        }
        self.problem(key, format!("a {} of the input is needed", if wants_record { "record" } else { "field" }))
    }

    /// An edit with a problem is passed over.
    fn edit(&mut self, tree: &mut Part, number: usize, edit: &TreeEdit) -> Option<()> {
        let key = |key| BlockKey::Edit(number, key);
        let (at_key, before) = (key(EditKey::At), key(EditKey::Before));
        let at = self.path(at_key, tree)?;
        let within = context(tree, &at)?;
        if !matches!(edit, TreeEdit::AddField { .. } | TreeEdit::AddRecord { .. } | TreeEdit::Clone { .. }) {
            tree.at(&at).edits.push(number);
        }
        match (edit, at.split_last()) {
            (TreeEdit::AddField { .. }, _) => {
                let field = Part { edits: vec![number], ..self.new_field(key(EditKey::Name), None) };
                self.put(tree, &at, field, at_key, before)?;
            }
            (TreeEdit::AddRecord { each, .. }, _) => {
                let mut record = Part { edits: vec![number], ..self.new_record(key(EditKey::Name)) };
                if !each.is_empty() {
                    record.origin = Some(self.of_input(key(EditKey::Input), tree, true)?);
                } else if let Item::Record(record) = &mut record.item {
                    record.repeats = false;
                }
                self.put(tree, &at, record, at_key, before)?;
            }
            (_, None) => return self.problem(at_key, "the path of a record or a field is needed"),
            (TreeEdit::Delete { .. }, Some((index, above))) => drop(tree.at(above).parts.remove(*index)),
            (TreeEdit::Rename { name, .. }, _) => {
                tree.at(&at).set_name(name);
                tree.at(&at).namer = Some(key(EditKey::Name));
            }
            (TreeEdit::Move { .. }, Some((index, above))) => {
                let mut moved = tree.clone();
                let mut part = moved.at(above).parts.remove(*index);
                let to = self.path(key(EditKey::To(0)), &moved)?;
                if to != above && part.is_record() && part.origin.is_some() {
                    part.loosen();
                }
                self.put(&mut moved, &to, part, key(EditKey::To(0)), before)?;
                *tree = moved;
            }
            (TreeEdit::Mandatory { required, .. }, _) => tree.at(&at).set_required(*required),
            (TreeEdit::Sort { by, .. }, _) if tree.at(&at).is_record() => {
                tree.at(&at).order = self.order(by, |index| key(EditKey::SortKey(index)), &within);
            }
            (TreeEdit::Sort { .. }, _) => return self.problem(at_key, "only a record can be sorted"),
            (TreeEdit::Clone { .. }, _) => self.clone_part(tree, number, edit, &at, &within)?,
            _ => self.edit_field(tree, number, edit, &at, &within)?,
        }
        Some(())
    }

    fn edit_field(
        &mut self,
        tree: &mut Part,
        number: usize,
        edit: &TreeEdit,
        at: &[usize],
        within: &NodePath,
    ) -> Option<()> {
        let key = |key| BlockKey::Edit(number, key);
        let copied = matches!(edit, TreeEdit::Copy { .. }).then(|| self.of_input(key(EditKey::Input), tree, false));
        let part = tree.at(at);
        let Item::Field(field) = &mut part.item else {
            return self.problem(key(EditKey::At), "this edit needs a field, and the path leads to a record");
        };
        let (fill, kind, shown) = match edit {
            TreeEdit::Type(parser) => {
                parser.set_on(field);
                part.parser = Some(number);
                return Some(());
            }
            TreeEdit::Dictionary { .. } => {
                field.kind = field.kind.filter(|_| part.parser.is_some());
                part.dictionary = Some(number);
                return Some(());
            }
            TreeEdit::Constant { value, .. } => (Fill::Constant(value.clone()), Some(Type::Text), ""),
            TreeEdit::Expression { value, .. } => {
                self.script(key(EditKey::Value), within, true);
                (Fill::Expression(key(EditKey::Value)), None, value.as_str())
            }
            _ => {
                let from = copied??;
                let kind = self.map.field(&from)?.kind;
                (Fill::Input(from), kind, "")
            }
        };
        if part.parser.is_none() {
            field.kind = kind.filter(|_| part.dictionary.is_none());
        }
        (part.fill, field.value, field.raw) = (fill, shown.into(), false);
        Some(())
    }

    fn clone_part(
        &mut self,
        tree: &mut Part,
        number: usize,
        edit: &TreeEdit,
        at: &[usize],
        within: &NodePath,
    ) -> Option<()> {
        let TreeEdit::Clone { to, name, condition, moves, first, .. } = edit else { return None };
        let key = |key| BlockKey::Edit(number, key);
        let places = (0..to.len()).map(|index| self.path(key(EditKey::To(index)), tree)).collect::<Option<Vec<_>>>()?;
        let (original, above) = (tree.at(at), &at[..at.len() - 1]);
        let mut clone = original.clone();
        clone.edits.push(number);
        clone.mark_cloned(number);
        if !name.is_empty() {
            clone.set_name(name);
            clone.namer = Some(key(EditKey::Name));
        }
        self.script(key(EditKey::If), within, true);
        if *moves || *first || !condition.is_empty() {
            if !original.is_record() || original.origin.is_none() {
                return self.problem(key(EditKey::At), "`if`, `move` and `first` need a record of the input");
            }
            if *first && !original.order.is_empty() {
                let message = "`first` goes by the input's order; sort the record in a block before this one";
                return self.problem(key(EditKey::At), message);
            }
            let pick = Pick { condition: key(EditKey::If), is_first_only: *first, is_inverse: false };
            clone.picks.push(pick);
            clone.set_required(false);
            if *moves {
                original.picks.push(Pick { is_inverse: true, ..pick });
                original.set_required(false);
            }
        }
        let beside = [above.to_vec()];
        for (index, place) in if places.is_empty() { &beside } else { places.as_slice() }.iter().enumerate() {
            let mut clone = clone.clone();
            match &mut clone.item {
                Item::Record(record) if place == above => record.repeats &= !*first,
                Item::Record(_) if clone.origin.is_some() => clone.loosen(),
                _ => {}
            }
            self.put(tree, place, clone, key(EditKey::To(index)), key(EditKey::Before));
        }
        Some(())
    }
}
