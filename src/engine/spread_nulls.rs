//! The cells of a preview that are Null because an operand of their arithmetic was.

use std::collections::BTreeMap;

use super::plan::{Plan, Site};
use super::{Checked, Preview, TargetRow};
use crate::script::{Expr, Program, Slot};
use crate::value::Value;

/// By a target's record and field, as its layout numbers them.
pub type SpreadNulls = BTreeMap<(usize, usize), NullColumn>;

#[derive(Clone, Debug, Default)]
pub struct NullColumn {
    /// By the row's index in the target's sample: the operands that were Null, as far as they are fields.
    pub rows: BTreeMap<usize, Vec<String>>,
}

impl NullColumn {
    /// `price was Null`, of one row or with none of all.
    pub fn cause(&self, row: Option<usize>) -> String {
        let rows = self.rows.range(row.map_or(0..=usize::MAX, |row| row..=row));
        let names: indexmap::IndexSet<&str> = rows.flat_map(|(_, names)| names).map(String::as_str).collect();
        match (Vec::from_iter(names).as_slice(), row) {
            ([], _) => "an operand was Null".into(),
            (names @ [_, _, ..], Some(_)) => format!("{} were Null", names.join(" and ")),
            (names, _) => format!("{} was Null", names.join(" or ")),
        }
    }
}

/// The fields whose Null would pass through arithmetic to the value of `root`, if there is such arithmetic.
fn operands(plan: &Plan, root: &Expr) -> Option<Vec<Slot>> {
    let (mut found, mut due) = (None::<Vec<Slot>>, vec![(root, false)]);
    while let Some((expr, is_operand)) = due.pop() {
        match expr {
            Expr::Arithmetic(_, pair) => {
                found.get_or_insert_default();
                due.extend(pair.iter().rev().map(|side| (side, true)));
            }
            Expr::Input(slot) if is_operand => found.get_or_insert_default().push(*slot),
            Expr::Site(site, _) if let (Site::Output(slot), true) = (&plan.sites[*site], is_operand) => {
                found.get_or_insert_default().push(*slot);
            }
            Expr::Deep(inner) => due.push((inner, is_operand)),
            Expr::Call(function, arguments, _) => {
                due.extend(function.main.and_then(|main| arguments.get(main)).map(|main| (main, is_operand)));
            }
            // A choice that may itself give Null does so on purpose.
            Expr::Switch(parts) if parts.len() % 2 == 1 => {
                let values = || parts.chunks(2).filter_map(<[Expr]>::last);
                if values().all(|value| {
                    matches!(value, Expr::Arithmetic(..)) || matches!(value, Expr::Constant(own) if !own.is_null())
                }) {
                    due.extend(values().map(|value| (value, is_operand)));
                }
            }
            _ => {}
        }
    }
    found
}

/// `preview` must be that of `checked`.
pub fn spread_nulls(checked: &Checked, preview: &Preview, target: usize) -> SpreadNulls {
    let (plan, mut found) = (&*checked.plan, SpreadNulls::new());
    let sample = preview.output.as_ref().and_then(|output| output.targets.get(target));
    let Some((sample, port)) = sample.zip(plan.schema.ports.get(plan.map.sources.len() + target)) else { return found };
    let mut suspects = vec![BTreeMap::<usize, Vec<Slot>>::new(); port.records.len()];
    for writing in plan.writings.iter().filter(|writing| port.records.contains(&writing.record)) {
        for step in &writing.fields {
            if let Program::Expression(root) = &step.script.program
                && let Some(slots) = operands(plan, root)
            {
                suspects[writing.record - port.records.start].entry(step.field).or_default().extend(slots);
            }
        }
    }
    let inputs = Inputs::of(plan, preview);
    for (index, row) in sample.rows.iter().enumerate() {
        let is_null = |slot: &&Slot| match slot.record as usize == port.records.start + row.record {
            true => row.values.get(slot.field as usize).is_some_and(Value::is_empty),
            false => inputs.was_null(**slot, row).unwrap_or_default(),
        };
        let name = |slot: &Slot| plan.schema.layout(slot.record as usize).fields[slot.field as usize].name.clone();
        for (field, slots) in suspects.get(row.record).into_iter().flatten() {
            if row.values.get(*field).is_some_and(Value::is_null) {
                let column = found.entry((row.record, *field)).or_default();
                column.rows.insert(index, slots.iter().filter(is_null).map(name).collect());
            }
        }
    }
    found
}

/// Finds the source values that stood around a written row.
struct Inputs<'a> {
    plan: &'a Plan,
    preview: &'a Preview,
    /// For each record of the map: the indices of its rows in its source's sample.
    rows: Vec<Vec<usize>>,
}

impl<'a> Inputs<'a> {
    fn of(plan: &'a Plan, preview: &'a Preview) -> Self {
        let mut rows = vec![Vec::new(); plan.records.len()];
        for (port, sample) in plan.schema.ports.iter().zip(&preview.sources) {
            for (index, row) in sample.rows.iter().enumerate().filter(|(_, row)| row.record < port.records.len()) {
                rows[port.records.start + row.record].push(index);
            }
        }
        Self { plan, preview, rows }
    }

    fn was_null(&self, slot: Slot, written: &TargetRow) -> Option<bool> {
        let (schema, wanted) = (&self.plan.schema, slot.record as usize);
        let (port, index) = written.origin.row.map(|(port, index)| (port as usize, index as usize))?;
        let sample = self.preview.sources.get(port)?;
        let seen = schema.ports.get(port)?.records.start + sample.rows.get(index)?.record;
        let around = std::iter::successors(Some(seen), |record| schema.records.get(*record)?.parent);
        let shared = around
            .into_iter()
            .find(|record| schema.records.get(*record).is_some_and(|own| (*record..own.end).contains(&wanted)))?;
        let (shared, own) = (&self.rows[shared], &self.rows[wanted]);
        let next = shared.partition_point(|row| *row <= index);
        let within = *shared.get(next.checked_sub(1)?)?..shared.get(next).copied().unwrap_or(usize::MAX);
        let row = own.get(own.partition_point(|row| *row < within.start)).filter(|row| within.contains(row));
        Some(row.and_then(|row| sample.rows[*row].values.get(slot.field as usize)).is_none_or(Value::is_empty))
    }
}
