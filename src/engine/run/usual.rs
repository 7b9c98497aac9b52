//! Visits a stretch of like records at once. Most visits only test a condition and make one direct write or feed, and
//! opening and closing each record for that takes longer than the work. The stretch ends before the first record that
//! needs more: one that is bad, begins a group, or fails in a script.

use smallvec::SmallVec;

use super::direct::Onlooker;
use super::groups::same_key;
use super::walk::Walk;
use super::write::LOT_VALUES;
use super::{Fate, Flow, Run};
use crate::engine::Origin;
use crate::engine::output::Row;
use crate::engine::plan::{EventId, EventPlan, RecordPlan, Step};
use crate::engine::schema::RecordId;
use crate::formats::{Batch, Node};
use crate::value::Value;

struct Stretch<'s> {
    batch: &'s Batch,
    /// The records that it may take.
    nodes: &'s [Node],
    record: u32,
    /// The fields of the open groups' keys, each with its value.
    keys: &'s [(usize, &'s Value)],
    event: &'s EventPlan,
}

impl Stretch<'_> {
    /// Calls `act` with the number of each record whose condition holds, for as long as that succeeds. Returns how many
    /// records were visited, and how many of them were used.
    #[inline(always)]
    fn visit<'r, 'a>(
        &'r self,
        host: &mut Onlooker<'r, 'a>,
        mut act: impl FnMut(&mut Onlooker<'r, 'a>, usize) -> bool,
    ) -> (usize, u64) {
        let mut used = 0;
        for (index, node) in self.nodes.iter().enumerate() {
            let values = &self.batch.values[node.first_value as usize..];
            if node.record != self.record {
                return (index, used);
            }
            for (field, key) in self.keys {
                if !same_key(&values[*field], key) {
                    return (index, used);
                }
            }
            host.values = values;
            if let Some(condition) = &self.event.condition {
                match condition.program.test(host) {
                    Ok(true) => {}
                    Ok(false) if self.event.otherwise.is_empty() => continue,
                    _ => return (index, used),
                }
            }
            if !act(host, index) {
                return (index, used);
            }
            used += 1;
        }
        (self.nodes.len(), used)
    }
}

impl<'a> Run<'a> {
    /// Goes on after a full visit of a record of this type, up to the index `until` at most.
    #[inline(never)]
    pub(super) fn visit_usual(
        &mut self,
        walk: &mut Walk,
        (record, own): (RecordId, &'a RecordPlan),
        id: EventId,
        until: usize,
    ) -> Flow {
        let (plan, batch, first) = (self.plan, &walk.cursor.batch, walk.cursor.next);
        let (event, first_ordinal) = (&plan.events[id], walk.cursor.ordinal());
        if first >= until || self.is_watched() || self.probe.is_some() || self.attempt.withholds() || walk.is_in_memory
        {
            return Ok(());
        }
        let mut count = batch.faults_in(first..until).first().map_or(until, |fault| fault.node as usize) - first;
        let step = &event.then[0];
        let written = match *step {
            Step::Output { writing, .. } => {
                let target = plan.writings[writing].record;
                let is_ready = |direct: &_| self.has_room(target, direct) && self.targets[target].was_written;
                let Some(direct) = plan.writings[writing].direct.as_ref().filter(|direct| is_ready(direct)) else {
                    return Ok(());
                };
                count = count.min(self.write_limit.saturating_sub(self.writes).try_into().unwrap_or(usize::MAX));
                Some((writing, direct))
            }
            Step::Aggregate(feeding) => {
                self.save(plan.feedings[feeding].record);
                None
            }
            _ => return Ok(()),
        };

        let Self { control, machine, dictionaries, seen, targets, ports, groups, .. } = self;
        let mut keys = SmallVec::<[(usize, &Value); 4]>::new();
        for &key in &own.groups {
            let (true, Some(fields)) = (groups.by_key[key].is_open, &plan.groups[key].fields) else { return Ok(()) };
            for (field, value) in fields.iter().zip(&groups.by_key[key].key) {
                keys.push((*field, value));
            }
        }
        let (nodes, local) = (&batch.nodes[first..first + count], (record - walk.first_record) as u32);
        let stretch = Stretch { batch, nodes, record: local, keys: &keys, event };
        let host = &mut Onlooker { plan, control, machine, dictionaries, seen, source: record as u32, values: &[] };
        let (visited, used) = match (written, step) {
            (Some((writing, direct)), _) => {
                let (source, port) = (walk.port as u32, &mut ports[direct.port]);
                let most = port.rows.value_count() + LOT_VALUES;
                stretch.visit(
                    host,
                    #[inline(always)]
                    |host, index| {
                        let origin =
                            Origin { event: Some(id as u32), row: Some((source, first_ordinal + index as u64)) };
                        let row = Row { record: direct.local, writing: writing as u32, origin };
                        port.rows.value_count() < most && host.add_row(direct, row, None, port)
                    },
                )
            }
            (None, Step::Aggregate(feeding)) => {
                let feeding = &plan.feedings[*feeding];
                let (plan, state) = (&plan.records[feeding.record], &mut targets[feeding.record]);
                stretch.visit(
                    host,
                    #[inline(always)]
                    |host, _| host.feed(feeding, plan, state),
                )
            }
            _ => (0, 0),
        };
        drop(keys);
        if visited == 0 {
            return Ok(());
        }
        self.pass_over(walk, (record, own), visited, used);
        self.fired[id] += visited as u64;
        let Some((_, direct)) = written.filter(|_| used > 0) else { return Ok(()) };
        self.note_writes(direct.port, used);
        self.after_write(direct.port)
    }

    /// Leaves what as many full visits would have left.
    #[inline(always)]
    fn pass_over(&mut self, walk: &mut Walk, (record, own): (RecordId, &RecordPlan), visited: usize, used: u64) {
        walk.cursor.next += visited;
        let (instance, port, count) = (&mut self.seen[record].instance, &mut self.ports[walk.port], visited as u64);
        instance.move_to(&walk.cursor.batch, walk.cursor.next - 1, instance.position + count);
        (port.counts.read, port.counts.used) = (port.counts.read + count, port.counts.used + used);
        port.trees += if own.is_outermost_repeating { count } else { 0 };
        port.last_read = Some((record, Fate::Active));
        self.is_used |= used > 0;
        self.note_row(walk);
        if !own.groups.is_empty() {
            self.remember(record);
        }
    }
}
