//! The items that a port's schema offers beyond those in the map: adding them, and mapping them as they are added.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::draft::Draft;
use super::links::{is_filled, link_events};
use super::triggers::close_groups;
use super::{Edit, Mapping, Refusal};
use crate::engine::check;
use crate::formats::schemas::{Outline, Route};
use crate::map::{Action, Branch, Event, Item, Key, Map, Node, NodePath, On, Owner, Side};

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
    pub(super) fn take(&self, draft: &mut Draft, ends: &[&End]) -> Result<Vec<NodePath>, Refusal> {
        let addresses: Vec<_> = ends.iter().map(|end| self.describe(&draft.map, end)).collect();
        let mut wanted = BTreeMap::<&NodePath, Vec<Route>>::new();
        for end in ends {
            if let End::Offer(port, route) = end {
                wanted.entry(port).or_default().push(route.clone());
            }
        }
        for (path, routes) in wanted {
            let (outline, port) = self.get(path).zip(draft.map.port(path)).ok_or_else(|| Refusal::missing("schema"))?;
            let mut port = port.clone();
            outline.grow(&mut port, routes);
            draft.reshape(path, port)?;
        }
        let found = |(end, address): (&&End, &String)| match end {
            End::Node(_) => draft.map.find(address),
            End::Offer(..) => self.locate(&draft.map, end),
        };
        let missing = |address| Refusal(format!("{address} holds other items. Choose one of those."));
        ends.iter().zip(&addresses).map(|pair| found(pair).ok_or_else(|| missing(pair.1))).collect()
    }

    /// Adds an offer with its ancestors and required neighbours. Returns where it is then.
    pub fn add(&self, map: &Map, offer: &End) -> Result<(Edit, NodePath), Refusal> {
        let mut draft = Draft::of(map);
        let path = self.take(&mut draft, &[offer])?.remove(0);
        write_new_records(map, &mut draft, &[])?;
        let label = format!("Add {}", draft.map.node(&path).map_or("", Node::name));
        Ok((draft.finish(label), path))
    }

    /// Gives each target field (second) the value of a source field, adding either where it is an offer. Returns
    /// where the targets are then.
    pub fn map_fields(&self, map: &Map, pairs: &[(End, End)], how: Mapping) -> Result<(Edit, Vec<NodePath>), Refusal> {
        let mut draft = Draft::of(map);
        let ends: Vec<_> = pairs.iter().flat_map(|(source, target)| [source, target]).collect();
        let paths = self.take(&mut draft, &ends)?;
        let pairs: Vec<_> = paths.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
        write_new_records(map, &mut draft, &pairs)?;
        let targets = pairs.iter().map(|(_, target)| target.clone()).collect();
        let edit = Edit::MapFields { pairs, how };
        let label = edit.label();
        draft.apply(edit)?;
        link_events(&mut draft, map.events.len(), |to| is_filled(map, to))?;
        close_groups(&mut draft, map.events.len())?;
        Ok((draft.finish(label), targets))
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
        let (mut draft, mut lacking) = (Draft::of(map), None);
        draft.apply(Edit::Delete(paths))?;
        for (outline, before) in ports.iter().filter_map(|port| self.get(port).zip(map.port(port))) {
            let Some(path) = draft.map.find_port(&before.name) else { continue };
            let mut port = draft.map.port(&path).cloned().unwrap_or_default();
            lacking = outline.shrink(&mut port.records, &before.records).first().map(|route| outline.name_of(route));
            draft.reshape(&path, port)?;
        }
        Ok((draft.finish("Delete"), lacking))
    }

    pub(super) fn used_routes(&self, map: &Map, port: &NodePath) -> Vec<Route> {
        let routes = self.get(port).zip(map.port(port)).map(|(outline, port)| outline.routes(&port.records));
        routes.into_iter().flatten().map(|(_, route, _)| route).collect()
    }
}

/// Adds an event for each target record that `draft` has and `before` had not, where one of `pairs` or its parent's
/// event shows when to write it.
fn write_new_records(before: &Map, draft: &mut Draft, pairs: &[(NodePath, NodePath)]) -> Result<(), Refusal> {
    let map = &draft.map;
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
    draft.apply(Edit::InsertEvents { index, events: events.split_off(index) })?;
    for (event, source) in values {
        let place = Owner::Event(event).at(Key::If);
        let has_value = format!("Not IsNull({})", check(&draft.map).name_for(&place, &source));
        let text = match draft.map.events[event].condition.as_str() {
            "" => has_value,
            own if own.contains(['\n', '\'']) => continue,
            own => format!("({own}) And {has_value}"),
        };
        draft.apply(Edit::SetText { place, text })?;
    }
    Ok(())
}
