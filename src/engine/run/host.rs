//! The run as script sees it: fields, aggregates, and the functions that ask about it or act on it.

use std::path::Path;

use super::dictionaries::DictionaryState;
use super::{Flow, Run};
use crate::engine::check::{dictionary_named, port_subject};
use crate::engine::input::Instance;
use crate::engine::plan::{Site, Subject};
use crate::engine::{LogLine, Report};
use crate::script::{Host, Interrupt, Library, Machine, RunFunction, Slot};
use crate::value::{Text, Value, ValueError};

impl<'a> Host<'a> for Run<'a> {
    #[inline]
    fn machine(&self) -> &Machine {
        &self.machine
    }

    #[inline]
    fn machine_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }

    fn library(&self) -> &'a Library {
        &self.plan.library
    }

    #[inline(always)]
    fn peek(&self, slot: Slot) -> Option<&Value> {
        self.seen[slot.record as usize].value(slot.field)
    }

    fn input(&mut self, slot: Slot) -> Flow<Value> {
        Ok(self.instance_of(slot.record as usize)?.map_or(Value::Null, |instance| instance.value(slot.field).clone()))
    }

    #[inline]
    fn site(&mut self, site: usize, arguments: &[Value]) -> Flow<Value> {
        match self.plan.sites[site] {
            Site::Call { subject: Subject::Dictionary(dictionary), .. } => self.lookup(dictionary, &arguments[0]),
            Site::Output(slot) => Ok(self.output_value(slot)?),
            Site::Assign(slot) => self.assign(slot, &arguments[0]),
            Site::FieldScripts(index) => self.run_field_scripts(&self.plan.field_scripts[index]),
            Site::Record { .. } => Ok(Value::Boolean(true)),
            Site::Scan(scan) => self.scan_result(scan),
            Site::Total(total) => Ok(self.total_so_far(total, arguments.first().unwrap_or(&Value::Null))?),
            Site::Call { function, subject } => self.call(site, function, subject, arguments),
        }
    }

    #[inline(always)]
    fn peek_site(&self, site: usize, argument: &Value) -> Option<&Value> {
        DictionaryState::peek(&self.dictionaries, &self.plan.sites[site], argument)
    }

    #[inline]
    fn is_cancelled(&self) -> bool {
        self.control.is_cancelled()
    }
}

impl Run<'_> {
    #[inline(never)]
    fn call(&mut self, site: usize, function: RunFunction, subject: Subject, arguments: &[Value]) -> Flow<Value> {
        let (plan, setup) = (self.plan, self.setup);
        let text = |index: usize| arguments.get(index).unwrap_or(&Value::Null).to_text();
        let number = || arguments.first().filter(|number| !number.is_empty()).map_or(Ok(1), Value::to_integer);
        let refused = |message: String| Interrupt::from(ValueError::bad_argument(message));
        Ok(match function {
            RunFunction::Lookup => self.lookup(dictionary_named(plan, &text(0)?).map_err(refused)?, &arguments[1])?,
            RunFunction::Serial => {
                let first_site = if let Subject::FirstSite(first) = subject { first } else { site };
                let (start, calls) = (number()?, self.serials.entry(first_site).or_default());
                *calls += 1;
                start.checked_add(*calls - 1).ok_or_else(ValueError::overflow)?.into()
            }
            RunFunction::Counter => self.next_counter(&text(0)?)?.into(),
            RunFunction::FileName => self.about_record(subject, |record| {
                Path::new(&*record.batch.file_of(record.index))
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .as_ref()
                    .into()
            })?,
            RunFunction::Position => self.about_record(subject, |record| record.position.into())?,
            RunFunction::RawRecord => self
                .about_record(subject, |record| record.batch.raw(record.index).trim_end_matches(['\r', '\n']).into())?,
            RunFunction::LogMessage => {
                let line = LogLine { level: text(0)?.to_string(), text: text(1)?.to_string() };
                self.listener.logged(&line);
                self.log.extend((self.log.len() < Report::KEPT).then_some(line));
                Value::Null
            }
            RunFunction::MacroValue => setup.parameter(&plan.map, &text(0)?).map_err(refused)?.into(),
            RunFunction::MacroExpand if arguments[0].is_null() => Value::Null,
            RunFunction::MacroExpand => {
                Value::Text(Text::from_written(setup.expand(&plan.map, &text(0)?).map_err(refused)?.as_bytes())?)
            }
            RunFunction::IsMacroDefined => setup.parameter(&plan.map, &text(0)?).is_ok().into(),
            RunFunction::Reject => return Err(Interrupt::Reject(number()?)),
            RunFunction::Discard => return Err(Interrupt::Discard),
            RunFunction::Terminate => return Err(Interrupt::Terminate),
            RunFunction::EndDataset => return Err(Interrupt::EndDataset),
            RunFunction::ProcessMasterRecord => return Err(Interrupt::NextMaster),
            RunFunction::Abort => return Err(Interrupt::Stop(number()?)),
            RunFunction::Property(property) if arguments.is_empty() => self.property(property, subject),
            RunFunction::Property(property) => {
                self.property(property, port_subject(plan, property, &text(0)?).map_err(refused)?.0)
            }
        })
    }

    /// Something about the record that a call names, or else about the one read last.
    fn about_record(&mut self, subject: Subject, tell: impl FnOnce(&Instance) -> Value) -> Flow<Value> {
        let latest = |port: &super::PortState| port.last_read.map(|(record, _)| record);
        let last_read = || {
            self.walked.and_then(|port| latest(&self.ports[port])).or_else(|| self.ports.iter().rev().find_map(latest))
        };
        Ok(match subject {
            Subject::Record(record) => self.instance_of(record)?.map_or(Value::Null, tell),
            _ => self.visited.or_else(last_read).map_or(Value::Null, |record| tell(&self.seen[record].instance)),
        })
    }
}
