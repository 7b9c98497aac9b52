//! The items that a port's schema offers beyond those in the map: adding them, and mapping them as they are added.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::links::{is_filled, link_events};
use super::triggers::close_groups;
use super::{Edit, Likeness, Mapping, Matching, Refusal, map_record, propose};
use crate::engine::{Subject, check};
use crate::formats::schemas::{Outline, Route, local_name};
use crate::map::{Action, Branch, Event, Field, Format, Item, Key, Map, Node, NodePath, On, Owner, Port, Record, Side};

/// Auto-map, the filter and the lists to pick from look at this many of a schema's items, the shallowest first.
pub const REACH: usize = 10_000;

/// The outline of each port whose schema has been read.
#[derive(Clone, Debug, Default)]
pub struct Outlines(pub HashMap<NodePath, Arc<Outline>>);

/// A record or field, in the map or not yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Node(NodePath),
    /// In the schema of a port.
    Offer(NodePath, Route),
}

impl End {
    pub fn port(&self) -> NodePath {
        let (Self::Node(path) | Self::Offer(path, _)) = self;
        path.root()
    }
}

/// Edits that are made on a copy as they are listed, so that each can depend on what the ones before it did.
pub(super) struct Trial {
    pub map: Map,
    edits: Vec<Edit>,
}

impl Trial {
    pub fn of(map: &Map) -> Self {
        Self { map: map.clone(), edits: Vec::new() }
    }

    pub fn apply(&mut self, edit: Edit) -> Result<(), Refusal> {
        self.edits.push(edit.clone());
        edit.apply_to(&mut self.map)
    }

    /// Gives the port at `path` the settings and records of `port`.
    pub fn reshape(&mut self, path: &NodePath, mut port: Port) -> Result<(), Refusal> {
        let records = std::mem::take(&mut port.records);
        self.apply(Edit::SetPort { path: path.clone(), port })?;
        self.apply(Edit::Reshape { port: path.clone(), records })
    }

    pub fn finish(self, label: impl Into<String>) -> Edit {
        Edit::group(label, self.edits)
    }
}

impl Outlines {
    pub fn of(port: NodePath, outline: Arc<Outline>) -> Self {
        Self(HashMap::from([(port, outline)]))
    }

    /// Of the port that `path` lies in.
    pub fn get(&self, path: &NodePath) -> Option<&Outline> {
        self.0.get(&path.root()).map(|outline| &**outline)
    }

    pub fn route(&self, map: &Map, end: &End) -> Option<Route> {
        let (path, outline) = match end {
            End::Node(path) => (path, self.get(path)?),
            End::Offer(_, route) => return Some(route.clone()),
        };
        let mut items = map.port(path)?.records.as_slice();
        path.items.iter().try_fold(Route::new(), |route, index| {
            let item = items.get(*index)?;
            items = Node::from(item).items();
            outline.route_of(&route, item)
        })
    }

    /// Where `end` is in `map`, if it is there.
    pub fn locate(&self, map: &Map, end: &End) -> Option<NodePath> {
        let (port, route) = match end {
            End::Node(path) => return Some(path.clone()),
            End::Offer(port, route) => (port, route),
        };
        let outline = self.get(port)?;
        let wanted = outline.item_route(route.clone());
        let found = outline.routes(&map.port(port)?.records).into_iter().find(|(_, own, _)| *own == wanted);
        found.map(|(items, ..)| NodePath { items, ..*port })
    }

    /// The name that `end` has, or would get.
    pub fn name(&self, map: &Map, end: &End) -> String {
        match end {
            End::Node(path) => map.node(path).map_or("", Node::name).into(),
            End::Offer(port, route) => self.get(port).map(|outline| outline.name_of(route)).unwrap_or_default(),
        }
    }

    /// The address of a node, or the port and the steps of an offer.
    pub fn describe(&self, map: &Map, end: &End) -> String {
        match end {
            End::Node(path) => map.address(path),
            End::Offer(port, route) => {
                let steps = self.get(port).and_then(|outline| outline.path(1, route)).unwrap_or_default();
                format!("{}/{steps}", map.address(port))
            }
        }
    }

