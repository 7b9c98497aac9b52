//! Makes the values of a [`Direct`] writing in its row, and feeds plain numbers to aggregates. Each is only an attempt:
//! an error, or whatever else is unusual, is left to the full action.

use super::dictionaries::{DictionaryState, look_up};
use super::targets::TargetRecord;
use super::{PortState, Presence, Run, Seen};
use crate::engine::output::{Row, conform_in_place};
use crate::engine::plan::{Direct, Feeding, Plan, RecordPlan, Site, Subject, WritingId};
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Control, Origin};
use crate::script::{Host, Interrupt, Library, Machine, Slot};
use crate::value::Value;

/// The run as a script without effects sees it. It fails at what is not at hand.
pub(super) struct Onlooker<'r, 'a> {
    pub plan: &'a Plan,
    pub control: &'a Control,
    pub machine: &'r mut Machine,
    pub dictionaries: &'r [DictionaryState],
    pub seen: &'r [Seen],
    /// The record under visit, and its values.
    pub source: u32,
    pub values: &'r [Value],
}

impl<'a> Host<'a> for Onlooker<'_, 'a> {
    #[inline(always)]
    fn machine(&self) -> &Machine {
        self.machine
    }

    #[inline(always)]
    fn machine_mut(&mut self) -> &mut Machine {
        self.machine
    }

    fn library(&self) -> &'a Library {
        &self.plan.library
    }

    #[inline(always)]
    fn peek(&self, slot: Slot) -> Option<&Value> {
        if slot.record == self.source {
            self.values.get(slot.field as usize)
        } else {
            self.seen.get(slot.record as usize)?.value(slot.field)
        }
    }

    fn input(&mut self, _: Slot) -> Result<Value, Interrupt> {
        Err(Interrupt::Failed)
    }

    fn site(&mut self, site: usize, arguments: &[Value]) -> Result<Value, Interrupt> {
        let Site::Call { subject: Subject::Dictionary(index), .. } = self.plan.sites[site] else {
            return Err(Interrupt::Failed);
        };
        let entries = self.dictionaries[index].settled().ok_or(Interrupt::Failed)?;
        Ok(look_up(&self.plan.map.dictionaries[index], entries, &arguments[0])?)
    }

    #[inline(always)]
    fn peek_site(&self, site: usize, argument: &Value) -> Option<&Value> {
        DictionaryState::peek(self.dictionaries, &self.plan.sites[site], argument)
    }

    fn is_cancelled(&self) -> bool {
        self.control.is_cancelled()
    }
}

impl<'a> Run<'a> {
    /// Whether a write has nothing to close and no parent to open.
    #[inline(always)]
    pub(super) fn has_room(&self, record: RecordId, direct: &Direct) -> bool {
        direct.repeats
            && (!direct.has_children || self.targets[record].occurrence.is_none())
            && direct.parent.is_none_or(|parent| self.targets[parent].occurrence.is_some())
    }

    /// Says whether the aggregates were fed. If not, nothing has changed.
    #[inline(always)]
    pub(super) fn feed_directly(&mut self, feeding: &'a Feeding) -> bool {
        let Self { plan, control, machine, dictionaries, seen, targets, visited, .. } = self;
        let Some(source) = visited.filter(|source| seen[*source].presence != Presence::Absent) else { return false };
        let (source, values) = (source as u32, seen[source].instance.values());
        let host = Onlooker { plan, control, machine, dictionaries, seen, source, values };
        host.feed(feeding, &plan.records[feeding.record], &mut targets[feeding.record])
    }

    /// Says whether the record was written. If not, nothing has changed.
    #[inline(never)]
    pub(super) fn write_directly(&mut self, id: WritingId, record: RecordId, direct: &'a Direct) -> bool {
        let Self { plan, control, machine, dictionaries, seen, targets, ports, .. } = self;
        if seen[direct.source].presence == Presence::Absent || self.writes >= self.write_limit {
            return false;
        }
        let (source, values) = (direct.source as u32, seen[direct.source].instance.values());
        let mut host = Onlooker { plan, control, machine, dictionaries, seen, source, values };
        let origin = Origin { event: self.running.last().map(|event| *event as u32), row: self.last_row };
        let row = Row { record: direct.local, writing: id as u32, origin };
        let aggregated = direct.has_aggregates.then(|| (&plan.records[record], &targets[record]));
        if !host.add_row(direct, row, aggregated, &mut ports[direct.port]) {
            return false;
        }
        if direct.has_children || direct.has_aggregates || !self.targets[record].was_written {
            self.save(record);
            self.targets[record].note_write(direct.has_children.then_some(self.writes));
            self.targets[record].clear_aggregates();
        }
        self.note_writes(direct.port, 1);
        true
    }

    #[inline(always)]
    pub(super) fn note_writes(&mut self, port: PortId, count: u64) {
        self.ports[port].written += count;
        self.writes += count;
        self.is_used = true;
    }
}

impl<'a> Onlooker<'_, 'a> {
    /// Adds a row to the port's, and says whether it could.
    #[inline(always)]
    pub fn add_row(
        &mut self,
        direct: &Direct,
        row: Row,
        aggregated: Option<(&RecordPlan, &TargetRecord)>,
        port: &mut PortState,
    ) -> bool {
        let (places, values) = (port.rows.push_nulls(row, direct.width), self.values);
        for &(field, place) in &direct.copies {
            places[place].fill_with_copy(&values[field]);
        }
        let mut is_good = true;
        for (program, place) in &direct.computed {
            let place = &mut places[*place];
            is_good = is_good && program.run_into(self, place).is_ok() && !matches!(place, Value::Array(_));
        }
        if let Some((plan, state)) = aggregated {
            is_good &= state.results_into(plan, places).is_ok();
        }
        if !direct.ruled.is_empty() || port.admission.is_some() {
            let fields = &self.plan.schema.ports[direct.port].layout.records[direct.local as usize].fields;
            for &field in &direct.ruled {
                is_good &= conform_in_place(&fields[field], &mut places[field]).is_ok();
            }
            if let Some(admit) = &port.admission {
                let mut fields = places.iter().enumerate().take(fields.len());
                is_good = is_good && fields.all(|(field, value)| admit(direct.local as usize, field, value).is_ok());
            }
        }
        if !is_good {
            port.rows.truncate(port.rows.len() - 1);
        }
        is_good
    }

    /// Feeds all of a record's aggregates, if their values are short numbers, or else none.
    #[inline(always)]
    pub fn feed(&self, feeding: &Feeding, plan: &RecordPlan, state: &mut TargetRecord) -> bool {
        let folds = feeding.values.iter().zip(&plan.aggregates).zip(&mut state.aggregates);
        for (index, ((script, (_, fold, is_distinct)), (accumulator, _))) in folds.enumerate() {
            let Some(script) = script else {
                accumulator.count_one();
                continue;
            };
            match script.program.short(self) {
                Some(number) if !is_distinct && accumulator.feed_short(fold, number) => {}
                _ => {
                    state.aggregates[..index].iter_mut().for_each(|(accumulator, _)| accumulator.take_back());
                    return false;
                }
            }
        }
        true
    }
}
