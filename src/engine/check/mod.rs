//! Checking: resolves every name, lists the problems, and compiles the plan. It reads no file.

mod actions;
mod addresses;
mod aggregates;
mod blocks;
mod calls;
mod databases;
mod datasets;
mod dictionaries;
mod direct;
mod events;
mod gaps;
mod hooks;
mod late;
mod names;
mod policies;
mod ports;
mod scope;
mod sql;
mod walks;
mod warnings;
mod writings;

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub(super) use calls::{dictionary_named, port_subject};

use super::plan::{Plan, Script, Site};
use super::schema::{PortId, RecordId, Schema, slot};
use super::{Problem, Severity, Use};
use crate::map::{Finding, Key, Map, NodePath, Operation, Owner, Place};
use crate::script::{self, Completions, Diagnostic, Purpose, Slot};
use crate::value::Type;

/// A map, with all that is known of it before any data is read.
#[derive(Debug)]
pub struct Checked {
    /// Errors first.
    pub problems: Vec<Problem>,
    pub uses: Vec<Use>,
    pub findings: Vec<Finding>,
    pub(super) plan: Arc<Plan>,
    /// The settings in which the script at each place was compiled.
    settings: HashMap<Place, Vec<Setting>>,
    kinds: HashMap<Slot, Type>,
}

/// What decides the meaning of names in a script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Setting {
    port: Option<PortId>,
    record: Option<RecordId>,
    /// In a group event: its key.
    group: Option<usize>,
    /// The target record that is being written.
    to: Option<RecordId>,
    /// In a field that is being written, where a total takes in records that are written later.
    is_field: bool,
    /// In a dataset.
    pulls: bool,
    operation: Operation,
}

#[derive(Default)]
struct Checker {
    plan: Plan,
    problems: Vec<Problem>,
    uses: Vec<Use>,
    settings: HashMap<Place, Vec<Setting>>,
    kinds: HashMap<Slot, Type>,
    /// The setting of each of the plan's writings.
    writings: Vec<Setting>,
    /// The records that actions write, each with the setting of its event.
    written: Vec<(RecordId, Setting)>,
    /// The records whose `ProcessMasterRecord` starts their parent anew.
    leaders: Vec<RecordId>,
    /// The fields that an `after_detail_map` assigns.
    amended: Vec<Slot>,
    /// The first site of each call of `Serial`, by its place and offset.
    serials: HashMap<(Place, usize), usize>,
    block_scripts: Vec<blocks::Compiled>,
}

pub fn check(map: &Map) -> Checked {
    check_with(map, |_| ()).0
}

/// Checks a map, and compiles one more script for the place where it stands, or for no place.
pub(super) fn check_with_script(map: &Map, place: &Place, text: &str) -> (Checked, Script) {
    check_with(map, |checker| {
        let setting = checker.settings.get(place).and_then(|settings| settings.first().copied()).unwrap_or_default();
        let purpose = if matches!(place.key, Key::If | Key::When) { Purpose::Condition } else { Purpose::Value };
        checker.compile_text(place, text, purpose, Setting { is_field: false, ..setting })
    })
}

fn check_with<T>(map: &Map, more: impl FnOnce(&mut Checker) -> T) -> (Checked, T) {
    let mut map = map.clone();
    map.apply_policies();
    map.derive_blocks();
    let map = &map;
    let plan = Plan { map: map.clone(), schema: Schema::of(map), ..Plan::default() };
    let mut checker = Checker { plan, ..Checker::default() };
    checker.plan.ports.resize_with(checker.plan.schema.ports.len(), Default::default);
    checker.plan.records.resize_with(checker.plan.schema.records.len(), Default::default);
    checker.library();
    checker.policies(map);
    checker.ports(map);
    checker.blocks(map);
    checker.dictionaries(map);
    checker.events(map);
    checker.datasets();
    checker.remaining_fields(map);
    checker.idle_scripts(map);
    let extra = more(&mut checker);
    checker.late_fields();
    checker.block_needs();
    checker.passes_over_sources(map);
    checker.databases(map);
    checker.gaps(map);
    let findings = map.findings();
    checker.findings(&findings);
    checker.warnings(map);
    checker.direct_ways();
    let Checker { plan, mut problems, mut uses, settings, kinds, .. } = checker;
    // A field that several events write is compiled for each of them.
    let mut seen = HashSet::default();
    problems.retain(|problem| seen.insert((problem.place.clone(), problem.span.clone(), problem.message.clone())));
    problems.sort_by_key(|problem| problem.severity);
    let mut seen = HashSet::default();
    uses.retain(|used| seen.insert((used.place.clone(), used.span.clone(), used.subject.clone())));
    (Checked { problems, uses, findings, plan: Arc::new(plan), settings, kinds }, extra)
}

