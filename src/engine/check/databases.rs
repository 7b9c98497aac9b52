//! Checks database ports, and compiles their tables.

use std::path::Path;

use super::Checker;
use super::scope::field_kind;
use crate::engine::database::TablePlan;
use crate::engine::plan::Site;
use crate::engine::schema::{PortId, RecordId, slot};
use crate::engine::{Severity, Spelling, Subject, setup};
use crate::formats::database::{Address, TableDesign, mentions};
use crate::map::{Action, Database, Key, Map, On, Operation, Owner, PASSWORD_PARAMETER, Record, Side, password_in};

impl Checker {
    /// It follows the late fields, which it must know of.
    pub(super) fn databases(&mut self, map: &Map) {
        for (port, (path, settings)) in map.all_ports().enumerate().filter(|(_, (_, port))| port.block().is_none()) {
            let database = settings.format.database();
            database.into_iter().for_each(|database| self.url(map, &Owner::Node(path.clone()), database));
            for record in self.plan.schema.ports[port].records.clone() {
                let Some(own) = map.record(&self.plan.schema.records[record].path) else { continue };
                self.database_keys(record, own, database.is_some(), path.side);
                match (database, path.side) {
                    (Some(_), Side::Source) => self.query(record, own),
                    (Some(_), Side::Target) => self.table(map, record, own),
                    (None, _) => {}
                }
            }
            if database.is_some() {
                self.waiting_rows(map, port);
            }
        }
    }

    fn url(&mut self, map: &Map, owner: &Owner, database: &Database) {
        let (place, url) = (owner.at(Key::Url), &database.url);
        let holds_password = |name: &str, value: &str| {
            (database.password_parameter() == Some(name) && !value.is_empty()) || password_in(value).is_some()
        };
        let mut is_spelled_out = password_in(url).is_some() && database.password_parameter().is_none();
        let spans: Vec<_> = setup::parameters_in(url).collect();
        for span in &spans {
            let name = &url[span.clone()];
            is_spelled_out |= map.parameters.get(name).is_some_and(|value| holds_password(name, value));
            self.note_use(&place, span.clone(), span.clone(), Spelling::Plain, Subject::Parameter(name.into()));
        }
        // No problem here has a span, since that would have the URL shown.
        if is_spelled_out {
            let message = format!(
                "the map holds a password, which saving leaves out; write $({PASSWORD_PARAMETER}) in its place, and \
                 give it in the environment or with --set"
            );
            self.warn(place.clone(), message);
        }
        if spans.is_empty()
            && let Err(message) = Address::parse(url, Path::new(""))
        {
            self.error(place, message);
        }
    }

    fn database_keys(&mut self, record: RecordId, own: &Record, is_database: bool, side: Side) {
        if !own.query.trim().is_empty() && (!is_database || side == Side::Target) {
            self.error(self.place_of(record, Key::Query), "`query` belongs in a database source");
        }
        for (index, field) in own.fields().enumerate().filter(|(_, field)| field.generated) {
            let place = Owner::Node(self.plan.schema.field_path(slot(record, index))).at(Key::Whole);
            if !is_database || side == Side::Source {
                self.error(place, "`generated` belongs in a database target");
            } else if field.required && !is_set(field) {
                self.error(place, "a `generated` field has no value before its write, so it cannot be `required`");
            }
        }
    }

    /// A record with no fields only holds others, and has no table.
    fn table(&mut self, map: &Map, record: RecordId, own: &Record) {
        let layout = self.plan.schema.layout(record);
        if layout.fields.is_empty() {
            return;
        }
        let kind = |field| field_kind(&self.plan, &self.kinds, slot(record, field));
        let design = TableDesign {
            path: layout.path.clone(),
            fields: layout.fields.clone(),
            kinds: (0..layout.fields.len()).map(kind).collect(),
            is_set: own
                .fields()
                .enumerate()
                .map(|(at, field)| is_set(field) || self.is_assigned(slot(record, at)))
                .collect(),
        };
        let reads_generated = self.plan.sites.iter().any(|site| {
            matches!(site, Site::Output(slot) if slot.record as usize == record && self.plan.schema.field(*slot).generated)
        });
        let name = layout.path.rsplit('.').next().unwrap_or_default();
        let is_reshaped = commands(map).any(|(_, _, text)| {
            mentions(text, name) && ["CREATE", "ALTER", "DROP"].iter().any(|word| mentions(text, word))
        });
        self.plan.records[record].is_stateful |= reads_generated;
        self.plan.records[record].table = Some(TablePlan { design, reads_generated, is_reshaped });
    }

    /// The rows of a target with a late field are sent only when that is complete.
    fn waiting_rows(&mut self, map: &Map, port: PortId) {
        let plan = &self.plan;
        let mut writings = plan.writings.iter().filter(|writing| plan.schema.records[writing.record].port == port);
        let late = writings.find_map(|writing| writing.late.first()).map(|step| &step.script);
        let Some(place) = late.or(plan.amendment_of(port)).map(|script| script.place.clone()) else {
            return;
        };
        let records = &plan.records[plan.schema.ports[port].records.clone()];
        let shares_url =
            |name: &str| map.targets.iter().any(|own| own.name == name && own.format == plan.port(port).format);
        let (severity, consequence) =
            if records.iter().any(|record| record.table.as_ref().is_some_and(|table| table.reads_generated)) {
                (Severity::Error, "a generated field cannot be read")
            } else if commands(map).any(|(on, target, _)| *on != On::TransformationStarted && shares_url(target)) {
                (Severity::Error, "a command would not find them")
            } else if plan.records.iter().any(|record| record.catches_errors) {
                (Severity::Warning, "one that the database refuses fails the run")
            } else {
                return;
            };
        let cause =
            if late.is_some() { "total takes in records that are written later" } else { "script assigns a field" };
        let message = format!(
            "this {cause}, so the target's rows wait for it, and {consequence}; total the source's records in the \
             field's value instead"
        );
        self.report(severity, place, None, message);
    }

    /// Checks that a record can find the rows that an Update, Delete or Upsert works on.
    pub(super) fn finding_rows(&mut self, owner: &Owner, record: RecordId, operation: Operation) {
        let info = &self.plan.schema.records[record];
        let fields = self.plan.map.record(&info.path).into_iter().flat_map(Record::fields);
        let keys: Vec<_> = fields.filter(|field| field.key).collect();
        let lack = match keys.iter().find(|field| !is_set(field)) {
            Some(field) => format!("`{}` has no value", field.name),
            None if keys.is_empty() => format!("{} has none", info.address),
            None => return,
        };
        self.error(owner.at(Key::Whole), format!("{operation:?} finds rows by the `key` fields, and {lack}"));
    }
}

fn is_set(field: &crate::map::Field) -> bool {
    field.has_script() || field.aggregate.is_some() || !field.on_empty.is_null()
}

/// Each command's moment, target and text.
fn commands(map: &Map) -> impl Iterator<Item = (&On, &str, &str)> {
    map.events.iter().flat_map(|event| {
        event.then.iter().chain(&event.otherwise).filter_map(|action| match action {
            Action::ExecuteCommand { target, command, .. } => Some((&event.on, target.as_str(), command.as_str())),
            _ => None,
        })
    })
}
