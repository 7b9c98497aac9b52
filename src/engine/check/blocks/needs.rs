//! What each block reads through its expressions, which settles the order in which blocks can be made.

use crate::engine::check::Checker;
use crate::engine::plan::{Plan, Script, Site, Step, Subject};
use crate::engine::schema::PortId;
use crate::map::{Op, Place};
use crate::script::{Expr, Property, RunFunction, Variable};

#[derive(Default)]
struct Needs {
    ports: Vec<PortId>,
    variables: bool,
    functions: Vec<usize>,
    dictionaries: Vec<usize>,
    refused: Vec<(Place, String)>,
}

impl Needs {
    fn script(&mut self, plan: &Plan, script: &Script, place: &Place) {
        script.program.expressions().into_iter().for_each(|expr| self.add(plan, expr, place));
    }

    fn dictionary(&mut self, plan: &Plan, dictionary: usize, place: &Place) {
        if let Some((record, key, value)) = &plan.dictionaries[dictionary].source
            && !self.dictionaries.contains(&dictionary)
        {
            self.dictionaries.push(dictionary);
            self.ports.push(plan.schema.records[*record].port);
            [key, value].into_iter().for_each(|script| self.script(plan, script, place));
        }
    }

    fn add(&mut self, plan: &Plan, whole: &Expr, place: &Place) {
        for expr in whole.walk() {
            match expr {
                Expr::Input(slot) => self.ports.push(plan.schema.records[slot.record as usize].port),
                Expr::Variable { variable: Variable::Global(_), .. } => self.variables = true,
                Expr::Invoke(function, _) if !self.functions.contains(function) => {
                    self.functions.push(*function);
                    let body = plan.library.functions.get(*function).map(|function| &function.body);
                    body.into_iter().flat_map(|body| body.expressions()).for_each(|expr| self.add(plan, expr, place));
                }
                Expr::Site(site, _) => self.site(plan, &plan.sites[*site], place),
                _ => {}
            }
        }
    }

    fn site(&mut self, plan: &Plan, site: &Site, place: &Place) {
        let mut refuse = |what: &str| {
            let message = format!("a block runs apart from the events, so its expressions cannot {what}; use an event");
            self.refused.push((place.clone(), message));
        };
        match *site {
            Site::Output(_) | Site::Total(_) | Site::Record { is_output: true, .. } => refuse("read what is written"),
            Site::Record { record, .. } | Site::Call { subject: Subject::Record(record), .. } => {
                self.ports.push(plan.schema.records[record].port)
            }
            Site::Scan(scan) => {
                let scan = &plan.scans[scan];
                let key = scan.key.iter().flat_map(|key| [&key.inner, &key.outer]);
                key.chain(&scan.condition).chain([&scan.value]).for_each(|expr| self.add(plan, expr, place));
            }
            Site::Call { subject: Subject::Dictionary(dictionary), .. } => self.dictionary(plan, dictionary, place),
            Site::Call { function: RunFunction::Lookup, .. } => {
                (0..plan.dictionaries.len()).for_each(|dictionary| self.dictionary(plan, dictionary, place))
            }
            Site::Call { function: RunFunction::Property(property), .. } if property != Property::MapName => {
                refuse("ask the Transformation object")
            }
            Site::Call { function, .. } if function.acts() || function == RunFunction::Counter => {
                refuse(&format!("call {function:?}"))
            }
            _ => {}
        }
    }
}

