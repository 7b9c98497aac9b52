//! Turns what a script has read into facts: fields of sources and targets, variables, lookups and other calls.

use super::Trace;
use super::explain::{Basis, Evaluated, Explanation, Fact, Spot};
use super::log::{Noted, Reading, SiteReading};
use super::replay::Wire;
use crate::engine::check::dictionary_named;
use crate::engine::input::Instance;
use crate::engine::plan::{Script, Site, Subject};
use crate::engine::schema::{RecordId, slot};
use crate::formats::Spring;
use crate::map::{Fallback, Key, Owner};
use crate::script::{Expr, Program, RunFunction, Slot, Variable};
use crate::value::Value;

impl Trace {
    /// A field by name, with no value yet. A row's hidden value has its record's name.
    pub(super) fn field_fact(&self, slot: Slot) -> Fact {
        let (schema, record) = (&self.plan.schema, slot.record as usize);
        let (name, node) = match self.is_field(slot) {
            true => (&schema.field(slot).name, schema.field_path(slot)),
            false => (&schema.layout(record).name, schema.records[record].path.clone()),
        };
        Fact { name: name.clone(), node: Some(node), ..Fact::default() }
    }

    pub(super) fn springs(&self, record: RecordId, instance: &Instance) -> Vec<Spring> {
        let mut springs = Vec::new();
        instance.each_spring(self.plan.schema.records[record].port, |spring| springs.push(spring));
        springs
    }

    pub(super) fn spot(&self, record: RecordId, instance: &Instance) -> Spot {
        let first = self.springs(record, instance).first().map(|spring| (spring.port(), spring.ordinal()));
        let row = first.filter(|(port, _)| self.plan.schema.ports[*port].is_source());
        Spot { file: instance.batch.file_of(instance.index), line: Some(instance.node().line), row }
    }

    pub(super) fn spot_of_step(&self, step: &Noted) -> Option<Spot> {
        step.visited.as_ref().map(|(record, instance)| self.spot(*record, instance))
    }

    pub(super) fn fields_of(&self, record: RecordId, instance: &Instance) -> Vec<Fact> {
        let fields = 0..self.plan.schema.layout(record).fields.len();
        fields.map(|field| self.input(slot(record, field), Some(instance))).collect()
    }

    /// The step that wrote a record of a Memory target.
    pub(super) fn writer_of(&self, port: usize, ordinal: u64) -> Option<u64> {
        let view = self.log.memory_views.iter().rfind(|view| view.port == port && view.first_ordinal <= ordinal)?;
        view.steps.get((ordinal - view.first_ordinal) as usize).copied()
    }

    pub(super) fn input(&self, slot: Slot, instance: Option<&Instance>) -> Fact {
        let (schema, record) = (&self.plan.schema, slot.record as usize);
        let fact = Fact { wire: Wire::Input(slot), ..self.field_fact(slot) };
        let Some(instance) = instance else {
            let basis = Basis::Said(format!("There is no {} record here.", schema.layout(record).name));
            return Fact { value: Some(Value::Null), basis, ..fact };
        };
        let (info, port) = (schema.port_of(record), schema.records[record].port);
        let basis = match self.writer_of(port, instance.ordinal()) {
            Some(step) => Basis::Written(step, slot),
            None if info.is_block => Basis::Block(slot, self.springs(record, instance), Some(instance.clone())),
            None => Basis::Given,
        };
        let faults = instance.batch.faults_in(instance.index..instance.index + 1);
        let error =
            faults.iter().find(|fault| fault.field == Some(slot.field as usize)).map(|fault| fault.error.to_string());
        Fact {
            value: Some(instance.value(slot.field).clone()),
            spot: Some(self.spot(record, instance)),
            basis,
            error,
            ..fact
        }
    }

    /// Every expression that a script may run: its own, its field's other scripts, and the functions that they call.
    pub(super) fn expressions<'t>(&'t self, script: &'t Script) -> Vec<&'t Expr> {
        let mut found: Vec<&Expr> = script.program.walk().collect();
        if let Program::Expression(Expr::Site(site, _)) = &script.program
            && let Site::FieldScripts(index) = self.plan.sites[*site]
        {
            found.extend(self.plan.field_scripts[index].all().flat_map(|script| script.program.walk()));
        }
        let called =
            found.iter().filter_map(|expr| if let Expr::Invoke(function, _) = expr { Some(*function) } else { None });
        let bodies: Vec<_> = called.flat_map(|function| self.plan.library.reachable(function)).collect();
        found.extend(bodies.into_iter().flat_map(|body| body.expressions().flat_map(Expr::walk)));
        found
    }

    /// `before` is the index of the evaluation before which it has that value.
    pub(super) fn variable(&self, index: usize, value: &Option<Value>, before: Option<usize>) -> Fact {
        let basis = before.map_or(Basis::Given, |before| Basis::Variable(index, before));
        let fact = Fact::new(&self.plan.library.globals[index], value.clone().unwrap_or_default(), basis);
        Fact { wire: Wire::Variable { index, is_set: value.is_some() }, ..fact }
    }

    /// Each thing that an evaluation read, once, in the order of reading, after the variables that it may read.
    pub(super) fn inputs_of(&self, evaluated: Evaluated) -> Vec<Fact> {
        let evaluation = self.evaluation(evaluated);
        let index = if let Evaluated::InRun(index) = evaluated { Some(index) } else { None };
        let variables = self.expressions(&evaluation.script).into_iter().filter_map(|expr| match expr {
            Expr::Variable { variable: Variable::Global(own), .. } if *own < self.plan.library.globals.len() => {
                Some(self.variable(*own, evaluation.before.get(*own)?, index))
            }
            _ => None,
        });
        let read = evaluation.readings.iter().filter_map(|reading| match reading {
            Reading::Input(slot, instance) => Some(self.input(*slot, instance.as_ref())),
            Reading::Site(call) => self.call(call, &evaluation.script, index.map(|index| (evaluation.step, index))),
        });
        let mut facts: Vec<Fact> = Vec::new();
        for fact in variables.chain(read) {
            if !facts.iter().any(|known| known.wire == fact.wire && known.value == fact.value) {
                facts.push(fact);
            }
        }
        facts
    }

