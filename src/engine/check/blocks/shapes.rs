//! Compiles one output of a block from its derivation.

use super::Scripts;
use crate::engine::blocks::{
    BlockPlan, FieldRule, Fill, Group, Join, KeyPart, Pass, Pivot, Shape, Test, Unpivot, Work,
};
use crate::engine::check::Checker;
use crate::engine::check::calls::dictionary_named;
use crate::engine::schema::{PortId, RecordId, slot};
use crate::formats::{FieldLayout, Member};
use crate::map::{self, BlockKey, EditKey, Item, NodePath, Op, Part, Role, TreeEdit};
use crate::script::{Expr, Program, Slot};
use crate::value::{Text, Type, Value};

pub(super) struct Compiler<'a> {
    pub checker: &'a mut Checker,
    pub op: &'a Op,
    pub scripts: &'a Scripts,
    pub port: PortId,
    /// Its number among the block's outputs.
    pub number: usize,
    pub plan: BlockPlan,
}

/// A record's parts, each with what it is in the output.
type Members<'p> = Vec<(&'p Part, Member)>;

impl Compiler<'_> {
    /// `None` where the block has a problem, which has been reported.
    pub fn compile(mut self, parts: &[Part]) -> Option<BlockPlan> {
        let top = self.checker.plan.schema.ports[self.port].layout.top.clone();
        self.plan.passes = match self.op {
            Op::MergeWay { .. } => {
                let records: Vec<RecordId> =
                    (0..self.op.inputs().count()).map(|index| self.input(index)).collect::<Option<_>>()?;
                let pass = |record: RecordId| {
                    let mut part = parts.first()?.clone();
                    self.match_by_name(&mut part, &self.checker.plan.schema.records[record].path);
                    self.passes(vec![(&part, Member::Record(0))], &[], None)?.pop()
                };
                records.into_iter().map(pass).collect::<Option<_>>()?
            }
            _ => self.passes(parts.iter().zip(top.into_iter().map(Member::Record)).collect(), &[], None)?,
        };
        Some(self.plan)
    }

    fn input(&self, index: usize) -> Option<RecordId> {
        self.record(&self.checker.plan.map.find(self.op.text(BlockKey::Input(index))?)?)
    }

    fn record(&self, path: &NodePath) -> Option<RecordId> {
        self.checker.plan.schema.locate(path).map(|(record, _)| record)
    }

    fn slot(&self, path: &NodePath) -> Option<Slot> {
        self.checker.plan.schema.locate(path).and_then(|(record, field)| Some(slot(record, field?)))
    }

    fn field_named(&self, record: RecordId, name: &str) -> Option<u32> {
        self.checker.plan.schema.layout(record).fields.iter().position(|field| field.name == name).map(|at| at as u32)
    }

    fn kind(&self, key: BlockKey) -> Option<Type> {
        if let Program::Expression(expr) = &self.scripts.get(&key)?.program { self.checker.kind(expr) } else { None }
    }

    /// Makes a record of the output stand for the one at `other`. What that lacks is Null, or never comes.
    fn match_by_name(&self, part: &mut Part, other: &NodePath) {
        part.origin = Some(other.clone());
        let items = self.checker.plan.map.node(other).map_or(&[][..], |node| node.items());
        for part in &mut part.parts {
            let is_alike = |item: &Item| item.name() == part.name() && item.as_record().is_some() == part.is_record();
            match items.iter().position(is_alike).map(|index| other.child(index)) {
                Some(path) if part.is_record() => self.match_by_name(part, &path),
                None if part.is_record() => part.role = Role::Added,
                found => part.fill = found.map_or(map::Fill::Null, map::Fill::Input),
            }
        }
    }

    /// `open` holds the input records that are open there, and `nearest` is the last of them to have been opened.
    fn passes(&mut self, members: Members<'_>, open: &[RecordId], nearest: Option<RecordId>) -> Option<Vec<Pass>> {
        let mut passes = Vec::new();
        for (part, member) in members {
            let Member::Record(record) = member else { continue };
            let from = part.origin.as_ref().and_then(|origin| self.record(origin));
            let lineage: Vec<RecordId> =
                from.into_iter().flat_map(|from| self.checker.plan.schema.lineage(from)).collect();
            let shape = self.shape(part, record, &[open, &lineage].concat(), from.or(nearest))?;
            let Some(from) = from.filter(|from| !open.contains(from)) else {
                passes.push(Pass::Once(shape));
                continue;
            };
            let own_scope = lineage.into_iter().find(|above| open.contains(above));
            // A clone comes after its original, and not in turn with it.
            match passes.last_mut() {
                Some(Pass::Each { scope, wanted, shapes })
                    if *scope == own_scope
                        && !wanted.contains(&from)
                        && shapes.iter().all(|shape| shape.order.is_empty()) =>
                {
                    wanted.push(from);
                    shapes.push(shape);
                }
                _ => passes.push(Pass::Each { scope: own_scope, wanted: vec![from], shapes: vec![shape] }),
            }
        }
        Some(passes)
    }

    fn members<'p>(&self, part: &'p Part, record: usize, is_added: bool) -> Members<'p> {
        let members = &self.checker.plan.schema.ports[self.port].layout.records[record].members;
        let all = part.parts.iter().zip(members.iter().copied());
        all.filter(|(part, _)| (part.role == Role::Added) == is_added).collect()
    }

    fn shape(&mut self, part: &Part, record: usize, open: &[RecordId], from: Option<RecordId>) -> Option<Shape> {
        let mut shape = self.body(self.members(part, record, false), record, open, from)?;
        let pick = |pick: &map::Pick| Test::Pick {
            condition: self.scripts.get(&pick.condition).cloned(),
            is_first_only: pick.is_first_only,
            is_inverse: pick.is_inverse,
        };
        shape.tests = part.picks.iter().map(pick).collect();
        shape.order =
            part.order.iter().map(|(key, descends)| self.key_part(*key, *descends, None)).collect::<Option<_>>()?;
        self.plan.sorts |= !shape.order.is_empty();
        let was_required = || {
            part.origin
                .as_ref()
                .and_then(|origin| self.checker.plan.map.record(origin))
                .is_some_and(|record| record.required)
        };
        self.plan.can_fault |= part.item.as_record()?.required && (!was_required() || !part.picks.is_empty());
        if part.role == Role::Focus {
            self.work(&mut shape, self.members(part, record, true), open, from?)?;
        }
        Some(shape)
    }

    fn key_part(&self, key: BlockKey, descends: bool, read_as: Option<Type>) -> Option<KeyPart> {
        Some(KeyPart { script: self.scripts.get(&key)?.clone(), descends, read_as })
    }

    /// A shape with its fields and children.
    fn body(
        &mut self,
        members: Members<'_>,
        record: usize,
        open: &[RecordId],
        from: Option<RecordId>,
    ) -> Option<Shape> {
        let own = self.checker.plan.schema.ports[self.port].records.start + record;
        let mut fields = Vec::new();
        for (part, member) in &members {
            if let Member::Field(field) = member {
                fields.push(self.field(part, slot(own, *field))?);
            }
        }
        let is_copy = |(index, rule): &(usize, &FieldRule)| {
            matches!(rule, FieldRule { fill: Fill::Input(input), dictionary: None, parser: None, is_required: false }
                if from.is_some_and(|from| *input == slot(from, *index)))
        };
        let copied = fields.iter().enumerate().take_while(is_copy).count();
        let children = self.passes(members, open, from)?;
        Some(Shape {
            record: record as u32,
            from,
            copied,
            fields: fields.split_off(copied),
            children,
            ..Shape::default()
        })
    }

    fn field(&mut self, part: &Part, own: Slot) -> Option<FieldRule> {
        let (fill, kind) = match &part.fill {
            map::Fill::Input(path) => {
                let input = self.slot(path)?;
                (Fill::Input(input), self.checker.kind(&Expr::Input(input)))
            }
            map::Fill::Constant(text) => (Fill::Constant(text.as_str().into()), Some(Type::Text)),
            map::Fill::Expression(key) if let Some(script) = self.scripts.get(key) => {
                (Fill::Script(script.clone()), self.kind(*key))
            }
            map::Fill::Expression(_) | map::Fill::Null => (Fill::Constant(Value::Null), None),
        };
        let dictionary = match part.dictionary {
            Some(edit) => Some(
                dictionary_named(&self.checker.plan, self.op.text(BlockKey::Edit(edit, EditKey::Dictionary))?).ok()?,
            ),
            None => None,
        };
        let (layout, settled) = (self.checker.plan.schema.field(own), self.checker.kind(&Expr::Input(own)));
        let is_merged = matches!((self.op, &fill), (Op::MergeWay { .. }, Fill::Input(_)));
        let parser = match part.parser.and_then(|edit| self.op.edits()?.get(edit)) {
            Some(TreeEdit::Type(parser)) => {
                let mut field = self.checker.plan.map.with_policy(part.item.as_field()?, self.plan.block);
                field.decimal = parser.decimal.or(field.decimal);
                Some(FieldLayout::of(&field, 0))
            }
            _ => (is_merged && settled.is_some() && settled != kind).then(|| layout.clone()),
        };
        let parser = parser.map(|field| {
            self.plan.parsers.push(FieldLayout { kind: settled, required: false, ..field });
            self.plan.parsers.len() - 1
        });
        let is_assured = matches!(fill, Fill::Input(input) if self.checker.plan.schema.field(input).required
            && self.op.edits().is_none_or(|_| part.origin.as_ref().and_then(|origin| self.slot(origin)) == Some(input)));
        let is_changed = dictionary.is_some() || parser.is_some();
        let is_required = layout.required && (is_changed || !is_assured);
        self.plan.can_fault |= is_changed || is_required;
        // Of ways that are merged, the first one's type counts.
        if let Some(kind) = kind.filter(|_| {
            !is_changed
                && settled.is_none()
                && (!is_merged || part.origin.clone().map(map::Fill::Input).as_ref() == Some(&part.fill))
        }) {
            self.checker.kinds.insert(own, kind);
        }
        Some(FieldRule { fill, dictionary, parser, is_required })
    }

    /// Gives the block's own work to the record where it is done. `added` is what that adds to the record.
    fn work(&mut self, shape: &mut Shape, added: Members<'_>, open: &[RecordId], from: RecordId) -> Option<()> {
        let first = self.checker.plan.schema.ports[self.port].records.start;
        shape.work = match (self.op, added.first()) {
            (Op::SplitWay { ways, all, .. }, _) => {
                let conditions = (0..ways.len()).map(|way| self.scripts.get(&BlockKey::If(way)).cloned()).collect();
                shape.tests.push(Test::Way { conditions, own: self.number, takes_all: *all });
                Work::Nothing
            }
            (Op::Normalize { key, runs, .. }, Some((part, Member::Record(record)))) => {
                let key = key.iter().map(|name| self.field_named(from, name)).collect::<Option<_>>()?;
                Work::Group(
                    Group { key, must_not_return: !runs, member: self.shape(part, *record, open, Some(from))? }.into(),
                )
            }
            (Op::Pivot { columns, .. }, _) => {
                let fields =
                    (shape.width()..).take(columns.len()).map(|field| slot(first + shape.record as usize, field));
                self.kind(BlockKey::Value)
                    .into_iter()
                    .for_each(|kind| self.checker.kinds.extend(fields.clone().map(|field| (field, kind))));
                self.plan.can_fault = true;
                let [name, value] = [BlockKey::Name, BlockKey::Value].map(|key| self.scripts.get(&key).cloned());
                let columns = columns.iter().enumerate().map(|(index, name)| (Text::new(name), index)).collect();
                Work::Pivot(Pivot { child: self.input(0)?, name: name?, value: value?, columns }.into())
            }
            (Op::Unpivot(unpivot), Some((_, Member::Record(entry)))) => {
                let column = |name: &String| Some((name.as_str().into(), self.field_named(from, name)?));
                let columns: Vec<(Value, u32)> = unpivot.columns.iter().map(column).collect::<Option<_>>()?;
                let mut kinds =
                    columns.iter().map(|(_, field)| self.checker.kind(&Expr::Input(slot(from, *field as usize))));
                let kind =
                    kinds.next().unwrap_or(Some(Type::Text)).filter(|first| kinds.all(|kind| kind == Some(*first)));
                self.checker.kinds.extend(kind.map(|kind| (slot(first + entry, 1), kind)));
                Work::Unpivot(Unpivot { entry: *entry as u32, columns, keeps_nulls: unpivot.nulls })
            }
            (Op::MergeJoin(join) | Op::LoopJoin(join), _) => {
                Work::Join(self.join(join, shape.record as usize, added)?.into())
            }
            _ => return None,
        };
        Some(())
    }

    /// A pair of keys that a database can compare as the map does, where the right side is just a table.
    fn bound_key(&self, keys: &[Vec<KeyPart>; 2], right: RecordId) -> Option<[Slot; 2]> {
        let (plan, left) = (&self.checker.plan, self.input(0)?);
        let (info, port) = (plan.schema.port_of(right), plan.schema.records[right].port);
        let is_table = plan.port(port).format.database().is_some()
            && info.records.len() == 1
            && plan.map.record(&plan.schema.records[right].path)?.query.trim().is_empty();
        let field = |part: &KeyPart, own: RecordId| match part.script.program {
            Program::Expression(Expr::Input(slot)) if plan.schema.contains(slot.record as usize, own) => Some(slot),
            _ => None,
        };
        let rights: Vec<Slot> = keys[1].iter().map(|part| field(part, right)).collect::<Option<_>>()?;
        let fits = |pair: &[Slot; 2]| {
            let ([left, right], own) =
                (pair.map(|slot| self.checker.kind(&Expr::Input(slot))), plan.schema.field(pair[1]));
            left == right
                && matches!(right, Some(Type::Integer | Type::Text))
                && own.on_empty.is_null()
                && own.on_error.is_error()
        };
        let pairs = keys[0].iter().zip(rights).filter_map(|(part, right)| Some([field(part, left)?, right]));
        pairs.into_iter().find(fits).filter(|_| is_table && plan.schema.records[left].port != port)
    }

    fn join(&mut self, join: &map::Join, record: usize, added: Members<'_>) -> Option<Join> {
        let from = self.input(1)?;
        let open: Vec<RecordId> = self.checker.plan.schema.lineage(from).collect();
        let right = match added.first() {
            Some((part, Member::Record(record))) if !join.flat => self.shape(part, *record, &open, Some(from))?,
            _ => self.body(added, record, &open, Some(from))?,
        };
        let (mut keys, mut checks_types) = ([Vec::new(), Vec::new()], false);
        for pair in 0..join.on.len() {
            let places = [BlockKey::Left(pair), BlockKey::Right(pair)];
            let kinds = places.map(|key| self.kind(key));
            // Text is read as the other side's type, as `=` reads it.
            let typed: Vec<Type> = kinds.into_iter().flatten().filter(|kind| *kind != Type::Text).collect();
            checks_types |= kinds.contains(&None) || typed.first() != typed.last();
            for (side, place) in places.into_iter().enumerate() {
                if let (Op::MergeJoin(_), Some(Type::Text), Some(other)) = (self.op, kinds[side], typed.first()) {
                    let message = format!(
                        "this key is Text and the other is {}, so this side must rise as {other} too, which a Sort of \
                         text does not give; give both keys one type",
                        other.described()
                    );
                    self.checker.warn(self.scripts.get(&place)?.place.clone(), message);
                }
                keys[side].push(self.key_part(place, false, typed.first().copied())?);
            }
        }
        self.plan.has_right = true;
        let is_merge = matches!(self.op, Op::MergeJoin(_));
        self.plan.bound_key = self.bound_key(&keys, from).filter(|_| !is_merge);
        Some(Join { is_merge, kind: join.kind, is_flat: join.flat, keys, checks_types, right })
    }
}
