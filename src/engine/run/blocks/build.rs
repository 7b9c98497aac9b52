//! Makes a block's records from its shapes.

use std::sync::atomic::AtomicBool;

use super::Recipe;
use super::join::Right;
use super::stream::Sequel;
use crate::engine::Failure;
use crate::engine::blocks::{
    Assembly, BlockPlan, FieldRule, Fill, Group, Key, KeyPart, Pass, Shape, Sorter, Test, Work,
};
use crate::engine::output::spill_failure;
use crate::engine::plan::Script;
use crate::engine::run::groups::same_key;
use crate::engine::run::keys::KeyLog;
use crate::engine::run::{Flow, Run};
use crate::engine::schema::{PortId, RecordId};
use crate::formats::Batch;
use crate::formats::cell::{CellReader, CellRules};
use crate::map::{self, Owner};
use crate::script::{Expr, Host, Interrupt, Program};
use crate::value::{Type, Value, ValueError};

pub(super) struct Builder<'b, 'a> {
    pub run: &'b mut Run<'a>,
    pub plan: &'a BlockPlan,
    pub recipe: &'b Recipe,
    pub out: &'b mut Assembly,
    pub is_abandoned: &'b AtomicBool,
    pub sequel: Option<Sequel>,
    pub right: Option<Box<Right<'a>>>,
    pub key: Key,
    /// One for each of the plan's parsers, and where they put what they read.
    pub readers: Vec<CellReader>,
    pub cell: Batch,
    pub columns: Vec<Option<Value>>,
}

/// What a pass remembers from one record to the next.
#[derive(Default)]
struct Memory<'a> {
    sorter: Sorter,
    /// The tests that select only a first record, each with the parent in which it last did.
    firsts: Vec<(&'a Test, u64)>,
    /// Of the last group, and whether its parent is still open.
    group_key: Vec<Value>,
    is_in_group: bool,
    group_keys: KeyLog,
}

pub(super) fn build(
    run: &mut Run<'_>,
    port: PortId,
    recipe: &Recipe,
    out: &mut Assembly,
    is_abandoned: &AtomicBool,
) -> Flow {
    let Some(plan) = &run.plan.ports[port].block else { return Ok(()) };
    let readers = plan.parsers.iter().map(|field| CellReader::new(field, 0, &CellRules::default()));
    let (readers, key, cell, columns) = (readers.collect(), Key::default(), Batch::default(), Vec::new());
    let mut builder =
        Builder { run, plan, recipe, out, is_abandoned, sequel: None, right: None, key, readers, cell, columns };
    builder.passes(&plan.passes, true)?;
    builder.finish_join()
}

