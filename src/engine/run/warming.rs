//! Brings the dictionary entries that a batch will ask for into the cache. Asked for one by one, each entry of a large
//! dictionary is a wait for memory; in a tight loop the waits overlap, and do not hold up the run.

use std::hint::black_box;
use std::sync::Arc;

use super::{Entries, Run};
use crate::engine::plan::{Site, Subject};
use crate::engine::schema::PortId;
use crate::formats::Batch;
use crate::script::Expr;
use crate::value::{Packed, Value};

/// A smaller dictionary stays in the cache by itself.
const LEAST_ENTRIES: usize = 10_000;

/// A `Lookup` of a source field as it is.
pub(super) struct Warming {
    entries: Arc<Entries>,
    /// Its number in the port's layout.
    record: u32,
    field: usize,
}

impl Run<'_> {
    pub(super) fn warmings(&self, port: PortId) -> Vec<Warming> {
        let (plan, records) = (self.plan, &self.plan.schema.ports[port].records);
        let scripts = plan.writings.iter().flat_map(|writing| &writing.fields).map(|step| &step.script);
        let scripts = scripts.chain(plan.events.iter().filter_map(|event| event.condition.as_ref()));
        let warming = |expr: &Expr| {
            let Expr::Site(site, arguments) = expr else { return None };
            let (Site::Call { subject: Subject::Dictionary(dictionary), .. }, [Expr::Input(slot)]) =
                (&plan.sites[*site], &arguments[..])
            else {
                return None;
            };
            let entries = self.dictionaries[*dictionary].settled().filter(|entries| entries.len() >= LEAST_ENTRIES)?;
            records.contains(&(slot.record as usize)).then(|| Warming {
                entries: Arc::clone(entries),
                record: slot.record - records.start as u32,
                field: slot.field as usize,
            })
        };
        scripts.flat_map(|script| script.program.walk()).filter_map(warming).collect()
    }
}

impl Warming {
    pub fn warm(&self, batch: &Batch) {
        // The table is asked only after the repeats are gone, and no branch depends on either, or the waits would not overlap.
        let (mut keys, mut count, mut last) = (vec![Packed::default(); batch.nodes.len() + 1], 0, Packed::default());
        for node in batch.nodes.iter().filter(|node| node.record == self.record) {
            match &batch.values[node.first_value as usize + self.field] {
                Value::Text(key) if let Some(packed) = key.packed() => {
                    keys[count] = packed;
                    count += usize::from(std::mem::replace(&mut last, packed) != packed);
                }
                Value::Text(key) => _ = black_box(self.entries.get(key)),
                _ => {}
            }
        }
        black_box(keys[..count].iter().filter(|key| self.entries.has_short(key)).count());
    }
}
