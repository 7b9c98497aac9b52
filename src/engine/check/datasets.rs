//! Compiles datasets, and the scripts that run around a target record's or field's mapping.

use super::scope::Scope;
use super::{Checker, Setting};
use crate::engine::Severity;
use crate::engine::dataset::{Dataset, DatasetId, FieldScripts, RecordScripts};
use crate::engine::plan::{Script, Site};
use crate::engine::schema::{RecordId, slot};
use crate::map::{Hook, Key, Map, Owner, Place, Side};
use crate::script::{Expr, Name, Program, Purpose, RunFunction, Slot};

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
    fn place_of(&self, record: RecordId, key: Key) -> Place {
        Owner::Node(self.plan.schema.records[record].path.clone()).at(key)
    }

    fn hook_text(&self, record: RecordId, hook: Hook) -> &str {
        self.plan.map.text(&self.place_of(record, Key::Hook(hook))).unwrap_or_default().trim()
    }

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

    fn dataset_scripts(&mut self, record: RecordId, setting: Setting) -> [Option<Script>; 3] {
        [Hook::OnStartMap, Hook::AfterDetailMap, Hook::OnEndMap]
            .map(|hook| self.compile(self.place_of(record, Key::Hook(hook)), Purpose::Effect, setting))
    }

    /// Compiles the dataset scripts of records that are no datasets, so that their problems and uses are known too.
    pub(super) fn idle_scripts(&mut self, map: &Map) {
        let first = self.plan.schema.ports.get(map.sources.len()).map_or(usize::MAX, |port| port.records.start);
        for record in first..self.plan.records.len() {
            if self.plan.datasets.iter().all(|dataset| dataset.record != record) {
                let setting = self.writings.iter().find(|own| own.to == Some(record)).copied().unwrap_or_default();
                for script in self.dataset_scripts(record, Setting { is_field: false, ..setting }).into_iter().flatten()
                {
                    self.warn(
                        script.place,
                        "this runs only where LinkedData fills the record, and not when an event writes it",
                    );
                }
            }
        }
    }

    fn assigned_by(&self, script: &Option<Script>) -> Vec<usize> {
        let assigned = |expr: &Expr| match expr {
            Expr::Site(site, _) if let Site::Assign(slot) = self.plan.sites[*site] => Some(slot.field as usize),
            _ => None,
        };
        let mut fields: Vec<_> = script.iter().flat_map(|script| script.program.walk()).filter_map(assigned).collect();
        fields.sort_unstable();
        fields.dedup();
        fields
    }

    /// Whether a record's `after_map` or `after_detail_map` assigns a field.
    pub(super) fn is_assigned(&self, field: Slot) -> bool {
        self.plan.sites.iter().any(|site| matches!(site, Site::Assign(slot) if *slot == field))
    }

    /// `None` where a write has no more to do than its fields.
    pub(super) fn record_scripts(&mut self, record: RecordId, setting: Setting) -> Option<Box<RecordScripts>> {
        let [before, after] = Hook::OF_FIELD.map(|hook| {
            self.compile(
                self.place_of(record, Key::Hook(hook)),
                Purpose::Effect,
                Setting { is_field: false, ..setting },
            )
        });
        let may_be_skipped =
            self.plan.schema.lineage(record).any(|above| !self.hook_text(above, Hook::BeforeMap).is_empty());
        let assigned = self.assigned_by(&after);
        (may_be_skipped || after.is_some()).then(|| RecordScripts { before, after, assigned }.into())
    }

    /// The script of a field that has a `before_map` or an `after_map`, which runs all three.
    pub(super) fn field_scripts(&mut self, record: RecordId, field: usize, setting: Setting) -> Option<Script> {
        let owner = Owner::Node(self.plan.schema.field_path(slot(record, field)));
        let own = Setting { is_field: false, ..setting };
        let [before, after] = Hook::OF_FIELD.map(|hook| self.compile(owner.at(Key::Hook(hook)), Purpose::Effect, own));
        if before.is_none() && after.is_none() {
            return None;
        }
        let (place, totals) = (owner.at(Key::Value), self.plan.totals.len());
        let value = self.compile(place.clone(), Purpose::Value, own);
        let port = |record: RecordId| self.plan.schema.records[record].port;
        if setting.is_field && self.plan.totals[totals..].iter().any(|total| port(total.record) == port(record)) {
            let message = "this total is complete only after later records are written, too late for the field's \
                           before_map and after_map; assign the field in its record's after_detail_map instead";
            self.error(place.clone(), message);
        }
        self.plan.field_scripts.push(FieldScripts { before, value, after });
        let site = self.add_site(Site::FieldScripts(self.plan.field_scripts.len() - 1), Vec::new());
        Some(Script { program: Program::Expression(site), place })
    }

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
}

