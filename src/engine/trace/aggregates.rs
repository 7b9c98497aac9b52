//! What went into an aggregate: one over what is read, a field that `Aggregate` feeds, or a total of written records.

use std::sync::Arc;

use super::Trace;
use super::explain::{Basis, Evaluated, Explanation, Fact};
use super::log::{Kind, Noted, Reading, Shares};
use super::replay::{Method, Wire};
use crate::engine::plan::{LateStep, Script, Site, Step, Writing};
use crate::engine::schema::{RecordId, slot};
use crate::map::{Branch, Place};
use crate::script::{Expr, Fold, Highlight, Program, Slot, highlight};
use crate::value::Value;

const BEGAN_EARLIER: &str = "Records from before the first step that this trace holds are not listed.";
const ENDS_LATER: &str = "It is completed after the last step that this trace holds, so records are missing here.";

/// How many records that a condition kept out of an aggregate are named.
const MOST_PASSED_OVER: usize = 5;

fn fold_name(fold: &Fold) -> String {
    if let Fold::Concat(_) = fold { "Concat".into() } else { format!("{fold:?}") }
}

/// The text of each call of a function, in the order in which the calls end.
fn calls_in<'t>(text: &'t str, name: &str) -> Vec<&'t str> {
    let tokens = highlight(text);
    let is_code = |at: &usize| {
        !tokens.iter().any(|(span, kind)| span.contains(at) && matches!(kind, Highlight::Text | Highlight::Comment))
    };
    let (mut open, mut calls) = (Vec::new(), Vec::new());
    for (at, bracket) in text.match_indices(['(', ')']).filter(|(at, _)| is_code(at)) {
        if bracket == "(" {
            let before = text[..at].trim_end();
            let start = before.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_').len();
            open.push(before[start..].eq_ignore_ascii_case(name).then_some(start));
        } else if let Some(Some(start)) = open.pop() {
            calls.push(&text[start..=at]);
        }
    }
    calls
}

fn is_same_key(a: &Value, b: &Value) -> bool {
    a.equals(b).unwrap_or(false)
}

impl Trace {
    fn fold_at(&self, site: usize) -> Option<(&Fold, RecordId)> {
        match self.plan.sites[site] {
            Site::Scan(scan) => Some((&self.plan.scans[scan].fold, self.plan.scans[scan].record)),
            Site::Total(total) => Some((&self.plan.totals[total].fold, self.plan.totals[total].record)),
            _ => None,
        }
    }

    pub(super) fn aggregate_fact(&self, site: usize, script: &Script, value: &Value, basis: Basis) -> Fact {
        Fact { value: Some(value.clone()), ..self.aggregate_among(site, &[script], basis) }
    }

    /// An aggregate is named as it is typed, where the sites of `scripts` can be matched with the calls in their text.
    fn aggregate_among(&self, site: usize, scripts: &[&Script], basis: Basis) -> Fact {
        let Some((fold, record)) = self.fold_at(site) else { return Fact::default() };
        let name = fold_name(fold);
        let mut sites = Vec::new();
        for expr in scripts.iter().flat_map(|script| script.program.walk()) {
            if let Expr::Site(other, _) = expr {
                sites.extend(self.fold_at(*other).filter(|(own, _)| fold_name(own) == name).map(|_| *other));
            }
        }
        sites.sort_unstable();
        sites.dedup();
        let calls = calls_in(scripts.first().and_then(|own| self.plan.map.text(&own.place)).unwrap_or_default(), &name);
        let typed =
            sites.binary_search(&site).ok().filter(|_| calls.len() == sites.len()).map(|index| calls[index].into());
        let name = typed.unwrap_or_else(|| format!("{name} over {}", self.plan.schema.layout(record).name));
        Fact { name, node: Some(self.plan.schema.records[record].path.clone()), basis, ..Fact::default() }
    }

