//! Reading a field of a repeated record that is not open: picking one of the records by the codes that tell them apart.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::apply::appended;
use super::draft::Draft;
use super::links::link_of;
use super::triggers::{is_edi, lineage, repeats, writers};
use super::{Edit, End, Mapping, Outlines, Refusal};
use crate::engine::{SourceSample, check};
use crate::map::{Map, NodePath, Place};
use crate::value::Value;

/// The longest text that looks like a code. EDI qualifiers have up to three characters.
const CODE_LENGTH: usize = 3;
/// How many fields of a record are offered as its qualifier, and how many values of each.
const MOST_FIELDS: usize = 3;
const MOST_VALUES: usize = 50;

/// Which of the repeated records a field is read from.
#[derive(Clone, Debug, PartialEq)]
pub enum Pick {
    /// The first in which each of these fields has its value.
    Where(Vec<(NodePath, Value)>),
    /// An aggregate function over all of them.
    Fold(&'static str),
    /// The open one, or else the only one.
    Plain,
}

/// A pick that fits some records of the sample.
pub struct Qualifier {
    pub tests: Vec<(NodePath, Value)>,
    /// What the first of those records has in the field.
    pub example: Value,
    pub count: usize,
}

/// The sample's rows of one record type, in runs that share a parent.
fn families(sample: &SourceSample, record: usize) -> Vec<Vec<&[Value]>> {
    let (parent, mut families) = (sample.layout.records[record].parent, vec![Vec::new()]);
    for row in &sample.rows {
        match families.last_mut() {
            Some(family) if row.record == record => family.push(row.values.as_slice()),
            Some(family) if Some(row.record) == parent && !family.is_empty() => families.push(Vec::new()),
            _ => {}
        }
    }
    families
}

fn is_code(value: &Value) -> bool {
    !value.is_empty() && value.to_string().chars().count() <= CODE_LENGTH
}

/// 1, 2, 3 or 10, 20, 30: a number of the record, which says nothing of its kind.
fn is_numbering(family: &[&[Value]], field: usize) -> bool {
    let number = |row: &&[Value]| row[field].to_integer().ok();
    let step = family.first().and_then(number).filter(|step| [1, 10].contains(step));
    step.is_some_and(|step| family.iter().zip(1..).all(|(row, place)| number(row) == Some(step * place)))
}

/// The fields that may tell a record's kinds apart, the likeliest first.
fn telling_fields(sample: &SourceSample, record: usize, except: Option<usize>) -> Vec<usize> {
    let (layout, families) = (&sample.layout.records[record], families(sample, record));
    let values = |field: usize| families.iter().flatten().map(move |row| &row[field]);
    let can_test = |value: &Value| {
        matches!(value, Value::Text(_) | Value::Integer(_) | Value::Boolean(_)) && value.to_string() != layout.tag
    };
    let mut fields: Vec<_> =
        (0..layout.fields.len()).filter(|field| Some(*field) != except && values(*field).any(can_test)).collect();
    let rank = |&field: &usize| {
        let differs = |family: &Vec<&[Value]>| {
            family.iter().map(|row| row[field].to_string()).collect::<HashSet<_>>().len() == family.len()
        };
        let numbers = families.iter().any(|family| family.len() > 1 && is_numbering(family, field));
        (numbers, !families.iter().all(differs), !values(field).all(is_code))
    };
    fields.sort_by_cached_key(rank);
    // Beside codes that tell every record from its siblings, other fields would only lengthen the list.
    let best = (false, false, false);
    if fields.first().is_some_and(|first| rank(first) == best) {
        fields.retain(|field| rank(field) == best);
    }
    fields
}

/// Whether a segment stands several times in one place, each time under a code in its first element.
fn has_kinds(sample: &SourceSample, record: &NodePath) -> bool {
    let Some((record, _)) = sample.layout.locate(&record.items) else { return false };
    let is_coded = |family: &Vec<&[Value]>| {
        family.len() > 1 && family.iter().all(|row| row.first().is_some_and(is_code)) && !is_numbering(family, 0)
    };
    sample.layout.records[record].parent.is_some() && families(sample, record).iter().any(is_coded)
}

/// The repeating records at and above `source`'s that are not open when `target` is written, the nearest first.
fn unopened(map: &Map, source: &NodePath, target: &NodePath, sample: Option<&SourceSample>) -> Vec<NodePath> {
    let Some(record) = target.parent().filter(|_| map.field(target).is_some_and(|own| own.aggregate.is_none())) else {
        return Vec::new();
    };
    let mut events = writers(map, |to| *to == record);
    if events.is_empty() {
        events = writers(map, |to| record.contains(to));
    }
    let mut places: Vec<_> = events.into_iter().map(|index| map.find(&map.events[index].at)).collect();
    places.extend(lineage(&record).filter_map(|above| link_of(map, &above)).map(Some));
    if places.is_empty() && repeats(map, &record) {
        // It may be the master of a linked child.
        places.extend(map.descendants(&record).iter().filter_map(|(below, _)| link_of(map, below)).map(Some));
    }
    let is_unopened = |above: &NodePath| {
        // In its own walk, a top-level record stays readable after its visit.
        let opens =
            |at: &NodePath| above.contains(at) || above.items.len() == 1 && at.port == above.port && !at.is_port();
        match places.as_slice() {
            [] => is_edi(map, source) && sample.is_some_and(|sample| has_kinds(sample, above)),
            places => !places.iter().flatten().any(opens),
        }
    };
    lineage(source).filter(|above| repeats(map, above) && is_unopened(above)).collect()
}

/// The codes under which the sample has `source`, in the records that are `unopened`.
pub fn qualifiers(sample: &SourceSample, source: &NodePath, unopened: &[NodePath]) -> Vec<Qualifier> {
    let layout = &sample.layout;
    let Some((record, Some(field))) = layout.locate(&source.items) else { return Vec::new() };
    let telling = |path: &NodePath| {
        let (above, _) = layout.locate(&path.items)?;
        let fields = telling_fields(sample, above, Some(field).filter(|_| above == record));
        (!fields.is_empty()).then_some((above, fields))
    };
    let telling: Vec<_> = unopened.iter().filter_map(telling).collect();
    let Some(((nearest, choices), outer)) = telling.split_first() else { return Vec::new() };
    let path_of = |(record, field): (usize, usize)| {
        let record = &layout.records[record];
        NodePath { items: record.items.clone(), ..*source }.child(record.fields[field].item)
    };
    let mut all = Vec::new();
    for choice in choices.iter().take(MOST_FIELDS) {
        let tested: Vec<_> =
            outer.iter().rev().map(|(above, fields)| (*above, fields[0])).chain([(*nearest, *choice)]).collect();
        let (mut open, mut found) = (vec![&[][..]; layout.records.len()], IndexMap::<Vec<String>, Qualifier>::new());
        for row in &sample.rows {
            open[row.record] = &row.values;
            let codes = tested.iter().map(|(above, field)| open[*above].get(*field).filter(|code| !code.is_empty()));
            let Some(codes) = codes.collect::<Option<Vec<_>>>().filter(|_| row.record == record) else { continue };
            let new = || Qualifier {
                tests: tested.iter().zip(&codes).map(|(at, code)| (path_of(*at), (*code).clone())).collect(),
                example: row.values[field].clone(),
                count: 0,
            };
            found.entry(codes.iter().map(ToString::to_string).collect()).or_insert_with(new).count += 1;
        }
        all.extend(found.into_values().take(MOST_VALUES));
    }
    all
}

impl Pick {
    /// `a = "1" And b = 2`, with each field as `name` spells it.
    pub fn condition(tests: &[(NodePath, Value)], name: impl Fn(&NodePath) -> String) -> String {
        let test = |(field, code): &(NodePath, Value)| match code {
            Value::Integer(_) | Value::Boolean(_) => format!("{} = {code}", name(field)),
            _ => format!("{} = \"{}\"", name(field), code.to_string().replace('"', "\"\"")),
        };
        tests.iter().map(test).collect::<Vec<_>>().join(" And ")
    }
}

impl Outlines {
    /// The map with `source` mapped onto `target`, and where the two are then.
    fn tried(&self, map: &Map, source: &End, target: &End) -> Result<(Draft, [NodePath; 2]), Refusal> {
        let (mut draft, address) = (Draft::of(map), self.describe(map, source));
        let (edit, mut targets) = self.map_fields(map, &[(source.clone(), target.clone())], Mapping::Replace)?;
        draft.apply(edit)?;
        let source = if let End::Node(_) = source { draft.map.find(&address) } else { self.locate(&draft.map, source) };
        let paths = source.zip(targets.pop()).ok_or_else(|| Refusal::missing("field"))?;
        Ok((draft, paths.into()))
    }