    /// The fields, or else the records, that the schema has beneath `scope` and the map lacks, each with its name.
    pub fn offers(&self, map: &Map, scope: &End, wants_fields: bool) -> Vec<(End, String)> {
        let port = scope.port();
        let (Some(outline), Some(from)) = (self.get(&port), self.route(map, scope)) else {
            return Vec::new();
        };
        let used: HashSet<Route> = self.used_routes(map, &port).into_iter().collect();
        let mut found = outline.nearest(&from, REACH);
        found.retain(|(route, member)| {
            (if wants_fields { member.leaf().is_some() } else { member.is_record }) && !used.contains(route)
        });
        let offer = |(route, _): (Route, _)| {
            let name = outline.name_of(&route);
            (End::Offer(port.clone(), route), name)
        };
        found.into_iter().map(offer).collect()
    }

    /// Adds the offers among `ends` to the map, and returns where each end is then.
    pub(super) fn take(&self, trial: &mut Trial, ends: &[&End]) -> Result<Vec<NodePath>, Refusal> {
        let addresses: Vec<_> = ends.iter().map(|end| self.describe(&trial.map, end)).collect();
        let mut wanted = BTreeMap::<&NodePath, Vec<Route>>::new();
        for end in ends {
            if let End::Offer(port, route) = end {
                wanted.entry(port).or_default().push(route.clone());
            }
        }
        for (path, routes) in wanted {
            let (outline, port) = self.get(path).zip(trial.map.port(path)).ok_or_else(|| Refusal::missing("schema"))?;
            let mut port = port.clone();
            outline.grow(&mut port, routes);
            trial.reshape(path, port)?;
        }
        let found = |(end, address): (&&End, &String)| match end {
            End::Node(_) => trial.map.find(address),
            End::Offer(..) => self.locate(&trial.map, end),
        };
        let missing = |address| Refusal(format!("{address} holds other items. Choose one of those."));
        ends.iter().zip(&addresses).map(|pair| found(pair).ok_or_else(|| missing(pair.1))).collect()
    }

    /// Adds an offer with its ancestors and required neighbours. Returns where it is then.
    pub fn add(&self, map: &Map, offer: &End) -> Result<(Edit, NodePath), Refusal> {
        let mut trial = Trial::of(map);
        let path = self.take(&mut trial, &[offer])?.remove(0);
        write_new_records(map, &mut trial, &[])?;
        let label = format!("Add {}", trial.map.node(&path).map_or("", Node::name));
        Ok((trial.finish(label), path))
    }

    /// Gives each target field (second) the value of a source field, adding either where it is an offer. Returns
    /// where the targets are then.
    pub fn map_fields(&self, map: &Map, pairs: &[(End, End)], how: Mapping) -> Result<(Edit, Vec<NodePath>), Refusal> {
        let mut trial = Trial::of(map);
        let ends: Vec<_> = pairs.iter().flat_map(|(source, target)| [source, target]).collect();
        let paths = self.take(&mut trial, &ends)?;
        let pairs: Vec<_> = paths.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
        write_new_records(map, &mut trial, &pairs)?;
        let targets = pairs.iter().map(|(_, target)| target.clone()).collect();
        let edit = Edit::MapFields { pairs, how };
        let label = edit.label();
        trial.apply(edit)?;
        link_events(&mut trial, map.events.len(), |to| is_filled(map, to))?;
        close_groups(&mut trial, map.events.len())?;
        Ok((trial.finish(label), targets))
    }

    /// A mapped field that no record can hold together with `offer`.
    pub fn rival(&self, map: &Map, offer: &End) -> Option<String> {
        let End::Offer(port, route) = offer else { return None };
        let outline = self.get(port).filter(|outline| outline.side == Side::Target)?;
        let is_rival = |(_, other, item): &(_, Route, &Item)| {
            item.as_field().is_some_and(|field| !field.value.is_empty()) && outline.are_rivals(other, route)
        };
        outline.routes(&map.port(port)?.records).into_iter().find(is_rival).map(|(.., item)| item.name().into())
    }

