//! Late fields: those that take in records written after their own.
//!
//! Each is split in two. Its other operands are captured at the write, and the rest runs in a pass over the written
//! rows, once the total's scope has closed.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::Checker;
use crate::engine::plan::{FieldStep, LateStep, Pass, Plan, Script, Site};
use crate::engine::schema::{RecordId, slot};
use crate::engine::{Severity, Spelling, Subject};
use crate::map::{Key, Owner, Place};
use crate::script::{Expr, Program, Slot, Variable};

/// When a value is known. A total of totals has a higher level, and within a level inner scopes come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Stage {
    level: usize,
    depth: Reverse<Option<usize>>,
    scope: Option<RecordId>,
}

/// Finds the stage of each field and hidden value. Those known at the write have none.
struct Stages<'a> {
    plan: &'a Plan,
    scripts: HashMap<Slot, &'a Script>,
    known: HashMap<Slot, Option<Stage>>,
    visiting: Vec<Slot>,
    problems: Vec<(Place, String)>,
}

/// Whether reading `read` from `reader` sees the value of this write. A later field of the same record does not.
fn sees_final(plan: &Plan, reader: Slot, read: Slot) -> bool {
    let port = |slot: Slot| plan.schema.records[slot.record as usize].port;
    port(reader) == port(read) && (reader.record != read.record || read.field < reader.field)
}

impl Stages<'_> {
    fn of_slot(&mut self, slot: Slot) -> Option<Stage> {
        let script = *self.scripts.get(&slot)?;
        if let Some(stage) = self.known.get(&slot) {
            return *stage;
        }
        if let Some(start) = self.visiting.iter().position(|other| *other == slot) {
            let is_hidden =
                |slot: &Slot| slot.field as usize >= self.plan.schema.layout(slot.record as usize).fields.len();
            if self.visiting[start..].iter().any(is_hidden) {
                self.problems.push((script.place.clone(), "this total takes in its own result".into()));
            }
            return None;
        }
        self.visiting.push(slot);
        let stage = stacker::maybe_grow(64 << 10, 1 << 20, || {
            script.program.walk().map(|expr| self.of_read(slot, expr)).max().flatten()
        });
        self.visiting.pop();
        self.known.insert(slot, stage);
        stage
    }

    /// The stage of what `expr` itself reads, its operands aside.
    fn of_read(&mut self, reader: Slot, expr: &Expr) -> Option<Stage> {
        let Expr::Site(site, key) = expr else { return None };
        match self.plan.sites[*site] {
            Site::Output(read) if sees_final(self.plan, reader, read) => self.of_slot(read),
            Site::Total(total) => {
                let total = &self.plan.totals[total];
                let fed = [Some(total.value), total.key].into_iter().flatten().filter(|_| !total.is_running);
                let mut before = fed.map(|index| self.of_slot(slot(total.record, index))).max().flatten();
                before =
                    before.max(key.iter().flat_map(Expr::walk).map(|part| self.of_read(reader, part)).max().flatten());
                let depth = Reverse(total.scope.map(|scope| self.plan.schema.records[scope].depth));
                Some(Stage { level: before.map_or(0, |stage| stage.level + 1), depth, scope: total.scope })
            }
            _ => None,
        }
    }
}

/// Splits the late fields of one writing.
struct Splitter<'a, 'b> {
    stages: &'b mut Stages<'a>,
    split: Split,
}

impl Splitter<'_, '_> {
    /// Adds a value to the row, and gives its index.
    fn capture(&mut self, reader: Slot, value: Expr, place: &Place) -> usize {
        self.split.captures.push(Script { program: Program::Expression(value), place: place.clone() });
        self.stages.plan.width(reader.record as usize) + self.split.captures.len() - 1
    }

