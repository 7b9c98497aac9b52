//! Checks ports, their records and fields, and dictionaries.

use foldhash::HashSet;

use super::{Checker, Setting};
use crate::engine::plan::DictionaryPlan;
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Severity, Spelling, Subject, setup};
use crate::formats;
use crate::map::{Fallback, Field, Hook, Key, Map, Mode, Node, NodePath, Owner, Port, Side};
use crate::script::{Expr, Purpose, Variable};
use crate::value::mask::{Mask, MaskKind};
use crate::value::{Type, Value, number};

impl Checker {
    pub(super) fn ports(&mut self, map: &Map) {
        for (port, (path, settings)) in map.all_ports().enumerate().filter(|(_, (_, port))| port.block().is_none()) {
            let owner = Owner::Node(path.clone());
            if self.plan.schema.port_named(&settings.name) != Some(port) {
                self.error(owner.at(Key::Name), format!("another port is named `{}`", settings.name));
            }
            self.port(port, &owner, settings, path.side);
            for (items, message) in formats::problems(settings, path.side) {
                let key = if items.is_empty() { Key::Format } else { Key::Whole };
                self.error(Owner::Node(NodePath { items, ..path }).at(key), message);
            }
            for (path, node) in map.descendants(&path) {
                self.node(&path, node);
            }
        }
        (0..self.plan.records.len()).for_each(|record| self.when(record));
    }

    fn refuse_keys(&mut self, owner: &Owner, side: Side, keys: &[(&str, bool, Side)]) {
        for (key, _, own) in keys.iter().filter(|(_, is_set, own)| *is_set && *own != side) {
            self.error(owner.at(Key::Whole), format!("`{key}` belongs in a {}", own.noun()));
        }
    }

    fn port(&mut self, port: PortId, owner: &Owner, settings: &Port, side: Side) {
        let keys = [
            ("rejects", !settings.rejects.is_empty(), Side::Source),
            ("max_errors", settings.max_errors.is_some(), Side::Source),
            ("ignore", !settings.ignore.is_empty(), Side::Source),
            ("file_per", !settings.file_per.is_empty(), Side::Target),
            ("mode", settings.mode.is_some(), Side::Target),
        ];
        self.refuse_keys(owner, side, &keys);
        let (can, label) = (settings.format.capabilities(), settings.format.label());
        if settings.format.is_memory() && side == Side::Source {
            self.error(owner.at(Key::Format), "Memory is a target; an OutputRecordSet action walks it as a source");
        } else if can.has_file && settings.file.is_empty() && settings.file_per.is_empty() {
            self.error(owner.at(Key::File), "a file is needed");
        } else if !can.has_file && (!settings.file.is_empty() || !settings.file_per.is_empty()) {
            self.error(owner.at(Key::File), format!("a {label} port has no file"));
        }
        if settings.mode == Some(Mode::Append) && !can.append {
            self.error(owner.at(Key::Whole), format!("a {label} target cannot be appended to"));
        }
        if self.plan.schema.ports[port].records.is_empty() {
            self.error(owner.at(Key::Whole), "a port needs a record");
        } else if !settings.file_per.is_empty()
            && !self.plan.schema.ports[port].layout.records.iter().any(|record| record.repeats)
        {
            self.error(owner.at(Key::FilePer), "`file_per` needs a record that repeats");
        }
        for (key, file) in [(Key::File, &settings.file), (Key::Rejects, &settings.rejects)] {
            for span in setup::parameters_in(file) {
                let name = &file[span.clone()];
                if !self.plan.map.parameters.contains_key(name) {
                    let message =
                        format!("the map has no parameter {name}, so it must come from --set or the environment");
                    self.report(Severity::Warning, owner.at(key), Some(span.clone()), message);
                }
                self.note_use(&owner.at(key), span.clone(), span, Spelling::Plain, Subject::Parameter(name.into()));
            }
        }
    }

    fn node(&mut self, path: &NodePath, node: Node<'_>) {
        let owner = Owner::Node(path.clone());
        if node.name().is_empty() {
            self.error(owner.at(Key::Name), "a name is needed");
        }
        let mut names = HashSet::default();
        for (index, item) in node.items().iter().enumerate().filter(|(_, item)| !names.insert(item.name())) {
            let message =
                format!("`{}` is here twice; give one another name, and keep this as its `path`", item.name());
            self.error(Owner::Node(path.child(index)).at(Key::Name), message);
        }
        match node {
            Node::Port(_) => {}
            Node::Record(record) => {
                let scripts = Hook::OF_RECORD.map(|hook| (hook.key(), !record.script(hook).is_empty(), Side::Target));
                let keys = [
                    ("when", !record.when.is_empty(), Side::Source),
                    ("linked", !record.linked.is_empty(), Side::Target),
                ];
                self.refuse_keys(&owner, path.side, &[keys.as_slice(), &scripts].concat())
            }
            Node::Field(_) if path.items.len() == 1 => {
                self.error(owner.at(Key::Whole), "a field belongs inside a record")
            }
            Node::Field(field) => self.field(&owner, field, path.side),
        }
    }

