//! Adds a schema's items to a port: in schema order, with their ancestors and whatever they make necessary.

use std::collections::BTreeSet;
use std::ops::Bound;

use super::outline::{Member, Outline, Route};
use super::steps::{local_name, path_of};
use crate::formats::allowed;
use crate::map::{Field, Format, Item, Port, Record, Side};
use crate::value::Type;

/// Ends a schema whose required parts never end.
const MOST_REQUIRED: usize = 5000;

/// The routes of a port's records and fields.
#[derive(Clone, Default)]
struct Used(BTreeSet<Route>);

impl Used {
    fn at_or_beneath<'a>(&'a self, route: &'a [usize]) -> impl Iterator<Item = &'a Route> {
        let from = self.0.range::<[usize], _>((Bound::Included(route), Bound::Unbounded));
        from.take_while(move |other| other.starts_with(route))
    }

    /// The members of the shape at `route` that are in use.
    fn members(&self, route: &[usize]) -> BTreeSet<usize> {
        self.at_or_beneath(route).filter_map(|other| other.get(route.len()).copied()).collect()
    }
}

impl Outline {
    fn used(&self, items: &[Item]) -> Used {
        Used(self.routes(items).into_iter().map(|(_, route, _)| route).collect())
    }

    /// Gives a port the items that every document has.
    pub(super) fn begin(&self, port: &mut Port) {
        let mut routes = self.lacking(&Used::default());
        routes.retain(|route| self.side == Side::Target || !self.is_empty_element(route));
        self.grow(port, routes);
    }

    fn is_empty_element(&self, route: &[usize]) -> bool {
        self.member(route).is_some_and(|member| member.leaf().is_none() && !member.is_record)
    }

    /// After a target has lost some of the items that it had `before`: writes a required element empty where its
    /// content is gone, and updates `required`. Returns what else the document now lacks.
    pub fn shrink(&self, items: &mut Vec<Item>, before: &[Item]) -> Vec<Route> {
        let before = self.used(before);
        let mut lacking = self.lacking(&self.used(items));
        lacking.retain(|route| !self.is_empty_element(route) || before.at_or_beneath(route).next().is_some());
        let is_lost = |route: &Route| lacking.iter().any(|above| above.len() < route.len() && route.starts_with(above));
        let (empty, lacking): (Vec<_>, Vec<_>) =
            lacking.iter().filter(|route| !is_lost(route)).cloned().partition(|route| self.is_empty_element(route));
        empty.iter().for_each(|route| self.insert(items, 0, route));
        let after = self.used(items);
        self.update_required(items, &[], &before, &after);
        lacking
    }

    /// Adds the items at `wanted` that the port lacks. A target also gets all that its document then needs, and
    /// loses the unmapped items that the new ones replace: other branches of a choice, and empty elements.
    pub fn grow(&self, port: &mut Port, wanted: impl IntoIterator<Item = Route>) {
        let before = self.used(&port.records);
        let is_record = |route: &Route| self.member(route).is_some_and(|member| member.is_record);
        let mut new: BTreeSet<Route> = wanted.into_iter().map(|route| self.item_route(route)).collect();
        new.retain(|route| !before.0.contains(route) && self.member(route).is_some());
        if self.side == Side::Target {
            self.drop_replaced(&mut port.records, &[], &new);
        }
        let kept = self.used(&port.records);
        let mut used = Used(&kept.0 | &new);
        if self.side == Side::Target {
            used.0.extend(self.lacking(&used));
        } else {
            // A repeating value is of no use without its field.
            let values: Vec<_> = new.iter().map(|route| self.value_route(route.clone())).collect();
            used.0.extend(values);
        }
        // An element that got content needs no field of its own.
        let is_covered = |route: &&Route| !is_record(route) && used.at_or_beneath(route).nth(1).is_some();
        let added: Vec<Route> = used.0.difference(&kept.0).filter(|route| !is_covered(route)).cloned().collect();
        added.iter().for_each(|route| self.insert(&mut port.records, 0, route));
        if self.side == Side::Target {
            let after = self.used(&port.records);
            self.update_required(&mut port.records, &[], &before, &after);
        }
        if let (Format::Xml(own), Format::Xml(wanted)) = (&mut port.format, &self.format) {
            for (prefix, namespace) in &wanted.namespaces {
                own.namespaces.entry(prefix.clone()).or_insert_with(|| namespace.clone());
            }
        }
    }