    /// Rewrites `expr` to read nothing but written rows.
    fn rewrite(&mut self, reader: Slot, expr: &mut Expr, place: &Place) {
        let plan = self.stages.plan;
        let own = |index: usize| Expr::Input(slot(reader.record as usize, index));
        let stage = self.stages.of_read(reader, expr);
        if let (Some(_), Expr::Site(site, _)) = (stage, &*expr)
            && let Site::Output(read) = plan.sites[*site]
        {
            self.split.read_late.extend(Some(read.record as usize).filter(|_| read.record != reader.record));
            *expr = Expr::Input(read);
            return;
        }
        let has_locals =
            |expr: &Expr| expr.walk().any(|part| matches!(part, Expr::Variable { variable: Variable::Local(_), .. }));
        let is_outside = match expr {
            Expr::Input(_) | Expr::Site(..) | Expr::Variable { variable: Variable::Global(_), .. } => true,
            Expr::Call(function, arguments, _) => {
                function.is_volatile && arguments.is_empty() && !function.name.starts_with("Err.")
            }
            Expr::Invoke(function, _) => !plan.library.is_self_contained(*function),
            _ => false,
        };
        if is_outside && stage.is_none() {
            let waits = expr.walk().any(|part| self.stages.of_read(reader, part).is_some());
            let acts = matches!(expr, Expr::Site(site, _) if matches!(plan.sites[*site], Site::Call { function, .. } if function.acts()));
            if waits || acts || has_locals(expr) {
                let message = "this field is completed after later records are written, when only operators, library \
                               functions and functions that read nothing but their arguments can still run";
                self.stages.problems.push((place.clone(), message.into()));
            }
            *expr = own(self.capture(reader, expr.clone(), place));
            return;
        }
        stacker::maybe_grow(64 << 10, 1 << 20, || {
            expr.operands_mut().iter_mut().for_each(|part| self.rewrite(reader, part, place))
        });
        if let (Some(stage), Expr::Site(site, _)) = (stage, &*expr)
            && let Site::Total(total) = plan.sites[*site]
        {
            if has_locals(expr) {
                self.stages
                    .problems
                    .push((place.clone(), "a total of later records cannot depend on a Dim variable".into()));
            }
            let index = self.capture(reader, Expr::NULL, place);
            let program = Program::Expression(std::mem::replace(expr, own(index)));
            self.split.steps.push((stage, index, Script { program, place: place.clone() }));
            self.split.totals.push((stage, total));
        }
    }
}

/// What splitting one writing gave.
#[derive(Default)]
struct Split {
    captures: Vec<Script>,
    steps: Vec<(Stage, usize, Script)>,
    /// The totals that are read, each with its stage.
    totals: Vec<(Stage, usize)>,
    read_late: Vec<RecordId>,
}

impl Checker {
    pub(super) fn late_fields(&mut self) {
        if self.plan.totals.is_empty() {
            return;
        }
        for writing in &mut self.plan.writings {
            let first = self.plan.schema.layout(writing.record).fields.len();
            let hidden = self.plan.records[writing.record].hidden.iter().cloned().enumerate();
            writing.fields.extend(hidden.map(|(index, script)| FieldStep {
                field: first + index,
                script,
                has_rules: false,
            }));
        }
        let (splits, late, problems) = split(&self.plan);
        problems.into_iter().for_each(|(place, message)| self.error(place, message));
        self.lay_out_passes(splits, &late);
        self.keep_running_totals(&late);
        self.refuse_early_reads(&late);
    }

    fn lay_out_passes(&mut self, splits: Vec<Split>, late: &[Slot]) {
        let plan = &mut self.plan;
        let port_of = |writing: usize| plan.schema.records[plan.writings[writing].record].port;
        let mut stages: Vec<Vec<Stage>> = vec![Vec::new(); plan.ports.len()];
        for (writing, split) in splits.iter().enumerate() {
            stages[port_of(writing)].extend(split.steps.iter().map(|(stage, ..)| *stage));
        }
        for (port, stages) in plan.ports.iter_mut().zip(&mut stages) {
            stages.sort();
            stages.dedup();
            port.passes = stages.iter().map(|stage| Pass { scope: stage.scope, totals: Vec::new() }).collect();
        }
        for (writing, split) in plan.writings.iter_mut().zip(splits) {
            let port = plan.schema.records[writing.record].port;
            let pass_of = |stage: Stage| stages[port].partition_point(|other| *other < stage);
            for (stage, total) in split.totals {
                let totals = &mut plan.ports[port].passes[pass_of(stage)].totals;
                if !totals.contains(&total) {
                    totals.push(total);
                }
            }
            split.read_late.into_iter().for_each(|record| plan.records[record].is_read_late = true);
            writing.fields.retain(|step| !late.contains(&slot(writing.record, step.field)));
            writing.late = split
                .steps
                .into_iter()
                .map(|(stage, index, script)| LateStep { pass: pass_of(stage), index, script })
                .collect();
            writing.captures = split.captures;
        }
    }

