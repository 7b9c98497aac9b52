//! Settles which record an error rejects, and how often a run goes through each source.

use foldhash::HashSet;

use super::Checker;
use crate::engine::Subject;
use crate::engine::dataset::DatasetId;
use crate::engine::schema::{PortId, RecordId};
use crate::map::{Key, Map, Side};

impl Checker {
    /// Settles error handling, and then how often a run goes through each linked port.
    pub(super) fn passes_over_sources(&mut self, map: &Map) {
        let has_events: Vec<bool> = self.plan.ports.iter().map(|port| port.is_walked).collect();
        self.error_handling(map);
        let mut visits = vec![0; self.plan.records.len()];
        self.plan.ports.iter().flat_map(|port| &port.datasets).for_each(|id| self.add_visits(*id, None, &mut visits));
        let plan = &mut self.plan;
        for (port, (own, info)) in plan.ports.iter_mut().zip(&plan.schema.ports).enumerate() {
            let (records, visits) = (&mut plan.records[info.records.clone()], &visits[info.records.clone()]);
            if visits.iter().all(|visits| *visits == 0) {
                continue;
            }
            // The datasets report every bad record themselves, so no walk has to.
            let reports_all = records.iter().zip(visits).all(|(record, visits)| !record.catches_errors || *visits > 0);
            own.is_walked &= has_events[port] || own.is_traced || !reports_all;
            own.is_linked = true;
            own.is_traced |= own.is_walked || own.is_pulled || visits.iter().any(|visits| *visits > 1);
            records.iter_mut().for_each(|record| record.is_traced = own.is_traced);
        }
    }

    /// Counts how often a dataset comes to each instance of each source record: never, once, or more.
    /// `open` is the link of the nearest linked dataset above.
    fn add_visits(&self, id: DatasetId, open: Option<RecordId>, visits: &mut [u8]) {
        let (dataset, schema) = (&self.plan.datasets[id], &self.plan.schema);
        if let Some(link) = dataset.link {
            let is_beneath = open.is_none_or(|open| open != link && schema.contains(open, link));
            for record in schema.lineage(link).take_while(|record| !is_beneath || Some(*record) != open) {
                visits[record] = visits[record].saturating_add(if is_beneath { 1 } else { 2 });
            }
        }
        let levels = dataset.levels.iter().flat_map(|level| &self.plan.datasets[*level].children);
        for child in levels.filter(|child| !dataset.levels.contains(child)) {
            self.add_visits(*child, dataset.link.or(open), visits);
        }
    }

    /// Settles which record an error rejects, and which ports a run walks for their errors alone.
    fn error_handling(&mut self, map: &Map) {
        let plan = &mut self.plan;
        let schema = &plan.schema;
        for (record, info) in schema.records.iter().enumerate() {
            let has_file =
                |port: PortId| map.port(&schema.ports[port].path).is_some_and(|port| !port.rejects.is_empty());
            let has_rejects = plan.springs_of(info.port).into_iter().all(has_file);
            let outermost = schema.outermost_repeating(record);
            let by_map = outermost.filter(|_| has_rejects || !plan.moments.error_found.is_empty());
            let victim = schema.lineage(record).find(|above| !plan.records[*above].error_found.is_empty()).or(by_map);
            let own = &mut plan.records[record];
            own.victim = victim;
            own.is_outermost_repeating = outermost == Some(record);
            own.is_root = info.parent.is_none_or(|parent| schema.layout(parent).is_envelope);
            own.checks_required =
                own.is_outermost_repeating && (record + 1..info.end).any(|below| schema.layout(below).required);
            if let Some(victim) = victim {
                plan.records[victim].catches_errors = true;
            }
        }
        // Dictionaries and aggregates pass over a bad record only because a walk rejects and reports it.
        let looked_at = self.uses.iter().filter_map(|used| match &used.subject {
            Subject::Node(path) if path.side == Side::Source && !path.is_port() && used.place.key != Key::At => {
                Some(path.port)
            }
            _ => None,
        });
        let read_by_blocks =
            schema.ports.iter().flat_map(|port| &port.upstream).filter(|port| schema.ports[**port].is_source());
        for source in looked_at.chain(read_by_blocks.copied()).collect::<HashSet<PortId>>() {
            if plan.ports[source].block.as_ref().is_some_and(|block| !block.can_fault) {
                continue;
            }
            let handles_errors =
                plan.records[schema.ports[source].records.clone()].iter().any(|record| record.victim.is_some());
            plan.ports[source].is_walked |= handles_errors && !plan.ports[source].is_pulled;
        }
    }
}
