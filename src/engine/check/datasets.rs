//! Compiles datasets: the target records that pull their source's.

use super::{Checker, Setting};
use crate::engine::dataset::{Dataset, DatasetId};
use crate::engine::schema::{RecordId, slot};
use crate::map::{Hook, Key, Side};
use crate::script::RunFunction;

/// A dataset before it is compiled.
struct Draft {
    record: RecordId,
    link: Option<RecordId>,
    setting: Setting,
    /// The child that calls `ProcessMasterRecord`.
    leader: Option<usize>,
    children: Vec<Self>,
}

impl Checker {
    fn link_of(&mut self, record: RecordId) -> Option<RecordId> {
        let place = self.place_of(record, Key::Linked);
        let path = self.address(place.clone())?;
        match self.plan.schema.locate(&path) {
            Some((link, None)) if path.side == Side::Source => Some(link),
            _ => {
                self.error(place, format!("`{}` is not a source record", self.plan.map.address(&path)));
                None
            }
        }
    }

    fn has_link_within(&self, record: RecordId) -> bool {
        let (map, records) = (&self.plan.map, &self.plan.schema.records);
        let mut within = records[record..records[record].end].iter().filter_map(|info| map.record(&info.path));
        within.any(|own| !own.linked.is_empty())
    }

    /// It follows the events, whose writes it must know of.
    pub(super) fn datasets(&mut self) {
        for port in self.plan.map.sources.len()..self.plan.ports.len() {
            let top: Vec<_> = self.plan.schema.ports[port].top().collect();
            if top.iter().any(|record| self.has_link_within(*record)) {
                let mut drafts = self.drafts(&top);
                drafts.iter_mut().for_each(|draft| self.settle(draft, Setting { pulls: true, ..Setting::default() }));
                self.plan.ports[port].datasets = drafts.iter().map(|draft| self.dataset(draft)).collect();
            }
        }
    }

    fn drafts(&mut self, records: &[RecordId]) -> Vec<Draft> {
        let mut drafts = Vec::new();
        for &record in records {
            // What events write and nothing links is left to them.
            if self.has_writer(record) && !self.has_link_within(record) {
                continue;
            }
            if self.has_writer(record) && self.plan.schema.records[record].repeats {
                let message = "an event writes this record or one beneath it, and LinkedData then writes it again";
                self.warn(self.place_of(record, Key::Linked), message);
            }
            let (link, children) = (self.link_of(record), self.plan.schema.records[record].children.clone());
            let children = self.drafts(&children);
            let can_be_master = link.is_none() && self.plan.schema.records[record].repeats;
            let leads = |child: &Draft| {
                let name = RunFunction::ProcessMasterRecord.entry().map_or("", |entry| entry.name);
                (child.link.is_some() || child.leader.is_some())
                    && crate::script::has_word(self.hook_text(child.record, Hook::BeforeMap), name)
            };
            let leader = children.iter().position(leads).filter(|_| can_be_master);
            drafts.push(Draft { record, link, setting: Setting::default(), leader, children });
        }
        drafts
    }

    fn settle(&mut self, draft: &mut Draft, outer: Setting) {
        let mut lowest = &*draft;
        while let Some(leader) = lowest.leader {
            lowest = &lowest.children[leader];
        }
        let at =
            |link: RecordId| Setting { port: Some(self.plan.schema.records[link].port), record: Some(link), ..outer };
        let setting = Setting { to: Some(draft.record), ..lowest.link.map_or(outer, at) };
        draft.setting = setting;
        self.written.push((draft.record, setting));
        self.leaders.extend(draft.leader.map(|leader| draft.children[leader].record));
        draft.children.iter_mut().for_each(|child| self.settle(child, setting));
    }

    fn dataset(&mut self, draft: &Draft) -> DatasetId {
        let Draft { record, setting, link, .. } = *draft;
        let [on_start, after_detail, on_end] = self.dataset_scripts(record, setting);
        let amended = self.assigned_by(&after_detail);
        self.amended.extend(amended.iter().map(|field| slot(record, *field)));
        let writing = self.writing(record, setting);
        let children: Vec<_> = draft.children.iter().map(|child| self.dataset(child)).collect();
        let (id, leader) = (self.plan.datasets.len(), draft.leader.map(|leader| &self.plan.datasets[children[leader]]));
        let levels = std::iter::once(id).chain(leader.into_iter().flat_map(|leader| leader.levels.clone())).collect();
        let link = leader.map_or(link, |leader| leader.link);
        self.plan.datasets.push(Dataset {
            record,
            writing,
            on_start,
            after_detail,
            on_end,
            amended,
            children,
            link,
            levels,
        });
        id
    }
}