impl Scope<'_> {
    /// The record and the hook whose script this is.
    fn hook(&self) -> Option<(RecordId, Hook)> {
        let (Owner::Node(path), Key::Hook(hook)) = (&self.place.owner, self.place.key) else { return None };
        self.checker.plan.schema.locate(path).filter(|(_, field)| field.is_none()).map(|(record, _)| (record, hook))
    }

    /// Whether `word` is the variable `Value` here. In a field's `value`, a source field or a variable comes first.
    pub(super) fn means_value(&self, word: &str) -> bool {
        let is_field = || crate::script::Scope::is_source_field(self, word);
        let has_hook = |hook| {
            self.checker
                .plan
                .map
                .text(&self.place.owner.at(Key::Hook(hook)))
                .is_some_and(|text| !text.trim().is_empty())
        };
        word.eq_ignore_ascii_case("Value")
            && match self.place.key {
                Key::Hook(_) => word == "Value" || !is_field(),
                Key::Value => {
                    let mut globals = self.checker.plan.library.globals.iter();
                    Hook::OF_FIELD.into_iter().any(has_hook)
                        && !is_field()
                        && !globals.any(|own| own.eq_ignore_ascii_case(word))
                }
                _ => false,
            }
    }

    /// A field's `value` that names `Value`, with no script to set it, most likely means a field that is gone.
    pub(super) fn unset_value(&mut self, name: &Name<'_>) -> Option<Expr> {
        let is_value = matches!(name.segments, [only] if only.name == "Value" && !only.is_bracketed);
        (is_value && self.place.key == Key::Value && self.setting.to.is_some()).then(|| {
            let message = "`Value` is Null here, since the field has no before_map".into();
            self.checker.report(Severity::Warning, self.place.clone(), Some(name.span.clone()), message);
            Expr::NULL
        })
    }

    /// `None` where `field = value` compares.
    pub(super) fn bind_assignment(&mut self, field: &Expr, value: Expr) -> Option<Result<Expr, String>> {
        let Expr::Site(site, _) = field else { return None };
        let Site::Output(slot) = self.checker.plan.sites[*site] else { return None };
        let name = &self.checker.plan.schema.layout(slot.record as usize).name;
        Some(match self.hook() {
            Some((record, Hook::AfterMap | Hook::AfterDetailMap)) if record == slot.record as usize => {
                Ok(self.checker.add_site(Site::Assign(slot), vec![value]))
            }
            _ => Err(format!(
                "only the after_map and after_detail_map of {name} can assign its fields; use a variable here"
            )),
        })
    }

    /// Refuses `EndDataset` and `ProcessMasterRecord` where they have no loop to leave.
    pub(super) fn check_steering(&self, function: RunFunction) -> Result<(), String> {
        let name = function.entry().map_or("", |entry| entry.name);
        let Some((record, Hook::BeforeMap)) = self.hook() else {
            return Err(format!("{name} belongs in a record's before_map"));
        };
        if !self.setting.pulls {
            Err(format!("{name} needs a record that LinkedData fills, and no event writes"))
        } else if function == RunFunction::ProcessMasterRecord && !self.checker.leaders.contains(&record) {
            Err(format!(
                "{name} needs a linked record, under a parent that repeats and is not linked; one child can call it"
            ))
        } else {
            Ok(())
        }
    }
}