    fn keep_running_totals(&mut self, late: &[Slot]) {
        let running = self.plan.totals.iter().enumerate().filter(|(_, total)| total.is_running);
        let mut refused = Vec::new();
        for (index, total) in running {
            self.plan.records[total.record].feeds.push(index);
            total.scope.into_iter().for_each(|scope| self.plan.records[scope].restarts.push(index));
            let first_hidden = self.plan.schema.layout(total.record).fields.len();
            let fed = [Some(total.value), total.key]
                .into_iter()
                .flatten()
                .filter(|index| late.contains(&slot(total.record, *index)));
            refused.extend(fed.map(|index| self.plan.records[total.record].hidden[index - first_hidden].place.clone()));
        }
        for place in refused {
            self.error(place, "this total takes in a field that is itself completed later, which only a field of the same target can do");
        }
    }

    /// Outside its own target's fields, a late field would read as Null.
    fn refuse_early_reads(&mut self, late: &[Slot]) {
        let schema = &self.plan.schema;
        let mut refused = Vec::new();
        for used in self.uses.iter().filter(|used| used.spelling != Spelling::Plain) {
            let Subject::Node(path) = &used.subject else { continue };
            let Some((record, Some(field))) = schema.locate(path) else { continue };
            let settings = self.settings.get(&used.place).map_or(&[][..], Vec::as_slice);
            let is_sibling = used.place.key == Key::Value
                && matches!(&used.place.owner, Owner::Node(own) if own.root() == path.root());
            let sees_it =
                (is_sibling && settings.iter().all(|setting| setting.is_field)) || schema.port_of(record).is_memory;
            if late.contains(&slot(record, field)) && !sees_it {
                refused.push((used.place.clone(), used.whole.clone()));
            }
        }
        for (place, span) in refused {
            let message = "this field is completed after later records are written; for the total so far, repeat its aggregate here";
            self.report(Severity::Error, place, Some(span), message.into());
        }
    }
}

/// Splits each writing, and gives the late values and what is wrong with them.
fn split(plan: &Plan) -> (Vec<Split>, Vec<Slot>, Vec<(Place, String)>) {
    let steps = plan
        .writings
        .iter()
        .flat_map(|writing| writing.fields.iter().map(|step| (slot(writing.record, step.field), &step.script)));
    let mut stages = Stages {
        plan,
        scripts: steps.collect(),
        known: HashMap::default(),
        visiting: Vec::new(),
        problems: Vec::new(),
    };
    let mut splits = Vec::new();
    for writing in &plan.writings {
        let mut splitter = Splitter { stages: &mut stages, split: Split::default() };
        for step in &writing.fields {
            let reader = slot(writing.record, step.field);
            let Some(stage) = splitter.stages.of_slot(reader) else { continue };
            let mut script = step.script.clone();
            if script.program.assigns_global() {
                let message =
                    "this field is completed after later records are written, too late to assign the map's variables";
                splitter.stages.problems.push((script.place.clone(), message.into()));
            }
            script.program.expressions_mut().into_iter().for_each(|expr| splitter.rewrite(reader, expr, &script.place));
            splitter.split.steps.push((stage, step.field, script));
        }
        splits.push(splitter.split);
    }
    let late = stages.known.iter().filter(|(_, stage)| stage.is_some()).map(|(slot, _)| *slot).collect();
    (splits, late, stages.problems)
}
