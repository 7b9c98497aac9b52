//! Compiles target fields: once for each setting in which their record is written or aggregated.

use super::scope::fold_kind;
use super::{Checker, Setting};
use crate::engine::plan::{Feeding, FieldStep, Script, Writing, WritingId};
use crate::engine::schema::{RecordId, slot};
use crate::formats::FieldLayout;
use crate::map::{AggregateKind, Key, Map, Operation, Owner, Place};
use crate::script::{Expr, Fold, Program, Purpose};

fn fold(kind: AggregateKind) -> Fold {
    match kind {
        AggregateKind::Sum => Fold::Sum,
        AggregateKind::Count => Fold::Count,
        AggregateKind::Min => Fold::Min,
        AggregateKind::Max => Fold::Max,
        AggregateKind::Avg => Fold::Avg,
        AggregateKind::First => Fold::First,
        AggregateKind::Last => Fold::Last,
    }
}

pub(in crate::engine) fn has_rules(field: &FieldLayout) -> bool {
    field.kind.is_some()
        || field.scale.is_some()
        || field.mask.is_some()
        || field.width.is_some()
        || field.implied.is_some()
        || field.required
        || !field.on_empty.is_null()
}

impl Checker {
    /// The aggregate fields of a record, each with its fold and whether it is distinct.
    fn aggregate_fields(&self, record: RecordId) -> Vec<(usize, Fold, bool)> {
        let fields =
            self.plan.map.record(&self.plan.schema.records[record].path).into_iter().flat_map(|record| record.fields());
        fields.enumerate().filter_map(|(index, field)| Some((index, fold(field.aggregate?), field.distinct))).collect()
    }

    fn compile_field(
        &mut self,
        record: RecordId,
        field: usize,
        fold: Option<&Fold>,
        setting: Setting,
    ) -> (Place, Option<Script>) {
        let place = Place::value_of(&self.plan.schema.field_path(slot(record, field)));
        let scripted = fold.is_none().then(|| self.field_scripts(record, field, setting)).flatten();
        let script = scripted.or_else(|| self.compile(place.clone(), Purpose::Value, setting));
        let kind = match script.as_ref().map(|script| &script.program) {
            Some(Program::Expression(expr)) => self.kind(expr),
            _ => None,
        };
        self.kinds.extend(fold.map_or(kind, |fold| fold_kind(fold, kind)).map(|kind| (slot(record, field), kind)));
        (place, script)
    }

    pub(super) fn writing(&mut self, record: RecordId, setting: Setting) -> WritingId {
        let setting = Setting { to: Some(record), is_field: true, ..setting };
        if let Some(known) = self.writings.iter().position(|known| *known == setting) {
            return known;
        }
        let parent = self.plan.schema.records[record].parent.map(|parent| {
            self.writing(parent, self.own_setting(parent, Setting { operation: Operation::Insert, ..setting }))
        });
        let aggregates = self.aggregate_fields(record);
        let (mut fields, scripts) = (Vec::new(), self.record_scripts(record, setting));
        let is_amended = setting.pulls && self.amended.iter().any(|slot| slot.record as usize == record);
        for field in (0..self.plan.schema.layout(record).fields.len())
            .filter(|field| aggregates.iter().all(|(other, ..)| other != field))
        {
            let (place, script) = self.compile_field(record, field, None, setting);
            let layout = self.plan.schema.field(slot(record, field));
            let has_rules = has_rules(layout) && (layout.key || setting.operation != Operation::Delete);
            // A field that a script assigns meets its rules afterwards.
            let is_assigned = scripts.as_ref().is_some_and(|scripts| scripts.assigned.contains(&field))
                || is_amended && self.amended.contains(&slot(record, field));
            let has_rules = has_rules && !is_assigned;
            if script.is_some() || has_rules {
                let script = script.unwrap_or(Script { program: Program::Expression(Expr::NULL), place });
                fields.push(FieldStep { field, script, has_rules });
            }
        }
        let file_per = Owner::Node(self.plan.schema.port_of(record).path.clone()).at(Key::FilePer);
        let names_file = self.plan.schema.outermost_repeating(record) == Some(record);
        let file_name = names_file
            .then(|| self.compile(file_per, Purpose::Value, Setting { is_field: false, ..setting }))
            .flatten();
        self.writings.push(setting);
        self.plan.writings.push(Writing {
            record,
            operation: setting.operation,
            fields,
            captures: Vec::new(),
            late: Vec::new(),
            scripts,
            is_amended,
            parent,
            file_name,
            direct: None,
        });
        self.plan.writings.len() - 1
    }

    /// A record that a child's write opens reads its names as its own events do, if it has any.
    fn own_setting(&self, record: RecordId, otherwise: Setting) -> Setting {
        let opens = |(written, own): &&(RecordId, Setting)| {
            *written == record && own.pulls == otherwise.pulls && own.operation != Operation::Delete
        };
        let own = || self.written.iter().filter(opens).map(|(_, setting)| *setting);
        let in_port = || own().find(|own| own.port == otherwise.port);
        let of_dataset = own().find(|_| otherwise.pulls);
        of_dataset.or_else(|| own().find(|own| own.record == otherwise.record)).or_else(in_port).unwrap_or(otherwise)
    }

    pub(super) fn feeding(&mut self, record: RecordId, setting: Setting) -> usize {
        let setting = Setting { to: Some(record), ..setting };
        let values = self.aggregate_fields(record).into_iter().map(|(field, fold, distinct)| {
            let (place, script) = self.compile_field(record, field, Some(&fold), setting);
            if script.is_none() && (fold != Fold::Count || distinct) {
                self.error(place, format!("{fold:?} needs a value to aggregate"));
            }
            script
        });
        let values = values.collect();
        self.plan.feedings.push(Feeding { record, values });
        self.plan.feedings.len() - 1
    }

    /// Compiles the fields that no event reaches, so that their problems and uses are known too.
    pub(super) fn remaining_fields(&mut self, map: &Map) {
        let schema = &self.plan.schema;
        // With one source, an event will most likely stand at its first record.
        let likely = match map.sources.as_slice() {
            [_] => Setting { port: Some(0), record: schema.ports[0].top().next(), ..Setting::default() },
            [before @ .., last] if last.block().is_some() => Setting {
                port: Some(before.len()),
                record: schema.ports[before.len()].top().next(),
                ..Setting::default()
            },
            _ => Setting::default(),
        };
        let targets: Vec<RecordId> =
            (0..schema.records.len()).filter(|record| !schema.port_of(*record).is_source()).collect();
        for record in targets {
            let known = self.writings.iter().position(|setting| setting.to == Some(record));
            let info = &self.plan.schema.records[record];
            let (port, is_always_written) = (info.port, info.parent.is_none() && !info.repeats);
            let is_stateful = !info.repeats || info.parent.is_some() || !info.children.is_empty();
            let writing = known
                .unwrap_or_else(|| self.writing(record, if is_always_written { Setting::default() } else { likely }));
            if is_always_written {
                self.plan.ports[port].always.push(writing);
            }
            let aggregates = self.aggregate_fields(record);
            if !aggregates.is_empty() && self.plan.feedings.iter().all(|feeding| feeding.record != record) {
                self.feeding(record, Setting { is_field: false, group: None, ..self.writings[writing] });
            }
            let is_read_later =
                !self.plan.schema.records[record].children.is_empty() || self.plan.schema.port_of(record).is_memory;
            let plan = &mut self.plan.records[record];
            plan.is_moved = !is_read_later && plan.after_write.is_empty();
            plan.is_stateful |= is_stateful || !aggregates.is_empty();
            plan.aggregates = aggregates;
        }
    }
}
