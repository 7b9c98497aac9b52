//! Compiles actions.

use super::{Checker, Setting};
use crate::engine::plan::{EventId, Step};
use crate::engine::schema::RecordId;
use crate::map::{Action, Branch, Event, Key, Map, On, Operation, Owner};
use crate::script::Purpose;

impl Checker {
    /// Notes which records an event writes, before any is compiled.
    pub(super) fn note_writes(&mut self, map: &Map, event: &Event, setting: Setting) {
        for action in event.then.iter().chain(&event.otherwise) {
            if let Action::OutputRecord(output) = action
                && let Some(path) = map.find(if output.record.is_empty() { &event.to } else { &output.record })
                && let Some((record, None)) = self.plan.schema.locate(&path)
            {
                self.written.push((record, Setting { operation: output.operation, ..setting }));
            }
        }
    }

    pub(super) fn actions(
        &mut self,
        map: &Map,
        id: EventId,
        branch: Branch,
        to: Option<RecordId>,
        setting: Setting,
    ) -> Vec<Step> {
        let event = &map.events[id];
        let to_path = to.map(|to| self.plan.schema.records[to].path.clone());
        let steps = event.actions(branch).iter().enumerate().filter_map(|(index, action)| {
            let owner = Owner::Action { event: id, branch, index };
            let has_broken_to = to.is_none() && !event.to.is_empty();
            let refusal = action.kind().refusal(map, event.on.kind(), to_path.as_ref());
            let step = self.action(map, &owner, action, to, setting);
            match (refusal, &step) {
                (Some(_), _) if has_broken_to => None,
                (Some(refusal), _) => {
                    self.error(owner.at(Key::Whole), refusal);
                    None
                }
                (None, None) if !has_broken_to && action.text(Key::Record).is_some_and(String::is_empty) => {
                    let name = action.kind().entry().name;
                    self.error(
                        owner.at(Key::Record),
                        format!("{name} needs a record, of its own or as the event's target record"),
                    );
                    None
                }
                (None, _) => step,
            }
        });
        steps.collect()
    }

    fn action(
        &mut self,
        map: &Map,
        owner: &Owner,
        action: &Action,
        to: Option<RecordId>,
        setting: Setting,
    ) -> Option<Step> {
        let record = match action.text(Key::Record) {
            Some(address) if !address.is_empty() => self.target_record(owner.at(Key::Record)),
            _ => to,
        };
        let mut value =
            |key| self.compile(owner.at(key), Purpose::Value, Setting { to: record.or(setting.to), ..setting });
        let (count, max, parameter, code) =
            (value(Key::Count), value(Key::Max), value(Key::Parameter), value(Key::Code));
        Some(match action {
            Action::OutputRecord(output) => {
                let record = record?;
                let format = &self.plan.port(self.plan.schema.records[record].port).format;
                if output.operation != Operation::Insert && !format.capabilities().operations {
                    self.error(
                        owner.at(Key::Whole),
                        format!("a {} target has no {:?}, only Insert", format.label(), output.operation),
                    );
                } else if output.operation != Operation::Insert {
                    self.finding_rows(owner, record, output.operation);
                }
                let setting = Setting { operation: output.operation, ..setting };
                self.plan.records[record].is_stateful |= output.preserve;
                Step::Output { writing: self.writing(record, setting), preserve: output.preserve, count }
            }
            Action::Aggregate => Step::Aggregate(self.feeding(record?, setting)),
            Action::CloseRecord => Step::Close(record?),
            Action::ClearRecord { cascade, .. } => {
                let record = record?;
                Step::Clear(record..if *cascade { self.plan.schema.records[record].end } else { record + 1 })
            }
            Action::OutputRecordSet { preserve, .. } => {
                let port = self.named_port(owner.at(Key::Source))?;
                let info = &self.plan.schema.ports[port];
                if !info.is_source() && !info.is_memory {
                    self.error(
                        owner.at(Key::Source),
                        format!("`{}` is neither a source nor a Memory target", info.name),
                    );
                    return None;
                }
                if setting.port == Some(port) {
                    self.error(owner.at(Key::Source), format!("`{}` is being walked when this event fires", info.name));
                    return None;
                }
                self.plan.ports[port].is_pulled = true;
                Step::Walk { port, preserve: *preserve, max }
            }
            Action::ClearRecordSet { target } => {
                let port = self.named_port(owner.at(Key::Target))?;
                if !self.plan.schema.ports[port].is_memory {
                    self.error(owner.at(Key::Target), format!("`{target}` is not a Memory target"));
                    return None;
                }
                Step::ClearSet(port)
            }
            Action::ExecuteExpression { .. } => {
                Step::Execute(self.compile_required(owner.at(Key::Expression), Purpose::Effect, setting)?)
            }
            Action::ExecuteCommand { command, kind, .. } => self.command(owner, command, *kind, setting)?,
            Action::RaiseUserDefinedEvent { name, .. } => {
                let answers = |id: &EventId| matches!(&map.events[*id].on, On::UserDefinedEventDetected { name: known } if known == name);
                if name.is_empty() {
                    self.error(owner.at(Key::Name), "a name is needed");
                }
                Step::Raise { name: name.clone(), handlers: (0..map.events.len()).filter(answers).collect(), parameter }
            }
            Action::Break => Step::Break,
            Action::Discard => Step::Discard,
            Action::Reject { .. } => Step::Reject(code),
            Action::Terminate => Step::Terminate,
            Action::Stop { .. } => Step::Stop(code),
        })
    }
}