    /// What one record gave. Where that is just one of its fields, the field stands for it.
    fn share(&self, share: Fact, mut inputs: Vec<Fact>) -> Fact {
        match inputs.pop_if(|only| only.value == share.value) {
            Some(only) if inputs.is_empty() => Fact { spot: only.spot.or(share.spot), ..only },
            last => {
                inputs.extend(last);
                let basis = if inputs.is_empty() { Basis::Given } else { Basis::Parts(inputs) };
                Fact { basis, ..share }
            }
        }
    }

    fn folded(fold: &Fold, inputs: Vec<Fact>, lack: Option<&str>) -> Explanation {
        let note = lack.or(inputs.is_empty().then_some("No record went into it."));
        let method = if lack.is_some() { Method::Unknown } else { Method::Fold(fold.clone()) };
        Explanation { inputs, method, notes: note.into_iter().map(String::from).collect(), ..Explanation::default() }
    }

    pub(super) fn explain_scan(&self, scan: usize, key: &Value, shares: Option<&Shares>) -> Explanation {
        let aggregate = &self.plan.scans[scan];
        let Some(Shares { listed, is_cut }) = shares else { return Explanation::saying(super::explain::BEFORE_TRACE) };
        let name = &self.plan.schema.layout(aggregate.record).name;
        let own = listed.iter().filter(|share| aggregate.key.is_none() || is_same_key(&share.key, key)).map(|share| {
            let inputs = share.readings.iter().filter_map(|reading| match reading {
                Reading::Input(slot, instance) => Some(self.input(*slot, instance.as_ref())),
                Reading::Site(_) => None,
            });
            let spot = Some(self.spot(aggregate.record, &share.instance));
            self.share(Fact { spot, ..Fact::new(name, share.value.clone(), Basis::Given) }, inputs.collect())
        });
        Self::folded(&aggregate.fold, own.collect(), is_cut.then_some("Only its first records are listed."))
    }

    pub(super) fn action_of(&self, step: &Noted) -> Option<&Step> {
        let Kind::Action { event, branch, index } = step.kind else { return None };
        let event = &self.plan.events[event];
        if branch == Branch::Then { &event.then } else { &event.otherwise }.get(index)
    }

    /// Says so where a step is an event whose condition kept a record out of the aggregates of `record`.
    fn passes_over(&self, step: &Noted, record: RecordId) -> Option<String> {
        let Kind::Event(event) = step.kind else { return None };
        let own = &self.plan.events[event];
        let condition = self.plan.map.text(&own.condition.as_ref()?.place)?.trim();
        let holds = self.log.evaluations[self.evaluations_of(step).next()?].result.as_ref().ok()?.to_boolean().ok()?;
        let feeds = |steps: &[Step]| {
            steps
                .iter()
                .any(|step| matches!(step, Step::Aggregate(feeding) if self.plan.feedings[*feeding].record == record))
        };
        let (taken, other) = if holds { (&own.then, &own.otherwise) } else { (&own.otherwise, &own.then) };
        let (line, event) = (step.visited.as_ref()?.1.node().line, event + 1);
        (feeds(other) && !feeds(taken))
            .then(|| format!("It leaves out line {line}: in event {event}, {condition} was {holds}."))
    }