    /// The items that a valid document needs beside those in use.
    fn lacking(&self, used: &Used) -> Vec<Route> {
        let (mut lacking, mut due) = (Vec::new(), vec![Route::new()]);
        while let Some(route) = due.pop().filter(|_| lacking.len() < MOST_REQUIRED) {
            let (in_use, above) = (used.members(&route), self.along(&route));
            let mut members = Vec::new();
            if let Some(shape) = self.shape(&route) {
                let recurs = |number: usize| above.iter().any(|outer| outer.content == shape.members[number].content);
                shape.model.add_due(&|number| in_use.contains(&number), &recurs, &mut members);
                // Only a shape that requires itself has no end. One that recurs by the user's choice has.
                let is_used = |length: usize| used.at_or_beneath(&route[..length]).next().is_some();
                let unasked = &above[(1..=route.len()).take_while(|length| is_used(*length)).count()..];
                members.retain(|number| unasked.iter().all(|outer| outer.content != shape.members[*number].content));
            }
            let members: BTreeSet<usize> = members.into_iter().chain(in_use).collect();
            let is_item = members.is_empty() || above.last().is_some_and(|member| member.is_record);
            due.extend(members.iter().rev().map(|number| [route.as_slice(), &[*number]].concat()));
            if is_item && !route.is_empty() && !used.0.contains(&route) {
                lacking.push(route);
            }
        }
        lacking
    }

    /// Whether a document can hold only one of the two.
    pub fn are_rivals(&self, a: &[usize], b: &[usize]) -> bool {
        let fork = a.iter().zip(b).position(|(a, b)| a != b);
        fork.is_some_and(|fork| self.shape(&a[..fork]).is_some_and(|shape| shape.model.excludes(a[fork], b[fork])))
    }

    fn drop_replaced(&self, items: &mut Vec<Item>, parent: &[usize], new: &BTreeSet<Route>) {
        let routes: Vec<_> = items.iter().map(|item| self.route_of(parent, item)).collect();
        let busy: Vec<Route> = (items.iter().zip(&routes))
            .filter_map(|(item, route)| route.clone().filter(|route| !self.is_idle(item, route)))
            .collect();
        let mut routes = routes.into_iter();
        items.retain_mut(|item| {
            let Some(route) = routes.next().flatten() else { return true };
            // A branch stays whole where any of it is mapped.
            let displaces = |new: &Route| {
                let branch = route.iter().zip(new).take_while(|(a, b)| a == b).count() + 1;
                let is_mapped = || busy.iter().any(|other| other.starts_with(&route[..branch]));
                item.as_field().is_some() && new.starts_with(&route) || self.are_rivals(&route, new) && !is_mapped()
            };
            if self.is_idle(item, &route) && new.iter().any(displaces) {
                return false;
            }
            if let Item::Record(record) = item {
                self.drop_replaced(&mut record.items, &route, new);
            }
            true
        });
    }

    /// Whether the item has no value but the one that it came with.
    fn is_idle(&self, item: &Item, route: &[usize]) -> bool {
        match item {
            Item::Field(field) => {
                let given = self.member(route).map(|member| self.field(member).value);
                field.aggregate.is_none() && (field.value.is_empty() || given.as_ref() == Some(&field.value))
            }
            Item::Record(record) => {
                record.items.iter().all(|item| self.route_of(route, item).is_some_and(|own| self.is_idle(item, &own)))
            }
        }
    }

    /// Adds the item at `route` to `items`, which are those of the record at its first `depth` steps.
    fn insert(&self, items: &mut Vec<Item>, depth: usize, route: &[usize]) {
        let members = self.along(route);
        let routes: Vec<_> = items.iter().map(|item| self.route_of(&route[..depth], item)).collect();
        for (item, own) in items.iter_mut().zip(&routes) {
            if let (Item::Record(record), Some(own)) = (item, own.as_ref().filter(|own| route.starts_with(own))) {
                if own.len() < route.len() {
                    self.insert(&mut record.items, own.len(), route);
                }
                return;
            }
        }
        let end = (depth + 1..route.len()).find(|end| members[end - 1].is_record).unwrap_or(route.len());
        let index = routes.iter().rposition(|own| own.as_deref().is_some_and(|own| own < route));
        let owner = depth.checked_sub(1).map(|owner| members[owner]);
        let name = self.name(owner, &members[depth..end], |name| items.iter().any(|item| item.name() == name));
        let path = self.path(depth, &route[..end]).filter(|path| *path != name).unwrap_or_default();
        let member = members[end - 1];
        let item = if member.is_record {
            let (tag, repeats, note) = (member.tag.clone(), member.repeats, member.description());
            let mut record = Record { name, path, tag, repeats, note, ..Record::default() };
            if end < route.len() {
                self.insert(&mut record.items, end, route);
            }
            Item::Record(record)
        } else {
            let mut field = Field { name, path, ..self.field(member) };
            if member.is_own_value() && end - depth > 1 {
                field.note = format!("{} {}", members[end - 2].description(), field.note).trim().into();
            }
            Item::Field(field)
        };
        items.insert(index.map_or(0, |index| index + 1), item);
    }

