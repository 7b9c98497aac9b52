//! Resolves the addresses and port names that a map holds outside script, and notes their uses.

use std::ops::Range;

use super::{Checker, names};
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Spelling, Subject, Use};
use crate::map::{Key, NodePath, Owner, Place};
use crate::script;

impl Checker {
    pub(super) fn place_of(&self, record: RecordId, key: Key) -> Place {
        Owner::Node(self.plan.schema.records[record].path.clone()).at(key)
    }

    pub(super) fn note_use(
        &mut self,
        place: &Place,
        span: Range<usize>,
        whole: Range<usize>,
        spelling: Spelling,
        subject: Subject,
    ) {
        self.uses.push(Use { place: place.clone(), span, whole, spelling, subject });
    }

    /// Notes each name of the address of `path`, which begins at byte `start`.
    pub(super) fn note_address(
        &mut self,
        place: &Place,
        path: &NodePath,
        start: usize,
        whole: Range<usize>,
        spelling: Spelling,
    ) {
        let mut end = start;
        for depth in 0..=path.items.len() {
            let part = NodePath { items: path.items[..depth].to_vec(), ..*path };
            let name = self.plan.map.node(&part).map_or("", |node| node.name());
            let length = name.len() + if spelling == Spelling::Quoted { name.matches('"').count() } else { 0 };
            end += 1 + length;
            self.note_use(place, end - length..end, whole.clone(), spelling, Subject::Node(part));
        }
    }

    /// The node whose address stands at `place`. An empty address gives none and is no problem.
    pub(super) fn address(&mut self, place: Place) -> Option<NodePath> {
        let address = self.plan.map.text(&place).filter(|address| !address.is_empty())?.to_owned();
        let found = self.plan.map.find(&address);
        match &found {
            Some(path) => self.note_address(&place, path, 0, 0..address.len(), Spelling::Plain),
            None => {
                let schema = &self.plan.schema;
                let ports = schema.ports.iter().map(|port| format!("/{}", port.name));
                let known = schema.records.iter().map(|record| record.address.clone()).chain(ports);
                self.error(
                    place,
                    format!("nothing has the address `{address}`{}", script::did_you_mean(&address, known)),
                );
            }
        }
        found
    }

    /// The target record whose address stands at `place`.
    pub(super) fn target_record(&mut self, place: Place) -> Option<RecordId> {
        let path = self.address(place.clone())?;
        match self.plan.schema.locate(&path) {
            Some((record, None)) if !self.plan.schema.port_of(record).is_source() => Some(record),
            _ => {
                self.error(place, format!("`{}` is not a target record", self.plan.map.address(&path)));
                None
            }
        }
    }

    /// The port whose name stands at `place`.
    pub(super) fn named_port(&mut self, place: Place) -> Option<PortId> {
        let name = self.plan.map.text(&place)?.to_owned();
        let found = self.plan.schema.port_named(&name);
        match found {
            Some(port) => {
                let subject = Subject::Node(self.plan.schema.ports[port].path.clone());
                self.note_use(&place, 0..name.len(), 0..name.len(), Spelling::Plain, subject);
            }
            None if name.is_empty() => self.error(place, "a port's name is needed"),
            None => self.error(place, names::unknown_port(&self.plan, &name)),
        }
        found
    }
}
