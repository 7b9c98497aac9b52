//! Follows a block's field to its input. The block's shapes say which field that is, and the records of sources that
//! a record stands for say which record.

use super::Trace;
use super::explain::{Basis, Evaluated, Explanation, Fact, Spot};
use super::replay::Method;
use crate::engine::blocks::{FieldRule, Fill, Pass, Shape, Work};
use crate::engine::input::Instance;
use crate::engine::plan::Script;
use crate::engine::schema::{RecordId, slot};
use crate::formats::Spring;
use crate::map::{Key, Owner};
use crate::script::Slot;
use crate::value::Value;

/// One way in which a field of a block may be filled. Merged ways have several, and so has an entry of an Unpivot.
struct Filling<'p> {
    source: Source<'p>,
    rule: Option<&'p FieldRule>,
    /// It comes from a join's right side.
    is_right: bool,
}

enum Source<'p> {
    Input(Slot),
    Constant(&'p Value),
    Script(&'p Script),
    /// The name of a column that an Unpivot has turned into a record.
    Title,
}

/// Finds the fillings of field `field` of the output's record `record`.
struct Search<'p> {
    record: u32,
    field: usize,
    /// An entry's name, if it is known.
    title: Option<&'p Value>,
    found: Vec<Filling<'p>>,
}

impl<'p> Search<'p> {
    fn passes(&mut self, passes: &'p [Pass], is_right: bool) {
        for pass in passes {
            match pass {
                Pass::Once(shape) => self.shape(shape, 0, is_right),
                Pass::Each { shapes, .. } => shapes.iter().for_each(|shape| self.shape(shape, 0, is_right)),
            }
        }
    }

    /// `offset` is the number of fields that its record has before the shape's.
    fn shape(&mut self, shape: &'p Shape, offset: usize, is_right: bool) {
        let mut add = |source, rule| self.found.push(Filling { source, rule, is_right });
        match (self.field.checked_sub(offset).filter(|_| shape.record == self.record), shape.from, &shape.work) {
            (Some(index), Some(from), _) if index < shape.copied => add(Source::Input(slot(from, index)), None),
            (Some(index), ..)
                if let Some(rule) = index.checked_sub(shape.copied).and_then(|own| shape.fields.get(own)) =>
            {
                let source = match &rule.fill {
                    Fill::Input(slot) => Source::Input(*slot),
                    Fill::Constant(value) => Source::Constant(value),
                    Fill::Script(script) => Source::Script(script),
                };
                add(source, Some(rule));
            }
            (Some(_), _, Work::Pivot(pivot)) => add(Source::Script(&pivot.value), None),
            (_, Some(from), Work::Unpivot(unpivot)) if unpivot.entry == self.record => {
                let named = unpivot
                    .columns
                    .iter()
                    .filter(|(name, _)| self.field > 0 && self.title.is_none_or(|own| own == name));
                named.for_each(|(_, field)| add(Source::Input(slot(from, *field as usize)), None));
                add(Source::Title, None);
            }
            _ => {}
        }
        self.passes(&shape.children, is_right);
        match &shape.work {
            Work::Group(group) => self.shape(&group.member, 0, is_right),
            Work::Join(join) => self.shape(&join.right, if join.is_flat { shape.width() } else { 0 }, true),
            _ => {}
        }
    }
}

fn plain(spring: Spring) -> Spring {
    Spring::new(spring.port(), spring.ordinal())
}

impl Trace {
    pub(super) fn explain_block(
        &self,
        own: Slot,
        springs: &[Spring],
        instance: Option<&Instance>,
        fact: &Fact,
    ) -> Explanation {
        let (schema, record) = (&self.plan.schema, own.record as usize);
        let Some(block) = &self.plan.ports[schema.records[record].port].block else { return Explanation::default() };
        let (local, title) =
            (record - schema.port_of(record).records.start, instance.map(|instance| instance.value(0)));
        let mut search = Search { record: local as u32, field: own.field as usize, title, found: Vec::new() };
        search.passes(&block.passes, false);
        let tries = search.found.iter().map(|filling| self.explain_filling(filling, springs, fact));
        // The first of the best fits.
        let mut explanation = tries.rev().max_by_key(|(fit, _)| *fit).map(|(_, own)| own).unwrap_or_default();
        explanation.notes.insert(0, format!("From the block {}.", self.plan.map.blocks[block.block].name));
        explanation.place.get_or_insert(Owner::Block(block.block).at(Key::Whole));
        explanation
    }