    /// The `path` of the item at `route`, in the record at its first `depth` steps. A JSON document has none.
    pub fn path(&self, depth: usize, route: &[usize]) -> Option<String> {
        let steps = self.along(route).into_iter().skip(depth).map(|member| member.step.as_str());
        (depth > 0 || !matches!(self.format, Format::Json(_))).then(|| path_of(steps))
    }

    /// A field for `member`, with no name or path. One for a shape stands for that element or object, left empty.
    pub fn field(&self, member: &Member) -> Field {
        let (is_target, is_json) = (self.side == Side::Target, matches!(self.format, Format::Json(_)));
        let quoted = |text: &str| if is_target { format!("\"{}\"", text.replace('"', "\"\"")) } else { String::new() };
        let Some(leaf) = member.leaf() else {
            let name = local_name(&self.format, &member.step);
            let note =
                if is_target { format!("Writes an empty {name}, until something in it is mapped.") } else { "".into() };
            return Field { value: quoted(if is_json { "{}" } else { "" }), raw: is_json, note, ..Field::default() };
        };
        let of_target = |text: &String| if is_target { text.clone() } else { String::new() };
        Field {
            kind: leaf.kind.filter(|kind| *kind != Type::Text || is_target),
            width: leaf.width.filter(|_| is_target),
            one_of: if is_target { leaf.one_of.clone() } else { Vec::new() },
            // One that cannot be compiled, such as one that looks ahead, stays in the note.
            pattern: Some(of_target(&leaf.pattern)).filter(|own| allowed::compiled(own).is_ok()).unwrap_or_default(),
            raw: leaf.raw,
            omit_null: is_target && is_json && !member.may_be_empty && !member.is_own_value(),
            value: leaf.fixed.as_deref().map_or_else(|| of_target(&leaf.value), quoted),
            format: of_target(&leaf.format),
            implied: leaf.implied,
            note: member.description(),
            ..Field::default()
        }
    }

    /// Changes `required` only where the schema's answer has changed, so that a user's own choice holds.
    fn update_required(&self, items: &mut [Item], parent: &[usize], before: &Used, after: &Used) {
        for item in items {
            let Some(route) = self.route_of(parent, item) else { continue };
            let is_needed = self.is_needed(parent.len(), &route, after);
            let has_changed = !before.0.contains(&route) || is_needed != self.is_needed(parent.len(), &route, before);
            let required = match item {
                Item::Field(field) => &mut field.required,
                Item::Record(record) => {
                    self.update_required(&mut record.items, &route, before, after);
                    &mut record.required
                }
            };
            if has_changed {
                *required = is_needed;
            }
        }
    }

    /// Gives a target what its document lacks, and makes each item `required` exactly where the schema needs it.
    pub fn complete(&self, port: &mut Port) {
        if self.side == Side::Target {
            self.grow(port, []);
            let used = self.used(&port.records);
            self.update_required(&mut port.records, &[], &Used::default(), &used);
        }
    }

    /// Whether its record, at the first `depth` steps, would be invalid if the item at `route` were left out.
    fn is_needed(&self, depth: usize, route: &[usize], used: &Used) -> bool {
        if depth == 0 || self.member(route).is_none_or(|member| member.may_be_empty) {
            return false;
        }
        // What only this item fills goes with it.
        let others = |level: usize| &used.members(&route[..level]) - &BTreeSet::from([route[level]]);
        let level = (depth..route.len()).rev().find(|level| !others(*level).is_empty()).unwrap_or(depth);
        let (Some(shape), Some(&member)) = (self.shape(&route[..level]), route.get(level)) else { return false };
        // With two branches of a choice in the map, each record takes either.
        let has_rival = |level: usize| {
            let model =
                self.shape(&route[..level]).map(|shape| &shape.model).filter(|m| m.is_alternative(route[level]));
            model.is_some_and(|model| others(level).iter().any(|other| model.excludes(route[level], *other)))
        };
        let beside = others(level);
        shape.model.needs(member, &|other| beside.contains(&other)) && !(depth..level).any(has_rival)
    }
}