    pub(super) fn field(&mut self, owner: &Owner, field: &Field, side: Side) {
        let keys = [
            ("value", !field.value.is_empty(), Side::Target),
            ("aggregate", field.aggregate.is_some(), Side::Target),
            ("distinct", field.distinct, Side::Target),
            ("before_map", !field.before_map.is_empty(), Side::Target),
            ("after_map", !field.after_map.is_empty(), Side::Target),
            ("policy", !field.policy.is_empty(), Side::Source),
        ];
        self.named_policy(owner, &field.policy);
        if field.aggregate.is_some() && !(field.before_map.is_empty() && field.after_map.is_empty()) {
            self.error(owner.at(Key::Whole), "an aggregate field has no before_map or after_map; use its record's");
        }
        self.refuse_keys(owner, side, &keys);
        if field.distinct && field.aggregate.is_none() {
            self.error(owner.at(Key::Whole), "`distinct` needs an `aggregate`");
        }
        match (field.scale, field.kind) {
            (Some(scale), _) if scale > number::MAX_SCALE => {
                self.error(owner.at(Key::Whole), "`scale` can be at most 28")
            }
            (Some(1..), Some(Type::Integer)) => {
                self.error(owner.at(Key::Whole), "an Integer has no places; make it a Decimal")
            }
            (Some(_), Some(kind)) if kind.is_temporal() || kind == Type::Boolean => {
                self.error(owner.at(Key::Whole), format!("{} has no `scale`", kind.described()));
            }
            _ => {}
        }
        if !field.format.is_empty()
            && let Err(message) = mask_fits(field, side)
        {
            self.error(owner.at(Key::Format), message);
        }
        for (key, fallback) in [("on_empty", &field.on_empty), ("on_error", &field.on_error)] {
            if let (Fallback::Value(text), Some(kind)) = (fallback, field.kind)
                && let Err(error) = Value::from(text.as_str()).convert(kind)
                && Mask::parse(&field.format).and_then(|mask| mask.read(text, Default::default())).is_err()
            {
                self.error(owner.at(Key::Whole), format!("`{key}`: {error}"));
            }
        }
    }

    /// A reader asks `when` before the record is part of any tree, so it can see nothing else.
    fn when(&mut self, record: RecordId) {
        let info = &self.plan.schema.records[record];
        let place = Owner::Node(info.path.clone()).at(Key::When);
        let setting = Setting { port: Some(info.port), record: Some(record), ..Setting::default() };
        let Some(script) = self.compile(place.clone(), Purpose::Condition, setting) else { return };
        let reaches_out = script.program.walk().any(|expr| match expr {
            Expr::Invoke(function, _) => !self.plan.library.is_self_contained(*function),
            Expr::Input(slot) => slot.record as usize != record,
            Expr::Site(..) | Expr::Variable { variable: Variable::Global(_), .. } => true,
            _ => false,
        });
        if reaches_out || script.program.assigns_global() {
            self.error(place, "`when` can test only the record's own fields");
        }
        self.plan.records[record].when = Some(script);
    }

    pub(super) fn dictionaries(&mut self, map: &Map) {
        for (index, dictionary) in map.dictionaries.iter().enumerate() {
            let owner = Owner::Dictionary(index);
            if dictionary.name.is_empty() {
                self.error(owner.at(Key::Name), "a name is needed");
            } else if map.dictionaries[..index].iter().any(|other| other.name == dictionary.name) {
                self.error(owner.at(Key::Name), format!("another dictionary is named `{}`", dictionary.name));
            }
            let mut pairs = foldhash::HashMap::default();
            for (key, value) in &dictionary.pairs {
                if let Some(other) = pairs.insert(key, value).filter(|other| *other != value) {
                    self.error(
                        owner.at(Key::Whole),
                        format!("the key {key:?} has two values, {other:?} and {value:?}"),
                    );
                }
            }
            let record = self.address(owner.at(Key::Record)).and_then(|path| self.dictionary_record(&owner, &path));
            let source = record.and_then(|record| {
                let setting = Setting {
                    port: Some(self.plan.schema.records[record].port),
                    record: Some(record),
                    ..Setting::default()
                };
                let [key, value] = [Key::LookupKey, Key::Value]
                    .map(|key| self.compile_required(owner.at(key), Purpose::Value, setting));
                Some((record, key?, value?))
            });
            self.plan.dictionaries.push(DictionaryPlan { source });
        }
    }

    fn dictionary_record(&mut self, owner: &Owner, path: &NodePath) -> Option<RecordId> {
        let schema = &self.plan.schema;
        match schema.locate(path) {
            Some((record, None)) if schema.port_of(record).is_source() || schema.port_of(record).is_memory => {
                Some(record)
            }
            _ => {
                self.error(owner.at(Key::Record), "a dictionary reads a record of a source or of a Memory target");
                None
            }
        }
    }

    /// Settles which record an error rejects, and which ports a run walks for their errors alone.
    pub(super) fn error_handling(&mut self, map: &Map) {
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

pub(super) fn mask_fits(field: &Field, side: Side) -> Result<(), String> {
    let mask = Mask::parse(&field.format).map_err(|error| error.to_string())?;
    let (fits, what) = match &mask.kind {
        MaskKind::Date(date) if side == Side::Source && date.has_date() && !date.has_whole_date() => {
            return Err("a date cannot be read without its year".into());
        }
        MaskKind::Date(_) => (Type::is_temporal as fn(Type) -> bool, "a date"),
        MaskKind::Number(_) => (Type::is_number as fn(Type) -> bool, "a number"),
    };
    match field.kind {
        Some(kind) if fits(kind) => Ok(()),
        None | Some(Type::Text) if side == Side::Target => Ok(()),
        kind => Err(format!("this mask is for {what}, and the field is {}", kind.unwrap_or(Type::Text).described())),
    }
}