    /// As `Edit::Delete`, and keeps a target in step with its schema. Also returns the name of an item that the
    /// schema requires and the target then lacks.
    pub fn delete(&self, map: &Map, paths: Vec<NodePath>) -> Result<(Edit, Option<String>), Refusal> {
        let inside = paths.iter().filter(|path| path.side == Side::Target && path.items.len() > 1);
        let ports: BTreeSet<_> = inside.map(NodePath::root).collect();
        let (mut trial, mut lacking) = (Trial::of(map), None);
        trial.apply(Edit::Delete(paths))?;
        for (outline, before) in ports.iter().filter_map(|port| self.get(port).zip(map.port(port))) {
            let Some(path) = trial.map.find_port(&before.name) else { continue };
            let mut port = trial.map.port(&path).cloned().unwrap_or_default();
            lacking = outline.shrink(&mut port.records, &before.records).first().map(|route| outline.name_of(route));
            trial.reshape(&path, port)?;
        }
        Ok((trial.finish("Delete"), lacking))
    }

    /// A record or a part of one dropped on another: maps like names beneath them and, between two records, adds the
    /// event that writes the one for each of the other.
    pub fn map_beneath(&self, map: &Map, source: &End, target: &End) -> Result<Edit, Refusal> {
        let mut trial = Trial::of(map);
        let is_record = |end: &End| match end {
            End::Node(_) => true,
            End::Offer(port, route) => {
                self.get(port).and_then(|own| own.member(route)).is_some_and(|own| own.is_record)
            }
        };
        let (mut source, mut target) = (source.clone(), target.clone());
        if is_record(&source) && is_record(&target) {
            let paths = self.take(&mut trial, &[&source, &target])?;
            trial.apply(map_record(&trial.map, &paths[0], &paths[1]))?;
            (source, target) = (End::Node(paths[0].clone()), End::Node(paths[1].clone()));
        }
        let pairs: Vec<_> = self.propose(&trial.map, &[source], &[target]).into_iter().map(|(pair, _)| pair).collect();
        if pairs.is_empty() && trial.edits.is_empty() {
            return Err(Refusal("No fields there have like names.".into()));
        }
        trial.apply(self.map_fields(&trial.map, &pairs, Mapping::Replace)?.0)?;
        close_groups(&mut trial, map.events.len())?;
        Ok(trial.finish("Map record"))
    }