    /// What was fed before step `number`, as the step `reader` sees it. `None` unless the field is an aggregate.
    pub(super) fn explain_feeds(
        &self,
        field: Slot,
        number: u64,
        reader: Option<u64>,
        fact: &Fact,
    ) -> Option<Explanation> {
        let (record, path) = (field.record as usize, fact.node.as_ref()?);
        let (_, fold, is_distinct) =
            self.plan.records[record].aggregates.iter().find(|own| own.0 == field.field as usize)?;
        let within: Vec<u64> = std::iter::successors(reader, |own| self.log.step(*own)?.cause).collect();
        let clears = |step: &Noted| match (&step.kind, self.action_of(step)) {
            (Kind::Write { preserve: false, .. }, _) => {
                self.writing_of(step).is_some_and(|own| own.record == record) && !within.contains(&step.number)
            }
            (_, Some(Step::Clear(records))) => records.contains(&record),
            _ => false,
        };
        let place = Place::value_of(path);
        let text = self.plan.map.text(&place).unwrap_or_default().trim();
        let (mut inputs, mut has_start, mut passed_over) = (Vec::new(), self.steps().start == 0, Vec::new());
        for step in self.steps_before(number) {
            if clears(step) {
                has_start = true;
                break;
            }
            passed_over.extend(self.passes_over(step, record));
            if matches!(self.action_of(step), Some(Step::Aggregate(feeding)) if self.plan.feedings[*feeding].record == record)
            {
                let fed = self.evaluations_of(step).find(|index| self.log.evaluations[*index].gives == Some(field));
                let read = step.visited.as_ref().map_or(record, |(read, _)| *read);
                let share = fed.map_or_else(
                    || Fact::new("", 1_i64.into(), Basis::Given),
                    |fed| self.result(Evaluated::InRun(fed)),
                );
                let share = Fact {
                    name: if text.is_empty() { &self.plan.schema.layout(read).name } else { text }.into(),
                    node: None,
                    spot: self.spot_of_step(step),
                    ..share
                };
                inputs
                    .push(self.share(share, fed.map(|fed| self.inputs_of(Evaluated::InRun(fed))).unwrap_or_default()));
            }
        }
        inputs.reverse();
        let mut taken = foldhash::HashSet::default();
        inputs.retain(|input| {
            let mut key = Vec::new();
            input.value.iter().for_each(|value| value.write_key(&mut key));
            !is_distinct || taken.insert(key)
        });
        let rule = format!("{}({}{text})", fold_name(fold), if *is_distinct { "distinct " } else { "" });
        let mut explanation = Self::folded(fold, inputs, (!has_start).then_some(BEGAN_EARLIER));
        let more = passed_over.len().checked_sub(MOST_PASSED_OVER).filter(|more| *more > 0);
        explanation.notes.extend(passed_over.into_iter().rev().take(MOST_PASSED_OVER));
        explanation.notes.extend(more.map(|more| format!("It leaves out {more} more.")));
        let result = self.evaluate_again(&explanation);
        let explanation = Explanation { rule, place: Some(place), step: reader, ..explanation };
        Some(self.conformed(explanation, field, result.as_ref(), fact))
    }

    pub(super) fn explain_total(&self, index: usize, key: &Value, number: u64) -> Explanation {
        let (total, schema) = (&self.plan.totals[index], &self.plan.schema);
        let Some(here) = self.log.index_of(number) else { return Explanation::saying(super::explain::BEFORE_TRACE) };
        let step = &self.log.steps[here];
        let opens =
            |own: &Noted| total.scope.is_some_and(|scope| schema.lineage(scope).any(|above| self.writes(own, above)));
        let is_late = self.writing_of(step).is_some_and(|writing| writing.late.iter().any(|late| {
            matches!(&late.script.program, Program::Expression(Expr::Site(site, _)) if matches!(self.plan.sites[*site], Site::Total(own) if own == index))
        }));
        let (mut steps, mut has_start, mut has_end) = (Vec::new(), self.steps().start == 0, !self.is_cut || !is_late);
        for own in is_late.then_some(step).into_iter().chain(self.steps_before(number)) {
            steps.push(own);
            if opens(own) {
                has_start = true;
                break;
            }
        }
        steps.reverse();
        for own in self.log.steps[here + 1..].iter().filter(|own| is_late && !own.is_undone) {
            if opens(own) {
                has_end = true;
                break;
            }
            steps.push(own);
        }
        let has_key = |own: &&Noted| {
            total.key.is_none_or(|at| self.written(own, at).value.is_some_and(|own| is_same_key(&own, key)))
        };
        let shares = steps.into_iter().filter(|own| self.writes(own, total.record)).filter(has_key).filter_map(|own| {
            let share = self.written(own, total.value);
            if share.value == Some(Value::Null) {
                return None;
            }
            let mut share = self.share(share.clone(), self.explain(&share).inputs);
            // A record that is only counted is told by its fields.
            if !share.has_causes() {
                share.basis = Basis::TargetRecord(own.number);
            }
            Some(share)
        });
        Self::folded(
            &total.fold,
            shares.collect(),
            (!has_start).then_some(BEGAN_EARLIER).or((!has_end).then_some(ENDS_LATER)),
        )
    }