    /// `time` is the step and the index of the evaluation, unless that was a block's.
    fn call(&self, call: &SiteReading, script: &Script, time: Option<(u64, usize)>) -> Option<Fact> {
        let SiteReading { site, arguments, result, shares } = call;
        let key = || arguments.last().cloned().unwrap_or_default();
        let fact = match self.plan.sites[*site] {
            Site::Output(slot) => {
                let basis = time.map_or(Basis::Given, |(step, index)| Basis::Output(slot, step, index));
                let Fact { name, node, .. } = self.field_fact(slot);
                let name = format!("{}.{name}", self.plan.schema.layout(slot.record as usize).name);
                return Some(Fact { node, wire: Wire::Output(slot), ..Fact::new(name, result.clone(), basis) });
            }
            Site::Scan(scan) => self.aggregate_fact(*site, script, result, Basis::Scan(scan, key(), shares.clone())),
            Site::Total(total) => self.aggregate_fact(
                *site,
                script,
                result,
                time.map_or(Basis::Given, |(step, _)| Basis::Total(total, key(), step)),
            ),
            Site::Call { subject: Subject::Dictionary(dictionary), .. } => {
                self.lookup(dictionary, key(), result.clone())
            }
            Site::Call { function: RunFunction::Lookup, .. } => {
                let dictionary = dictionary_named(&self.plan, &arguments.first()?.to_text().ok()?).ok()?;
                self.lookup(dictionary, key(), result.clone())
            }
            Site::Call { function, .. } if !function.acts() => {
                let (name, quoted) = (function.entry()?.name, arguments.iter().map(Value::quoted));
                let is_bare = matches!(function, RunFunction::Property(_)) && arguments.is_empty();
                let name =
                    if is_bare { name.into() } else { format!("{name}({})", quoted.collect::<Vec<_>>().join(", ")) };
                Fact::new(name, result.clone(), Basis::Given)
            }
            Site::Call { .. } | Site::Record { .. } | Site::Assign(_) | Site::FieldScripts(_) => return None,
        };
        Some(Fact { wire: Wire::Site(*site, arguments.clone()), ..fact })
    }

    pub(super) fn lookup(&self, dictionary: usize, key: Value, result: Value) -> Fact {
        let name = format!("Lookup(\"{}\", {})", self.plan.map.dictionaries[dictionary].name, key.quoted());
        Fact::new(name, result, Basis::Lookup(dictionary, key))
    }

    pub(super) fn explain_lookup(&self, index: usize, key: &Value, fact: &Fact) -> Explanation {
        let (dictionary, text) = (&self.plan.map.dictionaries[index], key.to_string());
        let place = Some(Owner::Dictionary(index).at(Key::Whole));
        let saying = |note: String| Explanation { place: place.clone(), ..Explanation::saying(note) };
        let fallback = |fallback: &Fallback| match fallback {
            Fallback::Keep => "the key is kept".into(),
            Fallback::Value(text) => format!("it gives its stand-in {}", crate::value::quoted(text)),
            Fallback::Null | Fallback::Error => "it gives Null".to_owned(),
        };
        let name = &dictionary.name;
        if key.is_empty() {
            return saying(format!(
                "The key is empty, so the dictionary {name} is not asked, and {}.",
                fallback(&dictionary.empty)
            ));
        }
        if dictionary.pairs.iter().any(|(own, _)| *own == text) {
            return saying(format!("The dictionary {name} lists this key."));
        }
        if self.dictionaries[index]
            .as_ref()
            .is_some_and(|entries| entries.get(&crate::value::Text::new(&text)).is_none())
        {
            return saying(format!(
                "The dictionary {name} has no key {}, so {}.",
                key.quoted(),
                fallback(&dictionary.missing)
            ));
        }
        let Some((record, key_script, value_script)) = &self.plan.dictionaries[index].source else {
            return Explanation { place, ..Explanation::default() };
        };
        let (port, local) =
            (self.plan.schema.records[*record].port, record - self.plan.schema.port_of(*record).records.start);
        let inputs = |script: &Script, instance: &Instance| -> Vec<Fact> {
            let own = script.program.walk().filter_map(|expr| match expr {
                Expr::Input(slot) if slot.record as usize == *record => Some(self.input(*slot, Some(instance))),
                _ => None,
            });
            own.collect()
        };
        let is_entry = |instance: &Instance| {
            instance.node().record as usize == local
                && self
                    .evaluate(&key_script.program, &inputs(key_script, instance))
                    .is_some_and(|own| own.to_string() == text)
        };
        let address = &self.plan.schema.records[*record].address;
        let note = format!("The dictionary {name} has it from {address}, under the key {}.", self.rule_at(key_script));
        let entry = self.held_records(port).take(SEARCHED_ENTRIES).find(is_entry);
        let inputs = entry
            .map(|entry| [value_script, key_script].into_iter().flat_map(|script| inputs(script, &entry)).collect());
        let rule = if fact.value.is_some() { self.rule_at(value_script) } else { String::new() };
        Explanation { rule, inputs: inputs.unwrap_or_default(), ..saying(note) }
    }
}

/// How many records of a dictionary's source are searched for the line of an entry.
const SEARCHED_ENTRIES: usize = 5000;