    /// Follows the first events and values of a new target: maps by name to and from what the schemas offer, and fits
    /// the events to what was mapped.
    pub fn first_mapping(&self, map: &Map, source: &NodePath, target: &NodePath) -> Result<Edit, Refusal> {
        let mut trial = Trial::of(map);
        let found = self.propose(map, &[End::Node(source.clone())], &[End::Node(target.clone())]);
        let pairs: Vec<_> = found.into_iter().map(|(pair, _)| pair).collect();
        trial.apply(self.map_fields(map, &pairs, Mapping::Replace)?.0)?;
        let (Some(outline), map) = (self.get(target), &trial.map) else { return Ok(trial.finish("Auto-map")) };
        let is_mapped = |(_, node): &(NodePath, Node<'_>)| matches!(node, Node::Field(own) if !own.value.is_empty());
        let is_needless = |to: NodePath| {
            let is_optional = to.items.len() > 1 && map.record(&to).is_some_and(|record| !record.required);
            target.contains(&to) && is_optional && !map.descendants(&to).iter().any(is_mapped)
        };
        let needless = (0..map.events.len()).filter(|index| map.find(&map.events[*index].to).is_some_and(is_needless));
        let mut edits = vec![Edit::DeleteEvents(needless.collect())];
        // A JSON Schema often describes one item of the array that is meant.
        let (top, address) = (target.child(0), map.address(&target.child(0)));
        let is_for_each = |event: &Event| {
            let at = map.find(&event.at).and_then(|at| map.record(&at));
            event.to == address && event.on == On::RecordStarted && at.is_some_and(|at| at.repeats)
        };
        if matches!(outline.format, Format::Json(_)) && map.events.iter().any(is_for_each) {
            let record = map.record(&top).map(|record| Record { repeats: true, ..record.clone() });
            edits.extend(record.map(|record| Edit::SetRecord { path: top, record }));
        }
        // An XML document has one root, which the records that were just added fill.
        if matches!(outline.format, Format::Xml(_))
            && map.record(&target.child(0)).is_some_and(|top| top.children().next().is_some())
        {
            let for_each = map.events.iter().enumerate().filter(|(_, event)| is_for_each(event));
            let once = for_each.map(|(index, event)| Edit::SetEvent {
                index,
                event: Event { on: On::SourceStarted, ..event.clone() },
            });
            edits.splice(0..0, once);
        }
        trial.apply(Edit::group("", edits))?;
        Ok(trial.finish("Auto-map"))
    }

    /// Pairs of like names beneath `from` and `to`, of which one end is in the map and the other is an offer.
    ///
    /// A source field goes to one offer at most, and only if the map does not use it yet. No choice that the map has
    /// made is changed.
    pub fn propose(&self, map: &Map, from: &[End], to: &[End]) -> Vec<((End, End), Likeness)> {
        let (mut widened, mut stand_ins) = (map.clone(), HashMap::<NodePath, End>::new());
        for scope in from.iter().chain(to) {
            self.widen(map, scope, &mut widened, &mut stand_ins);
        }
        if stand_ins.is_empty() {
            return Vec::new();
        }
        let used = check(map).uses.into_iter();
        let mut settled: HashSet<End> = used
            .filter_map(|used| if let Subject::Node(path) = used.subject { Some(End::Node(path)) } else { None })
            .collect();
        let mut taken = HashMap::new();
        let lies_in = |scopes: &[End], end: &End| {
            let holds = |scope: &End| match (scope, end) {
                (End::Node(scope), End::Node(path)) => scope.contains(path),
                (End::Offer(_, above), End::Node(_)) => {
                    scope.port() == end.port() && self.route(map, end).is_some_and(|route| route.starts_with(above))
                }
                (_, End::Offer(..)) => true,
            };
            scopes.iter().any(holds)
        };
        // Fields out of scope, and offers on the other side, must not win a name from those that count.
        let mut found = Vec::new();
        for side in [Side::Target, Side::Source] {
            let mut narrowed = widened.clone();
            let fields = widened.all_ports().flat_map(|(port, _)| widened.descendants(&port));
            let end_of = |path: &NodePath| stand_ins.get(path).cloned().unwrap_or(End::Node(path.clone()));
            for (path, _) in fields.filter(|(_, node)| matches!(node, Node::Field(_))) {
                let (end, scopes) = (end_of(&path), if path.side == Side::Source { from } else { to });
                let is_used = side == Side::Target && settled.contains(&end);
                let counts = matches!(end, End::Offer(..)) == (path.side == side) && lies_in(scopes, &end) && !is_used;
                if let (false, Some(Item::Field(field))) = (counts, narrowed.item_mut(&path)) {
                    (field.name, field.value) = (String::new(), "Null".into());
                }
            }
            let mut proposals = propose(&narrowed, None, None, Matching::Name);
            proposals.retain(|proposal| narrowed.field(&proposal.source).is_some_and(|field| !field.name.is_empty()));
            proposals.sort_by_key(|proposal| proposal.likeness);
            for proposal in proposals {
                let (source, target) = (end_of(&proposal.source), end_of(&proposal.target));
                if let (End::Offer(port, route), Some(outline)) = (&target, self.get(&proposal.target)) {
                    let taken = taken.entry(port.clone()).or_insert_with(|| self.used_routes(map, port));
                    let is_barred = taken.iter().any(|other| other == route || outline.are_rivals(other, route));
                    if is_barred || !settled.insert(source.clone()) {
                        continue;
                    }
                    taken.push(route.clone());
                }
                found.push(((source, target), proposal.likeness));
            }
        }
        found
    }

    /// Gives `widened` a record of fields that stand in for the offers beneath `scope`, under their short names and
    /// their names in the schema. A name that several fields share stands for none, unless just one of them lies
    /// directly in the scope or in a record of the map.
    fn widen(&self, map: &Map, scope: &End, widened: &mut Map, stand_ins: &mut HashMap<NodePath, End>) {
        let port = scope.port();
        let (Some(outline), Some(from)) = (self.get(&port), self.route(map, scope)) else { return };
        let used: HashSet<Route> = self.used_routes(map, &port).into_iter().collect();
        let mut bearers = IndexMap::<String, Vec<(Route, bool)>>::new();
        for (route, member) in outline.nearest(&from, REACH).into_iter().filter(|(_, member)| member.leaf().is_some()) {
            let named = &route[..route.len() - usize::from(member.is_own_value())];
            let holder = &named[..named.len().saturating_sub(1)];
            let is_direct =
                holder == from || used.contains(holder) && outline.member(holder).is_some_and(|own| own.is_record);
            let own = outline.member(named).map(|member| local_name(&outline.format, &member.step).to_owned());
            for name in own.into_iter().chain([outline.name_of(&route)]).collect::<BTreeSet<_>>() {
                bearers.entry(name).or_default().push((route.clone(), is_direct));
            }
        }
        let Some(records) = widened.items_mut(&port) else { return };
        let (holder, mut fields) = (port.child(records.len()), Vec::new());
        for (name, mut routes) in bearers {
            if routes.len() > 1 {
                routes.retain(|(_, is_direct)| *is_direct);
            }
            if let [(route, _)] = routes.as_slice()
                && !used.contains(route)
            {
                stand_ins.insert(holder.child(fields.len()), End::Offer(port.clone(), route.clone()));
                fields.push(Item::Field(Field::new(name)));
            }
        }
        records.push(Item::Record(Record::new("", fields)));
    }

    fn used_routes(&self, map: &Map, port: &NodePath) -> Vec<Route> {
        let routes = self.get(port).zip(map.port(port)).map(|(outline, port)| outline.routes(&port.records));
        routes.into_iter().flatten().map(|(_, route, _)| route).collect()
    }
}

/// Adds an event for each target record that `trial` has and `before` had not, where one of `pairs` or its parent's
/// event shows when to write it.
fn write_new_records(before: &Map, trial: &mut Trial, pairs: &[(NodePath, NodePath)]) -> Result<(), Refusal> {
    let map = &trial.map;
    let nodes = (0..map.targets.len()).flat_map(|port| map.descendants(&NodePath::port(Side::Target, port)));
    let (mut events, mut values) = (map.events.clone(), Vec::new());
    for (path, node) in nodes {
        let (Node::Record(record), to) = (node, map.address(&path)) else { continue };
        if before.find(&to).is_some() {
            continue;
        }
        let parent = path.parent().map(|parent| map.address(&parent)).unwrap_or_default();
        let above =
            events.iter().find(|event| event.to == parent && event.actions(Branch::Then).contains(&Action::output()));
        let fed = pairs.iter().filter(|(_, target)| path.contains(target));
        let fed = fed.min_by_key(|(_, target)| target.items.len());
        let at = fed.and_then(|(source, _)| source.parent());
        let is_within = |event: &Event| {
            let is_of_a_record = !matches!(event.on, On::SourceStarted | On::SourceEnded);
            at.as_ref().is_none_or(|at| is_of_a_record && map.find(&event.at).is_some_and(|own| at.contains(&own)))
        };
        let event = match (above.filter(|event| is_within(event)), &at) {
            (Some(above), _) => {
                let condition = above.condition.clone();
                Event { condition, ..Event::new(&above.at, to, above.on.clone(), vec![Action::output()]) }
            }
            (None, Some(at)) => Event::new(map.address(at), to, On::RecordStarted, vec![Action::output()]),
            (None, None) => continue,
        };
        // A repeating value that is Null is no occurrence at all.
        let is_value = matches!(record.items.first(), Some(Item::Field(field)) if field.path == ".");
        if let Some((source, _)) = fed.filter(|(_, target)| is_value && *target == path.child(0)) {
            values.push((events.len(), source.clone()));
        }
        events.push(event);
    }
    let index = map.events.len();
    trial.apply(Edit::InsertEvents { index, events: events.split_off(index) })?;
    for (event, source) in values {
        let place = Owner::Event(event).at(Key::If);
        let has_value = format!("Not IsNull({})", check(&trial.map).name_for(&place, &source));
        let text = match trial.map.events[event].condition.as_str() {
            "" => has_value,
            own if own.contains(['\n', '\'']) => continue,
            own => format!("({own}) And {has_value}"),
        };
        trial.apply(Edit::SetText { place, text })?;
    }
    Ok(())
}
