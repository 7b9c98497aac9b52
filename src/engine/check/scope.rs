//! The map's names, as the script compiler asks for them.

use foldhash::HashMap;

use super::names::{self, Found, Meaning, Miss};
use super::{Checker, Setting};
use crate::engine::plan::{Plan, Site};
use crate::engine::schema::slot;
use crate::engine::{Severity, Spelling, Subject};
use crate::map::{Key, Place};
use crate::script::{self, AggregateCall, Expr, Fold, Name, Naming, Reference, RunCall, Slot, Unresolved, spell_name};
use crate::value::Type;

/// Past this many problems no nearest name is sought, so that checking a badly broken map stays quick.
const PROBLEMS_WITH_SUGGESTIONS: usize = 40;
/// Nor once the errors so far, times the map's fields, come to this.
const MOST_COMPARED: usize = 50_000;

pub(super) struct Scope<'a> {
    pub checker: &'a mut Checker,
    pub place: &'a Place,
    pub setting: Setting,
}

pub(super) fn field_kind(plan: &Plan, inferred: &HashMap<Slot, Type>, slot: Slot) -> Option<Type> {
    let field = plan.schema.field(slot);
    let port = plan.schema.port_of(slot.record as usize);
    let is_source = port.is_source() && !port.is_block;
    let unstated = || if is_source { Some(Type::Text) } else { inferred.get(&slot).copied() };
    field.kind.or(field.scale.map(|_| Type::Decimal)).or_else(unstated)
}

pub(super) fn fold_kind(fold: &Fold, of_values: Option<Type>) -> Option<Type> {
    match fold {
        Fold::Count => Some(Type::Integer),
        Fold::Concat(_) => Some(Type::Text),
        Fold::Avg => Some(of_values.filter(|kind| *kind == Type::Float).unwrap_or(Type::Decimal)),
        Fold::Sum => Some(of_values.filter(|kind| kind.is_number()).unwrap_or(Type::Decimal)),
        Fold::Min | Fold::Max | Fold::First | Fold::Last => of_values,
    }
}

impl Checker {
    /// The type of an expression, where it can be told.
    pub(super) fn kind(&self, expr: &Expr) -> Option<Type> {
        let plan = &self.plan;
        expr.kind(&|outside| match outside {
            Expr::Input(slot) => field_kind(plan, &self.kinds, *slot),
            Expr::Site(site, _) => match &plan.sites[*site] {
                Site::Output(slot) => field_kind(plan, &self.kinds, *slot),
                Site::Record { .. } | Site::Assign(_) | Site::FieldScripts(_) => None,
                Site::Scan(scan) => fold_kind(&plan.scans[*scan].fold, self.kind(&plan.scans[*scan].value)),
                Site::Total(total) => {
                    let total = &plan.totals[*total];
                    fold_kind(&total.fold, self.kinds.get(&slot(total.record, total.value)).copied())
                }
                Site::Call { function, .. } => function.entry()?.returns,
            },
            _ => None,
        })
    }
}

impl<'a> Scope<'a> {
    pub fn new(checker: &'a mut Checker, place: &'a Place, setting: Setting) -> Self {
        Self { checker, place, setting }
    }

    fn reference(&mut self, (record, field): Found, is_output: bool) -> Reference {
        let expr = match field {
            Some(field) if is_output => self.checker.add_site(Site::Output(slot(record, field)), Vec::new()),
            Some(field) => Expr::Input(slot(record, field)),
            None => self.checker.add_site(Site::Record { record, is_output }, Vec::new()),
        };
        let schema = &self.checker.plan.schema;
        let is_untyped = schema.port_of(record).is_source()
            && field.map(|field| slot(record, field)).is_some_and(|slot| {
                schema.field(slot).kind.is_none() && self.checker.kind(&Expr::Input(slot)) == Some(Type::Text)
            });
        Reference { expr, is_untyped }
    }

    fn by_address(&mut self, name: &Name<'_>) -> Result<Reference, Unresolved> {
        let (plan, address) = (&self.checker.plan, &name.segments[0]);
        let path = plan.map.find(&address.name);
        let Some((path, found @ (record, Some(_)))) =
            path.and_then(|path| Some((path.clone(), plan.schema.locate(&path)?)))
        else {
            let fields = |record| plan.schema.layout(record).fields.iter().map(move |field| (record, &field.name));
            let all = (0..plan.schema.records.len()).flat_map(fields);
            let candidates =
                all.map(|(record, name)| format!("{}/{name}", plan.schema.records[record].address)).collect();
            return Err(Unresolved::Unknown { candidates });
        };
        let is_output =
            !plan.schema.port_of(record).is_source() && Some(plan.schema.records[record].port) != self.setting.port;
        self.checker.note_address(self.place, &path, address.span.start, name.span.clone(), Spelling::Quoted);
        Ok(self.reference(found, is_output))
    }

