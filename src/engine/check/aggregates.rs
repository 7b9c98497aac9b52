//! Binds aggregate functions: which records they range over, and what lets a result be kept or indexed.

use super::scope::Scope;
use crate::engine::plan::{Equality, Plan, ScanAggregate, Script, Site, Subject, Total};
use crate::engine::schema::{RecordId, slot};
use crate::script::{AggregateCall, Arithmetic, Comparison, Expr, Program, RunFunction, Variable};
use crate::value::Type;

/// The record that an expression reads by itself, and whether it reads it as written.
fn record_read(plan: &Plan, expr: &Expr) -> Option<(RecordId, bool)> {
    match expr {
        Expr::Input(slot) => Some((slot.record as usize, false)),
        Expr::Site(site, _) => match plan.sites[*site] {
            Site::Output(slot) => Some((slot.record as usize, true)),
            Site::Record { record, is_output } => Some((record, is_output)),
            Site::Call { subject: Subject::Record(record), .. } => Some((record, false)),
            _ => None,
        },
        _ => None,
    }
}

/// What an expression depends on, seen from an aggregate.
#[derive(Default)]
struct Needs {
    /// The record in hand, or something that changes with it.
    inner: bool,
    outside: Vec<Expr>,
    is_volatile: bool,
}

struct Range<'a> {
    plan: &'a Plan,
    record: RecordId,
    is_output: bool,
}