    /// The addresses of the repeated records that mapping `source` onto `target` has to pick from.
    pub fn repeated(&self, map: &Map, source: &End, target: &End, sample: Option<&SourceSample>) -> Vec<String> {
        let Ok((draft, [source, target])) = self.tried(map, source, target) else { return Vec::new() };
        // A record that has just come from the schema shifts the others against the sample's.
        let records = |map: &Map| {
            map.descendants(&source.root()).into_iter().filter(|(path, _)| map.field(path).is_none()).count()
        };
        let sample = sample.filter(|_| records(map) == records(&draft.map));
        unopened(&draft.map, &source, &target, sample).iter().map(|record| draft.map.address(record)).collect()
    }

    /// Maps `source`, which is in the map, as `pick` says. Returns where the target is then.
    pub fn map_picked(
        &self,
        map: &Map,
        (source, target): (&NodePath, &End),
        pick: &Pick,
        how: Mapping,
    ) -> Result<(Edit, NodePath), Refusal> {
        let old = if let End::Node(path) = target { map.field(path) } else { None };
        let (mut draft, [source, target]) = self.tried(map, &End::Node(source.clone()), target)?;
        let (checked, place) = (check(&draft.map), Place::value_of(&target));
        let name = |field: &NodePath| checked.name_with_record(&place, field);
        let text = match pick {
            Pick::Where(tests) => format!("First({}, {})", name(&source), Pick::condition(tests, name)),
            Pick::Fold(function) => format!("{function}({})", name(&source)),
            Pick::Plain => checked.name_for(&place, &source),
        };
        let text = old.filter(|_| how == Mapping::Append).map_or(text.clone(), |old| appended(&old.value, &text));
        draft.apply(Edit::SetText { place, text })?;
        Ok((draft.finish("Map field"), target))
    }
}