    /// Names of as many parts as the unknown one has.
    fn candidates(&self, parts: usize) -> Vec<String> {
        let schema = &self.checker.plan.schema;
        let (problems, mut candidates) = (&self.checker.problems, Vec::new());
        let is_sought = problems.len() < PROBLEMS_WITH_SUGGESTIONS && {
            let fields: usize = (0..schema.records.len()).map(|record| schema.layout(record).fields.len()).sum();
            problems.iter().filter(|problem| problem.severity == Severity::Error).count() * fields < MOST_COMPARED
        };
        for record in (0..schema.records.len()).filter(|_| is_sought) {
            let (port, layout) = (schema.port_of(record), schema.layout(record));
            let is_readable = port.is_source() || Some(schema.records[record].port) == self.setting.port;
            let own = [&port.name, &layout.name].map(|name| spell_name(name));
            let fields = layout.fields.iter().map(|field| [own.as_slice(), &[spell_name(&field.name)]].concat());
            for name in fields.chain([own.to_vec()]).filter(|_| is_readable || parts > 1) {
                let kept = if is_readable { parts.min(name.len()) } else { name.len() };
                candidates.push(name[name.len() - kept..].join("."));
            }
        }
        candidates
    }

    fn refusal(&self, miss: Miss, name: &[&str]) -> Unresolved {
        let (plan, written) = (&self.checker.plan, name.join("."));
        let spelled = |found: Found| {
            format!("`{}`", names::shortest(plan, &[self.setting], &names::path_of(&plan.schema, found)))
        };
        match miss {
            Miss::Ambiguous(all) => {
                let choices: Vec<String> = all.into_iter().take(4).map(spelled).collect();
                Unresolved::Refused(format!("`{written}` is ambiguous here; write {}", choices.join(" or ")))
            }
            Miss::Unknown => {
                let targets = plan
                    .schema
                    .fields_named(&written)
                    .iter()
                    .map(|slot| (slot.record as usize, Some(slot.field as usize)));
                let is_other = |found: &Found| Place::value_of(&names::path_of(&plan.schema, *found)) != *self.place;
                let candidates = self.candidates(name.len());
                let is_function = script::functions().any(|function| function.name.eq_ignore_ascii_case(&written));
                match targets.into_iter().find(is_other) {
                    Some(found) if !is_function && script::nearest(&written, &candidates).is_none() => {
                        Unresolved::Refused(format!(
                            "there is no source field `{written}`; the target's is {}",
                            spelled(found)
                        ))
                    }
                    _ => Unresolved::Unknown { candidates },
                }
            }
        }
    }
}

impl script::Scope for Scope<'_> {
    fn is_source_field(&self, name: &str) -> bool {
        let schema = &self.checker.plan.schema;
        schema.fields_named(name).iter().any(|slot| {
            let port = schema.records[slot.record as usize].port;
            schema.ports[port].is_source() || Some(port) == self.setting.port
        })
    }

    fn resolve(&mut self, name: &Name<'_>) -> Result<Reference, Unresolved> {
        if name.naming == Naming::Address {
            return self.by_address(name);
        }
        let schema = &self.checker.plan.schema;
        let parts: Vec<&str> = name.segments.iter().map(|segment| segment.name.as_str()).collect();
        let as_record = || names::resolve(schema, self.setting, &parts, true);
        let meaning = match names::resolve(schema, self.setting, &parts, false) {
            Err(Miss::Unknown) if name.may_be_record => as_record(),
            Err(Miss::Unknown)
                if as_record().is_ok()
                    && !script::functions().any(|function| function.name.eq_ignore_ascii_case(parts[0])) =>
            {
                let written = parts.join(".");
                return Err(Unresolved::Refused(format!(
                    "`{written}` is a record; name one of its fields, or use Count({written})"
                )));
            }
            as_field if name.may_be_record => as_record().or(as_field),
            as_field => as_field,
        };
        if matches!(meaning, Err(Miss::Unknown))
            && let Some(expr) = self.unset_value(name)
        {
            return Ok(Reference { expr, is_untyped: false });
        }
        let schema = &self.checker.plan.schema;
        let Meaning { found, is_output, qualifiers } = meaning.map_err(|miss| self.refusal(miss, &parts))?;
        let spelling = if name.naming == Naming::Quoted { Spelling::Quoted } else { Spelling::Name };
        let last = names::path_of(schema, found);
        for (segment, node) in name.segments.iter().zip(qualifiers.into_iter().chain([last])) {
            self.checker.note_use(self.place, segment.span.clone(), name.span.clone(), spelling, Subject::Node(node));
        }
        Ok(self.reference(found, is_output))
    }

    fn aggregate(&mut self, call: AggregateCall) -> Result<Expr, String> {
        self.bind_aggregate(call)
    }

    fn bind(&mut self, call: RunCall) -> Result<Expr, String> {
        self.bind_call(call)
    }

    fn is_value(&self, word: &str) -> bool {
        self.means_value(word)
    }

    fn assigns_fields(&self) -> bool {
        matches!(self.place.key, Key::Hook(_))
    }

    fn assign(&mut self, field: &Expr, value: Expr) -> Option<Result<Expr, String>> {
        self.bind_assignment(field, value)
    }

    fn kind(&self, expr: &Expr) -> Option<Type> {
        self.checker.kind(expr)
    }

    fn field_names(&self) -> Vec<String> {
        self.candidates(1)
    }
}