impl Range<'_> {
    fn needs(&self, expr: &Expr) -> Needs {
        let mut needs = Needs::default();
        self.add(expr, true, &mut needs);
        needs
    }

    /// `has_locals`: whether local variables are those of the script around the aggregate.
    fn add(&self, whole: &Expr, has_locals: bool, needs: &mut Needs) {
        let (plan, schema) = (self.plan, &self.plan.schema);
        for expr in whole.walk() {
            match (expr, record_read(plan, expr)) {
                // Relatives are found through the record in hand, or through the scope, which a kept result goes by.
                (_, Some((record, is_output))) if is_output == self.is_output && self.is_bound(record) => {
                    needs.inner = true
                }
                (_, Some(_)) | (Expr::Variable { variable: Variable::Global(_), .. }, _) => {
                    needs.outside.push(expr.clone())
                }
                (Expr::Variable { .. }, _) if has_locals => needs.outside.push(expr.clone()),
                (Expr::Call(function, ..), _) => needs.is_volatile |= function.is_volatile,
                (Expr::Invoke(function, _), _) => {
                    for body in plan.library.reachable(*function) {
                        needs.is_volatile |= body.assigns_global();
                        for part in
                            body.expressions().flat_map(Expr::walk).filter(|part| !matches!(part, Expr::Invoke(..)))
                        {
                            let mut alone = part.clone();
                            alone.operands_mut().fill(Expr::NULL);
                            self.add(&alone, false, needs);
                        }
                    }
                    // In the map's script, the functions are not compiled yet.
                    needs.is_volatile |= plan.library.functions.is_empty();
                }
                (Expr::Site(site, arguments), _) => match &plan.sites[*site] {
                    Site::Scan(scan) => {
                        let scan = &plan.scans[*scan];
                        let is_beneath = scan.record != self.record && schema.contains(self.record, scan.record);
                        let mut nested = Needs { is_volatile: scan.is_volatile, ..Needs::default() };
                        let outer = scan.outside.iter().chain(scan.key.as_ref().map(|key| &key.outer));
                        outer.for_each(|part| self.add(part, has_locals, &mut nested));
                        if !is_beneath && !nested.inner {
                            nested.outside = vec![expr.clone()];
                        } else if !is_beneath {
                            // It goes by the record in hand, and by a scope of its own that may change.
                            nested.is_volatile |= schema.records[scan.record].parent.is_some() || scan.group.is_some();
                        }
                        needs.inner |= is_beneath || nested.inner;
                        needs.is_volatile |= nested.is_volatile;
                        needs.outside.extend(nested.outside);
                    }
                    Site::Total(_) if arguments.iter().all(|key| !self.needs(key).inner) => {
                        needs.outside.push(expr.clone())
                    }
                    Site::Call { function: RunFunction::Property(_), .. } if arguments.is_empty() => {
                        needs.outside.push(expr.clone())
                    }
                    Site::Call { function: RunFunction::Lookup, .. } => {
                        needs.is_volatile |= schema.ports.iter().any(|port| port.is_memory)
                    }
                    Site::Call {
                        function: RunFunction::MacroValue | RunFunction::MacroExpand | RunFunction::IsMacroDefined,
                        ..
                    } => {}
                    _ => needs.is_volatile = true,
                },
                _ => {}
            }
        }
    }

    /// Whether `record` is the ranged one, above it or beneath it.
    fn is_related(&self, record: RecordId) -> bool {
        self.plan.schema.contains(record, self.record) || self.plan.schema.contains(self.record, record)
    }

    fn is_bound(&self, record: RecordId) -> bool {
        // A single record beside the ranged one's ancestors follows from them.
        let schema = &self.plan.schema;
        let anchor = schema.lineage(record).find(|above| schema.records[*above].repeats || self.is_related(*above));
        self.is_related(record) || (!self.is_output && anchor.is_some_and(|anchor| self.is_related(anchor)))
    }

    /// Takes from `condition` the equalities of something inner with something from outside, as one key.
    fn split(
        &self,
        condition: Option<Expr>,
        kind: impl Fn(&Expr) -> Option<Type>,
    ) -> (Option<[Expr; 2]>, Option<Expr>) {
        let (mut due, mut rest, mut equalities) = (Vec::from_iter(condition), Vec::new(), Vec::new());
        while let Some(part) = due.pop() {
            match part {
                Expr::And(pair) => due.extend(pair.into_iter().rev()),
                Expr::Compare(Comparison::Equal, pair) if let Some(inner) = self.inner_side(&pair) => {
                    let [left, right] = *pair;
                    equalities.push(if inner == 0 { [left, right] } else { [right, left] });
                }
                other => rest.push(other),
            }
        }
        let spelled = |pair: &[Expr; 2]| spelled_alike(pair, pair.each_ref().map(&kind));
        let parts: Vec<[Expr; 2]> = equalities.iter().filter_map(spelled).collect();
        let key = if parts.len() > 1 {
            equalities.retain(|pair| spelled(pair).is_none());
            let separated = |part: &Expr| [part.clone(), Expr::Constant("\u{1F}\0".into())];
            Some([0, 1].map(|side| Expr::Join(parts.iter().flat_map(|pair| separated(&pair[side])).collect())))
        } else {
            let first = equalities.iter().position(|pair| self.is_one_field(pair)).unwrap_or(0);
            (!equalities.is_empty()).then(|| equalities.remove(first))
        };
        rest.extend(equalities.into_iter().map(|pair| Expr::Compare(Comparison::Equal, pair.into())));
        (key, rest.into_iter().reduce(|left, right| Expr::And([left, right].into())))
    }

    fn is_one_field(&self, pair: &[Expr; 2]) -> bool {
        let field = |expr: &Expr| match expr {
            Expr::Input(slot) => Some((*slot, false)),
            Expr::Site(site, _) if let Site::Output(slot) = self.plan.sites[*site] => Some((slot, true)),
            _ => None,
        };
        field(&pair[0]).is_some_and(|left| Some(left) == field(&pair[1]))
    }

    fn inner_side(&self, pair: &[Expr; 2]) -> Option<usize> {
        // `Line.key = key` would always hold. What is meant is the key of the record where the aggregate stands.
        if self.is_one_field(pair) {
            return Some(0);
        }
        let needs = pair.each_ref().map(|side| self.needs(side));
        (0..2).find(|inner| {
            let (inner, outer) = (&needs[*inner], &needs[1 - inner]);
            inner.inner && inner.outside.is_empty() && !outer.inner && !outer.outside.is_empty() && !outer.is_volatile
        })
    }
}

/// The two sides of an equality in a form whose text is the same just where they are equal, if there is one.
fn spelled_alike(pair: &[Expr; 2], kinds: [Option<Type>; 2]) -> Option<[Expr; 2]> {
    let is_exact = |kind| matches!(kind, Type::Integer | Type::Decimal | Type::Text);
    // A quotient has no trailing zeros.
    let quotient = |side| Expr::Arithmetic(Arithmetic::Divide, [side, Expr::Constant(1_i64.into())].into());
    match (kinds[0]?, kinds[1]?) {
        (Type::Float | Type::DateTime, _) => None,
        (left, right) if left == right && left != Type::Decimal => Some(pair.clone()),
        (left, right) => (is_exact(left) && is_exact(right)).then(|| pair.clone().map(quotient)),
    }
}