impl Checker {
    /// Comes after all else is compiled.
    pub(in crate::engine::check) fn block_needs(&mut self) {
        for (block, scripts, dictionaries) in std::mem::take(&mut self.block_scripts) {
            let (plan, mut needs) = (&self.plan, Needs::default());
            scripts.values().for_each(|script| needs.script(plan, script, &script.place));
            dictionaries.iter().for_each(|(dictionary, place)| needs.dictionary(plan, *dictionary, place));
            let mut inputs: Vec<PortId> =
                plan.map.block_inputs(block).iter().filter_map(|port| plan.schema.port_at(port)).collect();
            needs.ports.extend(&inputs);
            needs.ports.sort_unstable();
            needs.ports.dedup();
            if matches!(plan.map.blocks[block].op, Op::MergeJoin(_) | Op::LoopJoin(_)) {
                inputs.truncate(1);
            }
            for own in
                self.plan.ports.iter_mut().filter_map(|port| port.block.as_mut()).filter(|own| own.block == block)
            {
                (own.reads, own.inputs, own.reads_variables) = (needs.ports.clone(), inputs.clone(), needs.variables);
            }
            needs.refused.into_iter().for_each(|(place, message)| self.error(place, message));
        }
        self.order_blocks();
        let plan = &mut self.plan;
        for (port, info) in plan.schema.ports.iter().enumerate().filter(|(_, info)| info.is_block) {
            for traced in info.upstream.iter().chain([&port]).filter(|port| !plan.schema.ports[**port].is_memory) {
                plan.ports[*traced].is_traced = true;
                plan.records[plan.schema.ports[*traced].records.clone()]
                    .iter_mut()
                    .for_each(|record| record.is_traced = true);
            }
        }
    }

    fn order_blocks(&mut self) {
        let plan = &self.plan;
        let (mut order, mut due): (Vec<PortId>, Vec<PortId>) =
            (Vec::new(), (0..plan.ports.len()).filter(|port| plan.ports[*port].block.is_some()).collect());
        while let Some(ready) = due.iter().position(|port| plan.reads(*port).iter().all(|read| !due.contains(read))) {
            order.push(due.remove(ready));
        }
        let cycle = |port: &PortId| {
            let needed = plan.needed_by(*port);
            let others = needed.iter().filter(|other| *other != port && plan.needed_by(**other).contains(port));
            let others = others.map(|other| plan.schema.ports[*other].name.clone()).collect();
            plan.port(*port).block().zip(needed.contains(port).then_some(others))
        };
        let cycles: Vec<_> = due.iter().filter_map(cycle).collect();
        cycles.into_iter().for_each(|(block, others)| self.cycle(block, others));
        self.plan.block_order = order;
    }
}

impl Plan {
    fn reads(&self, port: PortId) -> &[PortId] {
        self.ports[port].block.as_ref().map_or(&[], |block| &block.reads)
    }

    /// The ports that a block reads, directly or not.
    pub fn needed_by(&self, port: PortId) -> Vec<PortId> {
        let (mut found, mut done) = (self.reads(port).to_vec(), 0);
        while let Some(next) = found.get(done) {
            let new: Vec<PortId> = self.reads(*next).iter().copied().filter(|read| !found.contains(read)).collect();
            found.extend(new);
            done += 1;
        }
        found
    }

    /// Whether a block sorts, and several walks lead to it.
    pub fn sorts_for_several(&self, port: PortId) -> bool {
        let is_walked = |other: &PortId| {
            let own = &self.ports[*other];
            own.is_walked || own.is_pulled || own.is_linked
        };
        let walked = self.block_order.iter().copied().filter(is_walked);
        self.ports[port].block.as_ref().is_some_and(|block| block.sorts)
            && walked.filter(|other| *other == port || self.needed_by(*other).contains(&port)).count() > 1
    }

    /// The sources and Memory targets whose records a port's stand for.
    pub fn springs_of(&self, port: PortId) -> Vec<PortId> {
        match self.ports[port].block.as_ref().filter(|_| self.block_order.contains(&port)) {
            Some(block) => block.inputs.iter().flat_map(|input| self.springs_of(*input)).collect(),
            None => vec![port],
        }
    }

    /// Whether the text of a block's record may be asked for.
    pub fn shows_raw_records(&self) -> bool {
        let is_call =
            |site: &Site| matches!(site, Site::Call { function: RunFunction::RawRecord | RunFunction::Reject, .. });
        let mut steps = self.events.iter().flat_map(|event| event.then.iter().chain(&event.otherwise));
        let catches = |(record, own): (usize, &crate::engine::plan::RecordPlan)| {
            own.catches_errors && self.schema.port_of(record).is_block
        };
        self.sites.iter().any(is_call)
            || steps.any(|step| matches!(step, Step::Reject(_)))
            || self.records.iter().enumerate().any(catches)
    }
}
