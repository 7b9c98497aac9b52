//! Finds what a run can do by a short way: group keys that are fields as they stand, and writes that nothing observes.

use super::Checker;
use super::writings::has_rules;
use crate::engine::plan::{Direct, EventId, EventPlan, Plan, Site, Step, Subject, Writing};
use crate::engine::schema::RecordId;
use crate::script::{Expr, Program};

/// Whether a script only reads variables, dictionaries that cannot change, and the fields of `source` and above.
fn is_without_effects(plan: &Plan, source: RecordId, program: &Program) -> bool {
    let is_harmless = |expr: &Expr| match expr {
        Expr::Input(slot) => plan.schema.contains(slot.record as usize, source),
        Expr::Site(site, _) => match plan.sites[*site] {
            Site::Call { subject: Subject::Dictionary(dictionary), .. } => {
                let source = &plan.dictionaries[dictionary].source;
                source.as_ref().is_none_or(|(record, ..)| !plan.schema.port_of(*record).is_memory)
            }
            _ => false,
        },
        Expr::Call(function, ..) => !function.is_volatile,
        Expr::Invoke(function, _) => plan.library.is_self_contained(*function),
        _ => true,
    };
    !program.assigns_global() && program.walk().all(is_harmless)
}

fn direct(plan: &Plan, writing: &Writing, source: RecordId) -> Option<Direct> {
    let (record, layout) = (writing.record, plan.schema.layout(writing.record));
    let (info, own, port) = (&plan.schema.records[record], &plan.records[record], plan.schema.port_of(record));
    let is_followed =
        [&own.before_write, &own.after_write, &own.feeds, &own.restarts].iter().any(|all| !all.is_empty());
    let is_plain = !is_followed
        && !port.is_memory
        && plan.port(info.port).format.capabilities().has_file
        && plan.amendment_of(info.port).is_none()
        && writing.captures.is_empty()
        && writing.scripts.is_none()
        && writing.file_name.is_none()
        && writing.fields.iter().all(|step| is_without_effects(plan, source, &step.script.program));
    is_plain.then_some(())?;
    let (mut copies, mut computed) = (Vec::new(), Vec::new());
    for step in &writing.fields {
        match step.script.field_of(source) {
            Some(field) => copies.push((field, step.field)),
            None => computed.push((step.script.program.clone(), step.field)),
        }
    }
    let aggregates = own.aggregates.iter().map(|(field, ..)| *field).filter(|field| has_rules(&layout.fields[*field]));
    Some(Direct {
        port: info.port,
        local: (record - port.records.start) as u32,
        width: plan.width(record),
        parent: info.parent,
        repeats: info.repeats,
        has_children: !info.children.is_empty(),
        has_aggregates: !own.aggregates.is_empty(),
        source,
        copies,
        computed,
        ruled: writing.fields.iter().filter(|step| step.has_rules).map(|step| step.field).chain(aggregates).collect(),
    })
}

fn usual_event(plan: &Plan, record: RecordId) -> Option<EventId> {
    let own = &plan.records[record];
    let [event] = own.started[..] else { return None };
    let EventPlan { condition, then, .. } = &plan.events[event];
    let is_alone = own.ended.is_empty() && own.monitors.is_empty() && !own.has_children && !own.checks_required;
    let is_plain = match then[..] {
        [Step::Output { writing, preserve: false, count: None }] => plan.writings[writing]
            .direct
            .as_ref()
            .is_some_and(|direct| direct.source == record && !direct.has_children && !direct.has_aggregates),
        [Step::Aggregate(_)] => true,
        _ => false,
    };
    let has_plain_keys = own.groups.iter().all(|key| plan.groups[*key].fields.is_some());
    let has_plain_condition = condition.iter().all(|condition| is_without_effects(plan, record, &condition.program));
    (is_alone && is_plain && has_plain_keys && has_plain_condition && !own.is_traced).then_some(event)
}

impl Checker {
    pub(super) fn direct_ways(&mut self) {
        let plan = &mut self.plan;
        for (own, info) in plan.records.iter_mut().zip(&plan.schema.records) {
            (own.is_top, own.has_children) = (info.parent.is_none(), !info.children.is_empty());
        }
        for key in &mut plan.groups {
            key.fields = key.parts.iter().map(|part| part.field_of(key.record)).collect();
        }
        let mut is_observed = vec![false; plan.records.len()];
        for site in &plan.sites {
            if let Site::Output(slot) | Site::Assign(slot) = site {
                is_observed[slot.record as usize] = true;
            }
        }
        for (id, setting) in self.writings.iter().enumerate() {
            let source = setting.record.filter(|_| !is_observed[plan.writings[id].record]);
            plan.writings[id].direct = source.and_then(|source| direct(plan, &plan.writings[id], source));
        }
        for record in 0..plan.records.len() {
            plan.records[record].usual = usual_event(plan, record);
        }
    }
}