    /// A late value's script reads only written rows: its operands were put in its own row at the write.
    pub(super) fn explain_late(&self, step: &Noted, writing: &Writing, late: &LateStep, fact: &Fact) -> Explanation {
        let (own, inputs) = (slot(writing.record, late.index), self.late_inputs(step, writing, &late.script));
        let note = match (&fact.value, self.is_partial) {
            (None, _) => ENDS_LATER,
            (_, true) => {
                "It is completed once the records that it totals are written. The sample may end before they do."
            }
            (_, false) => "It is completed once the records that it totals are written.",
        };
        let result = self.evaluate(&late.script.program, &inputs);
        let explanation = Explanation {
            rule: if self.is_field(own) { self.rule_at(&late.script) } else { String::new() },
            place: Some(late.script.place.clone()),
            step: Some(step.number),
            method: Method::Script { script: Arc::new(late.script.clone()), start: None, assigned: None },
            inputs,
            ..Explanation::saying(note)
        };
        self.conformed(explanation, own, result.as_ref(), fact)
    }

    fn late_inputs(&self, step: &Noted, writing: &Writing, script: &Script) -> Vec<Fact> {
        let mut facts: Vec<Fact> = Vec::new();
        for expr in script.program.walk() {
            let Expr::Input(read) = *expr else { continue };
            if facts.iter().any(|known| known.wire == Wire::Input(read)) {
                continue;
            }
            let (record, index) = (read.record as usize, read.field as usize);
            let row = match record == writing.record {
                true => Some(step),
                false => self.steps_before(step.number).find(|own| self.writes(own, record)),
            };
            let written = row.map_or_else(|| self.field_fact(read), |row| self.written(row, index));
            let fact = match record == writing.record && !self.is_field(read) {
                true => Fact { value: written.value, ..self.operand(step, writing, read) },
                false => Fact { name: format!("{}.{}", self.plan.schema.layout(record).name, written.name), ..written },
            };
            facts.push(Fact { wire: Wire::Input(read), ..fact });
        }
        facts
    }

    /// A total, or something that was read at the write.
    fn operand(&self, step: &Noted, writing: &Writing, operand: Slot) -> Fact {
        if let Some(LateStep { script, .. }) = writing.late.iter().find(|late| late.index == operand.field as usize)
            && let Program::Expression(Expr::Site(site, key)) = &script.program
            && let Site::Total(total) = self.plan.sites[*site]
        {
            let inputs = self.late_inputs(step, writing, script);
            let key = key.first().and_then(|key| self.evaluate(&Program::Expression(key.clone()), &inputs));
            let scripts = writing.late.iter().map(|late| &late.script).chain(&writing.captures);
            let scripts: Vec<&Script> = scripts.filter(|own| own.place == script.place).collect();
            return self.aggregate_among(*site, &scripts, Basis::Total(total, key.unwrap_or_default(), step.number));
        }
        let Some(index) = self.evaluations_of(step).find(|index| self.log.evaluations[*index].gives == Some(operand))
        else {
            return Fact::default();
        };
        let called = |name: &str| Fact {
            name: format!("{name}(…)"),
            basis: Basis::Evaluation(Evaluated::InRun(index)),
            ..Fact::default()
        };
        match &self.log.evaluations[index].script.program {
            Program::Expression(Expr::Invoke(function, _)) => called(&self.plan.library.functions[*function].name),
            Program::Expression(Expr::Call(function, ..)) => called(function.name),
            _ => self.inputs_of(Evaluated::InRun(index)).pop().unwrap_or_default(),
        }
    }
}