impl Scope<'_> {
    pub(super) fn bind_aggregate(&mut self, call: AggregateCall) -> Result<Expr, String> {
        let (plan, schema) = (&self.checker.plan, &self.checker.plan.schema);
        let named = call.value.walk().filter_map(|expr| record_read(plan, expr));
        // Of equally deep records the first is taken, and one that repeats before one that does not.
        let rank = |(record, is_output): (RecordId, bool)| {
            (is_output, schema.outermost_repeating(record).is_some(), schema.records[record].depth)
        };
        let (record, is_output) = named
            .reduce(|best, other| if rank(other) > rank(best) { other } else { best })
            .ok_or("an aggregate needs a field or a record to range over, as in Sum(Line.qty) or Count(Line)")?;
        let range = Range { plan, record, is_output };
        let (equality, condition) = range.split(call.condition, |expr| self.checker.kind(expr));
        let is_idle = |expr: &Expr| matches!(expr, Expr::Compare(_, pair) if range.is_one_field(pair));
        if condition.iter().flat_map(Expr::walk).any(is_idle) {
            return Err("this compares a field with itself; to mean the outer record's value, put that in a variable \
                        first, as in `Dim mine = qty : Count(Line, Line.qty > mine)`"
                .into());
        }
        let mut needs = range.needs(&call.value);
        condition.iter().for_each(|condition| range.add(condition, true, &mut needs));
        let key = equality.map(|[inner, outer]| Equality {
            is_text: self.checker.kind(&outer) == Some(Type::Text),
            inner,
            outer,
        });
        let in_group = |group: &usize| schema.contains(plan.groups[*group].record, record);
        let aggregate = ScanAggregate {
            record,
            group: self.setting.group.filter(in_group),
            fold: call.fold,
            value: call.value,
            condition,
            key,
            outside: needs.outside,
            is_volatile: needs.is_volatile,
        };
        if is_output {
            return self.bind_total(aggregate);
        }
        self.checker.plan.scans.push(aggregate);
        Ok(self.checker.add_site(Site::Scan(self.checker.plan.scans.len() - 1), Vec::new()))
    }

    /// An aggregate over what is written takes its values from hidden fields of the ranged record.
    fn bind_total(&mut self, aggregate: ScanAggregate) -> Result<Expr, String> {
        let ScanAggregate { record, fold, value, condition, key, outside, .. } = aggregate;
        let schema = &self.checker.plan.schema;
        let name = &schema.layout(record).name;
        if !outside.is_empty() {
            return Err(format!(
                "an aggregate over the written {name} records can read only their fields and their ancestors', and \
                 compare one of them with `=`; put what else it needs in a field of {name}"
            ));
        }
        let in_own_port = self.setting.to.filter(|to| schema.records[*to].port == schema.records[record].port);
        let scope = in_own_port.and_then(|to| schema.lineage(record).skip(1).find(|above| schema.contains(*above, to)));
        let value = self.hide(
            record,
            match condition {
                Some(condition) => Expr::Switch(vec![condition, value]),
                None => value,
            },
        );
        let has_text_key = key.as_ref().is_some_and(|key| key.is_text);
        let (key, outer) = key.map(|key| (self.hide(record, key.inner), key.outer)).unzip();
        let is_running = !self.setting.is_field || in_own_port.is_none();
        self.checker.plan.totals.push(Total { record, scope, fold, value, key, has_text_key, is_running });
        Ok(self.checker.add_site(Site::Total(self.checker.plan.totals.len() - 1), Vec::from_iter(outer)))
    }

    /// Adds a hidden field to a target record, and gives its index in the record's rows.
    fn hide(&mut self, record: RecordId, value: Expr) -> usize {
        let index = self.checker.plan.width(record);
        let kind = self.checker.kind(&value);
        self.checker.kinds.extend(kind.map(|kind| (slot(record, index), kind)));
        self.checker.plan.records[record]
            .hidden
            .push(Script { program: Program::Expression(value), place: self.place.clone() });
        index
    }
}
