//! The Transformation object.

use super::{PortState, Run};
use crate::engine::plan::Subject;
use crate::engine::schema::{PortId, RecordId};
use crate::script::Property;
use crate::value::{Value, ValueError};

fn code(error: Option<&ValueError>) -> Value {
    error.map_or(0, |error| error.code() as i64).into()
}

fn message(error: Option<&ValueError>) -> Value {
    error.map_or("", ValueError::message).into()
}

impl Run<'_> {
    /// The `to` of the innermost running event.
    fn current_to(&self) -> Option<RecordId> {
        self.plan.events[*self.running.last()?].to
    }

    /// The ports that a property speaks of: the one named, else the current one, else all.
    fn chosen(&self, subject: Subject, wants_sources: bool) -> impl DoubleEndedIterator<Item = &PortState> {
        let schema = &self.plan.schema;
        let one: Option<PortId> = match subject {
            Subject::Source(port) | Subject::Target(port) => Some(port),
            Subject::AllPorts => None,
            _ if wants_sources => self.walked,
            _ => self.current_to().map(|to| schema.records[to].port),
        };
        let fits = move |port: PortId| one.map_or(schema.ports[port].is_source() == wants_sources, |one| one == port);
        self.ports.iter().enumerate().filter(move |(port, _)| fits(*port)).map(|(_, state)| state)
    }

    pub(super) fn property(&self, property: Property, subject: Subject) -> Value {
        let (plan, schema) = (self.plan, &self.plan.schema);
        let read = |count: fn(&PortState) -> u64| self.chosen(subject, true).map(count).sum::<u64>().into();
        let written = || self.chosen(subject, false).map(|port| port.written).sum::<u64>().into();
        let last_read = || self.chosen(subject, true).rev().find_map(|port| port.last_read);
        let write_error = || self.chosen(subject, false).find_map(|port| port.last_write_error.as_ref());
        match property {
            Property::MapName => self.setup.map_name(&plan.map).into(),
            Property::CurrentSourceName => self.walked.map_or("", |port| &schema.ports[port].name).into(),
            Property::CurrentTargetName => self.current_to().map_or("", |to| &schema.port_of(to).name).into(),
            Property::TargetRecordAddress => {
                let mut running = self.running.iter().rev().filter_map(|event| plan.events[*event].to);
                let to = match subject {
                    Subject::Target(port) => running.find(|to| schema.records[*to].port == port),
                    Subject::AllPorts => running.next(),
                    _ => self.current_to(),
                };
                to.map_or("", |to| &schema.records[to].address).into()
            }
            Property::TransformationState => (self.phase as i64).into(),
            Property::EventParameterString => Value::Text(self.event_parameter.clone()),
            Property::IterationNumber => self.iteration.0.into(),
            Property::IterationCount => self.iteration.1.into(),
            Property::RecordCount if matches!(subject, Subject::Target(_)) => written(),
            Property::RecordCount | Property::TotalRecordsRead => read(|port| port.counts.read),
            Property::TotalRecordsRejected => read(|port| port.counts.rejected),
            Property::TotalRecordsDiscarded => read(|port| port.counts.discarded),
            Property::TotalRecordsWritten => written(),
            Property::TotalErrorCount => self.errors.into(),
            Property::LastRecordAddress => last_read().map_or("", |(record, _)| &schema.records[record].address).into(),
            Property::LastRecordType => last_read().map_or("", |(record, _)| &schema.layout(record).name).into(),
            Property::LastRecordState => last_read().map_or(Value::Null, |(_, fate)| (fate as i64).into()),
            Property::LastRejectReasonCode => self.reject_code.into(),
            Property::LastAbortReasonCode => self.stop_code.into(),
            Property::LastErrorCode => code(write_error()),
            Property::LastErrorMessage => message(write_error()),
            Property::LastScriptingErrorCode => code(self.machine.last_error.as_ref()),
            Property::LastScriptingErrorMessage => message(self.machine.last_error.as_ref()),
        }
    }
}