impl<'a> Builder<'_, 'a> {
    /// Ends the run with a failure that belongs to the block.
    #[cold]
    pub(super) fn fail(&mut self, message: String) -> Interrupt {
        self.run.fail(Failure { message, place: Some(Owner::Block(self.plan.block).at(map::Key::Whole)) })
    }

    pub(super) fn name(&self) -> &'a str {
        &self.run.plan.map.blocks[self.plan.block].name
    }

    #[inline]
    pub(super) fn passes(&mut self, passes: &'a [Pass], is_outermost: bool) -> Flow {
        passes.iter().try_for_each(|pass| self.pass(pass, is_outermost))
    }

    fn pass(&mut self, pass: &'a Pass, is_outermost: bool) -> Flow {
        let mut memory = Memory::default();
        let shapes = match pass {
            Pass::Once(shape) => {
                self.take(shape, &mut memory)?;
                std::slice::from_ref(shape)
            }
            Pass::Each { scope, wanted, shapes } => {
                let mut stream = self.stream(*scope, wanted, is_outermost)?;
                while let Some(position) = self.advance(&mut stream, wanted)? {
                    self.take(&shapes[position], &mut memory)?;
                }
                shapes
            }
        };
        self.end_group(&mut memory);
        memory.group_keys.finish().map_err(|failure| self.fail(failure.message))?;
        for shape in shapes {
            if matches!(&shape.work, Work::Join(join) if join.kind.keeps_right()) {
                self.start_join(shape)?;
                self.finish_join()?;
            }
        }
        let control = self.run.control;
        let unpack =
            |packed: &[u8]| if control.is_cancelled() { Err(Interrupt::Cancelled) } else { self.out.unpack(packed) };
        memory.sorter.finish(unpack).map_err(|error| self.run.fail(spill_failure(error)))?
    }

    /// Makes what a shape has for the open input record.
    #[inline]
    fn take(&mut self, shape: &'a Shape, memory: &mut Memory<'a>) -> Flow {
        self.run.visited = shape.from;
        for test in &shape.tests {
            if !self.passes_test(test, shape.from, memory)? {
                return Ok(());
            }
        }
        if let (Work::Group(group), Some(from)) = (&shape.work, shape.from) {
            return self.group(shape, group, from, memory);
        }
        self.end_group(memory);
        match &shape.work {
            Work::Join(join) => self.join(shape, join),
            _ if shape.order.is_empty() => self.record(shape),
            _ => {
                self.evaluate_key(&shape.order, |_, _, _| Ok(()))?;
                let outer = self.out.packed.replace(memory.sorter.begin(&self.key.bytes));
                self.record(shape)?;
                let packed = std::mem::replace(&mut self.out.packed, outer).unwrap_or_default();
                memory.sorter.end(packed).map_err(|error| self.run.fail(spill_failure(error)))
            }
        }
    }

    fn holds(&mut self, condition: &'a Option<Script>) -> Flow<bool> {
        let Some(script) = condition else { return Ok(true) };
        if self.run.is_watched() {
            return self.run.watch_test(script);
        }
        script.program.test(self.run).map_err(|interrupt| self.run.blame(script, interrupt))
    }

    fn passes_test(&mut self, test: &'a Test, from: Option<RecordId>, memory: &mut Memory<'a>) -> Flow<bool> {
        match test {
            Test::Pick { condition, is_first_only: false, is_inverse } => Ok(self.holds(condition)? != *is_inverse),
            Test::Pick { condition, is_inverse, .. } => {
                let parent = from.and_then(|from| self.run.plan.schema.records[from].parent);
                let parent = parent.map_or(0, |parent| self.run.seen[parent].instance.ordinal());
                memory.firsts.retain(|(known, within)| !std::ptr::eq(*known, test) || *within == parent);
                let is_selected =
                    !memory.firsts.iter().any(|(known, _)| std::ptr::eq(*known, test)) && self.holds(condition)?;
                memory.firsts.extend(is_selected.then_some((test, parent)));
                Ok(is_selected != *is_inverse)
            }
            Test::Way { conditions, own, takes_all } => {
                if *takes_all && self.holds(&conditions[*own])? {
                    return Ok(true);
                }
                for (way, condition) in conditions.iter().enumerate().filter(|(way, _)| !takes_all || way != own) {
                    if self.holds(condition)? {
                        return Ok(way == *own);
                    }
                }
                from.map_or(Ok(()), |from| self.run.note_unfit(from)).and(Ok(false))
            }
        }
    }

    /// Puts the key of the open record in `self.key`. `note` gets each part's position, value and family.
    #[inline]
    pub(super) fn evaluate_key(
        &mut self,
        parts: &'a [KeyPart],
        mut note: impl FnMut(usize, &Value, u8) -> Result<(), ValueError>,
    ) -> Flow {
        self.key.clear();
        for (index, KeyPart { script, descends, read_as }) in parts.iter().enumerate() {
            let at_hand =
                if let Program::Expression(Expr::Input(slot)) = &script.program { self.run.peek(*slot) } else { None };
            let mut add = |value: &Value| {
                let read = match (value, read_as) {
                    (Value::Text(_), Some(kind)) if kind.is_number() => &value.to_number()?,
                    (Value::Text(_), Some(Type::Date)) => &value.convert(Type::DateTime)?,
                    (Value::Text(_), Some(kind)) => &value.convert(*kind)?,
                    _ => value,
                };
                note(index, read, self.key.push(read, *descends))
            };
            let added = match at_hand {
                Some(value) => add(value),
                None => add(&self.run.value(script)?),
            };
            added.map_err(|error| self.run.blame(script, error))?;
        }
        Ok(())
    }

    /// Begins a record, up to its children.
    #[inline]
    pub(super) fn open(&mut self, shape: &'a Shape) -> Flow {
        self.run.visited = shape.from;
        match shape.from {
            Some(from) => {
                let instance = &self.run.seen[from].instance;
                self.out.open_as(shape.record, self.run.plan.schema.records[from].port, instance)?;
                self.out.values(instance.batch.values_of(instance.index, shape.copied));
            }
            None => self.out.open(shape.record, 0)?,
        }
        for (index, rule) in shape.fields.iter().enumerate() {
            match rule {
                FieldRule { fill: Fill::Input(slot), dictionary: None, parser: None, is_required: false }
                    if let Some(value) = self.run.peek(*slot) =>
                {
                    self.out.value(value)
                }
                _ => self.field(shape.copied + index, rule)?,
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn record(&mut self, shape: &'a Shape) -> Flow {
        self.open(shape)?;
        if let (Work::Pivot(pivot), Some(from)) = (&shape.work, shape.from) {
            self.pivot(pivot, from)?;
        }
        self.passes(&shape.children, false)?;
        if let (Work::Unpivot(unpivot), Some(from)) = (&shape.work, shape.from) {
            self.unpivot(unpivot, from)?;
        }
        self.out.close();
        Ok(())
    }

    #[inline]
    fn end_group(&mut self, memory: &mut Memory<'a>) {
        if std::mem::take(&mut memory.is_in_group) {
            self.out.close();
        }
    }

    fn group(&mut self, parent: &'a Shape, group: &'a Group, from: RecordId, memory: &mut Memory<'a>) -> Flow {
        let instance = &self.run.seen[from].instance;
        let is_same = |(field, known): (&u32, &Value)| same_key(instance.value(*field), known);
        if !memory.is_in_group || !group.key.iter().zip(&memory.group_key).all(is_same) {
            let key: smallvec::SmallVec<[Value; 2]> =
                group.key.iter().map(|field| instance.value(*field).clone()).collect();
            if group.must_not_return {
                memory
                    .group_keys
                    .add(&key, &memory.group_key, instance)
                    .map_err(|failure| self.fail(failure.message))?;
            }
            memory.group_key.clear();
            memory.group_key.extend(key);
            self.end_group(memory);
            self.open(parent)?;
            self.passes(&parent.children, false)?;
            memory.is_in_group = true;
        }
        self.record(&group.member)
    }
}
