//! What a map still owes its schemas: required items that nothing fills, and items that await repair. And what it
//! owes the map that it was imported from.

use foldhash::HashSet;

use super::{Checked, Checker, check};
use crate::engine::{Problem, Severity, Subject};
use crate::map::{Fallback, Finding, FindingKind, Item, Key, Map, Node, Owner};

const UNMAPPED: &str = "this field is required, and has no value yet";
const UNWRITTEN: &str = "this record is required, and no event writes it";

impl Checker {
    pub(super) fn gaps(&mut self, map: &Map) {
        let mut errors = Vec::new();
        for (path, node) in map.all_ports().flat_map(|(port, _)| map.descendants(&port)) {
            let repair = match node {
                Node::Field(field) => &field.repair,
                Node::Record(record) => &record.repair,
                Node::Port(_) => continue,
            };
            if !repair.is_empty() {
                errors.push((path, format!("{repair}; point it at another item, keep it or delete it")));
            }
        }
        // Script elsewhere may assign a field.
        let named: HashSet<_> = self.uses.iter().map(|used| &used.subject).collect();
        let (schema, mut due) = (&self.plan.schema, HashSet::default());
        for (id, info) in schema.records.iter().enumerate().filter(|(id, _)| !schema.port_of(*id).is_source()) {
            let Some(record) = map.record(&info.path) else { continue };
            if !self.is_written(id) {
                if !record.required || info.parent.is_none_or(|parent| !due.contains(&parent)) {
                    continue;
                }
                errors.push((info.path.clone(), UNWRITTEN.into()));
            }
            due.insert(id);
            for (index, item) in record.items.iter().enumerate() {
                if let Item::Field(field) = item
                    && field.required
                    && !field.has_script()
                    && field.aggregate.is_none()
                    && !matches!(field.on_empty, Fallback::Value(_))
                    && !named.contains(&Subject::Node(info.path.child(index)))
                {
                    errors.push((info.path.child(index), UNMAPPED.into()));
                }
            }
        }
        errors.into_iter().for_each(|(path, message)| self.error(Owner::Node(path).at(Key::Whole), message));
    }

    pub(super) fn findings(&mut self, findings: &[Finding]) {
        for finding in findings {
            let severity = match finding.kind {
                FindingKind::ToDo => Severity::Error,
                FindingKind::LeftOut => Severity::Warning,
                FindingKind::Needed | FindingKind::Differs => continue,
            };
            let message = format!(
                "{}{}; when that is settled, tick it under Findings or delete its line from the note",
                finding.kind.prefix(),
                finding.text
            );
            self.report(severity, finding.owner.at(Key::Whole), None, message);
        }
    }
}

impl Problem {
    /// Whether it repeats what an import has left to do.
    pub fn is_finding(&self) -> bool {
        self.message.starts_with(FindingKind::ToDo.prefix())
    }

    /// Whether it says only that a required item is not filled yet, or that an import is not finished.
    pub fn is_gap(&self) -> bool {
        [UNMAPPED, UNWRITTEN].contains(&self.message.as_str()) || self.is_finding()
    }
}

impl Checked {
    /// The first error that leaves nothing to preview.
    pub fn obstacle(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.severity == Severity::Error && !problem.is_gap())
    }

    /// The map with its unfilled items made optional, so that a preview can show it while it is half built.
    pub(in crate::engine) fn without_gaps(&self) -> Option<Self> {
        if !self.has_errors() || self.obstacle().is_some() {
            return None;
        }
        let mut map = self.map().clone();
        self.findings.iter().for_each(|finding| map.settle(finding));
        for problem in self.problems.iter().filter(|problem| problem.is_gap()) {
            match if let Owner::Node(path) = &problem.place.owner { map.item_mut(path) } else { None } {
                Some(Item::Field(field)) => field.required = false,
                Some(Item::Record(record)) => record.required = false,
                None => {}
            }
        }
        Some(check(&map))
    }
}