impl Checked {
    /// With its parser policies written into its fields.
    pub fn map(&self) -> &Map {
        &self.plan.map
    }

    pub fn has_errors(&self) -> bool {
        self.problems.first().is_some_and(|problem| problem.severity == Severity::Error)
    }

    /// A field's declared type, or else the one that its expression gives.
    pub fn type_of(&self, field: &NodePath) -> Option<Type> {
        let (record, index) = self.plan.schema.locate(field)?;
        scope::field_kind(&self.plan, &self.kinds, slot(record, index?))
    }

    fn settings_at(&self, place: &Place) -> &[Setting] {
        const NONE: Setting = Setting {
            port: None,
            record: None,
            group: None,
            to: None,
            is_field: false,
            pulls: false,
            operation: Operation::Insert,
        };
        // A field that has no scripts yet would read names in them as its value does.
        let of_value = || self.settings.get(&place.owner.at(Key::Value)).filter(|_| matches!(place.key, Key::Hook(_)));
        self.settings.get(place).or_else(of_value).map_or(&[NONE], Vec::as_slice)
    }

    /// The shortest script that means `node` at `place`.
    pub fn name_for(&self, place: &Place, node: &NodePath) -> String {
        names::shortest(&self.plan, self.settings_at(place), node)
    }

    /// As [`Self::name_for`], with the field's record before it.
    pub fn name_with_record(&self, place: &Place, field: &NodePath) -> String {
        names::shortest_of(&self.plan, self.settings_at(place), field, 2)
    }

    /// What may be typed at byte `cursor` of `text`, which stands at `place`.
    pub fn complete(&self, place: &Place, text: &str, cursor: usize) -> Completions {
        let setting = self.settings_at(place)[0];
        let names = |before: &[String], typed: &str| {
            let mut names = names::completions(&self.plan, setting, before, typed);
            if before.is_empty() && matches!(place.key, Key::Hook(_)) {
                let (label, detail) = ("Value".to_owned(), "What this script steers or changes".into());
                names.push(script::Completion {
                    insert: label.clone(),
                    label,
                    detail,
                    kind: script::CompletionKind::Variable,
                });
            }
            names
        };
        script::complete(text, cursor, &self.plan.library, &names)
    }
}

impl Checker {
    fn report(&mut self, severity: Severity, place: Place, span: Option<Range<usize>>, message: String) {
        self.problems.push(Problem { severity, place, span, message });
    }

    fn error(&mut self, place: Place, message: impl Into<String>) {
        self.report(Severity::Error, place, None, message.into());
    }

    fn warn(&mut self, place: Place, message: impl Into<String>) {
        self.report(Severity::Warning, place, None, message.into());
    }

    fn diagnose(&mut self, place: &Place, diagnostics: Vec<Diagnostic>) {
        for Diagnostic { span, message, is_warning } in diagnostics {
            self.report(
                if is_warning { Severity::Warning } else { Severity::Error },
                place.clone(),
                Some(span),
                message,
            );
        }
    }

    fn note_setting(&mut self, place: &Place, setting: Setting) {
        let settings = self.settings.entry(place.clone()).or_default();
        if !settings.contains(&setting) {
            settings.push(setting);
        }
    }

    fn library(&mut self) {
        let (place, text) = (Owner::Map.at(Key::Script), self.plan.map.script.clone());
        let (library, diagnostics) =
            script::compile_library(&text, &mut scope::Scope::new(self, &place, Setting::default()));
        self.plan.library = library.into();
        self.diagnose(&place, diagnostics);
    }

    fn compile_text(&mut self, place: &Place, text: &str, purpose: Purpose, setting: Setting) -> Script {
        self.note_setting(place, setting);
        // The scope needs the checker, and with it the plan, while the compiler reads the library.
        let library = Arc::clone(&self.plan.library);
        let (program, diagnostics) =
            script::compile(text, purpose, &library, &mut scope::Scope::new(self, place, setting));
        self.diagnose(place, diagnostics);
        Script { program, place: place.clone() }
    }

    /// Compiles the script at `place`, unless there is none.
    fn compile(&mut self, place: Place, purpose: Purpose, setting: Setting) -> Option<Script> {
        self.note_setting(&place, setting);
        let text = self.plan.map.text(&place).filter(|text| !text.trim().is_empty())?.to_owned();
        Some(self.compile_text(&place, &text, purpose, setting))
    }

    fn compile_required(&mut self, place: Place, purpose: Purpose, setting: Setting) -> Option<Script> {
        let script = self.compile(place.clone(), purpose, setting);
        if script.is_none() {
            self.error(place, "an expression is needed");
        }
        script
    }

    fn add_site(&mut self, site: Site, arguments: Vec<script::Expr>) -> script::Expr {
        self.plan.sites.push(site);
        script::Expr::Site(self.plan.sites.len() - 1, arguments)
    }
}