    /// With how well it fits: its record was found, and it gives the value.
    fn explain_filling(&self, filling: &Filling<'_>, springs: &[Spring], fact: &Fact) -> (u8, Explanation) {
        let is_changed = filling.rule.is_some_and(|rule| rule.dictionary.is_some() || rule.parser.is_some());
        let wanted = fact.value.as_ref().filter(|_| !is_changed);
        // A record on the right of a join stands for attached records alone.
        let springs: Vec<Spring> =
            springs.iter().copied().filter(|own| !filling.is_right || own.is_attached()).collect();
        if springs.is_empty() && filling.is_right {
            return (0, Explanation::saying("No record of the join's right side matches, so it is Null."));
        }
        let (is_found, value, mut explanation) = match filling.source {
            Source::Constant(value) => {
                let explanation = Explanation {
                    rule: value.quoted(),
                    method: Method::Constant(value.clone()),
                    ..Explanation::default()
                };
                (false, Some(value.clone()), explanation)
            }
            Source::Title => (
                false,
                None,
                Explanation::saying("It is a column's name or value, which the block has turned into a record."),
            ),
            Source::Input(slot) => {
                let found = self.find_record(slot, &springs, wanted);
                let input = found
                    .as_ref()
                    .map_or_else(|| self.unseen(slot, &springs, wanted), |own| self.input(slot, Some(own)));
                (
                    found.is_some(),
                    input.value.clone(),
                    Explanation { inputs: vec![input], method: Method::Copy, ..Explanation::default() },
                )
            }
            Source::Script(script) => match self.find_evaluation(script, &springs, wanted) {
                Some(index) => (
                    true,
                    self.block_notes[index].result.clone().ok(),
                    self.explain_evaluation(Evaluated::InBlock(index)),
                ),
                None => (
                    false,
                    None,
                    Explanation {
                        rule: self.rule_at(script),
                        place: Some(script.place.clone()),
                        ..Explanation::default()
                    },
                ),
            },
        };
        if let Some(dictionary) = filling.rule.and_then(|rule| rule.dictionary) {
            explanation
                .inputs
                .extend(value.clone().zip(fact.value.clone()).map(|(key, own)| self.lookup(dictionary, key, own)));
            explanation
                .notes
                .push(format!("It is looked up in the dictionary {}.", self.plan.map.dictionaries[dictionary].name));
        }
        if filling.rule.is_some_and(|rule| rule.parser.is_some()) {
            explanation.notes.push("The block gives it its type.".into());
        }
        if is_changed {
            explanation.method = Method::Unknown;
        }
        (2 * u8::from(is_found) + u8::from(value.is_some() && value.as_ref() == wanted), explanation)
    }

    /// A field whose record the trace does not hold: it lies beyond the sample, or the trace is of all the data.
    fn unseen(&self, slot: Slot, springs: &[Spring], value: Option<&Value>) -> Fact {
        let (schema, record) = (&self.plan.schema, slot.record as usize);
        let own = springs.iter().find(|spring| spring.port() == schema.records[record].port);
        let basis = match own.and_then(|own| self.writer_of(own.port(), own.ordinal())) {
            Some(step) => Basis::Written(step, slot),
            None if schema.port_of(record).is_block => Basis::Block(slot, springs.into(), None),
            None => Basis::Given,
        };
        let spot = own.filter(|_| matches!(basis, Basis::Given)).map(|own| Spot {
            file: self.files.of(*own).unwrap_or_else(|| schema.port_of(record).name.as_str().into()),
            line: None,
            row: Some((own.port(), own.ordinal())),
        });
        Fact { value: value.cloned(), spot, basis, ..self.field_fact(slot) }
    }

    /// How many of a record's springs are among `springs`, if all are.
    fn kinship(&self, record: RecordId, instance: &Instance, springs: &[Spring]) -> Option<usize> {
        let own = self.springs(record, instance);
        let is_shared = |own: &Spring| springs.iter().any(|other| plain(*other) == plain(*own));
        (!own.is_empty() && own.iter().all(is_shared)).then_some(own.len())
    }

    fn find_evaluation(&self, script: &Script, springs: &[Spring], wanted: Option<&Value>) -> Option<usize> {
        let fits = self.block_notes.iter().enumerate().rev().filter_map(|(index, note)| {
            let (record, instance) = note.visited.as_ref().filter(|_| note.script.place == script.place)?;
            let kinship = self.kinship(*record, instance, springs)?;
            wanted.is_none_or(|wanted| note.result.as_ref() == Ok(wanted)).then_some((index, kinship))
        });
        fits.max_by_key(|(_, kinship)| *kinship).map(|(index, _)| index)
    }

    /// The input record that has the field `slot`, and that a record with these springs was made from.
    fn find_record(&self, slot: Slot, springs: &[Spring], wanted: Option<&Value>) -> Option<Instance> {
        let (schema, record) = (&self.plan.schema, slot.record as usize);
        let (info, port) = (schema.port_of(record), schema.records[record].port);
        let kin: Vec<(Instance, usize)> = if info.is_block {
            let kinship = |own: Instance| Some((own.clone(), self.kinship(info.records.start, &own, springs)?));
            self.held_records(port).filter_map(kinship).collect()
        } else {
            let own = springs.iter().filter(|spring| spring.port() == port);
            own.filter_map(|spring| Some((self.held_record(port, spring.ordinal())?, 1))).collect()
        };
        let fits = kin.iter().rev().filter_map(|(own, kinship)| {
            let found = self.relative(record, own)?;
            let is_itself = found.ordinal() == own.ordinal();
            wanted.is_none_or(|wanted| found.value(slot.field) == wanted).then_some((found, (is_itself, *kinship)))
        });
        fits.max_by_key(|(_, fit)| *fit).map(|(found, _)| found)
    }

    /// The record of a type that script would read from `instance`: itself, an ancestor, or one beneath that.
    pub(super) fn relative(&self, wanted: RecordId, instance: &Instance) -> Option<Instance> {
        let schema = &self.plan.schema;
        let (port, first) = (schema.records[wanted].port, schema.port_of(wanted).records.start);
        let type_of = |instance: &Instance| first + instance.node().record as usize;
        let common = schema.lineage(type_of(instance)).find(|above| schema.contains(*above, wanted));
        let mut earlier = (0..=instance.ordinal()).rev().map_while(|ordinal| self.held_record(port, ordinal));
        let above = earlier.find(|own| type_of(own) == common.unwrap_or(wanted))?;
        let later = (above.ordinal() + 1..).map_while(|ordinal| self.held_record(port, ordinal));
        let depth = schema.records[type_of(&above)].depth;
        let beneath = later.take_while(|own| schema.records[type_of(own)].depth > depth);
        std::iter::once(above.clone()).chain(beneath).find(|own| type_of(own) == wanted)
    }
}
