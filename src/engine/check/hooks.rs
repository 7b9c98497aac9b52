//! Compiles the scripts that run around a target record's or field's mapping.

use super::scope::Scope;
use super::{Checker, Setting};
use crate::engine::Severity;
use crate::engine::dataset::{FieldScripts, RecordScripts};
use crate::engine::plan::{Script, Site};
use crate::engine::schema::{RecordId, slot};
use crate::map::{Hook, Key, Map, Owner};
use crate::script::{Expr, Name, Program, Purpose, RunFunction, Slot};

impl Checker {
    pub(super) fn hook_text(&self, record: RecordId, hook: Hook) -> &str {
        self.plan.map.text(&self.place_of(record, Key::Hook(hook))).unwrap_or_default().trim()
    }

    pub(super) fn dataset_scripts(&mut self, record: RecordId, setting: Setting) -> [Option<Script>; 3] {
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

    pub(super) fn assigned_by(&self, script: &Option<Script>) -> Vec<usize> {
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
        let path = self.plan.schema.field_path(slot(record, field));
        self.plan.map.field(&path).filter(|own| !own.before_map.is_empty() || !own.after_map.is_empty())?;
        let owner = Owner::Node(path);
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
