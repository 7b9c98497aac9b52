//! Checks ports, with their records and fields.

use foldhash::HashSet;

use super::{Checker, Setting};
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
            for (items, message) in formats::problems(settings, &self.plan.schema.ports[port].layout, path.side) {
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
